//! Verdicts on imports.

use datum_core::{Change, ChangeKind};

use super::frameworks::{BUILT_IN_MODULES, package_of};
use super::judge::{Judge, Layer, Refers};
use crate::text::{is_within, listed};

impl Judge<'_> {
    /// A module's name, for a change to a dependency.
    pub fn import(&mut self, module: &str) -> Refers {
        let change = self.change;
        if package_of(module) != change.owner.name {
            return self.conclude(Refers::No, format!("`{module}` is another module"));
        }
        let scope = change.scope.as_deref().unwrap_or(".");
        if !is_within(self.path, scope) {
            return self.conclude(Refers::No, format!("the change is confined to {scope}"));
        }
        self.evidence.push(format!("the file imports `{module}`"));
        let is_nearer = |folder: &str| folder != scope && is_within(folder, scope);
        let others = self.other_manifests();
        if let Some(folder) = others.iter().find(|folder| is_nearer(folder)) {
            self.conclude(Refers::No, format!("but the manifest in {folder} declares it for this file"))
        } else if change.kind != ChangeKind::Dropped {
            Refers::Yes
        } else if let Some(folder) = others.first() {
            self.conclude(Refers::Perhaps, format!("but the manifest in {folder} may still provide it"))
        } else if listed(BUILT_IN_MODULES, &change.owner.name) {
            self.conclude(Refers::No, "but the runtime has a module of that name")
        } else {
            Refers::Yes
        }
    }

    /// The folders above this file, the change's own aside, that declare the package once all changes are in.
    fn other_manifests(&self) -> Vec<String> {
        let siblings = || self.changes.iter().filter(|other| other.contract == self.change.contract);
        let is_drop = |other: &&Change| other.kind == ChangeKind::Dropped;
        let declared = self.resolver.surface.contracts.get(&self.change.contract).into_iter().flat_map(|c| &c.members);
        let added = siblings().filter(|other| !is_drop(other)).filter_map(|other| other.scope.as_ref());
        let folders = declared.map(|member| &member.name.name).chain(added);
        folders
            .filter(|folder| is_within(self.path, folder) && self.change.scope.as_ref() != Some(folder))
            .filter(|folder| !siblings().filter(is_drop).any(|dropped| dropped.scope.as_ref() == Some(folder)))
            .cloned()
            .collect()
    }

    /// A name taken from a module, for a change to a table.
    pub fn imported(&mut self, module: &str) -> Refers {
        let is_model = self.change.member.is_none() && self.change.owner.aliases.iter().any(|alias| alias == self.word);
        if !is_model || !module.contains("prisma") {
            return self.conclude(Refers::No, "it is an imported name");
        }
        self.evidence.push(format!("the model `{}` is imported from `{module}`", self.word));
        self.spelled(Refers::Yes, Layer::Code)
    }
}
