//! Turns threads into records, joining bugs that are already known instead of doubling them.

use std::collections::HashMap;

use crate::import::Tally;
use crate::record::{Bug, BugId, Entry, State};
use crate::store::{Outcome, StoreError, Write};
use crate::terraform::Provider;
use crate::upstream::Releases;
use crate::upstream::thread::{Error, Thread};

type Result<T> = std::result::Result<T, StoreError>;

pub struct Filing<'a> {
    provider: &'a Provider,
    /// `OWNER/REPO`.
    repository: &'a str,
    /// The provider's bugs when the run began, withdrawn and merged ones included.
    known: Vec<Entry>,
    pub releases: Releases,
    outcomes: HashMap<BugId, Outcome>,
    skipped: usize,
}

impl<'a> Filing<'a> {
    pub fn new(provider: &'a Provider, repository: &'a str, known: Vec<Entry>, releases: Releases) -> Self {
        Self { provider, repository, known, releases, outcomes: HashMap::new(), skipped: 0 }
    }

    /// Whether a bug of this issue was on record when the run began.
    pub fn knows(&self, page: &str) -> bool {
        self.known.iter().any(|entry| entry.bug.url.as_deref().is_some_and(|known| same_issue(known, page)))
    }

    /// A bug that several threads touched counts once.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally { skipped: self.skipped, ..Tally::default() };
        self.outcomes.values().for_each(|outcome| tally.count(*outcome));
        tally
    }

    /// Returns whether the thread should be read again when there is a new release.
    pub async fn file(&mut self, write: &mut Write, thread: &Thread<'_>) -> Result<bool> {
        let Some((first, others)) = thread.errors.split_first() else {
            self.skipped += 1;
            return Ok(false);
        };
        let (affected, fix) = thread.fix(&self.releases, &self.repository_page(thread));
        let is_pending = fix.is_none() && thread.awaits_release();
        let mut own = Bug {
            affected,
            fix,
            workarounds: thread.workarounds.clone(),
            ..self.record(write, thread, thread.issue.number, first).await?
        };
        // The thread's fix and workarounds may cover only the error that opened it.
        for error in others {
            let signature = &error.signatures[0];
            let id =
                format!("{}-{}", own.id, signature.fingerprint().short()).parse().unwrap_or(own.id.clone());
            if self.known.iter().all(|entry| entry.bug.id == id || !has_error(entry, error)) {
                let record = self.record(write, thread, thread.issue.number, error).await?;
                self.store(write, Bug { id, title: signature.title(), ..record }).await?;
            }
        }
        let earlier = write.layers(&own.id).await?.imported.filter(|earlier| earlier.unreviewed);
        match self.original(write, thread, &own).await? {
            Some(mut original) => {
                original.absorb(&own);
                let redirect = earlier.map(|_| Bug { merged_into: Some(original.id.clone()), ..own });
                for record in std::iter::once(original).chain(redirect) {
                    self.store(write, record).await?;
                }
            }
            None => {
                // What duplicates added stays; the fix is only ever what the thread says today.
                earlier.into_iter().for_each(|earlier| own.absorb(&Bug { affected: Vec::new(), ..earlier }));
                self.store(write, own).await?;
            }
        }
        Ok(is_pending)
    }

    async fn store(&mut self, write: &mut Write, record: Bug) -> Result<()> {
        let Ok(record) = record.admitted() else {
            self.skipped += 1;
            return Ok(());
        };
        let outcome = write.import(&record, &format!("import github {}", self.repository)).await?;
        self.outcomes
            .entry(record.id)
            .and_modify(|earlier| *earlier = outcome.min(*earlier))
            .or_insert(outcome);
        Ok(())
    }

    /// The imported record of the bug that this one duplicates, by the team's merge or by the thread's word.
    async fn original(&self, write: &mut Write, thread: &Thread<'_>, own: &Bug) -> Result<Option<Bug>> {
        let error = &thread.errors[0];
        let merged_into = write.bug(&own.id).await?.and_then(|stored| stored.bug.merged_into);
        let (stand_in, is_trusted) = match (merged_into, thread.duplicate_of) {
            (Some(id), _) => (Bug { id, ..own.clone() }, true),
            (None, Some((number, is_trusted))) => {
                (self.record(write, thread, number, error).await?, is_trusted)
            }
            (None, None) => return Ok(None),
        };
        let layers = write.layers(&stand_in.id).await?;
        let known = layers.clone().into_effective()?;
        // A passer-by's word is enough only if the errors agree.
        let agrees = || {
            known.iter().flat_map(Bug::signatures).any(|known| known.is_about_the_same(&error.signatures[0]))
        };
        let state = known.as_ref().map_or(State::Open, |known| known.state);
        Ok((is_trusted || agrees()).then(|| layers.imported.unwrap_or(Bug { state, ..stand_in })))
    }

    /// A record of `error` under the issue `number`.
    async fn record(
        &self,
        write: &mut Write,
        thread: &Thread<'_>,
        number: u32,
        error: &Error,
    ) -> Result<Bug> {
        let url = format!("{}/issues/{number}", self.repository_page(thread));
        Ok(thread.record(error, self.id(write, &url, number, error).await?, url))
    }

    /// The id of the known bug with this issue, or else a free one.
    async fn id(&self, write: &mut Write, url: &str, number: u32, error: &Error) -> Result<BugId> {
        let is_this_issue = |bug: &Bug| bug.url.as_deref().is_some_and(|known| same_issue(known, url));
        let joined = || self.known.iter().filter(|entry| is_this_issue(&entry.bug));
        if let Some(entry) = joined().find(|entry| has_error(entry, error)).or_else(|| joined().next()) {
            return Ok(entry.bug.id.clone());
        }
        let id = |stem: &str| {
            format!("{stem}-{number}")
                .parse::<BugId>()
                .map_err(|error| StoreError::Damaged(error.to_string()))
        };
        let short = id(self.provider.name())?;
        let is_free = write.bug(&short).await?.is_none_or(|stored| is_this_issue(&stored.bug));
        if is_free { Ok(short) } else { id(&self.provider.as_str().replace('/', "-")) }
    }

    fn repository_page(&self, thread: &Thread<'_>) -> String {
        thread
            .issue
            .repository_page()
            .map_or_else(|| format!("https://github.com/{}", self.repository), Into::into)
    }
}

fn has_error(entry: &Entry, error: &Error) -> bool {
    let asked = &error.signatures[0];
    entry
        .signatures
        .iter()
        .any(|known| known.is_about_the_same(asked) && known.culprit_type() == asked.culprit_type())
}

/// Repositories change their owner, so the owner is not compared.
fn same_issue(a: &str, b: &str) -> bool {
    let end = |url| str::split(url, '#').take(1).flat_map(|page| page.rsplit('/').take(3));
    end(a).zip(end(b)).all(|(a, b)| a.eq_ignore_ascii_case(b))
}
