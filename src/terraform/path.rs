//! Attribute paths, in the five spellings of Terraform and its provider libraries.

use std::fmt;

use winnow::ascii::digit1;
use winnow::combinator::{alt, delimited, opt, preceded, repeat, separated};
use winnow::prelude::*;
use winnow::token::{take_till, take_until, take_while};

use super::go_string::{quote, quoted};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Step {
    Attribute(Box<str>),
    /// Any element of a list, set or map. Which one never tells two bugs apart.
    Element,
    Key(Box<str>),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct AttributePath(pub Vec<Step>);

/// Last words of the names of maps whose keys the user chooses.
const USER_MAPS: &[&str] = &[
    "tags",
    "all",
    "labels",
    "annotations",
    "variables",
    "vars",
    "env",
    "environment",
    "data",
    "metadata",
    "secrets",
    "headers",
    "settings",
    "triggers",
    "keepers",
    "selector",
    "outputs",
    "users",
    "accounts",
    "members",
];

const MOST_STEPS: usize = 128;
const MOST_STRAY_SPACES: usize = 3;

impl AttributePath {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn attributes(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.places().flatten()
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|step| match step {
            Step::Key(key) => Some(&**key),
            _ => None,
        })
    }

    /// Whether the user chose `key` of the map at this path, so that it says nothing about a bug.
    pub fn is_user_key(&self, key: &str) -> bool {
        is_user_key(self.0.last(), key)
    }

    /// Drops the keys that the user chose: those of maps such as `tags`, and of maps of objects.
    pub fn without_user_keys(&self) -> Self {
        let steps = self.0.iter().enumerate().map(|(at, step)| match step {
            Step::Key(key) if at + 1 < self.0.len() || is_user_key(self.0[..at].last(), key) => Step::Element,
            other => other.clone(),
        });
        Self(steps.collect())
    }

    pub fn without_keys(&self) -> Self {
        Self(
            self.places()
                .map(|name| name.map_or(Step::Element, |name| Step::Attribute(name.into())))
                .collect(),
        )
    }

    pub fn truncated(mut self, steps: usize) -> Self {
        self.0.truncate(steps);
        self
    }

    /// Whether the two are equal but for indexes and keys.
    pub fn is_same_place(&self, other: &Self) -> bool {
        self.places().eq(other.places())
    }

    /// The steps, with `None` for every index and key.
    pub fn places(&self) -> impl DoubleEndedIterator<Item = Option<&str>> {
        self.0.iter().map(|step| match step {
            Step::Attribute(name) => Some(&**name),
            _ => None,
        })
    }

    /// The path with every index and key as `[*]`.
    pub fn masked(&self) -> String {
        self.render("[*]", false)
    }

    /// The path as the framework prints it; Terraform itself puts a dot in front.
    pub fn concrete(&self) -> String {
        self.render("[0]", true)
    }

    fn render(&self, element: &str, show_keys: bool) -> String {
        let mut out = String::new();
        for step in &self.0 {
            match step {
                Step::Attribute(name) if out.is_empty() => out.push_str(name),
                Step::Attribute(name) => out.extend([".", name]),
                Step::Key(key) if show_keys => out.extend(["[", &quote(key), "]"]),
                Step::Key(_) | Step::Element => out.push_str(element),
            }
        }
        out
    }

    /// `.pools[0].labels["a"]`, possibly empty.
    pub fn core(input: &mut &str) -> winnow::Result<Self> {
        repeat(0..=MOST_STEPS, alt((preceded('.', attribute), index))).map(Self).parse_next(input)
    }

    /// The same where `closing` should follow it, but a terminal or an editor may have put a space or two in.
    pub fn core_before(input: &mut &str, closing: &str) -> Option<Self> {
        let start = *input;
        let path = Self::core(input).ok()?;
        let spaced = || {
            let (spaced, _) = super::head(start, 500).split_once(closing)?;
            let solid = spaced.replace(' ', "");
            let mut rest = solid.as_str();
            let whole = Self::core(&mut rest).ok().filter(|whole| rest.is_empty() && !whole.is_empty())?;
            (spaced.len() - solid.len() <= MOST_STRAY_SPACES).then_some((whole, &start[spaced.len()..]))
        };
        let Some((whole, rest)) = (!input.starts_with(closing)).then(spaced).flatten() else {
            return Some(path);
        };
        *input = rest;
        Some(whole)
    }

    /// `pools[0].labels["a"]`, possibly empty.
    pub fn framework(input: &mut &str) -> winnow::Result<Self> {
        let (first, rest) = (opt(attribute), Self::core).parse_next(input)?;
        Ok(Self(first.into_iter().chain(rest.0).collect()))
    }

    /// `AttributeName("pools").ElementKeyInt(0)`.
    pub fn protocol(input: &mut &str) -> winnow::Result<Self> {
        let step = alt((
            delimited("AttributeName(", quoted, ')').map(|name| Step::Attribute(name.into())),
            delimited("ElementKeyString(", quoted, ')').map(|key| Step::Key(key.into())),
            delimited("ElementKeyInt(", digit1, ')').value(Step::Element),
        ));
        separated(1..=MOST_STEPS, step, '.').map(Self).parse_next(input)
    }

    /// `[]string{"pools", "0", "name"}`.
    pub fn sdk(input: &mut &str) -> winnow::Result<Self> {
        let step = quoted.map(|name| match name.parse::<i64>() {
            Ok(_) => Step::Element,
            Err(_) => Step::Attribute(name.into()),
        });
        preceded("[]string{", separated(1..=MOST_STEPS, step, (',', opt(' ')))).map(Self).parse_next(input)
    }

    /// `cty.Path{cty.GetAttrStep{Name:"pools"}, cty.IndexStep{Key:cty.NumberIntVal(0)}}`.
    pub fn go(input: &mut &str) -> winnow::Result<Self> {
        let step = alt((
            delimited("cty.GetAttrStep{Name:", quoted, '}').map(|name| Step::Attribute(name.into())),
            delimited("cty.IndexStep{Key:", super::cty::value, '}').value(Step::Element),
        ));
        preceded("cty.Path{", separated(1..=MOST_STEPS, step, ", ")).map(Self).parse_next(input)
    }

    /// The inverse of [`Self::go`].
    pub fn to_go(&self) -> String {
        let steps = self.0.iter().map(|step| match step {
            Step::Attribute(name) => format!("cty.GetAttrStep{{Name:{}}}", quote(name)),
            _ => "cty.IndexStep{Key:cty.NumberIntVal(0)}".to_owned(),
        });
        format!("cty.Path{{{}}}", steps.collect::<Vec<_>>().join(", "))
    }

    /// The inverse of [`Self::sdk`].
    pub fn to_sdk(&self) -> String {
        let steps = self.0.iter().map(|step| match step {
            Step::Attribute(name) => quote(name),
            _ => quote("0"),
        });
        format!("[]string{{{}}}", steps.collect::<Vec<_>>().join(", "))
    }
}

fn is_user_key(parent: Option<&Step>, key: &str) -> bool {
    let in_user_map = matches!(parent, Some(Step::Attribute(name)) if name.rsplit('_').next().is_some_and(|word| USER_MAPS.contains(&word)));
    // No provider defines a key that is a mail address, a phrase, a URL or an id.
    in_user_map || key.contains(['@', ' ', ':']) || key.matches(|c: char| c.is_ascii_digit()).count() > 3
}

fn attribute(input: &mut &str) -> winnow::Result<Step> {
    take_while(1..=128, |c: char| c.is_alphanumeric() || "_-@$".contains(c))
        .map(|name: &str| match name.parse::<u64>() {
            Ok(_) => Step::Element,
            Err(_) => Step::Attribute(name.into()),
        })
        .parse_next(input)
}

fn index(input: &mut &str) -> winnow::Result<Step> {
    alt((
        delimited('[', quoted, ']').map(|key| Step::Key(key.into())),
        delimited("[Value(", take_until(0..=8192, ")]"), ")]").value(Step::Element),
        delimited('[', take_till(0..=64, ']'), ']').value(Step::Element),
    ))
    .parse_next(input)
}

impl fmt::Display for AttributePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render("[*]", true))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_path() {
        let paths = [
            AttributePath::core(&mut ".pools[3].name: was"),
            AttributePath::core(&mut ".pools[...].name. All"),
            AttributePath::framework(&mut r#"pools[Value({"a":<null>})].name"#),
            AttributePath::protocol(
                &mut r#"AttributeName("pools").ElementKeyInt(1).AttributeName("name"): x"#,
            ),
            AttributePath::sdk(&mut r#"[]string{"pools", "12", "name"}"#),
        ];
        for path in paths {
            let path = path.unwrap();
            assert_eq!(path.to_string(), "pools[*].name");
            assert_eq!(AttributePath::go(&mut path.to_go().as_str()).unwrap(), path);
        }
    }

    #[test]
    fn a_stray_space_is_no_end_of_a_path() {
        for mut text in
            [".pools[3]. name: was", ". pools [3].na me: was", ".pools[3].name : was", ".pools[3].name: was"]
        {
            let path = AttributePath::core_before(&mut text, ": ").unwrap();
            assert_eq!((path.to_string().as_str(), text), ("pools[*].name", ": was"));
        }
        let mut prose = ".pools. This is a bug in it: see";
        assert_eq!(AttributePath::core_before(&mut prose, ": ").unwrap().to_string(), "pools");
    }

    #[test]
    fn only_the_providers_keys_are_kept() {
        let kept = |text: &str| AttributePath::core(&mut &*text).unwrap().without_user_keys().to_string();
        assert_eq!(kept(r#".config["limits.cpu"]"#), r#"config["limits.cpu"]"#);
        assert_eq!(kept(r#".tags_all["Owner"]"#), "tags_all[*]");
        assert_eq!(kept(r#".routes["mine"].weight"#), "routes[*].weight");
    }
}
