//! Translates C++ whose meaning is certain: operators, and the API of MLIR, LLVM and StableHLO. Anything else gives `None`.

mod attributes;
mod own;
mod types;
mod values;

pub(super) use attributes::stored;
pub(super) use values::SUPPORT;

use super::{
    cpp::{self, Cpp},
    draft::{Draft, Sort, Term},
    drr::text as field,
    expr::{Expr, Id, and, binary, call, equal, float, not, or, quoted, text},
    rule::Role,
};
use crate::ops::AttrKind;
use tblgen::record::Record;

/// Of a lambda, in parts. Each mention copies it, so lambdas inside each other could multiply it.
const MAX_ARGUMENT: usize = 100;

/// What the placeholders stand for.
#[derive(Default)]
pub(super) struct Scope {
    /// `$_self`
    pub subject: Option<Term>,
    /// `$0`, `$1` …
    pub arguments: Vec<Term>,
}

/// The placeholders, and the parameters of the lambdas around an expression.
type Names = Vec<(String, Term)>;

fn boolean(test: Expr) -> Option<Term> {
    Some(Sort::Bool.of(test))
}

fn integer(number: Expr) -> Option<Term> {
    Some(Sort::Int.of(number))
}

/// As C++ converts it to `bool`.
fn truth(term: &Term) -> Option<Expr> {
    match term.sort {
        Sort::Bool => Some(term.expr.clone()),
        Sort::Attr { is_optional: true, .. } => Some(call("present", [term.expr.clone()])),
        Sort::Attr { .. } | Sort::Constant(_) | Sort::Type | Sort::Value => Some(text(true)),
        _ => None,
    }
}

/// A property is a plain number in C++, and an attribute in a rule.
fn is_number(term: &Term) -> bool {
    matches!(term.sort, Sort::Int | Sort::Attr { kind: AttrKind::Int(_), .. })
}

impl Draft<'_, '_> {
    pub(super) fn evaluate(&mut self, code: &str, scope: &Scope) -> Option<Term> {
        let numbered =
            scope.arguments.iter().enumerate().map(|(index, term)| (format!("${index}"), term.clone()));
        let subject = scope.subject.clone().map(|term| ("$_self".to_owned(), term));
        self.term(&cpp::parse(code)?, &mut numbered.chain(subject).collect())
    }

    pub(super) fn condition(&mut self, code: &str, scope: &Scope) -> Option<Expr> {
        truth(&self.evaluate(code, scope)?)
    }

    /// The C++ that makes a `ConstantAttr` or a `ConstantProp`.
    pub(super) fn constant_code(constant: Record) -> Option<String> {
        let value = constant.str_value("value").ok()?;
        if constant.subclass_of("ConstantProp") {
            return Some(value.to_owned());
        }
        let builder = field(
            constant.def_value("attr").ok().filter(|_| constant.subclass_of("ConstantAttr"))?,
            "constBuilderCall",
        );
        (!builder.is_empty()).then(|| builder.replace("$0", value))
    }

    /// What a constant attribute or an enum case is.
    pub(super) fn constant(&mut self, constant: Record) -> Option<Term> {
        if constant.subclass_of("EnumCase") {
            return Some(attributes::case(constant));
        } else if constant.subclass_of("ConstantProp") {
            let value = self.evaluate(field(constant, "value"), &Scope::default())?;
            return attributes::property(field(constant, "storageType"), value);
        } else if constant
            .def_value("attr")
            .is_ok_and(|attr| field(attr, "storageType").ends_with("::UnitAttr"))
        {
            return match field(constant, "value") {
                "true" => Some(Sort::Made(AttrKind::Unit, None).of(text(true))),
                "false" => Some(Sort::Null.of(text("_"))),
                _ => None,
            };
        }
        self.evaluate(&Self::constant_code(constant)?, &Scope::default())
    }

    fn term(&mut self, cpp: &Cpp, names: &mut Names) -> Option<Term> {
        match cpp {
            Cpp::Name(name) => match (name.as_str(), names.iter().rfind(|(known, _)| known == name)) {
                (_, Some((_, term))) => Some(term.clone()),
                ("true" | "false", _) => boolean(text(name)),
                ("nullptr", _) => Some(Sort::Null.of(text("_"))),
                ("$_builder" | "$_loc" | "$_ctxt", _) => Some(Sort::Builder.of(text("_"))),
                _ => attributes::enumerator(self.records, name),
            },
            &Cpp::Int(number) => integer(text(number)),
            &Cpp::Float(number) => Some(Sort::Float.of(float(number))),
            Cpp::Str(content) => Some(Sort::Str.of(quoted(content))),
            Cpp::Braces(items) => {
                let items =
                    items.iter().map(|item| self.term(item, names).filter(|item| item.sort == Sort::Int));
                Some(Sort::Ints.of(Expr::List(items.map(|item| Some(item?.expr)).collect::<Option<_>>()?)))
            }
            Cpp::Lambda(..) => None,
            Cpp::Call { name, classes, arguments } => self.call(name, classes, arguments, names),
        }
    }

    fn call(&mut self, name: &str, classes: &[String], arguments: &[Cpp], names: &mut Names) -> Option<Term> {
        match (name, arguments) {
            ("()", [Cpp::Lambda(parameter, body), argument]) => {
                let argument = self.term(argument, names)?;
                return self.with(parameter, argument, body, names);
            }
            ("all_of" | "any_of" | "none_of", [list, Cpp::Lambda(parameter, body)]) => {
                let list = self.term(list, names)?;
                return self.quantified(name, list, parameter, body, names);
            }
            (".getValue", [Cpp::Call { name, classes, .. }])
                if name == "cast" && *classes == ["IntegerAttr"] =>
            {
                return self.call(".getInt", &[], arguments, names);
            }
            ("all_equal", [Cpp::Braces(items)]) => {
                let items: Vec<_> = items.iter().map(|item| self.term(item, names)).collect::<Option<_>>()?;
                let tests = items.iter().skip(1).map(|item| self.compare(&items[0], item));
                return boolean(and(tests.collect::<Option<Vec<_>>>()?));
            }
            ("matchPattern", [subject, Cpp::Call { name: matcher, arguments, .. }])
                if arguments.is_empty() =>
            {
                let subject = self.term(subject, names)?;
                return boolean(self.matches_constant(&subject, matcher)?);
            }
            _ => {}
        }
        let terms: Vec<_> =
            arguments.iter().map(|argument| self.term(argument, names)).collect::<Option<_>>()?;
        (self.operator(name, &terms))
            .or_else(|| self.own_function(name, classes, &terms))
            .or_else(|| list_function(name, &terms))
            .or_else(|| types::call(name, classes, &terms))
            .or_else(|| attributes::call(name, classes, &terms))
            .or_else(|| self.value_function(name, classes, &terms))
    }

    fn with(&mut self, parameter: &str, argument: Term, body: &Cpp, names: &mut Names) -> Option<Term> {
        let mut size = 0;
        argument.expr.walk(&mut |_| size += 1);
        if size > MAX_ARGUMENT {
            return None;
        }
        names.push((parameter.to_owned(), argument));
        let term = self.term(body, names);
        names.pop();
        term
    }

    fn quantified(
        &mut self,
        name: &str,
        list: Term,
        parameter: &str,
        body: &Cpp,
        names: &mut Names,
    ) -> Option<Term> {
        let sort = match list.sort {
            Sort::Values if self.result_index(&list).is_none() => Sort::Value,
            Sort::Ints => Sort::Int,
            Sort::Attr { kind: AttrKind::Ints(crate::ops::IntsEncoding::List), .. } => {
                Sort::Attr { kind: AttrKind::Int("i64".to_owned()), is_optional: false }
            }
            _ => return None,
        };
        let label = if parameter.starts_with(char::is_alphabetic) { parameter } else { "item" };
        // Closures that stand side by side can share a name.
        let is_free = |&index: &usize| {
            let variable = &self.variables[Id(index)];
            variable.role == Role::Parameter
                && variable.name == label
                && names.iter().all(|(_, term)| term.expr != Expr::Var(Id(index)))
        };
        let id = (0..self.variables.0.len())
            .find(is_free)
            .map_or_else(|| self.variables.add(label, Role::Parameter), Id);
        let test = truth(&self.with(parameter, sort.of(Expr::Var(id)), body, names)?)?;
        if test.is("true") && name == "all_of" {
            return boolean(test);
        }
        let found = call(
            if name == "all_of" { "all" } else { "any" },
            [list.expr, Expr::Closure(id, Box::new(test))],
        );
        boolean(if name == "none_of" { not(found) } else { found })
    }

    fn operator(&self, name: &str, terms: &[Term]) -> Option<Term> {
        let operator = ["<", "<=", ">", ">=", "+", "-", "*", "/", "%", "&", "|"]
            .into_iter()
            .find(|known| *known == name);
        match (name, terms) {
            ("!", [only]) => boolean(not(truth(only)?)),
            ("negate", [only]) if only.sort == Sort::Int => integer(binary("-", text(0), only.expr.clone())),
            ("&&", [left, right]) => boolean(and([truth(left)?, truth(right)?])),
            ("||", [left, right]) => boolean(or([truth(left)?, truth(right)?])),
            ("==" | ".eq", [left, right]) => boolean(self.compare(left, right)?),
            ("!=", [left, right]) => boolean(not(self.compare(left, right)?)),
            ("|", [left, right]) if left.sort == Sort::Case && right.sort == Sort::Case => {
                let flags = |term: &Term| {
                    if let Expr::List(flags) = &term.expr { flags.clone() } else { vec![term.expr.clone()] }
                };
                Some(Sort::Case.of(Expr::List([flags(left), flags(right)].concat())))
            }
            ("&" | "|", [left, right])
                if attributes::is_flags(left) && (right.sort == Sort::Case || right.sort == left.sort) =>
            {
                Some(left.sort.clone().of(binary(operator?, left.expr.clone(), right.expr.clone())))
            }
            (_, [left, right]) if is_number(left) && is_number(right) => {
                let sort = if name.starts_with(['<', '>']) { Sort::Bool } else { Sort::Int };
                Some(sort.of(binary(operator?, left.expr.clone(), right.expr.clone())))
            }
            _ => None,
        }
    }

    /// C++'s `==`.
    pub(super) fn compare(&self, left: &Term, right: &Term) -> Option<Expr> {
        let (a, b) = (left.expr.clone(), right.expr.clone());
        match (&left.sort, &right.sort) {
            (Sort::Value, Sort::Value) if self.result_index(left).or(self.result_index(right)).is_some() => {
                None
            }
            (Sort::Value, Sort::Value)
            | (Sort::Bool, Sort::Bool)
            | (Sort::Int, Sort::Int)
            | (Sort::Ints, Sort::Ints)
            | (Sort::Str, Sort::Str)
            | (Sort::Type | Sort::ComplexType, Sort::Type | Sort::ComplexType)
            | (Sort::Attr { .. } | Sort::Constant(_), Sort::Attr { .. } | Sort::Constant(_)) => {
                Some(equal(a, b))
            }
            (Sort::Attr { .. } | Sort::Constant(_), Sort::Null) => truth(left).map(not),
            (&Sort::Constant(value), Sort::Made(_, Some(ty))) => {
                Some(and([equal(Expr::TypeOf(value), ty.clone()), equal(Expr::Var(value), b)]))
            }
            (&Sort::Constant(value), Sort::Made(AttrKind::Bool, _)) if b.is("true") || b.is("false") => {
                let bit = text(u8::from(b.is("true")));
                Some(and([equal(Expr::TypeOf(value), text("i1")), equal(Expr::Var(value), bit)]))
            }
            (Sort::Attr { kind, .. }, _) => Some(equal(a, stored(right, kind)?)),
            (_, Sort::Attr { .. } | Sort::Constant(_)) if !matches!(left.sort, Sort::Constant(_)) => {
                self.compare(right, left)
            }
            _ => None,
        }
    }
}

fn list_function(name: &str, terms: &[Term]) -> Option<Term> {
    let (first, rest) = terms.split_first()?;
    let list = match first.sort {
        Sort::Ints | Sort::Values | Sort::Attr { kind: AttrKind::Ints(_), .. } => first.expr.clone(),
        _ => return None,
    };
    let (length, are_values) = (call("len", [list.clone()]), first.sort == Sort::Values);
    let item = |index| Some(if are_values { Sort::Value } else { Sort::Int }.of(list.clone().at(index)));
    match (name, rest) {
        (".size", []) => integer(length),
        (".empty", []) => boolean(equal(length, text(0))),
        (".front", []) => item(text(0)),
        (".back", []) => item(binary("-", length, text(1))),
        ("[]", [index]) if is_number(index) => item(index.expr.clone()),
        (".asArrayRef" | "ArrayRef", []) if !are_values => Some(Sort::Ints.of(list)),
        ("is_contained", [wanted]) if !are_values && is_number(wanted) => {
            boolean(binary("in", wanted.expr.clone(), list))
        }
        ("is_sorted", []) if !are_values => boolean(call("is_sorted", [list])),
        _ => None,
    }
}
