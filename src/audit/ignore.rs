//! `.terrata-ignore.toml`: findings that a team has accepted, each with a reason and an end date.

use std::path::Path;

use jiff::civil::Date;
use serde::{Deserialize, Deserializer};

use super::{AuditError, read_file};
use crate::glob;
use crate::record::BugId;
use crate::terraform::Provider;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IgnoreList {
    #[serde(default)]
    ignore: Vec<Ignore>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Ignore {
    id: Option<BugId>,
    /// One that is left unchecked, as an in-house provider may be.
    provider: Option<Provider>,
    /// A glob for roots that are left unchecked, by their path from the audited folder.
    root: Option<String>,
    reason: String,
    /// The last day on which it holds.
    #[serde(deserialize_with = "date")]
    until: Date,
}

/// A TOML date, quoted or not.
fn date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Date, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    text.parse().map_err(|_| serde::de::Error::custom(format!("{text} is not a date such as 2027-03-31")))
}

impl IgnoreList {
    pub const FILE_NAME: &str = ".terrata-ignore.toml";

    pub fn read(path: &Path) -> Result<Self, AuditError> {
        let list: Self = toml::from_str(&read_file(path)?).map_err(|error| AuditError::file(path, error))?;
        for ignore in &list.ignore {
            let subjects = ignore.subjects();
            let [subject] = &subjects[..] else {
                return Err(AuditError::file(
                    path,
                    "each entry needs exactly one of `id`, `provider` and `root`",
                ));
            };
            if ignore.reason.trim().is_empty() {
                return Err(AuditError::file(path, format!("the reason for {subject} is empty")));
            }
        }
        Ok(list)
    }

    /// What the report says of a bug that is ignored.
    pub(super) fn of_bug(&self, id: &BugId) -> Option<String> {
        self.find(|ignore| ignore.id.as_ref() == Some(id))
    }

    pub(super) fn of_provider(&self, provider: &Provider) -> Option<String> {
        self.find(|ignore| ignore.provider.as_ref().is_some_and(|ignored| ignored.agrees_with(provider)))
    }

    pub(super) fn of_root(&self, path: &str) -> Option<String> {
        self.find(|ignore| ignore.root.as_ref().is_some_and(|ignored| glob::matches(ignored, path)))
    }

    fn find(&self, applies: impl Fn(&Ignore) -> bool) -> Option<String> {
        let ignore = self.ignore.iter().find(|ignore| applies(ignore) && ignore.until >= today())?;
        Some(format!("{}: {} (until {})", ignore.subjects().concat(), ignore.reason, ignore.until))
    }

    pub(super) fn expired(&self) -> impl Iterator<Item = String> {
        let expired = self.ignore.iter().filter(|ignore| ignore.until < today());
        expired.map(|ignore| {
            format!("the ignore for {} expired on {}", ignore.subjects().concat(), ignore.until)
        })
    }
}

impl Ignore {
    fn subjects(&self) -> Vec<&str> {
        let subjects = [
            self.id.as_ref().map(BugId::as_str),
            self.provider.as_ref().map(Provider::as_str),
            self.root.as_deref(),
        ];
        subjects.into_iter().flatten().collect()
    }
}

fn today() -> Date {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}
