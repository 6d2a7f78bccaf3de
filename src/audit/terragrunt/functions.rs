//! The functions that sources are built with. Any other, such as `run_cmd`, gives an unknown value.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::UNIT_FILE;
use super::evaluation::{Evaluation, Scope, Value};
use crate::audit::paths::{relative, repository_of, tidy, with_slashes};

/// `replace` and `join` multiply the lengths of their arguments.
const LONGEST_ARGUMENT: usize = 2000;

impl Evaluation<'_, '_> {
    pub fn call(&mut self, scope: &Scope, name: &str, arguments: &[Value]) -> Option<Value> {
        let or_failed = |value: Option<&Value>| value.cloned().unwrap_or(Value::Failed);
        Some(match (name, arguments) {
            ("try", _) => or_failed(arguments.iter().find(|value| !matches!(value, Value::Failed))),
            _ if arguments.iter().any(|value| matches!(value, Value::Failed)) => Value::Failed,
            ("coalesce", _) => or_failed(
                arguments.iter().find(|value| !matches!(value, Value::Null) && value.text() != Some("")),
            ),
            ("lookup", [map, key, fallback @ ..]) => match self.member(map, key.text()?) {
                Value::Failed => or_failed(fallback.first()),
                found => found,
            },
            ("merge", _) => {
                let mut merged = BTreeMap::new();
                for map in arguments {
                    merged.extend(self.members(map)?);
                }
                Value::Object(merged.into())
            }
            ("find_in_parent_folders", _) => {
                let wanted = arguments.first().map_or(Some(UNIT_FILE), Value::text)?;
                let mut candidates = scope.folder.ancestors().skip(1).map(|folder| folder.join(wanted));
                let found = candidates.find(|path| self.reader.tree.has(path) || path.is_dir());
                found.map_or_else(|| or_failed(arguments.get(1)), |path| Value::of_text(with_slashes(&path)))
            }
            ("read_terragrunt_config", [path, fallback @ ..]) => match tidy(&scope.folder.join(path.text()?))
            {
                file if self.reader.tree.has(&file) => Value::File(self.open(&file)?),
                _ => or_failed(fallback.first()),
            },
            ("file", [path]) => {
                let file = tidy(&scope.folder.join(path.text()?));
                let text = self.reader.tree.has(&file).then(|| self.reader.tree.read(&file).ok());
                self.files.push(file);
                text.flatten().map_or(Value::Failed, Value::of_text)
            }
            ("get_env", [name, fallback @ ..]) => {
                std::env::var(name.text()?).ok().map(Value::of_text).or(fallback.first().cloned())?
            }
            ("split", [separator, text]) => {
                Value::List(text.text()?.split(separator.text()?).map(Value::of_text).collect())
            }
            ("join", [separator, Value::List(items)]) if items.len() < LONGEST_ARGUMENT => {
                Value::of_text(short_texts(items)?.join(short_text(separator)?))
            }
            _ => {
                let texts = short_texts(arguments)?;
                let path = self.path_function(scope, name, texts.first().copied());
                Value::of_text(path.map(|path| with_slashes(&path)).or_else(|| text_function(name, &texts))?)
            }
        })
    }

    fn path_function(&self, scope: &Scope, name: &str, argument: Option<&str>) -> Option<PathBuf> {
        let here = &scope.folder;
        // An export of a repository has no `.git`, and is then taken to be the audited folder.
        let top = || repository_of(here).unwrap_or(&self.reader.start.absolute);
        Some(match name {
            "get_terragrunt_dir" => here.clone(),
            "get_original_terragrunt_dir" => self.unit.into(),
            "get_repo_root" => top().into(),
            "get_path_to_repo_root" => relative(here, top()),
            "get_path_from_repo_root" => relative(top(), here),
            "get_parent_terragrunt_dir" => parent_folder(scope, argument)?.into(),
            "path_relative_to_include" => relative(parent_folder(scope, argument)?, here),
            "path_relative_from_include" => relative(here, parent_folder(scope, argument)?),
            "abspath" => tidy(&here.join(argument?)),
            "dirname" => Path::new(argument?).parent()?.into(),
            "basename" => Path::new(argument?).file_name()?.into(),
            _ => return None,
        })
    }
}

/// That of the included file: the named one, the only one, or this one.
fn parent_folder<'a>(scope: &'a Scope, name: Option<&str>) -> Option<&'a Path> {
    let include = match &scope.includes[..] {
        [] => return scope.file.parent(),
        [only] => only,
        several => several.iter().find(|include| Some(include.name.as_str()) == name)?,
    };
    include.scope.as_ref()?.file.parent()
}

fn text_function(name: &str, arguments: &[&str]) -> Option<String> {
    Some(match (name, arguments) {
        ("lower", [text]) => text.to_lowercase(),
        ("upper", [text]) => text.to_uppercase(),
        ("trimspace" | "chomp" | "tostring", [text]) => text.trim().into(),
        ("trimprefix", [text, prefix]) => text.strip_prefix(prefix).unwrap_or(text).into(),
        ("trimsuffix", [text, suffix]) => text.strip_suffix(suffix).unwrap_or(text).into(),
        // Between slashes it would be a regular expression.
        ("replace", [text, old, new]) if old.len() == 1 || !(old.starts_with('/') && old.ends_with('/')) => {
            text.replace(old, new)
        }
        ("format", [template, values @ ..]) => {
            let mut parts = template.split('%');
            let mut text = parts.next()?.to_owned();
            for (at, part) in parts.enumerate() {
                text.extend([*values.get(at)?, part.strip_prefix(['s', 'd', 'v'])?]);
            }
            text
        }
        _ => return None,
    })
}

fn short_text(value: &Value) -> Option<&str> {
    value.text().filter(|text| text.len() < LONGEST_ARGUMENT)
}

fn short_texts(values: &[Value]) -> Option<Vec<&str>> {
    values.iter().map(short_text).collect()
}
