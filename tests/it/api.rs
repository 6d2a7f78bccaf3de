//! Matching, advice and search, through the JSON API.

use serde_json::{Value, json};

use crate::support::*;

fn ranking(diagnostic: &Value) -> Vec<String> {
    let matches = &diagnostic["matches"];
    column(matches, "id")
        .iter()
        .zip(column(matches, "confidence"))
        .zip(column(matches, "verdict"))
        .map(|((id, a), b)| format!("{id} {a} {b}"))
        .collect()
}

#[tokio::test]
async fn the_bundled_data_answers_with_a_verdict_for_each_version() {
    let instance = Instance::bundled().await;
    let server = instance.serve("").await;
    let error = "When expanding the plan for google_container_cluster.a to include new values learned so far during apply, provider \
        \"registry.terraform.io/hashicorp/google-beta\" produced an invalid new value for .node_pool_defaults: block count changed from 0 to 1.";
    for (version, verdict) in [
        (None, "unknown"),
        (Some("4.35.0"), "not-yet-introduced"),
        (Some("v4.38"), "affected"),
        (Some("4.40.0"), "fixed"),
    ] {
        assert_eq!(ranking(&server.ask(error, version).await), [format!("google-12549 exact {verdict}")]);
    }
    let fixed = server.ask(error, Some("4.40.0")).await;
    assert_holds(fixed["headline"].as_str().unwrap(), "the fix from 4.39.0 is already in");
    assert_eq!(fixed["matches"][0]["upgrade"], Value::Null);
    let twin = server.ask(&error.replace("google-beta", "google"), Some("4.38.0")).await;
    assert_eq!(ranking(&twin), ["google-12549 likely unknown"]);

    let by_pattern = server
        .ask(
            &fixture("plan-new-tag")
                .replace("example/acme", "hashicorp/aws")
                .replace("acme_bucket", "aws_new_thing"),
            None,
        )
        .await;
    assert_eq!(ranking(&by_pattern), ["aws-19583 likely unknown"]);
    for words in ["node_pools", "node+pools", "ske_cluster", "%22ske%20(cluster"] {
        let found = server.get(&format!("/api/v1/bugs?q={words}&limit=100")).value(200).await;
        assert!(column(&found["bugs"], "id").contains(&"stackit-602"), "{words}");
    }
}

#[tokio::test]
async fn structure_decides_the_confidence() {
    let keyed = with(bug("options[\"mode\"]"), json!({"id": "acme-mode"}));
    let message = |user: &str, code: &str| {
        format!("Error: granting access to user {user} failed with the code {code}\n\n  with acme_grant.a,\n")
    };
    let instance = Instance::with(&[
        bug("size"),
        keyed,
        with(bug("grant"), json!({"samples": [message("first", "Conflict")]})),
    ])
    .await;
    let server = instance.serve("").await;
    for (text, best) in [
        (error("size"), "acme-size exact affected"),
        (
            inconsistent("example/acme", "acme_disk.a", ".size: was null, but now cty.True"),
            "acme-size likely affected",
        ),
        (".size: was cty.StringVal(\"x\"), but now null".into(), "acme-size likely affected"),
        (message("second", "Conflict"), "acme-grant exact affected"),
        (message("first", "Gone"), "acme-grant related affected"),
        (error("options[\"other\"]"), "acme-mode related affected"),
        (error("size").replace("acme_disk", "acme_tape"), "acme-size related affected"),
    ] {
        assert_eq!(ranking(&server.ask(&text, Some("1.3.0")).await)[0], best, "{text}");
    }
    assert_eq!(
        server.ask(&error("size").replace("example/acme", "hashicorp/aws"), None).await["matches"],
        json!([])
    );
}

#[tokio::test]
async fn the_users_version_orders_bugs_of_one_fingerprint_and_picks_the_release_line() {
    let regression = with(
        bug("size"),
        json!({"id": "acme-again", "affected": [{"introduced": "3.0.0", "fixed": "3.0.2"}, {"introduced": "3.1.0", "fixed": "3.2.0"}]}),
    );
    let instance = Instance::with(&[bug("size"), regression]).await;
    let server = instance.serve("").await;
    assert_eq!(
        ranking(&server.ask(&error("size"), Some("1.3.0")).await),
        ["acme-size exact affected", "acme-again exact not-yet-introduced"]
    );
    let later = server.ask(&error("size"), Some("3.0.1")).await;
    assert_eq!(ranking(&later), ["acme-again exact affected", "acme-size exact fixed"]);
    assert_holds(
        later["matches"][0]["upgrade"]["snippet"].as_str().unwrap(),
        r#"version = ">= 3.0.2, < 3.1.0" # or "< 3.0.0""#,
    );
}

#[tokio::test]
async fn the_request_wins_over_the_lock_file_and_that_over_the_paste() {
    let instance = Instance::with(&[bug("size")]).await;
    let server = instance.serve("").await;
    let text = format!("+ provider registry.terraform.io/example/acme v1.2.1\n{}", error("size"));
    let lock = lock_file("example/acme", "1.2.2");
    for (request, version) in [
        (json!({"text": text, "lock_file": lock_file("example/other", "9.0.0")}), "1.2.1"),
        (json!({"text": text, "lock_file": lock}), "1.2.2"),
        (json!({"text": text, "lock_file": lock, "provider_version": "1.2.3"}), "1.2.3"),
    ] {
        assert_eq!(
            server.post("/api/v1/match").json(&request).value(200).await["diagnostics"][0]["provider_version"],
            version
        );
    }
}

#[tokio::test]
async fn repeats_fold_and_warnings_hang_under_the_error() {
    let instance = Instance::empty().await;
    let server = instance.serve("").await;
    let forty: String = (0..40).map(|at| error("size").replace("payroll", &format!("a[{at}]"))).collect();
    let log = format!("{}{forty}{forty}Error: Process completed with exit code 1.", fixture("tolerated"));
    let answer = server.post("/api/v1/match").body(log).value(200).await;
    let [found] = &answer["diagnostics"].as_array().unwrap()[..] else { panic!("{answer}") };
    assert_eq!(
        (&found["count"], &found["addresses"][39], &found["tolerated"]),
        (&json!(40), &json!("acme_disk.a[39]"), &json!(false))
    );
    assert_eq!(
        column(&found["possible_causes"], "title"),
        ["acme_legacy: Inconsistent result after apply at comment"]
    );
    assert_eq!(server.ask(&fixture("tolerated"), None).await["tolerated"], true);
    assert_eq!(server.ask("Apply complete! Resources: 1 added.", None).await, Value::Null);
}

#[tokio::test]
async fn whether_running_again_is_safe_follows_the_log() {
    let instance = Instance::empty().await;
    let server = instance.serve("").await;
    let vanished =
        inconsistent("example/acme", "acme_disk.payroll", "Root object was present, but now absent");
    let awkward = error("size").replace("payroll", "a[\"it's\"]").replace("terraform.io", "opentofu.org");
    for (log, safety, command) in [
        (
            format!("acme_disk.a[\"it's\"]: Creating...\n{awkward}"),
            "unsafe",
            r#"tofu untaint 'acme_disk.a["it'\''s"]'"#,
        ),
        (format!("acme_disk.payroll: Modifying... [id=1]\n{}", error("size")), "safe", "terraform plan"),
        (error("size"), "check-first", "terraform untaint acme_disk.payroll"),
        (
            format!("acme_disk.payroll: Creating...\n{vanished}"),
            "unsafe",
            "terraform import acme_disk.payroll ID",
        ),
        (fixture("plan-action"), "check-first", "terraform plan"),
        (
            fixture("conversion") + &fixture("tolerated"),
            "check-first",
            "terraform state list acme_alert.NAME",
        ),
        (
            fixture("message").replace("is not supported", "is over quota"),
            "check-first",
            "terraform state list acme_cluster.NAME",
        ),
        (
            "Error: Failed to save state\n\nError saving state: AccessDenied".into(),
            "unsafe",
            "terraform state push errored.tfstate",
        ),
    ] {
        let rerun = &server.ask(&log, None).await["advice"]["rerun"];
        assert_eq!(rerun["safety"], safety, "{log}");
        assert!(column(&rerun["commands"], "command").contains(&command), "{rerun}");
    }
}

#[tokio::test]
async fn an_unknown_error_is_explained_and_an_ordinary_one_is_not_blamed_on_the_provider() {
    let instance = Instance::empty().await;
    let server = instance.serve("").await;
    for (problem, meaning) in [
        (r#"was null, but now cty.ListValEmpty(cty.String)"#, "null and empty"),
        (r#"was cty.StringVal("EU"), but now cty.StringVal("eu")"#, "letter case"),
        (r#"was cty.StringVal("{\"a\": 1}"), but now cty.StringVal("{\"a\":1}")"#, "same JSON"),
        (
            r#"was cty.MustParseNumberVal("12.34"), but now cty.NumberFloatVal(12.34000015258789)"#,
            "precision",
        ),
    ] {
        let found =
            server.ask(&inconsistent("example/acme", "acme_disk.a", &format!(".x: {problem}")), None).await;
        assert_holds(found["advice"]["meaning"].as_str().unwrap(), meaning);
    }
    assert_holds(
        server.ask(&fixture("result-set-element"), None).await["advice"]["meaning"].as_str().unwrap(),
        r#"`options["mac"]`"#,
    );

    let long = error(&"x".repeat(120)).replace("acme_disk", &format!("acme_{}", "y".repeat(120)));
    let report = server.ask(&long, None).await["report"].take();
    let link = reqwest::Url::parse(report["search_url"].as_str().unwrap()).unwrap();
    assert!((200..=256).contains(&link.query_pairs().find(|(name, _)| name == "q").unwrap().1.len()));
    assert!(!report.to_string().contains("payroll") && !report.to_string().contains("hush"));

    for ordinary in [
        "Error: Unsupported argument\n\nAn argument named \"a\" is not expected here.",
        "Error: No valid credential sources found",
    ] {
        let found = server.ask(ordinary, None).await;
        assert_eq!((&found["status"], &found["report"]), (&json!("not-a-provider-bug"), &Value::Null));
    }
}

#[tokio::test]
async fn no_paste_reaches_the_database_or_the_log() {
    let instance = Instance::empty().await;
    let (server, token) = (instance.serve("--log trace").await, instance.token("editor"));
    let text = format!(
        "{}{}",
        error("config[\"privatekey\"]"),
        "Error: hunting for db-hush.example.com\npassword=\"hush-hush\""
    );
    assert_holds(
        &server.post("/api/v1/match").body(text.clone()).text(200).await,
        "appears to hold a credential",
    );
    server.form("/match", &[("text", &text)]).expect(200).await;
    server.get("/api/v1/bugs?q=hush").expect(200).await;
    let inbox = server.get("/api/v1/inbox").bearer_auth(token).value(200).await;
    assert!(column(&inbox["sightings"], "path").contains(&"config[*]"));
    let kept = instance.stored() + &server.log();
    assert!(["hush", "payroll", "privatekey", "hunting"].iter().all(|secret| !kept.contains(secret)));
}

#[tokio::test]
async fn search_filters_and_pages() {
    let unfixed = with(
        bug("tier"),
        json!({"provider": "example/other", "affected": [], "samples": [fixture("crash")]}),
    );
    let instance = Instance::with(&[bug("size"), bug("zone"), unfixed]).await;
    let server = instance.serve("").await;
    for (query, total, ids) in [
        ("", 3, vec!["acme-size", "acme-tier", "acme-zone"]),
        ("limit=1&offset=1", 3, vec!["acme-tier"]),
        ("q=losing+sizes&limit=1", 3, vec!["acme-size"]),
        ("q=unheard+sizes", 1, vec!["acme-size"]),
        ("q=disk&offset=18446744073709551615", 3, vec![]),
        ("provider=example/other", 1, vec!["acme-tier"]),
        ("kind=plugin-crash&fixed=false", 1, vec!["acme-tier"]),
        ("fixed=true&limit=0", 2, vec![]),
    ] {
        let found = server.get(&format!("/api/v1/bugs?{query}")).value(200).await;
        assert_eq!((found["total"].as_u64().unwrap(), column(&found["bugs"], "id")), (total, ids), "{query}");
    }
    assert_eq!(server.get("/api/v1/bugs/acme-size").value(200).await, bug("size"));
}

#[tokio::test]
async fn refusals_name_their_cause() {
    let instance = Instance::empty().await;
    let server = instance.serve("").await;
    let ask = || server.post("/api/v1/match");
    ask().body(" \n").problem(422, "empty").await;
    ask().body(&b"PK\x03\x04\0\0\0\0"[..]).problem(422, "binary").await;
    ask().header("content-type", "application/json").body("{\"text\":").problem(400, "line 1").await;
    ask()
        .json(&json!({"text": "x", "provider_version": "latest"}))
        .problem(422, "\"latest\" is not a version")
        .await;
    ask().json(&json!({"text": "x", "lock_file": "\nprovider {"})).problem(422, "line 2").await;
    server.get("/api/v1/bugs?kind=oops").problem(422, "inconsistent-result").await;
    server.get("/api/v1/bugs/none").problem(404, "no bug none").await;
    server.get("/api/v1/none").problem(404, "nothing at this address").await;
    server.get("/api/v1/match").problem(405, "method").await;
}

#[tokio::test]
async fn the_openapi_document_changes_only_on_purpose() {
    let instance = Instance::empty().await;
    let mut document = instance.serve("").await.get("/api/v1/openapi.json").value(200).await;
    document["info"]["version"].take();
    insta::assert_json_snapshot!(document);
}

#[tokio::test]
async fn requests_are_logged_and_counted_and_a_signal_ends_the_server_cleanly() {
    let instance = Instance::with(&[bug("size")]).await;
    let mut server = instance.serve("--log-format json").await;
    let response =
        server.post("/api/v1/match").header("x-request-id", "job-7").body(error("size")).expect(200).await;
    assert_eq!(response.headers()["x-request-id"], "job-7");
    let metrics = server.get("/metrics").text(200).await;
    assert_holds(&metrics, r#"terrata_diagnostics_total{kind="inconsistent-result",status="known"} 1"#);
    assert_holds(&metrics, "terrata_bugs 1");
    Outcome::of(instance.program("sh").args(["-c", &format!("kill {}", server.process.id())]), b"").expect(0);
    assert!(server.process.wait().unwrap().success());
    let entries: Vec<Value> = server.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(entries.iter().any(|entry| entry["request_id"] == "job-7"
        && entry["route"] == "/api/v1/match"
        && entry["status"] == 200));
}
