//! `match`, `scrub`, `new` and `lint`.

use std::io::{Read, Write};

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn match_gives_the_apis_answer_and_the_contracts_exit_status() {
    let instance = Instance::with(&[bug("size")]).await;
    let server = instance.serve("").await;
    for (text, code) in [(error("size"), 0), (error("zone"), 1), ("all is well".into(), 1)] {
        let answer = instance.pipe("match --format json --provider-version 1.3.0", &text).expect(code).json();
        assert_eq!(answer, server.post("/api/v1/match?provider_version=1.3.0").body(text).value(200).await);
    }
    instance.pipe("match", "").fails_with("empty");
    instance.pipe("match", b"\x7fELF\x02\x01\x01\0\0\0").fails_with("binary");
    instance.run("match missing.log").fails_with("missing.log");
    instance.pipe("match --provider-version new", "x").fails_with("not a version");
}

#[tokio::test]
async fn match_finds_the_lock_file_and_prints_no_control_characters() {
    let instance = Instance::with(&[with(bug("size"), json!({"title": "a \u{1b}[2J <b>title</b>"}))]).await;
    instance.write(".terraform.lock.hcl", lock_file("example/acme", "1.3.0"));
    let text = instance.pipe("match", error("size")).expect(0).stdout;
    assert_holds(&text, "\nKnown bug. You run 1.3.0; fixed in 1.4.0.\n");
    assert!(!text.contains('\x1b'), "{text}");
    let markdown = instance.pipe("match --format markdown", error("size")).expect(0).stdout;
    assert!(!markdown.contains("<b>") && !markdown.contains("hush"), "{markdown}");
}

#[tokio::test]
async fn tee_passes_a_prompt_on_before_its_line_ends() {
    let instance = Instance::with(&[bug("size")]).await;
    let mut child = instance.command("match --tee").spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(b"Enter a value: ").unwrap();
    let mut prompt = [0; 15];
    child.stdout.as_mut().unwrap().read_exact(&mut prompt).unwrap();
    assert_eq!(&prompt, b"Enter a value: ");
    stdin.write_all(format!("yes\n{}", error("size")).as_bytes()).unwrap();
    drop(stdin);
    let rest = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(rest.starts_with(&format!("yes\n{}\nSafe to run again?", error("size"))), "{rest}");
    for quiet in ["Apply complete!\n", "", "\0\0\0"] {
        assert_eq!(instance.pipe("match --tee", quiet).expect(0).stdout, quiet);
    }
    instance.pipe("match --tee", error("zone")).expect(0);
}

#[tokio::test]
async fn a_server_is_sent_only_the_scrubbed_error_and_the_versions() {
    let instance = Instance::with(&[bug("size")]).await;
    let (server, token) = (instance.serve("").await, instance.token("reader"));
    let text = format!(
        "- Installing example/acme v1.3.0...\nacme_disk.payroll: Creating...\n{}{}",
        error("size"),
        error("zone")
    );
    let elsewhere = Instance::sqlite();
    let remote = elsewhere
        .pipe(&format!("match --format json --server {} --token {token}", server.base), &text)
        .expect(0)
        .json();
    assert_eq!(remote, instance.pipe("match --format json", &text).json());
    elsewhere.pipe(&format!("match --server {} --token wrong", server.base), &text).fails_with("401");

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let overheard = std::thread::spawn(move || {
        let (mut stream, mut request, mut byte) = (listener.accept().unwrap().0, Vec::new(), [0]);
        while !request.ends_with(b"null}") && stream.read(&mut byte).unwrap() == 1 {
            request.extend(byte);
        }
        String::from_utf8(request).unwrap()
    });
    elsewhere.pipe(&format!("match --server http://{address}"), &text).fails_with("could not be reached");
    let request = overheard.join().unwrap();
    assert!(
        request.contains("acme v1.3.0") && !request.contains("payroll") && !request.contains("hush"),
        "{request}"
    );
}

#[test]
fn scrub_prints_the_error_without_names_or_values() {
    let scrubbed = Instance::sqlite().pipe("scrub", error("size")).expect(0).stdout;
    assert_holds(
        &scrubbed,
        r#"acme_disk.example, provider "registry.terraform.io/example/acme" produced an unexpected new value: .size: was cty.StringVal("a"), but now null."#,
    );
    Instance::sqlite().pipe("scrub", "all is well").fails_with("no error");
}

#[test]
fn new_writes_a_record_that_lints_and_imports() {
    let instance = Instance::sqlite();
    instance.write("bare.toml", instance.pipe("new", error("size")).expect(0).stdout);
    assert_eq!(instance.run("lint bare.toml").expect(1).stdout, "bare.toml: `url` must link to the report\n");
    let file =
        instance.pipe("new --url https://example.com/issues/7 --into bugs", error("size")).expect(0).stdout;
    assert_eq!(file, "bugs/example--acme/acme-7.toml\n");
    instance.run("lint bugs").expect(0);
    instance.run(&format!("import records {file}")).expect(0);
    instance.pipe("match", error("size")).expect(0);

    let record = std::fs::read_to_string(instance.path(file.trim())).unwrap();
    instance.write(
        "backwards.toml",
        format!("{record}[[affected]]\nintroduced = \"2.0.0\"\nfixed = \"1.0.0\"\n"),
    );
    assert_holds(&instance.run("lint backwards.toml").expect(1).stdout, "does not come after");
}

#[test]
fn every_bundled_record_lints() {
    let outcome =
        Outcome::of(Instance::sqlite().command("lint").arg(project_file("seed-data/bugs")), b"").expect(0);
    assert!(outcome.stderr.split(' ').next().unwrap().parse::<usize>().unwrap() >= 800, "{}", outcome.stderr);
}

#[test]
fn completions_know_the_commands() {
    assert_holds(&Instance::sqlite().run("completions zsh").expect(0).stdout, "upgrade-check");
}
