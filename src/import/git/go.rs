//! Go source as `gofmt` lays it out, in which indentation shows the structure. Providers are always
//! formatted, and reading lines is many times faster than parsing each version of each file.

use crate::terraform::humps;

/// An attribute's name has at most this many words.
const MOST_WORDS: usize = 8;

/// `Name` or `Receiver.Name`, if the line opens a function.
pub fn function_name(line: &str) -> Option<String> {
    let rest = line.strip_prefix("func ")?;
    let Some((receiver, rest)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(") ")) else {
        return identifiers(rest).next().map(Into::into);
    };
    let receiver = identifiers(receiver.split('[').next()?).last()?;
    Some(format!("{receiver}.{}", identifiers(rest).next()?))
}

pub fn identifiers(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// What stands in double quotes.
pub fn strings(line: &str) -> impl Iterator<Item = &str> {
    line.split('"').skip(1).step_by(2)
}

/// The line without its comment. Empty if the plugin would do the same without it.
pub fn code(line: &str) -> &str {
    let is_outside_strings = |at: &usize| line[..*at].matches('"').count().is_multiple_of(2);
    let comment = line.match_indices("//").map(|(at, _)| at).find(is_outside_strings);
    let code = line[..comment.unwrap_or(line.len())].trim();
    let is_prose = ["Description:", "MarkdownDescription:"].iter().any(|field| code.starts_with(field));
    if is_prose { "" } else { code }
}

/// The lines that enclose the one at `at`, from the inside out.
pub fn enclosing<'a>(lines: &'a [&'a str], at: usize) -> impl Iterator<Item = &'a str> {
    let depth = |line: &str| line.len() - line.trim_start_matches('\t').len();
    let mut innermost = depth(lines[at]);
    let mut above = lines[..at].iter().rev().copied();
    std::iter::from_fn(move || {
        // Raw strings and labels stand further out than what holds them.
        let opens = |line: &&str| depth(line) < innermost && code(line).ends_with(['{', '(', ':']);
        let line = (innermost > 0).then(|| above.find(opens))??;
        innermost = depth(line);
        Some(line)
    })
}

/// The function that the line at `at` opens or is in.
pub fn function_at(lines: &[&str], at: usize) -> Option<String> {
    let is_boundary = |line: &&&str| line.starts_with("func ") || line.trim_end() == "}";
    function_name(lines[at]).or_else(|| function_name(lines[..at].iter().rfind(is_boundary)?))
}

/// Whether the code looks before it leaps: at nil, a length or a type assertion.
pub fn is_guard(code: &str) -> bool {
    ["== nil", "!= nil", "len(", ", ok :=", ", ok =", "!ok", ".IsNull()"]
        .iter()
        .any(|check| code.replace("err != nil", "").replace("err == nil", "").contains(check))
}

/// The attribute that the line declares in a schema or a model.
pub fn declared_attribute(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let in_tag =
        || ["tfsdk:\"", "json:\""].iter().find_map(|tag| line.split_once(tag)?.1.split(['"', ',']).next());
    let as_key = || Some(line.strip_prefix('"')?.split_once("\":")?.0);
    let as_index = || Some(line.split_once("[\"")?.1.split_once("\"]")?.0);
    let name = if line.ends_with('`') { in_tag() } else { as_key().or_else(as_index) };
    name.filter(|name| is_snake_case(name))
}

pub fn is_snake_case(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
}

/// Gives `each` every run of whole words in the identifiers of `code`, in lower case and joined.
pub fn each_name(code: &str, mut each: impl FnMut(&str)) {
    let mut name = String::new();
    for identifier in identifiers(code) {
        let words: Vec<&str> = humps(identifier).collect();
        for start in 0..words.len() {
            name.clear();
            for word in words[start..].iter().take(MOST_WORDS) {
                name.extend(word.chars().map(|c| c.to_ascii_lowercase()));
                each(&name);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_are_named_as_in_a_trace_but_without_the_pointer() {
        for (line, name) in [
            ("func flatten(in []any) []any {", Some("flatten")),
            ("func first[T any](in []T) T {", Some("first")),
            ("func (r *diskResource) Read(ctx context.Context) {", Some("diskResource.Read")),
            ("func (Disk) Create() sdk.ResourceFunc {", Some("Disk.Create")),
            ("func (s *set[K, V]) Add(key K) {", Some("set.Add")),
            ("\tfunc() {", None),
        ] {
            assert_eq!(function_name(line).as_deref(), name);
        }
    }

    #[test]
    fn indentation_shows_what_encloses_a_line() {
        let source = "func a() {\n}\nfunc schema() {\n\t\"zone\": {\n\t},\n\t\"size\": {\n\t\tText: `a\nb`,\n\t\tComputed: true,\n\t},\n}\nvar b = 1";
        let lines: Vec<&str> = source.lines().collect();
        assert_eq!(enclosing(&lines, 8).collect::<Vec<_>>(), ["\t\"size\": {", "func schema() {"]);
        assert_eq!([8, 11].map(|at| function_at(&lines, at)), [Some("schema".into()), None]);
    }

    #[test]
    fn comments_and_checks_of_errors_do_not_count() {
        assert_eq!(code("\tget(\"https://a\") // why"), "get(\"https://a\")");
        assert!(is_guard("if disk.Size != nil {") && !is_guard("if err != nil {"));
    }
}
