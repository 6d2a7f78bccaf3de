//! No small request, stalled client or failing neighbour takes the server down.

use std::io::Write;
use std::net::TcpStream;
use std::process::{Command, Stdio};

use serde_json::json;
use sqlx::Connection;

use crate::support::*;

#[tokio::test]
async fn answers_and_refusals_are_no_larger_than_they_must_be() {
    let instance = Instance::with(&[bug("size")]).await;
    let server = instance.serve("").await;
    let audit = |lock: String| server.post("/api/v1/audit").json(&json!({"lock_file": lock}));
    let lock = lock_file("example/acme", "1.3.0");
    audit(format!("{lock}a = {}!", "1*1*a[".repeat(100))).problem(422, "line 4").await;
    assert_eq!(audit(lock.repeat(3000)).text(200).await, audit(lock).text(200).await);

    let flood = "\"".repeat(2_000_000);
    for request in [
        server.post("/api/v1/match").json(&json!({"text": "a", "upstream": flood})),
        server.post("/api/v1/audit").json(&flood),
        server.form("/match", &[("text", &flood), ("provider_version", "latest")]),
        server.form("/match", &[("text", "a"), ("lock_file", &flood)]),
        server.form("/audit", &[("lock_file", &flood)]),
    ] {
        let refusal = request.send().await.unwrap();
        assert!(refusal.status().is_client_error() && refusal.bytes().await.unwrap().len() < 3_000_000);
    }
    server.form("/sign-in", &[("next", &"a".repeat(8_000_000))]).expect(413).await;

    let members: String =
        (0..3000).map(|number| format!("\"a{number}\":cty.NullVal(cty.String), ")).collect();
    let warning = format!(
        "[WARN]  Provider \"acme\" produced an unexpected new value for acme_disk.a, but we are tolerating it because it is using the legacy plugin SDK.\n\
         The following problems may be the cause of any confusing errors from downstream operations:\n\
         - .rule: was null, but now cty.ObjectVal(map[string]cty.Value{{{members}\"z\":cty.True}})\n"
    );
    let cause = &server.ask(&(warning + &error("zone")), None).await["possible_causes"][0]["sample"];
    assert!((100..2000).contains(&cause.as_str().unwrap().len()));
}

#[tokio::test]
async fn strangers_stalled_uploads_leave_room_for_a_readers_log() {
    let instance = Instance::with(&[bug("size")]).await;
    let server = instance.serve("--max-body 262144").await;
    let stall = |path: &str| {
        let mut stream = TcpStream::connect(server.base.trim_start_matches("http://")).unwrap();
        let head = format!(
            "POST {path} HTTP/1.1\r\nHost: a\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 262144\r\n\r\n"
        );
        _ = stream.write_all((head + &"a".repeat(262_143)).as_bytes());
        stream
    };
    let _held: Vec<_> = ["/sign-in", "/new"].repeat(10).into_iter().map(stall).collect();
    assert_eq!(server.ask(&error("size").repeat(900), None).await["status"], "known");
    server.form("/sign-in", &[("token", &instance.token("reader"))]).expect(303).await;
}

#[tokio::test]
async fn a_log_that_is_closed_or_never_read_fails_no_request() {
    for is_closed in [true, false] {
        let instance = Instance::with(&[bug("size")]).await;
        let mut process = instance.command("serve --listen 127.0.0.1:0").spawn().unwrap();
        let mut log = std::io::BufRead::lines(std::io::BufReader::new(process.stderr.take().unwrap()));
        let base = log.find_map(|line| {
            Some(line.unwrap().split_once("listening on ")?.1.split(' ').next()?.to_owned())
        });
        let _unread = (!is_closed).then_some(log);
        let server = Server::of(process, base.unwrap());
        // More lines than a pipe holds.
        for _ in 0..800 {
            server.get("/static/icon.svg").expect(200).await;
        }
        assert_eq!(server.ask(&error("size"), None).await["status"], "known");
    }
}

#[tokio::test]
async fn writers_that_wait_hold_up_neither_readers_nor_the_exit() {
    let instance = Instance::with(&[bug("size")]).await;
    let (mut server, token) = (instance.serve("").await, instance.token("editor"));
    let mut importer = instance.connect().await;
    let mut long_write = importer.begin().await.unwrap();
    sqlx::query("UPDATE counter SET revision = revision").execute(&mut *long_write).await.unwrap();
    for number in 0..12 {
        let save =
            server.put(&bug(&format!("a{number}")), &token).timeout(std::time::Duration::from_millis(100));
        assert!(save.send().await.is_err());
    }
    server.get("/api/v1/bugs/acme-size").bearer_auth(&token).expect(200).await;
    server.ask(&error("zone"), None).await;
    Command::new("sh")
        .args(["-c", &format!("kill {}", server.process.id())])
        .stdout(Stdio::null())
        .status()
        .unwrap();
    // The write lock is held until the server has gone, and the saves would wait longer than this does.
    for _ in 0..1000 {
        if let Some(status) = server.process.try_wait().unwrap() {
            return assert!(status.success());
        }
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
    panic!("it waited for the lock");
}

#[tokio::test]
async fn a_damaged_database_is_called_so_and_can_be_replaced() {
    let instance = Instance::sqlite();
    instance.import(&[bug("size")]).expect(0);
    instance.run("backup good").expect(0);
    instance.write("bad", "no backup");
    let whole = std::fs::read(instance.path("my data?/terrata.db")).unwrap();
    let overwritten = [&whole[..4096], &vec![0xff; whole.len() - 4096]].concat();
    for damaged in [whole[..5000].to_vec(), overwritten, vec![b'x'; 9000]] {
        instance.write("my data?/terrata.db", &damaged);
        instance.run("serve --listen 127.0.0.1:0").fails_with("the database is damaged");
        instance.run("restore --force bad").fails_with("nothing was restored");
        assert_eq!(std::fs::read(instance.path("my data?/terrata.db")).unwrap(), damaged);
        assert_holds(&instance.run("restore --force good").expect(0).stderr, "the damaged database is now");
        assert_eq!(instance.export(), [bug("size")]);
    }
}

#[tokio::test]
async fn clients_behind_a_gateway_that_adds_ports_have_their_own_rate() {
    let instance = Instance::empty().await;
    let server = instance.serve("--public --rate-limit 1 --trusted-proxy 127.0.0.1").await;
    for (client, status) in [
        ("203.0.113.1:4000", 200),
        ("[2001:db8::1]:4000", 200),
        ("203.0.113.2", 200),
        ("203.0.113.1:4001", 429),
    ] {
        server.get("/api/v1/bugs").header("x-forwarded-for", client).expect(status).await;
    }
}
