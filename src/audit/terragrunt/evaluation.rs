//! Evaluates a unit's expressions. Locals and other files are worked out only when they are asked for.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Terragrunt;
use crate::audit::paths::tidy;
use crate::terraform::hcl::{Block, Body, Expression};

/// A stack writes it beside each unit.
const VALUES_FILE: &str = "terragrunt.values.hcl";
/// What one unit may cost, in bytes of text made. Locals can double a text with every line.
const BUDGET: usize = 4 << 20;
const COST_OF_A_STEP: usize = 400;
const DEEPEST: usize = 128;

#[derive(Clone)]
pub enum Value {
    /// Terragrunt would know it.
    Unknown,
    /// Terragrunt would fail on it, which `try` can catch.
    Failed,
    Null,
    Bool(bool),
    Text(Rc<str>),
    List(Rc<[Self]>),
    Object(Rc<BTreeMap<String, Self>>),
    /// What `read_terragrunt_config` or an include gives.
    File(Rc<Scope>),
    Locals(Rc<Scope>),
}

/// A file, as one unit sees it.
pub struct Scope {
    pub body: Rc<Body>,
    pub file: PathBuf,
    /// Where its relative paths start. For an included file that is the folder of the one which includes it.
    pub folder: PathBuf,
    pub includes: Vec<Include>,
    locals: RefCell<HashMap<String, Value>>,
}

pub struct Include {
    pub name: String,
    /// `None` if it can't be found or read.
    pub scope: Option<Rc<Scope>>,
    pub is_merged: bool,
}

pub struct Evaluation<'a, 'tree> {
    pub reader: &'a mut Terragrunt<'tree>,
    pub unit: &'a Path,
    pub problems: Vec<String>,
    /// Those that were read.
    pub files: Vec<PathBuf>,
    spent: usize,
    depth: usize,
}

impl Value {
    pub fn of_text(text: impl AsRef<str>) -> Self {
        Self::Text(text.as_ref().into())
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Bool(is_true) => Some(if *is_true { "true" } else { "false" }),
            _ => None,
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::List(items) => items.len(),
            Self::Object(members) => members.len(),
            _ => 0,
        }
    }
}

impl Scope {
    fn new(body: &Rc<Body>, file: &Path, folder: &Path, includes: Vec<Include>) -> Rc<Self> {
        Rc::new(Self {
            body: Rc::clone(body),
            file: file.into(),
            folder: folder.into(),
            includes,
            locals: RefCell::default(),
        })
    }

    fn locals(&self) -> impl Iterator<Item = &(String, Expression)> {
        self.body.blocks_of("locals").flat_map(|block| &block.body.attributes)
    }
}

impl<'a, 'tree> Evaluation<'a, 'tree> {
    pub fn new(reader: &'a mut Terragrunt<'tree>, unit: &'a Path) -> Self {
        Self { reader, unit, problems: Vec::new(), files: Vec::new(), spent: 0, depth: 0 }
    }

    /// A file with its includes, which can't include anything in turn.
    pub fn open(&mut self, file: &Path) -> Option<Rc<Scope>> {
        let (body, folder) = (self.parse(file)?, file.parent()?);
        let alone = Scope::new(&body, file, folder, Vec::new());
        let includes = body.blocks_of("include").map(|block| self.include(&alone, block)).collect();
        Some(Scope::new(&body, file, folder, includes))
    }

    fn include(&mut self, scope: &Rc<Scope>, block: &Block) -> Include {
        let path = block.body.attribute("path").map(|path| self.evaluate(scope, path));
        let file = path.as_ref().and_then(Value::text).map(|path| tidy(&scope.folder.join(path)));
        Include {
            name: block.labels.first().cloned().unwrap_or_default(),
            scope: file
                .and_then(|file| Some(Scope::new(&self.parse(&file)?, &file, &scope.folder, Vec::new()))),
            is_merged: block.body.attribute("merge_strategy").and_then(Expression::as_text)
                != Some("no_merge"),
        }
    }

    fn parse(&mut self, file: &Path) -> Option<Rc<Body>> {
        self.files.push(file.into());
        self.reader.parse(file).map_err(|problem| self.problems.push(problem)).ok()
    }

    pub fn evaluate(&mut self, scope: &Rc<Scope>, expression: &Expression) -> Value {
        self.spent += COST_OF_A_STEP;
        if self.spent > BUDGET || self.depth == DEEPEST {
            return Value::Unknown;
        }
        self.depth += 1;
        let value = self.value_of(scope, expression).unwrap_or(Value::Unknown);
        self.depth -= 1;
        self.spent += value.size();
        value
    }

    fn value_of(&mut self, scope: &Rc<Scope>, expression: &Expression) -> Option<Value> {
        Some(match expression {
            Expression::Null => Value::Null,
            Expression::Bool(is_true) => Value::Bool(*is_true),
            Expression::Text(text) => Value::of_text(text),
            Expression::Template(parts) => match &self.each(scope, parts)[..] {
                [only] => only.clone(),
                parts => Value::of_text(parts.iter().map(Value::text).collect::<Option<String>>()?),
            },
            Expression::Variable(name) => self.variable(scope, name)?,
            Expression::Traversal(start, steps) => {
                let mut value = self.evaluate(scope, start);
                for step in self.each(scope, steps) {
                    value = self.member(&value, step.text()?);
                }
                value
            }
            Expression::Call(name, arguments) => {
                let arguments = self.each(scope, arguments);
                self.call(scope, name, &arguments)?
            }
            Expression::List(items) => Value::List(self.each(scope, items).into()),
            Expression::Object(members) => {
                let mut object = BTreeMap::new();
                for (key, value) in members {
                    object.insert(self.evaluate(scope, key).text()?.into(), self.evaluate(scope, value));
                }
                Value::Object(object.into())
            }
            Expression::Equal(sides) => match &self.each(scope, &sides[..])[..] {
                [Value::Null, Value::Null] => Value::Bool(true),
                [Value::Null, Value::Text(_)] | [Value::Text(_), Value::Null] => Value::Bool(false),
                sides => Value::Bool(sides[0].text()? == sides[1].text()?),
            },
            Expression::Not(condition) => Value::Bool(!self.holds(scope, condition)?),
            Expression::Any(conditions) => Value::Bool(self.is_any(scope, conditions, true)?),
            Expression::All(conditions) => Value::Bool(!self.is_any(scope, conditions, false)?),
            Expression::Conditional(parts) => {
                let [condition, then, otherwise] = &**parts;
                let chosen = if self.holds(scope, condition)? { then } else { otherwise };
                self.evaluate(scope, chosen)
            }
            Expression::Other => return None,
        })
    }

    fn each(&mut self, scope: &Rc<Scope>, expressions: &[Expression]) -> Vec<Value> {
        expressions.iter().map(|expression| self.evaluate(scope, expression)).collect()
    }

    fn holds(&mut self, scope: &Rc<Scope>, condition: &Expression) -> Option<bool> {
        self.evaluate(scope, condition).text()?.parse().ok()
    }

    /// One that is known to be `wanted` settles it, whatever the others are.
    fn is_any(&mut self, scope: &Rc<Scope>, conditions: &[Expression], wanted: bool) -> Option<bool> {
        let outcomes: Vec<_> = conditions.iter().map(|condition| self.holds(scope, condition)).collect();
        if outcomes.contains(&Some(wanted)) {
            Some(true)
        } else {
            (!outcomes.contains(&None)).then_some(false)
        }
    }

    fn variable(&mut self, scope: &Rc<Scope>, name: &str) -> Option<Value> {
        let exposed = |include: &Include| include.scope.clone().map_or(Value::Unknown, Value::File);
        Some(match (name, &scope.includes[..]) {
            ("local", _) => Value::Locals(Rc::clone(scope)),
            ("include", [only]) if only.name.is_empty() => exposed(only),
            ("include", all) => {
                Value::Object(Rc::new(all.iter().map(|it| (it.name.clone(), exposed(it))).collect()))
            }
            ("values", _) if self.reader.tree.has(&self.unit.join(VALUES_FILE)) => {
                Value::File(self.open(&self.unit.join(VALUES_FILE))?)
            }
            ("values", _) => Value::Failed,
            _ => return None,
        })
    }

    pub fn member(&mut self, value: &Value, name: &str) -> Value {
        let found = match value {
            Value::Unknown => return Value::Unknown,
            Value::List(items) => name.parse().ok().and_then(|at: usize| items.get(at).cloned()),
            Value::Object(members) => members.get(name).cloned(),
            Value::Locals(scope) => self.local(scope, name),
            Value::File(scope) if name == "locals" => Some(Value::Locals(Rc::clone(scope))),
            Value::File(scope) if scope.body.blocks_of(name).next().is_some() => Some(Value::Unknown),
            Value::File(scope) => scope.body.attribute(name).map(|value| self.evaluate(scope, value)),
            _ => None,
        };
        found.unwrap_or(Value::Failed)
    }

    pub fn members(&mut self, value: &Value) -> Option<BTreeMap<String, Value>> {
        match value {
            Value::Null => Some(BTreeMap::new()),
            Value::Object(members) => Some((**members).clone()),
            Value::Locals(scope) => {
                scope.locals().map(|(name, _)| Some((name.clone(), self.local(scope, name)?))).collect()
            }
            _ => None,
        }
    }

    fn local(&mut self, scope: &Rc<Scope>, name: &str) -> Option<Value> {
        if let Some(known) = scope.locals.borrow().get(name) {
            return Some(known.clone());
        }
        let (_, expression) = scope.locals().find(|(given, _)| given == name)?;
        // One that refers to itself finds this.
        scope.locals.borrow_mut().insert(name.into(), Value::Unknown);
        let value = self.evaluate(scope, expression);
        scope.locals.borrow_mut().insert(name.into(), value.clone());
        Some(value)
    }
}
