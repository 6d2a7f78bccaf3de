//! A place in a text, which only moves forward.

use super::{Result, SyntaxError};

const DEEPEST: usize = 128;
const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// A line break ends an argument or an object's member, and is white space in any other brackets.
#[derive(Clone, Copy, PartialEq)]
pub enum Breaks {
    Kept,
    Skipped,
}

pub struct Cursor<'a> {
    rest: &'a str,
    line: usize,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, depth: 0 }
    }

    pub fn line(&self) -> usize {
        self.line
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn is_at(&self, text: &str) -> bool {
        self.rest.starts_with(text)
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        self.line += taken.bytes().filter(|byte| *byte == b'\n').count();
        taken
    }

    pub fn take(&mut self) -> Option<char> {
        self.peek().inspect(|next| _ = self.advance(next.len_utf8()))
    }

    pub fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.find(|next| !belongs(next)).unwrap_or(self.rest.len()))
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.is_at(text) && !self.advance(text.len()).is_empty()
    }

    /// The same for a whole word.
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.rest.strip_prefix(word).is_some_and(|after| !after.starts_with(is_in_name)) && self.eat(word)
    }

    /// The same for a line that holds nothing else. Its line break stays.
    pub fn eat_line(&mut self, content: &str) -> bool {
        let line = &self.rest[..self.rest.find(LINE_ENDS).unwrap_or(self.rest.len())];
        line.trim() == content && self.eat(line)
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn identifier(&mut self) -> Option<&'a str> {
        self.peek().filter(|first| first.is_alphabetic() || *first == '_')?;
        Some(self.take_while(is_in_name))
    }

    /// Passes white space and comments.
    pub fn skip(&mut self, breaks: Breaks) -> Result<()> {
        loop {
            self.take_while(|next| {
                next.is_whitespace() && (breaks == Breaks::Skipped || !LINE_ENDS.contains(&next))
            });
            if self.eat("#") || self.eat("//") {
                self.take_while(|next| !LINE_ENDS.contains(&next));
            } else if self.eat("/*") {
                self.advance(self.rest.find("*/").unwrap_or(self.rest.len()));
                self.expect("*/")?;
            } else {
                return Ok(());
            }
        }
    }

    /// Every recursion passes through here.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == DEEPEST {
            return Err(SyntaxError {
                line: self.line,
                message: format!("this is nested more than {DEEPEST} deep"),
            });
        }
        self.depth += 1;
        let outcome = read(self);
        self.depth -= 1;
        outcome
    }

    pub fn expected(&self, what: &str) -> SyntaxError {
        let found = match self.peek() {
            None => "the file ends".into(),
            Some(next) if LINE_ENDS.contains(&next) => "the line ends".into(),
            Some(next) => format!("found `{next}`"),
        };
        SyntaxError { line: self.line, message: format!("expected {what}, but {found}") }
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '-'
}
