//! Sorts what files state into layers.

use std::collections::BTreeMap;

use super::classes::{Classes, ModelKind, Nature};
use super::mapping::{Mapping, home};
use super::merge::{Database, Style};
use super::order::{Script, in_running_order, revision};
use super::surface::Merged;
use super::{Layer, Table};
use crate::migration::Migration;
use crate::text::{extension, folder};

impl Database {
    pub fn assemble(scripts: Vec<Script>, models: &[(&str, &[Table])]) -> Self {
        let mut database = Self::default();
        let mut series: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for script @ (path, statements) in scripts {
            let migration = Migration::at(path);
            match migration.map(|migration| migration.series).or_else(|| revision(statements).map(|_| folder(path))) {
                Some(name) => series.entry(name).or_default().push((migration.map(Migration::order), script)),
                None => database.layer(Style::Schema, folder(path), path).run(path, statements),
            }
        }
        for (name, mut scripts) in series {
            scripts.sort_by(|(one, (path, _)), (other, (other_path, _))| (one, path).cmp(&(other, other_path)));
            let scripts: Vec<_> = scripts.into_iter().map(|(_, script)| script).collect();
            database.paths.extend(scripts.iter().map(|(path, _)| (*path).to_owned()));
            let layer = database.layers.entry((Style::Migrations, name.to_owned())).or_default();
            in_running_order(&scripts).into_iter().for_each(|(path, statements)| layer.migrate(path, statements));
        }
        let classes = Classes::among(models);
        for &(path, tables) in models {
            let plain = tables.iter().filter(|table| table.class.is_none());
            if tables.iter().all(|table| table.class.as_ref().is_none_or(|it| it.kind != ModelKind::Attached)) {
                let layer = database.models(path);
                plain.for_each(|table| layer.declare(path, table.clone()));
            }
        }
        database.declare_classes(&classes);
        database.merged = Merged::of(&database.layers, &classes);
        database
    }

    fn declare_classes(&mut self, classes: &Classes) {
        let histories = self.layers.iter().filter(|((style, _), _)| *style == Style::Migrations);
        let histories = histories.map(|((_, series), layer)| (series.as_str(), layer)).collect();
        let mut tables = Mapping::tables(classes, &histories);
        for (at, class) in classes.all.iter().enumerate().filter(|(_, it)| it.class.kind != ModelKind::Attached) {
            let may_be_a_model = match class.class.nature {
                Nature::Imported => classes.find(at, class.name, "").is_none(),
                nature => nature != Nature::Abstract,
            };
            match tables.remove(&at) {
                Some(table) => self.models(class.path).declare(class.path, table),
                _ if may_be_a_model => drop(self.models(class.path).unread_models.insert(class.name.to_owned())),
                _ => {}
            }
        }
    }

    fn models(&mut self, path: &str) -> &mut Layer {
        self.layer(Style::Models, if extension(path) == "py" { home(path) } else { folder(path) }, path)
    }

    fn layer(&mut self, style: Style, folder: &str, path: &str) -> &mut Layer {
        self.paths.insert(path.to_owned());
        self.layers.entry((style, folder.to_owned())).or_default()
    }
}
