//! The includes that give the rules their ops.

use super::{
    drr::dialect_name,
    expr::{Expr, quoted},
};
use crate::{load::search_path, ods::records::Records};
use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};
use tblgen::record::Record;

/// Whether `hlo.haul` has the dialect, whose ODS would give rules neither its syntax nor its meaning.
fn is_hlo(dialect: &str) -> bool {
    ["stablehlo", "mhlo", "chlo"].contains(&dialect)
}

/// The `include` items for these ops. `folders` are where the patterns' own includes were looked for.
pub(super) fn needed(
    records: &Records,
    ops: &[Record],
    folders: &[PathBuf],
    destination: Option<&Path>,
) -> String {
    let destination = destination.and_then(|folder| folder.canonicalize().ok());
    let (ops, dialects): (HashSet<_>, HashSet<_>) = ops.iter().map(|&op| (op.id(), dialect_name(op))).unzip();
    let is_used = |&op: &Record| {
        // A dialect of the user's own is registered from its files, so they are all needed.
        let is_own =
            || dialects.contains(dialect_name(op)) && installed(&records.location(op).file.path).is_none();
        !is_hlo(dialect_name(op)) && (ops.contains(&op.id()) || is_own())
    };
    let mut used: Vec<_> = records.derived("Op").into_iter().filter(is_used).collect();
    used.sort_by_key(|op| op.id());

    let (mut names, mut read, mut needs_folders) = (Vec::new(), Vec::<Records>::new(), false);
    for op in used {
        let defines = |records: &Records| records.def(op.name().unwrap_or_default()).is_some();
        if read.iter().any(defines) {
            continue;
        }
        // A file may rely on what its includer has read before it. Its includers are among the files before it.
        let home = records.location(op).file;
        let last = records.files().iter().position(|file| file.path == home.path).unwrap_or_default();
        let attempt = |path: &Path, has_folders: bool| {
            let own =
                [path.with_file_name(".")].into_iter().chain(folders.iter().filter(|_| has_folders).cloned());
            let found =
                Records::read(path, &Vec::from_iter(own.chain(search_path()))).ok().filter(defines)?;
            Some((path.to_owned(), has_folders, found))
        };
        let mut candidates = records.files()[..=last].iter().rev();
        if let Some((path, has_folders, found)) =
            candidates.find_map(|file| attempt(&file.path, false).or_else(|| attempt(&file.path, true)))
        {
            names.push(installed(&path).unwrap_or_else(|| relative(&path, destination.as_deref())));
            needs_folders |= has_folders;
            read.push(found);
        }
    }
    let folders = folders.iter().filter(|_| needs_folders).filter_map(|folder| folder.canonicalize().ok());
    let is_read_from =
        |folder: &PathBuf| read.iter().flat_map(Records::files).any(|file| file.path.starts_with(folder));
    let folders = folders.filter(is_read_from).map(|folder| relative(&folder, destination.as_deref()) + "/");
    let hlo = dialects.into_iter().any(is_hlo).then(|| "hlo.haul".to_owned());
    let mut items = Vec::new();
    for name in folders.chain(hlo).chain(names) {
        if let Expr::Text(name) = quoted(&name)
            && !items.contains(&name)
        {
            items.push(name);
        }
    }
    items.iter().map(|name| format!("include {name};\n")).collect()
}

/// The name of one of MLIR's files, even where it was read from another copy of MLIR.
fn installed(path: &Path) -> Option<String> {
    let mlir = search_path().pop()?;
    let names = path.ancestors().filter_map(|folder| path.strip_prefix(folder).ok());
    let mut names = names.filter(|name| name.starts_with("mlir") && mlir.join(name).is_file());
    names.next().map(|name| name.display().to_string())
}

/// Absolute if the two share no folder but the root.
fn relative(path: &Path, folder: Option<&Path>) -> String {
    let shared = folder.into_iter().flat_map(Path::ancestors).enumerate().find_map(|(steps, above)| {
        Some(
            PathBuf::from("../".repeat(steps))
                .join(path.strip_prefix(above).ok().filter(|_| above.parent().is_some())?),
        )
    });
    let name = shared.unwrap_or_else(|| path.to_owned()).display().to_string();
    if name.is_empty() { ".".to_owned() } else { name.trim_end_matches('/').to_owned() }
}
