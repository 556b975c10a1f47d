//! Named types and functions, whichever format states them.

use datum_core::{Change, Contract, ContractId};

#[derive(Debug, Clone, Default)]
pub(crate) struct Shape {
    pub name: String,
}

#[derive(Debug, Default)]
pub(crate) struct Shapes {}

impl Shapes {
    pub fn assemble(_files: &[(&str, &[Shape])]) -> Self {
        Self {}
    }

    pub fn contracts(&self) -> impl Iterator<Item = (ContractId, Contract)> {
        std::iter::empty()
    }

    pub fn changes_since(&self, _base: &Self, _tables: &mut [Change]) -> Vec<Change> {
        Vec::new()
    }
}
