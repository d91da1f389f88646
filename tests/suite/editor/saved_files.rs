//! Files as people and their tools save them give the same results as clean ones.

use super::Folder;
use crate::support::{downhaul, f32_npy, finish, npy, run, to_f32};
use std::{fs, process::Command};

/// `jax.jit(f).lower(x).as_text(debug_info=True)` of `jnp.where(x > 0, x * 2, -x)`.
const JAX: &str = include_str!("inputs/jax_debug_info.mlir");
const INPUT: [f32; 6] = [1.0, -2.0, 3.0, -4.0, 5.0, -6.5];
const RESULT: [f32; 6] = [2.0, 2.0, 6.0, 4.0, 10.0, 6.5];

fn saved(text: &str) -> [String; 5] {
    let crlf = text.replace('\n', "\r\n");
    [
        format!("\u{feff}{text}"),
        format!("\u{feff}{}", crlf.trim_end()),
        crlf,
        text.trim_end().to_owned(),
        format!("{text}// größer, 大きい, 🦀"),
    ]
}

#[test]
fn rule_files_and_what_they_include() {
    let ods = "include \"mlir/IR/OpBase.td\"
def My : Dialect { let name = \"my\"; }
def Same : Op<My, \"same\"> { let arguments = (ins I32:$x); let results = (outs I32:$y); }
";
    let included = "include \"my.td\";\n/// Ünchanged.\nfn same($x) = $x;\n";
    let rules = "include \"b.haul\";\n/// Größer.\npass p {\n  /// Drops it.\n  def A : (my.same $x) =>\n    same($x);\n}\n";
    let expand = |[rules, included, ods]: [&str; 3]| {
        Folder::with(&[("a.haul", rules), ("b.haul", included), ("my.td", ods)]).run("expand a.haul").output()
    };
    let (expected, variants) = (expand([rules, included, ods]), [rules, included, ods].map(saved));
    assert!(expected.contains("/// Größer.\n"));
    for index in 0..variants[0].len() {
        assert_eq!(expand(variants.each_ref().map(|texts| texts[index].as_str())), expected);
    }
}

#[test]
fn columns_count_characters() {
    for text in saved("// é\n/* 大 */ let A = ;\n") {
        downhaul(&["expand", "-"], &text).fails(1, &["<stdin>:2:17: error"]);
    }
}

#[test]
fn mlir_text() {
    let expected = downhaul(&["opt"], JAX).output();
    let generic = downhaul(&["opt", "--mlir-print-op-generic", "--mlir-print-debuginfo"], JAX).output();
    for text in saved(JAX).iter().chain(&saved(&generic)) {
        assert_eq!(downhaul(&["opt"], text).output(), expected);
    }
    for text in [JAX, &saved(&generic)[1]] {
        assert_eq!(to_f32(&run(text, &[], &[f32_npy(&[2, 3], &INPUT)], 1)[0]), RESULT);
    }
}

#[test]
fn a_fault_under_debug_info_points_at_the_python_line() {
    let wrong = JAX.replace("stablehlo.negate", "stablehlo.not");
    downhaul(&["opt"], &wrong).fails(1, &["model.py:2:35: error: 'stablehlo.not' op"]);
}

#[test]
fn big_endian_and_fortran_order_arrays() {
    let big_endian = npy(">f4", &[2, 3], INPUT.map(f32::to_be_bytes).as_flattened());
    let mut fortran = f32_npy(&[2, 3], &[0, 3, 1, 4, 2, 5].map(|index| INPUT[index]));
    let flag = fortran.windows(5).position(|word| word == b"False").unwrap();
    fortran[flag..flag + 5].copy_from_slice(b"True ");
    for input in [big_endian, fortran] {
        assert_eq!(to_f32(&run(JAX, &[], &[input], 1)[0]), RESULT);
    }
}

#[test]
fn rules_with_lone_carriage_returns() {
    assert!(downhaul(&["expand", "-"], "// Old.\rpass p {}\r").output().contains("pub mod p"));
}

#[test]
fn bytecode_of_upstream_dialects() {
    let text = "func.func @main() -> tensor<2xf32> {
      %c = arith.constant dense<[1.0, -2.0]> : tensor<2xf32>
      %r = arith.negf %c fastmath<nsz> : tensor<2xf32>
      return %r : tensor<2xf32>
    }";
    let (folder, mlir_opt) = (Folder::with(&[]), crate::support::in_llvm("bin/mlir-opt"));
    finish(Command::new(mlir_opt).args(["--emit-bytecode", "-o"]).arg(folder.path("a.mlirbc")), text)
        .output();
    assert_eq!(folder.run("opt a.mlirbc").output(), downhaul(&["opt"], text).output());
    assert_eq!(folder.run("run a.mlirbc").output(), "tensor<2xf32> = [-1.0, 2.0]\n");
    folder.run("check a.mlirbc").fails(1, &["a.mlirbc:1:1: error", "<MLIR bytecode>"]);

    let bytes = fs::read(folder.path("a.mlirbc")).unwrap();
    folder.write("cut.mlirbc", &bytes[..bytes.len() / 2]);
    folder.run("opt cut.mlirbc").fails(1, &["cut.mlirbc: error: this bytecode cannot be read"]);
}

#[test]
fn a_portable_artifact_is_told_how_to_become_text() {
    let folder = Folder::with(&[]);
    folder.write("a.mlirbc", b"ML\xefR\rStableHLO_v1.17.0\0\x01\x19\x05");
    for command in ["opt", "compile", "run"] {
        folder
            .run(&format!("{command} a.mlirbc"))
            .fails(1, &["a.mlirbc: error:", "portable artifact", "as_text()"]);
    }
}
