//! Expressions as Rust.

use super::{
    locals::{Wish, placeholder},
    overflow::checked_method,
    prepare::setting_kind,
    steps::tuple,
    unit::Unit,
    writer::Writer,
};
use crate::{
    ops::{AttrKind, EnumDef, IntsEncoding},
    typed::{Callee, Const, Expr, Function, Kind, SetOperator, Signature},
};
use downhaul_schema::Definition;
use heck::ToUpperCamelCase;
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use std::sync::Arc;

/// How tightly an expression holds together, so that brackets stand only where they must.
fn precedence(expr: &Expr) -> u8 {
    match expr {
        Expr::Call(Function::IfElse, _) => 0,
        Expr::Call(Function::Operator("||"), _) => 1,
        Expr::Call(Function::Operator("&&"), _) => 2,
        Expr::Call(Function::Operator("+" | "-"), _) => 4,
        Expr::Call(Function::Operator("*" | "/" | "%"), _) => 5,
        Expr::Call(
            Function::Operator(_) | Function::SameItems | Function::Decode(Kind::Bool) | Function::Length,
            _,
        ) => 3,
        Expr::Call(Function::Not, _) => 6,
        Expr::Const(Const::Int(..0)) => 6,
        _ => 7,
    }
}

pub(super) fn rust_type(kind: &Kind, unit: &Unit) -> TokenStream {
    match kind {
        Kind::Value => quote!(Value<'r>),
        Kind::Type => quote!(Type<'r>),
        Kind::Attr(_) => quote!(Attr<'r>),
        Kind::Region => quote!(Region<'r>),
        Kind::Op => quote!(Op<'r>),
        Kind::Bool => quote!(bool),
        Kind::Int => quote!(i64),
        Kind::Float => quote!(f64),
        Kind::Str => quote!(&'r str),
        Kind::Target => quote!(TargetKind),
        Kind::Choice(choice) => camel(&choice.option),
        Kind::Affine if unit.has_rules => quote!(::downhaul::support::AffineExpr<'r>),
        Kind::Affine => quote!(AffineExpr<'r>),
        Kind::List(item) => {
            let item = rust_type(item, unit);
            quote!(Vec<#item>)
        }
        Kind::Function(signature) => {
            let parameters = signature.parameters.iter().map(|kind| parameter_type(kind, unit));
            let result = results_type(signature, unit);
            quote!(&dyn Fn(#(#parameters),*) -> Outcome<#result>)
        }
    }
}

/// The type at which a function takes it.
pub(super) fn parameter_type(kind: &Kind, unit: &Unit) -> TokenStream {
    let Kind::List(item) = kind else { return rust_type(kind, unit) };
    let item = rust_type(item, unit);
    quote!(&[#item])
}

pub(super) fn results_type(signature: &Signature, unit: &Unit) -> TokenStream {
    tuple(signature.results.iter().map(|kind| rust_type(kind, unit)).collect())
}

pub(super) fn is_empty_list(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(Function::List, items) if items.is_empty())
}

/// An empty list that states its type. The lifetime is left out, since a legality test has no name for it.
pub(super) fn empty_list(kind: &Kind, unit: &Unit) -> TokenStream {
    let ty = rust_type(kind, unit).to_string().replace("'r", "'_").replacen('<', "::<", 1);
    format!("{ty}::new()").parse().expect("a type is made of tokens")
}

pub(super) fn camel(name: &str) -> TokenStream {
    let name = format_ident!("{}", name.to_upper_camel_case());
    quote!(#name)
}

pub(super) fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

fn float(value: f64) -> TokenStream {
    let magnitude = match value.abs() {
        nan if nan.is_nan() => return quote!(f64::NAN),
        f64::INFINITY => quote!(f64::INFINITY),
        finite => format!("{finite:?}").parse().expect("a float prints as a literal"),
    };
    if value.is_sign_negative() { quote!(-#magnitude) } else { magnitude }
}

fn integer(value: i128) -> TokenStream {
    let suffix = match value {
        _ if i32::try_from(value).is_ok() => "",
        _ if i64::try_from(value).is_ok() => "_i64",
        _ => "_i128",
    };
    format!("{value}{suffix}").parse().expect("an integer prints as a literal")
}

impl Writer<'_, '_> {
    /// The expression by value; a list is a `Vec`.
    pub(super) fn expr(&mut self, expr: &Expr) -> TokenStream {
        match expr {
            Expr::Var(var) => {
                let name = self.variable(*var);
                match self.variables[var.0].kind {
                    Kind::List(_) if self.borrowed.contains(var) => quote!(#name.to_vec()),
                    Kind::List(_) => quote!(#name.clone()),
                    _ => name,
                }
            }
            Expr::Const(value) => self.constant(value),
            Expr::Call(function, arguments) => self.call(function, arguments),
        }
    }

    /// As an argument of this kind.
    pub(super) fn argument(&mut self, expr: &Expr, kind: &Kind) -> TokenStream {
        match kind {
            Kind::List(_) => self.slice(expr),
            Kind::Function(_) if !matches!(expr, Expr::Var(var) if self.borrowed.contains(var)) => {
                let closure = self.expr(expr);
                quote!(&#closure)
            }
            _ => self.expr(expr),
        }
    }

    /// A string literal.
    pub(super) fn text(&mut self, text: &str, role: &'static str) -> TokenStream {
        self.constant_code(quote!(#text), quote!(&'static str), role)
    }

    fn texts(&mut self, texts: &[String], role: &'static str) -> TokenStream {
        self.constant_code(quote!(&[#(#texts),*]), quote!(&[&'static str]), role)
    }

    fn enumeration(&mut self, definition: &Arc<EnumDef>) -> TokenStream {
        let table = self.unit.enumeration(definition);
        self.constant_code(quote!(&#table), quote!(&'static Enum), "cases")
    }

    fn definition(&mut self, definition: &'static Definition) -> TokenStream {
        let table = super::tables::constant(self.unit, &definition);
        self.constant_code(table, quote!(&'static ::downhaul::support::tables::Definition), "definition")
    }

    /// The arguments after its own are the settings that it reads.
    fn call_subroutine(&mut self, callee: &Callee, arguments: &[Expr]) -> TokenStream {
        let (name, own) = (self.unit.callee(callee), &callee.signature.parameters);
        let kinds: Vec<_> = own.iter().cloned().chain(callee.settings.iter().map(setting_kind)).collect();
        for (argument, parameter) in arguments.iter().zip(&callee.routine.variables[..own.len()]) {
            self.give_role(argument, &callee.name, &parameter.name);
        }
        let (host, result) =
            (&self.unit.functions.home(callee).host, results_type(&callee.signature, self.unit));
        let parameters = kinds.iter().map(|kind| parameter_type(kind, self.unit));
        let (ty, path) =
            (quote!(fn(&#host<'r> #(, #parameters)*) -> Outcome<#result>), format_ident!("{name}"));
        let wish = || Wish::Function(name.to_owned());
        let function =
            self.hole(wish(), quote!(#path), ty, "function").unwrap_or_else(|| self.add_local(wish()));
        self.callees.insert(function, callee.clone());
        let argument = |(at, (argument, kind))| match callee.parameter_name(at) {
            Some(role) => self.in_role(role, |this| this.argument(argument, kind)),
            None => self.argument(argument, kind),
        };
        let (function, arguments) =
            (placeholder(function), arguments.iter().zip(&kinds).enumerate().map(argument));
        quote!(#function(rw #(, #arguments)*)?)
    }

    fn operand(&mut self, expr: &Expr, at_least: u8) -> TokenStream {
        let code = self.expr(expr);
        let is_call = || checked_method(expr, self.variables).is_some();
        if precedence(expr) < at_least && !is_call() { quote!((#code)) } else { code }
    }

    /// A list to call a method on.
    pub(super) fn place(&mut self, list: &Expr) -> TokenStream {
        match list {
            Expr::Var(var) => self.variable(*var),
            Expr::Call(Function::List, items) => {
                let items = items.iter().map(|item| self.expr(item));
                quote!([#(#items),*])
            }
            _ => self.operand(list, 7),
        }
    }

    pub(super) fn slice(&mut self, list: &Expr) -> TokenStream {
        let place = self.place(list);
        if matches!(list, Expr::Var(var) if self.borrowed.contains(var)) { place } else { quote!(&#place) }
    }

    /// A list for a parameter of type `impl AsRef<[T]>`.
    pub(super) fn as_ref(&mut self, list: &Expr) -> TokenStream {
        if matches!(list, Expr::Var(_)) { self.slice(list) } else { self.place(list) }
    }

    /// A list to iterate over, without a copy of it.
    pub(super) fn iterator(&mut self, list: &Expr) -> TokenStream {
        let Expr::Call(function, arguments) = list else {
            let holds_lists = matches!(list, Expr::Var(var) if matches!(&self.variables[var.0].kind, Kind::List(item) if matches!(**item, Kind::List(_))));
            let list = self.place(list);
            return if holds_lists { quote!(#list.iter().cloned()) } else { quote!(#list.iter().copied()) };
        };
        let mut first = || self.operand(&arguments[0], 4);
        let (of, method) = match function {
            Function::Operands => (first(), quote!(operands())),
            Function::ResultTypes => (first(), quote!(result_types())),
            Function::Regions => (first(), quote!(regions())),
            Function::Arguments => (first(), quote!(body()?.0.arguments())),
            Function::ArgumentTypes => (first(), quote!(body()?.0.arguments().map(Value::ty))),
            Function::YieldedTypes => (first(), quote!(body()?.1.operand_types())),
            Function::TypesOf => (self.place(&arguments[0]), quote!(iter().map(|value| value.ty()))),
            Function::Range => {
                let end = self.length(&arguments[0], 4);
                return quote!(0..#end);
            }
            _ => return self.place(list),
        };
        quote!(#of.#method)
    }

    /// The length of a new list. One that the IR supplies, such as a number of elements, may exceed all memory.
    fn length(&mut self, length: &Expr, precedence: u8) -> TokenStream {
        let is_small = match length {
            Expr::Call(Function::Method(method), _) => matches!(method.name, "rank" | "width"),
            other => matches!(other, Expr::Call(Function::Length, _)),
        };
        if is_small {
            return self.operand(length, precedence);
        }
        let length = self.expr(length);
        quote!(list_length(#length)?)
    }

    fn constant(&mut self, value: &Const) -> TokenStream {
        match value {
            Const::Bool(value) => self.constant_code(quote!(#value), quote!(bool), "flag"),
            Const::Int(value) => {
                let ty = if i64::try_from(*value).is_ok() { quote!(i64) } else { quote!(i128) };
                self.constant_code(integer(*value), ty, "number")
            }
            Const::Float(value) => self.constant_code(float(*value), quote!(f64), "number"),
            Const::Str(text) => self.text(text, "text"),
            Const::Type(text) => {
                let text = self.text(text, "type_name");
                quote!(rw.ty(#text)?)
            }
            Const::Attr(text) => {
                let text = self.text(text, "spelling");
                quote!(rw.attr(#text)?)
            }
            Const::Absent => quote!(Attr::ABSENT),
            Const::Case(definition, names) => {
                let (definition, names) = (self.enumeration(definition), self.text(names, "case"));
                quote!(rw.case(#definition, #names)?)
            }
            Const::Target(name) => {
                let name = camel(name);
                quote!(TargetKind::#name)
            }
            Const::Choice(choice, case) => {
                let (option, case) = (camel(&choice.option), camel(case));
                quote!(#option::#case)
            }
        }
    }

    fn call(&mut self, function: &Function, arguments: &[Expr]) -> TokenStream {
        use Function::*;
        let whole = || Expr::Call(function.clone(), arguments.to_vec());
        match function {
            Option(name, kind) => {
                let name = format_ident!("{name}");
                if *kind == Kind::Str { quote!(options.#name.as_str()) } else { quote!(options.#name) }
            }
            Target => quote!(target.kind()),
            Chip => quote!(target.chip()),
            Feature(name) => {
                let name = camel(name);
                quote!(target.has(Feature::#name))
            }
            Operator(operator) => {
                if let Some(method) = checked_method(&whole(), self.variables) {
                    let (method, [left, right]) =
                        (format_ident!("{method}"), [0, 1].map(|at| self.expr(&arguments[at])));
                    let is_shift = matches!(*operator, "<<" | ">>");
                    let right =
                        if is_shift { quote!(u32::try_from(#right).unwrap_or(u32::MAX)) } else { right };
                    let number = quote!(i64::#method(#left, #right));
                    return if self.is_setting { quote!(#number?) } else { quote!(rw.fits(#number)?) };
                }
                let level = precedence(&Expr::call(function.clone(), []));
                let (left, right) = (
                    self.operand(&arguments[0], level + u8::from(level == 3)),
                    self.operand(&arguments[1], level + 1),
                );
                let operator: TokenStream = operator.parse().expect("the operators are Rust's");
                quote!(#left #operator #right)
            }
            IfElse => {
                let [condition, then, otherwise] = [0, 1, 2].map(|index| self.expr(&arguments[index]));
                quote!(if #condition { #then } else { #otherwise })
            }
            Method(method) => {
                let (name, skipped) = (format_ident!("{}", method.rust), usize::from(!method.of_rewriter));
                let receiver = if method.of_rewriter { quote!(rw) } else { self.operand(&arguments[0], 7) };
                let rest = arguments
                    .iter()
                    .zip(method.kinds())
                    .skip(skipped)
                    .map(|(argument, kind)| self.argument(argument, &kind));
                let fails = method.fallible.then(|| quote!(?));
                quote!(#receiver.#name(#(#rest),*) #fails)
            }
            Helper(helper) => {
                let name = format_ident!("{}", helper.name);
                let arguments = arguments
                    .iter()
                    .zip(&helper.parameters)
                    .map(|(argument, kind)| self.argument(argument, kind));
                let call = quote!(super::#name(rw #(, #arguments)*)?);
                match &helper.result {
                    Kind::Str => quote!(rw.intern(&#call)),
                    list if *list == Kind::Str.list() => quote!(rw.intern_all(&#call)),
                    _ => call,
                }
            }
            Call(callee) => self.call_subroutine(callee, arguments),
            Invoke(signature) => {
                let closure = self.expr(&arguments[0]);
                let arguments = arguments[1..]
                    .iter()
                    .zip(&signature.parameters)
                    .map(|(argument, kind)| self.argument(argument, kind));
                quote!(#closure(#(#arguments),*)?)
            }
            Tuple => tuple(arguments.iter().map(|item| self.expr(item)).collect()),
            ForgetEnum => self.operand(&arguments[0], 7),
            Operands | ResultTypes | Regions | Arguments | ArgumentTypes | YieldedTypes | TypesOf => {
                let items = self.iterator(&whole());
                quote!(Vec::from_iter(#items))
            }
            Range => {
                let end = self.length(&arguments[0], 0);
                quote!(range_to(#end))
            }
            List | Concat | Contains | Position | SameItems | Length | Repeat | At | All | Any | Array => {
                self.list_call(function, arguments)
            }
            Encode(kind) => self.encode(kind, &arguments[0]),
            EmptyRegion => quote!(rw.empty_region()),
            Instantiate(definition) => {
                let table = self.definition(definition);
                let parameters = arguments.iter().map(|parameter| self.expr(parameter));
                let method = if definition.is_type { quote!(defined_type) } else { quote!(defined_attr) };
                quote!(rw.#method(#table, &[#(#parameters),*])?)
            }
            _ => self.query(function, arguments),
        }
    }

    fn list_call(&mut self, function: &Function, arguments: &[Expr]) -> TokenStream {
        // Nothing tells rustc what the items of `[]` are, and the language takes them for integers.
        if let [list, other @ ..] = arguments
            && is_empty_list(list)
            && matches!(function, Function::At | Function::Position | Function::Contains)
        {
            let none = Expr::call(Function::Range, [Expr::Const(Const::Int(0))]);
            return self.list_call(function, &[&[none], other].concat());
        }
        let mut each = |write: fn(&mut Self, &Expr) -> TokenStream| {
            arguments.iter().map(|argument| write(self, argument)).collect::<Vec<_>>()
        };
        match function {
            Function::List => {
                let items = each(Self::expr);
                quote!(vec![#(#items),*])
            }
            Function::Repeat => {
                let (item, count) = (self.expr(&arguments[0]), self.length(&arguments[1], 0));
                quote!(repeated(#item, #count))
            }
            Function::Concat => {
                let lists = each(Self::place);
                quote!([#(&#lists[..]),*].concat())
            }
            Function::SameItems if arguments.iter().any(is_empty_list) => {
                let list = self.place(&arguments[usize::from(is_empty_list(&arguments[0]))]);
                quote!(#list.is_empty())
            }
            Function::SameItems => {
                let lists = each(Self::place);
                quote!(#(#lists[..])==*)
            }
            Function::Contains => {
                let (list, item) = (self.place(&arguments[0]), self.operand(&arguments[1], 6));
                quote!(#list.contains(&#item))
            }
            Function::At | Function::Position => {
                let (list, other) = (self.slice(&arguments[0]), self.expr(&arguments[1]));
                if *function == Function::At {
                    quote!(at(#list, #other)?)
                } else {
                    quote!(index_of(#list, #other)?)
                }
            }
            Function::All => {
                let list = self.slice(&arguments[0]);
                quote!(all_hold(#list))
            }
            Function::Array => {
                let list = self.slice(&arguments[0]);
                quote!(rw.array(#list))
            }
            _ => {
                let list = self.place(&arguments[0]);
                match function {
                    Function::Length => quote!(#list.len() as i64),
                    _ => quote!(#list.contains(&true)),
                }
            }
        }
    }

    /// A question about the first argument.
    fn query(&mut self, function: &Function, arguments: &[Expr]) -> TokenStream {
        use Function::*;
        let binds = match function {
            HasEffects | IsUnused | CombineFlags(..) | Has(..) | Translate(..) | Is(_)
            | AttributesExcept(_) => 0,
            Not => 6,
            _ => 7,
        };
        let it = self.operand(&arguments[0], binds);
        match function {
            Not => quote!(!#it),
            TypeOf => quote!(#it.ty()),
            ConstantLast => quote!(rw.constant_last(#it)?),
            EitherOrder => quote!(rw.either_order(#it)?),
            Group(index, variadic) => {
                let index = number(*index);
                quote!(#it.group(#index, &[#(#variadic),*])?)
            }
            ResultType(index) => {
                let index = number(*index);
                quote!(#it.result_type(#index)?)
            }
            Terminator => quote!(#it.pure_body()?.1),
            Attribute { name, native } => {
                let name = self.text(name, "attribute");
                if *native { quote!(#it.property(#name)) } else { quote!(#it.attr(#name)) }
            }
            AttributesExcept(names) => {
                let names = self.texts(names, "named");
                quote!(rw.attrs_except(#it, #names))
            }
            Is(name) => {
                let name = self.text(name, "op_name");
                quote!(rw.is(#it, #name))
            }
            IsInstance(definition) => {
                let table = self.definition(definition);
                quote!(#it.is_instance(#table))
            }
            Parameter(definition, index) => {
                let (table, index) = (self.definition(definition), number(*index));
                quote!(#it.parameter(#table, #index)?)
            }
            IsConstant => quote!(#it.constant().is_present()),
            Lacks(names) => {
                let names = self.texts(names, "absent");
                quote!(#it.lacks(#names)?)
            }
            Has(definition, names) => {
                let (definition, names) = (self.enumeration(definition), self.text(names, "flags"));
                quote!(rw.has(#definition, #it, #names))
            }
            Translate(from, to) => {
                let (from, to) = (self.enumeration(from), self.enumeration(to));
                quote!(rw.translate(#it, #from, #to)?)
            }
            Decode(Kind::Bool) => quote!(#it.int()? != 0),
            Decode(Kind::Int) => quote!(#it.int()?),
            Decode(Kind::Float) => quote!(#it.float()?),
            Decode(Kind::Str) => quote!(#it.text()?),
            Decode(Kind::Type) => quote!(#it.to_type()?),
            Decode(_) => quote!(#it.ints()?),
            TensorsOfNumbers => quote!(#it.tensors_of_numbers()?),
            UsualTypes(any_integer) => {
                let named = self.slice(&arguments[1]);
                if *any_integer {
                    quote!(#it.usual_or_integer_types(#named)?)
                } else {
                    quote!(#it.usual_types(#named)?)
                }
            }
            IsUnused => match arguments.get(1).map(|index| self.expr(index)) {
                Some(index) => quote!(rw.is_result_unused(#it, #index)?),
                None => quote!(rw.is_unused(#it)),
            },
            HasEffects => quote!(rw.has_effects(#it)),
            UnusedResult(index) => {
                let index = number(*index);
                quote!(rw.unused_result(#it, #index)?)
            }
            CombineFlags(definition, operator) => {
                let (definition, other) = (self.enumeration(definition), self.expr(&arguments[1]));
                let bits = match operator {
                    SetOperator::Intersection => quote!(a & b),
                    SetOperator::Union => quote!(a | b),
                    SetOperator::Difference => quote!(a & !b),
                };
                quote!(rw.flags(#definition, [#it, #other], |a, b| #bits)?)
            }
            Inline => {
                let values = self.as_ref(&arguments[1]);
                quote!(rw.inline(#it, #values)?)
            }
            _ => {
                let other = self.expr(&arguments[1]);
                if *function == OrDefault {
                    quote!(#it.or(#other))
                } else {
                    quote!(rw.is_literal(#it, #other))
                }
            }
        }
    }

    fn encode(&mut self, kind: &AttrKind, content: &Expr) -> TokenStream {
        let it = match kind {
            AttrKind::Ints(_) => self.slice(content),
            AttrKind::Type => self.operand(content, 7),
            _ => self.expr(content),
        };
        match kind {
            AttrKind::Unit => quote!(rw.unit(#it)),
            AttrKind::Bool => quote!(rw.bool(#it)),
            AttrKind::Int(ty) | AttrKind::Float(ty) => quote!(rw.literal(#it, rw.ty(#ty)?)?),
            AttrKind::Str => quote!(rw.string(#it)),
            AttrKind::Symbol => quote!(rw.symbol(#it)),
            AttrKind::Type => quote!(#it.to_attr()),
            AttrKind::Ints(IntsEncoding::I64Array) => quote!(rw.i64_array(#it)),
            AttrKind::Ints(IntsEncoding::I32Array) => quote!(rw.i32_array(#it)?),
            AttrKind::Ints(IntsEncoding::List) => quote!(rw.i64_list(#it)?),
            AttrKind::Ints(IntsEncoding::Tensor) => quote!(rw.i64_tensor(#it)),
            AttrKind::Other | AttrKind::Enum(_) | AttrKind::Enums(_) => it,
        }
    }
}
