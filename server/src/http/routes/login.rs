//! Getting, keeping and giving up tokens.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, REFERRER_POLICY};
use axum::response::{Html, IntoResponse};
use datum_core::api::{Identity, IssuedToken, Login, NewLogin, Redemption};
use datum_core::org::Request;
use utoipa_axum::routes;

use super::Routes;
use crate::http::extract::Body;
use crate::http::{Answer, ApiError, App};
use crate::team::Bearer;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(whoami)).routes(routes!(redeem)).routes(routes!(join_page))
}

pub fn of_organisation() -> Routes {
    Routes::new().routes(routes!(log_in)).routes(routes!(renew)).routes(routes!(log_out))
}

/// Say what the token stands for
#[utoipa::path(get, path = "/v1/whoami", tag = "login", responses((status = OK, body = Identity)))]
async fn whoami(bearer: Bearer) -> Json<Identity> {
    Json(bearer.identity())
}

/// Use up an invite, and log in
#[utoipa::path(
    post, path = "/v1/invites/redeem", tag = "login", request_body = Redemption, responses((status = OK, body = Login))
)]
async fn redeem(State(app): State<Arc<App>>, Body(redemption): Body<Redemption>) -> Answer<Login> {
    let team = app.tenancy.team().ok_or_else(ApiError::needs_a_team)?;
    Ok(Json(team.redeem(redemption).await?))
}

/// Explain an invite's link to someone who opens it in a browser
///
/// It does not look at the code, so a chat program's preview uses nothing up.
#[utoipa::path(get, path = "/join/{code}", tag = "login", responses((status = OK, content_type = "text/html")))]
async fn join_page() -> impl IntoResponse {
    ([(CACHE_CONTROL, "no-store"), (REFERRER_POLICY, "no-referrer")], Html(include_str!("join.html")))
}

/// Exchange the token for a fresh pair of no wider role, scope or kind
#[utoipa::path(post, path = "/login", tag = "login", request_body = NewLogin, responses((status = OK, body = Login)))]
async fn log_in(bearer: Bearer, Body(NewLogin { label }): Body<NewLogin>) -> Answer<Login> {
    Ok(Json(bearer.log_in(label).await?))
}

/// Get a login's token again, with a later expiry and the current key
#[utoipa::path(post, path = "/renew", tag = "login", responses((status = OK, body = IssuedToken)))]
async fn renew(bearer: Bearer) -> Answer<IssuedToken> {
    Ok(Json(bearer.renew().await?))
}

/// Revoke the token, and the other token of its login
#[utoipa::path(post, path = "/logout", tag = "login", responses((status = NO_CONTENT)))]
async fn log_out(bearer: Bearer) -> Result<StatusCode, ApiError> {
    bearer.request(Request::LogOut).await?;
    Ok(StatusCode::NO_CONTENT)
}
