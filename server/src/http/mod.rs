//! The routes.

mod access;
mod problem;
mod workspaces;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use datum_core::api::{BODY_BYTES, Health, SERVICE};

use crate::Authenticator;
use crate::bus::Bus;
use problem::ApiError;

#[derive(Clone)]
struct App {
    bus: Arc<Bus>,
    authenticator: Arc<dyn Authenticator>,
}

pub fn router(bus: Arc<Bus>, authenticator: Arc<dyn Authenticator>) -> Router {
    let app = App { bus, authenticator };
    let workspace = Router::new()
        .route("/commands", post(workspaces::submit))
        .route("/state", get(workspaces::state))
        .route("/head", get(workspaces::head))
        .route("/events", get(workspaces::events))
        .route("/stream", get(workspaces::stream));
    Router::new()
        .route("/healthz", get(health))
        .route("/readyz", get(ready))
        .nest("/v1/orgs/{org}/workspaces/{workspace}", workspace)
        .fallback(async || ApiError::not_found())
        .method_not_allowed_fallback(async || ApiError::method_not_allowed())
        .layer(DefaultBodyLimit::max(BODY_BYTES))
        .layer(middleware::from_fn_with_state(app.clone(), access::guard))
        .with_state(app)
}

async fn health(State(app): State<App>) -> Json<Health> {
    let version = env!("CARGO_PKG_VERSION").to_owned();
    Json(Health { service: SERVICE.to_owned(), mode: app.authenticator.mode(), version })
}

async fn ready(State(app): State<App>) -> Result<StatusCode, ApiError> {
    app.bus.check_writable().await?;
    Ok(StatusCode::OK)
}
