//! Source code in terms that no language owns.
//!
//! A [`Language`] says which nodes of its grammar are calls, literals, declarations and so on. Everything
//! that reads code, for contracts or for their uses, is written once against [`Form`] and [`Role`].

mod file;
mod grammar;
mod imports;
mod languages;
mod layout;
mod node;
mod strings;
mod tree;
mod vocabulary;

pub(crate) use file::File;
pub(crate) use imports::Import;
pub(crate) use languages::{Language, Scoping};
pub(crate) use node::Node;
pub(crate) use vocabulary::{Form, Role};
