//! Finds the leaves at which two values differ.

use std::collections::HashMap;

use super::{Leaf, Value};
use crate::terraform::{AttributePath, Step};

/// Pairing compares every removed element with every added one, so past this many it goes by their order.
const MOST_PAIRED: usize = 50;

/// `forcing` are the paths that force a replacement, with whatever lies below them.
pub fn leaves(before: &Value, after: &Value, forcing: &[AttributePath]) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    compare(before, after, &mut AttributePath::default(), &mut leaves);
    let mut distinct: Vec<&AttributePath> = forcing.iter().collect();
    distinct.dedup();
    for path in distinct.into_iter().take(MOST_PAIRED) {
        let is_there = |leaf: &Leaf| names(&leaf.path).zip(names(path)).all(|(ours, theirs)| ours == theirs);
        // In a block that forces, what only becomes unknown follows from what changes.
        let has_known = leaves.iter().any(|leaf| is_there(leaf) && !leaf.after.is_unknown());
        for leaf in leaves.iter_mut().filter(|leaf| is_there(leaf)) {
            leaf.forces_replacement |= !has_known || !leaf.after.is_unknown();
        }
    }
    leaves
}

fn names(path: &AttributePath) -> impl Iterator<Item = &Step> {
    path.0.iter().filter(|step| **step != Step::Element)
}

fn compare(before: &Value, after: &Value, path: &mut AttributePath, leaves: &mut Vec<Leaf>) {
    match (before, after) {
        _ if before == after => {}
        (Value::Object(old), Value::Object(new)) => {
            let [old_members, new_members] = [old, new]
                .map(|members| members.iter().map(|(name, it)| (name, it)).collect::<HashMap<_, _>>());
            let added = new.iter().filter(|(name, _)| !old_members.contains_key(name));
            for (name, _) in old.iter().chain(added) {
                let [before, after] = [&old_members, &new_members]
                    .map(|members| members.get(name).copied().unwrap_or(&Value::Null));
                path.0.push(name.clone());
                compare(before, after, path, leaves);
                path.0.pop();
            }
        }
        (Value::List(old), Value::List(new))
            if old.iter().chain(new).all(|it| matches!(it, Value::Object(_))) =>
        {
            compare_objects(old, new, path, leaves);
        }
        _ => leaves.push(leaf(path, before.clone(), after.clone())),
    }
}

/// A set shows a change to one element as its removal and an addition, so those are paired first.
fn compare_objects(old: &[Value], new: &[Value], path: &mut AttributePath, leaves: &mut Vec<Leaf>) {
    let (removed, mut added) = (without(old, new), without(new, old));
    if removed.is_empty() && added.is_empty() {
        return leaves.push(leaf(path, Value::List(old.into()), Value::List(new.into())));
    }
    let mut unpaired = Vec::new();
    added.reverse();
    for before in removed {
        let nearest =
            added.iter().enumerate().rev().take(MOST_PAIRED).min_by_key(|(_, after)| distance(before, after));
        match nearest.map(|(at, _)| at) {
            Some(at) => {
                let start = leaves.len();
                path.0.push(Step::Element);
                compare(before, added.remove(at), path, leaves);
                path.0.pop();
                drop_noise(leaves, start);
            }
            None => unpaired.push(before.clone()),
        }
    }
    let added: Vec<Value> = added.into_iter().rev().cloned().collect();
    if !unpaired.is_empty() {
        leaves.push(leaf(path, Value::List(unpaired), Value::Null));
    } else if !added.is_empty() {
        leaves.push(leaf(path, Value::Null, Value::List(added)));
    }
}

/// The removed side of a pair lists every zero value that the added side leaves out.
fn drop_noise(leaves: &mut Vec<Leaf>, start: usize) {
    let is_noise = |leaf: &Leaf| leaf.before.is_zero() && leaf.after == Value::Null;
    if leaves[start..].iter().any(|leaf| !is_noise(leaf) && !leaf.after.is_unknown()) {
        leaves.extract_if(start.., |leaf| is_noise(leaf)).for_each(drop);
    }
}

/// The elements of `all` that `others` lacks, each as often as it does.
fn without<'a>(all: &'a [Value], others: &[Value]) -> Vec<&'a Value> {
    let mut left: HashMap<&Value, usize> = HashMap::new();
    others.iter().for_each(|other| *left.entry(other).or_default() += 1);
    let is_lacking = |element: &&Value| match left.get_mut(*element) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    all.iter().filter(is_lacking).collect()
}

/// Lower for objects that have more members in common.
fn distance(before: &Value, after: &Value) -> isize {
    let Value::Object(members) = before else { return 0 };
    let points = |(name, member): &(Step, Value)| {
        after.member(name).map_or(0, |other| if other == member { -3 } else { -1 })
    };
    members.iter().take(MOST_PAIRED).map(points).sum()
}

fn leaf(path: &AttributePath, before: Value, after: Value) -> Leaf {
    Leaf { path: path.clone(), before, after, forces_replacement: false }
}
