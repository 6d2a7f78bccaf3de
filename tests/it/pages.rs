//! The pages, by their parsed HTML. `tests/browser` drives them in Chromium.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn the_answer_leads_and_keeps_leads_apart() {
    let inferred = with(bug("size"), json!({"fix": {"certainty": "inferred", "evidence": "date"}}));
    let instance = Instance::with(&[inferred]).await;
    let server = instance.serve("").await;
    let page = server
        .form("/match", &[("text", &(error("size") + &error("zone"))), ("provider_version", "1.3.0")])
        .text(200)
        .await;
    assert_eq!(
        select(&page, ".diagnostic h2"),
        ["Known bug. You run 1.3.0; fixed in 1.4.0 (inferred).", "No known bug matches this provider error."]
    );
    assert_eq!(select(&page, ".timeline li"), ["1.2.0 introduced", "you 1.3.0 affected", "1.4.0 fixed"]);
    assert_eq!(select(&page, ".known .pair pre"), ["\"hush-hush\"", "null"]);
    assert_eq!(select(&page, ".known .workaround p"), ["Leave it out."]);
    assert_eq!(select(&page, ".unknown .leads a"), ["A disk loses its size"]);
    assert!(select(&page, ".unknown .match").is_empty());
}

#[tokio::test]
async fn a_refused_paste_is_kept_in_its_form() {
    let instance = Instance::empty().await;
    let page = instance
        .serve("")
        .await
        .form("/match", &[("text", "Error: mine"), ("provider_version", "new")])
        .text(422)
        .await;
    assert_holds(&select(&page, ".notice")[0], "\"new\" is not a version");
    assert_eq!(select(&page, "#text, [name=provider_version]:not([type])"), ["Error: mine", "new"]);
}

#[tokio::test]
async fn pasted_and_stored_text_stays_text() {
    let hostile = "<script>alert(1)</script><img src=x> [a](javascript:b) `<b>`";
    let stored = with(
        bug("size"),
        json!({"title": hostile, "summary": hostile, "workarounds": [{"text": hostile}], "notes": [{"text": hostile}]}),
    );
    let instance = Instance::with(&[stored]).await;
    let server = instance.serve("").await;
    let paste = error("size").replace("hush-hush", &format!("</textarea>{hostile}"));
    for request in [
        server.form("/match", &[("text", &paste)]),
        server.get("/bugs/acme-size"),
        server.get("/bugs"),
        server.get("/providers/example/acme"),
    ] {
        let response = request.expect(200).await;
        assert_holds(response.headers()["content-security-policy"].to_str().unwrap(), "default-src 'none'");
        let page = response.text().await.unwrap();
        assert!(select(&page, "main script, main img, a[href^=javascript], code b").is_empty());
        assert_holds(&select(&page, "main")[0], "<script>alert(1)</script>");
    }
}

#[tokio::test]
async fn every_example_shows_what_its_button_promises() {
    let instance = Instance::bundled().await;
    let server = instance.serve("").await;
    let home = scraper::Html::parse_document(&server.get("/").text(200).await);
    let texts: Vec<_> = home
        .select(&scraper::Selector::parse(".examples [name=text]").unwrap())
        .map(|input| input.attr("value").unwrap().to_owned())
        .collect();
    let mut statuses = Vec::new();
    for text in texts {
        statuses.push(server.ask(&text, None).await["status"].take());
    }
    assert_eq!(json!(statuses), json!(["known", "known", "known", null, "unknown"]));
}
