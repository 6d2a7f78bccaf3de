//! Answers and audit reports as terminal text, Markdown and SARIF.

mod answer;
mod audit;
mod changes;
mod document;
mod sarif;

pub use answer::answer;
pub use audit::audit;
pub use document::{Style, printable, printable_json};
pub use sarif::sarif;

/// `1 bug`, `2 bugs`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with('x') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}
