//! Undoes what terminals, code pages, chat clients and Markdown do to single characters.

use std::borrow::Cow;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::Regex;

use crate::terraform::pattern;

/// Text as it arrives, and what it stood for.
const SUBSTITUTIONS: &[(&str, &str)] = &[
    ("\r\r\n", "\n"),
    ("\r\n", "\n"),
    ("\r", "\n"),
    ("\0", ""),
    ("\u{feff}", ""),
    // UTF-8 read as CP437.
    ("Γöé", "│"),
    ("Γò╖", "╷"),
    ("Γò╡", "╵"),
    // As CP850.
    ("Ôöé", "│"),
    ("ÔòÀ", "╷"),
    ("ÔòÁ", "╵"),
    // As Windows-1252.
    ("â”‚", "│"),
    ("â•·", "╷"),
    ("â•µ", "╵"),
    ("Â\u{a0}", " "),
    ("ï»¿", ""),
    // As Latin-1.
    ("â\u{94}\u{82}", "│"),
    ("â\u{95}·", "╷"),
    ("â\u{95}µ", "╵"),
];

/// The same for what editors and web pages do. A user can write these in a key on purpose.
const TYPOGRAPHY: &[(&str, &str)] = &[
    ("\u{200b}", ""),
    ("\u{a0}", " "),
    ("\u{202f}", " "),
    ("“", "\""),
    ("”", "\""),
    ("&quot;", "\""),
    ("&#34;", "\""),
];

static TYPOGRAPHIC: LazyLock<AhoCorasick> =
    LazyLock::new(|| super::finder(TYPOGRAPHY.iter().map(|(damaged, _)| *damaged)));

/// The key of an instance or a module, which must reach a command as it was written.
static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[0-9A-Za-z_-]\[\\?"(?:[^"\\]|\\[^\n])*?\\?"\]"#));

static DAMAGED: LazyLock<AhoCorasick> =
    LazyLock::new(|| super::finder(SUBSTITUTIONS.iter().map(|(damaged, _)| *damaged)));

/// Terminal sequences, and colour codes whose escape character was lost or spelt out.
static COLOUR: LazyLock<Regex> = LazyLock::new(|| {
    let sequences = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)";
    let remains = r"(?:\\u001[bB]|\\x1[bB]|\\033|\\e|\^\[|[←␛\u{fffd}])?\[[0-9]{1,2}(?:;[0-9]{1,3})*m";
    pattern(&format!("{sequences}|{remains}"))
});

/// `[text](https://…)` and Slack's `<https://…|text>`.
static LINK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\[([^\[\]\n]+)\]\(https?://[^ )\n]+\)|<https?://[^|> \n]+\|([^>\n]+)>"));

pub fn repair(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if DAMAGED.is_match(&*text) {
        let meant: Vec<_> = SUBSTITUTIONS.iter().map(|(_, meant)| meant).collect();
        text = DAMAGED.replace_all(&text, &meant).into();
    }
    if text.contains('\x1b') || text.contains("[0m") || text.contains("[31m") {
        text = COLOUR.replace_all(&text, "").into_owned().into();
    }
    if is_damaged(&text) { repair_outside_keys(&text).into() } else { text }
}

fn is_damaged(text: &str) -> bool {
    TYPOGRAPHIC.is_match(text) || has_markdown_escapes(text) || has_links(text)
}

/// No Go or JSON string has `\_`, so it shows that Markdown has escaped the whole text.
fn has_markdown_escapes(text: &str) -> bool {
    text.contains("\\_") && text.match_indices("\\_").any(|(at, _)| !text[..at].ends_with('\\'))
}

fn has_links(text: &str) -> bool {
    text.contains("](http") || text.contains("<http")
}

/// Whatever damages a key damages the text around it too. So what shows only in keys is left as it is.
fn repair_outside_keys(text: &str) -> String {
    let outside = KEY.replace_all(text, "");
    let mut repaired = text.to_owned();
    for (damaged, meant) in TYPOGRAPHY.iter().filter(|(damaged, _)| outside.contains(damaged)) {
        repaired = repaired.replace(damaged, meant);
    }
    if has_markdown_escapes(&outside) {
        for mark in ["_", "[", "]", "*"] {
            repaired = repaired.replace(&format!("\\{mark}"), mark);
        }
    }
    if has_links(&outside) {
        repaired = LINK.replace_all(&repaired, "$1$2").into_owned();
    }
    repaired
}
