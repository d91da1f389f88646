//! Where the word under the cursor is defined.

use super::{Cursor, outline::Outline};
use crate::{
    File, Sources, Span,
    lexer::{Class, lex},
    load::search_path,
    ops::OpDef,
};
use std::{
    collections::HashSet,
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

/// A place in a rule file or a TableGen file.
pub struct Definition {
    /// The file.
    pub location: Location,
    /// Its text.
    pub text: String,
    /// The bytes of the name.
    pub range: Range<usize>,
}

/// The file of a [`Definition`].
pub enum Location {
    /// The one that the cursor is in.
    Here,
    /// Another one.
    File(PathBuf),
    /// The built-in file of this name.
    BuiltIn(String),
}

impl Cursor<'_> {
    /// Where the name, or the included file, under the cursor is defined.
    pub fn definition(&self) -> Option<Definition> {
        let sources = &self.analysis.sources;
        if self.name.is_empty() {
            return None;
        }
        if self.before(1) == "include" {
            let name = self.name.trim_matches('"');
            return match find(name, sources.files[0].path.as_deref()) {
                Some(path) => Some(Definition {
                    text: fs::read_to_string(&path).ok()?,
                    location: Location::File(path),
                    range: 0..0,
                }),
                None => Some(self.place(sources.files.iter().position(|file| file.name == name)?, 0..0)),
            };
        }
        let op = self.op(self.word).filter(|_| self.name.contains('.'));
        let (file, word) = match op.map(|op| (op, op.declared)) {
            Some((op, None)) => return in_tablegen(op, &sources.tablegen),
            Some((_, Some(Span { file, start, .. }))) => {
                let item = self.outlines[file].around(start).next()?;
                (file, item.words.start + 1)
            }
            None => self
                .option_item()
                .or_else(|| self.resolve(self.word).map(|(file, binding)| (file, binding.word)))?,
        };
        let word = self.outlines[file].words.get(word)?;
        Some(self.place(file, word.start..word.end()))
    }

    fn place(&self, file: usize, range: Range<usize>) -> Definition {
        let File { name, path, text, .. } = &self.analysis.sources.files[file];
        let location = if file == 0 {
            Location::Here
        } else {
            path.clone().map_or_else(|| Location::BuiltIn(name.clone()), Location::File)
        };
        Definition { location, text: text.clone(), range }
    }

    /// The file and word of the `option` that gives this name, perhaps by joining several.
    fn option_item(&self) -> Option<(usize, usize)> {
        let pass = self
            .pass_of_options(self.word)
            .filter(|pass| pass.options.iter().any(|option| option.name == self.name))?;
        let outline = &self.outlines[pass.span.file];
        let body = &outline.around(pass.span.start).next()?.bytes;
        let options =
            outline.items.iter().filter(|item| item.keyword == "option" && body.contains(&item.bytes.start));
        let likeness = |name: usize| match outline.text(name) {
            whole if whole == self.name => usize::MAX,
            _ if outline.text(name + 1) != "#" => 0,
            first if self.name.starts_with(first) => 1 + first.len(),
            _ => 1,
        };
        options
            .map(|item| item.words.start + 1)
            .max_by_key(|&name| likeness(name))
            .map(|name| (pass.span.file, name))
    }
}

/// The file that an include in this one names.
fn find(name: &str, including: Option<&Path>) -> Option<PathBuf> {
    let own = including.and_then(Path::parent).unwrap_or(Path::new(".")).to_owned();
    std::iter::once(own).chain(search_path()).find_map(|folder| folder.join(name).canonicalize().ok())
}

/// The include that made the compiler read this file.
pub(super) fn include_of(included: usize, sources: &Sources) -> Option<Span> {
    let File { name, path, .. } = &sources.files[included];
    let identity = path.as_ref().and_then(|path| path.canonicalize().ok());
    sources.files[..included].iter().enumerate().find_map(|(file, including)| {
        let outline = Outline::of(&including.text);
        let includes = outline.items.iter().filter(|item| item.keyword == "include");
        let word = includes.filter_map(|item| outline.words.get(item.words.start + 1)).find(|word| {
            let written = word.text.trim_matches('"');
            if identity.is_some() {
                find(written, including.path.as_deref()) == identity
            } else {
                name.contains(written)
            }
        })?;
        Some(Span { file, start: word.start, end: word.end() })
    })
}

/// The `def` of the op's record, in these files or those that they include.
fn in_tablegen(op: &OpDef, files: &[PathBuf]) -> Option<Definition> {
    let (mut open, mut seen) = (files.to_vec(), HashSet::new());
    while let Some(path) = open.pop() {
        let Some(text) = seen.insert(path.clone()).then(|| fs::read_to_string(&path).ok()).flatten() else {
            continue;
        };
        // TableGen's words are close enough to those of rules.
        let words: Vec<_> = lex(&text).filter(|word| word.class != Class::Comment).collect();
        for pair in words.windows(2) {
            match pair[0].text {
                "def" if pair[1].text == op.record => {
                    let range = pair[1].start..pair[1].end();
                    return Some(Definition { location: Location::File(path), text, range });
                }
                "include" => open.extend(find(pair[1].text.trim_matches('"'), Some(&path))),
                _ => {}
            }
        }
    }
    None
}
