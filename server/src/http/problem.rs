//! Every error that a client sees, as an RFC 9457 problem document.

use std::time::Duration;

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use datum_core::Refusal;
use datum_core::api::Problem;

use crate::bus::BusError;
use crate::storage::StorageError;
use crate::team::{SignInError, TeamError};

pub const PROBLEM_JSON: &str = "application/problem+json";
/// Only a person can make room under a quota, so asking again soon is futile.
const QUOTA_WAIT: Duration = Duration::from_mins(1);

pub struct ApiError {
    status: StatusCode,
    kind: &'static str,
    detail: String,
    retry_after: Option<Duration>,
}

impl ApiError {
    fn new(status: StatusCode, kind: &'static str, detail: impl Into<String>) -> Self {
        Self { status, kind, detail: detail.into(), retry_after: None }
    }

    /// An error that its status explains in full.
    fn plain(status: StatusCode, detail: impl Into<String>) -> Self {
        Self::new(status, "about:blank", detail)
    }

    fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }

    pub fn no_token() -> Self {
        Self::plain(StatusCode::UNAUTHORIZED, "the bearer token is missing or not valid on this bus")
    }

    pub fn no_route() -> Self {
        Self::not_found("there is no such route in this token's organisation")
    }

    pub fn needs_a_team() -> Self {
        Self::not_found("this is a solo bus, and only a team's bus has members, invites and tokens")
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Self::plain(StatusCode::NOT_FOUND, detail)
    }

    pub fn method_not_allowed() -> Self {
        Self::plain(StatusCode::METHOD_NOT_ALLOWED, "this route does not take that method")
    }

    pub fn bad_request(detail: impl Into<String>) -> Self {
        Self::plain(StatusCode::BAD_REQUEST, detail)
    }

    pub fn too_large(detail: String) -> Self {
        Self::plain(StatusCode::PAYLOAD_TOO_LARGE, detail)
    }

    pub fn slow_body() -> Self {
        Self::plain(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time")
    }

    pub fn timed_out() -> Self {
        Self::plain(
            StatusCode::SERVICE_UNAVAILABLE,
            "the bus did not finish in time; the request may still take effect",
        )
    }

    pub fn rate_limited(who: &str, per_second: u32, wait: Duration) -> Self {
        let detail = format!("this {who} is past its limit of {per_second} requests a second");
        Self::new(StatusCode::TOO_MANY_REQUESTS, Problem::RATE_LIMITED, detail).retry_after(wait)
    }

    pub fn past_the_head(after: u64, head: u64) -> Self {
        let detail = format!("cannot resume after event {after}: the stream ends at {head}");
        Self::new(StatusCode::CONFLICT, "urn:datum:problem:past-the-head", detail)
    }

    pub fn unreadable_body(rejection: &JsonRejection, limit: usize) -> Self {
        match (rejection, rejection.status()) {
            (JsonRejection::JsonDataError(_) | JsonRejection::JsonSyntaxError(_), status) => {
                Self::new(status, Problem::INVALID_BODY, rejection.body_text())
            }
            (_, StatusCode::PAYLOAD_TOO_LARGE) => {
                Self::too_large(format!("the body is over the limit of {limit} bytes"))
            }
            (_, status) => Self::plain(status, rejection.body_text()),
        }
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Invalid(why) => Self::new(StatusCode::UNPROCESSABLE_ENTITY, Problem::INVALID_BODY, why),
            Refusal::NotFound(why) => Self::not_found(why),
            Refusal::Forbidden(why) => Self::plain(StatusCode::FORBIDDEN, why),
            Refusal::Conflict(why) => Self::plain(StatusCode::CONFLICT, why),
            Refusal::OverQuota(why) => {
                Self::new(StatusCode::TOO_MANY_REQUESTS, Problem::OVER_QUOTA, why).retry_after(QUOTA_WAIT)
            }
        }
    }
}

impl From<BusError> for ApiError {
    fn from(error: BusError) -> Self {
        let status = StatusCode::SERVICE_UNAVAILABLE;
        match error {
            BusError::Halted(why) => Self::new(status, "urn:datum:problem:stream-halted", why),
            BusError::Overloaded | BusError::Gone => Self::plain(status, error.to_string()).retry_after(Duration::ZERO),
            BusError::Storage(_) => {
                tracing::error!("{error}");
                Self::plain(status, "the bus cannot use its log; its own output says why")
            }
        }
    }
}

impl From<StorageError> for ApiError {
    fn from(error: StorageError) -> Self {
        BusError::from(error).into()
    }
}

impl From<TeamError> for ApiError {
    fn from(error: TeamError) -> Self {
        match error {
            TeamError::Unauthorized(_) => Self::plain(StatusCode::UNAUTHORIZED, error.to_string()),
            TeamError::Refused(refusal) => refusal.into(),
            TeamError::Bus(error) => error.into(),
        }
    }
}

impl From<SignInError> for ApiError {
    fn from(error: SignInError) -> Self {
        match error {
            SignInError::Provider(_) => {
                tracing::warn!("{error}");
                Self::plain(StatusCode::BAD_GATEWAY, error.to_string())
            }
            SignInError::Team(error) => error.into(),
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let Self { status, kind, detail, retry_after } = self;
        let title = status.canonical_reason().unwrap_or_default().to_owned();
        let problem = Problem { kind: kind.to_owned(), title, status: status.as_u16(), detail };
        let mut response = (status, [(CONTENT_TYPE, PROBLEM_JSON)], Json(problem)).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        if let Some(wait) = retry_after {
            response.headers_mut().insert(RETRY_AFTER, (wait.as_secs_f64().ceil().max(1.0) as u64).into());
        }
        response
    }
}
