//! The words to search a tracker for. They hold only what can't be the user's.

use crate::diagnostic::Kind;
use crate::signature::{Signature, Symptom};

/// GitHub refuses a longer one.
const LONGEST_QUERY: usize = 256;

/// At most three, from narrow to wide.
pub fn queries(signature: &Signature) -> Vec<String> {
    // Without frames, the resource type is all that narrows a crash down.
    let resource_type =
        signature.culprit_type().or(signature.resource_type().filter(|_| signature.frames().is_empty()));
    let (path, wording) = (signature.public_path(), wording(signature));
    let (attribute, wording) = (path.attributes().next_back(), Some(&*wording).filter(|it| !it.is_empty()));
    // Many reports have lost the line with the resource, and some the summary.
    let choices: &[&[Option<&str>]] = match attribute {
        Some(_) => {
            &[&[resource_type, attribute, wording], &[attribute, wording], &[resource_type, attribute]]
        }
        None if signature.crash_site().is_some() || signature.kind == Kind::Other => {
            &[&[resource_type, wording], &[wording]]
        }
        None => &[&[resource_type, wording]],
    };
    let mut queries: Vec<String> = Vec::new();
    for query in choices.iter().map(|terms| quoted(terms.iter().flatten().copied())) {
        if !query.is_empty() && !queries.contains(&query) {
            queries.push(query);
        }
    }
    queries
}

fn wording(signature: &Signature) -> String {
    match (signature.kind, signature.crash_site()) {
        _ if signature.symptom() == Some(Symptom::ForcedReplacement) => "forces replacement".into(),
        _ if signature.symptom() == Some(Symptom::PerpetualDiff) => "updated in-place".into(),
        (_, Some(frame)) => frame.function.rsplit('.').next().unwrap_or_default().into(),
        (Kind::PluginCrash, None) if signature.phrase().is_empty() => "Plugin did not respond".into(),
        (Kind::UnknownAfterApply, _) => "invalid result object".into(),
        (Kind::PluginCrash | Kind::Other | Kind::StateUpgrade | Kind::Identity, _) => {
            signature.public_phrase()
        }
        (kind, _) => kind.label().into(),
    }
}

/// As many of the terms as fit.
fn quoted<'a>(terms: impl Iterator<Item = &'a str>) -> String {
    terms.fold(String::new(), |query, term| {
        let longer = format!("{query} \"{term}\"").trim_start().to_owned();
        if longer.len() <= LONGEST_QUERY { longer } else { query }
    })
}
