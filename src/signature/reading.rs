//! A whole paste, read: its errors folded by signature, and what it says about the run.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;

use super::anonymous::{anonymise, may_hold_names};
use super::change::Changes;
use super::names::Names;
use super::{ChangeFinding, Finding, Occurrence, Signature};
use crate::diagnostic::{Diagnostic, Kind};
use crate::paste::{self, Block, Hints, Input, Line, NO_UNIT, PasteError, Severity};
use crate::plan;
use crate::terraform::{LockFile, Provider, ResourceAddress, Version};

/// Distinct errors past this are only counted.
const MOST_FINDINGS: usize = 100;
const MOST_NOTES: usize = 1000;
/// Past this many occurrences a repeated printing is counted again, which bounds the memory.
const MOST_REMEMBERED: usize = 100_000;
/// An excerpt may have this many errors, and one more for each so many bytes. Past that, short ones are skipped.
const FREE_ERRORS: usize = 1000;
const BYTES_AN_ERROR: usize = 150;

#[derive(Debug, Default)]
pub struct Reading {
    pub findings: Vec<Finding>,
    /// Legacy-SDK warnings that may explain the findings.
    pub warnings: Vec<Finding>,
    /// Empty if there is an error.
    pub changes: Vec<ChangeFinding>,
    pub omitted: usize,
    pub omitted_changes: usize,
    /// Why a plan in JSON could not be read.
    pub damage: Option<&'static str>,
    pub hints: Hints,
}

/// A reading that is under way.
#[derive(Default)]
struct Reader<'a> {
    reading: Reading,
    names: Names,
    changes: Changes,
    /// What a log or a warning says of an error. It counts only if the error itself does not turn up.
    notes: Vec<Located>,
    /// Text that counts only if no error turns up at all.
    unlabelled: Option<Located>,
    seen: HashSet<u64>,
    lock_file_of: Option<LockFileOf<'a>>,
}

/// Finds the lock file of a unit, by the name that the log gives it.
type LockFileOf<'a> = &'a dyn Fn(&str) -> Option<LockFile>;

/// A diagnostic, and its unit.
type Located = (Diagnostic, String);

impl Reading {
    /// Reads a text that is known to be small, such as a record's sample.
    pub fn of(text: &str) -> Self {
        let mut reader = Reader::default();
        reader.absorb(text);
        reader.finish()
    }

    /// Reads a user's input of any size and encoding.
    pub fn from_input(input: impl Read) -> Result<Self, PasteError> {
        Self::beside_lock_files(input, Input::Paste, &|_| None)
    }

    /// The same where the units' lock files are at hand. Units fold only if they run the same version.
    pub fn beside_lock_files(
        input: impl Read,
        kind: Input,
        lock_file_of: LockFileOf<'_>,
    ) -> Result<Self, PasteError> {
        let mut reader = Reader { lock_file_of: Some(lock_file_of), ..Reader::default() };
        paste::sieve(input, kind, |excerpt| {
            let hints = &mut reader.reading.hints;
            hints.holds_credential = hints.holds_credential || paste::holds_credential(excerpt);
            reader.absorb(excerpt);
        })?;
        Ok(reader.finish())
    }

    /// What makes a record: the provider's bugs or, if there is none, every error or change.
    pub fn exhibits(&self) -> Vec<Exhibit<'_>> {
        let has_bugs = self.findings.iter().any(Finding::is_provider_bug);
        let errors = self.findings.iter().filter(|finding| finding.is_provider_bug() || !has_bugs);
        let changes = self.changes.iter().filter(|change| !change.signatures.is_empty());
        errors.map(Exhibit::Error).chain(changes.map(Exhibit::Change)).collect()
    }

    /// Each distinct error or change, scrubbed.
    pub fn samples(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let all = self.findings.iter().map(Exhibit::Error).chain(self.changes.iter().map(Exhibit::Change));
        all.map(|exhibit| exhibit.sample()).filter(|sample| seen.insert(sample.clone())).collect()
    }
}

/// Something in a paste that a bug can show itself by.
#[derive(Clone, Copy)]
pub enum Exhibit<'a> {
    Error(&'a Finding),
    Change(&'a ChangeFinding),
}

impl<'a> Exhibit<'a> {
    pub fn signatures(&self) -> &'a [Signature] {
        match self {
            Self::Error(finding) => std::slice::from_ref(&finding.signature),
            Self::Change(change) => &change.signatures,
        }
    }

    pub fn sample(&self) -> String {
        match self {
            Self::Error(finding) => super::scrub(&finding.diagnostic),
            Self::Change(change) => change.scrubbed(),
        }
    }
}

/// Reads the plan in a stream's lines, and takes out the bodies of its resources.
fn take_plan(lines: &mut Vec<Line<'_>>, changes: &mut Changes) {
    let plan = plan::text::read(&lines.iter().map(|line| &*line.text).collect::<Vec<_>>());
    for (at, change) in plan.changes {
        // A heading may have come before its prefix was known.
        changes.add(change, lines[at..].iter().take(3).map(|line| line.unit).max().unwrap_or(NO_UNIT));
    }
    for body in plan.bodies {
        lines[body].iter_mut().for_each(|line| line.text = "".into());
    }
}

impl Reader<'_> {
    fn absorb(&mut self, text: &str) {
        let rest = plan::json::read(text).map(|plans| self.absorb_json_plans(plans));
        let text = rest.as_deref().unwrap_or(text);
        let mut unsearched = Some(text);
        // A plan has a mark, an arrow or a comment, which most errors lack.
        let may_hold_a_plan = memchr::memchr3(b'~', b'>', b'#', text.as_bytes()).is_some();
        let claim = |lines: &mut Vec<Line<'_>>| {
            if may_hold_a_plan {
                take_plan(lines, &mut self.changes);
            }
        };
        let mut errors_left = FREE_ERRORS + text.len() / BYTES_AN_ERROR;
        for block in paste::blocks(text, &mut self.reading.hints, claim) {
            if errors_left == 0 && block.text.len() < BYTES_AN_ERROR {
                self.reading.hints.is_abridged = true;
                continue;
            }
            let found = Diagnostic::read(&block);
            errors_left = errors_left.saturating_sub(found.len().max(1));
            let is_last_resort =
                found.is_empty() && self.reading.findings.is_empty() && self.unlabelled.is_none();
            let found = if is_last_resort {
                Diagnostic::read_unlabelled(&block).into_iter().collect()
            } else {
                found
            };
            for mut diagnostic in found {
                if may_hold_names(&diagnostic) {
                    unsearched.take().into_iter().for_each(|text| self.names.gather(&paste::repair(text)));
                    anonymise(&mut diagnostic, &self.names);
                }
                if is_last_resort {
                    self.unlabelled = Some((diagnostic, block.unit.clone()));
                } else if is_note(&diagnostic, &block) && self.notes.len() < MOST_NOTES {
                    self.notes.push((diagnostic, block.unit.clone()));
                } else {
                    self.add(diagnostic, &block.unit);
                }
            }
        }
    }

    /// Returns the text around them.
    fn absorb_json_plans(&mut self, plans: plan::json::Plans) -> String {
        self.reading.damage = plans.damage.map(|error| if error.is_eof() { "cut off" } else { "damaged" });
        self.reading.hints.is_abridged |= plans.is_abridged;
        for (change, source) in plans.changes {
            self.reading.hints.private.extend(Provider::private_in(&source));
            self.changes.add(change, NO_UNIT);
        }
        plans.rest
    }

    fn consult_lock_file(&mut self, unit: &str) {
        let Some(lock_file_of) = self.lock_file_of.filter(|_| unit != NO_UNIT) else { return };
        if self.seen.len() < MOST_REMEMBERED
            && first_time(&mut self.seen, unit)
            && let Some(lock_file) = lock_file_of(unit)
        {
            let private = lock_file.providers.iter().filter(|locked| locked.is_private);
            self.reading.hints.private.extend(private.map(|locked| locked.provider.clone()));
            self.reading.hints.releases.lock(unit, lock_file);
        }
    }

    fn add(&mut self, diagnostic: Diagnostic, unit: &str) {
        self.consult_lock_file(unit);
        let signature = Signature::of(&diagnostic);
        let fingerprint = signature.fingerprint();
        // Terragrunt prints each error three times, the last without its unit.
        let printing = |unit| (fingerprint, diagnostic.occurrence(), unit);
        let is_new = first_time(&mut self.seen, printing(unit));
        first_time(&mut self.seen, printing(NO_UNIT));

        let Reading { findings, warnings, omitted, hints, .. } = &mut self.reading;
        let list = if diagnostic.is_tolerated() { warnings } else { findings };
        let runs_the_same = |other: &str| {
            unit == other
                || unit == NO_UNIT
                || version(hints, &signature, unit) == version(hints, &signature, other)
        };
        let same = list.iter_mut().find(|known| {
            known.fingerprint == fingerprint
                && known.is_same_error(&diagnostic, &signature)
                && runs_the_same(known.unit())
        });
        if let Some(known) = same {
            return if is_new { known.fold(&diagnostic, unit) } else { known.complete_from(&diagnostic) };
        }
        // A flood of ordinary errors must not push a provider's bug out of the answer.
        if list.len() == MOST_FINDINGS {
            let displaced =
                list.iter().rposition(|known| !known.is_provider_bug() && signature.kind != Kind::Other);
            let left_out = match displaced.map(|at| list.remove(at)) {
                Some(known) => (known.fingerprint, known.diagnostic.as_printed.source),
                None => (fingerprint, diagnostic.as_printed.source.clone()),
            };
            *omitted += usize::from(!diagnostic.is_tolerated() && first_time(&mut self.seen, left_out));
        }
        if list.len() < MOST_FINDINGS {
            list.push(Finding::new(diagnostic, signature, fingerprint, unit));
        }
    }

    fn finish(mut self) -> Reading {
        self.absorb_notes();
        if self.reading.findings.is_empty()
            && self.reading.warnings.is_empty()
            && self.changes.is_empty()
            && let Some((diagnostic, unit)) = self.unlabelled.take()
        {
            self.add(diagnostic, &unit);
        }
        let mut reading = self.reading;
        absorb_crash_victims(&mut reading.findings);
        drop_headlines(&mut reading.findings);
        reading.findings.iter_mut().for_each(|finding| place(finding, &reading.hints));
        if !reading.findings.iter().any(Finding::is_provider_bug) {
            let room = MOST_FINDINGS - reading.findings.len();
            reading.omitted += reading.warnings.len().saturating_sub(room);
            reading.findings.extend(std::mem::take(&mut reading.warnings).into_iter().take(room));
        }
        if reading.findings.iter().all(|finding| finding.diagnostic.is_tolerated()) {
            (reading.changes, reading.omitted_changes) = self.changes.finish();
        }
        reading
    }

    /// The fullest note of an error stands for it, and the others add what they know.
    fn absorb_notes(&mut self) {
        let mut notes = std::mem::take(&mut self.notes);
        notes.sort_by_cached_key(|(note, _)| Reverse(Signature::of(note).phrase().len()));
        for (note, unit) in notes {
            let signature = Signature::of(&note);
            let noted = self.reading.findings.iter_mut().filter(|finding| finding.is_noted_by(&signature));
            match noted.min_by_key(|finding| !note.address().is_some_and(|address| finding.names(address))) {
                Some(finding) => {
                    finding.complete_from(&note);
                    finding.note(Occurrence::of(&note, &unit));
                }
                None => self.add(note, &unit),
            }
        }
    }
}

fn is_note(diagnostic: &Diagnostic, block: &Block) -> bool {
    match block.severity {
        Some(Severity::Logged) => diagnostic.kind != Kind::PluginCrash,
        Some(Severity::Warning) => diagnostic.kind == Kind::StateUpgrade,
        Some(Severity::Error) | None => false,
    }
}

/// What the paste shows `unit` to run of the error's provider.
fn version<'a>(hints: &'a Hints, signature: &Signature, unit: &str) -> Option<&'a Version> {
    let release = hints.releases.of(unit).into_iter().find(|release| match &signature.provider {
        Some(provider) => provider.agrees_with(&release.provider),
        None => {
            signature.resource_type().and_then(|name| name.split('_').next())
                == Some(release.provider.type_prefix())
        }
    });
    release.map(|release| &release.version)
}

/// Each call that a crash left unanswered is reported as an error without a trace.
fn absorb_crash_victims(findings: &mut Vec<Finding>) {
    let is_crash = |finding: &Finding| finding.signature.kind == Kind::PluginCrash;
    let has_trace = |finding: &Finding| is_crash(finding) && !finding.diagnostic.is_bare();
    if !findings.iter().any(has_trace) {
        return;
    }
    let traceless: Vec<Finding> = findings.extract_if(.., |it| is_crash(it) && !has_trace(it)).collect();
    for victims in traceless {
        for victim in &victims.occurrences {
            let crashes = findings.iter_mut().filter(|it| has_trace(it));
            if let Some(crash) =
                crashes.min_by_key(|crash| crash.occurrences.iter().all(|it| it.unit != victim.unit))
            {
                crash.complete_from(&victims.diagnostic);
                crash.note(victim.clone());
                crash.is_partial |= victims.is_partial;
            }
        }
    }
}

/// A headline next to a whole error of its kind is that error again, as the title of an issue is,
/// unless it names another resource.
fn drop_headlines(findings: &mut Vec<Finding>) {
    // "Invalid result object" heads two kinds.
    let heads = |headline: Kind, whole: Kind| {
        headline == whole || (headline, whole) == (Kind::UnknownAfterApply, Kind::InvalidObject)
    };
    let is_retold = |headline: &Finding| {
        let whole = || {
            findings
                .iter()
                .filter(|it| !it.diagnostic.is_bare() && heads(headline.signature.kind, it.signature.kind))
        };
        let is_named = |address: &String| whole().any(|it| it.names(address));
        headline.diagnostic.is_bare() && whole().next().is_some() && headline.addresses().iter().all(is_named)
    };
    let mut are_retold = findings.iter().map(is_retold).collect::<Vec<_>>().into_iter();
    findings.retain(|_| are_retold.next() == Some(false));
}

fn place(finding: &mut Finding, hints: &Hints) {
    for at in 0..finding.occurrences.len() {
        let occurrence = &finding.occurrences[at];
        let only =
            occurrence.address.is_none().then(|| hints.progress.only_resource(&occurrence.unit)).flatten();
        if let Some(resource) = only.and_then(|mut address| ResourceAddress::parser(&mut address).ok()) {
            finding.place_at(at, resource);
        }
    }
}

fn first_time(seen: &mut HashSet<u64>, what: impl Hash) -> bool {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    if seen.len() < MOST_REMEMBERED { seen.insert(hasher.finish()) } else { !seen.contains(&hasher.finish()) }
}
