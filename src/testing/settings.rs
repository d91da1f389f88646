//! The options and targets under which a rule is enabled.

use super::Subject;
use downhaul_driver::{Feature, Pass, PatternSet, Target, TargetKind};
use fastrand::Rng;
use std::collections::HashSet;

const ATTEMPTS: usize = 300;
const MOST: usize = 8;

pub(super) struct Setting {
    /// For a message, with a space in front unless it is empty.
    pub description: String,
    /// The rule alone, with the type rules of its pass.
    pub rule: PatternSet,
    /// All the rules of its pass, under which no op is illegal.
    pub pass: PatternSet,
    /// The fast-math flags that the options take for granted.
    pub assumed: Vec<String>,
}

/// The host with the default options comes first, if the rule is enabled there. Options that assume something
/// are always given.
pub(super) fn settings(subject: &Subject, pass: &Pass, host: &Target, random: &mut Rng) -> Vec<Setting> {
    let (sketch, mut seen, mut found) = (subject.sketch, HashSet::new(), Vec::new());
    for attempt in 0..ATTEMPTS {
        let given = sketch.options.iter().filter(|_| attempt > 0 || !sketch.assumptions.is_empty());
        let given: Vec<_> = given.filter_map(|(name, values)| Some((name, random.choice(values)?))).collect();
        let options =
            given.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ");
        let (mut target, mut description) = (host.clone(), String::new());
        if attempt > 0 && sketch.reads_target {
            let kinds =
                [(TargetKind::Cpu, "generic"), (TargetKind::Nvvm, "sm_80"), (TargetKind::Rocm, "gfx942")];
            let (kind, usual) = kinds[random.usize(..kinds.len())];
            let chip = random
                .choice(&sketch.mentions.strings)
                .filter(|_| random.bool())
                .map_or(usual, String::as_str);
            let features: Vec<_> =
                [Feature::F16, Feature::Bf16, Feature::Fma].into_iter().filter(|_| random.bool()).collect();
            description =
                format!(" on {kind} ({chip}, with the features {})", format!("{features:?}").to_lowercase());
            target = Target::new(kind, chip, &features);
        }
        if !options.is_empty() {
            description += &format!(" with `{options}`");
        }
        if found.len() < MOST
            && seen.insert(description.clone())
            && let Ok(mut rule) = pass.patterns(&options, &target)
        {
            rule.keep_only(|rule| subject.name.is(rule));
            rule.trace(true);
            if rule.rules().next().is_some()
                && let Ok(mut pass) = pass.patterns(&options, &target)
            {
                pass.keep_only(|_| true);
                pass.trace(true);
                let on = given.iter().filter(|(_, value)| *value == "true");
                let assumed =
                    on.filter_map(|(name, _)| sketch.assumptions.get(*name)).flatten().cloned().collect();
                found.push(Setting { description, rule, pass, assumed });
            }
        }
    }
    found
}
