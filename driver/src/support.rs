//! What generated code needs besides the prelude. It is kept apart, so that its names never meet those of users.

pub use crate::{
    __op_form as op_form, __rule_rows as rule_rows, __table as table, ffi::AffineExpr, prelude::*,
};
use crate::{Literal, OpBuilder};
pub use downhaul_schema::tables;
// The prelude of edition 2018 lacks these.
pub use std::{convert::TryFrom as _, iter::FromIterator as _};

/// How many items `range` and `repeat` may give while a rule runs.
const MAX_LIST_LENGTH: i64 = 1 << 20;

/// Fails a match rather than let it make a list of any length.
pub fn list_length(length: i64) -> Outcome<i64> {
    match length {
        ..=MAX_LIST_LENGTH => Ok(length),
        _ => Err(Mismatch::new(format!("a list would have more than {MAX_LIST_LENGTH} items"))),
    }
}

#[inline]
pub fn try_map<T, U>(
    items: impl IntoIterator<Item = T>,
    mut each: impl FnMut(T) -> Outcome<U>,
) -> Outcome<Vec<U>> {
    let items = items.into_iter();
    let mut mapped = Vec::with_capacity(items.size_hint().0);
    for item in items {
        mapped.push(each(item)?);
    }
    Ok(mapped)
}

#[inline]
pub fn try_filter<T: Copy>(
    items: impl IntoIterator<Item = T>,
    mut passes: impl FnMut(T) -> Outcome<bool>,
) -> Outcome<Vec<T>> {
    let mut kept = Vec::new();
    for item in items {
        kept.extend(passes(item)?.then_some(item));
    }
    Ok(kept)
}

pub fn all_hold(conditions: &[bool]) -> bool {
    !conditions.contains(&false)
}

/// The integers from 0 to below `end`.
pub fn range_to(end: i64) -> Vec<i64> {
    (0..end).collect()
}

pub fn repeated<T: Clone>(item: T, count: i64) -> Vec<T> {
    vec![item; usize::try_from(count).unwrap_or(0)]
}

/// Where the list first has the item.
pub fn index_of<T: PartialEq>(list: &[T], item: T) -> Outcome<i64> {
    let index = list.iter().position(|other| *other == item);
    ensure(index.is_some(), "the list lacks the item").map(|()| index.unwrap_or_default() as i64)
}

impl<'r> Ir<'r> {
    /// A copy that lives as long as the IR.
    #[doc(hidden)]
    pub fn intern(&self, text: &str) -> &'r str {
        self.context.name(text).as_str()
    }

    #[doc(hidden)]
    pub fn intern_all(&self, texts: &[impl AsRef<str>]) -> Vec<&'r str> {
        texts.iter().map(|text| self.intern(text.as_ref())).collect()
    }
}

impl<'r> Rewriter<'r> {
    /// Builds an op that has one result and no attributes.
    #[doc(hidden)]
    pub fn build(&self, name: &'static str, operands: &[Value<'r>], ty: Type<'r>) -> Outcome<Value<'r>> {
        self.op(name).build(operands, ty)
    }

    /// The same, where the result has the type of the first operand.
    #[doc(hidden)]
    pub fn build_like(&self, name: &'static str, operands: &[Value<'r>]) -> Outcome<Value<'r>> {
        let first = operands.first().ok_or(Mismatch::new("the op has no operand to take its type from"))?;
        self.build(name, operands, first.ty())
    }

    /// The same, where the result is an `index`.
    #[doc(hidden)]
    pub fn build_index(&self, name: &'static str, operands: &[Value<'r>]) -> Outcome<Value<'r>> {
        self.build(name, operands, self.ty("index")?)
    }

    /// An `arith.constant` of the type and sizes of `like`.
    #[doc(hidden)]
    pub fn number_like(&self, value: impl Into<Literal>, like: Value<'r>) -> Outcome<Value<'r>> {
        self.constant_like("arith.constant", value, like)
    }

    /// An `arith.constant` of type `index`.
    #[doc(hidden)]
    pub fn index_constant(&self, value: impl Into<Literal>) -> Outcome<Value<'r>> {
        self.constant("arith.constant", value, self.ty("index")?)
    }

    /// As [`Rewriter::producer`], or a mismatch for this reason.
    #[doc(hidden)]
    pub fn produced_by(
        &self,
        value: Value<'r>,
        name: &'static str,
        result: usize,
        reason: &'static str,
    ) -> Outcome<Op<'r>> {
        self.producer(value, name, result).ok_or(Mismatch::new(reason))
    }
}

impl<'r> OpBuilder<'_, 'r> {
    /// Builds the op with these operands and one result.
    #[doc(hidden)]
    pub fn build(self, operands: &[Value<'r>], ty: Type<'r>) -> Outcome<Value<'r>> {
        self.operands(operands).result(ty)
    }
}

/// A constant of a dialect's tables, in whose value all of their names are in scope.
#[doc(hidden)]
#[macro_export]
macro_rules! __table {
    ($name:ident: $ty:ident = $value:expr) => {
        const $name: &$crate::support::tables::$ty = {
            use $crate::support::tables::*;
            &$value
        };
    };
}

/// An op without its name, from the parts that it has.
#[doc(hidden)]
#[macro_export]
macro_rules! __op_form {
    ($verify:expr; $($part:ident: $value:expr,)*) => {{
        #[allow(unused_imports)]
        use $crate::support::tables::*;
        #[allow(clippy::needless_update)]
        let form = OpForm { $($part: $value,)* ..OpForm::EMPTY };
        $crate::dialect::OpDeclaration { name: "", form, verify: $verify }
    }};
}

/// The structs of rules that one `foreach` makes. The first line names their function and completes each one's `Rule`. A row
/// gives the struct, the op that it rewrites, what its match needs, and the function's arguments after the fields.
#[doc(hidden)]
#[macro_export]
macro_rules! __rule_rows {
    (
        $function:ident, |$rule:ident| $complete:expr;
        $(
            $(#[$doc:meta])*
            pub struct $name:ident $({ $($field:ident: $ty:ty),* })?: $root:literal $([$($needs:tt)*])?
                => ($($argument:expr),*);
        )*
    ) => {$(
        $crate::__rule_rows!(@struct $(#[$doc])* $name $({ $($field: $ty),* })?);

        impl $crate::Pattern for $name {
            fn rule(&self) -> $crate::Rule {
                let $rule = $crate::Rule::new(::core::stringify!($name), $root) $($($needs)*)?;
                $complete
            }

            fn rewrite<'r>(&self, op: $crate::Op<'r>, rw: &$crate::Rewriter<'r>) -> $crate::Outcome<$crate::Replaced> {
                self::$function(op, rw $($(, ::core::clone::Clone::clone(&self.$field))*)? $(, $argument)*)
            }
        }
    )*};
    (@struct $(#[$doc:meta])* $name:ident) => { $(#[$doc])* pub struct $name; };
    (@struct $(#[$doc:meta])* $name:ident $fields:tt) => { $(#[$doc])* pub struct $name $fields };
}
