use std::process::ExitCode;

fn main() -> ExitCode {
    // An agent waits for this on every tool call, so nothing may start before it.
    if std::env::args_os().nth(1).is_some_and(|word| word == "hook") {
        datum_hooks::hook::run();
        return ExitCode::SUCCESS;
    }
    datum_cli::run()
}
