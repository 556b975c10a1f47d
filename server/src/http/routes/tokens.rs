//! Listing, making and revoking tokens.

use axum::Json;
use axum::http::StatusCode;
use datum_core::api::{IssuedToken, NewToken, TokenInfo};
use datum_core::org::{Grant, Request, Token, TokenId};
use serde::Deserialize;
use utoipa_axum::routes;

use super::Routes;
use crate::http::access::{InOrg, ManageOwnTokens};
use crate::http::extract::{Body, Path};
use crate::http::{Answer, ApiError};
use crate::now;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(tokens, create_token)).routes(routes!(revoke_token))
}

#[derive(Deserialize)]
struct NamedToken {
    token_id: TokenId,
}

/// List the live tokens: everyone's for an admin, else the caller's own
#[utoipa::path(get, path = "/tokens", tag = "tokens", responses((status = OK, body = [TokenInfo])))]
async fn tokens(InOrg { bearer, .. }: InOrg<ManageOwnTokens>) -> Answer<Vec<TokenInfo>> {
    let (org, now) = (bearer.fresh_org().await?, now());
    let visible = org.tokens.iter().filter(|(_, token)| bearer.grant.oversees(&token.email));
    let mut tokens: Vec<_> = visible.filter_map(|(id, _)| Some(token_info(id, &org.grant(id, now)?))).collect();
    tokens.sort_by(|a, b| (&a.email, a.issued_at).cmp(&(&b.email, b.issued_at)));
    Ok(Json(tokens))
}

/// Make a token with a fixed life, as for CI
#[utoipa::path(
    post, path = "/tokens", tag = "tokens", request_body = NewToken, responses((status = CREATED, body = IssuedToken))
)]
async fn create_token(
    InOrg { bearer, .. }: InOrg<ManageOwnTokens>,
    Body(token): Body<NewToken>,
) -> Result<(StatusCode, Json<IssuedToken>), ApiError> {
    Ok((StatusCode::CREATED, Json(bearer.create_token(token).await?)))
}

/// Revoke a token, and every login that was made with it
#[utoipa::path(delete, path = "/tokens/{token_id}", tag = "tokens", responses((status = NO_CONTENT)))]
async fn revoke_token(
    InOrg { bearer, .. }: InOrg<ManageOwnTokens>,
    Path(NamedToken { token_id }): Path<NamedToken>,
) -> Result<StatusCode, ApiError> {
    bearer.request(Request::RevokeToken { id: token_id }).await?;
    Ok(StatusCode::NO_CONTENT)
}

fn token_info(id: &TokenId, grant: &Grant) -> TokenInfo {
    let Token { email, label, kind, workspace, origin, parent, issued_at, expires_at, .. } = Token::clone(&grant.token);
    TokenInfo {
        id: id.clone(),
        email,
        label,
        kind,
        role: grant.role(),
        workspace,
        origin,
        parent,
        issued_at,
        expires_at,
    }
}
