//! Products, convolutions and attention on the matrix instructions.

use super::{compile, launches};
use crate::{
    samples::{are_same, decode, floats, reals, tensor},
    support::{f32_npy, finish, run},
};
use downhaul_backends::{Toolkits, gpu_requirements};
use rayon::prelude::*;
use std::process::Command;

/// A chip for each kind of instruction, and how its assembly names that.
const FAMILIES: [([&str; 2], &str); 3] = [
    (["--target=nvvm", "--chip=sm_80"], "mma.sync.aligned.m16n8k"),
    (["--target=rocm", "--chip=gfx942"], "v_mfma_f32_16x16x"),
    (["--target=rocm", "--chip=gfx1100"], "v_wmma_f32_16x16x16"),
];

/// Small whole numbers, whose sums are exact in any order.
fn whole_numbers(element: &str, shape: &[usize], seed: u64) -> Vec<u8> {
    floats(element, shape, &Vec::from_iter(reals(element, shape, seed).into_iter().map(f64::round)))
}

/// Asserts that one kernel with the chip's matrix instruction gives the CPU's bits.
#[track_caller]
fn is_one_exact_kernel(program: &str, inputs: &[Vec<u8>], result: &str, families: &[([&str; 2], &str)]) {
    let wanted = run(program, &[], inputs, 1);
    for (chip, instruction) in families {
        let (assembly, plan) = compile(program, chip);
        assert!(assembly.contains(instruction) && launches(&plan).len() == 1, "{chip:?}: {plan}\n{program}");
        let found = run(program, &[chip[0], chip[1], "--simulate"], inputs, 1);
        assert!(are_same(result, &found[0], &wanted[0]), "{chip:?} gives another result for\n{program}");
    }
}

fn product([left, right, result]: [&str; 3], attributes: &str) -> String {
    format!(
        "func.func @main(%a: {left}, %b: {right}) -> {result} {{
            %c = stablehlo.dot_general %a, %b, {attributes} : ({left}, {right}) -> {result}
            return %c : {result}
        }}"
    )
}

#[test]
fn products_take_their_operands_whichever_way_they_lie() {
    let batched = "batching_dims = [1] x [0], contracting_dims = [2, 3] x [1, 2]";
    let cases: [(_, [&[usize]; 3], _, _); 5] = [
        // More steps than stages, and a last one that is not full.
        ("bf16", [&[35, 264], &[264, 40], &[35, 40]], "contracting_dims = [1] x [0]", false),
        ("f16", [&[72, 24], &[33, 72], &[24, 33]], "contracting_dims = [0] x [1]", false),
        ("bf16", [&[17, 2, 3, 8], &[2, 3, 8, 16], &[2, 17, 16]], batched, false),
        // These cannot be copied in chunks.
        ("f16", [&[19, 67], &[67, 21], &[19, 21]], "contracting_dims = [1] x [0]", true),
        ("bf16", [&[18, 0], &[0, 20], &[18, 20]], "contracting_dims = [1] x [0]", true),
    ];
    cases.par_iter().enumerate().for_each(|(number, &(element, shapes, dimensions, is_dynamic))| {
        let types = [0, 1, 2].map(|at| tensor(shapes[at], if at == 2 { "f32" } else { element }, is_dynamic));
        let program = product([&types[0], &types[1], &types[2]], dimensions);
        let inputs = [0, 1].map(|side| whole_numbers(element, shapes[side], side as u64));
        let families = if number < 2 { &FAMILIES[..] } else { &FAMILIES[number % 2..][..1] };
        if !is_dynamic {
            return is_one_exact_kernel(&program, &inputs, "f32", families);
        }
        for (chip, instruction) in families {
            assert!(compile(&program, chip).0.contains(instruction));
            let found = run(&program, &[chip[0], chip[1], "--simulate"], &inputs, 1);
            assert_eq!(found, run(&program, &[], &inputs, 1), "{chip:?}\n{program}");
        }
    });
}

#[test]
fn f32_is_rounded_to_tf32_only_where_the_precision_allows() {
    let types = ["tensor<24x44xf32>", "tensor<44x20xf32>", "tensor<24x20xf32>"];
    let with = |request: &str| product(types, &format!("contracting_dims = [1] x [0], {request}"));
    let algorithm = |steps: usize| {
        with(&format!(
            "algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32,
                lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = {steps},
                allow_imprecise_accumulation = false>"
        ))
    };
    let uses_tf32 = |program: &str| compile(program, &FAMILIES[0].0).0.contains("tf32");
    assert!(uses_tf32(&algorithm(1)) && !uses_tf32(&algorithm(3)));
    for precision in ["DEFAULT, DEFAULT", "HIGHEST, HIGHEST", "HIGH, HIGHEST"] {
        assert!(!uses_tf32(&with(&format!("precision = [{precision}]"))), "{precision}");
    }
    let inputs = [[24, 44], [44, 20]].map(|shape| whole_numbers("f32", &shape, 5));
    is_one_exact_kernel(&with("precision = [HIGH, HIGH]"), &inputs, "f32", &FAMILIES[..2]);

    let shapes: [&[usize]; 3] = [&[1, 4, 4, 4], &[3, 3, 4, 16], &[1, 4, 4, 16]];
    let high = "{precision_config = [#stablehlo<precision HIGH>, #stablehlo<precision HIGH>], batch_group";
    assert!(uses_tf32(
        &convolution(shapes, FEATURES_LAST, 1).replace("bf16", "f32").replace("{batch_group", high)
    ));
}

#[test]
fn tf32_is_the_nearest_number_on_every_chip() {
    let ty = "tensor<16x16xf32>";
    let program = product([ty; 3], "contracting_dims = [1] x [0], precision = [HIGH, HIGH]");
    let (one, infinity) = (1_f32.to_bits(), f32::INFINITY.to_bits());
    let cases = [
        (one + 0xfff, 1.0),
        (one + 0x1001, 1.0 + 1.0 / 1024.0),
        (infinity, f32::INFINITY),
        (u32::MAX, f32::NAN),
    ];
    // Each row is one of the cases and then zeros, and is added up.
    let left = Vec::from_iter(
        (0..256).map(|at| if at % 16 == 0 { f32::from_bits(cases[at / 16 % 4].0) } else { 0.0 }),
    );
    let wanted = Vec::from_iter((0..256).flat_map(|at| cases[at / 16 % 4].1.to_le_bytes()));
    for (chip, _) in &FAMILIES[..2] {
        let inputs = [f32_npy(&[16, 16], &left), f32_npy(&[16, 16], &[1.0; 256])];
        let found = run(&program, &[chip[0], chip[1], "--simulate"], &inputs, 1);
        assert!(are_same("f32", &found[0], &wanted), "{chip:?}");
    }
}

#[test]
fn wmma_stays_outside_the_branch_that_stores_its_result() {
    let types = ["tensor<20x16xbf16>", "tensor<16x24xbf16>", "tensor<20x24xbf16>"];
    let (assembly, _) = compile(&product(types, "contracting_dims = [1] x [0]"), &FAMILIES[2].0);
    let before = &assembly[..assembly.rfind("v_wmma").unwrap()];
    assert!(!before[before.rfind("s_barrier").unwrap()..].contains("s_cbranch_execz"), "{assembly}");
}

#[test]
fn a_product_is_narrowed_before_a_kernel_for_rows_reads_it() {
    let rest = "%zero = stablehlo.constant dense<0.0> : tensor<bf16>
        %most = stablehlo.reduce(%y init: %zero) applies stablehlo.maximum across dimensions = [1] : (!y, tensor<bf16>) -> tensor<64xbf16>
        %mosts = stablehlo.broadcast_in_dim %most, dims = [0] : (tensor<64xbf16>) -> !y
        %z = stablehlo.subtract %y, %mosts : !y
        return %z";
    let (_, plan) = compile(&dense_layer([64, 64, 256], "abs").replace("return %y", rest), &FAMILIES[0].0);
    let allocations = plan["steps"].as_array().unwrap().iter().filter(|step| step["step"] == "allocate");
    assert_eq!(Vec::from_iter(allocations.map(|step| &step["element_bytes"])), [2, 2], "{plan}");
}

fn dense_layer([rows, depth, columns]: [usize; 3], activation: &str) -> String {
    format!(
        "!x = tensor<{rows}x{depth}xbf16>  !w = tensor<{depth}x{columns}xbf16>  !y = tensor<{rows}x{columns}xbf16>
        func.func @main(%x: !x, %w: !w, %bias: tensor<{columns}xbf16>) -> !y {{
            %product = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (!x, !w) -> !y
            %biases = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<{columns}xbf16>) -> !y
            %sum = stablehlo.add %product, %biases : !y
            %y = stablehlo.{activation} %sum : !y
            return %y : !y
        }}"
    )
}

#[test]
fn the_largest_tile_takes_in_what_follows() {
    // This is the least work that gets tiles of 128 by 128.
    let sizes @ [rows, depth, columns] = [127 * 128 + 1, 8, 72];
    let inputs =
        [&[rows, depth][..], &[depth, columns], &[columns]].map(|shape| whole_numbers("bf16", shape, 3));
    let program = dense_layer(sizes, "abs");
    assert_eq!(
        compile(&program, &FAMILIES[0].0).0.matches("mma.sync").count(),
        128 * 128 * 32 / (4 * 16 * 8 * 16)
    );
    is_one_exact_kernel(&program, &inputs, "bf16", &FAMILIES[..1]);
}

fn convolution([input, kernel, result]: [&[usize]; 3], layout: &str, stride: usize) -> String {
    let [input, kernel, result] = [input, kernel, result].map(|shape| tensor(shape, "bf16", false));
    format!(
        "func.func @main(%x: {input}, %w: {kernel}) -> {result} {{
            %c = stablehlo.convolution(%x, %w) dim_numbers = {layout},
                window = {{stride = [{stride}, {stride}], pad = [[1, 1], [1, 1]]}}
                {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}} : ({input}, {kernel}) -> {result}
            %y = stablehlo.abs %c : {result}
            return %y : {result}
        }}"
    )
}

const FEATURES_LAST: &str = "[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]";

#[test]
fn a_convolution_stores_no_patches() {
    let cases: [([&[usize]; 3], _, _); 3] = [
        ([&[2, 5, 4, 16], &[3, 3, 16, 24], &[2, 5, 4, 24]], FEATURES_LAST, 1),
        ([&[1, 9, 8, 3], &[3, 3, 3, 16], &[1, 5, 4, 16]], FEATURES_LAST, 2),
        ([&[1, 8, 5, 8], &[17, 8, 3, 3], &[1, 17, 5, 8]], "[b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1]", 1),
    ];
    cases.par_iter().enumerate().for_each(|(number, &(shapes, layout, stride))| {
        let inputs = [0, 1].map(|side| whole_numbers("bf16", shapes[side], side as u64));
        let families = &FAMILIES[..if number == 0 { 2 } else { 1 }];
        is_one_exact_kernel(&convolution(shapes, layout, stride), &inputs, "bf16", families);
    });
}

/// With a causal mask, as JAX writes it. `more` is returned too, if it is not empty.
fn attention([heads, queries, keys, features]: [usize; 4], more: &str) -> String {
    let (other, other_type) =
        if more.is_empty() { (String::new(), "") } else { (format!(", {more}"), ", !s") };
    format!(
        "!q = tensor<{queries}x{heads}x{features}xbf16>  !k = tensor<{keys}x{heads}x{features}xbf16>
        !s = tensor<{heads}x{queries}x{keys}xf32>  !p = tensor<{heads}x{queries}x{keys}xbf16>
        !each = tensor<{heads}x{queries}xf32>  !y = tensor<{heads}x{features}x{queries}xf32>
        !at = tensor<{heads}x{queries}x{keys}xi32>  !mask = tensor<{heads}x{queries}x{keys}xi1>
        func.func @main(%q: !q, %k: !k, %v: !k) -> (!y{other_type}) {{
            %products = stablehlo.dot_general %q, %k, batching_dims = [1] x [1], contracting_dims = [2] x [2] : (!q, !k) -> !s
            %scale = stablehlo.constant dense<0.0625> : !s
            %scaled = stablehlo.multiply %products, %scale : !s
            %query = stablehlo.iota dim = 1 : !at
            %key = stablehlo.iota dim = 2 : !at
            %mask = stablehlo.compare GE, %query, %key, SIGNED : (!at, !at) -> !mask
            %hidden = stablehlo.constant dense<-1.0e38> : !s
            %scores = stablehlo.select %mask, %scaled, %hidden : !mask, !s
            %least = stablehlo.constant dense<0xFF800000> : tensor<f32>
            %most = stablehlo.reduce(%scores init: %least) applies stablehlo.maximum across dimensions = [2] : (!s, tensor<f32>) -> !each
            %mosts = stablehlo.broadcast_in_dim %most, dims = [0, 1] : (!each) -> !s
            %lowered = stablehlo.subtract %scores, %mosts : !s
            %powers = stablehlo.exponential %lowered : !s
            %zero = stablehlo.constant dense<0.0> : tensor<f32>
            %sum = stablehlo.reduce(%powers init: %zero) applies stablehlo.add across dimensions = [2] : (!s, tensor<f32>) -> !each
            %sums = stablehlo.broadcast_in_dim %sum, dims = [0, 1] : (!each) -> !s
            %shares = stablehlo.divide %powers, %sums : !s
            %weights = stablehlo.convert %shares : (!s) -> !p
            %y = stablehlo.dot_general %v, %weights, batching_dims = [1] x [0], contracting_dims = [0] x [2] : (!k, !p) -> !y
            return %y{other} : !y{other_type}
        }}"
    )
}

#[test]
fn attention_stores_no_scores_unless_they_are_needed() {
    let cases = [
        ([2, 70, 67, 24], "", 0),
        ([2, 70, 67, 24], "", 1),
        ([1, 33, 40, 72], "", 0),
        ([1, 33, 40, 72], "", 2),
        ([1, 20, 24, 16], "%powers", 0),
    ];
    cases.par_iter().for_each(|&(sizes @ [heads, queries, keys, features], more, family)| {
        let (program, (chip, _)) = (attention(sizes, more), FAMILIES[family]);
        assert_eq!(launches(&compile(&program, &chip).1).len() == 1, more.is_empty(), "{program}");
        let shapes = [queries, keys, keys].map(|count| [count, heads, features]);
        let inputs = [0, 1, 2].map(|at| floats("bf16", &shapes[at], &reals("bf16", &shapes[at], at as u64)));
        let results = 1 + usize::from(!more.is_empty());
        let [found, wanted] = [&[chip[0], chip[1], "--simulate"][..], &[]]
            .map(|flags| decode("f32", &run(&program, flags, &inputs, results)[0]));
        let errors = Vec::from_iter(found.iter().zip(&wanted).map(|(found, wanted)| (found - wanted).abs()));
        // Now and then a weight rounds the other way, which moves one query's results by its last bit times a value.
        let moved = errors.iter().filter(|&&error| error > 1e-5).count();
        assert!(errors.iter().all(|&error| error <= 4.0 / 256.0), "{chip:?} {sizes:?}");
        assert!(found.len() == wanted.len() && moved <= 3 * features, "{chip:?} {sizes:?}: {moved}");
    });
}

#[test]
fn large_kernels_keep_to_their_registers_and_use_wide_accesses() {
    let programs = [
        dense_layer([8192, 768, 3072], "tanh"),
        convolution([&[32, 28, 28, 128], &[3, 3, 128, 128], &[32, 28, 28, 128]], FEATURES_LAST, 1),
        attention([12, 512, 512, 64], ""),
    ];
    let requirements = gpu_requirements(&Toolkits::default());
    let ptxas = requirements.into_iter().find(|it| it.name == "ptxas").unwrap().found.unwrap();
    programs.par_iter().for_each(|program| {
        let (ptx, _) = compile(program, &["--target=nvvm", "--chip=sm_90"]);
        for wanted in
            ["mma.sync.aligned.m16n8k16", "ldmatrix", "cp.async.cg", "cp.async.wait_group", "st.global.v4"]
        {
            assert!(ptx.contains(wanted), "{wanted} is missing from\n{ptx}");
        }
        assert!(!ptx.contains(".local") && !ptx.contains("ld.global.nc.b16"), "{ptx}");
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("in.ptx"), &ptx).unwrap();
        let report =
            finish(Command::new(&ptxas).current_dir(&folder).args(["-v", "-arch=sm_90", "in.ptx"]), "")
                .stderr;
        assert!(
            report.contains(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"),
            "{report}"
        );

        for (chip, instruction) in &FAMILIES[1..] {
            let (assembly, _) = compile(program, chip);
            assert!(
                assembly.contains(instruction) && assembly.contains(".vgpr_spill_count: 0\n"),
                "{chip:?}\n{program}"
            );
            assert!(["global_load_dwordx4", "global_load_b128"].iter().any(|wide| assembly.contains(wide)));
        }
    });
}

#[test]
fn a_chip_without_the_instructions_reads_narrow_operands_too() {
    let (ptx, plan) = compile(&dense_layer([64, 64, 64], "abs"), &["--target=nvvm", "--chip=sm_70"]);
    assert!(!ptx.contains("mma.sync") && launches(&plan).len() == 1, "{plan}");
}
