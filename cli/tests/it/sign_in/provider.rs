//! An OpenID Connect provider on loopback, at which whoever the browser names is already signed in.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{SystemTime, UNIX_EPOCH};

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_SHA256};
use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use reqwest::Url;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::support::Result;

pub const CLIENT_ID: &str = "datum";
pub const CLIENT_SECRET: &str = "open-sesame";

type Fields = HashMap<String, String>;

#[derive(Clone)]
pub struct Provider {
    pub issuer: String,
    state: Arc<Mutex<Behaviour>>,
}

pub struct Behaviour {
    /// Laid over the claims of each ID token. A null removes one.
    pub claims: Value,
    pub signature: Signature,
    /// The description of an error to answer every authorization with.
    pub denial: Option<&'static str>,
    pub is_down: bool,
    /// It ignores PKCE, and takes a code any number of times.
    pub is_lax: bool,
    key: Key,
    /// The authorization request of each code.
    codes: HashMap<String, Fields>,
}

#[derive(Clone, Copy)]
pub enum Signature {
    Published,
    Unpublished,
    None,
}

struct Key {
    id: String,
    pair: KeyPair,
}

impl Key {
    fn generate() -> Self {
        Self { id: uuid::Uuid::new_v4().to_string(), pair: KeyPair::generate(KeySize::Rsa2048).unwrap() }
    }

    fn sign(&self, message: &str) -> Vec<u8> {
        let mut signature = vec![0; self.pair.public_modulus_len()];
        self.pair.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message.as_bytes(), &mut signature).unwrap();
        signature
    }
}

impl Provider {
    pub async fn start() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let behaviour = Behaviour {
            claims: json!({}),
            signature: Signature::Published,
            denial: None,
            is_down: false,
            is_lax: false,
            key: Key::generate(),
            codes: HashMap::new(),
        };
        let provider = Self { issuer: format!("http://{}", listener.local_addr()?), state: Arc::new(behaviour.into()) };
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(discovery))
            .route("/keys", get(keys))
            .route("/authorize", get(authorize))
            .route("/token", post(token))
            .route("/userinfo", get(user_info))
            .layer(middleware::from_fn_with_state(provider.clone(), unless_down))
            .with_state(provider.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(provider)
    }

    pub fn behaviour(&self) -> MutexGuard<'_, Behaviour> {
        self.state.lock().unwrap()
    }

    pub fn rotate_key(&self) {
        self.behaviour().key = Key::generate();
    }
}

pub fn challenge_of(verifier: &str) -> String {
    encoded(digest(&SHA256, verifier.as_bytes()))
}

pub fn encoded(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

async fn unless_down(State(provider): State<Provider>, request: Request, next: Next) -> Response {
    if provider.behaviour().is_down {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    next.run(request).await
}

async fn discovery(State(Provider { issuer, .. }): State<Provider>) -> Json<Value> {
    Json(json!({
        "issuer": issuer,
        "authorization_endpoint": format!("{issuer}/authorize"),
        "token_endpoint": format!("{issuer}/token"),
        "userinfo_endpoint": format!("{issuer}/userinfo"),
        "jwks_uri": format!("{issuer}/keys"),
        "response_types_supported": ["code"],
        "subject_types_supported": ["public"],
        "id_token_signing_alg_values_supported": ["RS256", "none"],
    }))
}

async fn keys(State(provider): State<Provider>) -> Json<Value> {
    let Key { id, pair } = &provider.behaviour().key;
    let n = encoded(pair.public_key().modulus().big_endian_without_leading_zero());
    let e = encoded(pair.public_key().exponent().big_endian_without_leading_zero());
    Json(json!({"keys": [{"kty": "RSA", "use": "sig", "kid": id, "n": n, "e": e}]}))
}

async fn authorize(State(provider): State<Provider>, Query(asked): Query<Fields>) -> Redirect {
    let terms = ["client_id", "response_type", "scope", "code_challenge_method"].map(|name| asked[name].as_str());
    assert_eq!(terms, [CLIENT_ID, "code", "openid email profile", "S256"]);
    let (mut behaviour, code) = (provider.behaviour(), uuid::Uuid::new_v4().to_string());
    let mut back = Url::parse_with_params(&asked["redirect_uri"], [("state", &asked["state"])]).unwrap();
    match behaviour.denial {
        Some(why) => back.query_pairs_mut().append_pair("error", "access_denied").append_pair("error_description", why),
        None => back.query_pairs_mut().append_pair("code", &code),
    };
    behaviour.codes.insert(code, asked);
    Redirect::to(back.as_str())
}

async fn token(State(provider): State<Provider>, headers: HeaderMap, Form(form): Form<Fields>) -> Response {
    let refuse = |error| (StatusCode::BAD_REQUEST, Json(json!({"error": error}))).into_response();
    if headers["authorization"] != format!("Basic {}", STANDARD.encode(format!("{CLIENT_ID}:{CLIENT_SECRET}"))) {
        return refuse("invalid_client");
    }
    let mut behaviour = provider.behaviour();
    let asked = if behaviour.is_lax {
        behaviour.codes.get(&form["code"]).cloned()
    } else {
        let asked = behaviour.codes.remove(&form["code"]);
        asked.filter(|asked| asked["code_challenge"] == challenge_of(&form["code_verifier"]))
    };
    let Some(asked) = asked.filter(|asked| asked["redirect_uri"] == form["redirect_uri"]) else {
        return refuse("invalid_grant");
    };

    let (human, now) = (&asked["human"], SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs());
    let usual = json!({
        "iss": provider.issuer, "aud": CLIENT_ID, "iat": now, "exp": now + 300, "nonce": asked["nonce"],
    });
    let mut claims = serde_json::Map::new();
    for layer in [usual, profile(human), behaviour.claims.clone()] {
        claims.extend(layer.as_object().unwrap().clone());
    }
    claims.retain(|_, value| !value.is_null());
    let algorithm = if matches!(behaviour.signature, Signature::None) { "none" } else { "RS256" };
    let header = json!({"alg": algorithm, "kid": behaviour.key.id});
    let message = format!("{}.{}", encoded(header.to_string()), encoded(Value::from(claims).to_string()));
    let signature = match behaviour.signature {
        Signature::Published => behaviour.key.sign(&message),
        Signature::Unpublished => Key::generate().sign(&message),
        Signature::None => Vec::new(),
    };
    let id_token = format!("{message}.{}", encoded(signature));
    Json(json!({"access_token": human, "token_type": "Bearer", "id_token": id_token})).into_response()
}

async fn user_info(headers: HeaderMap) -> Json<Value> {
    Json(profile(headers["authorization"].to_str().unwrap().trim_start_matches("Bearer ")))
}

fn profile(human: &str) -> Value {
    json!({"sub": format!("id-{human}"), "email": format!("{human}@example.com"), "email_verified": true, "name": human})
}
