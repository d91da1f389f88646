//! Helpers that compute a number, a constant or a type.

use downhaul::prelude::*;

pub(crate) fn power_of_two(_: &Ir, exponent: i64) -> Outcome<f64> {
    Ok((exponent as f64).exp2())
}

/// Whether this is a float constant, and none of its elements is a zero.
pub(crate) fn has_no_zero(_: &Ir, constant: Attr) -> Outcome<bool> {
    let nonzero = |element: Attr| element.as_float().is_some_and(|value| value != 0.0);
    Ok(match constant.splat() {
        Some(element) => nonzero(element),
        None => constant.items().is_some_and(|mut elements| elements.all(nonzero)),
    })
}

pub(crate) fn is_splat(_: &Ir, constant: Attr) -> Outcome<bool> {
    Ok(constant.splat().is_some())
}

pub(crate) fn resized_splat<'r>(_: &Ir<'r>, constant: Attr<'r>, to: Type<'r>) -> Outcome<Attr<'r>> {
    constant
        .splat()
        .and_then(|element| Attr::filled(to, element))
        .ok_or(Mismatch::new("the constant is no splat"))
}

pub(crate) fn llvm_function_type<'r>(
    ir: &Ir<'r>,
    result: Type<'r>,
    parameters: &[Type<'r>],
) -> Outcome<Type<'r>> {
    let parameters: Vec<_> = parameters.iter().map(Type::to_string).collect();
    ir.parse_type(&format!("!llvm.func<{result} ({})>", parameters.join(", ")))
}
