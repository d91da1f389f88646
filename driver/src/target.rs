//! What a pass knows about the machine that it compiles for.

use std::fmt;

/// A family of machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TargetKind {
    /// A CPU, through LLVM.
    Cpu,
    /// An NVIDIA GPU.
    Nvvm,
    /// An AMD GPU.
    Rocm,
}

/// Something that only some chips do in hardware, as `target.has(…)` asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// Arithmetic on f16.
    F16,
    /// Arithmetic on bf16.
    Bf16,
    /// Fused multiply-add.
    Fma,
}

/// A family, a chip and the chip's features.
#[derive(Clone, Debug)]
pub struct Target {
    kind: TargetKind,
    chip: String,
    features: Vec<Feature>,
}

impl Target {
    /// A target with exactly these features.
    pub fn new(kind: TargetKind, chip: &str, features: &[Feature]) -> Self {
        Self { kind, chip: chip.to_owned(), features: features.to_vec() }
    }

    /// The family.
    pub fn kind(&self) -> TargetKind {
        self.kind
    }

    /// LLVM's name of the chip.
    pub fn chip(&self) -> &str {
        &self.chip
    }

    /// Whether the chip has the feature.
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }
}

impl Default for Target {
    /// A CPU without optional features.
    fn default() -> Self {
        Self::new(TargetKind::Cpu, "generic", &[])
    }
}

impl TargetKind {
    /// As rules and the command line spell it.
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Nvvm => "nvvm",
            Self::Rocm => "rocm",
        }
    }
}

impl fmt::Display for TargetKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}
