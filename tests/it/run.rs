//! `terrata run` and `match --tee`, on pipes. `tests/clients/test_terminal.py` has terminals and OpenTofu.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdout, Command};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::{Value, json};

use crate::support::*;

const FAILS: &str = "echo 'acme_disk.payroll: Creating...'; cat error.txt >&2; exit 7";

async fn failing() -> Instance {
    let instance = Instance::with(&[bug("size")]).await;
    instance.write("error.txt", error("size"));
    instance
}

/// `script` gets `arguments` as its own.
fn shell(instance: &Instance, options: &str, script: &str, arguments: &str) -> Command {
    instance.write("script", script);
    instance.command(&format!("run {options} -- sh script {arguments}"))
}

fn answer_of(command: &mut Command) -> Value {
    let errors = Outcome::of(command, b"").expect(7).stderr;
    serde_json::from_str(&errors[errors.find("\n{\n").unwrap()..]).unwrap()
}

#[tokio::test]
async fn a_failure_is_explained_below_the_commands_own_output() {
    let instance = failing().await;
    instance.write(".terraform.lock.hcl", lock_file("example/acme", "1.3.0"));
    let outcome = Outcome::of(&mut shell(&instance, "--summary summary.md", FAILS, ""), b"").expect(7);
    assert_eq!(outcome.stdout, "acme_disk.payroll: Creating...\n");
    let answer = outcome.stderr.strip_prefix(&error("size")).unwrap();
    assert!(answer.starts_with("\nSafe to run again? Not yet"), "{answer}");
    assert_holds(answer, "You run 1.3.0; fixed in 1.4.0.");
    assert_holds(&std::fs::read_to_string(instance.path("summary.md")).unwrap(), "### Known bug.");
}

#[tokio::test]
async fn a_run_with_nothing_to_explain_is_untouched() {
    let instance = failing().await;
    let input = [b"\0\xff\x1b[31m\r".as_slice(), error("size").as_bytes(), &[b'x'; 300_000]].concat();
    instance.write("input", &input);
    let output = shell(&instance, "", "cat; cat input >&2", "")
        .stdin(std::fs::File::open(instance.path("input")).unwrap())
        .output()
        .unwrap();
    assert!(output.status.success() && output.stdout == input && output.stderr == input);
    for (script, status) in [("exit 2", 2), ("kill -9 $$", 137)] {
        assert_eq!(Outcome::of(&mut shell(&instance, "", script, ""), b"").expect(status).stderr, "");
    }
    assert_holds(
        &instance.run("run -- no-such-tofu apply").expect(127).stderr,
        "no-such-tofu could not be run",
    );
    instance.run("run -- ./error.txt").expect(126);
    instance.write("bare", "echo $1");
    Outcome::of(instance.program("chmod").args(["+x", "bare"]), b"").expect(0);
    assert_eq!(instance.run("run -- ./bare word").expect(0).stdout, "word\n");
    assert_eq!(instance.run("run echo --format -- x").expect(0).stdout, "--format -- x\n");
}

#[tokio::test]
async fn streams_that_go_to_one_place_keep_their_order() {
    let instance = failing().await;
    let log = std::fs::File::create(instance.path("log")).unwrap();
    let script = "for n in $(seq 500); do echo $n; echo $n >&2; done";
    shell(&instance, "", script, "").stdout(log.try_clone().unwrap()).stderr(log).status().unwrap();
    let expected: String = (1..=500).map(|number| format!("{number}\n{number}\n")).collect();
    assert_eq!(std::fs::read_to_string(instance.path("log")).unwrap(), expected);
}

#[tokio::test]
async fn an_error_is_found_in_the_middle_of_any_output() {
    let instance = failing().await;
    let noise = "head -c 3000000 /dev/zero; yes '[TRACE] walking the graph' | head -n 200000";
    let script = format!("{noise}; cat error.txt; {noise}; exit 7");
    assert_holds(&Outcome::of(&mut shell(&instance, "", &script, ""), b"").expect(7).stderr, "acme-size");
}

#[tokio::test]
async fn versions_come_from_the_folder_or_unit_that_failed() {
    let instance = failing().await;
    for (folder, version) in [(".", "1.0.0"), ("live/a", "1.3.0"), ("live/b/.terragrunt-cache/x/y", "1.4.0")]
    {
        instance.write(&format!("{folder}/.terraform.lock.hcl"), lock_file("example/acme", version));
    }
    let versions = |options: &str, script: &str, arguments: &str| {
        let answer = answer_of(&mut shell(&instance, &format!("--format json {options}"), script, arguments));
        column(&answer["diagnostics"], "provider_version").join(" ")
    };
    assert_eq!(versions("", FAILS, "apply"), "1.0.0");
    assert_eq!(versions("", FAILS, "-chdir=live/a apply"), "1.3.0");
    assert_eq!(versions("", FAILS, "-chdir=live apply"), "null");
    assert_eq!(versions("", FAILS, "apply --working-dir live/b"), "1.4.0");
    assert_eq!(versions("--provider-version 1.2.5", FAILS, "-chdir=live/a"), "1.2.5");

    let units =
        "for unit in $UNITS; do sed \"s|^|10:00:00.000 STDERR [$unit] tofu: |\" error.txt >&2; done; exit 7";
    let server = instance.serve("").await;
    for options in [String::new(), format!("--server {}", server.base)] {
        assert_eq!(versions(&options, &units.replace("$UNITS", "live/a live/b"), "run --all"), "1.3.0 1.4.0");
    }
    assert_eq!(versions("", &units.replace("$UNITS", "a b c"), "--working-dir live"), "1.3.0 1.4.0 null");
}

#[tokio::test]
async fn no_setting_harms_the_run_or_costs_its_answer() {
    let instance = failing().await;
    let help = instance.run("run --help").expect(0).stdout;
    let variables = help.split([' ', '=', ']']).filter(|word| word.starts_with("TERRATA_"));
    let variables: Vec<&str> = variables.filter(|name| !name.contains("DATA")).collect();
    assert!(variables.contains(&"TERRATA_PROVIDER_VERSION"));
    for name in variables {
        for value in ["", "/no/such thing"] {
            let run = |script: &str| Outcome::of(shell(&instance, "", script, "").env(name, value), b"");
            assert_eq!(run("cat error.txt").expect(0).stderr, "", "{name}={value}");
            let errors = run(FAILS).expect(7).stderr;
            assert_holds(&errors, "acme-size");
            assert!(!value.is_empty() || !errors.contains("Note"), "{errors}");
            let tee = Outcome::of(instance.command("match --tee").env(name, value), error("size").as_bytes());
            assert!(tee.expect(0).stdout.starts_with(&error("size")), "{name}={value}");
        }
    }
    let answer =
        answer_of(shell(&instance, "--format json", FAILS, "").env("TERRATA_PROVIDER_VERSION", "latest"));
    assert_holds(answer["warnings"][0].as_str().unwrap(), "A setting was not used: invalid value 'latest'");
    assert_holds(
        &Outcome::of(&mut shell(&instance, "--format yaml", FAILS, ""), b"").expect(7).stderr,
        "acme-size",
    );
    assert_holds(&instance.pipe("match --tee --colour", error("size")).expect(0).stdout, "acme-size");

    for faulty in ["--fallback=true", "--summary=", "--lock-file a --lock-file b", "--upstream --upstream"] {
        let options = format!("--format json {faulty} --provider-version 1.3.0");
        assert_eq!(
            answer_of(&mut shell(&instance, &options, FAILS, ""))["diagnostics"][0]["provider_version"],
            "1.3.0"
        );
    }
    assert_eq!(instance.pipe("match --tee out.log", "Applying\n").expect(2).stdout, "Applying\n");

    instance.run("run --dry-run -- touch ran").fails_with("--dry-run");
    assert!(!instance.path("ran").exists());
}

#[tokio::test]
async fn without_its_server_or_database_the_answer_comes_from_the_bundle() {
    let mut instance = Instance::sqlite();
    instance.bundled = true;
    let taint = ".node_pools[0].taints[0].value: was null, but now cty.StringVal(\"\")";
    instance.write("error.txt", inconsistent("stackitcloud/stackit", "stackit_ske_cluster.a", taint));
    instance.write("my data?/terrata.db", "not a database, but long enough to be taken for one".repeat(20));
    for (options, cause) in [
        (format!("--server {}", dead_server().replace("//", "//user:hush@")), "could not be reached"),
        (String::new(), "database"),
    ] {
        let answer = answer_of(&mut shell(&instance, &format!("--format json {options}"), FAILS, ""));
        assert_eq!(answer["diagnostics"][0]["matches"][0]["id"], json!("stackit-602"));
        let warning = answer["warnings"][0].as_str().unwrap();
        assert!(
            warning.contains("bundled data") && warning.contains(cause) && !warning.contains("hush"),
            "{warning}"
        );
    }
}

#[tokio::test]
async fn the_answers_commands_are_for_the_tool_and_the_state_that_ran() {
    let instance = failing().await;
    let first_command = |script: &str, arguments: &str| {
        answer_of(&mut shell(&instance, "--format json", script, arguments))["rerun"]["commands"][0]["command"].take()
    };
    assert_eq!(
        first_command(FAILS, "bin/tofu -chdir=infra apply"),
        "tofu -chdir=infra untaint acme_disk.payroll"
    );
    let of_unit = "{ echo 'acme_disk.payroll: Creating...'; cat error.txt; } | sed 's|^|10:00:00.000 STDERR [a] tofu: |' >&2; exit 7";
    assert_eq!(
        first_command(of_unit, "terragrunt run --all --working-dir live apply"),
        "terragrunt run --working-dir=live/a -- untaint acme_disk.payroll"
    );
}

struct Running {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Running {
    fn start(mut command: Command) -> Self {
        let mut process = command.process_group(0).spawn().unwrap();
        Self { output: BufReader::new(process.stdout.take().unwrap()), process }
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line.trim().into()
    }
}

#[tokio::test]
async fn a_signal_reaches_the_command_once_and_terrata_waits() {
    let instance = failing().await;
    // It stays for a second after a signal, so that a copy would show.
    let script = "trap 'echo INT; got=1' INT; trap 'echo TERM; got=1' TERM; echo ready\n\
                  until [ $got ]; do sleep 0.05; done; for n in $(seq 20); do sleep 0.05; done; cat error.txt >&2; exit 7";
    instance.write("script", script);
    let senders: [fn(Pid, Signal) -> rustix::io::Result<()>; 2] = [kill_process, kill_process_group];
    for send in senders {
        for (signal, name) in [(Signal::INT, "INT"), (Signal::TERM, "TERM")] {
            let mut running = Running::start(instance.command("run -- sh script"));
            assert_eq!(running.line(), "ready");
            send(Pid::from_child(&running.process), signal).unwrap();
            assert_eq!([running.line(), running.line()], [name, ""]);
            let end = running.process.wait_with_output().unwrap();
            assert_eq!(end.status.code(), Some(7));
            assert_holds(&String::from_utf8_lossy(&end.stderr), "acme-size");
        }
    }
}

#[tokio::test]
async fn the_command_outlasts_a_reader_that_leaves_and_is_not_kept_by_what_it_leaves_behind() {
    let instance = failing().await;
    let script =
        "printf 'Enter a value: '; read reply; seq 200000; exec 3<&0; cat <&3 & echo $reply > done; exit 3";
    let Running { mut process, mut output } = Running::start(shell(&instance, "", script, ""));
    output.read_exact(&mut [0; "Enter a value: ".len()]).unwrap();
    drop(output);
    let mut input = process.stdin.take().unwrap();
    input.write_all(b"yes\n").unwrap();
    assert_eq!(process.wait().unwrap().code(), Some(3));
    assert_eq!(std::fs::read_to_string(instance.path("done")).unwrap(), "yes\n");
}

#[tokio::test]
async fn what_outlives_the_command_can_still_write() {
    let instance = failing().await;
    // The script dies of the signal at once. What it started takes its time, as Terraform does.
    instance.write("tofu", "trap 'got=1' TERM; echo ready; until [ $got ]; do sleep 0.05; done; sleep 2; echo saved; touch unlocked");
    let mut running = Running::start(shell(&instance, "", "sh tofu; echo next", ""));
    assert_eq!(running.line(), "ready");
    kill_process_group(Pid::from_child(&running.process), Signal::TERM).unwrap();
    assert_eq!(running.process.wait().unwrap().code(), Some(143));
    assert!(instance.path("unlocked").exists() && running.line() == "saved");

    let mut running = Running::start(shell(&instance, "", "exec 3<&0; (read line <&3; echo $line) &", ""));
    let mut input = running.process.stdin.take().unwrap();
    assert!(running.process.wait().unwrap().success());
    input.write_all(b"late\n").unwrap();
    assert_eq!(running.line(), "late");
}

#[tokio::test]
async fn an_interrupt_that_ends_the_command_ends_terrata_too() {
    let instance = failing().await;
    let mut running = Running::start(shell(&instance, "", "echo ready; exec sleep 600", ""));
    assert_eq!(running.line(), "ready");
    kill_process(Pid::from_child(&running.process), Signal::INT).unwrap();
    assert_eq!(running.process.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
}
