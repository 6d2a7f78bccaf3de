//! Each outcome, as a row: an error, and what follows from it after a create, an update, and neither.

use super::*;
use crate::signature::Reading;

fn rerun(paste: &str) -> Rerun {
    let reading = Reading::of(paste);
    assert_eq!(reading.findings.len(), 1, "{paste}");
    Rerun::after(&reading.findings[0], &reading.hints)
}

fn commands(paste: &str) -> Vec<String> {
    rerun(paste).commands.into_iter().map(|step| step.command).collect()
}

fn result(address: &str, problem: &str) -> String {
    format!(
        "When applying changes to {address}, provider \"acme\" produced an unexpected new value: {problem}.\n\n"
    )
}

fn changed(address: &str) -> String {
    result(address, ".size: was null, but now cty.True")
}

fn located(summary: &str) -> String {
    format!("Error: {summary}\n\n  with acme_disk.a,\n")
}

#[test]
#[rustfmt::skip]
fn the_error_and_what_was_being_done_decide_together() {
    let blamed = |words: &str| format!("Provider \"acme\" {words}.");
    let write_only = blamed(r#"returned a value for the write-only attribute "acme_disk.a.key""#);
    let rows = [
        (changed("acme_disk.a"), [TAINTED, UPDATED, MAYBE_TAINTED]),
        ("the provider still indicated an unknown value for acme_disk.a.size.".into(), [TAINTED, UPDATED, MAYBE_TAINTED]),
        (result("acme_disk.a", "Root object was present, but now absent"), [UNTRACKED, STALE, MAYBE_UNTRACKED]),
        (blamed("produced an invalid nil value after apply for acme_disk.a"), [UNTRACKED, STALE, MAYBE_UNTRACKED]),
        (write_only.clone(), [UNTRACKED, STALE, MAYBE_UNTRACKED]),
        (format!("$ tofu apply\n{write_only}"), [TAINTED, UPDATED, MAYBE_TAINTED]),
        (located("Plugin did not respond"), [UNTRACKED, STALE, MAYBE_UNTRACKED]),
        (located(r#"["size"]: a number is required"#), [UNTRACKED, STALE, MAYBE_UNTRACKED]),
        (located("waiting for the disk: timeout"), [MAYBE_CREATED, STALE, UNCLEAR]),
        ("Error: Provider produced inconsistent result after apply\n\nWhen applying changes to acme_disk.a, provider".into(), [MAYBE_CREATED, STALE, UNCLEAR]),
        (located("Resource postcondition failed"), [MAYBE_CREATED, YOURS, YOURS]),
        ("When expanding the plan for acme_disk.a to include new values, provider produced an invalid new value for .size: was null, but now cty.True.".into(), [RETRY; 3]),
        (blamed("planned an invalid value for acme_disk.a.size: planned value cty.True for a non-computed attribute"), [REPEATS; 3]),
        (located("Unable to Upgrade Resource State"), [REPEATS; 3]),
        (changed("data.acme_disk.a"), [REPEATS; 3]),
        ("the provider returned a non-null object for acme_disk.a.".into(), [SURVIVED; 3]),
        ("Error: Failed to save state\n\nError saving state: the bucket is gone".into(), [UNSAVED; 3]),
        ("Error: No valid credential sources found".into(), [YOURS; 3]),
    ];
    for (error, outcomes) in rows {
        for (progress, expected) in ["acme_disk.a: Creating...\n", "acme_disk.a: Modifying...\n", ""].iter().zip(outcomes) {
            let found = rerun(&format!("{progress}{error}"));
            assert_eq!((found.safety, found.headline.as_str()), (expected.safety, expected.headline), "{progress}{error}");
        }
    }
}

#[test]
fn only_what_may_destroy_or_double_an_object_is_unsafe() {
    let safety = |outcomes: &[Outcome], expected| outcomes.iter().all(|outcome| outcome.safety == expected);
    assert!(safety(&[TAINTED, UNTRACKED, UNSAVED], Safety::Unsafe));
    assert!(safety(&[MAYBE_TAINTED, MAYBE_UNTRACKED, MAYBE_CREATED, SURVIVED, UNCLEAR], Safety::CheckFirst));
    assert!(safety(&[UPDATED, STALE, RETRY, REPEATS, TOLERATED, YOURS], Safety::Safe));
}

#[test]
fn of_several_resources_the_one_most_at_risk_decides_and_is_named() {
    let errors = changed("acme_disk.old") + &changed("acme_disk.new");
    let paste = format!("acme_disk.old: Modifying...\nacme_disk.new: Creating...\n{errors}");
    assert_eq!(rerun(&paste).safety, Safety::Unsafe);
    assert_eq!(commands(&paste), ["terraform untaint acme_disk.new", "terraform plan"]);
    assert_eq!(rerun(&format!("acme_disk.old: Modifying...\n{errors}")).safety, Safety::CheckFirst);
}

#[test]
fn resources_past_the_listed_ones_are_never_called_safe() {
    let update = |number| {
        format!("acme_disk.a[{number}]: Modifying...\n{}", changed(&format!("acme_disk.a[{number}]")))
    };
    let found = rerun(&(0..201).map(update).collect::<String>());
    assert_eq!(found.safety, Safety::CheckFirst);
    assert!(found.explanation.ends_with("More resources failed than are listed here."));
}

#[test]
fn a_crash_that_names_no_resource_is_unsafe_while_any_create_is_open() {
    let paste = "acme_disk.a: Creating...\nacme_disk.b: Modifying...\nError: Plugin did not respond";
    assert_eq!(rerun(paste).safety, Safety::Unsafe);
    assert_eq!(commands(paste), ["terraform state list ADDRESS", "terraform import ADDRESS ID"]);
}

#[test]
fn commands_use_the_pastes_tool_and_quote_the_address() {
    let address = r#"acme_disk.a["it's"]"#;
    let paste =
        format!("OpenTofu will perform the following actions\n{address}: Creating...\n{}", changed(address));
    assert_eq!(commands(&paste), [r#"tofu untaint 'acme_disk.a["it'\''s"]'"#, "tofu plan"]);
}
