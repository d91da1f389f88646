//! Literals, and the constants that they become.

use crate::{Attr, Ir, Mismatch, Outcome, Rewriter, Type, Value, ensure};

/// Why arithmetic has no result.
pub const OVERFLOW: &str = "a number overflows or is divided by zero";

/// A number without a type yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    /// An integer. It fits an integer type if it does as signed or as unsigned, and a float type if it is exact.
    Int(i128),
    /// The bits of an f64, which is rounded to the type. It does not fit if it overflows.
    Float(u64),
}

macro_rules! integer_literals {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Literal {
            fn from(value: $ty) -> Self {
                Self::Int(value.into())
            }
        }
    )*};
}
integer_literals!(bool, i32, i64, u64, i128);

impl From<f64> for Literal {
    fn from(value: f64) -> Self {
        Self::Float(value.to_bits())
    }
}

impl<'r> Ir<'r> {
    /// The literal as one element of the scalar type. A complex element is an array of its two parts.
    pub(crate) fn element(&self, literal: Literal, scalar: Type<'r>) -> Option<Attr<'r>> {
        self.literals.get((literal, scalar), || {
            if !scalar.is_complex() {
                return Attr::number(literal, scalar);
            }
            let part = scalar.real().ok()?;
            Some(self.array(&[Attr::number(literal, part)?, Attr::number(Literal::Int(0), part)?]))
        })
    }

    /// The result of checked arithmetic, or a mismatch.
    #[doc(hidden)]
    pub fn fits(&self, number: Option<i64>) -> Outcome<i64> {
        number.ok_or(Mismatch::new(OVERFLOW))
    }

    /// 2 to this power.
    #[doc(hidden)]
    pub fn power_of_two(&self, exponent: i64) -> f64 {
        (exponent as f64).exp2()
    }

    /// The literal as an attribute of this type: a number, or a splat of static shape.
    pub fn literal(&self, literal: impl Into<Literal>, ty: Type<'r>) -> Outcome<Attr<'r>> {
        let literal = literal.into();
        let element =
            self.element(literal, ty.elem()).ok_or(Mismatch::new("a literal does not fit its type"))?;
        if ty.is_scalar() {
            return Ok(element);
        }
        (self.literals.get((literal, ty), || Attr::filled(ty, element)))
            .ok_or(Mismatch::new("the type has no splat constants"))
    }
}

impl Value<'_> {
    /// Whether this is a float constant, and none of its elements is a zero.
    #[doc(hidden)]
    pub fn has_no_zero(self) -> bool {
        let nonzero = |element: Attr| element.as_float().is_some_and(|value| value != 0.0);
        match self.constant().splat() {
            Some(element) => nonzero(element),
            None => self.constant().items().is_some_and(|mut elements| elements.all(nonzero)),
        }
    }
}

impl<'r> Rewriter<'r> {
    /// A constant of this type, built with the op called `constant`. Dynamic sizes are taken from an operand
    /// of the matched op that has the same shape.
    pub fn constant(
        &self,
        constant: &'static str,
        literal: impl Into<Literal>,
        ty: Type<'r>,
    ) -> Outcome<Value<'r>> {
        let like = || self.root().operands().find(|operand| operand.ty().with_elem(ty.elem()) == Ok(ty));
        self.splat(constant, literal.into(), ty, like)
    }

    /// A constant of the type and sizes of `like`, built with the op called `constant`.
    pub fn constant_like(
        &self,
        constant: &'static str,
        literal: impl Into<Literal>,
        like: Value<'r>,
    ) -> Outcome<Value<'r>> {
        self.splat(constant, literal.into(), like.ty(), || Some(like))
    }

    fn splat(
        &self,
        constant: &'static str,
        literal: Literal,
        ty: Type<'r>,
        like: impl FnOnce() -> Option<Value<'r>>,
    ) -> Outcome<Value<'r>> {
        let ty = self.built_type(ty);
        if !ty.is_tensor() || ty.is_static() {
            ensure(
                !(ty.is_scalar() && ty.is_complex()),
                "a complex scalar has no literal; build it from its parts",
            )?;
            let attribute = self.session.constant_attribute(constant)?;
            return self.op(constant).attr(attribute, self.literal(literal, ty)?).result(ty);
        }
        ensure(ty.is_ranked(), "a constant cannot be built for an unranked tensor")?;
        let like = like().ok_or(Mismatch::new("no matched value has the sizes that a constant needs"))?;
        // arith has no unsigned or complex scalars, so those come out of a tensor of the op's own dialect.
        let scalar = if ty.is_unsigned() || ty.is_complex() {
            let single = self.constant(constant, literal, ty.with_shape(&[])?)?;
            self.op("tensor.extract").operands([single]).result(ty.elem())?
        } else {
            self.constant("arith.constant", literal, ty.elem())?
        };
        let mut operands = vec![scalar];
        for (dimension, _) in (0..).zip(ty.shape()?).filter(|&(_, size)| size == Type::DYNAMIC) {
            operands.push(self.dim(like, dimension)?);
        }
        self.op("tensor.splat").operands(operands).result(ty)
    }

    /// The size of one dimension of a tensor, as an index.
    pub fn dim(&self, tensor: Value<'r>, dimension: i64) -> Outcome<Value<'r>> {
        let index = self.ty("index")?;
        match crate::at(&tensor.ty().shape()?, dimension)? {
            Type::DYNAMIC => {
                let dimension = self.constant("arith.constant", dimension, index)?;
                self.op("tensor.dim").operands([tensor, dimension]).result(index)
            }
            size => self.constant("arith.constant", size, index),
        }
    }
}
