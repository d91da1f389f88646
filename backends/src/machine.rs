//! A chip, as the rules and as LLVM see it.

use crate::{Result, ffi};
use downhaul_driver::{Feature, Pass, Target, TargetKind, tools::did_you_mean};

/// These convert to bf16 with subnormals flushed to zero.
const FLUSHING_FEATURES: &str = "-avx512bf16,-avxneconvert";
/// The CPUs that code can be compiled for on any host.
const CPU_TRIPLES: [&str; 2] = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"];
const OLDEST_SM: u32 = 70;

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
        let host = ffi::host();
        let (triple, default) = match kind {
            TargetKind::Nvvm => ("nvptx64-nvidia-cuda", "sm_80"),
            TargetKind::Rocm => ("amdgcn-amd-amdhsa", "gfx942"),
            _ => (cpu_triple(&host.triple, chip), host.chip.as_str()),
        };
        let is_host = kind == TargetKind::Cpu && matches!(chip, None | Some("native"));
        let chip = chip.filter(|_| !is_host).unwrap_or(default);
        let on_host = |sign| host.features.split(',').filter_map(move |feature| feature.strip_prefix(sign));
        let enabled = if is_host {
            on_host('+').map(str::to_owned).collect()
        } else {
            features_of(kind, triple, chip)?
        };
        let has = |names: &[&str]| enabled.iter().any(|feature| names.contains(&feature.as_str()));

        let abilities = [
            (Feature::Fma, kind != TargetKind::Cpu || has(&["fma", "neon"])),
            (Feature::F16, kind != TargetKind::Cpu || has(&["avx512fp16", "fullfp16"])),
            (Feature::Bf16, sm_number(chip) >= Some(90)),
        ];
        let abilities: Vec<_> =
            abilities.into_iter().filter_map(|(feature, has)| has.then_some(feature)).collect();
        let features = [(is_host, host.features.as_str()), (triple.starts_with("x86"), FLUSHING_FEATURES)];
        let features: Vec<_> =
            features.into_iter().filter_map(|(applies, list)| applies.then_some(list)).collect();
        let mut missing_on_host: Vec<_> =
            on_host('-').filter(|&feature| has(&[feature])).map(str::to_owned).collect();
        if triple != host.triple {
            missing_on_host = vec![format!("the {} instruction set", architecture(triple))];
        }
        let registers = [("avx512f", (32, 64)), ("avx", (16, 32)), ("neon", (32, 16))];
        Ok(Self {
            target: Target::new(kind, chip, &abilities),
            triple: triple.to_owned(),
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

    pub(crate) fn vector_registers(&self) -> (i64, i64) {
        self.vector_registers
    }

    pub(crate) fn generator(&self) -> Result<ffi::Generator> {
        ffi::Generator::new(&self.triple, self.target.chip(), &self.features)
    }
}

fn architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or(triple)
}

/// The host's triple, unless only another architecture has a chip of this name.
fn cpu_triple<'t>(host: &'t str, chip: Option<&str>) -> &'t str {
    let knows =
        |triple: &&str| chip.is_none_or(|chip| ffi::chip_facts(triple, "").iter().any(|name| name == chip));
    std::iter::once(host).chain(CPU_TRIPLES).find(knows).unwrap_or(host)
}

fn sm_number(chip: &str) -> Option<u32> {
    chip.strip_prefix("sm_")?.trim_end_matches(char::is_alphabetic).parse().ok()
}

fn features_of(kind: TargetKind, triple: &str, chip: &str) -> std::result::Result<Vec<String>, String> {
    let mut known = ffi::chip_facts(triple, "");
    known.retain(|name| match kind {
        TargetKind::Nvvm => sm_number(name) >= Some(OLDEST_SM),
        TargetKind::Rocm => crate::gpu::isa_version(name).is_some(),
        _ => true,
    });
    if !known.iter().any(|name| name == chip) {
        let hint = did_you_mean(chip, known.iter().map(String::as_str));
        return Err(format!("unknown chip `{chip}` for target {kind}{hint} (known: {})", known.join(", ")));
    }
    let features = ffi::chip_facts(triple, chip);
    if triple.starts_with("x86_64") && !features.iter().any(|feature| feature == "64bit") {
        return Err(format!("chip `{chip}` cannot run 64-bit code"));
    }
    Ok(features)
}
