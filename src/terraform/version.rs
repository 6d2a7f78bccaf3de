//! Provider versions, as people type them: `v0.35.0`, `1.0`, `3.0.1-rc10`.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use super::{head, string_form};

/// A release of a provider. `1.0` equals `1.0.0`, and `rc10` follows `rc9`.
#[derive(Debug, Clone)]
pub struct Version {
    numbers: [u32; 3],
    /// How many of the numbers were written, so that a record reads back as it was typed.
    written: u8,
    pre_release: Option<Box<str>>,
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a version; write one exact release, such as 5.31.0 or v3.0.1-rc2")]
pub struct InvalidVersion(String);

impl Version {
    pub fn major(&self) -> u32 {
        self.numbers[0]
    }

    /// Major and minor: the branch that a backport lands on.
    pub fn line(&self) -> (u32, u32) {
        (self.numbers[0], self.numbers[1])
    }

    /// Orders versions by how near they are. One major release counts for a thousand minor ones.
    pub fn distance(&self, other: &Self) -> u64 {
        let position = |it: &Self| it.numbers.iter().fold(0, |sum, number| sum * 1000 + u64::from(*number));
        position(self).abs_diff(position(other))
    }

    /// A version that comes after this one, and before any other that people would release.
    pub fn successor(&self) -> Self {
        let [major, minor, patch] = self.numbers;
        match &self.pre_release {
            Some(label) => Self { pre_release: Some(format!("{label}.0").into()), ..*self },
            None => Self {
                numbers: [major, minor, patch.saturating_add(1)],
                written: 3,
                pre_release: Some("0".into()),
            },
        }
    }

    pub fn is_stable(&self) -> bool {
        self.pre_release.is_none()
    }

    /// Reads the version that `text` starts with, ignoring what follows it.
    pub fn leading(text: &str) -> Option<Self> {
        let end = text.find(|c: char| !(c.is_ascii_alphanumeric() || ".-".contains(c)));
        let word = text[..end.unwrap_or(text.len())].trim_end_matches(".exe");
        let word = word.trim_end_matches(['.', '-']);
        word.contains('.').then(|| word.parse().ok())?
    }
}

/// Splits `rc10.2` into `("rc", 10), ("", 2)`, which sorts as people expect.
fn pre_release_parts(label: &str) -> impl Iterator<Item = (&str, u64)> {
    label.split(['.', '-']).map(|part| {
        let word = part.trim_end_matches(|c: char| c.is_ascii_digit());
        (word, part[word.len()..].parse().unwrap_or(0))
    })
}

impl FromStr for Version {
    type Err = InvalidVersion;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let invalid = || InvalidVersion(head(text, 40).to_owned());
        let bare = text.trim().trim_start_matches(['v', 'V']);
        let bare = bare.split_once('+').map_or(bare, |(version, _build)| version);
        let (core, pre_release) = match bare.split_once('-') {
            Some((core, label)) => (core, Some(label)),
            None => (bare, None),
        };
        let is_label = |label: &str| {
            (1..=64).contains(&label.len())
                && label.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
        };
        if !pre_release.is_none_or(is_label) {
            return Err(invalid());
        }
        let (mut numbers, mut written) = ([0; 3], 0);
        for part in core.split('.') {
            *numbers.get_mut(usize::from(written)).ok_or_else(invalid)? =
                part.parse().map_err(|_| invalid())?;
            written += 1;
        }
        Ok(Self { numbers, written, pre_release: pre_release.map(Box::from) })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.numbers[0])?;
        for number in &self.numbers[1..usize::from(self.written)] {
            write!(f, ".{number}")?;
        }
        self.pre_release.iter().try_for_each(|label| write!(f, "-{label}"))
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.numbers.cmp(&other.numbers).then_with(|| match (&self.pre_release, &other.pre_release) {
            (Some(ours), Some(theirs)) => pre_release_parts(ours).cmp(pre_release_parts(theirs)),
            _ => self.is_stable().cmp(&other.is_stable()),
        })
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

string_form!(Version);

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn orders_as_people_expect() {
        let rising = ["0.9.0", "v0.35.0", "1.0", "3.0.1-rc9", "3.0.1-rc10", "3.0.1", "3.10.0"];
        assert!(rising.map(version).is_sorted_by(|a, b| a < b));
        assert_eq!(version("1.0"), version("v1.0.0"));
        assert_eq!(version("v1.0").to_string(), "1.0");
    }

    #[test]
    fn refuses_what_is_not_one_release() {
        for text in ["", "latest", "~> 5.1", "1.2.3.4", "1.x", "1.0-"] {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }

    #[test]
    fn reads_a_version_out_of_running_text() {
        assert_eq!(Version::leading("v1.2.3..."), Some(version("1.2.3")));
        assert_eq!(Version::leading("v5.1.0_x5.exe plugin"), Some(version("5.1.0")));
        assert_eq!(Version::leading("5 resources"), None);
    }
}
