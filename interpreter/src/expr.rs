//! Expressions.

use crate::{
    machine::{Code, Machine, code},
    translator::{Translated, Translator, intern, intern_all, leak},
};
use downhaul_driver::{
    Attr, Feature, Mismatch, Op, Outcome, Region, Type, Value,
    dynamic::{Call, Datum, OVERFLOW},
};
use downhaul_dsl::{
    ops::{AttrKind, IntsEncoding},
    typed::{Const, Expr, Function, Kind, SetOperator},
};
use smallvec::SmallVec;

/// The code that evaluates the arguments in order, and then the body. An argument without a type stays a `Datum`.
macro_rules! apply {
    ($this:ident, $arguments:expr, |$m:ident $(, $name:ident $(: $ty:ty)?)*| $body:expr) => {{
        let [$($name),*] = $this.exactly($arguments)?;
        $crate::machine::code(move |$m| {
            $(let $name = $name($m)?; $(let $name: $ty = $name.get();)?)*
            Ok($body.into())
        })
    }};
}
pub(crate) use apply;

pub(crate) fn constant_datum(value: &Const) -> Option<Datum<'static>> {
    Some(match *value {
        Const::Bool(bit) => bit.into(),
        Const::Int(number) => i64::try_from(number).map_or_else(|_| Datum::Wide(leak(number)), Datum::Int),
        Const::Float(number) => number.into(),
        _ => return None,
    })
}

fn evaluate_all<'r>(m: &mut Machine<'_, 'r>, arguments: &[Code]) -> Outcome<SmallVec<[Datum<'r>; 6]>> {
    arguments.iter().map(|argument| argument(m)).collect()
}

fn shift(bits: i64) -> u32 {
    u32::try_from(bits).unwrap_or(u32::MAX)
}

impl Translator<'_> {
    pub(crate) fn expr(&mut self, expr: &Expr) -> Translated<Code> {
        match expr {
            &Expr::Var(var) => Ok(code(move |m| Ok(m.get(var).clone()))),
            Expr::Const(value) => Ok(self.constant(value)),
            Expr::Call(function, arguments) => self.call(function, arguments),
        }
    }

    pub(crate) fn all(&mut self, exprs: &[Expr]) -> Translated<Vec<Code>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    pub(crate) fn exactly<const N: usize>(&mut self, exprs: &[Expr]) -> Translated<[Code; N]> {
        self.all(exprs)?.try_into().map_err(|_| self.unknown(exprs))
    }

    fn constant(&mut self, value: &Const) -> Code {
        let text = |text: &'static str| code(move |_| Ok(text.into()));
        match value {
            &Const::Bool(bit) => code(move |_| Ok(bit.into())),
            &Const::Int(number) => match (i64::try_from(number), leak(number)) {
                (Ok(number), _) => code(move |_| Ok(number.into())),
                (Err(_), wide) => code(move |_| Ok(Datum::Wide(wide))),
            },
            &Const::Float(number) => code(move |_| Ok(number.into())),
            Const::Str(name) | Const::Choice(_, name) => text(intern(name)),
            Const::Target(name) => text(name),
            Const::Type(spelling) => {
                let spelling = intern(spelling);
                code(move |m| Ok(m.ir().ty(spelling)?.into()))
            }
            Const::Attr(spelling) => {
                let spelling = intern(spelling);
                code(move |m| Ok(m.ir().attr(spelling)?.into()))
            }
            Const::Absent => code(|_| Ok(Attr::ABSENT.into())),
            Const::Case(definition, names) => {
                let (definition, names) = (self.enumeration(definition), intern(names));
                code(move |m| Ok(m.ir().case(definition, names)?.into()))
            }
        }
    }

    fn call(&mut self, function: &Function, of: &[Expr]) -> Translated<Code> {
        use Function::*;
        Ok(match function {
            Option(name, _) => {
                let name = intern(name);
                code(move |m| Ok(m.settings.option(name).into()))
            }
            Target => code(|m| Ok(m.settings.target.kind().name().into())),
            Chip => code(|m| Ok(intern(m.settings.target.chip()).into())),
            Function::Feature(name) => {
                let known =
                    [("f16", self::Feature::F16), ("bf16", self::Feature::Bf16), ("fma", self::Feature::Fma)];
                let (_, feature) =
                    known.into_iter().find(|known| known.0 == *name).ok_or_else(|| self.unknown(name))?;
                code(move |m| Ok(m.settings.target.has(feature).into()))
            }
            Not => apply!(self, of, |m, holds: bool| !holds),
            Operator(operator) => self.operator(operator, of)?,
            IfElse => {
                let [condition, then, otherwise] = self.exactly(of)?;
                code(move |m| if condition(m)?.get() { then(m) } else { otherwise(m) })
            }
            Method(method) => self.method(method.name, of)?,
            Helper(helper) => {
                let (call, arguments) = (self.helper(helper)?.call, self.all(of)?);
                code(move |m| {
                    call(self::Call {
                        arguments: &evaluate_all(m, &arguments)?,
                        ir: m.ir(),
                        rewriter: m.rewriter,
                    })
                })
            }
            Function::Call(callee) => {
                let (routine, arguments) = (self.subroutine(callee)?, self.all(of)?);
                code(move |m| evaluate_all(m, &arguments).and_then(|inputs| m.call(routine, inputs)))
            }
            Invoke(_) => {
                let ([closure], arguments) = (self.exactly(&of[..1])?, self.all(&of[1..])?);
                code(move |m| {
                    let (closure, arguments) = (closure(m)?, evaluate_all(m, &arguments)?);
                    m.invoke(&closure, arguments)
                })
            }
            List | Tuple | Concat | TypesOf | Range | Repeat | Operands | ConstantLast | EitherOrder
            | Group(..) | ResultTypes | Regions | Arguments | ArgumentTypes | YieldedTypes | Inline => {
                self.list(function, of)?
            }
            Contains => apply!(self, of, |m, list, item| list.items().contains(&item)),
            Position => {
                apply!(self, of, |m, list, item| downhaul_driver::support::index_of(list.items(), item)?)
            }
            SameItems => apply!(self, of, |m, a, b| a.items() == b.items()),
            Length => apply!(self, of, |m, list| list.items().len() as i64),
            At => apply!(self, of, |m, list, index: i64| downhaul_driver::at(list.items(), index)?),
            All => apply!(self, of, |m, list| list.items().iter().all(Datum::get)),
            Any => apply!(self, of, |m, list| list.items().iter().any(Datum::get)),
            TypeOf => apply!(self, of, |m, value: Value| value.ty()),
            &ResultType(index) => apply!(self, of, |m, op: Op| op.result_type(index)?),
            Terminator => apply!(self, of, |m, region: Region| region.pure_body()?.1),
            &Attribute { ref name, native } => {
                let name = intern(name);
                apply!(self, of, |m, op: Op| if native { op.property(name) } else { op.attr(name) })
            }
            AttributesExcept(names) => {
                let names = intern_all(names);
                apply!(self, of, |m, op: Op| m.ir().attrs_except(op, names))
            }
            OrDefault => apply!(self, of, |m, attr: Attr, default: Attr| attr.or(default)),
            Is(name) => {
                let name = intern(name);
                apply!(self, of, |m, op: Op| m.ir().is(op, name))
            }
            IsLiteral => {
                apply!(self, of, |m, value: Value, literal| m.ir().is_literal(value, literal.literal()))
            }
            &IsInstance(definition) if definition.is_type => {
                apply!(self, of, |m, ty: Type| ty.is_instance(definition))
            }
            &IsInstance(definition) => apply!(self, of, |m, attr: Attr| attr.is_instance(definition)),
            &Parameter(definition, index) if definition.is_type => {
                apply!(self, of, |m, ty: Type| ty.parameter(definition, index as i64)?)
            }
            &Parameter(definition, index) => {
                apply!(self, of, |m, attr: Attr| attr.parameter(definition, index as i64)?)
            }
            &Instantiate(definition) => {
                let parameters = self.all(of)?;
                code(move |m| {
                    let parameters: Vec<Attr> =
                        evaluate_all(m, &parameters)?.iter().map(Datum::get).collect();
                    Ok(match definition.is_type {
                        true => m.ir().defined_type(definition, &parameters)?.into(),
                        false => m.ir().defined_attr(definition, &parameters)?.into(),
                    })
                })
            }
            IsConstant => apply!(self, of, |m, value: Value| value.constant().is_present()),
            Lacks(names) => {
                let names = intern_all(names);
                apply!(self, of, |m, op: Op| op.lacks(names).map(Datum::from)?)
            }
            &UsualTypes(any_integer) => {
                let ([op], named) = (self.exactly(&of[..1])?, self.items(&of[1])?);
                code(move |m| {
                    let (op, named): (Op, _) = (op(m)?.get(), named.plain(m)?);
                    let test = if any_integer { Op::usual_or_integer_types } else { Op::usual_types };
                    test(op, &named).map(Datum::from)
                })
            }
            TensorsOfNumbers => apply!(self, of, |m, op: Op| op.tensors_of_numbers().map(Datum::from)?),
            Has(definition, names) => {
                let (definition, names) = (self.enumeration(definition), intern(names));
                apply!(self, of, |m, flags: Attr| m.ir().has(definition, flags, names))
            }
            IsUnused if of.len() == 2 => {
                apply!(self, of, |m, op: Op, index: i64| m.rw().is_result_unused(op, index)?)
            }
            IsUnused => apply!(self, of, |m, subject| match subject {
                Datum::Op(op) => m.rw().is_unused(op),
                value => m.rw().is_unused(value.get::<Value>()),
            }),
            HasEffects => apply!(self, of, |m, subject| match subject {
                Datum::Op(op) => m.ir().has_effects(op),
                Datum::Region(region) => m.ir().has_effects(region),
                value => m.ir().has_effects(value.get::<Value>()),
            }),
            &UnusedResult(index) => apply!(self, of, |m, op: Op| m.rw().unused_result(op, index)?),
            CombineFlags(definition, operator) => {
                let definition = self.enumeration(definition);
                let combine: fn(u64, u64) -> u64 = match operator {
                    SetOperator::Intersection => |a, b| a & b,
                    SetOperator::Union => |a, b| a | b,
                    SetOperator::Difference => |a, b| a & !b,
                };
                apply!(self, of, |m, a: Attr, b: Attr| m.ir().flags(definition, [a, b], combine)?)
            }
            Translate(from, to) => {
                let (from, to) = (self.enumeration(from), self.enumeration(to));
                apply!(self, of, |m, attr: Attr| m.ir().translate(attr, from, to)?)
            }
            ForgetEnum => self.expr(&of[0])?,
            Encode(kind) => self.encode(kind, of)?,
            Decode(kind) => self.decode(kind, of)?,
            Array => apply!(self, of, |m, items| m.ir().array(&items.list())),
            EmptyRegion => code(|m| Ok(m.rw().empty_region().into())),
        })
    }

    fn operator(&mut self, operator: &str, of: &[Expr]) -> Translated<Code> {
        type OnInts = fn(i64, i64) -> Option<i64>;
        type OnFloats = fn(f64, f64) -> f64;
        let (on_ints, on_floats): (OnInts, Option<OnFloats>) = match operator {
            "&&" | "||" => {
                let ([a, b], deciding) = (self.exactly(of)?, operator == "||");
                return Ok(code(
                    move |m| if a(m)?.get::<bool>() == deciding { Ok(deciding.into()) } else { b(m) },
                ));
            }
            "==" => return Ok(apply!(self, of, |m, a, b| a == b)),
            "!=" => return Ok(apply!(self, of, |m, a, b| a != b)),
            "<" | "<=" | ">" | ">=" => {
                let operator = intern(operator);
                return Ok(apply!(self, of, |m, a, b| match a {
                    Datum::Int(a) => Some(a.cmp(&b.get())),
                    a => a.get::<f64>().partial_cmp(&b.get()),
                }
                .is_some_and(|order| downhaul_dsl::cases::satisfies(operator, order))));
            }
            "+" => (i64::checked_add, Some(|a, b| a + b)),
            "-" => (i64::checked_sub, Some(|a, b| a - b)),
            "*" => (i64::checked_mul, Some(|a, b| a * b)),
            "/" => (i64::checked_div, Some(|a, b| a / b)),
            "%" => (i64::checked_rem, Some(|a, b| a % b)),
            "&" => (|a, b| Some(a & b), None),
            "|" => (|a, b| Some(a | b), None),
            "^" => (|a, b| Some(a ^ b), None),
            "<<" => (|a, b| a.checked_shl(shift(b)), None),
            ">>" => (|a, b| a.checked_shr(shift(b)), None),
            _ => return Err(self.unknown(operator)),
        };
        Ok(apply!(self, of, |m, a, b| match (a, on_floats) {
            (Datum::Float(a), Some(on_floats)) => Datum::Float(on_floats(a, b.get())),
            (a, _) => Datum::Int(on_ints(a.get(), b.get()).ok_or(Mismatch::new(OVERFLOW))?),
        }))
    }

    fn encode(&mut self, kind: &AttrKind, of: &[Expr]) -> Translated<Code> {
        Ok(match kind {
            AttrKind::Unit => apply!(self, of, |m, present: bool| m.ir().unit(present)),
            AttrKind::Bool => apply!(self, of, |m, bit: bool| m.ir().bool(bit)),
            AttrKind::Int(ty) | AttrKind::Float(ty) => {
                let ty = intern(ty);
                apply!(self, of, |m, number| m.ir().literal(number.literal(), m.ir().ty(ty)?)?)
            }
            AttrKind::Str => apply!(self, of, |m, text: &str| m.ir().string(text)),
            AttrKind::Symbol => apply!(self, of, |m, name: &str| m.ir().symbol(name)),
            AttrKind::Type => apply!(self, of, |m, ty: Type| ty.to_attr()),
            AttrKind::Ints(IntsEncoding::I64Array) => {
                apply!(self, of, |m, list| m.ir().i64_array(&list.list()))
            }
            AttrKind::Ints(IntsEncoding::I32Array) => {
                apply!(self, of, |m, list| m.ir().i32_array(&list.list())?)
            }
            AttrKind::Ints(IntsEncoding::List) => {
                apply!(self, of, |m, list| m.ir().i64_list(&list.list())?)
            }
            AttrKind::Ints(IntsEncoding::Tensor) => {
                apply!(self, of, |m, list| m.ir().i64_tensor(&list.list()))
            }
            AttrKind::Other | AttrKind::Enum(_) | AttrKind::Enums(_) => self.expr(&of[0])?,
        })
    }

    fn decode(&mut self, kind: &Kind, of: &[Expr]) -> Translated<Code> {
        Ok(match kind {
            Kind::Bool => apply!(self, of, |m, attr: Attr| attr.int()? != 0),
            Kind::Int => apply!(self, of, |m, attr: Attr| attr.int()?),
            Kind::Float => apply!(self, of, |m, attr: Attr| attr.float()?),
            Kind::Str => apply!(self, of, |m, attr: Attr| attr.text()?),
            Kind::Type => apply!(self, of, |m, attr: Attr| attr.to_type()?),
            Kind::List(item) if **item == Kind::Int => apply!(self, of, |m, attr: Attr| attr.ints()?),
            other => return Err(self.unknown(other)),
        })
    }
}
