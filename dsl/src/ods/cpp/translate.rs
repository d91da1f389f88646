//! Turns parsed C++ into code. Variables and calls of lambdas are replaced by what they stand for.

use super::{
    library,
    names::{Names, plain},
    parse::{Expr, Kind, Lambda, Statement, expression},
    simplify::call,
};
use crate::ods::{catalog::Catalog, text};
use downhaul_schema::{Code, Function, intern};
use std::sync::Arc;
use tblgen::record::Record;

/// Lambdas and methods can call each other without end.
const MAX_DEPTH: usize = 150;
const MAX_STEPS: usize = 200_000;

/// What a snippet is about.
#[derive(Clone, Copy)]
pub(in crate::ods) enum Subject<'c, 'r> {
    /// `$_self` is a type, an attribute, a region or a block.
    Itself,
    /// `$_self` is a value of this C++ class, which is stored as an attribute.
    Stored(&'c str),
    Op(Record<'r>),
}

impl<'r> Catalog<'r> {
    pub(in crate::ods) fn translate(&mut self, cpp: &str, subject: Subject<'_, 'r>) -> Code {
        let op = if let Subject::Op(op) = subject { Some(op) } else { None };
        let names = &self.invariants.names.clone();
        let namespace = op.map_or(names.home, |op| text(op, "cppNamespace"));
        let mut translator = Translator { catalog: self, names, namespace, op, loops: 0, depth: 0, steps: 0 };
        let (aliases, this): (&[&str], _) = match subject {
            Subject::Itself => (&["$_self"], Some(Term::of(Code::This))),
            Subject::Stored(class) => (&["$_self"], translator.loaded(Code::This, class)),
            Subject::Op(_) => (&["$_self", "$_op", "this"], Some(Term::of(Code::ThisOp))),
        };
        let scope: Vec<_> =
            aliases.iter().filter_map(|&name| Some((name.to_owned(), this.clone()?))).collect();
        translator.code(&expression(cpp), &scope)
    }
}

/// What an expression stands for.
#[derive(Clone)]
pub(super) enum Term {
    /// With its C++ class, or `""`.
    Value(Code, String),
    Closure(Arc<Lambda>, Arc<Scope>),
    /// A context or a builder, of which there is only one.
    Context,
}

impl Term {
    pub(super) fn of(code: Code) -> Self {
        Self::Value(code, String::new())
    }

    pub(super) fn code(&self) -> Option<Code> {
        if let Self::Value(code, _) = self { Some(*code) } else { None }
    }
}

pub(super) type Scope = [(String, Term)];

pub(super) fn lookup<'s>(scope: &'s Scope, name: &str) -> Option<&'s Term> {
    scope.iter().rev().find(|found| found.0 == name).map(|found| &found.1)
}

/// The statements that follow a block, and how many variables they see.
struct Rest<'s> {
    statements: &'s [Statement],
    variables: usize,
    outer: Option<&'s Rest<'s>>,
}

pub(super) struct Translator<'a, 'r> {
    pub catalog: &'a mut Catalog<'r>,
    pub names: &'a Names<'r>,
    /// Where names are looked up first.
    pub namespace: &'a str,
    pub op: Option<Record<'r>>,
    /// How many loops have got a number.
    loops: usize,
    depth: usize,
    steps: usize,
}

impl Translator<'_, '_> {
    fn code(&mut self, expr: &Expr, scope: &Scope) -> Code {
        self.term(expr, scope).code().unwrap_or_else(|| unknown(expr))
    }

    pub(super) fn term(&mut self, expr: &Expr, scope: &Scope) -> Term {
        self.limited(|this| this.understood(expr, scope)).unwrap_or_else(|| Term::of(unknown(expr)))
    }

    fn limited<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        (self.depth, self.steps) = (self.depth + 1, self.steps + 1);
        let result = if self.depth < MAX_DEPTH && self.steps < MAX_STEPS { step(self) } else { None };
        self.depth -= 1;
        result
    }

    /// `Every` or `Map` over the list, with a body made from its item.
    pub(super) fn each(
        &mut self,
        function: fn(usize) -> Function,
        list: Code,
        body: impl FnOnce(&mut Self, Code) -> Option<Term>,
    ) -> Option<Term> {
        let number = self.loops;
        self.loops += 1;
        Some(Term::of(call(function(number), &[list, body(self, Code::Item(number))?.code()?])))
    }

    fn understood(&mut self, expr: &Expr, scope: &Scope) -> Option<Term> {
        match &expr.kind {
            Kind::Unparsed => None,
            Kind::Literal(text) => literal(text).map(Term::of),
            Kind::Name(name) => self.named(&name.path, scope),
            Kind::Braces(items) => {
                let items: Vec<_> = items.iter().map(|item| self.code(item, scope)).collect();
                Some(Term::of(call(Function::MakeList, &items)))
            }
            Kind::Operator(operator, operands) => {
                let operands: Vec<_> = operands.iter().map(|operand| self.term(operand, scope)).collect();
                operation(operator, &operands)
            }
            Kind::Lambda(lambda) => Some(Term::Closure(lambda.clone(), scope.into())),
            Kind::Method(receiver, name, arguments) => {
                let (receiver, mut values) = (self.term(receiver, scope), self.arguments(arguments, scope));
                // Here `{}` is an empty `std::optional`, not an empty shape.
                if let ("cloneWith", [Expr { kind: Kind::Braces(sizes), .. }, _]) =
                    (&*name.path, &arguments[..])
                    && sizes.is_empty()
                {
                    values[0] = Term::of(Code::Null);
                }
                self.method(receiver, name, values, expr)
            }
            Kind::Call(callee, arguments) => {
                let arguments = self.arguments(arguments, scope);
                match &callee.kind {
                    Kind::Name(name) if lookup(scope, &name.path).is_none() => {
                        self.function(name, arguments, lookup(scope, "this").cloned(), expr)
                    }
                    // A function object, as in `std::equal_to<>()(a, b)`.
                    Kind::Call(class, none) if none.is_empty() => {
                        let Kind::Name(name) = &class.kind else { return None };
                        self.library(plain(&name.path), arguments)
                    }
                    _ => {
                        let callee = self.term(callee, scope);
                        self.apply(&callee, arguments)
                    }
                }
            }
        }
    }

    fn arguments(&mut self, arguments: &[Expr], scope: &Scope) -> Vec<Term> {
        let all = arguments.iter().map(|argument| self.term(argument, scope));
        all.filter(|argument| !matches!(argument, Term::Context)).collect()
    }

    fn named(&mut self, path: &str, scope: &Scope) -> Option<Term> {
        if let Some(variable) = lookup(scope, path) {
            return Some(variable.clone());
        }
        match (plain(path), path.strip_prefix('$')) {
            ("$_builder" | "$_ctxt", _) => Some(Term::Context),
            ("nullptr" | "nullopt", _) => Some(Term::of(Code::Null)),
            (_, Some(name)) => self.part(|found| found == name).map(|found| found.0),
            (name, None) => {
                let value = library::constant(name).or_else(|| self.names.case(path, self.namespace))?;
                Some(Term::of(Code::Number(value)))
            }
        }
    }

    pub(super) fn apply(&mut self, callee: &Term, arguments: Vec<Term>) -> Option<Term> {
        let Term::Closure(lambda, captured) = callee else { return None };
        (lambda.parameters.len() == arguments.len()).then_some(())?;
        let parameters = lambda.parameters.iter().zip(arguments);
        let parameters = parameters.map(|(found, value)| (found.name.clone(), declared(&found.class, value)));
        self.run(&lambda.body, captured.iter().cloned().chain(parameters).collect(), None)
    }

    /// What the statements return.
    fn run(
        &mut self,
        statements: &[Statement],
        mut scope: Vec<(String, Term)>,
        outer: Option<&Rest>,
    ) -> Option<Term> {
        self.limited(|this| {
            let Some((first, statements)) = statements.split_first() else {
                let rest = outer?;
                scope.truncate(rest.variables);
                return this.run(rest.statements, scope, rest.outer);
            };
            let rest = Rest { statements, variables: scope.len(), outer };
            match first {
                Statement::Return(value) => Some(this.term(value, &scope)),
                Statement::Block(block) => this.run(block, scope, Some(&rest)),
                Statement::Declare(variable, value) => {
                    scope.push((variable.name.clone(), declared(&variable.class, this.term(value, &scope))));
                    this.run(statements, scope, outer)
                }
                Statement::If(test, then, otherwise) => {
                    let test = this.term(test, &scope);
                    let then = this.run(then, scope.clone(), Some(&rest))?;
                    operation("?", &[test, then, this.run(otherwise, scope, Some(&rest))?])
                }
            }
        })
    }
}

pub(super) fn unknown(expr: &Expr) -> Code {
    let text = expr.text();
    Code::Unknown(intern(&text[..text.floor_char_boundary(120)]))
}

/// The value as a variable of this class holds it.
fn declared(class: &str, value: Term) -> Term {
    match value {
        Term::Value(code, _) if class != "auto" => Term::Value(code, class.to_owned()),
        other => other,
    }
}

fn literal(text: &str) -> Option<Code> {
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted
            .strip_suffix('"')
            .filter(|text| !text.contains('\\'))
            .map(|text| Code::Text(intern(text)));
    } else if text.contains('.') {
        let value = match text.strip_suffix('f') {
            Some(single) => single.parse::<f32>().ok()?.into(),
            None => text.parse::<f64>().ok()?,
        };
        return Some(Code::Real(value.to_bits()));
    }
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match digits.strip_prefix("0x") {
        Some(hexadecimal) => (hexadecimal, 16),
        None => (digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    i64::from_str_radix(digits, radix).ok().map(Code::Number)
}

fn operation(operator: &str, operands: &[Term]) -> Option<Term> {
    use Function::*;
    let code = |operand: &Term| match operand {
        Term::Value(code, class) if plain(class) == "APInt" && operator != "?" => {
            Some(call(ZeroExtend, &[*code]))
        }
        other => other.code(),
    };
    let codes: Vec<_> = operands.iter().map(code).collect::<Option<_>>()?;
    Some(Term::of(match (operator, &codes[..]) {
        ("?", _) => {
            // One branch is often null, or of the other's class.
            let class = operands[1..].iter().find_map(|branch| match branch {
                Term::Value(_, class) if !class.is_empty() => Some(class.clone()),
                _ => None,
            });
            return Some(Term::Value(call(Choose, &codes), class.unwrap_or_default()));
        }
        ("*", [Code::ThisOp]) => Code::ThisOp,
        ("*", &[list]) => call(At, &[list, Code::Number(0)]),
        ("-", &[value]) => call(Subtract, &[Code::Number(0), value]),
        ("~", &[value]) => call(Subtract, &[Code::Number(-1), value]),
        ("!=", _) => call(Not, &[call(Equal, &codes)]),
        (">", &[a, b]) => call(Less, &[b, a]),
        (">=", &[a, b]) => call(AtMost, &[b, a]),
        _ => call(OPERATORS.iter().find(|found| found.0 == operator)?.1, &codes),
    }))
}

const OPERATORS: [(&str, Function); 16] = [
    ("&&", Function::And),
    ("||", Function::Or),
    ("!", Function::Not),
    ("==", Function::Equal),
    ("<", Function::Less),
    ("<=", Function::AtMost),
    ("+", Function::Add),
    ("-", Function::Subtract),
    ("*", Function::Multiply),
    ("/", Function::Divide),
    ("%", Function::Remainder),
    ("&", Function::BitAnd),
    ("|", Function::BitOr),
    ("<<", Function::ShiftLeft),
    (">>", Function::ShiftRight),
    ("[]", Function::At),
];
