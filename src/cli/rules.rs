//! The commands on rule files.

use super::{
    Failure, Result,
    files::{self, Source},
};
use clap::Args;
use downhaul_dsl::{Compiled, Module};
use std::path::{Path, PathBuf};

#[derive(Args)]
pub(super) struct Expand {
    /// Rule files, or - for standard input.
    #[arg(required = true)]
    rules: Vec<PathBuf>,
    /// Where to write the Rust.
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

impl Expand {
    pub(super) fn execute(&self) -> Result<()> {
        let mut modules = Vec::new();
        for path in &self.rules {
            modules.extend(compile(path)?.iter().map(Module::text));
        }
        files::write_all(&[(&self.output, modules.join("\n").as_bytes())])
    }
}

fn compile(path: &Path) -> Result<Vec<Module>> {
    let source = Source::read(path)?;
    let file = (path != "-").then_some(path);
    let Compiled { sources, modules } =
        downhaul_dsl::compile(&source.name, &source.text, file, &path.with_file_name("."));
    modules.map_err(|errors| Failure::Input(errors.iter().map(|error| error.render(&sources)).collect()))
}
