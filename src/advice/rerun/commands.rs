//! The commands that recover from a run, for the tool that the user ran.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::judge::Fate;
use super::outcome::{PLAN, Step, UNTAINT_IF_TAINTED};
use crate::paste::{Driver, Hints, NO_UNIT, Tool};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Command {
    pub purpose: String,
    /// Quoted for a POSIX shell, one line for each resource.
    pub command: String,
}

/// Each step once, in the order of the fates, with a line for every resource that needs it.
pub fn commands(fates: &[Fate<'_>], hints: &Hints) -> Vec<Command> {
    let mut steps: Vec<(Step, Vec<String>)> = Vec::new();
    for alike in fates.chunk_by(|one, next| one.outcome == next.outcome) {
        for step in alike[0].outcome.wording().steps {
            let lines = alike.iter().map(|fate| line(step, fate, hints));
            match steps.iter_mut().find(|(known, _)| known == step) {
                Some((_, known)) => known.extend(lines),
                None => steps.push((*step, lines.collect())),
            }
        }
    }
    // One plan at the end serves all, unless a step depends on what it says.
    let is_needed_first = steps.iter().any(|(step, _)| *step == UNTAINT_IF_TAINTED);
    steps.sort_by_key(|(step, _)| *step == PLAN && !is_needed_first);
    steps
        .into_iter()
        .map(|(step, lines)| Command { purpose: step.purpose.into(), command: each_once(lines) })
        .collect()
}

fn each_once(lines: Vec<String>) -> String {
    let mut seen = std::collections::HashSet::new();
    let unique: Vec<&str> = lines.iter().map(String::as_str).filter(|line| seen.insert(*line)).collect();
    unique.join("\n")
}

fn line(step: &Step, fate: &Fate<'_>, hints: &Hints) -> String {
    let arguments =
        step.arguments.replace("{}", &fate.address.map_or_else(|| "ADDRESS".into(), shell_quoted));
    let tool = match hints.tool {
        Tool::Terraform => "terraform",
        Tool::OpenTofu => "tofu",
    };
    match (hints.driver == Some(Driver::Terragrunt), fate.unit) {
        (true, NO_UNIT) => format!("terragrunt run -- {arguments}"),
        (true, unit) => format!("terragrunt run --working-dir={} -- {arguments}", shell_quoted(unit)),
        (false, NO_UNIT) => format!("{tool} {arguments}"),
        (false, unit) => format!("{tool} {arguments} # in {unit}"),
    }
}

/// Single quotes are the one form that no character of an address escapes from.
fn shell_quoted(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-/".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
