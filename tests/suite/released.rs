//! A user's program, written against the first release (commit 3445015), with the rule files in tests/stored/released.
//!
//! Do not edit it, or those files. If it stops compiling or passing, a change has broken what users have written.

#![allow(unused_imports, reason = "a later pointwise.haul may call fewer helpers")]

use downhaul::{
    Block, Diagnostic, Diagnostics, Literal, OpBuilder, OptionError, Position, Severity, Tool,
    library::{self, helpers::*},
    melior::{Context, ir::Module, pass::PassManager},
    prelude::*,
};
use std::{
    fs,
    process::{Command, ExitCode},
};

mod language {
    downhaul::include_rules!("../stored/released/language.haul", tables);
}

mod with_numbers {
    downhaul::include_rules!("../stored/released/with_numbers.haul");
}

mod with_tensors {
    use downhaul::library::helpers::{broadcast_maps, parallel_iterators, pointwise_maps};

    downhaul::include_rules!("tests/stored/released/with_tensors.haul");
}

mod own_names {
    use downhaul::library::helpers::*;

    downhaul::include_rules!("../stored/released/own_names.haul");
}

mod own_cases {
    downhaul::include_rules!("../stored/released/own_cases.haul", tables);
}

// Two calls in one module, which both take in the built-in files and a `fn` of one name.
downhaul::rules! {
    include "hlo.haul";
    include "numbers.haul";
    include "pointwise.haul";

    fn step($x) = mad($x, $x, 1.0);

    /// Squares, and adds one.
    pass first {
        def Square : (chlo.square $a):R if is_float(R) trusted "it is a test" => pointwise(R, [$a], step);
    }
}

downhaul::rules! {
    include "hlo.haul";
    include "numbers.haul";
    include "pointwise.haul";

    fn step($x) = mad($x, 3.0, 1.0);

    pass second {
        def Negate : (stablehlo.negate $a):R if is_float(R) trusted "it is a test" => pointwise(R, [$a], step);
    }
}

// The user's own items, with the names of `fn`s that those rules call.
fn step() -> f32 {
    1.0
}

mod pointwise {
    pub const START: f32 = 2.0;
}

downhaul::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";
    include "mlir/Dialect/SCF/IR/SCFOps.td";

    helper doubled(x: value) -> value;
    helper wider(ty: type) -> type;
    helper next_number(constant: attr) -> attr;
    helper same_region(body: region) -> region;
    helper around_it(op: op) -> op;
    helper name_of(op: op) -> string;
    helper agrees(flag: bool, number: int, real: float, text: string) -> bool;
    helper length(text: string) -> int;
    helper half(number: int) -> float;
    helper swapped(values: [value]) -> [value];
    helper types_of(values: [value]) -> [type];
    helper widths(types: [type]) -> [int];
    helper parts(constant: attr) -> [attr];
    helper halves(numbers: [int]) -> [float];
    helper total(attrs: [attr], reals: [float], flags: [bool]) -> int;
    helper never(x: value) -> bool;

    pass helped {
        trusted "it is a test";
        illegal arith.remf;

        def Values : (arith.subi $a:i32, $b) =>
            fold(swapped([doubled($a), $b]), 1:i32, |$sum, $x| (arith.addi (arith.muli $sum, 10), $x));
        def Types : (arith.andi $a:T, $b) if T == i32 && widths(types_of([$a, $b])) == [32, 32] =>
            (arith.trunci (arith.shrui (arith.extsi $a):wider(T), 32)):T;
        def Attrs : (arith.ori _, (arith.constant<$n>):i32) => (arith.constant<next_number($n)>):i32;
        def Texts : (arith.divf $a:f32, _) if name_of(around_it(root)) == "builtin.module" && agrees(true, 4, half(3), "x") =>
            (arith.mulf $a, half(length("arith.divf")));
        def Lists : (arith.xori _:i32, (arith.constant<$n>)) => total(parts($n), halves([2, 4]), [true, false]);
        def Regions : (scf.execute_region $body):i32 => (scf.if true, same_region($body), { (scf.yield 0:i32) }):i32;
        def Never : (arith.remf $a, _) if never($a) => $a;
    }
}

fn doubled<'r>(rw: &Rewriter<'r>, x: Value<'r>) -> Outcome<Value<'r>> {
    rw.op("arith.addi").operands([x, x]).result(x.ty())
}

fn wider<'r>(ir: &Ir<'r>, ty: Type<'r>) -> Outcome<Type<'r>> {
    ir.int_type(2 * ty.width()?)
}

fn next_number<'r>(ir: &Ir<'r>, constant: Attr<'r>) -> Outcome<Attr<'r>> {
    ir.literal(constant.int()? + 1, constant.to_type()?)
}

fn same_region<'r>(_: &Ir<'r>, body: Region<'r>) -> Outcome<Region<'r>> {
    Ok(body)
}

/// The module, which a helper of the first release could always see.
fn around_it<'r>(_: &Ir<'r>, op: Op<'r>) -> Outcome<Op<'r>> {
    op.ancestors().last().ok_or(Mismatch::new("the op is inside nothing"))
}

fn name_of(_: &Ir, op: Op) -> Outcome<String> {
    Ok(op.name().to_owned())
}

fn agrees(_: &Ir, flag: bool, number: i64, real: f64, text: &str) -> Outcome<bool> {
    Ok((flag, number, real, text) == (true, 4, 1.5, "x"))
}

fn length(_: &Ir, text: &str) -> Outcome<i64> {
    Ok(text.len() as i64)
}

fn half(_: &Ir, number: i64) -> Outcome<f64> {
    Ok(number as f64 / 2.0)
}

fn swapped<'r>(_: &Ir<'r>, values: &[Value<'r>]) -> Outcome<Vec<Value<'r>>> {
    Ok(values.iter().rev().copied().collect())
}

fn types_of<'r>(_: &Ir<'r>, values: &[Value<'r>]) -> Outcome<Vec<Type<'r>>> {
    Ok(values.iter().map(|value| value.ty()).collect())
}

fn widths(_: &Ir, types: &[Type]) -> Outcome<Vec<i64>> {
    types.iter().map(|ty| ty.width()).collect()
}

fn parts<'r>(_: &Ir<'r>, constant: Attr<'r>) -> Outcome<Vec<Attr<'r>>> {
    Ok(vec![constant; 2])
}

fn halves(ir: &Ir, numbers: &[i64]) -> Outcome<Vec<f64>> {
    numbers.iter().map(|&number| half(ir, number)).collect()
}

fn total(_: &Ir, attrs: &[Attr], reals: &[f64], flags: &[bool]) -> Outcome<i64> {
    let whole: i64 = attrs.iter().filter_map(|attr| attr.as_int()).sum();
    Ok(100 * whole
        + 10 * reals.iter().sum::<f64>() as i64
        + flags.iter().filter(|&&flag| flag).count() as i64)
}

fn never(_: &Ir, _: Value) -> Outcome<bool> {
    Err(Mismatch::new(format!("the helper {}", "refuses")))
}

fn context() -> Context {
    let context = downhaul::context();
    language::DIALECTS
        .iter()
        .chain(own_cases::DIALECTS.iter())
        .for_each(|dialect| dialect.register(&context));
    context
}

fn set_of(pass: &Pass, options: &str) -> PatternSet {
    pass.patterns(options, &Target::default()).unwrap()
}

fn try_apply(set: &PatternSet, program: &str) -> Result<String, Diagnostics> {
    let context = context();
    let mut module: Module =
        downhaul::parse(&context, program, "in.mlir").unwrap_or_else(|error| panic!("{error}"));
    set.apply(&mut module)?;
    Ok(module.as_operation().to_string())
}

#[track_caller]
fn apply(set: &PatternSet, program: &str) -> String {
    try_apply(set, program).unwrap_or_else(|error| panic!("{error}"))
}

/// Each result of `main` as text, or the message with which the program stops.
fn try_run(program: &str) -> Result<Vec<String>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, program).unwrap();
    let done = Command::new(env!("CARGO_BIN_EXE_downhaul")).arg("run").arg(file.path()).output().unwrap();
    let printed = String::from_utf8(done.stdout).unwrap().replace(",\n ", ",");
    let values = printed.lines().map(|line| line.split_once(" = ").unwrap().1.to_owned()).collect();
    if done.status.success() { Ok(values) } else { Err(String::from_utf8(done.stderr).unwrap()) }
}

#[track_caller]
fn run(program: &str) -> Vec<String> {
    try_run(program).unwrap_or_else(|message| panic!("{message}"))
}

/// The type with each `?2` as `2`, and as `?`.
fn static_and_dynamic(ty: &str) -> (String, String) {
    let mut pieces = ty.split('?');
    let first = pieces.next().unwrap().to_owned();
    (
        ty.replace('?', ""),
        pieces.fold(first, |all, piece| all + "?" + piece.trim_start_matches(char::is_numeric)),
    )
}

/// The body of a function for a line of cases.txt, its result's type, and the value that it must have.
fn case(line: &str) -> (String, &str, &str) {
    let columns: Vec<_> = line.split('|').map(str::trim).collect();
    let (mut body, mut values, mut types) = (String::new(), Vec::new(), Vec::new());
    for (number, item) in columns[2].split_terminator("; ").enumerate() {
        if item.starts_with('%') {
            body += &format!("{item}\n");
            continue;
        }
        let (ty, constant) = item.split_once(" = ").unwrap();
        let ((known, ty), mut value) = (static_and_dynamic(ty), format!("%c{number}"));
        match constant {
            _ if constant.starts_with('%') => value = constant.to_owned(),
            "true" | "false" => body += &format!("{value} = arith.constant {constant}\n"),
            _ if ty.contains("ui") => {
                body += &format!("{value} = stablehlo.constant dense<{constant}> : {known}\n")
            }
            _ if ty.contains('<') => {
                body += &format!("{value} = arith.constant dense<{constant}> : {known}\n")
            }
            _ => body += &format!("{value} = arith.constant {constant} : {known}\n"),
        }
        if known != ty {
            body += &format!("%d{number} = tensor.cast {value} : {known} to {ty}\n");
            value = format!("%d{number}");
        }
        values.push(value);
        types.push(ty);
    }
    let (result, wanted) = columns[3].split_once(" = ").unwrap();
    let (op, region) =
        columns.get(4).map_or(("it", String::new()), |region| ("with", format!("({{ {region} }})")));
    let (name, others) =
        (columns[0], if columns[1].is_empty() { String::new() } else { format!(", {}", columns[1]) });
    let (values, types) = (values.join(", "), types.join(", "));
    body += &format!(
        "%out = \"probe.{op}\"({values}) {region} {{case = \"{name}\"{others}}} : ({types}) -> {result}\n"
    );
    (body + &format!("return %out : {result}"), result, wanted)
}

/// A program whose `main` returns the result of each case.
fn program(lines: &[&str]) -> String {
    let (mut functions, mut calls, mut values, mut types) =
        (String::new(), String::new(), Vec::new(), Vec::new());
    for (number, (body, ty, _)) in lines.iter().map(|line| case(line)).enumerate() {
        functions += &format!("func.func private @case{number}() -> {ty} {{\n{body}\n}}\n");
        calls += &format!("%{number} = call @case{number}() : () -> {ty}\n");
        values.push(format!("%{number}"));
        types.push(ty);
    }
    let (values, types) = (values.join(", "), types.join(", "));
    format!("{functions}func.func @main() -> ({types}) {{\n{calls}return {values} : {types}\n}}")
}

#[test]
fn rule_files_compute_what_they_did() {
    let others = [
        &with_numbers::use_numbers::PASS,
        &with_tensors::use_sizes::PASS,
        &with_tensors::use_pointwise::PASS,
        &own_names::use_names::PASS,
    ];
    let passes: Vec<&Pass> =
        language::PASSES.iter().chain(own_cases::PASSES.iter()).copied().chain(others).collect();
    let mut wrong = String::new();
    for section in include_str!("../stored/released/cases.txt").split("\n\n[").skip(1) {
        let (heading, lines) = section.split_once("]\n").unwrap();
        let ((flag, options), lines) =
            (heading.split_once(' ').unwrap_or((heading, "")), Vec::from_iter(lines.lines()));
        let mut set = set_of(passes.iter().find(|pass| pass.flag == flag).unwrap(), options);
        set.illegal(&["probe", "names"]);
        let results = run(&apply(&set, &program(&lines)));
        assert_eq!(results.len(), lines.len());
        for (line, found) in lines.iter().zip(results).filter(|(line, found)| case(line).2 != found) {
            wrong += &format!("{heading}: {line}: gives {found}\n");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn checks_of_sizes_stop_the_program() {
    for (line, message) in [
        ("checked | text = \"it is not positive\" | f32 = -2.0 | f32 = 0", "it is not positive"),
        ("checked others | | f32 = 10.0 | f32 = 0", "a type"),
        ("agreed | | index = 3; index = 4 | index = 0", "sizes of an op's operands or results differ"),
        ("empty_of | | index = -1 | tensor<?x?xf32> = 0", "negative or too large"),
    ] {
        let stopped =
            try_run(&apply(&set_of(&with_tensors::use_sizes::PASS, ""), &program(&[line]))).unwrap_err();
        assert!(stopped.contains(message), "{stopped}");
    }
}

#[test]
fn two_macro_calls_share_a_module() {
    let (mut set, target) = (PatternSet::new(), Target::default());
    first::populate(&mut set, &first::Options {}, &target);
    second::populate(&mut set, &second::Options::default(), &target);
    let start = pointwise::START + step();
    let program = format!(
        "func.func @main() -> tensor<1xf32> {{
            %x = arith.constant dense<{start:?}> : tensor<1xf32>
            %y = chlo.square %x : tensor<1xf32> -> tensor<1xf32>
            %z = stablehlo.negate %y : tensor<1xf32>
            return %z : tensor<1xf32>
        }}"
    );
    assert_eq!(run(&apply(&set, &program)), ["[31.0]"]);
    assert_eq!((first::PASS.flag, first::PASS.summary), ("first", "Squares, and adds one."));
    assert_eq!(language::exact::PASS.summary, "Proved rules.");
}

#[test]
fn helpers_of_every_kind_are_called() {
    let program = "func.func @main() -> (i32, i32, i32, f32, i32, i32) {
        %a = arith.constant -2 : i32
        %b = arith.constant 3 : i32
        %x = arith.constant 3.0 : f32
        %sum = arith.addi %a, %b : i32
        %0 = arith.subi %sum, %b : i32
        %1 = arith.andi %a, %a : i32
        %2 = arith.ori %sum, %b : i32
        %3 = arith.divf %x, %x : f32
        %4 = arith.xori %sum, %b : i32
        %5 = scf.execute_region -> i32 { scf.yield %b : i32 }
        return %0, %1, %2, %3, %4, %5 : i32, i32, i32, f32, i32, i32
    }";
    let converted = apply(&set_of(&helped::PASS, ""), program);
    assert!(!converted.contains("execute_region"));
    assert_eq!(run(&converted), ["132", "-1", "4", "15.0", "631", "3"]);

    let refused = "func.func @f(%x: f32) -> f32 {\n  %y = arith.remf %x, %x : f32\n  return %y : f32\n}";
    let Diagnostics(errors) = try_apply(&set_of(&helped::PASS, ""), refused).unwrap_err();
    let [Diagnostic { severity: Severity::Error, position, message, notes, .. }] = &errors[..] else {
        panic!()
    };
    assert_eq!(position, &Some(Position { file: "in.mlir".to_owned(), line: 2, column: 8 }));
    assert!(message.contains("arith.remf") && notes[0].message.ends_with("the helper refuses"));
    assert_eq!(notes[0].severity, Severity::Note);
}

#[test]
fn rules_are_added_by_name() {
    use language::{exact, forms};
    let lines = [
        "round ceil | | f32 = 1.5 | f32 = 0",
        "side | | | i32 = 0",
        "fsub | | f32 = 3.0; f32 = 2.0 | f32 = 0",
    ];
    let mut set = PatternSet::default();
    set.add(forms::Floor);
    set.add(forms::Ceil);
    set.add(forms::UnaryNegate);
    set.add_if(false, "it is switched off", forms::SideLeft);
    set.add_if(true, "it is switched off", forms::SideRight);
    set.add(with_numbers::use_numbers::ValuesFsub);
    set.add(with_tensors::use_pointwise::CompareBroadcasting);
    set.add(own_cases::use_cases::AffineMap);
    set.add(exact::SelfDifference);
    assert_eq!(run(&apply(&set, &program(&lines))), ["2.0", "2", "1.0"]);

    let mut set = PatternSet::new();
    set.add(library::arith_expand::MaxSigned);
    set.add(library::convert_arith_to_llvm::Addf);
    set.add(library::chlo_legalize_to_high_level_mhlo::Sinh);
    let boxed: Box<dyn Pattern> = Box::new(library::tosa_to_linalg::Add);
    assert!(boxed.rule().to_string().starts_with("Add"));
    let converted = apply(
        &set,
        "func.func @f(%n: i32, %x: f32, %t: tensor<2xf32>) -> (i32, i32, f32, tensor<2xf32>) {
            %0 = arith.maxsi %n, %n : i32
            %1 = arith.minsi %n, %n : i32
            %2 = arith.addf %x, %x : f32
            %3 = chlo.sinh %t : tensor<2xf32> -> tensor<2xf32>
            return %0, %1, %2, %3 : i32, i32, f32, tensor<2xf32>
        }",
    );
    assert!(
        ["arith.select", "arith.minsi", "llvm.fadd", "mhlo.sinh"].iter().all(|op| converted.contains(op))
    );
}

#[test]
fn options_presets_and_targets_reach_the_rules() {
    use language::forms::{self, Options, Style};
    let results = |options: &Options, target: &Target| {
        let mut set = PatternSet::new();
        forms::populate(&mut set, options, target);
        run(&apply(&set, &program(&["options | | | i32 = 0", "side | | | i32 = 0", "target | | | i32 = 0"])))
    };
    let gpu = Target::new(TargetKind::Nvvm, "sm_80", &[Feature::F16, Feature::Fma]);
    assert!(gpu.kind() == TargetKind::Nvvm && gpu.chip() == "sm_80" && !gpu.has(Feature::Bf16));
    assert_eq!([TargetKind::Cpu, TargetKind::Rocm].map(|kind| kind.to_string()), ["cpu", "rocm"]);
    let own = Options { scale: 3, word: "loud".to_owned(), style: Style::Fast, ..Options::both() };
    assert_eq!(results(&own.clone(), &gpu), ["3211", "1", "1011101"]);
    assert_eq!(Options::loud(), Options { scale: 5, enable_left: false, enable_right: false, ..own });
    assert_eq!(Options::default().style, Style::Exact);
    let error: OptionError = forms::PASS.patterns("scale=much", &gpu).err().unwrap();
    assert!(error.to_string().contains("scale"));
}

#[test]
fn the_library_has_its_passes_and_options() {
    let (mut set, target) = (PatternSet::new(), Target::default());
    macro_rules! populate {
        ($($pass:ident $($option:ident)*,)*) => {$(
            #[allow(clippy::needless_update, reason = "a later release may have more options")]
            let options = library::$pass::Options { $($option: true,)* ..Default::default() };
            library::$pass::populate(&mut set, &options, &target);
            assert_eq!(library::$pass::PASS.flag, stringify!($pass).replace('_', "-"));
        )*};
    }
    populate! {
        arith_expand ignore_signed_zeros,
        chlo_legalize_to_high_level_mhlo enable_acos enable_acosh enable_atanh enable_cosh enable_sinh,
        chlo_legalize_to_hlo, chlo_legalize_to_stablehlo, convert_arith_to_llvm, convert_math_to_llvm,
        convert_math_to_nvvm, convert_math_to_rocdl, expand_bf16 only_in_kernels, expand_complex, expand_math,
        expand_tanh, hlo_legalize_to_stablehlo only_lowered,
        stablehlo_ext_chlo_preserve_high_level_ops use_custom_call_encoding, stablehlo_ext_chlo_recompose_ops,
        stablehlo_legalize_composite_to_call, stablehlo_legalize_to_hlo only_lowered, stablehlo_legalize_to_linalg,
        tosa_to_linalg,
    }
    assert!(library::chlo_legalize_to_high_level_mhlo::Options::gpu().enable_sinh);
    let dialects: [&dialect::Dialect; 3] =
        [&library::chlo::DIALECT, &library::mhlo::DIALECT, &library::stablehlo::DIALECT];
    assert_eq!(dialects.map(|dialect| dialect.name), ["chlo", "mhlo", "stablehlo"]);
}

/// The ops that a pass leaves of these, in a function of `%x`, whose last one gives `%r`.
fn lowered(pass: &Pass, options: &str, ty: &str, ops: &str) -> Result<String, Diagnostics> {
    let ops = ops.replace("TYPE", ty);
    try_apply(
        &set_of(pass, options),
        &format!("func.func @f(%x: {ty}) -> {ty} {{\n{ops}\nreturn %r : {ty}\n}}"),
    )
}

#[test]
fn passes_keep_their_legality_and_types() {
    use language::{everything, exact, lower_toy, widen_half};
    let [singles, doubles] = ["tensor<2xf32>", "tensor<2xf64>"];
    let two = "%c = toy.constant dense<2.0> : TYPE\n%r = toy.mul %c, %x : TYPE";
    let add_zero = "%c = arith.constant 0.0 : f32\n%r = arith.addf %x, %c : f32";
    let double = "%c = arith.constant 2 : i32\n%r = arith.muli %c, %x overflow<nsw> : i32";
    let not_less =
        "%c = arith.constant 1 : i32\n%t = arith.constant true\n%less = arith.cmpi slt, %x, %c : i32
        %not = arith.xori %less, %t : i1\n%r = arith.extui %not : i1 to i32";
    let split = "\"toy.note\"() : () -> ()\n%l, %r = \"toy.split\"(%x) : (TYPE) -> (TYPE, TYPE)";
    let compare = "%p = toy.compare GT, %x, %x, hint = 1 : (TYPE, TYPE) -> tensor<2xi1>
        %r = toy.pick %p, %x, %x : tensor<2xi1>, TYPE";
    for (pass, options, ty, ops, wanted) in [
        (&exact::PASS, "", "f32", add_zero, "arith.addf"),
        (&exact::PASS, "fast", "f32", add_zero, "return %arg0"),
        (&exact::PASS, "", "i32", double, "arith.addi %arg0, %arg0 overflow<nsw>"),
        (&exact::PASS, "", "i32", not_less, "arith.cmpi sge"),
        (&exact::PASS, "", "f32", "%r = wave.sine %x : f32", "math.sin %0 : f64"),
        (&lower_toy::PASS, "", singles, two, "arith.addf %arg0, %arg0"),
        (&lower_toy::PASS, "", doubles, two, "toy.mul"),
        (&lower_toy::PASS, "", singles, split, "{\n    return %arg0"),
        (&lower_toy::PASS, "", singles, compare, "stablehlo.compare LT"),
        (&lower_toy::PASS, "", singles, "%r = toy.lay %x, major = [1], minor = [0] : TYPE", "return %arg0"),
        (&lower_toy::PASS, "", singles, "%r = toy.slice %x [2:4] : (TYPE) -> TYPE", "[0:2]"),
        (&widen_half::PASS, "", "f16", "%r = arith.negf %x : f16", "(%arg0: f32) -> f32"),
        (&widen_half::PASS, "wide=false", "f16", "%r = arith.negf %x : f16", "(%arg0: f16) -> f16"),
        (&everything::PASS, "", "f16", "%r = arith.negf %x : f16", "(%arg0: f32) -> f32"),
    ] {
        let found = lowered(pass, options, ty, ops).unwrap().replace("  LT", " LT");
        assert!(found.contains(wanted), "no `{wanted}` in:\n{found}");
    }
    let refused = |pass, ty| lowered(pass, "", ty, "%r = toy.round %x, e5m2 : TYPE").is_err();
    assert!(
        refused(&lower_toy::PASS, "f16")
            && !refused(&lower_toy::PASS, "f32")
            && refused(&everything::PASS, "f32")
    );
}

#[test]
fn a_declared_dialect_is_read_and_written() {
    let ops = [
        "%0 = toy.join %arg0, %arg0 : tensor<2xcomplex<f32>>",
        "%1 = toy.tuple %arg0 : tuple<tensor<2xf32>>",
        "%2 = toy.same %arg0 : tensor<2xf32>",
        "%3 = toy.cast.to %arg0 : tensor<2xf32> -> tensor<2xi8>",
        "%4 = toy.call @f(%arg0) : (tensor<2xf32>) -> f32",
        "%5 = toy.bare [a, 0]x[1, b], %arg0 : tensor<2xf32>",
        "%6 = toy.reduce(%arg0 init: %arg1) applies toy.add across dimensions = [0]",
        " : (tensor<2xf32>, tensor<f32>) -> tensor<f32>",
        "%7 = \"toy.kinds\"() {a = true, b = \"b\", c = f32, d = {x}, e = 1.5 : f32, f = dense<1> : tensor<2xi64>,",
        " g = array<i1: true>, h = dense<0> : tensor<1x2xi64>, i = [#toy<order LT>], j = @f} : () -> i32",
        "%8 = toy.while(%x = %arg1) : tensor<f32> cond { toy.return %x : tensor<f32> } do { toy.return %x : tensor<f32> }",
    ];
    let program =
        format!("func.func @f(%arg0: tensor<2xf32>, %arg1: tensor<f32>) {{\n{}\nreturn\n}}", ops.join("\n"));
    let printed = apply(&PatternSet::new(), &program);
    assert!(ops[..7].iter().all(|op| printed.contains(op)), "{printed}");
    assert_eq!(apply(&PatternSet::new(), &printed), printed);
    assert!(downhaul::parse(&context(), &program.replace("a = true", "a = 1"), "in.mlir").is_err());
}

/// Asks all that can be asked of an op, and builds in every way.
struct ByHand;

impl Pattern for ByHand {
    fn rule(&self) -> Rule {
        Rule::new("ByHand", "probe.with").benefit(2).depth(2).converts_types().names_symbols()
    }

    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> {
        ask_about_types(rw)?;
        ask_about_attributes(rw)?;
        let ([x], rest, [last]) = around(op.operands())?;
        let ([region], [result]) = (exactly(op.regions())?, exactly(op.results())?);
        let ((block, end), single): ((Block, Op), _) = (region.body()?, op.result_type(0)?);
        assert!(
            rest.is_empty()
                && rw.root() == op
                && rw.is(op, "probe.with")
                && op.group(1, &[false, true])? == [last]
        );
        assert!(op.operand_types().eq([single, last.ty()]) && op.result_types().eq([rw.convert(single)]));
        assert!(op.attr("case").text()? == "hand" && op.attrs().entry("case").is_present());
        assert!(!op.property("none").is_present() && !op.is_pure() && op.parent() == op.ancestors().next());
        assert!(region.pure_body()?.1 == end && region.blocks().eq([block]) && block.parent() == Some(op));
        assert!(op.children().eq(block.ops()) && block.arguments().len() == 1 && result.block() == x.block());
        assert!(result.has_one_use() && result.users().count() == 1 && rw.is_literal(x, 3.0));
        assert!(x.constant().as_float() == Some(3.0) && x.producer() == rw.producer(x, "arith.constant", 0));
        let mut inside = Vec::new();
        op.walk(&mut |inner| inside.push(inner));
        rw.absorb(op.previous().ok_or(Mismatch::new("the op is the first"))?)?;

        let name = rw.fresh_symbol("main")?;
        let body = rw.region([single], |arguments| {
            rw.op("func.return").operands(rw.inline(region, arguments)?).finish()
        })?;
        let signature = rw.function_type(&[single], &[single]).to_attr();
        let function: OpBuilder =
            rw.op("func.func").attr("sym_name", rw.string(name)).attr("function_type", signature);
        function.attrs(rw.dictionary([("sym_visibility", rw.string("private"))])).region(body).declare()?;
        let [nine] = rw.op("func.call").attr("callee", rw.symbol(name)).operands([x]).results([single])?;
        let square = at(&inside, 0)?;
        let two = rw.constant("arith.constant", Literal::Int(2), single)?;
        let four = rw.copy_with(square, &[two, two])?[0];
        let one = rw.inline_with(
            region,
            &[x],
            &[(exactly::<_, 1>(square.results())?[0], rw.constant_like("arith.constant", 1.0, x)?)],
        )?;
        let (three, yes) =
            (rw.copy(x.producer().unwrap())?[0], rw.constant("arith.constant", true, rw.ty("i1")?)?);
        let nothing = rw.region([], |_| rw.op("scf.yield").finish())?;
        rw.op("scf.if").operands([yes]).regions([nothing, rw.empty_region()]).result_list([])?;
        let buffer = rw.parse_type("memref<?xf32>")?;
        rw.op("memref.alloca").segment([rw.dim(last, 0)?]).segment([]).result(buffer)?;
        let add = |sum, term| rw.op("arith.addf").operands([sum, term]).result(single);
        rw.replace([[four, one[0], three].into_iter().try_fold(nine, add)?])
    }
}

fn ask_about_types(ir: &Ir) -> Outcome<()> {
    let (single, matrix) = (ir.ty("f32")?, ir.ty("tensor<2x?xf32>")?);
    assert!(
        matrix.is_tensor()
            && matrix.is_float()
            && matrix.is_ranked()
            && single.is_scalar()
            && single.is_static()
    );
    assert!(
        !(matrix.is_int()
            || matrix.is_unsigned()
            || matrix.is_complex()
            || matrix.is_vector()
            || matrix.is_memref())
    );
    assert!(
        ir.ty("memref<2xf32>")?.is_contiguous()
            && matrix.elem() == single
            && matrix.complex()?.real()? == matrix
    );
    assert_eq!((matrix.rank()?, matrix.shape()?, matrix.width()?), (2, vec![2, Type::DYNAMIC], 32));
    let known = single.tensor(&[2, 3])?;
    assert!(known == matrix.with_shape(&[2, 3])? && known.count()? == 6 && known.compatible(matrix));
    assert!(known.same_shape(matrix.with_elem(ir.int_type(8)?)?) && matrix.to_string() == "tensor<2x?xf32>");
    assert_eq!(ir.function_type(&[single], &[]).signature(), Some((vec![single], vec![])));
    assert_eq!(ir.ty("tuple<f32>")?.members(), Some(vec![single]));

    let maps = "[affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>]";
    assert_eq!(broadcast_maps(ir, single.tensor(&[3])?, &[1], known)?, ir.parse_attr(maps)?);
    assert_eq!(pointwise_maps(ir, &[], known)?, ir.array(&[ir.projection(2, &[Some(0), Some(1)])?]));
    assert_eq!(parallel_iterators(ir, 1)?, ir.attr("[#linalg.iterator_type<parallel>]")?);
    Ok(())
}

fn ask_about_attributes(ir: &Ir) -> Outcome<()> {
    let (single, numbers) = (ir.ty("f32")?, [1, 2]);
    for list in
        [ir.i64_array(&numbers), ir.i32_array(&numbers)?, ir.i64_tensor(&numbers), ir.i64_list(&numbers)?]
    {
        assert!(list.ints()? == numbers && list.as_ints().is_some());
    }
    let half = ir.literal(0.5, single)?;
    let halves = Attr::filled(single.tensor(&[2])?, half).unwrap();
    assert!(half.float()? == 0.5 && half.ty() == Some(single) && halves.splat() == Some(half));
    assert!(halves.items().unwrap().eq([half; 2]) && halves.reinterpret(single.tensor(&[1, 2])?)? != halves);
    assert!(
        ir.bool(true).as_int() == Some(1) && !ir.unit(false).is_present() && Attr::ABSENT.or(half) == half
    );
    assert_eq!((ir.string("a").as_str(), ir.symbol("a").as_symbol()), (Some("a"), Some("a")));
    assert_eq!(
        (single.to_attr().as_type(), half.to_string()),
        (Some(single), "5.000000e-01 : f32".to_owned())
    );
    let both = ir.merged(ir.with_entry(Attr::ABSENT, "a", half), ir.dictionary([("b", halves)]));
    assert_eq!(ir.without(both, "b").entries(), Some(vec![("a", half)]));
    assert_eq!(ir.projection(2, &[Some(1), None])?.as_projection(), Some((2, vec![Some(1), None])));
    assert_eq!(ir.parse_attr("#toy.layout<major = [3, 4]>")?.field("major")?, [3, 4]);
    assert!(
        matches!(Literal::from(0.5), Literal::Float(_))
            && ensure(false, "why").unwrap_err().to_string() == "why"
    );
    Ok(())
}

#[test]
fn a_pattern_written_by_hand_has_the_whole_rewriter() {
    let program = r#"func.func @main() -> f32 {
        %x = arith.constant 3.0 : f32
        %row = arith.constant dense<0.0> : tensor<2xf32>
        "toy.note"() : () -> ()
        %r = "probe.with"(%x, %row) ({
        ^bb0(%a: f32):
            %square = arith.mulf %a, %a : f32
            "probe.yield"(%square) : (f32) -> ()
        }) {case = "hand"} : (f32, tensor<2xf32>) -> f32
        return %r : f32
    }"#;
    let mut set = PatternSet::new();
    set.add(ByHand);
    set.illegal(&["probe", "toy"]);
    assert_eq!(run(&apply(&set, program)), ["17.0"]);
}

#[test]
fn a_set_is_built_by_hand_and_applied_in_each_way() {
    let program = "func.func @f(%x: f16, %n: i32) -> (f16, i32) {
        %y = arith.negf %x : f16
        %m = arith.subi %n, %n : i32
        return %y, %m : f16, i32
    }";
    let is_half = |op: Op, _: &Ir| Ok(op.result_type(0)?.width()? == 16);
    let refuses = |add: &dyn Fn(&mut PatternSet)| {
        let mut set = PatternSet::new();
        add(&mut set);
        try_apply(&set, program).map_or_else(|errors| errors.0.len(), |_| 0)
    };
    assert_eq!(refuses(&|set| set.illegal_if(&["arith"], is_half)), 1);
    assert_eq!(refuses(&|set| set.unsupported_if(&["arith.subi"], is_half)), 0);
    let all_but_half = |set: &mut PatternSet| {
        set.unsupported(&["*"]);
        set.legal(&["func"]);
        set.legal_if(&["arith"], is_half);
    };
    assert_eq!(refuses(&all_but_half), 1);

    let mut set = PatternSet::new();
    set.add_type_rule(|ty, ir| ensure(ty == ir.ty("f16")?, "it stays").and(ir.ty("f64")));
    set.convert_in_place(&["func.func", "func.return", "arith.negf"]);
    assert!(apply(&set, program).contains("arith.negf %arg0 : f64"));

    let context = context();
    let parsed = || downhaul::parse(&context, program, "in.mlir").unwrap();
    let mut set = set_of(&language::exact::PASS, "");
    set.trace(true);
    let remarks = set.apply_under(&mut parsed(), &["func.func"]).unwrap();
    assert!(remarks[0].severity == Severity::Remark && remarks[0].to_string().contains("SelfDifference"));
    let own = Diagnostics::from(Diagnostic::error("it fails").note("that is why"));
    assert!(own.to_string().contains("that is why") && own.0[0].severity != Severity::Warning);

    let (mut module, manager) = (parsed(), PassManager::new(&context));
    manager.add_pass(set_of(&language::exact::PASS, "").into_pass(&context, "exact"));
    manager.run(&mut module).unwrap();
    assert!(!module.as_operation().to_string().contains("arith.subi"));
}

#[test]
fn a_tool_has_the_users_dialects_and_passes() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let tool = Tool::new().dialect(&language::wave::DIALECT).pass(&language::exact::PASS);
    let _: fn(&Tool) -> ExitCode = Tool::main;
    fs::write(path("in.mlir"), "func.func @f(%x: f64) -> f64 { %r = wave.sine %x : f64 return %r : f64 }")
        .unwrap();
    assert_eq!(
        tool.run(["opt", &path("in.mlir"), "--exact=fast", "-o", &path("out.mlir")]),
        ExitCode::SUCCESS
    );
    assert!(fs::read_to_string(path("out.mlir")).unwrap().contains("math.sin"));
    tool.assert_accuracy();

    let rules = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/released/own_names.haul");
    assert_eq!(Tool::default().run(["expand", rules, "--into", &path("generated")]), ExitCode::SUCCESS);
    downhaul::assert_expansion_is_current(rules, path("generated"));
}
