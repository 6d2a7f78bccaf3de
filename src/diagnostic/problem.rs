//! The phrases in which Terraform says what is wrong with a value: `was null, but now …`.

use std::sync::LazyLock;

use winnow::combinator::opt;
use winnow::prelude::*;

use super::mask::mask;
use super::template::Piece::{self, Words};
use super::template::{Template, fill, skip};
use crate::terraform::cty::{self, Shape, Value};
use crate::terraform::go_string::{quote, quoted};
use crate::terraform::head;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phrase {
    Changed,
    BecameUnknown,
    Vanished,
    Appeared,
    NowAbsent,
    NowPresent,
    WrongType,
    BreaksPlaceholder,
    PlannedElementUnmatched,
    ActualElementUnmatched,
    SetLength,
    BlockCount,
    Sensitive,
    NullBlock,
    ActionChanged,
    DiffersFromConfig,
    NotComputed,
    SensitivePlan,
    PlannedAbsent,
    PlannedPresent,
    PlannedCount,
    PlannedKey,
    PlannedUnknown,
    WriteOnly,
    /// None of the known phrases; the masked words are kept instead.
    Unlisted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Slot {
    Planned,
    Actual,
    /// A map key or a list index.
    Key,
    /// Free text, up to the full stop.
    Text,
}

const PLANNED: Piece<Slot> = Piece::Slot(Slot::Planned);
const ACTUAL: Piece<Slot> = Piece::Slot(Slot::Actual);
const KEY: Piece<Slot> = Piece::Slot(Slot::Key);
const TEXT: Piece<Slot> = Piece::Slot(Slot::Text);

/// Tried in order. Each starts with words, and has words between any two slots.
#[rustfmt::skip]
const TEMPLATES: &[(Phrase, Template<Slot>)] = &[
    (Phrase::BecameUnknown, &[Words("was known, but now unknown")]),
    (Phrase::NowAbsent, &[Words("was present, but now absent")]),
    (Phrase::NowPresent, &[Words("was absent, but now present")]),
    (Phrase::Changed, &[Words("was "), PLANNED, Words(", but now "), ACTUAL]),
    (Phrase::WrongType, &[Words("wrong final value type: "), TEXT]),
    (Phrase::BreaksPlaceholder, &[Words("final value "), ACTUAL, Words(" does not conform to planning placeholder "), PLANNED]),
    (Phrase::Vanished, &[Words("element "), KEY, Words(" has vanished")]),
    (Phrase::Vanished, &[Words("block key "), KEY, Words(" has vanished")]),
    (Phrase::Appeared, &[Words("new element "), KEY, Words(" has appeared")]),
    (Phrase::Appeared, &[Words("new block key "), KEY, Words(" has appeared")]),
    (Phrase::PlannedElementUnmatched, &[Words("planned set element "), PLANNED, Words(" does not correlate with any element in actual")]),
    (Phrase::ActualElementUnmatched, &[Words("actual set element "), ACTUAL, Words(" does not correlate with any element in plan")]),
    (Phrase::SetLength, &[Words("length changed from "), PLANNED, Words(" to "), ACTUAL]),
    (Phrase::SetLength, &[Words("block set length changed from "), PLANNED, Words(" to "), ACTUAL]),
    (Phrase::BlockCount, &[Words("block count changed from "), PLANNED, Words(" to "), ACTUAL]),
    (Phrase::Sensitive, &[Words("inconsistent values for sensitive attribute")]),
    (Phrase::NullBlock, &[Words("null block value after apply")]),
    (Phrase::ActionChanged, &[Words("action from "), TEXT]),
    (Phrase::DiffersFromConfig, &[Words("planned value "), PLANNED, Words(" does not match config value "), ACTUAL]),
    (Phrase::NotComputed, &[Words("planned value "), PLANNED, Words(" for a non-computed attribute")]),
    (Phrase::PlannedUnknown, &[Words("planned value "), PLANNED, Words(" for unknown dynamic block")]),
    (Phrase::SensitivePlan, &[Words("sensitive planned value does not match config value")]),
    (Phrase::SensitivePlan, &[Words("sensitive planned value for a non-computed attribute")]),
    (Phrase::PlannedAbsent, &[Words("planned for absence but config wants existence")]),
    (Phrase::PlannedAbsent, &[Words("planned for absense but config wants existence")]),
    (Phrase::PlannedPresent, &[Words("planned for existence but config wants absence")]),
    (Phrase::PlannedPresent, &[Words("planned for existence but config wants absense")]),
    (Phrase::PlannedCount, &[Words("block count in plan ("), PLANNED, Words(") disagrees with count in config ("), ACTUAL, Words(")")]),
    (Phrase::PlannedCount, &[Words("count in plan ("), PLANNED, Words(") disagrees with count in config ("), ACTUAL, Words(")")]),
    (Phrase::PlannedKey, &[Words("block key "), KEY, Words(" from "), TEXT]),
    (Phrase::PlannedKey, &[Words("map key "), KEY, Words(" from "), TEXT]),
    (Phrase::PlannedUnknown, &[Words("planned unknown for configured value")]),
    (Phrase::PlannedUnknown, &[Words("planned unknown value for non-computed block")]),
    (Phrase::PlannedUnknown, &[Words("planned unknown value for configured block")]),
    (Phrase::WriteOnly, &[Words("planned value for write-only attribute is not null")]),
];

static WORDINGS: LazyLock<Vec<(Phrase, String)>> = LazyLock::new(|| {
    let name = |slot| match slot {
        Slot::Planned => "{planned}",
        Slot::Actual => "{actual}",
        Slot::Key => "{key}",
        Slot::Text => "{text}",
    };
    TEMPLATES.iter().map(|(phrase, template)| (*phrase, fill(template, name))).collect()
});

pub const ROOT_PREFIXES: [&str; 3] = ["Root object ", "Root resource ", "root object "];

impl Phrase {
    /// The template that stands for all of this phrase's spellings.
    fn template(self) -> Template<Slot> {
        TEMPLATES.iter().find(|(phrase, _)| *phrase == self).map_or(&[TEXT], |(_, template)| template)
    }

    /// What the fingerprint calls it: `was {planned}, but now {actual}`.
    pub fn wording(self) -> &'static str {
        WORDINGS.iter().find(|(phrase, _)| *phrase == self).map_or("", |(_, wording)| wording)
    }

    /// Whether it compares a plan with the configuration, and not with a result.
    pub fn is_about_config(self) -> bool {
        use Phrase::*;
        matches!(
            self,
            DiffersFromConfig
                | NotComputed
                | SensitivePlan
                | PlannedAbsent
                | PlannedPresent
                | PlannedCount
                | PlannedKey
                | PlannedUnknown
                | WriteOnly
        )
    }
}

#[derive(Debug, Clone)]
pub struct Problem {
    pub phrase: Phrase,
    template: Template<Slot>,
    pub planned: Option<Value>,
    /// The result of the apply or, in an invalid plan, the configured value.
    pub actual: Option<Value>,
    /// The map key that came or went; `None` for a list index.
    pub key: Option<String>,
    /// Free text, masked.
    pub text: Option<String>,
    /// Whether the paste ends, or is damaged, before the phrase does.
    pub cut: bool,
}

impl Problem {
    fn of(phrase: Phrase, template: Template<Slot>) -> Self {
        Self { phrase, template, planned: None, actual: None, key: None, text: None, cut: false }
    }

    /// Reads a known phrase. Damage is bridged only within the first `limit` bytes, where the next
    /// error begins; an intact value may run past that, since a string can hold anything.
    pub fn read_known(input: &mut &str, limit: usize) -> Option<Self> {
        let text = ROOT_PREFIXES.iter().find_map(|prefix| skip(input, prefix)).unwrap_or(input);
        let reserve = input.len().saturating_sub(limit);
        let mut best: Option<(Self, &str)> = None;
        for &(phrase, template) in TEMPLATES {
            match Self::of(phrase, template).matched(text, reserve) {
                Some((problem, rest)) if !problem.cut => {
                    best = Some((problem, rest));
                    break;
                }
                Some(partial) if best.as_ref().is_none_or(|(_, rest)| partial.1.len() < rest.len()) => {
                    best = Some(partial)
                }
                _ => {}
            }
        }
        let (problem, rest) = best.or_else(|| Self::cut_early(text, text.len() < input.len()))?;
        *input = rest;
        Some(problem.normalised())
    }

    /// A phrase that ends within its first words, if they can open no other.
    fn cut_early(text: &str, is_of_root: bool) -> Option<(Self, &str)> {
        let end = ["...", "…", " This is a"].iter().filter_map(|end| head(text, 100).find(end)).min();
        let (words, rest) = text.split_at(end.unwrap_or(text.len()));
        let words = words.trim_end_matches(['.', ' ']);
        let is_possible =
            |phrase: Phrase| !is_of_root || matches!(phrase, Phrase::NowAbsent | Phrase::NowPresent);
        let mut fitting = TEMPLATES
            .iter()
            .filter(|(phrase, known)| is_possible(*phrase) && opening(known).starts_with(words));
        let &(phrase, template) = fitting.next().filter(|_| words.contains(' '))?;
        // Of a phrase without slots nothing is missing, once it is known which it is.
        let problem = Self { cut: template.len() > 1, ..Self::of(phrase, template) };
        fitting.all(|(other, _)| *other == phrase).then_some((problem, rest))
    }

    /// Reads a known phrase, or else whatever words there are.
    pub fn read(input: &mut &str, limit: usize) -> Option<Self> {
        Self::read_known(input, limit).or_else(|| {
            let words = sentence(head(input, limit));
            // A few words, or the start of a known phrase, only show that the paste was cut.
            let is_cut = words.split(' ').count() < 3
                || TEMPLATES.iter().any(|(_, known)| opening(known).starts_with(words));
            let is_cut = is_cut || ROOT_PREFIXES.iter().any(|prefix| words.starts_with(prefix));
            (!is_cut).then(|| Self { text: Some(mask(words)), ..Self::of(Phrase::Unlisted, &[TEXT]) })
        })
    }

    /// Reads `text` by the template. The last `reserve` bytes belong to the next error.
    fn matched(mut self, mut text: &str, reserve: usize) -> Option<(Self, &str)> {
        text = skip(text, opening(self.template))?;
        for slot_and_words in self.template[1..].chunks(2) {
            let Piece::Slot(slot) = slot_and_words[0] else { return None };
            let next_words = opening(&slot_and_words[1..]);
            let nearby = head(text, text.len().saturating_sub(reserve));
            match slot {
                Slot::Text => {
                    let words = sentence(nearby);
                    self.text = Some(mask(words));
                    text = &text[words.len()..];
                }
                Slot::Key => {
                    self.key = opt(quoted).parse_next(&mut text).ok()?;
                    text = text.trim_start_matches(|c: char| self.key.is_none() && c.is_alphanumeric());
                }
                Slot::Planned | Slot::Actual => {
                    let value = read_value(&mut text, nearby, next_words);
                    if value.is_none() && !self.is_recognised() {
                        return None;
                    }
                    self.cut |= value.is_none();
                    *(if slot == Slot::Planned { &mut self.planned } else { &mut self.actual }) = value;
                }
            }
            let Some(rest) = skip(text, next_words) else {
                self.cut = true;
                let is_cut_there = next_words.trim_start().starts_with(text.trim_matches(['.', '…', ' ']));
                return (slot != Slot::Key || is_cut_there).then_some((self, text));
            };
            text = rest;
        }
        Some((self, text))
    }

    /// Whether enough has been read to know the phrase, even if its next value is missing.
    fn is_recognised(&self) -> bool {
        let has_value = self.planned.is_some() || self.actual.is_some();
        has_value || self.phrase == Phrase::Changed || opening(self.template).len() > 10
    }

    /// Before 0.15, a value for a non-computed attribute was reported as differing from a null config.
    fn normalised(self) -> Self {
        if self.phrase == Phrase::DiffersFromConfig
            && self.actual.as_ref().map(Value::shape) == Some(Shape::Null)
        {
            return Self {
                phrase: Phrase::NotComputed,
                template: Phrase::NotComputed.template(),
                actual: None,
                ..self
            };
        }
        self
    }

    pub fn print(&self) -> String {
        let value = |value: &Option<Value>| value.as_ref().map_or_else(|| "...".into(), Value::to_go);
        let printed = fill(self.template, |slot| match slot {
            Slot::Planned => value(&self.planned),
            Slot::Actual => value(&self.actual),
            Slot::Key => self.key.as_deref().map_or_else(|| "0".into(), quote),
            Slot::Text => self.text.clone().unwrap_or_default(),
        });
        match self.template {
            // A cut phrase stays cut, so that nothing is put in the error's mouth.
            [_, .., Words(closing)] if self.cut => format!("{} ...", printed.trim_end_matches(closing)),
            _ => printed,
        }
    }
}

/// The words that a template starts with.
fn opening(template: &[Piece<Slot>]) -> &'static str {
    if let [Words(words), ..] = template { words } else { "" }
}

/// Reads a value. After a damaged one, reading resumes where `next_words` stand in `nearby`.
fn read_value(text: &mut &str, nearby: &str, next_words: &str) -> Option<Value> {
    let start = *text;
    cty::value(text).ok().or_else(|| {
        *text = &start[nearby.find(next_words.trim_end()).unwrap_or(0)..];
        cty::damaged_value(start)
    })
}

/// The text up to the first full stop.
fn sentence(text: &str) -> &str {
    let text = head(text, 1000);
    let end = [". ", " This is a", " - "].iter().filter_map(|end| text.find(end)).min();
    text[..end.unwrap_or(text.len())].trim_end_matches(['.', ' '])
}
