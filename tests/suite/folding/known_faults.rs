//! Programs that MLIR 22 or LLVM 22 get wrong when left to themselves.

use super::{CPU, NVVM, ROCM, elements::Element};
use crate::support::{downhaul, run};

const F32: Element = Element("f32");
const F64: Element = Element("f64");
const LEAST: i64 = i64::MIN;

type Typed = (Element, u128);

pub(super) fn int(ty: &'static str, value: i64) -> Typed {
    (Element(ty), value as u128 & Element(ty).all_bits())
}

pub(super) fn float(ty: &'static str, value: f64) -> Typed {
    (Element(ty), Element(ty).bits(value))
}

/// The scalar ops compute `%result` from `%x0`, `%x1` and so on, which are known only at run time.
#[track_caller]
fn gives_on(targets: &[&[&str]], ops: &str, arguments: &[Typed], (element, wanted): Typed) {
    let (mut parameters, mut reads) = (Vec::new(), String::new());
    for (at, (Element(ty), _)) in arguments.iter().enumerate() {
        parameters.push(format!("%a{at}: tensor<1x{ty}>"));
        reads += &format!("%x{at} = tensor.extract %a{at}[%first] : tensor<1x{ty}>\n");
    }
    let program = format!(
        "func.func @main({}) -> tensor<1x{1}> {{
           %first = arith.constant 0 : index
           {reads}{ops}
           %wrapped = tensor.from_elements %result : tensor<1x{1}>
           return %wrapped : tensor<1x{1}>
         }}",
        parameters.join(", "),
        element.0
    );
    let inputs: Vec<_> = arguments.iter().map(|&(ty, bits)| ty.npy(&[bits])).collect();
    for flags in targets {
        assert_eq!(element.decode(&run(&program, flags, &inputs, 1)[0]), [wanted], "{flags:?}\n{ops}");
    }
}

#[track_caller]
pub(super) fn gives(ops: &str, arguments: &[Typed], wanted: Typed) {
    gives_on(&[CPU, NVVM, ROCM], ops, arguments, wanted);
}

#[test]
fn a_constant_that_appears_late_is_not_folded_wrongly() {
    let ops = "%zero = arith.constant 0.0 : f32
        %zeros = tensor.splat %zero : tensor<3xf32>
        %negated = arith.negf %zeros : tensor<3xf32>
        %angles = math.atan2 %negated, %zeros : tensor<3xf32>
        %result = tensor.extract %angles[%x0] : tensor<3xf32>";
    gives(ops, &[int("index", 2)], float("f32", -0.0));
}

#[test]
fn chains_of_conversions_keep_each_step() {
    let ops = "%half = arith.trunci %x0 : i32 to i16
        %byte = arith.trunci %half overflow<nuw> : i16 to i8
        %three = arith.constant 3 : i8
        %result = arith.cmpi eq, %byte, %three : i8";
    gives(ops, &[int("i32", 0x7_0003)], int("i1", 1));
    let ops = "%double = arith.sitofp %x0 : i64 to f64\n%result = arith.truncf %double : f64 to f32";
    gives(ops, &[int("i64", (1 << 58) + (1 << 34) + 1)], float("f32", 2_f64.powi(58)));
    let ops = "%byte = arith.index_cast %x0 : index to i8\n%result = arith.index_cast %byte : i8 to index";
    gives(ops, &[int("index", 0x1fe)], int("index", -2));
}

#[test]
fn bf16_keeps_its_range_on_the_way_to_f16() {
    let ops = "%a = arith.extf %x0 : bf16 to f32
        %b = arith.extf %x1 : bf16 to f32
        %quotient = arith.divf %a, %b : f32
        %result = arith.truncf %quotient : f32 to f16";
    gives(ops, &[float("bf16", 3.0 * 2_f64.powi(40)), float("bf16", 2_f64.powi(39))], float("f16", 6.0));
}

#[test]
fn a_narrow_fma_rounds_once() {
    // Each product is halfway between two floats, and the addend is too small for f32 to keep.
    for (ty, step, tiny) in
        [("bf16", 2_f64.powi(-7), 2_f64.powi(-100)), ("f16", 2_f64.powi(-10), 2_f64.powi(-24))]
    {
        let ops = format!("%result = math.fma %x0, %x1, %x2 : {ty}");
        for (steps, addend, wanted) in
            [(3.0, tiny, 5.0), (3.0, -tiny, 4.0), (1.0, -tiny, 1.0), (1.0, 0.0, 2.0)]
        {
            let arguments = [float(ty, 24.0), float(ty, 1.0 + steps * step), float(ty, addend)];
            gives(&ops, &arguments, float(ty, 16.0 * (1.5 + wanted * step)));
        }
    }
}

#[test]
fn integers_of_unusual_widths_fold_away() {
    let ops = "%wide = arith.extui %x0 : i64 to i128\n%result = arith.trunci %wide : i128 to i64";
    gives(ops, &[int("i64", -7)], int("i64", -7));
    let ops = "%wide = arith.extsi %x0 : i32 to i128\n%result = arith.trunci %wide : i128 to i64";
    gives(ops, &[int("i32", -7)], int("i64", -7));
    let ops = "%table = arith.constant dense<[1, -2, 3]> : tensor<3xi24>
        %words = arith.extsi %table : tensor<3xi24> to tensor<3xi32>
        %result = tensor.extract %words[%x0] : tensor<3xi32>";
    gives(ops, &[int("index", 1)], int("i32", -2));
    let ops = "%byte = arith.constant 29 : i8
        %nibble = arith.trunci %byte : i8 to i4
        %word = arith.extsi %nibble : i4 to i32
        %result = arith.addi %word, %x0 : i32";
    gives(ops, &[int("i32", 10)], int("i32", 7));
}

#[test]
fn sums_that_may_wrap_are_not_regrouped() {
    let ops = "%much = arith.constant 90 : i8
        %once = arith.addi %x0, %much overflow<nsw> : i8
        %twice = arith.addi %once, %much overflow<nsw> : i8
        %result = arith.cmpi sgt, %twice, %x1 : i8";
    gives(ops, &[int("i8", -100), int("i8", 0)], int("i1", 1));
    let ops = "%zero = index.constant 0\n%less = index.sub %x0, %x1\n%result = index.cmp ugt(%less, %zero)";
    gives(ops, &[int("index", 1), int("index", 5)], int("i1", 1));
}

#[test]
fn the_least_integer_has_remainders_and_quotients() {
    for ty in ["i1", "i8", "i16", "i32", "i64", "index"] {
        let least = (Element(ty), Element(ty).sign_bit());
        gives_on(
            &[CPU],
            &format!("%result = arith.remsi %x0, %x1 : {ty}"),
            &[least, int(ty, -1)],
            int(ty, 0),
        );
    }
    for (op, divisor, wanted) in [("rems", -1, 0), ("ceildivs", 4, LEAST / 4), ("floordivs", -3, LEAST / -3)]
    {
        let ops = format!("%result = index.{op} %x0, %x1");
        gives(&ops, &[int("index", LEAST), int("index", divisor)], int("index", wanted));
    }
}

#[test]
fn a_loop_keeps_its_trips_and_what_it_forwards() {
    let ops = "%from = arith.constant -90 : i8
        %to = arith.constant 90 : i8
        %step = arith.constant 60 : i8
        %result = scf.for %i = %from to %to step %step iter_args(%product = %x0) -> i32 : i8 {
          %next = arith.muli %product, %x0 : i32
          scf.yield %next : i32
        }";
    gives(ops, &[int("i32", 3)], int("i32", 81));
    let ops = "%result, %_, %__ = scf.while (%product = %x0, %factor = %x0) : (i32, i32) -> (i32, i32, i32) {
          %more = arith.cmpi slt, %factor, %x1 : i32
          %doubled = scf.if %more -> i32 {
            %sum = arith.addi %factor, %factor : i32
            scf.yield %sum : i32
          } else {
            scf.yield %x1 : i32
          }
          scf.condition(%more) %product, %doubled, %doubled : i32, i32, i32
        } do {
        ^bb0(%so_far: i32, %one: i32, %other: i32):
          %next = arith.muli %so_far, %other : i32
          scf.yield %next, %one : i32, i32
        }";
    gives(ops, &[int("i32", 2), int("i32", 7)], int("i32", 2 * 4 * 8));
}

#[test]
fn a_switch_sees_all_bits_of_its_index() {
    let ops = "%result = scf.index_switch %x0 -> i32
        case 2 { scf.yield %x1 : i32 }
        case 8589934594 { scf.yield %x2 : i32 }
        default { scf.yield %x3 : i32 }";
    for (chosen, wanted) in [(2, 10), ((2 << 32) + 2, 20), ((1 << 32) + 2, 30)] {
        gives(
            ops,
            &[int("index", chosen), int("i32", 10), int("i32", 20), int("i32", 30)],
            int("i32", wanted),
        );
    }
}

#[test]
fn a_masked_read_that_is_written_back_leaves_its_padding() {
    let ops = "%pair = tensor.from_elements %x0, %x0 : tensor<2xf32>
        %padding = arith.constant 4.0 : f32
        %mask = vector.create_mask %x1 : vector<2xi1>
        %lanes = vector.transfer_read %pair[%first], %padding, %mask {in_bounds = [true]} : tensor<2xf32>, vector<2xf32>
        %written = vector.transfer_write %lanes, %pair[%first] {in_bounds = [true]} : vector<2xf32>, tensor<2xf32>
        %result = tensor.extract %written[%x1] : tensor<2xf32>";
    gives(ops, &[float("f32", 1.0), int("index", 1)], float("f32", 4.0));
}

#[test]
fn what_mlir_would_lower_wrongly_is_refused() {
    let shifted = "func.func @main(%x: tensor<3xf32>, %padding: f32) -> tensor<3xf32> {
      %y = tensor.pad %x low[2] high[-2] { ^bb0(%i: index): tensor.yield %padding : f32 } : tensor<3xf32> to tensor<3xf32>
      return %y : tensor<3xf32>
    }";
    downhaul(&["compile", "-"], shifted).fails(1, &["<stdin>:2:", "negative padding"]);
    let booleans = "func.func @main(%x: memref<8xi1>, %at: index) -> vector<4xi1> {
      %y = vector.load %x[%at] : memref<8xi1>, vector<4xi1>
      return %y : vector<4xi1>
    }";
    downhaul(&["compile", "-"], booleans).fails(1, &["<stdin>:2:", "`vector.load` on i1 in memory"]);
}

#[test]
fn a_constant_base_loses_no_accuracy() {
    let ops = "%base = arith.constant 32.0 : f64\n%result = math.powf %base, %x0 : f64";
    gives_on(&[CPU], ops, &[float("f64", 190.7)], float("f64", std::hint::black_box(32_f64).powf(190.7)));
}

/// Each way to choose between a zero and a number by comparing the two, with a widening before or after the comparison.
#[test]
fn a_select_beside_a_comparison_keeps_the_sign_of_zero() {
    type Predicate = (&'static str, fn(f64) -> bool);
    let predicates: [Predicate; 6] = [
        ("olt", |x| x < 0.0),
        ("ole", |x| x <= 0.0),
        ("ogt", |x| x > 0.0),
        ("oeq", |x| x == 0.0),
        ("ult", |x| x < 0.0 || x.is_nan()),
        ("ugt", |x| x > 0.0 || x.is_nan()),
    ];
    let numbers: Vec<_> = [0.0, -0.0, 1.5, -1.5].into_iter().cycle().take(37).collect();
    let (mut ops, mut wanted) = (String::new(), Vec::new());
    for (predicate, holds) in predicates {
        for (zero, takes_zero) in [(0.0_f64, true), (0.0, false), (-0.0, true), (-0.0, false)] {
            for (compared, ty) in [("%x", "f32"), ("%wide", "f64")] {
                let n = wanted.len();
                let arms =
                    if takes_zero { format!("%zero{n}, %wide{n}") } else { format!("%wide{n}, %zero{n}") };
                ops += &format!(
                    "%wide{n} = arith.extf %x{n} : tensor<37xf32> to tensor<37xf64>
                     %bound{n} = arith.constant dense<0.0> : tensor<37x{ty}>
                     %zero{n} = arith.constant dense<{zero:?}> : tensor<37xf64>
                     %test{n} = arith.cmpf {predicate}, {compared}{n}, %bound{n} : tensor<37x{ty}>
                     %y{n} = arith.select %test{n}, {arms} : tensor<37xi1>, tensor<37xf64>\n"
                );
                wanted.push(Vec::from_iter(
                    numbers.iter().map(|&x| F64.bits(if holds(x) == takes_zero { zero } else { x })),
                ));
            }
        }
    }
    let list = |text: &dyn Fn(usize) -> String| Vec::from_iter((0..wanted.len()).map(text)).join(", ");
    let (parameters, types) =
        (list(&|n| format!("%x{n}: tensor<37xf32>")), list(&|_| "tensor<37xf64>".into()));
    let program = format!(
        "func.func @main({parameters}) -> ({types}) {{\n{ops}return {} : {types}\n}}",
        list(&|n| format!("%y{n}"))
    );
    let inputs = vec![F32.npy(&Vec::from_iter(numbers.iter().map(|&x| F32.bits(x)))); wanted.len()];
    for flags in [CPU, NVVM, ROCM] {
        for (n, (found, wanted)) in
            run(&program, flags, &inputs, wanted.len()).iter().zip(&wanted).enumerate()
        {
            assert_eq!(&F64.decode(found), wanted, "{flags:?}, %y{n} of\n{program}");
        }
    }
}
