//! The grammar of one line of a plan.

use winnow::Parser;
use winnow::ascii::{space0, space1};
use winnow::combinator::{alt, delimited, eof, opt, peek, preceded, separated, terminated};
use winnow::token::{rest, take_till, take_while};

use super::Value;
use crate::terraform::Step;
use crate::terraform::go_string::quoted;

type Result<T> = winnow::Result<T>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Added,
    Removed,
    Changed,
    Replaced,
}

#[derive(Debug)]
pub struct Line<'a> {
    pub mark: Option<Mark>,
    /// Where what follows the mark begins.
    pub column: usize,
    pub item: Item,
    pub comment: &'a str,
}

#[derive(Debug)]
pub enum Item {
    Resource {
        resource_type: String,
        is_managed: bool,
    },
    /// `name = …`, or without a name an element of a list. `before` stands before an arrow.
    Entry {
        name: Option<Step>,
        before: Option<Value>,
        start: Start,
    },
    Block(Step),
    /// With what the whole becomes, after an arrow.
    Close(Option<Start>),
    /// Only a comment, or dots that someone typed.
    Nothing,
}

#[derive(Debug, Clone)]
pub enum Start {
    Whole(Value),
    Opens(Bracket),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bracket {
    Object,
    List,
    Json,
    Heredoc,
}

/// Without a clock, the quotation marks of Markdown and the box of a diagnostic.
pub fn unquoted(line: &str) -> &str {
    let clock =
        line.len() - line.trim_start_matches(|c: char| c.is_ascii_digit() || "[]:.-TZ".contains(c)).len();
    let line = if line[..clock].matches(':').count() == 2 { &line[clock..] } else { line };
    let margin = line.len() - line.trim_start_matches([' ', '>', '│']).len();
    let end = line[..margin].char_indices().rfind(|(_, c)| *c != ' ').map_or(0, |(at, c)| at + c.len_utf8());
    line[end..].trim_end()
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut input = text.trim_start().trim_matches('`');
        let mark = opt(terminated(mark, space1)).parse_next(&mut input).ok()?;
        let column = text.len() - input.len();
        let ending = || preceded((opt(','), space0), alt((preceded('#', rest), eof)));
        let (item, comment) = alt((
            (resource, ending()),
            (close, ending()),
            (block, ending()),
            (entry, ending()),
            (alt(("...", "…", "")).map(|_| Item::Nothing), ending()),
        ))
        .parse_next(&mut input)
        .ok()?;
        Some(Self { mark, column, item, comment })
    }

    pub fn forces_replacement(&self) -> bool {
        self.comment.contains("forces replacement") || self.comment.contains("force replacement")
    }

    /// Whether nothing but a plan has such a line. A diff of a configuration has `+` and `-` too.
    pub fn is_telling(&self) -> bool {
        let has_arrow =
            matches!(self.item, Item::Entry { name: Some(_), before: Some(_), .. } | Item::Close(Some(_)));
        let is_named = matches!(self.item, Item::Entry { name: Some(_), .. } | Item::Block(_));
        has_arrow || (is_named && (self.forces_replacement() || self.mark == Some(Mark::Changed)))
    }
}

/// Comments on pull requests have `!` for `~`, so that it is coloured.
fn mark(input: &mut &str) -> Result<Mark> {
    alt((
        alt(("-/+", "+/-")).value(Mark::Replaced),
        alt(("!~", "~", "!")).value(Mark::Changed),
        '+'.value(Mark::Added),
        '-'.value(Mark::Removed),
    ))
    .parse_next(input)
}

fn resource(input: &mut &str) -> Result<Item> {
    let keyword = alt(("resource".value(true), "data".value(false)));
    let (is_managed, _, resource_type, ..) =
        (keyword, space1, quoted, space1, quoted, space0, opt(brace)).parse_next(input)?;
    Ok(Item::Resource { resource_type, is_managed })
}

/// GitHub Actions masks every brace in a job that has a secret in JSON.
fn brace(input: &mut &str) -> Result<()> {
    alt(("{", "***")).void().parse_next(input)
}

fn close(input: &mut &str) -> Result<Item> {
    preceded(alt(("}", "]", ")", "***")), opt(preceded(arrow, start))).map(Item::Close).parse_next(input)
}

fn block(input: &mut &str) -> Result<Item> {
    let name = terminated(identifier, (space1, opt((quoted, space1)))).parse_next(input)?;
    alt((
        "{}".map(|_| Item::Entry {
            name: Some(name.clone()),
            before: None,
            start: Start::Whole(Value::List(vec![Value::Object(Vec::new())])),
        }),
        "(known after apply)".map(|_| Item::Entry {
            name: Some(name.clone()),
            before: None,
            start: Start::Whole(Value::Unknown),
        }),
        brace.map(|()| Item::Block(name.clone())),
    ))
    .parse_next(input)
}

fn entry(input: &mut &str) -> Result<Item> {
    let key = quoted.map(|key| Step::Key(key.into()));
    let name = opt(terminated(alt((identifier, key)), (space0, '=', space0))).parse_next(input)?;
    // People put their own words in place of a value, which only a name before them shows to be one.
    let has_name = name.is_some();
    let mut value =
        |input: &mut &str| if has_name { alt((start, words)).parse_next(input) } else { start(input) };
    let first = value(input)?;
    Ok(match (opt(preceded(arrow, &mut value)).parse_next(input)?, first) {
        (Some(start), Start::Whole(before)) => Item::Entry { name, before: Some(before), start },
        (_, start) => Item::Entry { name, before: None, start },
    })
}

fn identifier(input: &mut &str) -> Result<Step> {
    let word = take_while(1.., |c: char| c.is_alphanumeric() || "_-".contains(c));
    word.verify(|word: &str| !word.starts_with('-'))
        .map(|name: &str| Step::Attribute(name.into()))
        .parse_next(input)
}

fn arrow(input: &mut &str) -> Result<()> {
    (space0, alt(("->", "-&gt;", "→")), space0).void().parse_next(input)
}

fn start(input: &mut &str) -> Result<Start> {
    let heredoc = ("<<", opt(alt(('-', '~'))), "EOT").value(Bracket::Heredoc);
    let bracket = alt((
        brace.value(Bracket::Object),
        '['.value(Bracket::List),
        "jsonencode(".value(Bracket::Json),
        heredoc,
    ));
    alt((whole.map(Start::Whole), bracket.map(Start::Opens))).parse_next(input)
}

fn whole(input: &mut &str) -> Result<Value> {
    let number = take_while(1.., |c: char| c.is_ascii_digit() || "-+.e".contains(c))
        .verify(|it: &str| it.parse::<f64>().is_ok());
    let value = alt((
        quoted.map(Value::String),
        "null".value(Value::Null),
        "true".value(Value::Bool(true)),
        "false".value(Value::Bool(false)),
        delimited(('[', space0), separated(0.., quoted.map(Value::String), (',', space0)), (space0, ']'))
            .map(Value::List),
        alt(("{}", "jsonencode({})")).value(Value::Object(Vec::new())),
        "(known after apply)".value(Value::Unknown),
        delimited(alt(("(sensitive", "(write-only")), take_till(0.., ')'), ')').value(Value::Sensitive(0)),
        number.map(|digits: &str| Value::Number(digits.into())),
    ));
    terminated(value, peek(alt((" ", ",", "\t", eof)))).parse_next(input)
}

/// All up to the arrow or the comment.
fn words(input: &mut &str) -> Result<Start> {
    let end = [" -> ", " # "].iter().filter_map(|next| input.find(next)).min().unwrap_or(input.len());
    let words;
    (words, *input) = input.split_at(end);
    Ok(Start::Whole(Value::String(words.trim_matches('"').into())))
}
