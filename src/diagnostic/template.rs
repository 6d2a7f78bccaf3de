//! Sentences with slots. One template both reads a sentence and prints it, so the two can't drift.

/// A part of a template. Each family of sentences has its own type of slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece<S> {
    Words(&'static str),
    Slot(S),
}

pub type Template<S> = &'static [Piece<S>];

pub fn fill<S: Copy, Text: AsRef<str>>(template: &[Piece<S>], mut slot: impl FnMut(S) -> Text) -> String {
    let mut sentence = String::new();
    for piece in template {
        match *piece {
            Piece::Words(words) => sentence.push_str(words),
            Piece::Slot(name) => sentence.push_str(slot(name).as_ref()),
        }
    }
    sentence
}

/// `text` after `words`, where spaces may be missing or doubled, as re-wrapping leaves them.
pub fn skip<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    words.split(' ').try_fold(text, |rest, word| rest.trim_start_matches([' ', '\'']).strip_prefix(word))
}
