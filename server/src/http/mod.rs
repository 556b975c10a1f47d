//! The HTTP API.

mod access;
mod connections;
mod extract;
mod openapi;
mod problem;
mod routes;

use std::net::IpAddr;
use std::sync::Arc;

use axum::Json;
use datum_core::OrgId;

use crate::Limits;
use crate::auth::Tenancy;
use crate::bus::Bus;
use crate::limits::{Seats, Throttle};
pub use connections::serve;
use problem::ApiError;

type Answer<T> = Result<Json<T>, ApiError>;

pub struct App {
    bus: Arc<Bus>,
    tenancy: Tenancy,
    public_url: Option<String>,
    limits: Limits,
    tenants: Throttle<OrgId>,
    strangers: Throttle<IpAddr>,
    streams: Seats,
}

impl App {
    pub fn new(bus: Arc<Bus>, tenancy: Tenancy, public_url: Option<String>, limits: Limits) -> Arc<Self> {
        let (tenants, strangers, streams) = (Throttle::new(), Throttle::new(), Seats::default());
        Arc::new(Self { bus, tenancy, public_url, limits, tenants, strangers, streams })
    }
}
