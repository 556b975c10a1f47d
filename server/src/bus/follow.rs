//! Feeds one reader. It pulls at its own pace, so a slow one holds nothing up and misses nothing.

use std::sync::Arc;

use datum_core::Projection;
use datum_core::api::EventQuery;
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::watch;

use super::HotStream;
use super::stream::Hot;
use crate::storage::StoredEvent;

pub enum Message {
    Event(StoredEvent),
    /// Everything up to this sequence number was sent, and a commit ends there.
    CaughtUp(u64),
}

struct Follower<P: Projection> {
    stream: Arc<HotStream<P>>,
    commits: watch::Receiver<Hot<P>>,
    sent: u64,
}

impl<P: Projection> HotStream<P> {
    /// Every event after `seq`, as it is committed. Ends if the stream does, or the log fails.
    pub fn follow(self: Arc<Self>, seq: u64) -> impl Stream<Item = Message> {
        let mut commits = self.hot.subscribe();
        commits.mark_changed();
        let follower = Follower { stream: self, commits, sent: seq };
        stream::unfold(follower, |mut follower| async { Some((stream::iter(follower.next().await?), follower)) })
            .flatten()
    }
}

impl<P: Projection> Follower<P> {
    async fn next(&mut self) -> Option<Vec<Message>> {
        self.commits.changed().await.ok()?;
        let (head, recent) = {
            let hot = self.commits.borrow_and_update();
            hot.ended.is_none().then(|| (hot.seq(), hot.events_after(self.sent)))?
        };
        let events = match recent {
            Some(events) => events,
            None => self.read_log(head).await?,
        };
        self.sent = events.last().map_or(self.sent, |event| event.seq);

        let mut messages: Vec<_> = events.into_iter().map(Message::Event).collect();
        if self.sent < head {
            self.commits.mark_changed();
        } else {
            messages.push(Message::CaughtUp(self.sent));
        }
        Some(messages)
    }

    async fn read_log(&self, head: u64) -> Option<Vec<StoredEvent>> {
        let query = EventQuery { before: Some(head + 1), ..EventQuery::following(self.sent) };
        let page = self.stream.storage.read(&self.stream.key, &query).await;
        let page =
            page.inspect_err(|error| tracing::warn!(stream = %self.stream.key, %error, "cannot feed a follower"));
        page.ok().map(|page| page.events).filter(|events| !events.is_empty())
    }
}
