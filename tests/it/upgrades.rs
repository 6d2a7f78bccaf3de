//! What is said of an upgrade, alike in the terminal, the API and the page.

use serde_json::{Value, json};

use crate::support::*;

fn ranged(attribute: &str, changes: Value) -> Value {
    with(with(bug(attribute), json!({"affected": [], "state": "closed"})), changes)
}

fn check(instance: &Instance, arguments: &str, code: i32) -> Value {
    instance.run(&format!("upgrade-check example/acme {arguments} --format json")).expect(code).json()
}

#[tokio::test]
async fn every_bug_that_starts_in_the_range_is_named() {
    let instance = Instance::with(&[
        ranged("open", json!({"affected": [{"introduced": "2.1.0"}], "state": "open"})),
        ranged("around", json!({"seen_in": ["2.0.0", "3.0.0"]})),
        ranged("seen", json!({"seen_in": ["2.2.0"]})),
        ranged("ancient", json!({"seen_in": ["0.1.3"]})),
        ranged("older", json!({"seen_in": ["1.4.0"]})),
    ])
    .await;
    let report = check(&instance, "1.5.0 2.5.0", 1);
    assert_eq!(column(&report["findings"], "id"), ["acme-around", "acme-open", "acme-seen"]);
    assert_eq!(column(&report["findings"], "verdict"), ["affected", "affected", "possibly-affected"]);
    assert_holds(&instance.run("upgrade-check example/acme 1.5.0 2.5.0").stdout, "Another major version");
    let possible = instance.run("upgrade-check example/acme 2.1.0 2.5.0").expect(0).stdout;
    assert!(
        possible.starts_with("This change may walk into 1 known bug.") && possible.contains("acme-seen"),
        "{possible}"
    );

    check(&instance, "3.1.0 2.2.0", 0);

    let same = check(&instance, "2.5.0 2.5", 0);
    assert_eq!(same["findings"], json!([]));
    assert_eq!(
        column(&same["present"], "id"),
        ["acme-around", "acme-open", "acme-seen", "acme-older", "acme-ancient"]
    );
    let server = instance.serve("").await;
    let page = server.get("/upgrade?provider=acme&from=2.5.0&to=2.5.0").text(200).await;
    assert_eq!(select(&page, ".present [data-bug]").len(), 2);
    let lock = lock_file("example/acme", "2.5.0");
    let unchanged =
        server.post("/api/v1/audit").json(&json!({"lock_file": lock, "base": lock})).value(200).await;
    assert_eq!((&unchanged["findings"], column(&unchanged["present"], "id").len()), (&json!([]), 5));
}

#[tokio::test]
async fn the_nearest_version_that_walks_into_nothing_is_recommended() {
    let instance = Instance::with(&[
        bug("size"),
        ranged("zone", json!({"affected": [{"introduced": "1.4.0", "fixed": "1.6.0"}]})),
    ])
    .await;
    let advice = "1.3.0 to 1.6.0 clears 1 bug and walks into none that is known. 1.4.0 clears as many, but walks into acme-zone";
    let page = instance.serve("").await.get("/upgrade?provider=acme&from=1.1.0&to=1.3.0").text(200).await;
    assert_holds(&select(&page, ".recommended li")[0], advice);
    instance
        .import(&[ranged("tier", json!({"affected": [{"introduced": "1.5.0"}], "state": "open"}))])
        .expect(0);
    let advice = &check(&instance, "1.1.0 1.3.0", 1)["recommendations"][0];
    assert_eq!((&advice["to"], &advice["walks_into"]), (&json!("1.4.0"), &json!(["acme-zone"])));
}

#[tokio::test]
async fn a_bug_below_an_undeclared_block_does_not_fail_the_run() {
    let nested = with(bug("days"), json!({"samples": [error("backup[0].days")]}));
    let instance = Instance::with(&[nested]).await;
    instance.write(".terraform.lock.hcl", lock_file("example/acme", "1.3.0"));
    let audit = |body: &str, code| {
        instance.write("main.tf", format!("resource \"acme_disk\" \"a\" {{\n{body}\n}}"));
        instance.run("audit . --format json").expect(code).json()
    };
    assert_eq!(column(&audit("", 0)["not_reached"], "id"), ["acme-days"]);
    for (body, setting) in
        [("backup {}", "not-set"), ("backup { days = 1 }", "set"), ("backup = var.a", "unknown")]
    {
        assert_eq!(column(&audit(body, 1)["findings"], "setting"), [setting]);
    }
    instance.import(&[bug("backup")]).expect(0);
    assert_eq!(column(&audit("", 1)["findings"], "id"), ["acme-backup"]);
}

#[tokio::test]
async fn releases_tell_what_is_fixed_and_where_the_data_ends() {
    let instance = Instance::with(&[bug("size")]).await;
    let entry = |version: &str, text: &str| format!("## {version}\n\nBUG FIXES:\n\n* resource/{text}\n\n");
    let changelog = [
        entry("1.9.0", "acme_disk: Fix a crash in `late`"),
        entry("1.6.1", "acme_disk: Fix a crash when `zone` is empty"),
        entry("1.6.0", "acme_tape: Fix a crash"),
        entry("1.5.0", "acme_disk: Fix perpetual diff in `tier`"),
    ];
    instance.pipe("import changelog - --provider example/acme", changelog.concat()).expect(0);
    instance.write("app/main.tf", "resource \"acme_disk\" \"a\" {}");
    let report = check(&instance, "1.4.0 1.6.0 app --strict", 0);
    let texts = |list: &str| column(&report["upgrades"][0][list]["fixes"], "text");
    assert_eq!(texts("release_fixes"), ["Fixed a perpetual diff at `tier`"]);
    assert_eq!(texts("later_fixes"), ["Fixed a plugin crash at `zone`"]);
    let server = instance.serve("").await;
    assert_eq!(check(&instance, &format!("1.4.0 1.6.0 app --server {}", server.base), 0), report);

    let too_new = instance.run("upgrade-check example/acme 1.4.0 1.10.0 --strict").expect(3).stdout;
    assert!(
        too_new.starts_with("Not everything could be checked") && too_new.contains("ends at 1.9.0"),
        "{too_new}"
    );
    instance.run("upgrade-check example/acme 1.4.0 1.10.0").expect(0);
    instance.run("upgrade-check example/unheard 1.0.0 2.0.0 --strict").expect(3);
    instance.run("upgrade-check example/acme 1.1.0 1.3.0 --strict").expect(1);
    assert_eq!(select(&server.get("/sources").text(200).await, ".reach td")[..2], ["example/acme", "1.9.0"]);
}

#[tokio::test]
async fn a_bug_in_the_providers_set_up_fails_a_root_only_if_a_release_brought_it() {
    let sample = "Error: the reply of the token service was malformed\n\n  with provider[\"registry.terraform.io/example/acme\"],\n";
    let instance =
        Instance::with(&[ranged("token", json!({"samples": [sample], "seen_in": ["1.0.0", "2.0.0"]}))]).await;
    instance.write(".terraform.lock.hcl", lock_file("example/acme", "1.3.0"));
    instance.write("main.tf", "resource \"acme_disk\" \"a\" {}");
    assert_eq!(
        column(&instance.run("audit . --format json").expect(0).json()["unconfirmed"], "doubt"),
        ["provider-settings"]
    );
    instance.import(&[with(bug("token"), json!({"samples": [sample]}))]).expect(0);
    instance.run("audit .").expect(1);
}
