//! Finding a bug without a whole paste: search, and a provider's page.

use serde_json::{Value, json};

use crate::support::*;

fn query(pairs: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

async fn found(server: &Server, words: &str) -> Vec<String> {
    let page = server.get(&format!("/api/v1/bugs?{}", query(&[("q", words)]))).value(200).await;
    column(&page["bugs"], "id").into_iter().map(Into::into).collect()
}

/// The line that people would copy: the longest that is not the same for every error.
fn error_line(bug: &Value) -> Option<&str> {
    let is_boilerplate = |line: &&str| {
        ["panic: runtime error", "Stack trace", "Please report", "An unexpected error was"]
            .iter()
            .any(|it| line.starts_with(it))
    };
    bug["samples"][0]
        .as_str()?
        .lines()
        .filter(|line| !line.is_empty() && !is_boilerplate(line))
        .max_by_key(|line| line.len())
}

#[tokio::test]
async fn bundled_bugs_are_found_by_what_people_type() {
    let instance = Instance::bundled().await;
    let server = instance.serve("").await;
    let issue = "https://github.com/stackitcloud/terraform-provider-stackit/issues/602";
    for words in [
        "taints of ske node pools",
        "stackit_ske_clustr taint",
        "module.a.stackit_ske_cluster.main[0] taint",
        "Stackit-602",
        "stackit#602",
        issue,
        &format!("{issue}#issuecomment-1"),
    ] {
        assert!(found(&server, words).await.iter().take(3).any(|id| id == "stackit-602"), "{words}");
    }
    assert!(found(&server, "#602").await.contains(&"stackit-602".into()));
    for words in ["???", "https://github.com/example/terraform-provider-aws/issues/1"] {
        assert_eq!(found(&server, words).await, [""; 0]);
    }

    let bugs = instance.export();
    let with_errors = bugs.iter().filter(|bug| bug["symptom"].is_null() && bug["merged_into"].is_null());
    let (mut asked, mut on_first_page) = (0, 0);
    for (bug, line) in with_errors.filter_map(|bug| Some((bug, error_line(bug)?))).step_by(4) {
        asked += 1;
        on_first_page += usize::from(found(&server, line).await.iter().any(|id| bug["id"] == **id));
    }
    println!("{on_first_page} of {asked} are on the first page for their own error line");
    assert!(asked > 300 && on_first_page * 10 >= asked * 9);

    let choice = server.get("/providers/proxmox").expect(303).await.headers()["location"].clone();
    let page = server.get(choice.to_str().unwrap()).text(200).await;
    assert!(
        ["bpg/proxmox", "telmate/proxmox"]
            .iter()
            .all(|name| select(&page, "td a").contains(&name.to_string()))
    );
    instance.run("upgrade-check proxmox 1.0 2.0").fails_with("bpg/proxmox or telmate/proxmox");
}

#[tokio::test]
async fn the_page_says_where_it_is_and_what_emptied_it() {
    let instance =
        Instance::with(&[bug("size"), bug("zone"), with(bug("tier"), json!({"withdrawn": true}))]).await;
    let server = instance.serve("").await;
    let page = server.get("/bugs?q=disks&limit=1&offset=1").text(200).await;
    assert_eq!(select(&page, "h2.eyebrow"), ["2 to 2 of 2 bugs"]);
    let page = server.get("/bugs?q=disk&fixed=false&provider=acme").text(200).await;
    assert_eq!(select(&page, ".emptied"), ["Without the filter “fixed”, there would be 2 bugs."]);
    assert_eq!(
        column(&server.get("/api/v1/bugs?withdrawn=true").value(200).await["bugs"], "id"),
        ["acme-tier"]
    );
}

#[tokio::test]
async fn a_providers_page_tells_what_is_broken_in_a_resource_at_a_version() {
    let spanning = with(
        bug("tags"),
        json!({"samples": [], "patterns": [{"kind": "inconsistent-plan", "resource_type": "acme_*"}]}),
    );
    let old = with(bug("zone"), json!({"affected": [{"fixed": "1.0.0"}]}));
    let tape = with(bug("reel"), json!({"samples": [error("reel").replace("acme_disk", "acme_tape")]}));
    let instance = Instance::with(&[bug("size"), spanning, old, tape]).await;
    let changelog = "## 1.5.0\n\nBUG FIXES:\n\n* resource/acme_disk: Fix perpetual diff in `tier`\n";
    instance.pipe("import changelog - --provider example/acme", changelog).expect(0);
    let server = instance.serve("").await;
    let show = async |resource: &str, version: &str, status| {
        server
            .get(&format!(
                "/providers/example/acme?{}",
                query(&[("resource", resource), ("version", version)])
            ))
            .text(status)
            .await
    };
    for resource in ["acme_disk", "Disk", "module.a.acme_disk.main"] {
        let page = show(resource, "v1.3", 200).await;
        assert_eq!(select(&page, ".bugs .facts span:first-child"), ["acme-size", "acme-tags"]);
        assert_eq!(select(&page, ".others .facts span:first-child"), ["acme-zone"]);
        assert_eq!(select(&page, ".fixes li"), ["1.5.0 Fixed a perpetual diff at tier"]);
    }
    assert_eq!(select(&show("acme_dsik", "", 200).await, ".unknown a"), ["acme_disk"]);
    assert_eq!(select(&show("tap", "", 200).await, "td a"), ["acme_tape"]);
    assert_holds(&show("", "latest", 422).await, "is not a version");
}
