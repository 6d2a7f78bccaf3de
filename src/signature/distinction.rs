//! Whether an error says enough to be told from others. One that does not is never more than a lead.

use std::collections::BTreeSet;

use super::{Family, Place, Signature};
use crate::diagnostic::words::Rank;
use crate::diagnostic::{Blame, Kind, Message, Phrase};
use crate::terraform::{Step, humps};

/// How many telling words a message needs if no resource type narrows it down.
const WORDS_TO_STAND_ALONE: usize = 3;

/// Attributes that tell nothing of which resource type an error is about.
const IN_EVERY_TYPE: &[&str] =
    &["description", "enabled", "id", "labels", "name", "region", "status", "tags", "type", "value"];

impl Signature {
    pub fn is_distinctive(&self) -> bool {
        let is_located = self.place != Place::Unknown;
        let is_common = self.path().keys().next().is_none()
            && self.path().attributes().all(|name| IN_EVERY_TYPE.contains(&name));
        let is_anywhere = is_common && !is_located && self.provider.is_none();
        let has_path = !self.path().is_empty() && !is_anywhere;
        match &self.family {
            Family::Change(change) if change.resemblance.is_some() => has_path,
            // People change these all the time, and any entry of a map of their own.
            Family::Change(change) => {
                let is_of_own_map = change.path.0.last() == Some(&Step::Element);
                let is_top_level = change.path.0.len() == 1;
                let words = change.path.attributes().flat_map(humps).count();
                let is_everyday = is_of_own_map || change.edits_a_document() || (is_top_level && is_common);
                has_path && !is_everyday && (is_located || words >= WORDS_TO_STAND_ALONE)
            }
            Family::Crash(crash) => {
                let has_own_words = !crash.is_runtime_panic() && self.phrase().split(' ').count() >= 5;
                !crash.frames.is_empty() || (self.provider.is_some() && has_own_words)
            }
            Family::Message(_) if !self.path().is_empty() => has_path,
            Family::Message(message) if self.is_stock(message) => self.resource_type().is_some(),
            Family::Message(_) if self.resource_type().is_some() => self.telling_words() > 0,
            Family::Message(_) => !self.is_ordinary() && self.telling_words() >= WORDS_TO_STAND_ALONE,
            Family::Conversion(conversion) => {
                has_path
                    || !conversion.fields.is_empty()
                    || conversion.has_own_target()
                    || (is_located && (!conversion.is_cut() || conversion.has_own_words()))
            }
            Family::Violation(_) | Family::Identity(_) => {
                has_path || (is_located && !self.phrase().is_empty())
            }
        }
    }

    /// Whether so many errors share its phrase that the phrase alone is no lead.
    pub fn has_common_phrase(&self) -> bool {
        match &self.family {
            Family::Violation(violation) => *violation.phrase == *Phrase::Changed.wording(),
            Family::Crash(crash) => crash.is_runtime_panic(),
            Family::Change(_) => true,
            _ => false,
        }
    }

    /// Whether these are words that Terraform or its libraries print for every provider.
    fn is_stock(&self, message: &Message) -> bool {
        let is_of_a_library = message.blame == Blame::Provider || self.kind != Kind::Other;
        is_of_a_library && !message.text.contains('_')
    }

    /// How many different words of the message are neither grammar, nor said by errors of every kind, nor its type.
    fn telling_words(&self) -> usize {
        let resource_type = self.resource_type().unwrap_or_default().replace('_', "");
        let is_telling = |word: &String| {
            word.contains(char::is_alphabetic)
                && Rank::of(word) > Rank::Prose
                && !resource_type.contains(word.as_str())
        };
        humps(self.phrase()).map(str::to_lowercase).filter(is_telling).collect::<BTreeSet<_>>().len()
    }
}
