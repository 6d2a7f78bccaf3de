//! The commands that recover from a run, for the tool that the user ran.

use std::path::PathBuf;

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

impl Command {
    /// For where hundreds of lines would push the rest of the answer out.
    pub fn abridged(&self) -> String {
        const MOST_LINES: usize = 20;
        let Some((end, _)) = self.command.match_indices('\n').nth(MOST_LINES - 1) else {
            return self.command.clone();
        };
        let more = self.command.lines().count() - MOST_LINES;
        format!("{}\n# … and {more} more, which the answer in JSON has", &self.command[..end])
    }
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
    let unit = Some(fate.unit).filter(|unit| *unit != NO_UNIT);
    if hints.driver == Some(Driver::Terragrunt) {
        let parts = hints.folder.as_deref().into_iter().chain(unit);
        let folder = parts.map(PathBuf::from).reduce(|folder, unit| folder.join(unit));
        let folder =
            folder.map(|folder| format!(" --working-dir={}", shell_quoted(&folder.to_string_lossy())));
        return format!("terragrunt run{} -- {arguments}", folder.unwrap_or_default());
    }
    let folder = hints.folder.as_ref().map(|folder| format!(" -chdir={}", shell_quoted(folder)));
    let unit = unit.map(|unit| format!(" # in {unit}"));
    format!("{tool}{} {arguments}{}", folder.unwrap_or_default(), unit.unwrap_or_default())
}

/// Single quotes are the one form that no character of an address escapes from.
fn shell_quoted(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-/".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
