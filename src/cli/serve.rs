//! `terrata serve`.

use std::io::IsTerminal;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::http::HeaderName;
use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, ValueEnum};
use ipnet::IpNet;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::EnvFilter;

use super::Data;
use super::import::GitHub;
use crate::service::{Archive, Policy, Service};
use crate::web::{self, AccessSettings, App, GroupRole};

const WAITING_LINES: usize = 8192;

#[derive(Args)]
pub struct Arguments {
    /// The address and port to serve on
    #[arg(long, env = "TERRATA_LISTEN", default_value = "127.0.0.1:8080", value_name = "ADDRESS")]
    listen: String,
    /// Let anyone read without signing in
    #[arg(long, env = "TERRATA_PUBLIC", value_parser = BoolishValueParser::new())]
    public: bool,
    /// The largest request body, in bytes
    #[arg(long, env = "TERRATA_MAX_BODY", default_value_t = 8 << 20, value_name = "BYTES")]
    max_body: u32,
    /// Requests a minute from one client that is not local; 0 for no limit
    #[arg(long, env = "TERRATA_RATE_LIMIT", default_value_t = 600, value_name = "N")]
    rate_limit: u32,
    /// Whether the signatures of unmatched errors are counted for the inbox
    #[arg(long, env = "TERRATA_SIGHTINGS", default_value = "true", action = ArgAction::Set, value_parser = BoolishValueParser::new(), value_name = "BOOL")]
    sightings: bool,
    /// Whether errors that match nothing are looked up in their provider's issues on GitHub
    #[arg(long, env = "TERRATA_UPSTREAM", value_enum, default_value = "ask", value_name = "WHEN")]
    upstream: Policy,
    /// A level, such as warn or debug
    #[arg(long, env = "TERRATA_LOG", default_value = "info", value_name = "LEVEL")]
    log: tracing::Level,
    /// The form of the log on standard error
    #[arg(long, env = "TERRATA_LOG_FORMAT", value_enum, default_value_t, value_name = "FORMAT")]
    log_format: LogFormat,

    /// An address or network whose forwarding and user headers are believed
    #[arg(long, env = "TERRATA_TRUSTED_PROXY", value_delimiter = ',', value_parser = network, value_name = "CIDR", help_heading = "Single sign-on")]
    trusted_proxy: Vec<IpNet>,
    /// The header in which the proxy names the user
    #[arg(
        long,
        env = "TERRATA_USER_HEADER",
        default_value = "X-Forwarded-User",
        value_name = "NAME",
        help_heading = "Single sign-on"
    )]
    user_header: HeaderName,
    /// The header with the user's groups, separated by commas
    #[arg(
        long,
        env = "TERRATA_GROUPS_HEADER",
        default_value = "X-Forwarded-Groups",
        value_name = "NAME",
        help_heading = "Single sign-on"
    )]
    groups_header: HeaderName,
    /// Gives a group a role; any other user of the proxy is a reader
    #[arg(
        long,
        env = "TERRATA_GROUP_ROLE",
        value_delimiter = ',',
        value_name = "GROUP=ROLE",
        help_heading = "Single sign-on"
    )]
    group_role: Vec<GroupRole>,

    /// Sync in the background this often, such as 6h
    #[arg(long, env = "TERRATA_SYNC_EVERY", value_parser = interval, value_name = "DURATION", help_heading = "Sync")]
    sync_every: Option<Duration>,
    /// A TOML file of [[source]] tables [default: the bundled providers' repositories]
    #[arg(long, env = "TERRATA_SOURCES", value_name = "FILE", help_heading = "Sync")]
    sources: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Sync")]
    github: GitHub,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum LogFormat {
    #[default]
    Text,
    Json,
}

fn network(text: &str) -> Result<IpNet> {
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .context("write an address or a network, such as 10.0.0.0/8")
}

fn interval(text: &str) -> Result<Duration> {
    let span: jiff::Span = text.parse().context("write a duration such as 30m, 6h or 1d")?;
    let interval = Duration::try_from(span.to_duration(jiff::SpanRelativeTo::days_are_24_hours())?)?;
    ensure!(interval.as_secs() > 0, "the interval must be a second or more");
    Ok(interval)
}

pub fn run(arguments: Arguments, data: &Data) -> Result<()> {
    let _log = start_log(&arguments);
    let runtime = Runtime::new()?;
    let outcome = runtime.block_on(serve(arguments, data));
    // A save that still waits for the database was never acknowledged.
    runtime.shutdown_background();
    outcome
}

/// A log that is full, closed or not read loses lines, and never holds up a request. The guard flushes it.
fn start_log(arguments: &Arguments) -> WorkerGuard {
    let (writer, guard) =
        NonBlockingBuilder::default().buffered_lines_limit(WAITING_LINES).finish(std::io::stderr());
    // Only this crate logs: a library might log what it was given.
    let logs = tracing_subscriber::fmt()
        .with_writer(writer)
        .log_internal_errors(false)
        .with_target(false)
        .with_env_filter(EnvFilter::new(format!("terrata={}", arguments.log)));
    match arguments.log_format {
        LogFormat::Text => logs.with_ansi(std::io::stderr().is_terminal()).init(),
        LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).init(),
    }
    guard
}

async fn serve(arguments: Arguments, data: &Data) -> Result<()> {
    let archive = Archive::open(&data.settings()).await?;
    let sources = archive.sources_in(arguments.sources.as_deref())?;
    let service =
        Service::start(archive, arguments.sightings, arguments.upstream, arguments.github.access()).await?;

    let shutdown = shutdown()?;
    let listener = TcpListener::bind(&arguments.listen)
        .await
        .with_context(|| format!("can't listen on {}; --listen sets another address", arguments.listen))?;
    let address = listener.local_addr()?;
    let access = AccessSettings {
        public: arguments.public,
        listens_on_loopback: address.ip().is_loopback(),
        trusted_proxies: arguments.trusted_proxy,
        user_header: arguments.user_header,
        groups_header: arguments.groups_header,
        group_roles: arguments.group_role,
    };
    let settings =
        web::Settings { access, max_body: arguments.max_body as usize, rate_limit: arguments.rate_limit };
    tracing::info!(bugs = service.freshness().bugs, "listening on http://{address}");
    let app = App::new(service, settings);
    let sync = async {
        let Some(interval) = arguments.sync_every else { return std::future::pending().await };
        app.service.keep_syncing(sources, arguments.github.access(), interval).await;
    };
    tokio::select! {
        () = web::serve(&app, listener, shutdown) => {}
        () = app.service.maintain() => {}
        () = sync => {}
    }
    app.service.stop().await;
    Ok(())
}

#[cfg(unix)]
fn shutdown() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    })
}

#[cfg(not(unix))]
fn shutdown() -> Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
