//! Who a bearer token stands for.

use std::sync::Arc;

use datum_core::api::BusKind;
use datum_core::org::{Permission, Quotas};
use datum_core::{Author, Caller, OrgId, Refusal, WorkspaceId};
use subtle::ConstantTimeEq;

use crate::StartError;
use crate::team::{Bearer, Team, TeamError};

/// All that differs between a solo bus and a team's.
pub enum Tenancy {
    /// Whoever has this one token owns the log.
    Solo(String),
    /// On a home's log, that home's token goes on opening the workspaces of `local`.
    Team(Arc<Team>, Option<String>),
}

impl Tenancy {
    pub fn solo(token: String) -> Result<Self, StartError> {
        not_empty(token).map(Self::Solo)
    }

    pub fn of_team(team: Team, solo_token: Option<String>) -> Result<Self, StartError> {
        Ok(Self::Team(Arc::new(team), solo_token.map(not_empty).transpose()?))
    }

    pub fn kind(&self) -> BusKind {
        match self {
            Self::Solo(_) => BusKind::Solo,
            Self::Team(..) => BusKind::Team,
        }
    }

    pub fn team(&self) -> Option<&Arc<Team>> {
        match self {
            Self::Solo(_) => None,
            Self::Team(team, _) => Some(team),
        }
    }

    pub async fn authenticate(&self, token: &str) -> Result<Principal, TeamError> {
        match self {
            Self::Solo(own) | Self::Team(_, Some(own)) if own.as_bytes().ct_eq(token.as_bytes()).into() => {
                Ok(Principal::Solo(OrgId::local()))
            }
            Self::Solo(_) => Err(TeamError::Unauthorized("is missing or not valid on this bus")),
            Self::Team(team, _) => Ok(Principal::Member(team.authenticate(token).await?)),
        }
    }
}

fn not_empty(token: String) -> Result<String, StartError> {
    if token.trim().is_empty() { Err(StartError::EmptyToken) } else { Ok(token) }
}

#[derive(Clone)]
pub enum Principal {
    Solo(OrgId),
    Member(Bearer),
}

impl Principal {
    pub fn org(&self) -> &OrgId {
        match self {
            Self::Solo(org) => org,
            Self::Member(bearer) => bearer.org_id(),
        }
    }

    pub fn bearer(&self) -> Option<&Bearer> {
        match self {
            Self::Solo(_) => None,
            Self::Member(bearer) => Some(bearer),
        }
    }

    pub fn quotas(&self) -> Quotas {
        self.bearer().map(Bearer::quotas).unwrap_or_default()
    }

    pub fn check(&self, permission: Permission, workspace: &WorkspaceId) -> Result<(), Refusal> {
        self.bearer().map_or(Ok(()), |bearer| bearer.grant.check(permission, Some(workspace)))
    }

    /// Only the solo bus believes the `claimed` author.
    pub fn caller(&self, claimed: Author) -> Caller {
        match self {
            Self::Solo(_) => Caller { author: claimed, is_admin: true },
            Self::Member(Bearer { grant, .. }) => Caller { author: grant.author(), is_admin: grant.is_admin() },
        }
    }

    /// Resolves once the token no longer grants what it did.
    pub async fn lapse(self) {
        match self {
            Self::Solo(_) => std::future::pending().await,
            Self::Member(bearer) => bearer.lapse().await,
        }
    }
}
