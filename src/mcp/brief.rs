//! Answers cut down for an agent, which pays for every word. What is kept has the API's names.

use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::advice::Outlook;
use crate::audit::{AuditFinding, AuditReport};
use crate::glob;
use crate::matcher::{Answer, Status};
use crate::record::Bug;
use crate::render;
use crate::service::{Hit, SearchResult};
use crate::terraform::Version;

/// Of errors, and of changes.
const MOST_PROBLEMS: usize = 10;
const MOST_ADDRESSES: usize = 10;
const MOST_IN_RERUN: usize = 20;
const MOST_LEADS: usize = 3;
const MOST_BUGS: usize = 30;
const LONGEST_TEXT: usize = 2000;

pub fn answer(mut answer: Answer) -> Json {
    if answer.diagnostics.len() > MOST_PROBLEMS {
        answer.diagnostics.sort_by_key(|it| (it.status != Status::Known, it.status != Status::Unknown));
        answer.omitted += answer.diagnostics.split_off(MOST_PROBLEMS).len();
    }
    answer.changes.sort_by_key(|change| !change.is_shown());
    let omitted_changes = answer.changes.split_off(MOST_PROBLEMS.min(answer.changes.len())).len();
    answer.upstreams_mut().flat_map(|upstream| &mut upstream.hits).for_each(|hit| hit.record = None);
    let omitted_addresses = answer.rerun.as_mut().map_or(0, shorten_rerun);

    let mut brief = json!(answer);
    if omitted_addresses > 0 {
        brief["rerun"]["omitted_addresses"] = omitted_addresses.into();
    }
    brief["omitted_changes"] = omitted_changes.into();
    for problems in ["diagnostics", "changes"] {
        items(&mut brief[problems]).for_each(shorten_problem);
    }
    brief
}

/// Every reason and step stays. Returns how many addresses are left out.
fn shorten_rerun(rerun: &mut Outlook) -> usize {
    rerun.commands.iter_mut().for_each(|step| step.command = step.abridged());
    let cut = |addresses: &mut Vec<String>| addresses.split_off(addresses.len().min(MOST_IN_RERUN)).len();
    cut(&mut rerun.tainted);
    cut(&mut rerun.destroyed);
    rerun.reasons.iter_mut().map(|reason| cut(&mut reason.resources)).sum()
}

/// Leaves out what the agent has just sent, the draft of a report, and the details of mere leads.
fn shorten_problem(problem: &mut Json) {
    remove(problem, &["sample", "message", "report"]);
    if let Some(advice) = problem.get_mut("advice") {
        remove(advice, &["rerun"]);
    }
    for (list, most) in [("addresses", MOST_ADDRESSES), ("units", MOST_ADDRESSES), ("fixes", MOST_LEADS)] {
        problem[list].as_array_mut().into_iter().for_each(|items| items.truncate(most));
    }
    problem
        .get_mut("possible_causes")
        .into_iter()
        .flat_map(items)
        .for_each(|cause| remove(cause, &["sample"]));
    if let Some(matches) = problem["matches"].as_array_mut() {
        let confident = matches.partition_point(|found| found["confidence"] != "related");
        matches.truncate(confident + MOST_LEADS);
        for lead in &mut matches[confident..] {
            *lead = only(lead, &["id", "title", "url", "confidence", "reasons", "verdict", "fixed_in"]);
        }
    }
    shorten_texts(problem);
}

fn shorten_texts(value: &mut Json) {
    match value {
        Json::String(text) if text.len() > LONGEST_TEXT => {
            text.replace_range(text.floor_char_boundary(LONGEST_TEXT).., "…")
        }
        Json::Array(items) => items.iter_mut().for_each(shorten_texts),
        Json::Object(members) => members.values_mut().for_each(shorten_texts),
        _ => {}
    }
}

pub fn search_result(result: SearchResult) -> Json {
    let hit = |Hit { bug, kind }: &Hit| {
        let mut brief = only(bug, &["id", "provider", "title", "url", "symptom", "unreviewed"]);
        brief["kind"] = json!(kind);
        brief["fixed_in"] = json!(bug.history().newest_fix());
        brief["fix_certainty"] = json!(bug.fix.as_ref().map(|fix| fix.certainty));
        brief
    };
    json!({"total": result.total, "bugs": Json::from_iter(result.bugs.iter().map(hit))})
}

pub fn bug(bug: &Bug, version: Option<&Version>) -> Json {
    let mut brief = json!(bug);
    if let Some((verdict, text)) = version.map(|version| render::verdict(bug, version)) {
        (brief["verdict"], brief["verdict_text"]) = (json!(verdict), text.into());
    }
    brief
}

pub fn upgrade(report: &AuditReport, resource_types: &[String], offset: usize) -> Json {
    let mut brief = only(report, &["headline", "is_complete", "not_covered", "recommendations"]);
    brief["is_major"] = report.upgrades.iter().any(|upgrade| upgrade.is_major).into();
    if let Some(checked) = report.checked.first() {
        brief["data_up_to"] = json!(checked.reach);
        brief["releases_not_on_record"] =
            json!(checked.coverage.missing.as_ref().map(|[first, last]| format!("{first} to {last}")));
    }
    // A bug of no known type may be of any.
    let is_wanted = |finding: &&AuditFinding| {
        let is_used = |glob: &String| {
            resource_types
                .iter()
                .any(|used| glob::matches(glob.trim_start_matches("data."), used.trim_start_matches("data.")))
        };
        resource_types.is_empty()
            || finding.resource_types.is_empty()
            || finding.resource_types.iter().any(is_used)
    };
    let of_findings = &["id", "title", "verdict", "resource_types", "fixed_in", "fix_certainty"][..];
    let fixes = report.upgrades.first().map_or(&[][..], |upgrade| &upgrade.fixes);
    for (name, findings, fields) in [
        ("findings", &report.findings[..], of_findings),
        ("present", &report.present, of_findings),
        ("fixes", fixes, &["id", "title", "fixed_in", "fix_certainty"]),
    ] {
        let wanted = findings.iter().filter(is_wanted);
        brief[name] =
            wanted.clone().skip(offset).take(MOST_BUGS).map(|finding| only(finding, fields)).collect();
        brief[format!("{name}_total")] = wanted.count().into();
    }
    brief
}

fn items(list: &mut Json) -> impl Iterator<Item = &mut Json> {
    list.as_array_mut().into_iter().flatten()
}

fn remove(object: &mut Json, fields: &[&str]) {
    object
        .as_object_mut()
        .into_iter()
        .for_each(|members| members.retain(|name, _| !fields.contains(&name.as_str())));
}

fn only(object: &impl Serialize, fields: &[&str]) -> Json {
    let mut object = json!(object);
    object
        .as_object_mut()
        .into_iter()
        .for_each(|members| members.retain(|name, _| fields.contains(&name.as_str())));
    object
}
