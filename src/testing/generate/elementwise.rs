//! The recipe for an op whose operands have the shape of its result, from what ODS says about their types.

use super::{Generator, Operand, Recipe, any, is_hlo};
use crate::testing::{
    defined::domain,
    inputs::Domain,
    program::{dialect, mnemonic},
    types::{Container, Dim, Ty, element},
};
use downhaul_dsl::{
    cases::Element,
    sketch::{Follows, Port, SourceOp},
};

const TOSA: &str = "abs add arithmetic_right_shift bitwise_and bitwise_not bitwise_or bitwise_xor cast ceil clamp clz cos \
    equal erf exp floor greater greater_equal identity intdiv log logical_and logical_left_shift logical_not logical_or \
    logical_right_shift logical_xor maximum minimum mul negate pow reciprocal rsqrt select sigmoid sin sub table tanh";
const LLVM: &str = "add and ashr bitcast fadd fcmp fdiv fmul fneg fpext fptosi fptoui fptrunc frem fsub icmp lshr mul or \
    sdiv select sext shl sitofp srem sub trunc udiv uitofp urem xor zext";

pub(super) fn knows(op: &str) -> bool {
    let is_among =
        |names: &str| names.split_whitespace().any(|name| op.split_once('.').unzip().1 == Some(name));
    match dialect(op) {
        "arith" | "math" | "complex" | "index" => true,
        "tosa" => is_among(TOSA),
        "llvm" => is_among(LLVM),
        _ => false,
    }
}

fn complex_of(part: Element) -> Option<Element> {
    Element::named(&format!("complex<{}>", part.name)).filter(|_| part.width >= 32)
}

fn derived(how: &Follows, from: &Ty) -> Option<Ty> {
    match how {
        Follows::Same => Some(from.clone()),
        Follows::Element => Some(Ty::scalar(from.element)),
        Follows::Real => Some(from.with_element(element(from.element.part()))),
        Follows::Complex => Some(from.with_element(complex_of(from.element)?)),
        Follows::WithElement(name) => Some(from.with_element(Ty::parse(name)?.element)),
        Follows::Fixed(name) => Ty::parse(name),
    }
}

impl Generator<'_> {
    pub(super) fn elementwise_recipe(&mut self, op: &SourceOp, result: usize, mut ty: Ty) -> Option<Recipe> {
        for (to, _, how) in op.relations() {
            if to == Port::Result(result)
                && matches!(how, Follows::WithElement(_) | Follows::Fixed(_) | Follows::Real)
            {
                ty = derived(&how, &ty)?;
            }
        }
        let (mut known, mut recipe) = (vec![(Port::Result(result), ty)], Recipe::default());
        for (group, is_variadic) in op.variadic_operands().into_iter().enumerate() {
            let ty = self.port_type(op, Port::Operand(group), &known)?;
            let count = if is_variadic { self.count(op, group, 1, 2) } else { 1 };
            recipe.groups.push((0..count).map(|_| self.operand(op, group, &ty)).collect());
            known.push((Port::Operand(group), ty));
        }
        for (index, is_variadic) in op.variadic_results().into_iter().enumerate() {
            let ty = if index == result {
                known[0].1.clone()
            } else {
                self.port_type(op, Port::Result(index), &known)?
            };
            let count = if is_variadic { recipe.groups.first().map_or(1, Vec::len) } else { 1 };
            recipe.results.extend(std::iter::repeat_n(ty, count));
        }
        if dialect(op.name()) == "tosa" {
            self.fit_to_tosa(op, &mut recipe)?;
        }
        Some(recipe).filter(|_| !op.has_regions())
    }

    fn port_type(&mut self, op: &SourceOp, port: Port, known: &[(Port, Ty)]) -> Option<Ty> {
        let type_at = |port| known.iter().find(|(known, _)| *known == port).map(|(_, ty)| ty);
        let (result, latest) = (&known.first()?.1, &known.last()?.1);
        for (to, from, how) in op.relations() {
            match (&how, type_at(from)) {
                (Follows::Fixed(_), _) if to == port => return derived(&how, result),
                (_, Some(from)) if to == port => return derived(&how, from),
                _ => {}
            }
        }
        let admits = |ty: &Ty| op.admits(port, &ty.to_string());
        let is_whole = op.relations().any(|(_, from, how)| from == port && matches!(how, Follows::Real));
        let whole = complex_of(result.element).filter(|_| is_whole).map(|whole| result.with_element(whole));
        let alike: Vec<_> =
            whole.into_iter().chain([latest.clone(), result.clone()]).filter(admits).collect();
        if !self.choices.chance(if known.len() == 1 && !is_whole { 60 } else { 15 }) && !alike.is_empty() {
            return self.choices.pick(&alike);
        }
        Some(result.with_element(self.element(|element| admits(&result.with_element(element)))?))
    }

    fn operand(&mut self, op: &SourceOp, position: usize, ty: &Ty) -> Operand {
        // HLO lets types differ in the sizes that they hide.
        let ty =
            if is_hlo(op.name()) && self.choices.chance(self.dynamic / 3) { ty.fixed() } else { ty.clone() };
        let domain = domain(op.name(), position, ty.element);
        Operand(ty, domain)
    }

    /// TOSA broadcasts sizes of 1, and has operands that are parameters of the op.
    fn fit_to_tosa(&mut self, op: &SourceOp, recipe: &mut Recipe) -> Option<()> {
        let result = recipe.results.first()?.clone();
        let zero = |element| vec![Operand(Ty::tensor([Dim::fixed(1)], element), Domain::Exactly(vec![0]))];
        let data = vec![any(result.clone())];
        match mnemonic(op.name()) {
            "clamp" => {
                for name in ["min_val", "max_val"] {
                    self.number_attribute(op, name, &Ty::scalar(result.element))?;
                }
            }
            "negate" => recipe.groups = vec![data, zero(result.element), zero(result.element)],
            "mul" => {
                recipe.groups = vec![recipe.groups[0].clone(), recipe.groups[0].clone(), zero(element("i8"))]
            }
            "table" => {
                let (entry, size) = if result.element.width == 8 { ("i8", 256) } else { ("i16", 513) };
                // Neighbours in a table of i16 may differ only by what an i16 holds.
                let domain = if size == 256 { Domain::Any } else { Domain::Between(-16000, 16000) };
                let table = Operand(Ty::tensor([Dim::fixed(size)], element(entry)), domain);
                recipe.groups = vec![vec![any(result.with_element(element(entry)))], vec![table]];
            }
            _ if recipe.groups.len() > 1
                && result.container == Container::Tensor
                && self.choices.chance(25 + self.dynamic / 4) =>
            {
                // One operand keeps the result's size.
                let (whole, axis) =
                    (self.choices.below(recipe.groups.len()), self.choices.below(result.rank()));
                for (_, group) in recipe.groups.iter_mut().enumerate().filter(|&(index, _)| index != whole) {
                    let is_one = self.choices.chance(75);
                    if let Some(dim) = group.first_mut()?.0.dims.get_mut(axis).filter(|_| is_one) {
                        *dim = Dim { size: 1, is_dynamic: dim.is_dynamic && self.choices.chance(75) };
                    }
                }
            }
            _ => {}
        }
        Some(())
    }
}
