//! The `downhaul` command, with a user's own dialects and passes.

use crate::{Pass, TargetKind, accuracy, cli, dialect::Dialect};
use downhaul_backends::Machine;
use std::{env, ffi::OsString, process::ExitCode};

/// The `downhaul` command, to which dialects and passes can be added.
///
/// ```no_run
/// downhaul::rules! {
///     include "mlir/Dialect/Arith/IR/ArithOps.td";
///     pass simplify {
///         def DoubleNegation : (arith.negf (arith.negf $x)) => $x;
///     }
/// }
///
/// fn main() -> std::process::ExitCode {
///     downhaul::Tool::new().pass(&simplify::PASS).main()
/// }
/// ```
#[derive(Clone, Default)]
pub struct Tool {
    dialects: Vec<&'static Dialect>,
    passes: Vec<&'static Pass>,
}

impl Tool {
    /// The command as it comes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets `opt` read and write a dialect.
    #[must_use]
    pub fn dialect(mut self, dialect: &'static Dialect) -> Self {
        self.dialects.push(dialect);
        self
    }

    /// Gives `opt` a pass, which hides any other of its name, and gives `accuracy` its claims.
    #[must_use]
    pub fn pass(mut self, pass: &'static Pass) -> Self {
        self.passes.push(pass);
        self
    }

    /// Runs the command on this process's arguments.
    pub fn main(&self) -> ExitCode {
        self.run(env::args_os().skip(1))
    }

    /// Runs the command on these arguments, such as `["opt", "in.mlir", "--simplify"]`.
    pub fn run(&self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        cli::run(self, arguments.into_iter().map(Into::into))
    }

    /// For a test: measures each `within` of the added passes as `downhaul accuracy` does.
    ///
    /// # Panics
    /// If a claim is false or cannot be measured, or if there is none.
    #[track_caller]
    pub fn assert_accuracy(&self) {
        let (context, machine) =
            (self.context(), Machine::new(TargetKind::Cpu, None).expect("the host is a known CPU"));
        let trials: Vec<_> = self.passes.iter().copied().flat_map(accuracy::trials).collect();
        assert!(!trials.is_empty(), "no rule of these passes says `within`");
        for trial in trials {
            let measured =
                trial.measure(&context, &machine, false, |_, _| ()).unwrap_or_else(|cause| panic!("{cause}"));
            assert!(measured.holds(), "the claim is false: {measured}");
        }
    }

    /// As [`Tool::pass`], and hides an added pass of that name too.
    pub(crate) fn replace_pass(mut self, pass: &'static Pass) -> Self {
        self.passes.retain(|known| known.flag != pass.flag);
        self.pass(pass)
    }

    pub(crate) fn context(&self) -> melior::Context {
        let context = crate::context();
        self.dialects.iter().for_each(|dialect| dialect.register(&context));
        context
    }

    pub(crate) fn all_passes(&self) -> Vec<&'static Pass> {
        let built_in = downhaul_patterns::PASSES
            .iter()
            .filter(|pass| self.passes.iter().all(|own| own.flag != pass.flag));
        self.passes.iter().chain(built_in).copied().collect()
    }
}
