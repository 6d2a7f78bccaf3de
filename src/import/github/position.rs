//! What one run leaves for the next. It is stored with each page's results, so a run can stop anywhere.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::search::Search;
use crate::upstream::{Releases, Repository};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Position {
    #[serde(flatten)]
    pub repository: Repository,
    pub releases: Releases,
    /// By address. Those that format 1 stored covered other data, and are not read.
    #[serde(rename = "etags_by_address")]
    pub etags: BTreeMap<String, String>,
    /// Whether every page of releases has been read once.
    pub has_all_releases: bool,
    pub second_page_of_releases: Option<String>,
    pub next_page_of_releases: Option<String>,
    /// Issues that were last changed before this have been found.
    pub since: Option<Timestamp>,
    /// A search that was cut short.
    pub search: Option<Search>,
    /// Issues that were found, and whose comments are yet to be read.
    pub unread: BTreeSet<u32>,
    /// Issues whose fix is merged or promised, and not yet released.
    pub pending: BTreeSet<u32>,
    /// Issues that were closed as done with nothing to show for it. A release may yet cite them.
    pub uncited: BTreeSet<u32>,
}
