//! The knowledge that is compiled into the binary, from `seed-data/`.
//!
//! `build.rs` has sorted and filed it, so nothing is read until a key asks for it.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use crate::record::{Bug, BugId, Directory, Key, Listing};
use crate::terraform::Provider;

mod packed {
    include!(concat!(env!("OUT_DIR"), "/packed.rs"));

    /// A line for each bug, in the order of their ids: the id, a tab, and its JSON.
    pub static RECORDS: &str = include_str!(concat!(env!("OUT_DIR"), "/bugs.tsv"));
    /// Keys, each with the offset of a line in `RECORDS`.
    pub static FILING: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/filing.bin"));
    /// Words, each with the number of bugs that have it among their names.
    pub static WORDS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/words.bin"));
    pub static PROVIDERS: &str = include_str!(concat!(env!("OUT_DIR"), "/providers.json"));
}

const WELL_FORMED: &str = "build.rs wrote it with the same types";

/// The bundled bugs and fixes or, where they are switched off, none of them.
#[derive(Debug, Clone, Copy)]
pub struct Bundle {
    is_used: bool,
}

/// One bundled bug, not yet parsed.
#[derive(Debug, Clone, Copy)]
pub struct Record {
    pub id: &'static str,
    pub json: &'static str,
}

/// How the words of bugs' names are spread, which tells a rare word from a common one.
pub struct Vocabulary;

impl Bundle {
    /// The date of the data, as a number. It rises with each release.
    pub const EDITION: i64 = packed::EDITION;

    pub fn new(is_used: bool) -> Self {
        Self { is_used }
    }

    /// The providers are known whether or not the bugs and fixes are used.
    pub fn directory() -> Arc<Directory> {
        static PARSED: LazyLock<Arc<Directory>> = LazyLock::new(|| {
            let listings = serde_json::from_str::<BTreeMap<Provider, Listing>>(packed::PROVIDERS);
            Arc::new(Directory::new(listings.expect(WELL_FORMED)))
        });
        Arc::clone(&PARSED)
    }

    /// Differs between any two bundles whose bugs, keys or providers differ.
    pub fn digest(self) -> String {
        format!("{}{}", if self.is_used { "" } else { "without " }, packed::DIGEST)
    }

    pub fn is_used(self) -> bool {
        self.is_used
    }

    /// In the order of their ids.
    pub fn records(self) -> impl Iterator<Item = Record> {
        let records = if self.is_used { packed::RECORDS } else { "" };
        records.lines().map(Record::of_line)
    }

    /// In the order of their ids, withdrawn and merged ones too.
    pub fn filed_under(self, key: Key) -> impl Iterator<Item = Record> {
        let filing = if self.is_used { packed::FILING } else { &[] };
        let line_at = |offset: u32| packed::RECORDS[offset as usize..].lines().next().unwrap_or_default();
        look_up(filing, key).map(line_at).map(Record::of_line)
    }

    pub fn record(self, id: &BugId) -> Option<Record> {
        self.filed_under(Key::id(id)).find(|record| record.id == id.as_str())
    }

    /// Each provider's address, with its table of fixes.
    fn fixes(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        packed::FIXES.iter().copied().filter(move |_| self.is_used)
    }

    pub fn providers_with_fixes(self) -> impl Iterator<Item = Provider> {
        self.fixes().filter_map(|(address, _)| address.parse().ok())
    }

    pub fn providers_with_fixes_named(self, name: &str) -> impl Iterator<Item = Provider> {
        let addresses = self.fixes().map(|(address, _)| address);
        addresses
            .filter(move |it| it.strip_suffix(name).is_some_and(|rest| rest.ends_with('/')))
            .flat_map(str::parse)
    }

    pub fn fixes_of(self, provider: &Provider) -> Option<&'static str> {
        self.fixes().find(|(address, _)| *address == provider.as_str()).map(|(_, table)| table)
    }
}

impl Record {
    fn of_line(line: &'static str) -> Self {
        let (id, json) = line.split_once('\t').expect(WELL_FORMED);
        Self { id, json }
    }

    pub fn bug_id(self) -> BugId {
        self.id.parse().expect(WELL_FORMED)
    }

    pub fn bug(self) -> Bug {
        serde_json::from_str(self.json).expect(WELL_FORMED)
    }
}

impl Vocabulary {
    pub const BUGS: usize = packed::BUGS;
    /// How many words the names of a bug have, on average.
    pub const MEAN_NAMES: f32 = packed::MEAN_NAMES;

    pub fn bugs_with(word: &str) -> u32 {
        look_up(packed::WORDS, Key::word(word)).next().unwrap_or(0)
    }
}

/// The numbers under `key` in a sorted table, whose rows are eight bytes of key and four of number.
fn look_up(table: &'static [u8], key: Key) -> impl Iterator<Item = u32> {
    let (rows, _) = table.as_chunks::<12>();
    let key = key.number().to_be_bytes();
    let first = rows.partition_point(|row| row[..8] < key[..]);
    let filed = rows[first..].iter().take_while(move |row| row.starts_with(&key));
    filed.map(|&[.., a, b, c, d]| u32::from_be_bytes([a, b, c, d]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{Entry, FixList};

    #[test]
    fn every_bug_is_found_by_its_id_and_under_each_of_its_keys() {
        let (bundle, directory) = (Bundle::new(true), Bundle::directory());
        assert_eq!(bundle.records().count(), Vocabulary::BUGS);
        assert!(bundle.records().is_sorted_by_key(|record| record.id));
        for record in bundle.records() {
            assert_eq!(bundle.record(&record.bug_id()).unwrap().json, record.json);
            for key in Entry::new(record.bug(), &directory).keys() {
                assert!(bundle.filed_under(key).any(|filed| filed.id == record.id), "{}", record.id);
            }
        }
    }

    #[test]
    fn every_table_of_fixes_parses() {
        for (provider, table) in Bundle::new(true).fixes() {
            assert!(provider.parse::<Provider>().is_ok() && table.parse::<FixList>().is_ok(), "{provider}");
        }
    }
}
