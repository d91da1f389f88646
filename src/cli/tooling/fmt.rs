//! `downhaul fmt`.

use crate::cli::{
    Failure, Result,
    files::{self, Source},
};
use clap::Args;
use std::{
    fs, io,
    path::{Path, PathBuf},
};

#[derive(Args)]
pub(in crate::cli) struct Fmt {
    /// Rule files, folders to search for .haul files, or - for standard input.
    #[arg(default_value = ".")]
    rules: Vec<PathBuf>,
    /// Changes nothing, and fails if a file is not formatted.
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub(super) fn execute(&self) -> Result<()> {
        let (mut outputs, mut messages) = (Vec::new(), String::new());
        for path in self.files()? {
            let source = Source::read(&path)?;
            match downhaul_dsl::format::format(&source.name, &source.text) {
                Err((errors, sources)) => messages.extend(errors.iter().map(|error| error.render(&sources))),
                Ok(text) if self.check => messages.extend(first_difference(&source, &text)),
                Ok(text) if text != source.text || path.as_os_str() == "-" => outputs.push((path, text)),
                Ok(_) => {}
            }
        }
        files::write_all(
            &outputs.iter().map(|(path, text)| (path.as_path(), text.as_bytes())).collect::<Vec<_>>(),
        )?;
        if messages.is_empty() { Ok(()) } else { Err(Failure::Input(messages)) }
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        for path in &self.rules {
            if path.is_dir() {
                search(path, &mut found)
                    .map_err(|error| Failure::input(format!("cannot search {}: {error}", path.display())))?;
            } else {
                found.push(path.clone());
            }
        }
        Ok(found)
    }
}

/// Skips links, hidden files and cargo's `target`.
fn search(folder: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| {
        entry.file_name() != "target" && !entry.file_name().as_encoded_bytes().starts_with(b".")
    });
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (path, kind) = (entry.path(), entry.file_type()?);
        if kind.is_dir() {
            search(&path, found)?;
        } else if kind.is_file() && path.extension().is_some_and(|extension| extension == "haul") {
            found.push(path);
        }
    }
    Ok(())
}

/// A message about the first place that formatting would change.
fn first_difference(source: &Source, formatted: &str) -> Option<String> {
    let text = &source.text;
    let same = text.bytes().zip(formatted.bytes()).take_while(|(old, new)| old == new).count();
    let before = &text[..text.floor_char_boundary(same)];
    let (start, number) = (before.rfind('\n').map_or(0, |at| at + 1), 1 + before.matches('\n').count());
    let line = text[start..].lines().next().unwrap_or_default();
    let (at, column) = (line.len().min(before.len() - start), 1 + before[start..].chars().count());
    (text != formatted).then(|| {
        let excerpt = downhaul_dsl::excerpt(line, number, at..at);
        format!(
            "{}:{number}:{column}: error: this is not formatted; run `downhaul fmt`\n{excerpt}",
            source.name
        )
    })
}
