//! Every use case, once. Handlers and commands only translate to and from these.
//!
//! An [`Advisor`] answers questions, and changes nothing; a command reaches one through a [`Consultant`].
//! An [`Archive`] is the database, for the commands that write.
//! A [`Service`] is a running instance: it has both, and keeps them in step.

mod advisor;
mod archive;
mod browse;
mod changes;
mod consultant;
mod imports;
mod inbox;
mod instance;
mod lint;
mod providers;
mod remote;
mod sightings;
mod tokens;
mod tracker;
mod workers;

pub use advisor::Advisor;
pub use archive::Archive;
pub use browse::{Freshness, Hit, SearchResult, Shown};
pub use changes::HistoryPage;
pub use consultant::{Consultant, Consulted, Fallback};
pub use imports::Import;
pub use inbox::{Day, Inbox, Sighting};
pub use instance::Service;
pub use lint::Linter;
pub use providers::{Focus, ProviderOverview, ProviderSummary};
pub use remote::{Address, Remote, RemoteError};
pub use tracker::{Asker, Inquiries, Policy, Tracker};
pub use workers::{Effort, detached};

use crate::audit::AuditError;
use crate::catalog::CatalogError;
use crate::curation::CurationError;
use crate::record::BugId;
use crate::store::StoreError;
use crate::terraform::Provider;

#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Catalog(#[from] CatalogError),
    #[error(transparent)]
    Curation(#[from] CurationError),
    #[error(transparent)]
    Audit(#[from] AuditError),
    #[error(transparent)]
    Remote(#[from] RemoteError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("there is no bug {0}")]
    NoBug(BugId),
    #[error("the inbox has no such error")]
    NoSighting,
    #[error("no bug or fix of {0} is on record")]
    NoProvider(Provider),
    #[error("several providers have that name; which is meant: {}?", .0.iter().map(Provider::as_str).collect::<Vec<_>>().join(" or "))]
    SeveralProviders(Vec<Provider>),
}

pub type Result<T> = std::result::Result<T, ServiceError>;
