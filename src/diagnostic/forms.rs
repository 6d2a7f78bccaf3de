//! The sentences in which Terraform blames a provider, one row each. [`super::core`] reads and prints them.

use super::Kind;
use super::phase::{APPLY, Phase};
use super::template::Piece::{self, Words};
use super::template::Template;

/// A sentence is its lead, its anchor and its tail.
#[derive(Debug)]
pub struct Form {
    pub(super) kind: Kind,
    pub claim: Claim,
    pub(super) lead: Lead,
    pub(super) anchor: &'static str,
    pub(super) tail: Template<Slot>,
}

/// What a form says is wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    /// It leaves that to the problem phrase in its tail.
    Problem,
    /// The same, but other sentences share its words, so it counts only with a path or a listed phrase.
    KnownProblem,
    ReplacesNothing,
    PlansSurvivor,
    StillUnknown,
    SurvivedDestroy,
    NullObject,
    NilValue,
    PartlyUnknown,
    NullDataSource,
    WriteOnly,
    UnknownIdentity,
    MarkedIdentity,
    InvalidIdentity,
    InvalidMove,
}

/// How a form opens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lead {
    Applying,
    Expanding,
    Provider,
    AfterApply,
    AfterDelete,
    AfterPlan,
    ResourceType,
    Opening,
    Moving,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Address,
    /// The address that a resource is moved from.
    OldAddress,
    ResourceType,
    Provider,
    Path,
    GoPath,
    /// A path, which is empty for the root, and a phrase.
    Problem,
}

const ADDRESS: Piece<Slot> = Piece::Slot(Slot::Address);
const OLD_ADDRESS: Piece<Slot> = Piece::Slot(Slot::OldAddress);
const TYPE: Piece<Slot> = Piece::Slot(Slot::ResourceType);
const PROVIDER: Piece<Slot> = Piece::Slot(Slot::Provider);
const PATH: Piece<Slot> = Piece::Slot(Slot::Path);
const GO_PATH: Piece<Slot> = Piece::Slot(Slot::GoPath);
const PROBLEM: Piece<Slot> = Piece::Slot(Slot::Problem);

const fn form(kind: Kind, claim: Claim, lead: Lead, anchor: &'static str, tail: Template<Slot>) -> Form {
    Form { kind, claim, lead, anchor, tail }
}

/// Forms that share an anchor are tried in order.
#[rustfmt::skip]
pub static FORMS: &[Form] = &[
    form(Kind::InconsistentResult, Claim::Problem, Lead::Applying, "unexpected new value", &[Words(": "), PROBLEM]),
    form(Kind::InconsistentResult, Claim::KnownProblem, Lead::Applying, "unexpected new value", &[Words(" for "), PROBLEM]),
    form(Kind::InconsistentPlan, Claim::Problem, Lead::Expanding, "produced an invalid new value", &[Words(" for "), PROBLEM]),
    form(Kind::InconsistentPlan, Claim::KnownProblem, Lead::Expanding, "changed the planned", &[Words(" "), PROBLEM]),
    form(Kind::InvalidObject, Claim::Problem, Lead::Provider, "planned an invalid value", &[Words(" for "), ADDRESS, Words(" during refresh: "), PROBLEM]),
    form(Kind::InvalidPlan, Claim::Problem, Lead::Provider, "planned an invalid value", &[Words(" for "), ADDRESS, PROBLEM]),
    form(Kind::InvalidPlan, Claim::ReplacesNothing, Lead::Provider, "has indicated \"requires replacement\"", &[Words(" on "), ADDRESS, Words(" for a non-existent attribute path "), GO_PATH]),
    form(Kind::InvalidPlan, Claim::PlansSurvivor, Lead::Provider, "planned a non-null destroy value", &[Words(" for "), ADDRESS]),
    form(Kind::UnknownAfterApply, Claim::StillUnknown, Lead::AfterApply, "unknown value for", &[Words(" "), ADDRESS, PATH]),
    form(Kind::InvalidObject, Claim::SurvivedDestroy, Lead::AfterDelete, "returned a non-null object", &[Words(" for "), ADDRESS]),
    form(Kind::InvalidObject, Claim::NullObject, Lead::AfterPlan, "returned a null object", &[Words(" for "), ADDRESS]),
    form(Kind::InvalidObject, Claim::Problem, Lead::Provider, "produced an invalid value after apply", &[Words(" for "), ADDRESS, PROBLEM]),
    form(Kind::InvalidObject, Claim::NilValue, Lead::Provider, "produced an invalid nil value after apply", &[Words(" for "), ADDRESS]),
    form(Kind::InvalidObject, Claim::PartlyUnknown, Lead::Provider, "produced a value for", &[Words(" "), ADDRESS, Words(" that is not wholly known")]),
    form(Kind::InvalidObject, Claim::Problem, Lead::Provider, "produced an invalid value for", &[Words(" "), ADDRESS, PROBLEM]),
    form(Kind::InvalidObject, Claim::NullDataSource, Lead::Provider, "produced a null value for", &[Words(" "), ADDRESS]),
    form(Kind::InvalidPlan, Claim::WriteOnly, Lead::Provider, "returned a value for the write-only attribute", &[Words(" \""), ADDRESS, PATH, Words("\" during planning")]),
    form(Kind::InvalidObject, Claim::WriteOnly, Lead::Provider, "returned a value for the write-only attribute", &[Words(" \""), ADDRESS, PATH, Words("\"")]),
    form(Kind::InvalidObject, Claim::WriteOnly, Lead::ResourceType, "returned an actual value for the write-only attribute", &[Words(" \""), PATH, Words("\"")]),
    form(Kind::Identity, Claim::UnknownIdentity, Lead::Provider, "returned an identity with unknown values", &[Words(" for "), ADDRESS]),
    form(Kind::Identity, Claim::MarkedIdentity, Lead::Provider, "returned an identity with marks", &[Words(" for "), ADDRESS]),
    form(Kind::Identity, Claim::InvalidIdentity, Lead::Provider, "returned an identity for", &[Words(" "), ADDRESS, Words(" that doesn't match the identity schema")]),
    form(Kind::Identity, Claim::UnknownIdentity, Lead::Provider, "planned an identity with unknown values", &[Words(" for the move from "), OLD_ADDRESS, Words(" to "), ADDRESS]),
    form(Kind::Identity, Claim::MarkedIdentity, Lead::Provider, "planned an identity with marks", &[Words(" for the move from "), OLD_ADDRESS, Words(" to "), ADDRESS]),
    form(Kind::InvalidObject, Claim::Problem, Lead::Opening, "produced an inconsistent result", &[Words(": "), PROBLEM]),
    form(Kind::InvalidObject, Claim::InvalidMove, Lead::Moving, "invalid value during an across type move", &[Words(" operation to "), ADDRESS]),
    form(Kind::InvalidObject, Claim::PartlyUnknown, Lead::Moving, "invalid value during an across type move", &[Words(" operation: The returned state contains unknown values")]),
];

pub const SUMMARIES: &[(Kind, &str)] = &[
    (Kind::InconsistentResult, "Provider produced inconsistent result after apply"),
    (Kind::InconsistentPlan, "Provider produced inconsistent final plan"),
    (Kind::InvalidPlan, "Provider produced invalid plan"),
    (Kind::UnknownAfterApply, "Provider returned invalid result object after apply"),
    (Kind::InvalidObject, "Provider produced invalid object"),
    (Kind::InvalidObject, "Provider produced null object"),
    (Kind::InvalidObject, "Provider produced invalid ephemeral resource instance"),
    (Kind::InvalidObject, "Provider returned invalid value"),
    (Kind::Identity, "Provider produced invalid identity"),
];

pub const TOLERATED: &str = ", but we are tolerating it because it is using the legacy plugin SDK.";
pub const TOLERATED_PROBLEMS: &str =
    "The following problems may be the cause of any confusing errors from downstream operations:";
pub const TOLERATED_RESULT: &str = "produced an unexpected new value for ";
pub const TOLERATED_PLAN: &str = "produced an invalid plan for ";

impl Form {
    /// The usual sentence in which an error of this kind states a problem.
    pub(super) fn with_problem(kind: Kind) -> Option<&'static Self> {
        FORMS.iter().find(|form| form.kind == kind && form.claim.name().is_none())
    }

    /// When Terraform prints it, where the kind of error does not say. `rest` is what follows the sentence.
    pub(super) fn phase(&self, rest: &str) -> Option<Phase> {
        let says = |words: &str| {
            let is_in_tail =
                self.tail.iter().any(|piece| matches!(piece, Words(tail) if tail.contains(words)));
            is_in_tail || self.anchor.contains(words) || rest.trim_start().starts_with(words)
        };
        if matches!(self.lead, Lead::AfterDelete | Lead::AfterPlan) || says("after apply") {
            Some(APPLY)
        } else {
            (self.lead == Lead::Opening || says("during ") || says("for the move"))
                .then_some(Phase::BeforeChange)
        }
    }

    /// Whether the problem's path follows the address with nothing in between.
    pub(super) fn joins_address_and_problem(&self) -> bool {
        self.tail.ends_with(&[ADDRESS, PROBLEM])
    }
}

impl Claim {
    /// What the fingerprint calls it; `None` where a problem phrase stands for it.
    pub fn name(self) -> Option<&'static str> {
        Some(match self {
            Self::Problem | Self::KnownProblem => return None,
            Self::ReplacesNothing => "replacement for a non-existent attribute",
            Self::PlansSurvivor => "non-null destroy value",
            Self::StillUnknown => "unknown value after apply",
            Self::SurvivedDestroy => "non-null object after destroy",
            Self::NullObject => "null object after apply",
            Self::NilValue => "nil value after apply",
            Self::PartlyUnknown => "value not wholly known",
            Self::NullDataSource => "null data source",
            Self::WriteOnly => "value for a write-only attribute",
            Self::UnknownIdentity => "identity with unknown values",
            Self::MarkedIdentity => "identity with marks",
            Self::InvalidIdentity => "identity outside its schema",
            Self::InvalidMove => "invalid value after a move",
        })
    }
}

impl Lead {
    #[rustfmt::skip]
    pub fn template(self) -> Template<Slot> {
        match self {
            Self::Applying => &[Words("When applying changes to "), ADDRESS, Words(", provider "), PROVIDER, Words(" produced an ")],
            Self::Expanding => &[Words("When expanding the plan for "), ADDRESS, Words(" to include new values learned so far during apply, provider "), PROVIDER, Words(" ")],
            Self::Provider => &[Words("Provider "), PROVIDER, Words(" ")],
            Self::AfterApply => &[Words("After the apply operation, the provider still indicated an ")],
            Self::AfterDelete => &[Words("After applying a Delete plan, the provider ")],
            Self::AfterPlan => &[Words("After applying the plan, the provider ")],
            Self::ResourceType => &[Words("Resource type \""), TYPE, Words("\" ")],
            Self::Opening => &[Words("The provider for "), TYPE, Words(" ")],
            Self::Moving => &[Words("The provider returned an ")],
        }
    }
}
