//! The functions that the solver leaves uninterpreted, and their values for checking a counterexample.

type Function = fn(f64, f64) -> f64;

/// By their mnemonics in math and arith, and by those in CHLO for the ones that math lacks.
const FUNCTIONS: [(&str, Option<Function>); 33] = [
    ("acos", Some(|x, _| x.acos())),
    ("acosh", Some(|x, _| libm::acosh(x))),
    ("asin", Some(|x, _| x.asin())),
    ("asinh", Some(|x, _| libm::asinh(x))),
    ("atan", Some(|x, _| x.atan())),
    ("atan2", Some(f64::atan2)),
    ("atanh", Some(|x, _| libm::atanh(x))),
    ("cbrt", Some(|x, _| x.cbrt())),
    ("cos", Some(|x, _| x.cos())),
    ("cosh", Some(|x, _| x.cosh())),
    ("erf", Some(|x, _| libm::erf(x))),
    ("erfc", Some(|x, _| libm::erfc(x))),
    ("exp", Some(|x, _| x.exp())),
    ("exp2", Some(|x, _| x.exp2())),
    ("expm1", Some(|x, _| x.exp_m1())),
    ("lgamma", Some(|x, _| libm::lgamma(x))),
    ("log", Some(|x, _| x.ln())),
    ("log10", Some(|x, _| x.log10())),
    ("log1p", Some(|x, _| x.ln_1p())),
    ("log2", Some(|x, _| x.log2())),
    ("logistic", Some(|x, _| 1.0 / (1.0 + (-x).exp()))),
    ("powf", Some(f64::powf)),
    ("remf", Some(|x, y| x % y)),
    ("sin", Some(|x, _| x.sin())),
    ("sinh", Some(|x, _| x.sinh())),
    ("tan", Some(|x, _| x.tan())),
    ("tanh", Some(|x, _| x.tanh())),
    ("bessel_i1e", None),
    ("digamma", None),
    ("erf_inv", None),
    ("fpowi", None),
    ("polygamma", None),
    ("zeta", None),
];

pub(crate) fn is_uninterpreted(name: &str) -> bool {
    FUNCTIONS.iter().any(|(known, _)| *known == name)
}

fn function(name: &str) -> Option<Function> {
    FUNCTIONS.iter().find(|(known, _)| *known == name)?.1
}

pub(crate) fn has_values(name: &str) -> bool {
    function(name).is_some()
}

/// NaN for a function that has no values here.
pub(crate) fn value(name: &str, arguments: &[f64]) -> f64 {
    function(name).map_or(f64::NAN, |function| function(arguments[0], arguments[arguments.len() - 1]))
}
