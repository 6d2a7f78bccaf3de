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

pub(super) fn fields(bug: Option<&Bug>) -> Map<String, Json> {
    match serde_json::to_value(bug) {
        Ok(Json::Object(fields)) => fields,
        _ => Map::new(),
    }
}

pub(super) fn difference(from: Option<&Bug>, to: &Bug) -> Map<String, Json> {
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

pub(super) fn patched(base: Option<&Bug>, patch: &Map<String, Json>) -> serde_json::Result<Bug> {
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
}
