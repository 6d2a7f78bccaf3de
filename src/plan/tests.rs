//! Plans as they are printed and as people paste them, each with what must be read from it.

use super::*;

/// As `TYPE ACTION PATH…`, with `!` after a path that forces the replacement.
fn summary(change: &Change) -> String {
    let resource_type = change.resource.as_ref().map_or("?", |resource| &resource.resource_type);
    let paths = change
        .changed()
        .map(|leaf| format!(" {}{}", leaf.path, if leaf.forces_replacement { "!" } else { "" }));
    format!("{resource_type} {:?}{}", change.action, paths.collect::<String>())
}

fn read(text: &str) -> Vec<String> {
    text::read(&text.lines().collect::<Vec<_>>()).changes.iter().map(|(_, change)| summary(change)).collect()
}

fn update(body: &str) -> String {
    let body: String = body.lines().map(|line| format!("      {line}\n")).collect();
    format!("  # acme_disk.a will be updated in-place\n  ~ resource \"acme_disk\" \"a\" {{\n{body}    }}\n")
}

#[test]
#[rustfmt::skip]
fn the_leaf_that_differs_is_found() {
    for (body, paths) in [
        ("~ size = 1 -> 2\n~ arn = \"a\" -> (known after apply)\n  id = \"1\"", " size"),
        (r#"~ note = "a -> b" -> "} # forces replacement""#, " note"),
        ("~ pool {\n    ~ upgrade {\n        - drain = \"1m\" -> null\n      }\n  }", " pool[*].upgrade[*].drain"),
        ("- rule {\n    - on   = false -> null\n    - port = 1 -> null\n    - kind = \"A\" -> null\n  }\n+ rule {\n    + port = 1\n    + kind = \"a\"\n  }", " rule[*].kind"),
        ("- log {\n    - days = 1 -> null\n  }", " log"),
        ("~ tls = {\n    ~ mode = 1 -> 2\n  }\n~ tags = {\n    + \"a b\" = \"c\"\n  }", " tls.mode tags[\"a b\"]"),
        ("~ zones = [\n    - \"a\",\n  ] -> (known after apply)\n~ key = (sensitive value)", " key"),
        ("~ policy = jsonencode(\n    ~ {\n        + Sid = \"\"\n      }\n  )", " policy"),
        ("~ policy = jsonencode( # whitespace changes\n      {\n          Sid = \"\"\n      }\n  )", " policy"),
        ("~ script = <<-EOT\n      # acme_tape.b must be replaced\n      EOT\n    - }\n      ~ size = 1 -> 2\n  EOT\n+ zone = \"a\"", " script zone"),
        ("~ secret {\n    # At least one attribute in this block is (or was) sensitive,\n  }", " secret[*][\"\"]"),
    ] {
        assert_eq!(read(&update(body)), [format!("acme_disk Update{paths}")], "{body}");
    }
}

#[test]
#[rustfmt::skip]
fn damaged_pastes_are_read() {
    for (paste, expected) in [
        ("~ zone = \"A\" -> \"a\" # forces replacement", "? Replace zone!"),
        ("~ disk {\n          ~ image = <old> -> <new>", "? Update disk[*].image"),
        ("```diff\n! resource \"acme_disk\" \"a\" {\n!       size = 1 -> 2\n+       zone = \"a\"\n```", "acme_disk Update size zone"),
        ("> acme_disk.a must be replaced\n>\n> ~ zones = [ # forces replacement\n>\n> - \"a\",", "acme_disk Replace zones!"),
        ("- log {\n10:00:01     - days = 1 -> null\n10:00:01   }", "? Update log"),
        ("~ env = {\n  ~ \"a\" = 1 -> 2 # forces replacement\n  ~ \"b\" = 1 -> 2\n}", "? Replace env[\"a\"]! env[\"b\"]"),
        ("~ zones = [\"a\", \"b\"] -> []", "? Update zones"),
        ("resource \"acme_disk\" \"a\" {\n  size = 1 -> 2\n}", "acme_disk Update size"),
        ("~ resource \"acme_disk\" \"a\" {\n    ~ pool {\n        ~ size = 1 -> 2\n...\n    ~ zone = 1 -> 2", "acme_disk Update pool[*].size zone"),
        ("~ resource \"acme_disk\" \"a\" ***\n    - log ***\n        - days = 1 -> null\n      ***\n  ***", "acme_disk Update log"),
        ("-/+ acme_disk.a (new resource required)\n  id: \"1\" => <computed> (forces new resource)\n  pool.0.zone: \"a\" => \"b\" (forces new resource)", "acme_disk Replace pool[*].zone!"),
    ] {
        assert_eq!(read(paste), [expected], "{paste}");
    }
}

#[test]
fn what_was_asked_for_and_what_is_no_plan_give_nothing() {
    let under = |heading: &str| update("~ size = 1 -> 2").replace("will be updated in-place", heading);
    for paste in [
        under("is tainted, so must be replaced"),
        under("will be replaced, as requested"),
        under("has changed"),
        "Changes to Outputs:\n  ~ size = 1 -> 2".into(),
        "resource \"acme_disk\" \"a\" {\n-  size = 1\n+  size = 2\n}".into(),
        "- first item\n- second item".into(),
    ] {
        assert_eq!(read(&paste), [""; 0], "{paste}");
    }
}

#[test]
fn json_gives_the_same_and_drops_its_secrets() {
    let plan = serde_json::json!({"format_version": "1.2", "resource_changes": [{
        "address": "acme_disk.a", "type": "acme_disk", "change": {
            "actions": ["delete", "create"], "replace_paths": [["pool", 0, "zone"]],
            "before": {"id": "1", "pool": [{"zone": "A", "size": 1}], "key": "hush", "same": "hush"},
            "after": {"pool": [{"zone": "a", "size": 1}], "key": "hush-hush", "same": "hush"},
            "after_unknown": {"id": true}, "before_sensitive": {"same": true}, "after_sensitive": {"key": true},
        },
    }]});
    let changes = json::read(&plan.to_string()).unwrap().changes;
    assert_eq!(summary(&changes[0].0), "acme_disk Replace pool[*].zone! key");
    assert!(!format!("{changes:?}").contains("hush"));
    assert!(json::read(&plan.to_string()[..100]).unwrap().damage.is_some());
    let among_others = json::read(&format!("$ tofu show -json\n{plan:#}\nError: boom\n{plan}\n")).unwrap();
    assert_eq!((among_others.changes.len(), among_others.rest.split_whitespace().count()), (2, 6));
}
