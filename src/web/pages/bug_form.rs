//! A bug as the fields of a form. Everything is text, so a refused form can be shown exactly as it was typed.

use crate::record::{Bug, Certainty, Evidence, Note, Range, State, Workaround};
use crate::signature::{Signature, scrub_text};
use crate::terraform::Version;
use crate::web::input::{optional, required};
use crate::web::{Result, WebError};

#[derive(Clone, serde::Deserialize)]
#[serde(transparent)]
pub struct BugForm(Vec<(String, String)>);

impl BugForm {
    pub fn of(bug: &Bug) -> Self {
        fn text(value: Option<&impl ToString>) -> String {
            value.map(ToString::to_string).unwrap_or_default()
        }
        let fix = bug.fix.as_ref();
        let mut fields = vec![
            ("id", bug.id.to_string()),
            ("provider", bug.provider.to_string()),
            ("title", bug.title.clone()),
            ("summary", text(bug.summary.as_ref())),
            ("aftermath", text(bug.aftermath.as_ref())),
            ("url", text(bug.url.as_ref())),
            ("state", if bug.state == State::Closed { "closed" } else { "open" }.into()),
            ("seen_in", bug.seen_in.iter().map(Version::to_string).collect::<Vec<_>>().join(", ")),
            ("resource_types", bug.resource_types.join(", ")),
            ("certainty", if bug.fix_is_inferred() { "inferred" } else { "confirmed" }.into()),
            ("evidence", text(fix.map(|fix| &fix.evidence))),
            ("fix_url", text(fix.and_then(|fix| fix.url.as_ref()))),
            (
                "patterns",
                text(
                    serde_json::to_string_pretty(&bug.patterns)
                        .ok()
                        .filter(|_| !bug.patterns.is_empty())
                        .as_ref(),
                ),
            ),
        ];
        fields.extend(
            bug.affected
                .iter()
                .flat_map(|range| [("introduced", text(range.introduced())), ("fixed", text(range.fixed()))]),
        );
        fields.extend(
            bug.workarounds
                .iter()
                .flat_map(|it| [("workaround", it.text.clone()), ("workaround_url", text(it.url.as_ref()))]),
        );
        fields.extend(
            bug.notes
                .iter()
                .flat_map(|note| [("note", note.text.clone()), ("note_author", text(note.author.as_ref()))]),
        );
        fields.extend(bug.samples.iter().map(|sample| ("sample", sample.clone())));
        Self(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    pub fn clear(&mut self, name: &str) {
        self.0.retain(|(field, _)| field != name);
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|(_, value)| value.len()).sum()
    }

    pub fn get(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(field, _)| field == name).map(|(_, value)| value.as_str())
    }

    /// The filled rows of two repeated fields.
    pub fn rows(&self, first: &str, second: &str) -> Vec<(&str, &str)> {
        let rows = self.all(first).zip(self.all(second).chain(std::iter::repeat("")));
        rows.filter(|(first, second)| !first.trim().is_empty() || !second.trim().is_empty()).collect()
    }

    /// The same with a blank row, in which to add one.
    pub fn rows_and_blank(&self, first: &str, second: &str) -> Vec<(&str, &str)> {
        self.rows(first, second).into_iter().chain([("", "")]).collect()
    }

    /// The record that the form describes. What it has no field for comes from `base`.
    pub fn bug(&self, base: Option<&Bug>) -> Result<Bug> {
        let typed = self.as_typed(base)?;
        let Some(base) = base else {
            return Ok(Bug { symptom: typed.signatures().iter().find_map(Signature::symptom), ..typed });
        };
        // A form tidies its texts, which must not count as an edit of those that nobody touched.
        let untouched = Self::of(base).as_typed(Some(base)).unwrap_or_else(|_| base.clone());
        base.with_fields_of(&typed, &untouched.fields_unlike(&typed)).map_err(WebError::unprocessable)
    }

    fn as_typed(&self, base: Option<&Bug>) -> Result<Bug> {
        let id = base.map_or_else(|| required("the id", self.get("id")), |base| Ok(base.id.clone()))?;
        let provider = required("the provider", self.get("provider"))?;
        let blank = Bug::new(id, provider, String::new());
        let base = base.unwrap_or(&blank);
        let range = |(introduced, fixed)| {
            Range::new(optional("introduced in", Some(introduced))?, optional("fixed in", Some(fixed))?)
                .map_err(WebError::unprocessable)
        };
        let affected: Vec<Range> =
            self.rows("introduced", "fixed").into_iter().map(range).collect::<Result<_>>()?;
        let fix = Evidence {
            certainty: if self.get("certainty") == "inferred" {
                Certainty::Inferred
            } else {
                Certainty::Confirmed
            },
            evidence: tidy(self.get("evidence")).unwrap_or_default(),
            url: tidy(self.get("fix_url")),
            needs_terraform: base.fix.as_ref().and_then(|fix| fix.needs_terraform.clone()),
        };
        // A fix version that came without evidence gets none just because the form was saved.
        let is_vouched_for =
            base.fix.is_some() || affected != base.affected || fix.certainty == Certainty::Inferred;
        let has_fix = (is_vouched_for && affected.iter().any(|range| range.fixed().is_some()))
            || !fix.evidence.is_empty()
            || fix.url.is_some();
        let patterns = tidy(self.get("patterns")).map_or(Ok(Vec::new()), |json| serde_json::from_str(&json));
        let list = |name| self.get(name).split([',', ' ']).filter(|item| !item.is_empty());
        let workaround = |(text, url)| Some(Workaround { text: tidy(text)?, url: tidy(url) });
        let mut bug = Bug {
            provider: blank.provider.clone(),
            title: tidy(self.get("title")).unwrap_or_default(),
            summary: tidy(self.get("summary")),
            aftermath: tidy(self.get("aftermath")),
            url: tidy(self.get("url")),
            state: if self.get("state") == "closed" { State::Closed } else { State::Open },
            seen_in: list("seen_in").map(|version| required("seen in", version)).collect::<Result<_>>()?,
            resource_types: list("resource_types").map(Into::into).collect(),
            affected,
            fix: has_fix.then_some(fix),
            workarounds: self
                .rows("workaround", "workaround_url")
                .into_iter()
                .filter_map(workaround)
                .collect(),
            notes: self
                .rows("note", "note_author")
                .into_iter()
                .filter_map(|(text, author)| Some(Note { text: tidy(text)?, author: tidy(author) }))
                .collect(),
            patterns: patterns.map_err(|error| WebError::unprocessable(format!("the patterns: {error}")))?,
            samples: self.samples(base)?,
            ..base.clone()
        };
        if bug.samples != base.samples || bug.patterns != base.patterns {
            bug.leads_only = bug.is_generic();
        }
        Ok(bug)
    }

    /// Samples that were not touched stay as they are; anything else is a paste, and is scrubbed.
    fn samples(&self, base: &Bug) -> Result<Vec<String>> {
        let mut samples = Vec::new();
        for (number, typed) in (1..).zip(self.all("sample").filter_map(tidy)) {
            let untouched = base.samples.iter().find(|sample| tidy(sample).as_ref() == Some(&typed));
            let kept = untouched.map_or_else(|| scrub_text(&typed), |sample| vec![sample.clone()]);
            if kept.is_empty() {
                return Err(WebError::unprocessable(format!(
                    "sample {number} holds no error that Terrata can read"
                )));
            }
            samples.extend(kept);
        }
        Ok(samples)
    }
}

/// Browsers send line breaks as CRLF.
fn tidy(text: &str) -> Option<String> {
    Some(text.trim().replace("\r\n", "\n")).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saving_a_form_changes_and_vouches_for_nothing_that_was_not_touched() {
        let record = r#"{"id": "a-1", "provider": "a/a", "title": "t", "summary": "s\n", "affected": [{"fixed": "1.0.0"}]}"#;
        let bug: Bug = serde_json::from_str(record).unwrap();
        assert_eq!(BugForm::of(&bug).bug(Some(&bug)).ok(), Some(bug));
    }
}
