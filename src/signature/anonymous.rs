//! Takes out of an error what only the rest of its paste, or its resource type, shows to be the user's.

use super::names::{Names, is_in_identifier};
use crate::diagnostic::words::Rank;
use crate::diagnostic::{Body, Diagnostic, MASK, Problem, mask};
use crate::glob;
use crate::terraform::cty::Value;
use crate::terraform::{AttributePath, Step};

/// The space marks it as a user's key when a sample is read again.
pub const NEUTRAL_KEY: &str = "my key";

/// Attributes that take any value. The keys below them are printed like attributes, but are in no schema.
const DYNAMIC: &[(&str, &[&str])] = &[
    ("kubernetes_manifest", &["manifest", "object"]),
    ("kubernetes_resource*", &["object", "objects"]),
    ("azapi_*", &["body", "sensitive_body", "output"]),
    ("msgraph_*", &["body", "output"]),
    ("restful_*", &["body", "output"]),
    ("terraform_data", &["input", "output", "triggers_replace"]),
    ("terraform_remote_state", &["outputs", "defaults"]),
    ("tfe_outputs", &["values", "nonsensitive_values"]),
];

/// Below a dynamic attribute, the keys of these are the user's whatever they look like.
const FREE_FORM: &[&str] = &[
    "annotations",
    "data",
    "input",
    "labels",
    "matchLabels",
    "nodeSelector",
    "outputs",
    "stringData",
    "tags",
    "values",
];

/// How many of the path's steps the schema defines.
pub fn schema_depth(path: &AttributePath, resource_type: &str) -> usize {
    // An error that has lost its address may well be of the commonest such type.
    let resource_type = if resource_type.is_empty() { DYNAMIC[0].0 } else { resource_type };
    let is_dynamic = |name: &str| {
        DYNAMIC
            .iter()
            .any(|(types, attributes)| attributes.contains(&name) && glob::matches(types, resource_type))
    };
    if path.attributes().next().is_some_and(is_dynamic) {
        return 1;
    }
    let fits_a_schema =
        |name: &str| name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    path.places().take_while(|step| step.is_none_or(fits_a_schema)).count()
}

/// Whether [`anonymise`] would ask `Names` anything.
pub fn may_hold_names(diagnostic: &Diagnostic) -> bool {
    match &diagnostic.body {
        Body::Message(_) | Body::Conversion(_) => true,
        Body::Crash(crash) => crash.panic.is_some() && !crash.is_runtime_panic(),
        Body::Identity(_) => false,
        Body::Violation(violation) => {
            violation.path.keys().next().is_some()
                || violation
                    .problem
                    .as_ref()
                    .is_some_and(|problem| problem.key.is_some() || problem.text.is_some())
                || is_dynamic(&violation.path, resource_type(diagnostic))
        }
    }
}

pub fn anonymise(diagnostic: &mut Diagnostic, names: &Names) {
    let resource_type = resource_type(diagnostic).to_owned();
    let eraser = Eraser { names, resource_type: &resource_type };
    let Diagnostic { body, as_printed, .. } = diagnostic;
    match body {
        Body::Violation(violation) => {
            if let Some(problem) = &mut violation.problem {
                as_printed.values = Some([problem.planned.clone(), problem.actual.clone()]);
                eraser.erase_in_problem(problem, &violation.path);
            }
            as_printed.path = Some(violation.path.without_user_keys().to_string());
            as_printed.whole_path = Some(violation.path.clone());
            eraser.erase_in_path(&mut violation.path);
        }
        Body::Conversion(conversion) => {
            as_printed.path = Some(conversion.path.without_user_keys().to_string());
            eraser.erase_in_path(&mut conversion.path);
        }
        Body::Message(message) if message.is_sdk_complaint() => {}
        Body::Message(message) => {
            let is_dynamic = DYNAMIC.iter().any(|(types, _)| glob::matches(types, &resource_type));
            message.reword(|text| eraser.erased(text, is_dynamic));
        }
        Body::Crash(crash) => crash.panic = crash.panic.as_ref().map(|panic| eraser.erased(panic, false)),
        Body::Identity(_) => {}
    }
}

fn resource_type(diagnostic: &Diagnostic) -> &str {
    diagnostic.subject.resource().map_or("", |resource| &resource.resource_type)
}

/// Whether what lies at or below the path is outside the schema.
fn is_dynamic(path: &AttributePath, resource_type: &str) -> bool {
    let mut deeper = path.clone();
    deeper.0.push(Step::Element);
    schema_depth(&deeper, resource_type) < deeper.0.len()
}

struct Eraser<'a> {
    names: &'a Names,
    resource_type: &'a str,
}

impl Eraser<'_> {
    fn is_name(&self, word: &str) -> bool {
        self.names.has(word, self.resource_type)
    }

    /// Of the keys below a dynamic attribute, only ordinary words stay: they are what tells its bugs apart.
    fn is_users_key(&self, key: &str, parent: &str) -> bool {
        FREE_FORM.contains(&parent)
            || Rank::of_identifier(key) == Rank::Other
            || key.contains('_')
            || self.is_name(key)
    }

    fn erase_in_path(&self, path: &mut AttributePath) {
        let depth = schema_depth(path, self.resource_type);
        let mut parent = String::new();
        for (at, step) in path.0.iter_mut().enumerate() {
            let (is_users, name) = match &*step {
                Step::Attribute(key) | Step::Key(key) if at >= depth => {
                    (self.is_users_key(key, &parent), key.to_string())
                }
                Step::Key(key) => (self.is_name(key), String::new()),
                Step::Attribute(name) => (false, name.to_string()),
                Step::Element => (false, String::new()),
            };
            if is_users {
                *step = Step::Key(NEUTRAL_KEY.into());
            }
            parent = name;
        }
    }

    fn erase_in_problem(&self, problem: &mut Problem, path: &AttributePath) {
        let is_dynamic = is_dynamic(path, self.resource_type);
        let parent = path.places().next_back().flatten().unwrap_or_default();
        if let Some(key) = &mut problem.key
            && (self.is_name(key) || (is_dynamic && self.is_users_key(key, parent)))
        {
            *key = NEUTRAL_KEY.into();
        }
        problem.text = problem.text.as_ref().map(|text| self.erased(text, is_dynamic));
        for value in [&mut problem.planned, &mut problem.actual].into_iter().flatten().filter(|_| is_dynamic)
        {
            self.erase_in_value(value, parent);
        }
    }

    fn erase_in_value(&self, value: &mut Value, parent: &str) {
        match value {
            Value::Sequence(_, elements) => {
                elements.iter_mut().for_each(|element| self.erase_in_value(element, ""))
            }
            Value::Map(members) | Value::Object(members) => {
                for (key, member) in members {
                    self.erase_in_value(member, key);
                    if self.is_users_key(key, parent) {
                        *key = NEUTRAL_KEY.into();
                    }
                }
            }
            _ => {}
        }
    }

    /// `text` with its names masked and, if it may quote dynamic keys, those too.
    fn erased(&self, text: &str, quotes_keys: bool) -> String {
        let mut erased = String::new();
        let mut parent = "";
        for piece in text.split_inclusive(|character| !is_in_identifier(character)) {
            let word = piece.trim_end_matches(|character| !is_in_identifier(character));
            let is_key = quotes_keys && !word.is_empty() && erased.ends_with('"');
            let is_users = self.is_name(word) || (is_key && self.is_users_key(word, parent));
            erased.extend([if is_users { MASK } else { word }, &piece[word.len()..]]);
            if is_key {
                parent = word;
            }
        }
        if erased == text { erased } else { mask(&erased) }
    }
}
