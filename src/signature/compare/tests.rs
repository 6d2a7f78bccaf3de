//! Each rule of the comparison, as a row: the user's error, the known one, and the grade.

use super::Confidence::{Exact, Likely, Related};
use super::{Confidence, Kinship};
use crate::signature::{Reading, Signature};

/// The confidence, and words that its reason must hold.
type Expected = Option<(Confidence, &'static str)>;

const EXACT: Expected = Some((Exact, ""));
const EMPTIED: &str = r#".size: was cty.StringVal("a"), but now null"#;
const NIL: &str = "runtime error: invalid memory address or nil pointer dereference";

fn signature(text: &str) -> Signature {
    let mut findings = Reading::of(text).findings;
    assert_eq!(findings.len(), 1, "{text}");
    findings.remove(0).signature
}

fn check(kinship: Kinship, rows: &[(String, String, Expected)]) {
    for (asked, known, expected) in rows {
        let comparison = signature(asked).compare(&signature(known), kinship);
        let found = comparison.map(|it| (it.confidence, it.reason.unwrap_or_default()));
        let is_right = match (found, expected) {
            (Some((confidence, reason)), Some((wanted, words))) => {
                confidence == *wanted && reason.contains(words)
            }
            (found, expected) => found.is_none() && expected.is_none(),
        };
        assert!(is_right, "{found:?} instead of {expected:?} for\n{asked}\nagainst\n{known}");
    }
}

fn result_of(address: &str, problem: &str) -> String {
    format!(
        "When applying changes to {address}, provider \"acme\" produced an unexpected new value: {problem}."
    )
}

fn result(problem: &str) -> String {
    result_of("acme_disk.a", problem)
}

fn conversion(address: &str, detail: &str) -> String {
    format!(
        "Error: Value Conversion Error\n\n  with {address},\n\nPlease report the following to the provider developer:\n\n{detail}"
    )
}

fn message(address: &str, text: &str) -> String {
    format!("Error: {text}\n\n  with {address},\n")
}

/// A frame that starts with `/` is in the provider's own code.
fn crash(panic: &str, frames: &[&str]) -> String {
    let line = |frame: &&str| {
        let module = if frame.starts_with('/') { "terraform-provider-acme" } else { "" };
        format!("example.com/{module}{frame}(0x1)\n")
    };
    let opening = if panic.is_empty() { String::new() } else { format!("panic: {panic}\n\n") };
    format!("{opening}goroutine 1 [running]:\n{}", frames.iter().map(line).collect::<String>())
}

#[test]
#[rustfmt::skip]
fn violations() {
    let changed = |path: &str, a: &str, b: &str| result(&format!("{path}: was cty.StringVal({a:?}), but now cty.StringVal({b:?})"));
    let appeared = |map: &str, key: &str| result(&format!("{map}: new element {key:?} has appeared"));
    let element = |null: &str| result(&format!(".rule: planned set element cty.ObjectVal(map[string]cty.Value{{{null:?}:cty.NullVal(cty.String)}}) does not correlate with any element in actual"));
    let mistyped = |detail: &str| result(&format!(".spec: wrong final value type: {detail}"));
    check(Kinship::Same, &[
        (result_of("module.m.acme_disk.b[3]", EMPTIED), result(EMPTIED), EXACT),
        (changed(".pool[2].name", "x", "y"), changed(".pool[0].name", "p", "q"), EXACT),
        (changed(r#".tags["a"]"#, "x", "y"), changed(r#".tags["b"]"#, "x", "y"), EXACT),
        (changed(".size", "x", "y"), result(EMPTIED), Some((Likely, "kind of value differs"))),
        (changed(".size", "x", "X"), changed(".size", "x", "y"), Some((Likely, "in another way"))),
        (result(r#".size: was cty.StringVal("a"), but"#), result(EMPTIED), Some((Likely, "cut off"))),
        (EMPTIED.into(), result(EMPTIED), Some((Likely, "does not name its resource type"))),
        (EMPTIED.into(), EMPTIED.into(), Some((Likely, "Neither"))),
        (EMPTIED.into(), changed(".size", "x", "y"), Some((Related, "this attribute of another"))),
        (result_of("data.acme_disk.a", EMPTIED), result(EMPTIED), Some((Likely, "data source"))),
        (element("port"), element("host"), Some((Likely, "nulls in other places"))),
        (mistyped("string required, but have number"), mistyped("string required"), EXACT),
        (mistyped("element: string required"), mistyped("member: string required"), Some((Likely, "differ slightly"))),
        (mistyped("string required"), mistyped("tuple required"), Some((Related, "other details"))),
        (changed(r#".config["cpu"]"#, "x", "y"), changed(r#".config["disk"]"#, "x", "y"), Some((Related, "another map key"))),
        (appeared(".config", "cpu"), appeared(".config", "disk"), Some((Likely, "under another key"))),
        (appeared(".labels", "cpu"), appeared(".labels", "disk"), EXACT),
        (changed(".zone", "x", "y"), result(EMPTIED), Some((Related, "same kind of error on this resource type"))),
        (result_of("acme_tape.a", EMPTIED), result(EMPTIED), Some((Related, "this attribute of another"))),
        (result_of("acme_tape.a", EMPTIED), changed(".zone", "x", "y"), None),
        (message("acme_disk.a", "the disk is busy"), result(EMPTIED), Some((Related, "Another bug in this resource type"))),
    ]);
}

#[test]
fn kinship_caps_the_confidence() {
    for (kinship, address, expected) in [
        (Kinship::Unknown, "acme_disk.a", EXACT),
        (Kinship::Twin, "acme_disk.a", Some((Likely, "twin"))),
        (Kinship::Namesake, "acme_disk.a", Some((Likely, "same name"))),
        (Kinship::Fork, "apex_disk.a", Some((Related, "fork"))),
        (Kinship::Unrelated, "acme_disk.a", None),
    ] {
        check(kinship, &[(result_of(address, EMPTIED), result(EMPTIED), expected)]);
    }
}

#[test]
#[rustfmt::skip]
fn conversions_and_identities() {
    let null = |address: &str, end: &str| conversion(address, &format!("Received null value, however the target type cannot handle null values.\n\n{end}"));
    let disk = |end: &str| null("acme_disk.a", end);
    let fields = |list: &str| conversion("acme_disk.a", &format!("Struct defines fields not found in object: {list}."));
    let unusual = "could not find type information for attribute in the supplied object";
    let identity = |null: &str| message("acme_disk.a", "Unexpected Identity Change") + &format!("\nCurrent Identity: cty.ObjectVal(map[string]cty.Value{{{null:?}:cty.NullVal(cty.String)}})");
    check(Kinship::Same, &[
        (disk("Path: size\nTarget Type: string"), disk("Path: size\nTarget Type: string"), EXACT),
        (disk("Path: size\nTarget Type: int64"), disk("Path: size\nTarget Type: string"), Some((Likely, "differ slightly"))),
        (disk("Path:\nTarget Type: disk.Model"), disk("Path:\nTarget Type: tape.Model"), Some((Related, "other details"))),
        (disk("Path: size"), disk("Path: size\nTarget Type: string"), EXACT),
        (conversion("acme_disk.a", unusual), conversion("acme_disk.a", unusual), EXACT),
        (disk(""), disk("Path: size\nTarget Type: string"), Some((Related, "too little detail"))),
        (disk("Path: zone"), disk("Path: size"), Some((Related, "same kind of error on this resource type"))),
        (null("acme_tape.a", ""), disk("Path: size"), Some((Related, "same error on another resource type"))),
        (fields("size and zone"), fields("size"), Some((Likely, "other places"))),
        (fields("zone"), fields("size"), Some((Related, "other attributes"))),
        (identity("id"), identity("id"), EXACT),
        (identity("id"), identity("region"), Some((Likely, "other places"))),
    ]);
}

#[test]
#[rustfmt::skip]
fn messages() {
    let disk = |text: &str| message("acme_disk.a", text);
    let long = "reading the attached volume of user alice gave a malformed reply";
    check(Kinship::Same, &[
        (disk(r#"reading disk "a": malformed reply"#), disk(r#"reading disk "b": malformed reply"#), EXACT),
        (disk(&long[..50]), disk(long), Some((Likely, "cut off"))),
        (disk(&long[..20]), disk(long), Some((Related, "same kind of error"))),
        (disk(&long.replace("alice", "bob")), disk(long), EXACT),
        (disk(&long.replace("user alice", "mars")), disk(&long.replace("user alice", "vol-12")), Some((Likely, "probably a name"))),
        (disk(&long.replace("volume", "snapshot")), disk(long), Some((Related, "same kind of error"))),
        (format!("Error: {long}"), format!("Error: {long}"), EXACT),
        ("Error: malformed reply".into(), "Error: malformed reply".into(), Some((Related, "too little detail"))),
        (disk("reading disk: access denied"), disk("reading disk: access denied"), Some((Related, "usually is not"))),
    ]);
}

#[test]
#[rustfmt::skip]
fn crashes() {
    let nil = |frames: &[&str]| crash(NIL, frames);
    let unanswered = || message("acme_disk.a", "Plugin did not respond");
    check(Kinship::Same, &[
        (nil(&["/disk.flatten", "/disk.read"]), nil(&["/disk.flatten", "/disk.read"]), EXACT),
        (nil(&["/disk.flatten"]), nil(&["/disk.flatten", "/disk.read"]), EXACT),
        (nil(&["/disk.flatten", "/disk.create"]), nil(&["/disk.flatten", "/disk.read"]), Some((Likely, "other calls"))),
        (nil(&["/flex.flatten", "/disk.create"]), nil(&["/flex.flatten", "/disk.read"]), Some((Related, "another caller"))),
        (nil(&["/tape.flatten"]), nil(&["/disk.flatten"]), Some((Related, "another package"))),
        (nil(&["/acme.flatten"]), nil(&["/disk.flatten"]), Some((Likely, "reorganisation"))),
        (nil(&["/tape.flattenAttachmentSettingsOfTheVolume"]), nil(&["/disk.flattenAttachmentSettingsOfTheVolume"]), Some((Related, "another package"))),
        (nil(&["sdk.Get", "/disk.read"]), nil(&["sdk.Set", "/disk.read"]), Some((Related, "call to something else"))),
        (crash("", &["/disk.read"]), nil(&["/disk.read"]), Some((Likely, "cut off"))),
        (nil(&["sdk.Get", "sdk.Do"]), nil(&["sdk.Get", "sdk.Do", "/disk.read"]), Some((Likely, "cut off"))),
        (nil(&["sdk.Get"]), nil(&["sdk.Get", "/disk.read"]), Some((Related, "ends before its caller"))),
        (crash("assignment to entry in nil map", &["/disk.read"]), nil(&["/disk.read"]), Some((Related, "share a function"))),
        (nil(&["/disk.create"]), nil(&["/disk.read"]), None),
        (nil(&[]), nil(&["/disk.read"]), Some((Related, "too little detail"))),
        (unanswered(), unanswered(), Some((Related, "too little detail"))),
    ]);
}

#[test]
fn the_nearer_of_two_leads_scores_higher() {
    let asked = signature(&result(".pool[0].size: was null, but now cty.True"));
    let score = |problem: &str| asked.compare(&signature(&result(problem)), Kinship::Same).unwrap().score;
    let rising = [
        ".zone: new element 0 has appeared",
        ".zone: was null, but now cty.True",
        ".pool[0].zone: was null, but now cty.True",
    ];
    assert!(rising.map(score).is_sorted_by(|lower, higher| lower < higher));
}
