//! What to tell the user whether or not the bug is known: what the error means, what it did to the
//! state, and how to report it.

mod difference;
mod meaning;
mod queries;
mod report;
mod rerun;
mod suggestion;

pub use difference::Difference;
pub use queries::queries;
pub use report::Report;
pub use rerun::{Outlook, Rerun};
use serde::{Deserialize, Serialize};
pub use suggestion::{Suggestion, may_be_secret};
use utoipa::ToSchema;

use crate::paste::Hints;
use crate::signature::Finding;

/// General knowledge about this kind of error. Texts mark code with backticks.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Advice {
    pub meaning: String,
    /// What usually helps with this pattern. It is not taken from any report of this bug.
    pub general_workaround: Option<String>,
    /// What the two values of an inconsistent result suggest.
    pub suggestion: Option<Suggestion>,
    pub rerun: Rerun,
}

impl Advice {
    /// `is_known` if a bug on record explains the error.
    pub fn on(finding: &Finding, is_known: bool, hints: &Hints, run: Option<&Outlook>) -> Self {
        let (meaning, workaround) = meaning::explain(finding, is_known);
        Self {
            meaning,
            general_workaround: workaround.map(Into::into),
            suggestion: Suggestion::for_error(&finding.diagnostic).filter(|_| !hints.holds_credential),
            rerun: Rerun::after(finding, hints, run),
        }
    }
}
