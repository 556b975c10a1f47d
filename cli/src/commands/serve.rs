use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use datum_hooks::solo::Lease;
use datum_server::{Server, SoloOptions};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::app::App;
use crate::bus;
use crate::error::CliError;
use crate::signals::stop_requested;

#[derive(clap::Args)]
#[command(
    after_help = "It takes over this home's solo log. The station follows it, and takes the log back when it ends."
)]
pub struct Args {
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = parse_host)]
    host: IpAddr,
    /// The port to listen on; 0 picks a free one
    #[arg(long, default_value_t = 4317)]
    port: u16,
    /// Listen on all interfaces. Tokens are still required
    #[arg(long, conflicts_with = "host")]
    public: bool,
}

pub fn run(args: Args, app: &App) -> Result<(), CliError> {
    bus::log_to_stderr();
    let wanted = SocketAddr::new(if args.public { Ipv4Addr::UNSPECIFIED.into() } else { args.host }, args.port);
    // Before binding, since the station may hold the port.
    let lease = Lease::take_over(&app.home)?;
    Runtime::new()?.block_on(async {
        let stop = stop_requested()?;
        let listener = TcpListener::bind(wanted).await.map_err(|cause| cannot_listen(wanted, &cause))?;
        let options = SoloOptions { log: lease.log.clone(), token: lease.token.clone() };
        let server = Server::solo(options).await.map_err(CliError::new)?;
        let address = listener.local_addr()?;
        lease.announce(address)?;

        let (url, log) = (format!("http://{address}"), lease.log.display().to_string());
        app.print_as(&json!({ "url": url, "log": log }), format_args!("Serving {log} at {url}. Ctrl-C stops it."))?;
        server.serve(listener, stop).await.map_err(CliError::new)
    })
}

fn cannot_listen(address: SocketAddr, cause: &io::Error) -> CliError {
    let hint = match cause.kind() {
        io::ErrorKind::AddrNotAvailable => "--host must be an address of this machine",
        _ => "choose another with --port, or let `--port 0` pick a free one",
    };
    CliError::hinted(format!("cannot listen on {address}: {cause}"), hint)
}

fn parse_host(text: &str) -> Result<IpAddr, &'static str> {
    if text.eq_ignore_ascii_case("localhost") {
        return Ok(Ipv4Addr::LOCALHOST.into());
    }
    text.parse().map_err(|_| "use localhost or an IP address, such as 127.0.0.1 or ::1")
}
