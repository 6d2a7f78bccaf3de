//! From a block of text to typed diagnostics. Each error family has a file that reads and prints it.

mod blame;
mod conversion;
mod core;
mod crash;
mod forms;
mod fragment;
mod identity;
mod kind;
mod location;
mod mask;
mod message;
mod phase;
mod problem;
mod template;
mod trace;
mod wording;
pub mod words;

pub use blame::Blame;
pub use conversion::Conversion;
pub use core::Violation;
pub use crash::Crash;
pub use forms::Claim;
pub use identity::Identity;
pub use kind::Kind;
pub use mask::{MASK, mask, names as is_named_by};
pub use message::Message;
pub use phase::Phase;
pub use problem::{Phrase, Problem};
pub use trace::Frame;

use crate::paste::{Block, Origin};
use crate::terraform::cty::Value;
use crate::terraform::{AttributePath, Provider, ResourceAddress};

#[derive(Debug, Clone)]
pub struct Diagnostic {
    pub kind: Kind,
    /// Only if the text names it.
    pub provider: Option<Provider>,
    pub subject: Subject,
    pub body: Body,
    pub phase: Option<Phase>,
    /// Only the user sees this.
    pub as_printed: AsPrinted,
}

/// The parts of an error that are masked as it is read, in the user's own words.
#[derive(Debug, Clone, Default)]
pub struct AsPrinted {
    pub message: Option<String>,
    /// Where in the configuration, as in `main.tf line 12`.
    pub source: Option<String>,
    pub path: Option<String>,
    /// With all of its keys.
    pub whole_path: Option<AttributePath>,
    /// The planned and the actual value.
    pub values: Option<[Option<Value>; 2]>,
}

/// What the error is reported against.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Subject {
    Resource(ResourceAddress),
    /// The provider's own configuration or start-up.
    Provider,
    #[default]
    Unknown,
}

#[derive(Debug, Clone)]
pub enum Body {
    Violation(Violation),
    Conversion(Conversion),
    Identity(Identity),
    Crash(Crash),
    Message(Message),
}

impl Subject {
    pub fn resource(&self) -> Option<&ResourceAddress> {
        match self {
            Self::Resource(address) => Some(address),
            _ => None,
        }
    }
}

impl From<Option<ResourceAddress>> for Subject {
    fn from(address: Option<ResourceAddress>) -> Self {
        address.map_or(Self::Unknown, Self::Resource)
    }
}

impl Diagnostic {
    fn new(kind: Kind, provider: Option<Provider>, subject: Subject, body: Body) -> Self {
        let phase = match (&body, kind) {
            (_, Kind::InconsistentPlan | Kind::InvalidPlan | Kind::StateUpgrade) => Some(Phase::BeforeChange),
            (_, Kind::InconsistentResult | Kind::UnknownAfterApply) => Some(phase::APPLY),
            (Body::Identity(identity), _) => Phase::of_message(identity.phrase),
            (Body::Message(message), _) => Phase::of_message(&message.text),
            _ => None,
        };
        Self { kind, provider, subject, body, phase, as_printed: AsPrinted::default() }
    }

    /// Every diagnostic in a block. The families are tried from the most structured down.
    pub fn read(block: &Block) -> Vec<Self> {
        let mut found = core::read(block);
        if found.is_empty() {
            let families =
                [crash::read, conversion::read, identity::read, fragment::read_summary, message::read];
            found.extend(families.iter().find_map(|read| read(block)));
        } else if block.severity.is_none() {
            // In a log, nothing separates a stack trace from the warnings before it.
            found.extend(crash::read(block).filter(|crash| !crash.is_bare()));
        }
        found.iter_mut().for_each(|diagnostic| diagnostic.complete_from(&block.origin));
        found
    }

    /// The last resort for a paste with no `Error:` line: a line that reports a failure.
    pub fn read_unlabelled(block: &Block) -> Option<Self> {
        let mut diagnostic = fragment::read_bare_phrase(block).or_else(|| message::read_unlabelled(block))?;
        diagnostic.complete_from(&block.origin);
        Some(diagnostic)
    }

    fn complete_from(&mut self, origin: &Origin) {
        if self.subject == Subject::Unknown {
            self.subject = origin.resource.clone().into();
        }
        if self.provider.is_none() {
            self.provider.clone_from(&origin.provider);
        }
        let by_call = origin.call.as_deref().and_then(|call| Phase::of_calls(&[call]));
        if self.phase.is_none() || (self.phase == Some(phase::APPLY) && by_call.is_some()) {
            self.phase = by_call;
        }
    }

    /// The address as printed, if the error names one.
    pub fn address(&self) -> Option<&str> {
        self.subject.resource()?.text.as_deref()
    }

    pub fn problem(&self) -> Option<&Problem> {
        match &self.body {
            Body::Violation(violation) => violation.problem.as_ref(),
            _ => None,
        }
    }

    /// Whether this is a legacy-SDK warning, which does not fail a run.
    pub fn is_tolerated(&self) -> bool {
        matches!(&self.body, Body::Violation(violation) if violation.tolerated)
    }

    /// Whether only the headline is there: a summary with no detail, or a crash with no trace.
    pub fn is_bare(&self) -> bool {
        match &self.body {
            Body::Violation(violation) => violation.form.is_none(),
            Body::Conversion(conversion) => conversion.variant.is_empty() && self.subject == Subject::Unknown,
            Body::Crash(crash) => crash.panic.is_none() && crash.frames.is_empty(),
            Body::Identity(_) | Body::Message(_) => false,
        }
    }

    /// Equal for two printings of one occurrence, and different for another resource or element.
    pub fn occurrence(&self) -> impl std::hash::Hash {
        let wording = match &self.body {
            Body::Violation(violation) => violation.wording,
            _ => 0,
        };
        (self.address(), wording)
    }

    /// The error as Terraform would print it, without box or wrapping and with a neutral address.
    pub fn print(&self) -> String {
        match &self.body {
            Body::Violation(violation) => violation.print(self),
            Body::Conversion(conversion) => conversion.print(self),
            Body::Identity(identity) => identity.print(self),
            Body::Crash(crash) => crash.print(self),
            Body::Message(message) => message.print(self),
        }
    }
}

/// What follows the first `cue` in `text`.
fn after<'a>(text: &'a str, cue: &str) -> Option<&'a str> {
    // Most cues are absent, and `contains` says so several times faster than a search for the place.
    text.contains(cue).then(|| text.split_once(cue))?.map(|(_, rest)| rest)
}
