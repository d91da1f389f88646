//! The GPU back ends, without a GPU: their code is assembled and read, simulated, and given to mock drivers.

mod code;
mod drivers;
mod host;
mod kernels;
mod npy_layouts;
mod simulator;

use crate::support::{downhaul, npy, run};

/// One chip of each vendor, and between them both widths of a warp.
const SIMULATED: [[&str; 3]; 2] =
    [["--target=nvvm", "--chip=sm_80", "--simulate"], ["--target=rocm", "--chip=gfx942", "--simulate"]];

/// An array of small whole numbers, whose sums and products are exact in any order. `element` is MLIR's name.
fn whole_numbers(element: &str, shape: &[usize], seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (descr, encode): (_, fn(i8) -> Vec<u8>) = match element {
        "i1" => ("|b1", |number| vec![u8::from(number > 0)]),
        "i8" => ("|i1", |number| vec![number as u8]),
        "i32" => ("<i4", |number| i32::from(number).to_le_bytes().into()),
        "i64" => ("<i8", |number| (i64::from(number) << 31).to_le_bytes().into()),
        "f16" => ("<f2", |number| half::f16::from(number).to_le_bytes().into()),
        "bf16" => ("|V2", |number| half::bf16::from(number).to_le_bytes().into()),
        "f32" => ("<f4", |number| f32::from(number).to_le_bytes().into()),
        "f64" => ("<f8", |number| f64::from(number).to_le_bytes().into()),
        "complex<f32>" => {
            ("<c8", |number| [number, 5 - number].map(|part| f32::from(part).to_le_bytes()).concat())
        }
        _ => panic!("no test uses {element}"),
    };
    let data: Vec<_> = (0..shape.iter().product()).flat_map(|_| encode(random.i8(-9..=9))).collect();
    npy(descr, shape, &data)
}

/// `tensor<2x3xf32>`, or with `?` for each size.
fn tensor(shape: &[usize], element: &str, is_dynamic: bool) -> String {
    let size = |size: &usize| if is_dynamic { "?x".to_owned() } else { format!("{size}x") };
    format!("tensor<{}{element}>", shape.iter().map(size).collect::<String>())
}

/// Asserts that both vendors' kernels give the very bytes that the CPU's code does.
#[track_caller]
fn agrees_with_cpu(program: &str, inputs: &[Vec<u8>], results: usize) {
    let wanted = run(program, &[], inputs, results);
    for flags in SIMULATED {
        assert!(
            run(program, &flags, inputs, results) == wanted,
            "{flags:?} gives other results for\n{program}"
        );
    }
}

/// The program's device code as text, and the launch plan of its first function.
#[track_caller]
fn compile(program: &str, flags: &[&str]) -> (String, serde_json::Value) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("plan.json");
    let code = downhaul(&[&["compile", "-", "--interface", file.to_str().unwrap()], flags].concat(), program)
        .output();
    let plan: serde_json::Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    (code, plan["functions"][0].clone())
}

/// A function of one tensor that applies one op.
fn unary(op: &str, ty: &str) -> String {
    format!("func.func @main(%x: {ty}) -> {ty} {{\n  %y = {op} : {ty}\n  return %y : {ty}\n}}")
}
