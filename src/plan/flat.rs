//! The plans of Terraform 0.11, which old reports still hold: `rule.0.port: "1" => "2"`.

use super::{Change, ChangeAction, Leaf, Value};
use crate::terraform::{AttributePath, ResourceAddress, Step};

/// `~ ADDRESS` or `-/+ ADDRESS (new resource required)`.
pub fn heading(line: &str) -> Option<Change> {
    let (action, mut rest) = match line.trim_start().split_once(' ')? {
        ("~", rest) => (ChangeAction::Update, rest),
        ("-/+", rest) if !rest.contains("(tainted)") => (ChangeAction::Replace, rest),
        _ => return None,
    };
    let resource = ResourceAddress::parser(&mut rest)
        .ok()
        .filter(|it| it.resource_type.contains('_') && !rest.contains('='))?;
    Some(Change { resource: Some(resource), provider: None, action, leaves: Vec::new() })
}

/// `None` too for an attribute that stays as it is, and for the count of a list.
pub fn leaf(line: &str) -> Option<Leaf> {
    let (name, values) =
        line.trim().split_once(':').filter(|(name, _)| !name.contains(' ') && !name.ends_with(['#', '%']))?;
    let (before, after) = values.split_once(" => ")?;
    let (after, forces_replacement) =
        after.split_once(" (forces new").map_or((after, false), |(after, _)| (after, true));
    let is_index = |step: &str| step.trim_start_matches('~').chars().all(|c| c.is_ascii_digit());
    let mut path = AttributePath::default();
    for step in name.split('.') {
        path.0.push(match path.0.last() {
            _ if is_index(step) => Step::Element,
            Some(Step::Attribute(_)) => Step::Key(step.into()),
            Some(Step::Key(_)) => break,
            _ => Step::Attribute(step.into()),
        });
    }
    path.0.pop_if(|last| *last == Step::Element);
    let [before, after] = [before, after].map(value);
    // Every replacement says this of its id.
    (before != after).then_some(Leaf {
        path,
        before,
        after,
        forces_replacement: forces_replacement && name != "id",
    })
}

fn value(text: &str) -> Value {
    match text.trim().trim_matches(['"', '\'']) {
        "" => Value::Null,
        "<computed>" => Value::Unknown,
        flag @ ("true" | "false") => Value::Bool(flag == "true"),
        digits if digits.parse::<i64>().is_ok() => Value::Number(digits.into()),
        text => Value::String(text.into()),
    }
}
