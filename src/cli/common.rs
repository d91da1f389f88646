//! The flags that choose a machine.

use super::{Failure, Result};
use clap::{Args, ValueEnum};
use downhaul_backends::{Machine, Toolkits};
use downhaul_driver::TargetKind;
use std::{num::NonZero, path::PathBuf};

const MAX_THREADS: u16 = 1024;

#[derive(Clone, Copy, ValueEnum)]
enum Family {
    Cpu,
    Nvvm,
    Rocm,
}

/// The flags of every command that reads MLIR.
#[derive(Args)]
pub(super) struct Common {
    /// The kind of machine to compile for.
    #[arg(long, default_value = "cpu")]
    target: Family,
    /// LLVM's name of the chip [default: the host's CPU, sm_80 or gfx942].
    #[arg(long)]
    chip: Option<String>,
    /// How many threads to use [default: all cores].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_THREADS)))]
    threads: Option<u16>,
    /// Prints the seconds that each stage takes, on standard error.
    #[arg(long)]
    pub timing: bool,
}

impl Common {
    pub(super) fn machine(&self) -> Result<Machine> {
        let kind = match self.target {
            Family::Cpu => TargetKind::Cpu,
            Family::Nvvm => TargetKind::Nvvm,
            Family::Rocm => TargetKind::Rocm,
        };
        Machine::new(kind, self.chip.as_deref()).map_err(Failure::usage)
    }

    pub(super) fn threads(&self) -> usize {
        self.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get), usize::from)
    }
}

/// The flags of the commands that make code for a GPU.
#[derive(Args)]
pub(super) struct Vendors {
    /// The CUDA toolkit that has libdevice and ptxas [default: $CUDA_HOME, $CUDA_PATH or a usual place].
    #[arg(long, value_name = "FOLDER")]
    cuda_path: Option<PathBuf>,
    /// The ROCm installation that has OCML and HIP [default: $ROCM_PATH or a usual place].
    #[arg(long, value_name = "FOLDER")]
    rocm_path: Option<PathBuf>,
}

impl Vendors {
    pub(super) fn toolkits(&self) -> Toolkits {
        Toolkits { cuda: self.cuda_path.clone(), rocm: self.rocm_path.clone() }
    }
}
