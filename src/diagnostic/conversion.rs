//! The plugin framework's "Value Conversion Error".

use super::location::{self, locate};
use super::mask::mask;
use super::{Body, Diagnostic, Kind, after};
use crate::paste::Block;
use crate::terraform::{AttributePath, head};

#[derive(Debug, Clone)]
pub struct Conversion {
    /// The sentence that says what went wrong; empty if the paste ends before it.
    pub variant: String,
    pub path: AttributePath,
    /// The Go type that the value did not fit.
    pub target: Option<String>,
    /// The attributes that the Go struct and the schema disagree about.
    pub fields: Vec<String>,
}

const SUMMARY: &str = "Value Conversion Error";
const BLAME: &str = "provider developer:";

/// What to look for, and the sentence that stands for it.
const VARIANTS: &[(&str, &str)] = &[
    ("Received unknown value", Conversion::UNKNOWN),
    ("unhandled unknown value", Conversion::UNKNOWN),
    ("handle unknown values", Conversion::UNKNOWN),
    ("handles unknown values", Conversion::UNKNOWN),
    ("Received null value", Conversion::NULL),
    ("unhandled null value", Conversion::NULL),
    ("handle null values", Conversion::NULL),
    ("handles null values", Conversion::NULL),
    ("Suggested Pointer Type: ", Conversion::NULL),
    ("Suggested Type: ", Conversion::UNKNOWN),
    ("Struct defines fields not found", "Struct defines fields not found in object"),
    ("Object defines fields not found", "Object defines fields not found in struct"),
    (
        "Expected framework type from provider logic",
        "Expected framework type from provider logic differs from the received type",
    ),
    ("Reflection for dynamic types", "Reflection for dynamic types is currently not supported"),
];

pub fn read(block: &Block) -> Option<Diagnostic> {
    let text = head(&block.text, 20_000);
    let is_conversion = [
        "encountered trying to build",
        "type cannot handle",
        "fields not found in ",
        "Target Type: ",
        SUMMARY,
    ];
    let start = is_conversion.iter().filter_map(|cue| text.find(cue)).min()?;
    let known = VARIANTS.iter().find(|(cue, _)| text.contains(cue));
    let free_text = || {
        let rest = after(text, BLAME)?.trim_start();
        let rest = if rest.starts_with("Path:") { after(rest, "Error: ").unwrap_or(rest) } else { rest };
        // The paragraph ends the sentence where the blank lines have survived.
        let paragraphs = block.lines.split(String::is_empty).map(|lines| lines.join(" "));
        let length =
            paragraphs.filter(|paragraph| rest.starts_with(paragraph.as_str())).map(|it| it.len()).max();
        let sentence =
            rest[..length.filter(|&length| length > 0).unwrap_or(rest.len())].split(" Path:").next()?;
        Some(mask(sentence).split(' ').take(16).collect::<Vec<_>>().join(" "))
    };
    let variant = known.map(|(_, variant)| (*variant).to_owned()).or_else(free_text).unwrap_or_default();
    // Prose may mention the error by name; only its detail or its label makes it one.
    if variant.is_empty() && block.severity.is_none() && start > 0 {
        return None;
    }
    let word_after =
        |cue: &str| Some(after(text, cue)?.split(' ').next()?.trim_end_matches(['.', '`']).to_owned());
    let fields =
        after(text, "fields not found in ").and_then(|rest| rest.split_once(": ")?.1.split('.').next());
    let mut fields: Vec<String> = fields
        .into_iter()
        .flat_map(|list| list.split([',', ' ']))
        .filter(|word| is_field(word))
        .map(Into::into)
        .collect();
    fields.sort();
    let conversion = Conversion {
        variant,
        path: path(text).unwrap_or_default(),
        target: ["Target Type: ", "tftypes.Value into ", "Struct: "].iter().find_map(|cue| word_after(cue)),
        fields,
    };
    Some(locate(Kind::ValueConversion, text, Body::Conversion(conversion)))
}

fn is_field(word: &str) -> bool {
    !word.is_empty() && word != "and" && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The `Path:` line, which is empty for the root.
fn path(text: &str) -> Option<AttributePath> {
    let rest = after(text, "Path: ")?;
    let rest = rest.starts_with(|c: char| c.is_ascii_lowercase() || c == '[').then(|| head(rest, 9000))?;
    let dotted = format!("{}{rest}", if rest.starts_with('[') { "" } else { "." });
    AttributePath::core_before(&mut dotted.as_str(), " Target Type: ")
}

impl Conversion {
    pub fn has_stock_variant(&self) -> bool {
        VARIANTS.iter().any(|(_, variant)| *variant == self.variant)
    }

    pub const UNKNOWN: &str = "Received unknown value, however the target type cannot handle unknown values";
    pub const NULL: &str = "Received null value, however the target type cannot handle null values";

    /// Whether the framework says this of every value that does not fit, and then where it was going.
    pub fn is_stock(variant: &str) -> bool {
        VARIANTS.iter().any(|(_, stock)| *stock == variant)
    }

    pub(super) fn print(&self, diagnostic: &Diagnostic) -> String {
        let mut out = format!("Error: {SUMMARY}\n{}", location::print(diagnostic));
        if !self.variant.is_empty() {
            out.extend(["\nPlease report the following to the ", BLAME, "\n\n", &self.variant]);
            if !self.fields.is_empty() {
                out.extend([": ", &self.fields.join(", "), "."]);
            }
            out.push('\n');
        }
        if !self.path.is_empty() || self.target.is_some() {
            out.extend(["\n", format!("Path: {}", self.path.concrete()).trim_end(), "\n"]);
        }
        out.extend(self.target.iter().flat_map(|target| ["Target Type: ", target, "\n"]));
        out
    }
}
