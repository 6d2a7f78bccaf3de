//! Plans: the diff that never goes away, and the replacement that nobody asked for.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::github_mock::{GitHub, Repository, issue};
use crate::support::*;

const RESPELT: &str = r#"~ zone = "Hush-A" -> "hush-a" # forces replacement"#;

fn plan(name: &str, line: &str) -> String {
    let is_replaced = line.contains("forces replacement");
    let (heading, mark) =
        if is_replaced { ("must be replaced", "-/+") } else { ("will be updated in-place", "  ~") };
    format!(
        "  # acme_disk.{name} {heading}\n{mark} resource \"acme_disk\" \"{name}\" {{\n      {line}\n    }}\n\n"
    )
}

fn plan_bug() -> Value {
    with(bug("zone"), json!({"samples": [plan("example", RESPELT)], "symptom": "forced-replacement"}))
}

fn changes(instance: &Instance, flags: &str, paste: &str) -> Vec<Value> {
    let answer = instance.pipe(&format!("match --format json {flags}"), paste).expect(1).json();
    assert_eq!(answer["diagnostics"], json!([]));
    answer["changes"].as_array().unwrap().clone()
}

#[tokio::test]
async fn a_replacement_comes_first_and_is_matched_on_a_condition() {
    let instance = Instance::with(&[plan_bug()]).await;
    let paste = plan("a", "~ size = 1 -> 2") + &plan("b", RESPELT) + &plan("c", RESPELT);
    let [replaced, resized] = &changes(&instance, "--provider-version 1.3.0", &paste)[..] else { panic!() };
    let expected = json!({
        "action": "replace", "count": 2, "addresses": ["acme_disk.b", "acme_disk.c"], "forces": ["zone"],
        "headline": "If you did not change this, it is likely a known bug. You run 1.3.0; fixed in 1.4.0.",
    });
    assert_eq!((&with(replaced.clone(), expected), &resized["is_suspect"]), (replaced, &json!(false)));
    assert_eq!(
        column(&replaced["suggestions"], "hcl"),
        ["zone = \"Hush-A\"", "lifecycle {\n  ignore_changes = [zone]\n}"]
    );
    let page = instance.serve("").await.form("/match", &[("text", &paste)]).text(200).await;
    assert_eq!(
        (select(&page, ".change").len(), select(&page, ".quiet-changes h2")),
        (1, vec!["1 other update: no sign of a provider bug.".into()])
    );
    let markdown = instance.pipe("match --format markdown", &paste).stdout;
    assert!(markdown.contains("letter case") && !markdown.to_lowercase().contains("hush"), "{markdown}");
    assert_eq!(instance.pipe("match --format json", paste + &error("size")).json()["changes"], json!([]));
}

#[tokio::test]
async fn every_carrier_gives_the_same_change() {
    let instance = Instance::empty().await;
    let text = plan("a", RESPELT);
    let prefixed = |prefix: &str| text.lines().map(|line| format!("{prefix}{line}\n")).collect::<String>();
    let noise = "acme_tape.b: Refreshing state... [id=1]\n".repeat(3000);
    for carried in [
        text.replace('\n', "\r\n"),
        prefixed("> "),
        prefixed("10:00:01.000 STDOUT [prod] tofu: "),
        json!({"level": "info", "output": text}).to_string(),
        text.replace('~', "\x1b[33m~\x1b[0m"),
        format!("{noise}{text}{noise}"),
    ] {
        let found = changes(&instance, "", &carried);
        assert_eq!((found.len(), &found[0]["sample"]), (1, &changes(&instance, "", &text)[0]["sample"]));
    }
    let large: String = (0..10_000).map(|number| plan(&format!("a{number}"), "~ size = 1 -> 2")).collect();
    assert_eq!(changes(&instance, "", &large)[0]["count"], 10_000);
}

#[tokio::test]
async fn hardly_any_intended_change_gets_a_card() {
    let paste = std::fs::read_to_string(project_file("tests/fixtures/intended-plan.txt")).unwrap();
    let found = changes(&Instance::bundled().await, "", &paste);
    let suspects: Vec<&Value> = found
        .iter()
        .filter(|change| change["is_suspect"] == true)
        .map(|change| &change["addresses"][0])
        .collect();
    assert!(found.len() == 50 && suspects.len() <= 2, "{suspects:?}");
}

#[tokio::test]
async fn what_is_intended_beside_a_telltale_is_not_blamed_or_ignored() {
    let instance = Instance::empty().await;
    let beside =
        |line: &str| changes(&instance, "", &plan("a", &format!("~ size = 1 -> 2\n      {line}"))).remove(0);
    assert_eq!(beside("- tags = {} -> null")["is_suspect"], false);
    assert_eq!(
        column(&beside(r#"~ zone = "A" -> "a""#)["suggestions"], "hcl")[1],
        "lifecycle {\n  ignore_changes = [zone]\n}"
    );
    assert_eq!(beside(r#"~ id = "A" -> "a""#)["suggestions"], json!([]));
    let folded = plan("moved", r#"~ zone = "a" -> "b""#) + &plan("respelt", r#"~ zone = "A" -> "a""#);
    assert_holds(&instance.pipe("match", folded).stdout, "those of `acme_disk.respelt`");
}

#[tokio::test]
async fn tee_speaks_only_of_a_matched_replacement() {
    let instance = Instance::with(&[plan_bug()]).await;
    for quiet in [plan("a", r#"~ zone = "A" -> "a""#), plan("a", "~ size = 1 -> 2 # forces replacement")] {
        assert_eq!(instance.pipe("match --tee", &quiet).expect(0).stdout, quiet);
    }
    instance.pipe("match --tee --lock-file missing.hcl", plan("a", RESPELT)).expect(0);
    assert_holds(&instance.pipe("match --tee", plan("a", RESPELT)).expect(0).stdout, "acme-zone");
}

#[tokio::test]
async fn loose_lines_ask_for_their_resource_and_secrets_stay_hidden() {
    let instance = Instance::empty().await;
    assert_holds(
        &instance.pipe("match", "~ size = 1 -> 2 # forces replacement").stdout,
        "Which resource is this?",
    );
    let unmarked =
        instance.pipe("match --format json", plan("a", r#"~ api_token = "HUSH" -> "hush""#)).stdout;
    assert!(unmarked.contains("letter case") && !unmarked.contains("hush"), "{unmarked}");
}

#[tokio::test]
async fn a_fix_of_that_symptom_and_attribute_is_a_lead() {
    let instance = Instance::empty().await;
    instance.write("log.md", "## 1.2.0\n\n* resource/acme_disk: Fix a permadiff on `size`\n* resource/acme_disk: Fix the check of `zone`\n");
    instance.run("import changelog log.md --provider example/acme").expect(0);
    let headline =
        |line| changes(&instance, "--provider-version 1.1.0", &plan("a", line))[0]["headline"].to_string();
    assert_holds(&headline("~ size = 1 -> 2"), "1.2.0 fixed a perpetual diff at `size`");
    assert_holds(&headline("~ zone = 1 -> 2"), "Nothing suggests");
}

#[tokio::test]
async fn a_plan_becomes_a_record_a_sighting_and_a_look_up_without_its_values() {
    let report = with(
        issue(1, format!("```\n{}```", plan("theirs", RESPELT))),
        json!({"title": "Disk is recreated on every apply"}),
    );
    let github = GitHub::serving(Repository {
        issues: vec![report, issue(2, plan("a", "~ size = 1 -> 2"))],
        ..Repository::default()
    });
    let (instance, api) = (Instance::empty().await, format!("--github-api-url {}", github.base));
    let paste = "- Installed example/acme v1.0.0\n".to_owned() + &plan("payroll", RESPELT);
    let record = instance.pipe("new --provider example/acme", &paste).expect(0).stdout;
    assert!(
        record.contains("symptom = \"forced-replacement\"")
            && !record.contains("ush")
            && !record.contains("payroll"),
        "{record}"
    );

    let (server, token) = (instance.serve(&api).await, instance.token("editor"));
    assert_eq!(
        changes(&instance, &format!("--upstream --server {}", server.base), &paste)[0]["upstream"]["status"],
        "found"
    );
    let sighting = &server.get("/api/v1/inbox").bearer_auth(token).value(200).await["sightings"][0];
    assert_eq!(
        [&sighting["kind"], &sighting["symptom"], &sighting["path"]],
        ["other", "forced-replacement", "zone"]
    );

    instance.run(&format!("sync --provider example/acme {api}")).expect(0);
    assert_eq!(column(&json!(instance.export()), "symptom"), ["forced-replacement"]);
    assert!(!instance.stored().to_lowercase().contains("hush"));
}

#[tokio::test]
async fn an_inconsistent_result_gets_the_value_to_write() {
    let paste = inconsistent(
        "example/acme",
        "acme_disk.a",
        r#".pool[0].zone: was cty.StringVal("${A}"), but now cty.StringVal("${a}")"#,
    );
    let answer = Instance::empty().await.pipe("match --format json", paste).json();
    assert_eq!(answer["diagnostics"][0]["advice"]["suggestion"]["hcl"], "# in pool[*]\nzone = \"$${a}\"");
}

/// The enums of the first release, which refuses a value that it does not know.
#[tokio::test]
#[allow(dead_code, reason = "the fields are there to be parsed")]
async fn the_first_release_can_read_what_this_server_says() {
    #[derive(Deserialize)]
    #[serde(rename_all = "kebab-case")]
    enum Kind {
        InconsistentResult,
        InconsistentPlan,
        InvalidPlan,
        UnknownAfterApply,
        InvalidObject,
        ValueConversion,
        PluginCrash,
        StateUpgrade,
        Identity,
        Other,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "kebab-case")]
    enum Status {
        Known,
        Unknown,
        Unclear,
        NotAProviderBug,
        Tolerated,
    }
    #[derive(Deserialize)]
    struct FixLead {
        version: String,
        kind: Option<Kind>,
        attributes: Vec<String>,
        refs: Vec<u32>,
        reason: String,
    }
    #[derive(Deserialize)]
    struct Diagnostic {
        kind: Kind,
        status: Status,
        headline: String,
        sample: String,
        fixes: Vec<FixLead>,
    }
    #[derive(Deserialize)]
    struct Answer {
        diagnostics: Vec<Diagnostic>,
        omitted: usize,
        warnings: Vec<String>,
    }
    #[derive(Deserialize)]
    struct Listed {
        id: String,
        kind: Option<Kind>,
    }

    let instance = Instance::with(&[plan_bug()]).await;
    let server = instance.serve("").await;
    for (paste, count) in [(error("zone"), 1), (plan("a", RESPELT), 0)] {
        let answer: Answer =
            serde_json::from_value(server.post("/api/v1/match").body(paste).value(200).await).unwrap();
        assert_eq!(answer.diagnostics.len(), count);
    }
    for path in ["/api/v1/bugs?q=replacement", "/api/v1/providers/example/acme"] {
        let listed: Vec<Listed> =
            serde_json::from_value(server.get(path).value(200).await["bugs"].clone()).unwrap();
        assert_eq!(listed.len(), 1, "{path}");
    }
}
