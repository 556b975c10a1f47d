//! Which organisation a sign-in leads to. The storage's index says where to look, and each stream has the last word.

use std::sync::Arc;

use datum_core::api::{Login, SignedIn};
use datum_core::org::{Directive, Email, Entrance, Org, OrgCommand, Person, Request, SignIn};
use datum_core::{Author, CommandId, OrgId, Refusal};

use crate::bus::Order;
use crate::now;
use crate::team::{Team, TeamError, login_ids, stream_of};

/// Strangers can add one email to any number of organisations, and each costs a load.
const OFFERS_READ: usize = 20;

pub struct Arrival<'a> {
    pub team: &'a Team,
    pub person: Person,
    pub label: String,
    pub command: CommandId,
}

impl Arrival<'_> {
    pub async fn admit(&self, chosen: Option<OrgId>, open_signup: bool) -> Result<SignedIn, TeamError> {
        let email = &self.person.email;
        let (login, offers) = match (chosen, self.linked().await?.as_slice()) {
            (Some(org), _) => (self.enter_chosen(&org).await?, Vec::new()),
            (None, [only]) => (self.enter(only, Entrance::Linked).await?, Vec::new()),
            (None, []) if open_signup => {
                let offers = self.offers().await?;
                (self.enter(&self.own_org().await?, Entrance::SignUp).await?, offers)
            }
            (None, []) => {
                let offers = self.offers().await?;
                if offers.is_empty() {
                    let why = format!("{email} is in no organisation here; ask an admin of yours for an invite");
                    return Err(Refusal::Forbidden(why).into());
                }
                return Err(choose(&format!("{email} was added or invited by"), &offers));
            }
            (None, several) => return Err(choose(&format!("{email} is a member of"), several)),
        };
        Ok(SignedIn { login, offers })
    }

    /// A wrong guess writes nothing, and learns nothing of which organisations exist.
    async fn enter_chosen(&self, org: &OrgId) -> Result<Login, TeamError> {
        let state = self.state(org).await?;
        if !self.is_linked(&state) {
            state.role_offered(&self.person, now())?;
        }
        self.enter(org, Entrance::Chosen).await
    }

    async fn enter(&self, org: &OrgId, entrance: Entrance) -> Result<Login, TeamError> {
        let Self { team, person, label, command } = self;
        // First, so that no crash leaves a link that cannot be found.
        team.orgs.storage.claim_identity(&identity_key("member", &person.sign_in), org).await?;
        let (stream, ids) = (team.orgs.stream(&stream_of(org)).await?, login_ids());
        let author = Author { name: person.name.clone(), email: person.email.to_string() };
        let directive = Directive::SignIn { person: person.clone(), entrance, ids: ids.clone(), label: label.clone() };
        let order = OrgCommand::Directive { directive, default_quotas: team.default_quotas };
        let mut receipts = team.orgs.submit(stream.clone(), vec![Order::new(command.clone(), author, order)]).await?;
        if let Some(refusal) = receipts.pop().and_then(|receipt| receipt.refusal) {
            return Err(refusal.into());
        }
        if !stream.state().tokens.contains_key(&ids.agent) {
            return Err(Refusal::Forbidden("this sign-in has been used; run `datum login` again".to_owned()).into());
        }
        team.hand_over(&stream, &ids).await
    }

    async fn linked(&self) -> Result<Vec<OrgId>, TeamError> {
        let mut linked = Vec::new();
        for org in self.team.orgs.storage.identities(&identity_key("member", &self.person.sign_in)).await? {
            if self.is_linked(&*self.state(&org).await?) {
                linked.push(org);
            }
        }
        Ok(linked)
    }

    async fn offers(&self) -> Result<Vec<OrgId>, TeamError> {
        let mut offers = Vec::new();
        let noted = self.team.orgs.storage.identities(&email_key(&self.person.email)).await?;
        for org in noted.into_iter().take(OFFERS_READ) {
            // One that cannot be read must not keep the person from signing up.
            if self.state(&org).await.is_ok_and(|state| state.role_offered(&self.person, now()).is_ok()) {
                offers.push(org);
            }
        }
        Ok(offers)
    }

    /// The one organisation that this identity may found, whether or not it has yet.
    async fn own_org(&self) -> Result<OrgId, TeamError> {
        let (storage, key) = (&self.team.orgs.storage, identity_key("founder", &self.person.sign_in));
        if let Some(org) = storage.identities(&key).await?.pop() {
            return self.state(&org).await.map(|_| org);
        }
        for org in self.person.org_ids() {
            let state = self.state(&org).await?;
            if state.created_at.is_none() || self.is_linked(&state) {
                storage.claim_identity(&key, &org).await?;
                return Ok(org);
            }
        }
        Err(Refusal::Conflict("the ids for your organisation are taken; ask the bus's operator".to_owned()).into())
    }

    /// Empty if there is no such organisation.
    async fn state(&self, org: &OrgId) -> Result<Arc<Org>, TeamError> {
        Ok(self.team.orgs.fresh_stream(&stream_of(org)).await?.map(|stream| stream.state()).unwrap_or_default())
    }

    fn is_linked(&self, org: &Org) -> bool {
        org.member_signing_in(&self.person.sign_in).is_some()
    }
}

impl Team {
    /// Lets a sign-in mention `org` to the owner of `email`. If this fails, naming the organisation still works.
    pub(in crate::team) async fn note_offer(&self, email: &Email, org: &OrgId) {
        if let Err(error) = self.orgs.storage.claim_identity(&email_key(email), org).await {
            tracing::warn!(%error, %org, "cannot index an email for sign-in");
        }
    }
}

/// The email that `command` gives a place to, if it succeeds.
pub fn offered_email(command: &OrgCommand) -> Option<Email> {
    match command {
        OrgCommand::Request { request: Request::CreateInvite { invite, .. }, .. } => invite.email.clone(),
        OrgCommand::Request { request: Request::SetMember { email, .. }, .. }
        | OrgCommand::Directive {
            directive: Directive::Bootstrap { email, .. } | Directive::Redeem { email, .. },
            ..
        } => Some(email.clone()),
        _ => None,
    }
}

fn choose(lead: &str, orgs: &[OrgId]) -> TeamError {
    let orgs: Vec<_> = orgs.iter().map(OrgId::as_str).collect();
    Refusal::Conflict(format!("choose an organisation: {lead} {}", orgs.join(", "))).into()
}

fn identity_key(relation: &str, SignIn { issuer, subject }: &SignIn) -> String {
    format!("{relation}\0{issuer}\0{subject}")
}

fn email_key(email: &Email) -> String {
    format!("email\0{email}")
}
