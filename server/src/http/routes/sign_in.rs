//! Signing in through a browser.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, REFERRER_POLICY};
use axum::response::{IntoResponse, Redirect};
use datum_core::api::{NewSignIn, PendingSignIn, ProviderAnswer, SignInProof, SignedIn};
use utoipa_axum::routes;

use super::Routes;
use crate::http::extract::{Body, Query};
use crate::http::{Answer, ApiError, App};
use crate::team::{SignIns, Team};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(start_sign_in)).routes(routes!(relay_sign_in)).routes(routes!(finish_sign_in))
}

/// Begin a sign-in, and get the address of the provider's page
#[utoipa::path(
    post, path = "/sign-in/start", tag = "login", request_body = NewSignIn,
    responses((status = OK, body = PendingSignIn))
)]
async fn start_sign_in(State(app): State<Arc<App>>, Body(new): Body<NewSignIn>) -> Answer<PendingSignIn> {
    let (sign_ins, team) = sign_ins(&app)?;
    Ok(Json(sign_ins.start(team, new).await?))
}

/// Send a browser that comes from the provider on to the client's loopback port
///
/// The redirect's query has `state`, `bus`, and `code` or `error`. A client must not finish the sign-in at any URL
/// but `bus`.
#[utoipa::path(get, path = "/sign-in/callback", tag = "login", params(ProviderAnswer), responses((status = SEE_OTHER)))]
async fn relay_sign_in(
    State(app): State<Arc<App>>,
    Query(answer): Query<ProviderAnswer>,
) -> Result<impl IntoResponse, ApiError> {
    let (sign_ins, team) = sign_ins(&app)?;
    let client = sign_ins.relay(team, answer).await?;
    Ok(([(CACHE_CONTROL, "no-store"), (REFERRER_POLICY, "no-referrer")], Redirect::to(client.as_str())))
}

/// Spend the provider's code, and log in
///
/// A 409 lists the organisations to choose `org` from, in a new sign-in.
#[utoipa::path(
    post, path = "/sign-in/finish", tag = "login", request_body = SignInProof, responses((status = OK, body = SignedIn))
)]
async fn finish_sign_in(State(app): State<Arc<App>>, Body(proof): Body<SignInProof>) -> Answer<SignedIn> {
    let (sign_ins, team) = sign_ins(&app)?;
    Ok(Json(sign_ins.finish(team, proof).await?))
}

fn sign_ins(app: &App) -> Result<(&SignIns, &Team), ApiError> {
    let found = app.tenancy.team().and_then(|team| Some((team.sign_ins.as_ref()?, &**team)));
    found.ok_or_else(|| ApiError::not_found("this bus has no identity provider to sign in with"))
}
