//! An answer for a terminal or a pull-request comment. The comment leaves out the user's values.

use super::document::{Document, Style};
use crate::advice::Outlook;
use crate::matcher::{Answer, DiagnosticAnswer, Match, Status, Upstream};
use crate::record::Verdict;
use crate::signature::Confidence;
use crate::terraform::head;

const SHOWN_ADDRESSES: usize = 3;
const LONGEST_QUOTE: usize = 400;

pub fn answer(answer: &Answer, style: Style) -> String {
    let mut document = Document::new(style);
    if answer.diagnostics.is_empty() && answer.changes.is_empty() {
        document.heading("No error was found in the input.");
    }
    if let Some(outlook) = &answer.rerun {
        rerun(&mut document, outlook);
    }
    for warning in &answer.warnings {
        document.label("Note");
        document.paragraph(warning);
    }
    let caution = answer.rerun.as_ref().and_then(Outlook::caution);
    answer.diagnostics.iter().for_each(|found| diagnostic(&mut document, found, caution));
    super::changes::changes(&mut document, answer);
    document.finish()
}

fn rerun(document: &mut Document, outlook: &Outlook) {
    document.heading(&format!("Safe to run again? {}", outlook.headline));
    for reason in &outlook.reasons {
        let resources = some_of(&reason.resources).map(|resources| format!("{resources}: "));
        document.item(&format!("{}{}", resources.unwrap_or_default(), reason.text), None);
    }
    let commands: Vec<_> =
        outlook.commands.iter().map(|step| format!("# {}\n{}", step.purpose, step.abridged())).collect();
    if !commands.is_empty() {
        document.code(&commands.join("\n"));
    }
}

/// The first few, as code.
pub(super) fn some_of(names: &[String]) -> Option<String> {
    let (shown, others) = names.split_at(names.len().min(SHOWN_ADDRESSES));
    let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    (!shown.is_empty()).then(|| format!("`{}`{more}", shown.join("`, `")))
}

fn diagnostic(document: &mut Document, found: &DiagnosticAnswer, caution: Option<&str>) {
    document.heading(&found.headline);
    whereabouts(document, found);
    own_words(document, found);
    if let Some(caution) = caution.filter(|_| found.has_remedy()) {
        document.paragraph(caution);
    }
    found.confident().enumerate().for_each(|(rank, bug)| known_bug(document, bug, rank == 0));
    tracker(document, &found.upstream);
    possible_fix(document, found);
    meaning(document, found);
    if found.has_leads() && found.is_explained() {
        document.folded("Leads, not matches", |document| leads(document, found));
    } else if found.has_leads() {
        document.label("Leads, not matches");
        leads(document, found);
    }
    if let Some(coverage) = found.fix_coverage.as_ref().filter(|_| found.lacks_a_fix()) {
        document.label("Fixes in releases");
        document.paragraph(&coverage.text);
        if found.needs_version_for_leads() {
            document.paragraph("To see whether one of them may be yours, give `--provider-version`, or run this next to `.terraform.lock.hcl`.");
        }
    }
    if let Some(report) = &found.report {
        document.label("Look upstream, or report it");
        match (found.upstream.askable(), &found.upstream.cause) {
            (Some(repository), None) => {
                let words = &found.upstream.queries[0];
                document.item(
                    &format!("Add `--upstream` to look in {repository}. It sends only `{words}`."),
                    None,
                );
            }
            (None, Some(cause)) if found.upstream.repository.is_none() => {
                document.item(&format!("No look-up with `--upstream`: {cause}"), None)
            }
            _ => {}
        }
        document.item("Search GitHub:", Some(&report.search_url));
        document.item(
            "`terrata scrub` masks the names and values that it can tell; read its output before you send it.",
            report.issues_url.as_deref(),
        );
    }
}

fn whereabouts(document: &mut Document, found: &DiagnosticAnswer) {
    let place = found.place().map(|place| format!(" at `{place}`")).unwrap_or_default();
    let inferred = if found.provider_inferred { ", inferred" } else { "" };
    let provider =
        found.provider.as_ref().map(|provider| format!(" ({provider}{inferred})")).unwrap_or_default();
    let times = if found.count > 1 { format!(", {} times", found.count) } else { String::new() };
    document.paragraph(&format!("{}{place}{provider}{times}", found.kind.label()));
    let places = [some_of(&found.addresses), some_of(found.source.as_slice()), some_of(&found.units)];
    let places: Vec<String> = places.into_iter().flatten().collect();
    if !places.is_empty() {
        document.paragraph(&format!("In {}", places.join(", in ")));
    }
}

/// A comment is read by others, so it has the scrubbed error in place of the user's words and values.
fn own_words(document: &mut Document, found: &DiagnosticAnswer) {
    match &found.message {
        Some(message) if !document.is_markdown() => document.paragraph(&shortened(message)),
        _ if found.path.is_none() && found.status != Status::Known => {
            document.code(head(&found.sample, LONGEST_QUOTE))
        }
        _ => {}
    }
    let Some(values) = found.values.as_ref().filter(|_| !document.is_markdown()) else { return };
    for (label, value) in [(&values.planned_label, &values.planned), (&values.actual_label, &values.actual)] {
        if let Some(value) = value {
            document.paragraph(&format!("{label}: {}", shortened(value)));
        }
    }
    if let Some(place) = &values.differs_at {
        document.paragraph(&format!("First difference at {place}"));
    }
}

fn shortened(text: &str) -> String {
    format!("{}{}", head(text, LONGEST_QUOTE), if text.len() > LONGEST_QUOTE { "…" } else { "" })
}

pub(super) fn known_bug(document: &mut Document, bug: &Match, is_best: bool) {
    document.label(&format!("{}{}: {}", if is_best { "" } else { "Also " }, bug.id, bug.title));
    let review = if bug.unreviewed { " Imported and not yet reviewed." } else { "" };
    document
        .item(&format!("{}. {}{review}", bug.confidence.label(), bug.reasons.join(" ")), bug.url.as_deref());
    if !is_best {
        document.item(&bug.verdict_text, None);
    }
    bug.summary.iter().chain(&bug.aftermath).filter(|_| is_best).for_each(|text| document.item(text, None));
    bug.workarounds.iter().for_each(|workaround| {
        document.item(
            &format!("Workaround: {}", workaround.text.trim_start_matches("> ")),
            workaround.url.as_deref().filter(|url| Some(*url) != bug.url.as_deref()),
        )
    });
    bug.notes.iter().for_each(|note| document.item(&format!("Team note: {}", note.text), None));
    if is_best
        && bug.verdict == Verdict::Unknown
        && bug.provider_version.is_none()
        && !bug.affected.is_empty()
    {
        document.item(
            "For a verdict, give `--provider-version`, or run this next to `.terraform.lock.hcl`.",
            None,
        );
    }
    bug.upgrade.iter().filter(|_| is_best).for_each(|upgrade| document.code(&upgrade.snippet));
}

pub(super) fn tracker(document: &mut Document, upstream: &Upstream) {
    for hit in upstream.confident() {
        document.label(&format!("From the tracker, not reviewed: {}", hit.title));
        let facts = [
            Some(format!("{}. {}.", hit.confidence.label(), hit.state.label())),
            hit.reason.clone(),
            hit.versions_seen(),
        ];
        document.item(&facts.into_iter().flatten().collect::<Vec<_>>().join(" "), Some(&hit.url));
        hit.duplicate.iter().for_each(|url| document.item("Found through its duplicate:", Some(url)));
        document.item(&hit.verdict_text, None);
        for workaround in &hit.workarounds {
            document.item(
                &format!("Workaround: {}", workaround.text.trim_start_matches("> ")),
                workaround.url.as_deref(),
            );
        }
    }
    let Some(outcome) = upstream.outcome() else { return };
    document.label("The provider's tracker");
    document.paragraph(&outcome);
    for look_alike in upstream.hits.iter().filter(|hit| hit.confidence == Confidence::Related) {
        document.item(&format!("Only a look-alike: {}", look_alike.title), Some(&look_alike.url));
    }
}

fn possible_fix(document: &mut Document, found: &DiagnosticAnswer) {
    let Some(fix) = found.possible_fix() else { return };
    document.label("Possible fix");
    let reason = if found.headline.contains(&fix.reason) {
        "Read the change before you upgrade."
    } else {
        &fix.reason
    };
    let commit = fix.commit.as_ref().map(|id| format!(" Commit {id}.")).unwrap_or_default();
    document.item(&format!("{reason}{commit}"), fix.url.as_deref());
    fix.snippet.iter().for_each(|snippet| document.code(snippet));
}

fn meaning(document: &mut Document, found: &DiagnosticAnswer) {
    document.label("What it means");
    document.paragraph(&found.advice.meaning);
    found
        .advice
        .general_workaround
        .iter()
        .for_each(|text| document.paragraph(&format!("General advice: {text}")));
    super::changes::suggestions(document, found.advice.suggestion.as_slice());
    if !found.possible_causes.is_empty() {
        document.label("Possible causes: warnings that Terraform tolerated earlier");
        found.possible_causes.iter().for_each(|cause| document.item(&cause.title, None));
    }
}

fn leads(document: &mut Document, found: &DiagnosticAnswer) {
    found.leads().for_each(|lead| {
        document.item(
            &format!("{}: {}. {}", lead.id, lead.title.trim_end_matches('.'), lead.reasons.join(" ")),
            lead.url.as_deref(),
        )
    });
    found.fix_leads().iter().for_each(|fix| document.item(&fix.reason, fix.url.as_deref()));
}
