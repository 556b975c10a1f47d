//! Measures durable appends through a real bus, beside pgbench on the same database.

mod appends;
mod node;
mod pgbench;
mod propagation;
mod wire;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use datum_testdb::TestDatabase;
use hdrhistogram::Histogram;

use appends::Writer;
use node::Node;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Measures durable appends beside pgbench, in a database that it creates on the server at DATABASE_URL
#[derive(Parser)]
struct Args {
    /// The binary to run as the bus
    #[arg(long, value_name = "PATH", default_value = "target/release/datum")]
    datum: PathBuf,
    /// Each sends its next request when the last is answered
    #[arg(long, default_value = "64")]
    connections: NonZeroUsize,
    /// The connections are spread over these, four to an organisation
    #[arg(long, default_value = "64")]
    workspaces: NonZeroUsize,
    /// Events in a request, and rows in pgbench's commit
    #[arg(long, value_delimiter = ',', default_value = "1,100")]
    batch: Vec<NonZeroUsize>,
    /// For each side of a round
    #[arg(long, default_value = "5")]
    seconds: NonZeroUsize,
    /// The two sides take turns this many times
    #[arg(long, default_value = "3")]
    rounds: NonZeroUsize,
    /// Fail if the median ratio for the first batch size is lower
    #[arg(long, value_name = "RATIO")]
    at_least: Option<f64>,
}

/// One thread, since it shares the machine with what it measures.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let args = Args::parse();
    ensure!(std::env::var_os("DATABASE_URL").is_some(), "DATABASE_URL is not set: run this through ops/with-postgres");
    let database = TestDatabase::create();
    pgbench::prepare(&database)?;
    let node = Node::start(&args.datum, &database.url).await?;
    let mut writers = Writer::join_all(&node, args.connections.get(), args.workspaces.get()).await?;

    let other = Node::start(&args.datum, &database.url).await?;
    for (follower, place) in [(&node, "the same node"), (&other, "another node")] {
        let [p50, p99] = percentiles(&propagation::measure(&mut writers[0], follower).await?);
        println!("An event reaches a follower on {place} in {p50:.1?} (p50), {p99:.1?} (p99).");
    }
    drop(other);

    println!("\n| Batch | Events/s | p50 | p99 | pgbench rows/s | Ratio |\n|---|---|---|---|---|---|");
    let mut medians = Vec::new();
    for batch in args.batch.iter().map(|batch| batch.get()) {
        let (time, mut ratios) = (Duration::from_secs(args.seconds.get() as u64), Vec::new());
        for _ in 0..args.rounds.get() {
            let baseline = pgbench::rows_per_second(&database, writers.len(), batch, time)?;
            let run = appends::run(&mut writers, batch, time).await?;
            let (rate, ratio) = (run.events_per_second, run.events_per_second / baseline);
            let [p50, p99] = percentiles(&run.microseconds);
            println!("| {batch} | {rate:.0} | {p50:.1?} | {p99:.1?} | {baseline:.0} | {ratio:.2} |");
            ratios.push(ratio);
        }
        ratios.sort_by(f64::total_cmp);
        medians.push(ratios[(ratios.len() - 1) / 2]);
    }

    let events = appends::check_heads(&writers).await?;
    println!("\nThe log holds exactly the {events} events that were acknowledged. Median ratios: {medians:.2?}");
    ensure!(args.at_least.is_none_or(|least| medians[0] >= least), "the bus reached only {:.2} of pgbench", medians[0]);
    Ok(())
}

fn percentiles(microseconds: &Histogram<u64>) -> [Duration; 2] {
    [0.5, 0.99].map(|quantile| Duration::from_micros(microseconds.value_at_quantile(quantile)))
}

fn printed_by(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
