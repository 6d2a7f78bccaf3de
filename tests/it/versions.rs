//! Each provider and each unit is judged by its own version.

use serde_json::{Value, json};

use crate::support::*;

fn of_tape(text: &str) -> String {
    text.replace("acme", "tape")
}

async fn two_providers() -> Instance {
    let tape_bug = serde_json::from_str(&of_tape(&bug("size").to_string())).unwrap();
    Instance::with(&[bug("size"), tape_bug]).await
}

fn versions(answer: &Value) -> Vec<Option<&str>> {
    answer["diagnostics"].as_array().unwrap().iter().map(|it| it["provider_version"].as_str()).collect()
}

fn installed(provider: &str, version: &str) -> String {
    format!("- Installed {provider} v{version} (signed by a HashiCorp partner)\n")
}

#[tokio::test]
async fn a_bare_version_goes_only_to_a_provider_that_it_must_be_meant_for() {
    let instance = two_providers().await;
    let both = error("size") + &of_tape(&error("size"));
    let one_known = installed("example/tape", "1.5.0") + &both;
    for (flags, paste, expected) in [
        ("1.3.0", &both, [None, None]),
        ("1.3.0", &one_known, [Some("1.3.0"), Some("1.5.0")]),
        ("example/tape=1.3.0", &both, [None, Some("1.3.0")]),
        ("example/tape=1.3.0 --provider-version 1.4.0", &both, [Some("1.4.0"), Some("1.3.0")]),
    ] {
        let answer = instance.pipe(&format!("match --format json --provider-version {flags}"), paste).json();
        assert_eq!(versions(&answer), expected, "{flags}");
    }
    let mistyped = instance.pipe("match --provider-version exmaple/acme=1.3.0", error("size"));
    assert_holds(&mistyped.stdout, "You gave a version for exmaple/acme");
    instance
        .pipe("match --provider-version 1.0.0 --provider-version 2.0.0", &both)
        .fails_with("NAMESPACE/TYPE=VERSION");
}

#[tokio::test]
async fn a_unit_is_judged_by_the_release_that_it_installed() {
    let instance = Instance::with(&[bug("size")]).await;
    let unit = |name: &str, text: &str| -> String {
        text.lines().map(|line| format!("10:00:00.000 STDOUT [{name}] tofu: {line}\n")).collect()
    };
    let paste = unit("old", &installed("example/acme", "1.3.0"))
        + &unit("new", &installed("example/acme", "1.4.0"))
        + &unit("old", &error("size"));
    let answer = instance.pipe("match --format json", paste).json();
    assert_eq!(versions(&answer), [Some("1.3.0")]);
    assert_eq!(answer["diagnostics"][0]["units"], json!(["old"]));
}

#[tokio::test]
async fn the_lock_file_beats_the_paste_on_a_server_too() {
    let instance = Instance::with(&[bug("size")]).await;
    instance.write(".terraform.lock.hcl", lock_file("example/acme", "1.3.0"));
    let server = instance.serve("").await;
    let paste = installed("example/acme", "1.4.0") + &error("size");
    let local = instance.pipe("match --format json", &paste).json();
    assert_eq!(versions(&local), [Some("1.3.0")]);
    assert_holds(local["warnings"][0].as_str().unwrap(), "the paste shows 1.4.0");
    assert_eq!(instance.pipe(&format!("match --format json --server {}", server.base), &paste).json(), local);
}

#[tokio::test]
async fn the_form_asks_whose_version_it_is() {
    let instance = two_providers().await;
    let server = instance.serve("").await;
    let both = error("size") + &of_tape(&error("size"));
    let fields = [("text", both.as_str()), ("provider_version", "1.3.0"), ("version_of", "example/tape")];
    let asking = server.form("/match", &fields[..2]).text(200).await;
    assert_eq!(select(&asking, "[name=version_of]"), ["example/acme", "example/tape"]);
    let answered = server.form("/match", &fields).text(200).await;
    assert_eq!(
        select(&answered, ".diagnostic h2"),
        ["Known bug. Fixed in 1.4.0.", "Known bug. You run 1.3.0; fixed in 1.4.0."]
    );
}
