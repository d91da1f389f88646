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
        _ => None,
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
