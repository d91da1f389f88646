//! Comparisons and arithmetic, as generated code does them: on i64 and f64.

use super::{Origin, Question};
use crate::{
    arithmetic::{on_ints, satisfies},
    model::{Path, Source, Val, ValueId, facts::mirrored},
    sets::{MAX_RANK, shapes},
};
use std::cmp::Ordering;

/// A larger expression is not followed. Its parts can be shared, so its size can double at each step.
const MAX_SIZE: usize = 200;

impl Path<'_> {
    /// Whether it is a float, and its size, if it is a number that a proof can follow.
    fn size_as_number(&self, val: &Val) -> Option<(bool, usize)> {
        match (val, self.origin_of(val)) {
            (Val::Int(_), _) => Some((false, 1)),
            (Val::Float(_), _) => Some((true, 1)),
            (_, Some(&Origin::Read { is_float, .. })) => Some((is_float, 1)),
            (_, Some(Origin::Parameter { float: None, .. })) => Some((false, 1)),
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
            || self.is_integer_parameter(val)
    }

    pub(crate) fn is_integer_parameter(&self, val: &Val) -> bool {
        matches!(self.origin_of(val), Some(Origin::Parameter { float: None, .. }))
    }

    /// Whether the number is computed from parameters, and its value if the path has decided that.
    pub(in crate::model) fn exact_origin(&self, number: &Val) -> (bool, Option<i128>) {
        let known = self.known(number);
        let (has_parameter, computed) = match self.origin_of(&known) {
            Some(Origin::Arithmetic { operator, operands, is_float: false, .. }) => {
                let [(first, a), (second, b)] = operands.each_ref().map(|operand| self.exact_origin(operand));
                let result = a.zip(b).and_then(|(a, b)| on_ints(operator, a, b));
                (first || second, result.filter(|&result| i64::try_from(result).is_ok()))
            }
            _ => (self.is_integer_parameter(number), known.as_int()),
        };
        let demanded = |(question, holds): &(Question, bool)| match question {
            Question::Compare("==", of, Val::Int(value)) if *holds && *of == known => Some(*value),
            _ => None,
        };
        (has_parameter, computed.or_else(|| self.proof_log.path_condition.iter().find_map(demanded)))
    }

    /// The answer to a comparison of parameters that the path has decided.
    fn decided_comparison(&self, operator: &str, a: &Val, b: &Val) -> Option<bool> {
        let [(first, x), (second, y)] = [a, b].map(|number| self.exact_origin(number));
        let is_itself = self.is_integer_parameter(a) && self.known(a) == self.known(b);
        let order = if is_itself { Ordering::Equal } else { x?.cmp(&y?) };
        (first || second).then(|| satisfies(operator, order))
    }

    /// Bounds each parameter that has been compared with a number whose value has been decided since.
    pub(in crate::model) fn narrow_parameters(&mut self) {
        for (question, holds) in self.proof_log.path_condition.clone() {
            let Question::Compare(operator, a, b) = question else { continue };
            for (operator, open, other) in [(operator.to_owned(), &a, &b), (mirrored(operator), &b, &a)] {
                let open = self.known(open);
                let (&Val::Symbol(index), true, Some(limit)) =
                    (&open, self.is_integer_parameter(&open), self.exact_origin(other).1)
                else {
                    continue;
                };
                let range = match (operator.as_str(), holds) {
                    ("<", true) | (">=", false) => (i128::MIN, limit - 1),
                    ("<=", true) | (">", false) => (i128::MIN, limit),
                    (">", true) | ("<=", false) => (limit + 1, i128::MAX),
                    (">=", true) | ("<", false) => (limit, i128::MAX),
                    _ => continue,
                };
                let ((least, greatest), _) = self.bounds(index);
                if least.max(range.0) > greatest.min(range.1) {
                    return self.mark_infeasible();
                }
                self.limit(&open, range);
            }
        }
    }

    /// Drops the path if a parameter has just been given a value that an earlier answer rules out.
    pub(in crate::model) fn drop_if_contradictory(&mut self) {
        let is_wrong = |(question, holds): &(Question, bool)| matches!(question, Question::Compare(operator, a, b) if self.decided_comparison(operator, a, b) == Some(!holds));
        if self.proof_log.path_condition.iter().any(is_wrong) {
            self.mark_infeasible();
        }
    }

    /// `==`, `<`, `<=`, `>` or `>=` on numbers, unless the model's answer is right.
    pub(in crate::model) fn compare_exactly(
        &mut self,
        operator: &'static str,
        a: &Val,
        b: &Val,
    ) -> Option<bool> {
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
        if let Some(answer) = self.decided_comparison(operator, &a, &b) {
            return Some(answer);
        }
        // The model keeps the range of such an integer, and the tracer passes that on.
        let has_range = |val: &Val| {
            matches!(val, Val::Int(_))
                || self.setting_name(val).is_some()
                || self.is_integer_parameter(val)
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
            (Val::Absent, other) | (other, Val::Absent) if self.is_integer_parameter(other) => false,
            _ if self.is_followed_number(&a) && self.is_followed_number(&b) => {
                let are_parameters = self.is_integer_parameter(&a) && self.is_integer_parameter(&b);
                let answer = self.ask(Question::Compare(operator, a.clone(), b.clone()));
                if answer && operator == "==" && are_parameters && !self.is_optimistic {
                    self.unify(&a, &b);
                }
                answer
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

    /// `power_of_two`, if parameters give the exponent.
    pub(super) fn power_of_parameters(&mut self, exponent: &Val) -> Option<Val> {
        let exponent = self.known(exponent);
        let (_, size) = self.size_as_number(&exponent).filter(|_| self.exact_origin(&exponent).0)?;
        let (operator, operands) = ("scalbn", [Val::Float(1_f64.to_bits()), exponent]);
        Some(self.memo(operator, &operands.clone(), |path| {
            path.derived(Origin::Arithmetic { operator, operands, is_float: true, size: size + 2 })
        }))
    }

    /// `==` on anything.
    pub(in crate::model) fn is_equal(&mut self, a: &Val, b: &Val) -> bool {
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
