//! Reads a workspace's stream of server-sent events.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use datum_core::api::CAUGHT_UP;
use datum_core::{Author, CommandId, Envelope, Event, FORMAT, Timestamp};
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt, future};
use serde::Deserialize;
use sse_stream::{Sse, SseStream};

use crate::ClientError;

/// Events in order and without gaps. It ends when the bus stops; follow again from the last `seq` seen.
pub struct Follow {
    pub(crate) messages: BoxStream<'static, Result<Message, ClientError>>,
}

pub(crate) enum Message {
    Event(Box<Envelope>),
    /// The events so far end with a whole command.
    CaughtUp,
}

impl Follow {
    pub(crate) fn new(url: String, response: reqwest::Response, mut seq: u64) -> Self {
        let messages = SseStream::from_bytes_stream(response.bytes_stream()).filter_map(move |sse| {
            let sse = sse.map_err(|error| ClientError::unreachable(&url, &error));
            future::ready(sse.and_then(|sse| interpret(sse, &mut seq)).transpose())
        });
        Self { messages: messages.boxed() }
    }

    pub async fn next(&mut self) -> Option<Result<Envelope, ClientError>> {
        StreamExt::next(self).await
    }
}

impl Stream for Follow {
    type Item = Result<Envelope, ClientError>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        loop {
            return Poll::Ready(match ready!(self.messages.poll_next_unpin(context)) {
                Some(Ok(Message::CaughtUp)) => continue,
                Some(Ok(Message::Event(envelope))) => Some(Ok(*envelope)),
                Some(Err(error)) => Some(Err(error)),
                None => None,
            });
        }
    }
}

/// `None` for a message that a later release has added.
fn interpret(sse: Sse, seq: &mut u64) -> Result<Option<Message>, ClientError> {
    match (sse.event.as_deref(), sse.data) {
        (Some(CAUGHT_UP), _) => Ok(Some(Message::CaughtUp)),
        (None, Some(json)) => {
            let envelope = decode_envelope(&json)?;
            if envelope.seq != *seq + 1 {
                return Err(ClientError::malformed(format!("event {} came after event {seq}", envelope.seq)));
            }
            *seq = envelope.seq;
            Ok(Some(Message::Event(Box::new(envelope))))
        }
        _ => Ok(None),
    }
}

/// An event whose kind, contents or format belong to a later release comes out as [`Event::Unknown`].
pub(crate) fn decode_envelope(json: &str) -> Result<Envelope, ClientError> {
    #[derive(Deserialize)]
    struct Outside {
        seq: u64,
        at: Timestamp,
        format: u32,
        author: Author,
        command: CommandId,
    }

    match serde_json::from_str::<Envelope>(json) {
        Ok(envelope) if envelope.format <= FORMAT => Ok(envelope),
        _ => {
            let Outside { seq, at, format, author, command } =
                serde_json::from_str(json).map_err(ClientError::malformed)?;
            Ok(Envelope { seq, at, format, author, command, event: Event::Unknown })
        }
    }
}
