//! The structure of a changelog: releases, their sections, and bullets.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

use crate::terraform::{Version, pattern};

pub struct Bullet {
    pub line: usize,
    /// `None` above the first release, and under an unreleased heading.
    pub version: Option<Version>,
    pub released: Option<Date>,
    pub section: Section,
    /// With its continuation lines.
    pub text: String,
    /// The bullet that this one is nested under, which may name the resource.
    pub parent: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Fixes,
    /// Features and the like, among which fixes turn up too.
    Mixed,
    /// Docs, tests, tooling, and lists of issues.
    NoFixes,
}

static RELEASE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^#{1,4} *(?:<a [^>]*>(?:</a>)? *)?(?:release |version )?\[?(?:terraform-provider-\S+ )?v?\.?([0-9]+\.[0-9]+(?:\.[0-9]+)?(?:-[a-z][0-9a-z.]*)?)",
    )
});
static UNRELEASED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^#.*(?:unreleased|not released|next release)"));
static DATE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"20[0-9]{2}-[0-9]{2}-[0-9]{2}|[A-Z][a-z]{2,8} [0-9]{1,2}, 20[0-9]{2}"));
static NO_FIXES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)closed issues|changes from|known issues|\bdoc(?:s|umentation)\b|\btest(?:s|ing)?\b|exporter|internal|chores?\b|dependenc|contributors|\bci\b|\bbuild\b|reverts",
    )
});
static FIXES: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(?:bugs?|(?:bug|hot)?fix(?:es|ed)?)\b"));

/// `None` if the text has no release heading.
pub fn bullets(text: &str) -> Option<Vec<Bullet>> {
    let mut bullets: Vec<Bullet> = Vec::new();
    let (mut version, mut section, mut has_release) = (None, Section::Mixed, false);
    let (mut in_code, mut is_open, mut released) = (false, false, None);
    let mut top: Option<(usize, usize)> = None;
    for (number, line) in (1..).zip(text.lines()) {
        let content = line.trim();
        let release = RELEASE.captures(content);
        // A release heading also ends a code block that someone forgot to close.
        in_code = release.is_none() && in_code != (content.matches("```").count() % 2 == 1);
        let item =
            content.strip_prefix(['*', '-', '+']).filter(|rest| rest.starts_with([' ', '\t'])).map(str::trim);
        if in_code || content.starts_with("```") {
            is_open = false;
        } else if release.is_some() || UNRELEASED.is_match(content) {
            version =
                release.filter(|_| !UNRELEASED.is_match(content)).and_then(|found| found[1].parse().ok());
            released = date_in(content);
            (section, has_release, top, is_open) = (Section::Mixed, true, None, false);
        } else if let Some(item) = item {
            let indent = line.len() - line.trim_start().len();
            let parent =
                top.filter(|(top_indent, _)| indent > top_indent + 1).map(|(_, at)| bullets[at].text.clone());
            if parent.is_none() {
                top = Some((indent, bullets.len()));
            }
            bullets.push(Bullet {
                line: number,
                version: version.clone(),
                released,
                section,
                text: item.into(),
                parent: parent.unwrap_or_default(),
            });
            is_open = true;
        } else if let Some(named) = section_of(content, section) {
            (section, top, is_open) = (named, None, false);
        } else if let Some(bullet) = bullets.last_mut().filter(|_| is_open && !content.is_empty()) {
            bullet.text.extend([" ", content]);
        } else {
            is_open = false;
        }
    }
    has_release.then_some(bullets)
}

fn date_in(heading: &str) -> Option<Date> {
    let date = DATE.find(heading)?.as_str();
    ["%F", "%B %d, %Y", "%b %d, %Y"].iter().find_map(|format| Date::strptime(format, date).ok())
}

fn section_of(line: &str, current: Section) -> Option<Section> {
    let letters = || line.split('(').next().unwrap_or_default().chars().filter(|c| c.is_alphabetic());
    let is_shouted = letters().count() > 2 && letters().all(char::is_uppercase);
    let is_labelled = line.starts_with("**") || (line.ends_with(':') && line.split(' ').count() <= 3);
    if !(line.starts_with('#') || line.len() < 50 && (is_shouted || is_labelled)) {
        return None;
    }
    Some(match () {
        () if NO_FIXES.is_match(line) => Section::NoFixes,
        () if FIXES.is_match(line) => Section::Fixes,
        // A deep heading divides a section, by service or resource.
        () if line.starts_with("####") && line.contains(['_', '`']) => current,
        () => Section::Mixed,
    })
}
