//! Fixes from a provider's changelog, in any of the dialects in use.

use std::collections::HashMap;

use super::{Harvest, ImportError, Provenance};
use crate::changelog::entry::Reader;
use crate::changelog::outline::{self, Bullet, Section};
use crate::record::{Directory, Fix, Reach};
use crate::terraform::{Provider, Version};

/// An entry repeated within this many minor releases was copied forward by a generator. Further
/// apart, it is a backport or a slip, and both places count.
const COPIED_WITHIN: u32 = 10;

pub fn read(text: &str, provider: &Provider, directory: &Directory) -> Result<Harvest, ImportError> {
    let text = &text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    let mut bullets = outline::bullets(text).ok_or(ImportError::NotAChangelog)?;
    let total = bullets.len();
    bullets.truncate(own_history(&bullets, provider, directory));
    let mut releases: HashMap<&str, Vec<&Version>> = HashMap::new();
    for bullet in &bullets {
        releases.entry(&bullet.text).or_default().extend(&bullet.version);
    }
    let reader = Reader::new(provider, text);
    let fix = |bullet: &Bullet| {
        let fix = read_bullet(&reader, bullet)?;
        let is_original = |other: &&Version| {
            **other < fix.version
                && other.major() == fix.version.major()
                && fix.version.line().1 - other.line().1 <= COPIED_WITHIN
        };
        let is_copy = !fix.refs.is_empty() && releases[bullet.text.as_str()].iter().any(is_original);
        (!is_copy).then_some((Provenance::Line(bullet.line), fix))
    };
    let fixes: Vec<_> = bullets.iter().filter_map(fix).collect();
    let repository = directory.repository(provider).map(Into::into).or_else(|| linked_repository(text));
    let reach = |bullet: &Bullet| Some(Reach { version: bullet.version.clone()?, released: bullet.released });
    Ok(Harvest {
        skipped: total - fixes.len(),
        fixes,
        repository,
        reach: bullets.iter().filter_map(reach).max(),
    })
}

fn read_bullet(reader: &Reader, bullet: &Bullet) -> Option<Fix> {
    let version = bullet.version.clone().filter(|_| bullet.section != Section::NoFixes)?;
    let mut fix = reader.read(&bullet.text, version, bullet.section == Section::Fixes)?;
    if fix.resource_types.is_empty() {
        fix.resource_types = reader.resource_types(&bullet.parent);
    }
    Some(fix)
}

/// A fork inherits its parent's changelog. That part begins with the first release that links to the parent.
fn own_history(bullets: &[Bullet], provider: &Provider, directory: &Directory) -> usize {
    let parent = directory.forked_from(provider).and_then(|parent| directory.repository(parent));
    let inherited = parent
        .and_then(|parent| bullets.iter().find(|bullet| bullet.text.contains(&format!("{parent}/pull/"))));
    inherited
        .and_then(|first| bullets.iter().position(|bullet| bullet.version == first.version))
        .unwrap_or(bullets.len())
}

/// The repository of the first issue or pull request that the text links to.
fn linked_repository(text: &str) -> Option<String> {
    let link = crate::terraform::pattern(
        r"(https://[[:word:].-]+/[[:word:].-]+/terraform-provider-[[:word:].-]+)/(?:pull|issues)/[0-9]",
    );
    Some(link.captures(text)?[1].to_owned())
}
