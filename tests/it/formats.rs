//! What any release stored opens whole: databases and backups of every format, on both engines.

use serde_json::{Value, json};

use crate::support::*;

fn stored_by(folder: &str, name: &str) -> Vec<u8> {
    std::fs::read(project_file(&format!("tests/fixtures/{folder}/{name}"))).unwrap()
}

/// The fixture as the database that its release left behind, and restored from its backup.
async fn both_ways(folder: &str, format: i64) -> [Instance; 2] {
    let (opened, restored) = (Instance::empty().await, Instance::empty().await);
    if opened.database_url.is_empty() {
        opened.write("my data?/terrata.db", stored_by(folder, "terrata.db"));
    } else {
        fill_as_released(&opened, &String::from_utf8(stored_by(folder, "backup.jsonl")).unwrap(), format)
            .await;
    }
    restored.write("backup", stored_by(folder, "backup.jsonl"));
    restored.run("restore backup").expect(0);
    [opened, restored]
}

/// PostgreSQL has no file to keep, so it gets that format's migrations, and the backup's rows as they are.
async fn fill_as_released(instance: &Instance, backup: &str, format: i64) {
    let mut migrator = sqlx::migrate::Migrator::new(project_file("migrations")).await.unwrap();
    migrator.migrations.to_mut().retain(|migration| migration.version <= format);
    migrator.run(&mut instance.connect().await).await.unwrap();
    let mut statements = String::from("DELETE FROM counter;");
    for row in backup.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let Some(table) = row["table"].as_str() else { continue };
        let literal = |cell: &Value| {
            cell.as_str().map_or(cell.to_string(), |text| format!("'{}'", text.replace('\'', "''")))
        };
        let cells: Vec<_> = row["cells"].as_array().unwrap().iter().map(literal).collect();
        statements += &format!("INSERT INTO {table} VALUES ({});", cells.join(", "));
    }
    instance.sql(&statements).await;
}

#[tokio::test]
async fn a_teams_own_data_opens_whole() {
    for (folder, format) in [("format-1", 1), ("format-1/bundled", 1), ("format-2", 2), ("format-3", 3)] {
        for instance in both_ways(folder, format).await {
            assert_eq!(instance.run("export").expect(0).stdout.as_bytes(), stored_by(folder, "export.jsonl"));
            assert_holds(&instance.run("token list").stdout, "curator\teditor");
            let (server, token) = (instance.serve("").await, instance.token("admin"));
            let found = server.ask(&error("size"), Some("1.3.0")).await;
            assert_eq!(column(&found["matches"], "verdict"), ["affected"]);
            assert_eq!(column(&found["fixes"], "version"), ["1.4.0"]);
            let history = server.get("/api/v1/bugs/acme-size/changes").bearer_auth(&token).value(200).await;
            assert_eq!(column(&history["changes"], "action"), ["add note", "import"]);
            let inbox = server.get("/api/v1/inbox").bearer_auth(&token).value(200).await;
            assert_eq!(column(&inbox["sightings"], "path"), ["tier"]);
        }
    }
}

#[tokio::test]
async fn history_in_deltas_and_a_dismissed_error_open_whole() {
    for instance in both_ways("format-3", 3).await {
        let (server, token) = (instance.serve("").await, instance.token("editor"));
        let history = server.get("/api/v1/bugs/acme-zone/changes").bearer_auth(&token).value(200).await;
        assert_eq!(column(&history["changes"][0]["after"]["notes"], "text"), ["First.", "Second."]);
        assert_eq!(column(&history["changes"][0]["before"]["notes"], "text"), ["First."]);
        let inbox = server.get("/api/v1/inbox?dismissed=true").bearer_auth(&token).value(200).await;
        assert_holds(column(&inbox["sightings"], "sample")[0], ".shape: was");
    }
}

fn emptied(provider: &str, resource_type: &str, attribute: &str) -> String {
    inconsistent(
        provider,
        &format!("{resource_type}.a"),
        &format!(".{attribute}: was cty.StringVal(\"a\"), but now null"),
    )
}

/// What the team did to bundled bugs shows in the answers of `match`.
fn assert_edits_lie_over_the_bundle(instance: &Instance) {
    let ask = |paste: String| instance.pipe("match --format json", paste).json()["diagnostics"][0].take();
    let edited = ask(emptied("terraform-lxd/lxd", "lxd_instance", "ours"))["matches"][0].take();
    assert_eq!((&edited["title"], &edited["notes"][0]["text"]), (&json!("Our own title"), &json!("Ours.")));
    let withdrawn = ".node_pools[0].taints[0].value: was null, but now cty.StringVal(\"\")";
    let found = ask(inconsistent("stackitcloud/stackit", "stackit_ske_cluster.a", withdrawn));
    assert!(!column(&found["matches"], "id").contains(&"stackit-602"));
    let joined = ask(emptied("hetznercloud/hcloud", "hcloud_volume", "guessed"))["matches"][0].take();
    assert!(joined["id"] == "hcloud-289" && joined["title"] != "A guess", "{joined}");
    assert_eq!(ask(error("speed"))["matches"][0]["notes"][0]["text"], "Still ours.");
    assert_eq!(ask(error("colour"))["status"], "unknown");
    assert_eq!(ask(emptied("lxc/incus", "incus_instance", "ours"))["fixes"][0]["version"], "99.0.0");
}

#[tokio::test]
async fn a_teams_work_on_bundled_bugs_opens_whole_before_and_after_a_migration() {
    for (folder, format) in [("format-1/bundled", 1), ("format-2", 2), ("format-3", 3)] {
        for mut instance in both_ways(folder, format).await {
            instance.bundled = true;
            let before = instance.files();
            assert_edits_lie_over_the_bundle(&instance);
            assert!(instance.files() == before);

            let (server, token) = (instance.serve("").await, instance.token("admin"));
            assert_edits_lie_over_the_bundle(&instance);
            let history = async |id: &str| {
                server.get(&format!("/api/v1/bugs/{id}/changes")).bearer_auth(&token).value(200).await["changes"].take()
            };
            assert_eq!(column(&history("lxd-546").await, "action"), ["edit", "add note"]);
            assert_eq!(history("google-12549").await[1]["after"]["notes"][0]["text"], "A mistake.");
            let revert = json!({"action": "revert", "revision": history("stackit-602").await[0]["revision"]});
            let reinstated =
                server.post("/api/v1/bugs/stackit-602/changes").bearer_auth(&token).json(&revert);
            assert_eq!(reinstated.value(200).await["withdrawn"], Value::Null);
            server.get("/api/v1/bugs/aws-19583").expect(200).await;

            let rows = instance.column("SELECT id FROM bugs ORDER BY id").await.join(" ");
            assert_eq!(
                rows,
                "acme-size acme-zone google-12549 hcloud-289 lxd-546 retired-edited stackit-602"
            );
        }
    }
}

#[test]
fn a_sqlite_file_is_copied_before_it_is_migrated() {
    let instance = Instance::sqlite();
    instance.write("my data?/terrata.db", stored_by("format-1", "terrata.db"));
    instance.run("token list").expect(0);
    let copy =
        instance.files().into_keys().find(|file| file.to_string_lossy().contains("format-1-")).unwrap();
    std::fs::rename(copy, instance.path("copy.db")).unwrap();
    instance.pipe("match --database-url sqlite:copy.db", error("size")).expect(0);
}

#[tokio::test]
async fn a_newer_database_or_backup_is_refused() {
    let instance = Instance::with(&[bug("size")]).await;
    instance.write("backup", "{\"terrata_backup\":999}\n{\"rows\":0}\n");
    instance.run("restore backup --force").fails_with("newer Terrata");
    instance.sql("INSERT INTO _sqlx_migrations SELECT 999, description, installed_on, success, checksum, execution_time FROM _sqlx_migrations WHERE version = 1").await;
    instance.run("export").fails_with("newer Terrata");
    instance.pipe("match", error("size")).fails_with("newer Terrata");
}
