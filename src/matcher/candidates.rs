//! Finds the bugs worth showing for one error: first at its own place, and further out only if none matches.

use crate::catalog::{Entry, Key, Snapshot};
use crate::diagnostic::Kind;
use crate::record::Attribution;
use crate::signature::{Comparison, Confidence, Finding, Kinship, scrub};

pub struct Candidate<'a> {
    pub entry: &'a Entry,
    pub comparison: Comparison,
    pub kinship: Kinship,
    pub by_pattern: bool,
}

/// How many bugs under one key are compared when looking for a match, and when looking for leads.
const MOST_AT_PLACE: usize = 2000;
const MOST_NEARBY: usize = 48;
const TEXT_LEADS: usize = 3;

impl Candidate<'_> {
    pub fn is_confident(&self) -> bool {
        self.comparison.confidence != Confidence::Related
    }
}

struct Search<'a, 'b> {
    snapshot: &'a Snapshot,
    finding: &'b Finding,
    attribution: Option<&'b Attribution>,
    found: Vec<Candidate<'a>>,
}

pub fn find<'a>(
    snapshot: &'a Snapshot,
    finding: &Finding,
    attribution: Option<&Attribution>,
) -> Vec<Candidate<'a>> {
    let mut search = Search { snapshot, finding, attribution, found: Vec::new() };
    search.at_place();
    if !finding.signature.is_ordinary() && !search.found.iter().any(Candidate::is_confident) {
        search.nearby();
        search.by_text();
    }
    search.doubt_the_ambiguous();
    search.found
}

impl<'a> Search<'a, '_> {
    fn at_place(&mut self) {
        let signature = &self.finding.signature;
        let anchor = Key::anchor(signature);
        match signature.resource_type() {
            _ if !signature.frames().is_empty() => {
                Key::frames(signature).for_each(|key| self.consider(key, MOST_AT_PLACE))
            }
            Some(name) if signature.kind != Kind::PluginCrash => [Some(name), None]
                .into_iter()
                .for_each(|name| self.consider(anchor.place(name), MOST_AT_PLACE)),
            _ => self.consider(anchor, MOST_AT_PLACE),
        }
        self.consider(Key::patterns(signature.kind), MOST_AT_PLACE);
    }

    fn nearby(&mut self) {
        let signature = &self.finding.signature;
        if let Some(name) = signature.resource_type() {
            self.consider(Key::resource_type(name), MOST_NEARBY * 4);
        }
        let Some(Attribution { provider, .. }) = self.attribution else { return };
        for provider in std::iter::once(provider).chain(self.snapshot.directory.twin(provider)) {
            self.consider(Key::anchor(signature).within(provider), MOST_NEARBY);
            if !signature.has_common_phrase() {
                self.consider(Key::phrase(signature).within(provider), MOST_NEARBY);
            }
        }
    }

    fn by_text(&mut self) {
        let signature = &self.finding.signature;
        let Some(attribution) = self.attribution.filter(|_| self.found.len() < TEXT_LEADS) else { return };
        let message = if signature.blame().is_some() { signature.phrase() } else { "" };
        let site = signature.crash_site().map_or("", |frame| &frame.function);
        let text =
            format!("{} {site} {message}", signature.path().attributes().next_back().unwrap_or_default());
        if text.trim().is_empty() || !self.snapshot.providers().contains_key(&attribution.provider) {
            return;
        }
        for entry in self.snapshot.similar(&text, &attribution.provider, TEXT_LEADS) {
            if entry.kinds().any(|kind| kind == signature.kind) && !self.has(entry) {
                let comparison = Comparison {
                    confidence: Confidence::Related,
                    score: 0.0,
                    reason: Some("The same kind of error, with similar words."),
                };
                self.found.push(Candidate {
                    entry,
                    comparison,
                    kinship: entry.kinship(self.attribution, &self.snapshot.directory),
                    by_pattern: false,
                });
            }
        }
    }

    fn has(&self, entry: &Entry) -> bool {
        self.found.iter().any(|candidate| std::ptr::eq(candidate.entry, entry))
    }

    fn consider(&mut self, key: Key, limit: usize) {
        let earlier = self.found.len();
        for entry in self.snapshot.filed_under(key).take(limit) {
            if !self.found[..earlier].iter().any(|candidate| std::ptr::eq(candidate.entry, &**entry)) {
                self.found.extend(self.compare(entry));
            }
        }
    }

    fn compare(&self, entry: &'a Entry) -> Option<Candidate<'a>> {
        let asked = &self.finding.signature;
        let kinship = entry.kinship(self.attribution, &self.snapshot.directory);
        let comparisons = entry.signatures.iter().filter_map(|known| asked.compare(known, kinship));
        let best =
            comparisons.min_by(|a, b| a.confidence.cmp(&b.confidence).then(b.score.total_cmp(&a.score)));
        let by_pattern = best.is_none_or(|best| best.confidence == Confidence::Related)
            && kinship < Kinship::Fork
            && entry
                .bug
                .patterns
                .iter()
                .any(|pattern| pattern.matches(asked, || scrub(&self.finding.diagnostic)));
        let comparison = if by_pattern {
            Comparison { confidence: Confidence::Likely, score: 0.0, reason: None }
        } else {
            best?
        };
        Some(Candidate { entry, comparison, kinship, by_pattern })
    }

    /// An error that names no resource type and fits bugs in several is not known to be any of them.
    fn doubt_the_ambiguous(&mut self) {
        let signature = &self.finding.signature;
        if signature.resource_type().is_some() || signature.kind == Kind::PluginCrash {
            return;
        }
        let mut likely: Vec<_> =
            self.found.iter_mut().filter(|it| it.comparison.confidence == Confidence::Likely).collect();
        let types = |it: &Candidate<'a>| {
            it.entry.signatures.iter().filter_map(|known| known.resource_type()).collect::<Vec<_>>()
        };
        let typed: Vec<_> = likely.iter().map(|it| types(it)).filter(|types| !types.is_empty()).collect();
        if typed.windows(2).any(|pair| !pair[0].iter().any(|name| pair[1].contains(name))) {
            for candidate in likely.iter_mut().filter(|it| !types(it).is_empty()) {
                candidate.comparison.confidence = Confidence::Related;
                candidate.comparison.reason = Some(
                    "The error fits bugs in several resource types, and the paste does not say which is yours.",
                );
                candidate.by_pattern = false;
            }
        }
    }
}
