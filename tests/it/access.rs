//! Who may do what.

use reqwest::Method;

use crate::support::*;

/// Every route, with the least role that may use it: 0 anyone, 1 reader, 2 editor, 3 admin.
const ROUTES: &[(usize, &str)] = &[
    (
        0,
        "GET /healthz, GET /readyz, GET /sign-in, POST /sign-out, GET /static/terrata.css, GET /static/terrata.js, GET /static/icon.svg",
    ),
    (
        1,
        "GET /, GET /match, POST /match, GET /bugs, GET /bugs/{id}, GET /providers, GET /providers/{name}, GET /providers/{namespace}/{name}, GET /upgrade",
    ),
    (
        1,
        "GET /audit, POST /audit, GET /sources, GET /metrics, GET /api/v1/openapi.json, POST /api/v1/match, GET /api/v1/bugs",
    ),
    (
        1,
        "GET /api/v1/bugs/{id}, GET /api/v1/providers/{namespace}/{type}, GET /api/v1/upgrade-check, POST /api/v1/audit",
    ),
    (
        2,
        "GET /new, POST /new, POST /new/save, POST /new/keep, GET /bugs/{id}/edit, POST /bugs/{id}/edit, GET /bugs/{id}/changes, POST /bugs/{id}/changes, GET /inbox, POST /inbox, GET /bugs/{id}/merge",
    ),
    (
        2,
        "PUT /api/v1/bugs/{id}, GET /api/v1/bugs/{id}/changes, POST /api/v1/bugs/{id}/changes, POST /api/v1/drafts, GET /api/v1/inbox, POST /api/v1/inbox/{fingerprint}",
    ),
    (
        3,
        "GET /admin, POST /admin/tokens, GET /admin/revoke, POST /admin/revoke, POST /admin/purge, POST /api/v1/purges",
    ),
];

fn routes() -> impl Iterator<Item = (usize, &'static str, &'static str)> {
    ROUTES.iter().flat_map(|(needed, list)| {
        list.split(", ")
            .filter_map(|route| route.split_once(' '))
            .map(|(method, path)| (*needed, method, path))
    })
}

async fn sign_in(server: &Server, token: &str) -> String {
    let response =
        server.form("/sign-in", &[("token", token), ("next", "//elsewhere.example")]).expect(303).await;
    assert_eq!(response.headers()["location"], "/");
    let cookie = response.headers()["set-cookie"].to_str().unwrap();
    assert_holds(cookie, "HttpOnly; SameSite=Lax");
    cookie.split(';').next().unwrap().into()
}

#[tokio::test]
async fn every_route_with_every_role() {
    let instance = Instance::with(&[bug("size")]).await;
    let tokens =
        [None, Some(instance.token("reader")), Some(instance.token("editor")), Some(instance.token("admin"))];
    let (private, public) = tokio::join!(instance.serve(""), instance.serve("--public"));
    for (server, is_remote, anyone_reads) in
        [(&private, true, false), (&private, false, true), (&public, true, true)]
    {
        for ((needed, method, path), (role, token)) in
            routes().flat_map(|route| tokens.iter().enumerate().map(move |role| (route, role)))
        {
            let path = path
                .replace("{id}", "acme-size")
                .replace("{namespace}", "example")
                .replace("{name}", "acme")
                .replace("{type}", "acme");
            let request = server.request(Method::from_bytes(method.as_bytes()).unwrap(), &path);
            let request = token.iter().fold(request, |request, token| request.bearer_auth(token));
            let request = if is_remote { request.header("x-forwarded-for", "203.0.113.9") } else { request };
            let status = request.send().await.unwrap().status().as_u16();
            let refusal = if role == 0 { 401 } else { 403 };
            let is_allowed = role.max(usize::from(anyone_reads)) >= needed;
            assert!(
                if is_allowed { ![401, 403, 404, 405, 500].contains(&status) } else { status == refusal },
                "{method} {path} as {role}: {status}"
            );
        }
    }
}

#[test]
fn no_route_is_missing_from_that_walk() {
    let files = walkdir::WalkDir::new(project_file("src/web"))
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let source: String = files.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect();
    let declared: Vec<_> = regex::Regex::new(r#"(?:\.route\(\s*|path = )"(/[^"]*)""#)
        .unwrap()
        .captures_iter(&source)
        .map(|found| found[1].to_owned())
        .collect();
    assert!(declared.len() > 30);
    assert_eq!(declared.iter().find(|path| !routes().any(|(.., walked)| walked == *path)), None);
}

#[tokio::test]
async fn only_a_direct_local_request_reads_without_a_token() {
    let instance = Instance::empty().await;
    let server = instance.serve("").await;
    server.get("/").header("host", "localhost:1").expect(200).await;
    for (name, value) in [
        ("host", "rebound.example"),
        ("forwarded", "for=127.0.0.1"),
        ("x-real-ip", "127.0.0.1"),
        ("authorization", "Bearer wrong"),
    ] {
        server.get("/api/v1/bugs").header(name, value).problem(401, "token").await;
    }
}

#[tokio::test]
async fn tokens_are_shown_once_and_end_with_their_sessions() {
    let instance = Instance::empty().await;
    let server = instance.serve("").await;
    let admin = sign_in(&server, &instance.token("admin")).await;
    let page = server
        .form("/admin/tokens", &[("name", "ci"), ("role", "editor")])
        .header("cookie", &admin)
        .text(200)
        .await;
    let token = select(&page, ".snippet code").remove(0);
    let editor = sign_in(&server, &token).await;
    server.get("/inbox").header("cookie", &editor).expect(200).await;
    let kept = instance.stored()
        + &instance.run("token list").stdout
        + &server.get("/admin").header("cookie", &admin).text(200).await;
    assert!(
        kept.contains("ci\teditor")
            && !kept.contains(&token)
            && !kept.contains(editor.split('=').nth(1).unwrap())
    );
    instance.run("token create ci --role reader").fails_with("already a token named ci");

    server.form("/admin/revoke", &[("name", "ci")]).header("cookie", &admin).expect(200).await;
    server.get("/inbox").header("cookie", &editor).expect(401).await;
    server.form("/sign-in", &[("token", &token)]).expect(401).await;
    server.form("/sign-out", &[]).header("cookie", &admin).expect(303).await;
    server.get("/admin").header("cookie", &admin).expect(401).await;
}

#[tokio::test]
async fn forms_from_other_sites_are_refused_but_pastes_are_not() {
    let instance = Instance::with(&[bug("size")]).await;
    let server = instance.serve("").await;
    let cookie = sign_in(&server, &instance.token("editor")).await;
    let withdraw =
        || server.form("/bugs/acme-size/changes", &[("action", "withdraw")]).header("cookie", &cookie);
    for (name, value) in [
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("origin", "https://elsewhere.example"),
        ("origin", "null"),
    ] {
        withdraw().header(name, value).expect(403).await;
        server.form("/match", &[("text", "Error: x")]).header(name, value).expect(200).await;
    }
    server.post("/api/v1/bugs/acme-size/changes").header("cookie", &cookie).body("{}").expect(401).await;
    assert_eq!(instance.export(), [bug("size")]);
    withdraw().header("origin", &server.base).expect(303).await;
    let proxied = |origin| withdraw().header("x-forwarded-host", "terrata.example").header("origin", origin);
    proxied("http://terrata.example").expect(303).await;
    proxied("http://elsewhere.example").expect(403).await;
}

#[tokio::test]
async fn every_response_has_its_security_headers_and_a_plain_request_id() {
    let instance = Instance::empty().await;
    let server = instance.serve("").await;
    for (path, status, id, is_kept) in [("/", 200, "ours-1", true), ("/nowhere", 404, "two words", false)] {
        let response = server.get(path).header("x-request-id", id).expect(status).await;
        let header = |name: &str| response.headers()[name].to_str().unwrap();
        assert_holds(header("content-security-policy"), "default-src 'none'");
        assert_eq!((header("x-content-type-options"), header("referrer-policy")), ("nosniff", "same-origin"));
        assert_eq!(header("x-request-id") == id, is_kept);
        eventually(async || server.log().contains(header("x-request-id"))).await;
    }
}

#[tokio::test]
async fn a_proxys_headers_are_believed_only_from_its_address() {
    let instance = Instance::with(&[bug("size")]).await;
    let (trusting, other) = tokio::join!(
        instance.serve("--trusted-proxy 127.0.0.1 --group-role platform=editor"),
        instance.serve("--trusted-proxy 192.0.2.0/24 --group-role platform=editor")
    );
    let note = |server: &Server, groups: &str| {
        let request =
            server.form("/bugs/acme-size/changes", &[("action", "add-note"), ("text", "Seen here.")]);
        request
            .header("x-forwarded-for", "203.0.113.9")
            .header("x-forwarded-user", "sso-user")
            .header("x-forwarded-groups", groups)
    };
    note(&other, "platform").expect(401).await;
    note(&trusting, "sales").expect(403).await;
    note(&trusting, "sales, platform").expect(303).await;
    trusting.get("/").header("x-forwarded-for", "203.0.113.9").expect(401).await;
    assert_eq!(instance.export()[0]["notes"][0]["author"], "sso-user");
}
