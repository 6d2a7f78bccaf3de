//! The text of a plan: where each resource starts and ends, and which of them are of interest.

use std::ops::Range;

use super::line::{Bracket, Item, Line, Mark, Start, unquoted};
use super::tree::Tree;
use super::{Change, ChangeAction, flat};
use crate::terraform::{Mode, ResourceAddress};

/// What follows the address in the comment above a resource.
const HEADINGS: &[(&str, Option<ChangeAction>)] = &[
    (" will be updated in-place", Some(ChangeAction::Update)),
    (" is tainted, so ", None),
    (" must be replaced", Some(ChangeAction::Replace)),
    (" will be ", None),
    (" will no longer be ", None),
    (" has changed", None),
    (" has been ", None),
    (" has moved to ", None),
];

/// After one of these, what looks like an attribute belongs to no resource.
const CLOSINGS: &[&str] = &["Plan: ", "Changes to Outputs:", "No changes.", "Error: ", "╷"];

#[derive(Default)]
pub struct Plan {
    /// Each with the number of its first line.
    pub changes: Vec<(usize, Change)>,
    /// The lines that are sure to be a resource's. Whatever they hold is a value, and no error.
    pub bodies: Vec<Range<usize>>,
    /// Whether anything but loose attributes shows that this is a plan.
    pub has_structure: bool,
}

struct Resource {
    start: usize,
    address: Option<ResourceAddress>,
    /// `None` if it is of no interest.
    action: Option<ChangeAction>,
    has_heading: bool,
    /// That of its `resource` line, once that has come.
    column: Option<usize>,
    /// Whether it has a line that only a plan has.
    is_telling: bool,
    tree: Tree,
}

#[derive(Default)]
struct Reader {
    plan: Plan,
    resource: Option<Resource>,
}

pub fn read(lines: &[&str]) -> Plan {
    let lines: Vec<&str> = lines.iter().map(|line| unquoted(line)).collect();
    let mut reader = Reader::default();
    let mut at = 0;
    while at < lines.len() {
        at += reader.read_line(&lines, at);
    }
    reader.end_resource();
    reader.plan
}

impl Reader {
    /// Returns how many lines it took.
    fn read_line(&mut self, lines: &[&str], at: usize) -> usize {
        let text = lines[at];
        let line = Line::parse(text);
        if line.as_ref().is_none_or(|line| matches!(line.item, Item::Nothing)) && self.read_between(text, at)
        {
            return 1;
        }
        let Some(line) = line else { return 1 };
        match &line.item {
            Item::Resource { resource_type, is_managed } => self.open(at, &line, resource_type, *is_managed),
            Item::Close(_)
                if self.resource.as_ref().is_some_and(|it| it.column.is_some() && it.tree.is_at_top()) =>
            {
                let resource = self.resource.as_ref().filter(|it| it.has_heading);
                self.plan.bodies.extend(resource.map(|resource| resource.start..at + 1));
                self.end_resource();
            }
            Item::Nothing if self.resource.is_none() => {}
            _ if self.resource.is_none() && self.plan.has_structure && !line.forces_replacement() => {}
            _ => {
                let resource =
                    self.resource.get_or_insert_with(|| Resource::new(at, None, Some(ChangeAction::Update)));
                // Only this line: the rest of a heredoc that is cut off may well be an error.
                self.plan.bodies.extend(resource.has_heading.then_some(at..at + 1));
                return 1 + resource.add(line, &lines[at + 1..]);
            }
        }
        1
    }

    /// Whether the line is one of those that stand between resources.
    fn read_between(&mut self, text: &str, at: usize) -> bool {
        if let Some((address, action)) = heading(text) {
            self.end_resource();
            self.plan.bodies.extend(text.trim_start().starts_with('#').then_some(at..at + 1));
            self.resource = Some(Resource { has_heading: true, ..Resource::new(at, Some(address), action) });
        } else if CLOSINGS.iter().any(|closing| text.trim_start().starts_with(closing)) {
            self.end_resource();
        } else if let Some(change) = flat::heading(text) {
            self.end_resource();
            self.plan.changes.push((at, change));
        } else {
            let leaf = flat::leaf(text).filter(|_| self.resource.is_none());
            if let Some((leaf, (_, change))) = leaf.zip(self.plan.changes.last_mut()) {
                change.leaves.push(leaf);
            }
            return false;
        }
        self.plan.has_structure = true;
        true
    }

    fn open(&mut self, at: usize, line: &Line<'_>, resource_type: &str, is_managed: bool) {
        if self.resource.as_ref().is_some_and(|it| it.column.is_some() || !it.has_heading) {
            self.end_resource();
        }
        let action = match line.mark {
            Some(Mark::Replaced) => Some(ChangeAction::Replace),
            Some(Mark::Changed) | None => Some(ChangeAction::Update),
            Some(Mark::Added | Mark::Removed) => None,
        };
        let address = ResourceAddress::of_type(resource_type, Mode::Managed);
        let resource = self
            .resource
            .get_or_insert_with(|| Resource::new(at, Some(address), action.filter(|_| is_managed)));
        resource.column = Some(line.column);
        resource.is_telling |= line.mark.is_some();
        // Without a mark or a heading, it is as likely a piece of configuration.
        self.plan.has_structure |= resource.is_telling;
    }

    fn end_resource(&mut self) {
        let Some(resource) = self.resource.take().filter(|it| it.has_heading || it.is_telling) else {
            return;
        };
        let Some(action) = resource.action else { return };
        let (leaves, is_forced) = resource.tree.finish();
        let action = if is_forced { ChangeAction::Replace } else { action };
        if resource.address.is_some() || !leaves.is_empty() {
            self.plan.changes.push((
                resource.start,
                Change { resource: resource.address, provider: None, action, leaves },
            ));
        }
    }
}

impl Resource {
    fn new(start: usize, address: Option<ResourceAddress>, action: Option<ChangeAction>) -> Self {
        Self {
            start,
            address,
            action,
            has_heading: false,
            column: None,
            is_telling: false,
            tree: Tree::new(),
        }
    }

    /// Returns how many of the `following` lines belong to it as well.
    fn add(&mut self, line: Line<'_>, following: &[&str]) -> usize {
        self.is_telling |= line.is_telling();
        let opens_heredoc = matches!(
            line.item,
            Item::Entry { start: Start::Opens(Bracket::Heredoc), .. }
                | Item::Close(Some(Start::Opens(Bracket::Heredoc)))
        );
        let column = line.column;
        self.tree.add(line);
        if opens_heredoc { self.add_heredoc(column, following) } else { 0 }
    }

    /// Its text can imitate anything, so only indentation tells its marks and its end.
    fn add_heredoc(&mut self, column: usize, lines: &[&str]) -> usize {
        let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '+', '-', '!']).len();
        let text_column = lines.iter().find(|line| !line.is_empty()).map_or(0, |line| indentation(line));
        let is_end = |line: &&str| {
            let (margin, text) = line.split_at(indentation(line));
            let is_outside = margin.len() <= column || margin.len() + 4 <= text_column;
            is_outside && (text.starts_with("EOT") || (margin.len() < column && heading(line).is_some()))
        };
        let length = lines.iter().position(is_end).unwrap_or(lines.len());
        let ending = lines.get(length).and_then(|line| line.split_once("EOT"));
        let margin = ending.map_or(column, |(margin, _)| margin.len()) + 4;
        for line in &lines[..length] {
            let (margin, text) = line.split_at(indentation(line).min(margin));
            let mark = [('+', Mark::Added), ('-', Mark::Removed)]
                .into_iter()
                .find(|(sign, _)| margin.contains(*sign));
            self.tree.add_text(mark.map(|(_, mark)| mark), text);
        }
        let closing = format!("){}", ending.map_or("", |(_, rest)| rest));
        let closing = Line::parse(&closing).or_else(|| Line::parse(")"));
        closing.into_iter().for_each(|closing| self.tree.add(closing));
        length + usize::from(ending.is_some())
    }
}

/// Whatever stands before the address is ignored, since it may be a prefix or have lost its `#`.
fn heading(line: &str) -> Option<(ResourceAddress, Option<ChangeAction>)> {
    if !line.contains('.') {
        return None;
    }
    HEADINGS.iter().find_map(|(words, action)| {
        let (before, _) = line.rsplit_once(words)?;
        let (before, is_deposed) =
            before.split_once(" (deposed object").map_or((before, false), |(before, _)| (before, true));
        let (_, mut address) = ResourceAddress::split_off_end(before)?;
        Some((ResourceAddress::parser(&mut address).ok()?, action.filter(|_| !is_deposed)))
    })
}
