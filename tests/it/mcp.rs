//! MCP on the wire. `tests/clients/test_mcp.py` drives it with the official SDK.

use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::support::*;

fn call(id: u32, tool: &str, arguments: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
}

fn post(server: &Server, tool: &str, arguments: Value) -> RequestBuilder {
    server
        .post("/mcp")
        .header("accept", "application/json, text/event-stream")
        .json(&call(1, tool, arguments))
}

#[tokio::test]
async fn standard_output_holds_the_replies_and_nothing_else() {
    let instance = Instance::with(&[bug("size")]).await;
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        call(2, "match_error", json!({"text": error("size"), "provider_version": "1.3.0"})),
    ];
    let replies = instance.pipe("mcp", lines(&messages)).expect(0).rows();
    assert_eq!(replies[0]["result"]["serverInfo"]["name"], "terrata");
    assert_eq!(
        replies[1]["result"]["structuredContent"]["diagnostics"][0]["matches"][0]["verdict"],
        "affected"
    );
    assert_eq!(replies.len(), 2);
    assert_eq!(instance.run("mcp").expect(0).stdout, "");
}

#[tokio::test]
async fn an_answer_keeps_the_apis_fields_and_stays_short() {
    let instance = Instance::with(&[bug("size")]).await;
    let server = instance.serve("").await;
    let unknown: String = ('a'..='z').map(|letter| error(&format!("{letter}_part"))).collect();
    let text = format!("acme_disk.payroll: Creating...\n{unknown}{}", error("size"));
    let whole = server.post("/api/v1/match").json(&json!({"text": text})).value(200).await;
    let reply = post(&server, "match_error", json!({"text": text})).value(200).await;
    let brief = &reply["result"]["structuredContent"];
    assert_eq!((&brief["rerun"], &brief["omitted"]), (&whole["rerun"], &json!(17)));
    for field in
        ["kind", "provider", "resource_type", "path", "fingerprint", "count", "matches", "fixes", "upstream"]
    {
        assert_eq!(brief["diagnostics"][0][field], whole["diagnostics"][26][field], "{field}");
    }
    assert!(brief.to_string().len() * 4 < whole.to_string().len());
}

#[tokio::test]
async fn the_route_has_the_sites_roles_limits_and_origin_check() {
    let instance = Instance::with(&[bug("size")]).await;
    let (server, token) =
        (instance.serve("--max-body 2000000 --rate-limit 3").await, instance.token("reader"));
    let get_bug = || post(&server, "get_bug", json!({"id": "acme-size"}));
    let from_afar = || get_bug().header("x-forwarded-for", "192.0.2.1");

    from_afar().problem(401, "needs a token").await;
    get_bug().header("host", "rebound.example").header("origin", "http://rebound.example").expect(401).await;
    let response = from_afar().bearer_auth(&token).header("host", "terrata.example").expect(200).await;
    assert!(!response.headers().contains_key("mcp-session-id"));
    from_afar().bearer_auth(&token).problem(429, "too many requests").await;

    get_bug().header("origin", "https://elsewhere.example").problem(403, "another site").await;
    get_bug().header("origin", &server.base).expect(200).await;
    post(&server, "match_error", json!({"text": "x".repeat(2_000_000)}))
        .problem(413, "larger than the limit")
        .await;
    post(&server, "match_error", json!({"text": vec![0; 300_000]})).problem(413, "too many commas").await;
    server.get("/mcp").problem(405, "method").await;
    let mismatch = get_bug().header("mcp-protocol-version", "2026-07-28").value(400).await;
    assert!(mismatch["error"]["code"].is_i64(), "{mismatch}");
}

#[tokio::test]
async fn long_lists_are_cut_and_say_so() {
    let bugs: Vec<Value> = (0..35).map(|number| bug(&format!("part{number}"))).collect();
    let instance = Instance::with(&bugs).await;
    let server = instance.serve("").await;
    let call = async |tool, arguments| {
        post(&server, tool, arguments).value(200).await["result"]["structuredContent"].take()
    };
    let upgrade = json!({"provider": "acme", "from": "1.0.0", "to": "1.3.0"});
    for (more, listed, total) in [
        (json!({}), 30, 35),
        (json!({"offset": 30, "resource_types": ["acme_disk"]}), 5, 35),
        (json!({"resource_types": ["acme_zone"]}), 0, 0),
    ] {
        let report = call("check_upgrade", with(upgrade.clone(), more)).await;
        assert_eq!(
            (column(&report["findings"], "id").len(), &report["findings_total"]),
            (listed, &json!(total))
        );
    }

    let failure = |number| {
        format!(
            "acme_disk.a[{number}]: Creating...\n{}",
            error("part1").replace("payroll", &format!("a[{number}]"))
        )
    };
    let log: String = (0..900).map(failure).collect();
    let answer = call("match_error", json!({"text": log})).await;
    assert!(answer["rerun"]["omitted_addresses"] == 880 && answer.to_string().len() < 8000, "{answer}");
    let comment = instance.pipe("match --format markdown", log).expect(0).stdout;
    assert!(comment.contains("and 880 more") && comment.contains("acme-part1"), "{comment}");
}
