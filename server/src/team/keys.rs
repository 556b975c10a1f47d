//! Signs and verifies tokens, with keys that can change while a node runs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use datum_core::org::{Email, TokenId};
use datum_core::{OrgId, Timestamp, digest};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use quick_cache::sync::Cache;
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, watch};

use super::TeamError;
use crate::storage::{SigningKey, Storage, StorageError};
use crate::{StartError, now};

const ALGORITHM: Algorithm = Algorithm::HS256;
const SECRET_BYTES: usize = 32;
const POLL: Duration = Duration::from_millis(400);
const REMEMBERED_TOKENS: usize = 20_000;

/// Names a token. What it allows is in the organisation's stream, where it can change.
#[derive(Serialize, Deserialize)]
pub struct Claims {
    pub jti: TokenId,
    pub org: OrgId,
    pub sub: Email,
    pub iat: u64,
    pub exp: u64,
    /// A node that has read this far into the organisation's stream knows of the token.
    pub seq: u64,
}

impl Claims {
    pub fn expires_at(&self) -> Timestamp {
        Timestamp(self.exp.saturating_mul(1000))
    }
}

pub struct Verified {
    pub claims: Claims,
    pub key_id: String,
}

pub struct Keys {
    /// `None` if the keys were given as options.
    storage: Option<Arc<dyn Storage>>,
    ring: watch::Sender<Arc<Ring>>,
    /// When the last successful read of the stored keys began.
    read_at: Mutex<Instant>,
}

struct Ring {
    /// The last one signs.
    keys: Vec<SigningKey>,
    /// A station sends one token many times, and its signature needs checking only once.
    verified: Cache<String, Arc<Verified>>,
}

impl Ring {
    fn new(keys: Vec<SigningKey>) -> Arc<Self> {
        Arc::new(Self { keys, verified: Cache::new(REMEMBERED_TOKENS) })
    }

    fn key(&self, id: &str) -> Option<&SigningKey> {
        self.keys.iter().find(|key| key.id == id)
    }
}

impl Keys {
    /// The first of `secrets` signs.
    pub fn given(secrets: &[String]) -> Result<Option<Self>, StartError> {
        if let Some(short) = secrets.iter().find(|secret| secret.len() < SECRET_BYTES) {
            return Err(StartError::ShortKey(short.len()));
        }
        let keys = secrets.iter().rev().map(|secret| key_of(secret.as_bytes())).collect();
        Ok((!secrets.is_empty()).then(|| Self::new(None, keys)))
    }

    pub async fn stored(storage: Arc<dyn Storage>) -> Result<Self, StorageError> {
        let mut keys = storage.signing_keys().await?;
        if keys.is_empty() {
            storage.add_first_signing_key(&generate()?).await?;
            keys = storage.signing_keys().await?;
        }
        Ok(Self::new(Some(storage), keys))
    }

    fn new(storage: Option<Arc<dyn Storage>>, keys: Vec<SigningKey>) -> Self {
        Self { storage, ring: watch::Sender::new(Ring::new(keys)), read_at: Mutex::new(Instant::now()) }
    }

    pub fn are_stored(&self) -> bool {
        self.storage.is_some()
    }

    /// As they are now. The last one signs.
    pub async fn current(&self) -> Result<Vec<SigningKey>, StorageError> {
        self.reload().await?;
        Ok(self.ring().keys.clone())
    }

    pub async fn sign(&self, claims: &Claims) -> Result<String, StorageError> {
        let key = self.current().await?.pop().ok_or("the database has no signing key")?;
        let header = Header { kid: Some(key.id), ..Header::new(ALGORITHM) };
        Ok(jsonwebtoken::encode(&header, claims, &EncodingKey::from_secret(&key.secret)?)?)
    }

    /// Checks the signature only. Expiry is checked on every use.
    pub async fn verify(&self, token: &str) -> Result<Arc<Verified>, TeamError> {
        let known = self.ring().verified.get(token);
        match known {
            Some(verified) => Ok(verified),
            None => Box::pin(self.verify_afresh(token)).await,
        }
    }

    async fn verify_afresh(&self, token: &str) -> Result<Arc<Verified>, TeamError> {
        let header = jsonwebtoken::decode_header(token).ok().filter(|header| header.alg == ALGORITHM);
        let key_id = header.and_then(|header| header.kid);
        let key_id =
            key_id.ok_or(TeamError::Unauthorized("is not a JWT that is signed with HS256 and names its key"))?;
        if self.ring().key(&key_id).is_none() {
            self.reload().await?;
        }
        let ring = self.ring();
        let key = ring.key(&key_id).ok_or(TeamError::Unauthorized("is signed with a retired key, or another bus's"))?;
        let mut validation = Validation::new(ALGORITHM);
        validation.validate_exp = false;
        let decoded =
            DecodingKey::from_secret(&key.secret).and_then(|key| jsonwebtoken::decode(token, &key, &validation));
        let claims = decoded.map_err(|_| TeamError::Unauthorized("has a wrong signature"))?.claims;
        let verified = Arc::new(Verified { claims, key_id });
        ring.verified.insert(token.to_owned(), verified.clone());
        Ok(verified)
    }

    /// Resolves once there is no key `id`.
    pub async fn retirement(&self, id: &str) {
        drop(self.ring.subscribe().wait_for(|ring| ring.key(id).is_none()).await);
    }

    pub async fn keep_fresh(self: Arc<Self>) {
        while self.are_stored() {
            tokio::time::sleep(POLL).await;
            if let Err(error) = self.reload().await {
                // The bus's own poll reports an outage.
                tracing::debug!(%error, "cannot read the signing keys");
            }
        }
    }

    /// Callers that wait together share one read, so a flood of unknown keys takes one connection.
    async fn reload(&self) -> Result<(), StorageError> {
        let Some(storage) = &self.storage else { return Ok(()) };
        let asked_at = Instant::now();
        let mut read_at = self.read_at.lock().await;
        if *read_at <= asked_at {
            let began = Instant::now();
            let keys = storage.signing_keys().await?;
            if keys != self.ring().keys {
                self.ring.send_replace(Ring::new(keys));
            }
            *read_at = began;
        }
        Ok(())
    }

    fn ring(&self) -> Arc<Ring> {
        self.ring.borrow().clone()
    }
}

pub fn generate() -> Result<SigningKey, StorageError> {
    Ok(key_of(&secret()?))
}

pub fn secret() -> Result<[u8; SECRET_BYTES], StorageError> {
    let mut secret = [0; SECRET_BYTES];
    getrandom::fill(&mut secret).map_err(|error| format!("the system gives no random bytes: {error}"))?;
    Ok(secret)
}

/// The id follows from the secret, so nodes that are given the same secrets agree on it.
fn key_of(secret: &[u8]) -> SigningKey {
    SigningKey { id: format!("key_{}", digest([b"key id", secret])), secret: secret.to_vec(), created: now() }
}
