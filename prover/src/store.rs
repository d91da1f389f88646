//! Verdicts that have been reached before, each under the hash of the formulas that it answers.
//!
//! A verdict file starts with the line `HEADER`, and then one with the fingerprint of the text that it is about. Each
//! other line is a hash, a rule's name for the reader, and the verdict, with tabs between them.

use crate::{Verdict, rule::hexadecimal};
use downhaul_dsl::Compiled;
use sha2::{Digest, Sha256};
use std::{
    collections::HashMap,
    env, fs,
    path::{Path, PathBuf},
};

const HEADER: &str = "# downhaul verdicts, format 1";

/// Where the verdicts of a rule file are kept beside it.
pub fn verdict_file(rules: &Path) -> PathBuf {
    rules.with_extension("verdicts")
}

fn fingerprint(rules: &Compiled) -> String {
    let mut hash = Sha256::new();
    let texts = rules.sources.files.iter().map(|file| file.text.as_str());
    texts.chain([env!("CARGO_PKG_VERSION")]).for_each(|text| hash.update([text, "\0"].concat()));
    format!("# for the rules {}", hexadecimal(hash))
}

/// Whether this release saved the verdicts for exactly this text. It saves none if a rule is refuted or untried, so a
/// build need not even work out the formulas. A user's own ODS counts through the declarations that mirror it.
pub fn is_settled(rules: &Compiled, file: &Path) -> bool {
    fs::read_to_string(file).is_ok_and(|text| text.lines().take(2).eq([HEADER, &fingerprint(rules)]))
}

#[derive(Default)]
pub(crate) struct Store {
    saved: HashMap<String, Verdict>,
    /// One file a hash, shared by all the user's projects.
    folder: Option<PathBuf>,
}

fn encode(verdict: &Verdict) -> Option<String> {
    match verdict {
        Verdict::Proved { types, rest } => {
            Some(format!("proved\t{types}\t{}", rest.as_deref().unwrap_or_default()))
        }
        Verdict::NotProved(reason) => Some(format!("not proved\t{reason}")),
        _ => None,
    }
}

fn decode(text: &str) -> Option<Verdict> {
    match text.split('\t').collect::<Vec<_>>()[..] {
        ["proved", types, ref rest @ ..] => Some(Verdict::Proved {
            types: types.to_owned(),
            rest: Some(rest.concat()).filter(|rest| !rest.is_empty()),
        }),
        ["not proved", reason] => Some(Verdict::NotProved(reason.to_owned())),
        _ => None,
    }
}

/// The text of a verdict file, from each rule's hash, name and verdict.
pub(crate) fn file_text<'v>(
    rules: &Compiled,
    entries: impl Iterator<Item = (&'v str, String, &'v Verdict)>,
) -> String {
    let lines = entries.filter_map(|(hash, name, verdict)| {
        Some(format!("{hash}\t{name}\t{}\n", encode(verdict)?.trim_end()))
    });
    lines.fold(format!("{HEADER}\n{}\n", fingerprint(rules)), |text, line| text + &line)
}

impl Store {
    /// A file of another format is as good as none: its rules are proved again.
    pub(crate) fn open(file: Option<&Path>) -> Self {
        let text = file.and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
        let mut lines = text.trim_start_matches('\u{feff}').lines();
        let entry = |line: &str| {
            let (hash, rest) = line.split_once('\t')?;
            Some((hash.to_owned(), decode(rest.split_once('\t')?.1)?))
        };
        let saved =
            if lines.next() == Some(HEADER) { lines.filter_map(entry).collect() } else { HashMap::new() };
        let caches = env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = caches
            .or_else(|| Some(env::home_dir()?.join(".cache")))
            .map(|caches| caches.join("downhaul/verdicts-1"));
        Self { saved, folder }
    }

    pub(crate) fn get(&self, hash: &str) -> Option<Verdict> {
        let cached =
            || decode(fs::read_to_string(self.folder.as_ref()?.join(hash)).ok()?.strip_suffix('\n')?);
        self.saved.get(hash).cloned().or_else(cached)
    }

    /// A cache that cannot be written only costs time.
    pub(crate) fn put(&self, hash: &str, verdict: &Verdict) {
        if let Some((folder, text)) = self.folder.as_ref().zip(encode(verdict)) {
            fs::create_dir_all(folder).and_then(|()| fs::write(folder.join(hash), text + "\n")).ok();
        }
    }
}
