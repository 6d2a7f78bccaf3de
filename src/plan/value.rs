//! One side of a change, as far as the plan shows it.

use crate::terraform::go_string::quote;
use crate::terraform::{Step, hcl_string};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Value {
    Null,
    Unknown,
    /// The number only tells two secrets apart.
    Sensitive(u64),
    /// Stands for the unchanged elements that a list leaves out.
    Elided,
    Bool(bool),
    /// As it was written.
    Number(String),
    String(String),
    Document(Document),
    /// Nested blocks of one name too.
    List(Vec<Value>),
    Object(Vec<(Step, Value)>),
}

/// A string that the plan prints as JSON or as lines, and so not exactly.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Document {
    pub text: String,
    pub is_json: bool,
    /// It differs from the other side in a way that does not show.
    pub is_respaced: bool,
}

impl Value {
    /// Whether there is nothing in it but what is known after apply.
    pub fn is_unknown(&self) -> bool {
        match self {
            Self::List(elements) => !elements.is_empty() && elements.iter().all(Self::is_unknown),
            other => *other == Self::Unknown,
        }
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::String(text) => text.is_empty(),
            Self::List(elements) => elements.is_empty(),
            Self::Object(members) => members.is_empty(),
            _ => false,
        }
    }

    /// Whether it is what the legacy SDK stores for an attribute that was never set.
    pub fn is_zero(&self) -> bool {
        self.is_empty() || *self == Self::Bool(false) || matches!(self, Self::Number(digits) if digits == "0")
    }

    /// Whether the plan shows all of it, so that it can be written into a configuration.
    pub fn is_literal(&self) -> bool {
        matches!(self, Self::Bool(_) | Self::Number(_) | Self::String(_)) || self.is_empty()
    }

    pub fn member(&self, step: &Step) -> Option<&Self> {
        let Self::Object(members) = self else { return None };
        members.iter().find(|(name, _)| name == step).map(|(_, member)| member)
    }

    /// Whether one of its members, at any depth, has such a name.
    pub fn has_member(&self, is_named: fn(&Step) -> bool) -> bool {
        match self {
            Self::List(elements) => elements.iter().any(|element| element.has_member(is_named)),
            Self::Object(members) => {
                members.iter().any(|(name, member)| is_named(name) || member.has_member(is_named))
            }
            _ => false,
        }
    }

    /// On one line.
    pub fn to_hcl(&self) -> String {
        let member = |(name, member): &(Step, Self)| match name {
            Step::Attribute(name) => format!("{name} = {}", member.to_hcl()),
            Step::Key(key) => format!("{} = {}", quote(key), member.to_hcl()),
            Step::Element => member.to_hcl(),
        };
        match self {
            Self::Null => "null".into(),
            Self::Unknown => "(known after apply)".into(),
            Self::Sensitive(_) => "(sensitive value)".into(),
            Self::Elided => "…".into(),
            Self::Bool(flag) => flag.to_string(),
            Self::Number(digits) => digits.clone(),
            Self::String(text) => hcl_string(text),
            Self::Document(document) => document.text.clone(),
            Self::List(elements) => {
                format!("[{}]", elements.iter().map(Self::to_hcl).collect::<Vec<_>>().join(", "))
            }
            Self::Object(members) if members.is_empty() => "{}".into(),
            Self::Object(members) => {
                format!("{{ {} }}", members.iter().map(member).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
