//! Which ops are exported, and what HLO calls them.

/// The elementwise ops of StableHLO and MHLO whose opcode is their name, with `-` for `_`.
const SAME_NAME: &str = "abs acos acosh add and asin asinh atan2 atanh bitcast_convert cbrt ceil clamp compare \
    complex convert copy cosh cosine count_leading_zeros divide erf exponential exponential_minus_one floor imag \
    is_finite log log_plus_one logistic maximum minimum multiply negate not or popcnt power real \
    reduce_precision remainder round_nearest_afz round_nearest_even rsqrt select shift_left \
    shift_right_arithmetic shift_right_logical sign sine sinh sqrt subtract tan tanh xor";

/// The name of a StableHLO or MHLO op without its dialect.
pub(super) fn mnemonic(op: &str) -> Option<&str> {
    op.strip_prefix("stablehlo.").or_else(|| op.strip_prefix("mhlo."))
}

/// The opcode of an elementwise op. HLO has no arithmetic on booleans, where it means `or` and `and`.
pub(super) fn elementwise(mnemonic: &str, on_booleans: bool) -> Option<String> {
    match mnemonic {
        "add" | "maximum" if on_booleans => Some("or".to_owned()),
        "multiply" | "minimum" if on_booleans => Some("and".to_owned()),
        _ => SAME_NAME.split(' ').any(|known| known == mnemonic).then(|| mnemonic.replace('_', "-")),
    }
}

/// Whether the op is an instruction, or decomposes into some.
pub(super) fn is_exported(op: &str) -> bool {
    match mnemonic(op) {
        Some("constant" | "broadcast" | "broadcast_in_dim") => true,
        Some(other) => elementwise(other, false).is_some(),
        None => op.strip_prefix("chlo.").is_some_and(|name| !["top_k", "ragged_dot"].contains(&name)),
    }
}
