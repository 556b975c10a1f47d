//! Every error that a client sees, as an RFC 9457 problem document.

use axum::Json;
use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use datum_core::api::{BODY_BYTES, Problem};

use crate::bus::BusError;

pub struct ApiError {
    status: StatusCode,
    kind: &'static str,
    detail: String,
}

impl ApiError {
    fn new(status: StatusCode, kind: &'static str, detail: impl Into<String>) -> Self {
        Self { status, kind, detail: detail.into() }
    }

    /// An error that its status explains in full.
    fn plain(status: StatusCode, detail: impl Into<String>) -> Self {
        Self::new(status, "about:blank", detail)
    }

    pub fn unauthorized() -> Self {
        Self::plain(StatusCode::UNAUTHORIZED, "the bearer token is missing or not valid on this bus")
    }

    pub fn not_found() -> Self {
        Self::plain(StatusCode::NOT_FOUND, "there is no such route in this token's organisation")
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

    pub fn past_the_head(after: u64, head: u64) -> Self {
        let detail = format!("cannot resume after event {after}: the stream ends at {head}");
        Self::new(StatusCode::CONFLICT, "urn:datum:problem:past-the-head", detail)
    }
}

impl From<BusError> for ApiError {
    fn from(error: BusError) -> Self {
        let status = StatusCode::SERVICE_UNAVAILABLE;
        match error {
            BusError::Halted(why) => Self::new(status, "urn:datum:problem:stream-halted", why),
            BusError::Storage(_) => {
                tracing::error!("{error}");
                Self::plain(status, "the bus cannot use its log; its own output says why")
            }
        }
    }
}

impl From<JsonRejection> for ApiError {
    fn from(rejection: JsonRejection) -> Self {
        match (&rejection, rejection.status()) {
            (JsonRejection::JsonDataError(_) | JsonRejection::JsonSyntaxError(_), status) => {
                Self::new(status, Problem::INVALID_BODY, rejection.body_text())
            }
            (_, StatusCode::PAYLOAD_TOO_LARGE) => {
                Self::too_large(format!("the body is over the limit of {BODY_BYTES} bytes"))
            }
            (_, status) => Self::plain(status, rejection.body_text()),
        }
    }
}

impl From<PathRejection> for ApiError {
    fn from(rejection: PathRejection) -> Self {
        Self::bad_request(rejection.body_text())
    }
}

impl From<QueryRejection> for ApiError {
    fn from(rejection: QueryRejection) -> Self {
        Self::bad_request(rejection.body_text())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let Self { status, kind, detail } = self;
        let title = status.canonical_reason().unwrap_or_default().to_owned();
        let problem = Problem { kind: kind.to_owned(), title, status: status.as_u16(), detail };
        let mut response = (status, [(CONTENT_TYPE, "application/problem+json")], Json(problem)).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
