//! Several editors, impatient clicks and second thoughts: nobody's work is lost.

use serde_json::{Value, json};

use crate::curation::Team;
use crate::support::*;

impl Team {
    async fn with(bugs: &[Value]) -> Self {
        Self::of(Instance::with(bugs).await).await
    }

    async fn bug(&self, id: &str) -> Value {
        self.server.get(&format!("/api/v1/bugs/{id}")).value(200).await
    }

    /// Returns the revision.
    async fn set(&self, id: &str, changes: Value) -> Value {
        self.server
            .put(&with(self.bug(id).await, changes), &self.token)
            .header("if-match", "*")
            .expect(200)
            .await;
        self.history(id).await[0]["revision"].take()
    }

    async fn revert(&self, id: &str, revision: &Value, status: u16) -> Value {
        self.change(id, json!({"action": "revert", "revision": revision}), status).await
    }

    async fn merge(&self, id: &str, into: &str) -> Value {
        self.change(id, json!({"action": "merge", "into": into}), 200).await;
        self.history(id).await[0]["revision"].take()
    }
}

#[tokio::test]
async fn a_merge_is_previewed_drops_nothing_and_is_reverted_from_either_side() {
    let described = |name: &str, range: Value| {
        with(
            bug(name),
            json!({"affected": [range], "summary": format!("About {name}."), "url": format!("https://example.com/{name}")}),
        )
    };
    let bugs = [
        described("size", json!({"introduced": "4.0.0", "fixed": "4.2.0"})),
        with(bug("tier"), json!({"workarounds": [{"text": "Wait."}]})),
        described("zone", json!({"fixed": "3.0.0"})),
    ];
    let team = Team::with(&bugs).await;
    let preview = team.page("/bugs/acme-size/merge?into=acme-zone").await;
    assert_holds(&select(&preview, ".disagreements tr").join("\n"), "4.0.0affectedfixedaffected");
    assert_holds(&select(&preview, "ins").join("\n"), "About size.");
    assert_eq!(team.instance.export(), bugs);

    let first = team.merge("acme-size", "acme-zone").await;
    let found = &team.server.ask(&error("size"), Some("4.1.0")).await["matches"][0];
    assert_eq!((&found["id"], &found["verdict"]), (&json!("acme-zone"), &json!("affected")));
    assert!(
        ["About size.", "About zone.", "example.com/size", "example.com/zone"]
            .iter()
            .all(|it| found.to_string().contains(it))
    );

    let second = team.merge("acme-zone", "acme-tier").await;
    let noted = team.change("acme-size", json!({"action": "add-note", "text": "Late."}), 200).await;
    assert_eq!(noted["id"], "acme-tier");
    team.revert("acme-zone", &first, 200).await;
    assert_eq!(
        (team.best_match("size").await, team.best_match("zone").await),
        (json!("acme-size"), json!("acme-tier"))
    );
    team.revert("acme-tier", &second, 200).await;
    team.revert("acme-tier", &second, 409).await;
    let noted = with(bugs[1].clone(), json!({"notes": [{"text": "Late.", "author": "admin"}]}));
    assert_eq!(team.instance.export(), [bugs[0].clone(), noted, bugs[2].clone()]);
}

#[tokio::test]
async fn what_two_duplicates_brought_stays_until_both_have_left() {
    let twin = |id: &str| with(bug("size"), json!({"id": id}));
    let team = Team::with(&[twin("a"), twin("b"), bug("zone")]).await;
    let first = team.merge("a", "acme-zone").await;
    team.merge("b", "acme-zone").await;
    team.revert("a", &first, 200).await;
    assert_eq!(team.bug("acme-zone").await["samples"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn a_revert_never_loses_or_doubles_a_later_change() {
    let team = Team::with(&[bug("size")]).await;
    for (field, [one, two]) in [
        ("title", [json!("One"), json!("Two")]),
        ("affected", ["2.0", "3.0"].map(|it| json!([{"fixed": it}]))),
    ] {
        let first = team.set("acme-size", json!({field: one})).await;
        let second = team.set("acme-size", json!({field: two})).await;
        assert_holds(
            team.revert("acme-size", &first, 409).await["detail"].as_str().unwrap(),
            &format!("change {second} (edit by admin)"),
        );
        team.revert("acme-size", &second, 200).await;
        assert_eq!(team.revert("acme-size", &first, 200).await, bug("size"));
    }
    let removal = team.set("acme-size", json!({"workarounds": []})).await;
    team.change("acme-size", json!({"action": "add-workaround", "text": "New."}), 200).await;
    assert_eq!(
        column(&team.revert("acme-size", &removal, 200).await["workarounds"], "text"),
        ["New.", "Leave it out."]
    );
    assert_holds(
        team.revert("acme-size", &removal, 409).await["detail"].as_str().unwrap(),
        "nothing was changed",
    );
    let history = team.page("/bugs/acme-size/changes").await;
    assert_holds(&select(&history, "del").join("\n"), "fixed: 3.0");
}

#[tokio::test]
async fn editors_on_two_replicas_keep_each_others_changes() {
    let team = Team::of(Instance::bundled().await).await;
    let other = team.instance.serve("").await;
    let opened = team.page("/bugs/lxd-546/edit").await;
    let save = |server: &Server, page: &str, changes: &[(&str, &str)]| {
        server
            .form("/bugs/lxd-546/edit", &borrowed(&fields_of(page, "#bug", changes)))
            .bearer_auth(&team.token)
    };
    team.change("lxd-546", json!({"action": "add-note", "text": "Meanwhile."}), 200).await;
    for _ in 0..2 {
        save(&other, &opened, &[("title", "Theirs")]).expect(303).await;
    }
    assert_eq!(column(&team.history("lxd-546").await, "action"), ["edit", "add note"]);

    let clash = save(&team.server, &opened, &[("title", "Ours"), ("aftermath", "Ours too.")]).text(409).await;
    assert_eq!(select(&clash, ".clash pre"), ["Theirs", "Ours"]);
    save(&other, &clash, &[]).expect(303).await;
    let bug = team.bug("lxd-546").await;
    assert_eq!(
        [&bug["title"], &bug["aftermath"], &bug["notes"][0]["text"]],
        ["Ours", "Ours too.", "Meanwhile."]
    );

    team.merge("lxd-546", "stackit-602").await;
    let refused = save(&other, &opened, &[("summary", "Typed.")]).text(409).await;
    assert_eq!(select(&refused, "[name=summary]"), ["Typed."]);
}

#[tokio::test]
async fn a_double_click_has_one_effect() {
    let team = Team::with(&[bug("size")]).await;
    let draft = team.send("/new", &[("text", &error("zone")), ("version", "1.3.0")]).text(200).await;
    let mut secrets = Vec::new();
    for _ in 0..2 {
        team.send("/bugs/acme-size/changes", &[("action", "add-note"), ("text", "Once.")]).expect(303).await;
        team.send("/new/save", &borrowed(&fields_of(&draft, "#bug", &[]))).expect(303).await;
        let page = team.send("/admin/tokens", &[("name", "ci"), ("role", "reader")]).text(200).await;
        secrets.extend(select(&page, ".snippet code"));
    }
    assert_eq!((team.history("acme-size").await.as_array().unwrap().len(), &secrets[0]), (2, &secrets[1]));
    assert!(team.instance.export().iter().any(|bug| bug["seen_in"] == json!(["1.3.0"])));
    assert_holds(&team.page("/admin/revoke?name=ci").await, "Revoke the token ci?");
    assert_holds(&team.instance.run("token list").stdout, "ci\t");
}

#[tokio::test]
async fn a_form_outlives_an_expired_sign_in() {
    let team = Team::with(&[bug("size")]).await;
    let (path, note) = ("/bugs/acme-size/changes", [("action", "add-note"), ("text", "Two\r\n<lines>")]);
    let send = || team.server.form(path, &note).header("cookie", "terrata_session=expired");
    send().header("sec-fetch-site", "cross-site").expect(403).await;
    let fields = fields_of(&send().text(401).await, "main form", &[("token", &team.token)]);
    let signed_in = team.server.form("/sign-in", &borrowed(&fields)).expect(307).await;
    assert_eq!(signed_in.headers()["location"], path);
    let cookie = signed_in.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    team.server.form(path, &borrowed(&fields)).header("cookie", cookie).expect(303).await;
    assert_eq!(team.bug("acme-size").await["notes"][0]["text"], "Two\n<lines>");
    let page = team.server.get("/bugs/acme-size").header("cookie", cookie).expect(200).await;
    assert_eq!(page.headers()["cache-control"], "no-store");
}

#[tokio::test]
async fn a_wrapped_key_and_a_whole_link_can_be_purged() {
    let link = "https://example.com/?key=hunter22";
    let team = Team::with(&[with(bug("size"), json!({"url": link}))]).await;
    for text in ["Use\n  zzfirst\n  zzsecond\nthen.", "Later."] {
        team.change("acme-size", json!({"action": "add-note", "text": text}), 200).await;
    }
    let purge = async |secret: &str| team.send("/admin/purge", &[("secret", secret)]).text(200).await;
    for secret in ["zzfirst\r\nzzsecond", link] {
        assert_holds(&select(&purge(secret).await, ".notice.good")[0], "1 bug");
    }
    assert_holds(&select(&purge("zzfirstzzsecond").await, ".notice.warn")[0], "not found");
    let everything = team.instance.stored() + &team.history("acme-size").await.to_string();
    assert!(["zzfirst", "zzsecond", "hunter22"].iter().all(|secret| !everything.contains(secret)));
    assert_eq!(
        team.change("acme-size", json!({"action": "withdraw"}), 200).await["notes"][0]["text"],
        "Use\n  [purged]\nthen."
    );
}

#[tokio::test]
async fn a_new_bug_is_asked_about_where_it_is_unclear() {
    let team = Team::with(&[with(bug("size"), json!({"seen_in": ["2.0.0"]}))]).await;
    assert_eq!(select(&team.page("/bugs/acme-size").await, ".contradiction").len(), 1);
    team.server
        .put(&with(bug("size"), json!({"id": "ACME-Size"})), &team.token)
        .problem(422, "only in case")
        .await;

    let choice = team.send("/new", &[("text", &(error("zone") + &error("tier")))]).text(200).await;
    assert_eq!(select(&choice, ".choice h2").len(), 2);
    let draft = team.send("/new", &borrowed(&fields_of(&choice, ".choice + .choice", &[]))).text(200).await;
    assert_holds(&select(&draft, "[name=title]")[0], "tier");

    let draft = team.send("/new", &[("text", ".tier: was null, but now cty.True")]).text(200).await;
    for provider in ["", "namespace/type"] {
        team.send("/new/save", &borrowed(&fields_of(&draft, "#bug", &[("provider", provider)])))
            .expect(422)
            .await;
    }
    assert_eq!(select(&draft, "[name=provider]"), [""]);
}

#[tokio::test]
async fn history_grows_with_its_changes_and_comes_in_pages() {
    let team = Team::with(&[bug("size")]).await;
    for number in 0..45 {
        team.change(
            "acme-size",
            json!({"action": "add-note", "text": format!("{number} {}", "é".repeat(100))}),
            200,
        )
        .await;
    }
    let stored: usize = team
        .instance
        .column("SELECT old_record || new_record FROM changes WHERE new_record IS NOT NULL")
        .await
        .concat()
        .len();
    assert!(stored < 2 * team.bug("acme-size").await.to_string().len(), "{stored}");
    let page = |query: String| {
        team.server.get(&format!("/api/v1/bugs/acme-size/changes?limit=40&{query}")).bearer_auth(&team.token)
    };
    let first = page(String::new()).value(200).await;
    let last = page(format!("before={}", first["next"])).value(200).await;
    assert_eq!((&last["changes"][4]["before"], &last["next"]), (&bug("size"), &Value::Null));
    assert_eq!(select(&team.page("/bugs/acme-size/changes").await, ".change, [rel=next]").len(), 21);
}

#[tokio::test]
async fn a_reverted_field_follows_its_source_again() {
    let team = Team::with(&[bug("size"), bug("zone")]).await;
    team.set("acme-zone", json!({"summary": "Ours."})).await;
    let edit = team.set("acme-zone", json!({"title": "Ours", "summary": "Ours, again."})).await;
    let merge = team.merge("acme-size", "acme-zone").await;
    let newer =
        with(bug("zone"), json!({"title": "Newer", "summary": "Theirs.", "samples": [error("tier")]}));
    team.instance.import(std::slice::from_ref(&newer)).expect(0);
    team.revert("acme-zone", &merge, 200).await;
    team.revert("acme-zone", &edit, 200).await;
    assert_eq!(team.bug("acme-zone").await, with(newer, json!({"summary": "Ours."})));
}

#[tokio::test]
async fn a_merge_keeps_a_known_fix_and_the_doubt_of_an_inferred_one() {
    let fix = |certainty: &str| json!({"certainty": certainty, "evidence": "the changelog"});
    let team = Team::with(&[
        with(bug("size"), json!({"fix": fix("confirmed")})),
        with(bug("tier"), json!({"affected": [{"introduced": "1.0.0"}]})),
        with(
            bug("zone"),
            json!({"affected": [{"introduced": "4.0.0", "fixed": "4.2.0"}], "fix": fix("inferred")}),
        ),
    ])
    .await;
    let judged = async |version: &str| {
        let found = team.server.ask(&error("size"), Some(version)).await["matches"][0].take();
        format!("{} {}", found["verdict"], found["fix_certainty"]).replace('"', "")
    };
    team.merge("acme-tier", "acme-size").await;
    assert_eq!([judged("1.1.0").await, judged("1.5.0").await], ["affected confirmed", "fixed confirmed"]);
    let merge = team.merge("acme-zone", "acme-size").await;
    assert_eq!(judged("4.1.0").await, "affected inferred");
    team.revert("acme-size", &merge, 200).await;
    assert_eq!(judged("4.1.0").await, "fixed confirmed");
}

#[tokio::test]
async fn merged_into_in_a_record_is_a_merge_like_any_other() {
    let bugs = [bug("size"), bug("zone")];
    let team = Team::with(&bugs).await;
    let put =
        |changes: Value| team.server.put(&with(bug("size"), changes), &team.token).header("if-match", "*");
    put(json!({"merged_into": "acme-zone"})).expect(200).await;
    assert_eq!(team.best_match("size").await, "acme-zone");
    put(json!({"merged_into": "acme-zone", "title": "Hidden"})).problem(409, "has been merged").await;
    team.change("acme-size", json!({"action": "reinstate"}), 200).await;
    assert_eq!(team.instance.export(), bugs);

    let merge = team.merge("acme-size", "acme-zone").await;
    team.set("acme-zone", json!({"samples": bug("size")["samples"]})).await;
    assert_holds(&team.revert("acme-zone", &merge, 409).await.to_string(), "nothing to match");
}

#[tokio::test]
async fn a_revert_names_the_change_that_rewrote_what_it_would_remove() {
    let team = Team::with(&[bug("size")]).await;
    let added = team.set("acme-size", json!({"notes": [{"text": "A tpyo."}]})).await;
    let mended = team.set("acme-size", json!({"notes": [{"text": "A typo."}]})).await;
    assert_holds(&team.revert("acme-size", &added, 409).await.to_string(), &format!("change {mended} "));
}

#[tokio::test]
async fn a_form_that_was_open_during_a_purge_does_not_bring_the_secret_back() {
    let team = Team::with(&[with(bug("size"), json!({"summary": "The key is hush-hush-hush."}))]).await;
    let form = fields_of(&team.page("/bugs/acme-size/edit").await, "main form", &[("title", "Mine")]);
    let purge = team.server.post("/api/v1/purges").bearer_auth(&team.token);
    purge.json(&json!({"secret": "hush-hush-hush"})).expect(200).await;
    let refused = team.send("/bugs/acme-size/edit", &borrowed(&form)).text(409).await;
    assert_eq!(select(&refused, "[name=title]"), ["Mine"]);
    assert!(!team.instance.stored().contains("hush-hush-hush"));
}
