//! Rules as a C++ compiler sees them, through `downhaul.h`. This is for `downhaul::export!` and the plugin.

pub use crate::ffi::host::Exported;
use crate::{
    Diagnostic, Pass, PatternSet, Severity, Target, TargetKind, dialect::Dialect, tools::did_you_mean,
};

/// MLIR keeps the next number for patterns that cannot match.
const MAX_BENEFIT: i64 = u16::MAX as i64 - 1;

/// The passes and dialects of one crate or rule file.
pub struct Library {
    pub passes: &'static [&'static Pass],
    pub dialects: &'static [&'static Dialect],
    /// What checking and proving a file gave. After an error, no pass can be had.
    pub messages: &'static [Diagnostic],
    /// The chip of this name, or the family's default.
    pub target: fn(TargetKind, Option<&str>) -> Result<Target, String>,
}

/// One pass under some options, as the host's user wrote it.
pub(crate) struct Choice<'a> {
    pub pass: &'a str,
    pub options: &'a str,
    pub target: &'a str,
    pub chip: &'a str,
}

impl Library {
    pub(crate) fn is_valid(&self) -> bool {
        self.messages.iter().all(|message| message.severity != Severity::Error)
    }

    pub(crate) fn patterns(&self, choice: &Choice) -> Result<PatternSet, String> {
        let flag = choice.pass.replace('_', "-");
        let Some(pass) = self.passes.iter().find(|pass| pass.flag == flag) else {
            let known: Vec<_> = self.passes.iter().map(|pass| pass.flag).collect();
            let hint = did_you_mean(&flag, known.iter().copied());
            let list = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            return Err(format!("the rules have no pass `{}`{hint} (their passes: {list})", choice.pass));
        };
        let kinds = [TargetKind::Cpu, TargetKind::Nvvm, TargetKind::Rocm];
        let kind = (kinds.into_iter().find(|kind| kind.to_string() == choice.target))
            .ok_or_else(|| format!("unknown target `{}` (known: cpu, nvvm, rocm)", choice.target))?;
        let target = (self.target)(kind, Some(choice.chip).filter(|chip| !chip.is_empty()))?;
        pass.patterns(choice.options, &target).map_err(|error| error.to_string())
    }
}

/// Fails unless each of the set's patterns can be one of MLIR's.
pub(crate) fn check_as_patterns(set: &PatternSet, pass: &str) -> Result<(), String> {
    if set.converts_types() {
        return Err(format!("`{pass}` converts types, so it runs only as a pass, not as patterns"));
    }
    match set.rules().find(|rule| !(0..=MAX_BENEFIT).contains(&rule.benefit)) {
        Some(rule) => {
            Err(format!("rule {rule} has benefit {}, but MLIR takes 0 to {MAX_BENEFIT}", rule.benefit))
        }
        None => Ok(()),
    }
}

/// Links the calling crate against the host's `libMLIR.so` and `libLLVM.so`.
///
/// The archives of a static MLIR come along with `mlir-sys`, and a second MLIR would have other type ids. But a crate's own
/// libraries stand first on its link line, so the archives supply only what those two lack: the C API and TableGen.
#[doc(hidden)]
#[macro_export]
macro_rules! __link_shared_mlir {
    () => {
        const _: () = {
            #[link(name = "MLIR")]
            unsafe extern "C" {
                #[link_name = "_ZN4mlir11MLIRContext17getLoadedDialectsEv"]
                fn in_mlir();
            }
            #[link(name = "LLVM")]
            unsafe extern "C" {
                #[link_name = "_ZN4llvm4errsEv"]
                fn in_llvm();
            }
            // GNU ld drops a library that nothing before it refers to.
            #[used]
            static NEEDED: [unsafe extern "C" fn(); 2] = [in_mlir, in_llvm];
        };
    };
}
