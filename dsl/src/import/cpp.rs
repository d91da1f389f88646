//! The C++ in DRR that may have a translation: calls, operators, literals and lambdas that only return.

use crate::ods::cpp::parse::{Expr, Kind, Name, Statement, expression};

/// A rule takes no longer chain of `&&` or `||`.
const MAX_OPERANDS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Cpp {
    /// A placeholder, or a name without MLIR's and LLVM's namespaces.
    Name(String),
    Int(i64),
    Float(f64),
    Str(String),
    /// The name of a method starts with a dot, and its receiver is the first argument. An operator is a call too.
    Call {
        name: String,
        classes: Vec<String>,
        arguments: Vec<Cpp>,
    },
    Braces(Vec<Cpp>),
    /// With one parameter.
    Lambda(String, Box<Cpp>),
}

pub(super) fn parse(code: &str) -> Option<Cpp> {
    convert(&expression(code))
}

fn convert(expr: &Expr) -> Option<Cpp> {
    let each = |items: &[Expr]| items.iter().map(convert).collect::<Option<Vec<_>>>();
    let operator =
        |name: &str, arguments| Cpp::Call { name: name.to_owned(), classes: Vec::new(), arguments };
    let classes = |name: &Name| name.template.iter().map(|class| unqualified(class)).collect();
    Some(match &expr.kind {
        Kind::Unparsed => return None,
        Kind::Literal(token) => match token.strip_prefix('"') {
            Some(rest) => {
                Cpp::Str(rest.strip_suffix('"').filter(|content| !content.contains('\\'))?.to_owned())
            }
            None => number(token)?,
        },
        Kind::Name(name) => name.template.is_empty().then(|| Cpp::Name(unqualified(&name.path)))?,
        Kind::Braces(items) => Cpp::Braces(each(items)?),
        Kind::Operator(name @ ("&&" | "||"), operands) if operands.len() <= MAX_OPERANDS => {
            each(operands)?.into_iter().reduce(|left, right| operator(name, vec![left, right]))?
        }
        Kind::Operator(name, operands) => match (*name, &each(operands)?[..]) {
            ("-", &[Cpp::Int(value)]) => Cpp::Int(value.checked_neg()?),
            ("-", &[Cpp::Float(value)]) => Cpp::Float(-value),
            ("-", [other]) => operator("negate", vec![other.clone()]),
            (_, operands) => operator(name, operands.to_vec()),
        },
        Kind::Call(callee, arguments) => match &callee.kind {
            Kind::Name(name) => Cpp::Call {
                name: unqualified(&name.path),
                classes: classes(name),
                arguments: each(arguments)?,
            },
            _ => operator("()", [vec![convert(callee)?], each(arguments)?].concat()),
        },
        Kind::Method(receiver, method, arguments) => {
            let mut receiver = convert(receiver)?;
            // A cast that is used at once is taken to succeed.
            if let Cpp::Call { name, .. } = &mut receiver
                && name == "dyn_cast"
            {
                "cast".clone_into(name);
            }
            // MLIR once had these as methods.
            let dot = if ["isa", "cast", "dyn_cast"].contains(&method.path.as_str()) { "" } else { "." };
            let arguments = [vec![receiver], each(arguments)?].concat();
            Cpp::Call { name: format!("{dot}{}", method.path), classes: classes(method), arguments }
        }
        Kind::Lambda(lambda) => {
            let ([parameter], [Statement::Block(body)]) = (&lambda.parameters[..], &lambda.body[..]) else {
                return None;
            };
            let [Statement::Return(value)] = &body[..] else { return None };
            let keeps_its_value = ["auto", "int64_t", "Value", "Type", "Attribute"]
                .contains(&unqualified(&parameter.class).as_str());
            Cpp::Lambda(parameter.name.clone(), Box::new(convert(value).filter(|_| keeps_its_value)?))
        }
    })
}

fn unqualified(path: &str) -> String {
    let path = path.trim_start_matches("::");
    path.strip_prefix("mlir::").or(path.strip_prefix("llvm::")).unwrap_or(path).to_owned()
}

fn number(token: &str) -> Option<Cpp> {
    let digits = token.trim_end_matches(['l', 'L']);
    if let Some(hex) = digits.strip_prefix("0x") {
        i64::from_str_radix(hex, 16).ok().map(Cpp::Int)
    } else if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        i64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok().map(Cpp::Int)
    } else if let Some(single) = token.strip_suffix(['f', 'F']) {
        single.parse::<f32>().ok().filter(|value| value.is_finite()).map(|value| Cpp::Float(value.into()))
    } else {
        token.parse::<f64>().ok().filter(|value| value.is_finite()).map(Cpp::Float)
    }
}
