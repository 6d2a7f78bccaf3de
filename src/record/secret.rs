//! A leaked secret, which is found however it was wrapped or indented.

use super::{Bug, is_web_link};

const PURGED: &str = "[purged]";

/// Without its white space.
pub struct Secret(String);

impl Secret {
    /// Shorter text is too likely to stand in other places.
    pub const SHORTEST: usize = 6;

    pub fn new(text: &str) -> Option<Self> {
        Some(text.split_whitespace().collect::<String>())
            .filter(|text| text.len() >= Self::SHORTEST)
            .map(Self)
    }

    pub fn purged_from(&self, bug: &Bug) -> Bug {
        bug.with_texts(|text| self.replaced_in(text)).without_purged_links()
    }

    fn replaced_in(&self, text: &str) -> String {
        let packed: String = text.split_whitespace().collect();
        if !packed.contains(&self.0) {
            return text.into();
        }
        let visible = text.char_indices().filter(|(_, character)| !character.is_whitespace());
        let offsets: Vec<usize> = visible.flat_map(|(at, character)| at..at + character.len_utf8()).collect();
        let (mut clean, mut copied) = (String::new(), 0);
        for (at, secret) in packed.match_indices(&self.0) {
            clean.extend([&text[copied..offsets[at]], PURGED]);
            copied = offsets[at + secret.len() - 1] + 1;
        }
        clean + &text[copied..]
    }
}

impl Bug {
    /// Drops the links of which a purge has left too little.
    pub(super) fn without_purged_links(mut self) -> Self {
        let of_parts = self
            .fix
            .iter_mut()
            .map(|fix| &mut fix.url)
            .chain(self.workarounds.iter_mut().map(|it| &mut it.url));
        for link in of_parts.chain([&mut self.url]) {
            link.take_if(|link| link.contains(PURGED) && !is_web_link(link));
        }
        self
    }
}
