//! Restoring a backup of format 1: what `migrations/0002_keys.sql` does to a database, done to its rows.

use super::backup::Cell;
use super::{Result, Write};

#[derive(Default)]
pub struct Upgrade {
    /// Of the bundle that the backup holds a copy of. The counter comes before the bugs.
    edition: i64,
}

impl Upgrade {
    /// The cells as format 2 has them. A row of another shape stays as it is, and is refused later.
    pub fn cells(&mut self, table: &str, mut cells: Vec<Cell>) -> Vec<Cell> {
        match (table, cells.as_slice()) {
            ("counter", [_, _generation, Cell::Number(edition), _]) => {
                self.edition = *edition;
                cells.truncate(1);
            }
            ("bugs", [_, _, _, _, _]) => cells.push(Cell::Number(self.edition)),
            ("fixes", [_, _, _bundled, _, _]) => _ = cells.remove(2),
            _ => {}
        }
        cells
    }
}

impl Write {
    /// Drops the copy of the bundle, except under the team's edits and history.
    pub(super) async fn drop_copied_bundle(&mut self) -> Result<()> {
        let statements = "
            UPDATE bugs SET bundled = NULL
                WHERE bundled IS NOT NULL AND edits IS NULL
                AND (imported IS NOT NULL OR NOT EXISTS (SELECT 1 FROM changes WHERE bug_id = bugs.id));
            DELETE FROM bugs WHERE bundled IS NULL AND imported IS NULL AND edits IS NULL;
            UPDATE bugs SET bundled_edition = NULL WHERE bundled IS NULL;
            DELETE FROM fixes WHERE imported IS NULL";
        sqlx::raw_sql(statements).execute(&mut *self.transaction).await?;
        Ok(())
    }
}
