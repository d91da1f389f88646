//! A path in words, for messages.

use super::{NodeId, Path, Ty, Val};
use crate::{
    error::either,
    sets::{ELEMENTS, SHAPES, Set, Shape, first, members},
};
use std::collections::HashMap;

impl Path<'_> {
    /// One type for each. Those that need not be the same are shown as different where they can be.
    pub(crate) fn examples<const N: usize>(&self, types: [Ty; N]) -> [String; N] {
        let mut all = self.example_list(&types).into_iter();
        types.map(|_| all.next().unwrap_or_default())
    }

    fn example_list(&self, types: &[Ty]) -> Vec<String> {
        let picks = |unknowns: Vec<_>| {
            let mut order: Vec<_> = unknowns.iter().map(|&unknown| self.root(unknown)).collect();
            order.sort_by_key(|&unknown| self.domain(unknown).count_ones());
            let (mut taken, mut picked): (Set, _) = (0, HashMap::new());
            for unknown in order {
                let domain = self.domain(unknown);
                taken |= 1
                    << *picked.entry(unknown).or_insert(first(if domain & !taken == 0 {
                        domain
                    } else {
                        domain & !taken
                    }));
            }
            unknowns.into_iter().map(move |unknown| picked[&self.root(unknown)])
        };
        let shapes = picks(types.iter().map(|ty| ty.shape).collect());
        let elements = picks(types.iter().map(|ty| ty.element).collect());
        let example = |((shape, element), ty): ((usize, usize), &Ty)| {
            let found = self.found_rank(ty.shape).map(|rank| u32::try_from(rank).unwrap_or(u32::MAX));
            Shape { rank: found.or(SHAPES[shape].rank), ..SHAPES[shape] }.around(ELEMENTS[element].name)
        };
        shapes.zip(elements).zip(types).map(example).collect()
    }

    pub(super) fn signature(&self, operands: &[Ty], results: &[Ty]) -> String {
        let all = self.example_list(&[operands, results].concat());
        format!("({}) -> {}", all[..operands.len()].join(", "), all[operands.len()..].join(", "))
    }

    /// The types of an op's operands and results, as far as their number is known.
    pub(crate) fn types_of_op(&mut self, node: NodeId) -> [Vec<Ty>; 2] {
        let node = self.graph.node(node);
        [node.operands.clone(), node.results.clone()]
            .map(|list| list.items().into_iter().flatten().map(|value| self.as_type(value)).collect())
    }

    /// The type whose element tells most about the op: that of the first operand or result that is no condition.
    pub(crate) fn main_type(&mut self, node: NodeId) -> Option<Ty> {
        let all = self.types_of_op(node).concat();
        all.iter().find(|ty| self.domain(ty.element) != 1).or(all.first()).copied()
    }

    /// ` on f16 or bf16, as in (f16) -> f16, where …`
    pub(crate) fn describe(&mut self, node: NodeId) -> String {
        let [operands, results] = self.types_of_op(node);
        let mut text = self.main_type(node).map_or_else(String::new, |ty| {
            let names = members(self.domain(ty.element)).map(|element| ELEMENTS[element].name);
            format!(" on {}, as in {}", either(names), self.signature(&operands, &results))
        });
        let attributes = self
            .graph
            .node(node)
            .attributes
            .iter()
            .filter(|(_, val)| matches!(val, Val::Case(_) | Val::Flags(_)));
        let mut facts: Vec<_> =
            self.settings.iter().chain(attributes).filter_map(|(name, val)| self.fact(name, val)).collect();
        match &self.asked_ranks().iter().map(i128::to_string).collect::<Vec<_>>()[..] {
            [] => {}
            [rank] => facts.push(format!("the rank is {rank}")),
            ranks => facts.push(format!("the ranks are {}", ranks.join(", "))),
        }
        let is_dynamic = |ty: &Ty| members(self.domain(ty.shape)).all(|shape| !SHAPES[shape].is_static);
        facts.extend(
            operands.iter().chain(&results).any(is_dynamic).then(|| "the shape is dynamic".to_owned()),
        );
        if !facts.is_empty() {
            text += &format!(", where {}", facts.join(" and "));
        }
        text
    }

    /// What has been decided about a setting or an attribute, if anything has.
    pub(crate) fn fact(&self, name: &str, val: &Val) -> Option<String> {
        let told = match self.known(val) {
            Val::Case(index) => format!(
                "is {}",
                either(self.cases_at(index).into_iter().map(|case| case.unwrap_or("absent")))
            ),
            Val::Flags(index) => {
                let flags = self.flags_at(index);
                let decided = flags
                    .definition
                    .cases
                    .iter()
                    .filter(|(_, bit)| bit.is_power_of_two() && flags.decided & bit != 0);
                decided
                    .map(|(flag, bit)| {
                        format!("{} {flag}", if flags.set & bit == 0 { "lacks" } else { "has" })
                    })
                    .reduce(|a, b| format!("{a}, {b}"))?
            }
            Val::Symbol(index) => {
                let ((low, high), excluded) = self.bounds(index);
                let limits = [
                    (low > i64::MIN.into()).then(|| format!("at least {low}")),
                    (high < i64::MAX.into()).then(|| format!("at most {high}")),
                ];
                let excluded = excluded
                    .iter()
                    .filter(|val| **val != Val::Absent)
                    .map(|val| format!("not {}", self.show(val)));
                format!(
                    "is {}",
                    limits.into_iter().flatten().chain(excluded).reduce(|a, b| format!("{a}, {b}"))?
                )
            }
            plain => format!("is {}", self.show(&plain)),
        };
        Some(format!("`{name}` {told}"))
    }

    pub(super) fn show(&self, val: &Val) -> String {
        match self.known(val) {
            Val::Absent => "absent".to_owned(),
            Val::Bool(bit) => bit.to_string(),
            Val::Int(number) => number.to_string(),
            Val::Float(bits) => format!("{:?}", f64::from_bits(bits)),
            Val::Text(text) | Val::Spelt(text) => text.escape_debug().to_string(),
            _ => "that is computed".to_owned(),
        }
    }
}
