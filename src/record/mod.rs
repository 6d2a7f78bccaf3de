//! What Terrata knows: bugs, fixes, version ranges and providers, with their file formats and keys.

mod bug;
mod directory;
mod entry;
mod fix;
mod fix_table;
mod id;
mod keys;
mod layers;
mod lint;
mod pattern;
mod revision;
mod secret;
mod versions;

pub use bug::{Bug, Certainty, Evidence, Note, State, Workaround, join};
pub use directory::{Attribution, Directory, Listing};
pub use entry::{Entry, words};
pub use fix::{Changed, Commit, Fix};
pub use fix_table::{FixList, FixTable, Reach};
pub use id::BugId;
pub use keys::{Key, is_telling};
pub use layers::{Layers, Origin};
pub use lint::{InvalidBug, is_web_link};
pub use pattern::Pattern;
pub use revision::FieldChange;
pub use secret::Secret;
pub use versions::{History, Range, Verdict};
