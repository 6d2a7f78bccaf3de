//! Several server processes on one database.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn replicas_start_together_and_see_each_others_edits_and_revocations() {
    let instance = Instance::bundled().await;
    let (first, second) = tokio::join!(instance.serve(""), instance.serve(""));
    let token = instance.token("editor");
    first.put(&bug("size"), &token).expect(201).await;
    eventually(async || second.ask(&error("size"), None).await["matches"][0]["id"] == "acme-size").await;
    second
        .post("/api/v1/bugs/acme-size/changes")
        .bearer_auth(&token)
        .json(&json!({"action": "withdraw"}))
        .expect(200)
        .await;
    eventually(async || first.ask(&error("size"), None).await["status"] == "unknown").await;
    instance.run("token revoke editor").expect(0);
    for server in [first, second] {
        server.put(&bug("zone"), &token).expect(401).await;
    }
}

/// The open connections to the database; `None` while it is away.
type Link = Arc<Mutex<Option<Vec<TcpStream>>>>;

fn relay(target: String, link: Link) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let mut link = link.lock().unwrap();
            let Some(open) = link.as_mut() else { continue };
            let server = TcpStream::connect(&target).unwrap();
            for (from, to) in [(&client, &server), (&server, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                std::thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
            }
            open.extend([client, server]);
        }
    });
    address
}

#[tokio::test]
#[ignore = "needs TERRATA_TEST_POSTGRES_URL"]
async fn matching_outlives_the_database_and_writes_come_back_with_it() {
    let mut instance = Instance::with(&[bug("size")]).await;
    let token = instance.token("editor");
    let link: Link = Arc::new(Mutex::new(Some(Vec::new())));
    let target = reqwest::Url::parse(&instance.database_url).unwrap().socket_addrs(|| Some(5432)).unwrap()[0]
        .to_string();
    instance.database_url = instance.database_url.replace(&target, &relay(target.clone(), link.clone()));
    let server = instance.serve("").await;

    link.lock().unwrap().take().into_iter().flatten().for_each(|stream| _ = stream.shutdown(Shutdown::Both));
    server.put(&bug("zone"), &token).problem(503, "database is unavailable").await;
    assert_eq!(server.ask(&error("size"), None).await["status"], "known");
    server.get("/readyz").expect(200).await;

    *link.lock().unwrap() = Some(Vec::new());
    server.put(&bug("zone"), &token).expect(201).await;
    assert_eq!(server.ask(&error("zone"), None).await["status"], "known");
}

/// It passes nothing on for the connections that are open when `epoch` changes.
fn muffling_relay(target: String, epoch: Arc<AtomicUsize>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let (server, born) = (TcpStream::connect(&target).unwrap(), epoch.load(Relaxed));
            for (from, to) in [(&client, &server), (&server, &client)] {
                let (mut from, mut to, epoch) =
                    (from.try_clone().unwrap(), to.try_clone().unwrap(), epoch.clone());
                std::thread::spawn(move || {
                    let mut buffer = [0; 8192];
                    while let Ok(length @ 1..) = from.read(&mut buffer) {
                        _ = to.write_all(if epoch.load(Relaxed) == born { &buffer[..length] } else { &[] });
                    }
                });
            }
        }
    });
    address
}

#[tokio::test]
#[ignore = "needs TERRATA_TEST_POSTGRES_URL"]
async fn connections_that_fall_silent_are_given_up() {
    let mut instance = Instance::empty().await;
    let (direct, epoch) = (instance.database_url.clone(), Arc::new(AtomicUsize::new(0)));
    let target = reqwest::Url::parse(&direct).unwrap().socket_addrs(|| Some(5432)).unwrap()[0].to_string();
    instance.database_url = direct.replace(&target, &muffling_relay(target.clone(), epoch.clone()));
    let server = instance.serve("").await;
    epoch.fetch_add(1, Relaxed);
    instance.import(&[bug("size")]).expect(0);
    eventually(async || server.ask(&error("size"), None).await["status"] == "known").await;
}
