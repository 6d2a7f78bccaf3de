//! What the targets in `fuzz/` and the property tests run: every parser, and all that uses its result.

use std::sync::LazyLock;

use crate::bundle::Bundle;
use crate::import::{changelog, records};
use crate::matcher::Given;
use crate::record::{Bug, FixList};
use crate::render::{self, Style};
use crate::service::Advisor;
use crate::signature::Reading;
use crate::terraform::configuration::Configuration;
use crate::terraform::{LockFile, Provider, Version};
use crate::upstream::statements;

static ADVISOR: LazyLock<Advisor> = LazyLock::new(|| Advisor::of_bundle(Bundle::new(true)));

/// Pastes, diagnostics, cty values, paths and addresses, through to the rendered answer.
pub fn paste(bytes: &[u8]) {
    if let Ok(reading) = Reading::from_input(bytes) {
        let answer = ADVISOR.answer(&reading, &Given::default()).expect("the bundle can't fail");
        render::answer(&answer, Style::Markdown);
    }
}

/// Lock files, configurations and versions.
pub fn project(text: &str) {
    _ = (LockFile::parse(text), Configuration::from_hcl(text, "a"), Configuration::from_json(text, "a"));
    _ = (text.parse::<Version>(), text.parse::<Provider>());
}

/// Changelogs, issue threads, records and tables of fixes.
pub fn imports(text: &str) {
    let Ok(provider) = "acme/acme".parse() else { return };
    _ = (
        changelog::read(text, &provider, ADVISOR.directory()),
        records::parse(text, drop),
        Bug::from_toml(text),
        text.parse::<FixList>(),
    );
    _ = (statements::statements(text, &provider), statements::workaround(text));
}
