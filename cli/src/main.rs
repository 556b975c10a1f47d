use std::process::ExitCode;

/// Under load, the system's allocator takes a quarter of the bus's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // An agent waits for this on every tool call, so nothing may start before it.
    if std::env::args_os().nth(1).is_some_and(|word| word == "hook") {
        datum_hooks::hook::run();
        // The answer is flushed, and the agent need not wait for the allocator to tidy up.
        signal_hook::low_level::exit(0);
    }
    datum_cli::run()
}
