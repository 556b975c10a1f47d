//! What the station does unasked: it renews tokens and leases, and forgets what is idle.

use std::sync::Mutex;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use datum_checkout::Location;

use super::scanning::{Patience, Scan};
use super::site::Site;
use super::{Station, lock};

const PERIOD: Duration = Duration::from_secs(30 * 60);
const IDLE_LIFE: Duration = Duration::from_secs(2 * 3600);

impl Station {
    /// `connections` gets a message whenever a replica has connected.
    pub(super) fn keep_up(&self, connections: &Receiver<()>) -> ! {
        loop {
            self.renew_holders();
            let renewed = self.keyring.renew();
            self.reconnect(|tenant| renewed.iter().any(|bus| tenant.is_login_to(bus)));
            self.republish_all();
            self.sites.evict(|site| site.as_ref().is_none_or(|site| site.is_idle(IDLE_LIFE)));
            self.conversations.evict(|conversation| conversation.used.elapsed() > IDLE_LIFE);
            self.forget_old_conversations();

            let next = Instant::now() + PERIOD;
            while connections.recv_timeout(next.saturating_duration_since(Instant::now())).is_ok() {
                connections.try_iter().for_each(drop);
                self.republish_all();
            }
        }
    }

    /// The bus may have lost what it was told, to a lapse or to a restored backup.
    fn republish_all(&self) {
        self.sites.all().iter().for_each(|slot| self.republish_at(slot));
    }

    pub(super) fn republish_at(&self, slot: &Mutex<Option<Site>>) {
        let place = lock(slot).as_ref().map(|site| (site.checkout.location.clone(), site.overrides.clone()));
        if let Some((location, overrides)) = place
            && Location::at(&location.root).as_ref() == Some(&location)
            && let Err(failure) = self.at_site(&location, &overrides, Scan::IfMoved, Patience::Endless, Site::republish)
        {
            tracing::warn!("{}: {failure}", location.root.display());
        }
    }
}
