//! HCL files, parsed with line numbers and in bounded time.

use hcl_edit::Span;
use hcl_edit::structure::{Block, Body};

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct SyntaxError {
    pub line: usize,
    pub message: String,
}

/// On a syntax error, hcl-edit parses each enclosing operand twice, so its work doubles with every level.
const MOST_NESTED_OPERANDS: usize = 10;

pub struct Document {
    pub body: Body,
    line_starts: Vec<usize>,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        if let Some(offset) = too_deep(text) {
            let message = format!("operands are nested more than {MOST_NESTED_OPERANDS} deep");
            return Err(SyntaxError { line: text[..offset].matches('\n').count() + 1, message });
        }
        let body = hcl_edit::parser::parse_body(text).map_err(|error| SyntaxError {
            line: error.location().line(),
            message: error.message().to_owned(),
        })?;
        Ok(Self { body, line_starts: text.match_indices('\n').map(|(at, _)| at + 1).collect() })
    }

    pub fn line_of(&self, block: &Block) -> usize {
        let offset = block.ident.span().map_or(0, |span| span.start);
        self.line_starts.partition_point(|&start| start <= offset) + 1
    }
}

/// Where too many brackets that follow an operator are open at once. Strings and comments are not
/// told apart from code, so a closing brace also closes any parenthesis left open inside it.
fn too_deep(text: &str) -> Option<usize> {
    // The closing bracket of each open one, and how many operands are open up to it.
    let mut open: Vec<(&str, usize)> = Vec::new();
    for (at, bracket) in text.match_indices(['(', '{', ')', '}']) {
        if bracket == ")" || bracket == "}" {
            let innermost = open.iter().rev().take(8).position(|(closer, _)| *closer == bracket);
            open.truncate(open.len() - innermost.map_or(0, |skipped| skipped + 1));
            continue;
        }
        let before = text[..at].trim_end_matches([' ', '\t', '\n', '\r', '"', '$', '[']);
        let follows_operator =
            before.ends_with(['*', '/', '%', '+', '-', '<', '>', '&', '|', '!']) && !before.ends_with("=>");
        let is_operand =
            follows_operator || ["==", "!=", "<=", ">="].iter().any(|operator| before.ends_with(operator));
        let operands = open.last().map_or(0, |(_, operands)| *operands) + usize::from(is_operand);
        if operands > MOST_NESTED_OPERANDS {
            return Some(at);
        }
        open.push((if bracket == "(" { ")" } else { "}" }, operands));
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_deep_inside_operands_is_found_at_once() {
        for opening in ["1*1>{", "1*1 > { { a >", "1*1>{a=", "1*1*(", "1*1*\"${", "1==1==-{"] {
            for end in ["", "\"%{if a}"] {
                let error = Document::parse(&format!("\na = {}{end}", opening.repeat(30))).err().unwrap();
                assert_eq!(error.to_string(), "line 2: operands are nested more than 10 deep");
            }
        }
        assert!(
            Document::parse(&"a {\n  # - (\n  b = c && (d || (e != {})) ? \"/{id}\" : 1\n}\n".repeat(30))
                .is_ok()
        );
    }
}
