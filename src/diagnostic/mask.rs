//! Replaces the variable parts of a message with `*`: names, ids, addresses, times and numbers.
//!
//! Masking is what makes two reports of one error equal, and what keeps users' values out of
//! samples. Masking a masked text changes nothing.

use super::words::Rank;
use crate::terraform::head;

pub const MASK: &str = "*";

/// A quoted word after one of these names part of the schema, or an API's error code.
const NAMING_WORDS: &[&str] = &[
    "attribute",
    "attributes",
    "argument",
    "block",
    "field",
    "property",
    "attributename(",
    "code=",
    "code:",
];

/// What follows a word that ends in one of these is a value.
const LABELS: &[&str] = &[
    "password",
    "secret",
    "token",
    "key",
    "passphrase",
    "bearer",
    "basic",
    "user",
    "username",
    "requestid",
    "hostid",
];

/// A word after one of these is a name, unless it goes on with the sentence or the term.
#[rustfmt::skip]
const NAMED_THINGS: &[&str] = &[
    "account", "application", "bucket", "cluster", "database", "db", "group", "host", "instance", "member", "namespace",
    "org", "organization", "owner", "policy", "project", "queue", "realm", "release", "repo", "repository", "role",
    "schema", "table", "team", "tenant", "topic", "user", "vault", "warehouse", "workspace",
];

/// An ordinary word that ends like this goes on with the sentence, as in `cluster unreachable`.
const SENTENCE_ENDINGS: &[&str] = &["ed", "ing", "able", "ible", "ation", "ations", "ly"];

/// Hyphenated words are names, unless they start like this.
const ENGLISH_PREFIXES: &[&str] =
    &["non", "re", "cross", "read", "write", "multi", "in", "pre", "sub", "built", "top"];

const NUMBERED_TERMS: &[&str] =
    &["int32", "int64", "float32", "float64", "base64", "utf8", "sha256", "ipv4", "ipv6", "s3", "v1", "v2"];

pub fn mask(text: &str) -> String {
    // A mask changes what its neighbours look like, so this repeats until nothing more goes.
    let mut masked = head(text, 2000).to_owned();
    for _ in 0..4 {
        let again = mask_once(&masked);
        if again == masked {
            break;
        }
        masked = again;
    }
    masked
}

fn mask_once(text: &str) -> String {
    let enclosed = mask_enclosed(text);
    let mut words: Vec<String> = Vec::new();
    let mut is_in_names = false;
    for word in enclosed.split_whitespace() {
        let last = words.last().map_or("", String::as_str);
        // A name can have several words, and names come in lists.
        let is_name = names(last, word) || (is_in_names && goes_on_naming(word));
        is_in_names =
            (is_name && !word.ends_with([':', ';', '.'])) || (is_in_names && ["and", "or"].contains(&word));
        let is_address =
            word.contains('.') && matches!(&words[..], [.., state, of] if state == "state" && of == "of");
        let masked = mask_word(word, is_name || is_address || labels(last, word));
        if masked != MASK || words.last().is_none_or(|last| last != MASK) {
            words.push(masked);
        }
    }
    words.join(" ").trim_end_matches(['.', ' ']).to_owned()
}

/// Whether `word` is the value that `label` announces. Without a colon, a plain word may be the sentence going on.
fn labels(label: &str, word: &str) -> bool {
    let name = label.trim_end_matches(':').to_lowercase();
    let is_plain = word.chars().all(|c| c.is_ascii_lowercase() || ",.;'".contains(c));
    (label.ends_with(':') || !is_plain)
        && LABELS.iter().any(|known| name.ends_with(known))
        && Rank::of(word) != Rank::Prose
}

/// Whether `word` is the name of what `before` calls a thing, as in `role payroll`.
pub fn names(before: &str, word: &str) -> bool {
    let thing = before.trim_end_matches(':').to_lowercase();
    let is_naming = ["named", "called", "name"].contains(&thing.as_str());
    let core = word.trim_matches(|c: char| !c.is_alphanumeric());
    let is_thing = [thing.as_str(), thing.trim_end_matches('s')].iter().any(|it| NAMED_THINGS.contains(it));
    if core.is_empty() || core.ends_with("n't") || !(is_naming || is_thing) {
        return false;
    }
    // After a colon mostly comes the next link in a chain of causes, and after a plural the verb.
    if !is_naming && (before.ends_with(':') || thing.ends_with('s')) {
        return crate::terraform::humps(core).count() == 1 && !word.ends_with(':') && goes_on_naming(word)
            || is_of_a_list(before, word);
    }
    let is_title = [before, core].iter().all(|word| word.starts_with(char::is_uppercase));
    let most_ordinary = match thing.as_str() {
        "named" | "called" => Rank::Prose,
        _ if is_title || SENTENCE_ENDINGS.iter().any(|ending| core.ends_with(ending)) => Rank::Ordinary,
        _ => Rank::Common,
    };
    let is_one_word = crate::terraform::humps(core).count() == 1;
    // Quotes and brackets have been dealt with, and a path with an index is part of the schema.
    !word.contains(MASK) && (!is_one_word || Rank::of_identifier(core) > most_ordinary)
}

/// As `a,` in `roles a, b`.
fn is_of_a_list(before: &str, word: &str) -> bool {
    before.ends_with('s') && word.ends_with(',') && Rank::of_identifier(word) == Rank::Other
}

fn goes_on_naming(word: &str) -> bool {
    let core = word.trim_end_matches([',', '.', ':', ';']);
    core.starts_with(char::is_alphabetic)
        && !core.contains(['.', '"', '(', '='])
        && Rank::of_identifier(core) == Rank::Other
}

/// Masks what stands in quotes or parentheses. One that never closes takes the rest with it.
fn mask_enclosed(mut text: &str) -> String {
    let mut out = String::new();
    while let Some(open) = text.chars().next() {
        text = &text[open.len_utf8()..];
        let starts_word = !out.ends_with(char::is_alphanumeric);
        let close = match open {
            '"' => '"',
            '\'' | '`' if starts_word => open,
            '(' if out.ends_with(' ') => ')',
            _ => {
                out.push(open);
                continue;
            }
        };
        let is_close = |(at, _): &(usize, &str)| !text[..*at].ends_with('\\');
        let end = text.match_indices(close).find(is_close).map_or(text.len(), |(at, _)| at);
        let kept = if open != '(' && names_schema(&out, &text[..end]) { &text[..end] } else { MASK };
        out.push(open);
        out.push_str(kept);
        out.push(close);
        text = text.get(end + 1..).unwrap_or_default();
    }
    out
}

fn names_schema(before: &str, content: &str) -> bool {
    let is_name =
        content.len() <= 80 && content.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    let mut words = before.split_whitespace().rev().map(str::to_lowercase);
    let last = words.next().unwrap_or_default();
    let continues_list =
        last == "and" && words.next().is_some_and(|word| word.ends_with('"') && !word.contains(MASK));
    is_name && (before == "[" || continues_list || NAMING_WORDS.iter().any(|word| last.ends_with(word)))
}

fn mask_word(word: &str, is_secret: bool) -> String {
    let is_edge = |c: char| ",.:;()[]{}<>!?\"'`".contains(c);
    let core = word.trim_matches(is_edge);
    let (before, after) = word.split_at(word.len() - word.trim_start_matches(is_edge).len());
    let after = &after[core.len()..];
    let masked = if core.is_empty() {
        String::new()
    } else if is_secret
        || core.contains("://")
        || core.contains('@')
        || core.starts_with("arn:")
        || core.starts_with("urn:")
        || (core.len() > 8 && core.ends_with('=') && !core.contains('_'))
    {
        MASK.to_owned()
    } else if let Some((key, value)) = core.split_once('=') {
        let is_code = key.to_lowercase().ends_with("code");
        format!(
            "{}={}",
            mask_parts(key),
            if is_code || value.is_empty() { mask_parts(value) } else { MASK.to_owned() }
        )
    } else {
        mask_parts(core)
    };
    format!("{before}{masked}{after}")
}

/// Masks each run between the punctuation inside a word, as in `map[name:value]`.
fn mask_parts(core: &str) -> String {
    let is_break = |c: char| "\"()[]{},;:".contains(c);
    if core.contains(':') && core.starts_with(|c: char| c.is_ascii_digit() || c == '*') {
        return MASK.to_owned();
    }
    let mut previous = "";
    let parts = core.split_inclusive(is_break).map(|part| {
        let name = part.trim_end_matches(is_break);
        let is_value = std::mem::replace(&mut previous, part).ends_with(':') && !name.is_empty();
        format!("{}{}", if is_value { MASK.into() } else { mask_name(name) }, &part[name.len()..])
    });
    parts.collect()
}

fn mask_name(name: &str) -> String {
    let is_index = |step: &str| step.chars().all(|c| c.is_ascii_digit() || "*#%".contains(c));
    let Some(separator) = name.chars().find(|c| "./".contains(*c)) else {
        return if is_fixed(name) { name.to_owned() } else { MASK.to_owned() };
    };
    // Attribute paths, Go types and JSON pointers stay; hosts, files and versions do not.
    let steps = || name.split(separator);
    let is_path = match separator {
        '.' => {
            name.contains('_')
                || (name.contains(char::is_uppercase) && steps().count() == 2)
                || steps().skip(1).any(|step| !step.is_empty() && is_index(step))
        }
        _ => name == "i/o" || steps().all(|step| is_index(step) || step.starts_with(char::is_uppercase)),
    };
    if is_path
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && steps().all(|step| is_index(step) || is_fixed(step))
    {
        let is_users = |(parent, step): &(&str, &str)| {
            (!step.is_empty() && is_index(step)) || ["tags", "tags_all", "labels"].contains(parent)
        };
        let masked =
            [""].into_iter().chain(steps()).zip(steps()).map(|it| if is_users(&it) { MASK } else { it.1 });
        return masked.collect::<Vec<_>>().join(&separator.to_string());
    }
    MASK.to_owned()
}

/// Whether a word is the same in every report of its error.
fn is_fixed(word: &str) -> bool {
    let digits = word.chars().filter(char::is_ascii_digit).count();
    if let Some((first, rest)) = word.split_once('-').filter(|_| word.len() > 2) {
        return ENGLISH_PREFIXES.contains(&first.to_lowercase().as_str())
            && rest.chars().all(|c| c.is_ascii_lowercase());
    }
    let is_http_status =
        word.len() == 3 && word.parse::<u16>().is_ok_and(|status| (400..600).contains(&status));
    let is_identifier = digits <= 2
        && (word.contains('_') || word.starts_with(char::is_uppercase))
        && word.len() <= 24 + 40 * usize::from(word.contains('_'));
    // Identifiers change case once a word, and random keys all the time.
    let humps = word
        .as_bytes()
        .windows(2)
        .filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        .count();
    word.len() <= 80
        && (humps < 3 || humps * 4 < word.len())
        && !word.contains(['+', '\\', '/'])
        && (digits == 0 || is_http_status || is_identifier || NUMBERED_TERMS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_what_varies_and_keeps_what_names_the_error() {
        for (text, masked) in [
            (
                "updating S3 Bucket (logs eu): StatusCode: 400, RequestID: ABCDEF, at https://a.b/c from 10.0.0.1:443.",
                "updating S3 Bucket (*): StatusCode: 400, RequestID: *, at * from *",
            ),
            (
                r#"attributes "zone_id" and "name" are required for "prod""#,
                r#"attributes "zone_id" and "name" are required for "*""#,
            ),
            (
                "rule.3.action of my-bucket isn't non-empty, password=hunter",
                "rule.*.action of * isn't non-empty, password=*",
            ),
            ("no path //Rules/0/Size in db.example.com or /home/me/x", "no path //Rules/*/Size in * or *"),
            (
                "api_key: plain, Basic dXNlcjpwYXNz==, map[pin:plain] in QwErTyUiOpAs",
                "api_key: *, Basic *, map[pin:*] in *",
            ),
            (
                "Role with name ZyxPayRole exists; the account named archive is taken; role zyx_owner does not exist",
                "Role with name * exists; the account named * is taken; role * does not exist",
            ),
            (
                "Bucket Versioning: user pool not found for role: database payroll was dropped, user isn't known",
                "Bucket Versioning: user pool not found for role: database * was dropped, user isn't known",
            ),
            ("updating api key: Unable to rotate", "updating api key: Unable to rotate"),
            (
                "cluster unreachable: schema validation failed",
                "cluster unreachable: schema validation failed",
            ),
            ("The current state of acme_disk.payroll was created", "The current state of * was created"),
            (r#"cut "secret value"#, r#"cut "*""#),
        ] {
            assert_eq!(mask(text), masked);
            assert_eq!(mask(masked), masked);
        }
    }
}
