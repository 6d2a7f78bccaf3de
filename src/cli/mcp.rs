//! `terrata mcp`.

use anyhow::Result;
use clap::Args;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use super::Data;
use super::import::GitHub;
use super::remote::Server;
use crate::audit::{AuditReport, IgnoreList};
use crate::index::Query;
use crate::matcher::Answer;
use crate::mcp::{Backend, Outcome, Paste, Tools};
use crate::record::{Bug, BugId};
use crate::service::{Consultant, Consulted, SearchResult, ServiceError};
use crate::signature::Reading;
use crate::terraform::{Provider, Version};
use crate::upstream::Access;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    github: GitHub,
    #[command(flatten)]
    server: Server,
}

struct Local {
    consultant: Consultant,
    github: Access,
}

pub fn run(arguments: Arguments, data: &Data) -> Result<()> {
    let backend = Local { consultant: arguments.server.consultant(data), github: arguments.github.access() };
    let runtime = crate::small_runtime()?;
    let outcome = runtime.block_on(async {
        match Tools(backend).serve(rmcp::transport::stdio()).await {
            Ok(session) => Ok(session.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    });
    // A read of standard input can't be cancelled.
    runtime.shutdown_background();
    outcome
}

impl Local {
    async fn consult<T: Send + 'static>(
        &self,
        question: impl FnOnce(Consultant) -> Outcome<T> + Send + 'static,
    ) -> Outcome<T> {
        let consultant = self.consultant.clone();
        crate::off_thread(move || question(consultant)).await
    }
}

impl Backend for Local {
    async fn answer(&self, paste: Paste) -> Outcome<Answer> {
        let upstream = (paste.upstream == Some(true)).then(|| self.github.clone());
        self.consult(move |consultant| {
            let (reading, given) = (Reading::from_input(paste.text.as_bytes())?, paste.given()?);
            Ok(consultant.answer(&reading, &given, upstream)?)
        })
        .await
    }

    async fn search(&self, query: Query) -> Outcome<SearchResult> {
        self.consult(move |consultant| Ok(consultant.search(&query)?)).await
    }

    async fn bug(&self, id: BugId) -> Outcome<Bug> {
        self.consult(move |consultant| {
            let Consulted { found, caveat } = consultant.bug(&id)?;
            Ok(Consulted { found: found.ok_or(ServiceError::NoBug(id))?, caveat })
        })
        .await
    }

    async fn check_upgrade(&self, provider: Provider, versions: [Version; 2]) -> Outcome<AuditReport> {
        self.consult(move |consultant| {
            Ok(consultant.ask(|advisor| {
                advisor.check_upgrade(&provider, versions.each_ref(), None, &IgnoreList::default())
            })?)
        })
        .await
    }
}
