//! What makes two errors the same: signatures, fingerprints, comparison, and scrubbing.

mod anonymous;
mod change;
mod compare;
mod distinction;
mod family;
mod finding;
mod fingerprint;
mod names;
#[cfg(test)]
mod privacy;
#[cfg(test)]
mod properties;
mod public;
mod reading;
mod relation;
mod resemblance;
mod scrub;
mod symptom;

pub use change::{ChangeFinding, Transition, paths};
pub use compare::{Comparison, Confidence, Kinship};
pub use family::{Family, Violation};
pub use finding::{Finding, Occurrence};
pub use fingerprint::{ALGORITHM, Fingerprint};
pub use reading::{Exhibit, Reading};
pub use relation::Relation;
pub use resemblance::Resemblance;
pub use scrub::{scrub, scrub_text};
pub use symptom::Symptom;

use crate::diagnostic::{Blame, Diagnostic, Frame, Kind, Subject};
use crate::terraform::cty::Shape;
use crate::terraform::{AttributePath, Mode, Provider, head};

/// An error without anything that belongs to its user.
#[derive(Debug, Clone, PartialEq)]
pub struct Signature {
    pub kind: Kind,
    /// Only if the text names it.
    pub provider: Option<Provider>,
    pub place: Place,
    pub family: Family,
}

/// What an error is reported against.
#[derive(Debug, Clone, PartialEq)]
pub enum Place {
    Resource(Mode, Box<str>),
    /// The provider's own configuration or start-up.
    Provider,
    Unknown,
}

static ROOT: AttributePath = AttributePath(Vec::new());

impl Signature {
    pub fn of(diagnostic: &Diagnostic) -> Self {
        let place = match &diagnostic.subject {
            Subject::Resource(address) => {
                Place::Resource(address.mode, address.resource_type.as_str().into())
            }
            Subject::Provider => Place::Provider,
            Subject::Unknown => Place::Unknown,
        };
        Self {
            kind: diagnostic.kind,
            provider: diagnostic.provider.clone(),
            place,
            family: Family::of(&diagnostic.body),
        }
    }

    pub fn resource_type(&self) -> Option<&str> {
        match &self.place {
            Place::Resource(_, resource_type) => Some(resource_type),
            Place::Provider | Place::Unknown => None,
        }
    }

    pub fn mode(&self) -> Mode {
        if let Place::Resource(mode, _) = self.place { mode } else { Mode::default() }
    }

    /// Empty for an error about the whole object.
    pub fn path(&self) -> &AttributePath {
        match &self.family {
            Family::Violation(violation) => &violation.path,
            Family::Conversion(conversion) => &conversion.path,
            Family::Message(message) => &message.path,
            Family::Change(change) => &change.path,
            Family::Identity(_) | Family::Crash(_) => &ROOT,
        }
    }

    /// The words that say what is wrong; empty if the paste lacks them.
    pub fn phrase(&self) -> &str {
        match &self.family {
            Family::Violation(violation) => &violation.phrase,
            Family::Conversion(conversion) => &conversion.variant,
            Family::Identity(identity) => identity.phrase,
            Family::Crash(crash) => crash.panic.as_deref().unwrap_or_default(),
            Family::Message(message) => &message.text,
            Family::Change(change) => &change.phrase,
        }
    }

    /// Empty for anything but a crash with a trace.
    pub fn frames(&self) -> &[Frame] {
        if let Family::Crash(crash) = &self.family { &crash.frames } else { &[] }
    }

    pub fn crash_site(&self) -> Option<&Frame> {
        if let Family::Crash(crash) = &self.family { crash.site() } else { None }
    }

    pub fn transition(&self) -> Option<&Transition> {
        if let Family::Change(transition) = &self.family { Some(transition) } else { None }
    }

    /// `Some` for a change in a plan, whose `kind` then says nothing.
    pub fn symptom(&self) -> Option<Symptom> {
        Some(self.transition()?.symptom)
    }

    pub fn label(&self) -> &'static str {
        self.symptom().map_or(self.kind.label(), Symptom::label)
    }

    /// `Some` for a message in the provider's own words.
    pub fn blame(&self) -> Option<Blame> {
        if let Family::Message(message) = &self.family { Some(message.blame) } else { None }
    }

    /// Whether its wording points at the configuration or the environment, and not at a provider.
    pub fn is_ordinary(&self) -> bool {
        matches!(self.blame(), Some(Blame::Configuration | Blame::Environment))
    }

    fn shapes(&self) -> [Option<Shape>; 2] {
        if let Family::Violation(violation) = &self.family { violation.shapes } else { [None; 2] }
    }

    /// One line that names the error, for a report or a new record.
    pub fn title(&self) -> String {
        let kind = self.label();
        let what = match &self.family {
            Family::Crash(crash) if let Some(frame) = crash.site() => format!("{kind} in {}", frame.function),
            _ if !self.path().is_empty() => format!("{kind} at {}", self.path()),
            Family::Message(message) => head(&message.text, 100).to_owned(),
            _ => kind.to_owned(),
        };
        match self.culprit_type() {
            Some(resource_type) => format!("{resource_type}: {what}"),
            None => what,
        }
    }

    /// Whether the two are one kind of error at one top-level attribute, or crashes in one function.
    pub fn is_about_the_same(&self, other: &Self) -> bool {
        let [our_site, their_site] = [self, other].map(|it| it.crash_site().map(|frame| &frame.function));
        (self.kind, self.symptom()) == (other.kind, other.symptom())
            && self.path().attributes().next() == other.path().attributes().next()
            && our_site == their_site
    }

    /// The resource type that is at fault. In a crash, the type named counts only if the trace bears it out.
    pub fn culprit_type(&self) -> Option<&str> {
        let resource_type = self.resource_type()?;
        let Family::Crash(crash) = &self.family else { return Some(resource_type) };
        let noun = resource_type.rsplit('_').find(|word| word.len() > 2).unwrap_or(resource_type);
        let names_it = |frame: &Frame| {
            frame.function.to_lowercase().contains(noun) || frame.package_name().contains(noun)
        };
        crash.frames.iter().any(names_it).then_some(resource_type)
    }
}
