//! A document that is written once and comes out as terminal text or as Markdown.
//!
//! Every text passes through here, so nothing pasted or stored can move a cursor, or turn into
//! markup or a mention. Only backticks keep their meaning.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// Plain, with bold headings.
    Terminal,
    Markdown,
}

pub struct Document {
    style: Style,
    out: String,
    in_list: bool,
    /// Whether the rest is being left out.
    is_full: bool,
}

const WIDTH: usize = 100;
/// GitHub refuses a comment of over 65,536 characters. This leaves room for a line or two around it.
const LONGEST_COMMENT: usize = 60_000;

impl Document {
    pub fn new(style: Style) -> Self {
        Self { style, out: String::new(), in_list: false, is_full: false }
    }

    pub fn is_markdown(&self) -> bool {
        self.style == Style::Markdown
    }

    pub fn heading(&mut self, text: &str) {
        self.emphasised(text, "### ", "");
    }

    pub fn label(&mut self, text: &str) {
        self.emphasised(text, "**", "**");
    }

    fn emphasised(&mut self, text: &str, open: &str, close: &str) {
        self.start_block();
        let text = self.inline(text);
        self.push(&match self.style {
            Style::Plain => format!("{text}\n"),
            Style::Terminal => format!("\x1b[1m{text}\x1b[0m\n"),
            Style::Markdown => format!("{open}{text}{close}\n"),
        });
        // In a terminal, what belongs to a heading follows it at once.
        self.in_list = !self.is_markdown();
    }

    pub fn paragraph(&mut self, text: &str) {
        if self.is_markdown() {
            self.start_block();
        }
        self.wrapped("  ", "  ", &self.inline(text));
    }

    /// A list item. Fenced code in `text` becomes a block of its own.
    pub fn item(&mut self, text: &str, link: Option<&str>) {
        if !self.in_list && self.is_markdown() {
            self.start_block();
        }
        let unquoted: Vec<&str> = text.lines().map(|line| line.strip_prefix("> ").unwrap_or(line)).collect();
        let unquoted = unquoted.join("\n");
        let prose: Vec<&str> = unquoted.split("```").step_by(2).collect();
        let link = link.map(|url| match self.style {
            Style::Markdown => format!(
                " ([source](<{}>))",
                printable(url).replace('<', "%3C").replace('>', "%3E").replace('\\', "%5C")
            ),
            _ => format!(" {}", printable(url)),
        });
        let line = self.inline(&prose.join(" ")) + &link.unwrap_or_default();
        self.wrapped(if self.is_markdown() { "- " } else { "  - " }, "    ", &line);
        self.in_list = true;
        unquoted
            .split("```")
            .skip(1)
            .step_by(2)
            .for_each(|code| self.code(code.split_once('\n').map_or(code, |(_language, code)| code)));
    }

    pub fn code(&mut self, code: &str) {
        let code = printable(code.trim_end());
        if self.is_markdown() {
            self.start_block();
            let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or_default();
            let fence = "`".repeat(longest_run.max(2) + 1);
            self.push(&format!("{fence}\n{code}\n{fence}\n"));
        } else {
            self.out.extend(
                code.lines().flat_map(|line| [if line.is_empty() { "" } else { "      " }, line, "\n"]),
            );
        }
    }

    /// What `write` adds is folded away in Markdown, and left out elsewhere.
    pub fn folded(&mut self, summary: &str, write: impl FnOnce(&mut Self)) {
        if !self.is_markdown() {
            return;
        }
        self.start_block();
        self.push(&format!("<details><summary>{}</summary>\n", self.inline(summary)));
        if !self.is_full {
            write(self);
            self.in_list = false;
            self.out += "\n</details>\n";
        }
    }

    pub fn finish(mut self) -> String {
        if self.is_full {
            self.out += "\n*The rest does not fit a comment. `--format text` has all of it.*\n";
        }
        self.out
    }

    /// Markdown is cut between blocks, so that none is left open.
    fn push(&mut self, block: &str) {
        self.is_full |= self.is_markdown() && self.out.len() + block.len() > LONGEST_COMMENT;
        if !self.is_full {
            self.out += block;
        }
    }

    fn start_block(&mut self) {
        self.in_list = false;
        if !self.out.is_empty() {
            self.push("\n");
        }
    }

    fn wrapped(&mut self, first: &str, rest: &str, text: &str) {
        if self.is_markdown() {
            return self.push(&[first.trim_start(), text, "\n"].concat());
        }
        let mut line = first.to_owned();
        for word in text.split(' ') {
            if line.chars().count() + word.chars().count() > WIDTH && line.len() > first.len() {
                self.out.extend([line.trim_end(), "\n"]);
                line = rest.to_owned();
            }
            line.extend([word, " "]);
        }
        self.out.extend([line.trim_end(), "\n"]);
    }

    fn inline(&self, text: &str) -> String {
        let text = printable(text).split_whitespace().collect::<Vec<_>>().join(" ");
        if !self.is_markdown() {
            return text;
        }
        let parts: Vec<&str> = text.split('`').collect();
        let is_balanced = parts.len() % 2 == 1 && !text.contains("``");
        let escaped = parts
            .iter()
            .enumerate()
            .map(|(at, part)| if is_balanced && at % 2 == 1 { (*part).to_owned() } else { escape(part) });
        escaped.collect::<Vec<_>>().join(if is_balanced { "`" } else { "\\`" })
    }
}

fn escape(text: &str) -> String {
    let mut out = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let is_in_word = out.ends_with(char::is_alphanumeric)
            && characters.peek().is_some_and(|next| next.is_alphanumeric());
        match character {
            '<' => out.push_str("&lt;"),
            '&' => out.push_str("&amp;"),
            // A zero-width space keeps GitHub and GitLab from notifying anyone.
            '@' => out.push_str("@\u{200b}"),
            // A bare link would swallow the backtick after it, and turn the code that follows into markup.
            ':' if characters.peek() == Some(&'/') => out.push_str("\\:"),
            '.' if out.ends_with("www") => out.push_str("\\."),
            '_' if is_in_word => out.push('_'),
            '\\' | '*' | '_' | '[' | ']' | '>' | '#' | '|' | '~' | '$' => out.extend(['\\', character]),
            _ => out.push(character),
        }
    }
    out
}

/// Whether it controls a terminal or reverses the direction of writing.
fn is_harmful(character: char) -> bool {
    (character.is_control() && character != '\n' && character != '\t')
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn printable(text: &str) -> String {
    text.replace('\r', "").replace(is_harmful, "\u{fffd}")
}

/// The same JSON, with its harmful characters as escapes.
pub fn printable_json(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if is_harmful(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_fits_a_comment_and_has_no_bare_link() {
        let mut document = Document::new(Style::Markdown);
        document.paragraph("`a` http://a.example/`<img>` www.a.example");
        document.folded("More", |document| (0..10_000).for_each(|_| document.code("a line of code")));
        document.heading("Left out");
        let markdown = document.finish();
        assert!(markdown.starts_with("`a` http\\://a.example/`<img>` www\\.a.example\n"));
        assert!(markdown.len() < 65_000 && markdown.matches("```").count().is_multiple_of(2));
        assert!(markdown.contains("</details>\n\n*The rest") && !markdown.contains("Left out"));
    }

    #[test]
    fn text_stays_text() {
        let hostile = "<img src=x> [a](javascript:b) @all \x1b[2J `a_b<c>`";
        let [markdown, plain] = [Style::Markdown, Style::Plain].map(|style| {
            let mut document = Document::new(style);
            document.paragraph(hostile);
            document.code("```\n<b>");
            document.finish()
        });
        assert_eq!(
            markdown,
            "&lt;img src=x\\> \\[a\\](javascript:b) @\u{200b}all \u{fffd}\\[2J `a_b<c>`\n\n````\n```\n<b>\n````\n"
        );
        assert!(!plain.contains('\x1b'));
    }
}
