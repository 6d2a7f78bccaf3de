//! Accepts connections, and shuts down gracefully.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::ConnectInfo;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tower::ServiceExt;

use super::App;

/// Further connections wait in the kernel's queue.
const MOST_CONNECTIONS: u64 = 4096;
/// Open files that are kept free for the database and for imports.
const SPARE_FILES: u64 = 64;
/// A connection that sends no complete request head for this long is closed, idle ones included.
const HEAD_TIMEOUT: Duration = Duration::from_secs(15);
/// No connection lives longer, so a client that stops reading can't hold its place.
const LONGEST_CONNECTION: Duration = Duration::from_secs(3600);
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);
const HOUSEKEEPING: Duration = Duration::from_secs(1);

/// Serves until `shutdown` completes, and then lets the requests under way finish.
pub async fn serve(app: &Arc<App>, listener: TcpListener, shutdown: impl Future<Output = ()>) {
    let graceful = GracefulShutdown::new();
    tokio::select! {
        () = accept(app, &listener, &graceful) => {}
        () = keep_house(app) => {}
        () = shutdown => {}
    }
    drop(listener);
    tracing::info!("shutting down");
    if tokio::time::timeout(SHUTDOWN_GRACE, graceful.shutdown()).await.is_err() {
        tracing::warn!("some requests did not finish in time");
    }
}

async fn accept(app: &Arc<App>, listener: &TcpListener, graceful: &GracefulShutdown) {
    let router = super::router(app);
    let open_files = rlimit::increase_nofile_limit(MOST_CONNECTIONS + SPARE_FILES).unwrap_or(1024);
    let places =
        Arc::new(Semaphore::new(open_files.saturating_sub(SPARE_FILES).clamp(1, MOST_CONNECTIONS) as usize));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, peer)) = listener
            .accept()
            .await
            .inspect_err(|error| tracing::warn!(%error, "a connection was not accepted"))
        else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        _ = stream.set_nodelay(true);
        let router = router.clone();
        let service = hyper::service::service_fn(move |mut request: hyper::Request<_>| {
            request.extensions_mut().insert(ConnectInfo(peer));
            router.clone().oneshot(request)
        });
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(64 << 10);
        let connection = graceful.watch(builder.serve_connection(TokioIo::new(stream), service));
        tokio::spawn(async move {
            // A client that hangs up or sends nonsense is not the server's fault.
            _ = tokio::time::timeout(LONGEST_CONNECTION, connection).await;
            drop(place);
        });
    }
}

async fn keep_house(app: &App) {
    loop {
        tokio::time::sleep(HOUSEKEEPING).await;
        app.admission.forget_idle_clients();
    }
}
