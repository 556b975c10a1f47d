use std::io::{self, IsTerminal};

use datum_checkout::{Git, parse_bus_url};
use datum_client::{Client, Endpoint, Login, TokenKind, split_invite_link};
use datum_hooks::logins::{Logins, bus_name};
use datum_hooks::text::clean;
use serde_json::json;
use tokio::runtime::Runtime;

use crate::account::{self, named_bus};
use crate::app::App;
use crate::error::CliError;

#[derive(clap::Args)]
#[command(
    after_help = "A login gives this machine two tokens: one for its agents, and one for you to administer with. \
    Neither is ever sent to another URL. In containers and CI, set DATUM_TOKEN and DATUM_BUS_URL instead.\n\n\
    Example:\n  datum login https://datum.example.com/join/CODE"
)]
pub struct Args {
    /// A link from `datum invite`
    link: Option<String>,
    /// Log in with a token, or with `-` one from standard input
    #[arg(long, conflicts_with = "link")]
    token: Option<String>,
    /// Your email, if the invite names none. By default it is git's
    #[arg(long, requires = "link")]
    email: Option<String>,
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    let (runtime, logins) = (account::runtime()?, Logins::new(app.home.clone()));
    // Before anything is used up, since an invite works only once.
    logins.check_writable()?;
    let (bus, login) = match (args.link, args.token) {
        (Some(link), _) => redeem(&link, args.email, app, &runtime)?,
        (None, Some(token)) => {
            let unnamed = || CliError::hinted("no bus is named", "add --bus-url URL, or run this in a checkout");
            let bus = named_bus(app)?.ok_or_else(unnamed)?;
            let login = exchange(&bus, read_token(token)?, &runtime)?;
            (bus, login)
        }
        (None, None) => {
            let hint = "a member makes a link with `datum invite`, also for themselves on another machine";
            return Err(CliError::hinted("a login needs an invite's link, or --token", hint));
        }
    };
    let identity = runtime.block_on(datum_client::whoami(&bus, &login.agent.token));
    logins.store(&bus, &login, identity.map_or(true, |identity| identity.renewable))?;
    // A new station, so that it also takes on the proxy and certificate settings that worked here.
    let control = app.control();
    if control.down()? {
        control.up()?;
    }

    let Login { org, email, name, role, .. } = &login;
    let mut lines = vec![clean(&format!("Logged in to {bus} as {name} <{email}>, {role} of {org}."))];
    if named_bus(app).ok().flatten().is_some_and(|named| named != bus) {
        lines.push(format!("This checkout uses another bus. `datum init --bus-url {bus}` moves it to this one."));
    }
    if parse_bus_url(&bus).is_ok_and(|url| url.scheme() == "http" && datum_hooks::solo::address(&url).is_none()) {
        lines.push(
            "warning: the bus does not use https, so whoever can read the network can read your token".to_owned(),
        );
    }
    let administers = logins.load(&bus, TokenKind::Person).is_some();
    let result = json!({ "url": bus, "org": org, "email": email, "name": name, "role": role, "person": administers });
    app.print_as(&result, lines.join("\n"))
}

fn redeem(link: &str, email: Option<String>, app: &App, runtime: &Runtime) -> Result<(String, Login), CliError> {
    let not_a_link = || {
        CliError::hinted(
            "that is not an invite's link",
            "it looks like https://HOST/join/CODE; a token goes after --token",
        )
    };
    let (url, code) = split_invite_link(link).ok_or_else(not_a_link)?;
    let bus = bus_name(&parse_bus_url(url).map_err(CliError::new)?);
    let git = Git::new(&app.context()?.cwd);
    let setting = |key| git.text(&["config", key]).unwrap_or_default();
    let who = datum_core::Author { name: setting("user.name"), email: email.unwrap_or_else(|| setting("user.email")) };
    let login = runtime.block_on(datum_client::redeem(&bus, code, &who)).map_err(|error| match error.status() {
        Some(400 | 422) => CliError::hinted(error, "give your email with --email"),
        _ => error.into(),
    })?;
    Ok((bus, login))
}

fn exchange(bus: &str, token: String, runtime: &Runtime) -> Result<Login, CliError> {
    let org = runtime.block_on(datum_client::whoami(bus, &token))?.org;
    let client = Client::new(Endpoint { url: bus.to_owned(), org, token })?;
    Ok(runtime.block_on(client.login(&machine_name()))?)
}

fn read_token(mut token: String) -> Result<String, CliError> {
    if token == "-" {
        if io::stdin().is_terminal() {
            eprint!("Token: ");
        }
        token.clear();
        io::stdin().read_line(&mut token)?;
    }
    let token = token.trim_start_matches('\u{feff}').trim();
    if token.is_empty() || !token.chars().all(|c| c.is_ascii_graphic()) {
        return Err(CliError::new("that is not a token: a token is one word of letters, digits and punctuation"));
    }
    Ok(token.to_owned())
}

/// Tells this login from the person's others in a list of tokens.
fn machine_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}
