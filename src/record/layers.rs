//! A stored bug is up to three layers: the bundled record, an imported one, and a team's edits.
//!
//! Edits lie over the other two field by field, so neither a new binary nor a new import undoes them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use utoipa::ToSchema;

use super::Bug;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Layers {
    pub bundled: Option<Bug>,
    pub imported: Option<Bug>,
    /// The fields that the team changed; `null` removes one. For a local bug, all of them.
    pub edits: Option<Map<String, Json>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Bundled,
    Imported,
    Local,
}

impl Layers {
    pub fn origin(&self) -> Origin {
        match (&self.bundled, &self.imported) {
            (Some(_), None) => Origin::Bundled,
            (Some(_), Some(imported)) if imported.unreviewed => Origin::Bundled,
            (_, Some(_)) => Origin::Imported,
            (None, None) => Origin::Local,
        }
    }

    /// The record before the team's edits. An importer's guesses only add to a bundled record.
    pub fn upstream(&self) -> Option<Bug> {
        match (&self.bundled, &self.imported) {
            (Some(bundled), Some(imported)) if imported.unreviewed => {
                let mut joined = Bug { state: imported.state, ..bundled.clone() };
                // Quotations from the thread would only repeat the workarounds that were written from it.
                let workarounds =
                    if bundled.workarounds.is_empty() { imported.workarounds.clone() } else { Vec::new() };
                joined.absorb(&Bug { workarounds, ..imported.clone() });
                Some(joined)
            }
            (bundled, imported) => imported.as_ref().or(bundled.as_ref()).cloned(),
        }
    }

    /// The record as the team sees it.
    pub fn into_effective(self) -> serde_json::Result<Option<Bug>> {
        match self {
            Self { edits: Some(ref edits), .. } => patched(self.upstream().as_ref(), edits).map(Some),
            // Nearly every bug has one layer, which needs no copying.
            Self { bundled: None, imported: only, .. } | Self { bundled: only, imported: None, .. } => {
                Ok(only)
            }
            _ => Ok(self.upstream()),
        }
    }

    /// Sets the edits so that the effective record is `wanted`.
    pub fn edit(&mut self, wanted: &Bug) {
        self.edits = Some(difference(self.upstream().as_ref(), wanted)).filter(|edits| !edits.is_empty());
    }
}

impl Bug {
    /// This record with the change from `before` to `after` taken back, and later changes kept.
    pub fn reverting(&self, before: &Self, after: &Self) -> serde_json::Result<Self> {
        let (now, was) = (fields(Some(self)), fields(Some(after)));
        let mut patch = difference(Some(after), before);
        for (field, restored) in &mut patch {
            // In a list, only the items that the change added or removed are touched.
            let items = |value: Option<&Json>| value.and_then(Json::as_array).cloned().unwrap_or_default();
            if now.get(field) != was.get(field) && now.get(field).is_some_and(Json::is_array) {
                let (old, new) = (items(Some(restored)), items(was.get(field)));
                let kept = items(now.get(field))
                    .into_iter()
                    .filter(|item| old.contains(item) || !new.contains(item));
                *restored = old.iter().filter(|item| !new.contains(item)).cloned().chain(kept).collect();
            }
        }
        patched(Some(self), &patch)
    }

    /// The names of the fields in which `other` differs.
    pub fn changed_fields(&self, other: &Self) -> Vec<String> {
        difference(Some(self), other).into_iter().map(|(field, _)| field).collect()
    }
}

fn fields(bug: Option<&Bug>) -> Map<String, Json> {
    match serde_json::to_value(bug) {
        Ok(Json::Object(fields)) => fields,
        _ => Map::new(),
    }
}

fn difference(from: Option<&Bug>, to: &Bug) -> Map<String, Json> {
    let (from, mut to) = (fields(from), fields(Some(to)));
    let removed: Vec<_> = from
        .keys()
        .filter(|field| !to.contains_key(*field))
        .map(|field| (field.clone(), Json::Null))
        .collect();
    to.retain(|field, value| from.get(field) != Some(value));
    to.extend(removed);
    to
}

fn patched(base: Option<&Bug>, patch: &Map<String, Json>) -> serde_json::Result<Bug> {
    let mut fields = fields(base);
    fields.extend(patch.clone());
    fields.retain(|_, value| !value.is_null());
    serde_json::from_value(Json::Object(fields))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bug(title: &str, summary: Option<&str>) -> Bug {
        Bug {
            summary: summary.map(Into::into),
            ..Bug::new("a-1".parse().unwrap(), "acme/a".parse().unwrap(), title.into())
        }
    }

    #[test]
    fn edits_outlive_a_new_upstream_record_field_by_field() {
        let mut layers = Layers { bundled: Some(bug("old", Some("wrong"))), ..Layers::default() };
        layers.edit(&bug("old", None));
        layers.bundled = Some(bug("new", Some("still wrong")));
        assert_eq!(layers.into_effective().unwrap(), Some(bug("new", None)));
    }

    #[test]
    fn an_unreviewed_import_adds_its_fix_to_the_reviewed_start() {
        let ranged =
            |range: &str| Bug { affected: vec![serde_json::from_str(range).unwrap()], ..bug("", None) };
        let reviewed = ranged(r#"{"introduced": "1.1.0"}"#);
        for (fixed, expected) in
            [("1.4.0", ranged(r#"{"introduced": "1.1.0", "fixed": "1.4.0"}"#)), ("1.0.0", reviewed.clone())]
        {
            let imported = Bug { unreviewed: true, ..ranged(&format!(r#"{{"fixed": "{fixed}"}}"#)) };
            let layers = Layers { bundled: Some(reviewed.clone()), imported: Some(imported), edits: None };
            assert_eq!(layers.upstream(), Some(expected));
        }
    }

    #[test]
    fn a_revert_keeps_later_changes_to_other_fields() {
        let reverted = bug("second", Some("later")).reverting(&bug("first", None), &bug("second", None));
        assert_eq!(reverted.unwrap(), bug("first", Some("later")));
    }

    #[test]
    fn a_revert_keeps_later_items_of_the_same_list() {
        let listing = |samples: &[&str]| Bug {
            samples: samples.iter().map(|it| (*it).into()).collect(),
            ..bug("", None)
        };
        assert_eq!(
            listing(&["first", "second"]).reverting(&listing(&[]), &listing(&["first"])).unwrap(),
            listing(&["second"])
        );
    }
}
