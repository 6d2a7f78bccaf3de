//! No name leaves: names of many shapes are planted in many forms of message, and looked for in what goes out.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::{Finding, Reading};
use crate::advice::Report;

/// Every planted name holds this, and no word of any message does.
const MARK: &str = "zq";

/// Forms in which something marks `NAME` as a name, so that scrubbing finds it too.
const MARKED: &[&str] = &[
    "Error: creating IAM Role (NAME): EntityAlreadyExists: Role with name NAME already exists.",
    "Error: performing Create: StorageAccountAlreadyTaken: The storage account named NAME is already taken.",
    "Error: error creating database NAME: pq: role NAME does not exist",
    "Error: Error 409: Requested entity projects/NAME/topics/NAME already exists, alreadyExists",
    "Error: could not sync NAME with its mirror\n\n  with acme_mirror.NAME,\n",
    "Error: the lease of NAME ran out\n\n  with module.NAME.acme_lease.a[\"NAME\"],\n",
    "Error: release NAME failed, and has been uninstalled due to atomic being set",
    "Error: reading \"NAME\": the reply for NAME was empty",
    "Error: GET https://NAME.example.com/v1/NAME: 500 the reply was malformed",
    "Error: user NAME@example.com is not a member of team NAME",
    "Error: 002003 (02000): SQL compilation error: Schema 'NAME.NAME' does not exist",
    "Error: roles NAME, NAME and NAME do not exist",
    "Error: setting tags.NAME: unexpected type",
    "panic: no route for cluster NAME\n\ngoroutine 1 [running]:",
    "When applying changes to kubernetes_manifest.a, provider \"kubernetes\" produced an unexpected new value: .object.spec.values[\"NAME\"].replicas: was null, but now cty.NumberIntVal(1).",
    "When applying changes to acme_disk.a, provider \"acme\" produced an unexpected new value: .tags: new element \"NAME\" has appeared.",
    "When applying changes to acme_disk.a, provider \"acme\" produced an unexpected new value: .disks[\"NAME\"].size: was null, but now cty.StringVal(\"NAME\").",
];

/// Forms in which only a reader could tell.
const UNMARKED: &[&str] = &[
    "Error: unable to attach NAME to the volume because NAME is busy",
    "Error: NAME: operation not supported for this kind of object",
    "Error: waiting for NAME\n\n  with acme_disk.a,\n",
    "Error: NAMENotFound: there is no such thing",
    "panic: NAME is not registered",
    "Error: Invalid address to set: []string{\"labels\", \"NAME\", \"0\"}",
    "produced an unexpected new value: .object.spec.NAME: was null, but now cty.True.",
    "When applying changes to acme_chart.a, provider \"acme\" produced an unexpected new value: .values.NAME: was null, but now cty.True.",
    "When applying changes to acme_disk.a, provider \"acme\" produced an unexpected new value: .config[\"NAME\"]: was null, but now cty.True.",
    "When applying changes to acme_disk.a, provider \"acme\" produced an unexpected new value: .config: new element \"NAME\" has appeared.",
];

fn name() -> impl Strategy<Value = String> {
    prop_oneof![
        "zq[a-z]{3,10}",
        "Zq[a-z]{3,8}",
        "ZQ[A-Z]{3,8}",
        "Zq[a-z]{3,6}(Payroll|Admin)(Role|Bucket)",
        "(prod|team)[_-]zq[a-z]{2,6}",
        "zq[a-z]{2,6}[_-](owner|db|01)",
        "zq[a-z]{2,5}[0-9]{1,4}",
    ]
}

fn finding(form: &str, name: &str) -> Finding {
    let mut findings = Reading::of(&form.replace("NAME", name)).findings;
    assert_eq!(findings.len(), 1, "{form} with {name}");
    findings.remove(0)
}

fn draft(finding: &Finding) -> Report {
    Report::draft(&finding.signature, &super::scrub(&finding.diagnostic), None, None, None)
}

fn holds_a_name(text: &str) -> bool {
    text.to_lowercase().contains(MARK)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(2026), failure_persistence: None, cases: 1500, ..Config::default() })]

    #[test]
    fn what_goes_out_unasked_holds_no_name(form in select([MARKED, UNMARKED].concat()), name in name()) {
        let finding = finding(form, &name);
        let search = draft(&finding).search_url;
        let unasked = format!("{search} {} {}", finding.signature.public_path(), finding.public_sample());
        prop_assert!(!holds_a_name(&unasked), "{unasked}");
    }

    #[test]
    fn the_draft_holds_no_name_that_the_paste_marks_as_one(form in select(MARKED), name in name()) {
        let report = draft(&finding(form, &name));
        prop_assert!(!holds_a_name(&report.title) && !holds_a_name(&report.body), "{}\n{}", report.title, report.body);
    }
}

#[test]
fn a_rare_word_after_a_thing_and_a_colon_is_a_name() {
    assert!(!holds_a_name(&draft(&finding("Error: unknown role: NAME", "zqcorp")).body));
}

#[test]
fn keys_below_a_dynamic_attribute_are_the_users() {
    let form = "When applying changes to kubernetes_manifest.a, provider \"kubernetes\" produced an unexpected new value: \
                .object.spec.values.NAME.replicas: was null, but now cty.NumberIntVal(1).";
    let finding = finding(form, "zq_payroll");
    assert_eq!(finding.signature.public_path().to_string(), "object");
    assert!(!holds_a_name(&draft(&finding).body));
}
