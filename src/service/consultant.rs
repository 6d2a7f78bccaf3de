//! Takes a command's question to the team's server or to the local data, and to the next best if it may.
//!
//! Nothing stays open between questions, and nothing is made or written.

use std::sync::Arc;
use std::time::Duration;

use super::{Address, Advisor, Remote, Result, SearchResult, ServiceError};
use crate::bundle::Bundle;
use crate::catalog::Overlay;
use crate::index::{Query, Snapshot};
use crate::matcher::{Answer, Given};
use crate::record::{Bug, BugId};
use crate::signature::Reading;
use crate::store::Settings;
use crate::upstream::Access;

const PATIENCE: Duration = Duration::from_secs(60);
/// Where there is something to fall back on. A look-up in a tracker takes a server up to 10 seconds.
const SHORT_PATIENCE: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Consultant {
    pub settings: Settings,
    pub server: Option<Address>,
    pub fallback: Fallback,
}

/// When an answer without the team's bugs is better than none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fallback {
    Never,
    /// When the server is down. A refused token is no such case, since it would not go away.
    InAnOutage,
    Always,
}

pub struct Consulted<T> {
    pub found: T,
    /// What the user must be told, after a fallback.
    pub caveat: Option<String>,
}

enum Source {
    Server(Remote),
    Local(Arc<Overlay>),
}

impl Consultant {
    pub fn ask<T>(&self, question: impl Fn(&Advisor) -> Result<T>) -> Result<Consulted<T>> {
        self.consult(|source| match source {
            Source::Server(remote) => question(&Advisor::asking(remote)),
            Source::Local(overlay) => question(&Advisor::new(overlay, None)),
        })
    }

    /// With `upstream`, it also looks in the trackers.
    pub fn answer(
        &self,
        reading: &Reading,
        given: &Given,
        upstream: Option<Access>,
    ) -> Result<Consulted<Answer>> {
        self.ask(|advisor| match &upstream {
            Some(access) => advisor.answer_with_upstream(reading, given, access.clone()),
            None => advisor.answer(reading, given),
        })
    }

    pub fn search(&self, query: &Query) -> Result<Consulted<SearchResult>> {
        self.consult(|source| match source {
            Source::Server(remote) => Ok(remote.search(query)?),
            Source::Local(overlay) => {
                let index = Snapshot::of_bugs(overlay.unmerged_bugs()?, Bundle::directory())?;
                Ok(Advisor::new(overlay, None).search_in(&index, query)?.into())
            }
        })
    }

    /// The bug that `id` stands for now, after any merges.
    pub fn bug(&self, id: &BugId) -> Result<Consulted<Option<Bug>>> {
        self.consult(|source| match source {
            Source::Server(remote) => Ok(remote.bug(id)?),
            Source::Local(overlay) => {
                let mut bug = overlay.bug(id)?;
                for _ in 0..Bug::MOST_MERGES {
                    let Some(into) = bug.as_ref().and_then(|bug| bug.merged_into.as_ref()) else { break };
                    bug = overlay.bug(into)?;
                }
                Ok(bug)
            }
        })
    }

    fn consult<T>(&self, question: impl Fn(Source) -> Result<T>) -> Result<Consulted<T>> {
        let failure = match self.first_choice().and_then(&question) {
            Ok(found) => return Ok(Consulted { found, caveat: None }),
            Err(failure) => failure,
        };
        let is_outage = matches!(&failure, ServiceError::Remote(error) if error.is_outage());
        let bundle = || Overlay::of_bundle(self.settings.bundle, Bundle::directory());
        let overlay = match self.fallback {
            Fallback::InAnOutage if is_outage => Overlay::open(&self.settings)?,
            Fallback::Always if self.server.is_some() => {
                Overlay::open(&self.settings).unwrap_or_else(|_| bundle())
            }
            Fallback::Always => bundle(),
            Fallback::InAnOutage | Fallback::Never => return Err(failure),
        };
        let caveat =
            format!("This falls back on the bundled data, and may lack your team's bugs: {failure}.");
        Ok(Consulted { found: question(Source::Local(Arc::new(overlay)))?, caveat: Some(caveat) })
    }

    fn first_choice(&self) -> Result<Source> {
        let patience = if self.fallback == Fallback::Never { PATIENCE } else { SHORT_PATIENCE };
        Ok(match &self.server {
            Some(address) => Source::Server(Remote::new(address, patience)?),
            None => Source::Local(Arc::new(Overlay::open(&self.settings)?)),
        })
    }
}
