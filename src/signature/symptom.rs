//! The two ways in which a bug shows without any error.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// How a bug shows in a plan that does not fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Symptom {
    PerpetualDiff,
    ForcedReplacement,
}

impl Symptom {
    pub const ALL: [Self; 2] = [Self::PerpetualDiff, Self::ForcedReplacement];

    pub fn id(self) -> &'static str {
        match self {
            Self::PerpetualDiff => "perpetual-diff",
            Self::ForcedReplacement => "forced-replacement",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::PerpetualDiff => "Perpetual diff",
            Self::ForcedReplacement => "Needless replacement",
        }
    }
}

impl FromStr for Symptom {
    type Err = ();

    fn from_str(id: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|symptom| symptom.id() == id).ok_or(())
    }
}

impl Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id())
    }
}
