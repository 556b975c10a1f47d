//! A sign-in that is under way, signed so that it can travel as the OAuth `state`.

use std::time::Duration;

use datum_core::api::NewSignIn;
use datum_core::{CommandId, Refusal};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use openidconnect::{Nonce, PkceCodeChallenge, PkceCodeVerifier};
use serde::{Deserialize, Serialize};

use crate::storage::{SigningKey, StorageError};
use crate::team::TeamError;
use crate::team::keys::Keys;
use crate::{fresh_command_id, now};

pub const LIFE: Duration = Duration::from_mins(10);
const ALGORITHM: Algorithm = Algorithm::HS256;
const CHALLENGE_CHARS: usize = 43;
const VERIFIER_CHARS: std::ops::RangeInclusive<usize> = 43..=128;

#[derive(Serialize, Deserialize)]
pub struct Flow {
    pub port: u16,
    pub challenge: String,
    pub nonce: Nonce,
    /// A stream answers a command once, so a flow yields one login there even if the provider takes a code twice.
    pub command: CommandId,
    exp: u64,
}

impl Flow {
    pub fn begin(NewSignIn { port, challenge }: NewSignIn) -> Result<Self, Refusal> {
        let is_base64url = challenge.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if challenge.len() != CHALLENGE_CHARS || !is_base64url {
            return Err(Refusal::Invalid("the challenge must be a SHA-256 in base64url, with no padding".to_owned()));
        }
        if port < 1024 {
            return Err(Refusal::Invalid("the port must be 1024 or above".to_owned()));
        }
        let (command, exp) = (fresh_command_id(), (now() + LIFE).0 / 1000);
        Ok(Self { port, challenge, nonce: Nonce::new_random(), command, exp })
    }

    pub async fn seal(&self, keys: &Keys) -> Result<String, StorageError> {
        let key = keys.current().await?.pop().ok_or("the database has no signing key")?;
        Ok(jsonwebtoken::encode(&Header::new(ALGORITHM), self, &EncodingKey::from_secret(&secret(&key))?)?)
    }

    pub async fn unseal(state: &str, keys: &Keys) -> Result<Self, TeamError> {
        let open = |key: &SigningKey| {
            let key = DecodingKey::from_secret(&secret(key)).ok()?;
            Some(jsonwebtoken::decode(state, &key, &Validation::new(ALGORITHM)).ok()?.claims)
        };
        let why = "this sign-in has expired, or did not begin on this bus; run `datum login` again";
        Ok(keys.current().await?.iter().find_map(open).ok_or_else(|| Refusal::Forbidden(why.to_owned()))?)
    }

    /// Checked here too, since a provider that does not know PKCE ignores it.
    pub fn check(&self, verifier: String) -> Result<PkceCodeVerifier, Refusal> {
        let has_valid_length = VERIFIER_CHARS.contains(&verifier.len());
        let verifier = PkceCodeVerifier::new(verifier);
        if has_valid_length && PkceCodeChallenge::from_code_verifier_sha256(&verifier).as_str() == self.challenge {
            return Ok(verifier);
        }
        Err(Refusal::Forbidden("the verifier is not the one that began this sign-in".to_owned()))
    }
}

/// Differs from the key itself, so that a state can never pass for a token.
fn secret(key: &SigningKey) -> Vec<u8> {
    [b"sign-in state\0", key.secret.as_slice()].concat()
}
