//! One bug and a search's results, for a terminal.

use super::document::{Document, Style};
use crate::record::{Bug, Certainty, Entry, Range, State, Verdict};
use crate::terraform::Version;

/// `bugs` are those from `offset` on, of `total`.
pub fn search_result<'a>(
    bugs: impl ExactSizeIterator<Item = &'a Bug>,
    offset: usize,
    total: usize,
    style: Style,
) -> String {
    let mut document = Document::new(style);
    let end = offset.saturating_add(bugs.len());
    for bug in bugs {
        document.label(&format!("{}: {}", bug.id, bug.title));
        let review = if bug.unreviewed { " Not yet reviewed." } else { "" };
        document.paragraph(&format!("{}. {}.{review}", bug.provider, fix(bug, None)));
    }
    document.heading(&match total {
        0 => "No bug was found.".into(),
        _ if end <= offset => format!("{total} found, and none on this page."),
        _ if end < total => format!(
            "{} to {end} of {total}. `--offset {end}` gives the next, and `terrata show ID` one in full.",
            offset + 1
        ),
        _ => format!("{total} found. `terrata show ID` gives one in full."),
    });
    document.finish()
}

/// `entry` is the bug's own, and `version` the user's.
pub fn bug(bug: &Bug, entry: &Entry, version: Option<&Version>, style: Style) -> String {
    let mut document = Document::new(style);
    document.heading(&format!("{}: {}", bug.id, bug.title));
    introduce(&mut document, bug, entry);
    versions(&mut document, bug, version);
    document.label("Workarounds");
    if bug.workarounds.is_empty() {
        document.paragraph("None is on record.");
    }
    bug.workarounds.iter().for_each(|workaround| document.item(&workaround.text, workaround.url.as_deref()));
    bug.notes.iter().for_each(|note| document.item(&format!("Team note: {}", note.text), None));
    document.label("How it shows");
    bug.samples.iter().for_each(|sample| document.code(sample));
    for pattern in &bug.patterns {
        let parts = [("on", &pattern.resource_type), ("at", &pattern.path)];
        let parts = parts.iter().filter_map(|(word, glob)| Some(format!(" {word} `{}`", glob.as_ref()?)));
        document.item(&format!("{}{}.", pattern.kind.label(), parts.collect::<String>()), None);
    }
    document.finish()
}

fn introduce(document: &mut Document, bug: &Bug, entry: &Entry) {
    let types: Vec<&str> = entry.resource_types().into_iter().map(|(_, name)| name).collect();
    let facts = [
        Some(bug.provider.to_string()),
        entry.label().map(Into::into),
        (!types.is_empty()).then(|| format!("`{}`", types.join("`, `"))),
        bug.opened.map(|date| format!("reported {date}")),
    ];
    document.paragraph(&facts.into_iter().flatten().collect::<Vec<_>>().join("; "));
    let cautions = [
        (bug.withdrawn, "It is withdrawn, and no longer matches anything."),
        (bug.unreviewed, "An importer made this record, and nobody has reviewed it yet."),
        (bug.leads_only, "Many errors read like this one, so it is only ever a lead."),
        (
            !bug.history().fits(&bug.seen_in),
            "It was seen to fail in a version that its range calls fixed or too early.",
        ),
    ];
    cautions.iter().filter(|(holds, _)| *holds).for_each(|(_, text)| document.item(text, None));
    bug.summary.iter().chain(&bug.aftermath).for_each(|text| document.item(text, None));
    let state = if bug.state == State::Open { "open" } else { "closed" };
    bug.url.iter().for_each(|url| document.item(&format!("Upstream issue, {state} when read:"), Some(url)));
}

fn versions(document: &mut Document, bug: &Bug, version: Option<&Version>) {
    document.label(&fix(bug, version));
    version.iter().for_each(|version| document.item(&verdict(bug, version).1, None));
    bug.affected.iter().for_each(|range| document.item(&in_words(range), None));
    if !bug.seen_in.is_empty() {
        let seen: Vec<String> = bug.seen_in.iter().map(Version::to_string).collect();
        document.item(&format!("Seen to fail in {}.", seen.join(", ")), None);
    }
    let Some(fix) = &bug.fix else { return };
    if fix.certainty == Certainty::Inferred {
        document.item("No source ties the fix to this bug; only its diff, date or symptom does.", None);
    }
    if !fix.evidence.is_empty() {
        document.item(&format!("Evidence from {}", fix.evidence), fix.url.as_deref());
    }
    if let Some(needed) = &fix.needs_terraform {
        document.item(&format!("The fix also needs Terraform {needed} or later."), None);
    }
}

fn fix(bug: &Bug, version: Option<&Version>) -> String {
    let inferred = if bug.fix_is_inferred() { " (inferred)" } else { "" };
    bug.history()
        .fix_for(version)
        .map_or("No fix on record".into(), |fixed| format!("Fixed in {fixed}{inferred}"))
}

fn in_words(range: &Range) -> String {
    match (range.introduced(), range.fixed()) {
        (Some(start), Some(fix)) => format!("Introduced in {start}, and fixed in {fix}."),
        (Some(start), None) => format!("Introduced in {start}."),
        (None, Some(fix)) => format!("It is not known how long before {fix} it was introduced."),
        (None, None) => "It is not known when it was introduced.".into(),
    }
}

/// Whether `version` is affected, and the same in words.
pub fn verdict(bug: &Bug, version: &Version) -> (Verdict, String) {
    let verdict = bug.history().verdict(version);
    let text = match verdict {
        Verdict::Affected => format!("{version} is affected."),
        Verdict::PossiblyAffected => format!("{version} may be affected: no source says either way."),
        Verdict::Fixed if bug.fix_is_inferred() => {
            format!("{version} has the change that is inferred to be the fix.")
        }
        Verdict::Fixed => format!("{version} has the fix."),
        Verdict::NotYetIntroduced => format!("{version} is not affected: the bug came later."),
        Verdict::Unknown => format!("Whether {version} is affected is not on record."),
    };
    (verdict, text)
}
