//! What a paste says about the run apart from its errors: the tool, versions, and what was being done.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::finder;
use super::progress::{Action, Event, Planned, Progress};
use super::releases::{Release, Releases};
use super::unit::unit_in;
use crate::terraform::{Provider, ResourceAddress, head};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    #[default]
    Terraform,
    OpenTofu,
}

/// What the user ran, where that was not the tool itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Driver {
    Terragrunt,
    /// Pulumi or Crossplane, which use Terraform's providers but keep a state of their own.
    Bridge,
}

#[derive(Debug, Default)]
pub struct Hints {
    pub tool: Tool,
    pub driver: Option<Driver>,
    /// Where the run was made, if that is known to be another folder than the user's.
    pub folder: Option<String>,
    pub releases: Releases,
    pub progress: Progress,
    pub holds_credential: bool,
    /// Whether some of it was skipped, being denser in lines, errors or values than any real log.
    pub is_abridged: bool,
    /// The providers that come from a private registry.
    pub private: BTreeSet<Provider>,
}

#[derive(Clone, Copy)]
enum Cue {
    /// It follows a resource's address.
    Resource(Event),
    PlanningFailed,
    Error,
    OpenTofu,
    Applies(Tool),
    Terragrunt,
    Crossplane,
    ListedRelease,
    Plugin,
    CrashedPlugin,
    PluginFolder,
    LockedRelease,
    Download,
}

const fn plans(action: Action) -> Cue {
    Cue::Resource(Event::Plans(Planned::Only(action)))
}

const PLANS_REPLACEMENT: Cue = Cue::Resource(Event::Plans(Planned::Replacement));

/// The lines of `-json` carry the same words in their message, apart from those of the plan.
const CUES: &[(&str, Cue)] = &[
    (" will be created", plans(Action::Create)),
    (" will be updated in-place", plans(Action::Update)),
    (" will be destroyed", plans(Action::Destroy)),
    (" is tainted, so ", Cue::Resource(Event::IsTainted)),
    (" must be replaced", PLANS_REPLACEMENT),
    (" will be replaced", PLANS_REPLACEMENT),
    (": Plan to create", plans(Action::Create)),
    (": Plan to update", plans(Action::Update)),
    (": Plan to delete", plans(Action::Destroy)),
    (": Plan to replace", PLANS_REPLACEMENT),
    (": Refreshing state...", Cue::Resource(Event::Refreshes)),
    (": Creating...", Cue::Resource(Event::Starts(Action::Create))),
    (": Modifying...", Cue::Resource(Event::Starts(Action::Update))),
    (": Destroying...", Cue::Resource(Event::Starts(Action::Destroy))),
    (" (deposed object ", Cue::Resource(Event::StartsOnDeposed)),
    (": Reading...", Cue::Resource(Event::Starts(Action::Read))),
    (": Opening...", Cue::Resource(Event::Starts(Action::Read))),
    (": Importing", Cue::Resource(Event::Starts(Action::Read))),
    (": Preparing import...", Cue::Resource(Event::Starts(Action::Read))),
    (": Still creating...", Cue::Resource(Event::Continues(Action::Create))),
    (": Still modifying...", Cue::Resource(Event::Continues(Action::Update))),
    (": Still destroying...", Cue::Resource(Event::Continues(Action::Destroy))),
    (": Still reading...", Cue::Resource(Event::Continues(Action::Read))),
    (": Creation errored", Cue::Resource(Event::Continues(Action::Create))),
    (": Modifications errored", Cue::Resource(Event::Continues(Action::Update))),
    (": Destruction errored", Cue::Resource(Event::Continues(Action::Destroy))),
    (": Creation complete", Cue::Resource(Event::Completes(Action::Create))),
    (": Modifications complete", Cue::Resource(Event::Completes(Action::Update))),
    (": Destruction complete", Cue::Resource(Event::Completes(Action::Destroy))),
    (": Read complete", Cue::Resource(Event::Completes(Action::Read))),
    (": Opening complete", Cue::Resource(Event::Completes(Action::Read))),
    (": Open complete", Cue::Resource(Event::Completes(Action::Read))),
    (": Import complete", Cue::Resource(Event::Completes(Action::Read))),
    ("Planning failed. ", Cue::PlanningFailed),
    ("planned the following actions, but then encountered", Cue::PlanningFailed),
    ("Error refreshing state: ", Cue::PlanningFailed),
    ("Error running plan: ", Cue::PlanningFailed),
    ("Error: ", Cue::Error),
    ("OpenTofu", Cue::OpenTofu),
    ("opentofu.org", Cue::OpenTofu),
    ("tofu apply", Cue::Applies(Tool::OpenTofu)),
    ("$ terraform apply", Cue::Applies(Tool::Terraform)),
    ("tofu plan", Cue::OpenTofu),
    (" tofu: ", Cue::OpenTofu),
    ("=tofu ", Cue::OpenTofu),
    (".terragrunt-cache", Cue::Terragrunt),
    (" STDERR", Cue::Terragrunt),
    (" STDOUT", Cue::Terragrunt),
    (" tf-path", Cue::Terragrunt),
    ("ExternalResource", Cue::Crossplane),
    (" v0", Cue::ListedRelease),
    (" v1", Cue::ListedRelease),
    (" v2", Cue::ListedRelease),
    (" v3", Cue::ListedRelease),
    (" v4", Cue::ListedRelease),
    (" v5", Cue::ListedRelease),
    (" v6", Cue::ListedRelease),
    (" v7", Cue::ListedRelease),
    (" v8", Cue::ListedRelease),
    (" v9", Cue::ListedRelease),
    ("from the terraform-provider-", Cue::CrashedPlugin),
    ("terraform-provider-", Cue::Plugin),
    (".terraform/providers/", Cue::PluginFolder),
    ("\" {", Cue::LockedRelease),
    ("Downloading plugin for provider", Cue::Download),
];

static CUE: LazyLock<AhoCorasick> = LazyLock::new(|| finder(CUES.iter().map(|(cue, _)| *cue)));

/// No cue stands further into its line.
const LONGEST_LINE: usize = 4000;
const MOST_CUES: usize = 24;
const MOST_PRIVATE: usize = 10_000;

impl Hints {
    /// Lines of progress are dropped once they are noted: they are no part of any error.
    pub(super) fn absorb(&mut self, lines: &mut Vec<Cow<'_, str>>) {
        let next_line = |at: usize| lines.get(at + 1).map_or("", |line| line);
        let is_progress: Vec<bool> = (0..lines.len())
            .map(|at| self.read_line(head(&lines[at], LONGEST_LINE), next_line(at)))
            .collect();
        let mut is_progress = is_progress.into_iter();
        lines.retain(|_| is_progress.next() == Some(false));
    }

    /// Whether the line tells of a resource's progress, and of nothing else.
    fn read_line(&mut self, line: &str, next_line: &str) -> bool {
        if line.contains('/') && self.private.len() < MOST_PRIVATE {
            self.private.extend(Provider::private_in(line));
        }
        let (mut is_progress, mut unread_from) = (false, 0);
        for found in CUE.find_iter(line).take(MOST_CUES) {
            let (before, after) = (&line[..found.start()], &line[found.end()..]);
            let cue = CUES[found.pattern()].1;
            let mut release = None;
            match cue {
                Cue::Resource(event) => {
                    is_progress |= self.follow(&before[unread_from..], event, after);
                    unread_from = found.end();
                }
                Cue::PlanningFailed => self.progress.note_plan(unit_in(before), true),
                Cue::Applies(tool) => {
                    self.progress.note_plan(unit_in(before), false);
                    self.tool = self.tool.max(tool);
                }
                Cue::Crossplane if before.contains("Cannot") => self.driver = Some(Driver::Bridge),
                Cue::Error => self.releases.note_failure(unit_in(before)),
                Cue::OpenTofu => self.tool = Tool::OpenTofu,
                Cue::Terragrunt if is_terragrunts(line) => _ = self.driver.get_or_insert(Driver::Terragrunt),
                Cue::Terragrunt | Cue::Crossplane => {}
                Cue::ListedRelease => release = Release::listed(before, &line[found.start() + 1..]),
                Cue::Plugin | Cue::CrashedPlugin => release = Release::of_plugin(after),
                Cue::PluginFolder => release = Release::of_folder(after),
                Cue::LockedRelease => release = Release::locked(before, next_line),
                Cue::Download => release = Release::downloaded(after),
            }
            if let Some(release) = release {
                self.releases.note(unit_in(before), release, matches!(cue, Cue::CrashedPlugin));
            }
        }
        is_progress && line.len() < 400 && !line.contains("rror: ") && !line.contains("rovider ")
    }

    /// Notes `event` for the address with which `before` ends. Whether that is a line of progress.
    fn follow(&mut self, before: &str, event: Event, after: &str) -> bool {
        let Some((prefix, address)) = ResourceAddress::split_off_end(before) else { return false };
        // The plan names deposed objects too.
        if event == Event::StartsOnDeposed && !after.contains("): Destroying...") {
            return false;
        }
        self.progress.note(unit_in(prefix), address, event);
        !matches!(event, Event::Plans(_) | Event::IsTainted)
    }
}

/// Other programs write `STDERR` too, but not before the name of the tool.
fn is_terragrunts(line: &str) -> bool {
    [" tofu: ", " terraform: ", " tf-path", ".terragrunt-cache"].iter().any(|sign| line.contains(sign))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paste::NO_UNIT;

    fn hints(text: &str) -> Hints {
        let mut hints = Hints::default();
        crate::paste::blocks(text, &mut hints, |_| ());
        hints
    }

    fn versions(text: &str, unit: &str) -> Vec<String> {
        hints(text).releases.of(unit).iter().map(|it| format!("{} {}", it.provider, it.version)).collect()
    }

    fn action(text: &str, unit: &str, address: &str) -> Option<Action> {
        hints(text).progress.of(unit, address)?.activity.action()
    }

    #[test]
    fn reads_provider_versions_and_no_others() {
        for (text, provider) in [
            (
                "Terraform v1.6.3-dev\n+ provider registry.terraform.io/acme/disk v2.4.0\nis 1.9.8. You can",
                "acme/disk",
            ),
            ("+ provider.disk v2.4.0", "disk"),
            (
                "- Finding acme/disk versions matching \"~> 1.2\"...\n- Installing acme/disk v2.4.0...",
                "acme/disk",
            ),
            (
                r#"{"@level":"info","@message":"acme/disk v2.4.0: Using previously-installed provider version"}"#,
                "acme/disk",
            ),
            (
                "{\n\"terraform_version\": \"1.9.0\",\n\"provider_selections\": {\"registry.terraform.io/acme/disk\": \"2.4.0\"}}",
                "acme/disk",
            ),
            ("Stack trace from the terraform-provider-disk_v2.4.0_x5.exe plugin:", "disk"),
            ("provider \"registry.opentofu.org/acme/disk\" {\n  version = \"2.4.0\"", "acme/disk"),
            ("- Downloading plugin for provider \"disk\" (acme/disk) 2.4.0...", "acme/disk"),
        ] {
            assert_eq!(versions(text, NO_UNIT), [format!("{provider} 2.4.0")], "{text}");
        }
    }

    #[test]
    fn each_unit_has_its_own_versions() {
        let log = "[dev] - Installing a/disk v2.0.0...\n[prod] - Installing a/disk v1.0.0...\n\
                   [dev] - Installing a/dns v3.0.0...";
        assert_eq!(versions(log, "prod"), ["a/disk 1.0.0"]);
        assert_eq!(versions(log, "test"), [""; 0]);
        assert_eq!(versions(log, NO_UNIT), ["a/dns 3.0.0"]);
    }

    #[test]
    fn the_version_that_failed_comes_first() {
        let log =
            "- Using a/disk v1.0.0\n- Installing a/disk v2.0.0\nError: boom\n- Installing a/disk v3.0.0\n";
        assert_eq!(versions(log, NO_UNIT), ["a/disk 2.0.0", "a/disk 1.0.0", "a/disk 3.0.0"]);
        assert_eq!(versions(&format!("{log}Error: again"), NO_UNIT)[0], "a/disk 3.0.0");
        let crashed = format!("{log}Stack trace from the terraform-provider-disk_v4.0.0 plugin:");
        assert_eq!(versions(&crashed, NO_UNIT)[0], "disk 4.0.0");
    }

    #[test]
    fn remembers_what_did_not_finish() {
        let log = "12:00 m_x.a[\"b  c\"]: Creating...\nm_x.b: Modifying... [id=1]\nm_x.b: Modifications complete after 1s\n\
                   m_x.c: Preparing import... [id=1]\nm_x.c: Importing... [id=1]\nm_x.c: Modifying... [id=1]";
        assert_eq!(action(log, NO_UNIT, "m_x.a[\"b  c\"]"), Some(Action::Create));
        assert_eq!(action(log, NO_UNIT, "m_x.a[\"b c\"]"), Some(Action::Create));
        assert_eq!(action(log, NO_UNIT, "m_x.b"), None);
        assert_eq!(action(log, NO_UNIT, "m_x.c"), Some(Action::Update));
    }

    #[test]
    fn one_unit_does_not_speak_for_another() {
        let started = "[prod] m_x.a: Creating...\n[dev] m_x.a: Modifying...\n";
        assert_eq!(action(started, "prod", "m_x.a"), Some(Action::Create));
        assert_eq!(action(started, "dev", "m_x.a"), Some(Action::Update));
        assert_eq!(action(started, "test", "m_x.a"), None);
        assert_eq!(action(started, NO_UNIT, "m_x.a"), None);
        let ended = format!("{started}[dev] m_x.a: Modifications complete");
        assert_eq!(action(&ended, NO_UNIT, "m_x.a"), Some(Action::Create));
    }
}
