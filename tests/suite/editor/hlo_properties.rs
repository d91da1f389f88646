//! Whatever the text, the reader of HLO's custom syntax answers; and what it accepts, it prints and reads back.

use super::mutate::for_each_mutant;
use downhaul_driver::tools::print;
use melior::Context;
use regex::Regex;
use std::sync::LazyLock;

/// Each sample in custom and in generic form.
fn samples(context: &Context) -> Vec<String> {
    let both = |text: &str| {
        let module = downhaul::parse(context, text, "hlo.mlir").unwrap_or_else(|errors| panic!("{errors}"));
        [text.to_owned(), print(&module, true, false)]
    };
    include_str!("inputs/hlo.mlir").split("// -----\n").flat_map(both).collect()
}

/// MLIR keeps a struct attribute as its text, in which white space and empty fields mean nothing.
fn canonical(generic: &str) -> String {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+ = \[\]|[\s,]").unwrap());
    NOISE.replace_all(generic, "").into_owned()
}

/// Whether the text is valid.
fn reads_back(context: &Context, text: &str) -> bool {
    let module = match downhaul::parse(context, text, "a.mlir") {
        Ok(module) => module,
        Err(errors) => {
            assert!(!errors.0.is_empty(), "it is refused without a message");
            return false;
        }
    };
    let generic = print(&module, true, false);
    for printed in [&print(&module, false, false), &generic] {
        let again = downhaul::parse(context, printed, "b.mlir")
            .unwrap_or_else(|errors| panic!("{errors}\n{printed}"));
        assert_eq!(canonical(&print(&again, true, false)), canonical(&generic), "through\n{printed}");
    }
    true
}

#[test]
fn each_form_reads_back() {
    let context = downhaul::context();
    assert!(samples(&context).iter().all(|sample| reads_back(&context, sample)));
}

#[test]
fn what_is_accepted_reads_back() {
    let context = downhaul::context();
    for_each_mutant(&samples(&context), 3000, |text, _| reads_back(&context, text));
}
