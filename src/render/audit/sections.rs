//! What a report says, and in which order. What several roots share is said once.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use crate::audit::{
    AuditFinding, AuditReport, Checked, Doubt, Recommendation, ReleaseFixes, Target, Unconfirmed,
    UpgradeEffect,
};
use crate::record::{BugId, Workaround};
use crate::terraform::Version;
use crate::terraform::configuration::Setting;
use crate::text::counted;

/// How many rows of a list are shown at first, and how many places or roots are named in one row.
const FEW: usize = 6;
const NAMED: usize = 3;

pub struct Section {
    /// Names it in a page.
    pub class: &'static str,
    pub title: String,
    pub rows: Vec<Row>,
    /// Whether its rows show their places and workarounds.
    pub is_detailed: bool,
    shown: usize,
}

#[derive(Default)]
pub struct Row {
    /// With the version that its page is to check.
    pub bug: Option<(BugId, Version)>,
    pub text: String,
    pub url: Option<String>,
    pub facts: Vec<String>,
    pub details: Vec<String>,
    pub workarounds: Vec<Workaround>,
}

impl Section {
    pub fn of(report: &AuditReport) -> Vec<Self> {
        let has_roots = report.roots.len() + report.unchanged_roots > 1;
        let bugs = |findings: &mut dyn Iterator<Item = &AuditFinding>| bug_rows(findings, has_roots);
        let (first_seen, unbounded): (Vec<_>, Vec<_>) =
            report.possibly_affected().iter().partition(|it| it.from.is_some());
        let (present, maybe_present): (Vec<_>, Vec<_>) =
            report.present.iter().partition(|it| it.is_certain());
        let upgrades = folded(&report.upgrades, |it| (&it.provider, &it.from, &it.to));
        let affected = if report.is_change { "Walks into" } else { "Affected" };
        let mut sections = vec![
            Self::new("checked", "Checked", checked(report), usize::MAX),
            Self::new("unchecked", "Not checked", unchecked(report), FEW),
            Self::new("problems", "Problems", plain(&report.problems), FEW),
            Self::new(
                "major",
                "Another major version",
                upgrades.iter().filter_map(|it| major(it[0])).collect(),
                usize::MAX,
            ),
            Self {
                is_detailed: true,
                ..Self::new("affected", affected, bugs(&mut report.affected().iter()), usize::MAX)
            },
            Self::new(
                "first-seen",
                "May walk into: introduced or first seen in this range",
                bugs(&mut first_seen.into_iter()),
                usize::MAX,
            ),
            Self::new("present", "Already there at this version", bugs(&mut present.into_iter()), usize::MAX),
            Self::new("recommended", "Recommended", recommendations(&report.recommendations, has_roots), FEW),
            Self::new(
                "not-reached",
                "Not reached: below a block that is not declared",
                bugs(&mut report.not_reached.iter()),
                FEW,
            ),
        ];
        let unconfirmed = folded(&report.unconfirmed, |list| (&list.provider, list.doubt));
        sections.extend(unconfirmed.iter().map(|lists| Self::unconfirmed(lists)));
        sections.extend(upgrades.iter().flat_map(|same| Self::effects(same, has_roots)));
        let possible = bugs(&mut unbounded.into_iter().chain(maybe_present));
        sections.push(Self::new(
            "possible",
            "Possibly affected: their versions are not fully known; nearest first",
            possible,
            NAMED,
        ));
        sections.push(Self::new("ignored", "Ignored", plain(&report.ignored), FEW));
        sections.retain(|section| !section.rows.is_empty());
        sections
    }

    fn new(class: &'static str, title: impl Into<String>, rows: Vec<Row>, shown: usize) -> Self {
        Self { class, title: title.into(), rows, is_detailed: false, shown }
    }

    /// The rows that are shown at first, and the rest.
    pub fn split(&self) -> (&[Row], &[Row]) {
        self.rows.split_at(self.shown.min(self.rows.len()))
    }

    /// `lists` are of one provider and one doubt.
    fn unconfirmed(lists: &[&Unconfirmed]) -> Self {
        let roots: Vec<&String> = lists.iter().flat_map(|list| &list.roots).collect();
        let which = match lists[0].doubt {
            Doubt::UnreadModules => format!("that the unread parts of {} may meet", some_of(&roots)),
            Doubt::UnknownResourceType => "whose resource type is not known".into(),
            Doubt::ProviderSettings => "that hang on how the provider is set up".into(),
        };
        let rows = bug_rows(&mut lists.iter().flat_map(|list| &list.bugs), false);
        Self::new("unconfirmed", format!("Unconfirmed: bugs of {} {which}", lists[0].provider), rows, NAMED)
    }

    /// `same` is one upgrade, in each of its roots.
    fn effects(same: &[&UpgradeEffect], has_roots: bool) -> [Self; 3] {
        let UpgradeEffect { provider, from, to, .. } = same[0];
        let fixed = bug_rows(&mut same.iter().flat_map(|upgrade| &upgrade.fixes), has_roots);
        let (in_range, in_range_count) = fix_rows(same.iter().map(|upgrade| &upgrade.release_fixes));
        let (later, later_count) = fix_rows(same.iter().map(|upgrade| &upgrade.later_fixes));
        let range = format!("{provider} {from} to {to}");
        [
            Self::new(
                "later-fixes",
                format!(
                    "{later_count} after {provider} {to}, for what may have come in since {from} (a guess)"
                ),
                later,
                FEW,
            ),
            Self::new("fixed", format!("{range} fixes {}", counted(fixed.len(), "known bug")), fixed, FEW),
            Self::new("release-fixes", format!("{in_range_count} in the releases of {range}"), in_range, FEW),
        ]
    }
}

impl Row {
    fn of_text(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    /// Its text, after its bug's id.
    pub(super) fn named(&self) -> String {
        self.bug.as_ref().map_or_else(|| self.text.clone(), |(id, _)| format!("{id}: {}", self.text))
    }

    pub(super) fn in_one_line(&self) -> String {
        if self.facts.is_empty() {
            self.named()
        } else {
            format!("{} ({})", self.named(), self.facts.join("; "))
        }
    }
}

/// Groups that keep the order of their first members.
fn folded<'a, T, Key: Ord>(
    items: impl IntoIterator<Item = &'a T>,
    key: impl Fn(&'a T) -> Key,
) -> Vec<Vec<&'a T>> {
    let (mut groups, mut places) = (Vec::new(), BTreeMap::new());
    for item in items {
        let place = *places.entry(key(item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

fn plain(texts: &[String]) -> Vec<Row> {
    texts.iter().cloned().map(Row::of_text).collect()
}

fn listed(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The first few names, as code.
fn some_of(names: &[impl Display]) -> String {
    let named = listed(names.iter().take(NAMED).map(|name| format!("`{name}`")));
    if names.len() > NAMED { format!("{named} and {} more", names.len() - NAMED) } else { named }
}

fn checked(report: &AuditReport) -> Vec<Row> {
    let provider = |checked: &Checked| {
        let from =
            if checked.from.is_empty() { String::new() } else { format!("{} to ", listed(&checked.from)) };
        let scope = checked
            .resources
            .map_or_else(|| "every resource type".into(), |count| counted(count, "resource"));
        let releases = checked.coverage.in_words().unwrap_or_else(|| "no releases".into());
        let (provider, versions, bugs) =
            (&checked.provider, listed(&checked.versions), counted(checked.bugs, "bug"));
        format!("{provider} {from}{versions}, for {scope}. On record: {bugs}, and {releases}")
    };
    let has_folders = report.checked.iter().any(|checked| checked.resources.is_some());
    let partly = (report.partly_read_roots > 0)
        .then(|| format!(", {} of them only in part or not at all", report.partly_read_roots));
    let roots = format!(
        "{}{}: {}",
        counted(report.roots.len(), "root"),
        partly.unwrap_or_default(),
        some_of(&report.roots)
    );
    let roots = has_folders.then_some(roots);
    let unchanged = (report.unchanged_roots > 0)
        .then(|| format!("{} with no change of version", counted(report.unchanged_roots, "root")));
    roots.into_iter().chain(unchanged).chain(report.checked.iter().map(provider)).map(Row::of_text).collect()
}

fn unchecked(report: &AuditReport) -> Vec<Row> {
    let too_new = report.checked.iter().filter_map(|checked| {
        let versions = Some(checked.versions_past_the_data()).filter(|versions| !versions.is_empty())?;
        let (provider, up_to) = (&checked.provider, checked.reach.as_ref()?);
        Some(format!(
            "{provider} {} is newer than the data, which ends at {up_to}; `terrata sync` fetches more",
            listed(versions)
        ))
    });
    let not_covered = (!report.not_covered.is_empty())
        .then(|| format!("Not covered, since no bug is on record: {}", listed(&report.not_covered)));
    too_new.chain(not_covered).chain(report.not_audited.iter().cloned()).map(Row::of_text).collect()
}

fn major(upgrade: &UpgradeEffect) -> Option<Row> {
    let UpgradeEffect { provider, from, to, .. } = upgrade;
    let advice = "Intended breaking changes are not on record here: read the provider's upgrade guide";
    upgrade.is_major.then(|| Row::of_text(format!("{provider} {from} to {to}. {advice}")))
}

fn bug_rows(findings: &mut dyn Iterator<Item = &AuditFinding>, has_roots: bool) -> Vec<Row> {
    folded(findings, |it| &it.id).iter().map(|same| bug_row(same, has_roots)).collect()
}

/// `same` is one bug, in each of its roots.
fn bug_row(same: &[&AuditFinding], has_roots: bool) -> Row {
    let found = same.iter().min_by_key(|finding| (finding.verdict, finding.setting)).unwrap_or(&same[0]);
    let roots: Vec<&String> = same.iter().filter_map(|finding| finding.root.as_ref()).collect();
    let alike: BTreeSet<&Version> =
        same.iter().filter(|it| it.verdict == found.verdict).map(|it| &it.version).collect();
    let versions = match Vec::from_iter(alike)[..] {
        [lowest, _, .., highest] => format!("{lowest} to {highest}"),
        ref few => listed(few),
    };
    let facts = [
        Some(format!("{} {versions} is {}", found.provider, found.verdict.label())),
        found.first_seen.as_ref().map(|version| format!("first known in {version}")),
        Some(found.outlook()),
        found.unreviewed.then(|| "imported and not yet reviewed".into()),
        has_roots.then(|| format!("in {}", some_of(&roots))),
    ];
    let mut seen = BTreeSet::new();
    let places = same
        .iter()
        .flat_map(|finding| &finding.locations)
        .map(|at| format!("`{}:{}` {}", at.file, at.line, at.resource));
    let mut details: Vec<String> = places.filter(|place| seen.insert(place.clone())).collect();
    if details.len() > NAMED {
        let more = details.drain(NAMED..).count();
        details.push(format!("and {}", counted(more, "more place")));
    } else if details.is_empty() && !found.resource_types.is_empty() {
        details.push(format!("In {}", some_of(&found.resource_types)));
    }
    let mut facts: Vec<String> = facts.into_iter().flatten().collect();
    facts.extend(setting(found));
    Row {
        bug: Some((found.id.clone(), found.version.clone())),
        text: found.title.clone(),
        url: found.url.clone(),
        facts,
        details,
        workarounds: found.workarounds.clone(),
    }
}

/// `None` if no configuration was read.
fn setting(found: &AuditFinding) -> Option<String> {
    let attributes = found.attributes.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(" or ");
    Some(match found.setting {
        _ if found.locations.is_empty() => return None,
        Setting::Unknown if found.attributes.is_empty() => "it is not tied to one attribute".into(),
        Setting::Unknown => format!("an expression may set {attributes}"),
        Setting::Set => format!("you set {attributes}"),
        Setting::NotSet => format!("you don't set {attributes}, but it may strike all the same"),
        Setting::NotReached => format!("you declare no block that holds {attributes}"),
    })
}

fn recommendations(all: &[Recommendation], has_roots: bool) -> Vec<Row> {
    let outcome = |target: &Target| {
        let major = if target.is_major { ", a new major version," } else { "" };
        let bugs = match (&target.walks_into[..], &target.may_walk_into[..]) {
            ([], []) => "walks into none that is known".into(),
            (certain, []) => format!("walks into {}", listed(certain)),
            ([], possible) => format!("may walk into {}", listed(possible)),
            (certain, possible) => {
                format!("walks into {}, and may into {}", listed(certain), listed(possible))
            }
        };
        (format!("{}{major}", target.to), bugs)
    };
    let sentence = |advice: &Recommendation| {
        let ((to, bugs), cleared) = (outcome(&advice.target), counted(advice.clears, "bug"));
        let smaller = advice
            .smaller
            .as_ref()
            .map(outcome)
            .map(|(to, bugs)| format!(". {to} clears as many, but {bugs}"));
        format!(
            "{} {} to {to} clears {cleared} and {bugs}{}",
            advice.provider,
            advice.from,
            smaller.unwrap_or_default()
        )
    };
    let row = |same: &Vec<&Recommendation>| {
        let roots: Vec<&String> = same.iter().filter_map(|advice| advice.root.as_ref()).collect();
        Row {
            facts: Vec::from_iter(has_roots.then(|| format!("in {}", some_of(&roots)))),
            ..Row::of_text(sentence(same[0]))
        }
    };
    folded(all, sentence).iter().map(row).collect()
}

/// Also how many there are, in words, since each list may have been cut.
fn fix_rows<'a>(lists: impl Iterator<Item = &'a ReleaseFixes> + Clone) -> (Vec<Row>, String) {
    let distinct = folded(lists.clone().flat_map(|list| &list.fixes), |it| {
        (&it.version, &it.resource_types, &it.text, &it.url)
    });
    let rows = distinct.iter().map(|same| same[0]).map(|fix| {
        let types = if fix.resource_types.is_empty() {
            String::new()
        } else {
            format!(" in {}", some_of(&fix.resource_types))
        };
        Row { url: fix.url.clone(), ..Row::of_text(format!("{}: {}{types}", fix.version, fix.text)) }
    });
    let total = lists.map(|list| list.total).max().unwrap_or_default();
    let part = if total > distinct.len() { format!("{} of ", distinct.len()) } else { String::new() };
    (rows.collect(), format!("{part}{}", counted(total.max(distinct.len()), "fix")))
}
