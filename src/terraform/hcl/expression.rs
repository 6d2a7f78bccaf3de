//! Expressions. Those that can't bear on a path, a version or an attribute's name are read past.

use super::Result;
use super::cursor::{Breaks, Cursor};

#[derive(Debug, Clone, PartialEq)]
pub enum Expression {
    Null,
    Bool(bool),
    /// A literal string or number.
    Text(String),
    /// The parts of a string with interpolations.
    Template(Vec<Self>),
    Variable(String),
    /// A value, and the names or indexes that lead into it.
    Traversal(Box<Self>, Vec<Self>),
    Call(String, Vec<Self>),
    List(Vec<Self>),
    Object(Vec<(Self, Self)>),
    Equal(Box<[Self; 2]>),
    Not(Box<Self>),
    /// Joined by `||`.
    Any(Vec<Self>),
    /// Joined by `&&`.
    All(Vec<Self>),
    Conditional(Box<[Self; 3]>),
    /// Arithmetic, loops, splats and the like.
    Other,
}

/// Of two that start alike, the longer comes first.
const OPERATORS: [&str; 11] = ["==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "/", "%"];

impl Expression {
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Those of a literal object.
    pub fn members(&self) -> &[(Self, Self)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub fn member(&self, name: &str) -> Option<&Self> {
        self.members().iter().find(|(key, _)| key.as_text() == Some(name)).map(|(_, value)| value)
    }

    /// `aws` of `aws.west`, quoted or not.
    pub fn first_name(&self) -> Option<&str> {
        match self {
            Self::Variable(name) | Self::Text(name) => name.split(['.', '[']).next(),
            Self::Traversal(start, _) => start.first_name(),
            _ => None,
        }
    }
}

impl Cursor<'_> {
    pub(super) fn expression(&mut self, breaks: Breaks) -> Result<Expression> {
        self.nested(|cursor| {
            let first = cursor.joined("||", Expression::Any, |cursor| {
                cursor.joined("&&", Expression::All, |cursor| cursor.operation(breaks))
            })?;
            if !cursor.eat("?") {
                return Ok(first);
            }
            let then = cursor.expression(breaks)?;
            cursor.expect(":")?;
            Ok(Expression::Conditional(Box::new([first, then, cursor.expression(breaks)?])))
        })
    }

    fn joined(
        &mut self,
        operator: &str,
        join: fn(Vec<Expression>) -> Expression,
        read: impl Fn(&mut Self) -> Result<Expression>,
    ) -> Result<Expression> {
        let mut parts = vec![read(self)?];
        while self.eat(operator) {
            parts.push(read(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    /// Only a lone comparison is kept, so precedence does not matter.
    fn operation(&mut self, breaks: Breaks) -> Result<Expression> {
        let mut result = self.operand(breaks)?;
        let mut is_first = true;
        while let Some(operator) = OPERATORS.into_iter().find(|operator| self.eat(operator)) {
            let equal = Expression::Equal(Box::new([result, self.operand(breaks)?]));
            result = match operator {
                "==" if is_first => equal,
                "!=" if is_first => Expression::Not(Box::new(equal)),
                _ => Expression::Other,
            };
            is_first = false;
        }
        Ok(result)
    }

    /// With the white space around it.
    fn operand(&mut self, breaks: Breaks) -> Result<Expression> {
        self.skip(breaks)?;
        let mut signs = String::new();
        while let Some(sign) = ["-", "!"].into_iter().find(|sign| self.eat(sign)) {
            signs.push_str(sign);
            self.skip(breaks)?;
        }
        let (term, steps) = (self.term()?, self.steps(breaks)?);
        let value = if steps.is_empty() { term } else { Expression::Traversal(Box::new(term), steps) };
        Ok(match signs.as_str() {
            "" => value,
            "!" => Expression::Not(Box::new(value)),
            _ => Expression::Other,
        })
    }

    fn steps(&mut self, breaks: Breaks) -> Result<Vec<Expression>> {
        let mut steps = Vec::new();
        loop {
            self.skip(breaks)?;
            if self.eat("[") {
                self.skip(Breaks::Skipped)?;
                steps.push(if self.eat("*") { self.clauses("]")? } else { self.enclosed("]")? });
            } else if !self.is_at("...") && self.eat(".") {
                self.skip(breaks)?;
                let name = self.identifier().unwrap_or_else(|| self.take_while(|next| next.is_ascii_digit()));
                steps.push(if name.is_empty() && self.eat("*") {
                    Expression::Other
                } else {
                    Expression::Text(name.into())
                });
            } else {
                return Ok(steps);
            }
        }
    }

    fn term(&mut self) -> Result<Expression> {
        match self.peek() {
            Some('"') => self.string(),
            Some('0'..='9') => Ok(Expression::Text(self.number())),
            _ if self.eat("<<") => self.heredoc(),
            _ if self.eat("(") => self.enclosed(")"),
            _ if self.eat("[") => self.unless_loop("]", |cursor| cursor.items("]").map(Expression::List)),
            _ if self.eat("{") => self.unless_loop("}", Self::object),
            _ => self.name_or_call(),
        }
    }

    /// The sign of an exponent is then read as an operator, which does no harm.
    fn number(&mut self) -> String {
        let mut number = self.take_while(|next| next.is_ascii_alphanumeric()).to_owned();
        if !self.is_at("...") && self.eat(".") {
            number.extend([".", self.take_while(|next| next.is_ascii_alphanumeric())]);
        }
        number
    }

    fn name_or_call(&mut self) -> Result<Expression> {
        let mut name = self.identifier().ok_or_else(|| self.expected("a value"))?.to_owned();
        while self.eat("::") {
            name.extend(["::", self.identifier().unwrap_or_default()]);
        }
        self.skip(Breaks::Kept)?;
        Ok(match name.as_str() {
            _ if self.eat("(") => Expression::Call(name, self.items(")")?),
            "null" => Expression::Null,
            "true" | "false" => Expression::Bool(name == "true"),
            _ => Expression::Variable(name),
        })
    }

    fn enclosed(&mut self, closer: &str) -> Result<Expression> {
        let inner = self.expression(Breaks::Skipped)?;
        self.expect(closer).map(|()| inner)
    }

    fn items(&mut self, closer: &str) -> Result<Vec<Expression>> {
        let mut items = Vec::new();
        loop {
            self.skip(Breaks::Skipped)?;
            if self.eat(closer) {
                return Ok(items);
            }
            let item = self.expression(Breaks::Skipped)?;
            items.push(if self.eat("...") { Expression::Other } else { item });
            self.skip(Breaks::Skipped)?;
            if !self.eat(",") {
                return self.expect(closer).map(|()| items);
            }
        }
    }

    fn object(&mut self) -> Result<Expression> {
        let mut members = Vec::new();
        while !self.eat("}") {
            let is_computed = self.is_at("(");
            let key = match self.expression(Breaks::Kept)? {
                Expression::Variable(name) if !is_computed => Expression::Text(name),
                key => key,
            };
            if !self.eat(":") {
                self.expect("=")?;
            }
            members.push((key, self.expression(Breaks::Kept)?));
            self.eat(",");
            self.skip(Breaks::Skipped)?;
        }
        Ok(Expression::Object(members))
    }

    fn unless_loop(&mut self, closer: &str, read: fn(&mut Self) -> Result<Expression>) -> Result<Expression> {
        self.skip(Breaks::Skipped)?;
        if self.eat_word("for") { self.clauses(closer) } else { read(self) }
    }

    /// Reads past the inside of a loop or of a template's directive.
    pub(super) fn clauses(&mut self, closer: &str) -> Result<Expression> {
        loop {
            self.skip(Breaks::Skipped)?;
            if self.eat(closer) {
                return Ok(Expression::Other);
            }
            let is_joint = [",", ":", "=>", "...", "~"].iter().any(|mark| self.eat(mark))
                || ["for", "in", "if"].iter().any(|word| self.eat_word(word));
            if !is_joint {
                self.expression(Breaks::Skipped)?;
            }
        }
    }
}
