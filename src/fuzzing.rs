//! What the targets in `fuzz/` and the property tests run: every parser, and all that uses its result.

use std::sync::LazyLock;

use crate::catalog::Snapshot;
use crate::import::{changelog, github, records};
use crate::matcher::{self, Given};
use crate::record::{Bug, Directory, FixList, bundled};
use crate::render::{self, Style};
use crate::signature::Reading;
use crate::terraform::configuration::Configuration;
use crate::terraform::{LockFile, Provider, Version};

static KNOWN: LazyLock<Snapshot> = LazyLock::new(|| {
    Snapshot::of(
        bundled::BUGS.iter().step_by(10).filter_map(|(_, text)| Bug::from_toml(text).ok()),
        Directory::bundled().into(),
    )
});

/// Pastes, diagnostics, cty values, paths and addresses, through to the rendered answer.
pub fn paste(bytes: &[u8]) {
    if let Ok(reading) = Reading::from_input(bytes) {
        render::answer(&matcher::answer(&KNOWN, &reading, &Given::default()), Style::Markdown);
    }
}

/// Lock files, configurations and versions.
pub fn project(text: &str) {
    _ = (LockFile::parse(text), Configuration::from_hcl(text), Configuration::from_json(text));
    _ = (text.parse::<Version>(), text.parse::<Provider>());
}

/// Changelogs, issue threads, records and tables of fixes.
pub fn imports(text: &str) {
    let Ok(provider) = "acme/acme".parse() else { return };
    _ = (
        changelog::read(text, &provider, &KNOWN.directory),
        records::parse(text, drop),
        Bug::from_toml(text),
        text.parse::<FixList>(),
    );
    _ = (github::statements::statements(text, &provider), github::statements::workaround(text));
}
