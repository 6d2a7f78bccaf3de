//! Provider source addresses, without the registry host.

use std::fmt;
use std::str::FromStr;

use super::{head, string_form};

/// `namespace/type` in lower case, or the bare type where the text gave no namespace.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Provider(Box<str>);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a provider; write NAMESPACE/TYPE, such as hashicorp/aws")]
pub struct InvalidProvider(String);

impl Provider {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn name(&self) -> &str {
        self.0.split_once('/').map_or(&self.0, |(_, name)| name)
    }

    pub fn namespace(&self) -> Option<&str> {
        self.0.split_once('/').map(|(namespace, _)| namespace)
    }

    /// How its resource types start: `google` for `google-beta`.
    pub fn type_prefix(&self) -> &str {
        self.name().trim_end_matches("-beta")
    }

    /// Whether the two may be one provider: a missing namespace agrees with any.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let one_is_bare = self.namespace().is_none() || other.namespace().is_none();
        self == other || (one_is_bare && self.name() == other.name())
    }

    /// Reads `host/namespace/type`, and nothing shorter, so that it is safe on any word of a log.
    pub fn from_source(word: &str) -> Option<Self> {
        let (host, rest) = word.split_once('/')?;
        let is_host = host.contains('.') && host.starts_with(|c: char| c.is_ascii_alphanumeric());
        let is_registry = (is_host || host.starts_with("localhost")) && host != "github.com";
        (is_registry && rest.matches('/').count() == 1).then(|| rest.parse().ok())?
    }

    /// Whether a source address names a registry other than the two public ones.
    pub fn is_private(source: &str) -> bool {
        let host = source.split('/').next().unwrap_or_default().to_lowercase();
        source.matches('/').count() == 2
            && !["registry.terraform.io", "registry.opentofu.org"].contains(&&*host)
    }

    /// The providers that `text` names with a private registry, in an address or in a plugin's folder.
    pub fn private_in(text: &str) -> impl Iterator<Item = Self> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !".:/-_".contains(c));
        words.filter(|word| word.contains('/')).filter_map(|word| {
            let word = word.trim_end_matches([':', '.']);
            let source = word.split_once(".terraform/providers/").map_or(word, |(_, folder)| {
                folder.match_indices('/').nth(2).map_or(folder, |(end, _)| &folder[..end])
            });
            Self::from_source(source).filter(|_| Self::is_private(source))
        })
    }

    /// The last provider that `text` names, in any of the forms that errors use.
    pub fn last_in(text: &str) -> Option<Self> {
        let words = text.rsplit([' ', '"', '\\', '[', ']', '\'', '`', ',', '(', ')']);
        let mut sources = words.filter_map(|word| Self::from_source(word.trim_end_matches([':', '.'])));
        sources.next().or_else(|| {
            let (_, rest) = text.rsplit_once("rovider \"")?;
            rest.split_once('"')?.0.parse().ok()
        })
    }

    /// The source address as errors print it.
    pub fn source(&self) -> String {
        format!("registry.terraform.io/{}/{}", self.namespace().unwrap_or("-"), self.name())
    }
}

impl FromStr for Provider {
    type Err = InvalidProvider;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_part = |part: &str| {
            (1..=64).contains(&part.len())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        let lower = text.trim().to_ascii_lowercase();
        let parts: Vec<&str> = lower.splitn(4, '/').collect();
        match parts[..] {
            [name] | ["-", name] | [_, "-", name] if is_part(name) => Ok(Self(name.into())),
            [namespace, name] | [_, namespace, name] if is_part(namespace) && is_part(name) => {
                Ok(Self(format!("{namespace}/{name}").into()))
            }
            _ => Err(InvalidProvider(head(text, 80).to_owned())),
        }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

string_form!(Provider);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_printed_form() {
        for (text, expected) in [
            (r#"provider "aws" produced"#, "aws"),
            (r#"provider "registry.terraform.io/-/aws" produced"#, "aws"),
            (r#"provider "module.net.provider[\"registry.opentofu.org/Azure/azapi\"].west""#, "azure/azapi"),
            (r#"with provider["tf.example.com:8443/acme/widget"],"#, "acme/widget"),
        ] {
            assert_eq!(Provider::last_in(text).unwrap().as_str(), expected);
        }
        assert_eq!(Provider::last_in("see github.com/acme/widget"), None);
    }
}
