//! Who changed a bug, when, and from what.
//!
//! Only a bug's newest change holds a whole record. Every other is a [`delta`] from the one after it,
//! so history grows with the changes and not with the record. Older formats have whole records throughout.

use jiff::Timestamp;
use sqlx::AnyExecutor;

use super::{InTime, Result, Store, Write, delta, now, time};
use crate::record::{Bug, BugId};

#[derive(Debug, Clone)]
pub struct Change {
    pub revision: i64,
    pub author: String,
    pub at: Timestamp,
    pub action: String,
    /// The record before and after, as JSON; `None` for the change that made it.
    pub(super) texts: Option<[String; 2]>,
}

/// A bug's changes, newest first. Each is put together only as it is reached.
#[derive(Clone)]
pub struct History {
    rows: std::vec::IntoIter<Row>,
    /// The record before the change that was given last.
    later: String,
}

type Row = (i64, String, i64, String, Option<String>, Option<String>);

impl Change {
    /// The record before and after; `None` for the change that made it.
    pub fn records(&self) -> Result<Option<(Bug, Bug)>> {
        let Some([before, after]) = &self.texts else { return Ok(None) };
        Ok(Some((serde_json::from_str(before)?, serde_json::from_str(after)?)))
    }

    pub fn size(&self) -> usize {
        self.texts.iter().flatten().map(String::len).sum()
    }
}

impl History {
    async fn of(executor: impl AnyExecutor<'_>, id: &BugId) -> Result<Self> {
        let query = sqlx::query_as(
            "SELECT revision, author, made_at, action, old_record, new_record FROM changes WHERE bug_id = $1 ORDER BY revision DESC",
        );
        Ok(Self {
            rows: query.bind(id.as_str()).fetch_all(executor).await?.into_iter(),
            later: String::new(),
        })
    }

    fn whole(&mut self, (old, new): (String, String)) -> Result<[String; 2]> {
        let after = delta::applied(&self.later, &new)?;
        self.later = delta::applied(&after, &old)?;
        Ok([self.later.clone(), after])
    }

    pub fn change(mut self, revision: i64) -> Result<Option<Change>> {
        self.find(|change| change.as_ref().is_ok_and(|it| it.revision == revision) || change.is_err())
            .transpose()
    }
}

impl Iterator for History {
    type Item = Result<Change>;

    fn next(&mut self) -> Option<Self::Item> {
        let (revision, author, at, action, old, new) = self.rows.next()?;
        let texts = old.zip(new).map(|stored| self.whole(stored)).transpose();
        Some(texts.map(|texts| Change { revision, author, at: time(at), action, texts }))
    }
}

impl Store {
    pub async fn history(&self, id: &BugId) -> Result<History> {
        History::of(&self.pool, id).in_time().await
    }
}

impl Write {
    pub async fn history(&mut self, id: &BugId) -> Result<History> {
        History::of(&mut *self.transaction, id).await
    }

    /// The bugs that one write changed.
    pub async fn changed_in(&mut self, revision: i64) -> Result<Vec<BugId>> {
        let query = sqlx::query_scalar("SELECT bug_id FROM changes WHERE revision = $1").bind(revision);
        let ids: Vec<String> = query.fetch_all(&mut *self.transaction).await?;
        ids.iter().map(|id| super::parsed(id)).collect()
    }

    pub(super) async fn log(
        &mut self,
        id: &BugId,
        author: &str,
        action: &str,
        records: Option<(&Bug, &Bug)>,
    ) -> Result<()> {
        let mut texts = records.map(|(before, after)| [before.to_json(), after.to_json()]);
        if let Some([before, _]) = &mut texts {
            self.make_way(id, before).await?;
        }
        let [old, new] = stored_form(texts, None);
        sqlx::query(
            "INSERT INTO changes (bug_id, revision, author, made_at, action, old_record, new_record) VALUES ($1, $2, $3, $4, $5, $6, $7)
             ON CONFLICT (bug_id, revision) DO UPDATE SET old_record = $6, new_record = $7 WHERE changes.new_record IS NOT NULL",
        )
        .bind(id.as_str())
        .bind(self.revision)
        .bind(author)
        .bind(now())
        .bind(action)
        .bind(old)
        .bind(new)
        .execute(&mut *self.transaction)
        .await?;
        Ok(())
    }

    /// Turns the newest change into a delta from `before`. If it is this write's own, the two become one.
    async fn make_way(&mut self, id: &BugId, before: &mut String) -> Result<()> {
        let newest = sqlx::query_as(
            "SELECT revision, old_record, new_record FROM changes WHERE bug_id = $1 AND new_record IS NOT NULL ORDER BY revision DESC LIMIT 1",
        );
        let newest: Option<(i64, String, String)> =
            newest.bind(id.as_str()).fetch_optional(&mut *self.transaction).await?;
        match newest {
            Some((revision, old, new)) if revision == self.revision => *before = delta::applied(&new, &old)?,
            Some((revision, old, new)) => {
                let texts = [delta::applied(&new, &old)?, new];
                self.rewrite(id, revision, stored_form(Some(texts), Some(before))).await?;
            }
            None => {}
        }
        Ok(())
    }

    pub(super) async fn rewrite(
        &mut self,
        id: &BugId,
        revision: i64,
        [old, new]: [Option<String>; 2],
    ) -> Result<()> {
        let update = sqlx::query(
            "UPDATE changes SET old_record = $1, new_record = $2 WHERE bug_id = $3 AND revision = $4",
        );
        update.bind(old).bind(new).bind(id.as_str()).bind(revision).execute(&mut *self.transaction).await?;
        Ok(())
    }
}

/// `later` is the record before the next change, if there is one.
pub(super) fn stored_form(texts: Option<[String; 2]>, later: Option<&str>) -> [Option<String>; 2] {
    let Some([before, after]) = texts else { return [None, None] };
    let old = delta::between(&after, &before);
    [Some(old), Some(later.map_or_else(|| after.clone(), |later| delta::between(later, &after)))]
}
