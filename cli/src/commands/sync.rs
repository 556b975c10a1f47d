use std::fmt;

use serde::Serialize;

use crate::app::App;
use crate::error::CliError;
use crate::view::NewsView;

#[derive(Serialize)]
struct Synced {
    /// The replica had caught up with the bus.
    delivered: bool,
    #[serde(flatten)]
    news: NewsView,
}

pub fn run(app: &App) -> Result<(), CliError> {
    let synced = app.control().sync(&app.context()?)?;
    app.print(&Synced { delivered: synced.delivered, news: NewsView::of(&synced.result) })
}

impl fmt::Display for Synced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let NewsView { from_version, to_version, .. } = self.news;
        if self.news.is_empty() {
            writeln!(f, "Nothing new: you are at v{to_version}.")?;
        } else {
            writeln!(
                f,
                "Synced from v{from_version} to v{to_version}.\n\n{}",
                self.news.table().to_string().trim_end()
            )?;
        }
        if !self.delivered {
            writeln!(f, "The bus is away, so this is only what this machine has heard.")?;
        }
        Ok(())
    }
}
