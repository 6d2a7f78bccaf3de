//! Which version of each provider the user runs. The request's word wins, then the lock file's, then the paste's.

use std::collections::BTreeSet;

use super::Given;
use crate::paste::Hints;
use crate::record::Directory;
use crate::terraform::{Provider, Version};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Source {
    Request,
    LockFile,
    Paste,
}

struct Statement<'a> {
    source: Source,
    /// Its present address.
    provider: Provider,
    version: &'a Version,
}

pub struct Versions<'a> {
    hints: &'a Hints,
    directory: &'a Directory,
    /// The request's, then the lock file's. They hold for every unit.
    given: Vec<Statement<'a>>,
    /// The bare version, until it is known whose it is.
    pub unassigned: Option<&'a Version>,
}

impl<'a> Versions<'a> {
    pub fn new(given: &'a Given, hints: &'a Hints, directory: &'a Directory) -> Self {
        let requested =
            given.by_provider.iter().map(|(provider, version)| (Source::Request, provider, version));
        let locked = given.lock_file.iter().flat_map(|lock| &lock.providers);
        let stated =
            requested.chain(locked.map(|locked| (Source::LockFile, &locked.provider, &locked.version)));
        let statement = |(source, provider, version)| Statement {
            source,
            provider: directory.canonical(provider),
            version,
        };
        Self { hints, directory, given: stated.map(statement).collect(), unassigned: given.bare.as_ref() }
    }

    /// What is said of `provider` for an error of `unit`, the most credible first.
    fn statements(&self, provider: &Provider, unit: &str) -> Vec<(Source, Provider, &'a Version)> {
        let given = self.given.iter().filter(|it| it.provider.agrees_with(provider));
        let pasted =
            self.hints.releases.of(unit).into_iter().filter(|it| it.provider.name() == provider.name());
        let source =
            |it| if self.hints.releases.is_locked(unit, it) { Source::LockFile } else { Source::Paste };
        let pasted = pasted.map(|it| (source(it), self.directory.canonical(&it.provider), &it.version));
        let given = given.map(|it| (it.source, it.provider.clone(), it.version));
        given.chain(pasted.filter(|(_, stated, _)| stated.agrees_with(provider))).collect()
    }

    pub fn of(&self, provider: &Provider, unit: &str) -> Option<&'a Version> {
        self.statements(provider, unit).first().map(|(.., version)| *version)
    }

    /// Which of the providers that share this name is in use.
    pub fn namesake_in_use(&self, name: &Provider, unit: &str) -> Option<Provider> {
        self.statements(name, unit)
            .into_iter()
            .map(|(_, provider, _)| provider)
            .find(|it| it.namespace().is_some())
    }

    /// Gives the bare version to the only one of `claimants`, or to the only one whose version is not
    /// otherwise known. If there is no such one, returns those that it might be meant for.
    pub fn assign(&mut self, claimants: &[(&Provider, &str)]) -> Vec<Provider> {
        let Some(version) = self.unassigned else { return Vec::new() };
        let all: BTreeSet<&Provider> = claimants.iter().map(|(provider, _)| *provider).collect();
        let unknown = claimants.iter().filter(|(provider, unit)| self.of(provider, unit).is_none());
        let unknown: BTreeSet<&Provider> = unknown.map(|(provider, _)| *provider).collect();
        let Some(owner) = [&all, &unknown].into_iter().find(|it| it.len() == 1).and_then(BTreeSet::first)
        else {
            return all.into_iter().cloned().collect();
        };
        self.given.insert(0, Statement { source: Source::Request, provider: (*owner).clone(), version });
        self.unassigned = None;
        Vec::new()
    }

    pub fn is_requested(&self, provider: &Provider) -> bool {
        self.given.iter().any(|it| it.source == Source::Request && it.provider.agrees_with(provider))
    }

    /// A warning, if a version was given for a namesake of `provider`, and none for it.
    pub fn misdirection(&self, provider: &Provider) -> Option<String> {
        let is_namesake =
            |it: &&Statement<'_>| it.source == Source::Request && it.provider.name() == provider.name();
        let namesake =
            &self.given.iter().find(is_namesake).filter(|_| !self.is_requested(provider))?.provider;
        Some(format!(
            "You gave a version for {namesake}, but the error is from {provider}, so it was not used."
        ))
    }

    /// A warning, if not all that is said of `provider` agrees.
    pub fn disagreement(&self, provider: &Provider, unit: &str) -> Option<String> {
        let statements = self.statements(provider, unit);
        let (source, _, used) = statements.first()?;
        let others = statements.iter().filter(|(.., version)| version != used);
        let says = |other: &Source| if other == source { "also" } else { other.says() };
        let others: Vec<String> =
            others.map(|(other, _, version)| format!("{} {version}", says(other))).collect();
        (!others.is_empty()).then(|| {
            format!(
                "For {provider}, {} {used} but {}. This answer goes by {used}.",
                source.says(),
                others.join(" and ")
            )
        })
    }
}

impl Source {
    fn says(self) -> &'static str {
        match self {
            Self::Request => "you gave",
            Self::LockFile => "the lock file has",
            Self::Paste => "the paste shows",
        }
    }
}
