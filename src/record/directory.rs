//! The providers on record, from `seed-data/providers.toml`: former names, twins, forks and repositories.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::signature::{Kinship, Signature};
use crate::terraform::{Provider, Version};

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Listing {
    repository: Option<String>,
    #[serde(default)]
    formerly: Vec<Provider>,
    twin: Option<Provider>,
    fork_of: Option<Provider>,
    /// How its resource types start, where that is not its name or the name is shared.
    #[serde(default)]
    prefixes: Vec<String>,
    /// The first and last of a run of releases whose fixes are not bundled.
    missing_releases: Option<[Version; 2]>,
}

#[derive(Debug, Default)]
pub struct Directory {
    listings: BTreeMap<Provider, Listing>,
    /// Today's addresses by every name that they have had.
    by_name: HashMap<String, Vec<Provider>>,
}

/// The provider of an error.
#[derive(Debug, Clone, PartialEq)]
pub struct Attribution {
    pub provider: Provider,
    /// Whether it was deduced from the resource type, since the text names none.
    pub inferred: bool,
}

impl Directory {
    pub fn new(listings: BTreeMap<Provider, Listing>) -> Self {
        let mut by_name: HashMap<String, Vec<Provider>> = HashMap::new();
        for (provider, listing) in &listings {
            for name in std::iter::once(provider).chain(&listing.formerly).map(Provider::name) {
                // A resource type's prefix has no hyphen.
                for name in [name.to_owned(), name.replace('-', "")] {
                    let known = by_name.entry(name).or_default();
                    if !known.contains(provider) {
                        known.push(provider.clone());
                    }
                }
            }
        }
        Self { listings, by_name }
    }

    /// Each provider that has a repository on record, with its web address.
    pub fn repositories(&self) -> impl Iterator<Item = (&Provider, &str)> {
        self.listings
            .iter()
            .filter_map(|(provider, listing)| Some((provider, listing.repository.as_deref()?)))
    }

    pub fn repository(&self, provider: &Provider) -> Option<&str> {
        self.listings.get(provider)?.repository.as_deref()
    }

    /// `OWNER/REPO` on GitHub, where its issues are. For a provider that is not on record, that is the name
    /// which the public registries require.
    pub fn tracker(&self, provider: &Provider) -> Option<String> {
        let provider =
            self.twin(provider).filter(|_| provider.name() != provider.type_prefix()).unwrap_or(provider);
        match self.repository(provider) {
            Some(repository) => repository.strip_prefix("https://github.com/").map(Into::into),
            None => Some(format!("{}/terraform-provider-{}", provider.namespace()?, provider.name())),
        }
    }

    pub fn missing_releases(&self, provider: &Provider) -> Option<&[Version; 2]> {
        self.listings.get(provider)?.missing_releases.as_ref()
    }

    pub fn twin(&self, provider: &Provider) -> Option<&Provider> {
        self.listings.get(provider)?.twin.as_ref()
    }

    pub fn forked_from(&self, provider: &Provider) -> Option<&Provider> {
        self.listings.get(provider)?.fork_of.as_ref()
    }

    fn named(&self, name: &str) -> impl Iterator<Item = (&Provider, &Listing)> {
        self.by_name
            .get(name)
            .into_iter()
            .flatten()
            .filter_map(|provider| self.listings.get_key_value(provider))
    }

    /// The providers that a bare name may stand for. None, for a whole address.
    pub fn namesakes(&self, given: &Provider) -> Vec<Provider> {
        self.named(given.name())
            .filter(|_| given.namespace().is_none())
            .map(|(provider, _)| provider.clone())
            .collect()
    }

    /// Today's address for a provider that has moved, or that is given by a name which only one has.
    pub fn canonical(&self, provider: &Provider) -> Provider {
        let is_it = |(listed, listing): &(&Provider, &Listing)| {
            provider.namespace().is_none() || *listed == provider || listing.formerly.contains(provider)
        };
        let mut candidates = self.named(provider.name()).filter(is_it);
        match (candidates.next(), candidates.next()) {
            (Some((only, _)), None) => only.clone(),
            _ => provider.clone(),
        }
    }

    pub fn attribute(&self, signature: &Signature) -> Option<Attribution> {
        let resource_type = signature.resource_type().unwrap_or_default();
        let implied = || resource_type.split('_').next()?.parse().ok();
        let given: Provider = signature.provider.clone().or_else(implied)?;
        // Of providers that share a name, a trace names the repository, and a resource type may have its own prefix.
        let evidence = |(_, listing): &(&Provider, &Listing)| {
            let repository =
                listing.repository.as_deref().unwrap_or("?").trim_start_matches("https://").to_lowercase();
            let in_trace =
                signature.frames().iter().any(|frame| frame.package.to_lowercase().starts_with(&repository));
            let prefixes = listing.prefixes.iter().filter(|prefix| resource_type.starts_with(*prefix));
            (in_trace, prefixes.map(String::len).max())
        };
        let namesakes = self.named(given.name()).filter(|_| given.namespace().is_none());
        let best = namesakes.max_by_key(evidence).filter(|best| evidence(best) > (false, None));
        let provider = best.map_or_else(|| self.canonical(&given), |(provider, _)| provider.clone());
        Some(Attribution { provider, inferred: signature.provider.is_none() })
    }

    /// How an error's provider stands to `theirs`, which must be canonical.
    pub fn kinship(&self, ours: Option<&Attribution>, theirs: &Provider) -> Kinship {
        let Some(Attribution { provider: ours, inferred }) = ours else { return Kinship::Unknown };
        if ours.agrees_with(theirs) {
            return Kinship::Same;
        }
        let (our_listing, their_listing) = (self.listings.get(ours), self.listings.get(theirs));
        let links = |pick: fn(&Listing) -> Option<&Provider>| {
            our_listing.and_then(pick) == Some(theirs) || their_listing.and_then(pick) == Some(ours)
        };
        let same_name = ours.name() == theirs.name();
        match () {
            // A resource type does not say which twin, or which of two namesakes, served it.
            () if *inferred && (same_name || links(|listing| listing.twin.as_ref())) => Kinship::Unknown,
            () if links(|listing| listing.twin.as_ref()) => Kinship::Twin,
            () if links(|listing| listing.fork_of.as_ref()) => Kinship::Fork,
            () if same_name && (our_listing.is_none() || their_listing.is_none()) => Kinship::Namesake,
            // The prefix of an in-house provider's types need not be its name.
            () if *inferred && our_listing.is_none() && their_listing.is_none() => Kinship::Unknown,
            () => Kinship::Unrelated,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stored keys hold a provider's name, so a provider that took a new one would lose its imported bugs.
    #[test]
    fn a_provider_that_moves_keeps_its_name() {
        for (provider, listing) in &crate::bundle::Bundle::directory().listings {
            assert!(listing.formerly.iter().all(|former| former.name() == provider.name()), "{provider}");
        }
    }

    #[test]
    fn moved_names_twins_forks_and_namesakes() {
        let directory = crate::bundle::Bundle::directory();
        let kinship = |ours: &str, theirs: &str| {
            let provider = directory.canonical(&ours.parse().unwrap());
            directory.kinship(Some(&Attribution { provider, inferred: false }), &theirs.parse().unwrap())
        };
        assert_eq!(kinship("-/aws", "hashicorp/aws"), Kinship::Same);
        assert_eq!(kinship("chanzuckerberg/snowflake", "snowflakedb/snowflake"), Kinship::Same);
        assert_eq!(kinship("hashicorp/google", "hashicorp/google-beta"), Kinship::Twin);
        assert_eq!(kinship("terraform-lxd/lxd", "lxc/incus"), Kinship::Fork);
        assert_eq!(kinship("mirror/aws", "hashicorp/aws"), Kinship::Namesake);
        assert_eq!(kinship("bpg/proxmox", "telmate/proxmox"), Kinship::Unrelated);
    }
}
