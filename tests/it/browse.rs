//! `terrata search` and `terrata show`, and what every command does when its server is down.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn search_and_show_give_what_the_api_gives() {
    let instance = Instance::bundled().await;
    let merged = with(bug("tier"), json!({"merged_into": "acme-size"}));
    let withdrawn = with(bug("zone"), json!({"withdrawn": true, "title": "A disk \u{1b}[2J moves"}));
    instance.import(&[bug("size"), merged, withdrawn]).expect(0);
    let server = instance.serve("").await;
    let found = server.get("/api/v1/bugs?q=acme_disk&provider=acme").value(200).await;
    assert_eq!(column(&found["bugs"], "id"), ["acme-size"]);
    let record = server.get("/api/v1/bugs/acme-size").value(200).await;

    for source in [String::new(), format!("--server {}", server.base)] {
        let run = |arguments: &str, code| instance.run(&format!("{arguments} {source}")).expect(code);
        assert_eq!(run("search acme_disk --provider acme --format json", 0).json(), found);
        let page = run("search ske node pool taints --limit 2", 0).stdout;
        assert!(page.contains("stackit-602: ") && page.contains("`--offset 2` gives the next"), "{page}");
        assert_eq!(run("search xylophonists", 1).stdout, "No bug was found.\n");

        assert_eq!(run("show acme-tier --format json", 0).json(), record);
        let shown = run("show acme-size --provider-version 1.3.0", 0).stdout;
        for part in ["Fixed in 1.4.0", "1.3.0 is affected.", "Leave it out.", "but now null"] {
            assert_holds(&shown, part);
        }
        let shown = run("show acme-zone", 0).stdout;
        assert!(shown.contains("It is withdrawn") && !shown.contains('\u{1b}'), "{shown}");
        let missing = run("show acme-nothing", 1);
        assert!(missing.stdout.is_empty() && missing.stderr.contains("no bug acme-nothing"));
    }
}

#[test]
fn they_need_no_database_and_make_none() {
    let mut instance = Instance::sqlite();
    instance.bundled = true;
    assert_holds(&instance.run("search --provider stackitcloud/stackit 602").expect(0).stdout, "stackit-602");
    assert_holds(&instance.run("show stackit-602").expect(0).stdout, "Fixed in 0.35.1");
    assert!(instance.files().is_empty());
}

#[tokio::test]
async fn only_fallback_lets_a_command_do_without_its_server() {
    let instance = Instance::with(&[bug("size")]).await;
    instance.write("error.txt", error("size"));
    instance.write(".terraform.lock.hcl", lock_file("example/acme", "1.4.0"));
    let refusing = instance.serve("").await;
    for command in
        ["match error.txt", "search disk", "show acme-size", "audit .", "upgrade-check acme 1.3.0 1.4.0"]
    {
        instance.run(&format!("{command} --server {}", dead_server())).fails_with("could not be reached");
        let outcome = instance.run(&format!("{command} --server {} --fallback", dead_server())).expect(0);
        assert_holds(&(outcome.stdout + &outcome.stderr), "falls back on the bundled data");
        instance
            .run(&format!("{command} --server {} --token wrong --fallback", refusing.base))
            .fails_with("401");
    }
}
