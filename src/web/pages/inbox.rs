//! The errors that found no match, and the share that did.

use askama::Template;
use axum::Extension;
use axum::extract::State;
use axum::response::Response;
use jiff::Timestamp;

use super::page;
use crate::service::{Day, Inbox, Sighting};
use crate::web::identity::Viewer;
use crate::web::{Result, Shared};

const MOST_SHOWN: usize = 200;

#[derive(Template)]
#[template(path = "inbox.html")]
struct InboxPage {
    viewer: Viewer,
    is_recording: bool,
    sightings: Vec<Sighting>,
    days: Vec<Day>,
    total: Day,
}

pub async fn show(State(app): State<Shared>, Extension(viewer): Extension<Viewer>) -> Result<Response> {
    let Inbox { mut sightings, days } = app.service.inbox().await?;
    sightings.truncate(MOST_SHOWN);
    let total = Day {
        day: 0,
        asked: days.iter().map(|day| day.asked).sum(),
        answered: days.iter().map(|day| day.answered).sum(),
    };
    Ok(page(&InboxPage { viewer, is_recording: app.service.records_sightings(), sightings, days, total }))
}

fn date(seconds: i64) -> String {
    Timestamp::from_second(seconds).unwrap_or_default().strftime("%Y-%m-%d").to_string()
}

impl Day {
    fn percent(&self) -> i64 {
        self.answered * 100 / self.asked.max(1)
    }

    fn date(&self) -> String {
        date(self.day * Self::SECONDS)
    }
}

impl Sighting {
    fn date(&self) -> String {
        date(self.last_seen)
    }
}
