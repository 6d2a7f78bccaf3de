//! What is read from the many things that people paste, and what may be claimed from it.

use serde_json::{Value, json};

use crate::support::*;

const EMPTIED: &str = r#".size: was cty.StringVal("a"), but now null"#;

fn diagnostics(instance: &Instance, paste: &str) -> Vec<Value> {
    instance.pipe("match --format json", paste).json()["diagnostics"].as_array().unwrap().clone()
}

#[tokio::test]
#[rustfmt::skip]
async fn errors_are_read_from_other_tools_and_from_fragments() {
    let instance = Instance::empty().await;
    let sentence = format!("When applying changes to acme_disk.a, provider \"acme\" produced an unexpected new value: {EMPTIED}.");
    for (paste, expected) in [
        (
            "Diagnostics:\n  aws:sqs/queue:Queue (jobs):\n    error: 1 error occurred:\n    \t* setting redrive_policy: unexpected type\n".to_owned(),
            json!({"provider": "hashicorp/aws", "resource_type": "aws_sqs_queue", "message": "setting redrive_policy: unexpected type"}),
        ),
        (
            format!("status:\n  conditions:\n  - message: 'update failed: Provider produced inconsistent result after apply: {sentence}'\n    reason: ReconcileError\n"),
            json!({"kind": "inconsistent-result", "resource_type": "acme_disk", "path": "size"}),
        ),
        (
            "2026-01-02T03:04:05.000Z [ERROR] vertex \"module.m.acme_disk.a\" error: Provider produced invalid plan\n".into(),
            json!({"kind": "invalid-plan", "addresses": ["module.m.acme_disk.a"]}),
        ),
        (
            "Error: Error applying plan:\n\n1 error(s) occurred:\n\n* acme_disk.a: 1 error(s) occurred:\n\n* acme_disk.a: the reply was malformed\n".into(),
            json!({"resource_type": "acme_disk", "message": "the reply was malformed"}),
        ),
        (
            format!("error: [pf/tfbridge] Error calling ApplyResourceChange: {sentence}"),
            json!({"kind": "inconsistent-result", "path": "size"}),
        ),
        (
            " +  aws:iam:Role deployer **creating failed** error: the policy is malformed\n".into(),
            json!({"resource_type": "aws_iam_role", "message": "the policy is malformed"}),
        ),
        (
            "* module.m.acme_disk.a: 1 error(s) occurred:\n\n* acme_disk.a: the reply was malformed\n".into(),
            json!({"addresses": ["module.m.acme_disk.a"]}),
        ),
        (sentence.replace(".size", ".pools[0]. size"), json!({"path": "pools[*].size"})),
        (format!("│ duced an unexpected new value: {EMPTIED}."), json!({"kind": "inconsistent-result", "path": "size"})),
    ] {
        let found = diagnostics(&instance, &paste);
        assert_eq!(found.len(), 1, "{paste}");
        assert_eq!(with(found[0].clone(), expected), found[0], "{paste}");
    }
}

#[tokio::test]
async fn the_users_own_errors_stay_apart_and_keep_their_words() {
    let typo = |name: &str, line: u32| {
        format!(
            "Error: Unsupported argument\n\n  on main.tf line {line}, in resource \"acme_disk\" \"a\":\n\n\
             An argument named \"{name}\" is not expected here.\n\n"
        )
    };
    let found = Value::from(diagnostics(&Instance::empty().await, &(typo("szie", 3) + &typo("zonne", 9))));
    assert_eq!(column(&found, "source"), ["main.tf line 3", "main.tf line 9"]);
    assert_holds(column(&found, "message")[1], "\"zonne\"");
}

#[tokio::test]
async fn blame_goes_by_whole_words_and_by_the_whole_error() {
    let instance = Instance::empty().await;
    for (message, status) in [
        ("setting quota_limits: unexpected type", "unclear"),
        ("creating disk: quota exceeded", "not-a-provider-bug"),
        ("calling the API\n\nCode: 403. Errors:\n\n* permission denied", "not-a-provider-bug"),
    ] {
        assert_eq!(diagnostics(&instance, &format!("Error: {message}"))[0]["status"], status, "{message}");
    }
}

#[tokio::test]
async fn a_generic_record_gives_a_lead_and_no_provider() {
    let stock = "Error: Unable to Upgrade Resource State\n\nThis resource was implemented without an UpgradeState() \
                 method, however Terraform was expecting an implementation for version 1 upgrade.";
    let marked = with(bug("size"), json!({"leads_only": true}));
    let instance = Instance::with(&[with(bug("upgrade"), json!({"samples": [stock]})), marked]).await;
    for paste in [stock, &error("size")] {
        assert_eq!(diagnostics(&instance, paste)[0]["matches"][0]["confidence"], "related", "{paste}");
    }
    assert_eq!(diagnostics(&instance, stock)[0]["provider"], Value::Null);
}

#[tokio::test]
async fn a_long_log_gets_the_answer_of_a_short_one_and_can_be_asked_again() {
    let instance = Instance::with(&[bug("size")]).await;
    let log = |noise: usize| {
        let waiting = "acme_tape.b: Refreshing state... [id=1]\n".repeat(noise);
        format!("acme_disk.payroll: Creating...\n{waiting}{}{waiting}", error("size"))
    };
    let answer = |paste: &str| instance.pipe("match --format json", paste).json();
    assert_eq!(answer(&log(1))["rerun"]["tainted"], json!(["acme_disk.payroll"]));
    assert_eq!(answer(&log(5000)), answer(&log(1)));
    let page = instance.serve("").await.form("/match", &[("text", &log(5000))]).text(200).await;
    let document = scraper::Html::parse_document(&page);
    let echo: String = document.select(&"#text".try_into().unwrap()).flat_map(|it| it.text()).collect();
    assert!(echo.len() < 100_000);
    assert_eq!(answer(&echo), answer(&log(1)));
}

#[tokio::test]
async fn a_pattern_sees_words_that_scrubbing_masks() {
    let pattern = json!([{"kind": "other", "regex": "role zyx_writer is reserved"}]);
    let instance = Instance::with(&[with(bug("role"), json!({"samples": [], "patterns": pattern}))]).await;
    let found = diagnostics(&instance, "Error: role zyx_writer is reserved\n\n  with acme_disk.a,\n");
    assert_eq!(found[0]["matches"][0]["confidence"], "likely");
}
