//! The errors that Terraform itself raises when a provider breaks the rules of plan and apply.
//!
//! Pastes are cut at both ends, so each form is found by the words in its middle. The address and
//! provider are picked out of what comes before those words, and the rest is parsed.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hasher};
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::forms::{
    Claim, FORMS, Form, Lead, SUMMARIES, Slot, TOLERATED, TOLERATED_PLAN, TOLERATED_PROBLEMS,
    TOLERATED_RESULT,
};
use super::problem::{Phrase, Problem};
use super::template::{Piece, fill, skip};
use super::{Body, Diagnostic, Kind, Subject};
use crate::paste::Block;
use crate::terraform::{AttributePath, Mode, Provider, ResourceAddress, head};

#[derive(Debug, Clone, Default)]
pub struct Violation {
    /// `None` when only the summary line was pasted.
    pub form: Option<&'static Form>,
    pub path: AttributePath,
    pub problem: Option<Problem>,
    pub tolerated: bool,
    /// A hash of the path and phrase as printed, indexes and values included.
    pub(super) wording: u64,
}

/// How far before an anchor its address and provider are looked for.
pub(super) const LONGEST_LEAD: usize = 1200;

static ANCHORS: LazyLock<AhoCorasick> =
    LazyLock::new(|| crate::paste::finder(FORMS.iter().map(|form| form.anchor).chain([TOLERATED_PROBLEMS])));

impl Form {
    /// Parses the tail. `limit` is where the next anchor starts.
    fn read(&'static self, lead: &str, input: &mut &str, limit: usize) -> Option<Diagnostic> {
        let mut text = *input;
        let mut address = None;
        let mut violation = Violation { form: Some(self), ..Violation::default() };
        for piece in self.tail {
            match piece {
                Piece::Words(words) => text = skip(text, words)?,
                Piece::Slot(Slot::Address) => address = ResourceAddress::salvage(&mut text),
                Piece::Slot(Slot::OldAddress) => _ = ResourceAddress::salvage(&mut text),
                Piece::Slot(Slot::Path) => {
                    violation.path = AttributePath::core_before(&mut text, ". All values")?
                }
                Piece::Slot(Slot::GoPath) => {
                    violation.path = AttributePath::go(&mut text).unwrap_or_default()
                }
                // These stand in leads only, which are searched and not parsed.
                Piece::Slot(Slot::ResourceType | Slot::Provider) => {}
                Piece::Slot(Slot::Problem) => {
                    violation.path = AttributePath::core_before(&mut text, ": ")?;
                    text = skip(text, ": ").unwrap_or(text);
                    let limit = limit.saturating_sub(input.len() - text.len());
                    violation.problem = Problem::read(&mut text, limit);
                }
            }
        }
        // `unexpected new value for ADDRESS` opens a log warning, which is read by its own anchor.
        let is_unlisted = violation.problem.as_ref().is_none_or(|problem| problem.phrase == Phrase::Unlisted);
        if self.claim == Claim::KnownProblem && is_unlisted && violation.path.is_empty() {
            return None;
        }
        // Its anchor is short, so that a paste may start just before it. Prose has the same words.
        if self.claim == Claim::StillUnknown
            && !lead.trim_end().ends_with("indicated an")
            && !is_quoted(&address, text)
        {
            return None;
        }
        if self.lead == Lead::Applying {
            // Printed in today's wording, and not in that of Terraform 0.12.
            violation.form = Self::with_problem(self.kind);
        }
        violation.wording = wording(input, text);
        *input = text;
        let subject = address.or_else(|| address_in_lead(lead)).into();
        let diagnostic =
            Diagnostic::new(self.kind, Provider::last_in(lead), subject, Body::Violation(violation));
        Some(Diagnostic { phase: self.phase(text).or(diagnostic.phase), ..diagnostic })
    }
}

/// Whether an address and the sentence after it show that these are Terraform's words.
fn is_quoted(address: &Option<ResourceAddress>, rest: &str) -> bool {
    address.is_some() && skip(rest, ". All values").is_some()
}

pub fn read(block: &Block) -> Vec<Diagnostic> {
    let text = block.text.as_str();
    let mut found = Vec::new();
    let (mut lead_start, mut cursor) = (0, 0);
    while let Some(anchor) = ANCHORS.find(&text[cursor..]) {
        let start = cursor + anchor.start();
        let lead = &text[text.ceil_char_boundary(lead_start.max(start.saturating_sub(LONGEST_LEAD)))..start];
        let mut rest = &text[cursor + anchor.end()..];
        let limit = ANCHORS.find(rest).map_or(rest.len(), |next| next.start());
        let before = found.len();
        match FORMS.get(anchor.pattern().as_usize()) {
            Some(first) => {
                let mut forms = FORMS.iter().filter(|form| form.anchor == first.anchor);
                found.extend(forms.find_map(|form| form.read(lead, &mut rest, limit)));
            }
            None => found.extend(read_tolerated(lead, &mut rest, limit)),
        }
        cursor = text.len() - rest.len();
        if found.len() > before {
            lead_start = cursor;
        }
    }
    if found.is_empty() { super::fragment::read(text) } else { found }
}

/// Hashes what was read between `start` and `rest`, whatever wrapping did to its spaces.
pub(super) fn wording(start: &str, rest: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    start[..start.len() - rest.len()].split(' ').for_each(|word| hasher.write(word.as_bytes()));
    hasher.finish()
}

pub(super) fn address_in_lead(lead: &str) -> Option<ResourceAddress> {
    if let Some((_, rest)) = lead.rsplit_once("Resource type \"") {
        return Some(ResourceAddress::of_type(rest.split('"').next()?, Mode::Managed));
    }
    if let Some((_, mut rest)) = lead.rsplit_once("The provider for ") {
        let resource_type = ResourceAddress::salvage(&mut rest)?.resource_type;
        let located = ResourceAddress::first_in(lead).filter(|address| address.mode == Mode::Ephemeral);
        return located.or(Some(ResourceAddress::of_type(&resource_type, Mode::Ephemeral)));
    }
    match ["changes to ", "the plan for "].iter().find_map(|cue| lead.rsplit_once(cue)) {
        Some((_, mut rest)) => ResourceAddress::salvage(&mut rest),
        None => ResourceAddress::first_in(lead),
    }
}

/// The list under a legacy SDK's "tolerating it" warning.
fn read_tolerated(lead: &str, input: &mut &str, limit: usize) -> Vec<Diagnostic> {
    let openings = [(Kind::InconsistentResult, TOLERATED_RESULT), (Kind::InvalidPlan, TOLERATED_PLAN)];
    let opening = openings.iter().filter_map(|(kind, cue)| Some((lead.rfind(cue)?, *kind, cue.len()))).max();
    let Some((at, kind, length)) = opening else { return Vec::new() };
    let subject = Subject::from(ResourceAddress::salvage(&mut &lead[at + length..]));
    let provider = Provider::last_in(&lead[..at]);
    let reserve = input.len() - limit;
    let mut found = Vec::new();
    while let Some(mut text) = skip(input, "- ") {
        let path = AttributePath::core(&mut text).unwrap_or_default();
        text = skip(text, ": ").unwrap_or(text);
        let limit = text.len().saturating_sub(reserve);
        let problem = Problem::read(&mut text, limit);
        let violation = Violation {
            form: Form::with_problem(kind),
            path,
            problem,
            tolerated: true,
            wording: wording(input, text),
        };
        found.push(Diagnostic::new(kind, provider.clone(), subject.clone(), Body::Violation(violation)));
        let next_item = head(text, text.len().saturating_sub(reserve).min(300)).find(" - .");
        *input = &text[next_item.unwrap_or(0)..];
    }
    found
}

impl Violation {
    /// Whether the paste ends before the error says what is wrong.
    pub fn is_cut(&self) -> bool {
        match &self.problem {
            Some(problem) => problem.cut,
            None => self.claim().and_then(Claim::name).is_none(),
        }
    }

    pub fn claim(&self) -> Option<Claim> {
        self.form.map(|form| form.claim)
    }

    pub fn is_write_only(&self) -> bool {
        self.claim() == Some(Claim::WriteOnly)
    }

    /// As in "changed the planned action from Update to DeleteThenCreate".
    pub fn turned_into_replacement(&self) -> bool {
        let actions = self.problem.as_ref().and_then(|problem| problem.text.as_deref()).unwrap_or_default();
        ["to DeleteThenCreate", "to CreateThenDelete"].iter().any(|replacement| actions.contains(replacement))
    }

    pub fn survived_destroy(&self) -> bool {
        self.claim() == Some(Claim::SurvivedDestroy)
    }

    pub(super) fn print(&self, diagnostic: &Diagnostic) -> String {
        let resource = diagnostic.subject.resource();
        let address = resource.map_or_else(|| "<resource>".into(), ResourceAddress::anonymous);
        let provider = diagnostic
            .provider
            .as_ref()
            .map_or_else(|| "<provider>".into(), |it| format!("\"{}\"", it.source()));
        let path = self.path.concrete();
        let path = if path.is_empty() || path.starts_with('[') { path } else { format!(".{path}") };
        let problem = self.problem.as_ref().map_or_else(|| "...".into(), Problem::print);
        let located = match self.problem.as_ref().map(|problem| problem.phrase) {
            _ if !path.is_empty() => format!("{path}: {problem}"),
            _ if self.form.is_some_and(Form::joins_address_and_problem) && !self.tolerated => {
                format!(": {problem}")
            }
            Some(Phrase::NowAbsent | Phrase::NowPresent) => format!("Root object {problem}"),
            _ => problem,
        };
        if self.tolerated {
            let what = if diagnostic.kind == Kind::InvalidPlan { TOLERATED_PLAN } else { TOLERATED_RESULT };
            return format!(
                "[WARN] Provider {provider} {what}{address}{TOLERATED}\n    {TOLERATED_PROBLEMS}\n      - {located}\n"
            );
        }
        let slot = |slot: Slot| -> Cow<'_, str> {
            match slot {
                Slot::Address | Slot::OldAddress => address.as_str().into(),
                Slot::ResourceType => resource.map_or("", |resource| &resource.resource_type).into(),
                Slot::Provider => provider.as_str().into(),
                Slot::Path => path.as_str().into(),
                Slot::GoPath => self.path.to_go().into(),
                Slot::Problem => located.as_str().into(),
            }
        };
        let summary =
            SUMMARIES.iter().find(|(kind, _)| *kind == diagnostic.kind).map_or("", |(_, summary)| summary);
        match self.form {
            Some(form) => format!(
                "Error: {summary}\n\n{}{}{}.\n",
                fill(form.lead.template(), slot),
                form.anchor,
                fill(form.tail, slot)
            ),
            None if resource.is_some() => {
                format!("Error: {summary}\n\nWhen applying changes to {address}, provider {provider} ...\n")
            }
            None => format!("Error: {summary}\n"),
        }
    }
}
