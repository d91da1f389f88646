//! The ops of arith and math that take or give floats, as IEEE 754 defines them.

use super::{Denotation, Meaning, functions, integers::resized};
use crate::script::{Number, any, bits, format_of};
use downhaul_dsl::cases::{Attribute, Element};

pub(super) const OPS: &str = "addf subf mulf divf negf maximumf minimumf maxnumf minnumf cmpf extf truncf sitofp uitofp fptosi fptoui \
    absf copysign fma sqrt rsqrt ceil floor round roundeven trunc isnan isinf isfinite isnormal clampf sincos";

/// A predicate of arith.cmpf.
pub(super) fn comparison(predicate: &str, a: &str, b: &str) -> Option<String> {
    let unordered = format!("(or (fp.isNaN {a}) (fp.isNaN {b}))");
    let ordered = match predicate.get(1..)? {
        _ if matches!(predicate, "true" | "false") => return Some(predicate.to_owned()),
        "rd" => return Some(format!("(not {unordered})")),
        "no" => return Some(unordered),
        "ne" => format!("(or (fp.lt {a} {b}) (fp.gt {a} {b}))"),
        relation @ ("le" | "ge") => format!("(fp.{relation}q {a} {b})"),
        relation => format!("(fp.{relation} {a} {b})"),
    };
    Some(if predicate.starts_with('u') { any([ordered, unordered]) } else { ordered })
}

impl Meaning<'_> {
    pub(super) fn float_op(&mut self, name: &str, operands: &[Number], to: Element) -> Denotation {
        // The sign of a zero operand shows in these ops' results even where those are not zero.
        let shows_sign = ["divf", "copysign", "rsqrt", "atan2", "powf", "fpowi"].contains(&name);
        let either = |(index, operand): (usize, &Number)| {
            if shows_sign {
                self.with_either_zero(operand, &format!("{name} {index}"))
            } else {
                operand.clone()
            }
        };
        let mut operands: Vec<_> = operands.iter().enumerate().map(either).collect();
        if ["addf", "mulf"].contains(&name) {
            operands.sort_by(|a, b| a.float.cmp(&b.float));
        }
        let floats = operands.iter().map(|operand| operand.float.as_str()).collect::<Vec<_>>().join(" ");
        let float = match (name, &operands[..]) {
            ("addf" | "subf" | "mulf" | "divf", [x, y]) => {
                return Some(self.script.arithmetic(name.trim_end_matches('f'), x, y));
            }
            ("fma" | "sqrt", _) => format!("(fp.{name} RNE {floats})"),
            ("ceil" | "floor" | "trunc" | "round" | "roundeven", _) => {
                let modes = [
                    ("ceil", "RTP"),
                    ("floor", "RTN"),
                    ("trunc", "RTZ"),
                    ("round", "RNA"),
                    ("roundeven", "RNE"),
                ];
                let (mode, x) =
                    (modes.into_iter().find(|mode| mode.0 == name)?.1, self.roundable(&operands[0]));
                let whole =
                    self.script.of_float(x.element, format!("(fp.roundToIntegral {mode} {})", x.float));
                return Some(self.converted(&whole, to));
            }
            ("extf" | "truncf", _) => format!("((_ to_fp {}) {} {floats})", format_of(to), self.rounding()?),
            ("sitofp" | "uitofp", [x]) => format!(
                "((_ to_fp {}) RNE {})",
                format_of(to),
                resized(x, x.element.width + 2, name == "sitofp")
            ),
            ("fptosi" | "fptoui", [x]) => {
                let (integer, too_small, too_large) = self.truncated(x, to, name == "fptosi");
                self.poison.extend([too_small, too_large, format!("(fp.isNaN {floats})")]);
                return Some(integer);
            }
            ("negf", [x]) => return Some(self.with_sign(x, "bvxor")),
            ("absf" | "copysign", [x, sign @ ..]) => {
                let top = 1 << (to.width - 1);
                let sign = sign.first().map_or(bits(0, to.width), |sign| {
                    format!("(bvand {} {})", sign.bits, bits(top, to.width))
                });
                return Some(
                    self.script
                        .of_bits(to, format!("(bvor (bvand {} {}) {sign})", x.bits, bits(top - 1, to.width))),
                );
            }
            ("maximumf" | "minimumf" | "maxnumf" | "minnumf", [x, y]) => {
                return Some(self.extreme(
                    name.starts_with("max"),
                    name.ends_with("numf"),
                    name.ends_with("numf"),
                    x,
                    y,
                ));
            }
            ("clampf", [x, low, high]) => {
                self.poison.push(format!("(fp.gt {} {})", low.float, high.float));
                let capped = self.extreme(false, false, false, x, high);
                return Some(self.extreme(true, false, false, &capped, low));
            }
            ("cmpf", [x, y]) => return self.truth(&comparison(self.text("predicate")?, &x.float, &y.float)?),
            ("isnan" | "isinf" | "isfinite" | "isnormal", _) => {
                let [nan, infinite, normal] =
                    ["NaN", "Infinite", "Normal"].map(|test| format!("(fp.is{test} {floats})"));
                return self.truth(&match name {
                    "isnan" => nan,
                    "isinf" => infinite,
                    "isnormal" => normal,
                    _ => format!("(not (or {nan} {infinite}))"),
                });
            }
            ("sincos", _) => return self.float_op(["sin", "cos"][self.op.result], &operands, to),
            _ if name == "rsqrt" || functions::is_uninterpreted(name) => {
                return self.in_single_precision(name, &operands, to);
            }
            _ => return None,
        };
        Some(self.script.of_float(to, float))
    }

    fn rounding(&self) -> Option<&'static str> {
        let modes = [
            ("to_nearest_even", "RNE"),
            ("downward", "RTN"),
            ("upward", "RTP"),
            ("toward_zero", "RTZ"),
            ("to_nearest_away", "RNA"),
        ];
        match self.attribute("roundingmode") {
            None => Some("RNE"),
            Some(Attribute::Text(name)) => modes.into_iter().find(|mode| mode.0 == name).map(|mode| mode.1),
            Some(_) => None,
        }
    }

    pub(super) fn converted(&mut self, x: &Number, to: Element) -> Number {
        if x.element == to {
            x.clone()
        } else {
            self.script.of_float(to, format!("((_ to_fp {}) RNE {})", format_of(to), x.float))
        }
    }

    /// The same number in a type that z3 can round to an integer: it cannot do that with bf16's few bits of precision.
    fn roundable(&mut self, x: &Number) -> Number {
        self.converted(x, Element::named("f32").filter(|_| x.element.name == "bf16").unwrap_or(x.element))
    }

    /// The ops that IEEE 754 does not define exactly are computed in f32 for f16 and bf16.
    fn in_single_precision(&mut self, name: &str, operands: &[Number], to: Element) -> Denotation {
        let wide = if to.width < 32 { Element::named("f32")? } else { to };
        let operands: Vec<_> = operands
            .iter()
            .map(|operand| if operand.is_float() { self.converted(operand, wide) } else { operand.clone() })
            .collect();
        let result = if name == "rsqrt" {
            let (one, root) = (
                self.script.real(wide, 1.0),
                self.script.of_float(wide, format!("(fp.sqrt RNE {})", operands[0].float)),
            );
            self.script.of_float(wide, format!("(fp.div RNE {} {})", one.float, root.float))
        } else {
            self.script.apply(name, &operands, wide)
        };
        Some(self.converted(&result, to))
    }

    /// Combines the bits with that of the sign.
    pub(super) fn with_sign(&mut self, x: &Number, operator: &str) -> Number {
        let width = x.element.width;
        self.script.of_bits(x.element, format!("({operator} {} {})", x.bits, bits(1 << (width - 1), width)))
    }

    pub(super) fn extreme(
        &mut self,
        is_max: bool,
        skips_nan: bool,
        either_zero: bool,
        x: &Number,
        y: &Number,
    ) -> Number {
        let (a, b) = (&x.float, &y.float);
        let on_a_tie = match either_zero {
            true => self.either(&format!("tie {is_max} {a} {b}")),
            false => format!("(fp.is{} {a})", if is_max { "Positive" } else { "Negative" }),
        };
        let wins = format!("(fp.{} {a} {b})", if is_max { "gt" } else { "lt" });
        let mut result = self.script.select(
            &format!(
                "(or (fp.isNaN {}) {wins} (and (fp.eq {a} {b}) {on_a_tie}))",
                if skips_nan { b } else { a }
            ),
            x,
            y,
        );
        result.poison = "false".to_owned();
        result
    }

    /// The float without its fraction, as an integer, and whether it is below and whether it is above the type's range.
    pub(super) fn truncated(&mut self, x: &Number, to: Element, signed: bool) -> (Number, String, String) {
        // f16 cannot hold the limits, and z3 cannot round bf16.
        let wide =
            self.converted(x, Element::named("f32").filter(|_| x.element.width == 16).unwrap_or(x.element));
        let limit = f64::from(to.width - u32::from(signed)).exp2();
        let [low, high] = [if signed { -limit } else { 0.0 }, limit]
            .map(|bound| self.script.real(wide.element, bound).float);
        let whole = format!("(fp.roundToIntegral RTZ {})", wide.float);
        let (too_small, too_large) = (
            self.script.truth(format!("(fp.lt {whole} {low})")),
            self.script.truth(format!("(fp.geq {whole} {high})")),
        );
        // One more bit than needed, so that one conversion serves signed and unsigned alike.
        let integer =
            format!("((_ extract {} 0) ((_ fp.to_sbv {}) RTZ {}))", to.width - 1, to.width + 1, wide.float);
        let integer = format!(
            "(ite (or {too_small} {too_large} (fp.isNaN {})) {} {integer})",
            wide.float,
            bits(0, to.width)
        );
        (self.script.of_bits(to, integer), too_small, too_large)
    }

    /// As `truncated`, where what is out of range gives the nearest integer of the type, and NaN gives 0.
    pub(super) fn saturated(&mut self, x: &Number, to: Element, signed: bool) -> Number {
        let (integer, too_small, too_large) = self.truncated(x, to, signed);
        let least = if signed { 1 << (to.width - 1) } else { 0 };
        self.script.of_bits(
            to,
            format!(
                "(ite {too_small} {} (ite {too_large} {} {}))",
                bits(least, to.width),
                bits(i128::wrapping_sub(least, 1), to.width),
                integer.bits
            ),
        )
    }
}
