//! Members, and the invites that make them.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use datum_core::api::{InviteInfo, IssuedInvite, JOIN_PATH, MemberInfo, Membership, NewInvite};
use datum_core::org::{Email, Invite, InviteId, Member, Request};
use serde::Deserialize;
use utoipa_axum::routes;

use super::Routes;
use crate::http::access::{Administer, InOrg, ManageOwnTokens, Read};
use crate::http::extract::{Body, Path};
use crate::http::{Answer, ApiError, App};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(members))
        .routes(routes!(set_member, remove_member))
        .routes(routes!(invites, create_invite))
        .routes(routes!(revoke_invite))
}

#[derive(Deserialize)]
struct NamedMember {
    email: Email,
}

#[derive(Deserialize)]
struct NamedInvite {
    invite: InviteId,
}

/// List the members
#[utoipa::path(get, path = "/members", tag = "members", responses((status = OK, body = [MemberInfo])))]
async fn members(InOrg { bearer, .. }: InOrg<Read>) -> Answer<Vec<MemberInfo>> {
    Ok(Json(bearer.fresh_org().await?.members.iter().map(|(email, member)| member_info(email, member)).collect()))
}

/// Add a member, or change one's role or name
#[utoipa::path(
    put, path = "/members/{email}", tag = "members", request_body = Membership,
    responses((status = OK, body = MemberInfo))
)]
async fn set_member(
    InOrg { bearer, .. }: InOrg<Administer>,
    Path(NamedMember { email }): Path<NamedMember>,
    Body(membership): Body<Membership>,
) -> Answer<MemberInfo> {
    bearer.request(Request::SetMember { email: email.clone(), membership }).await?;
    let member = bearer.org.state().members.get(&email).map(|member| member_info(&email, member));
    member.map(Json).ok_or_else(|| ApiError::not_found(format!("{email} was removed meanwhile")))
}

/// Remove a member, and revoke their tokens and invites
#[utoipa::path(delete, path = "/members/{email}", tag = "members", responses((status = NO_CONTENT)))]
async fn remove_member(
    InOrg { bearer, .. }: InOrg<Administer>,
    Path(NamedMember { email }): Path<NamedMember>,
) -> Result<StatusCode, ApiError> {
    bearer.request(Request::RemoveMember { email }).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List the open invites: all for an admin, else the caller's own
#[utoipa::path(get, path = "/invites", tag = "members", responses((status = OK, body = [InviteInfo])))]
async fn invites(InOrg { bearer, .. }: InOrg<ManageOwnTokens>) -> Answer<Vec<InviteInfo>> {
    let org = bearer.fresh_org().await?;
    let visible = org.invites.iter().filter(|(_, invite)| bearer.grant.oversees(&invite.invited_by));
    Ok(Json(visible.map(|(id, invite)| invite_info(id, invite)).collect()))
}

/// Make a single-use link
///
/// An admin can invite anyone. Anyone can invite themselves, to log in on another machine.
#[utoipa::path(
    post, path = "/invites", tag = "members", request_body = NewInvite,
    responses((status = CREATED, body = IssuedInvite))
)]
async fn create_invite(
    State(app): State<Arc<App>>,
    InOrg { bearer, .. }: InOrg<ManageOwnTokens>,
    Body(invite): Body<NewInvite>,
) -> Result<(StatusCode, Json<IssuedInvite>), ApiError> {
    let (id, code) = bearer.invite(invite).await?;
    let invite = bearer.org.state().invites.get(&id).map(|invite| invite_info(&id, invite));
    let invite = invite.ok_or_else(|| ApiError::not_found("the invite was revoked meanwhile"))?;
    let link = format!("{}{JOIN_PATH}{code}", app.public_url.as_deref().unwrap_or_default());
    Ok((StatusCode::CREATED, Json(IssuedInvite { link, invite })))
}

/// Revoke an invite
#[utoipa::path(delete, path = "/invites/{invite}", tag = "members", responses((status = NO_CONTENT)))]
async fn revoke_invite(
    InOrg { bearer, .. }: InOrg<ManageOwnTokens>,
    Path(NamedInvite { invite }): Path<NamedInvite>,
) -> Result<StatusCode, ApiError> {
    bearer.request(Request::RevokeInvite { id: invite }).await?;
    Ok(StatusCode::NO_CONTENT)
}

fn member_info(email: &Email, member: &Member) -> MemberInfo {
    MemberInfo { email: email.clone(), name: member.name.clone(), role: member.role, joined_at: member.joined_at }
}

fn invite_info(id: &InviteId, invite: &Invite) -> InviteInfo {
    let Invite { role, email, invited_by, expires_at, .. } = invite.clone();
    InviteInfo { id: id.clone(), role, email, invited_by, expires_at }
}
