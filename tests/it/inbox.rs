//! The inbox as a work queue.

use serde_json::{Value, json};

use crate::curation::Team;
use crate::support::*;

async fn rows(team: &Team, query: &str) -> Value {
    team.server.get(&format!("/api/v1/inbox{query}")).bearer_auth(&team.token).value(200).await["sightings"]
        .take()
}

async fn sight(team: &Team, paste: &str, rows_after: usize) {
    team.server.ask(paste, None).await;
    eventually(async || rows(team, "").await.as_array().unwrap().len() == rows_after).await;
}

#[tokio::test]
async fn a_draft_from_a_row_answers_the_error_that_was_pasted() {
    let team = Team::of(Instance::empty().await).await;
    let message = "Error: waiting for zqpayroll: the snapshot of the volume has an unexpected state\n\n  with acme_disk.zqmain,\n";
    let nested = inconsistent(
        "example/acme",
        "acme_disk.zqmain",
        r#".rule[2].tags["zqkey"]: was null, but now cty.StringVal("zqvalue")"#,
    );
    for paste in [error("size"), nested, fixture("crash"), fixture("conversion"), message.into()] {
        sight(&team, &paste, 1).await;
        assert!(!team.instance.stored().contains("zq"));
        let row = fields_of(&team.page("/inbox").await, ".sightings form", &[]);
        let draft = team.send("/new", &borrowed(&row)).text(200).await;
        team.send("/new/save", &borrowed(&fields_of(&draft, "#bug", &[("provider", "example/acme")])))
            .expect(303)
            .await;
        assert_eq!(team.server.ask(&paste, None).await["status"], "known", "{paste}");
        assert_eq!(rows(&team, "").await, json!([]), "{paste}");
    }
}

#[tokio::test]
async fn a_row_goes_only_when_its_error_is_answered() {
    let team = Team::of(Instance::empty().await).await;
    sight(&team, &error("size"), 1).await;
    team.server.put(&with(bug("size"), json!({"leads_only": true})), &team.token).expect(201).await;
    assert_eq!(column(&rows(&team, "").await, "path"), ["size"]);
    let pattern = json!({"samples": [], "patterns": [{"kind": "inconsistent-result", "resource_type": "acme_*", "path": "si*"}]});
    team.server.put(&with(bug("any"), pattern), &team.token).expect(201).await;
    assert_eq!(rows(&team, "").await, json!([]));

    team.server
        .put(&with(bug("key"), json!({"samples": [error("config[\"source\"]")]})), &team.token)
        .expect(201)
        .await;
    sight(&team, &error("config[\"limits\"]"), 1).await;
    let both = json!({"samples": [error("config[\"source\"]"), error("config[\"limits\"]")]});
    team.server.put(&with(bug("key"), both), &team.token).header("if-match", "*").expect(200).await;
    assert_eq!(rows(&team, "").await, json!([]));
}

#[tokio::test]
async fn crashes_are_told_apart_and_rows_are_dismissed_or_looked_up() {
    let team = Team::of(Instance::empty().await).await;
    sight(&team, &fixture("crash"), 1).await;
    sight(&team, &fixture("crash").replace(".Read.", ".Delete."), 2).await;
    let mut functions = select(&team.page("/inbox").await, ".detail");
    functions.sort();
    assert_eq!(functions, ["(*diskResource).Delete", "(*diskResource).Read"]);
    let fingerprint = rows(&team, "").await[0]["fingerprint"].as_str().unwrap().to_owned();
    team.send("/inbox", &[("fingerprint", &fingerprint), ("dismissed", "true")]).expect(303).await;
    assert_eq!(column(&rows(&team, "?dismissed=true").await, "fingerprint"), [&*fingerprint]);

    sight(&team, &error("size"), 2).await;
    sight(&team, &error("zone").replace("registry.terraform.io", "tf.example.com"), 3).await;
    let listed = rows(&team, "").await;
    let repository = |path: &str| {
        listed.as_array().unwrap().iter().find(|row| row["path"] == path).unwrap()["repository"].clone()
    };
    assert_eq!(
        [repository("size"), repository("zone")],
        [json!("example/terraform-provider-acme"), Value::Null]
    );
    team.send("/match", &[("text", &error("tier")), ("sighting", "true")]).expect(200).await;
    assert_eq!(rows(&team, "").await, listed);
}

#[tokio::test]
async fn a_full_inbox_admits_a_new_error() {
    let team = Team::of(Instance::empty().await).await;
    let now = jiff::Timestamp::now().as_second();
    let old: Vec<String> = (0..1000).map(|number| format!("('v1-{number}', 'other', 5, {now})")).collect();
    team.instance
        .sql(&format!(
            "INSERT INTO sightings (fingerprint, kind, times, last_seen) VALUES {}",
            old.join(", ")
        ))
        .await;
    team.server.ask(&error("size"), None).await;
    eventually(async || column(&rows(&team, "").await, "path").contains(&"size")).await;
    assert_eq!(select(&team.page("/inbox").await, ".sightings li").len(), 1000);
}
