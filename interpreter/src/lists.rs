//! Lists. Most are read once, so their items go into a buffer on the stack, and only a list that is kept is allocated.

use crate::{
    machine::{Code, Machine, code},
    translator::{Translated, Translator},
};
use downhaul_driver::{
    Op, Outcome, Region, Value,
    dynamic::{Datum, Plain},
    support::list_length,
};
use downhaul_dsl::typed::{Expr, Function};
use smallvec::SmallVec;

pub(crate) type Buffer<'r> = SmallVec<[Datum<'r>; 6]>;

type Append = dyn for<'r> Fn(&mut Machine<'_, 'r>, &mut Buffer<'r>) -> Outcome<()> + Send + Sync;

/// Gives the items of a list.
pub(crate) struct Items(Box<Append>);

impl Items {
    fn new(
        append: impl for<'r> Fn(&mut Machine<'_, 'r>, &mut Buffer<'r>) -> Outcome<()> + Send + Sync + 'static,
    ) -> Self {
        Self(Box::new(append))
    }

    #[inline]
    pub(crate) fn append<'r>(&self, m: &mut Machine<'_, 'r>, buffer: &mut Buffer<'r>) -> Outcome<()> {
        self.0(m, buffer)
    }

    #[inline]
    pub(crate) fn plain<'r, T: Plain<'r>>(&self, m: &mut Machine<'_, 'r>) -> Outcome<SmallVec<[T; 6]>> {
        let mut buffer = Buffer::new();
        self.append(m, &mut buffer)?;
        Ok(buffer.iter().map(Datum::get).collect())
    }
}

/// As `apply!`, for a body that is an iterator.
macro_rules! each {
    ($this:ident, $arguments:expr, |$m:ident $(, $name:ident $(: $ty:ty)?)*| $items:expr) => {{
        let [$($name),*] = $this.exactly($arguments)?;
        Items::new(move |$m, buffer| {
            $(let $name = $name($m)?; $(let $name: $ty = $name.get();)?)*
            for item in $items {
                buffer.push(item.into());
            }
            Ok(())
        })
    }};
}

impl Translator<'_> {
    pub(crate) fn list(&mut self, function: &Function, of: &[Expr]) -> Translated<Code> {
        let items = self.made_items(function, of)?.ok_or_else(|| self.unknown(function))?;
        Ok(code(move |m| {
            let mut buffer = Buffer::new();
            items.append(m, &mut buffer)?;
            Ok(buffer.drain(..).collect())
        }))
    }

    pub(crate) fn items(&mut self, list: &Expr) -> Translated<Items> {
        if let Expr::Call(function, of) = list
            && let Some(items) = self.made_items(function, of)?
        {
            return Ok(items);
        }
        Ok(each!(self, std::slice::from_ref(list), |m, list| list.items().iter().cloned()))
    }

    /// `None` unless the function makes a list item by item.
    fn made_items(&mut self, function: &Function, of: &[Expr]) -> Translated<Option<Items>> {
        use Function::*;
        Ok(Some(match function {
            List | Tuple => {
                let items = self.all(of)?;
                Items::new(move |m, buffer| {
                    items.iter().try_for_each(|item| item(m).map(|item| buffer.push(item)))
                })
            }
            Concat => {
                let lists = of.iter().map(|list| self.items(list)).collect::<Translated<Vec<_>>>()?;
                Items::new(move |m, buffer| lists.iter().try_for_each(|list| list.append(m, buffer)))
            }
            TypesOf => {
                each!(self, of, |m, values| values.items().iter().map(|value| value.get::<Value>().ty()))
            }
            Range => each!(self, of, |m, end: i64| 0..list_length(end)?),
            Repeat => each!(self, of, |m, item, count: i64| (0..list_length(count)?).map(|_| item.clone())),
            Operands => each!(self, of, |m, op: Op| op.operands()),
            ConstantLast => each!(self, of, |m, op: Op| m.rw().constant_last(op)?),
            EitherOrder => each!(self, of, |m, op: Op| m.rw().either_order(op)?),
            Group(index, variadic) => {
                let (index, variadic) = (*index, variadic.clone());
                each!(self, of, |m, op: Op| op.group(index, &variadic)?)
            }
            ResultTypes => each!(self, of, |m, op: Op| op.result_types()),
            Regions => each!(self, of, |m, op: Op| op.regions()),
            Arguments => each!(self, of, |m, region: Region| region.body()?.0.arguments()),
            ArgumentTypes => each!(self, of, |m, region: Region| region.body()?.0.arguments().map(Value::ty)),
            YieldedTypes => each!(self, of, |m, region: Region| region.body()?.1.operand_types()),
            Inline => each!(self, of, |m, region: Region, values| m.rw().inline(region, values.list())?),
            _ => return Ok(None),
        }))
    }
}
