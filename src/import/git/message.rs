//! What people say of a commit: its message, its pull request's title, and its changelog entries.

use std::sync::LazyLock;

use regex::Regex;

use super::go;
use super::log::Commit;
use crate::changelog::notes::Note;
use crate::changelog::{entry, wording};
use crate::diagnostic::Kind;
use crate::signature::Symptom;
use crate::terraform::pattern;

static FIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:(?:hot)?fix|bug|handl(?:e|ing)|prevent|avoid|correct|resolv|guard|preserv)")
});
static FEATURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^feat"));
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^\W*(?:chore|refactor|docs?|tests?|ci|build|style|lint)\b|\b(?:(?:golangci-?)?lint|refactor|renam|bump|clean(?:ed|ing)?[ -]?up|mov(?:e[sd]?|ing)\b|typo)",
    )
});

pub struct Message<'a> {
    commit: &'a Commit,
    merge: Option<&'a Commit>,
    pub notes: Vec<Note>,
}

impl<'a> Message<'a> {
    pub fn of(commit: &'a Commit, merge: Option<&'a Commit>) -> Self {
        Self { commit, merge, notes: Vec::new() }
    }

    /// A merge commit carries the pull request's title in its body.
    pub fn title(&self) -> &'a str {
        let of_pull =
            self.merge.and_then(|merge| merge.message.lines().skip(1).find(|line| !line.is_empty()));
        of_pull.unwrap_or(self.commit.subject())
    }

    /// The lines that say what the change is about.
    fn headlines(&self) -> impl Iterator<Item = &str> {
        [self.commit.subject(), self.title()].into_iter().chain(self.notes.iter().map(|note| &*note.text))
    }

    pub fn is_noise(&self) -> bool {
        NOISE.is_match(self.commit.subject())
    }

    pub fn is_feature(&self) -> bool {
        FEATURE.is_match(self.commit.subject())
    }

    pub fn is_fix(&self) -> bool {
        FIX.is_match(self.commit.subject())
            || FIX.is_match(self.title())
            || self.notes.iter().any(|note| note.is_fix)
    }

    pub fn kind(&self) -> Option<Kind> {
        self.headlines().chain([&*self.commit.message]).find_map(wording::kind_of)
    }

    pub fn symptom(&self) -> Option<Symptom> {
        wording::symptom_of(&self.headlines().collect::<Vec<_>>().join(". "))
    }

    /// Each run of a few whole words in the headlines, joined, so that "node pool" can be found as `node_pool`.
    pub fn names(&self) -> Vec<String> {
        const MOST_WORDS: usize = 4;
        let mut names = Vec::new();
        for line in self.headlines() {
            let words: Vec<String> =
                go::identifiers(line).map(|word| word.to_lowercase().replace('_', "")).collect();
            names.extend((1..=MOST_WORDS).flat_map(|length| words.windows(length)).map(<[String]>::concat));
        }
        names
    }

    /// The issues that it closes, then its pull request.
    pub fn numbers(&self) -> Vec<u32> {
        let closes_an_issue = |line: &&str| {
            ["fixes", "closes", "resolves"]
                .iter()
                .any(|word| line.trim_start().to_lowercase().starts_with(word))
        };
        let closings = self.commit.message.lines().skip(1).filter(closes_an_issue);
        let subjects = [self.commit].into_iter().chain(self.merge).map(Commit::subject);
        entry::numbers(&closings.chain(subjects).collect::<Vec<_>>().join(" "))
    }

    /// The title of the change that this one takes back.
    pub fn reverted(&self) -> Option<&'a str> {
        let quoted =
            [self.commit.subject(), self.title()].into_iter().find_map(|it| it.strip_prefix("Revert \""))?;
        Some(quoted.rsplit_once('"')?.0)
    }

    pub fn is_titled(&self, title: &str) -> bool {
        self.commit.subject().starts_with(title) || self.title().starts_with(title)
    }
}
