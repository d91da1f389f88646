//! For each of Downhaul's targets: the pipeline, machine code, and running it. This interface is for the
//! command line.

mod array;
mod cpu;
mod ffi;
mod gpu;
pub mod hlo;
mod machine;
mod pipeline;
mod signature;

pub use array::{Array, Element};
pub use cpu::Executable;
pub use ffi::on_fatal_error;
pub use machine::Machine;
pub use signature::{Port, Signature};

use downhaul_driver::{Diagnostic, Diagnostics, TargetKind, tools};
use melior::ir::Module;

/// How far to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emit {
    /// MLIR in the LLVM dialect.
    Mlir,
    /// Optimised LLVM IR.
    Llvm,
    /// Assembly or PTX.
    Asm,
    /// An object file, cubin or hsaco.
    Obj,
}

type Result<T> = std::result::Result<T, Diagnostics>;

fn failure(message: impl Into<String>) -> Diagnostics {
    Diagnostic::error(message).into()
}

/// Runs the target's whole pipeline. For a GPU, the output is the device code.
pub fn compile(module: &mut Module, machine: &Machine, emit: Emit) -> Result<Vec<u8>> {
    pipeline::inline(module)?;
    pipeline::lower(module, machine)?;
    if emit == Emit::Mlir {
        return Ok(tools::print(module, false, false).into_bytes());
    }
    let (llvm, generator) = (ffi::Context::new(), machine.generator()?);
    let code = match machine.target().kind() {
        TargetKind::Cpu => cpu::standalone_code(&llvm, module, &generator)?,
        _ => gpu::device_code(&llvm, module, machine, &generator)?,
    };
    match (emit, machine.target().kind()) {
        (Emit::Obj, TargetKind::Cpu) => generator.object(&code),
        (Emit::Obj, _) => gpu::binary(&code, machine, &generator),
        (Emit::Asm, _) => generator.assembly(&code),
        _ => Ok(code.text().into_bytes()),
    }
}
