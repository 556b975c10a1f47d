//! Running an organisation. Whatever changes it needs a person's token.

use datum_core::api::{
    Email, EventPage, EventQuery, Head, InviteId, InviteInfo, IssuedInvite, IssuedToken, MemberInfo, Membership,
    NewInvite, NewToken, OrgInfo, TokenId, TokenInfo, WorkspaceInfo, WorkspaceSummary,
};
use datum_core::{SessionId, WorkspaceId};
use reqwest::{Method, RequestBuilder, Response};

use crate::{Client, ClientError};

impl Client {
    /// The organisation, its quotas and how much of them it uses.
    pub async fn organisation(&self) -> Result<OrgInfo, ClientError> {
        self.fetch(self.request(Method::GET, &[])).await
    }

    /// Deletes the organisation and all its history, for good. `confirm` must repeat its id.
    pub async fn erase_organisation(&self, confirm: &str) -> Result<(), ClientError> {
        self.perform(self.request(Method::DELETE, &[]).query(&[("confirm", confirm)])).await
    }

    /// The members, by email.
    pub async fn members(&self) -> Result<Vec<MemberInfo>, ClientError> {
        self.fetch(self.request(Method::GET, &["members"])).await
    }

    /// Adds a member, or changes one's role or name.
    pub async fn set_member(&self, email: &Email, membership: &Membership) -> Result<MemberInfo, ClientError> {
        self.fetch(self.request(Method::PUT, &["members", email.as_str()]).json(membership)).await
    }

    /// Removes a member, and revokes their tokens and invites.
    pub async fn remove_member(&self, email: &Email) -> Result<(), ClientError> {
        self.perform(self.request(Method::DELETE, &["members", email.as_str()])).await
    }

    /// The invites that can still be redeemed.
    pub async fn invites(&self) -> Result<Vec<InviteInfo>, ClientError> {
        self.fetch(self.request(Method::GET, &["invites"])).await
    }

    /// Makes a single-use link. The bus cannot show it again.
    pub async fn invite(&self, invite: &NewInvite) -> Result<IssuedInvite, ClientError> {
        let mut issued: IssuedInvite = self.fetch(self.request(Method::POST, &["invites"]).json(invite)).await?;
        // A bus that has not been told its public URL gives only the path.
        if issued.link.starts_with('/') {
            issued.link.insert_str(0, self.transport.url());
        }
        Ok(issued)
    }

    /// Makes an invite's link useless.
    pub async fn revoke_invite(&self, id: &InviteId) -> Result<(), ClientError> {
        self.perform(self.request(Method::DELETE, &["invites", id.as_str()])).await
    }

    /// The live tokens: everyone's for an admin, else the caller's own.
    pub async fn tokens(&self) -> Result<Vec<TokenInfo>, ClientError> {
        self.fetch(self.request(Method::GET, &["tokens"])).await
    }

    /// Makes a token with a fixed life, as for CI. The bus cannot show it again.
    pub async fn create_token(&self, token: &NewToken) -> Result<IssuedToken, ClientError> {
        self.fetch(self.request(Method::POST, &["tokens"]).json(token)).await
    }

    /// Revokes a token and every login that was made with it.
    pub async fn revoke_token(&self, id: &TokenId) -> Result<(), ClientError> {
        self.perform(self.request(Method::DELETE, &["tokens", id.as_str()])).await
    }

    /// The workspaces that anyone has written to.
    pub async fn workspaces(&self) -> Result<Vec<WorkspaceInfo>, ClientError> {
        self.fetch(self.request(Method::GET, &["workspaces"])).await
    }

    /// A workspace in numbers.
    pub async fn workspace(&self, workspace: &WorkspaceId) -> Result<WorkspaceSummary, ClientError> {
        self.fetch(self.at(Method::GET, workspace, &[])).await
    }

    /// Deletes a workspace's history, for good. `confirm` must repeat its id.
    pub async fn erase_workspace(&self, workspace: &WorkspaceId, confirm: &str) -> Result<(), ClientError> {
        self.perform(self.at(Method::DELETE, workspace, &[]).query(&[("confirm", confirm)])).await
    }

    /// Ends anyone's session, and with it their claim.
    pub async fn end_session(&self, workspace: &WorkspaceId, session: &SessionId) -> Result<(), ClientError> {
        self.perform(self.at(Method::DELETE, workspace, &["sessions", session.as_str()])).await
    }

    /// One page of the organisation's own history, as it is stored: members, invites, tokens and workspaces.
    pub async fn org_events(&self, query: &EventQuery) -> Result<EventPage<serde_json::Value>, ClientError> {
        self.fetch(self.request(Method::GET, &["events"]).query(query)).await
    }

    /// Every event of one workspace or, with `None`, of the organisation and all its workspaces.
    pub async fn audit(&self, workspace: Option<&WorkspaceId>) -> Result<AuditExport, ClientError> {
        let response = self.send(self.on_either(Method::GET, workspace, "audit")).await?;
        Ok(AuditExport { url: self.transport.url().to_owned(), response })
    }

    /// Replays a workspace's stream or, with `None`, the organisation's. Returns the last event replayed.
    pub async fn rebuild(&self, workspace: Option<&WorkspaceId>) -> Result<u64, ClientError> {
        Ok(self.fetch::<Head>(self.on_either(Method::POST, workspace, "rebuild")).await?.seq)
    }

    fn on_either(&self, method: Method, workspace: Option<&WorkspaceId>, route: &str) -> RequestBuilder {
        match workspace {
            Some(workspace) => self.at(method, workspace, &[route]),
            None => self.request(method, &[route]),
        }
    }
}

/// JSON Lines, as they arrive.
pub struct AuditExport {
    url: String,
    response: Response,
}

impl AuditExport {
    /// The next bytes, which may end inside a line. An export that is cut short ends in an error, never in `None`.
    pub async fn chunk(&mut self) -> Result<Option<Vec<u8>>, ClientError> {
        let chunk = self.response.chunk().await.map_err(|error| ClientError::unreachable(&self.url, &error))?;
        Ok(chunk.map(Vec::from))
    }
}
