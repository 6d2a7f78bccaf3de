//! How `audit` reads real repositories: Terragrunt, pins, overrides, modules and git revisions.

use serde_json::{Value, json};

use crate::audit::{DISK, places};
use crate::support::*;

fn pin(version: &str) -> String {
    format!(
        "terraform {{\n  required_providers {{\n    acme = {{ source = \"example/acme\", version = \"{version}\" }}\n  }}\n}}\n"
    )
}

async fn with_files(files: &[(&str, &str)]) -> Instance {
    let instance = Instance::with(&[bug("size")]).await;
    files.iter().for_each(|(name, content)| instance.write(name, content));
    instance
}

fn commit(instance: &Instance) {
    for arguments in
        ["init -q", "add -A .", "-c user.name=test -c user.email=test@example.com commit -qm base"]
    {
        let mut git = instance.program("git");
        Outcome::of(git.current_dir(instance.path("repo")).args(arguments.split(' ')), b"").expect(0);
    }
}

fn report(instance: &Instance, arguments: &str, code: i32) -> Value {
    instance.run(&format!("audit {arguments} --format json")).expect(code).json()
}

#[tokio::test]
async fn terragrunt_sources_are_worked_out() {
    let root = "locals {\n  env = read_terragrunt_config(find_in_parent_folders(\"env.hcl\"))\n  \
                base = \"${get_parent_terragrunt_dir()}/modules\"\n  secret = run_cmd(\"touch\", \"ran\")\n}\n\
                terraform {\n  source = \"${path_relative_from_include()}/modules//${local.env.locals.kind}\"\n}";
    let instance = with_files(&[
        ("repo/.git/HEAD", ""),
        ("repo/terragrunt.hcl", root),
        ("repo/live/env.hcl", "locals {\n  kind = lower(\"DISK\")\n}"),
        ("repo/modules/disk/main.tf", DISK),
        ("repo/live/disk/.terraform.lock.hcl", &lock_file("example/acme", "1.3.0")),
        ("repo/live/disk/terragrunt.values.hcl", "name = \"disk\""),
    ])
    .await;
    let include = "include \"root\" {\n  path = find_in_parent_folders()\n  expose = true\n}\n";
    let unit = |source: &str| {
        format!(
            "{include}locals {{\n  a = local.b\n  b = \"disk\"\n  c = local.c\n}}\nterraform {{\n  source = {source}\n}}"
        )
    };
    for source in [
        "null",
        r#""${get_repo_root()}//modules/${local.a}""#,
        r#""${include.root.locals.base}/${basename(get_terragrunt_dir())}""#,
        r#"format("%s/modules//%s?ref=v1", get_path_to_repo_root(), values.name)"#,
        r#""${dirname(find_in_parent_folders())}/modules/${try(values.kind, get_env("TERRATA_KIND", "disk"))}""#,
        r#"(local.c || local.a != "disk") && values.name == "x" ? "x" : "../../modules/disk""#,
        r#"local.a == "disk" ? "../../modules/${split("/", path_relative_to_include())[1]}" : "x""#,
        r#""../../modules/${lookup(merge(include.root.locals.env.locals, {}), "kind", "x")}""#,
    ] {
        instance.write("repo/live/disk/terragrunt.hcl", unit(source));
        let report = report(&instance, "repo --strict", 1);
        assert_eq!(places(&report), ["acme-size repo/modules/disk/main.tf:2"], "{source}");
        assert_eq!(report["not_audited"], json!([]), "{source}");
    }
    for source in [
        "include.root.locals.secret",
        "dependency.a.outputs.b",
        "local.c",
        "try(run_cmd(\"a\"), \"../../modules/disk\")",
    ] {
        instance.write("repo/live/disk/terragrunt.hcl", unit(source));
        let report = report(&instance, "repo --strict", 3);
        assert_holds(report["not_audited"][0].as_str().unwrap(), "can't be worked out");
        assert_eq!(
            (&report["findings"], &report["unconfirmed"][0]["bugs"][0]["id"]),
            (&json!([]), &json!("acme-size"))
        );
        instance.run("audit repo").expect(0);
    }
    assert!(instance.files().keys().all(|file| !file.ends_with("ran")));

    let doubling: String =
        (1..90).map(|n| format!("  l{n} = \"${{local.l{0}}}${{local.l{0}}}\"\n", n - 1)).collect();
    instance.write(
        "repo/live/disk/terragrunt.hcl",
        format!("locals {{\n  l0 = \"a\"\n{doubling}}}\nterraform {{\n  source = local.l40\n}}"),
    );
    instance.run("audit repo/live --strict").expect(3);
}

#[tokio::test]
async fn remote_sources_come_from_the_cache_and_stacks_from_their_units() {
    let unit = ".terragrunt-stack/disk";
    let instance = with_files(&[
        ("terragrunt.stack.hcl", "unit \"disk\" {\n  source = \"./units/disk\"\n}"),
        ("units/disk/terragrunt.hcl", "terraform {\n  source = values.source\n}"),
    ])
    .await;
    assert_holds(&instance.run("audit . --strict").expect(3).stdout, "terragrunt stack generate");
    instance.write(
        &format!("{unit}/terragrunt.hcl"),
        "terraform {\n  source = \"git::https://example.com/m.git//disk?ref=v1\"\n}",
    );
    assert_holds(&instance.run("audit . --strict").expect(3).stdout, "its source is remote");

    // The second folder's name is the SHA-1 of the source. The other download is newer, but of another source.
    let cache = format!("{unit}/.terragrunt-cache/unit/hcPL3Bzl3xeaxYi8oBGriYb9gNI/disk");
    instance.write(&format!("{cache}/main.tf"), "module \"a\" {\n  source = \"x/y/z\"\n}");
    instance.write(&format!("{cache}/.terraform.lock.hcl"), lock_file("example/acme", "1.3.0"));
    instance.write(
        &format!("{cache}/.terraform/modules/modules.json"),
        r#"{"Modules": [{"Key": "a", "Dir": ".terraform/modules/a"}]}"#,
    );
    instance.write(&format!("{cache}/.terraform/modules/a/main.tf"), DISK);
    instance.write(&format!("{unit}/.terragrunt-cache/unit/stale/disk/main.tf"), "");
    let report = report(&instance, ".", 1);
    assert_eq!(places(&report), [format!("acme-size {cache}/.terraform/modules/a/main.tf:2")]);
    assert_eq!(report["is_complete"], true);
}

#[tokio::test]
async fn a_root_without_a_lock_file_is_checked_by_its_pins() {
    let generated =
        format!("generate \"pins\" {{\n  contents = <<EOF\n{}EOF\n}}", pin("${\"1.3.0\"}") + DISK);
    let instance = with_files(&[
        ("pinned/main.tf", &(pin("= 1.3.0") + DISK)),
        ("floating/main.tf", &(pin("~> 1.3.0") + DISK)),
        ("unit/terragrunt.hcl", &generated),
        ("unit/main.tf", ""),
    ])
    .await;
    let report = report(&instance, ".", 1);
    assert_eq!(column(&report["findings"], "root"), ["pinned", "unit"]);
    assert_eq!(
        report["not_audited"],
        json!(["floating: it has no lock file, and example/acme is not pinned to one version"])
    );
    instance.write("pinned/main.tf", pin("1.4.0") + DISK);
    instance
        .write(".terrata-ignore.toml", "[[ignore]]\nroot = \"unit\"\nreason = \"Old.\"\nuntil = 2999-01-01");
    assert!(instance.run("audit . --strict").expect(3).stdout.starts_with("Not everything could be checked"));
    assert!(instance.run("audit pinned --strict").expect(0).stdout.starts_with("No bug is known"));
}

#[tokio::test]
async fn files_and_calls_add_up_as_in_terraform() {
    let lock = lock_file("example/acme", "1.3.0") + &lock_file("other/acme", "1.0.0");
    let instance = with_files(&[
        (".terraform.lock.hcl", &lock),
        ("pins.tf", &pin(">= 1")),
        ("disk/main.tf", DISK),
        ("none/main.tf", ""),
    ])
    .await;
    let call =
        |name: &str, rest: &str| format!("module \"{name}\" {{\n  source = \"./disk\"\n  {rest}\n}}\n");
    let found =
        |arguments: &str| places(&instance.run(&format!("audit . --format json {arguments}")).json()).len();

    instance.write("other.tf", pin(">= 1").replace("acme = ", "other = ").replace("example/", "other/"));
    instance.write("main.tf", call("a", "providers = { acme = other }"));
    assert_eq!(found(""), 0);
    instance.write("main.tf", call("a", "providers = { acme = other }") + &call("b", "") + &call("c", ""));
    assert_eq!(found(""), 1);
    for (module, expected) in [("module.b[\"x.module.y\"]", 1), ("module.a", 0), ("module.unread", 1)] {
        let change = |mode: &str| json!({"module_address": module, "provider_name": if module == "module.a" { "other/acme" } else { "example/acme" }, "mode": mode, "type": "acme_disk", "name": "main", "change": {"actions": ["update"]}});
        instance.write(
            "plan.json",
            json!({"resource_changes": [change("managed"), change("ephemeral"), change("novel")]})
                .to_string(),
        );
        assert_eq!(found("--plan plan.json"), expected, "{module}");
    }

    instance.write("main.tf", call("a", ""));
    instance.write("main.tofu", "");
    assert_eq!(found(""), 1, "Terraform ignores `.tofu` files");
    instance.write("disk/a_override.tf", "resource \"acme_disk\" \"main\" {\n  size = 1\n}");
    assert_eq!((found(""), &report(&instance, ".", 1)["findings"][0]["setting"]), (1, &json!("set")));
    instance.write("override.tf", "module \"a\" {\n  source = \"./none\"\n}");
    assert_eq!(found(""), 0);
}

#[tokio::test]
async fn a_revision_is_the_base_of_every_root() {
    let instance =
        with_files(&[("repo/pinned/main.tf", &(pin("1.1.0") + DISK)), ("repo/floating/main.tf", DISK)]).await;
    let lock = |root: &str, version: &str| {
        instance.write(&format!("repo/{root}/.terraform.lock.hcl"), lock_file("example/acme", version));
        instance.write(&format!("repo/{root}/main.tf"), DISK);
    };
    [("bumped", "1.1.0"), ("stays bad", "1.3.0"), ("mended", "1.3.0")]
        .into_iter()
        .for_each(|(root, version)| lock(root, version));
    instance.write("repo/stays bad/remote.tf", "module \"a\" {\n  source = \"x/y/z\"\n}");
    commit(&instance);
    let unchanged = report(&instance, "repo --base-ref HEAD --strict", 0);
    assert_eq!(
        (&unchanged["headline"], &unchanged["unchanged_roots"]),
        (&json!("No version changes."), &json!(5))
    );

    [("bumped", "1.3.0"), ("new", "1.3.0"), ("mended", "1.4.0")]
        .into_iter()
        .for_each(|(root, version)| lock(root, version));
    instance.write("repo/pinned/main.tf", pin("1.2.0") + DISK);
    let changed = report(&instance, "repo --base-ref HEAD --strict", 1);
    assert_eq!(column(&changed["findings"], "root"), ["repo/bumped", "repo/new", "repo/pinned"]);
    assert_eq!((&changed["unchanged_roots"], &changed["is_complete"]), (&json!(2), &json!(true)));
    instance.run("audit repo/mended --base-ref HEAD --strict").expect(0);

    // What a root runs can change in a file that it only calls, or in a pin that its lock file does not follow.
    instance.write("repo/floating/main.tf", "module \"a\" {\n  source = \"../modules/disk\"\n}");
    instance.write("repo/modules/disk/main.tf", pin("~> 1.1.0") + DISK);
    commit(&instance);
    instance.write("repo/modules/disk/main.tf", pin("~> 1.3.0") + DISK);
    instance.write("repo/mended/pins.tf", pin("1.3.0"));
    let unread = report(&instance, "repo --base-ref HEAD --strict", 3)["not_audited"].to_string();
    assert!(
        unread.contains("floating: it has no lock file") && unread.contains("pins example/acme to 1.3.0"),
        "{unread}"
    );

    // A first lock file only writes down what already ran.
    lock("floating", "1.3.0");
    assert_eq!(
        column(&report(&instance, "repo/floating --base-ref HEAD --strict", 3)["present"], "id"),
        ["acme-size"]
    );
    for revision in ["origin/main", "--output=x"] {
        instance.run(&format!("audit repo --base-ref={revision}")).fails_with("has no revision");
    }
}
