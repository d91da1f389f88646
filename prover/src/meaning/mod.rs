//! What ops compute, as SMT terms. A dialect's ops are given in terms of arith's and math's where they agree.

mod floats;
pub(crate) mod functions;
mod hlo;
mod integers;
mod llvm;
mod tosa;

pub(crate) use {integers::resized, llvm::library_function};

use crate::script::{Number, Script, any};
use downhaul_dsl::cases::{Attribute, Element, Operation};
use std::collections::HashMap;

/// Whether an op of this name has a meaning, at least with some attributes.
pub fn has_meaning(op: &str) -> bool {
    let (dialect, name) = op.split_once('.').unwrap_or_default();
    let among = |names: &str| names.split_whitespace().any(|known| known == name);
    match dialect {
        "arith" | "math" => among(integers::OPS) || among(floats::OPS) || functions::is_uninterpreted(name),
        "llvm" => name == "call" || llvm::counterpart(name).is_some(),
        "stablehlo" | "mhlo" | "chlo" => hlo::has_meaning(name),
        "tosa" => tosa::has_meaning(name),
        _ => false,
    }
}

/// The meaning of one op, while it is worked out.
pub(crate) struct Meaning<'m> {
    pub script: &'m mut Script,
    pub op: &'m Operation,
    /// The type of the result.
    pub element: Element,
    /// Whether each of the op's flags is set.
    pub flags: HashMap<&'m str, String>,
    /// The terms before it.
    pub terms: &'m [Number],
    /// Gives a truth for a choice that the op is free to make, by a name that is the same for the same op.
    pub choose: &'m mut dyn FnMut(&mut Script, &str) -> String,
    /// When its result is poison although no operand is, and when it has undefined behaviour.
    pub poison: Vec<String>,
    pub undefined: Vec<String>,
}

/// A value, unless the op has no meaning with these operands and attributes.
type Meant = Option<Number>;

impl Meaning<'_> {
    pub(crate) fn value(&mut self) -> Meant {
        let operands: Vec<_> = self.op.operands.iter().map(|&operand| self.terms[operand].clone()).collect();
        let (dialect, name) = self.op.name.split_once('.')?;
        let mut result = match dialect {
            "llvm" => self.llvm(name, &operands),
            "tosa" => self.tosa(name, &operands),
            "arith" | "math" => self.scalar(name, &operands, self.element),
            _ => self.hlo(name, &operands),
        }?;
        let floats = || {
            operands
                .iter()
                .chain([&result])
                .skip(if name == "select" { operands.len() } else { 0 })
                .filter(|number| number.is_float())
        };
        for (flag, test) in [("nnan", "fp.isNaN"), ("ninf", "fp.isInfinite")] {
            let found = any(floats().map(|number| format!("({test} {})", number.float)));
            self.poison_if(flag, &found);
        }
        // A select does not look at the operand that it passes over.
        let strict = if name == "select" { &operands[..1] } else { &operands[..] };
        let poison = strict
            .iter()
            .map(|operand| &operand.poison)
            .chain(&self.poison)
            .chain([&result.poison].into_iter().filter(|_| name == "select"));
        let poison = self.script.truth(any(poison));
        if result.is_float() {
            result = self.with_either_zero(&result, "result");
        }
        Some(Number { poison, ..result })
    }

    /// An op of arith or math, by its mnemonic.
    fn scalar(&mut self, name: &str, operands: &[Number], to: Element) -> Meant {
        match (name, operands) {
            ("select", [condition, a, b]) => Some(self.script.select(&condition.is(1), a, b)),
            ("bitcast", [x]) if x.element.width == to.width => Some(self.script.of_bits(to, x.bits.clone())),
            _ if operands.first()?.is_float() || !to.is_int() => self.float_op(name, operands, to),
            _ => self.integer_op(name, operands, to),
        }
    }

    fn flag(&self, name: &str) -> Option<&str> {
        self.flags.get(name).map(String::as_str).filter(|&truth| truth != "false")
    }

    fn poison_if(&mut self, flag: &str, condition: &str) {
        self.poison.extend(self.flag(flag).map(|set| crate::script::all([set, condition])));
    }

    /// Under `nsz`, a zero may have either sign.
    fn with_either_zero(&mut self, number: &Number, role: &str) -> Number {
        let Some(nsz) = self.flag("nsz").map(str::to_owned) else { return number.clone() };
        let (flips, flipped) = (
            (self.choose)(self.script, &format!("{role} {}", number.float)),
            self.with_sign(number, "bvxor"),
        );
        self.script.select(&format!("(and {nsz} {flips} (fp.isZero {}))", number.float), &flipped, number)
    }

    fn text(&self, attribute: &str) -> Option<&str> {
        if let Attribute::Text(text) = self.op.attribute(attribute)? { Some(text) } else { None }
    }

    fn number(&mut self, attribute: &str) -> Meant {
        match *self.op.attribute(attribute)? {
            Attribute::Term(term) => Some(self.terms[term].clone()),
            Attribute::Int(value) => Some(self.script.integer(Element::named("i32")?, value)),
            _ => None,
        }
    }

    fn is_set(&self, attribute: &str) -> bool {
        self.op.attribute(attribute) == Some(&Attribute::Int(1))
    }

    fn truth(&mut self, truth: &str) -> Meant {
        Some(self.script.of_bits(Element::named("i1")?, crate::script::bit(truth)))
    }
}
