//! Builds the two sides of one resource from its lines. Any of its closing brackets may be missing.

use super::line::{Bracket, Item, Line, Mark, Start};
use super::{Document, Leaf, Value, diff};
use crate::terraform::{AttributePath, Step};

const DEEPEST: usize = 64;

pub struct Tree {
    /// The resource itself, then whatever is open in it.
    open: Vec<Frame>,
    forcing: Vec<AttributePath>,
}

struct Frame {
    name: Option<Step>,
    /// `None` for a nested block.
    bracket: Option<Bracket>,
    mark: Option<Mark>,
    column: usize,
    /// Whether its lines stand further in than it does, so that one which does not must be past its end.
    is_indented: bool,
    /// What stood before an arrow, where a value of another type replaces it.
    was: Option<Value>,
    is_respaced: bool,
    hides_elements: bool,
    members: [Vec<(Step, Value)>; 2],
}

/// Before and after. `None` on the side that does not have it.
type Sides = [Option<Value>; 2];

impl Tree {
    pub fn new() -> Self {
        Self { open: vec![Frame::new(None, Some(Bracket::Object), None, 0)], forcing: Vec::new() }
    }

    /// Whether the next closing bracket is the resource's own.
    pub fn is_at_top(&self) -> bool {
        self.open.len() == 1
    }

    pub fn add(&mut self, line: Line<'_>) {
        let forces_replacement = line.forces_replacement();
        let Line { mark, column, item, comment } = line;
        let (name, was, start) = match item {
            Item::Entry { name, before, start } => (name, before, Some(start)),
            Item::Block(name) => (Some(name), None, None),
            Item::Close(becomes) => return self.close_with(becomes, forces_replacement),
            Item::Nothing if comment.contains("is (or was) sensitive") => {
                return self
                    .insert(Some(Step::Key("".into())), [0, 1].map(|side| Some(Value::Sensitive(side))));
            }
            Item::Nothing if comment.contains("unchanged element") => {
                return self.open.last_mut().into_iter().for_each(|frame| frame.hides_elements = true);
            }
            Item::Nothing | Item::Resource { .. } => return,
        };
        self.leave_what_ends_before(column);
        if forces_replacement {
            self.note_forcing(name.clone());
        }
        let bracket = match start {
            Some(Start::Whole(value)) => return self.insert(name, sides(mark, was, value)),
            _ if self.open.len() == DEEPEST => return,
            Some(Start::Opens(bracket)) => Some(bracket),
            None => None,
        };
        self.open.push(Frame {
            was,
            is_respaced: comment.contains("whitespace"),
            ..Frame::new(name, bracket, mark, column)
        });
    }

    /// A line of the heredoc that is open.
    pub fn add_text(&mut self, mark: Option<Mark>, text: &str) {
        self.insert(None, sides(mark, None, Value::String(text.into())));
    }

    pub fn finish(mut self) -> (Vec<Leaf>, bool) {
        while !self.is_at_top() {
            self.close(None);
        }
        let [before, after] = self.open.remove(0).members.map(Value::Object);
        (diff::leaves(&before, &after, &self.forcing), !self.forcing.is_empty())
    }

    fn leave_what_ends_before(&mut self, column: usize) {
        while let [_, .., innermost] = &mut self.open[..] {
            if column > innermost.column || !innermost.is_indented {
                innermost.is_indented |= column > innermost.column;
                return;
            }
            self.close(None);
        }
    }

    /// The path stops at a string, whose parts are no attributes.
    fn note_forcing(&mut self, name: Option<Step>) {
        let end = self.open.iter().position(|frame| frame.bracket == Some(Bracket::Json));
        let frames = &self.open[..end.map_or(self.open.len(), |at| at + 1)];
        let steps =
            frames.iter().filter_map(|frame| frame.name.clone()).chain(name.filter(|_| end.is_none()));
        self.forcing.push(AttributePath(steps.collect()));
    }

    fn close_with(&mut self, becomes: Option<Start>, forces_replacement: bool) {
        let Some(frame) = self.open.last().filter(|_| !self.is_at_top()) else { return };
        let (name, column) = (frame.name.clone(), frame.column);
        if forces_replacement {
            self.note_forcing(None);
        }
        match becomes {
            Some(Start::Whole(value)) => self.close(Some(value)),
            // The value that replaces it follows, with lines of its own.
            Some(Start::Opens(bracket)) => {
                let was = self.open.pop().and_then(|frame| frame.into_sides().into_iter().flatten().next());
                self.open.push(Frame { was, ..Frame::new(name, Some(bracket), Some(Mark::Changed), column) });
            }
            None => self.close(None),
        }
    }

    fn close(&mut self, becomes: Option<Value>) {
        let Some(frame) = self.open.pop() else { return };
        let (name, is_block) = (frame.name.clone(), frame.bracket.is_none());
        let [before, after] = frame.into_sides();
        let sides = [before, becomes.or(after)];
        self.insert(
            name,
            if is_block { sides.map(|side| side.map(|block| Value::List(vec![block]))) } else { sides },
        );
    }

    /// Blocks of one name, which follow each other, make one list.
    fn insert(&mut self, name: Option<Step>, sides: Sides) {
        let Some(frame) = self.open.last_mut() else { return };
        let name = name.unwrap_or(Step::Element);
        for (members, value) in frame.members.iter_mut().zip(sides) {
            match (members.last_mut(), value) {
                (Some((last, Value::List(blocks))), Some(Value::List(more)))
                    if *last == name && name != Step::Element =>
                {
                    blocks.extend(more)
                }
                (_, Some(value)) => members.push((name.clone(), value)),
                (_, None) => {}
            }
        }
    }
}

fn sides(mark: Option<Mark>, was: Option<Value>, value: Value) -> Sides {
    match (mark, was, value) {
        (Some(Mark::Changed), None | Some(Value::Sensitive(_)), Value::Sensitive(_)) => {
            [0, 1].map(|side| Some(Value::Sensitive(side)))
        }
        // People who hide their values often leave the two the same.
        (_, Some(was), value) if was == value => [0, 1].map(|side| Some(Value::Sensitive(side))),
        (_, Some(was), value) => [Some(was), Some(value)],
        (Some(Mark::Added), None, Value::Sensitive(_)) => [None, Some(Value::Sensitive(1))],
        (Some(Mark::Added), None, value) => [None, Some(value)],
        (Some(Mark::Removed), None, value) => [Some(value), None],
        (_, None, value) => [Some(value.clone()), Some(value)],
    }
}

impl Frame {
    fn new(name: Option<Step>, bracket: Option<Bracket>, mark: Option<Mark>, column: usize) -> Self {
        Self {
            name,
            bracket,
            mark,
            column,
            is_indented: false,
            was: None,
            is_respaced: false,
            hides_elements: false,
            members: Default::default(),
        }
    }

    fn into_sides(mut self) -> Sides {
        let has_objects = self.members.iter().flatten().any(|(_, member)| matches!(member, Value::Object(_)));
        if self.hides_elements && self.bracket == Some(Bracket::List) && !has_objects {
            self.members.iter_mut().for_each(|elements| elements.push((Step::Element, Value::Elided)));
        }
        let is_unseen =
            self.members[0] == self.members[1] && (self.is_respaced || self.mark == Some(Mark::Changed));
        let [before, mut after] = self.members.map(|members| collected(self.bracket, members));
        if let Value::Document(document) = &mut after {
            document.is_respaced = is_unseen;
        }
        match (self.mark, self.was) {
            (_, Some(was)) => [Some(was), Some(after)],
            (Some(Mark::Added), None) => [None, Some(after)],
            (Some(Mark::Removed), None) => [Some(before), None],
            (_, None) => [Some(before), Some(after)],
        }
    }
}

fn collected(bracket: Option<Bracket>, members: Vec<(Step, Value)>) -> Value {
    let document = |lines: Vec<String>, is_json| {
        Value::Document(Document { text: lines.join("\n"), is_json, is_respaced: false })
    };
    let values = || members.iter().map(|(_, value)| value);
    match bracket {
        Some(Bracket::Json) => document(values().map(Value::to_hcl).collect(), true),
        Some(Bracket::Heredoc) => {
            let line =
                |value: &Value| if let Value::String(line) = value { line.clone() } else { String::new() };
            document(values().map(line).collect(), false)
        }
        Some(Bracket::List) => Value::List(members.into_iter().map(|(_, value)| value).collect()),
        Some(Bracket::Object) | None => Value::Object(members),
    }
}
