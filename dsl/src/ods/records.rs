//! The one place that runs TableGen. It finds the included files, and knows where each record and error is.

mod ffi;
mod limits;

use crate::{Error, File, Sources, Span};
use limits::{check_nesting, may_run_away};
use std::{
    env, fs,
    path::{Path, PathBuf},
    sync::Arc,
};
use tblgen::record::Record;

/// TableGen would follow a cycle of includes without `#ifndef` for ever.
const MAX_INCLUSIONS: usize = 2000;
/// For a file that may never end.
const MAX_SECONDS: u32 = 10;

/// The text of a TableGen file.
#[derive(Debug)]
pub(crate) struct Input {
    /// Canonical, unless the text came from no file.
    pub path: PathBuf,
    terminated: String,
}

impl Input {
    pub(crate) fn new(path: PathBuf, text: &str) -> Self {
        Self { path, terminated: File::new(String::new(), None, text).text + "\0" }
    }

    fn read(path: &Path) -> std::io::Result<Self> {
        Ok(Self::new(path.canonicalize()?, &String::from_utf8_lossy(&fs::read(path)?)))
    }

    pub(crate) fn text(&self) -> &str {
        &self.terminated[..self.terminated.len() - 1]
    }
}

/// A place in a TableGen file.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub file: Arc<Input>,
    pub offset: usize,
}

impl Place {
    /// The word at this place. Its file joins the sources, so that a message can show the line.
    pub(crate) fn span(&self, sources: &mut Sources) -> Span {
        let (path, text) = (&self.file.path, self.file.text());
        let is_it = |file: &File| file.path.as_ref() == Some(path) && file.text == text;
        let file = sources.files.iter().position(is_it).unwrap_or_else(|| {
            let shown = env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
            sources.files.push(File::new(shown.display().to_string(), Some(path.clone()), text));
            sources.files.len() - 1
        });
        let text = &sources.files[file].text;
        let start = text.floor_char_boundary(self.offset);
        let length =
            text[start..].bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
        Span { file, start, end: start + length }
    }
}

/// What is wrong in a TableGen file.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub place: Place,
    pub message: String,
}

impl Fault {
    pub(crate) fn error(&self, sources: &mut Sources) -> Error {
        Error::new(self.place.span(sources), self.message.clone())
    }
}

/// What a TableGen file and its includes define.
pub(crate) struct Records {
    keeper: ffi::Keeper,
    files: Vec<Arc<Input>>,
}

impl Records {
    /// Includes are looked for in `folders`, then in the current folder, and then in each folder above a file
    /// that has been read, since a project's includes start at one of those.
    pub(crate) fn read(path: &Path, folders: &[PathBuf]) -> Result<Self, Fault> {
        let input = Input::read(path).map_err(|error| Fault {
            place: Place { file: Arc::new(Input::new(path.to_owned(), "")), offset: 0 },
            message: format!("cannot read this file: {error}"),
        })?;
        Self::parse(input, folders)
    }

    pub(crate) fn parse(input: Input, folders: &[PathBuf]) -> Result<Self, Fault> {
        let main = Arc::new(input);
        check_nesting(&main)?;
        let reader = |is_wary| Reader {
            folders,
            files: vec![main.clone()],
            inclusions: vec![1],
            is_wary,
            suspect: may_run_away(&main),
            refusal: None,
            fault: None,
        };
        let (mut trial, mut reader) = (reader(false), reader(true));
        let mut keeper = reader.suspect.is_none().then(|| ffi::Keeper::parse(&mut reader)).flatten();
        if let Some(place) = reader.suspect.take() {
            if ffi::runs_away(&mut trial, MAX_SECONDS) {
                let message =
                    format!("TableGen recurses too deeply here, or takes more than {MAX_SECONDS} seconds");
                return Err(Fault { place, message });
            }
            keeper = ffi::Keeper::parse(&mut trial);
            reader = trial;
        }
        match keeper {
            Some(keeper) => Ok(Self { keeper, files: reader.files }),
            None => Err(reader.fault.unwrap_or_else(|| Fault {
                place: Place { file: main, offset: 0 },
                message: "TableGen cannot read this file".to_owned(),
            })),
        }
    }

    /// The records of a class, by name; none if there is no such class.
    pub(crate) fn derived(&self, class: &str) -> Vec<Record<'_>> {
        self.keeper.derived(class)
    }

    pub(crate) fn def(&self, name: &str) -> Option<Record<'_>> {
        self.keeper.def(name)
    }

    /// Each file that was read, the first being the one asked for.
    pub(crate) fn files(&self) -> &[Arc<Input>] {
        &self.files
    }

    /// Where the record's `def` is, or the outermost `defm` that makes it.
    pub(crate) fn location(&self, record: Record) -> Place {
        self.locations(record).pop().unwrap_or_else(|| Place { file: self.files[0].clone(), offset: 0 })
    }

    /// Where the record's `def` is, and then each `defm` that leads to it.
    pub(crate) fn locations(&self, record: Record) -> Vec<Place> {
        let addresses = self.keeper.places(record.name().unwrap_or_default());
        addresses.into_iter().filter_map(|address| place_of(&self.files, address)).collect()
    }
}

fn place_of(files: &[Arc<Input>], address: usize) -> Option<Place> {
    files.iter().find_map(|file| {
        let offset = address.checked_sub(file.text().as_ptr().addr())?;
        (offset <= file.text().len()).then(|| Place { file: file.clone(), offset })
    })
}

/// Serves TableGen's includes, and takes its first error.
struct Reader<'f> {
    folders: &'f [PathBuf],
    files: Vec<Arc<Input>>,
    /// How often each file has been included.
    inclusions: Vec<usize>,
    /// Whether it stops at a file that may never end, and the place that looks so.
    is_wary: bool,
    suspect: Option<Place>,
    /// Why the last include failed. TableGen would say only that it could not find the file.
    refusal: Option<String>,
    fault: Option<Fault>,
}

impl Reader<'_> {
    fn include(&mut self, name: &str) -> Option<&Input> {
        match self.open(name) {
            Ok(index) => Some(&self.files[index]),
            Err(refusal) => {
                self.refusal = Some(refusal);
                None
            }
        }
    }

    fn open(&mut self, name: &str) -> Result<usize, String> {
        let above = self.files.iter().flat_map(|file| file.path.ancestors().skip(1));
        let folders = self.folders.iter().map(PathBuf::as_path).chain([Path::new(".")]).chain(above);
        let found = folders.map(|folder| folder.join(name)).find(|path| path.is_file());
        let path = found.and_then(|path| path.canonicalize().ok()).ok_or_else(|| {
            format!(
                "cannot find `{name}` beside or above this file, in the include path or among MLIR's files"
            )
        })?;
        if let Some(index) = self.files.iter().position(|file| file.path == path) {
            self.inclusions[index] += 1;
            let is_endless = self.inclusions[index] > MAX_INCLUSIONS;
            return if is_endless { Err(format!("{name} includes itself")) } else { Ok(index) };
        }
        let file = Arc::new(Input::read(&path).map_err(|error| format!("cannot read `{name}`: {error}"))?);
        check_nesting(&file).map_err(|fault| self.fault.insert(fault).message.clone())?;
        let is_mlirs = self
            .folders
            .last()
            .and_then(|mlir| mlir.canonicalize().ok())
            .is_some_and(|mlir| path.starts_with(mlir));
        if self.is_wary
            && !is_mlirs
            && let Some(place) = may_run_away(&file)
        {
            self.suspect = Some(place);
            return Err(String::new());
        }
        self.files.push(file);
        self.inclusions.push(1);
        Ok(self.files.len() - 1)
    }

    fn report(&mut self, address: usize, message: String) {
        let place =
            place_of(&self.files, address).unwrap_or(Place { file: self.files[0].clone(), offset: 0 });
        let message = self.refusal.take().unwrap_or_else(|| message.trim_end().to_owned());
        self.fault.get_or_insert(Fault { place, message });
    }
}
