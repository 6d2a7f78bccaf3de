//! Packs `seed-data/` into the tables that `src/bundle/` reads.
//!
//! A bug is found by the keys of its samples. They are worked out here, by the very modules that
//! read pastes, so they can't be stale and no record has to list them.

#![allow(dead_code, unused_imports, reason = "only a part of each borrowed module is needed here")]

#[path = "src/diagnostic/mod.rs"]
mod diagnostic;
#[path = "src/glob.rs"]
mod glob;
#[path = "src/paste/mod.rs"]
mod paste;
#[path = "src/plan/mod.rs"]
mod plan;
#[path = "src/record/mod.rs"]
mod record;
#[path = "src/signature/mod.rs"]
mod signature;
#[path = "src/terraform/mod.rs"]
mod terraform;
#[path = "src/text.rs"]
mod text;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use record::{Bug, BugId, Directory, Entry, Key, Listing};
use sha2::{Digest, Sha256};
use terraform::Provider;
use walkdir::WalkDir;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=seed-data");
    println!("cargo::rerun-if-changed=migrations");
    let seed_data = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("seed-data");
    let out = PathBuf::from(env::var("OUT_DIR")?);

    let listings: BTreeMap<Provider, Listing> =
        toml::from_str(&text::read_file(&seed_data.join("providers.toml"))?)?;
    let providers = serde_json::to_vec(&listings)?;
    let packed = Packed::of(read_bugs(&seed_data.join("bugs"))?, &Directory::new(listings))?;
    let mean_names = packed.mean_names();
    let tables = [
        ("providers.json", providers),
        ("bugs.tsv", packed.records.into_bytes()),
        ("filing.bin", sorted_table(packed.filing)),
        ("words.bin", sorted_table(packed.word_counts.into_iter().collect())),
    ];
    let mut digest = Sha256::new();
    for (name, content) in tables {
        digest.update(&content);
        fs::write(out.join(name), content)?;
    }

    let digest: String = digest.finalize().iter().take(8).map(|byte| format!("{byte:02x}")).collect();
    let edition: i64 = text::read_file(&seed_data.join("EDITION"))?.trim().parse()?;
    let mut code = String::new();
    writeln!(code, "pub const EDITION: i64 = {edition};")?;
    writeln!(code, "pub const DIGEST: &str = {digest:?};")?;
    writeln!(code, "pub const BUGS: usize = {};", packed.bugs)?;
    writeln!(code, "pub const MEAN_NAMES: f32 = {mean_names:?};")?;
    writeln!(code, "pub static FIXES: &[(&str, &str)] = &[")?;
    for file in files(&seed_data.join("fixes"), "tsv")? {
        let provider = file.file_stem().unwrap_or_default().to_string_lossy().replacen("--", "/", 1);
        writeln!(code, "({provider:?}, include_str!({file:?})),")?;
    }
    writeln!(code, "];")?;
    Ok(fs::write(out.join("packed.rs"), code)?)
}

/// A record that can't be read is named and left out; `terrata lint` says more.
fn read_bugs(folder: &Path) -> Result<BTreeMap<BugId, Bug>> {
    let mut bugs = BTreeMap::new();
    for file in files(folder, "toml")? {
        match Bug::from_toml(&text::read_file(&file)?) {
            Ok(bug) => _ = bugs.insert(bug.id.clone(), bug),
            Err(error) => println!("cargo::warning={} is left out: {}", file.display(), error.message()),
        }
    }
    Ok(bugs)
}

fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    Ok(files)
}

#[derive(Default)]
struct Packed {
    bugs: usize,
    /// A line for each bug: its id, a tab, and its JSON.
    records: String,
    /// Each key of each bug, with the offset of that bug's line.
    filing: Vec<(Key, u32)>,
    /// How many bugs have each word among their names.
    word_counts: BTreeMap<Key, u32>,
    all_names: usize,
}

impl Packed {
    fn of(bugs: BTreeMap<BugId, Bug>, directory: &Directory) -> Result<Self> {
        let mut packed = Self { bugs: bugs.len(), ..Self::default() };
        for (id, bug) in bugs {
            let offset = packed.records.len().try_into()?;
            writeln!(packed.records, "{id}\t{}", bug.to_json())?;
            let entry = Entry::new(bug, directory);
            packed.filing.extend(entry.keys().into_iter().chain([Key::id(&id)]).map(|key| (key, offset)));
            packed.count_words(entry.name_words());
        }
        Ok(packed)
    }

    fn count_words(&mut self, mut words: Vec<String>) {
        self.all_names += words.len();
        words.sort();
        words.dedup();
        for word in words {
            *self.word_counts.entry(Key::word(&word)).or_default() += 1;
        }
    }

    fn mean_names(&self) -> f32 {
        self.all_names as f32 / self.bugs.max(1) as f32
    }
}

/// Rows of twelve bytes, big-endian so that they sort as bytes.
fn sorted_table(mut rows: Vec<(Key, u32)>) -> Vec<u8> {
    rows.sort_unstable();
    let bytes =
        |(key, number): (Key, u32)| key.number().to_be_bytes().into_iter().chain(number.to_be_bytes());
    rows.into_iter().flat_map(bytes).collect()
}
