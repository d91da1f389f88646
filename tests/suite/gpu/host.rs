//! Launch plans: sizes, constants, scalars and control flow.

use super::{SIMULATED, agrees_with_cpu, compile, unary};
use crate::{
    samples::{any_values, floats, reals},
    support::{downhaul, f32_npy, npy, run, try_run},
};
use serde_json::json;

#[test]
fn a_plan_passes_only_buffers_and_what_is_unknown() {
    let (ptx, plan) = compile(&unary("stablehlo.not %x", "tensor<5x1000xui32>"), &["--target=nvvm"]);
    let wanted = json!({
        "name": "main",
        "inputs": [{"type": "tensor<5x1000xui32>", "buffer": "input0", "shape": [5, 1000]}],
        "outputs": ["tensor<5x1000xui32>"],
        "constants": [],
        "steps": [
            {"step": "allocate", "buffer": "buffer1", "element_bytes": 4, "shape": [5, 1000]},
            {"step": "launch", "kernel": "main_kernel_0", "grid": [5, 1, 1], "block": [256, 1, 1], "arguments": ["input0", "buffer1"]},
            {"step": "return", "results": [{"buffer": "buffer1", "shape": [5, 1000]}]},
        ],
    });
    assert_eq!(plan, wanted);
    assert!(ptx.contains("main_kernel_0_param_1") && !ptx.contains("main_kernel_0_param_2"), "{ptx}");
}

#[test]
fn a_temporary_is_freed_after_its_last_use() {
    let program = "func.func @main(%a: tensor<8x8xf32>) -> tensor<8x8xf32> {
        %b = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0] : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
        %c = stablehlo.dot_general %b, %a, contracting_dims = [1] x [0] : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
        return %c : tensor<8x8xf32>
    }";
    let (_, plan) = compile(program, &["--target=rocm"]);
    let [.., launch, free, end] = &plan["steps"].as_array().unwrap()[..] else { panic!("{plan}") };
    assert_eq!(free["step"], "free");
    assert!(launch["arguments"].as_array().unwrap().contains(&free["buffer"]));
    assert_ne!(end["results"][0]["buffer"], free["buffer"]);

    // Later calls get the buffers that earlier ones have freed, with what those left in them.
    let inputs = [floats("f32", &[8, 8], &reals("f32", &[8, 8], 1))];
    assert_eq!(
        run(program, &["--target=nvvm", "--simulate", "--repeat=3"], &inputs, 1),
        run(program, &SIMULATED[0], &inputs, 1)
    );
}

#[test]
fn sizes_are_checked_before_a_launch() {
    let program = "func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
        %c = stablehlo.add %a, %b : tensor<?xf32>
        return %c : tensor<?xf32>
    }";
    let inputs = [3, 4].map(|size| any_values("f32", &[size], 2));
    try_run(program, &SIMULATED[0], &inputs, 1).unwrap_err().fails(1, &["the program stopped", "differ"]);
}

#[test]
fn a_size_can_come_from_the_device() {
    let program = "func.func @main(%a: tensor<1xi8>) -> tensor<?xi32> {
        %size = stablehlo.multiply %a, %a : tensor<1xi8>
        %r = stablehlo.dynamic_iota %size, dim = 0 : (tensor<1xi8>) -> tensor<?xi32>
        return %r : tensor<?xi32>
    }";
    agrees_with_cpu(program, &[npy("|i1", &[1], &[-11_i8 as u8])], &["i32"]);
    try_run(program, &SIMULATED[1], &[npy("|i1", &[1], &[12])], 1).unwrap_err().fails(1, &["error"]);
}

#[test]
fn a_buffer_that_no_machine_can_hold_is_an_error() {
    let ty = "tensor<10000000000000xf32>";
    for op in ["stablehlo.iota dim = 0", "stablehlo.constant dense<1.0>"] {
        let program = format!("func.func @main() -> {ty} {{\n%x = {op} : {ty}\nreturn %x : {ty}\n}}");
        try_run(&program, &SIMULATED[0], &[], 1).unwrap_err().fails(1, &["needs 40000000000000 bytes"]);
    }
}

#[test]
fn constants_and_arguments_can_be_results() {
    let types =
        "tensor<2xi8>, tensor<2xcomplex<f32>>, tensor<5x2xf16>, tensor<3xi1>, tensor<0xf32>, tensor<2xi32>";
    let program = format!(
        r#"func.func @main(%x: tensor<2xi8>) -> ({types}) {{
            %pairs = stablehlo.constant dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f32>>
            %splat = stablehlo.constant dense<1.5> : tensor<5x2xf16>
            %bits = stablehlo.constant dense<[true, false, true]> : tensor<3xi1>
            %empty = stablehlo.constant dense<> : tensor<0xf32>
            %weights = arith.constant dense_resource<weights> : tensor<2xi32>
            return %x, %pairs, %splat, %bits, %empty, %weights : {types}
        }}
        {{-# dialect_resources: {{ builtin: {{ weights: "0x0400000001000000FE020000" }} }} #-}}"#
    );
    agrees_with_cpu(
        &program,
        &[any_values("i8", &[2], 3)],
        &["i8", "complex<f32>", "f16", "i1", "f32", "i32"],
    );
}

#[test]
fn a_function_of_scalars_is_one_kernel() {
    let program = "func.func @main(%n: i32, %v: vector<3xf32>) -> (i32, vector<3xf32>) {
        %one = arith.constant 1 : i32
        %is_last = arith.cmpi sle, %n, %one : i32
        cf.cond_br %is_last, ^last, ^again
    ^last:
        return %one, %v : i32, vector<3xf32>
    ^again:
        %less = arith.subi %n, %one : i32
        %inner:2 = func.call @main(%less, %v) : (i32, vector<3xf32>) -> (i32, vector<3xf32>)
        %factorial = arith.muli %inner#0, %n : i32
        %doubled = arith.addf %inner#1, %inner#1 : vector<3xf32>
        return %factorial, %doubled : i32, vector<3xf32>
    }";
    agrees_with_cpu(
        program,
        &[npy("<i4", &[], &7_i32.to_le_bytes()), any_values("f32", &[3], 4)],
        &["i32", "f32"],
    );
    assert_eq!(compile(program, &["--target=nvvm"]).0.matches(".entry").count(), 1);
}

#[test]
fn the_host_loops_and_branches_around_kernels() {
    let program = "func.func @main(%x: tensor<?xf32>, %limit: f32) -> (tensor<?xf32>, f32, i32) {
        %first = arith.constant 0 : index
        %zero = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        %six = arith.constant 6 : i32
        %half = arith.constant 0.5 : f32
        %r:4 = scf.for %i = %zero to %six step %one iter_args(%sum = %x, %total = %half, %a = %zero, %b = %one)
            -> (tensor<?xf32>, f32, i32, i32) : i32 {
            %is_small = arith.cmpf olt, %total, %limit : f32
            %next = scf.if %is_small -> tensor<?xf32> {
                %more = arith.addf %sum, %x : tensor<?xf32>
                %kept = bufferization.materialize_in_destination %more in %sum : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
                scf.yield %kept : tensor<?xf32>
            } else {
                scf.yield %sum : tensor<?xf32>
            }
            %element = tensor.extract %next[%first] : tensor<?xf32>
            %new = arith.addf %total, %element : f32
            %c = arith.addi %a, %b : i32
            scf.yield %next, %new, %b, %c : tensor<?xf32>, f32, i32, i32
        }
        return %r#0, %r#1, %r#2 : tensor<?xf32>, f32, i32
    }";
    agrees_with_cpu(
        program,
        &[f32_npy(&[3], &[1.1, -2.7e-41, 3.3e38]), f32_npy(&[], &[7.0])],
        &["f32", "f32", "i32"],
    );
}

#[test]
fn a_program_on_buffers_runs_too() {
    let program = "func.func @main(%m: memref<4xf32>, %x: f32) -> (f32, memref<4xf32>) {
        %one = arith.constant 1 : index
        %old = memref.atomic_rmw mulf %x, %m[%one] : (f32, memref<4xf32>) -> f32
        return %old, %m : f32, memref<4xf32>
    }";
    agrees_with_cpu(
        program,
        &[f32_npy(&[4], &[-0.0, 0.3, 1e-40, f32::MAX]), f32_npy(&[], &[5.7])],
        &["f32"; 2],
    );
}

#[test]
fn any_function_name_gives_valid_kernels() {
    let program = unary("arith.negf %x", "tensor<2xf32>").replace("@main", r#"@"1 \22odd\22::@name""#);
    let flags = ["--target=nvvm", "--simulate", r#"--function=1 "odd"::@name"#];
    assert_eq!(
        run(&program, &flags, &[f32_npy(&[2], &[1.0, -2.0])], 1)[0],
        [-1_f32, 2.0].map(f32::to_le_bytes).concat()
    );
}

#[test]
fn flags_that_do_not_go_together_are_wrong_usage() {
    downhaul(&["run", "-", "--simulate"], "").fails(2, &["--target"]);
    downhaul(&["compile", "-", "--target=nvvm", "--interface=-"], "").fails(2, &["a file of its own"]);
}
