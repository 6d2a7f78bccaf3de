//! The output of `show -json`. It has secrets in clear, which are dropped as it is read.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::{Change, ChangeAction, Value, diff};
use crate::terraform::{AttributePath, Mode, Provider, ResourceAddress, Step};
use crate::text::is_dense_json;

#[derive(Deserialize)]
struct Plan<'a> {
    /// They are parsed one at a time, to save memory.
    #[serde(borrow)]
    resource_changes: Option<Vec<&'a RawValue>>,
    planned_values: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResourceChange {
    address: Option<String>,
    #[serde(rename = "type")]
    resource_type: String,
    provider_name: String,
    action_reason: Option<String>,
    change: Sides,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sides {
    actions: Vec<String>,
    before: Json,
    after: Json,
    after_unknown: Json,
    before_sensitive: Json,
    after_sensitive: Json,
    replace_paths: Option<Vec<Vec<Json>>>,
}

/// These mirror the value. `true` covers all that lies below it.
#[derive(Clone, Copy)]
struct Marks<'a> {
    unknown: &'a Json,
    /// What is a secret on one side is one on the other.
    sensitive: [&'a Json; 2],
}

const ASKED_FOR: [&str; 3] = ["replace_because_tainted", "replace_by_request", "replace_by_triggers"];

/// The plans in a text, and what else it holds.
#[derive(Default)]
pub struct Plans {
    /// Each with the source address of its provider.
    pub changes: Vec<(Change, String)>,
    pub damage: Option<serde_json::Error>,
    /// Whether a resource had too many values to be read.
    pub is_abridged: bool,
    /// Without any part of a plan, whose secrets must not be read as a log.
    pub rest: String,
}

/// `None` if there is no sign of one.
pub fn read(mut text: &str) -> Option<Plans> {
    if !has_fields_of_a_plan(text) {
        return None;
    }
    let mut plans = Plans::default();
    while !text.is_empty() {
        let line = text.split_inclusive('\n').next().unwrap_or(text);
        let start = line.find("{\"format_version\"").or(line.starts_with('{').then_some(0));
        let length = start.and_then(|start| Some(start + plans.absorb(&text[start..])?));
        plans.rest.push_str(if length.is_some() { "\n" } else { line });
        text = &text[length.unwrap_or(line.len())..];
    }
    Some(plans)
}

fn has_fields_of_a_plan(text: &str) -> bool {
    ["\"resource_changes\"", "\"planned_values\""].iter().any(|field| text.contains(field))
}

impl Plans {
    fn absorb_change(&mut self, json: &str) {
        if is_dense_json(json) {
            self.is_abridged = true;
            return;
        }
        match serde_json::from_str::<ResourceChange>(json) {
            Ok(change) => self.changes.extend(change.read()),
            Err(error) => self.damage = Some(error),
        }
    }

    /// Returns the length of the plan that `text` starts with, if it does.
    fn absorb(&mut self, text: &str) -> Option<usize> {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<Plan<'_>>();
        match values.next()? {
            Ok(plan) => {
                let changes = plan.resource_changes.or(plan.planned_values.map(|_| Vec::new()))?;
                changes.iter().for_each(|change| self.absorb_change(change.get()));
                Some(values.byte_offset())
            }
            Err(error) => {
                let mut lines = text.split_inclusive('\n');
                let first = lines.next()?.len();
                let length = first
                    + lines
                        .take_while(|line| line.starts_with([' ', '\t', '}']))
                        .map(str::len)
                        .sum::<usize>();
                if !has_fields_of_a_plan(&text[..length]) {
                    return None;
                }
                self.damage = Some(error);
                Some(length)
            }
        }
    }
}

impl ResourceChange {
    fn read(self) -> Option<(Change, String)> {
        let Sides { actions, before, after, after_unknown, before_sensitive, after_sensitive, replace_paths } =
            &self.change;
        let action = match actions.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            _ if self.action_reason.as_deref().is_some_and(|reason| ASKED_FOR.contains(&reason)) => {
                return None;
            }
            ["update"] => ChangeAction::Update,
            ["delete", "create"] | ["create", "delete" | "forget"] => ChangeAction::Replace,
            _ => return None,
        };
        let sensitive = [before_sensitive, after_sensitive];
        let before = value(before, Marks { unknown: &Json::Null, sensitive }, "");
        let after = value(after, Marks { unknown: after_unknown, sensitive }, "");
        let forcing: Vec<AttributePath> = replace_paths.iter().flatten().map(|steps| path(steps)).collect();
        let change = Change {
            resource: Some(ResourceAddress {
                text: self.address,
                mode: Mode::Managed,
                resource_type: self.resource_type,
            }),
            provider: Provider::from_source(&self.provider_name),
            action,
            leaves: diff::leaves(&before, &after, &forcing),
        };
        Some((change, self.provider_name))
    }
}

fn value(json: &Json, marks: Marks<'_>, parent: &str) -> Value {
    match json {
        _ if *marks.unknown == true => Value::Unknown,
        Json::Null => Value::Null,
        _ if marks.sensitive.iter().any(|mark| **mark == true) => {
            let mut hasher = DefaultHasher::new();
            json.hash(&mut hasher);
            Value::Sensitive(hasher.finish())
        }
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => Value::Number(number.to_string()),
        Json::String(text) => Value::String(text.clone()),
        Json::Array(elements) => {
            Value::List(elements.iter().enumerate().map(|(at, it)| value(it, marks.below(at), "")).collect())
        }
        Json::Object(members) => {
            let unknown = marks.unknown.as_object().into_iter().flatten().map(|(name, _)| name);
            let names = members.keys().chain(unknown.filter(|name| !members.contains_key(*name)));
            Value::Object(
                names.map(|name| (step(parent, name), value(&json[name], marks.below(name), name))).collect(),
            )
        }
    }
}

impl Marks<'_> {
    fn below(self, index: impl serde_json::value::Index) -> Self {
        Self { unknown: &self.unknown[&index], sensitive: self.sensitive.map(|marks| &marks[&index]) }
    }
}

/// Without the schema, a map's key can only be told from an attribute by its look and by its map's name.
fn step(parent: &str, name: &str) -> Step {
    let is_identifier = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    let is_key = !is_identifier || AttributePath(vec![Step::Attribute(parent.into())]).is_user_key(name);
    if is_key { Step::Key(name.into()) } else { Step::Attribute(name.into()) }
}

fn path(steps: &[Json]) -> AttributePath {
    let parents = [""].into_iter().chain(steps.iter().map(|parent| parent.as_str().unwrap_or_default()));
    let step = |(parent, json): (&str, &Json)| json.as_str().map_or(Step::Element, |name| step(parent, name));
    AttributePath(parents.zip(steps).map(step).collect())
}
