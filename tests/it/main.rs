//! Tests of the real binary, as its users meet it.
//!
//! They run on SQLite or, when `TERRATA_TEST_POSTGRES_URL` names a server, on a new database there.

#![allow(clippy::unwrap_used)]

mod access;
mod api;
mod audit;
mod browse;
mod cli;
mod curation;
mod durability;
mod formats;
mod github;
mod github_mock;
mod history;
mod imports;
mod inbox;
mod index;
mod knowledge;
mod limits;
mod mcp;
mod pages;
mod pastes;
mod plans;
mod projects;
mod recipes;
mod replicas;
mod resilience;
#[cfg(unix)]
mod run;
mod search;
mod support;
mod teamwork;
mod upgrades;
mod upstream;
mod versions;
