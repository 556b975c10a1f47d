//! Stands between a node and its database, and fails on demand.

use datum_testdb::TestDatabase;
use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use url::Url;

#[derive(Clone, Copy, PartialEq)]
pub enum Wire {
    Whole,
    Cut,
    /// Requests arrive, but the connection breaks in place of the answer.
    Deaf,
}

pub struct Proxy {
    pub url: String,
    wire: watch::Sender<Wire>,
}

impl Proxy {
    /// It ends with the test's runtime.
    pub async fn before(database: &TestDatabase) -> Self {
        let mut url = Url::parse(&database.url).unwrap();
        let server = url.socket_addrs(|| Some(5432)).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();

        let (wire, state) = watch::channel(Wire::Whole);
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, TcpStream::connect(&*server).await.unwrap(), state.clone()));
            }
        });
        Self { url: url.into(), wire }
    }

    pub fn set(&self, wire: Wire) {
        self.wire.send_replace(wire);
    }
}

async fn relay(mut client: TcpStream, mut server: TcpStream, wire: watch::Receiver<Wire>) {
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) = (client.split(), server.split());
    let answers = async {
        let mut bytes = Vec::with_capacity(1 << 16);
        while from_server.read_buf(&mut bytes).await? > 0 && *wire.borrow() == Wire::Whole {
            to_client.write_all(&bytes).await?;
            bytes.clear();
        }
        io::Result::Ok(())
    };
    let mut changes = wire.clone();
    tokio::select! {
        biased;
        () = async { drop(changes.wait_for(|wire| *wire == Wire::Cut).await) } => {}
        _ = io::copy(&mut from_client, &mut to_server) => {}
        _ = answers => {}
    }
}
