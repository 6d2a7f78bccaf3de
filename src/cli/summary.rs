//! The flag that keeps a copy of an answer or a report as Markdown.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

#[derive(Args)]
pub struct Summary {
    /// Also add the result to this file as Markdown, such as "$GITHUB_STEP_SUMMARY"
    #[arg(long, env = "TERRATA_SUMMARY", value_name = "FILE")]
    summary: Option<PathBuf>,
}

impl Summary {
    pub fn append(&self, markdown: impl FnOnce() -> String) -> Result<()> {
        let Some(path) = &self.summary else { return Ok(()) };
        let file = File::options().create(true).append(true).open(path);
        file.and_then(|mut file| writeln!(file, "{}", markdown())).with_context(|| path.display().to_string())
    }
}
