//! Integer options, parameters, ranks and arithmetic on them, for a check that needs one case rather than all. Each result is a
//! symbol that forks like any other, so a path condition may be contradictory. The path counts once numbers are
//! found that satisfy it.

use super::{Flow, Path, Stop, Val, path::Unknown};
use crate::{
    arithmetic::{on_ints, satisfies},
    sets::{MAX_RANK, SCALAR, Set, shapes},
};
use std::cmp::Ordering;

/// How far the search looks on each side of a number at which an answer changes, in its first and second round.
const REACHES: [i128; 2] = [2, 64];
/// How many numbers one round tries, and how many such turning points of one symbol it follows.
const MAX_TRIES: usize = 20_000;
const MAX_TURNS: usize = 1_000;
/// How many numbers are tried for an example in a message.
const EXAMPLE_TRIES: usize = 200;

#[derive(Default)]
pub(super) struct Numbers {
    are_followed: bool,
    /// Each symbol comes after those that it is computed from.
    symbols: Vec<(Val, Number)>,
    /// The shapes whose rank a rule has asked for.
    asked: Vec<Unknown>,
}

#[derive(Clone, Copy)]
enum Number {
    Option,
    Parameter,
    Rank(Unknown),
    Result(&'static str, [Operand; 2]),
}

#[derive(Clone, Copy, PartialEq)]
enum Operand {
    Constant(i128),
    /// An index into `Numbers::symbols`.
    Symbol(usize),
}

impl Operand {
    fn value(self, values: &[Option<i128>]) -> Option<i128> {
        match self {
            Self::Constant(value) => Some(value),
            Self::Symbol(index) => values[index],
        }
    }
}

fn of_rank(rank: i128) -> Set {
    shapes(|shape| shape.rank.map(i128::from) == Some(rank.min(MAX_RANK.into())))
}

/// Numbers near which one operand, on this side of `other`, makes the operator give `result`.
fn inverses(operator: &str, is_left: bool, other: i128, result: i128, own: &[i128]) -> Vec<Option<i128>> {
    match (operator, is_left) {
        ("+", _) => vec![Some(result - other)],
        ("-", true) => vec![Some(result + other)],
        ("-", false) => vec![Some(other - result)],
        ("*", _) => vec![result.checked_div(other), Some(result.abs().isqrt())],
        ("/", true) => [-1, 0, 1].map(|step| Some((result + step) * other)).into(),
        ("/", false) => vec![other.checked_div(result), other.checked_div(result + 1)],
        ("<<", true) => vec![on_ints(">>", result, other)],
        (">>", true) => [0, 1].map(|step| on_ints("<<", result + step, other)).into(),
        ("<<" | ">>", false) => (0..64).step_by(4).map(Some).collect(),
        ("&" | "|" | "^", _) => vec![Some(result), Some(other), Some(result ^ other)],
        (_, true) => (own.iter())
            .flat_map(|near| [-1, 0, 1].map(|step| Some((near.checked_div(other)? + step) * other + result)))
            .collect(),
        (_, false) => vec![Some(other), Some(other - result)],
    }
}

impl<'p> Path<'p> {
    pub(crate) fn follow_numbers(&mut self) {
        self.facts.numbers.are_followed = true;
    }

    pub(crate) fn follows_numbers(&self) -> bool {
        self.facts.numbers.are_followed
    }

    fn new_number(&mut self, number: Number) -> Val {
        let symbol = self.symbol(false, false);
        self.facts.numbers.symbols.push((symbol.clone(), number));
        symbol
    }

    pub(super) fn integer_option(&mut self) -> Val {
        self.new_number(Number::Option)
    }

    /// A parameter of a dialect's own type or attribute. Once a path has one, it follows numbers.
    pub(super) fn integer_parameter(&mut self) -> Val {
        self.follow_numbers();
        self.new_number(Number::Parameter)
    }

    pub(super) fn is_parameter(&self, symbol: &Val) -> bool {
        self.index_of(symbol)
            .is_some_and(|index| matches!(self.facts.numbers.symbols[index].1, Number::Parameter))
    }

    /// Whether the number is computed from parameters, and its value if the path has decided that.
    pub(super) fn origin_among_numbers(&self, number: &Val) -> (bool, Option<i128>) {
        let Some(wanted) = self.index_of(number) else { return (false, None) };
        let (mut has_parameter, mut values) = (Vec::new(), Vec::new());
        for (symbol, number) in &self.facts.numbers.symbols[..=wanted] {
            let is_from = |operand| matches!(operand, Operand::Symbol(index) if has_parameter[index]);
            let (has_one, computed) = match *number {
                Number::Result(operator, [a, b]) => {
                    let result =
                        a.value(&values).zip(b.value(&values)).and_then(|(a, b)| on_ints(operator, a, b));
                    (is_from(a) || is_from(b), result.filter(|&result| i64::try_from(result).is_ok()))
                }
                Number::Parameter => (true, None),
                Number::Option | Number::Rank(_) => (false, None),
            };
            has_parameter.push(has_one);
            values.push(self.known(symbol).as_int().or(computed));
        }
        (has_parameter[wanted], values[wanted])
    }

    /// A value that the number can have, for a message, if one is found at once.
    pub(super) fn example_of(&self, number: &Val) -> Option<i128> {
        let index = self.index_of(number)?;
        self.search(vec![None; self.facts.numbers.symbols.len()], REACHES[0], &mut { EXAMPLE_TRIES })?[index]
    }

    fn rank_symbol(&mut self, shape: Unknown) -> Val {
        let root = self.root(shape);
        self.memo("rank", &[Val::Rank(root)], |path| path.new_number(Number::Rank(root)))
    }

    /// Fails, as the rule would, if the shape has no rank or, where it must be, is not static.
    pub(super) fn require_sizes(&mut self, shape: Unknown, must_be_static: bool) -> Flow<'p, ()> {
        if !self.follows_numbers() || self.is_opaque(shape) {
            return Ok(());
        } else if self
            .is_in(shape, shapes(|shape| shape.rank.is_none() || must_be_static && !shape.is_static))
        {
            return Err(Stop::Mismatch("the shape is not known"));
        }
        if self.skips_unification || !self.is_optimistic {
            self.rank_symbol(shape);
            self.facts.numbers.asked.push(shape);
        }
        Ok(())
    }

    fn index_of(&self, symbol: &Val) -> Option<usize> {
        self.facts.numbers.symbols.iter().position(|(known, _)| known == symbol)
    }

    /// Whether both are integers that are followed, and one at least is an option, a rank or made of those.
    pub(super) fn are_open_numbers(&self, a: &Val, b: &Val) -> bool {
        let is_open = |val: &Val| match self.known(val) {
            Val::Int(_) => Some(false),
            Val::Width(element) => (!self.is_opaque(element)).then_some(false),
            Val::Rank(shape) => (!self.is_opaque(shape)).then_some(true),
            other => self.index_of(&other).map(|_| true),
        };
        self.follows_numbers() && is_open(a).zip(is_open(b)).is_some_and(|(a, b)| a || b)
    }

    /// An integer or a symbol.
    fn as_number(&mut self, val: &Val) -> Val {
        match self.concretized(val) {
            Val::Rank(shape) => self.rank_symbol(shape),
            other => other,
        }
    }

    /// An operator on numbers that `are_open_numbers`.
    pub(super) fn compute(&mut self, operator: &'static str, a: &Val, b: &Val) -> Flow<'p, Val> {
        if matches!(operator, "/" | "%") && self.equal(b, &Val::Int(0)) {
            return Err(Stop::Mismatch("a number is divided by zero"));
        }
        Ok(self.result(operator, a, b))
    }

    fn result(&mut self, operator: &'static str, a: &Val, b: &Val) -> Val {
        let both = [a, b].map(|val| self.as_number(val));
        let operands = both.each_ref().map(|val| match *val {
            Val::Int(value) => Operand::Constant(value),
            _ => Operand::Symbol(self.index_of(val).expect("an open number is listed")),
        });
        self.memo(operator, &both, |path| path.new_number(Number::Result(operator, operands)))
    }

    /// A comparison of numbers that `are_open_numbers`, unless the sets of shapes can answer it.
    pub(super) fn compare_open(&mut self, operator: &str, a: &Val, b: &Val) -> Option<bool> {
        match (self.concretized(a), self.concretized(b)) {
            (Val::Rank(a), Val::Rank(b)) if self.root(a) == self.root(b) => None,
            (Val::Rank(_), Val::Int(limit)) if limit < MAX_RANK.into() => None,
            (Val::Rank(shape), limit @ Val::Int(_)) => Some(if self.is_in(shape, of_rank(MAX_RANK.into())) {
                let rank = self.rank_symbol(shape);
                self.compare(operator, &rank, &limit)
            } else {
                satisfies(operator, Ordering::Less)
            }),
            (a, b @ Val::Int(_)) if operator == "==" => Some(self.equal(&a, &b)),
            (_, Val::Int(_)) if matches!(self.known(b), Val::Int(_)) => None,
            (a, b @ Val::Int(_)) => Some(self.compare(operator, &a, &b)),
            (a @ Val::Int(_), b) => Some(self.compare(&super::facts::mirrored(operator), &b, &a)),
            (a, b) => {
                let difference = self.result("-", &a, &b);
                Some(self.compare(operator, &difference, &Val::Int(0)))
            }
        }
    }

    /// Gives each rank, and each option that is computed with, a value that agrees with all answers, if it finds such.
    pub(crate) fn find_numbers(&mut self) -> bool {
        let symbols = self.facts.numbers.symbols.clone();
        let found = REACHES.into_iter().find_map(|reach| {
            let mut tries = MAX_TRIES;
            let found = self.search(vec![None; symbols.len()], reach, &mut tries);
            (tries..MAX_TRIES).step_by(8).try_for_each(|_| self.step()).ok().and(found)
        });
        let Some(values) = found else { return false };
        let is_operand = |index| {
            let uses = |(_, number): &(Val, Number)| matches!(number, Number::Result(_, operands) if operands.contains(&Operand::Symbol(index)));
            symbols.iter().any(uses)
        };
        for (index, ((symbol, number), value)) in symbols.iter().zip(values.into_iter().flatten()).enumerate()
        {
            if let Number::Rank(shape) = *number {
                self.narrow(shape, of_rank(value));
            } else if !(is_operand(index)
                || self.has_one_value(symbol)
                || matches!(number, Number::Parameter))
            {
                continue;
            }
            self.decide(symbol, Val::Int(value));
        }
        true
    }

    fn search(&self, values: Vec<Option<i128>>, reach: i128, tries: &mut usize) -> Option<Vec<Option<i128>>> {
        let Some(next) = values.iter().position(Option::is_none) else { return Some(values) };
        let turns = self.turning_points(next, &values);
        let mut candidates: Vec<_> = turns.into_iter().flat_map(|turn| turn - reach..=turn + reach).collect();
        // A tensor of rank 0 makes a poor example.
        let avoids_zero = matches!(self.facts.numbers.symbols[next].1, Number::Rank(shape) if self.domain(shape) & SCALAR == 0);
        candidates.sort_unstable_by_key(|&value| (avoids_zero && value == 0, value.abs(), value < 0));
        candidates.dedup();
        for value in candidates.into_iter().filter(|&value| self.may_have(next, value, &values)) {
            *tries = tries.checked_sub(1)?;
            let mut values = values.clone();
            values[next] = Some(value);
            let found = self.compute_results(&mut values).and_then(|()| self.search(values, reach, tries));
            if found.is_some() {
                return found;
            }
        }
        None
    }

    /// Fills in the results whose operands have values. `None` if one overflows or contradicts an answer.
    fn compute_results(&self, values: &mut [Option<i128>]) -> Option<()> {
        for (index, (_, number)) in self.facts.numbers.symbols.iter().enumerate() {
            if let (Number::Result(operator, [a, b]), None) = (number, values[index])
                && let Some((a, b)) = a.value(values).zip(b.value(values))
            {
                values[index] =
                    Some(on_ints(operator, a, b).filter(|&value| self.may_have(index, value, values))?);
            }
        }
        Some(())
    }

    fn may_have(&self, index: usize, value: i128, values: &[Option<i128>]) -> bool {
        let symbols = &self.facts.numbers.symbols;
        let is_allowed = match self.known(&symbols[index].0) {
            Val::Symbol(symbol) => {
                let ((low, high), excluded) = self.bounds(symbol);
                (low..=high).contains(&value) && !excluded.contains(&Val::Int(value))
            }
            known => known == Val::Int(value),
        };
        let Number::Rank(shape) = symbols[index].1 else { return is_allowed };
        // Two shapes may have turned out to be the same after each was given a symbol.
        let agrees = |((_, number), found): (&(Val, Number), &Option<i128>)| {
            !matches!(*number, Number::Rank(other) if self.root(other) == self.root(shape))
                || found.is_none_or(|found| found == value)
        };
        is_allowed && self.domain(shape) & of_rank(value) != 0 && symbols.iter().zip(values).all(agrees)
    }

    /// The numbers at which some answer about the symbol, or about what is computed from it, changes.
    fn turning_points(&self, wanted: usize, values: &[Option<i128>]) -> Vec<i128> {
        let symbols = &self.facts.numbers.symbols;
        let own = |(symbol, number): &(Val, Number)| {
            let mut turns: Vec<_> =
                (0..=if matches!(number, Number::Rank(_)) { MAX_RANK.into() } else { 0 }).collect();
            match self.known(symbol) {
                Val::Symbol(symbol) => {
                    let ((low, high), excluded) = self.bounds(symbol);
                    turns.extend([low, high].into_iter().filter(|limit| limit.abs() < i64::MAX.into()));
                    turns.extend(excluded.iter().filter_map(Val::as_int));
                }
                known => turns.extend(known.as_int()),
            }
            turns
        };
        let mut turns: Vec<_> = symbols.iter().map(own).collect();
        for (index, (_, number)) in symbols.iter().enumerate().skip(wanted).rev() {
            let (&Number::Result(operator, [a, b]), None) = (number, values[index]) else { continue };
            for (operand, other, is_left) in [(a, b, true), (b, a, false)] {
                let Operand::Symbol(operand) = operand else { continue };
                let others = match (other, other.value(values)) {
                    (Operand::Symbol(other), None) => turns[other].clone(),
                    (_, value) => Vec::from_iter(value),
                };
                let pairs =
                    others.iter().flat_map(|&other| turns[index].iter().map(move |&result| (other, result)));
                let found = pairs
                    .flat_map(|(other, result)| inverses(operator, is_left, other, result, &turns[operand]));
                let found: Vec<_> =
                    found.flatten().take(MAX_TURNS).filter(|&turn| i64::try_from(turn).is_ok()).collect();
                turns[operand].extend(found);
                turns[operand].sort_unstable();
                turns[operand].dedup();
            }
        }
        turns.swap_remove(wanted)
    }

    /// The rank that `find_numbers` has given the shape.
    pub(super) fn found_rank(&self, shape: Unknown) -> Option<i128> {
        let is_its = |(_, number): &&(Val, Number)| matches!(*number, Number::Rank(other) if self.root(other) == self.root(shape));
        self.known(&self.facts.numbers.symbols.iter().find(is_its)?.0).as_int()
    }

    /// The ranks that rules have asked for, each once.
    pub(super) fn asked_ranks(&self) -> Vec<i128> {
        let mut ranks = Vec::new();
        for rank in self.facts.numbers.asked.iter().filter_map(|&shape| self.found_rank(shape)) {
            ranks.extend((!ranks.contains(&rank)).then_some(rank));
        }
        ranks
    }
}
