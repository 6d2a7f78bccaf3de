//! Bugs from JSON Lines or one TOML record, all or nothing.

use std::collections::HashMap;
use std::path::Path;

use super::{ImportError, Run, Summary, Tally, read_text};
use crate::record::Bug;
use crate::store::Outcome;

/// `progress` hears of what is doubtful but allowed.
pub fn read(file: &Path, progress: &(dyn Fn(&str) + Sync)) -> Result<Vec<Bug>, ImportError> {
    let text = read_text(file)?;
    let warn = |warning: String| progress(&format!("warning: {warning}"));
    let is_toml = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    let bugs = if is_toml { parse_toml(&text, warn).map(|bug| vec![bug]) } else { parse(&text, warn) };
    bugs.map_err(|error| error.in_file(file))
}

fn parse_toml(text: &str, warn: impl FnMut(String)) -> Result<Bug, ImportError> {
    let bug = Bug::from_toml(text).map_err(|error| ImportError::Format(error.to_string()))?;
    let bug = bug.admitted().map_err(|error| ImportError::Format(error.to_string()))?;
    bug.warnings().into_iter().for_each(warn);
    Ok(bug)
}

/// Reads every line before anything is stored.
pub fn parse(text: &str, mut warn: impl FnMut(String)) -> Result<Vec<Bug>, ImportError> {
    let mut bugs = Vec::new();
    let (mut first_seen, mut spellings) = (HashMap::new(), HashMap::new());
    for (line, json) in (1..).zip(text.lines()).filter(|(_, json)| !json.trim().is_empty()) {
        let fault = |message: String| ImportError::Line { line, message };
        if !json.trim_start().starts_with('{') || json.trim() == "{" {
            return Err(fault(
                "expected one whole JSON object on each line (`jq -c '.[]'` makes that of an array)".into(),
            ));
        }
        let bug: Bug = serde_json::from_str(json)
            .map_err(|error| fault(error.to_string().replace("at line 1 column", "at column")))?;
        let bug = bug.admitted().map_err(|error| fault(error.to_string()))?;
        if let Some(earlier) = first_seen.insert(bug.id.clone(), line) {
            return Err(fault(format!("the id {} is already used on line {earlier}", bug.id)));
        }
        // Only a warning, since an earlier release's export may have such ids, and has to open whole.
        if let Some(earlier) = spellings.insert(bug.id.as_str().to_ascii_lowercase(), line) {
            warn(format!(
                "line {line} ({}): the id differs only in case from that on line {earlier}",
                bug.id
            ));
        }
        bug.warnings().into_iter().for_each(|warning| warn(format!("line {line} ({}): {warning}", bug.id)));
        bugs.push(bug);
    }
    Ok(bugs)
}

pub async fn store(run: Run<'_>, bugs: &[Bug]) -> Result<Summary, ImportError> {
    let mut write = run.store.write().await?;
    let mut tally = Tally::default();
    for (done, bug) in (1..).zip(bugs) {
        let outcome = write.import(bug, "import records").await?;
        if outcome == Outcome::Overridden {
            (run.progress)(&format!(
                "warning: {} looks as before, since your team's edits lie over an import",
                bug.id
            ));
        }
        tally.count(outcome);
        if bugs.len() >= 1000 && done % (bugs.len() / 10) == 0 {
            (run.progress)(&format!("{done} of {} bugs", bugs.len()));
        }
    }
    run.commit(write).await?;
    Ok(Summary { bugs: Some(tally), fixes: None })
}
