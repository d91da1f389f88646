//! What a rule computes from constants and asks about them, as generated code does it: on i64 and f64.

use crate::{
    meaning::resized,
    number::{float_value, integer_value, literal_bits},
    script::{Number, Script, all, bits, format_of},
};
use downhaul_dsl::cases::{Class, Condition, Element, Quantity, Term, TermKind, satisfies};
use std::cmp::Ordering;

const DOUBLE: &str = "(_ to_fp 11 53)";
const UNSUPPORTED: &str = "it computes a constant in a way that is not followed";

/// The terms of a lane, as far as they have been worked out.
pub(crate) struct Constants<'c> {
    pub terms: &'c [Term],
    pub numbers: &'c [Number],
    /// What must hold for the arithmetic not to overflow or divide by zero, and for its results to fit.
    pub succeeds: Vec<String>,
}

fn negated_unless(holds: bool, truth: String) -> String {
    if holds { truth } else { format!("(not {truth})") }
}

/// The f64 nearest to 2 to the power of an i64.
fn power_of_two(exponent: &str) -> String {
    let [one, fraction, bias, least_normal, to_subnormal, infinity] =
        [1, 52, 1023, -1022, 1074, f64::INFINITY.to_bits().into()].map(|number| bits(number, 64));
    // Below the least subnormal the shift is negative, and so too large, which gives 0.
    let (normal, subnormal) =
        (format!("(bvshl (bvadd n {bias}) {fraction})"), format!("(bvshl {one} (bvadd n {to_subnormal}))"));
    let finite = format!("(ite (bvsge n {least_normal}) {normal} {subnormal})");
    format!("({DOUBLE} (let ((n {exponent})) (ite (bvsgt n {bias}) {infinity} {finite})))")
}

impl Constants<'_> {
    /// An i64 or an f64, and whether it is the latter.
    fn quantity(&mut self, quantity: &Quantity) -> Result<(String, bool), String> {
        Ok(match quantity {
            Quantity::Int(number) => (bits(*number, 64), false),
            Quantity::Float(number) => (format!("({DOUBLE} {})", bits((*number).into(), 64)), true),
            Quantity::Read(term) => match &self.numbers[*term] {
                number if number.is_float() => (format!("({DOUBLE} RNE {})", number.float), true),
                number => (resized(number, 64, number.element.is_signed()), false),
            },
            Quantity::Arithmetic(operator, operands) => {
                let [(a, is_float), (b, other)] =
                    [self.quantity(&operands[0])?, self.quantity(&operands[1])?];
                let name = match (*operator, is_float) {
                    ("scalbn", true) if operands[0] == Quantity::Float(1_f64.to_bits()) && !other => {
                        return Ok((power_of_two(&b), true));
                    }
                    _ if is_float != other => return Err(UNSUPPORTED.to_owned()),
                    ("+", _) => "add",
                    ("-", _) => "sub",
                    ("*", _) => "mul",
                    ("/", true) => "div",
                    ("/", false) => "sdiv",
                    ("%", false) => "srem",
                    ("&", false) => "and",
                    ("|", false) => "or",
                    ("^", false) => "xor",
                    ("<<", false) => "shl",
                    (">>", false) => "ashr",
                    _ => return Err(UNSUPPORTED.to_owned()),
                };
                if is_float {
                    return Ok((format!("(fp.{name} RNE {a} {b})"), true));
                }
                // With `let`, the text does not double at each level.
                let [zero, minus_one, least] = [0, -1, i64::MIN.into()].map(|number| bits(number, 64));
                let succeeds = match *operator {
                    "&" | "|" | "^" => return Ok((format!("(bv{name} {a} {b})"), false)),
                    "<<" | ">>" => format!("(bvult b {})", bits(64, 64)),
                    "/" | "%" => format!("(not (or (= b {zero}) (and (= a {least}) (= b {minus_one}))))"),
                    _ => {
                        let wide = format!("(_ sign_extend {})", if name == "mul" { 64 } else { 1 });
                        format!("(= ({wide} (bv{name} a b)) (bv{name} ({wide} a) ({wide} b)))")
                    }
                };
                self.succeeds.push(format!("(let ((a {a}) (b {b})) {succeeds})"));
                (format!("(bv{name} {a} {b})"), false)
            }
        })
    }

    /// The number as a constant of this type, and whether it fits.
    pub(crate) fn stored(
        &mut self,
        script: &mut Script,
        number: &Quantity,
        to: Element,
    ) -> Result<(Number, String), String> {
        let (value, is_float) = self.quantity(number)?;
        let rounded = |mode: &str| format!("((_ to_fp {}) {mode} {value})", format_of(to));
        Ok(match (to.class, is_float) {
            (Class::Float, true) => {
                let number = script.of_float(to, rounded("RNE"));
                let fits = format!("(=> (fp.isInfinite {}) (fp.isInfinite {value}))", number.float);
                (number, fits)
            }
            (Class::Float, false) => {
                (script.of_float(to, rounded("RNE")), format!("(= {} {})", rounded("RTP"), rounded("RTN")))
            }
            (Class::Signless | Class::Unsigned | Class::Signed | Class::Index, false) => {
                let wide = script.of_bits(Element { name: "i64", class: Class::Signless, width: 64 }, value);
                let limits = || [("bvsge", -(1 << (to.width - 1))), ("bvsle", (1 << to.width) - 1)];
                let limits = (to.width < 64).then(limits).into_iter().flatten();
                let fits =
                    all(limits
                        .map(|(relation, limit)| format!("({relation} {} {})", wide.bits, bits(limit, 64))));
                (script.of_bits(to, resized(&wide, to.width, true)), fits)
            }
            (_, true) | (Class::Complex | Class::Other, false) => return Err(UNSUPPORTED.to_owned()),
        })
    }

    /// How two numbers compare, if both are known. They do not if one is NaN.
    fn order(&self, a: &Quantity, b: &Quantity) -> Option<Option<Ordering>> {
        let known = |quantity: &Quantity| match *quantity {
            Quantity::Read(term) => {
                let (bits, element) = (literal_bits(&self.terms[term])?, self.terms[term].element);
                Some(match element.is_int() {
                    true => Quantity::Int((integer_value(bits, element) as i64).into()),
                    false => Quantity::Float(float_value(bits, element).to_bits()),
                })
            }
            Quantity::Int(_) | Quantity::Float(_) => Some(quantity.clone()),
            Quantity::Arithmetic(..) => None,
        };
        match (known(a)?, known(b)?) {
            (Quantity::Int(a), Quantity::Int(b)) => Some(Some(a.cmp(&b))),
            (Quantity::Float(a), Quantity::Float(b)) => {
                Some(f64::from_bits(a).partial_cmp(&f64::from_bits(b)))
            }
            _ => None,
        }
    }

    /// The truth that the condition holds, or that it does not. It is `true` or `false` if it is about literals.
    pub(crate) fn fact(
        &mut self,
        script: &mut Script,
        condition: &Condition,
        holds: bool,
    ) -> Result<String, String> {
        let decided = |answer: bool| Ok((answer == holds).to_string());
        match condition {
            Condition::Compare(operator, a, b) => match self.order(a, b) {
                Some(order) => decided(order.is_some_and(|order| satisfies(operator, order))),
                None => self.comparison(operator, a, b, holds),
            },
            &Condition::IsLiteral(term, ref number) => {
                let element = self.terms[term].element;
                let kind = match *number {
                    Quantity::Int(number) => TermKind::Int(number),
                    Quantity::Float(bits) => TermKind::Float(bits),
                    Quantity::Read(_) | Quantity::Arithmetic(..) => {
                        let (literal, fits) = self.stored(script, number, element)?;
                        let is_it = format!("(and {fits} (= {} {}))", self.numbers[term].bits, literal.bits);
                        return Ok(negated_unless(holds, is_it));
                    }
                };
                let wanted = literal_bits(&Term { element, kind }).ok_or(UNSUPPORTED)?;
                match literal_bits(&self.terms[term]) {
                    Some(found) => decided(found == wanted),
                    None if element.is_int() && element.width <= 64 => self.comparison(
                        "==",
                        &Quantity::Read(term),
                        &Quantity::Int(integer_value(wanted, element)),
                        holds,
                    ),
                    None => Ok(negated_unless(holds, self.numbers[term].is(wanted as i128))),
                }
            }
            &Condition::Same(a, b) => match [a, b].map(|term| literal_bits(&self.terms[term])) {
                [Some(a), Some(b)] => decided(a == b),
                _ => Ok(negated_unless(
                    holds,
                    format!("(= {} {})", self.numbers[a].bits, self.numbers[b].bits),
                )),
            },
            &Condition::NoZero(term) => {
                Ok(negated_unless(!holds, format!("(fp.isZero {})", self.numbers[term].float)))
            }
        }
    }

    fn comparison(
        &mut self,
        operator: &str,
        a: &Quantity,
        b: &Quantity,
        holds: bool,
    ) -> Result<String, String> {
        let [(a, is_float), (b, other)] = [self.quantity(a)?, self.quantity(b)?];
        let [on_integers, on_floats] = match operator {
            "==" if !holds && !is_float && !other => return Ok(format!("(distinct {a} {b})")),
            _ if is_float != other => return Err(UNSUPPORTED.to_owned()),
            "==" => ["=", "fp.eq"],
            "<" => ["bvslt", "fp.lt"],
            "<=" => ["bvsle", "fp.leq"],
            ">" => ["bvsgt", "fp.gt"],
            ">=" => ["bvsge", "fp.geq"],
            _ => return Err(UNSUPPORTED.to_owned()),
        };
        Ok(negated_unless(holds, format!("({} {a} {b})", if is_float { on_floats } else { on_integers })))
    }
}
