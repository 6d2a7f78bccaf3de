//! `.terraform.lock.hcl`: the provider versions that a project is pinned to.

use std::borrow::Cow;
use std::sync::LazyLock;

use hcl_edit::structure::Block;
use regex::{Captures, Regex};

use super::hcl::Document;
use super::{Provider, SyntaxError, Version, pattern};

#[derive(Debug, Clone, Default)]
pub struct LockFile {
    pub providers: Vec<LockedProvider>,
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
        // Anyone may send a lock file, and a real one has no expressions: none gets as far as the parser.
        let code = without_comments(text);
        let follows_label = |at: usize| code[..at].trim_end_matches([' ', '\t']).ends_with('"');
        if let Some((at, _)) =
            code.match_indices(['(', '{']).find(|&(at, bracket)| bracket == "(" || !follows_label(at))
        {
            return Err(SyntaxError {
                line: code[..at].matches('\n').count() + 1,
                message: "a lock file holds only provider blocks with plain values".into(),
            });
        }
        let document = Document::parse(&code)?;
        let locked = |block: &Block| {
            let line = document.line_of(block);
            let fault = |message: String| SyntaxError { line, message };
            let source = block.labels.first().map_or("", |label| label.as_str());
            let version = block.body.get_attribute("version").and_then(|version| version.value.as_str());
            let version = version.ok_or_else(|| fault(format!("provider {source:?} has no version")))?;
            Ok(LockedProvider {
                provider: source.parse::<Provider>().map_err(|error| fault(error.to_string()))?,
                version: version.parse::<Version>().map_err(|error| fault(error.to_string()))?,
                line,
                is_private: Provider::is_private(source),
            })
        };
        let providers: Vec<_> = document.body.get_blocks("provider").map(locked).collect::<Result<_, _>>()?;
        if providers.is_empty() && (!document.body.is_empty() || text.trim().is_empty()) {
            return Err(SyntaxError {
                line: 1,
                message: "there is no provider block: not a lock file".into(),
            });
        }
        Ok(Self { providers })
    }

    /// Its providers and versions, without hosts, hashes and comments.
    pub fn to_hcl(&self) -> String {
        let block = |it: &LockedProvider| {
            format!("provider \"{}\" {{\n  version = \"{}\"\n}}\n", it.provider.source(), it.version)
        };
        self.providers.iter().map(block).collect()
    }
}

/// Strings are matched too, so that nothing in one starts a comment.
static STRING_OR_COMMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""(?:[^"\\\n]|\\.)*"?|(?:#|//)[^\n]*|/\*(?s:.*?)(?:\*/|(?<unclosed>\z))"#));

/// Every line keeps its number, and a comment that is never closed stays for the parser to refuse.
fn without_comments(text: &str) -> Cow<'_, str> {
    STRING_OR_COMMENT.replace_all(text, |found: &Captures| {
        let stays = found[0].starts_with('"') || found.name("unclosed").is_some();
        if stays { found[0].to_owned() } else { found[0].matches('\n').collect() }
    })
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
        for expression in ["(1)", "1 > {}", "\"#\" == (1)", "\"${a}\""] {
            assert_eq!(
                LockFile::parse(&format!("{text}a = {expression}")).unwrap_err().to_string(),
                "line 6: a lock file holds only provider blocks with plain values"
            );
        }
    }

    #[test]
    fn names_the_line_of_a_fault() {
        let error = LockFile::parse("\nprovider \"a/b\" {\n}\n").unwrap_err();
        assert_eq!(error.to_string(), "line 2: provider \"a/b\" has no version");
        assert_eq!(LockFile::parse("provider \"a/b\" {\n<<<<<<< HEAD\n}").unwrap_err().line, 2);
    }
}
