//! The lists of Terraform 0.11 and older: `2 error(s) occurred:`, then `* ADDRESS: message` for each.

use super::{Line, Origin, Section};
use crate::terraform::ResourceAddress;

/// What stands above a list, and the call that it shows to have failed.
const HEADINGS: &[(&str, Option<&str>)] = &[
    ("Error applying plan:", Some("ApplyResourceChange")),
    ("Error refreshing state:", Some("ReadResource")),
    ("Error running plan:", Some("PlanResourceChange")),
    ("error(s) occurred:", None),
    ("error occurred:", None),
    ("errors occurred:", None),
];

/// Headings and blank lines, before the first item.
const LONGEST_OPENING: usize = 12;
const LONGEST_ITEM: usize = 20;

/// One item, with any headings above it.
pub(super) fn section<'a>(lane: &[Line<'a>]) -> Option<Section<'a>> {
    let is_heading = |line: &Line<'_>| {
        let text = line.text.trim_end();
        text.ends_with(':') && HEADINGS.iter().any(|(heading, _)| text.ends_with(heading))
    };
    let is_blank = |line: &Line<'_>| line.text.trim().is_empty();
    if is_blank(lane.first()?) {
        return None;
    }
    let start = lane.iter().take(LONGEST_OPENING).position(|line| !is_heading(line) && !is_blank(line))?;
    let (mut origin, message) = item(&lane[start].text)?;
    // The list of a module's resource has the whole address only in its heading.
    let outer = lane[..start].iter().rev().find_map(|line| item(&line.text)?.0.resource);
    let is_same = |outer: &ResourceAddress| {
        origin.resource.as_ref().is_some_and(|inner| inner.resource_type == outer.resource_type)
    };
    origin.resource = outer.filter(is_same).or(origin.resource);
    let call =
        HEADINGS.iter().find(|(heading, _)| lane[0].text.contains(heading)).and_then(|(_, call)| *call);
    origin.call = call.map(Into::into);
    let goes_on = |line: &&Line<'_>| !is_blank(line) && !line.text.trim_start().starts_with("* ");
    let rest = lane[start + 1..].iter().take(LONGEST_ITEM).take_while(goes_on).cloned();
    let lines: Vec<_> = std::iter::once(lane[start].error(message)).chain(rest).collect();
    Some(Section { origin, length: start + lines.len(), lines })
}

/// Reads `* acme_disk.main (destroy): acme_disk.main.0: message`.
fn item(line: &str) -> Option<(Origin, &str)> {
    let (subject, mut message) = line.trim_start().strip_prefix("* ")?.split_once(": ")?;
    let origin = match subject.rsplit_once("provider.") {
        Some((_, name)) if !subject.contains(' ') => {
            Origin { provider: Some(name.split('.').next()?.parse().ok()?), ..Origin::default() }
        }
        _ => Origin { resource: Some(address(subject)?), ..Origin::default() },
    };
    while let Some((_, rest)) = message.split_once(": ").filter(|(again, _)| address(again).is_some()) {
        message = rest;
    }
    Some((origin, message))
}

/// An instance was written `acme_disk.main.0` as well as `acme_disk.main[0]`.
fn address(subject: &str) -> Option<ResourceAddress> {
    let mut rest = subject.split(" (").next()?;
    let mut address = ResourceAddress::parser(&mut rest).ok().filter(|it| it.resource_type.contains('_'))?;
    if !rest.is_empty() {
        let index: u32 = rest.strip_prefix('.')?.parse().ok()?;
        address.text = address.text.map(|text| format!("{text}[{index}]"));
    }
    Some(address)
}
