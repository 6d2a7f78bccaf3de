//! A signature's name: equal for every printing of one error, and safe to store and to show.

use std::fmt;

use sha2::{Digest, Sha256};

use super::{Family, Signature, Symptom};
use crate::terraform::cty::Shape;

/// Changes whenever an error's fingerprint or look-up keys would.
pub const ALGORITHM: &str = "v2";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint(u64);

impl Signature {
    /// A hash of the kind, the place, the path, the phrase and the shapes of the values.
    pub fn fingerprint(&self) -> Fingerprint {
        let place = match &self.family {
            // The resource that a crash names is often a bystander.
            Family::Crash(crash) => {
                crash.site().map(|frame| [frame.folders(), vec![&frame.function]].concat().join("/"))
            }
            _ => self.resource_type().map(|name| self.mode().qualify(name)),
        };
        let [planned, actual] = self.shapes().map(|shape| shape.map_or("", Shape::name));
        let parts = [
            self.symptom().map_or(self.kind.id(), Symptom::id),
            &place.unwrap_or_default(),
            &self.path().masked(),
            self.phrase(),
            planned,
            actual,
        ];
        let digest = Sha256::digest(parts.join("\n"));
        Fingerprint(digest.iter().take(8).fold(0, |sum, byte| sum << 8 | u64::from(*byte)))
    }
}

impl Fingerprint {
    /// Enough of it to make an id with.
    pub fn short(self) -> String {
        format!("{:08x}", self.0 >> 32)
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{ALGORITHM}-{:016x}", self.0)
    }
}
