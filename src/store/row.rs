//! A row of the `bugs` table, and the bug that it makes together with the bundle.

use std::hash::Hasher;

use fnv::FnvHasher;
use serde::de::DeserializeOwned;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, FromRow};

use super::{Engine, Result};
use crate::bundle::{Bundle, Record};
use crate::record::{Bug, BugId, Layers, Origin};
use crate::text;

#[derive(Debug, Clone)]
pub struct StoredBug {
    pub bug: Bug,
    /// Changes with the bug. It is negative where the bundle, and not a write, decides it.
    pub revision: i64,
    pub origin: Origin,
    pub is_edited: bool,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("the stored bug {id} can't be read: {cause}")]
pub struct Unreadable {
    pub id: String,
    cause: String,
}

type Decoded<T> = std::result::Result<T, Unreadable>;

/// The layers are read as bytes, so that damage to one fails its own row and not the whole query.
#[derive(Default)]
pub(super) struct Row {
    pub id: String,
    revision: i64,
    /// A copy of the bundled record, kept under the team's edits.
    pub bundled: Option<Vec<u8>>,
    bundled_edition: Option<i64>,
    pub imported: Option<Vec<u8>>,
    edits: Option<Vec<u8>>,
}

/// How many ids one statement names.
pub(super) const BATCH: usize = 500;

impl Unreadable {
    pub fn warn(&self) {
        tracing::warn!("{self}; it is skipped");
    }
}

impl FromRow<'_, AnyRow> for Row {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let (id, revision, bundled, bundled_edition, imported, edits): (Vec<u8>, _, _, _, _, _) =
            FromRow::from_row(row)?;
        Ok(Self { id: text::decode(&id).into_owned(), revision, bundled, bundled_edition, imported, edits })
    }
}

impl Row {
    /// The start of a query for rows. `edition` is where the format keeps the copy's edition.
    pub fn select(engine: Engine, edition: &str) -> String {
        let [id, bundled, imported, edits] =
            ["id", "bundled", "imported", "edits"].map(|column| engine.bytes_of(column));
        let [revision, edition] = ["revision", edition].map(|column| format!("CAST({column} AS BIGINT)"));
        format!("SELECT {id} AS id_bytes, {revision}, {bundled}, {edition}, {imported}, {edits} FROM bugs")
    }

    pub fn select_current(engine: Engine) -> String {
        Self::select(engine, "bundled_edition")
    }

    /// The rows that exist of at most [`BATCH`] ids.
    pub async fn fetch(connection: &mut AnyConnection, engine: Engine, ids: &[BugId]) -> Result<Vec<Self>> {
        let query = format!("{} WHERE id IN ({})", Self::select_current(engine), id_list(ids));
        Ok(sqlx::query_as(AssertSqlSafe(query)).persistent(false).fetch_all(connection).await?)
    }

    pub async fn fetch_one(
        connection: &mut AnyConnection,
        engine: Engine,
        id: &BugId,
    ) -> Result<Option<Self>> {
        let query = format!("{} WHERE id = $1", Self::select_current(engine));
        Ok(sqlx::query_as(AssertSqlSafe(query)).bind(id.as_str()).fetch_optional(connection).await?)
    }

    /// Stands for a bug that has no row.
    pub fn blank(id: &BugId) -> Self {
        Self { id: id.to_string(), ..Self::default() }
    }

    pub fn bug_id(&self) -> Decoded<BugId> {
        self.id.parse().map_err(|error| self.unreadable(error))
    }

    /// The bundled layer with its edition: this binary's record, unless the row's copy is newer or the only one.
    pub fn base(&self, bundle: Bundle) -> Decoded<Option<(Bug, i64)>> {
        let edition = self.bundled_edition.unwrap_or_default();
        match bundle.record(&self.bug_id()?) {
            Some(record) if edition <= Bundle::EDITION => Ok(Some((record.bug(), Bundle::EDITION))),
            _ => Ok(self.decode(self.bundled.as_deref())?.map(|copy| (copy, edition))),
        }
    }

    pub fn layers(&self, bundle: Bundle) -> Decoded<Layers> {
        Ok(Layers {
            bundled: self.base(bundle)?.map(|(bug, _)| bug),
            imported: self.decode(self.imported.as_deref())?,
            edits: self.decode(self.edits.as_deref())?,
        })
    }

    pub fn stored(&self, bundle: Bundle) -> Decoded<Option<StoredBug>> {
        let layers = in_view(self.layers(bundle)?, bundle);
        let (origin, is_edited) = (layers.origin(), layers.edits.is_some());
        let bug = layers.into_effective().map_err(|error| self.unreadable(error))?;
        Ok(bug.map(|bug| StoredBug { bug, revision: self.revision_with(bundle), origin, is_edited }))
    }

    /// A new binary's record can change the bug without a write.
    fn revision_with(&self, bundle: Bundle) -> i64 {
        match self.bug_id().ok().and_then(|id| bundle.record(&id)) {
            Some(record) if self.bundled.as_deref() != Some(record.json.as_bytes()) => {
                content_revision(record, self.revision)
            }
            _ => self.revision,
        }
    }

    pub fn bug(&self, bundle: Bundle) -> Decoded<Option<Bug>> {
        Ok(self.stored(bundle)?.map(|stored| stored.bug))
    }

    /// The bug that the row makes by itself, whichever binary reads it.
    pub fn own_bug(&self) -> Decoded<Option<Bug>> {
        self.layers(Bundle::new(false))?.into_effective().map_err(|error| self.unreadable(error))
    }

    fn decode<T: DeserializeOwned>(&self, layer: Option<&[u8]>) -> Decoded<Option<T>> {
        layer.map(serde_json::from_slice).transpose().map_err(|error| self.unreadable(error))
    }

    fn unreadable(&self, cause: impl ToString) -> Unreadable {
        Unreadable { id: self.id.clone(), cause: cause.to_string() }
    }
}

impl From<Record> for StoredBug {
    fn from(record: Record) -> Self {
        Self {
            bug: record.bug(),
            revision: content_revision(record, 0),
            origin: Origin::Bundled,
            is_edited: false,
        }
    }
}

/// Negative, so that it is never a write's.
fn content_revision(record: Record, written: i64) -> i64 {
    let mut content = FnvHasher::default();
    content.write(record.json.as_bytes());
    content.write(&written.to_le_bytes());
    content.finish().cast_signed() | i64::MIN
}

/// With the bundle switched off, a copy of a bundled record shows only under a team's edits.
pub(super) fn in_view(layers: Layers, bundle: Bundle) -> Layers {
    Layers { bundled: layers.bundled.filter(|_| bundle.is_used() || layers.edits.is_some()), ..layers }
}

/// Ids as SQL. They need no escaping, since an id has only letters, digits and `-_.`.
pub(super) fn id_list(ids: &[BugId]) -> String {
    ids.iter().map(|id| format!("'{id}'")).collect::<Vec<_>>().join(", ")
}
