//! `audit` and `upgrade-check`.

use serde_json::{Value, json};

use crate::support::*;

pub const DISK: &str = "# A comment.\nresource \"acme_disk\" \"main\" {}\n";

async fn project() -> Instance {
    let tape = with(
        bug("zone"),
        json!({"samples": [error("zone").replace("acme_disk", "acme_tape")], "affected": [{"introduced": "1.3.0", "fixed": "1.6.0"}]}),
    );
    let instance = Instance::with(&[bug("size"), tape, with(bug("tier"), json!({"affected": []}))]).await;
    instance.write(
        "app/.terraform.lock.hcl",
        lock_file("example/acme", "1.3.0") + &lock_file("example/unheard", "1.0.0"),
    );
    instance.write("app/main.tf", DISK);
    instance
}

pub fn places(report: &Value) -> Vec<String> {
    let affected =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["verdict"] == "affected");
    let places = affected.flat_map(|finding| {
        finding["locations"]
            .as_array()
            .unwrap()
            .iter()
            .map(|at| format!("{} {}:{}", finding["id"], at["file"], at["line"]))
    });
    places.map(|place| place.replace('"', "")).collect()
}

#[tokio::test]
async fn the_google_beta_cluster_bugs_are_found_only_where_they_apply() {
    let instance = Instance::bundled().await;
    let audit = |version: &str, resource_type: &str, code: i32| {
        instance.write(".terraform.lock.hcl", lock_file("hashicorp/google-beta", version));
        instance.write("main.tf", format!("resource \"{resource_type}\" \"a\" {{\n  node_config {{}}\n}}"));
        let report = instance.run("audit . --format json").expect(code).json();
        let found =
            column(&report["findings"], "id").into_iter().zip(column(&report["findings"], "fixed_in"));
        found
            .filter(|(id, _)| ["google-12422", "google-12549"].contains(id))
            .map(|(id, fixed)| format!("{id} {fixed}"))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        audit("4.37.0", "google_container_cluster", 1),
        ["google-12422 4.39.0", "google-12549 4.39.0"]
    );
    assert!(
        audit("4.39.0", "google_container_cluster", 1).is_empty()
            && audit("4.37.0", "google_pubsub_topic", 0).is_empty()
    );

    instance.write(
        ".terraform.lock.hcl",
        lock_file("hashicorp/google", "4.37.0") + &lock_file("hashicorp/google-beta", "4.37.0"),
    );
    instance.write("gke/main.tf", "resource \"google_container_cluster\" \"a\" {}");
    for (passed, is_found) in [("google.west", false), ("google-beta", true)] {
        instance.write(
            "main.tf",
            format!("module \"a\" {{\n  source = \"./gke\"\n  providers = {{ google = {passed} }}\n}}"),
        );
        assert_eq!(instance.run("audit .").stdout.contains("google-12549"), is_found);
    }

    let upgrade =
        instance.run("upgrade-check hashicorp/google-beta 4.33.0 4.37.0 --format json").expect(1).json();
    assert_eq!(column(&upgrade["findings"], "id"), ["google-12422", "google-12549"]);
    let server = instance.serve("").await;
    assert_eq!(
        server.get("/api/v1/upgrade-check?provider=google-beta&from=4.33.0&to=4.37.0").value(200).await,
        upgrade
    );
    let page = server.get("/upgrade?provider=hashicorp/google-beta&from=4.37.0&to=4.39.0").text(200).await;
    assert_eq!(select(&page, ".fixed [data-bug^=google-12]").len(), 2);
    let page = server
        .form("/audit", &[("lock_file", &lock_file("hashicorp/google-beta", "4.37.0"))])
        .text(200)
        .await;
    assert_eq!(select(&page, ".affected > ul [data-bug^=google-12]").len(), 2);
}

#[tokio::test]
async fn modules_json_files_and_monorepos_are_followed() {
    let instance = project().await;
    let calls = "\u{feff}module \"a\" {\r\n  source = \"../modules/tape\"\r\n}\r\nmodule \"b\" { source = \"x/y/z\" }\r\nmodule \"c\" { source = \"x/y/z\" }\r\n";
    instance.write("app/modules.tofu", calls);
    let lock = lock_file("example/acme", "1.3.0") + &lock_file("example/unheard", "1.0.0");
    instance.write("app/.terraform.lock.hcl", lock.replace("terraform.io", "opentofu.org"));
    instance.write("app/modules.tf", "resource \"acme_tape\" \"replaced\" {}");
    instance.write("app/broken.tf", "\nresource \"acme_disk\" {{");
    instance.write("app/data.tf", "data \"acme_disk\" \"read\" {}\n/* resource \"acme_disk\" \"off\" {} */");
    instance.write(
        "app/.terraform/modules/modules.json",
        r#"{"Modules": [{"Key": "b", "Dir": ".terraform/modules/b"}]}"#,
    );
    instance.write("app/.terraform/modules/b/main.tf", DISK);
    instance.write(
        "modules/tape/main.tf.json",
        "{\"module\": {\"self\": {\"source\": \"./\"}},\n\"resource\": [{\"acme_tape\": {\"a\": {}}}]}",
    );
    instance.write("modules/unused/main.tf", DISK);
    instance.write(
        "newer/.terraform.lock.hcl",
        lock_file("example/acme", "1.4.0").replace("terraform.io", "opentofu.org"),
    );
    instance.write("newer/terragrunt.hcl", "terraform {\n  source = \"../modules//disk\"\n}");
    instance.write("modules/disk/main.tf", DISK);

    let report = instance.run("audit . --format json").expect(1).json();
    assert_eq!(
        places(&report),
        [
            "acme-size app/main.tf:2",
            "acme-size app/.terraform/modules/b/main.tf:2",
            "acme-zone modules/tape/main.tf.json:2"
        ]
    );
    assert_eq!(
        (&report["roots"], &report["not_covered"]),
        (&json!(["app", "newer"]), &json!(["example/unheard"]))
    );
    assert_eq!(column(&report["recommendations"], "to"), ["1.6.0"]);
    insta::assert_snapshot!(instance.run("audit .").stdout);
}

#[tokio::test]
async fn a_plan_a_base_and_an_ignore_file_narrow_the_findings() {
    let instance = project().await;
    let plan = |action: &str| {
        json!({"resource_changes": [{"mode": "managed", "type": "acme_disk", "name": "main", "change": {"actions": [action]}}]}).to_string()
    };
    for (action, code) in [("update", 1), ("no-op", 0)] {
        instance.write("plan.json", plan(action));
        instance.run("audit app --plan plan.json").expect(code);
    }
    for (version, code) in [("1.1.0", 1), ("1.2.0", 0)] {
        instance.write("old.lock.hcl", lock_file("example/acme", version));
        instance.run("audit app --base old.lock.hcl").expect(code);
    }
    let fixes = instance.run("upgrade-check example/acme 1.3.0 2.0.0 app --format json").expect(0).json();
    assert_eq!(column(&fixes["upgrades"][0]["fixes"], "id"), ["acme-size"]);
    for (until, code, said) in [
        ("2999-01-01", 0, "acme-size: We never set it. (until 2999-01-01)"),
        ("\"2020-01-01\"", 1, "expired on 2020-01-01"),
    ] {
        instance.write(
            "app/.terrata-ignore.toml",
            format!("[[ignore]]\nid = \"acme-size\"\nreason = \"We never set it.\"\nuntil = {until}"),
        );
        assert_holds(&instance.run("audit app").expect(code).stdout, said);
    }
    instance.write("app/.terrata-ignore.toml", "[[ignore]]\nid = \"acme-size\"");
    instance.run("audit app").fails_with("reason");
}

#[tokio::test]
async fn other_formats_and_a_server_tell_the_same() {
    let instance = project().await;
    let sarif = instance.run("audit app --format sarif").expect(1).json();
    let [result] = &sarif["runs"][0]["results"].as_array().unwrap()[..] else { panic!("{sarif}") };
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "app/main.tf"}, "region": {"startLine": 2, "startColumn": 1, "endLine": 3, "endColumn": 1}})
    );
    assert!(result["partialFingerprints"]["primaryLocationLineHash"].is_string());
    instance.write(".git/HEAD", "");
    let from_inside =
        Outcome::of(instance.command("audit --format sarif").current_dir(instance.path("app")), b"");
    assert_eq!(from_inside.json()["runs"][0]["results"][0]["locations"], result["locations"]);
    assert_holds(
        &instance.run("audit app --format markdown").expect(1).stdout,
        "**acme-size: A disk loses its size**",
    );
    let (server, token) = (instance.serve("").await, instance.token("reader"));
    let remote = instance.run(&format!(
        "audit app --format json --server {} --token {token} --data-dir none --database-url=",
        server.base
    ));
    assert_eq!(remote.expect(1).json(), instance.run("audit app --format json").json());
}

#[tokio::test]
async fn a_missing_or_broken_lock_file_is_never_clean() {
    let instance = project().await;
    instance.write("bare/main.tf", DISK);
    let unversioned = instance.run("audit bare").expect(2);
    assert_holds(&unversioned.stderr, "no .terraform.lock.hcl in or under bare");
    assert!(unversioned.stdout.starts_with("Nothing was checked."));
    instance.run("audit bare --strict").expect(3);
    instance.run("audit nowhere").fails_with("nowhere");
    instance.run("audit app --plan app/main.tf").fails_with("terraform show -json");
    instance.write("bare/.terraform.lock.hcl", "");
    instance.run("audit bare").fails_with("there is no provider block");
    instance.write("bare/.terraform.lock.hcl", lock_file("example/other", "1.0.0"));
    assert_holds(&instance.run("audit bare").stdout, "acme is used, but not in the lock file");
    instance.write("bare/.terraform.lock.hcl", "# ok\n<<<<<<< HEAD\n");
    instance.run("audit .").fails_with("bare/.terraform.lock.hcl: line 2");
}
