//! What is left of one of Terraform's own errors where the words in its middle were not pasted.

use super::core::{LONGEST_LEAD, address_in_lead, wording};
use super::forms::{Form, SUMMARIES};
use super::problem::{Phrase, Problem, ROOT_PREFIXES};
use super::{Body, Diagnostic, Kind, Violation, after};
use crate::paste::{Block, Severity};
use crate::terraform::{AttributePath, Provider, ResourceAddress, head};

/// A summary that is cut off counts from this many bytes on, if only one summary starts so.
const SHORTEST_SUMMARY: usize = "Provider produced in".len();
const LONGEST_PATH: usize = 500;
/// A report quotes a few, and each colon costs a look back.
const MOST_TRIED: usize = 2000;

/// `.path: phrase` on its own, which is often all that a report quotes.
pub fn read(text: &str) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let mut cursor = 0;
    for (colon, _) in text.match_indices(": ").filter(|&(at, _)| at > 0).take(MOST_TRIED) {
        let start = text.ceil_char_boundary(cursor.max(colon.saturating_sub(LONGEST_PATH)));
        let Some(before) = text.get(start..colon).filter(|before| before.contains('.')) else { continue };
        let mut rest = &text[colon + 2..];
        let Some((address, path)) = path_ending(before) else { continue };
        let Some(problem) = Problem::read_known(&mut rest, LONGEST_PATH) else { continue };
        let violation = Violation { path, wording: wording(&text[colon..], rest), ..Violation::default() };
        found.push(diagnostic(head(text, LONGEST_LEAD), colon, address, violation, problem));
        cursor = text.len() - rest.len();
    }
    if found.is_empty() { read_root(text).into_iter().collect() } else { found }
}

/// The path with which `text` ends, and the address before it if there is one. A stray space next
/// to a dot or a bracket does not end it.
fn path_ending(text: &str) -> Option<(Option<ResourceAddress>, AttributePath)> {
    let mut words = text.trim_end().rsplit([' ', '`']);
    let mut joined = words.next()?.to_owned();
    for earlier in words.take(3) {
        let goes_on = earlier.starts_with('.') || earlier.ends_with(']') || earlier.ends_with("].");
        if !goes_on || !(earlier.ends_with(['.', '_']) || joined.starts_with(['.', '[', '_'])) {
            break;
        }
        joined.insert_str(0, earlier);
    }
    let mut rest = joined.as_str();
    let address = ResourceAddress::parser(&mut rest).ok();
    let path = AttributePath::core(&mut rest).ok().filter(|path| !path.is_empty() && rest.is_empty())?;
    Some((address, path))
}

/// `Root object was present, but now absent`, which needs no path.
fn read_root(text: &str) -> Option<Diagnostic> {
    let opening = head(text, LONGEST_LEAD);
    let start = ROOT_PREFIXES.iter().find_map(|prefix| opening.find(prefix))?;
    let problem = Problem::read_known(&mut &text[start..], LONGEST_PATH)?;
    let is_root = matches!(problem.phrase, Phrase::NowAbsent | Phrase::NowPresent);
    is_root.then(|| diagnostic(opening, start, None, Violation::default(), problem))
}

/// A short paste that starts inside the problem, after its path.
pub fn read_bare_phrase(block: &Block) -> Option<Diagnostic> {
    let problem = Problem::read_known(&mut block.text.trim_start_matches([':', '.', ' ']), LONGEST_PATH)?;
    (!problem.cut && problem.text.is_none()).then(|| diagnostic("", 0, None, Violation::default(), problem))
}

/// The phrase stands at `start` in the text that `header` is the opening of.
fn diagnostic(
    header: &str,
    start: usize,
    address: Option<ResourceAddress>,
    violation: Violation,
    problem: Problem,
) -> Diagnostic {
    let says = |cues: &[&str]| cues.iter().any(|cue| header.contains(cue));
    let kind = if says(&["invalid ephemeral"]) {
        Kind::InvalidObject
    } else if problem.phrase.is_about_config() {
        Kind::InvalidPlan
    } else if says(&["final plan", "during apply", "new value for"]) {
        Kind::InconsistentPlan
    } else {
        Kind::InconsistentResult
    };
    let lead = head(header, start);
    let violation = Violation { form: Form::with_problem(kind), problem: Some(problem), ..violation };
    let subject = address.or_else(|| address_in_lead(lead)).into();
    Diagnostic::new(kind, Provider::last_in(lead), subject, Body::Violation(violation))
}

/// An error that is cut off before its anchor.
pub fn read_summary(block: &Block) -> Option<Diagnostic> {
    let by_summary = SUMMARIES.iter().find_map(|(kind, summary)| Some((*kind, after(&block.text, summary)?)));
    let by_lead = || {
        let leads = [
            (Kind::InconsistentResult, "When applying changes to "),
            (Kind::InconsistentPlan, "When expanding the plan for "),
        ];
        leads.iter().find_map(|(kind, lead)| block.text.find(lead).map(|at| (*kind, &block.text[at..])))
    };
    let by_start = || Some((cut_summary(&block.text)?, ""));
    let found = by_summary.or_else(by_lead).or_else(by_start);
    let (kind, rest) = found.filter(|_| block.severity != Some(Severity::Warning))?;
    let lead = head(rest, 400);
    let has_lead = ["When ", "with "].iter().any(|opening| lead.trim_start().starts_with(opening));
    let subject = has_lead.then(|| address_in_lead(lead)).flatten().into();
    let provider = Provider::last_in(lead).filter(|_| has_lead);
    Some(Diagnostic::new(kind, provider, subject, Body::Violation(Violation::default())))
}

fn cut_summary(text: &str) -> Option<Kind> {
    let start = text.trim_end_matches(['.', '…', ' ']);
    let mut kinds = SUMMARIES.iter().filter(|(_, summary)| summary.starts_with(start)).map(|(kind, _)| *kind);
    let first = kinds.next().filter(|_| start.len() >= SHORTEST_SUMMARY)?;
    kinds.all(|kind| kind == first).then_some(first)
}
