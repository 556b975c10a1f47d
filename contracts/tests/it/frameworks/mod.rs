//! Django, SQLAlchemy, Alembic and Rails.

mod django;
mod rails;
mod sqlalchemy;

use datum_core::{ContractId, ContractKind};

use crate::support::{Files, snapshot};

/// A table's models, then each member as `column/field: value -> target`.
fn outline(files: Files, table: &str) -> Vec<String> {
    let snapshot = snapshot(files);
    let contracts = &snapshot.surface().contracts;
    let contract = contracts.get(&ContractId::new(ContractKind::Db, table));
    let contract = contract.unwrap_or_else(|| panic!("no {table} in {:?}", contracts.keys()));
    let members = contract.members.iter().map(|member| {
        let mut spellings: Vec<_> = member.name.spellings().collect();
        spellings.dedup();
        let value = member.value.as_ref().map(|value| format!(": {value}")).unwrap_or_default();
        let target = member.target.as_ref().map(|target| format!(" -> {}", target.name)).unwrap_or_default();
        format!("{}{value}{target}", spellings.join("/"))
    });
    std::iter::once(contract.name.aliases.join(" ")).chain(members).collect()
}

fn tables(files: Files) -> Vec<String> {
    snapshot(files)
        .surface()
        .contracts
        .keys()
        .filter(|id| id.kind == ContractKind::Db)
        .map(|id| id.name.clone())
        .collect()
}

#[test]
fn code_that_nests_or_loops_without_end_is_cut_short() {
    let list = format!("[{}]", ["1"; 50].join(", "));
    let loops = format!("{list}.each do |a|\n").repeat(40) + "up\nremove_column :a, :b\n" + &"end\n".repeat(40);
    let rails = format!("class Spin < ActiveRecord::Migration[7.1]\ndef up\n{loops}end\nend\n");
    let cycle = "from django.db import models\nclass A(B):\n    x = models.TextField()\nclass B(A):\n    pass\n";
    let spread = "a = [*a, *a, *a, *a, *a, *a, *a, *a, *a]\nclass Migration(Base):\n    operations = a\n";
    let revision = |id, after| format!("revision = '{id}'\ndown_revision = '{after}'\ndef upgrade():\n    upgrade()\n");
    let files = [
        ("db/migrate/1_spin.rb", &*rails),
        ("app/models.py", cycle),
        ("app/migrations/0001_a.py", spread),
        ("alembic/versions/aaaa_a.py", &revision("a", "b")),
        ("alembic/versions/bbbb_b.py", &revision("b", "a")),
    ];
    assert_eq!(tables(&files), [""; 0]);
}
