//! What a language says about a hit, in terms that no language owns.

use crate::sql::{Likeness, Reference, Source};

/// How a value came about, from its origin onwards.
pub(super) type Trail = Vec<Link>;

#[derive(Debug, Clone)]
pub(super) enum Link {
    /// Held in a variable or parameter of this name.
    Name(String),
    /// Declared to be of this type.
    Type(String),
    /// Perhaps of this type, as the `User` of `load<User>()` suggests.
    TypeArgument(String),
    /// Imported from this module.
    Module(String),
    /// Given to a callback by what comes before it, or by some library if nothing does.
    Handed,
    /// Returned by a SQL statement on these sources.
    Rows(Vec<Source>),
    Field(String),
    Call {
        method: String,
        first: Option<Operand>,
    },
    /// Passed to the call before it. `is_text` tells a string from a literal with keys.
    Argument {
        method: String,
        index: usize,
        is_text: bool,
    },
    /// The value of this key in a literal.
    Key(String),
    /// A key of a literal that is more than a name, such as `"users.email"`.
    KeyText,
    /// Something in this file declares the member in question.
    Declares,
    /// Copied into a literal that has keys of its own.
    Spread,
}

/// A call's first argument, where it could name a table.
#[derive(Debug, Clone)]
pub(super) enum Operand {
    Text(String),
    Identifier(String),
}

#[derive(Debug, Clone)]
pub(super) enum Site {
    /// It can refer to no contract, for this reason.
    Inert(&'static str),
    Member(Member),
    /// In SQL, or in a string.
    Text(Text),
    /// In the name of an imported module.
    Module(String),
    /// One of the names taken from this module.
    Imported(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// `x.name`, `x["name"]` or destructuring.
    Read,
    /// A key of a literal.
    Key,
    /// A property of a type or class.
    Declaration,
}

#[derive(Debug, Clone)]
pub(super) struct Member {
    pub access: Access,
    /// Each way to reach its owner. The most certain one counts.
    pub trails: Vec<Trail>,
    /// The other keys of its literal.
    pub siblings: Vec<String>,
    /// The names in a key's value, or the method called on what is read.
    pub beside: Vec<String>,
    /// The key, property or variable that receives what is read.
    pub assigned_to: Option<String>,
    /// Read without a grammar or only in part, so never grounds for a denial.
    pub is_guess: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Text {
    pub reference: Reference,
    pub likeness: Likeness,
    /// The name is all that the string holds, or all but an alias.
    pub is_alone: bool,
    /// Where the string goes.
    pub trails: Vec<Trail>,
}

impl Member {
    pub fn new(access: Access, trails: Vec<Trail>) -> Self {
        Self { access, trails, siblings: Vec::new(), beside: Vec::new(), assigned_to: None, is_guess: false }
    }
}

impl Site {
    pub fn trails(&self) -> &[Trail] {
        match self {
            Self::Member(Member { trails, .. }) | Self::Text(Text { trails, .. }) => trails,
            _ => &[],
        }
    }

    /// A use that takes another's place counts as the same one only if both have the same form.
    pub fn form(&self) -> &'static str {
        match self {
            Self::Text(Text { reference: Reference::Column(column), .. }) => column.clause,
            Self::Member(Member { access: Access::Key, .. }) => "key",
            _ => "name",
        }
    }
}
