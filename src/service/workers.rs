//! Where work runs that must not hold up the threads which serve connections.

use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};
use std::thread;

use crossbeam_channel::Sender;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tracing::Span;

/// Heavy work has threads of its own, on half the cores, so that light work never waits behind it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Light,
    Heavy,
}

impl Effort {
    /// The most bytes of input that make light work.
    pub const LIGHT_INPUT: usize = 32 << 10;

    pub fn of_input(bytes: usize) -> Self {
        if bytes <= Self::LIGHT_INPUT { Self::Light } else { Self::Heavy }
    }
}

type Job = Box<dyn FnOnce() + Send>;

/// Threads for parsing and matching. They end when this is dropped.
pub struct Workers {
    light: Sender<Job>,
    heavy: Sender<Job>,
}

impl Workers {
    pub fn start() -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Self { light: queue(cores), heavy: queue(cores.div_ceil(2)) }
    }

    /// Waits for a thread, and for `work` on it. Work that nobody waits for any more is not begun.
    pub async fn run<T: Send + 'static>(
        &self,
        effort: Effort,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let (reply, outcome) = oneshot::channel();
        let span = Span::current();
        let job = move || {
            if !reply.is_closed() {
                _ = reply.send(panic::catch_unwind(AssertUnwindSafe(|| span.in_scope(work))));
            }
        };
        let queue = if effort == Effort::Light { &self.light } else { &self.heavy };
        _ = queue.send(Box::new(job));
        let outcome = outcome.await.expect("a worker outlives every job, panics included");
        outcome.unwrap_or_else(|panic| panic::resume_unwind(panic))
    }
}

fn queue(threads: usize) -> Sender<Job> {
    let (queue, jobs) = crossbeam_channel::unbounded::<Job>();
    for jobs in std::iter::repeat_n(jobs, threads) {
        thread::spawn(move || jobs.iter().for_each(|job| job()));
    }
    queue
}

/// Runs `work`, which both waits for something and parses, on a thread of its own.
///
/// It runs to its end even if the caller is cancelled, as a request is when its client hangs up.
pub async fn detached<T: Send + 'static>(work: impl AsyncFnOnce() -> T + Send + 'static) -> T {
    let (runtime, span) = (Handle::current(), Span::current());
    crate::off_thread(move || span.in_scope(|| runtime.block_on(work()))).await
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn light_work_goes_on_while_heavy_work_waits_and_after_a_panic() {
        let workers = Workers::start();
        let (release, blocked) = crossbeam_channel::unbounded::<()>();
        let stall = |blocked: crossbeam_channel::Receiver<()>| {
            Box::pin(workers.run(Effort::Heavy, move || blocked.recv()))
        };
        let mut stalled: Vec<_> = std::iter::repeat_n(blocked, 256).map(stall).collect();
        assert!(stalled.iter_mut().all(|work| work.now_or_never().is_none()));
        for _ in 0..256 {
            let panicking = workers.run(Effort::Light, || panic::resume_unwind(Box::new(())));
            assert!(AssertUnwindSafe(panicking).catch_unwind().await.is_err());
        }
        assert_ne!(workers.run(Effort::Light, || thread::current().id()).await, thread::current().id());
        drop(release);
    }

    #[tokio::test]
    async fn detached_work_ends_although_its_caller_is_gone() {
        let (resume, paused) = oneshot::channel();
        let (report, finished) = mpsc::channel();
        let work = detached(async move || report.send(paused.await));
        assert!(work.now_or_never().is_none());
        resume.send("done").unwrap();
        assert_eq!(finished.recv().unwrap(), Ok("done"));
    }
}
