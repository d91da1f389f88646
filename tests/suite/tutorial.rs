//! The tutorial shows examples/tutorial, and what its commands really print.

use crate::support::{DOWNHAUL, downhaul, finish, in_repository};
use std::{fs, process::Command};

#[path = "../../examples/tutorial/main.rs"]
#[allow(dead_code, reason = "the test calls its pass, not its `main`")]
mod example;

fn read(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

#[track_caller]
fn assert_is_shown(text: &str) {
    assert!(
        !text.trim().is_empty() && read("docs/tutorial.md").contains(text.trim()),
        "the tutorial lacks:\n{text}"
    );
}

#[test]
fn its_files_are_those_of_the_example() {
    ["main.rs", "rules.haul", "relu.mlir"]
        .iter()
        .for_each(|file| assert_is_shown(&read(&format!("examples/tutorial/{file}"))));
}

#[test]
fn its_verdicts_are_the_provers() {
    let (rules, cache) = (read("examples/tutorial/rules.haul"), tempfile::tempdir().unwrap());
    let prove = |rules: &str| {
        finish(Command::new(DOWNHAUL).env("XDG_CACHE_HOME", cache.path()).args(["prove", "-"]), rules)
    };
    assert_is_shown(&prove(&rules).output());
    let refuted = prove(&rules.replace("ugt", "ogt")).stderr;
    assert_is_shown(&refuted.lines().next().unwrap().replace("<stdin>", "rules.haul").replace(" error:", ""));
}

#[test]
fn its_rule_runs_on_the_cpu_and_says_why_not_elsewhere() {
    let (context, program) = (downhaul::context(), read("examples/tutorial/relu.mlir"));
    let apply = |kind| {
        let mut module = downhaul::parse(&context, &program, "relu.mlir").unwrap();
        let mut rules =
            example::cheap_relu::PASS.patterns("", &downhaul::Target::new(kind, "", &[])).unwrap();
        rules.trace(true);
        (rules.apply(&mut module).unwrap(), module.as_operation().to_string())
    };
    let (_, lowered) = apply(downhaul::TargetKind::Cpu);
    assert!(lowered.contains("arith.select"), "{lowered}");
    assert_is_shown(&downhaul(&["run", "-"], &lowered).output());
    assert_is_shown(&apply(downhaul::TargetKind::Nvvm).0[0].notes[0].to_string());
}
