//! Writing to a workspace's stream, and the ways to read it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{self, KeepAlive, Sse};
use datum_core::Workspace;
use datum_core::api::{BATCH, CAUGHT_UP, EventPage, EventQuery, Head, Receipt, Submission};
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::access::Access;
use super::{ApiError, App};
use crate::bus::{BusError, Message, Order};

/// Under the minute after which many proxies cut a silent connection.
const KEEP_ALIVE: Duration = Duration::from_secs(30);

type Answer<T> = Result<Json<T>, ApiError>;

pub(super) async fn submit(
    State(app): State<App>,
    access: Access,
    body: Result<Json<Vec<Submission>>, JsonRejection>,
) -> Answer<Vec<Receipt>> {
    let Json(submissions) = body?;
    if submissions.len() > BATCH {
        return Err(ApiError::too_large(format!("{} commands are over the limit of {BATCH}", submissions.len())));
    }
    let orders = submissions.into_iter().map(|it| Order::new(it.id, access.principal.caller(it.author), it.command));
    let orders = orders.collect();
    let stream = app.bus.stream(&access.stream).await?;
    Ok(Json(app.bus.submit(stream, orders).await?))
}

pub(super) async fn state(State(app): State<App>, access: Access) -> Answer<Arc<Workspace>> {
    Ok(Json(app.bus.stream(&access.stream).await?.state()))
}

pub(super) async fn head(State(app): State<App>, access: Access) -> Answer<Head> {
    Ok(Json(Head { seq: app.bus.stream(&access.stream).await?.refresh().await? }))
}

pub(super) async fn events(
    State(app): State<App>,
    access: Access,
    query: Result<Query<EventQuery>, QueryRejection>,
) -> Answer<EventPage<Box<RawValue>>> {
    let Query(query) = query?;
    let stream = app.bus.stream(&access.stream).await?;
    let EventPage { events, more } = app.bus.storage.read(&stream.key, &query).await.map_err(BusError::from)?;
    let events = events.iter().map(|event| serde_json::from_str(&event.json)).collect::<Result<_, _>>();
    Ok(Json(EventPage { events: events.map_err(|error| BusError::Storage(Arc::new(error)))?, more }))
}

#[derive(Deserialize)]
pub(super) struct Resume {
    #[serde(default)]
    after: u64,
}

pub(super) async fn stream(
    State(app): State<App>,
    access: Access,
    headers: HeaderMap,
    query: Result<Query<Resume>, QueryRejection>,
) -> Result<impl IntoResponse, ApiError> {
    // A browser reconnects to the URL that it began with, so the header is the later word.
    let after = last_event_id(&headers)?.unwrap_or(query?.after);
    let stream = app.bus.stream(&access.stream).await?;
    let head = stream.refresh().await?;
    if after > head {
        return Err(ApiError::past_the_head(after, head));
    }
    let messages = stream.follow(after).take_until(app.bus.stopping.clone().cancelled_owned()).map(|message| {
        Ok::<_, Infallible>(match message {
            Message::Event(event) => sse::Event::default().id(event.seq.to_string()).data(event.json),
            Message::CaughtUp(seq) => sse::Event::default().event(CAUGHT_UP).data(seq.to_string()),
        })
    });
    Ok(Sse::new(messages).keep_alive(KeepAlive::new().interval(KEEP_ALIVE)))
}

fn last_event_id(headers: &HeaderMap) -> Result<Option<u64>, ApiError> {
    let Some(value) = headers.get("last-event-id") else { return Ok(None) };
    let seq = value.to_str().ok().and_then(|text| text.parse().ok());
    seq.map(Some).ok_or_else(|| ApiError::bad_request("Last-Event-ID is not a sequence number"))
}
