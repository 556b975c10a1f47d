//! The statements that write and read events.

use datum_core::StreamKey;
use datum_core::api::{EventPage, EventQuery};
use futures_util::stream;
use tokio_postgres::types::{ToSql, Type};

use super::connection::{Connection, Parameters};
use super::{only, unsigned};
use crate::storage::{Append, PAGE_BYTES, Result, StoredEvent, page, signed, workspace};

/// One statement, however many streams and events. Says which appends it took.
pub async fn append(connection: &Connection, appends: &[&Append]) -> Result<Vec<bool>> {
    let orgs = column(appends, |it| it.stream.org.as_str());
    let workspaces = column(appends, |it| workspace(&it.stream));
    let old_heads = column(appends, |it| signed(it.after.seq));
    let old_stamps = column(appends, |it| &it.after.stamp.0);
    let new_heads = appends.iter().map(|it| it.last_seq()).collect::<Result<Vec<_>>>()?;
    let new_stamps = column(appends, |it| &it.stamp.0);

    let (event_parts, events) = flatten(appends, |it| &it.events);
    let event_seqs = column(&events, |it| signed(it.stored.seq));
    let kinds = column(&events, |it| it.kind);
    let contracts = column(&events, |it| it.contract.as_ref().map(ToString::to_string));
    let bodies = column(&events, |it| &*it.stored.json);

    let (receipt_parts, receipts) = flatten(appends, |it| &it.receipts);
    let receipt_seqs = column(&receipts, |it| signed(it.seq));
    let commands = column(&receipts, |it| it.id.as_str());
    let refusals = receipts.iter().map(|it| it.refusal.as_ref().map(serde_json::to_string).transpose());
    let refusals = refusals.collect::<serde_json::Result<Vec<_>>>()?;

    let parameters: Parameters = &[
        (&orgs, Type::TEXT_ARRAY),
        (&workspaces, Type::TEXT_ARRAY),
        (&old_heads, Type::INT8_ARRAY),
        (&old_stamps, Type::TEXT_ARRAY),
        (&new_heads, Type::INT8_ARRAY),
        (&new_stamps, Type::TEXT_ARRAY),
        (&event_parts, Type::INT4_ARRAY),
        (&event_seqs, Type::INT8_ARRAY),
        (&kinds, Type::TEXT_ARRAY),
        (&contracts, Type::TEXT_ARRAY),
        (&bodies, Type::TEXT_ARRAY),
        (&receipt_parts, Type::INT4_ARRAY),
        (&receipt_seqs, Type::INT8_ARRAY),
        (&commands, Type::TEXT_ARRAY),
        (&refusals, Type::TEXT_ARRAY),
    ];
    let sql = "SELECT datum_append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)";
    let ids: Vec<i64> = only(connection.query(sql, parameters).await?)?.try_get(0)?;
    Ok(ids.into_iter().map(|id| id != 0).collect())
}

pub fn column<'a, Row, T>(rows: &[&'a Row], value: impl Fn(&'a Row) -> T) -> Vec<T> {
    rows.iter().copied().map(value).collect()
}

/// The items of every append, each beside its append's position, counted from 1.
fn flatten<'a, T>(appends: &[&'a Append], items: impl Fn(&'a Append) -> &'a Vec<T>) -> (Vec<i32>, Vec<&'a T>) {
    (1..).zip(appends).flat_map(|(part, append)| items(append).iter().map(move |item| (part, item))).unzip()
}

pub async fn read(connection: &Connection, stream: &StreamKey, query: &EventQuery) -> Result<EventPage<StoredEvent>> {
    let (org, workspace) = (stream.org.as_str(), workspace(stream));
    let (after, before) = (query.after.map_or(0, signed), query.before.map_or(i64::MAX, signed));
    // Text cannot hold NUL here. No stored name has one, so what stands in for it matches nothing either.
    let contract =
        query.contract.as_ref().map(|it| it.to_string()).map(|it| if it.contains('\0') { String::new() } else { it });
    let kinds: Vec<_> = query.kinds.iter().filter(|kind| !kind.contains('\0')).collect();
    let parameters: [(&(dyn ToSql + Sync), Type); 6] = [
        (&org, Type::TEXT),
        (&workspace, Type::TEXT),
        (&after, Type::INT8),
        (&before, Type::INT8),
        (&contract, Type::TEXT),
        (&kinds, Type::TEXT_ARRAY),
    ];

    let of_contract = if contract.is_some() { "AND left(contract, 200) = left($5, 200) AND contract = $5" } else { "" };
    let of_kind = match query.kinds.iter().any(|kind| kind == "file_edited") {
        _ if query.kinds.is_empty() => "",
        true => "AND kind = ANY ($6)",
        // Repeats the index's own condition, or the planner could not be sure that the index has every match.
        false => "AND kind = ANY ($6) AND kind <> 'file_edited'",
    };
    let order = if query.newest_first { "ORDER BY seq DESC" } else { "ORDER BY seq" };
    let limit = query.page_size() + 1;
    // Bodies past the end of the page stay on the server.
    let sql = format!(
        "SELECT seq, CASE WHEN sum(size) OVER ({order} ROWS UNBOUNDED PRECEDING) - size <= {PAGE_BYTES} THEN body ELSE '' END
         FROM (
             SELECT seq, body, octet_length(body) AS size FROM events
             WHERE stream = (SELECT id FROM streams WHERE org = $1 AND workspace = $2)
                 AND seq > $3 AND seq < $4 {of_contract} {of_kind}
             {order} LIMIT {limit}
         ) AS found {order}"
    );
    let rows = connection.query(&sql, &parameters).await?;
    let events =
        rows.iter().map(|row| Ok(StoredEvent { seq: unsigned(row, 0)?, json: row.try_get::<_, &str>(1)?.into() }));
    page(stream::iter(events.collect::<Vec<_>>()), query).await
}
