//! Finds the bugs worth showing for one error: first at its own place, and further out only if none matches.

use std::sync::Arc;

use crate::catalog::{Knowledge, Result};
use crate::diagnostic::{Diagnostic, Kind};
use crate::record::{Attribution, Entry, Key};
use crate::signature::{Comparison, Confidence, Family, Finding, Kinship, Signature, scrub};

pub struct Candidate {
    pub entry: Arc<Entry>,
    pub comparison: Comparison,
    pub kinship: Kinship,
    pub by_pattern: bool,
}

/// How many bugs under one key are compared when looking for a match, and when looking for leads.
const MOST_AT_PLACE: usize = 2000;
const MOST_OF_TYPE: usize = 192;
const MOST_NEARBY: usize = 48;
const TEXT_LEADS: usize = 3;

const SIMILAR_WORDS: &str = "The same kind of error, with similar words.";
const OTHER_KEY: &str = "The same map, but another bug has your key.";
const LEADS_ONLY: &str = "Its error has too little detail to tell bugs apart.";
const AMBIGUOUS: &str =
    "The error fits bugs in several resource types, and the paste does not say which is yours.";

impl Candidate {
    pub fn is_confident(&self) -> bool {
        self.comparison.confidence != Confidence::Related
    }

    fn sampled_types(&self) -> Vec<&str> {
        self.entry.signatures.iter().filter_map(Signature::resource_type).collect()
    }
}

struct Search<'a> {
    knowledge: &'a dyn Knowledge,
    signature: &'a Signature,
    /// What patterns are tried on. A change in a plan has none.
    diagnostic: Option<&'a Diagnostic>,
    attribution: Option<&'a Attribution>,
    found: Vec<Candidate>,
}

pub fn find(
    knowledge: &dyn Knowledge,
    finding: &Finding,
    attribution: Option<&Attribution>,
) -> Result<Vec<Candidate>> {
    let mut search = Search {
        knowledge,
        signature: &finding.signature,
        diagnostic: Some(&finding.diagnostic),
        attribution,
        found: Vec::new(),
    };
    search.at_place()?;
    if !finding.signature.is_ordinary() && !search.found.iter().any(Candidate::is_confident) {
        search.nearby()?;
        search.by_text()?;
    }
    search.doubt_the_ambiguous();
    search.prefer_the_same_key();
    Ok(search.found)
}

pub fn find_for_change(
    knowledge: &dyn Knowledge,
    signature: &Signature,
    attribution: Option<&Attribution>,
) -> Result<Vec<Candidate>> {
    let mut search = Search { knowledge, signature, diagnostic: None, attribution, found: Vec::new() };
    search.consider(Key::change(signature), MOST_AT_PLACE)?;
    search.doubt_the_ambiguous();
    Ok(search.found)
}

impl Search<'_> {
    fn at_place(&mut self) -> Result<()> {
        let signature = self.signature;
        let anchor = Key::anchor(signature);
        let mut keys = match (&signature.family, signature.resource_type()) {
            (Family::Crash(crash), _) if !crash.frames.is_empty() => Key::frames(signature).collect(),
            (Family::Crash(_), _) | (_, None) => vec![anchor],
            (_, resource_type) => vec![anchor.on(resource_type), anchor.on(None)],
        };
        keys.dedup();
        keys.push(Key::patterns(signature.kind));
        keys.into_iter().try_for_each(|key| self.consider(key, MOST_AT_PLACE))
    }

    fn nearby(&mut self) -> Result<()> {
        let signature = self.signature;
        if let Some(name) = signature.resource_type() {
            self.consider(Key::resource_type(name), MOST_OF_TYPE)?;
        }
        let Some(Attribution { provider, .. }) = self.attribution else { return Ok(()) };
        for provider in std::iter::once(provider).chain(self.knowledge.directory().twin(provider)) {
            for key in std::iter::once(Key::anchor(signature)).chain(Key::phrase(signature)) {
                self.consider(key.within(provider), MOST_NEARBY)?;
            }
        }
        Ok(())
    }

    fn by_text(&mut self) -> Result<()> {
        let signature = self.signature;
        let Some(attribution) = self.attribution.filter(|_| self.found.len() < TEXT_LEADS) else {
            return Ok(());
        };
        let attribute = signature.path().attributes().next_back().unwrap_or_default();
        let wording = match &signature.family {
            Family::Crash(crash) => crash.site().map_or("", |frame| &frame.function),
            Family::Message(message) => &message.text,
            _ => "",
        };
        for entry in
            self.knowledge.similar(&format!("{attribute} {wording}"), &attribution.provider, TEXT_LEADS)?
        {
            if entry.kinds().any(|kind| kind == signature.kind) && !has(&self.found, &entry) {
                let comparison =
                    Comparison { confidence: Confidence::Related, score: 0.0, reason: Some(SIMILAR_WORDS) };
                let kinship = entry.kinship(self.attribution, self.knowledge.directory());
                self.found.push(Candidate { entry, comparison, kinship, by_pattern: false });
            }
        }
        Ok(())
    }

    fn consider(&mut self, key: Key, limit: usize) -> Result<()> {
        let earlier = self.found.len();
        for entry in self.knowledge.filed_under(key, limit)? {
            if !has(&self.found[..earlier], &entry) {
                self.found.extend(self.compare(entry));
            }
        }
        Ok(())
    }

    fn compare(&self, entry: Arc<Entry>) -> Option<Candidate> {
        let asked = self.signature;
        let kinship = entry.kinship(self.attribution, self.knowledge.directory());
        let comparisons = entry.signatures.iter().filter_map(|known| asked.compare(known, kinship));
        let best =
            comparisons.min_by(|a, b| a.confidence.cmp(&b.confidence).then(b.score.total_cmp(&a.score)));
        let fits_a_pattern = || {
            self.diagnostic.is_some_and(|diagnostic| {
                let texts = || [scrub(diagnostic), diagnostic.as_printed.message.clone().unwrap_or_default()];
                entry.bug.patterns.iter().any(|pattern| pattern.matches(asked, texts))
            })
        };
        let by_pattern = best.is_none_or(|best| best.confidence == Confidence::Related)
            && kinship < Kinship::Fork
            && fits_a_pattern();
        let mut comparison = if by_pattern {
            Comparison { confidence: Confidence::Likely, score: 0.0, reason: None }
        } else {
            best?
        };
        if entry.bug.leads_only && !by_pattern && comparison.confidence != Confidence::Related {
            comparison.demote(LEADS_ONLY);
        }
        Some(Candidate { entry, comparison, kinship, by_pattern })
    }

    /// An error that names no resource type and fits bugs in several is not known to be any of them.
    fn doubt_the_ambiguous(&mut self) {
        let signature = self.signature;
        if signature.resource_type().is_some() || signature.kind == Kind::PluginCrash {
            return;
        }
        let is_likely_and_typed = |candidate: &Candidate| {
            candidate.comparison.confidence == Confidence::Likely && !candidate.sampled_types().is_empty()
        };
        let types: Vec<_> =
            self.found.iter().filter(|it| is_likely_and_typed(it)).map(Candidate::sampled_types).collect();
        if types.windows(2).all(|pair| pair[0].iter().any(|name| pair[1].contains(name))) {
            return;
        }
        for candidate in self.found.iter_mut().filter(|it| is_likely_and_typed(it)) {
            candidate.comparison.demote(AMBIGUOUS);
            candidate.by_pattern = false;
        }
    }

    fn prefer_the_same_key(&mut self) {
        let has_the_key =
            |it: &Candidate| it.is_confident() && !it.by_pattern && !it.comparison.is_of_other_element();
        if self.found.iter().any(has_the_key) {
            let others = self.found.iter_mut().filter(|it| it.comparison.is_of_other_element());
            others.for_each(|other| other.comparison.demote(OTHER_KEY));
        }
    }
}

fn has(candidates: &[Candidate], entry: &Entry) -> bool {
    candidates.iter().any(|candidate| candidate.entry.bug.id == entry.bug.id)
}
