//! The changes of a plan, for a terminal or a pull-request comment. The comment leaves out the user's values.

use super::answer::{known_bug, some_of, tracker};
use super::document::Document;
use crate::advice::Suggestion;
use crate::matcher::{Answer, ChangeAnswer};

pub fn changes(document: &mut Document, answer: &Answer) {
    answer.shown_changes().into_iter().for_each(|shown| change(document, shown));
    let Some(summary) = answer.quiet_summary() else { return };
    document.heading(&summary);
    if answer.can_look_up_quiet_changes() && !document.is_markdown() {
        document.paragraph("If one of them comes back after every apply, add `--upstream` to look in the provider's tracker.");
    }
}

fn change(document: &mut Document, change: &ChangeAnswer) {
    document.heading(&format!("{}. {}", change.name(), change.headline));
    some_of(&change.addresses)
        .into_iter()
        .for_each(|addresses| document.paragraph(&format!("In {addresses}")));
    change.only_of().into_iter().for_each(|warning| document.paragraph(&warning));
    for cause in &change.causes {
        let values = cause.before.as_ref().zip(cause.after.as_ref()).filter(|_| !document.is_markdown());
        let values = values.map(|(before, after)| format!(": {before} -> {after}"));
        let likeness = cause.differs_only_in.as_ref().map(|words| format!(" (differs only in {words})"));
        if values.is_some() || likeness.is_some() {
            document.item(
                &format!("`{}`{}{}", cause.path, values.unwrap_or_default(), likeness.unwrap_or_default()),
                None,
            );
        }
    }
    if change.resource_type.is_none() && change.is_suspect {
        document.paragraph(
            "The paste does not name the resource type. Add its `resource \"TYPE\"` line for a surer answer.",
        );
    }
    change.confident().enumerate().for_each(|(rank, bug)| known_bug(document, bug, rank == 0));
    tracker(document, &change.upstream);
    if let Some(fix) = change.possible_fix() {
        document.label("Possible fix");
        document.item(&fix.reason, fix.url.as_deref());
        fix.snippet.iter().for_each(|snippet| document.code(snippet));
    }
    if change.is_suspect {
        suggestions(document, &change.suggestions);
    }
    if let Some(repository) = change.upstream.askable().filter(|_| change.upstream.cause.is_none()) {
        let words = &change.upstream.queries[0];
        document.label("Look upstream");
        document.item(&format!("Add `--upstream` to look in {repository}. It sends only `{words}`."), None);
    }
}

pub fn suggestions(document: &mut Document, suggestions: &[Suggestion]) {
    if !suggestions.is_empty() {
        document.label("Derived from the values, and untested");
    }
    for suggestion in suggestions {
        document.item(&suggestion.text, None);
        if !(suggestion.holds_value && document.is_markdown()) {
            document.code(&suggestion.hcl);
        }
    }
}
