//! `import github` and `sync`, against [`crate::github_mock`].

use serde_json::{Value, json};

use crate::github_mock::{GitHub, Mishap, Repository, WEB, comment, issue, pull, release};
use crate::support::*;

const IMPORT: &str = "import github example/terraform-provider-acme --provider example/acme";

fn repository() -> Repository {
    let report = format!(
        "Terraform v1.9.8\r\n+ provider registry.terraform.io/example/acme v1.2.0\r\n```\r\n{}```",
        error("size")
    );
    let first = vec![
        comment("MEMBER", "This will ship in 1.3.0."),
        comment("NONE", "As a workaround, leave the size out."),
        comment("NONE", "1.3.0 has been released, and the issue still persists."),
        comment("COLLABORATOR", "Sorry, the fix is not released yet and it will be out in v1.4.0 today."),
        comment("NONE", "I still have similar issues with 1.4.0"),
    ];
    Repository {
        issues: vec![
            issue(1, report),
            issue(2, Value::Null),
            issue(3, error("size.unit")),
            issue(4, "It broke."),
        ],
        releases: vec![
            release("v1.4.0", "* fix `acme_disk` size (#8)"),
            release("v1.3.0", Value::Null),
            release("v1.2.0", ""),
        ],
        comments: [
            (1, first),
            (3, vec![comment("MEMBER", "Duplicate of #1")]),
            (4, vec![comment("NONE", &error("zone")), comment("NONE", "Fixed in 1.3.0, I think")]),
        ]
        .into(),
        closers: [(4, pull(9, "Fixes example/terraform-provider-acme#4"))].into(),
        ..Repository::default()
    }
}

/// One in `every` issues has an error of its own, and a maintainer's comment.
fn large(issues: u64, every: u64) -> Repository {
    let has_error = |number: &u64| number.is_multiple_of(every);
    let body = |number| {
        if has_error(&number) { error(&format!("size_{number}")) } else { "Please add tapes.".into() }
    };
    Repository {
        issues: (1..=issues).map(|number| issue(number, body(number))).collect(),
        releases: vec![release("v1.4.0", "")],
        comments: (1..=issues)
            .filter(has_error)
            .map(|number| (number, vec![comment("MEMBER", "Fixed in 1.4.0.")]))
            .collect(),
        ..Repository::default()
    }
}

fn import(instance: &Instance, github: &GitHub, flags: &str) -> Outcome {
    let mut command = instance.command(&format!("{IMPORT} --github-api-url {} {flags}", github.base));
    Outcome::of(command.env("GITHUB_TOKEN", "secret"), b"")
}

#[tokio::test]
async fn threads_become_bugs_through_limits_moves_and_cut_connections() {
    for has_no_graphql in [false, true] {
        let (instance, github) =
            (Instance::empty().await, GitHub::serving(Repository { has_no_graphql, ..repository() }));
        assert_holds(&import(&instance, &github, "--dry-run").expect(0).stderr, "2 added");
        assert!(instance.export().is_empty());

        let mishaps = [
            Some(Mishap::PrimaryLimit),
            None,
            None,
            Some(Mishap::SecondaryLimit),
            Some(Mishap::CutConnection),
        ];
        github.state().mishaps.extend(mishaps);
        assert_holds(&import(&instance, &github, "").expect(0).stderr, "fixes: 1 added");
        let [first, fourth] = &instance.export()[..] else { panic!("{:?}", instance.export()) };
        assert_eq!(
            (&first["seen_in"], &first["affected"], &first["unreviewed"]),
            (&json!(["1.2.0", "1.3.0"]), &json!([{"fixed": "1.4.0"}]), &json!(true))
        );
        assert_eq!(
            first["workarounds"],
            json!([{"text": "> As a workaround, leave the size out.", "url": format!("{WEB}/issues/1#c36")}])
        );
        assert_eq!(first["samples"].as_array().unwrap().len(), 2, "the duplicate's error is joined");
        assert_eq!(
            (&fourth["id"], &fourth["affected"]),
            (&json!("acme-4"), &Value::Null),
            "merged is not released"
        );
        assert!(!instance.stored().contains("hush"));

        let notes = format!("* Keep the zone in {WEB}/pull/9\n* See hashicorp/terraform#1");
        github.state().releases.splice(..0, [release("v1.5.0", notes.clone()), release("v1.3.1", notes)]);
        import(&instance, &github, "").expect(0);
        assert_eq!(instance.export()[1]["affected"], json!([{"fixed": "1.3.1"}, {"fixed": "1.5.0"}]));

        github.state().issues[0]["updated_at"] = json!("2024-02-01T00:00:00Z");
        github.state().comments.get_mut(&1).unwrap().push(comment("OWNER", "We reverted it, reopening."));
        import(&instance, &github, "").expect(0);
        let first = &instance.export()[0];
        assert_eq!((&first["affected"], first["samples"].as_array().unwrap().len()), (&Value::Null, 2));
    }
}

#[tokio::test]
async fn a_large_tracker_takes_few_requests_and_an_idle_one_five_at_most() {
    let (instance, github) = (Instance::empty().await, GitHub::serving(large(20_000, 40)));
    import(&instance, &github, "").expect(0);
    assert_eq!(instance.export().iter().filter(|bug| bug["affected"][0]["fixed"] == "1.4.0").count(), 500);
    assert_eq!(github.take_served().len(), 29);
    github.state().releases.extend(["v1.3.0", "v1.2.0"].map(|tag| release(tag, "")));
    assert_holds(&import(&instance, &github, "").expect(0).stderr, "bugs: 0 added, 0 changed");
    assert_eq!(github.take_served().len(), 5);
}

#[tokio::test]
async fn a_search_past_a_thousand_results_is_sliced_by_date() {
    let open = |number| {
        with(
            issue(number, if number % 100 == 0 { error(&format!("size_{number}")) } else { "panic".into() }),
            json!({"state": "open"}),
        )
    };
    let github =
        GitHub::serving(Repository { issues: (1..=1300).map(open).collect(), ..Repository::default() });
    let instance = Instance::empty().await;
    import(&instance, &github, "").expect(0);
    assert_eq!(instance.export().len(), 13);
}

#[tokio::test]
async fn without_a_token_every_run_gets_further() {
    let (instance, github) = (Instance::empty().await, GitHub::serving(large(12, 1)));
    let mut counts = vec![0];
    loop {
        github.state().quota = Some(10);
        let run = instance.run(&format!("{IMPORT} --github-api-url {}", github.base));
        counts.push(instance.export().len());
        if counts.ends_with(&[12]) {
            break;
        }
        assert_holds(&run.expect(2).stderr, "would need 1 with a token");
        assert!(counts.is_sorted_by(|before, after| before < after), "{counts:?}");
    }
}

#[tokio::test]
async fn a_refused_or_incomplete_search_is_made_again() {
    for (mishap, cause) in
        [(Mishap::Refusal, "Resource not accessible"), (Mishap::IncompleteSearch, "incomplete")]
    {
        let (instance, github) = (Instance::empty().await, GitHub::serving(repository()));
        github.state().mishaps.extend([None, None, None, None, Some(mishap)]);
        import(&instance, &github, "").fails_with(cause);
        import(&instance, &github, "").expect(0);
        assert_eq!(instance.export().len(), 2);
    }
}

#[tokio::test]
async fn the_token_stays_with_its_host_and_a_new_name_is_followed() {
    let renamed = || Repository { new_name: Some("other/terraform-provider-acme".into()), ..repository() };
    let (instance, new) = (Instance::empty().await, GitHub::serving(renamed()));
    let old = GitHub::serving(Repository { new_host: Some(new.base.clone()), ..renamed() });
    import(&instance, &old, "").expect(0);
    assert!(old.take_served().iter().all(|it| it.has_token));
    assert_eq!(
        (new.take_served().iter().map(|it| it.has_token).max(), instance.export().len()),
        (Some(false), 2)
    );
}

#[tokio::test]
async fn only_a_release_workflow_and_a_closer_of_this_repository_give_a_fix() {
    let from = |login: &str, body: &str| with(comment("NONE", body), json!({"user": {"login": login}}));
    let announcement = from(
        "github-actions[bot]",
        "This functionality has been released in [v1.4.0 of the provider](https://example.com).",
    );
    let foreign = with(pull(8, "Fixes #4"), json!({"html_url": "https://github.com/other/module/pull/8"}));
    for has_no_graphql in [false, true] {
        let github = GitHub::serving(Repository {
            issues: (1..=5).map(|number| issue(number, error(&format!("size_{number}")))).collect(),
            comments: [
                (1, vec![announcement.clone()]),
                (2, vec![from("helper[bot]", "This was fixed in 1.4.0.")]),
                (3, vec![comment("OWNER", "Fixed in 1.3.0."), announcement.clone()]),
            ]
            .into(),
            closers: [(4, foreign.clone()), (5, pull(8, "Closes #5"))].into(),
            has_no_graphql,
            ..repository()
        });
        let instance = Instance::empty().await;
        import(&instance, &github, "").expect(0);
        let fixes: Vec<Value> =
            instance.export().iter().map(|bug| bug["affected"][0]["fixed"].clone()).collect();
        assert_eq!(json!(fixes), json!(["1.4.0", null, "1.3.0", null, "1.4.0"]));
    }
}

#[tokio::test]
async fn duplicates_transfers_edited_notes_and_the_changelog_are_followed() {
    let (instance, github) = (Instance::empty().await, GitHub::serving(repository()));
    github.state().comments.remove(&3);
    github.state().originals.insert(3, 1);
    import(&instance, &github, "").expect(0);
    assert_eq!(instance.export().len(), 2);

    github.state().issues[3]["html_url"] = json!("https://github.com/example/elsewhere/issues/77");
    github.state().releases[2]["body"] = json!("* Fix a crash in `acme_tape` (#20)");
    github.state().changelog = Some("## 1.4.0\n\n* Fix a crash in `acme_reel` (#9)\n".into());
    assert_holds(
        &import(&instance, &github, "").expect(0).stderr,
        "0 changed, 0 unchanged, 0 skipped; fixes: 2 added",
    );
}

#[tokio::test]
async fn a_release_that_cites_a_closed_issue_gives_its_fix_later() {
    let github =
        GitHub::serving(Repository { issues: vec![issue(1, error("size"))], ..Repository::default() });
    let instance = Instance::empty().await;
    import(&instance, &github, "").expect(0);
    github.state().releases.push(release("v1.3.0", "* Keep the size (#1)"));
    import(&instance, &github, "").expect(0);
    assert_eq!(instance.export()[0]["affected"], json!([{"fixed": "1.3.0"}]));
}

#[tokio::test]
async fn a_sync_can_be_narrowed_to_providers_or_to_a_project() {
    let (instance, github) = (Instance::empty().await, GitHub::serving(repository()));
    let private = lock_file("secret/thing", "1.0.0").replace("registry.terraform.io", "tf.example.com");
    instance.write("project/.terraform.lock.hcl", lock_file("example/acme", "1.2.0") + &private);
    instance.write("project/main.tf", "");
    for choice in ["--for project", "--provider example/acme"] {
        assert_holds(
            &instance.run(&format!("sync {choice} --github-api-url {}", github.base)).expect(0).stderr,
            "synced 1 source",
        );
    }
    assert_eq!(instance.export().len(), 2);
    instance
        .run(&format!("sync --provider nameless --github-api-url {}", github.base))
        .fails_with("needs its namespace");
}

#[tokio::test]
async fn a_gh_listing_joins_the_bundled_bug_of_the_same_issue() {
    let instance = Instance::bundled().await;
    let before = instance.export();
    let body = inconsistent(
        "terraform-lxd/lxd",
        "lxd_instance.a",
        r#".target: was cty.StringVal("@x"), but now cty.StringVal("y")"#,
    );
    let comments = [
        json!({"author": {"login": "someone"}, "authorAssociation": "NONE", "body": "Also seeing this in 2.3.0."}),
    ];
    let url = "https://github.com/terraform-lxd/terraform-provider-lxd/issues/546";
    instance.write("issues.json", json!([{"number": 546, "title": "Theirs", "body": body, "url": url, "state": "CLOSED", "stateReason": "", "comments": comments}]).to_string());
    instance.run("import github terraform-lxd/terraform-provider-lxd --provider terraform-lxd/lxd --from-file issues.json").expect(0);
    let after = instance.export();
    let changed: Vec<_> = before.iter().zip(&after).filter(|(before, after)| before != after).collect();
    let [(before_join, joined)] = changed[..] else { panic!("{changed:?}") };
    assert_eq!(
        (after.len(), joined),
        (before.len(), &with(before_join.clone(), json!({"seen_in": ["2.4.0", "2.3.0"]})))
    );
}

const SOURCES: &str = r#"
[[source]]
provider = "example/acme"
changelog = "missing.md"

[[source]]
provider = "example/acme"
github = "example/terraform-provider-acme"
"#;

#[tokio::test]
async fn a_failing_source_does_not_stop_the_others() {
    let instance = Instance::empty().await;
    instance.write("sources.toml", SOURCES);
    instance
        .run(&format!("sync sources.toml --github-api-url {}", GitHub::serving(repository()).base))
        .fails_with("1 of 2 sources failed");
    assert_eq!(instance.export().len(), 2);
    let page = instance.serve("").await.get("/sources").text(200).await;
    assert_eq!(
        select(&page, ".rows strong, .rows .badge"),
        ["changelog missing.md", "Failed", "github example/terraform-provider-acme", "Succeeded"]
    );
    assert_holds(&select(&page, ".freshness")[0], "last import");
}

#[tokio::test]
async fn of_two_replicas_only_one_syncs() {
    let (instance, github) = (Instance::empty().await, GitHub::serving(repository()));
    instance.write("sources.toml", SOURCES);
    github.state().mishaps.push_back(Some(Mishap::SecondaryLimit));
    let flags = format!("--sync-every 6h --sources sources.toml --github-api-url {}", github.base);
    let (first, second) = tokio::join!(instance.serve(&flags), instance.serve(&flags));
    for server in [&first, &second] {
        eventually(async || server.get("/api/v1/bugs").value(200).await["total"] == 2).await;
    }
    assert_eq!(github.take_served().iter().filter(|it| it.status == 301).count(), 1);
}
