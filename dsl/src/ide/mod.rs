//! What an editor asks about rule text. Places are bytes of a text whose lines end in `\n` alone.

mod bindings;
mod complete;
mod cursor;
mod definition;
mod hover;
mod instances;
mod outline;
mod rust;

pub use complete::{Category, Completion};
pub use cursor::Cursor;
pub use definition::{Definition, Location};

use crate::{
    Compiled, Error, File, Sources, Span, compile_with,
    elaborate::elaborate,
    load::{Loader, Origin},
    parse::parse,
    typed::{Member, Program},
};
use outline::Outline;
use std::{
    cell::RefCell,
    collections::HashMap,
    path::{Path, PathBuf},
    rc::Rc,
    time::SystemTime,
};

/// What an editor's files share.
#[derive(Default)]
pub struct Workspace {
    unsaved: HashMap<PathBuf, String>,
    ods: Rc<RefCell<HashMap<PathBuf, Rc<crate::ods::Contents>>>>,
    /// When each TableGen file behind `ods` was last changed.
    stamps: HashMap<PathBuf, Option<SystemTime>>,
}

/// What is known about one file: all that its finished items say, and the words of the others.
pub struct Analysis {
    text: String,
    sources: Sources,
    program: Program,
}

fn repaired(text: &str) -> String {
    if parse(0, text).is_ok() { text.to_owned() } else { Outline::of(text).repaired() }
}

fn stamp(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|found| found.modified()).ok()
}

/// The file that an editor shows, and the folder of its includes.
fn open_file(path: Option<&Path>, text: &str) -> (File, PathBuf) {
    let name = path.and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
    (
        File::new(name, path.map(Path::to_owned), text),
        path.and_then(Path::parent).unwrap_or(Path::new(".")).to_owned(),
    )
}

impl Workspace {
    /// Sets the text that an include of this file gets, or with `None` lets it read the disk again.
    pub fn set_unsaved(&mut self, path: Option<&Path>, text: Option<&str>) {
        let Some(path) = path.and_then(|path| path.canonicalize().ok()) else { return };
        match text {
            Some(text) => self.unsaved.insert(path, text.to_owned()),
            None => self.unsaved.remove(&path),
        };
    }

    /// Makes every static check. Each message points into this text: one about an included
    /// file stands at the call or the include that leads there, and has its own place as its first note.
    pub fn check(&mut self, path: Option<&Path>, text: &str) -> (Sources, Vec<Error>) {
        let (file, folder) = open_file(path, text);
        let compiled = compile_with(self.loader(), file, &folder);
        self.remember(&compiled.sources);
        let messages =
            compiled.messages.into_iter().filter(|message| message.span.file == 0 || !message.is_warning);
        let messages = messages.map(|message| in_main_file(message, &compiled.sources)).collect();
        (compiled.sources, messages)
    }

    /// Reads the text for questions about it.
    pub fn analyse(&mut self, path: Option<&Path>, text: &str) -> Analysis {
        let ((file, folder), mut loader) = (open_file(path, &repaired(text)), self.loader());
        loader.add(file, &folder, Origin::User);
        let Loader { sources, ops, dialects, parsed, .. } = loader;
        let (program, _) = elaborate(&sources, ops, dialects, &parsed);
        self.remember(&sources);
        Analysis { text: text.to_owned(), sources, program }
    }

    /// The compiled text without any rule but the one that starts at this byte, if that has no mistake.
    pub fn rule_alone(&mut self, path: Option<&Path>, text: &str, start: usize) -> Option<Compiled> {
        let (file, folder) = open_file(path, &repaired(text));
        let mut compiled = compile_with(self.loader(), file, &folder);
        let mut place = None;
        for pass in &mut compiled.program.passes {
            pass.members.retain(|member| {
                let Member::Rule(rule) = member else { return true };
                let span = Some(rule.definition.span).filter(|span| (span.file, span.start) == (0, start));
                place = place.or(span);
                span.is_some()
            });
        }
        let bytes = start..place?.end;
        let mut errors = compiled.messages.iter().filter(|message| !message.is_warning);
        let has_mistake = errors.any(|error| {
            let mut spans = error.notes.iter().map(|&(span, _)| span).chain([error.span]);
            spans.any(|span| span.file == 0 && bytes.contains(&span.start))
        });
        (!has_mistake).then_some(compiled)
    }

    fn loader(&mut self) -> Loader {
        if self.stamps.iter().any(|(path, &known)| stamp(path) != known) {
            (self.ods, self.stamps) = Default::default();
        }
        let mut loader = Loader::default();
        loader.checks_one_file = true;
        (loader.unsaved, loader.ods) = (self.unsaved.clone(), self.ods.clone());
        loader
    }

    fn remember(&mut self, sources: &Sources) {
        for path in &sources.tablegen {
            self.stamps.entry(path.clone()).or_insert_with(|| stamp(path));
        }
    }
}

fn in_main_file(mut error: Error, sources: &Sources) -> Error {
    if error.span.file != 0 {
        let call = error.notes.iter().map(|&(span, _)| span).find(|span| span.file == 0);
        let mut includes =
            std::iter::successors(Some(error.span), |span| definition::include_of(span.file, sources));
        let place = call.or_else(|| includes.find(|span| span.file == 0)).unwrap_or(Span {
            file: 0,
            start: 0,
            end: 0,
        });
        error.notes.insert(0, (error.span, error.message.clone()));
        error.message = format!(
            "{}:{}: {}",
            sources.files[error.span.file].name,
            sources.position(error.span).0,
            error.message
        );
        error.span = place;
    }
    error
}
