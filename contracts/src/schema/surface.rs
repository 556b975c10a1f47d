//! Joins layers into one set of contracts.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use datum_core::{Contract, ContractId, Member, Name};

use super::classes::Classes;
use super::merge::{Place, Style, id};
use super::{Column, ENUM, Layer, Origin, Table, associations, key};
use crate::names::{fold, other_numbers, unqualified};
use crate::text::{extension, listed};

#[derive(Debug, Default)]
pub(super) struct Merged {
    /// By lower-case name.
    pub contracts: BTreeMap<String, Contract>,
    /// What marks each deprecated column, by its table's and its own lower-case name.
    pub marks: BTreeMap<(String, String), Origin>,
    /// What the models of each table offer besides its columns, by its lower-case name.
    pub properties: BTreeMap<String, BTreeSet<String>>,
}

/// The tables that the names in relations and foreign keys stand for.
struct Targets(HashMap<String, ContractId>);

impl Merged {
    /// Everything that any layer declares, except what migrations have removed and a declaration still lists.
    pub fn of(layers: &BTreeMap<Place, Layer>, classes: &Classes) -> Self {
        let histories = layers.iter().filter(|((style, _), _)| *style == Style::Migrations).map(|(_, layer)| layer);
        let mut migrated: HashMap<&str, Vec<(&Layer, &Table)>> = HashMap::new();
        for history in histories.clone() {
            history.tables.iter().for_each(|(name, table)| migrated.entry(name).or_default().push((history, table)));
        }
        let is_removed = |table: &str, column: &Column, path: &str| {
            // Only Django's migrations remove relations. Elsewhere one can take over the name of a column.
            let is_relation = column.kind.is_none() && listed("py rb", extension(path));
            let removed_it = |(history, table): &(&Layer, &Table)| {
                table.gone.get(&column.name).is_some() && !(is_relation && history.model_tables.is_empty())
            };
            !column.is_inherited && migrated.get(table).is_some_and(|histories| histories.iter().any(removed_it))
        };
        let (mut merged, mut targets) = (Self::default(), Targets::among(layers));
        for ((style, _), layer) in layers {
            let may_lag = *style != Style::Migrations;
            for (name, table) in &layer.tables {
                let is_gone = || histories.clone().any(|history| history.gone.get(name).is_some());
                let is_shadowed = table.is_enum() && layers.values().any(|layer| layer.has_real_table(name));
                if is_shadowed || may_lag && !merged.contracts.contains_key(name) && is_gone() {
                    continue;
                }
                merged.offer(name, &table.properties);
                let contract = merged.contracts.entry(name.clone()).or_insert_with(|| Contract {
                    name: Name::plain(&table.name),
                    value: table.is_enum().then(|| ENUM.to_owned()),
                    source: table.past.origin.path.to_string(),
                    members: Vec::with_capacity(table.columns.len()),
                });
                table.model.iter().chain(&table.other_models).for_each(|model| learn(&mut contract.name, model));
                for column in &table.columns {
                    let may_add = || !(may_lag && is_removed(name, column, &column.past.origin.path));
                    merged.add(name, column, &column.past.origin, may_add, &targets);
                }
            }
        }
        for (name, table) in histories.flat_map(|history| &history.tables) {
            for mark in table.amendments.iter().filter(|amendment| amendment.is_deprecated) {
                let column = Column { is_deprecated: true, ..Column::named(&mark.column) };
                merged.add(name, &column, &mark.origin, || false, &targets);
            }
        }
        let models = associations::models(classes, &merged.contracts);
        for model in &models {
            if let Some(contract) = merged.contracts.get_mut(&model.table) {
                learn(&mut contract.name, model.name);
                targets.0.entry(key(model.name)).or_insert_with(|| id(&contract.name.name));
            }
        }
        for model in &models {
            merged.offer(&model.table, &model.properties);
            for &(path, column) in &model.columns {
                let may_add = || !column.is_deprecated && !is_removed(&model.table, column, path);
                merged.add(&model.table, column, &Origin { path: path.into(), reason: None }, may_add, &targets);
            }
        }
        merged
    }

    fn offer(&mut self, table: &str, properties: &[String]) {
        if !properties.is_empty() {
            self.properties.entry(table.to_owned()).or_default().extend(properties.iter().cloned());
        }
    }

    fn add(&mut self, table: &str, column: &Column, origin: &Origin, may_add: impl Fn() -> bool, targets: &Targets) {
        let Some(Contract { members, .. }) = self.contracts.get_mut(table) else { return };
        let at = match members.iter().position(|member| member.name.name.eq_ignore_ascii_case(&column.name)) {
            Some(at) => at,
            None if members.len() < super::MOST_COLUMNS && may_add() => {
                members.push(Member { name: Name::plain(&column.name), ..Member::default() });
                members.len() - 1
            }
            None => return,
        };
        let member = &mut members[at];
        column.field.iter().for_each(|field| learn(&mut member.name, field));
        member.value = member.value.take().or_else(|| column.value());
        member.target = member.target.take().or_else(|| targets.find(column.target.as_ref()?, origin));
        if column.is_deprecated && !std::mem::replace(&mut member.deprecated, true) {
            self.marks.insert((table.to_owned(), key(&column.name)), origin.clone());
        }
    }
}

impl Targets {
    fn among(layers: &BTreeMap<Place, Layer>) -> Self {
        let tables = || layers.values().flat_map(|layer| layer.tables.values());
        let mut targets: HashMap<_, _> = tables().map(|table| (key(&table.name), id(&table.name))).collect();
        for table in tables() {
            let other_names = table.past.names.iter().cloned().chain([key(unqualified(&table.name))]);
            other_names.for_each(|name| _ = targets.entry(name).or_insert_with(|| id(&table.name)));
            targets.extend(table.model.iter().map(|model| (key(model), id(&table.name))));
        }
        Self(targets)
    }

    fn find(&self, target: &str, origin: &Origin) -> Option<ContractId> {
        let name = key(target);
        let guesses = || match extension(&origin.path) {
            // `library.Book`.
            "py" => vec![name.replace('.', "_"), unqualified(&name).to_owned()],
            // `:line_item` or `:line_items`, for the table or the class.
            "rb" => [other_numbers(&name), vec![fold(&name)], other_numbers(&fold(&name))].concat(),
            _ => Vec::new(),
        };
        self.0.get(&name).or_else(|| guesses().iter().find_map(|guess| self.0.get(guess))).cloned()
    }
}

fn learn(name: &mut Name, alias: &str) {
    if !name.aliases.iter().any(|known| known == alias) {
        name.aliases.push(alias.to_owned());
    }
}
