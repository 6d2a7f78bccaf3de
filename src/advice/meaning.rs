//! What each pattern of error means, and what usually gets around it.

use crate::diagnostic::{Blame, Body, Conversion, Kind, Phrase};
use crate::signature::{Family, Finding, Relation, Violation};
use crate::terraform::cty::Shape;

type Explanation = (&'static str, Option<&'static str>);

const WRITE_AS_RETURNED: Option<&str> =
    Some("Write the value in the configuration exactly as the provider returned it.");
const MAKE_KNOWN: Option<&str> = Some(
    "Make the inputs of this resource known at plan time: apply what it depends on first, with `-target`.",
);
const TRY_OTHER_RELEASE: Option<&str> =
    Some("Try the newest release of the provider, or the last one that worked for you.");

pub fn explain(finding: &Finding, is_known: bool) -> (String, Option<&'static str>) {
    let signature = &finding.signature;
    let (meaning, workaround) = match &finding.diagnostic.body {
        _ if finding.is_reordering() => (
            "The list came back with the same elements in another order.",
            Some("List the elements in the order that the provider returned them."),
        ),
        Body::Violation(violation) => match (&violation.problem, signature.kind) {
            _ if violation.is_write_only() => (
                "The provider returned a value for a write-only attribute, which must never be stored.",
                TRY_OTHER_RELEASE,
            ),
            _ if violation.survived_destroy() => {
                ("The provider reported that the object still exists after destroying it.", None)
            }
            (Some(problem), Kind::InconsistentResult) if let Family::Violation(kept) = &signature.family => {
                of_result(problem.phrase, kept)
            }
            (Some(problem), Kind::InvalidPlan) => of_plan(problem.phrase),
            (_, kind) => of_kind(kind),
        },
        Body::Conversion(conversion) if conversion.variant == Conversion::UNKNOWN => (
            "The provider can't handle a value that is not known yet. Variables count as unknown during validation.",
            Some("Give the attribute a literal value, or apply what it depends on first, with `-target`."),
        ),
        Body::Conversion(conversion) if conversion.variant == Conversion::NULL => (
            "The provider can't handle a null in this place.",
            Some(
                "Leave the null out, for example with `compact` or a `for` expression with an `if`, or give it a value.",
            ),
        ),
        Body::Crash(_) if finding.diagnostic.is_bare() => (
            "The provider process stopped, and the paste has no stack trace. It either panicked, in which case the trace follows the errors, or was killed, often for lack of memory. The resources named may be bystanders.",
            Some(
                "Paste the output from `Stack trace from` onwards too. If there is none, check the memory limit and lower `-parallelism`.",
            ),
        ),
        Body::Message(message) if signature.kind == Kind::Other => match message.blame {
            _ if message.lost_the_state() => (
                "The changes were made, but the state backend refused the new state. This is not a provider bug.",
                None,
            ),
            _ if message.is_undecodable_result() => (
                "The provider returned a value of another type than its own schema declares, so Terraform could not read the result.",
                TRY_OTHER_RELEASE,
            ),
            Blame::Provider if !message.path.is_empty() => (
                "The provider tried to store an attribute that its own schema does not have.",
                TRY_OTHER_RELEASE,
            ),
            Blame::Provider => {
                ("The wording of this error puts the fault in the provider's code.", TRY_OTHER_RELEASE)
            }
            _ if is_known => {
                ("This is the provider's own message. The bug above is known to cause it.", None)
            }
            Blame::Configuration => (
                "This is an ordinary error in the configuration, not a provider bug. The message says what to change.",
                None,
            ),
            Blame::Environment => (
                "This reads as a problem with credentials, permissions, quota, a lock or the network, not as a provider bug.",
                None,
            ),
            Blame::Unclear => (
                "Nothing in the wording of this error marks it as a provider bug. Check the configuration and the service's own message first.",
                None,
            ),
        },
        _ => of_kind(signature.kind),
    };
    let mut meaning = meaning.to_owned();
    if let Family::Violation(violation) = &signature.family
        && !violation.null_leaves.is_empty()
        && violation.shapes.contains(&None)
    {
        let leaves: Vec<_> = violation.null_leaves.iter().take(5).map(|leaf| format!("`{leaf}`")).collect();
        meaning += &format!(" Null in this element, and so the first to suspect: {}.", leaves.join(", "));
    }
    (meaning, workaround)
}

fn of_result(phrase: Phrase, violation: &Violation) -> Explanation {
    match (phrase, violation.relation, violation.shapes) {
        (_, Some(Relation::Case), _) => ("The value came back in another letter case.", WRITE_AS_RETURNED),
        (_, Some(Relation::WhiteSpace), _) => (
            "The value came back with different white space.",
            Some("Match the returned white space, for example with `trimspace` or `chomp`."),
        ),
        (_, Some(Relation::EqualJson), _) => (
            "Both values are the same JSON, formatted differently.",
            Some("Format the JSON as it was returned; `jsonencode` gives compact output with sorted keys."),
        ),
        (_, Some(Relation::Order), _) => {
            ("The value came back with the same items in another order.", WRITE_AS_RETURNED)
        }
        (_, Some(Relation::FloatPrecision), _) => (
            "The number lost precision on its way through the provider.",
            Some("Use a number that is exact in binary, such as 12.25 or 12.5."),
        ),
        (Phrase::Changed, _, [Some(Shape::Null), Some(Shape::Empty)]) => (
            "The attribute was left unset and came back empty. To Terraform, null and empty are different values.",
            Some("Set the attribute to the empty value explicitly."),
        ),
        (Phrase::Changed, _, [Some(Shape::Empty), Some(Shape::Null)]) => (
            "The attribute was set to an empty value and came back null. To Terraform, null and empty are different values.",
            Some("Leave the attribute out, or set it to `null`, instead of making it empty."),
        ),
        (Phrase::Changed, _, [Some(Shape::Null), _]) => (
            "The attribute was left unset, and the provider filled in a value that it had not planned.",
            Some("Set the attribute explicitly to the value that came back."),
        ),
        (Phrase::Changed, _, [_, Some(Shape::Null)]) => (
            "The provider dropped a planned value; often the service does not return it.",
            Some("Leave the attribute out if you can do without it."),
        ),
        (Phrase::NowAbsent, ..) if violation.path.is_empty() => (
            "The provider made the change and then could not find the object, often because the service is slow to show it or the credentials can't read it.",
            Some("Check that the credentials can read the object as well as create it."),
        ),
        (Phrase::PlannedElementUnmatched | Phrase::ActualElementUnmatched, ..) => (
            "An element of a set came back changed. Sets have no indexes, so Terraform shows one side only and can't name the member at fault.",
            Some(
                "Compare the element with the real object, and give its null or unset members the values that the service chose.",
            ),
        ),
        (Phrase::Appeared | Phrase::NowPresent, ..) | (_, Some(Relation::Grew), _) => (
            "The provider returned an element or block that was not planned, often a default of the service.",
            Some("Declare the extra element or block in the configuration."),
        ),
        (Phrase::Vanished | Phrase::NowAbsent, ..) | (_, Some(Relation::Shrank), _) => (
            "A planned element or block is missing from the result, often because it is empty or a duplicate.",
            Some("Remove that element or block from the configuration."),
        ),
        (Phrase::Sensitive, ..) => (
            "A value at or below this attribute came back changed. Terraform hides which, because it is sensitive.",
            None,
        ),
        (Phrase::WrongType, ..) => (
            "The value came back with another type than was planned.",
            Some("Write the value with the type that the service returns, such as a string for a number."),
        ),
        _ => (
            "The provider planned one value and returned another, often because the service normalises or recomputes it.",
            Some("If you set this attribute, write it as the provider returned it."),
        ),
    }
}

fn of_plan(phrase: Phrase) -> Explanation {
    match phrase {
        Phrase::NotComputed | Phrase::PlannedPresent => (
            "The provider planned a value for something that only the configuration may set.",
            Some("Set it explicitly, to the value that the provider planned."),
        ),
        Phrase::DiffersFromConfig => (
            "The provider planned something other than the configured value.",
            Some("Configure the value as the provider planned it, or leave it out."),
        ),
        _ => of_kind(Kind::InvalidPlan),
    }
}

fn of_kind(kind: Kind) -> Explanation {
    match kind {
        Kind::InconsistentResult => (
            "The provider returned something other than it had planned. Paste the whole error to see what.",
            None,
        ),
        Kind::InconsistentPlan => (
            "During the apply, the provider planned this resource again with values that had become known, and the two plans disagree. A file or an upstream resource that changed in between does this too.",
            MAKE_KNOWN,
        ),
        Kind::InvalidPlan => (
            "The provider made a plan that contradicts the configuration or its own schema.",
            TRY_OTHER_RELEASE,
        ),
        Kind::UnknownAfterApply => (
            "The provider never filled in a value that it had planned as known after apply.",
            Some("If the attribute can be configured, set it explicitly."),
        ),
        Kind::InvalidObject => {
            ("The provider returned an object that breaks Terraform's rules.", TRY_OTHER_RELEASE)
        }
        Kind::ValueConversion => ("The provider's Go types do not fit its own schema.", TRY_OTHER_RELEASE),
        Kind::PluginCrash => (
            "The provider panicked. Every call in flight failed with it, so the resources named may be bystanders.",
            TRY_OTHER_RELEASE,
        ),
        Kind::StateUpgrade => (
            "This release of the provider can't read the state that an earlier one wrote.",
            Some("Go back to the release that wrote the state, and read the provider's upgrade guide."),
        ),
        Kind::Identity => (
            "The provider's record of which remote object this is, its identity, is missing or has changed.",
            TRY_OTHER_RELEASE,
        ),
        Kind::Other => ("This is the provider's own message.", None),
    }
}
