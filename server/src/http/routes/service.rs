//! Whether the node is up.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use datum_core::api::{Health, SERVICE};
use utoipa_axum::routes;

use super::Routes;
use crate::http::{ApiError, App};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(health)).routes(routes!(ready))
}

/// Say which kind of bus this is
#[utoipa::path(get, path = "/healthz", tag = "service", responses((status = OK, body = Health)))]
async fn health(State(app): State<Arc<App>>) -> Json<Health> {
    let version = env!("CARGO_PKG_VERSION").to_owned();
    Json(Health { service: SERVICE.to_owned(), mode: app.tenancy.kind(), version })
}

/// Check that the log can be written
#[utoipa::path(get, path = "/readyz", tag = "service", responses((status = OK)))]
async fn ready(State(app): State<Arc<App>>) -> Result<(), ApiError> {
    Ok(app.bus.check_writable().await?)
}
