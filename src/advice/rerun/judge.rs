//! Works out what became of each resource, from its error and from how far the log shows it to have got.

use std::collections::HashSet;

use super::Safety;
use super::outcome::Outcome;
use crate::diagnostic::{Blame, Body, Kind, Phase, Phrase};
use crate::paste::{Action, Activity, Driver, Hints, NO_UNIT, Planned, Tool};
use crate::signature::{Finding, Occurrence, Place, Reading};
use crate::terraform::Mode;

/// What became of one resource, or of a run as a whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fate<'a> {
    pub outcome: Outcome,
    pub unit: &'a str,
    pub address: Option<&'a str>,
}

/// What was being done when the error came.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    BeforeChange,
    Creating,
    /// Updating or destroying, of an object that is in the state either way.
    Changing,
    /// One of those two.
    Applying,
    Unknown,
}

pub fn of_finding<'a>(finding: &'a Finding, hints: &'a Hints) -> Vec<Fate<'a>> {
    let mut fates = Vec::new();
    for occurrence in &finding.occurrences {
        let followed =
            occurrence.address.as_deref().and_then(|address| hints.progress.of(&occurrence.unit, address));
        let activity = followed.map(|followed| followed.activity);
        let outcome = match outcome(finding, stage(finding, occurrence, activity, hints), hints.tool) {
            outcome if hints.driver == Some(Driver::Bridge) && !outcome.changes_nothing() => Outcome::Bridged,
            Outcome::Tainted if activity.is_some_and(Activity::is_created_first) => {
                Outcome::TaintedBesideOriginal
            }
            outcome => outcome,
        };
        let fate = Fate {
            outcome,
            unit: followed.map(|it| it.unit).filter(|unit| *unit != NO_UNIT).unwrap_or(&occurrence.unit),
            address: followed.map(|it| it.address).or(occurrence.address.as_deref()),
        };
        fates.push(fate);
        if activity.is_some_and(|it| it.is_destroyed)
            && !outcome.is_tainted()
            && outcome != Outcome::Tolerated
        {
            fates.push(Fate { outcome: Outcome::Destroyed, ..fate });
        }
    }
    if finding.is_partial && !finding.diagnostic.is_tolerated() {
        fates.push(Fate { outcome: Outcome::Unlisted, unit: finding.unit(), address: None });
    }
    fates
}

/// Of the resources that the log leaves half done, and that no error speaks for.
pub fn of_bystanders<'a>(reading: &'a Reading, judged: &[Fate<'a>]) -> Vec<Fate<'a>> {
    let has_failed =
        |fate: &&Fate<'_>| fate.outcome.safety() != Safety::Safe && fate.outcome != Outcome::Unlisted;
    let failed: HashSet<_> = judged.iter().filter(has_failed).map(|fate| (fate.unit, fate.address)).collect();
    let crashes = reading.findings.iter().filter(|finding| finding.signature.kind == Kind::PluginCrash);
    let crashed: HashSet<&str> =
        crashes.flat_map(|crash| &crash.occurrences).map(|it| it.unit.as_str()).collect();
    let mut fates = Vec::new();
    for followed in reading.hints.progress.open_in(NO_UNIT) {
        let (unit, address, activity) = (followed.unit, Some(followed.address), followed.activity);
        if failed.contains(&(unit, address)) || failed.contains(&(NO_UNIT, address)) {
            continue;
        }
        if activity.is_being_created() {
            let has_crashed = crashed.contains(unit) || crashed.contains(NO_UNIT);
            fates.push(Fate {
                outcome: if has_crashed { Outcome::Untracked } else { Outcome::Interrupted },
                unit,
                address,
            });
        }
        let is_of_replacement = activity.is_being_created() || activity.planned == Some(Planned::Replacement);
        let outcome = match activity.is_destroyed {
            true if is_of_replacement => Outcome::Destroyed,
            true => Outcome::MaybeDestroyed,
            false if activity.is_tainted => Outcome::StillTainted,
            false => continue,
        };
        fates.push(Fate { outcome, unit, address });
    }
    if reading.omitted > 0 || reading.hints.progress.is_partial {
        fates.push(Fate { outcome: Outcome::Unlisted, unit: NO_UNIT, address: None });
    }
    fates
}

fn stage(finding: &Finding, occurrence: &Occurrence, activity: Option<&Activity>, hints: &Hints) -> Stage {
    let of_action = |action| match action {
        Action::Create => Stage::Creating,
        Action::Update | Action::Destroy => Stage::Changing,
        Action::Read => Stage::BeforeChange,
    };
    // The resources that a crash names can be of any mode.
    let mode = occurrence.address.as_deref().and_then(Mode::of_address).unwrap_or(finding.signature.mode());
    if mode != Mode::Managed || finding.signature.place == Place::Provider {
        return Stage::BeforeChange;
    }
    match (occurrence.phase, activity.and_then(Activity::action), activity.and_then(|it| it.planned)) {
        (Some(Phase::BeforeChange), ..) => Stage::BeforeChange,
        (Some(Phase::Change(_)), Some(Action::Read), _) => Stage::Applying,
        (_, Some(action), _) | (Some(Phase::Change(Some(action))), ..) => of_action(action),
        (Some(Phase::Change(None)), _, Some(Planned::Only(action))) => of_action(action),
        (Some(Phase::Change(None)), ..) => Stage::Applying,
        (None, ..) if activity.is_some_and(Activity::is_under_way) => Stage::Applying,
        (None, ..) if hints.progress.has_failed_to_plan(&occurrence.unit) => Stage::BeforeChange,
        (None, ..) => Stage::Unknown,
    }
}

fn outcome(finding: &Finding, stage: Stage, tool: Tool) -> Outcome {
    use Outcome::*;
    let by_stage = |created, changed, either| match stage {
        Stage::BeforeChange => Unchanged,
        Stage::Creating => created,
        Stage::Changing => changed,
        Stage::Applying | Stage::Unknown => either,
    };
    let saved_as_returned = by_stage(Tainted, Updated, MaybeTainted);
    let nothing_saved = by_stage(Untracked, Stale, MaybeUntracked);
    let left_to_the_provider =
        by_stage(HalfCreated, Stale, if stage == Stage::Unknown { Unclear } else { MaybeHalfCreated });
    let signature = &finding.signature;
    match (&finding.diagnostic.body, signature.kind) {
        _ if finding.diagnostic.is_tolerated() => Tolerated,
        (_, Kind::InvalidPlan | Kind::StateUpgrade) => Repeats,
        (Body::Violation(violation), _) if violation.turned_into_replacement() => Replans,
        (_, Kind::InconsistentPlan) => Retry,
        (Body::Message(message), _) => match (message.blame, stage) {
            _ if message.lost_the_state() => Unsaved,
            _ if message.is_undecodable_result() => nothing_saved,
            _ if message.is_of_provisioner() => by_stage(Unprovisioned, Yours, MaybeTainted),
            (Blame::Configuration, Stage::Creating) => HalfCreated,
            (Blame::Configuration, _) | (Blame::Environment, Stage::BeforeChange) => Yours,
            (Blame::Environment, Stage::Unknown)
                if signature.resource_type().is_none() && !message.speaks_of_a_change() =>
            {
                Yours
            }
            _ => left_to_the_provider,
        },
        (Body::Crash(_), _) => nothing_saved,
        (Body::Violation(violation), kind) => {
            let is_of_root = violation.path.is_empty();
            let has_vanished =
                violation.problem.as_ref().is_some_and(|problem| problem.phrase == Phrase::NowAbsent);
            match kind {
                _ if violation.survived_destroy() => Survived,
                // Terraform saves nothing here; OpenTofu saves the object, tainted.
                _ if violation.is_write_only() && tool == Tool::OpenTofu => saved_as_returned,
                Kind::InvalidObject => nothing_saved,
                _ if is_of_root && violation.is_cut() => left_to_the_provider,
                _ if is_of_root && has_vanished => nothing_saved,
                Kind::InconsistentResult | Kind::UnknownAfterApply => saved_as_returned,
                _ => left_to_the_provider,
            }
        }
        (Body::Conversion(_) | Body::Identity(_), _) => left_to_the_provider,
    }
}
