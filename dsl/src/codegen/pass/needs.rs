//! The simple tests of a rule's match, as the calls on `Rule` by which the driver shares them between rules.

use crate::codegen::{expr::number, writer::Writer};
use crate::typed::{Const, Expr, Function, Kind, Routine, Step, Var};
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::HashMap;

/// More would lengthen the generated code, and hardly narrow the choice.
const MOST_NEEDS: usize = 6;

/// Operand numbers from the root; `None` for either operand of a commutative op.
type Path = Vec<Option<usize>>;

/// What a part of a match stands for. A value and its producer have the same path.
#[derive(Clone)]
enum Part {
    Itself(Path),
    Type(Path),
    Element(Path),
    Attribute(Path, String),
}

struct Survey(HashMap<Var, Part>);

impl Survey {
    fn part(&self, expr: &Expr) -> Option<Part> {
        let (function, of) = match expr {
            Expr::Var(var) => return self.0.get(var).cloned(),
            Expr::Const(_) => return None,
            Expr::Call(function, arguments) => (function, self.part(arguments.first()?)?),
        };
        Some(match (function, of) {
            (Function::TypeOf | Function::ResultType(0), Part::Itself(path)) => Part::Type(path),
            (Function::Method(method), Part::Itself(path) | Part::Type(path)) if method.name == "elem" => {
                Part::Element(path)
            }
            (Function::Attribute { name, native: false }, Part::Itself(path)) => {
                Part::Attribute(path, name.clone())
            }
            (Function::Decode(Kind::Int | Kind::Str), attribute @ Part::Attribute(..)) => attribute,
            _ => return None,
        })
    }

    fn path(&self, expr: &Expr) -> Option<Path> {
        if let Part::Itself(path) = self.part(expr)? { Some(path) } else { None }
    }

    /// Notes what the step binds, and returns what it needs.
    fn step(&mut self, step: &Step, writer: &mut Writer) -> Option<TokenStream> {
        match step {
            Step::Let(var, expr) => drop(self.0.insert(*var, self.part(expr)?)),
            Step::Unpack(binder, Expr::Call(list, of)) => {
                let either = matches!(list, Function::EitherOrder | Function::ConstantLast);
                let path = self.path(of.first()?).filter(|_| either || *list == Function::Operands)?;
                for (number, &var) in
                    binder.vars[..binder.spread.unwrap_or(binder.vars.len())].iter().enumerate()
                {
                    self.0.insert(var, Part::Itself([&path[..], &[(!either).then_some(number)]].concat()));
                }
            }
            Step::Producer { op, def, value, result, .. } => {
                let (path, name) = (self.path(value)?, &def.name);
                let at = spelt(&path);
                self.0.extend((*result == 0).then_some((*op, Part::Itself(path))));
                return Some(quote!(.needs_producer(#at, #name)));
            }
            Step::Require(Expr::Call(Function::IsLiteral, pair), _) if matches!(pair[1], Expr::Const(_)) => {
                let (at, literal) = (spelt(&self.path(&pair[0])?), writer.expr(&pair[1]));
                return Some(quote!(.needs_literal(#at, #literal)));
            }
            Step::Require(Expr::Call(Function::Operator("=="), pair), _) => {
                if let [found, Expr::Const(wanted)] | [Expr::Const(wanted), found] = &pair[..] {
                    return equality(self.part(found)?, wanted, writer);
                }
            }
            _ => {}
        }
        None
    }
}

fn equality(found: Part, wanted: &Const, writer: &mut Writer) -> Option<TokenStream> {
    let (Part::Itself(path) | Part::Type(path) | Part::Element(path) | Part::Attribute(path, _)) = &found;
    let at = spelt(path);
    Some(match (found, wanted) {
        (Part::Type(_), Const::Type(ty)) => quote!(.needs_type(#at, #ty)),
        (Part::Element(_), Const::Type(ty)) => quote!(.needs_element(#at, #ty)),
        (Part::Attribute(_, name), Const::Str(text)) => quote!(.needs_text(#at, #name, #text)),
        (Part::Attribute(_, name), Const::Int(value)) if i64::try_from(*value).is_ok() => {
            let value = writer.expr(&Expr::Const(wanted.clone()));
            quote!(.needs_int(#at, #name, #value))
        }
        (Part::Attribute(_, name), Const::Case(definition, case)) => {
            let definition = writer.unit.enumeration(definition);
            quote!(.needs_case(#at, #name, &#definition, #case))
        }
        _ => return None,
    })
}

fn spelt(path: &Path) -> TokenStream {
    let steps =
        path.iter().map(|step| step.map(number).map_or(quote!(Rule::EITHER), |number| quote!(#number)));
    quote!(&[#(#steps),*])
}

pub(super) fn needs(routine: &Routine, writer: &mut Writer) -> TokenStream {
    let mut survey = Survey([(Routine::INPUT, Part::Itself(Path::new()))].into());
    routine.steps.iter().filter_map(|step| survey.step(step, writer)).take(MOST_NEEDS).collect()
}
