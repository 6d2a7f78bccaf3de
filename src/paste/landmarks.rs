//! Where does an error start? The texts by which each step of reading a paste tells, one row each.

use super::Severity;

/// What the sight of a landmark means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    /// At the start of a line, it opens a block of this severity.
    Labels(Severity),
    /// At the start of a line, it ends the block above, although it is no label.
    EndsBlock,
    /// It opens a block in the middle of a line too, where a paste has lost its line breaks.
    BreaksLine,
    /// Terraform prints nothing before it, so what stands there may be a CI system's prefix.
    FollowsPrefix,
    /// A literal `\n` before it is a line break of the error, and not one inside a value.
    FollowsBreak,
    /// A JSON field that holds it carries an error, whatever the field's name.
    MarksField,
    /// In a large log, the text from here on is worth keeping. One of under four bytes slows the search threefold.
    OpensExcerpt,
}

use Meaning::*;

#[rustfmt::skip]
const LANDMARKS: &[(&str, &[Meaning])] = &[
    // Labels.
    ("Error: ",                    &[Labels(Severity::Error), FollowsPrefix, FollowsBreak, MarksField, OpensExcerpt]),
    ("error: ",                    &[Labels(Severity::Error), OpensExcerpt]),
    ("ERROR: ",                    &[Labels(Severity::Error), OpensExcerpt]),
    ("##[error]",                  &[Labels(Severity::Error), OpensExcerpt]),
    ("Warning: ",                  &[Labels(Severity::Warning), FollowsPrefix]),
    // The box around an error.
    ("╷",                          &[FollowsPrefix, FollowsBreak]),
    ("│",                          &[FollowsPrefix, FollowsBreak, MarksField]),
    ("│ ",                         &[OpensExcerpt]),
    ("│\x1b",                      &[OpensExcerpt]),
    ("\\u2502",                    &[FollowsBreak]),
    // Summaries.
    ("Error: Provider ",           &[BreaksLine]),
    ("Error: Plugin ",             &[BreaksLine]),
    ("Error: Value Conversion",    &[BreaksLine]),
    ("Error: Request ",            &[BreaksLine]),
    ("Provider produced",          &[MarksField, OpensExcerpt]),
    ("Provider returned",          &[MarksField]),
    // Details.
    ("  with ",                    &[FollowsBreak]),
    ("When ",                      &[FollowsBreak]),
    ("When applying changes",      &[FollowsPrefix, OpensExcerpt]),
    ("When expanding the plan",    &[FollowsPrefix, OpensExcerpt]),
    ("After ",                     &[FollowsBreak]),
    ("After the apply operation",  &[FollowsPrefix, OpensExcerpt]),
    ("An unexpected",              &[FollowsBreak]),
    ("An unexpected error was",    &[FollowsPrefix, OpensExcerpt]),
    ("Provider ",                  &[FollowsBreak]),
    ("The plugin",                 &[FollowsBreak]),
    ("This is a",                  &[FollowsBreak]),
    ("new value",                  &[MarksField, OpensExcerpt]),
    (", but now ",                 &[OpensExcerpt]),
    ("planned value ",             &[OpensExcerpt]),
    ("Invalid address to set",     &[OpensExcerpt]),
    ("from state",                 &[OpensExcerpt]),
    // What other programs and `TF_LOG` make of an error.
    ("[ERROR]",                    &[OpensExcerpt]),
    ("diagnostic_",                &[OpensExcerpt]),
    (" occurred:",                 &[OpensExcerpt]),
    (" failed: ",                  &[OpensExcerpt]),
    ("Diagnostics:",               &[OpensExcerpt]),
    // A plan.
    ("Terraform will perform",     &[FollowsPrefix]),
    ("OpenTofu will perform",      &[FollowsPrefix]),
    ("updated in-place",           &[MarksField, OpensExcerpt]),
    ("must be replaced",           &[MarksField, OpensExcerpt]),
    ("  ~ resource \"",            &[FollowsPrefix, FollowsBreak]),
    ("-/+ resource \"",            &[FollowsPrefix, FollowsBreak]),
    ("+/- resource \"",            &[FollowsPrefix, FollowsBreak]),
    // A lock file, whose versions stand on lines of their own.
    ("provider \"registry",        &[OpensExcerpt]),
    // The legacy SDK's warning.
    ("tolerating it",              &[OpensExcerpt]),
    ("The following problems may", &[FollowsPrefix]),
    // Crashes.
    ("Stack trace from",           &[EndsBlock, FollowsPrefix, OpensExcerpt]),
    ("panic: ",                    &[EndsBlock, FollowsPrefix, FollowsBreak, MarksField, OpensExcerpt]),
    ("fatal error: ",              &[EndsBlock]),
    ("goroutine ",                 &[FollowsPrefix, FollowsBreak, OpensExcerpt]),
    // What Terraform prints after its errors.
    ("Acquiring state lock",       &[EndsBlock]),
    ("Releasing state lock",       &[EndsBlock]),
];

impl Meaning {
    pub fn landmarks(self) -> impl Iterator<Item = &'static str> {
        LANDMARKS.iter().filter(move |(_, meanings)| meanings.contains(&self)).map(|(text, _)| *text)
    }

    pub fn starts(self, text: &str) -> bool {
        self.landmarks().any(|landmark| text.starts_with(landmark))
    }

    pub fn stands_in(self, text: &str) -> bool {
        self.landmarks().any(|landmark| text.contains(landmark))
    }
}

/// The severity that `line` is labelled with, and the summary after the label.
pub fn labelled(line: &str) -> Option<(Severity, &str)> {
    LANDMARKS.iter().find_map(|(landmark, meanings)| match meanings {
        [Labels(severity), ..] => Some((*severity, line.strip_prefix(landmark)?)),
        _ => None,
    })
}
