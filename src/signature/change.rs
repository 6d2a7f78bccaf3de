//! The changes of a plan: folded, without the user's names and values, and printed as a sample.

use std::collections::HashMap;
use std::fmt::Write;

use super::anonymous::{NEUTRAL_KEY, schema_depth};
use super::{Family, Place, Resemblance, Signature, Symptom};
use crate::diagnostic::Kind;
use crate::diagnostic::words::Rank;
use crate::plan::{Change, ChangeAction, Leaf, Value};
use crate::terraform::go_string::quote;
use crate::terraform::{AttributePath, Mode, Step};

/// Distinct changes past this are only counted.
const MOST_CHANGES: usize = 500;
const MOST_ADDRESSES: usize = 200;
/// A change with more causes than this is somebody's work, so the rest are not looked at.
const MOST_CAUSES: usize = 8;

const DOCUMENTS: [&str; 2] = ["\"{a}\"", "\"{b}\""];

/// What one attribute goes from and to.
#[derive(Debug, Clone, PartialEq)]
pub struct Transition {
    pub symptom: Symptom,
    pub path: AttributePath,
    /// With neutral values, as in `"a" -> null`.
    pub phrase: Box<str>,
    pub resemblance: Option<Resemblance>,
}

/// All the changes of a plan that have one resource type, action and set of paths.
#[derive(Debug)]
pub struct ChangeFinding {
    /// The first of them, unless a later one is more telling.
    pub change: Change,
    /// One for each of its causes, in their order.
    pub signatures: Vec<Signature>,
    pub count: usize,
    pub addresses: Vec<String>,
    pub units: Vec<String>,
}

#[derive(Default)]
pub(super) struct Changes {
    findings: Vec<ChangeFinding>,
    places: HashMap<(Option<String>, ChangeAction, Vec<String>), usize>,
    omitted: usize,
}

impl Transition {
    /// Whether it is some edit to JSON or to a script, of which nothing else is kept.
    pub(super) fn edits_a_document(&self) -> bool {
        DOCUMENTS.iter().all(|document| self.phrase.contains(document))
    }
}

impl Changes {
    pub fn add(&mut self, change: Change, unit: &str) {
        let resource_type = change.resource.as_ref().map(|resource| resource.resource_type.clone());
        let mut paths = paths(change.changed());
        paths.sort();
        let address = change.resource.as_ref().and_then(|resource| resource.text.clone());
        let key = (resource_type, change.action, paths);
        let finding = match self.places.get(&key) {
            Some(place) => &mut self.findings[*place],
            // A flood of plain updates must not push out what matters.
            None if self.findings.len() >= MOST_CHANGES * if is_plain_update(&change) { 1 } else { 2 } => {
                self.omitted += 1;
                return;
            }
            None => {
                self.places.insert(key, self.findings.len());
                return self.findings.push(ChangeFinding::new(change, address, unit));
            }
        };
        finding.count += 1;
        finding.addresses.extend(address.filter(|_| finding.addresses.len() < MOST_ADDRESSES));
        if finding.units.len() < MOST_ADDRESSES && finding.units.iter().all(|known| known != unit) {
            finding.units.push(unit.into());
        }
        if !finding.has_resemblance() && causes(&change).into_iter().any(is_telltale) {
            (finding.signatures, finding.change) = (signatures(&change), change);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.findings.is_empty()
    }

    /// Replacements first, and how many changes were left out.
    pub fn finish(mut self) -> (Vec<ChangeFinding>, usize) {
        // Beside whole resources, loose lines are mostly the rest of one of them. A replacement is never dropped.
        if self.findings.iter().any(|finding| finding.change.resource.is_some()) {
            self.findings
                .retain(|it| it.change.resource.is_some() || it.change.action == ChangeAction::Replace);
        }
        self.findings.sort_by_key(|finding| finding.change.action);
        (self.findings, self.omitted)
    }
}

/// Each once. They stop at a map, whose keys may be the user's.
pub fn paths<'a>(leaves: impl Iterator<Item = &'a Leaf>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let path = |leaf: &Leaf| {
        let last = leaf.path.0.iter().rposition(|step| matches!(step, Step::Attribute(_)));
        leaf.path.clone().truncated(last.map_or(0, |last| last + 1)).masked()
    };
    leaves.map(path).filter(|path| !path.is_empty() && seen.insert(path.clone())).collect()
}

impl ChangeFinding {
    fn new(change: Change, address: Option<String>, unit: &str) -> Self {
        Self {
            signatures: signatures(&change),
            change,
            count: 1,
            addresses: address.into_iter().collect(),
            units: vec![unit.into()],
        }
    }

    pub fn symptom(&self) -> Symptom {
        symptom_of(&self.change)
    }

    pub fn resource_type(&self) -> Option<&str> {
        self.change.resource.as_ref().map(|resource| &*resource.resource_type)
    }

    /// Those that its signatures are of.
    pub fn causes(&self) -> Vec<&Leaf> {
        causes(&self.change)
    }

    fn has_resemblance(&self) -> bool {
        self.transitions().any(|transition| transition.resemblance.is_some())
    }

    /// The signature that says most of it.
    pub fn main_signature(&self) -> Option<&Signature> {
        let is_telltale =
            |signature: &Signature| signature.transition().is_some_and(|it| it.resemblance.is_some());
        self.signatures.iter().min_by_key(|signature| (!is_telltale(signature), !signature.is_distinctive()))
    }

    /// A plan that has the same signatures, and nothing else.
    pub fn scrubbed(&self) -> String {
        let mut transitions: Vec<(&[Step], &Transition)> = Vec::new();
        for transition in self.transitions() {
            if transitions.iter().all(|(known, _)| {
                !known.starts_with(&transition.path.0) && !transition.path.0.starts_with(known)
            }) {
                transitions.push((&transition.path.0, transition));
            }
        }
        // Those of one block must follow each other.
        transitions.sort_by_cached_key(|(_, transition)| transition.path.to_string());
        let mut body = String::new();
        print(&transitions, 6, &mut body);
        let Some(name) = self.resource_type() else { return body };
        let (heading, mark) = match self.change.action {
            ChangeAction::Replace => ("must be replaced", "-/+"),
            ChangeAction::Update => ("will be updated in-place", "  ~"),
        };
        format!(
            "  # {name}.example {heading}\n{mark} resource {} \"example\" {{\n{body}    }}\n",
            quote(name)
        )
    }

    fn transitions(&self) -> impl Iterator<Item = &Transition> {
        self.signatures.iter().filter_map(Signature::transition)
    }
}

fn is_telltale(leaf: &Leaf) -> bool {
    Resemblance::between(&leaf.before, &leaf.after).is_some()
}

fn is_plain_update(change: &Change) -> bool {
    change.action == ChangeAction::Update && !causes(change).into_iter().any(is_telltale)
}

/// The telltale ones first. Beside a real change, an empty value that comes or goes is only noise.
fn causes(change: &Change) -> Vec<&Leaf> {
    let is_noise = |leaf: &&Leaf| is_telltale(leaf) && [&leaf.before, &leaf.after].contains(&&Value::Null);
    let mut causes = change.causes();
    if !causes.iter().all(is_noise) {
        causes.retain(|leaf| !is_noise(leaf));
    }
    causes.sort_by_cached_key(|leaf| !is_telltale(leaf));
    causes.truncate(MOST_CAUSES);
    causes
}

fn symptom_of(change: &Change) -> Symptom {
    match change.action {
        ChangeAction::Replace => Symptom::ForcedReplacement,
        ChangeAction::Update => Symptom::PerpetualDiff,
    }
}

fn signatures(change: &Change) -> Vec<Signature> {
    let resource_type = change.resource.as_ref().map(|resource| &*resource.resource_type);
    let signature = |leaf: &Leaf| {
        let resemblance = Resemblance::between(&leaf.before, &leaf.after);
        let [before, after] = resemblance
            .map_or_else(|| [neutral(&leaf.before, 0), neutral(&leaf.after, 1)], Resemblance::example);
        let path = neutral_path(&leaf.path, resource_type.unwrap_or_default());
        Signature {
            kind: Kind::Other,
            provider: change.provider.clone(),
            place: resource_type.map_or(Place::Unknown, |name| Place::Resource(Mode::Managed, name.into())),
            family: Family::Change(Transition {
                symptom: symptom_of(change),
                path,
                phrase: format!("{before} -> {after}").into(),
                resemblance,
            }),
        }
    };
    causes(change).into_iter().map(signature).collect()
}

/// A text plan and a JSON one show a string or a collection in different detail, so all of those are alike.
fn neutral(value: &Value, side: usize) -> &'static str {
    match value {
        Value::Null => "null",
        unknown if unknown.is_unknown() => "(known after apply)",
        empty if empty.is_empty() => "\"\"",
        Value::Bool(true) => "true",
        Value::Bool(false) => "false",
        zero if zero.is_zero() => "0",
        Value::Number(_) => ["1", "2"][side],
        Value::Document(_) => DOCUMENTS[side],
        Value::String(text) if text.starts_with(['{', '[']) || text.contains('\n') => DOCUMENTS[side],
        _ => ["\"a\"", "\"b\""][side],
    }
}

/// Without the keys that are not made of ordinary words, in a map or below a dynamic attribute.
fn neutral_path(path: &AttributePath, resource_type: &str) -> AttributePath {
    let depth = schema_depth(path, resource_type);
    let mut neutral = path.without_user_keys();
    let is_users = |(at, step): (usize, &Step)| match step {
        Step::Key(name) => name.is_empty() || Rank::of_identifier(name) == Rank::Other,
        Step::Attribute(name) => at >= depth && Rank::of_identifier(name) == Rank::Other,
        Step::Element => false,
    };
    if let Some(at) = neutral.0.iter().enumerate().position(is_users) {
        neutral.0.splice(at.., [Step::Element]);
    }
    neutral.0.dedup_by(|one, other| *one == Step::Element && *other == Step::Element);
    neutral
}

/// Each transition comes with the steps of its path that are still to be printed.
fn print(transitions: &[(&[Step], &Transition)], indentation: usize, out: &mut String) {
    let margin = " ".repeat(indentation);
    for alike in transitions.chunk_by(|(one, _), (other, _)| one.first() == other.first()) {
        let (steps, transition) = alike[0];
        let name = match steps.first() {
            Some(Step::Attribute(name)) => name.to_string(),
            Some(Step::Key(key)) => quote(key),
            Some(Step::Element) => quote(NEUTRAL_KEY),
            None => continue,
        };
        let (opening, printed) = match steps {
            [_] => {
                let forces = if transition.symptom == Symptom::ForcedReplacement {
                    " # forces replacement"
                } else {
                    ""
                };
                _ = writeln!(out, "{margin}~ {name} = {}{forces}", transition.phrase);
                continue;
            }
            [Step::Attribute(_), Step::Element, _, ..] => ("{", 2),
            _ => ("= {", 1),
        };
        let below: Vec<_> = alike
            .iter()
            .filter_map(|(steps, transition)| Some((steps.get(printed..)?, *transition)))
            .collect();
        _ = writeln!(out, "{margin}~ {name} {opening}");
        print(&below, indentation + 4, out);
        _ = writeln!(out, "{margin}  }}");
    }
}
