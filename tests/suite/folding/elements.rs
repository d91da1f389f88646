//! Element types and their edge values. A value is its bits; a complex one has its real part in the low half.

use crate::support::npy;
use half::{bf16, f16};

/// An element type, as MLIR spells it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Element(pub &'static str);

impl Element {
    pub fn is_float(self) -> bool {
        self.0.starts_with(['f', 'b'])
    }

    pub fn is_complex(self) -> bool {
        self.0.starts_with("complex")
    }

    /// The type of a complex number's parts, and else the type itself.
    pub fn real(self) -> Self {
        Self(self.0.trim_start_matches("complex<").trim_end_matches('>'))
    }

    pub fn width(self) -> u32 {
        match self.0 {
            "index" => 64,
            _ if self.is_complex() => 2 * self.real().width(),
            name => name.trim_start_matches(char::is_alphabetic).parse().unwrap(),
        }
    }

    pub fn all_bits(self) -> u128 {
        u128::MAX >> (128 - self.width())
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.width() - 1)
    }

    fn parts(self, bits: u128) -> [u128; 2] {
        [bits & self.real().all_bits(), bits >> self.real().width()]
    }

    pub fn float(self, bits: u128) -> f64 {
        match self.0 {
            "f16" => f16::from_bits(bits as u16).into(),
            "bf16" => bf16::from_bits(bits as u16).into(),
            "f32" => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits as u64),
        }
    }

    pub fn bits(self, float: f64) -> u128 {
        match self.0 {
            "f16" => f16::from_f64(float).to_bits().into(),
            "bf16" => bf16::from_f64(float).to_bits().into(),
            "f32" => (float as f32).to_bits().into(),
            _ => float.to_bits().into(),
        }
    }

    /// The two that most often go wrong come first.
    pub fn edges(self) -> Vec<u128> {
        if self.is_complex() {
            let pairs = [
                (0.0, 0.0),
                (-0.0, -0.0),
                (1.0, 0.0),
                (-1.0, -0.0),
                (0.3, 8.0),
                (f64::INFINITY, 1.0),
                (2.0, f64::NAN),
            ];
            let join = |(re, im)| self.real().bits(re) | self.real().bits(im) << self.real().width();
            return pairs.map(join).into();
        }
        if self.is_float() {
            let infinity = self.bits(f64::INFINITY);
            let numbers =
                [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -2.5, 8.0, 10.0, 0.3, 33.7, f64::NEG_INFINITY, f64::NAN];
            return [&numbers.map(|number| self.bits(number))[..], &[infinity, infinity - 1, 1]].concat();
        }
        let (least, width) = (self.sign_bit(), u128::from(self.width()));
        // Rounding this to f32 on the way to bf16 makes it a tie.
        let above_tie = least >> 1 | least >> 9 | 1;
        let mut edges = Vec::new();
        for edge in [least, u128::MAX, 0, 1, 2, 7, width - 1, width, least - 1, least + 1, above_tie] {
            let edge = edge & self.all_bits();
            edges.extend((!edges.contains(&edge)).then_some(edge));
        }
        edges
    }

    /// Whether two values have the same bits, or NaN in the same places.
    pub fn same(self, a: u128, b: u128) -> bool {
        if self.is_complex() {
            return self.parts(a).into_iter().zip(self.parts(b)).all(|(a, b)| self.real().same(a, b));
        }
        a == b || self.is_float() && self.float(a).is_nan() && self.float(b).is_nan()
    }

    /// As MLIR reads it in a `dense` attribute.
    pub fn literal(self, bits: u128) -> String {
        match self.0 {
            "i1" => (bits == 1).to_string(),
            "index" => (bits as i64).to_string(),
            _ if self.is_complex() => {
                format!("({})", self.parts(bits).map(|part| self.real().literal(part)).join(", "))
            }
            _ => format!("{bits:#x}"),
        }
    }

    pub fn scalar_constant(self, bits: u128) -> String {
        let (name, real) = (self.0, self.real());
        if self.is_complex() {
            let parts = self.parts(bits).map(|part| format!("{} : {}", real.literal(part), real.0));
            return format!("complex.constant [{}] : {name}", parts.join(", "));
        }
        let literal = if name == "i1" { bits.to_string() } else { self.literal(bits) };
        format!("arith.constant {literal} : {name}")
    }

    fn bytes(self) -> usize {
        self.width().div_ceil(8) as usize
    }

    pub fn npy(self, values: &[u128]) -> Vec<u8> {
        let kind = match self.0 {
            "i1" => "|b",
            "bf16" => "|V",
            name => &format!("<{}", &name[..1]),
        };
        let data: Vec<_> =
            values.iter().flat_map(|value| value.to_le_bytes()[..self.bytes()].to_vec()).collect();
        npy(&format!("{kind}{}", self.bytes()), &[values.len()], &data)
    }

    pub fn decode(self, data: &[u8]) -> Vec<u128> {
        let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte));
        data.chunks(self.bytes()).map(number).collect()
    }
}
