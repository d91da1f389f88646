//! The command line.

mod compile;
mod expected;
mod files;
mod npy;
mod opt;
mod passes;
mod rules;
mod run;
mod timing;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use downhaul_backends::Machine;
use downhaul_driver::TargetKind;
use std::{env, io::Write, num::NonZero, process::ExitCode};

/// MLIR and LLVM recurse over nested and chained ops. Only the part that is used takes memory.
const STACK_BYTES: usize = 512 << 20;
const MAX_THREADS: u16 = 1024;

/// Lowers CHLO, MHLO, StableHLO, TOSA, math and arith to CPU, NVVM and ROCm code, by rules.
#[derive(Parser)]
#[command(name = "downhaul", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Runs passes on MLIR, as mlir-opt does.
    Opt(opt::Opt),
    /// Runs a target's whole pipeline.
    Compile(compile::Compile),
    /// Compiles a function and runs it on .npy files.
    Run(run::Run),
    /// Prints the Rust that rule files become.
    Expand(rules::Expand),
}

/// Why a command fails. Each holds the whole text for standard error.
enum Failure {
    Input(String),
    Usage(String),
}

type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    fn input(message: impl std::fmt::Display) -> Self {
        Self::Input(format!("error: {message}\n"))
    }

    fn usage(message: impl std::fmt::Display) -> Self {
        Self::Usage(format!("error: {message}\n"))
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Family {
    Cpu,
    Nvvm,
    Rocm,
}

/// The flags of every command that reads MLIR.
#[derive(Args)]
struct Common {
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
    timing: bool,
}

impl Common {
    fn machine(&self) -> Result<Machine> {
        let kind = match self.target {
            Family::Cpu => TargetKind::Cpu,
            Family::Nvvm => TargetKind::Nvvm,
            Family::Rocm => TargetKind::Rocm,
        };
        Machine::new(kind, self.chip.as_deref()).map_err(Failure::usage)
    }

    fn threads(&self) -> usize {
        self.threads.map_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get), usize::from)
    }
}

fn on_threads(count: usize, action: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build();
    pool.map_err(|error| Failure::input(format!("cannot start {count} threads: {error}")))?.install(action)
}

/// Writes to standard error. If that is closed, there is nobody left to tell.
fn tell(text: &str) {
    std::io::stderr().write_all(text.as_bytes()).ok();
}

/// Runs the `downhaul` command on this process's arguments.
pub fn main() -> ExitCode {
    downhaul_backends::on_fatal_error(|reason| {
        tell(&format!("error: {reason}\n"));
        std::process::exit(1)
    });
    let (command, mut arguments) = (Cli::command(), env::args_os().collect::<Vec<_>>());
    let pass_flags = match command.find_subcommand("opt") {
        Some(opt) if arguments.get(1).is_some_and(|name| name == "opt") => {
            passes::take_flags(&mut arguments, opt)
        }
        _ => Vec::new(),
    };
    let cli =
        Cli::from_arg_matches(&command.get_matches_from(arguments)).unwrap_or_else(|error| error.exit());
    let outcome = match &cli.command {
        Command::Opt(opt) => on_threads(opt.common.threads(), || opt.execute(&pass_flags)),
        Command::Compile(compile) => on_threads(compile.common.threads(), || compile.execute()),
        Command::Run(run) => on_threads(run.common.threads(), || run.execute()),
        Command::Expand(expand) => on_threads(1, || expand.execute()),
    };
    let (text, code) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Input(text)) => (text, 1),
        Err(Failure::Usage(text)) => (text, 2),
    };
    tell(&text);
    ExitCode::from(code)
}

fn context(threads: usize) -> melior::Context {
    let context = crate::context();
    context.enable_multi_threading(threads > 1);
    context
}
