//! What must hold for every error. The fixtures mark a user's names with `NAME` and values with `VALUE`.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::{Finding, Reading, scrub};
use crate::terraform::go_string::quote;

fn fixtures() -> Vec<(String, String)> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/errors")).unwrap();
    let read = |path: std::path::PathBuf| {
        (path.file_stem().unwrap().to_str().unwrap().to_owned(), std::fs::read_to_string(path).unwrap())
    };
    let mut fixtures: Vec<_> = folder.map(|entry| read(entry.unwrap().path())).collect();
    fixtures.sort();
    fixtures
}

fn error() -> impl Strategy<Value = String> {
    select(fixtures().into_iter().map(|(_, text)| text).collect::<Vec<_>>())
}

fn only_finding(paste: impl AsRef<[u8]>) -> Finding {
    let mut findings = Reading::from_input(paste.as_ref()).unwrap().findings;
    assert_eq!(findings.len(), 1, "{}", String::from_utf8_lossy(paste.as_ref()));
    findings.remove(0)
}

fn assert_same(original: &str, changed: impl AsRef<[u8]>) {
    assert_eq!(
        only_finding(&changed).fingerprint,
        only_finding(original).fingerprint,
        "{}",
        String::from_utf8_lossy(changed.as_ref())
    );
}

/// Wraps as Terraform does: at spaces, and neither summaries nor indented lines.
fn wrapped(text: &str, width: usize) -> String {
    let wrap = |line: &str| {
        let is_detail = !line.starts_with([' ', '\t'])
            && !line.starts_with("Error")
            && !line.contains("example.com/acme");
        let mut column = 0;
        let words = line.split(' ').enumerate().flat_map(|(at, word)| {
            let breaks = is_detail && column + word.len() > width;
            column = if breaks { word.len() } else { column + word.len() + 1 };
            [
                if at == 0 {
                    ""
                } else if breaks {
                    "\n"
                } else {
                    " "
                },
                word,
            ]
        });
        words.collect::<String>() + "\n"
    };
    text.lines().map(wrap).collect()
}

fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(at, line)| change(at, line) + "\n").collect()
}

fn boxed(text: &str) -> String {
    format!("╷\n{}╵\n", each_line(text, |_, line| format!("│ {line}")))
}

#[test]
fn each_fixture_parses_as_recorded() {
    let mut parsed = String::new();
    for (name, text) in fixtures() {
        let finding = only_finding(text);
        writeln!(
            parsed,
            "=== {name}: {} {}\n{}",
            finding.fingerprint,
            finding.signature.title(),
            scrub(&finding.diagnostic)
        )
        .unwrap();
    }
    insta::assert_snapshot!(parsed);
}

#[test]
fn a_bad_address_is_known_by_its_path() {
    let finding = only_finding(r#"Error: setting a: Invalid address to set: []string{"rule", "3", "name"}"#);
    assert_eq!(finding.signature.path().to_string(), "rule[*].name");
}

#[test]
fn every_carrier_keeps_the_fingerprint() {
    for (_, text) in fixtures() {
        let framed = boxed(&wrapped(&text, 75));
        let json = |text: &str| serde_json::Value::from(text).to_string();
        for carried in [
            framed.replace('\n', "\r\n"),
            format!("\u{feff}{}", framed.replace(' ', "\u{a0}")),
            framed.replace('│', "Γöé").replace('╷', "Γò╖").replace('╵', "Γò╡"),
            framed.replace('│', "â”‚").replace('╷', "â•·").replace('╵', "â•µ"),
            framed.replace('\n', " "),
            framed.replace(
                "registry.terraform.io/example/acme",
                "[registry.terraform.io/example/acme](http://registry.terraform.io/example/acme)",
            ),
            each_line(&framed, |_, line| format!("> {line}")),
            each_line(&framed, |_, line| {
                format!(r#"{{"log":{},"stream":"stderr"}}"#, json(&format!("{line}\n")))
            }),
            format!(r#"{{"level":"error","job":{{"output":{}}}}}"#, json(&framed)),
            format!("level=error msg={}", json(&framed)),
            each_line(&text, |at, line| format!("t={at} level=error msg={} unit=a", json(line))),
            each_line(&text, |_, line| format!(r#"{{"at":"noon","output":{}}}"#, json(line))),
            serde_json::json!({"stderr": text, "stderr_lines": text.lines().collect::<Vec<_>>()}).to_string(),
            each_line(&framed, |at, line| format!("10:00:0{} Error: {line}", at % 10)),
            each_line(&text, |at, line| format!("{:06x} {line}", at * 0x1f3d7 + 0xabcdef)),
            each_line(&text, |_, line| format!("deploy  | {line}")),
            framed.replace('_', "\\_").replace('[', "\\["),
            format!("{text}\nReleasing state lock. This may take a few moments..."),
            format!(
                "{text}\n2026-01-02T03:04:05Z [DEBUG] provider.stdio: received EOF: err=\"rpc error: code = Unavailable\""
            ),
        ] {
            assert_same(&text, carried);
        }
        assert_same(
            &text,
            format!("\u{feff}{framed}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn interleaved_units_are_untangled() {
    let [first, second] = [0, 5].map(|at| wrapped(&fixtures()[at].1, 40));
    let unit = |text: &str, name: &str| {
        each_line(&boxed(text), |at, line| {
            format!("10:00:0{}.120 STDERR [prod/{name}] tofu: {line}", at % 10)
        })
    };
    let (a, b) = (unit(&first, "eu-1"), unit(&second, "eu-2"));
    let (mut a, mut b) = (a.lines(), b.lines());
    let chatter = Some("10:00:01.000 STDOUT [prod/us-1] tofu: acme_x.y: Still creating...");
    let log: Vec<&str> = (0..30).flat_map(|_| [a.next(), chatter, b.next()]).flatten().collect();
    let found: Vec<_> =
        Reading::of(&log.join("\n")).findings.iter().map(|finding| finding.fingerprint).collect();
    assert_eq!(found, [only_finding(first).fingerprint, only_finding(second).fingerprint]);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(2026), failure_persistence: None, cases: 400, ..Config::default() })]

    #[test]
    fn no_bytes_panic(bytes in prop::collection::vec(any::<u8>(), 0..300)) {
        crate::fuzzing::paste(&bytes);
    }

    #[test]
    fn no_cut_or_splice_of_an_error_panics(a in error(), b in error(), cuts in (0..700_usize, 0..700_usize), glue in "[\"\\\\│é{(\\[: .\n]{0,4}") {
        let spliced = [&a.as_bytes()[..cuts.0.min(a.len())], glue.as_bytes(), &b.as_bytes()[cuts.1.min(b.len())..]].concat();
        crate::fuzzing::paste(&spliced);
        crate::fuzzing::project(&String::from_utf8_lossy(&spliced));
        crate::fuzzing::imports(&String::from_utf8_lossy(&spliced));
    }

    #[test]
    fn rewrapping_keeps_the_fingerprint(text in error(), width in 30..200_usize, has_box: bool) {
        let rewrapped = wrapped(&text, width);
        assert_same(&text, if has_box { boxed(&rewrapped) } else { rewrapped });
    }

    #[test]
    fn prefixing_keeps_the_fingerprint(text in error(), prefix in r"(\[[a-z]{3,8}\] )?(2026-01-02T03:04:#Z|#:00:00|Step #|\[#\])( [a-z]{3,6}(:| \|))?", has_box: bool) {
        let rewrapped = wrapped(&text, 70);
        let framed = if has_box { boxed(&rewrapped) } else { rewrapped };
        assert_same(&text, each_line(&framed, |at, line| format!("{} {line}", prefix.replace('#', &(at + 8).to_string()))));
    }

    #[test]
    fn colouring_keeps_the_fingerprint(text in error(), colour in 30..38_u8, step in 1..9_usize) {
        let coloured = boxed(&text).split_inclusive(' ').enumerate().map(|(at, word)| if at % step == 0 { format!("\x1b[1;{colour}m{word}\x1b[0m") } else { word.into() }).collect::<String>();
        assert_same(&text, coloured);
    }

    #[test]
    fn renaming_and_scrubbing_keep_the_signature_and_no_name_or_value(text in error(), name in "zq[a-z0-9_-]{3,12}", value in r#"(\PC|["\\\n]|, but now |Error: |cty\.){0,12}"#) {
        let value = quote(&format!("zq{value}zq"));
        let renamed = text.replace("NAME", &name).replace("VALUE", &value[1..value.len() - 1]);
        assert_same(&text, &renamed);
        let finding = only_finding(&renamed);
        let scrubbed = scrub(&finding.diagnostic);
        prop_assert!(!scrubbed.contains("zq"), "{scrubbed}");
        prop_assert_eq!(only_finding(&scrubbed).signature, finding.signature);
    }
}
