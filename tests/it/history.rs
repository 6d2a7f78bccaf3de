//! `import git`, on repositories that the tests build, and the leads that come of it.

use serde_json::{Value, json};

use crate::support::*;

const IMPORT: &str = "import git repo --provider example/acme";
const DISK: &str = "internal/disk/resource.go";

const DISK_SOURCE: &str = r#"package disk

func (r *disk) Metadata(req Request, resp *Response) {
	resp.TypeName = req.ProviderTypeName + "_disk"
}

func (r *disk) Schema() {
	attributes := map[string]Attribute{
		"size_limit": Int64Attribute{
			Optional: true,
		},
		"zone": StringAttribute{
			Required: true,
		},
	}
}

func (r *disk) Read(found *Disk) {
	use(found.Pool.Name)
}
"#;

struct Repository<'a>(&'a Instance);

impl<'a> Repository<'a> {
    /// With one resource of the Plugin Framework, released as 1.0.0.
    fn new(instance: &'a Instance) -> Self {
        instance.write(&format!("repo/{DISK}"), DISK_SOURCE);
        let repository = Self(instance);
        repository.git("init -qb main").commit("Fix before the first release (#1)").git("tag v1.0.0");
        repository
    }

    fn run(&self, arguments: &[&str]) -> &Self {
        let mut git = self.0.program("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args("-C repo -c user.name=test -c user.email=test@example.com".split(' ')).args(arguments);
        Outcome::of(git.env("GIT_COMMITTER_DATE", "2026-01-02T03:04:05Z"), b"").expect(0);
        self
    }

    fn git(&self, arguments: &str) -> &Self {
        self.run(&arguments.split(' ').collect::<Vec<_>>())
    }

    fn commit(&self, message: &str) -> &Self {
        self.git("add .").run(&["commit", "-qm", message])
    }

    fn edit(&self, file: &str, from: &str, to: &str) -> &Self {
        let path = format!("repo/{file}");
        let source = std::fs::read_to_string(self.0.path(&path)).unwrap();
        assert_holds(&source, from);
        self.0.write(&path, source.replacen(from, to, 1));
        self
    }

    fn add(&self, file: &str, content: &str) -> &Self {
        self.0.write(&format!("repo/{file}"), content);
        self
    }

    /// Each fix as `VERSION KIND TYPES ATTRIBUTES FUNCTIONS`.
    fn fixes(&self) -> Vec<String> {
        let rows = self.0.run(&format!("{IMPORT} --dry-run")).expect(0).rows();
        let cells = |row: &Value| {
            ["version", "kind", "resource_types", "attributes", "functions"].map(|it| row[it].to_string())
        };
        rows.iter().map(|row| cells(row).join(" ").replace('"', "")).collect()
    }
}

fn answer(instance: &Instance, paste: &str, version: &str) -> Value {
    instance.pipe(&format!("match --format json {version}"), paste).expect(1).json()["diagnostics"][0].clone()
}

/// As `VERSION STRENGTH`.
fn leads(instance: &Instance, paste: &str, version: &str) -> Vec<String> {
    let fixes = &answer(instance, paste, &format!("--provider-version {version}"))["fixes"];
    column(fixes, "version")
        .iter()
        .zip(column(fixes, "strength"))
        .map(|(at, strength)| format!("{at} {strength}"))
        .collect()
}

fn crash(function: &str) -> String {
    format!(
        "Stack trace from the terraform-provider-acme plugin:\n\npanic: runtime error: invalid memory address or nil \
         pointer dereference\n\ngoroutine 1 [running]:\nexample.com/terraform-provider-acme/internal/{function}(0x1)\n"
    )
}

#[tokio::test]
async fn each_release_line_gets_its_first_stable_tag() {
    let instance = Instance::empty().await;
    let repository = Repository::new(&instance);
    repository.add("tape.go", "package main").commit("Add tapes (#2)").git("tag v1.1.0");
    repository
        .edit(DISK, "found.Pool.Name", "found.Name")
        .commit("fix: avoid a panic on read (#3)")
        .git("tag v1.2.0-rc1");
    repository
        .edit(DISK, "Required", "Computed")
        .commit("Fix that is taken back (#7)")
        .git("revert --no-edit HEAD");
    repository.add("disk_test.go", "package main").commit("Fix the check (#4)").git("tag -am release v1.2.0");
    repository.git("checkout -qb backport v1.0.0").git("cherry-pick v1.2.0-rc1").git("tag v1.0.1");
    repository
        .git("checkout -qb fork main")
        .add("a.go", "package main")
        .commit("Fix in a fork (#5)")
        .git("tag v0.0.1");
    repository.git("checkout -q main").add("b.go", "package main").commit("Fix that is not released (#6)");
    assert_eq!(
        repository.fixes(),
        [
            "1.0.1 plugin-crash [acme_disk] [] [disk.disk.Read]",
            "1.2.0 plugin-crash [acme_disk] [] [disk.disk.Read]"
        ]
    );
    instance.run(IMPORT).expect(0);
    assert_eq!(leads(&instance, &crash("disk.(*disk).Read"), "1.1.0"), ["1.2.0 strong"]);
    assert_eq!(leads(&instance, &crash("disk.(*disk).Read"), "1.0.1"), [""; 0]);
    instance.run("import git nowhere --provider example/acme").fails_with("nowhere");
}

#[tokio::test]
async fn types_are_found_however_the_provider_is_built() {
    let instance = Instance::empty().await;
    let repository = Repository::new(&instance);
    let schema = |function: &str| {
        format!("package acme\n\nfunc {function}() {{\n\t\"label\": {{\n\t\tOptional: true,\n\t}},\n}}\n")
    };
    let files = [
        ("acme/tapes.go", "resourceTape"),
        ("acme/look_up.go", "dataSourceTape"),
        ("acme/tapes_flatten.go", "flatten"),
        ("acme/reel_resource_gen.go", "generated"),
    ];
    repository
        .add("acme/provider.go", "\t\"acme_tape\": resourceTape(),\n\t\"acme_tape\": dataSourceTape(),\n");
    files.iter().for_each(|(file, function)| _ = repository.add(file, &schema(function)));
    repository.add("docs/resources/reel.md", "").commit("Add tapes and reels").git("tag v1.1.0");
    for (file, _) in files {
        repository.edit(file, "Optional", "Computed").commit("Fix the label");
    }
    repository.git("tag v1.2.0");
    let expected = ["acme_tape", "data.acme_tape", "acme_tape", "acme_reel"]
        .map(|it| format!("1.2.0 null [{it}] [label] []"));
    assert_eq!(repository.fixes(), expected);
}

#[tokio::test]
async fn a_commit_is_known_by_its_pull_request_and_its_changelog_entry() {
    let instance = Instance::empty().await;
    let repository = Repository::new(&instance);
    repository
        .git("checkout -qb work")
        .edit(DISK, "Optional: true", "Computed: true")
        .commit("wip")
        .git("checkout -q main");
    repository.run(&[
        "merge",
        "-q",
        "--no-ff",
        "work",
        "-m",
        "Merge pull request #8 from work\n\nFix the size limit",
    ]);
    repository.edit(DISK, "Required: true", "Computed: true").commit("Let the API choose (#9)");
    repository.add("CHANGELOG.md", "## 1.1.0\n\nBUG FIXES:\n\n* Inconsistent result after apply (#9)\n");
    repository.commit("Release").git("tag v1.1.0");
    assert_eq!(
        repository.fixes(),
        ["1.1.0 null [acme_disk] [size_limit] []", "1.1.0 inconsistent-result [acme_disk] [zone] []"]
    );
}

#[tokio::test]
async fn a_strong_lead_is_the_headline_and_never_a_match() {
    let instance = Instance::empty().await;
    let repository = Repository::new(&instance);
    repository.edit(DISK, "use(found.Pool.Name)", "if found.Pool != nil {\n\t\tuse(found.Pool.Name)\n\t}");
    repository.commit("Handle disks of a confidential kind").git("tag v1.1.0");
    instance.run(IMPORT).expect(0);
    assert!(!instance.stored().contains("confidential"));
    let paste = crash("disk.(*disk).Read");
    let found = answer(&instance, &paste, "--provider-version 1.0.0");
    assert_eq!(
        found["headline"],
        "No known bug matches. Possible fix: 1.1.0 changed the function that crashed. Nobody has confirmed that it fixes your error."
    );
    assert_eq!((&found["matches"], found["fixes"][0]["commit"].as_str().unwrap().len()), (&json!([]), 10));
    assert_holds(found["fix_coverage"]["text"].as_str().unwrap(), "up to 1.1.0, of 2026-01-02");
    assert_eq!(answer(&instance, &paste, "")["fixes"][0]["strength"], "weak");
    assert_holds(&instance.pipe("match", &paste).stdout, "give `--provider-version`");
    assert_eq!(leads(&instance, &crash("tape.(*disk).Read"), "1.0.0"), [""; 0]);
    let page = instance
        .serve("")
        .await
        .form("/match", &[("text", &paste), ("provider_version", "1.0.0")])
        .text(200)
        .await;
    assert_holds(&select(&page, ".possible-fix pre")[0], "version = \">= 1.1.0\"");
}

#[tokio::test]
async fn a_lead_is_weak_for_versions_since_which_much_else_changed() {
    let instance = Instance::empty().await;
    let repository = Repository::new(&instance);
    repository.edit(DISK, "Required: true", "Required: one").commit("Tune").git("tag v1.1.0");
    repository.edit(DISK, "Required: one", "Required: two").commit("Tune again").git("tag v1.2.0");
    repository.edit(DISK, "Required: two,", "Required:  two, // why").commit("Explain").git("tag v1.3.0");
    instance.run(IMPORT).expect(0);
    repository.edit(DISK, "Required:", "Computed:").commit("Fix an empty zone").git("tag v1.4.0");
    assert_holds(&instance.run(IMPORT).expect(0).stderr, "read 1 of 1 releases");
    assert_holds(&instance.run(IMPORT).expect(0).stderr, "no release since the last import");
    for (version, expected) in [("1.0.0", &["1.4.0 weak"][..]), ("1.1.0", &["1.4.0 strong"]), ("1.4.0", &[])]
    {
        assert_eq!(leads(&instance, &error("zone"), version), expected, "{version}");
    }
    assert_eq!(leads(&instance, &error("size_limit"), "1.1.0"), [""; 0]);
}

#[tokio::test]
async fn a_known_bug_without_a_fix_shows_the_changelogs_lead() {
    let instance = Instance::with(&[with(bug("zone"), json!({"affected": []}))]).await;
    instance.write(
        "log.md",
        "## 1.30.0 (March 4, 2026)\n\n* resource/acme_disk: Fix the `zone` when it is set to `eu1`\n",
    );
    instance.run("import changelog log.md --provider example/acme").expect(0);
    let text = |version| {
        instance.pipe(&format!("match --provider-version {version}"), error("zone")).expect(0).stdout
    };
    assert_holds(&text("1.25.0"), "Possible fix\n  - 1.30.0 has a fix for `zone`.");
    assert_holds(&text("1.25.0"), "up to 1.30.0, of 2026-03-04");
    assert!(!text("1.2.0").contains("Possible fix"));
}

#[tokio::test]
async fn releases_that_the_bundle_lacks_are_named_until_they_are_imported() {
    let instance = Instance::bundled().await;
    let paste = inconsistent("hashicorp/aws", "aws_made_up.a", ".size: was null, but now cty.True");
    let missing = |version| {
        answer(&instance, &paste, &format!("--provider-version {version}"))["fix_coverage"]["missing"].clone()
    };
    assert_eq!([missing("5.80.0"), missing("6.0.0")], [json!(["5.75.1", "5.100.0"]), Value::Null]);
    instance.write("log.md", "## 5.90.0\n\n* resource/aws_vpc: Fix a crash\n");
    instance.run("import changelog log.md --provider hashicorp/aws").expect(0);
    assert_eq!(missing("5.80.0"), Value::Null);
}

#[tokio::test]
async fn a_clone_that_lacks_a_file_is_read_as_far_as_it_can_be() {
    let instance = Instance::empty().await;
    let repository = Repository::new(&instance);
    repository.edit(DISK, "found.Pool.Name", "found.Name").commit("Fix a crash").git("tag v1.1.0");
    let blob = Outcome::of(
        instance.program("git").args(["-C", "repo", "rev-parse", &format!("v1.0.0:{DISK}")]),
        b"",
    )
    .stdout;
    std::fs::remove_file(instance.path(&format!("repo/.git/objects/{}/{}", &blob[..2], blob[2..].trim())))
        .unwrap();
    assert_eq!(repository.fixes(), ["1.1.0 plugin-crash [acme_disk] [] []"]);
    for _ in 0..2 {
        assert_holds(&instance.run(IMPORT).expect(0).stderr, "the clone lacks");
    }
}

#[tokio::test]
async fn a_lone_high_tag_a_later_revert_and_a_part_of_a_name_give_nothing() {
    let instance = Instance::empty().await;
    let repository = Repository::new(&instance);
    repository.edit(DISK, "Optional: true", "Optional: no").commit("Fix the size limit").git("tag v10.4.0");
    repository.edit(DISK, "Required: true", "Required: no").commit("Fix the time_zone").git("tag v1.1.0");
    repository.edit(DISK, "found.Pool.Name", "found.Name").commit("Fix a crash").git("tag v1.2.0");
    repository.git("revert --no-edit HEAD").git("tag v1.2.1");
    assert_eq!(
        repository.fixes(),
        ["1.1.0 null [acme_disk] [size_limit] []", "1.1.0 null [acme_disk] [] []"]
    );
    assert_holds(&instance.run(IMPORT).expect(0).stderr, "left out: 10.4.0");
}

#[tokio::test]
async fn a_shallow_clone_and_another_providers_are_refused() {
    let instance = Instance::empty().await;
    let repository = Repository::new(&instance);
    repository
        .add("go.mod", "module example.com/terraform-provider-acme/v2\n")
        .commit("Add a module")
        .git("tag v1.1.0");
    instance.run("import git repo --provider hashicorp/aws").fails_with("terraform-provider-acme");
    repository.run(&["clone", "-q", "--depth=1", "--no-local", ".", "../shallow"]);
    instance.run("import git shallow --provider example/acme").fails_with("--unshallow");
}
