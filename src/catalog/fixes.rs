//! One provider's fixes, parsed when they are first asked for.

use std::collections::HashMap;
use std::sync::OnceLock;

use jiff::Timestamp;

use crate::record::{Directory, Fix, FixList};
use crate::store::StoredFixes;

pub struct ProviderFixes {
    stored: StoredFixes,
    parsed: OnceLock<Parsed>,
}

struct Parsed {
    repository: Option<String>,
    /// Oldest first.
    fixes: Vec<Fix>,
    /// Places in `fixes` by resource type, with all wildcard types under `*`.
    by_type: HashMap<String, Vec<usize>>,
}

impl ProviderFixes {
    pub(super) fn new(stored: StoredFixes) -> Self {
        Self { stored, parsed: OnceLock::new() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.stored.tables.is_empty()
    }

    pub fn imported_at(&self) -> Option<Timestamp> {
        self.stored.imported_at
    }

    /// Oldest first.
    pub fn all(&self) -> &[Fix] {
        &self.parsed().fixes
    }

    pub fn touching(&self, resource_type: &str) -> impl Iterator<Item = &Fix> {
        let Parsed { fixes, by_type, .. } = self.parsed();
        let filed = [resource_type, "*"].into_iter().filter_map(|name| by_type.get(name)).flatten();
        filed.map(|at| &fixes[*at]).filter(move |fix| fix.touches(resource_type))
    }

    pub fn url(&self, fix: &Fix, directory: &Directory) -> Option<String> {
        self.parsed()
            .repository
            .as_deref()
            .or_else(|| directory.repository(&self.stored.provider))
            .map(|repository| fix.url(repository))
    }

    fn parsed(&self) -> &Parsed {
        self.parsed.get_or_init(|| {
            let mut list = FixList::default();
            for table in &self.stored.tables {
                match table.parse() {
                    Ok(table) => list.absorb(table),
                    Err(error) => {
                        tracing::warn!(provider = %self.stored.provider, %error, "stored fixes are damaged")
                    }
                }
            }
            let mut by_type: HashMap<String, Vec<usize>> = HashMap::new();
            for (at, fix) in list.fixes.iter().enumerate() {
                for name in &fix.resource_types {
                    by_type.entry(if name.contains('*') { "*" } else { name }.into()).or_default().push(at);
                }
            }
            Parsed { repository: list.repository, fixes: list.fixes.into_iter().collect(), by_type }
        })
    }
}
