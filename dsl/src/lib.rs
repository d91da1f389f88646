//! Downhaul's rule language, from text to Rust. Users reach it through the `downhaul` crate's macros and
//! command line; this interface is for those two.

mod ast;
mod codegen;
mod elaborate;
mod error;
pub mod format;
pub mod ide;
mod load;
mod ods;
mod ops;
mod parse;
mod source;
mod typed;
mod visit;

pub use codegen::Module;
pub use error::{Error, excerpt};
pub use source::{File, Sources, Span};

use std::path::Path;

/// The outcome of [`compile`].
pub struct Compiled {
    /// Every file that was read.
    pub sources: Sources,
    /// One module for each dialect and pass, or all the mistakes found.
    pub modules: Result<Vec<Module>, Vec<Error>>,
}

/// Compiles rule text and what it includes. Messages call it `name`, and its includes are looked for in
/// `folder` first. `path` is the file that it came from, if any.
pub fn compile(name: &str, text: &str, path: Option<&Path>, folder: &Path) -> Compiled {
    let mut loader = load::Loader::default();
    loader.add(File::new(name.to_owned(), path.map(Path::to_owned), text), folder, false);
    let load::Loader { sources, ops, parsed, errors, .. } = loader;
    let program = if errors.is_empty() { elaborate::elaborate(&sources, ops, &parsed) } else { Err(errors) };
    Compiled { modules: program.map(|program| codegen::generate(&program, &sources)), sources }
}
