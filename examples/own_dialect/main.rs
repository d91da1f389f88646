//! A dialect of one's own, defined once in ODS and once in the rule language, and a tool that lowers and runs it.
//!
//! With arguments this is that tool: `cargo run --example own_dialect -- opt FILE --lower-act=finite`.

use downhaul::Tool;
use std::{
    env, fs,
    process::{self, ExitCode},
};

mod from_ods {
    downhaul::include_rules!("from_ods.haul");
}

mod declared {
    downhaul::include_rules!("declared.haul");
}

const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/own_dialect/program.mlir");

fn main() -> ExitCode {
    let from_ods = Tool::new().dialect(&from_ods::act::DIALECT).pass(&from_ods::lower_act::PASS);
    let declared = Tool::new().dialect(&declared::act::DIALECT).pass(&declared::lower_act::PASS);
    if env::args().len() > 1 {
        return from_ods.main();
    }

    let lowered = env::temp_dir().join(format!("own_dialect.{}.mlir", process::id())).display().to_string();
    for (tool, pass, target, expected) in [
        (&from_ods, "--lower-act", "nvvm", ["arith.maximumf", "math.tanh"]),
        (&from_ods, "--lower-act", "cpu", ["arith.maximumf", "math.expm1"]),
        (&declared, "--lower-act=finite", "cpu", ["arith.select", "math.expm1"]),
    ] {
        assert_eq!(tool.run(["opt", PROGRAM, pass, "--target", target, "-o", &lowered]), ExitCode::SUCCESS);
        let text = fs::read_to_string(&lowered).expect("`opt` has written it");
        assert!(expected.iter().all(|op| text.contains(op)), "{text}");
        assert_eq!(tool.run(["run", &lowered]), ExitCode::SUCCESS);
    }
    fs::remove_file(lowered).expect("it was there a moment ago");
    declared.assert_accuracy();
    ExitCode::SUCCESS
}
