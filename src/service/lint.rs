//! Checks records that are meant for the bundle.

use std::collections::HashSet;
use std::sync::Arc;

use crate::bundle::Bundle;
use crate::catalog::Overlay;
use crate::matcher::{self, Given};
use crate::record::{Bug, BugId, Directory};
use crate::signature::{Exhibit, Reading, Signature};

/// Remembers the ids of the records that it has checked.
pub struct Linter {
    directory: Arc<Directory>,
    ids: HashSet<BugId>,
}

impl Linter {
    pub fn new() -> Self {
        Self { directory: Bundle::directory(), ids: HashSet::new() }
    }

    /// What is wrong with the text of one TOML record.
    pub fn faults(&mut self, record: &str) -> Vec<String> {
        self.check(record).unwrap_or_else(|refusal| vec![refusal.to_string()])
    }

    fn check(&mut self, record: &str) -> Result<Vec<String>, Box<dyn std::error::Error>> {
        let written = Bug::from_toml(record)?;
        let mut faults = written.publication_faults();
        let bug = written.admitted()?;
        if !self.ids.insert(bug.id.clone()) {
            faults.push(format!("the id {} is used twice", bug.id));
        }
        let alone = Overlay::of_bug(
            Bug { withdrawn: false, leads_only: false, merged_into: None, ..bug.clone() },
            Arc::clone(&self.directory),
        );
        for (number, sample) in (1..).zip(&bug.samples) {
            let reading = Reading::of(sample);
            let answer = matcher::answer(&alone, &reading, &Given::default())?;
            // An error with nothing to tell it apart can only ever be a lead.
            let is_faceless =
                !reading.exhibits().iter().flat_map(Exhibit::signatures).any(Signature::is_distinctive);
            if !is_faceless && answer.confident_matches().next().is_none() {
                faults.push(format!("sample {number} does not find its own bug"));
            }
        }
        Ok(faults)
    }
}
