//! The hashes under which bugs are filed, so that a match compares a handful of them and not all.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::diagnostic::Kind;
use crate::record::{Bug, BugId};
use crate::signature::Signature;
use crate::terraform::Provider;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(u64);

impl Key {
    fn of(parts: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        parts.hash(&mut hasher);
        Self(hasher.finish())
    }

    /// Errors of this kind at this attribute, or with this wording if there is no attribute.
    pub fn anchor(signature: &Signature) -> Self {
        let words: Vec<_> =
            signature.phrase().split(' ').take(4).filter(|_| signature.path().is_empty()).collect();
        Self::of(("anchor", signature.kind, signature.path().places().collect::<Vec<_>>(), words))
    }

    /// The same, on one resource type or on none. The type's prefix is left out, which finds a fork's bugs too.
    pub fn place(self, resource_type: Option<&str>) -> Self {
        Self::of((
            "place",
            self.0,
            resource_type.map(|name| name.split_once('_').map_or(name, |(_, rest)| rest)),
        ))
    }

    /// The same, within one provider.
    pub fn within(self, provider: &Provider) -> Self {
        Self::of(("within", self.0, provider.name()))
    }

    pub fn frames(signature: &Signature) -> impl Iterator<Item = Self> {
        let telling = signature.frames().first().into_iter().chain(signature.crash_site());
        telling.map(|frame| Self::of(("frame", &frame.function)))
    }

    pub fn resource_type(name: &str) -> Self {
        Self::of(("type", name))
    }

    pub fn phrase(signature: &Signature) -> Self {
        Self::of(("phrase", signature.kind, signature.phrase()))
    }

    pub fn patterns(kind: Kind) -> Self {
        Self::of(("patterns", kind))
    }

    pub fn provider(provider: &Provider) -> Self {
        Self::of(("provider", provider))
    }

    pub fn fingerprint(fingerprint: &str) -> Self {
        Self::of(("fingerprint", fingerprint))
    }

    pub fn id(id: &BugId) -> Self {
        Self::of(("id", id))
    }

    pub(super) fn number(self) -> u64 {
        self.0
    }

    pub(super) fn from_number(number: u64) -> Self {
        Self(number)
    }
}

pub(super) fn of_bug(bug: &Bug, signatures: &[Signature]) -> Box<[Key]> {
    let mut keys = vec![Key::id(&bug.id), Key::provider(&bug.provider)];
    keys.extend(bug.patterns.iter().map(|pattern| Key::patterns(pattern.kind)));
    for signature in signatures {
        let anchor = Key::anchor(signature);
        keys.extend([anchor, anchor.within(&bug.provider), anchor.place(signature.resource_type())]);
        keys.extend([
            Key::phrase(signature).within(&bug.provider),
            Key::fingerprint(&signature.fingerprint().to_string()),
        ]);
        keys.extend(Key::frames(signature).chain(signature.resource_type().map(Key::resource_type)));
    }
    keys.sort_unstable();
    keys.dedup();
    keys.into()
}
