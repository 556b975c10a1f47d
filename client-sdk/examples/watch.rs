//! Prints who is at work in a workspace, and then each event as it happens.
//!
//! ```sh
//! DATUM_BUS_URL=https://bus.example.com DATUM_TOKEN=... cargo run -p datum-client --example watch -- [WORKSPACE]
//! ```

use std::env;
use std::error::Error;

use datum_client::{Client, Endpoint, whoami};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let setting = |name| env::var(name).map_err(|_| format!("{name} is not set"));
    let (url, token) = (setting("DATUM_BUS_URL")?, setting("DATUM_TOKEN")?);
    let me = whoami(&url, &token).await?;
    println!("{} is {} of {}", me.email, me.role, me.org);
    let client = Client::new(Endpoint { url, org: me.org, token })?;

    let Some(workspace) = env::args().nth(1) else {
        println!("Name one of its workspaces to watch it:");
        for workspace in client.workspaces().await? {
            println!("  {}", workspace.id);
        }
        return Ok(());
    };
    let workspace = workspace.parse()?;
    let state = client.state(&workspace).await?;
    for session in state.sessions.values() {
        println!("{} runs {} on {}", session.author.name, session.agent, session.holder.label());
    }

    let mut events = client.follow(&workspace, state.seq).await?;
    while let Some(envelope) = events.next().await {
        let envelope = envelope?;
        println!("{:>6} {} by {}", envelope.seq, envelope.event.kind(), envelope.author.name);
    }
    Ok(())
}
