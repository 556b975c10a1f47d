use std::time::Duration;

use datum_core::api::{Email, IssuedInvite, NewInvite, Role};

use super::admin::options::{parse_span, role_parser};
use super::admin::output::print_secret;
use crate::account::{Account, is_loopback};
use crate::app::App;
use crate::error::CliError;
use crate::render::utc;

#[derive(clap::Args)]
#[command(after_help = "Only the link goes to standard output. Admins can invite anyone; a member can invite their \
    own email, to log in on another machine.\n\n\
    Examples:\n  datum invite ben@example.com\n  datum invite --role viewer --expires 1h")]
pub struct Args {
    /// Whoever uses the link gets this email. Without it, they give their own
    email: Option<Email>,
    /// Their role, by default member. Someone who is a member already keeps theirs
    #[arg(long, value_parser = role_parser())]
    role: Option<Role>,
    /// How long the link works, by default 7d and at most 30d
    #[arg(long, value_name = "DURATION", value_parser = parse_span)]
    expires: Option<Duration>,
}

pub fn run(Args { email, role, expires }: Args, app: &App) -> Result<(), CliError> {
    let Account { client, runtime, .. } = Account::open(app)?;
    let wanted = NewInvite { role, email, expires_in_seconds: expires.map(|life| life.as_secs()) };
    let issued = runtime.block_on(client.invite(&wanted))?;
    let IssuedInvite { link, invite } = &issued;
    let guest = invite.email.as_ref().map_or("Whoever has this link", Email::as_str);
    let mut notes = vec![format!(
        "{guest} can join as {} with `datum login LINK`. It works once, until {}.",
        invite.role,
        utc(invite.expires_at)
    )];
    if is_loopback(link) {
        notes.push("The link works only on this machine. `datum serve --public-url` sets its address.".to_owned());
    }
    print_secret(app, &issued, link, &notes.join("\n"))
}
