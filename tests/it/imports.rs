//! `import records`, `import changelog` and `export`.

use serde_json::{Value, json};

use crate::support::*;

fn fixes(outcome: &Outcome) -> Vec<String> {
    outcome
        .rows()
        .iter()
        .map(|fix| {
            format!(
                "{} {} {} {} {}",
                fix["version"], fix["kind"], fix["resource_types"], fix["attributes"], fix["refs"]
            )
            .replace('"', "")
        })
        .collect()
}

#[tokio::test]
async fn records_round_trip_and_a_second_import_changes_nothing() {
    let rich = with(
        bug("zone"),
        json!({"seen_in": ["1.3"], "opened": "2026-01-02", "summary": "nul \0 é", "team": {"owner": "storage"}}),
    );
    let instance = Instance::empty().await;
    assert_holds(
        &instance.pipe("import records - --dry-run", lines(&[bug("size")])).expect(0).stderr,
        "1 added",
    );
    assert!(instance.export().is_empty());
    let windows = format!("\u{feff}{}\r\n", lines(&[bug("size"), rich.clone()]).replace('\n', "\r\n"));
    assert_holds(
        &instance.pipe("import records -", windows).expect(0).stderr,
        "line 2 (acme-zone): the field `team` is not known",
    );
    assert_eq!(instance.export(), [bug("size"), rich]);
    assert_holds(&instance.import(&instance.export()).expect(0).stderr, "0 added, 0 changed, 2 unchanged");
}

#[tokio::test]
async fn a_record_that_is_not_utf8_is_named() {
    let record = lines(&[with(bug("size"), json!({"title": "Größe"}))]);
    let latin_1: Vec<u8> = record.chars().map(|character| character as u8).collect();
    let outcome = Instance::empty().await.pipe("import records -", latin_1).expect(0);
    assert_holds(&outcome.stderr, "line 1 (acme-size): a character was lost");
}

#[tokio::test]
async fn a_bad_line_is_named_and_nothing_is_imported() {
    let instance = Instance::empty().await;
    for (fault, message) in [
        (json!({"seen_in": ["soon"]}), "\"soon\" is not a version"),
        (json!({"id": "acme-size"}), "the id acme-size is already used on line 1"),
        (json!({"id": "../x"}), "\"../x\" is not a bug id"),
        (json!({"url": "javascript:x"}), "the link"),
        (json!({"samples": []}), "a bug needs a sample"),
    ] {
        instance.import(&[bug("size"), with(bug("zone"), fault)]).fails_with(&format!("line 2: {message}"));
    }
    instance.pipe("import records -", format!("{}\n{{\"id\":", bug("size"))).fails_with("line 2");
    assert!(instance.export().is_empty());
}

#[tokio::test]
async fn a_running_server_shows_an_import() {
    let instance = Instance::empty().await;
    let server = instance.serve("").await;
    instance.import(&(0..300).map(|number| bug(&format!("a{number}"))).collect::<Vec<_>>()).expect(0);
    eventually(async || server.get("/api/v1/bugs?q=disk").value(200).await["total"] == 300).await;
    assert_eq!(server.ask(&error("a299"), None).await["matches"][0]["id"], "acme-a299");
}

const CHANGELOG: &str = "\
## 2.1.0 (Unreleased)
BUG FIXES:
* resource/acme_disk: Fix a panic that is not released yet (#99)

## [v2.0.0](https://example.com/compare) (2026-07-03). Tested on Terraform 1.15.6
### Features
* dns: added resource identity support for `acme_zone` (#50)
* `acme_pod` - new `crash_loop_back_off` block
### 🐛 Bug Fixes
* **dns_record:** nil pointer panic ([cf8099b](https://example.com/commit/cf8099b))
* **docs:** fix a crash in the example
* `acme_log` - a state migration to work around the id casing (GH-41)

# 1.5.0
BUG FIXES:
-   resource/acme_disk, resource/acme_tape: Prevent an inconsistent result when `size` is
    unset, as `acme_zone` does ([#31](https://github.com/example/terraform-provider-acme/issues/31))
* `acme_disk`
  * fix a Value Conversion Error panic in `mounts.0.path`

## Release v1.4.0 (2026-01-01)
* [acme_disk] Fix \"Root resource was present, but now absent\" by @someone in https://github.com/example/terraform-provider-acme/pull/22
**Closed issues:**
- Segmentation fault on start [\\#20](https://example.com/20)
";

#[tokio::test]
async fn changelog_dialects_become_fixes_and_then_leads() {
    let instance = Instance::empty().await;
    instance.write("CHANGELOG.md", CHANGELOG);
    let import = "import changelog CHANGELOG.md --provider example/acme";
    let dry = instance.run(&format!("{import} --dry-run")).expect(0);
    assert_eq!(dry.rows()[0]["line"], 10);
    let expected = [
        "2.0.0 plugin-crash [acme_dns_record] [] []",
        "2.0.0 null [acme_log] [] [41]",
        "1.5.0 inconsistent-result [acme_disk,acme_tape] [size] [31]",
        "1.5.0 value-conversion [acme_disk] [mounts.path] []",
        "1.4.0 inconsistent-result [acme_disk] [] [22]",
    ];
    assert_eq!(fixes(&dry), expected);
    assert_holds(&instance.run(import).expect(0).stderr, "5 added");
    assert_holds(&instance.run(import).expect(0).stderr, "0 added, 0 changed, 5 unchanged");

    let leads = |version: &str| {
        instance
            .pipe(&format!("match --format json --provider-version {version}"), error("size"))
            .expect(1)
            .json()["diagnostics"][0]["fixes"]
            .take()
    };
    assert_eq!(column(&leads("1.3.0"), "version"), ["1.5.0", "1.4.0"]);
    assert_eq!(
        column(&leads("1.4.0"), "url"),
        ["https://github.com/example/terraform-provider-acme/issues/31"]
    );
    let page = instance.serve("").await.get("/providers/example/acme?resource=acme_tape").text(200).await;
    assert_eq!(select(&page, ".fixes li"), ["1.5.0 Fixed an inconsistent result after apply at size"]);
    instance.pipe("import changelog - --provider example/acme", "Hello").fails_with("not a changelog");
}

#[tokio::test]
async fn the_bundled_data_can_be_left_out_and_its_fixes_all_parse() {
    let mut instance = Instance::bundled().await;
    assert!(instance.export().iter().any(|bug: &Value| bug["id"] == "lxd-546"));
    instance.run("export --fixes fixes").expect(0);
    let read = |folder| {
        std::fs::read_dir(folder)
            .unwrap()
            .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap().lines().count())
            .sum::<usize>()
    };
    assert!(
        read(instance.path("fixes")) == read(project_file("seed-data/fixes"))
            && read(instance.path("fixes")) > 10_000
    );
    instance.bundled = false;
    assert!(instance.export().is_empty());
}
