//! Decides who is asking, before anything else looks at a request.

use std::marker::PhantomData;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, FromRequestParts, Request, State};
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use datum_core::api::LOG_HEADER;
use datum_core::org::{Permission, Role};
use datum_core::{Refusal, StreamKey, WorkspaceId};
use serde::Deserialize;

use super::extract::Path;
use super::{ApiError, App};
use crate::auth::{Principal, Tenancy};
use crate::team::Bearer;

/// Goes by the path and not by the route, so that a route cannot be left unguarded by mistake.
pub(super) async fn guard(State(app): State<Arc<App>>, request: Request, next: Next) -> Result<Response, ApiError> {
    let answering = async {
        match request.uri().path() {
            "/healthz" | "/readyz" => Ok(next.run(request).await),
            path if needs_token(path) => admit_bearer(&app, request, next).await,
            _ => admit_stranger(&app, request, next).await,
        }
    };
    tokio::time::timeout(app.limits.request_timeout, answering).await.map_err(|_| ApiError::timed_out())?
}

pub(super) fn needs_token(path: &str) -> bool {
    path.starts_with("/v1/") && path != "/v1/invites/redeem"
}

async fn admit_bearer(app: &App, mut request: Request, next: Next) -> Result<Response, ApiError> {
    let token = bearer_token(request.headers()).ok_or_else(ApiError::no_token)?;
    let principal = app.tenancy.authenticate(token).await?;
    let named = request.uri().path().strip_prefix("/v1/orgs/").and_then(|rest| rest.split('/').next());
    if named.is_some_and(|org| org != principal.org().as_str()) {
        return Err(ApiError::no_route());
    }
    if let Some(rate) = principal.quotas().requests_per_second {
        app.tenants.admit(principal.org(), rate).map_err(|wait| ApiError::rate_limited("organisation", rate, wait))?;
    }
    if request.uri().path_and_query().is_some_and(|target| target.as_str().contains("%00")) {
        return Err(ApiError::bad_request("the URL holds a NUL character"));
    }

    request.extensions_mut().insert(principal);
    let mut response = next.run(request).await;
    if let Ok(log_id) = HeaderValue::from_str(app.bus.storage.log_id().as_str()) {
        response.headers_mut().insert(LOG_HEADER, log_id);
    }
    Ok(response)
}

async fn admit_stranger(app: &App, request: Request, next: Next) -> Result<Response, ApiError> {
    if let Some(rate) = app.limits.anonymous_requests_per_second
        && let Some(ConnectInfo(peer)) = request.extensions().get::<ConnectInfo<SocketAddr>>()
    {
        app.strangers
            .admit(&subscriber(peer.ip()), rate)
            .map_err(|wait| ApiError::rate_limited("address", rate, wait))?;
    }
    Ok(next.run(request).await)
}

/// One IPv6 subscriber has a whole /64 to pick from.
fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim_start())
}

/// A permission as a type, so that a handler's signature says what it needs.
pub trait Need {
    const PERMISSION: Permission;
}

macro_rules! needs {
    ($($name:ident),*) => {$(
        pub struct $name;

        impl Need for $name {
            const PERMISSION: Permission = Permission::$name;
        }
    )*};
}

needs!(Read, Write, ManageOwnTokens, Administer, Erase);

/// A right to one workspace. Its organisation comes from the token, never from the path.
pub struct InWorkspace<N> {
    pub principal: Principal,
    pub workspace: WorkspaceId,
    pub stream: StreamKey,
    need: PhantomData<fn() -> N>,
}

impl<N: Need> FromRequestParts<Arc<App>> for InWorkspace<N> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        #[derive(Deserialize)]
        struct Named {
            workspace: WorkspaceId,
        }

        let principal = parts.extensions.remove::<Principal>().ok_or_else(ApiError::no_token)?;
        let Path(Named { workspace }) = Path::from_request_parts(parts, app).await?;
        principal.check(N::PERMISSION, &workspace)?;
        let stream = StreamKey::workspace(principal.org().clone(), workspace.clone());
        if let (Tenancy::Team(_, Some(_)), Some(bearer)) = (&app.tenancy, principal.bearer()) {
            admit_to_homes_log(app, bearer, &stream, &workspace).await?;
        }
        Ok(Self { principal, workspace, stream, need: PhantomData })
    }
}

/// A home's log also holds that person's other repositories. Each stays theirs until an owner's login opens it.
async fn admit_to_homes_log(app: &App, bearer: &Bearer, stream: &StreamKey, id: &WorkspaceId) -> Result<(), ApiError> {
    let is_shared = bearer.org.state().workspaces.contains_key(id);
    if is_shared || app.bus.storage.head(stream).await?.seq == 0 {
        Ok(())
    } else if bearer.grant.member.role == Role::Owner {
        Ok(bearer.open_workspace(id).await?)
    } else {
        Err(ApiError::not_found(format!(
            "the workspace {id} is not shared: an owner must log in and run `datum init` in it"
        )))
    }
}

/// Any valid token of a team's bus.
impl FromRequestParts<Arc<App>> for Bearer {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        match parts.extensions.remove().ok_or_else(ApiError::no_token)? {
            Principal::Member(bearer) => Ok(bearer),
            Principal::Solo(_) if app.tenancy.team().is_some() => {
                let why = "this needs a member's login; `datum serve` prints a link for the first owner";
                Err(Refusal::Forbidden(why.to_owned()).into())
            }
            Principal::Solo(_) => Err(ApiError::needs_a_team()),
        }
    }
}

/// A right over the whole organisation.
pub struct InOrg<N> {
    pub bearer: Bearer,
    need: PhantomData<fn() -> N>,
}

impl<N: Need> FromRequestParts<Arc<App>> for InOrg<N> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        let bearer = Bearer::from_request_parts(parts, app).await?;
        bearer.grant.check(N::PERMISSION, None)?;
        Ok(Self { bearer, need: PhantomData })
    }
}
