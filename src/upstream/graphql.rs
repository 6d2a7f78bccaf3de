//! Many discussions in one request, which takes a token.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::client::{Client, Result};
use super::model::{Comment, Comments, Issue, Label, Reference};
use super::{Discussion, Repository};

const FIELDS: &str =
    "number title body url state stateReason(enableDuplicate: true) createdAt updatedAt authorAssociation
    labels(first: 20) { nodes { name } }
    comments(first: 100) { totalCount nodes { body url authorAssociation author { __typename login } } }
    closedByPullRequestsReferences(first: 10, includeClosedPrs: true) { nodes { number url merged } }
    timelineItems(last: 10, itemTypes: [CLOSED_EVENT, MARKED_AS_DUPLICATE_EVENT]) { nodes {
        ... on ClosedEvent { closer { ... on PullRequest { number url merged } ... on Commit { oid } } }
        ... on MarkedAsDuplicateEvent { canonical { ... on Issue { number url } } }
    } }";

#[derive(Deserialize)]
struct Reply {
    data: Option<Data>,
}

#[derive(Deserialize)]
struct Data {
    /// An issue that is gone is `null`.
    repository: Option<BTreeMap<String, Option<Node>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    labels: Option<Connection<Label>>,
    comments: Option<Connection<Comment>>,
    closed_by_pull_requests_references: Option<Connection<Reference>>,
    timeline_items: Option<Connection<Event>>,
    #[serde(flatten)]
    issue: Issue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Connection<T> {
    total_count: Option<usize>,
    nodes: Option<Vec<Option<T>>>,
}

#[derive(Deserialize)]
struct Event {
    closer: Option<Closer>,
    canonical: Option<Closer>,
}

/// A project can close an issue too, and has none of these fields.
#[derive(Deserialize)]
struct Closer {
    oid: Option<String>,
    #[serde(flatten)]
    reference: Option<Reference>,
}

impl Repository {
    /// GitHub gives up on a query after ten seconds.
    pub const BATCH: usize = 25;

    /// Those of `numbers` that are still its issues. `None` if GraphQL does not answer for this repository.
    pub async fn discussions(&self, client: &Client<'_>, numbers: &[u32]) -> Result<Option<Vec<Discussion>>> {
        let (owner, name) = self.name.split_once('/').unwrap_or_default();
        let issues: String = numbers
            .iter()
            .map(|number| format!("i{number}: issue(number: {number}) {{ {FIELDS} }}\n"))
            .collect();
        let query = format!(
            "query($owner: String!, $name: String!) {{ repository(owner: $owner, name: $name) {{ {issues} }} }}"
        );
        let reply: Reply =
            match client.graphql(&json!({"query": query, "variables": {"owner": owner, "name": name}})).await
            {
                Err(super::ApiError::Refused { .. }) => return Ok(None),
                reply => reply?,
            };
        let Some(nodes) = reply.data.and_then(|data| data.repository) else { return Ok(None) };
        let mut discussions = Vec::new();
        for node in nodes.into_values().flatten().filter(|node| self.has(&node.issue)) {
            let total = node.comments.as_ref().and_then(|comments| comments.total_count).unwrap_or_default();
            let mut discussion = node.into_discussion();
            if total > discussion.comments.len() {
                discussion.fetch_comments(client, self, usize::MAX).await?;
            }
            discussions.push(discussion);
        }
        discussions.sort_by_key(|discussion| discussion.issue.number);
        Ok(Some(discussions))
    }
}

impl Node {
    fn into_discussion(self) -> Discussion {
        let mut issue = self.issue;
        issue.labels = Some(items(self.labels).collect());
        issue.comments = Some(Comments::Listed(items(self.comments).collect()));
        let (mut closer, mut canonical) = (None, None);
        for event in items(self.timeline_items) {
            match event.canonical {
                Some(original) => canonical = original.reference,
                None => closer = event.closer,
            }
        }
        let (closing_commit, closing_pull) =
            closer.map_or((None, None), |closer| (closer.oid, closer.reference));
        issue.closed_by_pulls =
            Some(items(self.closed_by_pull_requests_references).chain(closing_pull).collect());
        let original =
            canonical.filter(|original| original.is_beside(&issue)).map(|original| original.number);
        Discussion { closing_commit, original, ..Discussion::of(issue) }
    }
}

fn items<T>(connection: Option<Connection<T>>) -> impl Iterator<Item = T> {
    connection.and_then(|connection| connection.nodes).into_iter().flatten().flatten()
}
