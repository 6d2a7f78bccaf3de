//! Editing, history, merging, purging and the inbox.

use serde_json::{Value, json};

use crate::support::*;

pub struct Team {
    pub instance: Instance,
    pub server: Server,
    pub token: String,
}

impl Team {
    pub async fn of(instance: Instance) -> Self {
        Self { server: instance.serve("").await, token: instance.token("admin"), instance }
    }

    pub async fn change(&self, id: &str, action: Value, status: u16) -> Value {
        self.server
            .post(&format!("/api/v1/bugs/{id}/changes"))
            .bearer_auth(&self.token)
            .json(&action)
            .value(status)
            .await
    }

    pub async fn history(&self, id: &str) -> Value {
        self.server.get(&format!("/api/v1/bugs/{id}/changes")).bearer_auth(&self.token).value(200).await["changes"].take()
    }

    pub async fn page(&self, path: &str) -> String {
        self.server.get(path).bearer_auth(&self.token).text(200).await
    }

    pub fn send(&self, path: &str, fields: &[(&str, &str)]) -> reqwest::RequestBuilder {
        self.server.form(path, fields).bearer_auth(&self.token)
    }

    pub async fn best_match(&self, attribute: &str) -> Value {
        self.server.ask(&error(attribute), None).await["matches"][0]["id"].clone()
    }
}

#[tokio::test]
async fn two_editors_cannot_overwrite_each_other() {
    let Team { server, token, instance: _instance } = Team::of(Instance::empty().await).await;
    let tag = server.put(&bug("size"), &token).expect(201).await.headers()["etag"].clone();
    assert_eq!(server.get("/api/v1/bugs/acme-size").expect(200).await.headers()["etag"], tag);
    server.put(&bug("size"), &token).problem(428, "If-Match").await;
    let edit = |title: &str| {
        server.put(&with(bug("size"), json!({"title": title})), &token).header("if-match", &tag).send()
    };
    let (first, second) = tokio::join!(edit("One"), edit("Two"));
    let mut statuses = [first.unwrap().status(), second.unwrap().status()];
    statuses.sort();
    assert_eq!(statuses, [200, 412]);
    server.put(&with(bug("zone"), json!({"title": " "})), &token).problem(422, "title is empty").await;
}

#[tokio::test]
async fn a_draft_is_scrubbed_and_clears_its_sighting_once_saved() {
    let team = Team::of(Instance::with(&[bug("size")]).await).await;
    for attribute in ["zone", "tier", "tier", "size"] {
        team.best_match(attribute).await;
    }
    let inbox = async || team.server.get("/api/v1/inbox").bearer_auth(&team.token).value(200).await;
    eventually(async || inbox().await["days"][29]["asked"] == 4).await;
    assert_eq!(
        (column(&inbox().await["sightings"], "path"), &inbox().await["days"][29]["answered"]),
        (vec!["tier", "zone"], &json!(1))
    );

    let draft = team
        .server
        .post("/api/v1/drafts")
        .bearer_auth(&team.token)
        .json(&json!({"text": error("tier")}))
        .value(200)
        .await;
    assert!(!draft.to_string().contains("hush") && draft["already_matches"] == json!([]));
    team.server.put(&draft["bug"], &team.token).expect(201).await;
    assert_eq!(team.best_match("tier").await, draft["bug"]["id"]);
    assert_eq!(column(&inbox().await["sightings"], "path"), ["zone"]);

    let quiet = team.instance.serve("--sightings false").await;
    quiet.ask(&error("unseen"), None).await;
    assert_eq!(
        column(&quiet.get("/api/v1/inbox").bearer_auth(&team.token).value(200).await["sightings"], "path"),
        ["zone"]
    );
}

#[tokio::test]
async fn changes_have_authors_and_can_be_reverted() {
    let team = Team::of(Instance::with(&[with(bug("size"), json!({"unreviewed": true}))]).await).await;
    team.change("acme-size", json!({"action": "withdraw"}), 200).await;
    assert_eq!(team.best_match("size").await, Value::Null);
    team.change("acme-size", json!({"action": "add-workaround", "text": "Retry."}), 200).await;
    team.change("acme-size", json!({"action": "approve"}), 200).await;
    let history = team.history("acme-size").await;
    assert_eq!(column(&history, "action"), ["approve", "add workaround", "withdraw", "import"]);
    assert_eq!(column(&history, "author"), ["admin", "admin", "admin", "import records"]);
    let reverted =
        team.change("acme-size", json!({"action": "revert", "revision": history[2]["revision"]}), 200).await;
    assert_eq!(
        reverted,
        with(bug("size"), json!({"workarounds": [{"text": "Leave it out."}, {"text": "Retry."}]}))
    );
    assert_eq!(team.best_match("size").await, "acme-size");
}

#[tokio::test]
async fn a_merged_id_redirects_and_its_errors_find_the_survivor() {
    let team = Team::of(Instance::with(&[bug("size"), bug("zone")]).await).await;
    team.change("acme-zone", json!({"action": "merge", "into": "acme-zone"}), 422).await;
    team.change("acme-zone", json!({"action": "merge", "into": "acme-size"}), 200).await;
    team.change("acme-size", json!({"action": "merge", "into": "acme-zone"}), 422).await;
    assert_eq!(team.best_match("zone").await, "acme-size");
    for route in ["/bugs", "/api/v1/bugs"] {
        assert_eq!(
            team.server.get(&format!("{route}/acme-zone")).expect(308).await.headers()["location"],
            format!("{route}/acme-size")
        );
    }
    team.change(
        "acme-zone",
        json!({"action": "revert", "revision": team.history("acme-zone").await[0]["revision"]}),
        200,
    )
    .await;
    assert_eq!(team.instance.export(), [bug("size"), bug("zone")]);
}

#[tokio::test]
async fn edits_survive_a_new_import_and_a_new_binary() {
    let team = Team::of(Instance::bundled().await).await;
    team.instance.import(&[bug("size")]).expect(0);
    for id in ["acme-size", "lxd-546"] {
        team.change(id, json!({"action": "add-note", "text": "Ours."}), 200).await;
    }
    team.instance.import(&[with(bug("size"), json!({"title": "Newer"}))]).expect(0);
    let title_under_the_note = |id: &str| {
        let bug = team.instance.export().into_iter().find(|bug| bug["id"] == id).unwrap();
        assert_eq!(bug["notes"][0]["text"], "Ours.");
        bug["title"].as_str().unwrap().to_owned()
    };
    assert_eq!(title_under_the_note("acme-size"), "Newer");

    // As if an older binary had stored the edits, on two records of which this one has only one.
    let older = "UPDATE bugs SET bundled_edition = 1, bundled = replace(bundled, 'cluster group', 'other words') WHERE id = 'lxd-546';
        INSERT INTO bugs SELECT 'kept', 1, replace(bundled, 'lxd-546', 'kept'), NULL, edits, 1 FROM bugs WHERE id = 'lxd-546'";
    team.instance.sql(older).await;
    assert_holds(&title_under_the_note("lxd-546"), "cluster group");
    assert_holds(&title_under_the_note("kept"), "other words");

    // As if a newer one had. Editing again must not put this binary's record in its place.
    team.instance.sql("UPDATE bugs SET bundled_edition = 99999999 WHERE id = 'lxd-546'").await;
    team.change("lxd-546", json!({"action": "add-note", "text": "Again."}), 200).await;
    assert_holds(&title_under_the_note("lxd-546"), "other words");
}

#[tokio::test]
async fn the_first_edit_of_a_bundled_bug_is_guarded_like_any_other() {
    let Team { server, token, instance: _instance } = Team::of(Instance::bundled().await).await;
    let read = server.get("/api/v1/bugs/lxd-546").expect(200).await;
    let tag = read.headers()["etag"].clone();
    let edited = with(read.json().await.unwrap(), json!({"title": "Ours"}));
    server.put(&edited, &token).problem(428, "If-Match").await;
    server.put(&edited, &token).header("if-match", &tag).expect(200).await;
    server.put(&edited, &token).header("if-match", &tag).expect(412).await;
}

#[tokio::test]
async fn a_purged_secret_leaves_records_history_and_files() {
    let team = Team::of(Instance::with(&[bug("size"), bug("zone")]).await).await;
    team.change("acme-zone", json!({"action": "add-note", "text": "Use \"s3cr\\et-word\" here."}), 200).await;
    team.change("acme-zone", json!({"action": "merge", "into": "acme-size"}), 200).await;
    assert_holds(&team.instance.stored(), "et-word");
    let purged = team
        .server
        .post("/api/v1/purges")
        .bearer_auth(&team.token)
        .json(&json!({"secret": "s3cr\\et-word"}))
        .value(200)
        .await;
    assert_eq!(purged["bugs"].as_array().unwrap().len(), 2);
    assert_eq!(team.instance.export()[0]["notes"][0]["text"], "Use \"[purged]\" here.");
    // The index keeps each word on its own too.
    assert!(!team.instance.stored().contains("et-word") && !team.instance.stored().contains("3cr"));
}

#[tokio::test]
async fn a_refused_form_keeps_what_was_typed() {
    let team = Team::of(Instance::with(&[bug("size")]).await).await;
    let revision = select(
        &team.server.get("/bugs/acme-size/edit").bearer_auth(&team.token).text(200).await,
        "[name=revision]",
    )
    .remove(0);
    let save = |revision: &str, fixed: &str| {
        let fields = [
            ("revision", revision),
            ("title", "Typed"),
            ("provider", "example/acme"),
            ("introduced", ""),
            ("fixed", fixed),
            ("sample", &error("tier")),
        ];
        team.server.form("/bugs/acme-size/edit", &fields).bearer_auth(&team.token)
    };
    let page = save(&revision, "soon").text(422).await;
    assert_eq!(select(&page, "[name=title], [name=fixed]"), ["Typed", "soon", ""]);
    save(&revision, "2.0.0").expect(303).await;
    assert!(team.instance.export()[0]["title"] == "Typed" && !team.instance.stored().contains("hush"));
}
