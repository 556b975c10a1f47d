//! From a name to its declaration in another block or file.

use super::bindings::scope_of;
use super::namespaces::is_foreign;
use super::{Heads, Traced, Tracer};
use crate::syntax::{File, Form, Import, Node, Role};
use crate::text::{identifiers, line_start, listed, whole_words};
use crate::uses::project::Module;
use crate::uses::site::{Link, Symbol};

/// Words after which a name is declared.
const DECLARERS: &str = "class struct interface enum trait record type module def fn func function const let var impl for \
    private protected public readonly static self";
const MOST_HEADS: usize = 6;
/// How many modules may pass a name on, and how many may be searched for it.
pub(super) const MOST_HOPS: usize = 4;
const MOST_WILDCARDS: usize = 64;

/// What a name turns out to be.
pub(super) enum Found<'t> {
    Declared(Node<'t>),
    Module(&'t File<'t>, String, Module<'t>),
    /// It is imported, as this, from a module that is out of sight.
    Missing(&'t File<'t>, &'t Import),
}

impl<'t> Tracer<'t> {
    /// The places that may declare `name`, chosen by the look of their lines so that little is parsed.
    pub(super) fn heads(&self, file: &'t File<'t>, name: &str) -> Heads<'t> {
        let key = (file.path, name.to_owned());
        if let Some(known) = self.heads.borrow().get(&key) {
            return known.clone();
        }
        let has_room = || std::ptr::eq(file, self.library.subject) || self.library.has_room();
        let heads = occurrences(file.text, name).filter(|&at| looks_declared(file, at, name) && has_room());
        let heads: Heads = heads.take(MOST_HEADS).filter_map(|at| file.node_at(&(at..at + name.len()))).collect();
        self.heads.borrow_mut().insert(key, heads.clone());
        heads
    }

    /// Looks in the file, then at its imports, then at what it sees without one.
    pub(super) fn find(&self, name: Node<'t>) -> Option<Found<'t>> {
        let (file, word) = (name.file(), name.word());
        if let Some(binding) = self.binding(name) {
            return Some(Found::Declared(binding));
        }
        if name.text() != word {
            return None;
        }
        let is_type = name.kind() == "type_identifier";
        if let Some(import) = import_of(name) {
            return self.imported(file, import, is_type, MOST_HOPS).or(Some(Found::Missing(file, import)));
        }
        let around = self.library.surroundings(file, word);
        self.exported(&around, word, is_type, 0).or_else(|| self.among_wildcards(file, word, is_type, MOST_HOPS))
    }

    /// What a module calls `name`: its own declaration, one that it passes on, or a module inside it.
    pub(super) fn find_in(
        &self,
        from: &'t File<'t>,
        module: &str,
        name: &str,
        is_type: bool,
        hops: usize,
    ) -> Option<Found<'t>> {
        let inner = || {
            let separator = from.language.module_separator;
            let inner = format!("{module}{}{name}", if module.ends_with(separator) { "" } else { separator });
            let files =
                Some(self.library.module(from, &inner)).filter(|files| !files.is_empty() && separator != "/")?;
            // Where each class has a file, the last part of the path names both.
            let class = self.exported(&files, name, is_type, 0).filter(|_| from.language.autoloads);
            Some(class.unwrap_or(Found::Module(from, inner, files)))
        };
        self.exported(&self.library.module(from, module), name, is_type, hops).or_else(inner)
    }

    fn imported(&self, file: &'t File<'t>, import: &'t Import, is_type: bool, hops: usize) -> Option<Found<'t>> {
        let files = self.library.module(file, &import.module);
        match import.name.as_deref() {
            Some("default") => self.default_export(self.library.open(files.first()?)?, hops),
            Some(name) => self.find_in(file, &import.module, name, is_type, hops),
            None => (!files.is_empty()).then(|| Found::Module(file, import.module.clone(), files)),
        }
    }

    fn exported(&self, paths: &[&'t str], name: &str, is_type: bool, hops: usize) -> Option<Found<'t>> {
        let files = || paths.iter().take_while(|_| self.spend(1)).filter_map(|path| self.library.open(path));
        let own = files().find_map(|file| {
            let is_top = |node: &Node| {
                scope_of(*node).is_some_and(|scope| {
                    super::enclosing(*node, Form::Function).is_none_or(|it| it.child(Role::Name) == Some(*node))
                        && !scope.within.is(Form::Function)
                })
            };
            let heads = self.heads(file, name);
            heads.iter().copied().filter(is_top).min_by_key(|node| (node.kind() == "type_identifier") != is_type)
        });
        let passed_on = |file: &'t File<'t>| {
            let hops = hops.checked_sub(1).filter(|_| file.language.module_manifest.is_none())?;
            match file.imports().iter().find(|import| import.local.as_deref() == Some(name)) {
                Some(import) => self.imported(file, import, is_type, hops).or(Some(Found::Missing(file, import))),
                None => self.among_wildcards(file, name, is_type, hops),
            }
        };
        own.map(Found::Declared).or_else(|| files().find_map(passed_on))
    }

    fn among_wildcards(&self, file: &'t File<'t>, name: &str, is_type: bool, hops: usize) -> Option<Found<'t>> {
        let mut wildcards = file.imports().iter().filter(|import| import.local.is_none()).take(MOST_WILDCARDS);
        wildcards.find_map(|import| self.exported(&self.library.module(file, &import.module), name, is_type, hops))
    }

    fn default_export(&self, file: &'t File<'t>, hops: usize) -> Option<Found<'t>> {
        let rest = file.text.split_once("export default ")?.1;
        let name = identifiers(rest).find(|word| !listed("async function class abstract", word))?;
        self.exported(&[file.path], name, false, hops)
    }

    /// The value of what was found.
    pub(super) fn meaning(&self, found: Found<'t>) -> Traced<'t> {
        match found {
            Found::Declared(name) => self.received(name),
            Found::Module(from, name, files) => Traced { module: Some((from, name, files)), ..Traced::default() },
            Found::Missing(file, import) => {
                Traced::from_trail(self.module_link(file, &import.module).into_iter().collect())
            }
        }
    }

    /// `None` for one of the checkout's own files.
    pub(super) fn module_link(&self, from: &'t File<'t>, module: &str) -> Option<Link> {
        let is_dependency = self.library.is_dependency(module) || is_foreign(from, module);
        let link = Link::Module { name: module.to_owned(), is_dependency };
        self.library.module(from, module).is_empty().then_some(link)
    }

    /// Where the type, model or function that a hit names is declared. `None` for a local name or no name at all.
    pub fn symbol(&self, hit: &std::ops::Range<usize>) -> Option<Symbol> {
        let (file, word) = (self.library.subject, &self.library.subject.text[hit.clone()]);
        let is_taken = |import: &&Import| import.range.contains(&hit.start) && import.name.as_deref() == Some(word);
        let (module, found) = match file.imports().iter().find(is_taken) {
            Some(import) => (Some(import.module.clone()), self.imported(file, import, false, MOST_HOPS)),
            None => self.named_symbol(file.node_at(hit).filter(|node| node.word() == word)?)?,
        };
        self.settle();
        let declared = if let Some(Found::Declared(name)) = found { Some(name.file()) } else { None };
        let searched = match &module {
            Some(module) => self.library.module(file, module).to_vec(),
            None => self.library.surroundings(file, word),
        };
        let homes = declared.map_or(searched, |home| vec![home.path]).into_iter().map(str::to_owned).collect();
        Some(Symbol { module, homes, is_found: declared.is_some(), is_generated: declared.is_some_and(is_generated) })
    }

    fn named_symbol(&self, name: Node<'t>) -> Option<(Option<String>, Option<Found<'t>>)> {
        let parent = name.parent().filter(|_| matches!(name.form(), Form::Name | Form::Shorthand))?;
        if let Some(holder) = parent.child(Role::Object).filter(|_| name.role() == Role::Name) {
            let import = import_of(holder).filter(|_| self.binding(holder).is_none());
            let (from, module) = match self.value(holder).module {
                Some((from, module, _)) => (from, module),
                None => (
                    name.file(),
                    import
                        .filter(|import| {
                            import.name.is_none()
                                || holder.text().starts_with(char::is_lowercase)
                                    && name.text().starts_with(char::is_uppercase)
                        })?
                        .module
                        .clone(),
                ),
            };
            let found = self.find_in(from, &module, name.word(), false, MOST_HOPS);
            return Some((Some(module), found));
        }
        let is_label = name.role() == Role::Name && matches!(parent.form(), Form::Pair | Form::Field | Form::Member);
        let is_local =
            |binding: Node| binding == name || scope_of(binding).is_some_and(|it| it.within.parent().is_some());
        if is_label || self.binding(name).is_some_and(is_local) {
            return None;
        }
        let import = import_of(name);
        // `import { New as Old }` keeps the old name on purpose.
        if import.is_some_and(|import| import.name.as_deref() != Some(name.word())) {
            return None;
        }
        Some((import.map(|import| import.module.clone()), self.find(name)))
    }
}

/// The import that brings this name in.
pub(super) fn import_of<'t>(name: Node<'t>) -> Option<&'t Import> {
    let fits = |import: &&Import| import.local.as_deref() == Some(name.text()) && name.range().start < import.until;
    let mut imports = name.file().imports().iter().filter(fits);
    let first = imports.next()?;
    Some(imports.rfind(|later| later.range.start < name.range().start).unwrap_or(first))
}

/// The offsets of `word` as a whole word.
pub(super) fn occurrences<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    whole_words(text, word, 0..text.len()).filter(|place| !place.is_empty()).map(|place| place.start)
}

fn looks_declared(file: &File, at: usize, name: &str) -> bool {
    let window = file.text.floor_char_boundary(at.saturating_sub(200));
    let before = &file.text[window..at];
    let before = before[line_start(before, before.len())..].trim_start();
    let after = file.text[at + name.len()..].trim_start_matches([' ', '\t', '?', '!']);
    let keyword = identifiers(before).next_back().filter(|word| before.trim_end().ends_with(word));
    let is_announced = keyword.is_some_and(|word| listed(DECLARERS, word));
    let is_typed = keyword.is_some() || before.ends_with("> ");
    let is_headed = !before.contains('=')
        && !before.ends_with('.')
        && (after.starts_with(['=', ':', '(', '<', ';', ',', '}'])
            || is_typed && after.starts_with('{') && file.language.has_implicit_self);
    let is_grouped = || {
        let head = file.text[file.block_at(at)].trim_start().lines().next().unwrap_or_default().trim_end();
        head.ends_with(['(', '{']) && identifiers(head).all(|word| listed("export type const let var", word))
    };
    (is_announced || is_headed || before.is_empty())
        && file.is_code_line(at)
        && (file.is_outer_line(at) && (is_announced || is_headed)
            || before.is_empty() && is_grouped()
            || is_announced && name.starts_with(char::is_uppercase))
}

pub(super) fn is_generated(file: &File) -> bool {
    let head = file.text[..file.text.floor_char_boundary(1000)].to_ascii_lowercase();
    let is_marked =
        ["code generated", "@generated", "generated by", "auto-generated", "autogenerated", "was generated"];
    let is_named =
        |word| listed("pb pb2 gen generated __generated__", word) || word.ends_with("_pb") || word.ends_with("_pb2");
    is_marked.iter().any(|mark| head.contains(mark)) || identifiers(file.path).any(is_named)
}
