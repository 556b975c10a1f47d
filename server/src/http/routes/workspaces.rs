//! Writing to a workspace's stream, following it, and its upkeep.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{self, KeepAlive, Sse};
use datum_core::api::{BATCH, BODY_BYTES, CAUGHT_UP, Head, Receipt, Submission, WorkspaceSummary};
use datum_core::org::Request;
use datum_core::{Refusal, Workspace};
use futures_util::StreamExt;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{Confirmation, Routes};
use crate::auth::Principal;
use crate::bus::{Message, Order};
use crate::http::access::{Administer, Erase, InWorkspace, Read, Write};
use crate::http::extract::{Body, Query};
use crate::http::{Answer, ApiError, App};
use crate::limits::Seat;

/// Under the minute after which many proxies cut a silent connection.
const KEEP_ALIVE: Duration = Duration::from_secs(30);

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(workspace, erase_workspace))
        .routes(routes!(submit))
        .routes(routes!(state))
        .routes(routes!(head))
        .routes(routes!(stream))
        .routes(routes!(rebuild_workspace))
}

/// Run commands in order
///
/// The answer comes once they are committed. Sending an id again appends nothing and returns its first receipt.
#[utoipa::path(
    post, path = "/commands", tag = "workspace", request_body = [Submission], responses((status = OK, body = [Receipt]))
)]
async fn submit(
    State(app): State<Arc<App>>,
    access: InWorkspace<Write>,
    Body(submissions): Body<Vec<Submission>, BODY_BYTES>,
) -> Answer<Vec<Receipt>> {
    validate(&submissions)?;
    if submissions.is_empty() {
        return Ok(Json(Vec::new()));
    }
    if let Some(bearer) = access.principal.bearer() {
        bearer.open_workspace(&access.workspace).await?;
    }
    let orders = submissions.into_iter().map(|it| Order::new(it.id, access.principal.caller(it.author), it.command));
    let orders = orders.collect();
    let stream = app.bus.stream(&access.stream).await?;
    Ok(Json(app.bus.submit(stream, orders).await?))
}

fn validate(submissions: &[Submission]) -> Result<(), ApiError> {
    if submissions.len() > BATCH {
        return Err(ApiError::too_large(format!("{} commands are over the limit of {BATCH}", submissions.len())));
    }
    for (index, Submission { id, author, command }) in submissions.iter().enumerate() {
        let checked = author.validate().and_then(|()| command.validate());
        checked.map_err(|why| Refusal::Invalid(format!("command {id} at index {index} is invalid: {why}")))?;
    }
    Ok(())
}

/// Show a workspace in numbers
#[utoipa::path(get, path = "/", tag = "workspace", responses((status = OK, body = WorkspaceSummary)))]
async fn workspace(State(app): State<Arc<App>>, access: InWorkspace<Read>) -> Answer<WorkspaceSummary> {
    let state = access.fresh_state(&app).await?;
    Ok(Json(WorkspaceSummary {
        id: access.workspace,
        seq: state.seq,
        version: state.version,
        contracts: state.surface.contracts.len(),
        live_changes: state.live_changes().len(),
        sessions: state.sessions.len(),
    }))
}

/// Read the whole projection: what is live now
///
/// It comes from memory. Follow the stream from its `seq` to miss nothing.
#[utoipa::path(get, path = "/state", tag = "workspace", responses((status = OK, body = Object)))]
async fn state(State(app): State<Arc<App>>, access: InWorkspace<Read>) -> Answer<Arc<Workspace>> {
    Ok(Json(app.bus.stream_if_exists(&access.stream).await?.map(|stream| stream.state()).unwrap_or_default()))
}

/// Read the sequence number of the last committed event
#[utoipa::path(get, path = "/head", tag = "workspace", responses((status = OK, body = Head)))]
async fn head(State(app): State<Arc<App>>, access: InWorkspace<Read>) -> Answer<Head> {
    let state = access.fresh_state(&app).await?;
    Ok(Json(Head { seq: state.seq, stamp: state.stamp.clone() }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Resume {
    /// The last event that the reader has. The header `Last-Event-ID` overrides it.
    #[serde(default)]
    after: u64,
}

/// Follow the events, past and future
///
/// The stream ends when the node stops, or the token is revoked, expires or changes role.
#[utoipa::path(
    get, path = "/stream", tag = "workspace", params(Resume),
    responses((status = OK, content_type = "text/event-stream"))
)]
async fn stream(
    State(app): State<Arc<App>>,
    access: InWorkspace<Read>,
    headers: HeaderMap,
    Query(resume): Query<Resume>,
) -> Result<impl IntoResponse, ApiError> {
    // A browser reconnects to the URL that it began with, so the header is the later word.
    let after = last_event_id(&headers)?.unwrap_or(resume.after);
    let seat = take_seat(&app, &access.principal)?;
    let stream = app.bus.stream(&access.stream).await?;
    let head = stream.refresh().await?;
    if after > head {
        return Err(ApiError::past_the_head(after, head));
    }
    let end = async move {
        app.bus.stopping.run_until_cancelled(access.principal.lapse()).await;
        drop(seat);
    };
    let messages = stream.follow(after).take_until(end).map(|message| {
        Ok::<_, Infallible>(match message {
            Message::Event(event) => sse::Event::default().id(event.seq.to_string()).data(event.json),
            Message::CaughtUp(seq) => sse::Event::default().event(CAUGHT_UP).data(seq.to_string()),
        })
    });
    // Without the header, nginx holds events back until its buffer is full.
    Ok(([("x-accel-buffering", "no")], Sse::new(messages).keep_alive(KeepAlive::new().interval(KEEP_ALIVE))))
}

fn take_seat(app: &App, principal: &Principal) -> Result<Option<Seat>, Refusal> {
    let seat = principal.quotas().streams.map(|quota| {
        let full = || Refusal::OverQuota(format!("the organisation's quota of open streams is {quota}"));
        app.streams.take(principal.org(), quota).ok_or_else(full)
    });
    seat.transpose()
}

fn last_event_id(headers: &HeaderMap) -> Result<Option<u64>, ApiError> {
    let Some(value) = headers.get("last-event-id") else { return Ok(None) };
    let seq = value.to_str().ok().and_then(|text| text.parse().ok());
    seq.map(Some).ok_or_else(|| ApiError::bad_request("Last-Event-ID is not a sequence number"))
}

/// Replay the workspace's stream from its first event
#[utoipa::path(post, path = "/rebuild", tag = "workspace", responses((status = OK, body = Head)))]
async fn rebuild_workspace(State(app): State<Arc<App>>, access: InWorkspace<Administer>) -> Answer<Head> {
    access.must_exist(&app).await?;
    Ok(Json(app.bus.rebuild(&access.stream).await?))
}

/// Erase a workspace's history
///
/// The organisation's stream records who did it. The next write starts the workspace afresh.
#[utoipa::path(delete, path = "/", tag = "workspace", params(Confirmation), responses((status = NO_CONTENT)))]
async fn erase_workspace(
    State(app): State<Arc<App>>,
    access: InWorkspace<Erase>,
    Query(confirmation): Query<Confirmation>,
) -> Result<StatusCode, ApiError> {
    confirmation.of(access.workspace.as_str())?;
    access.must_exist(&app).await?;
    // Recorded first, so that no erasure goes unrecorded.
    if let Some(bearer) = access.principal.bearer() {
        bearer.request(Request::EraseWorkspace { workspace: access.workspace.clone() }).await?;
    }
    app.bus.erase(&access.stream).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl<N> InWorkspace<N> {
    /// With all that any node has committed.
    pub(super) async fn fresh_state(&self, app: &App) -> Result<Arc<Workspace>, ApiError> {
        Ok(app.bus.fresh_stream(&self.stream).await?.map(|stream| stream.state()).unwrap_or_default())
    }

    async fn must_exist(&self, app: &App) -> Result<(), ApiError> {
        let is_listed =
            self.principal.bearer().is_some_and(|it| it.org.state().workspaces.contains_key(&self.workspace));
        if !is_listed && app.bus.storage.head(&self.stream).await?.seq == 0 {
            return Err(ApiError::not_found(format!("there is no workspace {}", self.workspace)));
        }
        Ok(())
    }
}
