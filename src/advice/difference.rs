//! The two values of an error, side by side, and the leaf at which large ones differ.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use utoipa::ToSchema;

use crate::diagnostic::{Diagnostic, Kind, Phrase};
use crate::terraform::cty::Value;
use crate::terraform::head;

/// These are the user's own values. They are returned to the user and kept nowhere.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Difference {
    /// In HCL syntax; `null` if the error does not show it.
    pub planned: Option<String>,
    pub actual: Option<String>,
    /// What `planned` is: a value, or a count.
    #[serde(default)]
    pub planned_label: String,
    /// What `actual` is: the result of the apply, a second plan, or the configuration.
    pub actual_label: String,
    /// The first place where two large values differ.
    pub differs_at: Option<String>,
}

const LONGEST_VALUE: usize = 4000;
/// Shorter strings are compared at a glance.
const LONG_STRING: usize = 60;

impl Difference {
    pub fn in_error(diagnostic: &Diagnostic) -> Option<Self> {
        let problem = diagnostic.problem()?;
        let [planned, actual] = match &diagnostic.as_printed.values {
            Some([planned, actual]) => [planned.as_ref(), actual.as_ref()],
            None => [problem.planned.as_ref(), problem.actual.as_ref()],
        };
        let show = |value: &Value| shortened(&value.to_hcl(), LONGEST_VALUE);
        let actual_label = match diagnostic.kind {
            Kind::InvalidPlan => "Configured",
            Kind::InconsistentPlan => "Planned again during apply",
            _ => "Actual",
        };
        let counted = match (planned.or(actual)?, problem.phrase) {
            (Value::Count(_), Phrase::BlockCount) => " (block count)",
            (Value::Count(_), _) => " (count)",
            _ => "",
        };
        Some(Self {
            planned: planned.map(show),
            actual: actual.map(show),
            planned_label: format!("Planned{counted}"),
            actual_label: format!("{actual_label}{counted}"),
            differs_at: planned.zip(actual).and_then(|(planned, actual)| locate(planned, actual)),
        })
    }
}

fn shortened(text: &str, limit: usize) -> String {
    if text.len() > limit { format!("{}…", head(text, limit)) } else { text.to_owned() }
}

fn locate(planned: &Value, actual: &Value) -> Option<String> {
    let (ours, theirs) = (as_json(planned), as_json(actual));
    if (ours.is_object() && theirs.is_object()) || (ours.is_array() && theirs.is_array()) {
        return first_difference(&ours, &theirs, "");
    }
    let (Value::String(ours), Value::String(theirs)) = (planned, actual) else { return None };
    let shared: usize =
        ours.chars().zip(theirs.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    let around = |text: &str| shortened(&text[text.floor_char_boundary(shared.saturating_sub(10))..], 30);
    let column = ours[..shared].chars().count() + 1;
    (ours.len().min(theirs.len()) > LONG_STRING && shared > 10)
        .then(|| format!("character {column}: {:?} against {:?}", around(ours), around(theirs)))
}

/// One tree for both cty collections and strings that hold JSON.
fn as_json(value: &Value) -> Json {
    match value {
        Value::Null(_) => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => (*number).into(),
        Value::String(text) => serde_json::from_str(text)
            .ok()
            .filter(|it: &Json| it.is_object() || it.is_array())
            .unwrap_or_else(|| text.as_str().into()),
        Value::Sequence(_, elements) => elements.iter().map(as_json).collect(),
        Value::Map(members) | Value::Object(members) => {
            members.iter().map(|(key, member)| (key.clone(), as_json(member))).collect()
        }
        other => other.to_hcl().into(),
    }
}

fn first_difference(ours: &Json, theirs: &Json, path: &str) -> Option<String> {
    let below = |ours: Option<&Json>, theirs: Option<&Json>, path: String| match (ours, theirs) {
        (Some(ours), Some(theirs)) => first_difference(ours, theirs, &path),
        (Some(_), None) => Some(format!("{path}: only in the plan")),
        (None, _) => Some(format!("{path}: not in the plan")),
    };
    match (ours, theirs) {
        (Json::Object(a), Json::Object(b)) => {
            let dot = if path.is_empty() { "" } else { "." };
            a.keys()
                .chain(b.keys())
                .find_map(|key| below(a.get(key), b.get(key), format!("{path}{dot}{key}")))
        }
        (Json::Array(a), Json::Array(b)) => {
            (0..a.len().max(b.len())).find_map(|at| below(a.get(at), b.get(at), format!("{path}[{at}]")))
        }
        _ => (ours != theirs).then(|| {
            format!(
                "{path}: {} against {}",
                shortened(&ours.to_string(), 60),
                shortened(&theirs.to_string(), 60)
            )
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_into_json_strings() {
        let [planned, actual] = [r#"{"a":[1,{"b":"x"}],"c":1}"#, r#"{"c":1,"a":[1,{"b":"y"}]}"#]
            .map(|text| Value::String(text.into()));
        assert_eq!(locate(&planned, &actual).unwrap(), r#"a[1].b: "x" against "y""#);
    }
}
