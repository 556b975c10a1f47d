//! How much a client may ask of a node.

use std::collections::HashMap;
use std::hash::Hash;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use datum_core::OrgId;
use datum_core::org::Quotas;
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use quick_cache::sync::Cache;

/// The least active beyond these start afresh, so that a flood of addresses cannot fill the memory.
const THROTTLED_KEYS: usize = 20_000;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For organisations whose operator has not set their own.
    pub quotas: Quotas,
    /// From one address, on the routes that need no token. The health checks are exempt.
    pub anonymous_requests_per_second: Option<u32>,
    /// For a request's headers, then for its body, and for a client to make room for more of an answer.
    pub client_timeout: Duration,
    /// From a request's headers to the start of its answer.
    pub request_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let quotas = Quotas {
            members: Some(2000),
            workspaces: Some(2000),
            tokens: Some(500),
            requests_per_second: Some(5000),
            streams: Some(10_000),
        };
        Self { quotas, anonymous_requests_per_second: Some(30), ..Self::off() }
    }
}

impl Limits {
    /// No default quota and no rate limit. The timeouts stay.
    pub fn off() -> Self {
        Self {
            quotas: Quotas::default(),
            anonymous_requests_per_second: None,
            client_timeout: Duration::from_secs(30),
            request_timeout: Duration::from_secs(55),
        }
    }
}

/// A rate limit for each key, with bursts of one second's worth.
pub struct Throttle<K>(Cache<K, Arc<Bucket>>);

struct Bucket {
    per_second: NonZeroU32,
    limiter: DefaultDirectRateLimiter,
}

impl<K: Eq + Hash + Clone> Throttle<K> {
    pub fn new() -> Self {
        Self(Cache::new(THROTTLED_KEYS))
    }

    /// Counts a request, or says how long to wait.
    pub fn admit(&self, key: &K, per_second: u32) -> Result<(), Duration> {
        let per_second = NonZeroU32::new(per_second).ok_or(Duration::from_mins(1))?;
        let bucket = self.0.get(key).filter(|bucket| bucket.per_second == per_second).unwrap_or_else(|| {
            let bucket = Arc::new(Bucket { per_second, limiter: RateLimiter::direct(Quota::per_second(per_second)) });
            self.0.insert(key.clone(), bucket.clone());
            bucket
        });
        bucket.limiter.check().map_err(|early| early.wait_time_from(bucket.limiter.clock().now()))
    }
}

/// Counts each organisation's open streams.
#[derive(Default)]
pub struct Seats(Mutex<HashMap<OrgId, Seat>>);

/// Taken for as long as it is held.
pub type Seat = Arc<()>;

impl Seats {
    pub fn take(&self, org: &OrgId, quota: u32) -> Option<Seat> {
        let mut seats = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let seat = seats.entry(org.clone()).or_default();
        let taken = Arc::strong_count(seat) - 1;
        (taken < quota as usize).then(|| seat.clone())
    }
}
