//! `.terraform.lock.hcl`: the provider versions that a project is pinned to.

use super::hcl::{Block, Body, Expression};
use super::{Provider, SyntaxError, Version, head};

/// A project that is run with both tools locks a provider for each one's registry.
const MOST_VERSIONS: usize = 2;
const MOST_PROVIDERS: usize = 1000;

#[derive(Debug, Clone, Default)]
pub struct LockFile {
    pub providers: Vec<LockedProvider>,
    /// Whether OpenTofu wrote it.
    pub is_opentofus: bool,
}

#[derive(Debug, Clone)]
pub struct LockedProvider {
    pub provider: Provider,
    pub version: Version,
    pub line: usize,
    pub is_private: bool,
}

impl LockFile {
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        let body = Body::parse(text)?;
        let is_opentofus = text.contains("\"tofu init\"") || text.contains("\"registry.opentofu.org/");
        let mut lock = Self { providers: Vec::new(), is_opentofus };
        for block in body.blocks_of("provider") {
            let locked = LockedProvider::of(block).and_then(|locked| lock.add(locked));
            locked.map_err(|message| SyntaxError { line: block.line, message })?;
        }
        let holds_something_else = !body.blocks.is_empty() || !body.attributes.is_empty();
        if lock.providers.is_empty() && (holds_something_else || text.trim().is_empty()) {
            return Err(SyntaxError {
                line: 1,
                message: "there is no provider block: not a lock file".into(),
            });
        }
        Ok(lock)
    }

    /// Every entry costs an audit a provider's whole list of bugs, so repeats are folded or refused.
    fn add(&mut self, locked: LockedProvider) -> Result<(), String> {
        let earlier = || self.providers.iter().filter(|earlier| earlier.provider == locked.provider);
        if earlier().any(|earlier| earlier.version == locked.version) {
            return Ok(());
        }
        if earlier().count() == MOST_VERSIONS {
            return Err(format!("{} is locked at more than {MOST_VERSIONS} versions", locked.provider));
        }
        if self.providers.len() == MOST_PROVIDERS {
            return Err(format!("there are more than {MOST_PROVIDERS} providers"));
        }
        self.providers.push(locked);
        Ok(())
    }

    /// Its providers and versions, without hosts, hashes and comments.
    pub fn to_hcl(&self) -> String {
        let block = |it: &LockedProvider| {
            format!("provider \"{}\" {{\n  version = \"{}\"\n}}\n", it.provider.source(), it.version)
        };
        self.providers.iter().map(block).collect()
    }
}

impl LockedProvider {
    fn of(block: &Block) -> Result<Self, String> {
        let source = block.labels.first().map_or("", String::as_str);
        let version = block.body.attribute("version").and_then(Expression::as_text);
        let version = version.ok_or_else(|| format!("provider {:?} has no version", head(source, 200)))?;
        Ok(Self {
            provider: source.parse::<Provider>().map_err(|error| error.to_string())?,
            version: version.parse::<Version>().map_err(|error| error.to_string())?,
            line: block.line,
            is_private: Provider::is_private(source),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_crlf_and_comments() {
        let text = "# note (a)\r\n\r\nprovider \"registry.opentofu.org/Azure/azapi\" {\r\n  version = \"2.1.0\" // pinned\r\n}\r\n";
        let locked = &LockFile::parse(text).unwrap().providers[0];
        assert_eq!(
            (locked.provider.as_str(), locked.version.to_string(), locked.line),
            ("azure/azapi", "2.1.0".into(), 3)
        );
    }

    #[test]
    fn no_comment_or_spacing_makes_a_difference() {
        let text = "/* Pinned (see #12)\n   by {us} */\nprovider \"a/b\" /* \"c */  {\n  version = \"1.0.0\"\t// (old)\n}\n";
        let locked = &LockFile::parse(text).unwrap().providers[0];
        assert_eq!((locked.version.to_string(), locked.line), ("1.0.0".into(), 3));
        assert!(LockFile::parse(&format!("{text}/* never closed")).is_err());
        assert_eq!(LockFile::parse(&text.replace('\n', "\r")).unwrap().providers.len(), 1);
    }

    #[test]
    fn repeats_are_folded_or_refused() {
        let entry = |version: &str| format!("provider \"a/b\" {{ version = \"{version}\" }}\n");
        assert_eq!(LockFile::parse(&entry("1.0").repeat(100)).unwrap().providers.len(), 1);
        let error = LockFile::parse(&["1.0", "2.0", "3.0"].map(entry).concat()).unwrap_err();
        assert_eq!(error.to_string(), "line 3: a/b is locked at more than 2 versions");
    }

    #[test]
    fn names_the_line_of_a_fault() {
        let error = LockFile::parse("\nprovider \"a/b\" {\n}\n").unwrap_err();
        assert_eq!(error.to_string(), "line 2: provider \"a/b\" has no version");
        assert_eq!(LockFile::parse("provider \"a/b\" {\n<<<<<<< HEAD\n}").unwrap_err().line, 2);
    }
}
