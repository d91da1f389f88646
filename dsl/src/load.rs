//! Finds and reads the files that a rule file includes.

use crate::{
    Error, Sources,
    ast::{Ident, Item, ItemKind},
    error::Result,
    ods,
    ops::Ops,
    recover::parse_all,
    source::File,
    typed::Dialect,
};
use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    env, fs,
    path::{Component, Path, PathBuf},
    rc::Rc,
};

const MAX_INCLUDE_DEPTH: usize = 32;

const INCLUDE_PATH: &str = "DOWNHAUL_INCLUDE_PATH";
const MLIR_INCLUDE: &str = "DOWNHAUL_MLIR_INCLUDE";
/// The environment variables that can change what rules compile to.
pub const VARIABLES: [&str; 2] = [INCLUDE_PATH, MLIR_INCLUDE];

/// The text of `hlo.haul`.
pub const HLO_DIALECTS: &str = include_str!("../library/hlo.haul");

/// The library's files that any rule file can include.
const BUILT_IN: [(&str, &str, Origin); 4] = [
    ("hlo.haul", HLO_DIALECTS, Origin::BuiltIn),
    ("numbers.haul", include_str!("../library/numbers.haul"), Origin::Shared),
    ("pointwise.haul", include_str!("../library/pointwise.haul"), Origin::Shared),
    ("sizes.haul", include_str!("../library/sizes.haul"), Origin::Shared),
];

macro_rules! parts {
    ($($name:literal),*) => {
        &[$((concat!("hlo/", $name, ".haul"), include_str!(concat!("../library/hlo/", $name, ".haul")))),*]
    };
}

/// The files that `hlo.haul` includes. The first has its guards, and the others what its ops require.
const HLO_PARTS: &[(&str, &str)] = parts![
    "guards",
    "broadcasts",
    "calls",
    "collectives",
    "control",
    "elementwise",
    "indexing",
    "layout",
    "products",
    "reductions",
    "types"
];

/// Whether the file has the text of the built-in one of this name, wherever it was read from.
pub(crate) fn is_built_in(file: &File, name: &str) -> bool {
    BUILT_IN.iter().any(|&(known, text, _)| known == name && text.lines().eq(file.text.lines()))
}

/// The items of one file.
pub(crate) struct Parsed {
    /// Its place among the sources.
    pub index: usize,
    pub items: Vec<Item>,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    User,
    /// Dialects whose code is in the `downhaul` crate already.
    BuiltIn,
    /// Definitions that users' own may hide.
    Shared,
}

#[derive(Default)]
pub(crate) struct Loader {
    pub sources: Sources,
    pub ops: Ops,
    /// The user's own dialects that come from ODS.
    pub dialects: Vec<Dialect>,
    /// Each file after those that it includes.
    pub parsed: Vec<Parsed>,
    pub errors: Vec<Error>,
    /// Whether the errors leave names undefined, so that going on would only report those.
    pub lacks_definitions: bool,
    /// Whether the passes of included files go unchecked, as an editor wants.
    pub checks_one_file: bool,
    /// An editor's text of a file, by its canonical path.
    pub unsaved: HashMap<PathBuf, String>,
    /// The contents of each TableGen file, which an editor keeps from one run to the next.
    pub ods: Rc<RefCell<HashMap<PathBuf, Rc<ods::Contents>>>>,
    /// The folders that includes have named so far.
    folders: Vec<PathBuf>,
    open: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
}

/// Where includes are looked for, after the including file's own folder.
pub(crate) fn search_path() -> Vec<PathBuf> {
    let mut folders: Vec<_> = env::var_os(INCLUDE_PATH).iter().flat_map(env::split_paths).collect();
    folders.push(env::var_os(MLIR_INCLUDE).map_or(env!("DOWNHAUL_MLIR_INCLUDE").into(), PathBuf::from));
    folders
}

/// What messages call a file that another includes: `b/x.haul` rather than `a/../b/x.haul`.
fn beside(includer: &Path, name: &str) -> PathBuf {
    let mut shown = includer.with_file_name("");
    for part in Path::new(name).components() {
        if part == Component::ParentDir && shown.file_name().is_some() {
            shown.pop();
        } else {
            shown.push(part);
        }
    }
    shown
}

impl Loader {
    pub(crate) fn add(&mut self, file: File, folder: &Path, origin: Origin) {
        let index = self.sources.files.len();
        let (items, stands_alone) = parse_all(index, &file.text, &mut self.errors);
        self.lacks_definitions |= !stands_alone;
        let identity = file.path.as_ref().and_then(|path| path.canonicalize().ok()).unwrap_or_default();
        self.sources.files.push(file);
        self.open.push(identity);
        for item in &items {
            if let ItemKind::Include(name) = &item.kind
                && let Err(error) = self.include(name, folder, origin)
            {
                self.errors.push(error);
                self.lacks_definitions = true;
            }
        }
        self.open.pop();
        self.parsed.push(Parsed { index, items, origin });
    }

    fn include(&mut self, name: &Ident, folder: &Path, from: Origin) -> Result<()> {
        let includer = &self.sources.files[name.span.file];
        if includer.path.is_none() && (includer.name == "hlo.haul" || includer.name.starts_with("hlo/")) {
            let wanted = beside(Path::new(&includer.name), &name.text);
            if let Some(index) = HLO_PARTS.iter().position(|(known, _)| Path::new(known) == wanted) {
                // Rules need only the guards, since the verifier is compiled already.
                let ((name, text), is_compiled) = (HLO_PARTS[index], from == Origin::BuiltIn);
                if (index == 0 || !is_compiled) && self.seen.insert(wanted) {
                    let origin = if is_compiled { from } else { Origin::Shared };
                    self.add(File::new(name.to_owned(), None, text), folder, origin);
                }
                return Ok(());
            }
        }
        let fail = |message: String| Error::new(name.span, message);
        if name.text.ends_with('/') {
            let added = folder.join(&name.text).canonicalize();
            self.folders.push(added.map_err(|error| fail(format!("cannot find `{}`: {error}", name.text)))?);
            return Ok(());
        }
        let folders = [vec![folder.to_owned()], self.folders.clone(), search_path()].concat();
        let built_in = BUILT_IN.into_iter().find(|(known, ..)| *known == name.text);
        // One of the library's files means the library's others, whatever the user has of that name.
        let found = folders
            .iter()
            .map(|folder| folder.join(&name.text))
            .find(|path| path.is_file() && (from == Origin::User || built_in.is_none()));
        let Some(path) = found else {
            let missing = || {
                fail(format!(
                    "cannot find `{}` beside this file, in DOWNHAUL_INCLUDE_PATH or among MLIR's files",
                    name.text
                ))
            };
            let (_, text, origin) = built_in.ok_or_else(missing)?;
            if self.seen.insert(PathBuf::from(&name.text)) {
                self.add(File::new(name.text.clone(), None, text), folder, origin);
            }
            return Ok(());
        };

        let unreadable = |error| fail(format!("cannot read `{}`: {error}", name.text));
        let identity = path.canonicalize().map_err(unreadable)?;
        if self.open.contains(&identity) {
            return Err(fail(format!("`{}` includes itself", name.text)));
        }
        if self.open.len() >= MAX_INCLUDE_DEPTH {
            return Err(fail(format!("includes nest more than {MAX_INCLUDE_DEPTH} deep")));
        }
        if !self.seen.insert(identity.clone()) {
            return Ok(());
        }
        if path.extension().is_some_and(|extension| extension == "td") {
            let folders: Vec<_> = identity.parent().map(Path::to_owned).into_iter().chain(folders).collect();
            self.add_tablegen(name, &identity, &folders)?;
        } else {
            let text = self
                .unsaved
                .get(&identity)
                .cloned()
                .map_or_else(|| fs::read_to_string(&path), Ok)
                .map_err(unreadable)?;
            let shown = beside(Path::new(&self.sources.files[name.span.file].name), &name.text);
            let folder = path.parent().unwrap_or(folder).to_owned();
            self.add(File::new(shown.display().to_string(), Some(path), &text), &folder, Origin::User);
        }
        Ok(())
    }

    fn add_tablegen(&mut self, name: &Ident, path: &Path, folders: &[PathBuf]) -> Result<()> {
        self.sources.tablegen.push(path.to_owned());
        let error = |fault: &ods::records::Fault, sources: &mut Sources| {
            fault.error(sources).note(name.span, "it is included here")
        };
        let contents = self.tablegen(path, folders).map_err(|fault| error(&fault, &mut self.sources))?;
        self.errors.extend(contents.faults.iter().map(|fault| error(fault, &mut self.sources)));
        self.errors
            .extend(contents.patterns.as_ref().and_then(|patterns| patterns.warning(name, &self.sources)));
        self.sources.tablegen.extend(contents.files.iter().cloned());
        contents.dialects.iter().for_each(|dialect| self.add_dialect(dialect, name));
        contents.ops.iter().for_each(|op| self.ops.add(op.clone()));
        contents.definitions.iter().for_each(|definition| self.ops.add_definition(definition));
        if !contents.dialects.is_empty() {
            self.add_rest_of_dialects(path, folders);
        }
        Ok(())
    }

    fn tablegen(
        &self,
        path: &Path,
        folders: &[PathBuf],
    ) -> std::result::Result<Rc<ods::Contents>, ods::records::Fault> {
        if let Some(known) = self.ods.borrow().get(path) {
            return Ok(known.clone());
        }
        let mlir = folders.last().and_then(|mlir| mlir.canonicalize().ok());
        let contents = Rc::new(ods::read(&ods::records::Records::read(path, folders)?, mlir.as_deref()));
        self.ods.borrow_mut().insert(path.to_owned(), contents.clone());
        Ok(contents)
    }

    /// A program may use all of a dialect, though the rules include only one of its files.
    fn add_rest_of_dialects(&mut self, path: &Path, folders: &[PathBuf]) {
        for whole in ods::files_around(path, &self.sources.tablegen) {
            self.sources.tablegen.push(whole.clone());
            // The user has not asked for this file, so its mistakes only leave its ops unknown.
            let Ok(contents) = self.tablegen(&whole, folders) else { continue };
            self.sources.tablegen.extend(contents.files.iter().cloned());
            for part in &contents.dialects {
                let Some(dialect) = self.dialects.iter_mut().find(|known| known.name == part.name) else {
                    continue;
                };
                dialect.add_definitions(part.definitions.iter().copied());
                dialect.further_ops.extend(part.ops.iter().cloned());
            }
        }
    }

    /// Several files may each define a part of a dialect.
    fn add_dialect(&mut self, part: &Dialect, include: &Ident) {
        let index = self.dialects.iter().position(|known| known.name == part.name).unwrap_or_else(|| {
            let (doc, included_at) = (part.doc.clone(), Some(include.span));
            self.dialects.push(Dialect { doc, included_at, ..Dialect::named(&part.name) });
            self.dialects.len() - 1
        });
        let dialect = &mut self.dialects[index];
        dialect.defines_all =
            (dialect.defines_all.0 || part.defines_all.0, dialect.defines_all.1 || part.defines_all.1);
        dialect.add_definitions(part.definitions.iter().copied());
        for op in &part.ops {
            if self.ops.get(&op.def.name).is_none() {
                self.ops.add(op.def.clone());
                dialect.ops.push(op.clone());
            }
        }
    }
}
