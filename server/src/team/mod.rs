//! A team's bus: organisations, their members and their tokens.

mod bearer;
mod keys;
mod operator;
mod sign_in;

use std::sync::Arc;
use std::time::Duration;

use datum_core::api::{IssuedToken, Login, OrgInfo, Redemption};
use datum_core::org::{Directive, Email, Grant, InviteDigest, InviteId, LoginIds, Org, OrgCommand, Quotas, TokenId};
use datum_core::{Author, OrgId, Refusal, StreamKey};

use crate::bus::{Bus, BusError, HotStream, Order};
use crate::storage::{self, StorageError};
use crate::{StartError, Tuning, fresh_command_id, now, random};
pub use bearer::Bearer;
use keys::{Claims, Keys};
pub use operator::{BOOTSTRAP_LIFE, KeyInfo, Operator};
pub use sign_in::{SignInError, SignInOptions, SignIns};

/// Long enough for every node to learn of a change to an organisation.
const PROPAGATION: Duration = Duration::from_secs(1);
const ENDED: TeamError = TeamError::Unauthorized("has been revoked, or has expired");

#[derive(Debug, thiserror::Error)]
pub enum TeamError {
    #[error("the bearer token {0}")]
    Unauthorized(&'static str),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Bus(#[from] BusError),
}

impl From<StorageError> for TeamError {
    fn from(error: StorageError) -> Self {
        Self::Bus(error.into())
    }
}

pub struct Team {
    pub orgs: Arc<Bus<Org>>,
    pub keys: Arc<Keys>,
    /// `None` if the bus has no identity provider.
    pub sign_ins: Option<SignIns>,
    default_quotas: Quotas,
}

impl Team {
    pub async fn open(
        database_url: &str,
        listen_url: Option<&str>,
        signing_keys: &[String],
        default_quotas: Quotas,
        tuning: Tuning,
    ) -> Result<Self, StartError> {
        let given = Keys::given(signing_keys)?;
        let storage = storage::open(database_url, listen_url).await.map_err(StartError::Database)?;
        let keys = match given {
            Some(keys) => keys,
            None => Keys::stored(storage.clone()).await.map_err(StartError::Database)?,
        };
        Ok(Self { orgs: Bus::start(storage, tuning), keys: Arc::new(keys), sign_ins: None, default_quotas })
    }

    /// Logs in a member whose identity the caller has established.
    pub async fn issue_login(&self, org: &OrgId, email: &Email, label: &str) -> Result<Login, TeamError> {
        let stream = self.existing(org).await?;
        let ids = login_ids();
        let directive = Directive::IssueLogin { email: email.clone(), ids: ids.clone(), label: label.to_owned() };
        self.direct(&stream, Author::bus(), directive).await?;
        self.hand_over(&stream, &ids).await
    }

    pub async fn redeem(&self, Redemption { code, name, email }: Redemption) -> Result<Login, TeamError> {
        let org = code.rsplit_once('_').and_then(|(org, _)| org.parse().ok());
        let stream = match org {
            Some(org) => self.fresh(&org).await?,
            None => None,
        };
        // A guess appends nothing, and learns nothing of which organisations exist.
        let (digest, state) = (InviteDigest::of(&code), stream.as_ref().map(|it| it.state()).unwrap_or_default());
        let (_, invite) = state.open_invite(&digest, now())?;
        let stream = stream.ok_or(BusError::Gone)?;

        let email = invite.email.clone().map_or_else(|| email.parse(), Ok);
        let email: Email = email.map_err(|error| Refusal::Invalid(error.to_string()))?;
        let shown = if name.trim().is_empty() { email.to_string() } else { name.clone() };
        let (author, ids) = (Author { name: shown, email: email.to_string() }, login_ids());
        self.direct(&stream, author, Directive::Redeem { digest, email, name, ids: ids.clone() }).await?;
        self.hand_over(&stream, &ids).await
    }

    /// The code of a new invite that makes an owner of `org`, unless it has one.
    pub async fn invite_founder(&self, org: &OrgId) -> Result<Option<String>, TeamError> {
        let stream = self.orgs.stream(&stream_of(org)).await?;
        let (id, code) = (InviteId::from_random(random()), invite_code(org)?);
        let invited_by = "operator@localhost".parse().expect("it is an email");
        let directive = Directive::InviteFounder { id: id.clone(), digest: InviteDigest::of(&code), invited_by };
        self.direct(&stream, Author::bus(), directive).await?;
        Ok(stream.state().invites.contains_key(&id).then_some(code))
    }

    /// Runs a command on the bus's own authority.
    pub async fn direct(
        &self,
        org: &Arc<HotStream<Org>>,
        author: Author,
        directive: Directive,
    ) -> Result<(), TeamError> {
        self.execute(org, author, OrgCommand::Directive { directive, default_quotas: self.default_quotas }).await
    }

    pub async fn erase(&self, org: &OrgId) -> Result<(), TeamError> {
        let (orgs, key) = (self.orgs.clone(), stream_of(org));
        // A task of its own, so that a client that hangs up cannot leave it half done.
        let erasing = tokio::spawn(async move {
            orgs.erase(&key).await?;
            // Takes whatever other nodes wrote before they learnt that the tokens are void.
            tokio::time::sleep(PROPAGATION).await;
            orgs.erase(&key).await
        });
        erasing.await.map_err(StorageError::from)??;
        tracing::info!(%org, "erased an organisation");
        Ok(())
    }

    pub fn describe(&self, id: &OrgId, org: &Org) -> OrgInfo {
        OrgInfo {
            id: id.clone(),
            created_at: org.created_at.unwrap_or_default(),
            members: org.members.len(),
            workspaces: org.workspaces.len(),
            tokens: org.tokens.len(),
            quotas: org.quotas.or(self.default_quotas),
        }
    }

    /// The organisation with all that any node has committed, if it exists.
    async fn fresh(&self, org: &OrgId) -> Result<Option<Arc<HotStream<Org>>>, BusError> {
        let Some(stream) = self.orgs.stream_if_exists(&stream_of(org)).await? else { return Ok(None) };
        match stream.refresh().await {
            // It was erased since it was loaded, and may have been made again.
            Err(BusError::Gone) => self.orgs.stream_if_exists(&stream_of(org)).await,
            refreshed => refreshed.map(|_| Some(stream)),
        }
    }

    async fn existing(&self, org: &OrgId) -> Result<Arc<HotStream<Org>>, TeamError> {
        Ok(self.fresh(org).await?.ok_or_else(|| no_such(org))?)
    }

    async fn execute(&self, org: &Arc<HotStream<Org>>, author: Author, command: OrgCommand) -> Result<(), TeamError> {
        let offered = sign_in::offered_email(&command);
        let mut receipts = self.orgs.submit(org.clone(), vec![Order::new(fresh_command_id(), author, command)]).await?;
        receipts.pop().and_then(|receipt| receipt.refusal).map_or(Ok(()), Err)?;
        if let Some(email) = offered {
            self.note_offer(&email, &org.key.org).await;
        }
        Ok(())
    }

    async fn sign(&self, org: &HotStream<Org>, id: &TokenId) -> Result<IssuedToken, TeamError> {
        let state = org.state();
        let token = state.tokens.get(id).ok_or(ENDED)?;
        let claims = Claims {
            jti: id.clone(),
            org: org.key.org.clone(),
            sub: token.email.clone(),
            iat: token.issued_at.0 / 1000,
            exp: token.expires_at.0.div_ceil(1000),
            seq: state.seq,
        };
        let signed = self.keys.sign(&claims).await?;
        Ok(IssuedToken { id: claims.jti, token: signed, issued_at: token.issued_at, expires_at: token.expires_at })
    }

    /// Signs the tokens of a login that has just been committed.
    async fn hand_over(&self, org: &HotStream<Org>, ids: &LoginIds) -> Result<Login, TeamError> {
        let grant: Grant = org.state().grant(&ids.agent, now()).ok_or(ENDED)?;
        let person = match &grant.token.partner {
            Some(person) => Some(self.sign(org, person).await?),
            None => None,
        };
        Ok(Login {
            org: org.key.org.clone(),
            email: grant.token.email.clone(),
            name: grant.member.name.clone(),
            role: grant.role(),
            person,
            agent: self.sign(org, &ids.agent).await?,
        })
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.orgs.stopping.cancel();
    }
}

/// Starts with the organisation, so that a node knows which stream to look in.
fn invite_code(org: &OrgId) -> Result<String, StorageError> {
    Ok(format!("{org}_{}", hex::encode(&keys::secret()?[..20])))
}

fn login_ids() -> LoginIds {
    LoginIds { person: TokenId::from_random(random()), agent: TokenId::from_random(random()) }
}

fn stream_of(org: &OrgId) -> StreamKey {
    StreamKey { org: org.clone(), workspace: None }
}

fn no_such(org: &OrgId) -> Refusal {
    Refusal::NotFound(format!("there is no organisation {org}"))
}
