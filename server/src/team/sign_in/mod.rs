//! Signing in through an OpenID Connect provider. No node remembers a sign-in that is under way.
//!
//! The provider's code travels through the browser to the client's loopback port, and is worth something only with
//! the verifier that the client kept. So a sign-in link that is sent to someone else gains its sender nothing.

mod admission;
mod flow;
mod provider;

use datum_core::Refusal;
use datum_core::api::{NewSignIn, PendingSignIn, ProviderAnswer, SignInProof, SignedIn};
use url::Url;

use super::{Team, TeamError};
use crate::StartError;
pub(super) use admission::offered_email;
use flow::Flow;
use provider::Provider;

/// The provider's words are cut to this many characters.
const QUOTED_CHARS: usize = 300;

#[derive(Clone)]
pub struct SignInOptions {
    /// Exactly as the provider's discovery document spells it.
    pub issuer: String,
    pub client_id: String,
    pub client_secret: String,
    /// Whether a first sign-in creates that person's organisation.
    pub open_signup: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum SignInError {
    #[error("the identity provider is unavailable or wrongly set up: {0}")]
    Provider(String),
    #[error(transparent)]
    Team(#[from] TeamError),
}

impl From<Refusal> for SignInError {
    fn from(refusal: Refusal) -> Self {
        Self::Team(refusal.into())
    }
}

pub struct SignIns {
    provider: Provider,
    public_url: String,
    open_signup: bool,
}

impl SignIns {
    /// Does not contact the provider, so that its outage cannot stop the bus.
    pub fn new(options: SignInOptions, public_url: Option<&str>) -> Result<Self, StartError> {
        let missing = || StartError::SignIn("it needs a public URL, for the provider to send browsers to".to_owned());
        let public_url = public_url.ok_or_else(missing)?.to_owned();
        let open_signup = options.open_signup;
        let provider = Provider::new(options, format!("{public_url}/sign-in/callback")).map_err(StartError::SignIn)?;
        Ok(Self { provider, public_url, open_signup })
    }

    pub async fn start(&self, team: &Team, new: NewSignIn) -> Result<PendingSignIn, SignInError> {
        let flow = Flow::begin(new)?;
        let state = flow.seal(&team.keys).await.map_err(TeamError::from)?;
        let url = self.provider.authorization_url(&flow, &state).await?.into();
        Ok(PendingSignIn { url, state, bus: self.public_url.clone(), expires_in_seconds: flow::LIFE.as_secs() })
    }

    /// Where the browser goes next, which is always its own machine.
    pub async fn relay(&self, team: &Team, answer: ProviderAnswer) -> Result<Url, SignInError> {
        let ProviderAnswer { state, code, error, error_description } = answer;
        let flow = Flow::unseal(&state, &team.keys).await?;
        let outcome = match (code, error, error_description) {
            (Some(code), None, _) => ("code", code),
            (_, Some(error), Some(description)) => ("error", quoted(&format!("{error}: {description}"))),
            (_, Some(error), None) => ("error", quoted(&error)),
            (None, None, _) => ("error", "it sent no code".to_owned()),
        };
        let query = [("state", state), ("bus", self.public_url.clone()), outcome];
        Ok(Url::parse_with_params(&format!("http://127.0.0.1:{}/", flow.port), query).expect("any port makes a URL"))
    }

    pub async fn finish(&self, team: &Team, proof: SignInProof) -> Result<SignedIn, SignInError> {
        let SignInProof { state, code, verifier, org, label } = proof;
        let flow = Flow::unseal(&state, &team.keys).await?;
        let person = self.provider.identify(code, flow.check(verifier)?, &flow.nonce).await?;
        let arrival = admission::Arrival { team, person, label, command: flow.command };
        Ok(arrival.admit(org, self.open_signup).await?)
    }
}

fn quoted(text: &str) -> String {
    text.chars().filter(|c| !c.is_control()).take(QUOTED_CHARS).collect()
}
