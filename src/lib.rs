//! Terrata is a program: its interfaces are the command line, HTTP, MCP and its file formats.
//! This library exists for its own binary, tests and fuzz targets, and promises nothing.

mod advice;
mod audit;
mod bundle;
mod catalog;
mod changelog;
mod cli;
mod curation;
mod diagnostic;
#[doc(hidden)]
pub mod fuzzing;
mod git;
mod glob;
mod import;
mod index;
mod matcher;
mod mcp;
mod paste;
mod plan;
mod record;
mod render;
mod service;
mod signature;
mod store;
mod supervisor;
mod terraform;
mod text;
mod upstream;
mod web;

use std::time::Duration;

#[doc(hidden)]
pub use cli::run;

/// The start of every outgoing client. A proxy from the environment is not used for this machine itself.
fn http_client(base: &reqwest::Url) -> reqwest::ClientBuilder {
    let builder = reqwest::Client::builder()
        .user_agent(concat!("terrata/", env!("CARGO_PKG_VERSION")))
        .timeout(Duration::from_secs(60));
    if base.host_str().is_some_and(is_loopback_host) { builder.no_proxy() } else { builder }
}

fn is_loopback_host(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
}

/// The innermost error, which for a network failure is the only one that says what happened.
fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// Runs blocking work away from the threads that serve connections.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and drops this task next.
        Err(_) => std::future::pending().await,
    }
}

/// For a command, which starts faster without a pool of threads.
fn small_runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
