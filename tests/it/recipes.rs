//! Runs the shell lines of `docs/ci.md`, with a stand-in for `terraform`.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::support::*;

fn section(heading: &str) -> String {
    let page = std::fs::read_to_string(project_file("docs/ci.md")).unwrap();
    page.split_once(&format!("## {heading}\n")).unwrap().1.split("\n## ").next().unwrap().into()
}

/// The command of the first line of YAML under `heading` that runs `terrata`.
fn one_liner(heading: &str) -> String {
    let section = section(heading);
    let line =
        section.lines().find(|line| line.trim().starts_with("- ") && line.contains(" terrata ")).unwrap();
    line[line.find("terrata ").unwrap()..].into()
}

fn run(instance: &Instance, server: &Server, script: &str, log: &str, status: i32) -> Outcome {
    instance.write("fake.log", log);
    instance.write("bin/terraform", format!("#!/bin/sh\ncat fake.log\nexit {status}\n"));
    std::fs::set_permissions(instance.path("bin/terraform"), PermissionsExt::from_mode(0o755)).unwrap();
    let [terraform, terrata] =
        [&instance.path("bin"), Path::new(BINARY).parent().unwrap()].map(|it| it.display().to_string());
    let mut bash = instance.program("bash");
    bash.env("PATH", format!("{terraform}:{terrata}:{}", std::env::var("PATH").unwrap()))
        .env("TERRATA_SERVER", &server.base)
        .env("TERRATA_TOKEN", instance.token("reader"))
        .env("GITHUB_STEP_SUMMARY", instance.path("summary.md"))
        .env("no_proxy", "*");
    let outcome = Outcome::of(bash.args(["-ec", script]), b"").expect(status);
    instance.run("token revoke reader").expect(0);
    outcome
}

async fn check(script: &str) {
    let instance = Instance::with(&[bug("size")]).await;
    let server = instance.serve("").await;
    let failed = run(&instance, &server, script, &error("size"), 3);
    assert_holds(&(failed.stdout + &failed.stderr), "Known bug. Fixed in 1.4.0.");
    let succeeded = run(&instance, &server, script, "Apply complete!\n", 0);
    assert_eq!(succeeded.stdout + &succeeded.stderr, "Apply complete!\n", "{script}");
}

#[tokio::test]
async fn recipes_keep_terraforms_status_and_speak_only_after_a_failure() {
    for heading in ["GitHub Actions", "GitLab CI", "Atlantis"] {
        check(&one_liner(heading)).await;
    }
}

#[tokio::test]
#[ignore = "needs curl and jq"]
async fn so_does_the_curl_recipe() {
    let section = section("Without the binary");
    check(section.split_once("```bash\n").unwrap().1.split_once("```").unwrap().0).await;
}
