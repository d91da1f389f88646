//! Comparisons and arithmetic, as generated code does them: on i64 and f64.

use super::{Origin, Question};
use crate::{
    arithmetic::satisfies,
    model::{Path, Source, Val, ValueId},
    sets::{MAX_RANK, shapes},
};

/// A larger expression is not followed. Its parts can be shared, so its size can double at each step.
const MAX_SIZE: usize = 200;

impl Path<'_> {
    /// Whether it is a float, and its size, if it is a number that a proof can follow.
    fn size_as_number(&self, val: &Val) -> Option<(bool, usize)> {
        match (val, self.origin_of(val)) {
            (Val::Int(_), _) => Some((false, 1)),
            (Val::Float(_), _) => Some((true, 1)),
            (_, Some(&Origin::Read { is_float, .. })) => Some((is_float, 1)),
            (_, Some(&Origin::Arithmetic { is_float, size, .. })) => Some((is_float, size)),
            _ => self.setting_name(val).map(|_| (false, 1)),
        }
    }

    pub(super) fn is_followed_number(&self, val: &Val) -> bool {
        self.size_as_number(val).is_some()
    }

    /// The option that it is.
    pub(crate) fn setting_name(&self, val: &Val) -> Option<&str> {
        let found = self.settings.iter().find(|(_, setting)| setting == val && matches!(val, Val::Symbol(_)));
        found.map(|(name, _)| name.as_str())
    }

    /// Whether the model would mistake it: it knows integers, and takes floats for their bits.
    fn needs_exact_arithmetic(&self, val: &Val) -> bool {
        matches!(val, Val::Float(_))
            || matches!(self.origin_of(val), Some(Origin::Read { .. } | Origin::Arithmetic { .. }))
    }

    /// `==`, `<`, `<=`, `>` or `>=` on numbers, unless the model's answer is right.
    pub(super) fn compare_exactly(&mut self, operator: &'static str, a: &Val, b: &Val) -> Option<bool> {
        // One class of shapes stands for all the high ranks.
        if let (&Val::Rank(first), &Val::Rank(second)) = (a, b)
            && self.root(first) != self.root(second)
            && [first, second].iter().all(|&it| self.is_in(it, shapes(|shape| shape.rank == Some(MAX_RANK))))
        {
            return Some(self.assumes_if_opaque(true) || self.fork());
        }
        let are_options = [a, b].iter().all(|val| self.setting_name(&self.known(val)).is_some());
        if !(self.needs_exact_arithmetic(a)
            || self.needs_exact_arithmetic(b)
            || are_options && operator != "==")
        {
            return None;
        }
        let (a, b) = (self.concretized(a), self.concretized(b));
        // The model keeps the range of such an integer, and the tracer passes that on.
        let has_range = |val: &Val| {
            matches!(val, Val::Int(_))
                || self.setting_name(val).is_some()
                || matches!(self.origin_of(val), Some(Origin::Read { is_float: false, .. }))
        };
        Some(match (&a, &b) {
            (&Val::Float(a), &Val::Float(b)) => f64::from_bits(a)
                .partial_cmp(&f64::from_bits(b))
                .is_some_and(|order| satisfies(operator, order)),
            (Val::Int(_), other) | (other, Val::Int(_)) if has_range(other) => match operator {
                "==" => self.equal(&a, &b),
                _ => self.compare(operator, &a, &b),
            },
            _ if self.is_followed_number(&a) && self.is_followed_number(&b) => {
                self.ask(Question::Compare(operator, a, b))
            }
            _ => self.unconstrained_test(),
        })
    }

    /// An operator that gives a number, unless the model's result is right.
    pub(super) fn calculate(&mut self, operator: &'static str, a: &Val, b: &Val) -> Option<Val> {
        let operands = [self.concretized(a), self.concretized(b)];
        if !operands.iter().any(|operand| matches!(operand, Val::Symbol(_))) {
            return None;
        }
        let parts = self.size_as_number(&operands[0]).zip(self.size_as_number(&operands[1]));
        Some(match parts.map(|((is_float, left), (_, right))| (is_float, left + right + 1)) {
            Some((is_float, size @ ..=MAX_SIZE)) => self.memo(operator, &operands.clone(), |path| {
                path.derived(Origin::Arithmetic { operator, operands, is_float, size })
            }),
            _ => self.opaque(operator, &operands),
        })
    }

    /// `==` on anything.
    pub(super) fn is_equal(&mut self, a: &Val, b: &Val) -> bool {
        if let Some(answer) = self.compare_exactly("==", a, b).or_else(|| self.is_same_attribute(a, b)) {
            return answer;
        }
        match (self.known(a), self.known(b)) {
            (Val::List(a), Val::List(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| self.is_equal(a, b))
            }
            (Val::List(items), list) | (list, Val::List(items)) if self.is_part_of_input(&list) => {
                let length = self.opaque("Length", std::slice::from_ref(&list));
                self.equal(&length, &Val::Int(items.len() as i128))
                    && items.iter().zip(0..).all(|(item, index)| {
                        let found = self.opaque("at", &[list.clone(), Val::Int(index)]);
                        self.is_equal(&found, item)
                    })
            }
            (Val::Value(a), Val::Value(b))
                if a != b && self.is_matched_result(a) && self.is_matched_result(b) =>
            {
                self.unconstrained_test()
            }
            // Two texts can spell one attribute, and a float that is not known can be NaN.
            (Val::Spelt(a), Val::Spelt(b)) if a != b => self.unconstrained_test(),
            (a, b) if a == b && self.is_computed(&a) => self.unconstrained_test(),
            (a, b) => {
                let may_be_absent = self.may_be_absent_flags(&a) || self.may_be_absent_flags(&b);
                self.equal(&a, &b) && (a == b || !may_be_absent || self.unconstrained_test())
            }
        }
    }

    fn is_matched_result(&self, value: ValueId) -> bool {
        matches!(self.graph.value(value).source, Source::Result(node, _) if self.graph.node(node).others.is_none())
    }
}
