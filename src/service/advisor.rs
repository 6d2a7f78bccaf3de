//! The questions that change nothing: what is this error, and which bugs has this project?

use std::sync::Arc;

use tokio::runtime::Builder;

use super::sightings::Recorder;
use super::{Asker, Policy, Remote, Result, ServiceError, Tracker};
use crate::audit::{AuditReport, Auditor, IgnoreList, KnownBugs, Project, ProviderBugs};
use crate::bundle::Bundle;
use crate::catalog::{Knowledge, Overlay};
use crate::curation::Draft;
use crate::matcher::{self, Answer, Given};
use crate::record::Directory;
use crate::signature::Reading;
use crate::terraform::{Provider, Version};
use crate::upstream::Access;

/// Its methods parse and may block, so a server calls them through [`super::Service::work`] only.
pub struct Advisor {
    pub(super) knowledge: Arc<dyn Knowledge>,
    /// A team's server, which then supplies the bugs.
    remote: Option<Remote>,
    sightings: Option<Arc<Recorder>>,
}

impl Advisor {
    pub(super) fn new(knowledge: Arc<dyn Knowledge>, sightings: Option<Arc<Recorder>>) -> Self {
        Self { knowledge, remote: None, sightings }
    }

    /// Knows `bundle` alone.
    pub fn of_bundle(bundle: Bundle) -> Self {
        Self::new(Arc::new(Overlay::of_bundle(bundle, Bundle::directory())), None)
    }

    /// Knows what `remote` tells it.
    pub fn asking(remote: Remote) -> Self {
        Self { remote: Some(remote), ..Self::of_bundle(Bundle::new(false)) }
    }

    pub fn directory(&self) -> &Directory {
        self.knowledge.directory()
    }

    /// Also looks in the trackers, or has the team's server do so. For a command, since it runs a runtime of its own.
    pub fn answer_with_upstream(&self, reading: &Reading, given: &Given, access: Access) -> Result<Answer> {
        let mut answer = matcher::answer(&*self.knowledge, reading, given)?;
        if let Some(remote) = &self.remote {
            remote.complete(&mut answer, reading, given, Some(true))?;
            return Ok(answer);
        }
        let inquiries = self.inquiries(reading, &answer, true)?;
        let tracker = Tracker::new(Policy::Ask, access, Bundle::directory());
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let answer = runtime.block_on(tracker.complete(answer, inquiries, Asker::Editor));
        // A name that is still being resolved must not hold up the answer.
        runtime.shutdown_background();
        Ok(answer)
    }

    pub fn answer(&self, reading: &Reading, given: &Given) -> Result<Answer> {
        let mut answer = matcher::answer(&*self.knowledge, reading, given)?;
        if let Some(remote) = &self.remote {
            remote.complete(&mut answer, reading, given, None)?;
        }
        if let Some(sightings) = &self.sightings {
            sightings.note(reading, &answer);
        }
        Ok(answer)
    }

    /// For a question that is an editor's own work, and no user's error.
    pub fn uncounted(&self) -> Self {
        Self::new(Arc::clone(&self.knowledge), None)
    }

    /// The record that a paste would make. `provider` is needed only if the error does not show it.
    pub fn draft(&self, reading: &Reading, provider: Option<Provider>) -> Result<Draft> {
        let answer = matcher::answer(&*self.knowledge, reading, &Given::default())?;
        Ok(Draft::from_paste(reading, &answer, provider)?)
    }

    /// `provider` may be a former address or a bare name.
    pub fn bugs_of(&self, provider: &Provider, fixes_after: Option<&Version>) -> Result<ProviderBugs> {
        if let Some(remote) = &self.remote {
            return Ok(remote.bugs_of(provider, fixes_after)?);
        }
        let provider = self.knowledge.resolve(provider)?;
        let (entries, fixes) = (self.knowledge.bugs_of(&provider)?, self.knowledge.fixes_of(&provider)?);
        let mut known = ProviderBugs::new(provider, &entries, &fixes, fixes_after);
        // Nobody keeps the bundled records of a provider up to date beyond what they name.
        if known.reach.is_none()
            && entries.iter().any(|entry| self.knowledge.bundle().record(&entry.bug.id).is_some())
        {
            known.reach = known.newest_version_named();
        }
        Ok(known)
    }

    pub fn audit(&self, project: &Project, ignore: &IgnoreList) -> Result<AuditReport> {
        let mut known = KnownBugs::new();
        for (provider, from) in Auditor::needs(project) {
            known.insert(provider.clone(), self.bugs_of(provider, from)?);
        }
        Ok(Auditor::new(ignore).audit(project, &known))
    }

    /// What going from one version to another fixes and walks into, for the project's resources or for all.
    pub fn check_upgrade(
        &self,
        provider: &Provider,
        [from, to]: [&Version; 2],
        project: Option<&Project>,
        ignore: &IgnoreList,
    ) -> Result<AuditReport> {
        let known = self.bugs_of(provider, Some(from))?;
        let namesakes = self.directory().namesakes(&known.provider);
        if namesakes.len() > 1 {
            return Err(ServiceError::SeveralProviders(namesakes));
        }
        Ok(Auditor::new(ignore).compare(project, &known, [from, to]))
    }
}
