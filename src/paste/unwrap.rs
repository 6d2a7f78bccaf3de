//! Takes errors out of what carries them: JSON log lines and strings with literal `\n`.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::carriers::log;
use super::landmarks::Meaning;
use super::repair::repair;
use crate::terraform::go_string::{quoted, unescape};
use crate::text::is_dense_json;

/// A log inside a log inside a log is the deepest that is opened.
const MOST_LAYERS: usize = 3;

/// Fields in which loggers put the line itself. Any other is read only if it holds a landmark.
const MESSAGE_FIELDS: &[&str] =
    &["@message", "msg", "message", "log", "line", "text", "textPayload", "MESSAGE"];

/// A text may have this many lines, and one more for each so many bytes. Real logs have less than half as many.
const FREE_LINES: usize = 5000;
const BYTES_A_LINE: usize = 20;

/// Also whether there were too many, so that the last are left out.
pub fn lines(text: &str) -> (Vec<Cow<'_, str>>, bool) {
    let mut unwrapper = Unwrapper { carrier: None, lines_left: FREE_LINES + text.len() / BYTES_A_LINE };
    let trimmed = text.trim();
    let is_document = trimmed.starts_with(['{', '[']) && trimmed.contains('\n');
    let lines = match is_document.then(|| json(trimmed)).flatten() {
        Some(document) => {
            let carried = unwrapper.text_of(&document);
            unwrapper.inner_lines(&carried, 1)
        }
        None => unwrapper.lines(text, 0),
    };
    (lines, unwrapper.lines_left == 0)
}

fn json(text: &str) -> Option<Json> {
    serde_json::from_str(Some(text).filter(|text| !is_dense_json(text))?).ok()
}

struct Unwrapper {
    /// The field in which an error last turned up. The lines after it come in the same field.
    carrier: Option<String>,
    lines_left: usize,
}

impl Unwrapper {
    fn lines<'a>(&mut self, text: &'a str, layer: usize) -> Vec<Cow<'a, str>> {
        let mut lines = Vec::new();
        for line in text.lines() {
            if self.lines_left == 0 {
                break;
            }
            match (layer < MOST_LAYERS).then(|| self.carried_text(line)).flatten() {
                Some(carried) => lines.extend(self.inner_lines(&carried, layer + 1)),
                None => self.lines_left -= rebreak(line, self.lines_left, &mut lines),
            }
        }
        lines
    }

    fn inner_lines(&mut self, text: &str, layer: usize) -> Vec<Cow<'static, str>> {
        self.lines(&repair(text), layer).into_iter().map(|line| line.into_owned().into()).collect()
    }

    fn carried_text(&mut self, line: &str) -> Option<String> {
        if !["{\"", "\\n", " msg=\""].iter().any(|sign| line.contains(sign)) {
            return None;
        }
        // A value that is itself JSON or holds `\n` must stay on its line.
        let before_value = line.split("cty.StringVal(\"").next().unwrap_or_default();
        if line.trim_end().ends_with('}')
            && let Some(start) = before_value.find("{\"")
            && let Some(record) = json(&line[start..])
            && let text = self.text_of(&record)
            && (start == 0 || is_log_record(&record) || has_error_sign(&text))
        {
            return Some(text);
        }
        if log::holds_fields(line) && !line.contains(" msg=\"") {
            return None;
        }
        let is_escaped = before_value.split("\\n").skip(1).any(|line| Meaning::FollowsBreak.starts(line));
        logfmt_message(line).or_else(|| (is_escaped && !is_source_snippet(line)).then(|| unescape(line)))
    }

    fn text_of(&mut self, record: &Json) -> String {
        let mut text = String::new();
        self.gather(record, &mut text);
        text
    }

    fn gather(&mut self, value: &Json, text: &mut String) {
        let field = |name: &str| value.get(name).and_then(Json::as_str);
        match value {
            Json::Object(_) if value.get("diagnostic").is_some_and(Json::is_object) => {
                self.gather(&value["diagnostic"], text)
            }
            Json::Object(_)
                if let (Some(severity), Some(summary)) = (field("severity"), field("summary")) =>
            {
                let label = if severity == "warning" { "Warning" } else { "Error" };
                text.extend(["╷\n│ ", label, ": ", summary, "\n│\n"]);
                if let Some(address) = field("address") {
                    text.extend(["│   with ", address, ",\n"]);
                }
                text.extend(source_line(value));
                text.push_str("│\n");
                text.extend(field("detail").unwrap_or_default().lines().flat_map(|line| ["│ ", line, "\n"]));
                text.push_str("╵\n");
            }
            Json::Object(fields) if let Some(line) = log::as_line(fields) => text.push_str(&line),
            // Terragrunt's own log. Its text form names the unit and the tool before each line.
            Json::Object(_) if let (Some(unit), Some(message)) = (field("working-dir"), field("msg")) => {
                let tool = field("tf-path").unwrap_or("terraform");
                let prefix = format!("STDOUT [{unit}] {tool}: ");
                text.extend(message.lines().flat_map(|line| [&prefix, line, "\n"]));
            }
            Json::Object(fields) => {
                for (name, value) in fields {
                    if value.as_str().is_some_and(has_error_sign) {
                        self.carrier = Some(name.clone());
                    }
                    let is_message =
                        MESSAGE_FIELDS.contains(&name.as_str()) || self.carrier.as_ref() == Some(name);
                    match value.as_str() {
                        Some(line) if is_message => text.extend([line.trim_end_matches('\n'), "\n"]),
                        // `version -json` maps sources to versions.
                        Some(version) if name.contains('/') => text.extend([name, " v", version, "\n"]),
                        _ => self.gather(value, text),
                    }
                }
            }
            Json::Array(values) if values.iter().filter_map(Json::as_str).any(has_error_sign) => {
                text.extend(values.iter().filter_map(Json::as_str).flat_map(|line| [line, "\n"]));
            }
            Json::Array(values) => values.iter().for_each(|value| self.gather(value, text)),
            _ => {}
        }
    }
}

/// Where in the configuration a diagnostic of `-json` points, as the text output says it.
fn source_line(diagnostic: &Json) -> Option<String> {
    let (file, line) =
        (diagnostic["range"]["filename"].as_str()?, diagnostic["range"]["start"]["line"].as_u64()?);
    let block = diagnostic["snippet"]["context"].as_str().map(|block| format!(", in {block}"));
    Some(format!("│   on {file} line {line}{}:\n", block.unwrap_or_default()))
}

fn has_error_sign(text: &str) -> bool {
    Meaning::MarksField.stands_in(text)
}

/// The text of `level=error msg="…"`.
fn logfmt_message(line: &str) -> Option<String> {
    let (before, mut rest) = line.split_once(" msg=").filter(|(before, _)| before.contains('='))?;
    let message = quoted(&mut rest).ok().filter(|_| !before.contains("cty."))?;
    rest.split_whitespace().next().is_none_or(|field| field.contains('=')).then(|| message + "\n")
}

/// `12:   name = "…"`, whose escapes are the configuration's own.
fn is_source_snippet(line: &str) -> bool {
    let numbered = line.trim_start_matches([' ', '│']).split_once(": ");
    numbered.is_some_and(|(number, code)| number.parse::<u32>().is_ok() && code.contains(" = "))
}

fn is_log_record(record: &Json) -> bool {
    ["@level", "level", "stream"].iter().any(|field| record.get(field).is_some())
}

/// Breaks up a line that holds a whole error or several, into `most` at most. Returns how many it added.
fn rebreak<'a>(line: &'a str, most: usize, lines: &mut Vec<Cow<'a, str>>) -> usize {
    let Some(first) =
        (line.contains("Error: ") && !log::holds_fields(line)).then(|| line.find("Error: ")).flatten()
    else {
        lines.push(line.into());
        return 1;
    };
    let mut starts: Vec<usize> = line.match_indices(super::BOX).map(|(at, _)| at).take(most.max(3)).collect();
    if starts.len() < 3 || line.contains("cty.StringVal(\"") && line.find("cty.") < Some(first) {
        let errors = line.match_indices("Error: ").skip(1).map(|(at, _)| at);
        starts = errors.filter(|&at| Meaning::BreaksLine.starts(&line[at..])).collect();
    }
    starts.truncate(most - 1);
    let ends = starts.iter().copied().chain([line.len()]);
    lines.extend(
        std::iter::once(0).chain(starts.iter().copied()).zip(ends).map(|(from, to)| line[from..to].into()),
    );
    starts.len() + 1
}
