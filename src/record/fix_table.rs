//! A provider's fixes, as the one table of tab-separated text in which they are stored and bundled.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::str::FromStr;

use jiff::civil::Date;

use super::{Commit, Fix};
use crate::terraform::Version;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct FixList {
    /// The web address that `refs` belong to.
    pub repository: Option<String>,
    pub reach: Option<Reach>,
    pub fixes: BTreeSet<Fix>,
}

/// The newest release that was read, whether or not it fixed anything.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reach {
    pub version: Version,
    pub released: Option<Date>,
}

/// A list of fixes as text, of which a part can be read without parsing the rest.
#[derive(Clone, Copy)]
pub struct FixTable<'a>(pub &'a str);

#[derive(Debug, thiserror::Error)]
#[error("line {0} of a fix table is not `version, kind, resource types, attributes, numbers`")]
pub struct InvalidTable(usize);

const REPOSITORY: &str = "# repository: ";
const REACH: &str = "# reaches: ";
/// The last four may be left out.
const HEADER: &str = "# version\tkind\tresource types\tattributes\tissue and PR numbers\
                      \tsymptom\tcommit\tchanged attributes\tchanged functions";
const EMPTY: &str = "-";
const STALE_DAYS: i32 = 365;

impl Fix {
    pub fn from_row(row: &str) -> Option<Self> {
        fn list<T: FromStr>(cell: &str) -> Option<Vec<T>> {
            cell.split(',').filter(|item| *item != EMPTY).map(|item| item.parse().ok()).collect()
        }
        let mut cells = row.split('\t');
        let [version, kind, types, attributes, refs] = std::array::from_fn(|_| cells.next());
        let [symptom, id, changed, functions] = std::array::from_fn(|_| cells.next().unwrap_or(EMPTY));
        let commit = match list(id)?.pop() {
            Some(id) => Some(Commit { id, attributes: list(changed)?, functions: list(functions)? }),
            None => None,
        };
        Some(Self {
            version: version?.parse().ok()?,
            kind: list(kind?)?.pop(),
            resource_types: list(types?)?,
            attributes: list(attributes?)?,
            refs: list(refs?)?,
            symptom: list(symptom)?.pop(),
            commit,
        })
    }

    fn row(&self) -> String {
        fn cell<T: Display>(items: &[T]) -> String {
            if items.is_empty() {
                EMPTY.into()
            } else {
                items.iter().map(T::to_string).collect::<Vec<_>>().join(",")
            }
        }
        let mut cells = vec![
            self.version.to_string(),
            cell(self.kind.as_slice()),
            cell(&self.resource_types),
            cell(&self.attributes),
            cell(&self.refs),
        ];
        if self.symptom.is_some() || self.commit.is_some() {
            cells.push(cell(self.symptom.as_slice()));
        }
        if let Some(commit) = &self.commit {
            cells.extend([commit.id.to_string(), cell(&commit.attributes), cell(&commit.functions)]);
        }
        cells.join("\t")
    }
}

impl Reach {
    /// The higher, unless it is much older: a stray heading in a changelog can have any number.
    pub fn further(self, other: Self) -> Self {
        let by_date = self.released.zip(other.released).map(|(ours, theirs)| (ours - theirs).get_days());
        match by_date {
            Some(days) if days > STALE_DAYS => self,
            Some(days) if days < -STALE_DAYS => other,
            _ => self.max(other),
        }
    }
}

impl<'a> FixTable<'a> {
    pub fn repository(self) -> Option<&'a str> {
        self.stated(REPOSITORY)
    }

    pub fn reach(self) -> Option<Reach> {
        let mut words = self.stated(REACH)?.split(' ');
        Some(Reach {
            version: words.next()?.parse().ok()?,
            released: words.next().and_then(|it| it.parse().ok()),
        })
    }

    pub fn rows(self) -> impl Iterator<Item = &'a str> {
        self.0.lines().filter(is_row)
    }

    /// At least the rows that touch a resource type or function: those that hold its name or a wildcard.
    pub fn rows_naming(self, name: &str) -> impl Iterator<Item = &'a str> {
        let table = self.0.as_bytes();
        let wildcards = memchr::memchr_iter(b'*', table);
        // The name must end an item of its cell, and not be the start of a longer one.
        let ends_item =
            move |at: &usize| table.get(at + name.len()).is_none_or(|next| b"\t,@\r\n".contains(next));
        let names = memchr::memmem::find_iter(table, name).filter(ends_item);
        names.chain(wildcards).map(move |at| self.line_around(at)).filter(is_row)
    }

    fn stated(self, label: &str) -> Option<&'a str> {
        self.0.lines().take_while(|line| !is_row(line)).find_map(|line| line.strip_prefix(label))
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
        self.reach = other.reach.into_iter().chain(self.reach.take()).reduce(Reach::further);
        self.fixes.extend(other.fixes);
    }
}

impl FromStr for FixList {
    type Err = InvalidTable;

    fn from_str(table: &str) -> Result<Self, Self::Err> {
        let rows = (1..).zip(table.lines()).filter(|(_, line)| is_row(line));
        Ok(Self {
            repository: FixTable(table).repository().map(Into::into),
            reach: FixTable(table).reach(),
            fixes: rows
                .map(|(number, row)| Fix::from_row(row).ok_or(InvalidTable(number)))
                .collect::<Result<_, _>>()?,
        })
    }
}

impl Display for FixList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.repository.iter().try_for_each(|repository| writeln!(f, "{REPOSITORY}{repository}"))?;
        if let Some(Reach { version, released }) = &self.reach {
            let released = released.map(|date| format!(" {date}")).unwrap_or_default();
            writeln!(f, "{REACH}{version}{released}")?;
        }
        writeln!(f, "{HEADER}")?;
        self.fixes.iter().try_for_each(|fix| writeln!(f, "{}", fix.row()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_of_every_length_read_back() {
        let table = format!(
            "{REPOSITORY}https://example.com/acme\n{REACH}1.3.0 2026-01-02\n{HEADER}\n\
             1.0.0\t-\tacme_disk\tsize\t1,2\n\
             1.1.0\t-\tacme_disks\t-\t-\tperpetual-diff\n\
             1.2.0\tplugin-crash\t-\t-\t3\t-\t0123456789@1.0.0\tzone,size@1.1.0\tdisk.flatten\n"
        );
        assert_eq!(table.parse::<FixList>().unwrap().to_string(), table);
        assert_eq!(
            ["acme_disk", "flatten", "flat"].map(|name| FixTable(&table).rows_naming(name).count()),
            [1, 1, 0]
        );
    }
}
