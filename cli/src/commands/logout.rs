use datum_client::{Client, TokenKind};
use datum_hooks::logins::Logins;
use serde_json::json;

use crate::account::{self, chosen_bus};
use crate::app::App;
use crate::error::CliError;

pub fn run(app: &App) -> Result<(), CliError> {
    let (bus, logins) = (chosen_bus(app)?, Logins::new(app.home.clone()));
    let credential = logins.load(&bus, TokenKind::Agent).ok_or_else(|| account::not_logged_in(&bus))?;
    app.control().depart(&bus)?;
    let revoked = account::runtime()?.block_on(Client::new(credential.endpoint())?.logout());
    logins.forget(&bus)?;
    app.control().reconnect();

    // A token that the bus refuses is as good as revoked.
    let failure = revoked.err().filter(|error| error.status() != Some(401));
    let remains = failure.as_ref().map(|error| {
        format!("\nwarning: the tokens are deleted here but not revoked ({error}). `datum admin tokens` lists them.")
    });
    let text = format!("Logged out of {bus}.{}", remains.unwrap_or_default());
    app.print_as(&json!({ "url": bus, "revoked": failure.is_none() }), text)
}
