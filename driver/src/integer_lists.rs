//! A list of integers in the encoding that its place needs. An absent attribute stays absent.

use crate::{Attr, Ir, Mismatch, Outcome, Type, ensure};

impl<'r> Ir<'r> {
    /// The length of two lists that stand side by side.
    #[doc(hidden)]
    pub fn same_length(&self, first: i64, second: i64) -> Outcome<i64> {
        ensure(first == second, "the lists differ in length").map(|()| first)
    }

    /// As `array<i64: …>`.
    #[doc(hidden)]
    pub fn as_i64_array(&self, list: Attr<'r>) -> Outcome<Attr<'r>> {
        if !list.is_present() || list.is_i64_array() { Ok(list) } else { Ok(self.i64_array(&list.ints()?)) }
    }

    /// As `array<i32: …>`.
    #[doc(hidden)]
    pub fn as_i32_array(&self, list: Attr<'r>) -> Outcome<Attr<'r>> {
        if list.is_present() { self.i32_array(&list.ints()?) } else { Ok(list) }
    }

    /// As `[…]`.
    #[doc(hidden)]
    pub fn as_i64_list(&self, list: Attr<'r>) -> Outcome<Attr<'r>> {
        if list.is_present() { self.i64_list(&list.ints()?) } else { Ok(list) }
    }

    /// As `dense<…>` of i64. Elements keep their shape.
    #[doc(hidden)]
    pub fn as_i64_tensor(&self, list: Attr<'r>) -> Outcome<Attr<'r>> {
        let wide = self.int_type(64)?;
        match list.ty() {
            _ if !list.is_present() => Ok(list),
            Some(ty) if ty.is_tensor() && ty.elem() == wide => Ok(list),
            Some(ty) if !ty.is_scalar() => self.integer_elements(&list.ints()?, wide.tensor(&ty.shape()?)?),
            _ => Ok(self.i64_tensor(&list.ints()?)),
        }
    }

    /// The numbers, in row-major order, as the elements of a tensor or vector of this type.
    #[doc(hidden)]
    pub fn integer_elements(&self, numbers: &[i64], ty: Type<'r>) -> Outcome<Attr<'r>> {
        ensure(ty.count()? == numbers.len() as i64, "the type has another number of elements")?;
        let elements =
            numbers.iter().map(|&number| self.literal(number, ty.elem())).collect::<Outcome<Vec<_>>>()?;
        // A literal may wrap, as 200 does in an i8. A size or an offset must not.
        let is_kept = |(element, &number): (&Attr, &i64)| {
            element.as_int().is_none_or(|read| read == number) && !(number < 0 && ty.is_unsigned())
        };
        ensure(elements.iter().zip(numbers).all(is_kept), "a number does not fit the element type")?;
        Attr::dense(ty, &elements).ok_or(Mismatch::new("the type has no dense constants"))
    }
}
