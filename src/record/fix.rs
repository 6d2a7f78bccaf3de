//! Fixes: facts from releases, such as "5.31.0 fixed a crash in `aws_vpc`". They are leads, never matches.
//!
//! A provider's fixes are stored and bundled as one table of tab-separated text.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::diagnostic::Kind;
use crate::glob;
use crate::terraform::Version;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Fix {
    pub version: Version,
    /// The kind of error, if the entry names one.
    pub kind: Option<Kind>,
    /// These may hold `*`.
    pub resource_types: Vec<String>,
    pub attributes: Vec<String>,
    /// Issue and pull-request numbers.
    pub refs: Vec<u32>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct FixList {
    /// The web address that `refs` belong to.
    pub repository: Option<String>,
    pub fixes: BTreeSet<Fix>,
}

/// A list of fixes as text, of which a part can be read without parsing the rest.
#[derive(Clone, Copy)]
pub struct FixTable<'a>(pub &'a str);

#[derive(Debug, thiserror::Error)]
#[error("line {0} of a fix table is not `version, kind, resource types, attributes, numbers`")]
pub struct InvalidTable(usize);

const REPOSITORY: &str = "# repository: ";
const HEADER: &str = "# version\tkind\tresource types\tattributes\tissue and PR numbers";

impl Fix {
    pub fn touches(&self, resource_type: &str) -> bool {
        self.resource_types.iter().any(|glob| glob::matches(glob, resource_type))
    }

    /// Where to read about it.
    pub fn url(&self, repository: &str) -> String {
        match self.refs.last() {
            Some(number) if repository.contains("://gitlab.") => {
                format!("{repository}/-/merge_requests/{number}")
            }
            // GitHub sends an issue address on to the pull request of that number.
            Some(number) => format!("{repository}/issues/{number}"),
            None => format!("{repository}/tree/v{}", self.version),
        }
    }

    pub fn from_row(row: &str) -> Option<Self> {
        fn list<T: FromStr>(cell: &str) -> Option<Vec<T>> {
            cell.split(',').filter(|item| *item != "-").map(|item| item.parse().ok()).collect()
        }
        let mut cells = row.split('\t');
        Some(Self {
            version: cells.next()?.parse().ok()?,
            kind: list(cells.next()?)?.pop(),
            resource_types: list(cells.next()?)?,
            attributes: list(cells.next()?)?,
            refs: list(cells.next()?)?,
        })
    }
}

impl<'a> FixTable<'a> {
    pub fn repository(self) -> Option<&'a str> {
        self.0.lines().next()?.strip_prefix(REPOSITORY)
    }

    pub fn rows(self) -> impl Iterator<Item = &'a str> {
        self.0.lines().filter(is_row)
    }

    /// At least the rows that touch `resource_type`: those that hold its name or a wildcard.
    pub fn rows_naming(self, resource_type: &str) -> impl Iterator<Item = &'a str> {
        let table = self.0.as_bytes();
        let wildcards = memchr::memchr_iter(b'*', table);
        // The name must be a whole item of its cell, and not the start of a longer one.
        let ends_item = move |at: &usize| matches!(table.get(at + resource_type.len()), Some(b'\t' | b','));
        let names = memchr::memmem::find_iter(table, resource_type).filter(ends_item);
        names.chain(wildcards).map(move |at| self.line_around(at)).filter(is_row)
    }

    fn line_around(self, at: usize) -> &'a str {
        let start = self.0[..at].rfind('\n').map_or(0, |end| end + 1);
        self.0[start..].lines().next().unwrap_or_default()
    }
}

fn is_row(line: &&str) -> bool {
    !line.starts_with('#')
}

impl FixList {
    pub fn absorb(&mut self, other: Self) {
        self.repository = other.repository.or(self.repository.take());
        self.fixes.extend(other.fixes);
    }
}

impl FromStr for FixList {
    type Err = InvalidTable;

    fn from_str(table: &str) -> Result<Self, Self::Err> {
        let rows = (1..).zip(table.lines()).filter(|(_, line)| is_row(line));
        Ok(Self {
            repository: FixTable(table).repository().map(Into::into),
            fixes: rows
                .map(|(number, row)| Fix::from_row(row).ok_or(InvalidTable(number)))
                .collect::<Result<_, _>>()?,
        })
    }
}

impl Display for FixList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn cell<T: Display>(items: &[T]) -> String {
            if items.is_empty() {
                "-".into()
            } else {
                items.iter().map(T::to_string).collect::<Vec<_>>().join(",")
            }
        }
        self.repository.iter().try_for_each(|repository| writeln!(f, "{REPOSITORY}{repository}"))?;
        writeln!(f, "{HEADER}")?;
        self.fixes.iter().try_for_each(|fix| {
            let cells = [
                cell(fix.kind.as_slice()),
                cell(&fix.resource_types),
                cell(&fix.attributes),
                cell(&fix.refs),
            ];
            writeln!(f, "{}\t{}", fix.version, cells.join("\t"))
        })
    }
}
