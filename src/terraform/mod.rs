//! Terraform's own vocabulary: addresses, attribute paths, cty values, versions and lock files.

mod address;
pub mod configuration;
pub mod cty;
pub mod go_string;
pub mod hcl;
mod lock_file;
mod path;
mod provider;
mod version;

pub use address::{Mode, ResourceAddress};
pub use hcl::SyntaxError;
pub use lock_file::{LockFile, LockedProvider};
pub use path::{AttributePath, Step};
pub use provider::Provider;
pub use version::Version;

/// Gives a type with `FromStr` and `Display` its serde and OpenAPI forms as a string.
macro_rules! string_form {
    ($name:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl utoipa::PartialSchema for $name {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                String::schema()
            }
        }

        impl utoipa::ToSchema for $name {}
    };
}
pub(crate) use string_form;

/// The start of `text`, at most `limit` bytes long and cut between characters.
pub fn head(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// Compiles a regular expression that stands in the source.
pub fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is a constant")
}

/// The words of an identifier in any case style: `URL`, `Map` and `v2` of `URLMap_v2`.
pub fn humps(identifier: &str) -> impl Iterator<Item = &str> {
    let runs = identifier.split(|c: char| !c.is_alphanumeric());
    runs.flat_map(|mut run| {
        std::iter::from_fn(move || {
            let bytes = run.as_bytes();
            let starts_word = |at: &usize| {
                let ends_acronym = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
                bytes[*at].is_ascii_uppercase() && (!bytes[at - 1].is_ascii_uppercase() || ends_acronym)
            };
            let word;
            (word, run) = run.split_at((1..bytes.len()).find(starts_word).unwrap_or(bytes.len()));
            (!word.is_empty()).then_some(word)
        })
    })
}

/// A literal, in which nothing is interpolated.
pub fn hcl_string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace("${", "$${").replace("%{", "%%{")
}
