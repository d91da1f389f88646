//! `downhaul compile`.

use super::{
    Common, Result,
    files::{self, Source},
    timing::Timing,
};
use clap::{Args, ValueEnum};
use downhaul_backends::{self as backends, Emit};
use std::path::PathBuf;

#[derive(Args)]
pub(super) struct Compile {
    /// An MLIR file, or - for standard input.
    file: PathBuf,
    /// What to write. For a GPU it is the device code.
    #[arg(long, default_value = "asm")]
    emit: Format,
    /// Where to write it.
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// MLIR in the LLVM dialect
    Mlir,
    /// Optimised LLVM IR
    Llvm,
    /// Assembly or PTX
    Asm,
    /// An object file, cubin or hsaco
    Obj,
    /// XLA's HLO text, for elementwise programs
    Hlo,
}

impl Compile {
    pub(super) fn execute(&self) -> Result<()> {
        let (machine, source, mut timing) =
            (self.common.machine()?, Source::read(&self.file)?, Timing::default());
        let emit = match self.emit {
            Format::Mlir => Some(Emit::Mlir),
            Format::Llvm => Some(Emit::Llvm),
            Format::Asm => Some(Emit::Asm),
            Format::Obj => Some(Emit::Obj),
            Format::Hlo => None,
        };
        let context = super::context(1);
        let mut module = timing.measure("parse", || source.parse(&context))?;
        let code = timing.measure("compile", || match emit {
            Some(emit) => backends::compile(&mut module, &machine, emit),
            None => backends::hlo::export(&mut module).map(String::into_bytes),
        });
        files::write_all(&[(&self.output, &code.map_err(|errors| source.failure(errors))?)])?;
        timing.report_if(self.common.timing);
        Ok(())
    }
}
