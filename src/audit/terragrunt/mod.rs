//! Which module a Terragrunt unit runs. Its files are evaluated as far as that needs no command,
//! no secret and no other unit's outputs.

pub mod cache;
mod evaluation;
mod functions;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use self::evaluation::{Evaluation, Scope, Value};
use super::paths::Start;
use super::tree::Tree;
use crate::terraform::hcl::{Body, Expression};

pub const UNIT_FILE: &str = "terragrunt.hcl";
pub const STACK_FILE: &str = "terragrunt.stack.hcl";
pub const STACK_FOLDER: &str = ".terragrunt-stack";
/// `terragrunt render --json --write` leaves it.
const RENDERED_FILE: &str = "terragrunt.rendered.json";

/// Reads units, and each file that they share only once.
pub struct Terragrunt<'a> {
    tree: &'a Tree,
    start: &'a Start,
    parsed: HashMap<PathBuf, Result<Rc<Body>, String>>,
}

#[derive(Default)]
pub struct Unit {
    pub source: Source,
    /// What its `generate` blocks write, each with the file of that block.
    pub generated: Vec<(PathBuf, String)>,
    pub includes: Vec<PathBuf>,
    /// All that were read for it.
    pub files: Vec<PathBuf>,
    pub problems: Vec<String>,
}

#[derive(Debug, Default, PartialEq)]
pub enum Source {
    /// It runs the files beside it.
    #[default]
    None,
    Local(PathBuf),
    /// It may hold a token, and is never shown.
    Remote(String),
    Unknown,
}

impl<'a> Terragrunt<'a> {
    pub fn new(tree: &'a Tree, start: &'a Start) -> Self {
        Self { tree, start, parsed: HashMap::new() }
    }

    pub fn unit(&mut self, folder: &Path) -> Unit {
        let mut evaluation = Evaluation::new(self, folder);
        let mut unit = match evaluation.open(&folder.join(UNIT_FILE)) {
            Some(scope) => evaluation.unit(&scope),
            None => Unit { source: Source::Unknown, ..Unit::default() },
        };
        (unit.problems, unit.files) = (evaluation.problems, evaluation.files);
        if let Some(source) = (unit.source == Source::Unknown).then(|| self.rendered_source(folder)).flatten()
        {
            unit.source = self.locate(folder, &source);
        }
        unit
    }

    fn parse(&mut self, file: &Path) -> Result<Rc<Body>, String> {
        let parse = || {
            let text = self.tree.read(file).map_err(|error| error.to_string())?;
            Body::parse(&text).map(Rc::new).map_err(|error| error.to_string())
        };
        let shown = |cause: String| format!("{}: {cause}", self.start.shown(file));
        self.parsed.entry(file.into()).or_insert_with(|| parse().map_err(shown)).clone()
    }

    fn rendered_source(&self, folder: &Path) -> Option<String> {
        let rendered: serde_json::Value =
            serde_json::from_str(&self.tree.read(&folder.join(RENDERED_FILE)).ok()?).ok()?;
        rendered["terraform"]["source"].as_str().map(Into::into)
    }

    fn locate(&self, folder: &Path, source: &str) -> Source {
        let path = source.trim_start_matches("file://").split('?').next().unwrap_or_default();
        let local = self.tree.resolve(&folder.join(path));
        let is_local =
            path.starts_with('.') || Path::new(path).is_absolute() || self.tree.files_in(&local).is_ok();
        if is_local { Source::Local(local) } else { Source::Remote(source.into()) }
    }
}

impl Evaluation<'_, '_> {
    /// The unit's own file wins over its includes, and a later include over an earlier one.
    fn unit(&mut self, own: &Rc<Scope>) -> Unit {
        let included = || own.includes.iter().rev();
        let merged = included().filter(|include| include.is_merged).map(|include| include.scope.as_ref());
        let mut unit = Unit::default();
        for scope in std::iter::once(Some(own)).chain(merged) {
            if unit.source == Source::None {
                unit.source = scope.map_or(Source::Unknown, |scope| self.source(scope));
            }
            unit.generated.extend(scope.map(|scope| self.generated(scope)).unwrap_or_default());
        }
        unit.includes = included().filter_map(|include| Some(include.scope.as_ref()?.file.clone())).collect();
        unit
    }

    fn source(&mut self, scope: &Rc<Scope>) -> Source {
        let source = scope.body.blocks_of("terraform").find_map(|block| block.body.attribute("source"));
        match source.map(|source| self.evaluate(scope, source)) {
            None | Some(Value::Null) => Source::None,
            Some(Value::Text(source)) => self.reader.locate(self.unit, &source),
            Some(_) => Source::Unknown,
        }
    }

    /// They mostly hold providers and their pins, so what can't be worked out is only left out.
    fn generated(&mut self, scope: &Rc<Scope>) -> Vec<(PathBuf, String)> {
        let mut generated = Vec::new();
        for contents in scope.body.blocks_of("generate").filter_map(|block| block.body.attribute("contents"))
        {
            let parts = if let Expression::Template(parts) = contents {
                parts
            } else {
                std::slice::from_ref(contents)
            };
            let text = parts.iter().map(|part| match part {
                Expression::Other => String::new(),
                _ => self.evaluate(scope, part).text().unwrap_or("unknown").to_owned(),
            });
            generated.push((scope.file.clone(), text.collect()));
        }
        generated
    }
}
