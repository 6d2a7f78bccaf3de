//! Each outcome, as a row: an error, and what follows from it after a create, an update, and neither.

use super::Outcome::*;
use super::*;

fn outlook(paste: &str) -> Outlook {
    Outlook::after(&Reading::of(paste)).unwrap_or_else(|| panic!("no error in {paste}"))
}

#[track_caller]
fn expect(paste: &str, outcome: Outcome) {
    assert_eq!(outlook(paste).headline, outcome.wording().headline, "{paste}");
}

fn commands(paste: &str) -> Vec<String> {
    outlook(paste).commands.into_iter().map(|step| step.command).collect()
}

fn result(address: &str, problem: &str) -> String {
    format!(
        "Error: Provider produced inconsistent result after apply\n\nWhen applying changes to {address}, provider \"acme\" produced an unexpected new value: {problem}.\n\n"
    )
}

fn changed(address: &str) -> String {
    result(address, ".size: was null, but now cty.True")
}

fn replanned(address: &str) -> String {
    format!(
        "Error: Provider produced inconsistent final plan\n\nWhen expanding the plan for {address} to include new values learned so far during apply, provider \"acme\" produced an invalid new value for .size: was null, but now cty.True.\n\n"
    )
}

fn located(summary: &str) -> String {
    format!("Error: {summary}\n\n  with acme_disk.a,\n")
}

#[test]
#[rustfmt::skip]
fn the_error_and_what_was_being_done_decide_together() {
    let blamed = |words: &str| format!("Provider \"acme\" {words}.");
    let write_only = blamed(r#"returned a value for the write-only attribute "acme_disk.a.key" after apply"#);
    let rows = [
        (changed("acme_disk.a"), [Tainted, Updated, MaybeTainted]),
        ("the provider still indicated an unknown value for acme_disk.a.size.".into(), [Tainted, Updated, MaybeTainted]),
        (result("acme_disk.a", "Root object was present, but now absent"), [Untracked, Stale, MaybeUntracked]),
        (blamed("produced an invalid nil value after apply for acme_disk.a"), [Untracked, Stale, MaybeUntracked]),
        (write_only.clone(), [Untracked, Stale, MaybeUntracked]),
        (format!("$ tofu apply\n{write_only}"), [Tainted, Updated, MaybeTainted]),
        (located("Plugin did not respond"), [Untracked, Stale, MaybeUntracked]),
        (located(r#"["size"]: a number is required"#), [Untracked, Stale, MaybeUntracked]),
        (located("waiting for the disk: timeout"), [HalfCreated, Stale, Unclear]),
        ("Error: Provider produced inconsistent result after apply\n\nWhen applying changes to acme_disk.a, provider".into(), [HalfCreated, Stale, MaybeHalfCreated]),
        (located("Resource postcondition failed"), [HalfCreated, Yours, Yours]),
        (replanned("acme_disk.a"), [Interrupted, Retry, Retry]),
        (blamed("planned an invalid value for acme_disk.a.size: planned value cty.True for a non-computed attribute"), [Interrupted, Repeats, Repeats]),
        ("the provider returned a non-null object for acme_disk.a.".into(), [Survived; 3]),
        ("Error: Failed to save state\n\nError saving state: the bucket is gone".into(), [Unsaved; 3]),
        ("Error saving state: failed to upload state: AccessDenied".into(), [Unsaved; 3]),
        ("Error: Failed to write state: AccessDenied".into(), [Unsaved; 3]),
        (located("local-exec provisioner error"), [Unprovisioned, Yours, MaybeTainted]),
        (replanned("acme_disk.a").split("produced an invalid").next().unwrap().to_owned() + "changed the planned action from Update to DeleteThenCreate.", [Replans, Replans, Replans]),
        ("Error: No valid credential sources found".into(), [Interrupted, Yours, Yours]),
    ];
    for (error, outcomes) in rows {
        for (progress, outcome) in ["acme_disk.a: Creating...\n", "acme_disk.a: Modifying...\n", ""].iter().zip(outcomes) {
            expect(&format!("{progress}{error}"), outcome);
        }
    }
}

#[test]
fn what_comes_before_any_change_advises_no_import() {
    let crash = |call: &str| {
        format!(
            "{}\nThe plugin encountered an error, and failed to respond to the plugin.(*GRPCProvider).{call} call.",
            located("Plugin did not respond")
        )
    };
    expect(&crash("ReadResource"), Unchanged);
    expect(&crash("PlanResourceChange"), Unchanged);
    expect(&crash("ApplyResourceChange"), MaybeUntracked);
    expect("Error: Plugin did not respond\n\n  with data.acme_disk.a,\n", Unchanged);
    expect(
        &format!(
            "Planning failed. Terraform encountered an error while generating this plan.\n\n{}",
            located("timeout")
        ),
        Unchanged,
    );
    assert_eq!(commands(&crash("ReadResource")), [""; 0]);
}

#[test]
fn the_gravest_error_decides_and_no_other_reads_as_permission() {
    let paste = format!("acme_disk.b: Creating...\n{}{}", replanned("acme_disk.a"), changed("acme_disk.b"));
    let reading = Reading::of(&paste);
    let run = outlook(&paste);
    assert_eq!((run.safety, &run.tainted[..]), (Safety::Unsafe, &["acme_disk.b".to_owned()][..]));
    assert_eq!(commands(&paste), ["terraform untaint acme_disk.b", "terraform plan"]);
    let harmless = Rerun::after(&reading.findings[0], &reading.hints, Some(&run));
    assert!(harmless.safety == Safety::Unsafe && harmless.commands.is_empty());
}

#[test]
fn a_replacement_is_followed_in_either_order() {
    let destroyed = "acme_disk.a: Destroying... [id=1]\nacme_disk.a: Destruction complete after 1s\n";
    let gone = outlook(&format!("{destroyed}{}", replanned("acme_disk.a")));
    assert_eq!((gone.safety, gone.destroyed), (Safety::CheckFirst, vec!["acme_disk.a".to_owned()]));
    expect(&format!("{destroyed}acme_disk.a: Creating...\n{}", changed("acme_disk.a")), Tainted);
    let create_first =
        "  # acme_disk.a must be replaced\n+/- resource \"acme_disk\" \"a\" {\nacme_disk.a: Creating...\n";
    expect(&format!("{create_first}{}", changed("acme_disk.a")), TaintedBesideOriginal);
}

#[test]
fn the_same_address_in_another_unit_is_another_resource() {
    let of_unit = |unit: &str, text: &str| {
        text.lines()
            .map(|line| format!("10:00:00.000 STDOUT [{unit}] terraform: {line}\n"))
            .collect::<String>()
    };
    let created = of_unit("dev", "acme_disk.a: Creating...\nacme_disk.a: Creation complete after 1s [id=1]");
    let (updating, error) =
        (of_unit("prod", "acme_disk.a: Modifying..."), of_unit("prod", &changed("acme_disk.a")));
    expect(&format!("{updating}{created}{error}"), Updated);
}

#[test]
fn of_several_resources_the_one_most_at_risk_decides_and_is_named() {
    let errors = changed("acme_disk.old") + &changed("acme_disk.new");
    let paste = format!("acme_disk.old: Modifying...\nacme_disk.new: Creating...\n{errors}");
    assert_eq!(commands(&paste), ["terraform untaint acme_disk.new", "terraform plan"]);
    expect(&format!("acme_disk.old: Modifying...\n{errors}"), MaybeTainted);
}

#[test]
fn a_tainted_resource_is_found_behind_many_harmless_ones() {
    let failed = |doing: &str, number| {
        format!("acme_disk.a[{number}]: {doing}...\n{}", changed(&format!("acme_disk.a[{number}]")))
    };
    let updates: String = (0..300).map(|number| failed("Modifying", number)).collect();
    assert_eq!(outlook(&(updates + &failed("Creating", 300))).tainted, ["acme_disk.a[300]"]);
}

#[test]
fn a_crash_that_names_no_resource_is_unsafe_while_any_create_is_open() {
    let paste = "acme_disk.a: Creating...\nacme_disk.b: Modifying...\nError: Plugin did not respond";
    expect(paste, Untracked);
    assert_eq!(commands(paste), ["terraform state list acme_disk.a", "terraform import acme_disk.a ID"]);
}

#[test]
fn commands_use_the_pastes_tool_and_quote_the_address() {
    let address = r#"acme_disk.a["it's  two"]"#;
    let paste =
        format!("OpenTofu will perform the following actions\n{address}: Creating...\n{}", changed(address));
    assert_eq!(commands(&paste), [r#"tofu untaint 'acme_disk.a["it'\''s  two"]'"#, "tofu plan"]);
}

#[test]
fn what_the_run_did_to_other_resources_counts() {
    let update = format!("acme_disk.a: Modifying...\n{}", changed("acme_disk.a"));
    let destroyed = "acme_tape.b: Destroying... [id=1]\nacme_tape.b: Destruction complete after 1s\n";
    let tainted = "  # acme_tape.b is tainted, so must be replaced\n";
    for (before, outcome) in [
        (destroyed.to_owned(), MaybeDestroyed),
        (format!("  # acme_tape.b will be destroyed\n{destroyed}"), Updated),
        (tainted.to_owned(), StillTainted),
        (format!("{tainted}{destroyed}"), Destroyed),
        (format!("{tainted}{destroyed}acme_tape.b: Creating...\nacme_tape.b: Creation complete\n"), Updated),
    ] {
        expect(&format!("{before}{update}"), outcome);
    }
}

#[test]
fn an_error_that_may_have_come_in_mid_change_is_never_safe() {
    let failed_plan = "Planning failed. Terraform encountered an error while generating this plan.\n";
    for paste in [
        "Error: waiting for Cluster (a) create: ExpiredToken: The security token has expired".to_owned(),
        "Error: failed to create the disk: quota exceeded".to_owned(),
        format!("{failed_plan}$ terraform apply\n{}", located("the disk is in a bad state")),
    ] {
        assert_eq!(outlook(&paste).safety, Safety::CheckFirst, "{paste}");
    }
}

#[test]
fn commands_say_which_unit_they_are_for() {
    let run = format!("acme_disk.a: Creating...\n{}", changed("acme_disk.a"));
    let prefixed = |prefix: &str| run.lines().map(|line| format!("{prefix} {line}\n")).collect::<String>();
    assert_eq!(commands(&prefixed("[prod]"))[0], "terraform untaint acme_disk.a # in prod");
    let terragrunt = prefixed("10:00:00.000 STDOUT [s3] tofu:");
    assert_eq!(commands(&terragrunt)[0], "terragrunt run --working-dir=s3 -- untaint acme_disk.a");
}
