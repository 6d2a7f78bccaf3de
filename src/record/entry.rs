//! A bug that is ready to be compared: with signatures in place of samples.

use super::{Attribution, Bug, Directory};
use crate::diagnostic::Kind;
use crate::signature::{Kinship, Signature, Symptom};
use crate::terraform::{Mode, Provider};

#[derive(Debug)]
pub struct Entry {
    /// Without its samples, and under its provider's present address.
    pub bug: Bug,
    pub signatures: Box<[Signature]>,
    /// Other providers that its samples name: some errors blame a bystander.
    also_named: Box<[Provider]>,
}

impl Entry {
    /// Parses the bug's samples.
    pub fn new(mut bug: Bug, directory: &Directory) -> Self {
        let signatures = bug.signatures();
        bug.symptom = bug.symptom.or_else(|| signatures.iter().find_map(Signature::symptom));
        bug.samples = Vec::new();
        bug.seen_in.shrink_to_fit();
        bug.affected.shrink_to_fit();
        bug.workarounds.shrink_to_fit();
        bug.provider = directory.canonical(&bug.provider);
        let named = signatures.iter().filter_map(|signature| signature.provider.as_ref());
        let named = named.map(|provider| directory.canonical(provider));
        let also_named = named.filter(|provider| !provider.agrees_with(&bug.provider)).collect();
        Self { bug, signatures: signatures.into(), also_named }
    }

    pub fn kinship(&self, asked: Option<&Attribution>, directory: &Directory) -> Kinship {
        let own = directory.kinship(asked, &self.bug.provider);
        self.also_named.iter().map(|provider| directory.kinship(asked, provider)).fold(own, Kinship::min)
    }

    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        let sampled =
            self.signatures.iter().filter(|it| it.symptom().is_none()).map(|signature| signature.kind);
        sampled.chain(self.bug.patterns.iter().map(|pattern| pattern.kind))
    }

    /// How it shows.
    pub fn label(&self) -> Option<&'static str> {
        self.kinds().next().map(Kind::label).or(self.bug.symptom.map(Symptom::label))
    }

    /// The resource types at fault, each once. A pattern's may hold `*`.
    pub fn resource_types(&self) -> Vec<(Mode, &str)> {
        let sampled = self
            .signatures
            .iter()
            .filter_map(|signature| Some((signature.mode(), signature.culprit_type()?)));
        let globs = self.bug.patterns.iter().filter_map(|pattern| pattern.resource_type.as_ref());
        let listed = self.bug.resource_types.iter().chain(globs).map(|name| Mode::split_off(name));
        let mut types: Vec<_> = sampled.chain(listed).collect();
        types.sort_unstable();
        types.dedup();
        types
    }

    /// What it is known by: its title, id, provider, resource types, attributes and functions.
    pub fn names(&self) -> Vec<String> {
        let mut names = vec![self.bug.title.clone(), self.bug.id.to_string(), self.bug.provider.to_string()];
        names.extend(self.resource_types().into_iter().map(|(_, name)| name.to_owned()));
        for signature in &self.signatures {
            names.push(signature.path().to_string());
            names.extend(signature.frames().iter().map(|frame| frame.function.clone()));
        }
        names
    }

    /// The words of its names, each as often as it stands there.
    pub fn name_words(&self) -> Vec<String> {
        self.names().iter().flat_map(|name| words(name)).collect()
    }
}

/// Splits text at everything but letters and digits, as the search index does. So `node_pools`,
/// `node pools` and a pasted error all find each other, and no query is a syntax error.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| (1..40).contains(&word.len()))
        .map(str::to_lowercase)
}
