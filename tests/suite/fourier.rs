//! Transforms that the CPU computes side by side, against the sums that define them.

use crate::{
    samples::reals,
    support::{f32_npy, npy, run, to_f32},
};
use num_complex::Complex64;
use rayon::prelude::*;
use std::f64::consts::TAU;

const ROWS: usize = 19;
/// Odd and even ones, with an odd and an even number of passes, and with every radix.
const LENGTHS: [usize; 7] = [2, 4, 45, 60, 32, 154, 26];

fn transform(kind: &str, length: usize, [from, to]: [String; 2], input: Vec<u8>) -> Vec<f32> {
    let [from, to] = [from, to].map(|row| format!("tensor<{ROWS}x{row}>"));
    let program = format!(
        "func.func @main(%x: {from}) -> {to} {{
            %y = stablehlo.fft %x, type = {kind}, length = [{length}] : ({from}) -> {to}
            return %y : {to}
        }}"
    );
    to_f32(&run(&program, &[], &[input], 1)[0])
}

fn real_and_half(length: usize) -> [String; 2] {
    [format!("{length}xf32"), format!("{}xcomplex<f32>", length / 2 + 1)]
}

fn root(power: usize, length: usize) -> Complex64 {
    Complex64::cis(-TAU * power as f64 / length as f64)
}

#[track_caller]
fn assert_close(found: &[f32], wanted: &[f64], length: usize) {
    let largest = wanted.iter().fold(0.0, |most, it| it.abs().max(most));
    assert_eq!(found.len(), wanted.len());
    for (at, (&found, wanted)) in found.iter().zip(wanted).enumerate() {
        assert!(
            (f64::from(found) - wanted).abs() < 1e-6 * largest,
            "{found} for {wanted} at {at} of {length}"
        );
    }
}

#[test]
fn of_real_signals() {
    LENGTHS.par_iter().for_each(|&length| {
        let signals = reals("f32", &[ROWS, length], 0);
        let input = f32_npy(&[ROWS, length], &Vec::from_iter(signals.iter().map(|&it| it as f32)));
        let spectrum = |row: &[f64]| {
            let at = |frequency| (0..).zip(row).map(|(k, &x)| root(k * frequency, length) * x).sum();
            Vec::from_iter((0..=length / 2).map(at).flat_map(|z: Complex64| [z.re, z.im]))
        };
        let wanted = Vec::from_iter(signals.chunks(length).flat_map(spectrum));
        assert_close(&transform("RFFT", length, real_and_half(length), input), &wanted, length);
    });
}

#[test]
fn no_step_is_larger_than_the_result() {
    let impulses = Vec::from_iter((0..ROWS * 8).map(|at| if at % 8 == 0 { f32::MAX } else { 0.0 }));
    let found = transform("RFFT", 8, real_and_half(8), f32_npy(&[ROWS, 8], &impulses));
    assert_eq!(found, [f32::MAX, 0.0].repeat(5 * ROWS));
}

#[test]
fn back_to_real_signals() {
    LENGTHS.par_iter().for_each(|&length| {
        let (half, [real, complex]) = (length / 2 + 1, real_and_half(length));
        // The first and the middle frequency have imaginary parts too, which must not count.
        let parts = reals("f32", &[ROWS, half, 2], 1);
        let input = npy(
            "<c8",
            &[ROWS, half],
            &Vec::from_iter(parts.iter().flat_map(|&it| (it as f32).to_le_bytes())),
        );
        let signal = |row: &[f64]| {
            let given = |k: usize| Complex64::new(row[2 * k], row[2 * k + 1]);
            let whole = |k| if k < half { given(k) } else { given(length - k).conj() };
            let at = |time| (0..length).map(|k| (whole(k) / root(k * time, length)).re).sum::<f64>();
            Vec::from_iter((0..length).map(|time| at(time) / length as f64))
        };
        let wanted = Vec::from_iter(parts.chunks(2 * half).flat_map(signal));
        assert_close(&transform("IRFFT", length, [complex, real], input), &wanted, length);
    });
}
