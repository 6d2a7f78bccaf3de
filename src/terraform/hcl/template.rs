//! Quoted strings and heredocs, with their interpolations.

use super::cursor::{Breaks, Cursor};
use super::{Expression, Result};

#[derive(Default)]
struct Template {
    parts: Vec<Expression>,
    /// The literal text since the last part.
    text: String,
}

impl Cursor<'_> {
    pub(super) fn string(&mut self) -> Result<Expression> {
        self.expect("\"")?;
        let mut template = Template::default();
        while !self.eat("\"") {
            match self.peek() {
                None | Some('\n' | '\r') => return Err(self.expected("`\"`")),
                _ if self.eat("\\") => template.text.extend(self.escaped()),
                _ => self.piece(&mut template)?,
            }
        }
        Ok(template.finish())
    }

    /// After its `<<`. The text keeps its indentation.
    pub(super) fn heredoc(&mut self) -> Result<Expression> {
        self.eat("-");
        let marker = self.identifier().ok_or_else(|| self.expected("the name of a heredoc"))?;
        let mut template = Template::default();
        loop {
            match self.peek() {
                None => return Err(self.expected(&format!("`{}`", crate::terraform::head(marker, 40)))),
                _ if self.eat("\r\n") || self.eat("\n") || self.eat("\r") => {
                    template.text.push('\n');
                    if self.eat_line(marker) {
                        return Ok(template.finish());
                    }
                }
                _ => self.piece(&mut template)?,
            }
        }
    }

    fn escaped(&mut self) -> Option<char> {
        Some(match self.take()? {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        })
    }

    /// An interpolation, a directive or some literal text.
    fn piece(&mut self, template: &mut Template) -> Result<()> {
        if let Some(escape) = ["$${", "%%{"].into_iter().find(|escape| self.eat(escape)) {
            template.text.push_str(&escape[1..]);
        } else if self.eat("${") {
            self.eat("~");
            template.push(self.expression(Breaks::Skipped)?);
            self.eat("~");
            self.expect("}")?;
        } else if self.eat("%{") {
            template.push(self.clauses("}")?);
        } else {
            template.text.extend(self.take());
            template.text.push_str(self.take_while(|next| !"\"\\$%\r\n".contains(next)));
        }
        Ok(())
    }
}

impl Template {
    fn push(&mut self, part: Expression) {
        self.end_text();
        self.parts.push(part);
    }

    fn end_text(&mut self) {
        if !self.text.is_empty() {
            self.parts.push(Expression::Text(std::mem::take(&mut self.text)));
        }
    }

    fn finish(mut self) -> Expression {
        if self.parts.is_empty() {
            return Expression::Text(self.text);
        }
        self.end_text();
        Expression::Template(self.parts)
    }
}
