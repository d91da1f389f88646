//! StableHLO's meaning, one element at a time.

use crate::support::npy;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    Bool,
    Signed(u32),
    Unsigned(u32),
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Number {
    Int(i128),
    Float(f64),
}

use Element::*;
use Number::*;

impl Element {
    pub fn name(self) -> String {
        match self {
            Bool => "i1".to_owned(),
            Signed(width) => format!("i{width}"),
            Unsigned(width) => format!("ui{width}"),
            Single | Double => format!("f{}", self.width()),
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Bool => 1,
            Signed(width) | Unsigned(width) => width,
            Single => 32,
            Double => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Single | Double)
    }

    /// The least and the greatest integer.
    pub fn range(self) -> (i128, i128) {
        let least = if matches!(self, Signed(_)) { -(1 << (self.width() - 1)) } else { 0 };
        (least, least + (1 << self.width()) - 1)
    }

    pub fn convert(self, number: Number) -> Number {
        let (least, greatest) = self.range();
        match (self, number) {
            (Bool, _) => Int((number != Int(0) && number != Float(0.0)).into()),
            (Single, Int(x)) => Float((x as f32).into()),
            (Single, Float(x)) => Float((x as f32).into()),
            (Double, Int(x)) => Float(x as f64),
            (Double, Float(_)) => number,
            (_, Int(x)) => Int(x.wrapping_sub(least).rem_euclid(1 << self.width()) + least),
            (_, Float(x)) => Int((x as i128).clamp(least, greatest)),
        }
    }

    pub fn apply(self, op: &str, a: Number, b: Number) -> Number {
        self.convert(match (a, b) {
            (Int(x), Int(y)) => Int(integer_op(op, x, y, self.width())),
            (Float(x), Float(y)) => Float(float_op(op, x, y)),
            _ => panic!("{op} takes operands of one type"),
        })
    }

    fn bytes(self) -> usize {
        self.width().div_ceil(8) as usize
    }

    fn encode(self, number: Number) -> Vec<u8> {
        match number {
            Int(x) => x.to_le_bytes()[..self.bytes()].to_vec(),
            Float(x) if self == Single => (x as f32).to_le_bytes().to_vec(),
            Float(x) => x.to_le_bytes().to_vec(),
        }
    }

    pub fn decode(self, data: &[u8]) -> Vec<Number> {
        let number = |bytes: &[u8]| match self {
            Single => Float(f32::from_le_bytes(bytes.try_into().unwrap()).into()),
            Double => Float(f64::from_le_bytes(bytes.try_into().unwrap())),
            Bool => Int(bytes[0].into()),
            _ => self.convert(Int(bytes.iter().rev().fold(0, |high, &byte| high << 8 | i128::from(byte)))),
        };
        data.chunks(self.bytes()).map(number).collect()
    }
}

fn integer_op(op: &str, x: i128, y: i128, width: u32) -> i128 {
    let amount = y.rem_euclid(1 << width).min(width.into()) as u32;
    match op {
        "add" => x + y,
        "subtract" => x - y,
        "multiply" => x.wrapping_mul(y),
        "divide" => x.checked_div(y).unwrap_or(-1),
        "remainder" => x.checked_rem(y).unwrap_or(x),
        "maximum" => x.max(y),
        "minimum" => x.min(y),
        "and" => x & y,
        "or" => x | y,
        "xor" => x ^ y,
        "shift_left" => x << amount,
        "shift_right_logical" => x.rem_euclid(1 << width) >> amount,
        "shift_right_arithmetic" => (x << (128 - width) >> (128 - width)) >> amount,
        _ => panic!("no integer op is called {op}"),
    }
}

fn float_op(op: &str, x: f64, y: f64) -> f64 {
    match op {
        "add" => x + y,
        "subtract" => x - y,
        "multiply" => x * y,
        "divide" => x / y,
        "remainder" => x % y,
        _ if x.is_nan() || y.is_nan() => f64::NAN,
        "maximum" => std::cmp::max_by(x, y, f64::total_cmp),
        "minimum" => std::cmp::min_by(x, y, f64::total_cmp),
        _ => panic!("no float op is called {op}"),
    }
}

#[derive(Clone)]
pub struct Tensor {
    pub element: Element,
    pub shape: Vec<usize>,
    pub data: Vec<Number>,
}

/// Every position, in row-major order.
pub fn positions(shape: &[usize]) -> Vec<Vec<usize>> {
    shape.iter().fold(vec![Vec::new()], |outer, &size| {
        outer.iter().flat_map(|start| (0..size).map(move |index| [&start[..], &[index]].concat())).collect()
    })
}

impl Tensor {
    pub fn new(element: Element, shape: &[usize], mut at: impl FnMut(&[usize]) -> Number) -> Self {
        let data = positions(shape).iter().map(|position| at(position)).collect();
        Self { element, shape: shape.to_vec(), data }
    }

    pub fn at(&self, position: &[usize]) -> Number {
        self.data[position.iter().zip(&self.shape).fold(0, |outer, (index, size)| outer * size + index)]
    }

    pub fn npy(&self) -> Vec<u8> {
        let kind = match self.element {
            Bool => "|b",
            Signed(8) => "|i",
            Unsigned(8) => "|u",
            Signed(_) => "<i",
            Unsigned(_) => "<u",
            Single | Double => "<f",
        };
        let data: Vec<_> = self.data.iter().flat_map(|&number| self.element.encode(number)).collect();
        npy(&format!("{kind}{}", self.element.bytes()), &self.shape, &data)
    }
}
