//! Shows what the modules warn of, such as a record that was skipped, as a command's other warnings are.

use std::fmt::Debug;

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

use super::note;

struct Warnings;

/// Only this crate is heard: a library might log what it was given.
pub fn show() {
    tracing_subscriber::registry()
        .with(Warnings)
        .with(Targets::new().with_target("terrata", Level::WARN))
        .init();
}

impl<S: Subscriber> Layer<S> for Warnings {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut parts = Vec::new();
        event.record(&mut |_: &Field, value: &dyn Debug| parts.push(format!("{value:?}")));
        note(format_args!("warning: {}", parts.join(": ")));
    }
}
