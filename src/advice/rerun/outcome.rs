//! What an error can leave behind, what that means for the next run, and how to recover from it.

use super::Safety;

/// From the most harmless to the gravest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Tolerated,
    Updated,
    Stale,
    Retry,
    Yours,
    Unchanged,
    Repeats,
    Unlisted,
    Unclear,
    Bridged,
    Replans,
    MaybeDestroyed,
    StillTainted,
    Survived,
    Interrupted,
    MaybeHalfCreated,
    MaybeUntracked,
    HalfCreated,
    MaybeTainted,
    Destroyed,
    Untracked,
    Unprovisioned,
    Tainted,
    TaintedBesideOriginal,
    Unsaved,
}

pub struct Wording {
    pub headline: &'static str,
    pub explanation: &'static str,
    pub steps: &'static [Step],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step {
    pub purpose: &'static str,
    /// `{}` stands for the address.
    pub arguments: &'static str,
}

const fn step(purpose: &'static str, arguments: &'static str) -> Step {
    Step { purpose, arguments }
}

pub const PLAN: Step = step("See what the next apply would do", "plan");
const APPLY: Step = step("Plan and apply again", "apply");
const UNTAINT: Step = step("Keep the object that was created", "untaint {}");
pub const UNTAINT_IF_TAINTED: Step = step("If the plan says it is tainted, keep it", "untaint {}");
const UNTAINT_IF_WORKING: Step = step("Only once the new object works, keep it", "untaint {}");
const LIST: Step = step("See whether it is in the state", "state list {}");
const IMPORT: Step = step("If it exists but is not in the state, import it by its id", "import {} ID");
const REFRESH: Step = step("See what really changed", "plan -refresh-only");
const FORGET: Step = step("Only if it is really gone, forget it", "state rm {}");
const PUSH: Step = step("Store the state that was left behind", "state push errored.tfstate");

impl Outcome {
    pub fn safety(self) -> Safety {
        use Outcome::*;
        match self {
            Tolerated | Updated | Stale | Retry | Yours | Unchanged | Repeats => Safety::Safe,
            Unlisted | Unclear | Bridged | Replans | MaybeDestroyed | StillTainted | Survived
            | Interrupted | MaybeHalfCreated | MaybeUntracked | HalfCreated | MaybeTainted | Destroyed => {
                Safety::CheckFirst
            }
            Untracked | Unprovisioned | Tainted | TaintedBesideOriginal | Unsaved => Safety::Unsafe,
        }
    }

    pub fn is_tainted(self) -> bool {
        matches!(self, Self::StillTainted | Self::Unprovisioned | Self::Tainted | Self::TaintedBesideOriginal)
    }

    /// Whether it holds wherever the state is kept, since it leaves the object alone.
    pub fn changes_nothing(self) -> bool {
        matches!(self, Self::Tolerated | Self::Yours | Self::Unchanged | Self::Repeats)
    }

    pub fn wording(self) -> Wording {
        let (headline, explanation, steps): (_, _, &[Step]) = match self {
            Self::Tolerated => (
                "Yes. This warning does not fail a run.",
                "Terraform carried on. Such warnings are common and mostly harmless.",
                &[],
            ),
            Self::Updated => (
                "Yes. The update was made and saved.",
                "The resource is not tainted. Plans may keep showing a difference, and the error may come back, until the provider or the configuration changes.",
                &[PLAN],
            ),
            Self::Stale => (
                "Yes, after a look at the plan.",
                "The resource stays in the state, which may be out of date: the change may have been made, in whole or in part.",
                &[REFRESH],
            ),
            Self::Retry => (
                "Yes, and a second apply often succeeds.",
                "The step that failed was not begun, and those before it were applied; in a replacement, that may include destroying the old object. The values that were unknown are known now. A saved plan is stale, so plan again.",
                &[APPLY],
            ),
            Self::Yours => (
                "Yes, once the cause is put right.",
                "What was applied before the error stays applied. Read the new plan before you approve it.",
                &[],
            ),
            Self::Unchanged => (
                "Yes, but it may fail the same way.",
                "This error came while reading or planning, which changes nothing.",
                &[],
            ),
            Self::Repeats => (
                "It does no harm, but it will fail again.",
                "This error comes while planning, and repeats until the configuration or the provider changes.",
                &[],
            ),
            Self::Unlisted => (
                "Check first: more failed than can be followed here.",
                "More resources failed than are listed here. Read the plan for any that it would replace.",
                &[PLAN],
            ),
            Self::Unclear => (
                "Safe if this was a plan. After an apply, check first.",
                "The paste does not show whether this resource was being changed. A failed plan changes nothing. A failed create leaves either a tainted object, which the next apply replaces, or none in the state.",
                &[LIST, PLAN],
            ),
            Self::Bridged => (
                "Check first whether the object was created or changed.",
                "Pulumi and Crossplane keep a state of their own, so Terraform's commands do not apply. A create that failed may have left an object that is not tracked.",
                &[],
            ),
            Self::Replans => (
                "Check first: the next apply may replace what this one was to update.",
                "With the values that became known during the apply, the provider asks for a replacement, which nobody has approved. Read the new plan before you do.",
                &[PLAN],
            ),
            Self::MaybeDestroyed => (
                "Check first: an object was destroyed, perhaps as half of a replacement.",
                "The paste has no plan, so it does not show whether the object was to be made again. If so, it is missing until a create succeeds.",
                &[PLAN],
            ),
            Self::StillTainted => (
                "Check first: a resource was tainted before this run, and still is.",
                "The plan was to replace it, and the run stopped before that. The next apply destroys and recreates it, unless you untaint it.",
                &[PLAN, UNTAINT_IF_TAINTED],
            ),
            Self::Survived => (
                "Check first whether the object is really gone.",
                "It stays in the state although the destroy was sent.",
                &[REFRESH, FORGET],
            ),
            Self::Interrupted => (
                "Check first: the paste does not show how a create ended.",
                "A create was begun, and the paste has neither its end nor an error for it. The object may be tainted, or exist without being in the state.",
                &[LIST, PLAN],
            ),
            Self::MaybeHalfCreated => (
                "Check first: if it was being created, the create may have got half way.",
                "This error comes from an apply, but the paste has no `Creating...` or `Modifying...` line for this resource. A failed create leaves either a tainted object, which the next apply replaces, or none in the state.",
                &[LIST, PLAN],
            ),
            Self::MaybeUntracked => (
                "Check first: if it was being created, it may exist without being in the state.",
                "The paste has no `Creating...` or `Modifying...` line for this resource, so it is unknown which happened. After a create nothing was saved: look for the object and import it. Otherwise the old state is kept.",
                &[LIST, IMPORT],
            ),
            Self::HalfCreated => (
                "Check first: the create may have got half way.",
                "If the provider returned an object, it is saved as tainted and the next apply replaces it. If not, nothing was saved, and it may exist untracked.",
                &[LIST, PLAN, UNTAINT_IF_TAINTED, IMPORT],
            ),
            Self::MaybeTainted => (
                "Check first: if it was being created, the next apply destroys it.",
                "The paste has no `Creating...` or `Modifying...` line for this resource, so it is unknown which happened. After a create or replace the object exists and is tainted. After an update it is saved, and not tainted.",
                &[PLAN, UNTAINT_IF_TAINTED],
            ),
            Self::Destroyed => (
                "Check first: a replacement destroyed an object and did not make it again.",
                "The old object is gone, with whatever it held, and the state has no new one. What depends on it is without it until a create succeeds.",
                &[PLAN],
            ),
            Self::Untracked => (
                "Not yet: an object may exist without being in the state.",
                "The create was sent, but nothing was saved. Running again may make a duplicate or fail on the name. Look for the object, and import it if it is there.",
                &[LIST, IMPORT],
            ),
            Self::Unprovisioned => (
                "Not yet: the next apply destroys and recreates the object whose provisioner failed.",
                "The object was created and saved as tainted, so that the provisioner runs again on a new one. If you untaint it, the provisioner never runs again, and you must finish its work yourself.",
                &[UNTAINT_IF_WORKING, PLAN],
            ),
            Self::Tainted => (
                "Not yet: the next apply destroys and recreates what is now tainted.",
                "The object was created and saved as tainted. Recreating it will probably meet the same error. Untaint it to keep it, and read the plan: a mismatch may come back as an update and, under `create_before_destroy`, the object that it replaced is still to be destroyed.",
                &[UNTAINT, PLAN],
            ),
            Self::TaintedBesideOriginal => (
                "Not yet: the next apply destroys the original object, and its replacement is tainted.",
                "The new object was created first, as under `create_before_destroy`, and saved as tainted. The original still exists, as a deposed object. Untainting keeps the new one, but the next apply destroys the deposed original either way.",
                &[UNTAINT_IF_WORKING, PLAN],
            ),
            Self::Unsaved => (
                "No: the changes were made, but the state was not saved.",
                "Applying again would fork the state. Put the backend right, keep `errored.tfstate` from the working folder, and push it before anything else.",
                &[PUSH],
            ),
        };
        Wording { headline, explanation, steps }
    }
}
