//! Answers, bugs and audit reports as terminal text, Markdown and SARIF.

mod answer;
mod audit;
mod bugs;
mod changes;
mod document;
mod sarif;

pub use answer::answer;
pub use audit::{Section, audit};
pub use bugs::{bug, search_result, verdict};
pub use document::{Style, printable, printable_json};
pub use sarif::sarif;
