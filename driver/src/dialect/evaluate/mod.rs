//! Runs the code of ODS's constraints. A value may be unknown, and then decides nothing.

mod datum;
mod functions;

pub(super) use datum::Datum;

use super::groups::Groups;
use crate::{Ir, Type, Value};
use datum::{all, any};
use downhaul_schema::{Arity, Code, Constraint, Function, Group, OpForm};
use smallvec::SmallVec;
use std::ops::Range;

/// How many items of lists one constraint may look at. Loops in loops could take for ever.
const MAX_WORK: usize = 1 << 24;

/// Whether the constraint is known not to hold. If `this` is an op, `op` has its parts.
pub(super) fn rejects<'a>(
    constraint: &Constraint,
    ir: &Ir<'a>,
    this: Datum<'a>,
    op: Option<(&OpForm, &Groups)>,
) -> bool {
    Evaluator { ir, this, op, items: Vec::new(), work: 0 }.truth(&constraint.code) == Some(false)
}

/// The type or the types that the code makes of these.
pub(super) fn types<'a>(code: Code, ir: &Ir<'a>, source: &[Type<'a>]) -> Option<Vec<Type<'a>>> {
    let this = match *source {
        [only] => Datum::Type(only),
        _ => source.iter().copied().map(Datum::Type).collect(),
    };
    match (Evaluator { ir, this, op: None, items: Vec::new(), work: 0 }).value(&code)? {
        Datum::Type(ty) => Some(vec![ty]),
        list => list.each(Datum::ty),
    }
}

struct Evaluator<'e, 'a> {
    ir: &'e Ir<'a>,
    this: Datum<'a>,
    op: Option<(&'e OpForm, &'e Groups)>,
    /// The item that each enclosing loop is at, with the loop's number.
    items: Vec<(usize, Datum<'a>)>,
    work: usize,
}

impl<'a> Evaluator<'_, 'a> {
    fn truth(&mut self, code: &Code) -> Option<bool> {
        self.value(code).map(|value| value.truth())
    }

    fn value(&mut self, code: &Code) -> Option<Datum<'a>> {
        (self.work < MAX_WORK).then_some(())?;
        let value = match *code {
            Code::Unknown(_) => return None,
            Code::This | Code::ThisOp => self.this.clone(),
            Code::Item(number) => self.items.iter().rev().find(|item| item.0 == number)?.1.clone(),
            Code::Null => Datum::Null,
            Code::Number(value) => Datum::Number(value),
            Code::Real(bits) => Datum::Real(f64::from_bits(bits)),
            Code::Text(text) => Datum::text(text),
            Code::TypeSpelled(spelling) => Datum::Type(self.ir.ty(spelling).ok()?),
            Code::OperandsAt(index) => {
                let (form, groups) = self.op?;
                members(form.operands.get(index)?, groups.operands.get(index)?, self.this.op()?.operands())
            }
            Code::ResultsAt(index) => {
                let (form, groups) = self.op?;
                members(form.results.get(index)?, groups.results.get(index)?, self.this.op()?.results())
            }
            Code::AttrNamed(name) => self.this.op()?.attr(name).into(),
            Code::Call(function, arguments) => self.call(function, arguments)?,
        };
        self.work += if let Datum::List(items) = &value { items.len() + 1 } else { 1 };
        Some(value)
    }

    fn call(&mut self, function: Function, arguments: &[Code]) -> Option<Datum<'a>> {
        match (function, arguments) {
            (Function::And, _) => all(arguments.iter().map(|argument| self.truth(argument))).map(Datum::from),
            (Function::Or, _) => any(arguments.iter().map(|argument| self.truth(argument))).map(Datum::from),
            (Function::Choose, [test, then, otherwise]) => {
                let chosen = if self.truth(test)? { then } else { otherwise };
                self.value(chosen)
            }
            (Function::Every(number), [list, body]) => {
                let items = self.value(list)?.items()?;
                all(items.iter().map(|item| Some(self.at_item(number, item, body)?.truth()))).map(Datum::from)
            }
            (Function::Map(number), [list, body]) => {
                self.value(list)?.items()?.iter().map(|item| self.at_item(number, item, body)).collect()
            }
            _ => {
                let values = arguments.iter().map(|argument| self.value(argument));
                let values: SmallVec<[_; 3]> = values.collect::<Option<_>>()?;
                functions::apply(function, &values, self.ir)
            }
        }
    }

    fn at_item(&mut self, number: usize, item: &Datum<'a>, body: &Code) -> Option<Datum<'a>> {
        self.items.push((number, item.clone()));
        let value = self.value(body);
        self.items.pop();
        value
    }
}

fn members<'a>(group: &Group, range: &Range<usize>, all: impl Iterator<Item = Value<'a>>) -> Datum<'a> {
    let mut members = all.skip(range.start).take(range.len()).map(Datum::Value);
    match group.arity {
        Arity::One | Arity::AtMostOne => members.next().unwrap_or(Datum::Null),
        Arity::Many | Arity::ManyLists(_) => members.collect(),
    }
}
