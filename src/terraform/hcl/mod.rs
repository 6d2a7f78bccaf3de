//! HCL, as far as audits need it.
//!
//! Anyone may send a lock file, so the parser's time is bounded by construction: it decides by the
//! next few characters, and its cursor can only move forward.

mod cursor;
mod expression;
mod template;

pub use expression::Expression;

use self::cursor::{Breaks, Cursor};

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct SyntaxError {
    pub line: usize,
    pub message: String,
}

type Result<T> = std::result::Result<T, SyntaxError>;

/// A file, or the inside of a block.
#[derive(Debug, Default)]
pub struct Body {
    pub attributes: Vec<(String, Expression)>,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    pub body: Body,
    pub line: usize,
}

impl Body {
    pub fn parse(text: &str) -> Result<Self> {
        let mut cursor = Cursor::new(text);
        let body = cursor.body()?;
        if cursor.peek().is_some() { Err(cursor.expected("an argument or a block")) } else { Ok(body) }
    }

    pub fn attribute(&self, name: &str) -> Option<&Expression> {
        self.attributes.iter().find(|(given, _)| given == name).map(|(_, value)| value)
    }

    pub fn blocks_of(&self, kind: &str) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }
}

impl Cursor<'_> {
    /// Stops before whatever is no argument or block.
    fn body(&mut self) -> Result<Body> {
        let mut body = Body::default();
        loop {
            self.skip(Breaks::Skipped)?;
            let line = self.line();
            let Some(name) = self.identifier() else { return Ok(body) };
            self.skip(Breaks::Kept)?;
            if self.eat("=") {
                body.attributes.push((name.into(), self.expression(Breaks::Kept)?));
            } else {
                let labels = self.labels()?;
                body.blocks.push(Block { kind: name.into(), labels, body: self.nested(Self::body)?, line });
                self.expect("}")?;
            }
            self.skip(Breaks::Kept)?;
            if self.peek().is_some_and(|next| !"\r\n}".contains(next)) {
                return Err(self.expected("a new line"));
            }
        }
    }

    /// Up to and with the opening brace.
    fn labels(&mut self) -> Result<Vec<String>> {
        let mut labels = Vec::new();
        while !self.eat("{") {
            let label = match self.peek() {
                Some('"') => self.string()?.as_text().map(Into::into),
                _ => self.identifier().map(Into::into),
            };
            labels.push(label.ok_or_else(|| self.expected("`=`, a label or `{`"))?);
            self.skip(Breaks::Kept)?;
        }
        Ok(labels)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_past_every_kind_of_expression() {
        for value in [
            r#"[for k, v in { a = 1, "b" : 2 } : upper(v) if k != "}"]"#,
            "{ for x in [1, 2] : x.name => x... if (x.on && !x.off) }",
            "var.a[*].b.*.c.0[\"d\"]",
            "(\n  a # }\n  ? -1.5e-3\n  : b % 2 >= 1 ? c : d\n)",
            "provider::aws::arn_parse(\n  \"a${\"b${c}\"}$${d\\\"\",\n  e...\n)",
            "<<-EOT\n  resource \"a\" \"b\" { \\ \" ${~ x ~} %{ for a in [b, c] ~}d%{ endfor }\n  EOT",
            "{\n  a = 1\n  a = [\n  ]\n  (b) = 2 /* {\n */\n}",
            "(!\n a[ * ]. *.b && !\tc || d)",
            "f(<<A\nAB\nA\n, 1)",
        ] {
            for line_end in ["\n", "\r\n"] {
                let text =
                    format!("a \"b\" c {{\n  d = {value}\n}}\nlast {{ e = 1 }}").replace('\n', line_end);
                let body = Body::parse(&text).unwrap_or_else(|error| panic!("{value}: {error}"));
                let read = body.blocks.iter().map(|block| (&*block.kind, block.labels.len(), block.line));
                assert!(read.eq([("a", 2, 1), ("last", 0, text.lines().count())]), "{value}");
            }
        }
    }

    #[test]
    fn names_the_line_and_the_cause_of_a_fault() {
        for (text, fault) in [
            ("\na {{", "line 2: expected `}`, but found `{`"),
            ("a {\n<<<<<<< HEAD\n}", "line 2: expected `}`, but found `<`"),
            ("a = \"b\nc = 1", "line 1: expected `\"`, but the line ends"),
            ("a = <<B\nc", "line 2: expected `B`, but the file ends"),
            ("a = 1 2", "line 1: expected a new line, but found `2`"),
            ("/* a", "line 1: expected `*/`, but the file ends"),
        ] {
            assert_eq!(Body::parse(text).unwrap_err().to_string(), fault);
        }
    }

    #[test]
    fn no_nesting_makes_it_go_back_or_overflow() {
        for opening in ["1*1*a[", "1*1>{a=", "1*1*(", "1*\"${", "a?b:", "[for ", "f(", "<<A\n${", "\"%{if "] {
            let error = Body::parse(&format!("a = {}", opening.repeat(100_000))).unwrap_err();
            assert_eq!(error.message, "this is nested more than 128 deep", "{opening}");
            assert!(Body::parse(&format!("a = {}", opening.repeat(60))).is_err());
        }
        assert!(Body::parse(&"a {\n".repeat(100_000)).is_err());
        for chain in ["1+", "-", "a."] {
            assert!(Body::parse(&format!("a = {}1", chain.repeat(100_000))).is_ok());
        }
    }
}
