//! Axum's extractors, with limits, and with problem documents for rejections.

use std::sync::Arc;

use axum::Json;
use axum::extract::{self, DefaultBodyLimit, FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use super::{ApiError, App};

/// Enough for any body but a list of commands.
const SMALL_BODY_BYTES: usize = 16 << 10;

pub struct Body<T, const BYTES: usize = SMALL_BODY_BYTES>(pub T);

impl<T: DeserializeOwned, const BYTES: usize> FromRequest<Arc<App>> for Body<T, BYTES> {
    type Rejection = ApiError;

    async fn from_request(mut request: Request, app: &Arc<App>) -> Result<Self, ApiError> {
        DefaultBodyLimit::max(BYTES).apply(&mut request);
        let reading = tokio::time::timeout(app.limits.client_timeout, Json::from_request(request, app));
        let read = reading.await.map_err(|_| ApiError::slow_body())?;
        read.map(|Json(body)| Self(body)).map_err(|rejection| ApiError::unreadable_body(&rejection, BYTES))
    }
}

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Arc<App>> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        let read = extract::Path::from_request_parts(parts, app).await;
        read.map(|path| Self(path.0)).map_err(|rejection| ApiError::bad_request(rejection.body_text()))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Arc<App>> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<App>) -> Result<Self, ApiError> {
        let read = extract::Query::try_from_uri(&parts.uri);
        read.map(|query| Self(query.0)).map_err(|rejection| ApiError::bad_request(rejection.body_text()))
    }
}
