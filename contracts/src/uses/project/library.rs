//! The files that one check has opened, within its budget.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use datum_core::Surface;
use typed_arena::Arena;

use super::Sources;
use crate::syntax::File;

const MOST_FILES: usize = 600;
const MOST_READ_BYTES: usize = 6 << 20;
const MOST_PARSED_BYTES: usize = 96 << 10;

/// Owns what a [`Library`] lends.
#[derive(Default)]
pub(in crate::uses) struct Shelves<'t> {
    texts: Arena<String>,
    files: Arena<File<'t>>,
}

/// The paths that a module's name may stand for, the likeliest first.
pub(in crate::uses) type Module<'t> = Rc<[&'t str]>;

pub(in crate::uses) struct Library<'t> {
    pub surface: &'t Surface,
    /// The file being checked.
    pub subject: &'t File<'t>,
    pub(super) sources: &'t dyn Sources,
    shelves: &'t Shelves<'t>,
    opened: RefCell<HashMap<&'t str, Option<&'t File<'t>>>>,
    /// By the importing file and the module's name.
    pub(super) modules: RefCell<HashMap<(&'t str, String), Module<'t>>>,
    read_bytes: Cell<usize>,
}

impl<'t> Library<'t> {
    pub fn new(
        shelves: &'t Shelves<'t>,
        sources: &'t dyn Sources,
        surface: &'t Surface,
        subject: &'t File<'t>,
    ) -> Self {
        let (opened, modules, read_bytes) = Default::default();
        Self { surface, subject, sources, shelves, opened, modules, read_bytes }
    }

    pub fn open(&self, path: &'t str) -> Option<&'t File<'t>> {
        if path == self.subject.path {
            return Some(self.subject);
        }
        let mut opened = self.opened.borrow_mut();
        let is_full = opened.len() >= MOST_FILES || self.read_bytes.get() > MOST_READ_BYTES;
        *opened.entry(path).or_insert_with(|| {
            let text = self.shelves.texts.alloc(self.sources.text(Some(path).filter(|_| !is_full)?)?);
            self.read_bytes.set(self.read_bytes.get() + text.len());
            Some(&*self.shelves.files.alloc(File::open(path, text)?))
        })
    }

    /// Whether more of other files may be parsed.
    pub fn has_room(&self) -> bool {
        self.opened.borrow().values().flatten().map(|file| file.parsed_bytes()).sum::<usize>() < MOST_PARSED_BYTES
    }
}
