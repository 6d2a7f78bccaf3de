//! Follows each resource through a log: what was planned for it, what was begun, and what ended.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::unit::NO_UNIT;

/// What is done to a resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Create,
    Update,
    Destroy,
    /// Reading a data source, opening an ephemeral resource, or importing.
    Read,
}

/// What the plan said would be done.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Planned {
    Only(Action),
    Replacement,
}

/// What a line says of one resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Plans(Planned),
    /// The plan is to replace it, because an earlier run left it tainted.
    IsTainted,
    Refreshes,
    Starts(Action),
    /// The destroy of an older object of this address, which the current one has already replaced.
    StartsOnDeposed,
    Continues(Action),
    Completes(Action),
}

/// Where one resource stood when the log ended.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Activity {
    pub planned: Option<Planned>,
    /// It was destroyed, and no create has completed since.
    pub is_destroyed: bool,
    /// It was tainted when the run began, and has not been destroyed since.
    pub is_tainted: bool,
    /// Begun and not seen to end. There are several where a log mixes runs without naming them.
    unfinished: Vec<Action>,
    is_destroying_deposed: bool,
}

#[derive(Debug, Default)]
pub struct Progress {
    runs: BTreeMap<String, Run>,
    followed: usize,
    /// There were more resources than can be followed.
    pub is_partial: bool,
}

#[derive(Debug, Default)]
struct Run {
    /// Resources whose story has ended well are forgotten.
    resources: BTreeMap<String, Activity>,
    /// The first two that were refreshed.
    refreshed: Vec<String>,
    has_failed_to_plan: bool,
}

/// Bound the memory that an endless log can take.
const MOST_FOLLOWED: usize = 50_000;
const MOST_RUNS: usize = 10_000;
const MOST_UNFINISHED: usize = 100;
/// How many addresses a wrapped one is compared with.
const MOST_RESPELLINGS: usize = 100;

impl Activity {
    /// What was under way. `None` also if unnamed runs were doing different things to this address.
    pub fn action(&self) -> Option<Action> {
        let (first, others) = self.unfinished.split_first()?;
        others.iter().all(|other| other == first).then_some(*first)
    }

    pub fn is_under_way(&self) -> bool {
        !self.unfinished.is_empty()
    }

    pub fn is_being_created(&self) -> bool {
        self.unfinished.contains(&Action::Create)
    }

    /// Whether the new object was begun while the old one still stood, as under `create_before_destroy`.
    pub fn is_created_first(&self) -> bool {
        self.planned == Some(Planned::Replacement) && self.is_being_created() && !self.is_destroyed
    }

    fn note(&mut self, event: Event) {
        match event {
            Event::Plans(planned) => self.planned = Some(planned),
            Event::IsTainted => (self.planned, self.is_tainted) = (Some(Planned::Replacement), true),
            Event::Refreshes => {}
            Event::Starts(action) => self.start(action),
            Event::StartsOnDeposed => {
                self.is_destroying_deposed = true;
                self.start(Action::Destroy);
            }
            Event::Continues(action) if self.unfinished.contains(&action) => {}
            Event::Continues(action) => self.start(action),
            Event::Completes(action) => self.complete(action),
        }
    }

    fn start(&mut self, action: Action) {
        // An import is announced twice, and in a plan it has no closing line.
        self.unfinished.retain(|open| *open != Action::Read);
        if self.unfinished.len() < MOST_UNFINISHED {
            self.unfinished.push(action);
        }
    }

    fn complete(&mut self, action: Action) {
        if let Some(at) = self.unfinished.iter().position(|open| *open == action) {
            self.unfinished.remove(at);
        }
        self.is_tainted &= action == Action::Read;
        match action {
            Action::Read => {}
            Action::Destroy if std::mem::take(&mut self.is_destroying_deposed) => {}
            Action::Destroy if self.planned != Some(Planned::Only(Action::Destroy)) => {
                self.is_destroyed = true
            }
            Action::Create | Action::Update | Action::Destroy => {
                (self.planned, self.is_destroyed) = (None, false)
            }
        }
    }
}

impl Progress {
    pub(super) fn note(&mut self, unit: &str, address: &str, event: Event) {
        let has_room = self.followed < MOST_FOLLOWED;
        let Some(run) = self.run_mut(unit) else { return };
        if event == Event::Refreshes && run.refreshed.len() < 2 {
            run.refreshed.push(address.into());
        }
        if matches!(event, Event::Starts(action) if action != Action::Read) {
            run.has_failed_to_plan = false;
        }
        let earlier = run.resources.remove_entry(address);
        let was_followed = earlier.is_some();
        let (address, mut activity) = earlier.unwrap_or_else(|| (address.into(), Activity::default()));
        activity.note(event);
        let is_open = activity != Activity::default();
        let is_followed = is_open && (was_followed || has_room);
        if is_followed {
            run.resources.insert(address, activity);
        }
        self.is_partial |= is_open && !is_followed;
        self.followed = self.followed + usize::from(is_followed) - usize::from(was_followed);
    }

    /// A later run in the same log takes back what an earlier one showed.
    pub(super) fn note_plan(&mut self, unit: &str, has_failed: bool) {
        if let Some(run) = self.run_mut(unit) {
            run.has_failed_to_plan = has_failed;
        }
    }

    fn run_mut(&mut self, unit: &str) -> Option<&mut Run> {
        if !self.runs.contains_key(unit) {
            if self.runs.len() == MOST_RUNS {
                self.is_partial = true;
                return None;
            }
            self.runs.insert(unit.into(), Run::default());
        }
        self.runs.get_mut(unit)
    }

    /// The runs that an error of `unit` may belong to. One without a unit may belong to any.
    fn runs_of<'a>(&'a self, unit: &str) -> impl Iterator<Item = (&'a str, &'a Run)> + use<'a> {
        let own = self.runs.get_key_value(unit).or_else(|| self.runs.get_key_value(NO_UNIT));
        let all = (unit == NO_UNIT).then_some(&self.runs).into_iter().flatten();
        own.filter(|_| unit != NO_UNIT).into_iter().chain(all).map(|(name, run)| (name.as_str(), run))
    }

    /// Where a resource stood, unless the log does not show it or leaves open which unit's it is.
    pub fn of<'a>(&'a self, unit: &str, address: &str) -> Option<Followed<'a>> {
        let mut found = self.runs_of(unit).filter_map(|(unit, run)| {
            let (address, activity) = run.find(address)?;
            Some(Followed { unit, address, activity })
        });
        let first = found.next()?;
        found.all(|other| other.activity == first.activity).then_some(first)
    }

    /// Every resource whose story has not ended well, in the runs that `unit` may stand for.
    pub fn open_in<'a>(&'a self, unit: &str) -> impl Iterator<Item = Followed<'a>> + use<'a> {
        self.runs_of(unit).flat_map(|(unit, run)| {
            run.resources.iter().map(move |(address, activity)| Followed { unit, address, activity })
        })
    }

    pub fn has_failed_to_plan(&self, unit: &str) -> bool {
        let mut runs = self.runs_of(unit).peekable();
        runs.peek().is_some() && runs.all(|(_, run)| run.has_failed_to_plan)
    }

    /// The address that the run was working on, if there was only one.
    pub fn only_resource(&self, unit: &str) -> Option<&str> {
        let under_way = self.open_in(unit).filter(|it| it.activity.is_under_way());
        let mut busy: Vec<&str> = under_way.map(|it| it.address).take(2).collect();
        if busy.is_empty() {
            busy =
                self.runs_of(unit).flat_map(|(_, run)| &run.refreshed).map(String::as_str).take(2).collect();
        }
        if let [only] = busy[..] { Some(only) } else { None }
    }
}

/// A resource of one unit.
#[derive(Debug, Clone, Copy)]
pub struct Followed<'a> {
    pub unit: &'a str,
    /// As its progress lines spell it. They are never wrapped, and an error is.
    pub address: &'a str,
    pub activity: &'a Activity,
}

impl Run {
    fn find(&self, address: &str) -> Option<(&String, &Activity)> {
        self.resources.get_key_value(address).or_else(|| self.find_wrapped(address))
    }

    /// Wrapping inside a key loses a run of spaces, and marks that then look like a margin.
    fn find_wrapped(&self, address: &str) -> Option<(&String, &Activity)> {
        let solid = |text| str::chars(text).filter(|c| !super::block::MARGIN.contains(c));
        let (start, _) = address.split_once(' ')?;
        let alike = self.resources.range::<str, _>((Bound::Included(start), Bound::Unbounded));
        let mut same = alike.take(MOST_RESPELLINGS).filter(|(known, _)| solid(known).eq(solid(address)));
        same.next().filter(|_| same.next().is_none())
    }
}
