//! Spreads a scan over the processors.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// For a thread that parses, as parsers recurse. Only the pages that are touched count as memory.
pub const STACK_BYTES: usize = 64 << 20;
/// The allocator keeps some memory for each thread that there has been.
const MOST_THREADS: usize = 4;

/// What `work` gives for each item, in no order. Threads last for one call, so that no checkout waits for another.
pub(crate) fn filter_map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Option<R> + Sync) -> Vec<R> {
    static THREADS: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS));
    let next = AtomicUsize::new(0);
    let share = || std::iter::from_fn(|| items.get(next.fetch_add(1, Relaxed))).filter_map(&work).collect::<Vec<_>>();
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, share).ok();
        let others: Vec<_> = (1..THREADS.min(items.len())).filter_map(spawn).collect();
        let mut results = share();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}
