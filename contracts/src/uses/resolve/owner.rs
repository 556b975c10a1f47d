//! What a value turns out to be.

use crate::sql::Source;
use crate::uses::nouns::Certainty;

#[derive(Debug, Clone)]
pub(in crate::uses) enum Owner {
    Unknown,
    /// A connection, whose properties are tables.
    Client,
    /// Something of this repository that is no row.
    Other,
    /// Declared to be something else, whatever it is called.
    Distinct,
    /// Something of another system, as is all that is reached through it.
    Outside,
    Rows(Rows),
}

#[derive(Debug, Clone)]
pub(in crate::uses) struct Rows {
    pub sources: Vec<Source>,
    pub certainty: Certainty,
    pub stance: Stance,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::uses) enum Stance {
    /// A row, a list of rows or a query.
    Value,
    /// A property of something unknown: in `api.users.create()`, perhaps no table at all.
    Property,
    /// What some method of rows returns, which may be more of them.
    Derived,
    /// A call's argument, whose keys are columns or options.
    Options,
    /// A literal whose keys are columns.
    Columns,
    /// A string, or a list of strings, that names columns.
    ColumnList,
}

impl Rows {
    pub fn of(table: &str, certainty: Certainty, stance: Stance) -> Owner {
        Owner::Rows(Self { sources: vec![Source::table(table)], certainty, stance })
    }

    pub fn at_most(self, most: Certainty) -> Owner {
        Owner::Rows(Self { certainty: self.certainty.min(most), ..self })
    }

    pub fn with(self, stance: Stance) -> Owner {
        Owner::Rows(Self { stance, ..self })
    }

    pub fn confirmed(self) -> Self {
        let is_guess = self.stance == Stance::Property || self.certainty == Certainty::Hinted;
        Self { certainty: if is_guess { self.certainty.max(Certainty::Named) } else { self.certainty }, ..self }
    }
}

impl Owner {
    pub fn certainty(&self) -> Option<Certainty> {
        if let Self::Rows(rows) = self { Some(rows.certainty) } else { None }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Unknown => "is of unknown origin".to_owned(),
            Self::Client => "is a database client".to_owned(),
            Self::Other => "stands for no contract".to_owned(),
            Self::Distinct => "is declared apart from the contract".to_owned(),
            Self::Outside => "belongs to another system or layer".to_owned(),
            Self::Rows(Rows { sources, certainty, .. }) => {
                let tables: Vec<_> = sources.iter().map(|source| source.table.as_deref().unwrap_or("?")).collect();
                let link = match certainty {
                    Certainty::Declared => "refers to",
                    Certainty::Named => "is named like",
                    Certainty::Hinted => "may refer to",
                    Certainty::Alike => "has much the same members as",
                    Certainty::Doubted => "resembles, but may not be,",
                };
                format!("{link} {}", tables.join(", "))
            }
        }
    }
}
