//! Decides who is asking, before anything else looks at a request.

use axum::extract::{FromRequestParts, Path, Request, State};
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use datum_core::api::LOG_HEADER;
use datum_core::{StreamKey, WorkspaceId};
use serde::Deserialize;

use super::{ApiError, App};
use crate::Principal;

/// Goes by the path and not by the route, so that a stranger cannot even learn which routes exist.
pub(super) async fn guard(State(app): State<App>, mut request: Request, next: Next) -> Result<Response, ApiError> {
    let Some(path) = request.uri().path().strip_prefix("/v1/") else { return Ok(next.run(request).await) };
    let token = bearer_token(request.headers()).ok_or_else(ApiError::unauthorized)?;
    let principal = app.authenticator.authenticate(token).await.ok_or_else(ApiError::unauthorized)?;
    if path.strip_prefix("orgs/").and_then(|rest| rest.split('/').next()) != Some(principal.org.as_str()) {
        return Err(ApiError::not_found());
    }

    request.extensions_mut().insert(principal);
    let mut response = next.run(request).await;
    if let Ok(log_id) = HeaderValue::from_str(app.bus.storage.log_id().as_str()) {
        response.headers_mut().insert(LOG_HEADER, log_id);
    }
    Ok(response)
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim_start())
}

/// The right to one workspace. Its organisation comes from the token, never from the path.
pub(super) struct Access {
    pub principal: Principal,
    pub stream: StreamKey,
}

impl FromRequestParts<App> for Access {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        #[derive(Deserialize)]
        struct Named {
            workspace: WorkspaceId,
        }

        let principal = parts.extensions.remove::<Principal>().ok_or_else(ApiError::unauthorized)?;
        let Path(Named { workspace }) = Path::from_request_parts(parts, app).await?;
        Ok(Self { stream: StreamKey::workspace(principal.org.clone(), workspace), principal })
    }
}
