//! An organisation's events, as sentences.

use datum_core::Envelope;
use datum_core::org::{Ending, OrgEvent};
use datum_hooks::text::clean;
use serde::Deserialize;
use serde_json::Value;

use super::output::or_else;
use super::quotas;
use crate::render::utc;

/// What `--kind` accepts: one for each arm of [`describe`].
pub const ORG_EVENT_KINDS: [&str; 13] = [
    "org_created",
    "quotas_set",
    "member_added",
    "member_changed",
    "member_removed",
    "sign_in_linked",
    "invite_created",
    "invite_ended",
    "token_issued",
    "token_renewed",
    "token_ended",
    "workspace_created",
    "workspace_erased",
];

const UNREADABLE: &str = "did something that only a later release of datum can show";

pub fn with_summary(mut stored: Value) -> Value {
    let summary = match Envelope::<OrgEvent>::deserialize(&stored) {
        Ok(Envelope { author, event, .. }) => {
            // Members choose their own names. Only the bus and its operator have no email.
            let who = if author.email.is_empty() { author.name } else { author.email };
            clean(&format!("{who} {}", describe(&event)))
        }
        Err(_) => format!("someone {UNREADABLE}"),
    };
    if let Some(fields) = stored.as_object_mut() {
        fields.insert("summary".to_owned(), summary.into());
    }
    stored
}

/// What its author did.
fn describe(event: &OrgEvent) -> String {
    match event {
        OrgEvent::OrgCreated => "created the organisation".to_owned(),
        OrgEvent::QuotasSet { quotas } => format!("set the quotas to {}", quotas::brief(*quotas)),
        OrgEvent::MemberAdded { email, role, .. } => format!("added {email} as {role}"),
        OrgEvent::MemberChanged { email, name, role } => format!("changed {email} to {role}, named {name}"),
        OrgEvent::MemberRemoved { email } => format!("removed {email}"),
        OrgEvent::SignInLinked { email, sign_in } => format!("let {email} sign in through {}", sign_in.issuer),
        OrgEvent::InviteCreated { id, invite } => {
            format!("invited {} as {} ({id})", or_else(invite.email.as_ref(), "anyone with the link"), invite.role)
        }
        OrgEvent::InviteEnded { id, cause } => format!("{} {id}", ended(*cause)),
        OrgEvent::TokenIssued { id, token } => {
            format!("issued the {} token {id} to {}: \"{}\"", token.kind, token.email, token.label)
        }
        OrgEvent::TokenRenewed { id, expires_at } => format!("renewed {id} until {}", utc(*expires_at)),
        OrgEvent::TokenEnded { id, cause } => format!("{} {id}", ended(*cause)),
        OrgEvent::WorkspaceCreated { workspace } => format!("created the workspace {workspace}"),
        OrgEvent::WorkspaceErased { workspace } => format!("erased the workspace {workspace}"),
        OrgEvent::Unknown => UNREADABLE.to_owned(),
    }
}

fn ended(cause: Ending) -> &'static str {
    match cause {
        Ending::Redeemed => "redeemed",
        Ending::Revoked => "revoked",
        Ending::LoggedOut => "logged out of",
        Ending::Expired => "retired the expired",
    }
}
