//! Globs, in which `*` stands for any text and nothing else is special.

pub fn matches(glob: &str, text: &str) -> bool {
    let Some((first, rest)) = glob.split_once('*') else { return glob == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    between
        .and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_stands_for_any_text() {
        assert!(matches("aws_*", "aws_vpc") && matches("a*_iam_*r", "a_x_iam_member") && matches("*", ""));
        assert!(!matches("aws_*", "awscc_vpc") && !matches("ab*ba", "aba") && !matches("tags", "tags_all"));
    }
}
