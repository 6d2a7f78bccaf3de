//! What a changelog says of a commit, which is often more than its message does.

use std::collections::BTreeMap;

use super::entry;
use super::outline::{self, Bullet, Section};
use crate::terraform::{Version, head};

pub type NotesByNumber = BTreeMap<(Version, u32), Vec<Note>>;

#[derive(Clone)]
pub struct Note {
    pub text: String,
    pub is_fix: bool,
}

impl Note {
    fn of(bullet: &Bullet) -> Self {
        Self { text: bullet.text.clone(), is_fix: bullet.section == Section::Fixes }
    }
}

/// The entries of each release, by the issues and pull requests that they cite.
pub fn by_number(text: &str) -> NotesByNumber {
    let mut notes = NotesByNumber::new();
    for bullet in outline::bullets(text).unwrap_or_default() {
        let Some(version) = &bullet.version else { continue };
        for number in entry::numbers(&bullet.text) {
            notes.entry((version.clone(), number)).or_default().push(Note::of(&bullet));
        }
    }
    notes
}

/// The entries that an edit adds to the top of a changelog, or the whole of a new file of notes.
pub fn added(before: &str, after: &str) -> Vec<Note> {
    const TOP: usize = 8000;
    const MOST: usize = 5;
    let Some(mut bullets) = outline::bullets(head(after, TOP)) else {
        let is_fix =
            ["release-note:bug", "kind: bug", "kind: fix"].iter().any(|it| after.to_lowercase().contains(it));
        return before
            .is_empty()
            .then(|| Note { text: head(after, TOP).into(), is_fix })
            .into_iter()
            .collect();
    };
    let before = head(before, 2 * TOP);
    bullets.retain(|bullet| !before.contains(head(&bullet.text, 60)));
    // Many at once are a release's, and not this commit's.
    if bullets.len() > MOST { Vec::new() } else { bullets.iter().map(Note::of).collect() }
}
