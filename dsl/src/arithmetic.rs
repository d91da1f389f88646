//! The operators on numbers that are known.

use std::cmp::Ordering;

/// `None` on overflow or division by zero, and for an operator that gives no number.
pub(crate) fn on_ints(operator: &str, a: i128, b: i128) -> Option<i128> {
    match operator {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        "%" => a.checked_rem(b),
        _ if is_bitwise(operator) => on_bits(operator, bit_pattern(a)?, bit_pattern(b)?).map(i128::from),
        _ => None,
    }
}

/// Whether the operator takes integers as patterns of 64 bits.
pub(crate) fn is_bitwise(operator: &str) -> bool {
    matches!(operator, "&" | "|" | "^" | "<<" | ">>")
}

/// The signed number with the same 64 bits.
pub(crate) fn bit_pattern(number: i128) -> Option<i64> {
    i64::try_from(number).ok().or_else(|| u64::try_from(number).ok().map(u64::cast_signed))
}

fn on_bits(operator: &str, a: i64, b: i64) -> Option<i64> {
    match operator {
        "&" => Some(a & b),
        "|" => Some(a | b),
        "^" => Some(a ^ b),
        "<<" => a.checked_shl(b.try_into().ok()?),
        _ => a.checked_shr(b.try_into().ok()?),
    }
}

/// `None` for an operator that gives no number.
pub(crate) fn on_floats(operator: &str, a: f64, b: f64) -> Option<f64> {
    Some(match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "%" => a % b,
        _ => return None,
    })
}

/// Whether two numbers that stand in this order satisfy the comparison.
pub fn satisfies(comparison: &str, order: Ordering) -> bool {
    match order {
        Ordering::Less => matches!(comparison, "<" | "<=" | "!="),
        Ordering::Equal => matches!(comparison, "==" | "<=" | ">="),
        Ordering::Greater => matches!(comparison, ">" | ">=" | "!="),
    }
}
