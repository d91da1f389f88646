//! Finds and reads the files that a rule file includes.

use crate::{
    Error, Sources,
    ast::{Ident, Item, ItemKind},
    error::Result,
    ods,
    ops::Ops,
    parse::parse,
    source::File,
};
use std::{
    collections::HashSet,
    env, fs,
    path::{Path, PathBuf},
};

const MAX_INCLUDE_DEPTH: usize = 32;

/// Declarations that any rule file can include. Their code is in the `downhaul` crate already.
const BUILT_IN: [(&str, &str); 1] = [("hlo.haul", include_str!("../library/hlo.haul"))];

/// The items of one file.
pub(crate) struct Parsed {
    pub items: Vec<Item>,
    pub built_in: bool,
}

#[derive(Default)]
pub(crate) struct Loader {
    pub sources: Sources,
    pub ops: Ops,
    /// Each file after those that it includes.
    pub parsed: Vec<Parsed>,
    pub errors: Vec<Error>,
    open: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
}

/// Where includes are looked for, after the including file's own folder.
fn search_path() -> Vec<PathBuf> {
    let mut folders: Vec<_> =
        env::var_os("DOWNHAUL_INCLUDE_PATH").iter().flat_map(env::split_paths).collect();
    folders.push(
        env::var_os("DOWNHAUL_MLIR_INCLUDE").map_or(env!("DOWNHAUL_MLIR_INCLUDE").into(), PathBuf::from),
    );
    folders
}

impl Loader {
    pub(crate) fn add(&mut self, file: File, folder: &Path, built_in: bool) {
        let parsed = parse(self.sources.files.len(), &file.text);
        let identity = file.path.as_ref().and_then(|path| path.canonicalize().ok()).unwrap_or_default();
        self.sources.files.push(file);
        let items = match parsed {
            Ok(items) => items,
            Err(error) => return self.errors.push(error),
        };
        self.open.push(identity);
        for item in &items {
            if let ItemKind::Include(name) = &item.kind
                && let Err(error) = self.include(name, folder)
            {
                self.errors.push(error);
            }
        }
        self.open.pop();
        self.parsed.push(Parsed { items, built_in });
    }

    fn include(&mut self, name: &Ident, folder: &Path) -> Result<()> {
        let fail = |message: String| Error::new(name.span, message);
        let folders: Vec<_> = std::iter::once(folder.to_owned()).chain(search_path()).collect();
        let Some(path) = folders.iter().map(|folder| folder.join(&name.text)).find(|path| path.is_file())
        else {
            let (_, text) = BUILT_IN.iter().find(|(known, _)| *known == name.text).ok_or_else(|| {
                fail(format!(
                    "cannot find `{}` beside this file, in DOWNHAUL_INCLUDE_PATH or among MLIR's files",
                    name.text
                ))
            })?;
            if self.seen.insert(PathBuf::from(&name.text)) {
                self.add(File::new(name.text.clone(), None, text), folder, true);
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
            ods::files_of(&identity, &folders, &mut self.sources.tablegen);
            let ops = ods::read(&identity, &folders)
                .map_err(|problem| fail(format!("`{}` is not valid ODS: {problem}", name.text)))?;
            ops.into_iter().for_each(|op| self.ops.add(op));
        } else {
            let text = fs::read_to_string(&path).map_err(unreadable)?;
            let shown = Path::new(&self.sources.files[name.span.file].name).with_file_name(&name.text);
            let folder = path.parent().unwrap_or(folder).to_owned();
            self.add(File::new(shown.display().to_string(), Some(path), &text), &folder, false);
        }
        Ok(())
    }
}
