//! Rewrites an error as a minimal sample: the whole signature, and none of the user's names or values.

use super::anonymous::NEUTRAL_KEY;
use super::{Exhibit, Reading, Relation};
use crate::diagnostic::{Body, Diagnostic, Problem};
use crate::terraform::cty::Value;
use crate::terraform::{AttributePath, Step};

/// Longer types are whole schemas, which change from release to release.
const LONGEST_TYPE: usize = 40;

pub fn scrub(diagnostic: &Diagnostic) -> String {
    let mut neutral = diagnostic.clone();
    match &mut neutral.body {
        Body::Violation(violation) => {
            if let Some(problem) = &mut violation.problem {
                scrub_problem(problem, &violation.path);
            }
            scrub_path(&mut violation.path);
        }
        Body::Conversion(conversion) => scrub_path(&mut conversion.path),
        Body::Identity(identity) => {
            identity.stored = identity.stored.as_ref().map(|value| neutral_value(value, "", 0));
        }
        // These are masked as they are read.
        Body::Crash(_) | Body::Message(_) => {}
    }
    neutral.print()
}

/// One scrubbed sample for each error or change in `text` that belongs in a record.
pub fn scrub_text(text: &str) -> Vec<String> {
    Reading::of(text).exhibits().iter().map(Exhibit::sample).collect()
}

fn scrub_path(path: &mut AttributePath) {
    let kept = path.without_user_keys();
    for (step, kept) in path.0.iter_mut().zip(kept.0) {
        if *step != kept {
            *step = Step::Key(NEUTRAL_KEY.into());
        }
    }
}

fn scrub_problem(problem: &mut Problem, path: &AttributePath) {
    if problem.key.as_ref().is_some_and(|key| path.is_user_key(key)) {
        problem.key = Some(NEUTRAL_KEY.into());
    }
    let example =
        Relation::between(problem.planned.as_ref(), problem.actual.as_ref()).and_then(Relation::example);
    let parent = match path.0.last() {
        Some(Step::Attribute(name)) => name,
        _ => "",
    };
    [problem.planned, problem.actual] = match example {
        Some(pair) => pair.map(Some),
        None => [(&problem.planned, 0), (&problem.actual, 1)]
            .map(|(value, side)| Some(neutral_value(value.as_ref()?, parent, side))),
    };
}

/// `value` with neutral leaves, and only the members that lead to a null, or else the first.
/// `side` makes the two values of a pair differ; `parent` names the attribute that holds it.
fn neutral_value(value: &Value, parent: &str, side: u8) -> Value {
    let short = |type_: &str| {
        if type_.len() > LONGEST_TYPE || type_.contains('"') {
            "cty.DynamicPseudoType".into()
        } else {
            type_.to_owned()
        }
    };
    match value {
        Value::String(text) if !text.is_empty() => Value::String(if side == 0 { "a" } else { "b" }.into()),
        Value::Number(_) => Value::Number(f64::from(side + 1)),
        Value::Null(type_) => Value::Null(type_.as_deref().map(short)),
        Value::Unknown(type_) => Value::Unknown(short(type_)),
        Value::Empty(made) => match made.strip_suffix(')').and_then(|made| made.split_once('(')) {
            Some((constructor, type_)) => Value::Empty(format!("{constructor}({})", short(type_))),
            None => value.clone(),
        },
        Value::Sequence(sequence, elements) => {
            let mut kept: Vec<_> = telling(elements, |element| element)
                .map(|element| neutral_value(element, "", side))
                .collect();
            kept.dedup();
            Value::Sequence(*sequence, kept)
        }
        Value::Object(members) => {
            let kept = telling(members, |(_, member)| member);
            Value::Object(
                kept.map(|(name, member)| (name.clone(), neutral_value(member, name, side))).collect(),
            )
        }
        Value::Map(entries) => {
            let map = AttributePath(vec![Step::Attribute(parent.into())]);
            let kept = telling(entries, |(_, entry)| entry).map(|(key, entry)| {
                let key =
                    if matches!(entry, Value::Null(_)) && !map.is_user_key(key) { key } else { NEUTRAL_KEY };
                (key.to_owned(), neutral_value(entry, "", side))
            });
            Value::Map(kept.collect())
        }
        _ => value.clone(),
    }
}

fn telling<T>(items: &[T], value: fn(&T) -> &Value) -> impl Iterator<Item = &T> {
    let with_null: Vec<&T> = items.iter().filter(|item| holds_null(value(item))).collect();
    let first = items.first().filter(|_| with_null.is_empty());
    with_null.into_iter().chain(first)
}

fn holds_null(value: &Value) -> bool {
    match value {
        Value::Null(_) => true,
        Value::Sequence(_, elements) => elements.iter().any(holds_null),
        Value::Map(members) | Value::Object(members) => members.iter().any(|(_, member)| holds_null(member)),
        _ => false,
    }
}
