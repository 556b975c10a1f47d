//! How long an event takes from its sender to a follower, on a bus that is otherwise idle.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use datum_client::Client;
use hdrhistogram::Histogram;

use crate::appends::Writer;
use crate::node::Node;

const SAMPLES: usize = 200;
/// Long enough that each event has a notification of its own.
const PAUSE: Duration = Duration::from_millis(15);

/// In microseconds, counted from before the request is sent.
pub async fn measure(writer: &mut Writer, follower: &Node) -> Result<Histogram<u64>> {
    let client = Client::new(follower.member_of(&writer.org)?)?;
    let mut events = client.follow(&writer.workspace, writer.head().await?).await?;
    let mut microseconds = Histogram::new(3)?;
    for _ in 0..SAMPLES {
        tokio::time::sleep(PAUSE).await;
        let sent = Instant::now();
        let arrival = async {
            events.next().await.context("the stream ended")??;
            Ok(sent.elapsed())
        };
        let ((), took) = tokio::try_join!(writer.edit(1), arrival)?;
        microseconds.record(took.as_micros().try_into()?)?;
    }
    Ok(microseconds)
}
