//! Resource instance addresses: `module.net["eu"].data.aws_vpc.main[0]`.
//!
//! People redact names before they paste, so a name is anything up to the next delimiter.

use serde::Deserialize;
use winnow::combinator::{alt, delimited, opt, preceded, repeat};
use winnow::prelude::*;
use winnow::token::{take_till, take_while};

use super::go_string::quoted;

/// Whether a type is used as a `resource`, a `data` source or an `ephemeral` resource.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Managed,
    Data,
    Ephemeral,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Managed, Self::Data, Self::Ephemeral];

    /// The word that opens its block in a configuration.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Managed => "resource",
            Self::Data => "data",
            Self::Ephemeral => "ephemeral",
        }
    }

    /// The type as an address starts with it.
    pub fn qualify(self, resource_type: &str) -> String {
        match self {
            Self::Managed => resource_type.into(),
            Self::Data | Self::Ephemeral => format!("{}.{resource_type}", self.keyword()),
        }
    }

    pub fn of_address(mut address: &str) -> Option<Self> {
        ResourceAddress::parser(&mut address).ok().map(|address| address.mode)
    }

    /// The inverse of [`Self::qualify`].
    pub fn split_off(qualified: &str) -> (Self, &str) {
        match qualified.split_once('.') {
            Some(("data", resource_type)) => (Self::Data, resource_type),
            Some(("ephemeral", resource_type)) => (Self::Ephemeral, resource_type),
            _ => (Self::Managed, qualified),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ResourceAddress {
    /// The whole address as printed; `None` when the paste gave only the type.
    pub text: Option<String>,
    pub mode: Mode,
    pub resource_type: String,
}

/// How far into a text a damaged address is looked for.
const SEARCH_WINDOW: usize = 600;

impl ResourceAddress {
    pub fn of_type(resource_type: &str, mode: Mode) -> Self {
        Self { text: None, mode, resource_type: resource_type.to_owned() }
    }

    /// Parses an address and leaves what follows it, such as an attribute path.
    pub fn parser(input: &mut &str) -> winnow::Result<Self> {
        let modules = repeat::<_, _, (), _, _>(0.., ("module.", name, opt(key), '.'));
        let mode = opt(alt(("data.".value(Mode::Data), "ephemeral.".value(Mode::Ephemeral))));
        (modules, mode, type_name, preceded('.', name), opt(key))
            .with_taken()
            .map(|(((), mode, resource_type, _, _), text)| Self {
                text: Some(text.to_owned()),
                ..Self::of_type(resource_type, mode.unwrap_or_default())
            })
            .parse_next(input)
    }

    /// Whether `text` is an address and nothing more.
    pub fn is_whole(mut text: &str) -> bool {
        Self::parser(&mut text).is_ok() && text.is_empty()
    }

    /// Whatever stands before the address with which `text` ends, and that address.
    pub fn split_off_end(text: &str) -> Option<(&str, &str)> {
        let starts = std::iter::once(0).chain(text.match_indices([' ', '\t', '=']).map(|(at, _)| at + 1));
        starts.map(|start| text.split_at(start)).find(|(_, candidate)| Self::is_whole(candidate))
    }

    /// Reads the address that `input` should start with. If it is damaged, settles for the first
    /// thing in the same word that looks like one, or for a bare resource type.
    pub fn salvage(input: &mut &str) -> Option<Self> {
        let text = input.trim_start();
        let word = super::head(text, SEARCH_WINDOW).split(", ").next().unwrap_or_default();
        let word = word.split(" to include").next().unwrap_or_default();
        let after_delimiter = word.match_indices(['.', '`', '\'', '"', '*']).map(|(at, _)| at + 1);
        for start in std::iter::once(0).chain(after_delimiter) {
            let mut rest = &text[start..];
            if text[..start].ends_with("module.") {
                continue;
            }
            if let Ok(address) = Self::parser(&mut rest)
                && (address.resource_type.contains('_') || (start == 0 && address.mode != Mode::Managed))
            {
                *input = rest;
                return Some(if start == 0 { address } else { Self { text: None, ..address } });
            }
        }
        let bare = type_name(&mut &*word).ok().filter(|name| name.contains('_'))?;
        Some(Self::of_type(bare, Mode::Managed))
    }

    /// The first word of `text` that is an address.
    pub fn first_in(text: &str) -> Option<Self> {
        super::head(text, SEARCH_WINDOW).split(' ').find_map(|word| {
            let address = Self::parser(&mut word.trim_start_matches(['`', '"', '\''])).ok()?;
            let is_file = [".tf", ".go"].iter().any(|ending| word.contains(ending));
            (address.resource_type.contains('_') && !is_file).then_some(address)
        })
    }

    /// The same type under a neutral name.
    pub fn anonymous(&self) -> String {
        format!("{}.example", self.mode.qualify(&self.resource_type))
    }
}

fn type_name<'a>(input: &mut &'a str) -> winnow::Result<&'a str> {
    take_while(1..=128, ('a'..='z', '0'..='9', '_', '-'))
        .verify(|name: &str| name.starts_with(|c: char| c.is_ascii_lowercase()) && name != "module")
        .parse_next(input)
}

fn name<'a>(input: &mut &'a str) -> winnow::Result<&'a str> {
    take_till(1..=256, [' ', '.', '[', ',', ':', '"', '(', ')', '`', '\\']).parse_next(input)
}

fn key(input: &mut &str) -> winnow::Result<()> {
    alt((delimited('[', quoted, ']').void(), delimited('[', take_till(0..=256, ']'), ']').void()))
        .parse_next(input)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_an_address_from_its_path_by_position() {
        let mut input = r#"module.data["a]. b"].module.module.data.acme_disk.module[0].size"#;
        let address = ResourceAddress::parser(&mut input).unwrap();
        assert_eq!((address.resource_type.as_str(), address.mode), ("acme_disk", Mode::Data));
        assert_eq!(input, ".size");
    }

    #[test]
    fn salvages_the_type_of_a_redacted_address() {
        for text in ["...acme_disk.main.size", "acme_disk, provider", "module.<my module>.acme_disk.a"] {
            let address = ResourceAddress::salvage(&mut &*text).unwrap();
            assert_eq!((address.resource_type.as_str(), address.text), ("acme_disk", None), "{text}");
        }
        let spaced = ResourceAddress::salvage(&mut "  acme_disk.main, provider").unwrap();
        assert_eq!(spaced.text.as_deref(), Some("acme_disk.main"));
    }
}
