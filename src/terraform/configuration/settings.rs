//! Which arguments and blocks a resource declares. Their values are not kept.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value as Json;
use utoipa::ToSchema;

use crate::terraform::hcl::{Body, Expression};

#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// Blocks of one name, and the objects of one list, are merged.
    inner: BTreeMap<String, Self>,
    /// Whether an expression makes it, which may hold anything.
    is_computed: bool,
}

/// What a configuration does with an attribute. The order is that of how surely a bug there is met.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Setting {
    Set,
    /// It would come from an expression, or the bug names no attribute.
    Unknown,
    NotSet,
    /// A block above it is not declared.
    NotReached,
}

impl Settings {
    pub(super) fn unread() -> Self {
        Self { is_computed: true, ..Self::default() }
    }

    pub fn at(&self, path: &[&str]) -> Setting {
        let Some((name, below)) = path.split_first() else { return Setting::Set };
        match self.inner.get(*name).map(|inner| inner.at(below)) {
            Some(Setting::Set) => Setting::Set,
            _ if self.is_computed => Setting::Unknown,
            Some(setting) => setting,
            None if below.is_empty() => Setting::NotSet,
            None => Setting::NotReached,
        }
    }

    /// As an override file does it: each of its arguments and block types replaces the original.
    pub(super) fn override_with(&mut self, other: &Self) {
        self.inner.extend(other.inner.clone());
    }

    pub(super) fn add_body(&mut self, body: &Body) {
        body.attributes.iter().for_each(|(name, value)| self.add_member(name, value));
        for block in &body.blocks {
            match (block.kind.as_str(), block.labels.first()) {
                ("dynamic", Some(name)) => {
                    let inner = self.below(name);
                    block.body.blocks_of("content").for_each(|content| inner.add_body(&content.body));
                }
                (name, _) => self.below(name).add_body(&block.body),
            }
        }
    }

    fn add_member(&mut self, name: &str, value: &Expression) {
        if *value != Expression::Null {
            self.below(name).add_value(value);
        }
    }

    fn add_value(&mut self, value: &Expression) {
        match value {
            Expression::Null | Expression::Bool(_) | Expression::Text(_) => {}
            Expression::List(items) => items.iter().for_each(|item| self.add_value(item)),
            Expression::Object(members) => {
                for (key, value) in members {
                    key.as_text().into_iter().for_each(|name| self.add_member(name, value));
                    // Without the schema, this may as well be a map of objects.
                    self.is_computed |= key.as_text().is_none() || value.may_be_an_object();
                }
            }
            _ => self.is_computed = true,
        }
    }

    /// `depth` is 0 for the resource itself, whose members are never the keys of a map.
    pub(super) fn add_json(&mut self, value: &Json, depth: usize) {
        match value {
            Json::Array(items) => items.iter().for_each(|item| self.add_json(item, depth)),
            Json::Object(members) => {
                for (name, value) in members.iter().filter(|(_, value)| !value.is_null()) {
                    self.below(name).add_json(value, depth + 1);
                    self.is_computed |= name == "dynamic" || (depth > 0 && value.is_object());
                }
            }
            Json::String(text) => self.is_computed |= text.contains("${"),
            _ => {}
        }
    }

    fn below(&mut self, name: &str) -> &mut Self {
        self.inner.entry(name.into()).or_default()
    }
}

impl Expression {
    fn may_be_an_object(&self) -> bool {
        !matches!(self, Self::Null | Self::Bool(_) | Self::Text(_) | Self::Template(_) | Self::List(_))
    }
}

#[cfg(test)]
mod tests {
    use super::Setting::*;
    use super::*;

    #[test]
    fn tells_what_is_set_left_out_and_out_of_reach() {
        let text = "size = 1\nzone = null\nspec = var.spec\nrules = [{ port = 1 }]\npools = { blue = { size = 1 } }\n\
                    disk {}\ndisk {\n  tier = 1\n}\ndynamic \"nic\" {\n  content {\n    ip = nic.value\n  }\n}";
        let mut settings = Settings::default();
        settings.add_body(&Body::parse(text).unwrap());
        for (path, expected) in [
            ("size", Set),
            ("zone", NotSet),
            ("backup", NotSet),
            ("backup.days", NotReached),
            ("spec.a.b", Unknown),
            ("rules.port", Set),
            ("rules.source", NotSet),
            ("pools.taints.key", Unknown),
            ("disk.tier", Set),
            ("disk.key.id", NotReached),
            ("nic.ip", Set),
            ("nic.mac", NotSet),
        ] {
            assert_eq!(settings.at(&path.split('.').collect::<Vec<_>>()), expected, "{path}");
        }
    }
}
