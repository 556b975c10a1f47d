use std::io::{self, IsTerminal};

use datum_checkout::{DEFAULT_BUS_URL, Git, parse_bus_url};
use datum_client::{BrowserSignIn, Client, ClientError, Endpoint, Login, SignInError, TokenKind, split_invite_link};
use datum_core::OrgId;
use datum_core::api::SignedIn;
use datum_hooks::logins::{Credential, Logins, bus_name};
use datum_hooks::text::clean;
use serde_json::json;
use tokio::runtime::Runtime;

use crate::account::{self, named_bus};
use crate::app::App;
use crate::error::CliError;

#[derive(clap::Args)]
#[command(after_help = "With no link or token, it signs you in through a browser on this machine, if the bus has an \
    identity provider.\n\n\
    A login gives this machine two tokens: one for its agents, and one for you to administer with. \
    Neither is ever sent to another URL. In containers and CI, set DATUM_TOKEN and DATUM_BUS_URL instead.\n\n\
    Examples:\n  datum login https://datum.example.com/join/CODE\n  \
    datum login --bus-url https://datum.example.com --org acme")]
pub struct Args {
    /// A link from `datum invite`
    link: Option<String>,
    /// Log in with a token, or with `-` one from standard input
    #[arg(long, conflicts_with = "link")]
    token: Option<String>,
    /// Your email, if the invite names none. By default it is git's
    #[arg(long, requires = "link")]
    email: Option<String>,
    /// The organisation to sign in to: the first time, and whenever you are in several
    #[arg(long, conflicts_with_all = ["link", "token"])]
    org: Option<OrgId>,
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    let (runtime, logins) = (account::runtime()?, Logins::new(app.home.clone()));
    // Before anything is used up, since an invite works only once.
    logins.check_writable()?;
    let mut offers = Vec::new();
    let (bus, login) = match (args.link, args.token) {
        (Some(link), _) => redeem(&link, args.email, app, &runtime)?,
        (None, Some(token)) => {
            let unnamed = || CliError::hinted("no bus is named", "add --bus-url URL, or run this in a checkout");
            let bus = named_bus(app)?.ok_or_else(unnamed)?;
            let login = exchange(&bus, read_token(token)?, &runtime)?;
            (bus, login)
        }
        (None, None) => {
            let bus = named_bus(app)?.ok_or_else(|| needs_a_link("; to sign in with a browser, add --bus-url URL"))?;
            let signed_in = runtime.block_on(sign_in(&bus, args.org))?;
            offers = signed_in.offers;
            (bus, signed_in.login)
        }
    };
    let identity = runtime.block_on(datum_client::whoami(&bus, &login.agent.token));
    let earlier = logins.load(&bus, TokenKind::Agent);
    let replaced = earlier.as_ref().filter(|it| it.org != login.org || it.subject.email != login.email.as_str());
    if replaced.is_some() {
        // The new login is already made, so it is stored whatever becomes of the old one.
        let _ = app.control().depart(&bus);
    }
    if let Some(client) = earlier.as_ref().and_then(|earlier| Client::new(earlier.endpoint()).ok()) {
        let _ = runtime.block_on(client.logout());
    }
    logins.store(&bus, &login, identity.map_or(true, |identity| identity.renewable))?;
    // A new station, so that it also takes on the proxy and certificate settings that worked here.
    let control = app.control();
    if control.down()? {
        control.up()?;
    }

    let Login { org, email, name, role, .. } = &login;
    let mut lines = vec![clean(&format!("Logged in to {bus} as {name} <{email}>, {role} of {org}."))];
    if let Some(Credential { org: old, .. }) = replaced.filter(|earlier| earlier.org != *org) {
        lines.push(format!("This replaces the login to {old}. Its clones send nothing until `datum init` moves them."));
    }
    for org in &offers {
        lines.push(format!("{org} has added or invited your email. If you know them, run `datum login --org {org}`."));
    }
    if named_bus(app).ok().flatten().is_some_and(|named| named != bus) {
        lines.push(format!("This checkout uses another bus. `datum init --bus-url {bus}` moves it to this one."));
    }
    if bus.starts_with("http://") && !account::is_loopback(&bus) {
        lines.push(
            "warning: the bus does not use https, so whoever can read the network can read your token".to_owned(),
        );
    }
    let administers = logins.load(&bus, TokenKind::Person).is_some();
    let result = json!({
        "url": bus, "org": org, "email": email, "name": name, "role": role, "person": administers,
        "offers": offers,
    });
    app.print_as(&result, lines.join("\n"))
}

async fn sign_in(bus: &str, org: Option<OrgId>) -> Result<SignedIn, CliError> {
    let sign_in = BrowserSignIn::start(bus).await.map_err(|error| match error {
        SignInError::Client(error) if error.status() == Some(404) => needs_a_link(""),
        // A solo bus whose station is not running.
        SignInError::Client(ClientError::Unreachable { .. }) if bus == DEFAULT_BUS_URL => needs_a_link(""),
        error => explain(error),
    })?;
    let url = sign_in.url().to_owned();
    eprintln!("On a remote shell, use a link from `datum invite` instead. Open this in a browser on this machine:");
    eprintln!("\n  {url}\n");
    if io::stderr().is_terminal() {
        // A text browser returns only when it is closed. If there is none, the printed URL serves.
        std::thread::spawn(move || webbrowser::open(&url));
    }
    sign_in.finish(org, &account::machine_name()).await.map_err(explain)
}

fn explain(error: SignInError) -> CliError {
    match error {
        SignInError::Client(ClientError::Problem(problem)) if problem.status == 409 => {
            CliError::hinted(problem.detail, "run `datum login --org NAME`, with one that you know")
        }
        SignInError::Client(error) => error.into(),
        SignInError::OtherBus(_) => CliError::hinted(error, "if that is your team's bus, name it with --bus-url"),
        SignInError::TimedOut => CliError::hinted(error, "with no browser here, use a link from `datum invite`"),
        SignInError::Listen(_) | SignInError::Declined(_) => CliError::new(error),
    }
}

fn needs_a_link(alternative: &str) -> CliError {
    let hint = "a member makes a link with `datum invite`, also for themselves on another machine";
    CliError::hinted("a login needs an invite's link, or --token", format!("{hint}{alternative}"))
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
    let identity = runtime.block_on(datum_client::whoami(bus, &token)).map_err(|error| match error.status() {
        Some(401) => CliError::hinted(error, "get a new token; `datum admin token` needs the nodes' signing keys"),
        _ => error.into(),
    });
    let org = identity?.org;
    let client = Client::new(Endpoint { url: bus.to_owned(), org, token })?;
    Ok(runtime.block_on(client.login(&account::machine_name()))?)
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
