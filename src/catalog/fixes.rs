//! One provider's fixes. They stay text, and only the rows that a question touches are parsed.

use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::bundle::Bundle;
use crate::record::{Directory, Fix, FixTable, Reach};
use crate::store::ImportedFixes;
use crate::terraform::{Provider, Version};

pub struct ProviderFixes {
    provider: Provider,
    bundled: Option<&'static str>,
    imported: Option<ImportedFixes>,
    /// The web address that the fixes' numbers belong to.
    repository: Option<String>,
    unbundled: Option<[Version; 2]>,
}

/// Which of a provider's releases are on record. Of the others, silence says nothing.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Coverage {
    pub up_to: Option<Version>,
    #[schema(value_type = Option<String>, format = Date)]
    pub released: Option<Date>,
    /// The first and last of a run of releases that are not on record.
    #[schema(value_type = Option<Vec<String>>)]
    pub missing: Option<[Version; 2]>,
}

impl Coverage {
    /// `releases up to 6.2.0, of 2025-07-02, but not 5.1.0 to 5.9.0`; `None` if none is on record.
    pub fn in_words(&self) -> Option<String> {
        let released = self.released.map(|date| format!(", of {date}")).unwrap_or_default();
        let missing = self.missing.as_ref().map(|[first, last]| format!(", but not {first} to {last}"));
        Some(format!("releases up to {}{released}{}", self.up_to.as_ref()?, missing.unwrap_or_default()))
    }

    pub fn ends_before(&self, version: &Version) -> bool {
        self.up_to.as_ref().is_some_and(|up_to| up_to < version)
    }
}

impl ProviderFixes {
    pub fn new(
        provider: &Provider,
        bundle: Bundle,
        imported: Option<ImportedFixes>,
        directory: &Directory,
    ) -> Self {
        let mut fixes = Self {
            provider: provider.clone(),
            bundled: bundle.fixes_of(provider),
            imported,
            repository: None,
            unbundled: directory.missing_releases(provider).cloned(),
        };
        let stated = fixes.tables().filter_map(FixTable::repository).last();
        fixes.repository = stated.or_else(|| directory.repository(provider)).map(Into::into);
        fixes
    }

    pub fn is_on_record(&self) -> bool {
        self.tables().next().is_some()
    }

    pub fn imported_at(&self) -> Option<Timestamp> {
        self.imported.as_ref()?.imported_at
    }

    pub fn count(&self) -> usize {
        self.tables().flat_map(FixTable::rows).collect::<BTreeSet<_>>().len()
    }

    /// Oldest first.
    pub fn all(&self) -> BTreeSet<Fix> {
        self.parsed(self.tables().flat_map(FixTable::rows)).collect()
    }

    /// Oldest first.
    pub fn touching(&self, resource_type: &str) -> BTreeSet<Fix> {
        let rows = self.tables().flat_map(|table| table.rows_naming(resource_type));
        self.parsed(rows).filter(|fix| fix.touches(resource_type)).collect()
    }

    /// Oldest first, and once each: a changelog and the history often tell of the same fix.
    pub fn distinct(fixes: impl IntoIterator<Item = Fix>) -> Vec<Fix> {
        let (mut distinct, from_changelog): (Vec<Fix>, Vec<Fix>) =
            fixes.into_iter().partition(|fix| fix.commit.is_some());
        let cited: BTreeSet<(Version, u32)> = distinct
            .iter()
            .flat_map(|fix| fix.refs.iter().map(|number| (fix.version.clone(), *number)))
            .collect();
        let is_told =
            |fix: &Fix| fix.refs.iter().any(|number| cited.contains(&(fix.version.clone(), *number)));
        distinct.extend(from_changelog.into_iter().filter(|fix| !is_told(fix)));
        distinct.sort();
        distinct
    }

    /// At least those whose commit changed a function of this name, oldest first.
    pub fn naming_function(&self, function: &str) -> BTreeSet<Fix> {
        self.parsed(self.tables().flat_map(|table| table.rows_naming(function))).collect()
    }

    pub fn coverage(&self) -> Coverage {
        let (up_to, released) = self.reach().map(|reach| (reach.version, reach.released)).unzip();
        Coverage { up_to, released: released.flatten(), missing: self.missing_releases().cloned() }
    }

    /// A table that does not say how far it was read reaches at least to its last fix.
    fn reach(&self) -> Option<Reach> {
        let of_last_fix = |table: FixTable<'_>| {
            Some(Reach { version: Fix::from_row(table.0.lines().next_back()?)?.version, released: None })
        };
        self.tables().filter_map(|table| table.reach().or_else(|| of_last_fix(table))).reduce(Reach::further)
    }

    /// The first and last of a run of releases that the bundle lacks, unless an import has filled it.
    fn missing_releases(&self) -> Option<&[Version; 2]> {
        let imported = self.imported.iter().flat_map(|imported| FixTable(&imported.table).rows());
        let mut versions = imported.filter_map(|row| row.split('\t').next()?.parse::<Version>().ok());
        let missing = self.unbundled.as_ref().filter(|_| self.bundled.is_some());
        missing.filter(|[first, last]| !versions.any(|version| (first..=last).contains(&&version)))
    }

    pub fn url(&self, fix: &Fix) -> Option<String> {
        self.repository.as_deref().map(|repository| fix.url(repository))
    }

    fn tables(&self) -> impl Iterator<Item = FixTable<'_>> {
        self.bundled.into_iter().chain(self.imported.as_ref().map(|imported| &*imported.table)).map(FixTable)
    }

    fn parsed<'a>(&self, rows: impl Iterator<Item = &'a str>) -> impl Iterator<Item = Fix> {
        rows.filter_map(|row| {
            let fix = Fix::from_row(row);
            if fix.is_none() {
                tracing::warn!("the stored fix {row:?} of {} can't be read; it is skipped", self.provider);
            }
            fix
        })
    }
}
