//! The `with ADDRESS,` line and source snippet that Terraform adds to a provider's own errors.

use super::{AsPrinted, Body, Diagnostic, Kind, Subject};
use crate::terraform::{Mode, Provider, ResourceAddress, head};

const SEARCHED: usize = 8000;
/// Terraform never names the provider of such an error, but a log may. This keeps it in a sample.
const FROM_PROVIDER: &str = "from provider[";

/// A diagnostic for `body`, located by what `text` says.
pub fn locate(kind: Kind, text: &str, body: Body) -> Diagnostic {
    let (provider, subject) = find(text);
    let as_printed = AsPrinted { source: source(head(text, SEARCHED)), ..AsPrinted::default() };
    Diagnostic { as_printed, ..Diagnostic::new(kind, provider, subject, body) }
}

pub fn find(text: &str) -> Location {
    let text = head(text, SEARCHED);
    let (provider, subject) =
        with_line(text).or_else(|| snippet(text)).or_else(|| schema_load(text)).unwrap_or_default();
    (provider.or_else(|| Provider::last_in(super::after(text, FROM_PROVIDER)?.split(' ').next()?)), subject)
}

/// Whether a line is the `with` or the `on` line, which follow the summary.
pub fn opens(line: &str) -> bool {
    let is_with =
        line.strip_prefix("with ").is_some_and(|rest| rest.ends_with(',') || read_with(rest).is_some());
    is_with || line.starts_with(FROM_PROVIDER) || (line.starts_with("on ") && line.contains(" line "))
}

/// `main.tf line 12`, from the `on` line.
fn source(text: &str) -> Option<String> {
    text.match_indices(" line ").find_map(|(at, cue)| {
        let (_, file) = text[text.ceil_char_boundary(at.saturating_sub(300))..at].rsplit_once(" on ")?;
        let (line, _) = head(&text[at + cue.len()..], 10).split_once([',', ':'])?;
        (file.contains('.') && line.parse::<u32>().is_ok()).then(|| format!("{file} line {line}"))
    })
}

type Location = (Option<Provider>, Subject);

fn with_line(text: &str) -> Option<Location> {
    text.match_indices("with ").find_map(|(at, cue)| read_with(&text[at + cue.len()..]))
}

/// Reads what follows `with `, if it is an address.
pub fn read_with(text: &str) -> Option<Location> {
    let word = head(text, 400).split(' ').next()?;
    if word.contains("provider[") {
        return Some((Provider::last_in(word), Subject::Provider));
    }
    let mut rest = text;
    let address = word.contains('.').then(|| ResourceAddress::salvage(&mut rest))??;
    let is_in_word = address.text.is_some() || word.contains(&address.resource_type);
    (is_in_word && (rest.is_empty() || rest.starts_with([',', ' '])))
        .then_some((None, Subject::Resource(address)))
}

fn snippet(text: &str) -> Option<Location> {
    let declared = |mode: Mode| {
        let cue = &format!("{} \"", mode.keyword());
        text.match_indices(cue).find_map(|(at, _)| {
            let (name, rest) = text[at + cue.len()..].split_once('"')?;
            let is_type =
                name.len() <= 128 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
            (is_type && rest.starts_with(" \"")).then(|| ResourceAddress::of_type(name, mode))
        })
    };
    let decoded = || ResourceAddress::salvage(&mut super::after(text, "Error decoding \"")?);
    match Mode::ALL.into_iter().find_map(declared).or_else(decoded) {
        Some(address) => Some((None, Subject::Resource(address))),
        None => {
            Some((super::after(text, "in provider \"")?.split('"').next()?.parse().ok(), Subject::Provider))
        }
    }
}

fn schema_load(text: &str) -> Option<Location> {
    let rest = super::after(text, "schema for provider ")?;
    Some((Provider::last_in(head(rest, 200)), Subject::Provider))
}

/// The `with` paragraph of a printed diagnostic, if there is anything to put in it.
pub fn print(diagnostic: &Diagnostic) -> String {
    let source = diagnostic.provider.as_ref().map(Provider::source);
    let with = match (&diagnostic.subject, &source) {
        (Subject::Resource(address), _) => format!("  with {},\n", address.anonymous()),
        (Subject::Provider, Some(source)) => format!("  with provider[\"{source}\"],\n"),
        _ => String::new(),
    };
    // A crash names its provider above its trace.
    let is_unsaid = diagnostic.subject != Subject::Provider && diagnostic.kind != Kind::PluginCrash;
    let from = source.filter(|_| is_unsaid).map(|source| format!("  {FROM_PROVIDER}\"{source}\"],\n"));
    let lines = with + &from.unwrap_or_default();
    if lines.is_empty() { lines } else { format!("\n{lines}") }
}
