//! What the words of a command tell: which tool runs, and in which folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::paste::{Driver, Hints, Tool};

/// The flags that move a run to another folder: Terraform's and OpenTofu's, then Terragrunt's.
const FOLDER_FLAGS: [&str; 3] = ["chdir", "working-dir", "terragrunt-working-dir"];
const FOLDER_VARIABLES: [&str; 2] = ["TG_WORKING_DIR", "TERRAGRUNT_WORKING_DIR"];

#[derive(Default)]
pub struct Invocation {
    folder: Option<String>,
    is_opentofu: bool,
    is_terragrunt: bool,
}

impl Invocation {
    pub fn of(command: &[OsString]) -> Self {
        let words = with_scripts_split(command.iter().filter_map(|word| word.to_str()));
        let runs = |program: &str| {
            words.iter().any(|word| Path::new(word).file_name().is_some_and(|name| name == program))
        };
        let by_variable = || {
            FOLDER_VARIABLES.iter().find_map(|name| std::env::var(name).ok()).filter(|_| runs("terragrunt"))
        };
        Self {
            folder: named_folder(&words).or_else(by_variable).filter(|folder| !folder.is_empty()),
            is_opentofu: runs("tofu"),
            is_terragrunt: runs("terragrunt"),
        }
    }

    /// The folder of a unit, or of the run itself.
    pub fn folder_of(&self, unit: &str) -> PathBuf {
        Path::new(self.folder.as_deref().unwrap_or(".")).join(unit)
    }

    /// So that the commands of an answer are for the same tool and the same state.
    pub fn complete(&self, hints: &mut Hints) {
        hints.folder = self.folder.clone();
        if self.is_opentofu {
            hints.tool = Tool::OpenTofu;
        }
        if self.is_terragrunt {
            hints.driver = Some(Driver::Terragrunt);
        }
    }
}

/// What follows a shell's `-c` or `-euc` holds words of its own.
fn with_scripts_split<'a>(command: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut words: Vec<&str> = Vec::new();
    for word in command {
        let letters = words.last().and_then(|last| last.strip_prefix('-'));
        if letters.is_some_and(|it| it.ends_with('c') && it.chars().all(|c| c.is_ascii_lowercase())) {
            words.extend(word.split([' ', '\t', '\n', ';']).filter(|word| !word.is_empty()));
        } else {
            words.push(word);
        }
    }
    words
}

fn named_folder(words: &[&str]) -> Option<String> {
    let named_at = |(at, word): (usize, &&str)| {
        let next = words.get(at + 1).copied();
        let (name, value) = word.split_once('=').map_or((*word, next), |(name, value)| (name, Some(value)));
        let moves =
            *word == "cd" || (name.starts_with('-') && FOLDER_FLAGS.contains(&name.trim_start_matches('-')));
        value.filter(|_| moves).map(|folder| PathBuf::from(folder.trim_matches(['"', '\''])))
    };
    let folder = words.iter().enumerate().filter_map(named_at).reduce(|outer, inner| outer.join(inner))?;
    folder.to_str().map(Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_names_the_folder_of_the_run() {
        for (words, folder) in [
            (&["tofu", "-chdir=live/my app", "apply"][..], Some("live/my app")),
            (&["aws-vault", "exec", "prod", "--", "terraform", "--chdir=a", "apply"], Some("a")),
            (&["terragrunt", "run", "--all", "--working-dir", "live", "apply"], Some("live")),
            (&["terragrunt", "apply", "--terragrunt-working-dir=live"], Some("live")),
            (&["sh", "-c", "tofu -chdir='a' apply | cat"], Some("a")),
            (&["bash", "-euc", "cd live; tofu -chdir=a apply"], Some("live/a")),
            (&["tofu", "apply", "-var", "chdir=a", "-c"], None),
        ] {
            let command: Vec<OsString> = words.iter().map(Into::into).collect();
            assert_eq!(Invocation::of(&command).folder.as_deref(), folder, "{words:?}");
        }
    }
}
