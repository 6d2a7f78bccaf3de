//! What makes two errors the same: signatures, fingerprints, comparison, and scrubbing.

mod compare;
mod likeness;
#[cfg(test)]
mod properties;
mod reading;
mod relation;
mod scrub;

use std::fmt::{self, Write};

pub use compare::{Comparison, Confidence, Kinship};
pub use reading::{Finding, Reading};
pub use relation::Relation;
pub use scrub::{scrub, scrub_text};
use sha2::{Digest, Sha256};

use crate::diagnostic::{Blame, Body, Claim, Diagnostic, Frame, Kind, Phrase, Subject};
use crate::terraform::cty::{Shape, Value};
use crate::terraform::{AttributePath, Mode, Provider, Step, head};

/// Changes whenever an error's fingerprint would.
const ALGORITHM: &str = "v1";

/// An error without anything that belongs to its user. The first five fields make the fingerprint;
/// the others filter, rank and explain.
#[derive(Debug, Clone, PartialEq)]
pub struct Signature {
    pub kind: Kind,
    /// For a crash this is often a bystander, and is left out of the fingerprint.
    pub resource_type: Option<Box<str>>,
    pub path: AttributePath,
    /// The problem phrase, the masked message or the class of panic; empty if the paste lacks it.
    pub phrase: Box<str>,
    pub shapes: [Option<Shape>; 2],

    pub provider: Option<Provider>,
    pub mode: Mode,
    pub is_about_provider: bool,
    /// The provider-defined map key that came or went.
    pub key: Option<Box<str>>,
    pub relation: Option<Relation>,
    /// Null members of an object, or the fields that a conversion error lists.
    pub leaves: Box<[String]>,
    /// The free text of a phrase, or the Go type of a conversion.
    pub detail: Option<Box<str>>,
    pub frames: Box<[Frame]>,
    /// `Some` for a message in the provider's own words.
    pub blame: Option<Blame>,
    pub cut: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(u64);

impl Fingerprint {
    /// Enough of it to make an id with.
    pub fn short(self) -> String {
        format!("{:08x}", self.0 >> 32)
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{ALGORITHM}-{:016x}", self.0)
    }
}

impl Signature {
    pub fn of(diagnostic: &Diagnostic) -> Self {
        let resource = diagnostic.subject.resource();
        let mut signature = Self {
            kind: diagnostic.kind,
            resource_type: resource.map(|resource| resource.resource_type.as_str().into()),
            path: AttributePath::default(),
            phrase: Box::default(),
            shapes: [None; 2],
            provider: diagnostic.provider.clone(),
            mode: resource.map(|resource| resource.mode).unwrap_or_default(),
            is_about_provider: diagnostic.subject == Subject::Provider,
            key: None,
            relation: None,
            leaves: Box::default(),
            detail: None,
            frames: Box::default(),
            blame: None,
            cut: false,
        };
        match &diagnostic.body {
            Body::Violation(violation) => {
                signature.path = violation.path.without_user_keys();
                signature.phrase = violation.claim().and_then(Claim::name).unwrap_or_default().into();
                signature.cut = violation.is_cut();
                if let Some(problem) = &violation.problem {
                    let values = [problem.planned.as_ref(), problem.actual.as_ref()];
                    let unlisted = problem.text.as_deref().filter(|_| problem.phrase == Phrase::Unlisted);
                    signature.phrase = unlisted.map_or_else(|| problem.phrase.wording(), Into::into).into();
                    signature.shapes = values.map(|value| value.map(Value::shape));
                    signature.key =
                        problem.key.as_deref().filter(|key| !violation.path.is_user_key(key)).map(Box::from);
                    signature.relation = Relation::between(values[0], values[1]);
                    signature.leaves = null_leaves(values.into_iter().flatten(), &violation.path);
                    // Newer versions of cty add ", but have number".
                    signature.detail = problem
                        .text
                        .as_deref()
                        .and_then(|text| text.split(", but have").next())
                        .map(Box::from);
                }
            }
            Body::Conversion(conversion) => {
                signature.path = conversion.path.without_user_keys();
                signature.phrase = conversion.variant.as_str().into();
                signature.leaves = conversion.fields.as_slice().into();
                signature.detail = conversion.target.as_deref().map(Box::from);
                signature.cut =
                    conversion.path.is_empty() && conversion.target.is_none() && conversion.fields.is_empty();
            }
            Body::Identity(identity) => {
                signature.phrase = identity.phrase.into();
                signature.leaves = null_leaves(&identity.stored, &signature.path);
            }
            Body::Crash(crash) => {
                signature.phrase = crash.panic.as_deref().unwrap_or_default().into();
                signature.frames = crash.frames.as_slice().into();
            }
            Body::Message(message) => {
                signature.path = message.path.without_user_keys();
                signature.phrase = message.text.as_str().into();
                signature.blame = Some(message.blame);
            }
        }
        signature
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let place = match self.kind {
            Kind::PluginCrash => self.crash_site().map(|frame| frame.function.as_str()),
            _ => self.resource_type.as_deref(),
        };
        let mut text =
            format!("{}\n{}\n{}\n{}", self.kind, place.unwrap_or_default(), self.path.masked(), self.phrase);
        for shape in self.shapes {
            _ = write!(text, "\n{}", shape.map_or("", Shape::name));
        }
        let digest = Sha256::digest(text);
        Fingerprint(digest.iter().take(8).fold(0, |sum, byte| sum << 8 | u64::from(*byte)))
    }

    /// One line that names the error, for a report or a new record.
    pub fn title(&self) -> String {
        let what = match (self.crash_site(), self.blame) {
            (Some(frame), _) => format!("{} in {}", self.kind.label(), frame.function),
            (None, _) if !self.path.is_empty() => format!("{} at {}", self.kind.label(), self.path),
            (None, Some(_)) => head(&self.phrase, 100).to_owned(),
            (None, None) => self.kind.label().to_owned(),
        };
        self.culprit_type().map_or_else(|| what.clone(), |resource_type| format!("{resource_type}: {what}"))
    }

    /// The top frame in the provider's own code or, if the trace ends before it, the top frame.
    pub fn crash_site(&self) -> Option<&Frame> {
        self.frames.iter().find(|frame| frame.is_own()).or(self.frames.first())
    }

    /// Whether anything tells this error apart from others of its kind.
    pub fn is_distinctive(&self) -> bool {
        let words = || self.phrase.split(' ').filter(|word| word.contains(char::is_alphabetic)).count();
        match (self.kind, self.blame) {
            (Kind::PluginCrash, _) => {
                !self.frames.is_empty()
                    || (self.provider.is_some() && !self.is_runtime_panic() && words() >= 5)
            }
            (_, Some(Blame::Configuration | Blame::Environment)) if self.resource_type.is_none() => false,
            (_, Some(_)) => {
                !self.path.is_empty() || words() >= if self.resource_type.is_some() { 2 } else { 5 }
            }
            (Kind::ValueConversion, _) => {
                !self.path.is_empty() || self.is_located() || !self.leaves.is_empty() || self.has_own_target()
            }
            _ => !self.path.is_empty() || (self.is_located() && !self.phrase.is_empty()),
        }
    }

    /// Whether so many errors share its phrase that the phrase alone is no lead.
    pub fn has_common_phrase(&self) -> bool {
        *self.phrase == *Phrase::Changed.wording()
            || (self.kind == Kind::PluginCrash && self.is_runtime_panic())
    }

    /// Whether the two are one kind of error at one top-level attribute, or crashes in one function.
    pub fn is_about_the_same(&self, other: &Self) -> bool {
        let site = |signature: &Self| signature.crash_site().map(|frame| frame.function.clone());
        self.kind == other.kind
            && self.path.attributes().next() == other.path.attributes().next()
            && site(self) == site(other)
    }

    fn is_located(&self) -> bool {
        self.resource_type.is_some() || self.is_about_provider
    }

    fn is_runtime_panic(&self) -> bool {
        ["runtime error", "interface conversion", "assignment to", "concurrent map"]
            .iter()
            .any(|class| self.phrase.starts_with(class))
    }

    /// Whether a conversion's Go type is one of the provider's, and not `string`.
    fn has_own_target(&self) -> bool {
        self.detail.as_deref().is_some_and(|target| target.contains('.') && !target.contains("types."))
    }

    /// The resource type that is at fault. In a crash, the type named counts only if the trace bears it out.
    pub fn culprit_type(&self) -> Option<&str> {
        let resource_type = self.resource_type.as_deref()?;
        let noun = resource_type.rsplit('_').find(|word| word.len() > 2).unwrap_or(resource_type);
        let in_trace = || {
            self.frames.iter().any(|frame| {
                frame.function.to_lowercase().contains(noun) || frame.package_name().contains(noun)
            })
        };
        (self.kind != Kind::PluginCrash || in_trace()).then_some(resource_type)
    }
}

/// Where the values hold a null, as paths below `path`, sorted.
fn null_leaves<'a>(values: impl IntoIterator<Item = &'a Value>, path: &AttributePath) -> Box<[String]> {
    fn walk(value: &Value, path: &mut AttributePath, root: usize, leaves: &mut Vec<String>) {
        let mut visit = |step: Step, member: &Value| {
            path.0.push(step);
            if matches!(member, Value::Null(_)) {
                leaves.push(AttributePath(path.without_user_keys().0.split_off(root)).to_string());
            }
            walk(member, path, root, leaves);
            path.0.pop();
        };
        match value {
            Value::Sequence(_, elements) => elements.iter().for_each(|element| visit(Step::Element, element)),
            Value::Map(entries) => {
                entries.iter().for_each(|(key, entry)| visit(Step::Key(key.as_str().into()), entry))
            }
            Value::Object(members) => {
                members.iter().for_each(|(name, member)| visit(Step::Attribute(name.as_str().into()), member))
            }
            _ => {}
        }
    }
    let mut leaves = Vec::new();
    for value in values.into_iter().filter(|value| value.shape() == Shape::Collection) {
        walk(value, &mut path.clone(), path.0.len(), &mut leaves);
    }
    leaves.sort();
    leaves.dedup();
    leaves.into()
}
