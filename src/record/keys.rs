//! The keys under which bugs are filed, so that a match compares a handful of them and not all.
//!
//! Databases store these. A change to any key needs a new [`crate::signature::ALGORITHM`].

use std::hash::Hasher;

use fnv::FnvHasher;

use super::{BugId, Entry};
use crate::diagnostic::Kind;
use crate::signature::Signature;
use crate::terraform::Provider;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(u64);

/// How many words of its phrase anchor an error that has no path.
const ANCHOR_WORDS: usize = 4;

impl Key {
    fn named(purpose: &str) -> Self {
        Self(FnvHasher::default().finish()).and(purpose)
    }

    fn and(self, part: &str) -> Self {
        let mut hasher = FnvHasher::with_key(self.0);
        hasher.write(part.as_bytes());
        // No text holds this byte, so parts can't run into each other.
        hasher.write_u8(0xff);
        Self(hasher.finish())
    }

    /// Errors of this kind at this attribute, or with this wording if there is no attribute.
    pub fn anchor(signature: &Signature) -> Self {
        let kind = Self::named("anchor").and(signature.kind.id());
        if signature.path().is_empty() {
            signature.phrase().split(' ').take(ANCHOR_WORDS).fold(kind.and("phrase"), Self::and)
        } else {
            signature.path().places().map(|name| name.unwrap_or("[*]")).fold(kind.and("path"), Self::and)
        }
    }

    /// The same, on one resource type or on none. The type's prefix is left out, which finds a fork's bugs too.
    pub fn on(self, resource_type: Option<&str>) -> Self {
        match resource_type {
            Some(name) => self.and("on").and(name.split_once('_').map_or(name, |(_, rest)| rest)),
            None => self.and("on no type"),
        }
    }

    /// The same, within one provider. Its namespace is left out, since providers move.
    pub fn within(self, provider: &Provider) -> Self {
        self.and("within").and(provider.name())
    }

    /// Changes in a plan below this top-level attribute, on its resource type or, without one, on any.
    pub fn change(signature: &Signature) -> Self {
        Self::change_on_any_type(signature).on(signature.resource_type())
    }

    fn change_on_any_type(signature: &Signature) -> Self {
        Self::named("change").and(signature.path().attributes().next().unwrap_or_default())
    }

    pub fn frames(signature: &Signature) -> impl Iterator<Item = Self> {
        let telling = signature.frames().first().into_iter().chain(signature.crash_site());
        telling.map(|frame| Self::named("frame").and(&frame.function))
    }

    pub fn resource_type(name: &str) -> Self {
        Self::named("type").and(name)
    }

    /// `None` for a phrase that too many errors share.
    pub fn phrase(signature: &Signature) -> Option<Self> {
        (!signature.has_common_phrase())
            .then(|| Self::named("phrase").and(signature.kind.id()).and(signature.phrase()))
    }

    pub fn patterns(kind: Kind) -> Self {
        Self::named("patterns").and(kind.id())
    }

    pub fn provider(provider: &Provider) -> Self {
        Self::named("provider").within(provider)
    }

    /// Without its version: a new algorithm leaves most digests as they are, and old sightings then still find their bug.
    pub fn fingerprint(fingerprint: &str) -> Self {
        Self::named("fingerprint").and(fingerprint.rsplit('-').next().unwrap_or(fingerprint))
    }

    pub fn word(word: &str) -> Self {
        Self::named("word").and(word)
    }

    pub fn id(id: &BugId) -> Self {
        Self::named("id").and(id.as_str())
    }

    pub fn number(self) -> u64 {
        self.0
    }
}

/// Whether a word can make a lead. Shorter ones say too little.
pub fn is_telling(word: &str) -> bool {
    word.len() > 3
}

impl Entry {
    /// Every key that it is filed under, sorted.
    pub fn keys(&self) -> Vec<Key> {
        let provider = &self.bug.provider;
        let mut keys = vec![Key::provider(provider)];
        keys.extend(self.bug.patterns.iter().map(|pattern| Key::patterns(pattern.kind)));
        for signature in &self.signatures {
            let anchor = Key::anchor(signature);
            match signature.symptom() {
                Some(_) => keys.extend([Key::change(signature), Key::change_on_any_type(signature).on(None)]),
                None => keys.extend([anchor, anchor.within(provider), anchor.on(signature.resource_type())]),
            }
            keys.extend(Key::phrase(signature).map(|phrase| phrase.within(provider)));
            keys.extend(
                signature.resource_type().filter(|_| signature.symptom().is_none()).map(Key::resource_type),
            );
            keys.extend(Key::frames(signature));
            keys.push(Key::fingerprint(&signature.fingerprint().to_string()));
        }
        for word in self.name_words().iter().filter(|word| is_telling(word)) {
            keys.push(Key::word(word).within(provider));
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::record::{Bug, Directory};

    #[test]
    fn stored_keys_change_only_with_the_algorithm() {
        let mut filed = format!("{}\n", crate::signature::ALGORITHM);
        for sample in [
            include_str!("../../tests/fixtures/errors/conversion.txt"),
            include_str!("../../tests/fixtures/errors/crash.txt"),
            include_str!("../../tests/fixtures/errors/message.txt"),
            include_str!("../../tests/fixtures/errors/result-value.txt"),
        ] {
            let bug = Bug::new("a-1".parse().unwrap(), "example/acme".parse().unwrap(), "A title".into());
            let entry = Entry::new(Bug { samples: vec![sample.into()], ..bug }, &Directory::default());
            let keys: Vec<_> = entry.keys().iter().map(|key| format!("{:04x}", key.0 >> 48)).collect();
            writeln!(filed, "{}", keys.join(" ")).unwrap();
        }
        insta::assert_snapshot!(filed);
    }
}
