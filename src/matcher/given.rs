//! What the user says about versions, apart from the paste.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::signature::Reading;
use crate::terraform::{LockFile, Provider, Version};

#[derive(Debug, Default)]
pub struct Given {
    /// A version that does not say whose it is.
    pub bare: Option<Version>,
    pub by_provider: BTreeMap<Provider, Version>,
    pub lock_file: Option<LockFile>,
}

/// `1.2.3`, or `NAMESPACE/TYPE=1.2.3`.
#[derive(Debug, Clone)]
pub struct GivenVersion {
    pub provider: Option<Provider>,
    pub version: Version,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct InvalidVersions(String);

impl FromStr for GivenVersion {
    type Err = InvalidVersions;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let invalid = |cause: &dyn std::error::Error| InvalidVersions(cause.to_string());
        // In `>= 1.2` the sign follows no provider, and the version's own message explains it best.
        let named = text.split_once('=').filter(|(provider, _)| provider.contains(char::is_alphabetic));
        let (provider, version) = named.map_or((None, text), |(provider, version)| (Some(provider), version));
        Ok(Self {
            provider: provider.map(Provider::from_str).transpose().map_err(|cause| invalid(&cause))?,
            version: version.trim().parse().map_err(|cause| invalid(&cause))?,
        })
    }
}

impl Given {
    /// Real lock files are a few kilobytes.
    pub const LARGEST_LOCK_FILE: usize = 256 << 10;

    /// From the fields of a request, where a blank one counts as absent.
    /// `versions` is one version, or a list of `NAMESPACE/TYPE=VERSION`.
    pub fn parse(
        versions: Option<&str>,
        by_provider: &BTreeMap<String, String>,
        lock_file: Option<&str>,
    ) -> Result<Self, InvalidVersions> {
        let listed = Self::split(versions.unwrap_or_default()).map(|version| version.trim().parse());
        let mut given = listed.collect::<Result<Vec<GivenVersion>, _>>()?;
        let invalid = |cause: &dyn std::error::Error| InvalidVersions(format!("provider_versions: {cause}"));
        for (provider, version) in by_provider.iter().filter(|(_, version)| !version.trim().is_empty()) {
            given.push(GivenVersion {
                provider: Some(provider.parse().map_err(|cause| invalid(&cause))?),
                version: version.trim().parse().map_err(|cause| invalid(&cause))?,
            });
        }
        Self::new(given, Self::parse_lock_file(lock_file)?)
    }

    pub fn split(versions: &str) -> impl Iterator<Item = &str> {
        versions.split([',', ';', '\n']).filter(|version| !version.trim().is_empty())
    }

    pub fn parse_lock_file(text: Option<&str>) -> Result<Option<LockFile>, InvalidVersions> {
        let Some(text) = text.filter(|text| !text.trim().is_empty()) else { return Ok(None) };
        if text.len() > Self::LARGEST_LOCK_FILE {
            return Err(InvalidVersions(format!(
                "the lock file is larger than {} bytes",
                Self::LARGEST_LOCK_FILE
            )));
        }
        // A script that puts a file into JSON takes its byte order mark along.
        let parsed = LockFile::parse(&crate::text::decode(text.as_bytes()));
        parsed.map(Some).map_err(|error| InvalidVersions(format!("the lock file can't be read: {error}")))
    }

    pub fn new(
        versions: impl IntoIterator<Item = GivenVersion>,
        lock_file: Option<LockFile>,
    ) -> Result<Self, InvalidVersions> {
        let mut given = Self { lock_file, ..Self::default() };
        for GivenVersion { provider, version } in versions {
            let earlier = match &provider {
                Some(provider) => given.by_provider.insert(provider.clone(), version.clone()),
                None => given.bare.replace(version.clone()),
            };
            if let Some(earlier) = earlier.filter(|earlier| *earlier != version) {
                return Err(InvalidVersions(match provider {
                    Some(provider) => format!("{provider} is given as both {earlier} and {version}"),
                    None => format!(
                        "both {earlier} and {version} are given; write each as NAMESPACE/TYPE=VERSION"
                    ),
                }));
            }
        }
        Ok(given)
    }

    /// Whether the lock file or the paste has a provider of this name from a private registry.
    pub fn is_private(&self, provider: &Provider, reading: &Reading) -> bool {
        let locked =
            self.lock_file.iter().flat_map(|lock| &lock.providers).filter(|locked| locked.is_private);
        locked
            .map(|locked| &locked.provider)
            .chain(&reading.hints.private)
            .any(|it| it.name() == provider.name())
    }
}
