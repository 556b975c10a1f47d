//! The bus as an OpenID Connect client.

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use datum_core::Refusal;
use datum_core::org::{Person, SignIn};
use futures_util::future::BoxFuture;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreErrorResponseType, CoreIdTokenVerifier,
    CoreJsonWebKeySet, CoreProviderMetadata, CoreTokenResponse, CoreUserInfoClaims,
};
use openidconnect::{
    AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeVerifier, RedirectUrl,
    RequestTokenError, Scope, TokenResponse,
};
use tokio::sync::watch;
use url::{Host, Url};

use super::{Flow, SignInError, SignInOptions, quoted};

const TIMEOUT: Duration = Duration::from_secs(10);
const DISCOVERY_LIFE: Duration = Duration::from_mins(5);
const ANSWER_BYTES: usize = 1 << 20;
/// Of up to four bytes each, which fits a member's name.
const NAME_CHARS: usize = 50;

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

pub struct Provider {
    issuer: IssuerUrl,
    client_id: ClientId,
    client_secret: ClientSecret,
    callback: RedirectUrl,
    http: Http,
    discovered: watch::Sender<Option<Arc<Discovered>>>,
}

struct Discovered {
    metadata: CoreProviderMetadata,
    client: Client,
    at: Instant,
}

impl Provider {
    pub fn new(options: SignInOptions, callback: String) -> Result<Self, String> {
        let SignInOptions { issuer, client_id, client_secret, .. } = options;
        let is_plain = |url: &Url| !url.authority().contains('@') && url.query().or(url.fragment()).is_none();
        let issuer = IssuerUrl::new(issuer).ok().filter(|issuer| is_private(issuer.url()) && is_plain(issuer.url()));
        let issuer = issuer.ok_or(
            "the issuer must be an https:// URL (or http:// on loopback) with no credentials, query or fragment",
        )?;
        if client_id.trim().is_empty() || client_secret.trim().is_empty() {
            return Err("the client id and the client secret must not be empty".to_owned());
        }
        Ok(Self {
            http: Http::towards(issuer.url()).map_err(|error| causes(&error))?,
            issuer,
            client_id: ClientId::new(client_id),
            client_secret: ClientSecret::new(client_secret.trim().to_owned()),
            callback: RedirectUrl::new(callback).map_err(|error| error.to_string())?,
            discovered: watch::Sender::new(None),
        })
    }

    pub async fn authorization_url(&self, flow: &Flow, state: &str) -> Result<Url, SignInError> {
        let (discovered, state, nonce) = (self.discover().await?, CsrfToken::new(state.to_owned()), flow.nonce.clone());
        let request = discovered.client.authorize_url(CoreAuthenticationFlow::AuthorizationCode, || state, || nonce);
        let (url, ..) = request
            .add_scopes(["email", "profile"].map(|scope| Scope::new(scope.to_owned())))
            .add_extra_param("code_challenge", &flow.challenge)
            .add_extra_param("code_challenge_method", "S256")
            .url();
        Ok(url)
    }

    /// Spends the code, and says whose it was.
    pub async fn identify(
        &self,
        code: String,
        verifier: PkceCodeVerifier,
        nonce: &Nonce,
    ) -> Result<Person, SignInError> {
        let Discovered { metadata, client, .. } = &*self.discover().await?;
        let tokens = self.exchange(client, code, verifier).await?;
        let id_token = tokens.id_token().ok_or_else(|| SignInError::Provider("it sent no ID token".to_owned()))?;
        // Read each time, so that a key counts exactly as long as the provider publishes it.
        let keys = CoreJsonWebKeySet::fetch_async(metadata.jwks_uri(), &self.http).await.map_err(unavailable)?;
        let checks = CoreIdTokenVerifier::new_public_client(self.client_id.clone(), self.issuer.clone(), keys)
            .set_allowed_algs(metadata.id_token_signing_alg_values_supported().clone());
        let claims = id_token
            .claims(&checks, nonce)
            .map_err(|error| Refusal::Forbidden(format!("the provider's ID token is not valid: {}", causes(&error))))?;

        // Some providers leave the email out of the ID token.
        let details: CoreUserInfoClaims;
        let asking = client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()));
        let (email, is_verified, name) = match (claims.email().and(claims.email_verified()), asking) {
            (None, Ok(request)) => {
                details = request.request_async(&self.http).await.map_err(unavailable)?;
                (details.email(), details.email_verified(), details.name())
            }
            _ => (claims.email(), claims.email_verified(), claims.name()),
        };
        let email = email.filter(|_| is_verified == Some(true)).and_then(|email| email.parse().ok());
        let unverified = || Refusal::Forbidden("the provider gave no verified email for this account".to_owned());
        let name = name.and_then(|name| name.get(None)).map(|name| quoted(name).chars().take(NAME_CHARS).collect());
        Ok(Person {
            sign_in: SignIn { issuer: self.issuer.to_string(), subject: claims.subject().to_string() },
            email: email.ok_or_else(unverified)?,
            name: name.unwrap_or_default(),
        })
    }

    async fn exchange(
        &self,
        client: &Client,
        code: String,
        verifier: PkceCodeVerifier,
    ) -> Result<CoreTokenResponse, SignInError> {
        let request = client.exchange_code(AuthorizationCode::new(code)).map_err(unavailable)?;
        request.set_pkce_verifier(verifier).request_async(&self.http).await.map_err(|error| match error {
            RequestTokenError::ServerResponse(answer) if *answer.error() == CoreErrorResponseType::InvalidGrant => {
                Refusal::Forbidden("the provider says that the code is used, expired or unknown".to_owned()).into()
            }
            error => unavailable(error),
        })
    }

    async fn discover(&self) -> Result<Arc<Discovered>, SignInError> {
        let known = self.discovered.borrow().clone();
        if let Some(known) = known.filter(|known| known.at.elapsed() < DISCOVERY_LIFE) {
            return Ok(known);
        }
        let metadata =
            CoreProviderMetadata::discover_async(self.issuer.clone(), &self.http).await.map_err(unavailable)?;
        if !is_private(metadata.authorization_endpoint().url()) {
            return Err(SignInError::Provider("its authorization endpoint does not use https".to_owned()));
        }
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic = methods.is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let (id, secret) = (self.client_id.clone(), Some(self.client_secret.clone()));
        let client = CoreClient::from_provider_metadata(metadata.clone(), id, secret)
            .set_redirect_uri(self.callback.clone())
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody });
        let discovered = Arc::new(Discovered { metadata, client, at: Instant::now() });
        self.discovered.send_replace(Some(discovered.clone()));
        Ok(discovered)
    }
}

/// Whether nobody on the network can read what is sent there.
fn is_private(url: &Url) -> bool {
    let is_loopback = url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    });
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback)
}

fn unavailable(error: impl Error + 'static) -> SignInError {
    SignInError::Provider(causes(&error))
}

fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    quoted(&chain.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}

struct Http(reqwest::Client);

impl Http {
    fn towards(issuer: &Url) -> reqwest::Result<Self> {
        // A redirect would carry the client's secret to a place that nobody chose.
        let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT);
        let builder = match issuer.scheme() {
            "https" => builder.https_only(true),
            _ => builder.tls_certs_only([]).no_proxy(),
        };
        builder.build().map(Self)
    }

    async fn send(&self, request: HttpRequest) -> Result<HttpResponse, Box<dyn Error + Send + Sync>> {
        let mut answer = self.0.execute(request.try_into()?).await?;
        let mut response = HttpResponse::default();
        (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
        while let Some(chunk) = answer.chunk().await? {
            response.body_mut().extend_from_slice(&chunk);
            if response.body().len() > ANSWER_BYTES {
                return Err(format!("its answer is over {ANSWER_BYTES} bytes").into());
            }
        }
        Ok(response)
    }
}

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = io::Error;
    type Future = BoxFuture<'c, io::Result<HttpResponse>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move { self.send(request).await.map_err(io::Error::other) })
    }
}
