//! The bus that a person's commands go to, and the token that they go with.

use datum_checkout::{Location, Settings, parse_bus_url};
use datum_client::{Client, Endpoint, TokenKind};
use datum_hooks::logins::{Logins, Supplied, bus_name};
use datum_hooks::solo;
use tokio::runtime::{Builder, Runtime};

use crate::app::App;
use crate::error::CliError;

pub struct Account {
    pub client: Client,
    pub url: String,
    pub runtime: Runtime,
    token: String,
}

impl Account {
    /// With `DATUM_TOKEN`, else the person's login, else the token of a log that this home is serving.
    pub fn open(app: &App) -> Result<Self, CliError> {
        let runtime = runtime()?;
        let endpoint = endpoint(app, chosen_bus(app)?, &runtime)?;
        Ok(Self { url: endpoint.url.clone(), token: endpoint.token.clone(), client: Client::new(endpoint)?, runtime })
    }

    pub fn identity(&self) -> Result<datum_client::Identity, CliError> {
        Ok(self.runtime.block_on(datum_client::whoami(&self.url, &self.token))?)
    }
}

pub fn runtime() -> Result<Runtime, CliError> {
    Ok(Builder::new_current_thread().enable_all().build()?)
}

/// The bus that the options or this checkout name, if either does.
pub fn named_bus(app: &App) -> Result<Option<String>, CliError> {
    if let Some(url) = &app.bus_url {
        return Ok(Some(bus_name(&parse_bus_url(url).map_err(CliError::new)?)));
    }
    let checkout = Location::find(&app.context()?.cwd).filter(|location| Settings::exist(&location.root));
    let settings = checkout.map(|location| Settings::load(&location.root)).transpose().map_err(CliError::new)?;
    Ok(settings.map(|settings| bus_name(&settings.bus_url)))
}

/// Where none is named, the one that this user is logged in to.
pub fn chosen_bus(app: &App) -> Result<String, CliError> {
    if let Some(bus) = named_bus(app)? {
        return Ok(bus);
    }
    match Logins::new(app.home.clone()).buses().as_slice() {
        [] => Ok(datum_checkout::DEFAULT_BUS_URL.to_owned()),
        [only] => Ok(only.clone()),
        several => Err(CliError::hinted(
            "you are logged in to several buses",
            format!("add --bus-url: {}", several.join(", ")),
        )),
    }
}

/// Whether `url` is plain HTTP to this machine, as a solo bus's is.
pub fn is_loopback(url: &str) -> bool {
    parse_bus_url(url).is_ok_and(|url| solo::address(&url).is_some())
}

pub fn machine_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

pub fn not_logged_in(bus: &str) -> CliError {
    let hint = "run `datum login LINK` with a link from `datum invite`, or choose another bus with --bus-url";
    CliError::hinted(format!("you are not logged in to {bus}"), hint)
}

fn endpoint(app: &App, bus: String, runtime: &Runtime) -> Result<Endpoint, CliError> {
    if let Some(Supplied { token, .. }) = Supplied::from_env().filter(|supplied| supplied.bus == bus) {
        let org = runtime.block_on(datum_client::whoami(&bus, &token))?.org;
        return Ok(Endpoint { url: bus, org, token });
    }
    let logins = Logins::new(app.home.clone());
    // If it fails, the command itself meets the cause and names it.
    let _ = runtime.block_on(logins.renew_if_due(&bus, TokenKind::Person));
    if let Some(credential) = logins.load(&bus, TokenKind::Person).or_else(|| logins.load(&bus, TokenKind::Agent)) {
        return Ok(credential.endpoint());
    }
    solo::served(&app.home).filter(|_| is_loopback(&bus)).ok_or_else(|| not_logged_in(&bus))
}
