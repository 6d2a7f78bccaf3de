//! "Is it safe to run again?" An apply covers every resource, so the gravest outcome in a run decides.

mod commands;
mod judge;
mod outcome;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use self::commands::{Command, commands};
use self::judge::Fate;
use self::outcome::Outcome;
use crate::paste::{Hints, NO_UNIT};
use crate::signature::{Finding, Reading};

/// The answer for a whole run.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Outlook {
    pub safety: Safety,
    /// The answer in a sentence.
    pub headline: String,
    /// The gravest first. What is harmless is left out unless everything is.
    pub reasons: Vec<Reason>,
    pub commands: Vec<Command>,
    /// The addresses that the paste shows to be saved as tainted.
    pub tainted: Vec<String>,
    /// The addresses that a replacement destroyed and did not make again.
    pub destroyed: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Reason {
    pub text: String,
    /// The addresses that it holds for, each with its unit in a log of several.
    pub resources: Vec<String>,
}

/// One error's part in the answer. It is never safer than the run's.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Rerun {
    pub safety: Safety,
    /// The answer in a sentence.
    pub headline: String,
    pub explanation: String,
    pub commands: Vec<Command>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Safety {
    /// Running again does no harm.
    Safe,
    /// The paste does not show enough, or something is already lost; look before running again.
    CheckFirst,
    /// Running again destroys or duplicates something.
    Unsafe,
}

impl Outlook {
    /// `None` for a paste without an error.
    pub fn after(reading: &Reading) -> Option<Self> {
        let errors = reading.findings.iter().filter(|finding| !finding.diagnostic.is_tolerated());
        let mut fates: Vec<Fate<'_>> =
            errors.flat_map(|error| judge::of_finding(error, &reading.hints)).collect();
        if fates.is_empty() {
            return None;
        }
        fates.extend(judge::of_bystanders(reading, &fates));
        if fates.iter().any(|fate| fate.outcome == Outcome::Untracked) {
            // The log names the creates that a crash cut short, so there is nothing left to guess.
            fates.retain(|fate| fate.outcome != Outcome::MaybeUntracked || fate.address.is_some());
        }
        let gravest = keep_deciding(&mut fates)?;
        let addresses = |holds: fn(Outcome) -> bool| {
            let addresses = fates.iter().filter(|fate| holds(fate.outcome)).filter_map(|fate| fate.address);
            addresses.collect::<BTreeSet<_>>().into_iter().map(String::from).collect()
        };
        Some(Self {
            safety: gravest.safety(),
            headline: gravest.wording().headline.into(),
            reasons: fates.chunk_by(|one, next| one.outcome == next.outcome).map(Reason::for_all).collect(),
            commands: commands(&fates, &reading.hints),
            tainted: addresses(Outcome::is_tainted),
            destroyed: addresses(|outcome| outcome == Outcome::Destroyed),
        })
    }

    /// What to read before a workaround that takes another apply.
    pub fn caution(&self) -> Option<&'static str> {
        (self.safety != Safety::Safe)
            .then_some("Deal with the answer on running again, above, before you apply any of this.")
    }
}

impl Reason {
    /// For fates of one outcome.
    fn for_all(fates: &[Fate<'_>]) -> Self {
        let name = |fate: &Fate<'_>| match (fate.address?, fate.unit) {
            (address, NO_UNIT) => Some(address.to_owned()),
            (address, unit) => Some(format!("{address} in {unit}")),
        };
        let resources: BTreeSet<String> = fates.iter().filter_map(name).collect();
        Self {
            text: fates[0].outcome.wording().explanation.into(),
            resources: resources.into_iter().collect(),
        }
    }
}

impl Rerun {
    pub fn after(finding: &Finding, hints: &Hints, run: Option<&Outlook>) -> Self {
        let mut fates = judge::of_finding(finding, hints);
        let own = keep_deciding(&mut fates).unwrap_or(Outcome::Unclear);
        let wording = own.wording();
        match run.filter(|run| run.safety > own.safety()) {
            Some(run) => Self {
                safety: run.safety,
                headline: run.headline.clone(),
                explanation: "An apply covers every resource, and another one in this run decides.".into(),
                commands: Vec::new(),
            },
            None => Self {
                safety: own.safety(),
                headline: wording.headline.into(),
                explanation: wording.explanation.into(),
                commands: commands(&fates, hints),
            },
        }
    }
}

/// Puts the gravest fate first and returns its outcome. Beside it, nothing may read as permission.
fn keep_deciding(fates: &mut Vec<Fate<'_>>) -> Option<Outcome> {
    fates.sort_by_key(|fate| Reverse(fate.outcome));
    let gravest = fates.first()?.outcome;
    fates.retain(|fate| gravest.safety() == Safety::Safe || fate.outcome.safety() != Safety::Safe);
    Some(gravest)
}

impl Safety {
    pub fn id(self) -> &'static str {
        match self {
            Self::Safe => "safe",
            Self::CheckFirst => "check-first",
            Self::Unsafe => "unsafe",
        }
    }
}
