//! Changelogs and release notes, in any of the dialects in use.
//!
//! [`outline`] finds each bullet's release and section; [`entry`] reads one bullet.

pub mod entry;
pub mod notes;
pub mod outline;
pub mod wording;

use std::collections::{BTreeMap, BTreeSet};

use self::outline::Section;
use crate::terraform::Version;

/// The releases that cite each issue or pull request as done, whether or not as a fix.
pub fn citations(text: &str) -> BTreeMap<u32, BTreeSet<Version>> {
    let mut cited: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for bullet in
        outline::bullets(text).into_iter().flatten().filter(|bullet| bullet.section != Section::NoFixes)
    {
        entry::numbers(&bullet.text)
            .into_iter()
            .for_each(|number| cited.entry(number).or_default().extend(bullet.version.clone()));
    }
    cited
}
