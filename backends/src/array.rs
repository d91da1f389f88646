//! The data that a program takes and gives.

use downhaul_driver::Type;
use std::fmt;

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// i1, as one byte.
    Bool,
    /// A signed or signless integer of this many bytes.
    Int(usize),
    /// An unsigned integer of this many bytes.
    Unsigned(usize),
    /// An IEEE float of this many bytes.
    Float(usize),
    /// bf16.
    BFloat,
    /// Two floats, of this many bytes together.
    Complex(usize),
}

impl Element {
    /// The elements of a type, if an array can hold them. An index is an i64.
    pub(crate) fn of(ty: Type) -> Option<Self> {
        let width = ty.width().ok().filter(|_| ty.is_usual())?;
        let size = usize::try_from(width).ok()? / 8;
        Some(match width {
            1 => Self::Bool,
            _ if ty.is_bf16() => Self::BFloat,
            _ if ty.is_float() => Self::Float(size),
            _ if ty.is_complex() => Self::Complex(size),
            _ if ty.is_unsigned() => Self::Unsigned(size),
            _ => Self::Int(size),
        })
    }

    /// The bytes in one element.
    pub fn size(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::BFloat => 2,
            Self::Int(size) | Self::Unsigned(size) | Self::Float(size) | Self::Complex(size) => size,
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let bits = 8 * self.size();
        match self {
            Self::Bool => write!(out, "i1"),
            Self::Int(_) => write!(out, "i{bits}"),
            Self::Unsigned(_) => write!(out, "ui{bits}"),
            Self::Float(_) => write!(out, "f{bits}"),
            Self::BFloat => write!(out, "bf16"),
            Self::Complex(_) => write!(out, "complex<f{}>", bits / 2),
        }
    }
}

/// Elements in row-major order and the host's byte order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// The type of each element.
    pub element: Element,
    /// The size of each dimension.
    pub shape: Vec<usize>,
    /// The elements.
    pub bytes: Vec<u8>,
}

impl Array {
    /// Its type, as MLIR writes a tensor's.
    pub fn type_name(&self) -> String {
        let sizes: String = self.shape.iter().map(|size| format!("{size}x")).collect();
        format!("tensor<{sizes}{}>", self.element)
    }

    /// For each dimension, how many elements lie between neighbours.
    pub fn strides(&self) -> Vec<usize> {
        (1..=self.shape.len())
            .map(|inner| self.shape[inner..].iter().fold(1, |all, &size| size.saturating_mul(all)))
            .collect()
    }
}
