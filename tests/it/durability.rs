//! Nothing that was acknowledged is lost: kills, hang-ups, full disks and backups.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::json;

use crate::support::*;

const ROUNDS: u64 = 20;

fn ids(instance: &Instance) -> BTreeSet<String> {
    instance.export().iter().map(|bug| bug["id"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn killing_the_server_loses_no_acknowledged_write() {
    let instance = Instance::empty().await;
    let token = instance.token("editor");
    let mut acknowledged = BTreeSet::new();
    for round in 0..ROUNDS {
        let server = instance.serve("").await;
        let kill = format!("sleep 0.{:03}; kill -9 {}", round * 7, server.process.id());
        let mut killer = None;
        for number in 0.. {
            let attribute = format!("r{round}n{number}");
            let Ok(response) = server.put(&bug(&attribute), &token).send().await else { break };
            assert_eq!(response.status(), 201);
            acknowledged.insert(format!("acme-{attribute}"));
            killer.get_or_insert_with(|| instance.program("sh").args(["-c", &kill]).spawn().unwrap());
        }
        killer.unwrap().wait().unwrap();
        assert_eq!(acknowledged.difference(&ids(&instance)).next(), None);
    }
}

#[tokio::test]
async fn an_editor_who_hangs_up_during_a_save_harms_nobody() {
    let instance = Instance::empty().await;
    let (server, token) = (instance.serve("").await, instance.token("editor"));
    for round in 0..120 {
        let body = bug(&format!("hung{round}")).to_string();
        let head = format!(
            "PUT /api/v1/bugs/acme-hung{round} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}"
        );
        let mut stream = TcpStream::connect(server.base.trim_start_matches("http://")).unwrap();
        write!(
            stream,
            "{head}\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        tokio::time::sleep(Duration::from_millis(round / 2)).await;
        drop(stream);
        if round % 10 == 0 {
            server.put(&bug(&format!("patient{round}")), &token).expect(201).await;
        }
    }
    eventually(async || server.get("/api/v1/bugs").value(200).await["total"] == ids(&instance).len()).await;
    assert!(!server.log().contains("panicked"), "{}", server.log());
}

#[tokio::test]
async fn killing_an_import_leaves_all_of_it_or_none() {
    const SIZE: usize = 1000;
    let instance = Instance::empty().await;
    let mut cut_short = 0;
    for round in 0..ROUNDS {
        let before = ids(&instance).len();
        instance.write(
            "bugs.jsonl",
            lines(&(0..SIZE).map(|number| bug(&format!("r{round}n{number}"))).collect::<Vec<_>>()),
        );
        let mut import = instance.command("import records bugs.jsonl").spawn().unwrap();
        // The first line of progress comes from inside the transaction.
        let mut progress = BufReader::new(import.stderr.take().unwrap()).lines();
        assert_holds(&progress.next().unwrap().unwrap(), "of 1000 bugs");
        tokio::time::sleep(Duration::from_millis(round * round / 2)).await;
        import.kill().unwrap();
        let finished = import.wait().unwrap().success();
        let added = ids(&instance).len() - before;
        assert!(added == SIZE || (added == 0 && !finished), "{added} bugs after round {round}");
        cut_short += usize::from(added == 0);
    }
    assert!(cut_short > 0);
}

#[test]
fn a_disk_that_takes_no_more_gives_a_clear_error_and_loses_nothing() {
    let instance = Instance::sqlite();
    instance.import(&[bug("size")]).expect(0);
    let many = lines(&(0..2000).map(|number| bug(&format!("a{number}"))).collect::<Vec<_>>());
    let capped = format!("trap '' XFSZ; ulimit -f 400; exec {BINARY} import records -");
    Outcome::of(instance.program("sh").args(["-c", &capped]), many.as_bytes())
        .fails_with("is its disk full or read-only?");
    assert_eq!(instance.export(), [bug("size")]);
    instance.write("file", "");
    instance.run("export --data-dir file/below").fails_with("data folder");
}

#[tokio::test]
async fn a_backup_carries_everything_from_sqlite_to_the_engine_under_test() {
    let (old, new) = (Instance::sqlite(), Instance::with(&[bug("zone")]).await);
    let (old_server, token) = (old.serve("").await, old.token("editor"));
    old_server.put(&bug("size"), &token).expect(201).await;
    old_server
        .post("/api/v1/bugs/acme-size/changes")
        .bearer_auth(&token)
        .json(&json!({"action": "add-note", "text": "Ours."}))
        .expect(200)
        .await;
    old.pipe("import changelog - --provider example/acme", "## 1.5.0\n* `acme_disk`: fix `size`").expect(0);
    old.run("backup team.backup").expect(0);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&old.path("team.backup").metadata().unwrap()) & 0o777,
        0o600
    );

    let backup = std::fs::read_to_string(old.path("team.backup")).unwrap();
    new.write("team.backup", &backup);
    new.write("cut.backup", backup.trim_end().rsplit_once('\n').unwrap().0);
    let server = new.serve("").await;
    new.run("restore team.backup").fails_with("--force");
    new.run("restore cut.backup --force").fails_with("rows are missing");
    assert_eq!(new.export(), [bug("zone")]);

    new.run("restore team.backup --force").expect(0);
    assert_eq!(new.export(), old.export());
    eventually(async || column(&server.get("/api/v1/bugs").value(200).await["bugs"], "id") == ["acme-size"])
        .await;
    assert_eq!(column(&server.ask(&error("size"), None).await["fixes"], "version"), ["1.5.0"]);
    let history = server.get("/api/v1/bugs/acme-size/changes").bearer_auth(&token).value(200).await;
    assert_eq!(column(&history["changes"], "action"), ["add note", "create"]);
    server.put(&bug("tier"), &token).expect(201).await;
}
