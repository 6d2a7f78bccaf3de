//! Providers' trackers on GitHub: the one client, what a thread says, and the look-up of one error.

mod client;
mod discussion;
mod graphql;
mod lookup;
pub mod model;
mod releases;
mod repository;
pub mod statements;
pub mod thread;

pub use client::{Access, ApiError, Client, Manner, Quota};
pub use discussion::Discussion;
pub use lookup::{Findings, Hit, Inquiry};
pub use releases::{Releases, as_changelog};
pub use repository::Repository;
