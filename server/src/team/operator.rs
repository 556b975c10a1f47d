//! What whoever runs a team's bus does straight on its database. Running nodes notice within a second.

use std::time::Duration;

use datum_core::api::{IssuedToken, Login, OrgInfo};
use datum_core::org::{Directive, Email, Quotas, Role, TokenId};
use datum_core::{Author, OrgId, Refusal, Timestamp};

use super::{Team, TeamError, keys, stream_of};
use crate::storage::SigningKey;
use crate::{StartError, Tuning, random};

/// The usual life of a token from [`Operator::token`].
pub const BOOTSTRAP_LIFE: Duration = Duration::from_hours(30 * 24);

/// The bus's default quotas are a node's option, so they neither bind an operator nor show in its answers.
pub struct Operator(Team);

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct KeyInfo {
    pub id: String,
    pub created_at: Timestamp,
    /// New tokens are signed with it. The others only verify.
    pub signs: bool,
}

impl Operator {
    /// `signing_keys` must be those that the nodes are given, if any.
    pub async fn open(database_url: &str, signing_keys: &[String]) -> Result<Self, StartError> {
        Team::open(database_url, Some("off"), signing_keys, Quotas::default(), Tuning::default()).await.map(Self)
    }

    /// A token that acts in `role`. It creates the organisation and adds or promotes the member as needed.
    pub async fn token(
        &self,
        org: &OrgId,
        email: &Email,
        role: Role,
        life: Duration,
    ) -> Result<IssuedToken, TeamError> {
        let stream = match self.0.fresh(org).await? {
            Some(stream) => stream,
            None => self.0.orgs.stream(&stream_of(org)).await?,
        };
        let id = TokenId::from_random(random());
        self.0
            .direct(&stream, author(), Directive::Bootstrap { email: email.clone(), role, id: id.clone(), life })
            .await?;
        self.0.sign(&stream, &id).await
    }

    /// A renewable pair of tokens for someone who is a member.
    pub async fn login(&self, org: &OrgId, email: &Email, label: &str) -> Result<Login, TeamError> {
        self.0.issue_login(org, email, label).await
    }

    pub async fn organisations(&self) -> Result<Vec<OrgInfo>, TeamError> {
        let mut organisations = Vec::new();
        for id in self.0.orgs.storage.organisations().await? {
            organisations.extend(self.0.fresh(&id).await?.map(|stream| self.0.describe(&id, &stream.state())));
        }
        Ok(organisations)
    }

    pub async fn organisation(&self, org: &OrgId) -> Result<OrgInfo, TeamError> {
        Ok(self.0.describe(org, &self.0.existing(org).await?.state()))
    }

    /// Replaces all the organisation's own quotas. One that is `None` goes back to the bus's default.
    pub async fn set_quotas(&self, org: &OrgId, quotas: Quotas) -> Result<(), TeamError> {
        self.0.direct(&self.0.existing(org).await?, author(), Directive::SetQuotas { quotas }).await
    }

    /// Deletes the organisation and all its history, for good.
    pub async fn erase(&self, org: &OrgId) -> Result<(), TeamError> {
        // Not loaded, so that one whose stream is damaged can be erased too.
        if self.0.orgs.storage.head(&stream_of(org)).await?.seq == 0 {
            return Err(super::no_such(org).into());
        }
        self.0.erase(org).await
    }

    /// Oldest first.
    pub async fn keys(&self) -> Result<Vec<KeyInfo>, TeamError> {
        let keys = self.0.keys.current().await?;
        Ok(keys.iter().map(|key| describe(key, Some(key) == keys.last())).collect())
    }

    /// Adds a key that signs from now on. Tokens signed with the others stay valid.
    pub async fn rotate_key(&self) -> Result<KeyInfo, TeamError> {
        let mut key = keys::generate()?;
        // The newest key signs, whatever this machine's clock says.
        if let Some(newest) = self.stored_keys().await?.pop() {
            key.created = key.created.max(newest.created_at + Duration::from_millis(1));
        }
        self.0.orgs.storage.add_signing_key(&key).await?;
        Ok(describe(&key, true))
    }

    /// Voids every token that was signed with the key.
    pub async fn retire_key(&self, id: &str) -> Result<(), TeamError> {
        match self.stored_keys().await?.iter().find(|key| key.id == id) {
            None => Err(Refusal::NotFound(format!("there is no signing key {id:?}")).into()),
            Some(key) if key.signs => Err(Refusal::Conflict(format!("{id} signs new tokens; rotate first")).into()),
            Some(_) => Ok(self.0.orgs.storage.remove_signing_key(id).await.map(drop)?),
        }
    }

    pub async fn close(self) {
        self.0.orgs.close().await;
    }

    async fn stored_keys(&self) -> Result<Vec<KeyInfo>, TeamError> {
        if !self.0.keys.are_stored() {
            let why = "the signing keys are given as options: change them there, and restart the nodes";
            return Err(Refusal::Conflict(why.to_owned()).into());
        }
        self.keys().await
    }
}

fn author() -> Author {
    Author { name: "operator".to_owned(), email: String::new() }
}

fn describe(key: &SigningKey, signs: bool) -> KeyInfo {
    KeyInfo { id: key.id.clone(), created_at: key.created, signs }
}
