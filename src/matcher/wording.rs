//! The sentences of an answer, written once for every format.

use super::answer::{FixLead, Strength, Upgrade};
use super::candidates::Candidate;
use super::{Match, Status};
use crate::catalog::Coverage;
use crate::diagnostic::Kind;
use crate::record::{Bug, Range, Verdict};
use crate::signature::{Confidence, Finding, Kinship, Reading, Signature};
use crate::terraform::{Provider, Version};

pub fn headline(status: Status, finding: &Finding, best: Option<&Match>, fixes: &[FixLead]) -> String {
    let strong = fixes.first().filter(|fix| fix.strength == Strength::Strong);
    if let Some(fix) = strong.filter(|_| matches!(status, Status::Unknown | Status::Unclear)) {
        return format!("No known bug matches. Possible fix: {}", fix.reason);
    }
    match (status, best) {
        (Status::Tolerated, _) => "Only a warning: it does not fail a run.".into(),
        (_, Some(best)) => {
            let opening = match (best.verdict, best.confidence) {
                (Verdict::Fixed | Verdict::NotYetIntroduced, _) => "Looks like a known bug.",
                (_, Confidence::Exact) => "Known bug.",
                _ => "Likely a known bug.",
            };
            format!("{opening} {}", best.verdict_text)
        }
        (Status::Unknown, _) if finding.diagnostic.is_bare() => {
            "No match: the paste has too little of this error to tell.".into()
        }
        (Status::Unknown, _) => "No known bug matches this provider error.".into(),
        (Status::NotAProviderBug, _) => "This does not look like a provider bug.".into(),
        _ => "No known bug matches, and this may not be a provider bug.".into(),
    }
}

pub fn verdict(bug: &Bug, version: Option<&Version>, verdict: Verdict, kinship: Kinship) -> String {
    let history = bug.history();
    let inferred = if bug.fix_is_inferred() { " (inferred)" } else { "" };
    let needs = bug
        .fix
        .as_ref()
        .and_then(|fix| fix.needs_terraform.as_ref())
        .map(|needed| format!(", with Terraform {needed} or later"));
    let fix = history.fix_for(version).map(|fixed| format!("{fixed}{inferred}{}", needs.unwrap_or_default()));
    let of_other = if matches!(kinship, Kinship::Twin | Kinship::Namesake | Kinship::Fork) {
        format!("{} ", bug.provider)
    } else {
        String::new()
    };
    let outlook =
        fix.as_ref().map_or_else(|| "no fix is on record".into(), |fix| format!("fixed in {of_other}{fix}"));
    let Some(version) = version else { return format!("{}{}.", outlook[..1].to_uppercase(), &outlook[1..]) };
    match verdict {
        Verdict::Affected | Verdict::Unknown => format!("You run {version}; {outlook}."),
        Verdict::PossiblyAffected => format!("You run {version}, which may be affected; {outlook}."),
        Verdict::Fixed => format!(
            "You run {version}, so the fix from {} is already in: this is a regression or another bug.",
            fix.unwrap_or_default()
        ),
        Verdict::NotYetIntroduced => {
            let start = bug
                .affected
                .iter()
                .filter_map(Range::introduced)
                .min()
                .map(Version::to_string)
                .unwrap_or_default();
            format!("You run {version}, and that bug began in {start}: this is probably another one.")
        }
    }
}

pub fn upgrade(bug: &Bug, version: Option<&Version>, verdict: Verdict) -> Option<Upgrade> {
    let history = bug.history();
    let range = match version {
        Some(version) => history.range_of(version).filter(|_| verdict.is_exposed()),
        None => bug.affected.iter().max_by_key(|range| range.fixed()),
    }?;
    let constraint = match (range.fixed(), range.introduced()) {
        (Some(fixed), start) => {
            // A backport helps only until the next range begins.
            let relapse =
                bug.affected.iter().filter_map(Range::introduced).filter(|next| *next > fixed).min();
            let ceiling = relapse.map(|next| format!(", < {next}")).unwrap_or_default();
            let instead =
                start.map(|start| format!(" # or \"< {start}\", before the bug")).unwrap_or_default();
            format!("\">= {fixed}{ceiling}\"{instead}")
        }
        (None, start) => format!("\"< {}\" # before the bug", start?),
    };
    let snippet = requirement(&bug.provider, &constraint);
    Some(Upgrade { at_least: range.fixed().cloned(), or_below: range.introduced().cloned(), snippet })
}

/// `constraint` is HCL, with its quotes.
pub fn requirement(provider: &Provider, constraint: &str) -> String {
    let name = provider.name();
    format!(
        "terraform {{\n  required_providers {{\n    {name} = {{\n      source  = \"{provider}\"\n      version = {constraint}\n    }}\n  }}\n}}"
    )
}

pub fn coverage(provider: &Provider, coverage: &Coverage) -> String {
    match coverage.in_words() {
        Some(releases) => format!("Searched the {releases}. A fix may still have been missed."),
        None => {
            format!("No releases of {provider} are on record, so it may have a fix that Terrata can't see.")
        }
    }
}

pub fn reasons(signature: &Signature, candidate: &Candidate) -> Vec<String> {
    let place = || match (signature.crash_site(), signature.resource_type()) {
        (Some(frame), _) => format!("in `{}`", frame.function),
        (None, Some(name)) if signature.kind != Kind::PluginCrash && signature.path().is_empty() => {
            format!("on `{name}`")
        }
        (None, Some(name)) if signature.kind != Kind::PluginCrash => {
            format!("on `{name}`, at `{}`", signature.path())
        }
        _ if signature.path().is_empty() => "and message".into(),
        _ => format!("at `{}`", signature.path()),
    };
    let first = match candidate.comparison.confidence {
        _ if candidate.by_pattern => {
            Some("The error fits the pattern of this bug, which spans resource types.".into())
        }
        Confidence::Likely if signature.symptom().is_some() => Some(format!("The same change {}.", place())),
        Confidence::Exact if signature.kind == Kind::PluginCrash => {
            Some(format!("The same crash {}.", place()))
        }
        Confidence::Exact => Some(format!("The same error {}.", place())),
        Confidence::Likely => Some(format!("The same kind of error {}.", place())),
        Confidence::Related => None,
    };
    first.into_iter().chain(candidate.comparison.reason.map(Into::into)).collect()
}

pub fn warnings(reading: &Reading) -> Vec<String> {
    let credential = "The paste appears to hold a credential. Terrata did not store it, but rotate it if this log has been shared.";
    let omitted = || {
        format!(
            "{} more distinct errors are not shown. Deal with these first, or paste fewer at a time.",
            reading.omitted
        )
    };
    let changes =
        || format!("{} more changes are not shown; paste fewer at a time.", reading.omitted_changes);
    let warnings = [
        reading.hints.holds_credential.then(|| credential.into()),
        reading.hints.is_abridged.then(|| {
            "A part of the paste was too dense to read, and was skipped; paste the error alone.".into()
        }),
        (reading.omitted > 0).then(omitted),
        (reading.omitted_changes > 0).then(changes),
        reading.damage.as_ref().map(|cause| {
            format!("This looks like a plan in JSON, but it is {cause}, so nothing was read from it.")
        }),
    ];
    warnings.into_iter().flatten().collect()
}

pub fn whose_version(version: &Version, choices: &[Provider]) -> Option<String> {
    let example = choices.first()?;
    let names: Vec<&str> = choices.iter().map(Provider::as_str).collect();
    Some(format!(
        "Which provider is {version} the version of: {}? It was not used. Write it as {example}={version}.",
        names.join(" or ")
    ))
}
