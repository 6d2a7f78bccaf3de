//! Each limit holds, in a process whose memory and processor time are capped.

use std::io::Write;
use std::net::TcpStream;

use serde_json::Value;

use crate::support::*;

/// Work that grew with the square of these inputs would pass the cap on time by far.
fn capped(instance: &Instance, arguments: &str) -> std::process::Command {
    let mut command = instance.program("sh");
    command.args(["-c", &format!("ulimit -d 2000000; ulimit -t 100; exec {BINARY} {arguments}")]);
    command
}

fn answer(instance: &Instance, paste: &str) -> Value {
    let outcome = Outcome::of(&mut capped(instance, "match --format json"), paste.as_bytes());
    assert!(outcome.code == 0 || outcome.code == 1, "{}: {}", outcome.code, outcome.stderr);
    outcome.json()
}

#[tokio::test]
async fn deep_huge_and_unclosed_values_still_match() {
    let instance = Instance::with(&[bug("size")]).await;
    let value = |value: String| {
        inconsistent("example/acme", "acme_disk.a", &format!(".size: was {value}, but now null"))
    };
    for paste in [
        value("cty.ListVal([]cty.Value{".repeat(50_000)),
        value(format!("cty.StringVal(\"{}\")", "x ".repeat(1_000_000))),
        value("cty.StringVal(\"x".into()).repeat(5000),
        value("cty.NullVal(((((".into()).repeat(5000).replace('\n', " "),
        format!("{}\n{}", "Error: [\"({".repeat(100_000), error("size")),
    ] {
        let answer = answer(&instance, &paste);
        let found = answer["diagnostics"].as_array().unwrap().last().unwrap();
        assert!(found["matches"][0]["id"] == "acme-size" && found["status"] == "known", "{found}");
    }
    instance.write("deep/.terraform.lock.hcl", lock_file("example/acme", "1.3.0"));
    instance.write("deep/deep.tf", format!("a = {}", "[".repeat(100_000)));
    instance.write("deep/main.tf", "resource \"acme_disk\" \"a\" {}");
    assert_holds(
        &Outcome::of(&mut capped(&instance, "audit deep"), b"").expect(1).stdout,
        "deep/deep.tf: line 1",
    );
}

#[tokio::test]
async fn errors_past_the_hundredth_are_counted() {
    let instance = Instance::empty().await;
    let answer = answer(&instance, &(0..3000).map(|number| error(&format!("a{number}"))).collect::<String>());
    assert_eq!(
        (answer["diagnostics"].as_array().unwrap().len(), answer["omitted"].as_u64()),
        (100, Some(2900))
    );
    assert_holds(answer["warnings"][0].as_str().unwrap(), "2900 more");
}

#[tokio::test]
async fn an_oversized_body_is_pointed_to_the_cli() {
    let instance = Instance::with(&[bug("size")]).await;
    let server = instance.start(capped(&instance, "serve --listen 127.0.0.1:0")).await;
    let log = |size: usize| "a line of a log\n".repeat(size / 16) + &error("size");
    server.post("/api/v1/match").body(log(8 << 20)).problem(413, "terrata match FILE").await;
    assert_holds(&server.form("/match", &[("text", &log(8 << 20))]).text(413).await, "terrata match FILE");
    assert_eq!(
        server.post("/api/v1/match").body(log(7 << 20)).value(200).await["diagnostics"][0]["status"],
        "known"
    );
    assert_eq!(answer(&instance, &log(20 << 20))["diagnostics"][0]["status"], "known");
}

#[tokio::test]
async fn slow_large_uploads_are_shed_while_small_requests_go_on() {
    let instance = Instance::with(&[bug("size")]).await;
    let server = instance.serve("--max-body 131072").await;
    let stall = || {
        let mut stream = TcpStream::connect(server.base.trim_start_matches("http://")).unwrap();
        write!(
            stream,
            "POST /api/v1/match HTTP/1.1\r\nhost: localhost\r\ncontent-length: 131072\r\n\r\n{}",
            "x".repeat(40_000)
        )
        .unwrap();
        stream
    };
    let large = async || server.post("/api/v1/match").body("x".repeat(120_000)).send().await.unwrap();
    let stalled: Vec<_> = (0..64).map(|_| stall()).collect();
    eventually(async || large().await.headers().contains_key("retry-after")).await;
    assert_eq!(server.ask(&error("size"), None).await["status"], "known");
    drop(stalled);
    eventually(async || large().await.status() == 200).await;
}

#[tokio::test]
async fn each_remote_client_has_its_own_rate() {
    let instance = Instance::empty().await;
    let server = instance.serve("--public --rate-limit 1 --trusted-proxy 127.0.0.1").await;
    let from = |chain: &str| server.get("/api/v1/bugs").header("x-forwarded-for", chain);
    from("203.0.113.1").expect(200).await;
    assert!(from("198.51.100.7, 203.0.113.1").expect(429).await.headers().contains_key("retry-after"));
    from("203.0.113.2").expect(200).await;
    for _ in 0..3 {
        server.get("/api/v1/bugs").expect(200).await;
    }
}

#[tokio::test]
async fn no_shape_of_paste_is_slow_and_none_hides_an_error_in_silence() {
    let instance = Instance::with(&[bug("size")]).await;
    let in_unit = |unit: usize| -> String {
        let name: String = unit.to_string().bytes().map(|digit| char::from(digit + 49)).collect();
        error("size")
            .lines()
            .map(|line| format!("12:00:01.000 STDERR [live/z{name}] terraform: │ {line}\n"))
            .collect()
    };
    let units = answer(&instance, &(0..3000).map(|number| in_unit(number % 300)).collect::<String>());
    assert_eq!(
        (&units["diagnostics"][0]["count"], &units["warnings"]),
        (&300.into(), &serde_json::json!([]))
    );
    for flood in [
        "Error: a\n".repeat(150_000),
        format!("Error: a {}\n", "│".repeat(500_000)),
        format!("{{\"msg\":\"Error: a\",\"b\":[{}0]}}\n", "[0],".repeat(1_000_000)),
        format!("Error: {} convert the value\n{}", "c".repeat(500_000), "Path: a\nError: x\n".repeat(30_000)),
        format!("{}{}\n", "x ".repeat(500), ": Creating...".repeat(76)).repeat(500),
    ] {
        let answer = answer(&instance, &(flood + "\n" + &error("size"))).to_string();
        assert!(answer.contains("acme-size") || answer.contains("too dense to read"), "{answer}");
    }
}
