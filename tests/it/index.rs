//! A server's search index: kept on disk, caught up, and rebuilt whenever it can't be trusted.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::support::*;

const BUILDING: &str = "building the search index";

async fn found(server: &Server) -> String {
    column(&server.get("/api/v1/bugs?provider=acme").value(200).await["bugs"], "id").join(" ")
}

/// Starts a server, checks what it knows, and says whether it had to build its index.
async fn start_rebuilds(instance: &Instance, expected: &str) -> bool {
    let server = instance.serve("").await;
    assert_eq!(found(&server).await, expected);
    server.log().contains(BUILDING)
}

fn index_file(instance: &Instance, ending: &str) -> PathBuf {
    instance.files().into_keys().find(|file| file.to_string_lossy().ends_with(ending)).unwrap()
}

#[tokio::test]
async fn a_restart_keeps_the_index_and_catches_up() {
    let instance = Instance::with(&[bug("size")]).await;
    assert!(start_rebuilds(&instance, "acme-size").await);
    assert!(!start_rebuilds(&instance, "acme-size").await);
    instance.import(&[with(bug("size"), json!({"withdrawn": true})), bug("zone")]).expect(0);
    assert!(!start_rebuilds(&instance, "acme-zone").await);
}

#[tokio::test]
async fn many_edits_leave_few_files_and_a_sound_index() {
    let instance = Instance::empty().await;
    let (server, token) = (instance.serve("").await, instance.token("editor"));
    for letter in ('a'..='t').rev() {
        server.put(&bug(&letter.to_string()), &token).expect(201).await;
    }
    drop(server);
    assert!(
        instance.files().keys().filter(|file| file.extension().is_some_and(|it| it == "store")).count() < 9
    );
    let all: Vec<_> = ('a'..='t').map(|letter| format!("acme-{letter}")).collect();
    assert!(!start_rebuilds(&instance, &all.join(" ")).await);
}

#[tokio::test]
async fn a_missing_or_damaged_index_is_rebuilt() {
    let instance = Instance::with(&[bug("size")]).await;
    start_rebuilds(&instance, "acme-size").await;
    let flip_a_bit = |file: PathBuf| {
        let mut bytes = fs::read(&file).unwrap();
        bytes[20] ^= 1;
        fs::write(file, bytes).unwrap();
    };
    let damages: [&dyn Fn(); 8] = [
        &|| fs::remove_dir_all(instance.path("my data?/terrata.index")).unwrap(),
        &|| fs::write(index_file(&instance, "meta.json"), "{").unwrap(),
        &|| fs::write(index_file(&instance, ".term"), "").unwrap(),
        &|| fs::write(index_file(&instance, ".idx"), "short").unwrap(),
        &|| fs::remove_file(index_file(&instance, ".idx")).unwrap(),
        &|| fs::remove_file(index_file(&instance, ".pos")).unwrap(),
        &|| flip_a_bit(index_file(&instance, ".store")),
        &|| {
            fs::remove_file(index_file(&instance, ".managed.json")).unwrap();
            flip_a_bit(index_file(&instance, ".store"));
        },
    ];
    for (number, damage) in damages.iter().enumerate() {
        damage();
        assert!(start_rebuilds(&instance, "acme-size").await, "damage {number}");
    }
}

#[tokio::test]
async fn an_index_of_other_data_is_never_believed() {
    let mut instance = Instance::sqlite();
    let database = instance.path("my data?/terrata.db");
    instance.import(&[bug("size")]).expect(0);
    let earlier = fs::read(&database).unwrap();
    instance.import(&[bug("zone")]).expect(0);
    start_rebuilds(&instance, "acme-size acme-zone").await;

    // An earlier copy is put back, and then written to until it has passed the index's revision.
    instance.run("token list").expect(0);
    fs::write(&database, earlier).unwrap();
    instance.import(&[bug("tier")]).expect(0);
    instance.import(&[bug("type")]).expect(0);
    assert!(start_rebuilds(&instance, "acme-size acme-tier acme-type").await);

    instance.bundled = true;
    instance.import(&[]).expect(0);
    assert!(instance.serve("").await.get("/api/v1/bugs?q=stackit").value(200).await["total"] != 0);
}

#[tokio::test]
async fn without_a_folder_of_its_own_the_index_lives_in_memory() {
    let mut instance = Instance::empty().await;
    if instance.database_url.is_empty() {
        instance.database_url = "sqlite:elsewhere.db".into();
    }
    instance.import(&[bug("size")]).expect(0);
    instance.write("file", "");
    let token = instance.token("editor");
    let servers =
        [instance.serve("").await, instance.serve("").await, instance.serve("--data-dir file/below").await];
    assert_eq!(
        servers.each_ref().map(|server| server.log().contains("lives in memory")),
        [false, true, true]
    );
    servers[2].put(&bug("zone"), &token).expect(201).await;
    for server in &servers {
        eventually(async || found(server).await == "acme-size acme-zone").await;
    }
}

#[tokio::test]
async fn a_server_whose_index_is_taken_away_makes_another() {
    let instance = Instance::with(&[bug("size")]).await;
    let (server, token) = (instance.serve("").await, instance.token("editor"));
    fs::remove_dir_all(instance.path("my data?/terrata.index")).unwrap();
    assert_eq!(server.ask(&error("size"), None).await["status"], "known");
    server.put(&bug("zone"), &token).expect(201).await;
    assert_eq!(found(&server).await, "acme-size acme-zone");
}
