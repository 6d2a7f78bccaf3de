//! Ways round that follow from two values alone. Nobody has tried them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::diagnostic::{Body, Diagnostic, Kind};
use crate::plan::{ChangeAction, Leaf, Value};
use crate::signature::{Relation, Resemblance};
use crate::terraform::{AttributePath, Step, cty, hcl_string, humps};

/// Derived from the paste, and untested.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Suggestion {
    pub text: String,
    pub hcl: String,
    /// Whether `hcl` holds one of the user's values, which a comment for others should leave out.
    pub holds_value: bool,
}

const AS_RETURNED: &str = "Write the value as the provider returns it.";
const EXPLICITLY: &str = "If the provider fills this value in, set it explicitly.";
const LONGEST_VALUE: usize = 2000;

/// A provider does not always mark these as sensitive.
const SECRETS: &str = "apikey credential credentials pass passphrase passwd password pwd secret token";
const SECRET_KEYS: &str = "access account api license master primary private secondary shared";

/// The provider works these out, so no configuration can set or ignore them.
const COMPUTED: &[&str] =
    &["id", "tags_all", "effective_labels", "terraform_labels", "effective_annotations"];

pub fn may_be_secret(step: &Step) -> bool {
    let (Step::Attribute(name) | Step::Key(name)) = step else { return false };
    let words: Vec<String> = humps(name).map(str::to_lowercase).collect();
    let is_among = |list: &str, word: &String| list.split(' ').any(|listed| listed == word);
    words.iter().any(|word| is_among(SECRETS, word))
        || words.windows(2).any(|pair| is_among(SECRET_KEYS, &pair[0]) && pair[1] == "key")
}

fn is_computed(path: &AttributePath) -> bool {
    path.attributes().next().is_some_and(|name| COMPUTED.contains(&name))
}

impl Suggestion {
    /// The best first. `ignore_changes` is the last resort.
    pub fn for_change(causes: &[&Leaf], action: ChangeAction) -> Vec<Self> {
        let setting = |leaf: &&Leaf| {
            let text = match (&leaf.after, Resemblance::between(&leaf.before, &leaf.after)) {
                (Value::Null, _) => EXPLICITLY,
                (_, Some(_)) if leaf.before == Value::Null => return Some(Self::leaving_out(&leaf.path)),
                (_, Some(_)) => AS_RETURNED,
                (_, None) => return None,
            };
            leaf.before.is_literal().then(|| Self::setting(text, &leaf.path, &leaf.before.to_hcl()))?
        };
        // Beside a telltale cause the others are probably intended, and must not be ignored with it.
        let is_telltale = |leaf: &&Leaf| Resemblance::between(&leaf.before, &leaf.after).is_some();
        let has_telltale = causes.iter().any(is_telltale);
        let suspect = causes
            .iter()
            .copied()
            .filter(|leaf| !is_computed(&leaf.path) && (is_telltale(leaf) || !has_telltale));
        let suspect: Vec<&Leaf> = suspect.collect();
        suspect.iter().filter_map(setting).chain(Self::ignoring(&suspect, action)).collect()
    }

    /// For an inconsistent result.
    pub fn for_error(diagnostic: &Diagnostic) -> Option<Self> {
        let (Body::Violation(violation), Kind::InconsistentResult) = (&diagnostic.body, diagnostic.kind)
        else {
            return None;
        };
        let (path, problem) = (
            diagnostic.as_printed.whole_path.as_ref().unwrap_or(&violation.path),
            violation.problem.as_ref()?,
        );
        let (planned, actual) =
            problem.planned.as_ref().zip(problem.actual.as_ref()).filter(|_| !problem.cut)?;
        let text = if matches!(planned, cty::Value::Null(_)) { EXPLICITLY } else { AS_RETURNED };
        let is_respelt = Relation::between(Some(planned), Some(actual)).is_some_and(Relation::is_respelling);
        let value = match actual {
            // Another value altogether may be another the next time, or something that the user does not want.
            _ if text == AS_RETURNED && !is_respelt => return None,
            cty::Value::String(text) => hcl_string(text),
            cty::Value::Bool(_) | cty::Value::Number(_) | cty::Value::Empty(_) => actual.to_hcl(),
            _ => return None,
        };
        Self::setting(text, path, &value).filter(|_| !is_computed(path))
    }

    fn setting(text: &str, path: &AttributePath, value: &str) -> Option<Self> {
        let hcl = assignment(path, value)
            .filter(|_| value.len() <= LONGEST_VALUE && !path.0.iter().any(may_be_secret))?;
        Some(Self { text: text.into(), hcl, holds_value: true })
    }

    fn leaving_out(path: &AttributePath) -> Self {
        let hcl = assignment(path, "null").unwrap_or_default();
        Self {
            text: "Leave it unset, since the provider returns nothing for an empty value.".into(),
            hcl,
            holds_value: false,
        }
    }

    /// An element of a set can't be named, so this goes by the top-level attributes.
    fn ignoring(causes: &[&Leaf], action: ChangeAction) -> Option<Self> {
        let settable = causes.iter().filter(|leaf| leaf.forces_replacement || !leaf.after.is_unknown());
        let mut names: Vec<&str> = settable.filter_map(|leaf| leaf.path.attributes().next()).collect();
        names.sort_unstable();
        names.dedup();
        let spared = if action == ChangeAction::Replace {
            "It spares the resource, but"
        } else {
            "The plan goes quiet, but"
        };
        (!names.is_empty()).then(|| Self {
            text: format!(
                "As a last resort, ignore it. {spared} your own later changes to `{}` are then not applied either, and drift there goes unseen.",
                names.join("`, `")
            ),
            hcl: format!("lifecycle {{\n  ignore_changes = [{}]\n}}", names.join(", ")),
            holds_value: false,
        })
    }
}

/// A plan does not always show whether a parent is a block or an attribute, so that is only named.
fn assignment(path: &AttributePath, value: &str) -> Option<String> {
    let (last, parents) = path.0.split_last()?;
    let name = match last {
        Step::Attribute(name) => name.to_string(),
        Step::Key(key) => hcl_string(key),
        Step::Element => return None,
    };
    let parent = AttributePath(parents.into()).masked();
    let place = if parent.is_empty() { String::new() } else { format!("# in {parent}\n") };
    Some(format!("{place}{name} = {value}"))
}
