//! Finds the solo bus, which usually means serving it.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use datum_client::{BusKind, Endpoint, probe};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use url::Url;

use super::lock;
use crate::Home;
use crate::api::Failure;
use crate::logins::bus_name;
use crate::solo::{self, Host, Hosting, Lease};

pub(super) struct SoloBus {
    home: Home,
    host: Host,
    runtime: Handle,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    hosted: Option<Hosted>,
    /// Until then the log is left for another process to take.
    yielded_until: Option<Instant>,
}

struct Hosted {
    endpoint: Endpoint,
    stop: oneshot::Sender<()>,
    task: JoinHandle<Result<(), String>>,
    _lease: Lease,
}

pub(super) fn needs_login(url: &Url) -> Failure {
    let bus = bus_name(url);
    Failure::new(format!(
        "this machine has no login for the team bus at {bus}, and sends it nothing until `datum login`"
    ))
}

impl SoloBus {
    pub fn new(home: Home, host: Host, runtime: Handle) -> Self {
        Self { home, host, runtime, state: Mutex::default() }
    }

    /// For a checkout whose bus is `url`, to which there is no login. It blocks.
    pub fn locate(&self, url: &Url) -> Result<Endpoint, Failure> {
        let address = solo::address(url).ok_or_else(|| needs_login(url))?;
        let mut state = lock(&self.state);
        // `datum serve` may share this home's log with a team, and is then a team bus to all but this home.
        let is_own = solo::served(&self.home).is_some_and(|endpoint| endpoint.url == format!("http://{address}"));
        // A port that can be bound has no team bus, which saves asking.
        let listener = TcpListener::bind(address).ok();
        if !is_own && listener.is_none() && self.runtime.block_on(probe(&bus_name(url))) == Some(BusKind::Team) {
            return Err(needs_login(url));
        }
        self.find_or_start(&mut state, listener)
    }

    /// For events that were meant for the solo log, at a URL that has since become a team's.
    pub fn locate_anywhere(&self) -> Result<Endpoint, Failure> {
        self.find_or_start(&mut lock(&self.state), None)
    }

    fn find_or_start(&self, state: &mut State, listener: Option<TcpListener>) -> Result<Endpoint, Failure> {
        if let Some(failed) = state.hosted.take_if(|hosted| hosted.task.is_finished()) {
            return Err(Failure::new(format!("the solo bus stopped: {}", self.stop(failed).err().unwrap_or_default())));
        }
        if let Some(hosted) = &state.hosted {
            return Ok(hosted.endpoint.clone());
        }
        let moving = || Failure::new("the solo bus is moving to another process");
        if state.yielded_until.is_some_and(|until| Instant::now() < until) {
            return Err(moving());
        }
        match Lease::try_take(&self.home)? {
            Some(lease) => Ok(state.hosted.insert(self.start(lease, listener)?).endpoint.clone()),
            None => solo::served(&self.home).ok_or_else(moving),
        }
    }

    /// Stops serving the log, and leaves it alone for `time`.
    pub fn step_aside(&self, time: Duration) {
        let mut state = lock(&self.state);
        state.yielded_until = Some(Instant::now() + time);
        if let Some(Err(cause)) = state.hosted.take().map(|hosted| self.stop(hosted)) {
            tracing::warn!("the solo bus stopped: {cause}");
        }
    }

    pub fn resume(&self) {
        lock(&self.state).yielded_until = None;
    }

    /// Without a listener on the configured port, which something else has, any free one will do.
    fn start(&self, lease: Lease, listener: Option<TcpListener>) -> Result<Hosted, Failure> {
        let _inside = self.runtime.enter();
        let listen = || {
            let listener = listener.map_or_else(|| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)), Ok)?;
            listener.set_nonblocking(true)?;
            std::io::Result::Ok((listener.local_addr()?, tokio::net::TcpListener::from_std(listener)?))
        };
        let (address, listener) =
            listen().map_err(|error| Failure::new(format!("the solo bus has no port: {error}")))?;
        let endpoint = lease.record(address)?;
        let (stop, stopped) = oneshot::channel();
        let shutdown = Box::pin(async move { stopped.await.unwrap_or_default() });
        let hosting = Hosting { log: lease.log.clone(), token: lease.token.clone(), listener, shutdown };
        Ok(Hosted { endpoint, stop, task: self.runtime.spawn((self.host)(hosting)), _lease: lease })
    }

    /// Returns once the log is closed, and only then lets go of the lease.
    fn stop(&self, hosted: Hosted) -> Result<(), String> {
        let _ = hosted.stop.send(());
        self.runtime.block_on(hosted.task).map_err(|error| error.to_string())?
    }
}
