//! Paging through a stream's past.

use crate::samples::*;
use crate::support::*;

#[tokio::test]
async fn history_is_paged_from_either_end() {
    let log = Log::new();
    let bus = log.serve().await;
    bus.submit(&decisions(1..=105)).await;

    let first = bus.events("").await;
    assert_eq!((seqs(&first.events), first.more), (Vec::from_iter(1..=100), true));
    let last = bus.events("after=100").await;
    assert_eq!((seqs(&last.events), last.more), (Vec::from_iter(101..=105), false));
    assert_eq!(seqs(&bus.events("newest_first=true&before=50&limit=2").await.events), [49, 48]);
}

#[tokio::test]
async fn history_is_filtered_by_kind_and_contract() {
    let log = Log::new();
    let bus = log.serve().await;
    let hold = |changes| publish(branch_of("asha"), "c1", changes);
    let change = [rename("email", "contact")];
    bus.submit(&[submission("a", hold(&change)), submission("b", decision("b")), submission("c", hold(&[]))]).await;

    assert_eq!(seqs(&bus.events("contract=db.users").await.events), [1, 4]);
    assert_eq!(seqs(&bus.events("kinds=decision_recorded,holder_released").await.events), [3, 5]);
    assert_eq!(bus.events("contract=api.GET%20/carts").await.events, []);
}
