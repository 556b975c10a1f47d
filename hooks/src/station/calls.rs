//! Answers the command line.

use std::path::{Path, PathBuf};
use std::time::Duration;

use datum_checkout::{Location, MAX_FILE_BYTES, Mode, read_text, resolve};
use datum_client::Ticket;
use datum_core::{Change, Claim, Command, Decision, Waiver, limits};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::draft::Draft;
use super::publish::Scan;
use super::subject::changes_named;
use super::visit::Visit;
use super::{Station, lock};
use crate::api::{BusAccess, Call, Context, Explained, Explanation, Failure, News, Outcome, Overview, Reported};

/// The conversation, and the agent, of a person who types commands.
pub(super) const TERMINAL: &str = "terminal";
const BUS_WAIT: Duration = Duration::from_secs(5);

type Json = Box<RawValue>;

impl Station {
    pub(super) fn call(&self, context: &Context, call: Call) -> Result<Json, Failure> {
        let location = Location::find(&context.cwd).ok_or_else(|| {
            Failure::new(format!("{} is not in a git repository", context.cwd.display()))
                .with_hint("run this in a checkout, or make one with `git init`")
        })?;
        if matches!(call, Call::Join | Call::Leave) {
            let clone = self.clone_at(&location);
            let mut clone = lock(&clone);
            clone.edit().left = matches!(call, Call::Leave);
            clone.save()?;
        }
        let id = context.conversation.clone().filter(|id| !id.is_empty()).unwrap_or_else(|| TERMINAL.to_owned());
        let conversation = self.conversation(&id);
        let mut conversation = lock(&conversation);
        let answer = self.at_site(&location, context.bus_url.as_deref(), Scan::Everything, |site| {
            self.answer(Caller { visit: Visit::new(site, &mut conversation, ""), cwd: &context.cwd }, call)
        });
        conversation.memory.save()?;
        answer
    }

    fn answer(&self, mut caller: Caller, call: Call) -> Result<Json, Failure> {
        let only_reads = matches!(call, Call::Overview | Call::Bus | Call::Why { .. } | Call::Leave);
        if caller.visit.site.has_left() && !only_reads {
            return Err(Failure::new("you have left Datum in this clone").with_hint("run `datum init` to come back"));
        }
        let link = caller.visit.site.link.clone();
        let is_synced = link.catch_up(BUS_WAIT);
        caller.visit.look_again();
        let endpoint = || self.solo.locate(&link.url());
        match call {
            Call::Join | Call::Overview => {
                let url = endpoint().map_or_else(|_| link.url().origin().ascii_serialization(), |found| found.url);
                json(caller.overview(url))
            }
            Call::Bus if is_synced => json(BusAccess { endpoint: endpoint()?, workspace: link.workspace.clone() }),
            Call::Bus => Err(caller.bus_away()),
            Call::Leave => {
                let ticket = caller.visit.site.release_all()?;
                json(caller.reported(ticket, ()))
            }
            Call::Claim(claim) => caller.claim(claim),
            Call::Release => {
                let ticket = caller.visit.report(Command::ReleaseClaim { session: caller.visit.session.clone() })?;
                json(caller.reported(Some(ticket), ()))
            }
            Call::Sync => caller.sync(is_synced),
            Call::Decide { text, why } => {
                let decision = Decision { text, why, branch: caller.visit.holder.branch().map(str::to_owned) };
                let ticket = caller.visit.report(Command::RecordDecision { decision })?;
                let Reported { delivered, .. } = caller.reported(Some(ticket), ());
                json(Reported { delivered, result: link.replica.view().version })
            }
            Call::Waive { member, files, why } => caller.waive(&member, &files, &why),
            Call::Withdraw { subject, why, as_admin } if is_synced => json(caller.withdraw(&subject, why, as_admin)?),
            Call::Withdraw { .. } => Err(caller.bus_away()),
            Call::Pause { duration, why } => caller.pause(duration, why),
            Call::Resume => {
                let ticket = caller.visit.report(Command::ResumeFence { clone: caller.visit.site.clone_id.clone() })?;
                json(caller.reported(Some(ticket), caller.visit.is_paused()))
            }
            Call::Why { path, text } => json(caller.why(&path, text)?),
        }
    }
}

struct Caller<'a> {
    visit: Visit<'a>,
    cwd: &'a Path,
}

impl Caller<'_> {
    fn overview(&self, bus_url: String) -> Overview {
        let Visit { site, view, .. } = &self.visit;
        Overview {
            workspace: site.link.workspace.clone(),
            root: site.root().to_owned(),
            author: site.checkout.author.clone(),
            holder: self.visit.holder.clone(),
            session: self.visit.session.clone(),
            synced_version: self.synced_version(),
            mode: site.checkout.settings.mode,
            pause: view.pause(&site.clone_id, self.visit.now).cloned(),
            left: site.has_left(),
            link: site.link.replica.link(),
            surface: site.checkout.surface().clone(),
            changes: site.checkout.change_set.changes.clone(),
            problems: site.problems(),
            state: view.clone(),
            bus_url,
        }
    }

    fn claim(&mut self, added: Claim) -> Result<Json, Failure> {
        let session = self.visit.session.clone();
        let mut claim = self.visit.view.sessions.get(&session).map(|live| live.claim.clone()).unwrap_or_default();
        claim.task = added.task.or(claim.task);
        for file in &added.files {
            let path = self.path_of(file.as_ref())?;
            claim.files.push(if path.is_empty() { "**".to_owned() } else { path });
        }
        claim.contracts.extend(added.contracts);
        claim.files.sort();
        claim.files.dedup();
        claim.contracts.sort();
        claim.contracts.dedup();
        let command = Command::DeclareClaim { session: session.clone(), claim };
        command.validate().map_err(Failure::new)?;
        self.visit.join(if self.visit.conversation.id == TERMINAL { TERMINAL } else { "agent" })?;
        let ticket = self.visit.report(command)?;
        self.visit.look_again();
        let live = self.visit.view.sessions.get(&session).ok_or_else(|| Failure::new("the session has just ended"))?;
        json(self.reported(Some(ticket), live))
    }

    fn sync(&mut self, is_synced: bool) -> Result<Json, Failure> {
        let news = News::since(&self.visit.view, self.synced_version());
        let Visit { conversation, site, session, .. } = &mut self.visit;
        conversation.workplace(site.root()).synced_version = news.to_version;
        news.changes.iter().filter(|tracked| tracked.is_live()).for_each(|tracked| conversation.hear(&tracked.id));
        let command = Command::RecordSync { session: session.clone(), version: news.to_version };
        let ticket = site.link.report_news(&site.checkout.author, command)?;
        let reported = self.reported(ticket, news);
        json(Reported { delivered: reported.delivered && is_synced, ..reported })
    }

    fn waive(&self, member: &str, files: &[PathBuf], why: &str) -> Result<Json, Failure> {
        let files = files.iter().map(|file| self.file_named(file)).collect::<Result<Vec<_>, _>>()?;
        if files.is_empty() {
            return Err(Failure::new("a waiver needs at least one file"));
        }
        let changes = changes_named(&self.visit.view, member)?;
        let mut ticket = None;
        for tracked in &changes {
            let (change, holder) = (tracked.id.key.clone(), self.visit.holder.clone());
            let waiver = Waiver { change, holder, files: files.clone(), why: why.to_owned() };
            ticket = Some(self.visit.report(Command::GrantWaiver { waiver })?);
        }
        json(self.reported(ticket, changes.iter().map(|tracked| &tracked.change).collect::<Vec<_>>()))
    }

    fn withdraw(&self, subject: &str, why: Option<String>, as_admin: bool) -> Result<Vec<Change>, Failure> {
        let Visit { site, view, .. } = &self.visit;
        let mut changes = changes_named(view, subject)?;
        let may_withdraw = |it: &datum_core::TrackedChange| {
            !it.is_landed() && (as_admin || it.author.is_same_person(&site.checkout.author))
        };
        // If none may be withdrawn, the bus says why.
        if changes.iter().any(|tracked| may_withdraw(tracked)) {
            changes.retain(|tracked| may_withdraw(tracked));
        }
        for tracked in &changes {
            let command = Command::WithdrawChange { change: tracked.id.key.clone(), why: why.clone(), as_admin };
            let receipt = site.link.replica.request(&site.checkout.author, command, BUS_WAIT).map_err(Failure::new)?;
            match receipt.refusal {
                None => {}
                Some(refusal @ datum_core::Refusal::Forbidden(_)) if !as_admin => {
                    return Err(Failure::new(refusal).with_hint("an admin adds --force"));
                }
                Some(refusal) => return Err(Failure::new(refusal)),
            }
        }
        Ok(changes.iter().map(|tracked| tracked.change.clone()).collect())
    }

    fn pause(&mut self, duration: Duration, why: String) -> Result<Json, Failure> {
        if duration.is_zero() || duration > limits::LONGEST_PAUSE {
            let days = limits::LONGEST_PAUSE.as_secs() / 86_400;
            return Err(Failure::new(format!("a pause lasts more than no time and at most {days} days")));
        }
        let (clone, until) = (self.visit.site.clone_id.clone(), self.visit.now + duration);
        let pause = datum_core::Pause { by: self.visit.site.checkout.author.clone(), until, why: why.clone() };
        let ticket = self.visit.report(Command::PauseFence { clone, until, why })?;
        json(self.reported(Some(ticket), pause))
    }

    fn why(&mut self, file: &Path, text: Option<String>) -> Result<Explanation, Failure> {
        let path = self.file_named(file)?;
        let text = match text {
            Some(text) if text.len() > MAX_FILE_BYTES => return Err(Failure::of_file(file, datum_checkout::FileError::TooLarge)),
            Some(text) => text,
            None => read_text(&self.visit.site.root().join(&path))
                .map_err(|error| Failure::of_file(file, error))?
                .ok_or_else(|| Failure::of_file(file, "there is no such file"))?,
        };
        let visit = &mut self.visit;
        let draft = Draft::between(file, String::new(), text);
        let (sight, preview) = (visit.site.sight(&visit.view), visit.site.checkout.preview(&path, &draft.after));
        let off = if visit.site.has_left() {
            Some("you have left Datum in this clone, so nothing is stopped")
        } else if visit.is_paused() {
            Some("the fence is paused, so nothing is stopped")
        } else {
            (visit.site.checkout.settings.mode == Mode::Shadow).then_some("shadow mode records it and stops nothing")
        };
        let findings = sight.finder.uses(&path, &draft.after).into_iter().map(|found| {
            let change = sight.tracked[found.change].clone();
            let (outcome, step) = visit.judge(&change, &path, &found, preview.as_ref());
            let steps = step.into_iter().chain(off.filter(|_| outcome == Outcome::Deny)).map(str::to_owned);
            let evidence = found.evidence.into_iter().chain(steps).collect();
            Explained { line: found.line, name: found.name, verdict: found.verdict, change, outcome, evidence }
        });
        let findings = findings.collect();
        Ok(Explanation { path, live_changes: sight.tracked.len(), findings })
    }

    fn synced_version(&self) -> u64 {
        let place = self.visit.conversation.memory.places.get(self.visit.site.root());
        place.map_or(0, |place| place.synced_version).min(self.visit.view.version)
    }

    /// From the checkout's root, for a path as the caller typed it.
    fn path_of(&self, typed: &Path) -> Result<String, Failure> {
        let resolved = resolve(&self.cwd.join(typed));
        let path = self.visit.site.checkout.location.relative(&resolved);
        path.map(str::to_owned).ok_or_else(|| Failure::of_file(typed, "it is outside this checkout"))
    }

    fn file_named(&self, typed: &Path) -> Result<String, Failure> {
        if self.cwd.join(typed).is_dir() {
            return Err(Failure::of_file(typed, "it is a folder").with_hint("name the files in it"));
        }
        self.path_of(typed)
    }

    fn reported<T>(&self, ticket: Option<Ticket>, result: T) -> Reported<T> {
        let replica = &self.visit.site.link.replica;
        Reported { delivered: ticket.is_none_or(|ticket| replica.wait_acknowledged(&ticket, BUS_WAIT)), result }
    }

    fn bus_away(&self) -> Failure {
        let problem = self.visit.site.link.replica.link().problem;
        Failure::new(format!("this needs the bus: {}", problem.as_deref().unwrap_or("it does not answer")))
            .with_hint("run `datum doctor`")
    }
}

fn json(answer: impl Serialize) -> Result<Json, Failure> {
    to_raw_value(&answer).map_err(Failure::new)
}
