//! TOSA's elementwise ops. Where an operand breaks a `REQUIRE` of the specification, the result of the whole graph is
//! unpredictable, which is undefined behaviour here.

use super::{
    Denotation, Meaning, floats,
    integers::{self, resized},
};
use crate::script::{Number, bits};
use downhaul_dsl::cases::{Class, Element};

/// Each op, and its counterparts in arith or math on floats and on integers.
const COUNTERPARTS: [(&str, [&str; 2]); 25] = [
    ("add", ["addf", "addi"]),
    ("sub", ["subf", "subi"]),
    ("intdiv", ["", "divsi"]),
    ("abs", ["absf", "absi"]),
    ("bitwise_and", ["", "andi"]),
    ("bitwise_or", ["", "ori"]),
    ("bitwise_xor", ["", "xori"]),
    ("logical_and", ["", "andi"]),
    ("logical_or", ["", "ori"]),
    ("logical_xor", ["", "xori"]),
    ("logical_left_shift", ["", "shli"]),
    ("logical_right_shift", ["", "shrui"]),
    ("clz", ["", "ctlz"]),
    ("select", ["select"; 2]),
    ("pow", ["powf", ""]),
    ("sigmoid", ["logistic", ""]),
    ("ceil", ["ceil", ""]),
    ("floor", ["floor", ""]),
    ("rsqrt", ["rsqrt", ""]),
    ("exp", ["exp", ""]),
    ("log", ["log", ""]),
    ("sin", ["sin", ""]),
    ("cos", ["cos", ""]),
    ("tanh", ["tanh", ""]),
    ("erf", ["erf", ""]),
];
const OTHERS: &str = "identity bitwise_not logical_not reciprocal equal greater greater_equal maximum minimum clamp cast \
    arithmetic_right_shift mul negate";
/// The ops whose results depend on the sign, which the specification defines only for signed integers.
const SIGNED: &str =
    "abs intdiv greater greater_equal maximum minimum clamp arithmetic_right_shift mul negate";
/// Wide enough for any sum or product of TOSA's integers.
const WIDE: u32 = 128;

pub(super) fn has_meaning(name: &str) -> bool {
    COUNTERPARTS.iter().map(|(known, _)| *known).chain(OTHERS.split_whitespace()).any(|known| known == name)
}

impl Meaning<'_> {
    pub(super) fn tosa(&mut self, name: &str, operands: &[Number]) -> Denotation {
        let (x, to) = (operands.first()?, self.element);
        if (x.element.class == Class::Unsigned || x.element.width == 1)
            && SIGNED.split(' ').any(|known| known == name)
        {
            return None;
        } else if let Some((_, counterparts)) = COUNTERPARTS.iter().find(|(known, _)| *known == name) {
            self.require_in_range(name, operands);
            return self.scalar(counterparts[usize::from(!x.is_float())], operands, to);
        }
        self.require_in_range(name, operands);
        let (a, width) = (&x.bits, x.element.width);
        let value = match (name, &operands[1..]) {
            ("identity", []) => return Some(x.clone()),
            ("bitwise_not" | "logical_not", []) => format!("(bvnot {a})"),
            ("reciprocal", []) if x.is_float() => {
                let one = self.script.real(to, 1.0);
                return self.scalar("divf", &[one, x.clone()], to);
            }
            ("equal" | "greater" | "greater_equal", [y]) => {
                let [on_floats, on_integers] = match name {
                    "equal" => ["oeq", "eq"],
                    "greater" => ["ogt", "sgt"],
                    _ => ["oge", "sge"],
                };
                return self.truth(&if x.is_float() {
                    floats::comparison(on_floats, &x.float, &y.float)?
                } else {
                    integers::comparison(on_integers, a, &y.bits)
                });
            }
            ("maximum" | "minimum", [y]) => return self.bounded(name == "maximum", x, y),
            ("clamp", []) => return self.clamp(x),
            ("cast", []) if x.is_float() && to.is_int() && to.width > 1 => {
                self.unpredictable_if([format!("(fp.isNaN {})", x.float)]);
                let rounded = self.scalar("roundeven", operands, x.element)?;
                return Some(self.saturated(&rounded, to, to.class != Class::Unsigned));
            }
            ("cast", []) => return self.convert(x, to),
            ("arithmetic_right_shift", [y]) => {
                let shifted = self.scalar("shrsi", operands, to)?;
                let last_out = format!("(bvand (bvashr {a} (bvsub {} {1})) {1})", y.bits, bits(1, width));
                format!(
                    "(ite (and {} (not {})) (bvadd {2} {last_out}) {2})",
                    self.is_set("round"),
                    y.is(0),
                    shifted.bits
                )
            }
            ("mul", [y, shift]) => return self.product(x, y, shift, to),
            ("negate", [from, onto]) if x.is_float() => {
                self.unpredictable_if(
                    [from, onto].map(|zero_point| format!("(not (fp.isZero {}))", zero_point.float)),
                );
                return self.scalar("negf", &operands[..1], to);
            }
            ("negate", [from, onto]) => {
                self.unpredictable_if(
                    [from, onto]
                        .into_iter()
                        .filter(|_| width != 8)
                        .map(|zero_point| format!("(not {})", zero_point.is(0))),
                );
                let [a, from, onto] = [x, from, onto].map(|number| resized(number, WIDE, true));
                let (sum, limit) = (format!("(bvadd (bvsub {from} {a}) {onto})"), 1 << (width - 1));
                // The sum is taken in 32 bits, where it must fit.
                self.unpredictable_if((width >= 32).then(|| x.is(limit)));
                let [low, high] = [-limit, limit - 1].map(|bound| bits(bound, WIDE));
                format!(
                    "((_ extract {} 0) (ite (bvslt {sum} {low}) {low} (ite (bvsgt {sum} {high}) {high} {sum})))",
                    width - 1
                )
            }
            _ => return None,
        };
        Some(self.script.of_bits(to, value))
    }

    fn unpredictable_if(&mut self, broken: impl IntoIterator<Item = String>) {
        if self.as_in_format_1 { &mut self.poison } else { &mut self.undefined }.extend(broken);
    }

    /// What TOSA requires beyond the op's counterpart in arith or math.
    fn require_in_range(&mut self, name: &str, operands: &[Number]) {
        let [x, y] = [&operands[0], &operands[operands.len() - 1]];
        let (width, is_signed) = (x.element.width, x.element.is_int() && x.element.is_signed());
        let broken = match name {
            _ if self.as_in_format_1 => return,
            "add" | "sub" if is_signed => {
                let [a, b] = [x, y].map(|number| resized(number, width + 1, true));
                let bit = |index: u32| format!("((_ extract {index} {index}) (bv{name} {a} {b}))");
                format!("(distinct {} {})", bit(width), bit(width - 1))
            }
            "abs" if is_signed => x.is(1 << (width - 1)),
            "logical_left_shift" | "logical_right_shift" | "arithmetic_right_shift" if x.element.is_int() => {
                format!("(bvuge {} {})", y.bits, bits(width.into(), width))
            }
            "pow" if x.is_float() => {
                let [finite, positive] = [
                    |x: &str| format!("(not (or (fp.isNaN {x}) (fp.isInfinite {x})))"),
                    |x: &str| format!("(and (fp.isPositive {x}) (not (fp.isZero {x})))"),
                ];
                let (a, b) = (&x.float, &y.float);
                let is_defined = format!("(or {} (and (fp.isZero {a}) {}))", positive(a), positive(b));
                format!("(not (and {} {} {is_defined}))", finite(a), finite(b))
            }
            _ => return,
        };
        self.undefined.push(broken);
    }

    fn bounded(&mut self, is_max: bool, x: &Number, y: &Number) -> Denotation {
        let skips_nan = self.text("nan_mode") == Some("IGNORE");
        match x.is_float() {
            true => Some(self.extreme(is_max, skips_nan, true, x, y)),
            false => self.scalar(if is_max { "maxsi" } else { "minsi" }, &[x.clone(), y.clone()], x.element),
        }
    }

    fn clamp(&mut self, x: &Number) -> Denotation {
        let (low, high) = (self.number("min_val")?, self.number("max_val")?);
        self.unpredictable_if([if x.is_float() {
            format!("(not (fp.leq {} {}))", low.float, high.float)
        } else {
            format!("(bvsgt {} {})", low.bits, high.bits)
        }]);
        let raised = self.bounded(true, x, &low)?;
        self.bounded(false, &raised, &high)
    }

    /// Only a product of i32 is shifted, and rounded with that.
    fn product(&mut self, x: &Number, y: &Number, shift: &Number, to: Element) -> Denotation {
        let most = if x.element.name == "i32" { 63 } else { 0 };
        self.unpredictable_if([format!("(bvugt {} {})", shift.bits, bits(most, shift.element.width))]);
        if x.element != y.element
            || x.is_float() != (to.class == Class::Float)
            || to.width < x.element.width
            || x.is_float() && to != x.element
        {
            return None;
        } else if x.is_float() {
            return self.scalar("mulf", &[x.clone(), y.clone()], to);
        }
        let widened = [x, y].map(|factor| self.script.of_bits(to, resized(factor, to.width, true)));
        let plain = self.scalar("muli", &widened, to)?;
        if most == 0 {
            return Some(plain);
        }
        let [a, b, count] = [x, y, shift].map(|number| resized(number, 64, true));
        let half = format!("(bvlshr (bvshl {0} {count}) {0})", bits(1, 64));
        let whole = format!("(bvashr (bvadd (bvmul {a} {b}) {half}) {count})");
        let shifted = format!("((_ extract {} 0) {whole})", to.width - 1);
        if !self.as_in_format_1 {
            let fits = format!("(= {whole} ((_ sign_extend 32) ((_ extract 31 0) {whole})))");
            self.undefined.push(format!("(not (or {} {fits}))", shift.is(0)));
        }
        // The first is a case of the second, which a solver does not see in multipliers of two widths.
        Some(self.script.of_bits(to, format!("(ite {} {} {shifted})", shift.is(0), plain.bits)))
    }
}
