//! The ways in which people name one issue: its link, `owner/repo#12`, `aws#12`, `#12` and `12`.

/// How each is indexed, the most exact first. Any other link stands only for itself.
pub fn references(link: &str) -> Vec<String> {
    let address = link.split(['#', '?']).next().unwrap_or_default().to_lowercase();
    let address = address.split_once("://").map_or(&*address, |(_, rest)| rest).trim_start_matches("www.");
    let parts: Vec<&str> = address.split('/').filter(|part| !["", "-"].contains(part)).collect();
    match parts[..] {
        [_, owner, repository, "issues" | "pull" | "merge_requests", number, ..] => {
            let name = repository.trim_start_matches("terraform-provider-");
            vec![format!("{owner}/{repository}#{number}"), format!("{name}#{number}"), format!("#{number}")]
        }
        _ => vec![parts.join("/")],
    }
}

/// What a query of one word may refer to, and whether it can mean nothing else.
pub fn referred_to(query: &str) -> Option<(String, bool)> {
    let word = query.trim().trim_matches(['<', '>']).to_lowercase();
    if word.contains(char::is_whitespace) {
        return None;
    }
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    Some(match word.strip_prefix("gh-").unwrap_or(&word) {
        link if link.split('/').count() > 2 => {
            let mut references = references(link);
            let is_of_an_issue = references.len() > 1;
            (references.swap_remove(0), is_of_an_issue)
        }
        number if is_number(number) => (format!("#{number}"), false),
        other => (other.into(), other.rsplit_once('#').is_some_and(|(_, number)| is_number(number))),
    })
}
