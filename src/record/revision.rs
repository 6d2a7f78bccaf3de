//! Two states of one record: how they differ, and how one change is laid over another.

use serde_json::Value as Json;

use super::Bug;
use super::layers::{difference, fields, patched};

/// What left one field and what came into it, in words. Of a list, only the items that did.
#[derive(Debug, Clone, PartialEq)]
pub struct FieldChange {
    pub field: String,
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

pub struct Reconciled {
    /// With all of the change that clashes with nothing.
    pub bug: Bug,
    /// The same, with the change winning its clashes too.
    pub overriding: Bug,
    /// The fields in which it replaces something that has since been replaced otherwise.
    pub clashes: Vec<String>,
}

/// A list that makes one statement: two editors' ranges together would say what neither did.
const RANGES: &str = "affected";

impl Bug {
    /// This record with the change from `base` to `wanted`, although it may have moved on from `base`.
    /// That is how a form is saved late and, with the two swapped, how a change is reverted.
    pub fn reconciled(&self, base: &Self, wanted: &Self) -> serde_json::Result<Reconciled> {
        self.reconciled_with_wholes(base, wanted, &[RANGES])
    }

    /// The same for taking a merge back, which brought its ranges one by one.
    pub fn reconciled_by_item(&self, base: &Self, wanted: &Self) -> serde_json::Result<Self> {
        Ok(self.reconciled_with_wholes(base, wanted, &[])?.bug)
    }

    fn reconciled_with_wholes(
        &self,
        base: &Self,
        wanted: &Self,
        wholes: &[&str],
    ) -> serde_json::Result<Reconciled> {
        let (current, original) = (Json::from(fields(Some(self))), Json::from(fields(Some(base))));
        let (mut patch, mut clashes) = (difference(Some(base), wanted), Vec::new());
        for (field, value) in &mut patch {
            let (now, was) = (&current[field], &original[field]);
            let is_clash;
            (*value, is_clash) = match wholes.contains(&field.as_str()) {
                true => (value.clone(), now != was && now != value),
                false => reconciled_value(now, was, value),
            };
            clashes.extend(is_clash.then(|| field.clone()));
        }
        let overriding = patched(Some(self), &patch)?;
        patch.retain(|field, _| !clashes.contains(field));
        Ok(Reconciled { bug: patched(Some(self), &patch)?, overriding, clashes })
    }

    /// This record with `other`'s values in some fields.
    pub fn with_fields_of(&self, other: &Self, names: &[String]) -> serde_json::Result<Self> {
        let mut patch = difference(Some(self), other);
        patch.retain(|field, _| names.contains(field));
        patched(Some(self), &patch)
    }

    pub fn fields_unlike(&self, other: &Self) -> Vec<String> {
        difference(Some(self), other).into_iter().map(|(field, _)| field).collect()
    }

    /// This record with those items of `fuller`'s lists that one of `holders` has too.
    pub fn keeping(&self, fuller: &Self, holders: &[Self]) -> serde_json::Result<Self> {
        let (own, holders): (_, Vec<_>) =
            (fields(Some(self)), holders.iter().map(|it| fields(Some(it))).collect());
        let mut patch = difference(Some(self), fuller);
        patch.retain(|_, value| value.is_array());
        for (field, value) in &mut patch {
            let is_held = |item: &&Json| holders.iter().any(|holder| items(holder.get(field)).contains(item));
            let own = items(own.get(field));
            let kept = items(Some(value)).iter().filter(|item| !own.contains(item)).filter(is_held);
            *value = own.iter().chain(kept).cloned().collect();
        }
        patched(Some(self), &patch)
    }

    pub fn changes_to(&self, later: &Self) -> Vec<FieldChange> {
        let earlier = fields(Some(self));
        let change = |(field, after): (String, Json)| {
            let (before, after) = (items(earlier.get(&field)), items(Some(&after)));
            let only_in = |ours: &[Json], theirs: &[Json]| {
                ours.iter().filter(|it| !theirs.contains(it)).map(in_words).collect()
            };
            FieldChange { removed: only_in(before, after), added: only_in(after, before), field }
        };
        difference(Some(self), later).into_iter().map(change).collect()
    }
}

/// `now` with the change from `was` to `wanted`, and whether that replaces something which has since been replaced.
fn reconciled_value(now: &Json, was: &Json, wanted: &Json) -> (Json, bool) {
    let is_blank = |value: &Json| value.is_null() || value == "";
    let is_same = |one: &Json, other: &Json| one == other || (is_blank(one) && is_blank(other));
    if is_same(now, was) || now == wanted {
        return (wanted.clone(), false);
    }
    match (now, wanted) {
        _ if is_same(was, wanted) => (now.clone(), false),
        (Json::Object(ours), Json::Object(theirs)) => {
            let members = ours
                .keys()
                .chain(theirs.keys())
                .map(|name| (name, reconciled_value(&now[name], &was[name], &wanted[name])));
            let is_clash = members.clone().any(|(_, (_, is_clash))| is_clash);
            (members.map(|(name, (value, _))| (name.clone(), value)).collect(), is_clash)
        }
        _ if [now, was, wanted].iter().any(|value| value.is_array()) => reconciled_list(now, was, wanted),
        _ => (wanted.clone(), true),
    }
}

/// `now` without the items that the change took from `was`, and with those that it added.
/// It clashes if it replaces an item that is no longer there.
fn reconciled_list(now: &Json, was: &Json, wanted: &Json) -> (Json, bool) {
    let (now, was, target) = (items(Some(now)), items(Some(was)), items(Some(wanted)));
    let is_removed = |item: &Json| was.contains(item) && !target.contains(item);
    let mut list: Vec<Json> = now.iter().filter(|item| !is_removed(item)).cloned().collect();
    let kept = list.len();
    for (at, item) in target.iter().enumerate().filter(|(_, item)| !was.contains(item) && !now.contains(item))
    {
        // What the change put last stays last; anything else goes back to where it stood.
        let is_appended = target[at..].iter().all(|later| !was.contains(later));
        list.insert(if is_appended { list.len() } else { at.min(list.len()) }, item.clone());
    }
    let is_clash = list.len() > kept && was.iter().any(|item| is_removed(item) && !now.contains(item));
    (list.into(), is_clash)
}

/// A value that is no list counts as a list of one.
fn items(value: Option<&Json>) -> &[Json] {
    match value {
        None | Some(Json::Null) => &[],
        Some(Json::Array(items)) => items,
        Some(value) => std::slice::from_ref(value),
    }
}

fn in_words(value: &Json) -> String {
    let member = |(name, value): (&String, &Json)| match name.as_str() {
        "text" => in_words(value),
        _ => format!("{}: {}", name.replace('_', " "), in_words(value)),
    };
    match value {
        Json::String(text) => text.trim_end().into(),
        Json::Bool(is_true) => if *is_true { "yes" } else { "no" }.into(),
        Json::Object(members) => members.iter().map(member).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A title, and a sample for each letter.
    fn bug(title: &str, samples: &str) -> Bug {
        let blank = Bug::new("a-1".parse().unwrap(), "acme/a".parse().unwrap(), title.into());
        Bug { samples: samples.chars().map(String::from).collect(), ..blank }
    }

    #[test]
    fn ranges_clash_as_a_whole_and_the_parts_of_a_fix_do_not() {
        let with = |field: &str, value: &str| {
            let patch = serde_json::from_str(&format!(r#"{{"{field}": {value}}}"#)).unwrap();
            patched(Some(&bug("t", "a")), &patch).unwrap()
        };
        let [ours, theirs] =
            [r#"[{"fixed": "2.0.0"}]"#, r#"[{"fixed": "3.0.0"}]"#].map(|it| with("affected", it));
        assert_eq!(ours.reconciled(&bug("t", "a"), &theirs).unwrap().clashes, ["affected"]);

        let fix = |members: &str| with("fix", &format!(r#"{{"certainty": "confirmed", {members}}}"#));
        let both = fix(r#""url": "u""#).reconciled(&bug("t", "a"), &fix(r#""evidence": "e""#)).unwrap();
        assert_eq!((both.bug, both.clashes.len()), (fix(r#""url": "u", "evidence": "e""#), 0));
    }

    #[test]
    fn a_change_is_laid_over_later_ones_unless_both_replace_the_same_thing() {
        for (base, wanted, now, expected, clash) in [
            (("t", "a"), ("u", "a"), ("t", "ab"), ("u", "ab"), ""),
            (("t", "a"), ("u", "ac"), ("v", "ab"), ("v", "abc"), "title"),
            (("t", "ab"), ("t", "b"), ("t", "abc"), ("t", "bc"), ""),
            (("t", "b"), ("t", "ab"), ("t", "bc"), ("t", "abc"), ""),
            (("t", "b"), ("t", "ab"), ("t", "abc"), ("t", "abc"), ""),
            (("t", "a"), ("t", ""), ("t", "b"), ("t", "b"), ""),
            (("t", "a"), ("t", "b"), ("t", "c"), ("t", "c"), "samples"),
        ] {
            let [base, wanted, now, expected] =
                [base, wanted, now, expected].map(|(title, samples)| bug(title, samples));
            let reconciled = now.reconciled(&base, &wanted).unwrap();
            assert_eq!((reconciled.bug, reconciled.clashes.concat()), (expected, clash.into()));
        }
    }
}
