//! What ports of canonicalisations need: bindings in guards, bits, flags, uses, effects, rare widths and encodings.

use crate::{interpreter::load, support::in_repository};
use downhaul::prelude::*;
use std::sync::LazyLock;

downhaul::include_rules!("inputs/canonicalization.haul");

static INTERPRETED: LazyLock<Vec<&Pass>> =
    LazyLock::new(|| load(&in_repository("tests/suite/inputs/canonicalization.haul")).passes);

/// A function with these arguments and ops, which returns `%r`, after the pass. The result must be valid, and the
/// same if the pass is interpreted.
fn applied(pass: &Pass, options: &str, arguments: &str, ops: &str, result: &str) -> String {
    let text = format!("func.func @f({arguments}) -> {result} {{ {ops}\n return %r : {result} }}");
    let context = downhaul::context();
    probe::DIALECT.register(&context);
    let [printed, interpreted] =
        [pass, INTERPRETED.iter().find(|it| it.flag == pass.flag).unwrap()].map(|pass| {
            let mut module = downhaul::parse(&context, &text, "in.mlir").unwrap();
            pass.patterns(options, &Target::default()).unwrap().apply(&mut module).unwrap();
            downhaul_driver::tools::print(&module, false, false)
        });
    assert_eq!(printed, interpreted);
    downhaul::parse(&context, &printed, "out.mlir").unwrap();
    printed
}

#[test]
fn a_guard_binds_names_for_itself_and_the_result() {
    for (ty, answer) in [("2x3", "constant 3"), ("3x2", "tensor.dim"), ("2x3x4", "tensor.dim")] {
        let ops = format!("%c = arith.constant 1 : index %r = tensor.dim %t, %c : tensor<{ty}xf32>");
        let printed = applied(&bindings::PASS, "", &format!("%t: tensor<{ty}xf32>"), &ops, "index");
        assert!(printed.contains(answer), "{printed}");
    }
}

#[test]
fn bit_operators_give_what_rust_does() {
    for (a, b) in [(0b1100_i64, 0b1010_i64), (-77, 3), (1, 63), (i64::MIN, 0), (5, 64), (5, -1)] {
        let shift = u32::try_from(b).unwrap_or(u32::MAX);
        for (case, expected) in [
            ("and", Some(a & b)),
            ("or", Some(a | b)),
            ("xor", Some(a ^ b)),
            ("not", Some(!a)),
            ("left", a.checked_shl(shift)),
            ("right", a.checked_shr(shift)),
            ("mixed", Some(a | (b ^ (a & (-16 >> 2))))),
            ("setting", Some(a & 7)),
        ] {
            let ops = format!(
                "%a = arith.constant {a} : i64 %b = arith.constant {b} : i64 %r = \"probe.pair\"(%a, %b) : (i64, i64) -> i64"
            );
            let printed = applied(&bits::PASS, &format!("case={case}"), "", &ops, "i64");
            let found = printed.split_once("arith.constant ").filter(|_| !printed.contains("probe"));
            let found = found.map(|(_, rest)| rest.split(' ').next().unwrap().parse().unwrap());
            assert_eq!(found, expected, "{case} of {a} and {b}");
        }
    }
}

#[test]
fn flags_are_sets() {
    for (case, outer, inner, expected) in [
        ("both", "nnan,nsz", "nsz,arcp", " fastmath<nsz>"),
        ("both", "fast", "fast", " fastmath<fast>"),
        ("both", "nnan", "none", ""),
        ("either", "nnan", "nsz", " fastmath<nnan,nsz,afn>"),
        ("without", "fast", "reassoc,afn", " fastmath<nsz,arcp,contract>"),
        ("chosen", "nsz", "none", " fastmath<nsz,arcp>"),
        ("chosen", "ninf", "ninf", " fastmath<fast>"),
        ("chosen", "ninf", "nnan", ""),
    ] {
        let ops = format!(
            "%p = arith.mulf %a, %a fastmath<{inner}> : f32 %n = arith.negf %a fastmath<{outer}> : f32
            %r = \"probe.pair\"(%n, %p) : (f32, f32) -> f32"
        );
        let printed = applied(&flags::PASS, &format!("case={case}"), "%a: f32", &ops, "f32");
        assert!(printed.contains(&format!("arith.divf %arg0, %arg0{expected} : f32")), "{case}: {printed}");
    }
}

#[test]
fn a_result_is_left_out_only_if_it_is_unused() {
    for (rest, stays) in [
        ("%r = arith.addi %low, %a : i8", false),
        ("%r = arith.addi %low, %high : i8", true),
        ("%x = arith.xori %low, %high : i8 %r = arith.xori %x, %high : i8", false),
    ] {
        let ops = format!("%low, %high = arith.mulsi_extended %a, %a : i8 {rest}");
        let printed = applied(&uses::PASS, "", "%a: i8", &ops, "i8");
        assert_eq!(printed.contains("mulsi_extended"), stays, "{printed}");
        assert!(!printed.contains("cast"), "{printed}");
    }
}

#[test]
fn a_region_stays_if_it_has_effects() {
    for (body, stays) in
        [("%x = arith.addi %r, %r : i8", false), ("memref.store %r, %m[] : memref<i8>", true)]
    {
        let ops = format!("%u = scf.execute_region -> i8 {{ {body}\n scf.yield %r : i8 }}");
        let printed = applied(&uses::PASS, "", "%r: i8, %m: memref<i8>", &ops, "i8");
        assert_eq!(printed.contains("execute_region"), stays, "{printed}");
    }
}

#[test]
fn an_op_gets_another_turn_when_its_last_user_goes() {
    // The product is tried first, because it comes last in the text.
    let ops = "cf.br ^first
        ^second: %x = arith.xori %low, %high : i8 %r = arith.xori %x, %high : i8 cf.br ^end
        ^first: %low, %high = arith.mulsi_extended %a, %a : i8 cf.br ^second
        ^end:";
    let printed = applied(&uses::PASS, "", "%a: i8", ops, "i8");
    assert!(!printed.contains("mulsi_extended"), "{printed}");
}

#[test]
fn a_pass_opts_into_rare_element_types() {
    for (ty, is_integer) in [("i3", true), ("vector<2xi200>", true), ("f8E5M2", false)] {
        let (arguments, ops) = (format!("%c: i1, %x: {ty}"), format!("%r = arith.select %c, %x, %x : {ty}"));
        let fires = |pass| !applied(pass, "", &arguments, &ops, ty).contains("select");
        assert_eq!([fires(&integers::PASS), fires(&everything::PASS)], [is_integer, true], "{ty}");
    }
}

#[test]
fn a_list_of_integers_takes_the_encoding_of_its_place() {
    let (arguments, result) = ("%x: tensor<2xf32>, %v: tensor<f32>", "tensor<5xf32>");
    let signature = |more: &str| format!("(tensor<2xf32>, tensor<f32>{more}) -> {result}");
    let dense = |name: &str, number: i64| format!("{name} = dense<{number}> : tensor<1xi64>");
    let constants = [("l", 1), ("h", 2), ("i", 0)]
        .map(|(name, number)| format!("%{name} = stablehlo.constant dense<{number}> : tensor<1xi32>\n"));
    let padding = [dense("edge_padding_low", 1), dense("edge_padding_high", 2), dense("interior_padding", 0)];
    let lists = ", tensor<1xi32>".repeat(3);
    let dynamic = format!(
        "{}%r = stablehlo.dynamic_pad %x, %v, %l, %h, %i : {}",
        constants.concat(),
        signature(&lists)
    );
    let mhlo = format!("%r = \"mhlo.pad\"(%x, %v) {{{}}} : {}", padding.join(", "), signature(""));
    let wanted = "low = [1], high = [2], interior = [0]";
    for ops in [dynamic, mhlo] {
        let printed = applied(&encodings::PASS, "", arguments, &ops, result);
        assert!(printed.contains(wanted), "{printed}");
    }

    let ops = format!("%r = stablehlo.pad %x, %v, {wanted} : {}", signature(""));
    let printed = applied(&constants::PASS, "", arguments, &ops, result);
    assert!([0, 1, 2].iter().all(|n| printed.contains(&format!("dense<{n}> : tensor<1xi32>"))), "{printed}");

    let far = "%r = stablehlo.pad %x, %v, low = [2147483648], high = [-2147483645], interior = [0]";
    let printed = applied(&constants::PASS, "", arguments, &format!("{far} : {}", signature("")), result);
    assert!(!printed.contains("dynamic_pad"), "{printed}");

    let ops = "%s = stablehlo.convert %n : (tensor<2xi8>) -> tensor<2xi32>
        %r = stablehlo.dynamic_reshape %x, %s : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x3xf32>";
    let printed =
        applied(&constants::PASS, "", "%x: tensor<6xf32>, %n: tensor<2xi8>", ops, "tensor<2x3xf32>");
    assert!(printed.contains("dense<[2, 3]> : tensor<2xi64>"), "{printed}");
}

#[test]
fn a_required_attribute_is_not_taken_from_what_is_no_constant() {
    let (list, result) = ("tensor<1xi32>", "tensor<?xf32>");
    let arguments = format!("%x: tensor<2xf32>, %v: tensor<f32>, %n: {list}");
    for (padding, wanted) in
        [("%c, %c", "low = [1], high = [1]"), ("%n, %c", "dynamic_pad"), ("%c, %n", "dynamic_pad")]
    {
        let ops = format!(
            "%c = stablehlo.constant dense<1> : {list}
            %r = stablehlo.dynamic_pad %x, %v, {padding}, %c : (tensor<2xf32>, tensor<f32>, {list}, {list}, {list}) -> {result}"
        );
        let printed = applied(&constant_values::PASS, "", &arguments, &ops, result);
        assert!(printed.contains(wanted), "{printed}");
    }
}
