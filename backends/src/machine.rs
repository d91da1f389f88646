//! A chip, as the rules and as LLVM see it.

use crate::{Result, ffi, kernel::gpu::Family};
use downhaul_driver::{
    Pass, Target, TargetKind,
    chip::{Chip, Host},
};
use std::ffi::CStr;

/// These convert to bf16 with subnormals flushed to zero.
const FLUSHING_FEATURES: &str = "-avx512bf16,-avxneconvert";

/// AMD's cores take longer for these instructions than for the single loads and stores.
const SLOW_ON_ZEN: &str = "+prefer-no-gather,+prefer-no-scatter";

/// An x86 core scales indices as it loads, so these gain next to nothing. They take a sixth of the code generator's time.
const NEEDLESS_ON_X86: &CStr = c"Loop Strength Reduction,Canonicalize Freeze Instructions in Loops";

/// LLVM 22 moves a WMMA instruction into the branch that uses its result, where some lanes of the wave may be off.
const UNSOUND_WITH_WMMA: &CStr = c"machine-sink";

/// What to compile for.
pub struct Machine {
    target: Target,
    triple: String,
    /// What LLVM is to assume beyond the chip's name.
    features: String,
    /// How many vector registers a CPU has, and the bytes in each.
    vector_registers: (i64, i64),
    /// The chip's features that the host lacks.
    missing_on_host: Vec<String>,
    /// What its pipeline runs in place of the library's passes of the same names.
    pub(crate) substitutes: Vec<&'static Pass>,
}

impl Machine {
    /// The chip of this name; by default the host's CPU, `sm_80` or `gfx942`.
    pub fn new(kind: TargetKind, chip: Option<&str>) -> std::result::Result<Self, String> {
        let (Chip { target, triple, is_host, features: enabled }, host) =
            (Chip::find(kind, chip)?, Host::get());
        let has = |names: &[&str]| enabled.iter().any(|feature| names.contains(&feature.as_str()));
        let on_host = host.features.join(",");
        let features = [
            (is_host, on_host.as_str()),
            (triple.starts_with("x86"), FLUSHING_FEATURES),
            (target.chip().starts_with("znver"), SLOW_ON_ZEN),
        ];
        let features: Vec<_> =
            features.into_iter().filter_map(|(applies, list)| applies.then_some(list)).collect();
        let mut missing_on_host: Vec<_> =
            host.features_with('-').filter(|&feature| has(&[feature])).map(str::to_owned).collect();
        if triple != host.triple {
            missing_on_host = vec![format!("the {} instruction set", architecture(&triple))];
        }
        let registers = [("avx512f", (32, 64)), ("avx", (16, 32)), ("neon", (32, 16))];
        Ok(Self {
            target,
            triple,
            features: features.join(","),
            vector_registers: registers
                .into_iter()
                .find(|(name, _)| has(&[name]))
                .map_or((16, 16), |found| found.1),
            missing_on_host,
            substitutes: Vec::new(),
        })
    }

    /// Has the pipeline take its passes from among these, to compare them with the library's.
    #[doc(hidden)]
    pub fn with_passes(self, substitutes: Vec<&'static Pass>) -> Self {
        Self { substitutes, ..self }
    }

    /// What rules can ask about it.
    pub fn target(&self) -> &Target {
        &self.target
    }

    pub(crate) fn missing_on_host(&self) -> &[String] {
        &self.missing_on_host
    }

    pub(crate) fn architecture(&self) -> &str {
        architecture(&self.triple)
    }

    pub(crate) fn vector_registers(&self) -> (i64, i64) {
        self.vector_registers
    }

    /// Where its LLVM IR lives.
    pub(crate) fn context(&self) -> ffi::Context {
        let context = ffi::Context::new();
        if self.architecture() == "x86_64" {
            context.skip_passes(NEEDLESS_ON_X86);
        } else if Family::of(&self.target) == Some(Family::Wmma) {
            context.skip_passes(UNSOUND_WITH_WMMA);
        }
        context
    }

    pub(crate) fn generator(&self) -> Result<ffi::Generator> {
        ffi::Generator::new(&self.triple, self.target.chip(), &self.features)
    }
}

fn architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or(triple)
}
