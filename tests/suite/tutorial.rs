//! The tutorial's commands print what it shows, and its files are those of examples/tutorial.

use crate::support::{DOWNHAUL, Done, finish, in_repository};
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
fn its_steps_before_the_crate_give_what_it_shows() {
    let (page, folder) = (read("docs/tutorial.md"), tempfile::tempdir().unwrap());
    let blocks = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    let (mut last, mut shown) = (None::<Done>, Vec::new());
    for (language, text) in blocks.take_while(|(_, text)| !text.starts_with("cargo ")) {
        match language {
            "haul" => fs::write(folder.path().join("rules.haul"), text).unwrap(),
            "mlir" => fs::write(folder.path().join("relu.mlir"), text).unwrap(),
            "sh" => {
                let arguments = text.strip_prefix("downhaul ").unwrap().split_whitespace();
                let mut command = Command::new(DOWNHAUL);
                command.current_dir(&folder).env("XDG_CACHE_HOME", folder.path()).args(arguments);
                assert!(last.replace(finish(&mut command, "")).is_none(), "no output is shown before {text}");
            }
            "text" => {
                let Done { code, stdout, stderr } = last.take().expect("output follows a command");
                assert!(
                    stdout.trim() == text.trim() || stderr.contains(text),
                    "no\n{text}in\n{stdout}{stderr}"
                );
                assert_eq!(code, i32::from(text.contains("error:")), "{stderr}");
                shown.push(text);
            }
            other => panic!("a block in `{other}` is not followed"),
        }
    }
    assert!(shown.iter().any(|text| text.starts_with("tensor<")), "the rule does not run before the crate");
}

#[test]
fn its_compiled_rule_does_the_same() {
    let (context, program) = (downhaul::context(), read("examples/tutorial/relu.mlir"));
    let mut module = downhaul::parse(&context, &program, "relu.mlir").unwrap();
    let rules = example::cheap_relu::PASS.patterns("", &downhaul::Target::default()).unwrap();
    rules.apply(&mut module).unwrap();
    let lowered = module.as_operation().to_string();
    assert!(lowered.contains("arith.select"), "{lowered}");
    assert_is_shown(&lowered);
}
