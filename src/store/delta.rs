//! One text as what it takes to make it from another: `@KEPT_START,KEPT_END,MIDDLE`.
//!
//! A change mostly touches one place of a record, so this is about as long as the change itself.

use super::{Result, StoreError};

pub fn between(base: &str, text: &str) -> String {
    let shared_start = base.bytes().zip(text.bytes()).take_while(|(ours, theirs)| ours == theirs).count();
    let start = text.floor_char_boundary(shared_start);
    let ends = base[start..].bytes().rev().zip(text[start..].bytes().rev());
    let end = text.ceil_char_boundary(text.len() - ends.take_while(|(ours, theirs)| ours == theirs).count());
    format!("@{start},{},{}", text.len() - end, &text[start..end])
}

/// What is no delta stands for itself.
pub fn applied(base: &str, stored: &str) -> Result<String> {
    let Some(delta) = stored.strip_prefix('@') else { return Ok(stored.into()) };
    let apply = || {
        let (start, rest) = delta.split_once(',')?;
        let (end, middle) = rest.split_once(',')?;
        let end = base.len().checked_sub(end.parse().ok()?)?;
        Some([base.get(..start.parse().ok()?)?, middle, base.get(end..)?].concat())
    };
    apply().ok_or_else(|| StoreError::Damaged("a change does not fit the one after it".into()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn a_delta_gives_its_text_back(base in "[aéè@,1│]{0,8}", text in "[aéè@,1│]{0,8}") {
            prop_assert_eq!(super::applied(&base, &super::between(&base, &text)).unwrap(), text);
        }
    }
}
