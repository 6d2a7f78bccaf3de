//! The words that a paste uses as names, so that they are known where they stand unmarked in a message.

use std::collections::HashSet;

use crate::diagnostic::is_named_by;
use crate::diagnostic::words::Rank;
use crate::terraform::{ResourceAddress, head, humps};

#[derive(Debug, Default)]
pub struct Names {
    /// In lower case.
    whole: HashSet<String>,
    /// The rare words inside them, which give a name away in any compound.
    rare_parts: HashSet<String>,
}

/// What stands before and after text that is the user's own.
const ENCLOSURES: &[(&str, char)] =
    &[("StringVal(\"", '"'), ("[id=", ']'), ("name = \"", '"'), ("name=", ' '), ("module \"", '"')];

const BEFORE_ADDRESS: &[&str] = &["with ", "changes to ", "plan for ", "# "];
const AFTER_ADDRESS: &[&str] = &[": Refreshing", ": Creati", ": Modif", ": Destr", ": Read", ": Import"];

/// Quotes after these hold the provider's words.
const SCHEMA_CUES: &[&str] =
    &["code=", "code:", "attribute", "attributes", "argument", "field", "property", "block"];

/// Bounds the memory that an endless log can take.
const MOST_NAMES: usize = 20_000;
const LONGEST_NAME: usize = 300;
/// Anything shorter is as likely to be an abbreviation in the provider's words.
const SHORTEST_NAME: usize = 4;

impl Names {
    pub fn gather(&mut self, text: &str) {
        for (opening, closing) in ENCLOSURES {
            for (at, _) in text.match_indices(opening) {
                let rest = head(&text[at + opening.len()..], LONGEST_NAME);
                self.note(rest.split([*closing, '\n']).next().unwrap_or_default());
            }
        }
        for line in text.lines() {
            let mut before = "";
            let mut start = 0;
            for word in line.split(' ') {
                self.gather_at(&line[..start], before, word, &line[start..]);
                start += word.len() + 1;
                before = word;
            }
        }
    }

    /// `rest` starts with `word`, and `lead` ends with `before`.
    fn gather_at(&mut self, lead: &str, before: &str, word: &str, mut rest: &str) {
        let is_titled = word.starts_with('(') && before.starts_with(char::is_uppercase);
        if is_titled || is_named_by(before, word) {
            self.note(word);
        } else if word.starts_with(['"', '\'']) && !SCHEMA_CUES.contains(&before.to_lowercase().as_str()) {
            self.note_rare_parts(word);
        } else if word.contains('.')
            && let Ok(ResourceAddress { text: Some(address), resource_type, .. }) =
                ResourceAddress::parser(&mut rest)
            && (BEFORE_ADDRESS.iter().any(|cue| lead.ends_with(cue))
                || AFTER_ADDRESS.iter().any(|cue| rest.starts_with(cue)))
        {
            address.split(resource_type.as_str()).for_each(|labels| self.note(labels));
        }
    }

    fn note(&mut self, text: &str) {
        let is_name = |word: &&str| word.len() >= SHORTEST_NAME && Rank::of_identifier(word) > Rank::Common;
        // In a phrase or a document, ordinary words are just that.
        if !text.contains([' ', '{']) && self.whole.len() < MOST_NAMES {
            self.whole.extend(identifiers(head(text, LONGEST_NAME)).filter(is_name).map(str::to_lowercase));
        }
        self.note_rare_parts(text);
    }

    fn note_rare_parts(&mut self, text: &str) {
        let is_rare = |part: &&str| part.len() >= SHORTEST_NAME && Rank::of(part) == Rank::Other;
        if self.rare_parts.len() < MOST_NAMES {
            self.rare_parts.extend(humps(head(text, LONGEST_NAME)).filter(is_rare).map(str::to_lowercase));
        }
    }

    /// People name things after their type, whose words stay the provider's.
    pub fn has(&self, word: &str, resource_type: &str) -> bool {
        let type_words = resource_type.replace('_', "");
        let is_in = |names: &HashSet<String>, word: &str| {
            let word = word.to_lowercase();
            names.contains(&word) && !type_words.contains(&word.replace('_', ""))
        };
        is_in(&self.whole, word) || humps(word).any(|part| is_in(&self.rare_parts, part))
    }
}

pub fn is_in_identifier(character: char) -> bool {
    character.is_alphanumeric() || "_-".contains(character)
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_in_identifier(character))
}
