//! Finds the issues that hold an error or a plan, by searching for the words that those have.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::upstream::model::Issue;
use crate::upstream::{ApiError, Client, Repository};

/// A query may have five `OR`s.
const QUERIES: [&str; 2] = [
    r#""Provider produced" OR "unexpected new value" OR "invalid result object" OR "Value Conversion Error" OR "Invalid address to set" OR "panic""#,
    r#""upgrade resource state" OR "previously saved state" OR "resource identity" OR "goroutine" OR "forces replacement" OR "updated in-place""#,
];
/// A search gives no more than this.
const MOST_RESULTS: usize = 1000;
/// Terraform is younger.
const EARLIEST: Timestamp = Timestamp::constant(1_388_534_400, 0);

#[derive(Serialize, Deserialize)]
pub struct Search {
    /// The last is next.
    slices: Vec<Slice>,
    began: Timestamp,
    newest_change: Option<Timestamp>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Slice {
    terms: String,
    /// In seconds, both included.
    created: Option<[i64; 2]>,
    next_page: Option<String>,
}

impl Search {
    pub fn for_changes_since(since: Option<Timestamp>) -> Self {
        let updated = since.map(|since| format!("updated:>={since} ")).unwrap_or_default();
        let slice = |query| Slice { terms: format!("{updated}{query}"), created: None, next_page: None };
        Self {
            slices: QUERIES.iter().rev().map(slice).collect(),
            began: Timestamp::now(),
            newest_change: since,
        }
    }

    pub fn is_done(&self) -> bool {
        self.slices.is_empty()
    }

    /// What changed while the search went on may have been missed.
    pub fn has_found_all_before(&self) -> Option<Timestamp> {
        let began = Timestamp::from_second(self.began.as_second()).ok();
        self.newest_change.min(began)
    }

    /// Makes one request. If that fails, the search stays where it was.
    pub async fn next_page(
        &mut self,
        client: &Client<'_>,
        repository: &mut Repository,
    ) -> Result<Vec<Issue>, ApiError> {
        let Some(slice) = self.slices.last().cloned() else { return Ok(Vec::new()) };
        let page = match &slice.next_page {
            Some(url) => client.search(url).await?,
            None => repository.search(client, &slice.query(), "sort=created&order=asc&per_page=100").await?,
        };
        if page.content.incomplete_results {
            return Err(ApiError::Incomplete);
        }
        self.slices.pop();
        let [from, to] = slice.created.unwrap_or([EARLIEST.as_second(), self.began.as_second()]);
        if page.content.total_count > MOST_RESULTS && slice.next_page.is_none() && from < to {
            let middle = from.midpoint(to);
            let half = |created| Slice { created: Some(created), ..slice.clone() };
            self.slices.extend([half([middle + 1, to]), half([from, middle])]);
            return Ok(Vec::new());
        }
        self.slices.extend(page.next.map(|url| Slice { next_page: Some(url), ..slice }));
        let mut issues = page.content.items;
        issues.retain(|issue| issue.pull_request.is_none() && repository.has(issue));
        self.newest_change =
            issues.iter().map(|issue| issue.updated_at).fold(self.newest_change, Option::max);
        Ok(issues)
    }
}

impl Slice {
    fn query(&self) -> String {
        let Some(created) = self.created else { return self.terms.clone() };
        let [from, to] = created.map(|second| Timestamp::from_second(second).unwrap_or(EARLIEST));
        format!("created:{from}..{to} {}", self.terms)
    }
}
