use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;
use std::{fmt, io};

use datum_core::OrgId;
use datum_core::api::JOIN_PATH;
use datum_hooks::solo::Lease;
use datum_server::{Limits, Server, SignInOptions, SoloOptions, TeamOptions};
use serde::Serialize;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use super::admin::database::Database;
use super::admin::options::parse_span;
use super::admin::quotas::{self, Setting};
use crate::account::machine_name;
use crate::app::App;
use crate::bus::{self, LogFormat};
use crate::error::CliError;
use crate::signals::stop_requested;

#[derive(clap::Args)]
#[command(
    after_help = "With no database URL it takes over this home's solo log. The station follows it, and takes the \
    log back when it ends. DATUM_LOG sets what is logged: error, warn, info or debug.\n\n\
    Examples:\n  datum serve --public\n  \
    datum serve --database-url postgres://datum@db/datum --public-url https://datum.example.com"
)]
pub struct Args {
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = parse_host)]
    host: IpAddr,
    /// The port to listen on; 0 picks a free one
    #[arg(long, default_value_t = 4317)]
    port: u16,
    /// Listen on all interfaces. Tokens are still required
    #[arg(long, conflicts_with = "host")]
    public: bool,
    /// Open this home's log to a team, as the organisation `local`. --public-url implies it, and so does listening
    /// beyond this machine
    #[arg(long)]
    team: bool,
    /// How diagnostics are written to standard error
    #[arg(long, value_name = "FORMAT", default_value = "text", env = "DATUM_LOG_FORMAT", hide_env_values = true)]
    log_format: LogFormat,
    #[command(flatten, next_help_heading = "A team's server")]
    database: Database,
    /// A direct URL for LISTEN, if the database's leads to PgBouncer; or `off`, to rely on polling
    #[arg(long, value_name = "URL", requires = "url", env = "DATUM_LISTEN_URL", hide_env_values = true)]
    listen_url: Option<String>,
    /// Where people reach the server. Invite links start with it
    #[arg(long, value_name = "URL", env = "DATUM_PUBLIC_URL", hide_env_values = true)]
    public_url: Option<String>,
    #[command(flatten)]
    limits: Option<LimitArgs>,
    #[command(flatten, next_help_heading = "Signing in")]
    sign_in: SignInArgs,
}

#[derive(clap::Args)]
struct SignInArgs {
    /// An OpenID Connect provider for `datum login`. Register PUBLIC_URL/sign-in/callback with it
    #[arg(long, value_name = "URL", requires_all = ["oidc_client_id", "public_url"])]
    #[arg(env = "DATUM_OIDC_ISSUER", hide_env_values = true)]
    oidc_issuer: Option<String>,
    /// The server's client id at the provider. Its secret is read from DATUM_OIDC_CLIENT_SECRET
    #[arg(long, value_name = "ID", requires = "oidc_issuer", env = "DATUM_OIDC_CLIENT_ID", hide_env_values = true)]
    oidc_client_id: Option<String>,
    /// Give anyone who signs in and is in no organisation one of their own
    #[arg(long, requires = "oidc_issuer")]
    open_signup: bool,
}

#[derive(clap::Args, Default)]
struct LimitArgs {
    /// Each organisation's default quota of members, workspaces, tokens, rate or streams: a number, or `off`. Repeat
    /// it, or use commas, for more
    #[arg(long, value_name = "NAME=LIMIT", value_delimiter = ',', env = "DATUM_QUOTAS", hide_env_values = true)]
    #[arg(value_parser = |text: &str| Setting::parse(text, "off"))]
    quota: Vec<Setting>,
    /// Requests a second from one address on the routes that need no token, by default 30; 0 for no limit
    #[arg(long, value_name = "COUNT", env = "DATUM_ANONYMOUS_RATE", hide_env_values = true)]
    anonymous_rate: Option<u32>,
    /// How long a slow client is waited for, by default 30s
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    #[arg(env = "DATUM_CLIENT_TIMEOUT", hide_env_values = true)]
    client_timeout: Option<Duration>,
    /// How long a request may wait for its answer to start, by default 55s
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    #[arg(env = "DATUM_REQUEST_TIMEOUT", hide_env_values = true)]
    request_timeout: Option<Duration>,
}

enum Mode {
    Solo(Lease),
    /// The home's log, opened to a team.
    Shared(Lease, TeamOptions),
    Team(TeamOptions),
}

/// What is printed once the server listens.
#[derive(Serialize)]
struct Banner {
    url: String,
    /// The home's log, if that is what it serves.
    log: Option<String>,
    team: bool,
    /// Makes whoever uses it the owner of the home's log, while it has none.
    owner_link: Option<String>,
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    bus::log_to_stderr_as(args.log_format);
    let wanted = SocketAddr::new(if args.public { Ipv4Addr::UNSPECIFIED.into() } else { args.host }, args.port);
    // Before binding, since the station may hold the port.
    let mode = args.mode(wanted, app)?;
    Runtime::new()?.block_on(async {
        let mut stop = Box::pin(stop_requested()?);
        let listener = TcpListener::bind(wanted).await.map_err(|cause| cannot_listen(wanted, &cause))?;
        let (server, banner) = tokio::select! {
            opened = mode.open(listener.local_addr()?) => opened?,
            () = &mut stop => return Ok(()),
        };
        app.print(&banner)?;
        let stop = async {
            stop.await;
            tracing::info!("stopping once the requests in flight are answered");
        };
        Ok(server.serve(listener, stop).await?)
    })
}

impl Args {
    fn mode(&self, address: SocketAddr, app: &App) -> Result<Mode, CliError> {
        if let Some(url) = &self.database.url {
            return Ok(Mode::Team(self.team_options(url.clone())?));
        }
        let is_shared = self.team || self.public_url.is_some() || !address.ip().is_loopback();
        if !is_shared && self.limits.is_some() {
            return Err(CliError::hinted("a solo bus has no quotas or limits", "add --team or --database-url"));
        }
        let lease = Lease::take_over(&app.home)?;
        if !is_shared {
            return Ok(Mode::Solo(lease));
        }
        let options = self.team_options(format!("sqlite:{}", lease.log.display()))?;
        let solo_token = Some(lease.token.clone());
        Ok(Mode::Shared(lease, TeamOptions { solo_token, ..options }))
    }

    fn team_options(&self, database_url: String) -> Result<TeamOptions, CliError> {
        Ok(TeamOptions {
            listen_url: self.listen_url.clone(),
            signing_keys: self.database.signing_keys()?,
            public_url: self.public_url.clone(),
            limits: self.limits.as_ref().map(LimitArgs::resolve).unwrap_or_default(),
            sign_in: self.sign_in.resolve()?,
            ..TeamOptions::new(database_url)
        })
    }
}

impl SignInArgs {
    fn resolve(&self) -> Result<Option<SignInOptions>, CliError> {
        let Some((issuer, client_id)) = self.oidc_issuer.clone().zip(self.oidc_client_id.clone()) else {
            return Ok(None);
        };
        let client_secret = std::env::var("DATUM_OIDC_CLIENT_SECRET")
            .map_err(|_| CliError::hinted("sign-in needs the client's secret", "set DATUM_OIDC_CLIENT_SECRET"))?;
        Ok(Some(SignInOptions { issuer, client_id, client_secret, open_signup: self.open_signup }))
    }
}

impl LimitArgs {
    fn resolve(&self) -> Limits {
        let usual = Limits::default();
        let anonymous_rate = self.anonymous_rate.or(usual.anonymous_requests_per_second);
        Limits {
            quotas: quotas::apply(&self.quota, usual.quotas),
            anonymous_requests_per_second: anonymous_rate.filter(|&rate| rate > 0),
            client_timeout: self.client_timeout.unwrap_or(usual.client_timeout),
            request_timeout: self.request_timeout.unwrap_or(usual.request_timeout),
        }
    }
}

impl Mode {
    async fn open(&self, address: SocketAddr) -> Result<(Server, Banner), CliError> {
        let server = match self {
            Self::Solo(lease) => Server::solo(SoloOptions { log: lease.log.clone(), token: lease.token.clone() }).await,
            Self::Shared(_, options) | Self::Team(options) => Server::team(options.clone()).await,
        }?;
        let team = !matches!(self, Self::Solo(_));
        let mut banner = Banner { url: format!("http://{address}"), log: None, team, owner_link: None };
        if let Self::Shared(_, options) = self {
            let base = options.public_url.clone().unwrap_or_else(|| url_for_others(address));
            let code = server.invite_founder(&OrgId::local()).await?;
            banner.owner_link = code.map(|code| format!("{}{JOIN_PATH}{code}", base.trim_end_matches('/')));
        }
        if let Self::Solo(lease) | Self::Shared(lease, _) = self {
            lease.announce(address)?;
            banner.log = Some(lease.log.display().to_string());
        }
        Ok((server, banner))
    }
}

impl fmt::Display for Banner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { url, log, team, owner_link } = self;
        let (log, audience) = (log.as_deref().unwrap_or("the database"), if *team { " to a team" } else { "" });
        writeln!(f, "Serving {log}{audience} at {url}. Ctrl-C stops it.")?;
        owner_link.iter().try_for_each(|link| {
            writeln!(f, "\nThe team has no owner yet. To become it, run this within a day:\n\n  datum login {link}\n")?;
            writeln!(
                f,
                "Then `datum init --bus-url URL` shares a repository, and `datum invite` brings in the others."
            )?;
            writeln!(f, "If they reach this machine by another name, start again with --public-url.")
        })
    }
}

/// Nobody can connect to the address of all interfaces, so the machine's name stands in for it.
fn url_for_others(address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        format!("http://{}:{}", machine_name(), address.port())
    } else {
        format!("http://{address}")
    }
}

fn cannot_listen(address: SocketAddr, cause: &io::Error) -> CliError {
    let hint = match cause.kind() {
        io::ErrorKind::AddrNotAvailable => "--host must be an address of this machine",
        _ => "choose another with --port, or let `--port 0` pick a free one",
    };
    CliError::hinted(format!("cannot listen on {address}: {cause}"), hint)
}

fn parse_host(text: &str) -> Result<IpAddr, &'static str> {
    if text.eq_ignore_ascii_case("localhost") {
        return Ok(Ipv4Addr::LOCALHOST.into());
    }
    text.parse().map_err(|_| "use localhost or an IP address, such as 127.0.0.1 or ::1")
}
