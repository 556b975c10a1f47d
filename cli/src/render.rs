//! Tables, lists and times, as a terminal shows them.

use std::fmt::{self, Display};
use std::io::Write;
use std::time::{Duration, SystemTime};

use datum_core::{CommitId, Timestamp};
use datum_hooks::text::clean;
use tabwriter::TabWriter;

/// Aligned columns. Each cell is cleaned, so a teammate's text cannot start a row of its own.
#[derive(Default)]
pub struct Table {
    rows: Vec<String>,
}

impl Table {
    pub fn row<const N: usize>(&mut self, cells: [&dyn Display; N]) {
        self.rows.push(cells.map(|cell| clean(&cell.to_string())).join("\t"));
    }

    /// A table with one row for each of `items`.
    pub fn of<T>(items: impl IntoIterator<Item = T>, add_row: impl Fn(T, &mut Self)) -> Self {
        let mut table = Self::default();
        items.into_iter().for_each(|item| add_row(item, &mut table));
        table
    }

    /// A table of one column.
    pub fn list(items: impl IntoIterator<Item: Display>) -> Self {
        Self::of(items, |item, table| table.row([&item]))
    }

    pub fn with_header(mut self, names: &[&str]) -> Self {
        self.rows.insert(0, names.join("\t"));
        self
    }

    /// Keeps it within `height` rows. The last then says that `command` shows the rest.
    pub fn fit(mut self, height: usize, command: &str) -> Self {
        if self.rows.len() > height {
            let hidden = self.rows.split_off(height - 1).len();
            self.rows.push(format!("and {hidden} more: run `{command}`"));
        }
        self
    }

    /// Writes it indented under `title`, after a blank line. An empty table writes nothing.
    pub fn section(&self, f: &mut fmt::Formatter<'_>, title: impl Display) -> fmt::Result {
        if self.rows.is_empty() {
            return Ok(());
        }
        write!(f, "\n{title}\n{}", textwrap::indent(&self.to_string(), "  "))
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut aligned = TabWriter::new(Vec::new()).minwidth(0);
        aligned.write_all(self.rows.join("\n").as_bytes()).map_err(|_| fmt::Error)?;
        let bytes = aligned.into_inner().map_err(|_| fmt::Error)?;
        String::from_utf8_lossy(&bytes).lines().try_for_each(|line| writeln!(f, "{}", line.trim_end()))
    }
}

pub fn now() -> Timestamp {
    SystemTime::now().into()
}

pub fn ago(time: Timestamp) -> String {
    now().ago(time)
}

/// Such as `2026-08-14T09:30:00Z`.
pub fn utc(time: Timestamp) -> String {
    // RFC 3339 cannot spell a later time than this.
    const END_OF_YEAR_9999: Timestamp = Timestamp(253_402_300_799_000);
    humantime::format_rfc3339_seconds(time.min(END_OF_YEAR_9999).into()).to_string()
}

/// Such as `1h 30m`, rounded up to the minute unless it is shorter than one.
pub fn span(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let rounded = if seconds < 60 { seconds } else { seconds.div_ceil(60) * 60 };
    humantime::format_duration(Duration::from_secs(rounded)).to_string()
}

pub fn short(commit: &CommitId) -> &str {
    commit.as_str().get(..7).unwrap_or(commit.as_str())
}

/// Such as `1 file` or `3 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few of `items`, and how many are left.
pub fn few(items: impl IntoIterator<Item: Display>) -> String {
    const SHOWN: usize = 3;
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_at_checked(SHOWN) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => items.join(", "),
    }
}

/// `statement`, followed by the reason in quotes if there is one.
pub fn because(statement: impl Display, why: Option<&str>) -> String {
    match why {
        Some(why) => format!("{statement}: \"{why}\""),
        None => statement.to_string(),
    }
}

/// `text` with every line cut to `width` characters.
pub fn clip(text: &str, width: usize) -> String {
    let clipped = text.lines().map(|line| match line.chars().count() > width {
        true => line.chars().take(width - 1).chain(['…']).collect(),
        false => line.to_owned(),
    });
    clipped.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_that_is_too_tall_says_where_the_rest_is() {
        let table = |rows| Table::list(1..=rows).fit(3, "datum team").to_string();
        assert_eq!(table(3), "1\n2\n3\n");
        assert_eq!(table(4), "1\n2\nand 2 more: run `datum team`\n");
    }

    #[test]
    fn columns_align_by_width_on_screen() {
        let table = Table::of([("josé", 1), ("陈", 2)], |(name, number), table| table.row([&name, &number]));
        assert_eq!(table.to_string(), "josé  1\n陈    2\n");
    }

    #[test]
    fn long_lists_and_lines_are_shortened() {
        assert_eq!(few(["a", "b", "c"]), "a, b, c");
        assert_eq!(few(["a", "b", "c", "d", "e"]), "a, b, c and 2 more");
        assert_eq!(clip("éééé\néééééé", 4), "éééé\nééé…");
    }

    #[test]
    fn times_are_rounded_and_bounded() {
        assert_eq!(span(Duration::from_secs(3599)), "1h");
        assert_eq!(span(Duration::from_millis(40_500)), "40s");
        assert_eq!(utc(Timestamp(u64::MAX)), "9999-12-31T23:59:59Z");
    }
}
