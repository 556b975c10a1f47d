//! Getting, keeping and giving up tokens.

use datum_core::Author;
use datum_core::api::{Identity, IssuedToken, Login, NewLogin, Redemption};
use reqwest::Method;

use crate::transport::{REQUEST_TIMEOUT, Transport};
use crate::{Client, ClientError};

/// What `token` stands for on the bus at `url`. This is how a token's organisation is found.
pub async fn whoami(url: &str, token: &str) -> Result<Identity, ClientError> {
    let transport = Transport::new(url)?;
    let request = transport.request(Method::GET, &["v1", "whoami"]).bearer_auth(token);
    transport.json(transport.send(request.timeout(REQUEST_TIMEOUT)).await?).await
}

/// Uses up an invite, and logs in as `who`. An invite that is bound to an email overrides the one in `who`.
pub async fn redeem(url: &str, code: &str, who: &Author) -> Result<Login, ClientError> {
    let transport = Transport::new(url)?;
    let redemption = Redemption { code: code.to_owned(), name: who.name.clone(), email: who.email.clone() };
    let request = transport.request(Method::POST, &["v1", "invites", "redeem"]).json(&redemption);
    transport.json(transport.send(request.timeout(REQUEST_TIMEOUT)).await?).await
}

impl Client {
    /// Exchanges this client's token for a fresh pair of no wider role, scope or kind. `label` says where they are kept.
    pub async fn login(&self, label: &str) -> Result<Login, ClientError> {
        self.fetch(self.request(Method::POST, &["login"]).json(&NewLogin { label: label.to_owned() })).await
    }

    /// This client's token with a later expiry, signed with the current key. See [`Identity::renewable`].
    pub async fn renew(&self) -> Result<IssuedToken, ClientError> {
        self.fetch(self.request(Method::POST, &["renew"])).await
    }

    /// Revokes this client's token, and the other token of its login.
    pub async fn logout(&self) -> Result<(), ClientError> {
        self.perform(self.request(Method::POST, &["logout"])).await
    }
}
