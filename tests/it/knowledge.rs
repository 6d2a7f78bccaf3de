//! How commands read the bundle and the database: piecemeal, writing nothing, and past a damaged record.

use serde_json::json;

use crate::support::*;

fn bundled_error() -> String {
    let problem = ".node_pools[1].taints[0].value: was null, but now cty.StringVal(\"\")";
    inconsistent("stackitcloud/stackit", "stackit_ske_cluster.main", problem)
}

fn ask_everything(instance: &Instance, flags: &str) {
    assert_holds(&instance.pipe(&format!("match {flags}"), bundled_error()).expect(0).stdout, "stackit-602");
    instance.pipe(&format!("match {flags}"), error("unheard_of")).expect(1);
    instance.pipe(&format!("scrub {flags}"), bundled_error()).expect(0);
    assert_holds(&instance.run(&format!("audit app {flags}")).expect(1).stdout, "stackit-602");
    assert_holds(
        &instance.run(&format!("upgrade-check stackit 0.35.0 0.35.1 {flags}")).stdout,
        "stackit-602",
    );
}

#[tokio::test]
async fn questions_need_no_writable_folder_and_leave_nothing_behind() {
    let instance = Instance::bundled().await;
    instance.write("app/.terraform.lock.hcl", lock_file("stackitcloud/stackit", "0.35.0"));
    instance.write("app/main.tf", "resource \"stackit_ske_cluster\" \"main\" { node_pools = var.pools }");
    let before = instance.files();
    ask_everything(&instance, "");
    ask_everything(&instance, "--data-dir app/main.tf/below");
    assert!(instance.files() == before && !instance.path("my data?").exists());

    instance.import(&[bug("size")]).expect(0);
    let before = instance.files();
    ask_everything(&instance, "");
    instance.pipe("match", error("size")).expect(0);
    assert!(instance.files() == before);
}

#[tokio::test]
async fn a_command_sees_what_a_running_server_has_just_stored() {
    let instance = Instance::empty().await;
    let (server, token) = (instance.serve("").await, instance.token("editor"));
    server.put(&bug("size"), &token).expect(201).await;
    instance.pipe("match", error("size")).expect(0);
}

#[tokio::test]
async fn the_database_holds_fingerprints_as_answers_print_them_and_no_copy_of_the_bundle() {
    let instance = Instance::bundled().await;
    let printed = |attribute| {
        instance.pipe("match --format json", error(attribute)).json()["diagnostics"][0]["fingerprint"].take()
    };
    let stored = async || {
        json!(instance.column("SELECT fingerprint FROM fingerprints WHERE bug_id = 'acme-size'").await)
    };
    instance.import(&[bug("size")]).expect(0);
    assert_eq!(stored().await, json!([printed("size")]));
    instance.import(&[with(bug("zone"), json!({"id": "acme-size"}))]).expect(0);
    assert_eq!(stored().await, json!([printed("zone")]));
    assert_eq!(instance.column("SELECT id FROM bugs").await, ["acme-size"]);
}

#[tokio::test]
async fn a_new_algorithm_reads_old_rows_at_once_and_adds_its_own_keys_at_its_first_write() {
    let instance = Instance::with(&[bug("size")]).await;
    for table in ["filings", "bug_keys", "fingerprints"] {
        instance.sql(&format!("UPDATE {table} SET algorithm = 'v0'")).await;
    }
    instance.sql("UPDATE fingerprints SET fingerprint = 'v0-0'").await;
    instance.pipe("match", error("size")).expect(0);
    assert_eq!(instance.column("SELECT DISTINCT algorithm FROM bug_keys").await, ["v0"]);
    instance.run("token list").expect(0);
    assert_eq!(instance.column("SELECT DISTINCT algorithm FROM bug_keys").await.len(), 2);
    instance.pipe("match", error("size")).expect(0);
}

#[tokio::test]
async fn a_command_and_a_server_agree_past_the_limits_on_candidates() {
    let crowd = (0..260).map(|number| {
        let id = format!("{}cme-{number}", ["A", "a"][number % 2]);
        with(
            bug(&format!("a{number}")),
            json!({"id": id, "withdrawn": number % 7 == 0, "opened": format!("{}-01-01", 1800 + number)}),
        )
    });
    let instance = Instance::bundled().await;
    let (server, token) = (instance.serve("").await, instance.token("editor"));
    for batch in crowd.collect::<Vec<_>>().chunks(100) {
        instance.import(batch).expect(0);
    }
    let mut edited = server.get("/api/v1/bugs/stackit-602").value(200).await;
    edited["samples"] = json!([bundled_error().replace("taints", "tints")]);
    server.put(&edited, &token).header("if-match", "*").expect(200).await;
    for paste in [
        error("a8"),
        error("a14"),
        error("size"),
        bundled_error(),
        bundled_error().replace("taints", "tints"),
    ] {
        let answer = instance.pipe("match --format json", &paste).json();
        assert_eq!(answer, server.post("/api/v1/match").body(paste).value(200).await);
    }
}

#[tokio::test]
async fn a_record_that_cannot_be_read_is_skipped_and_named_until_it_is_imported_again() {
    let instance = Instance::with(&[bug("size"), bug("tier"), bug("zone")]).await;
    instance.sql("UPDATE bugs SET imported = substr(imported, 1, 50) WHERE id = 'acme-tier'").await;
    let named = "the stored bug acme-tier can't be read";

    assert_eq!(instance.pipe("match", error("size")).expect(0).stderr, "");
    assert_holds(&instance.pipe("match", error("tier")).expect(1).stderr, named);
    let exported = instance.run("export").expect(0);
    assert_eq!(exported.rows(), [bug("size"), bug("zone")]);
    assert_holds(&exported.stderr, named);
    drop(instance.serve("").await);
    let server = instance.serve("").await;
    assert_holds(&server.log(), named);
    assert_eq!(server.ask(&error("zone"), None).await["status"], "known");
    server.get("/api/v1/bugs/acme-tier").problem(500, named).await;

    assert_holds(&instance.import(&[bug("tier")]).expect(0).stderr, "1 changed");
    eventually(async || server.ask(&error("tier"), None).await["status"] == "known").await;
}

#[tokio::test]
async fn bytes_that_are_no_text_or_a_broken_fix_cost_only_their_own_row() {
    let instance = Instance::sqlite();
    instance.import(&[bug("size"), bug("zone")]).expect(0);
    instance
        .pipe("import changelog - --provider example/acme", "## 1.5.0\n* `acme_disk`: fix `size`")
        .expect(0);
    instance.sql("UPDATE bugs SET imported = CAST(x'7bff' AS TEXT) WHERE id = 'acme-zone'").await;
    instance.sql("UPDATE fixes SET imported = imported || 'soon\t-\tacme_disk\t-\t-'").await;
    assert_eq!(instance.export(), [bug("size")]);
    let outcome = instance.pipe("match --format json", error("size")).expect(0);
    assert_eq!(column(&outcome.json()["diagnostics"][0]["fixes"], "version"), ["1.5.0"]);
    assert_holds(&outcome.stderr, "the stored fix \"soon");
}
