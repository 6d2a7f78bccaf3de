//! The notes that `TF_LOG` makes of an error: the provider's, as fields, and Terraform's, of a failed vertex.

use std::borrow::Cow;

use serde_json::{Map, Value as Json};

use super::Origin;
use crate::paste::unit::unit_in;
use crate::paste::{Block, Line, Severity, block};
use crate::terraform::go_string::{quote, quoted, unescape};
use crate::terraform::{Mode, Provider, ResourceAddress};

const RESPONSE: &str = "Response contains ";
const VERTEX: &str = "] vertex \"";

const FIELDS: [&str; 6] = [
    "diagnostic_summary",
    "diagnostic_detail",
    "tf_provider_addr",
    "tf_resource_type",
    "tf_data_source_type",
    "tf_rpc",
];

/// Whether the line holds the fields of a diagnostic, whose escapes are then theirs to resolve.
pub fn holds_fields(line: &str) -> bool {
    line.contains("diagnostic_summary=") || line.contains("diagnostic_detail=")
}

/// The record of `TF_LOG=JSON` as the line that `TF_LOG` would have written.
pub fn as_line(record: &Map<String, Json>) -> Option<String> {
    let text = |name: &str| record.get(name)?.as_str();
    text("diagnostic_summary")?;
    let fields = FIELDS.iter().filter_map(|name| Some(format!(" {name}={}", quote(text(name)?))));
    Some(format!("{}:{}\n", text("@message")?, fields.collect::<String>()))
}

/// Takes the notes out of `lines`.
pub fn take(lines: &mut Vec<Cow<'_, str>>) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut entry: Option<String> = None;
    lines.retain(|line| {
        // A value with line breaks follows on indented lines, and so do the fields after it.
        if let Some(entry) = entry.as_mut().filter(|_| line.starts_with(' ')) {
            entry.extend(["\n", line]);
            return false;
        }
        blocks.extend(entry.take().and_then(|entry| response(&entry)));
        if line.contains(RESPONSE) && line.contains(" diagnostic:") || holds_fields(line) {
            entry = Some(line.to_string());
            return false;
        }
        let noted = line.contains(VERTEX).then(|| vertex(line)).flatten();
        let is_noted = noted.is_some();
        blocks.extend(noted);
        !is_noted
    });
    blocks.extend(entry.and_then(|entry| response(&entry)));
    blocks
}

fn response(entry: &str) -> Option<Block> {
    if entry.contains("contains warning diagnostic") || entry.contains("diagnostic_severity=WARNING") {
        return None;
    }
    let [summary, detail, provider, managed, data, call] = FIELDS.map(|name| field(entry, name));
    let typed = |name: Option<String>, mode| name.map(|name| ResourceAddress::of_type(&name, mode));
    let origin = Origin {
        resource: typed(managed, Mode::Managed).or_else(|| typed(data, Mode::Data)),
        provider: provider.and_then(|source| Provider::from_source(&source).or_else(|| source.parse().ok())),
        call,
        is_bridged: false,
    };
    let paragraphs: Vec<String> = [summary, detail].into_iter().flatten().collect();
    logged(&paragraphs.join("\n\n"), unit_in(entry.split(RESPONSE).next()?), origin)
}

/// A value is a word, a quoted string, or the following lines that start with a bar.
fn field(entry: &str, name: &str) -> Option<String> {
    let (_, mut value) = entry.split_once(&format!("{name}="))?;
    let text = if let Some(lines) = value.trim_start_matches(' ').strip_prefix('\n') {
        let barred = lines.lines().map_while(|line| line.trim_start().strip_prefix('|'));
        barred.map(str::trim).collect::<Vec<_>>().join("\n")
    } else if value.starts_with('"') {
        quoted(&mut value).unwrap_or_else(|_| unescape(&value[1..]))
    } else {
        value.split([' ', '\n']).next()?.to_owned()
    };
    (!text.is_empty()).then_some(text)
}

/// `[ERROR] vertex "ADDRESS" error: SUMMARY`.
fn vertex(line: &str) -> Option<Block> {
    let (prefix, rest) = line.split_once(VERTEX)?;
    let (name, summary) = rest.split_once("\" error: ")?;
    let name = unescape(name);
    let mut rest = name.as_str();
    let mut resource = ResourceAddress::parser(&mut rest).ok().filter(|it| it.resource_type.contains('_'));
    // This vertex stands for all instances, so its address is none of theirs.
    if let Some(resource) = resource.as_mut().filter(|_| rest.starts_with(" (expand")) {
        resource.text = None;
    }
    let provider = name.contains("provider[").then(|| Provider::last_in(&name)).flatten();
    logged(summary, unit_in(prefix), Origin { resource, provider, ..Origin::default() })
}

fn logged(text: &str, unit: &str, origin: Origin) -> Option<Block> {
    let labelled = format!("Error: {text}");
    let lines: Vec<Line<'_>> = labelled.lines().map(|text| Line { unit, text: text.into() }).collect();
    let block = block::split(&lines).into_iter().next()?;
    Some(Block { severity: Some(Severity::Logged), origin, ..block })
}
