//! Reads one changelog entry or commit subject: is it a fix, of what kind of error, and where?

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::wording::{kind_of, symptom_of};
use crate::record::Fix;
use crate::terraform::{Provider, Version, pattern};

/// What precedes the first colon or dash: `resource/aws_vpc: `, `**dns:** `, `` `azurerm_x` - ``, `[datadog_x] `.
static SUBJECT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:(?i:\**(?:data[ -]?source|resource)s?:?\**:?) +)?(\[[^\]]+\] |(?:[[:word:]`*\\/().!&-]+(?:,? and |, ?| & )?)+?(?::\**| [-–]) )",
    )
});
static OPENS_WITH_FIX: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^[\[* ]*(?:(?:bug|hot) ?)?fix(?:e[sd]|ing)?\b"));
static REMEDY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(?:fix|prevent|avoid|resolv|no longer)"));
static NOT_THE_PLUGIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^[\[*`]*(?:fix\()?(?:docs?|documentation|tests?|testing|ci|deps|chore|build|exporter|examples?)\b[\]*`)]*[:(/ ]|sweeper|\btypos?\b|\bbump\b|\b(?:acceptance|unit|flaky|failing|integration) tests?\b|\bfix(?:e[sd])? (?:the )?(?:docs|documentation|tests?|lint\w*|readme|ci)\b|\bin (?:the )?(?:docs|documentation|readme)\b",
    )
});
static LINK_TARGET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\(?https?://[^ )]+\)?|@[[:word:]-]+|^\[`[0-9a-f]{7,12}`\]"));
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:#|GH-|/pull/|/issues/|/merge_requests/)([0-9]{1,7})\b"));
/// A number of another repository: `owner/repo#1`, or a link to Terraform or a library.
static FOREIGN_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^|[ (\[])[[:word:].-]+/[[:word:].-]+#[0-9]+|(?:\[[^\]]*\]\()?https://github\.com/[[:word:]-]+/(?:terraform|terraform-plugin-[a-z-]+|[[:word:].-]*(?:sdk|-go)[[:word:].-]*)/(?:pull|issues)/[0-9]+",
    )
});
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"`([a-z][a-z0-9_.*\[\]#]*)`|\b([a-z][a-z0-9]*(?:_[a-z0-9]+)+(?:\.[a-z0-9_]+)*)\b")
});
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:[a-z]{1,6}[0-9]+[a-z]?(?:_[0-9]+|\.[a-z0-9]+)*|[a-z]+\.(?:com|io|net|org|json|tf)|.)$")
});
static LEADS_TO_A_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:` (?:is|was|=|==)(?: not)?|\b(?:set|equal|defaults?) to|\b(?:value|default) of|` (?:from|to)) $",
    )
});
static SHORT_TYPE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:resources?|data[_-]?sources?|r|d)/([a-z][a-z0-9_]+)"));

static COMPOUND_SCOPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\*\*[a-z0-9]+_[a-z0-9_]+:\*\*"));

/// Scopes that are never a resource type.
const AREAS: &[&str] = &[
    "provider",
    "api",
    "core",
    "client",
    "internal",
    "config",
    "schema",
    "resources",
    "release",
    "migrate",
    "migration",
    "lint",
];

const NOT_ATTRIBUTES: &[&str] =
    &["true", "false", "null", "nil", "terraform", "for_each", "ignore_changes", "depends_on", "data_source"];

pub struct Reader {
    prefix: String,
    full_type: Regex,
    /// Every resource type that the whole document mentions.
    known_types: HashSet<String>,
    /// Whether the document's commit scopes are resource types, as most `**dns_record:**` are.
    scopes_are_types: bool,
}

impl Reader {
    pub fn new(provider: &Provider, document: &str) -> Self {
        let prefix = format!("{}_", provider.type_prefix().replace('-', "_"));
        let full_type = pattern(&format!(r"(?-u:\b){}[a-z0-9_*]*[a-z0-9*]", regex::escape(&prefix)));
        let known_types = full_type.find_iter(document).map(|found| found.as_str().to_owned()).collect();
        let compound_scopes: HashSet<&str> =
            COMPOUND_SCOPE.find_iter(document).map(|found| found.as_str()).collect();
        Self { prefix, full_type, known_types, scopes_are_types: compound_scopes.len() >= 10 }
    }

    /// `None` if the entry is not a fix to the plugin.
    pub fn read(&self, entry: &str, version: Version, in_fix_section: bool) -> Option<Fix> {
        let text = LINK_TARGET.replace_all(entry, "").replace('\\', "").trim().to_owned();
        let body = &text[SUBJECT.find(&text).map_or(0, |subject| subject.end())..];
        let (kind, symptom) = (kind_of(&text), symptom_of(&text));
        let is_fix = in_fix_section
            || OPENS_WITH_FIX.is_match(&text)
            || OPENS_WITH_FIX.is_match(body)
            || ((kind.is_some() || symptom.is_some()) && REMEDY.is_match(body));
        if !is_fix
            || NOT_THE_PLUGIN.is_match(&text)
            || !self.full_type.replace_all(body, "").contains(char::is_alphabetic)
        {
            return None;
        }
        let resource_types = self.resource_types(&text);
        let names = NAME.captures_iter(body).filter_map(|found| {
            let (start, name) = (found.get(0)?.start(), found.get(1).or(found.get(2))?.as_str());
            (!is_value(name, &body[..start])).then(|| attribute(name))
        });
        let is_attribute = |name: &String| {
            let is_type = resource_types.contains(name) || self.known_types.contains(name);
            !is_type && !name.is_empty() && !NOT_ATTRIBUTES.contains(&name.as_str())
        };
        let attributes = distinct(names.filter(is_attribute));
        Some(Fix { version, kind, resource_types, attributes, refs: numbers(entry), symptom, commit: None })
    }

    /// The types in the entry's subject or, if it has none, in its prose, where a second may be only a comparison.
    pub fn resource_types(&self, text: &str) -> Vec<String> {
        let full =
            |text| distinct(self.full_type.find_iter(text).map(|found| found.as_str().replace("**", "")));
        let subject =
            SUBJECT.captures(text).and_then(|found| found.get(1)).map_or("", |subject| subject.as_str());
        let short = || {
            distinct(SHORT_TYPE.captures_iter(subject).map(|found| format!("{}{}", self.prefix, &found[1])))
        };
        // A conventional commit's scope is a type without its prefix, or just an area.
        let scope = || {
            let scope =
                subject.strip_prefix("**").or_else(|| Some(subject.split_once('(')?.1)).unwrap_or_default();
            let names = scope.trim_end_matches(['*', ':', ' ', ')']).split(',').map(str::trim);
            let names = names.filter(|name| {
                !name.is_empty()
                    && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
            });
            let types = names.map(|name| {
                (
                    name.contains('_') || (self.scopes_are_types && !AREAS.contains(&name)),
                    format!("{}{name}", self.prefix),
                )
            });
            types
                .filter(|(is_type, name)| *is_type || self.known_types.contains(name))
                .map(|(_, name)| name)
                .collect()
        };
        [full(subject), short(), full(text), scope()]
            .into_iter()
            .find(|types| !types.is_empty())
            .unwrap_or_default()
    }
}

/// Issue and pull-request numbers, in order.
pub fn numbers(text: &str) -> Vec<u32> {
    distinct(
        NUMBER.captures_iter(&FOREIGN_NUMBER.replace_all(text, "")).filter_map(|found| found[1].parse().ok()),
    )
}

/// By its shape, as `gp3`, or by the words before it, as in "`type` is `standard`".
fn is_value(name: &str, before: &str) -> bool {
    VALUE.is_match(name) || LEADS_TO_A_VALUE.is_match(before)
}

/// `rule.0.filter` and `rule[*].filter` both become `rule.filter`.
fn attribute(name: &str) -> String {
    name.split(['.', '[', ']'])
        .filter(|step| step.starts_with(char::is_alphabetic))
        .collect::<Vec<_>>()
        .join(".")
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.take(100).fold(Vec::new(), |mut kept, item| {
        kept.extend(Some(item).filter(|item| !kept.contains(item)));
        kept
    })
}
