//! The errors that found no match, and the share that did.

use askama::Template;
use axum::extract::{Query, State};
use axum::response::{Redirect, Response};
use axum::{Extension, Form};
use jiff::Timestamp;
use serde::Deserialize;

use super::page;
use crate::service::{Day, Inbox, Sighting};
use crate::web::body::Parsed;
use crate::web::identity::Viewer;
use crate::web::input::InboxQuery;
use crate::web::{Result, Shared};

#[derive(Template)]
#[template(path = "inbox.html")]
struct InboxPage {
    viewer: Viewer,
    is_recording: bool,
    can_look_up: bool,
    /// Whether it lists the dismissed errors.
    dismissed: bool,
    sightings: Vec<Sighting>,
    days: Vec<Day>,
    total: Day,
}

pub async fn show(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Query(InboxQuery { dismissed }): Query<InboxQuery>,
) -> Result<Response> {
    let Inbox { sightings, days } = app.service.inbox(dismissed).await?;
    let total = Day {
        day: 0,
        asked: days.iter().map(|day| day.asked).sum(),
        answered: days.iter().map(|day| day.answered).sum(),
    };
    let (is_recording, can_look_up) =
        (app.service.records_sightings(), app.service.tracker.policy.looks_up(Some(true)));
    Ok(page(&InboxPage { viewer, is_recording, can_look_up, dismissed, sightings, days, total }))
}

#[derive(Deserialize)]
pub struct DismissForm {
    fingerprint: String,
    dismissed: bool,
}

pub async fn dismiss(
    State(app): State<Shared>,
    Parsed(Form(form)): Parsed<Form<DismissForm>>,
) -> Result<Redirect> {
    app.service.dismiss(&form.fingerprint, form.dismissed).await?;
    Ok(Redirect::to("/inbox"))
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
