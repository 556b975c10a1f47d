//! The holder of a valid token, and what they can ask of their organisation.

use std::future::ready;
use std::sync::Arc;

use datum_core::api::{Identity, IssuedToken, Login, NewInvite, NewToken};
use datum_core::org::{Grant, InviteDigest, InviteId, Org, OrgCommand, Quotas, Request, TokenId, TokenOrigin};
use datum_core::{OrgId, WorkspaceId};
use futures_util::StreamExt;

use super::keys::Verified;
use super::{ENDED, Team, TeamError, invite_code, login_ids, stream_of};
use crate::bus::{BusError, HotStream};
use crate::{now, random};

#[derive(Clone)]
pub struct Bearer {
    pub team: Arc<Team>,
    pub org: Arc<HotStream<Org>>,
    /// As it stood when the request arrived.
    pub grant: Grant,
    verified: Arc<Verified>,
}

impl Team {
    /// Reads only memory, unless the token is newer than what this node has seen.
    pub async fn authenticate(self: &Arc<Self>, token: &str) -> Result<Bearer, TeamError> {
        let verified = self.keys.verify(token).await?;
        let (claims, now) = (&verified.claims, now());
        if claims.expires_at() <= now {
            return Err(TeamError::Unauthorized("has expired"));
        }
        let org = self.orgs.stream_if_exists(&stream_of(&claims.org)).await?.ok_or(ENDED)?;
        if org.state().seq < claims.seq {
            Box::pin(org.refresh()).await?;
        }
        let grant = org.state().grant(&claims.jti, now).ok_or(ENDED)?;
        Ok(Bearer { team: self.clone(), org, grant, verified })
    }
}

impl Bearer {
    pub fn org_id(&self) -> &OrgId {
        &self.org.key.org
    }

    fn token_id(&self) -> &TokenId {
        &self.verified.claims.jti
    }

    pub fn quotas(&self) -> Quotas {
        self.org.state().quotas.or(self.team.default_quotas)
    }

    pub fn identity(&self) -> Identity {
        let (claims, token) = (&self.verified.claims, &self.grant.token);
        Identity {
            org: claims.org.clone(),
            email: token.email.clone(),
            name: self.grant.member.name.clone(),
            role: self.grant.role(),
            kind: token.kind,
            workspace: token.workspace.clone(),
            token_id: claims.jti.clone(),
            issued_at: token.issued_at,
            expires_at: token.expires_at.min(claims.expires_at()),
            renewable: token.origin == TokenOrigin::Login,
        }
    }

    /// The organisation, with all that any node has committed.
    pub async fn fresh_org(&self) -> Result<Arc<Org>, BusError> {
        self.org.refresh().await?;
        Ok(self.org.state())
    }

    pub async fn request(&self, request: Request) -> Result<(), TeamError> {
        let (token, default_quotas) = (self.token_id().clone(), self.team.default_quotas);
        self.team.execute(&self.org, self.grant.author(), OrgCommand::Request { token, request, default_quotas }).await
    }

    pub async fn open_workspace(&self, workspace: &WorkspaceId) -> Result<(), TeamError> {
        if self.org.state().workspaces.contains_key(workspace) {
            return Ok(());
        }
        Box::pin(self.request(Request::OpenWorkspace { workspace: workspace.clone() })).await
    }

    pub async fn log_in(&self, label: String) -> Result<Login, TeamError> {
        let ids = login_ids();
        self.request(Request::LogIn { ids: ids.clone(), label }).await?;
        self.team.hand_over(&self.org, &ids).await
    }

    pub async fn renew(&self) -> Result<IssuedToken, TeamError> {
        self.request(Request::Renew).await?;
        self.team.sign(&self.org, self.token_id()).await
    }

    pub async fn create_token(&self, token: NewToken) -> Result<IssuedToken, TeamError> {
        let id = TokenId::from_random(random());
        self.request(Request::CreateToken { id: id.clone(), token }).await?;
        self.team.sign(&self.org, &id).await
    }

    /// Returns the invite's id and its code.
    pub async fn invite(&self, invite: NewInvite) -> Result<(InviteId, String), TeamError> {
        let (id, code) = (InviteId::from_random(random()), invite_code(self.org_id())?);
        self.request(Request::CreateInvite { id: id.clone(), digest: InviteDigest::of(&code), invite }).await?;
        Ok((id, code))
    }

    /// Resolves once the token is revoked, expires or changes role, or its key is retired.
    pub async fn lapse(self) {
        let is_unchanged = |org: &Arc<Org>| {
            ready(org.grant(self.token_id(), now()).is_some_and(|grant| grant.role() == self.grant.role()))
        };
        tokio::select! {
            _ = self.org.clone().watch().take_while(is_unchanged).count() => {}
            () = self.team.keys.retirement(&self.verified.key_id) => {}
            () = tokio::time::sleep(self.verified.claims.expires_at().since(now())) => {}
        }
    }
}
