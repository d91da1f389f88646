//! Conversions round once, in the direction that is asked for.

use super::{CPU, NVVM, ROCM, elements::Element};
use crate::support::run;

const MODES: [&str; 5] = ["to_nearest_even", "to_nearest_away", "toward_zero", "upward", "downward"];

/// The bits of `x` in the narrow type, found among its two neighbours there.
fn rounded(x: f64, to: Element, mode: &str) -> u128 {
    let (sign, infinity) = (if x.is_sign_negative() { to.sign_bit() } else { 0 }, to.bits(f64::INFINITY));
    let bit_by_bit =
        |low: u128, bit: u32| if to.float(low | 1 << bit) <= x.abs() { low | 1 << bit } else { low };
    let low = (0..to.width() - 1).rev().fold(0, bit_by_bit);
    if x.is_nan() || to.float(low) == x.abs() {
        return to.bits(x);
    }
    let gap = if low + 1 == infinity {
        to.float(low) - to.float(low - 1)
    } else {
        to.float(low + 1) - to.float(low)
    };
    let middle = to.float(low) + gap / 2.0;
    let goes_outwards = match mode {
        "to_nearest_even" => x.abs() > middle || x.abs() == middle && low % 2 == 1,
        "to_nearest_away" => x.abs() >= middle,
        "toward_zero" => false,
        "upward" => sign == 0,
        _ => sign != 0,
    };
    sign | (low + u128::from(goes_outwards))
}

/// The narrow type's edge values, the ties beside them, and the wide type's neighbours of both.
fn hard_numbers(from: Element, to: Element) -> Vec<u128> {
    let finite =
        to.edges().into_iter().filter(|&bits| to.float(bits).is_finite() && bits & !to.sign_bit() != 0);
    let mut numbers = from.edges();
    for bits in finite {
        let (x, step) = (to.float(bits), to.float(bits) - to.float(bits - 1));
        let centres = [x - step / 2.0, x, x + step / 2.0].map(|centre| from.bits(centre));
        numbers.extend(centres.into_iter().flat_map(|centre| [centre - 1, centre, centre + 1]));
    }
    numbers.into_iter().flat_map(|bits| [bits, bits ^ from.sign_bit()]).collect()
}

/// Truncates `%x` as a tensor, as a vector, and one scalar at a time.
fn in_each_container(mode: &str, count: usize, from: &str, to: &str) -> String {
    let (wide, narrow) = (format!("{count}x{from}"), format!("{count}x{to}"));
    format!(
        "%tensor_{mode} = arith.truncf %x {mode} : tensor<{wide}> to tensor<{narrow}>
         %empty_{mode} = tensor.empty() : tensor<{narrow}>
         %vector_{mode}, %scalar_{mode} = scf.for %i = %zero to %count step %two
             iter_args(%vectors = %empty_{mode}, %scalars = %tensor_{mode}) -> (tensor<{narrow}>, tensor<{narrow}>) {{
           %pair = vector.transfer_read %x[%i], %padding {{in_bounds = [true]}} : tensor<{wide}>, vector<2x{from}>
           %both = arith.truncf %pair {mode} : vector<2x{from}> to vector<2x{to}>
           %more = vector.transfer_write %both, %vectors[%i] {{in_bounds = [true]}} : vector<2x{to}>, tensor<{narrow}>
           %one = tensor.extract %x[%i] : tensor<{wide}>
           %short = arith.truncf %one {mode} : {from} to {to}
           %next = tensor.insert %short into %scalars[%i] : tensor<{narrow}>
           scf.yield %more, %next : tensor<{narrow}>, tensor<{narrow}>
         }}\n"
    )
}

#[test]
fn truncation_follows_its_rounding_mode() {
    for (from, to) in [("f64", "f32"), ("f64", "f16"), ("f64", "bf16"), ("f32", "f16"), ("f32", "bf16")] {
        let numbers = hard_numbers(Element(from), Element(to));
        let results = MODES
            .map(|mode| ["tensor", "vector", "scalar"].map(|container| format!("%{container}_{mode}")))
            .concat();
        let (count, types) =
            (numbers.len(), vec![format!("tensor<{}x{to}>", numbers.len()); results.len()].join(", "));
        let program = format!(
            "func.func @main(%x: tensor<{count}x{from}>) -> ({types}) {{
               %zero = arith.constant 0 : index
               %two = arith.constant 2 : index
               %count = arith.constant {count} : index
               %padding = arith.constant 0.0 : {from}
               {}return {} : {types}
             }}",
            MODES.map(|mode| in_each_container(mode, count, from, to)).concat(),
            results.join(", ")
        );
        let (from, to) = (Element(from), Element(to));
        for flags in [CPU, NVVM, ROCM] {
            for (at, data) in run(&program, flags, &[from.npy(&numbers)], results.len()).iter().enumerate() {
                for (&number, found) in numbers.iter().zip(to.decode(data)) {
                    let wanted = rounded(from.float(number), to, MODES[at / 3]);
                    assert!(
                        to.same(found, wanted),
                        "{flags:?}, {} of {from:?} {number:#x} is {found:#x}, not {wanted:#x}",
                        results[at]
                    );
                }
            }
        }
    }
}

#[test]
fn integers_are_rounded_to_bf16_once() {
    for (ty, width) in [("i32", 32), ("i64", 64)] {
        // The step of bf16 is twice `half` here, so these lie just above, on and just below a tie.
        let (power, half) = (1_u128 << (width - 2), 1 << (width - 10));
        let numbers = [power + half + 1, power + half, power + 3 * half - 1];
        let program = format!(
            "func.func @main(%x: tensor<3x{ty}>) -> (tensor<3xbf16>, tensor<3xbf16>) {{
               %signed = arith.sitofp %x : tensor<3x{ty}> to tensor<3xbf16>
               %unsigned = arith.uitofp %x : tensor<3x{ty}> to tensor<3xbf16>
               return %signed, %unsigned : tensor<3xbf16>, tensor<3xbf16>
             }}"
        );
        let bits = Element("bf16").bits(power as f64);
        for flags in [CPU, NVVM, ROCM] {
            for data in run(&program, flags, &[Element(ty).npy(&numbers)], 2) {
                assert_eq!(Element("bf16").decode(&data), [bits + 1, bits, bits + 1], "{flags:?}, {ty}");
            }
        }
    }
}
