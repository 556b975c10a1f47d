//! An organisation as a whole.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use datum_core::api::{Head, OrgInfo, WorkspaceInfo};
use utoipa_axum::routes;

use super::{Confirmation, Routes};
use crate::http::access::{Administer, Erase, InOrg, Read};
use crate::http::extract::Query;
use crate::http::{Answer, ApiError, App};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(organisation, erase_organisation))
        .routes(routes!(workspaces))
        .routes(routes!(rebuild_organisation))
}

/// Show the organisation and its quotas
#[utoipa::path(get, path = "/", tag = "organisation", responses((status = OK, body = OrgInfo)))]
async fn organisation(InOrg { bearer, .. }: InOrg<Read>) -> Answer<OrgInfo> {
    Ok(Json(bearer.team.describe(bearer.org_id(), &*bearer.fresh_org().await?)))
}

/// Erase the organisation and all its history
#[utoipa::path(delete, path = "/", tag = "organisation", params(Confirmation), responses((status = NO_CONTENT)))]
async fn erase_organisation(
    State(app): State<Arc<App>>,
    InOrg { bearer, .. }: InOrg<Erase>,
    Query(confirmation): Query<Confirmation>,
) -> Result<StatusCode, ApiError> {
    confirmation.of(bearer.org_id().as_str())?;
    bearer.team.erase(bearer.org_id()).await?;
    app.bus.forget(&bearer.org.key);
    Ok(StatusCode::NO_CONTENT)
}

/// List the workspaces that anyone has written to
#[utoipa::path(get, path = "/workspaces", tag = "organisation", responses((status = OK, body = [WorkspaceInfo])))]
async fn workspaces(InOrg { bearer, .. }: InOrg<Read>) -> Answer<Vec<WorkspaceInfo>> {
    Ok(Json(bearer.fresh_org().await?.workspaces.values().cloned().collect()))
}

/// Replay the organisation's own stream from its first event
#[utoipa::path(post, path = "/rebuild", tag = "organisation", responses((status = OK, body = Head)))]
async fn rebuild_organisation(InOrg { bearer, .. }: InOrg<Administer>) -> Answer<Head> {
    Ok(Json(bearer.team.orgs.rebuild(&bearer.org.key).await?))
}
