//! Finds the arithmetic that can overflow or divide by zero.

use crate::typed::{Const, Expr, Function, Kind, Variable};

const CHECKED: [(&str, &str); 7] = [
    ("+", "checked_add"),
    ("-", "checked_sub"),
    ("*", "checked_mul"),
    ("/", "checked_div"),
    ("%", "checked_rem"),
    ("<<", "checked_shl"),
    (">>", "checked_shr"),
];

/// The method of `i64` that computes the expression, if that is arithmetic on integers.
pub(super) fn checked_method(expr: &Expr, variables: &[Variable]) -> Option<&'static str> {
    let Expr::Call(Function::Operator(operator), operands) = expr else { return None };
    let (_, method) = CHECKED.into_iter().find(|(known, _)| known == operator)?;
    (!operands.iter().any(|operand| is_float(operand, variables))).then_some(method)
}

/// Whether some options can leave a setting without a value.
pub(super) fn can_fail(setting: &Expr) -> bool {
    setting.any(|part| checked_method(part, &[]).is_some())
}

fn holds_float(kind: &Kind) -> bool {
    match kind.item() {
        Kind::Function(signature) => signature.results.iter().any(holds_float),
        other => *other == Kind::Float,
    }
}

fn is_float(expr: &Expr, variables: &[Variable]) -> bool {
    match expr {
        Expr::Const(value) => matches!(value, Const::Float(_)),
        Expr::Var(var) => holds_float(&variables[var.0].kind),
        Expr::Call(Function::Decode(kind) | Function::Option(_, kind), _) => holds_float(kind),
        Expr::Call(Function::Helper(helper), _) => holds_float(&helper.result),
        Expr::Call(Function::Method(method), _) => method.kinds().last().is_some_and(holds_float),
        Expr::Call(Function::IfElse, operands) => is_float(&operands[1], variables),
        Expr::Call(Function::Call(callee), _) => callee.signature.results.iter().any(holds_float),
        Expr::Call(Function::Length | Function::Position, _) => false,
        // Some of the items may be empty lists.
        Expr::Call(Function::List | Function::Concat, items) => {
            items.iter().any(|item| is_float(item, variables))
        }
        Expr::Call(_, operands) => operands.first().is_some_and(|first| is_float(first, variables)),
    }
}
