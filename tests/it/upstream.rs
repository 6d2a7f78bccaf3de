//! The look-up in a provider's tracker, against [`crate::github_mock`].

use serde_json::{Value, json};

use crate::github_mock::{GitHub, Mishap, Repository, WEB, comment, issue, pull, release};
use crate::support::*;

/// As an issue form lays a report out.
fn report(error: &str) -> String {
    format!(
        "### Terraform Version\r\n\r\n1.9.8\r\n\r\n### Acme Provider Version\r\n\r\n1.2.0\r\n\r\n### Debug Output\r\n\r\n```shell\r\n{error}```\r\n"
    )
}

fn tracker() -> GitHub {
    let hostile = json!({"title": "Size <script>alert(1)</script> \u{1b}[2J @everyone"});
    GitHub::serving(Repository {
        issues: vec![
            issue(1, report(&error("size.unit"))),
            with(issue(2, report(&error("size"))), hostile),
            with(issue(3, report(&error("zone"))), json!({"state_reason": "duplicate"})),
            with(issue(4, "Zones go missing."), json!({"state": "open"})),
            with(issue(5, "It broke."), json!({"state": "open"})),
        ],
        releases: vec![release("v1.4.0", "* Keep the size (#9)"), release("v1.2.0", "")],
        comments: [
            (2, vec![comment("NONE", "As a workaround, leave the size out.")]),
            (3, vec![comment("MEMBER", "Duplicate of #4")]),
            (5, vec![comment("NONE", &error("label"))]),
        ]
        .into(),
        closers: [(2, pull(9, "Fixes #2"))].into(),
        ..Repository::default()
    })
}

fn look_up(instance: &Instance, github: &GitHub, flags: &str, paste: &str) -> Outcome {
    instance.pipe(&format!("match --upstream --github-api-url {} {flags}", github.base), paste).expect(1)
}

fn upstream(instance: &Instance, github: &GitHub, paste: &str) -> Value {
    look_up(instance, github, "--format json --provider-version 1.2.0", paste).json()["diagnostics"][0]["upstream"].clone()
}

async fn ask(server: &Server, text: &str, upstream: Value) -> Value {
    let request = server.post("/api/v1/match").json(&json!({"text": text, "upstream": upstream}));
    request.value(200).await["diagnostics"][0]["upstream"].clone()
}

fn searches(github: &GitHub) -> usize {
    github.take_served().iter().filter(|it| it.target.starts_with("/search")).count()
}

#[tokio::test]
async fn the_same_error_is_told_from_its_look_alikes() {
    let (instance, github) = (Instance::empty().await, tracker());
    let found = upstream(&instance, &github, &error("size"));
    let [hit] = &found["hits"].as_array().unwrap()[..] else { panic!("{found}") };
    let expected = json!({
        "url": format!("{WEB}/issues/2"), "state": "closed", "confidence": "exact", "seen_in": ["1.2.0"],
        "fixed_in": "1.4.0", "verdict": "affected", "unreviewed": true,
    });
    assert_eq!((&found["status"], &with(hit.clone(), expected)), (&json!("found"), hit));
    assert_eq!(column(&hit["workarounds"], "text"), ["> As a workaround, leave the size out."]);
    assert!(
        github
            .take_served()
            .iter()
            .all(|it| !it.has_token && !it.target.contains("payroll") && !it.target.contains("hush"))
    );

    let text = look_up(&instance, &github, "--format markdown", &error("size")).stdout;
    assert!(
        text.contains("not reviewed")
            && !text.contains("<script")
            && !text.contains("@everyone")
            && !text.contains('\x1b'),
        "{text}"
    );

    searches(&github);
    let none = upstream(&instance, &github, &error("unit"));
    assert_eq!(
        (&none["status"], column(&none["hits"], "confidence"), searches(&github)),
        (&json!("none"), vec!["related"], 3)
    );
}

#[tokio::test]
async fn a_duplicate_leads_to_its_original_and_comments_count() {
    let (instance, github) = (Instance::empty().await, tracker());
    let hit = &upstream(&instance, &github, &error("zone"))["hits"][0];
    assert_eq!(
        [&hit["url"], &hit["duplicate"], &hit["state"]],
        [&format!("{WEB}/issues/4"), &format!("{WEB}/issues/3"), "open"]
    );
    assert_eq!(upstream(&instance, &github, &error("label"))["hits"][0]["url"], format!("{WEB}/issues/5"));
}

#[tokio::test]
async fn an_open_thread_comes_first_and_a_fix_stays_with_the_first_error() {
    let of_tape = error("size").replace("acme_disk", "acme_tape");
    let github = GitHub::serving(Repository {
        issues: vec![
            issue(1, error("size") + &of_tape),
            issue(2, error("size")),
            with(issue(3, error("size")), json!({"state": "open"})),
        ],
        comments: [(1, vec![comment("MEMBER", "Fixed in v1.3.0.")])].into(),
        ..Repository::default()
    });
    let instance = Instance::empty().await;
    assert_eq!(column(&upstream(&instance, &github, &error("size"))["hits"], "state"), ["open", "closed"]);
    let second = &upstream(&instance, &github, &of_tape)["hits"][0];
    assert_eq!((&second["confidence"], &second["fixed_in"]), (&json!("exact"), &Value::Null));
    assert_ne!(second["record"]["id"], "acme-1");
}

#[tokio::test]
async fn results_that_were_not_read_are_no_proof_of_absence() {
    let issues = (1..=101).map(|number| issue(number, error("size.unit"))).collect();
    let github = GitHub::serving(Repository { issues, ..Repository::default() });
    assert_holds(
        upstream(&Instance::empty().await, &github, &error("size"))["cause"].as_str().unwrap(),
        "1 of the search's results",
    );
}

#[tokio::test]
async fn what_goes_wrong_is_a_failure_with_its_cause() {
    let instance = Instance::empty().await;
    for (mishap, cause) in [
        (Mishap::SecondaryLimit, "rate limit"),
        (Mishap::Refusal, "Resource not accessible"),
        (Mishap::IncompleteSearch, "incomplete"),
        (Mishap::Silence, "timed out"),
    ] {
        let github = tracker();
        github.state().mishaps.push_back(Some(mishap));
        let failed = upstream(&instance, &github, &error("missing"));
        assert_eq!(failed["status"], "failed");
        assert_holds(failed["cause"].as_str().unwrap(), cause);
    }
    let github = tracker();
    github.state().quota = Some(1);
    let partly = upstream(&instance, &github, &error("size"));
    assert_eq!((&partly["status"], partly["cause"].is_string()), (&json!("found"), true));
}

#[tokio::test]
async fn nothing_is_sent_unasked_for_others_errors_or_for_private_providers() {
    let (instance, github) = (Instance::with(&[bug("known")]).await, tracker());
    let unasked = instance.pipe(&format!("match --github-api-url {}", github.base), error("size"));
    assert_holds(&unasked.stdout, "Add `--upstream`");
    instance.pipe(&format!("match --upstream --github-api-url {}", github.base), error("known")).expect(0);
    let private = error("size").replace("registry.terraform.io", "tf.example.com");
    let server = instance.serve(&format!("--upstream always --github-api-url {}", github.base)).await;
    for paste in [&private, "Error: Unsupported argument\n\n  with acme_disk.a,\n"] {
        assert_eq!(upstream(&instance, &github, paste)["status"], "not-asked");
        look_up(&instance, &github, &format!("--server {}", server.base), paste);
    }
    instance.write(
        ".terraform.lock.hcl",
        lock_file("example/acme", "1.2.0").replace("registry.terraform.io", "tf.example.com"),
    );
    assert_eq!(
        upstream(
            &instance,
            &github,
            "Error: Invalid address to set: []string{\"size\"}\n\n  with acme_disk.a,\n"
        )["status"],
        "not-asked"
    );
    assert_eq!(github.take_served().len(), 0);
}

#[tokio::test]
async fn a_server_goes_by_its_setting() {
    let (instance, github) = (Instance::empty().await, tracker());
    for (setting, statuses) in [
        ("off", ["not-asked"; 3]),
        ("ask", ["not-asked", "not-asked", "found"]),
        ("always", ["found", "not-asked", "found"]),
    ] {
        let server = instance.serve(&format!("--upstream {setting} --github-api-url {}", github.base)).await;
        for (asked, status) in [Value::Null, json!(false), json!(true)].into_iter().zip(statuses) {
            assert_eq!(ask(&server, &error("size"), asked).await["status"], status, "{setting}");
        }
    }
}

#[tokio::test]
async fn a_server_asks_once_for_each_error_and_rations_its_readers() {
    let (instance, github) = (Instance::empty().await, tracker());
    let server = instance.serve(&format!("--github-api-url {}", github.base)).await;
    github.state().mishaps.push_back(Some(Mishap::Refusal));
    let paste = error("size");
    assert_eq!(ask(&server, &paste, json!(true)).await["status"], "failed");
    let renamed = paste.replace("payroll", "other");
    let answers = tokio::join!(ask(&server, &paste, json!(true)), ask(&server, &renamed, json!(true)));
    assert_eq!((&answers.0, &answers.0["status"], searches(&github)), (&answers.1, &json!("found"), 2));

    let mut last = Value::Null;
    for number in 0..10 {
        last = ask(&server, &error(&format!("size_{number}")), json!(true)).await;
    }
    assert_holds(last["cause"].as_str().unwrap(), "quota for readers");
    assert!(searches(&github) < 10);
    let as_editor =
        server.post("/api/v1/match?upstream=true").bearer_auth(instance.token("editor")).body(error("zone"));
    assert_eq!(as_editor.value(200).await["diagnostics"][0]["upstream"]["status"], "found");
}

#[tokio::test]
async fn the_page_shows_what_it_will_send_and_an_editor_keeps_the_hit() {
    let (instance, github) = (Instance::empty().await, tracker());
    let (server, token) =
        (instance.serve(&format!("--github-api-url {}", github.base)).await, instance.token("editor"));
    let paste = error("size");
    let offer = server.form("/match", &[("text", &paste)]).text(200).await;
    assert_eq!(
        select(&offer, ".upstream code")[1],
        r#""acme_disk" "size" "Inconsistent result after apply""#
    );
    assert_eq!(searches(&github), 0);
    let page =
        server.form("/match", &[("text", &paste), ("upstream", "true")]).bearer_auth(&token).text(200).await;
    assert_holds(&select(&page, ".hit h3")[0], "<script>");
    let record = &select(&page, ".hit [name=record]")[0];
    for _ in 0..2 {
        server.form("/new/keep", &[("record", record)]).bearer_auth(&token).expect(303).await;
    }
    let known = &server.ask(&paste, Some("1.2.0")).await["matches"][0];
    assert_eq!([&known["id"], &known["fixed_in"]], ["acme-2", "1.4.0"]);
}
