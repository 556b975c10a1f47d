use datum_client::{Identity, TokenKind};
use datum_hooks::text::clean;
use serde_json::json;

use crate::account::Account;
use crate::app::App;
use crate::error::CliError;

pub fn run(app: &App) -> Result<(), CliError> {
    let account = Account::open(app)?;
    let identity = account.identity()?;
    let Identity { name, email, role, org, kind, workspace, .. } = &identity;
    let limits = [
        (*kind == TokenKind::Agent).then(|| ", with an agent's token".to_owned()),
        workspace.as_ref().map(|workspace| format!(", in {workspace} only")),
    ];
    let limits: String = limits.into_iter().flatten().collect();
    let text = clean(&format!("{name} <{email}>, {role} of {org} at {}{limits}.", account.url));
    let mut result = json!(identity);
    result["url"] = json!(account.url);
    app.print_as(&result, text)
}
