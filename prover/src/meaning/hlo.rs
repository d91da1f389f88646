//! The elementwise ops of StableHLO, MHLO and CHLO. Where the specification leaves a result open, it is XLA's.

use super::{Denotation, Meaning, floats, functions, integers};
use crate::script::{Number, bits};
use downhaul_dsl::cases::Element;

/// Each op, and its counterparts in arith or math on floats, signed integers, unsigned integers and booleans.
const COUNTERPARTS: [(&str, [&str; 4]); 25] = [
    ("add", ["addf", "addi", "addi", "ori"]),
    ("subtract", ["subf", "subi", "subi", ""]),
    ("multiply", ["mulf", "muli", "muli", "andi"]),
    ("divide", ["divf", "", "", ""]),
    ("remainder", ["remf", "", "", ""]),
    ("power", ["powf", "", "", ""]),
    ("maximum", ["maximumf", "maxsi", "maxui", "ori"]),
    ("minimum", ["minimumf", "minsi", "minui", "andi"]),
    ("and", ["", "andi", "andi", "andi"]),
    ("or", ["", "ori", "ori", "ori"]),
    ("xor", ["", "xori", "xori", "xori"]),
    ("abs", ["absf", "absi", "", ""]),
    ("negate", ["negf", "", "", ""]),
    ("popcnt", ["", "ctpop", "ctpop", ""]),
    ("count_leading_zeros", ["", "ctlz", "ctlz", ""]),
    ("bitcast_convert", ["bitcast"; 4]),
    ("round_nearest_afz", ["round", "", "", ""]),
    ("round_nearest_even", ["roundeven", "", "", ""]),
    ("is_finite", ["isfinite", "", "", ""]),
    ("is_inf", ["isinf", "", "", ""]),
    ("exponential", ["exp", "", "", ""]),
    ("exponential_minus_one", ["expm1", "", "", ""]),
    ("log_plus_one", ["log1p", "", "", ""]),
    ("sine", ["sin", "", "", ""]),
    ("cosine", ["cos", "", "", ""]),
];
const SAME_NAME: [&str; 5] = ["ceil", "floor", "sqrt", "rsqrt", "select"];
const OTHERS: &str = "not sign complex real imag conj copy square clamp compare convert shift_left shift_right_logical \
    shift_right_arithmetic is_pos_inf is_neg_inf next_after constant_like mulhi reduce_precision";

/// CHLO's broadcasting ops do to each element what the plain ones do.
pub(super) fn plain(name: &str) -> &str {
    name.strip_prefix("broadcast_").unwrap_or(name)
}

pub(super) fn has_meaning(name: &str) -> bool {
    let name = plain(name);
    let counterparts = COUNTERPARTS.iter().map(|(known, _)| *known);
    functions::is_uninterpreted(name)
        || counterparts.chain(SAME_NAME).chain(OTHERS.split_whitespace()).any(|known| known == name)
}

impl Meaning<'_> {
    pub(super) fn hlo(&mut self, name: &str, operands: &[Number]) -> Denotation {
        let (name, x, to) = (plain(name), operands.first()?, self.element);
        let kind = if x.is_float() {
            0
        } else if x.element.is_signed() {
            1
        } else {
            2 + usize::from(x.element.width == 1)
        };
        let counterpart = COUNTERPARTS
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, all)| all[kind])
            .filter(|found| !found.is_empty());
        if let Some(name) =
            counterpart.or((SAME_NAME.contains(&name) || functions::is_uninterpreted(name)).then_some(name))
        {
            return self.scalar(name, operands, to);
        }
        let (a, width, sign) = (&x.bits, x.element.width, if x.element.is_signed() { 's' } else { 'u' });
        let value = match (name, &operands[1..]) {
            ("real" | "conj" | "copy", []) => return Some(x.clone()),
            ("imag", []) => bits(0, width),
            ("square", []) => return self.hlo("multiply", &[x.clone(), x.clone()]),
            ("constant_like", []) => return self.number("value"),
            ("reduce_precision", []) => return self.reduce_precision(x),
            ("not" | "negate", []) => format!("(bv{} {a})", &name[..3]),
            ("sign", []) if x.is_float() => {
                let one = self.script.real(to, 1.0);
                let unit = self.scalar("copysign", &[one, x.clone()], to)?;
                return Some(self.script.select(
                    &format!("(or (fp.isNaN {0}) (fp.isZero {0}))", x.float),
                    x,
                    &unit,
                ));
            }
            ("sign", []) => format!(
                "(ite (bvslt {a} {0}) {1} (ite (= {a} {0}) {0} {2}))",
                bits(0, width),
                bits(-1, width),
                bits(1, width)
            ),
            ("is_pos_inf" | "is_neg_inf", []) => {
                let infinity = self
                    .script
                    .real(x.element, if name == "is_pos_inf" { f64::INFINITY } else { f64::NEG_INFINITY });
                return self.truth(&format!("(= {a} {})", infinity.bits));
            }
            ("convert", []) => return self.convert(x, to),
            ("clamp", [middle, high]) => {
                let raised = self.hlo("maximum", &[middle.clone(), x.clone()])?;
                return self.hlo("minimum", &[raised, high.clone()]);
            }
            ("compare", [y]) => return self.compare(x, y),
            ("next_after", [y]) => return self.next_after(x, y),
            ("power", [y]) => return Some(self.power(x, y, sign == 's')),
            ("divide", [y]) => format!(
                "(ite {} {} {})",
                y.is(0),
                bits(-1, width),
                self.script.divide(&format!("bv{sign}div"), x, y)
            ),
            ("remainder", [y]) => {
                format!("(ite {} {a} {})", y.is(0), self.script.divide(&format!("bv{sign}rem"), x, y))
            }
            ("mulhi", [y]) => {
                let [a, b] = [x, y].map(|factor| integers::resized(factor, 2 * width, sign == 's'));
                format!("((_ extract {} {width}) (bvmul {a} {b}))", 2 * width - 1)
            }
            // SMT's shifts, too, shift every bit out.
            ("shift_left", [y]) => format!("(bvshl {a} {})", y.bits),
            ("shift_right_logical", [y]) => format!("(bvlshr {a} {})", y.bits),
            ("shift_right_arithmetic", [y]) => format!("(bvashr {a} {})", y.bits),
            _ => return None,
        };
        Some(self.script.of_bits(to, value))
    }

    pub(super) fn convert(&mut self, x: &Number, to: Element) -> Denotation {
        Some(match (x.is_float(), to.is_int()) {
            (true, _) if to.width == 1 => self.truth(&format!("(not (fp.isZero {}))", x.float))?,
            (false, _) if to.width == 1 => self.truth(&format!("(not {})", x.is(0)))?,
            (true, true) => self.saturated(x, to, to.is_signed()),
            (true, false) => self.converted(x, to),
            (false, true) => self.script.of_bits(to, integers::resized(x, to.width, x.element.is_signed())),
            (false, false) => self.scalar(
                if x.element.is_signed() { "sitofp" } else { "uitofp" },
                std::slice::from_ref(x),
                to,
            )?,
        })
    }

    fn compare(&mut self, x: &Number, y: &Number) -> Denotation {
        let (relation, width) = (self.text("comparison_direction")?.to_lowercase(), x.element.width);
        let on_integers = |sign| {
            if matches!(&relation[..], "eq" | "ne") { relation.clone() } else { format!("{sign}{relation}") }
        };
        // In the total order, negative floats rank as their bits do with all but the sign flipped.
        let rank = |x: &Number| {
            format!(
                "(ite (bvslt {0} {1}) (bvxor {0} {2}) {0})",
                x.bits,
                bits(0, width),
                bits((1 << (width - 1)) - 1, width)
            )
        };
        let truth = match (x.is_float(), self.text("compare_type")) {
            (true, Some("TOTALORDER")) => integers::comparison(&on_integers('s'), &rank(x), &rank(y)),
            (true, None | Some("NOTYPE" | "FLOAT")) => floats::comparison(
                &format!("{}{relation}", if relation == "ne" { 'u' } else { 'o' }),
                &x.float,
                &y.float,
            )?,
            // Nothing says what a type of comparison does that is not that of the operands.
            (true, Some(_)) => return None,
            (false, Some("SIGNED")) if x.element.name.starts_with('u') => return None,
            (false, Some("UNSIGNED")) if x.element.is_signed() => return None,
            (false, _) => integers::comparison(
                &on_integers(if x.element.is_signed() { 's' } else { 'u' }),
                &x.bits,
                &y.bits,
            ),
        };
        self.truth(&truth)
    }

    fn reduce_precision(&mut self, x: &Number) -> Denotation {
        let ((exponent_width, precision), width) = (x.element.float_format()?, x.element.width);
        let [exponent_bits, mantissa_bits] = ["exponent_bits", "mantissa_bits"].map(|name| self.number(name));
        let (exponent_bits, mantissa_bits) = (exponent_bits?, mantissa_bits?);
        self.undefined.push(format!("(bvslt {} {})", exponent_bits.bits, bits(1, 32)));
        self.undefined.push(format!("(bvslt {} {})", mantissa_bits.bits, bits(0, 32)));
        let sign = format!("(bvand {} {})", x.bits, bits(1 << (width - 1), width));
        // The bits of a magnitude are in the order of its values, so a carry leads to the next exponent.
        let magnitude = self.scalar("absf", std::slice::from_ref(x), x.element)?.bits;
        let [zero, one, present] = [0, 1, i128::from(precision) - 1].map(|number| bits(number, width));
        let keeps_all = format!("(bvuge {} {})", mantissa_bits.bits, bits(i128::from(precision) - 1, 32));
        let step =
            format!("(bvshl {one} (bvsub {present} {}))", integers::resized(&mantissa_bits, width, false));
        let step = self.script.of_bits(x.element, step).bits;
        let rest = format!("(bvand {magnitude} (bvsub {step} {one}))");
        let (half, is_odd) =
            (format!("(bvlshr {step} {one})"), format!("(= (bvand {magnitude} {step}) {step})"));
        let is_up = format!("(or (bvugt {rest} {half}) (and (= {rest} {half}) {is_odd}))");
        let rounded = format!(
            "(ite {keeps_all} {magnitude} (bvadd (bvxor {magnitude} {rest}) (ite {is_up} {step} {zero})))"
        );
        let rounded = self.script.of_bits(x.element, rounded);
        let limited = (1..exponent_width).fold(rounded.bits.clone(), |otherwise, kept| {
            let greatest = f64::from((1 << (kept - 1)) - 1);
            let [too_large, least, infinity] =
                [(greatest + 1.0).exp2(), (1.0 - greatest).exp2(), f64::INFINITY]
                    .map(|number| self.script.real(x.element, number).bits);
            let value = &rounded.bits;
            let limited = format!(
                "(ite (bvuge {value} {too_large}) {infinity} (ite (bvult {value} {least}) {zero} {value}))"
            );
            format!("(ite {} {limited} {otherwise})", exponent_bits.is(kept.into()))
        });
        Some(
            self.script.of_bits(
                x.element,
                format!("(ite (fp.isNaN {}) {} (bvor {sign} {limited}))", x.float, x.bits),
            ),
        )
    }

    fn next_after(&mut self, x: &Number, y: &Number) -> Denotation {
        let (a, b, width) = (&x.float, &y.float, x.element.width);
        let from_zero =
            format!("(bvor (bvand {} {}) {})", y.bits, bits(1 << (width - 1), width), bits(1, width));
        let step = format!(
            "(bvadd {} (ite (= (fp.lt {a} {b}) (fp.isPositive {a})) {} {}))",
            x.bits,
            bits(1, width),
            bits(-1, width)
        );
        let moved = format!("(ite (fp.isZero {a}) {from_zero} {step})");
        Some(self.script.of_bits(
            x.element,
            format!(
                "(ite (fp.isNaN {a}) {} (ite (or (fp.isNaN {b}) (fp.eq {a} {b})) {} {moved}))",
                x.bits, y.bits
            ),
        ))
    }
}
