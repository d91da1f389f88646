//! Random ops of MLIR's dialects under another name, valid or nearly so, with mlir-opt as the judge.

use crate::{
    ods_syntax::{Subject, random::Generator},
    support::{finish, in_llvm},
};
use regex::Regex;
use std::process::Command;

/// What mlir-opt says when ODS, and not an op's own C++, rejects it.
const FROM_ODS: &str = "#\\d+ must be .*, but got|failed to satisfy constraint|failed to verify|in property conversion|\
    requires attribute '|requires the same|requires all operands to have|non-scalar|expects parent op|\
    expects regions to end with|0 or 1 blocks|non-empty block|should have no arguments";

/// mlir-opt's first message on each text, which is one line long.
fn mlir_opt(texts: &[String]) -> Vec<Option<String>> {
    let mut command = Command::new(in_llvm("bin/mlir-opt"));
    command
        .args(["--split-input-file", "--allow-unregistered-dialect"])
        .env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let done = finish(&mut command, &texts.join("\n// -----\n"));
    match (done.code, texts) {
        (0 | 1, _) => {}
        (_, [_]) => return vec![Some("it crashes".to_owned())],
        _ => return texts.chunks(texts.len().div_ceil(2)).flat_map(mlir_opt).collect(),
    }
    let mut messages = vec![None; texts.len()];
    let error =
        Regex::new(r"(?m)^(?:within split at \S+?:(\d+) offset |<stdin>):(\d+):\d+: error: (.*)").unwrap();
    for found in error.captures_iter(&done.stderr) {
        let number = |at| found.get(at).map_or(1, |digits| digits.as_str().parse::<usize>().unwrap());
        messages[(number(1) + number(2) - 2) / 2].get_or_insert(found[3].to_owned());
    }
    messages
}

/// Asserts that both agree, and that each verdict is common.
fn compare(file: &str, tries: usize) {
    let subject = Subject::renamed(&format!("mlir/Dialect/{file}.td"));
    let (mut generator, mut cases) =
        (Generator { rng: fastrand::Rng::with_seed(2), dialect: subject.dialects[0] }, Vec::new());
    for op in generator.dialect.ops {
        let mut sample = generator.sample(op);
        for attempt in 0..8 * tries {
            let text = sample.text().replace('\n', " ");
            let ours = subject.print(&text, true).err();
            if !ours.as_ref().is_some_and(|message| attempt % 30 < 29 && generator.mend(&mut sample, message))
            {
                sample = generator.sample(op);
            } else if attempt % 8 != 0 {
                // Most are steps on the way to a valid op, and much alike.
                continue;
            }
            cases.push((text.replace("own_", ""), ours));
        }
    }
    let (from_ods, of_a_type) =
        (Regex::new(FROM_ODS).unwrap(), Regex::new(r"op \w+ #\d+ must be \S.*, but got").unwrap());
    let (texts, ours): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let (mut accepted, mut rejected) = (0, 0);
    for ((text, theirs), ours) in texts.iter().zip(mlir_opt(&texts)).zip(ours) {
        let Some(theirs) = theirs else {
            assert_eq!(ours, None, "mlir-opt accepts {text}");
            accepted += 1;
            continue;
        };
        // Which attributes are mappings to devices is for C++ to say.
        if from_ods.is_match(&theirs) && !theirs.contains("'mapping'") {
            let ours = ours.unwrap_or_else(|| panic!("{text}\n{theirs}")).replace("own_", "");
            if let (Some(wanted), Some(found)) = (of_a_type.find(&theirs), of_a_type.find(&ours)) {
                // A type without a summary leaves a gap in MLIR's message.
                assert!(
                    theirs.contains(" ,") || wanted.as_str() == found.as_str(),
                    "{text}\n{theirs}\n{ours}"
                );
            }
            rejected += 1;
        }
    }
    assert!(accepted >= 5 && rejected >= 50, "{file}: {accepted} accepted, {rejected} rejected");
}

#[test]
fn mlir_opt_gives_the_same_verdicts() {
    for file in ["Arith/IR/ArithOps", "Complex/IR/ComplexOps", "Shape/IR/ShapeOps", "Vector/IR/VectorOps"] {
        compare(file, 4);
    }
    for file in ["MemRef/IR/MemRefOps", "SCF/IR/SCFOps", "Tensor/IR/TensorOps"] {
        compare(file, 8);
    }
}
