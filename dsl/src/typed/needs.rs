//! The simple tests of a rule's match, which the driver makes once for all rules of an op.

use super::{Const, Expr, Function, Kind, Routine, Step, Var};
use crate::ops::EnumDef;
use std::{collections::HashMap, sync::Arc};

/// More would lengthen the generated code, and hardly narrow the choice.
const MOST_NEEDS: usize = 6;

/// Operand numbers from the root; `None` for either operand of a commutative op.
type Path = Vec<Option<usize>>;

/// Something that the value at a path, or the op that gives it, must be.
pub struct Need {
    pub path: Path,
    pub wanted: Wanted,
}

/// The last three are about the attribute of this name.
pub enum Wanted {
    Producer(String),
    Literal(Const),
    Type(String),
    Element(String),
    Text(String, String),
    Int(String, i64),
    Case(String, Arc<EnumDef>, String),
}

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
    fn step(&mut self, step: &Step) -> Option<Need> {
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
                let path = self.path(value)?;
                self.0.extend((*result == 0).then(|| (*op, Part::Itself(path.clone()))));
                return Some(Need { path, wanted: Wanted::Producer(def.name.clone()) });
            }
            Step::Require(Expr::Call(Function::IsLiteral, pair), _) => {
                if let Expr::Const(literal) = &pair[1] {
                    return Some(Need {
                        path: self.path(&pair[0])?,
                        wanted: Wanted::Literal(literal.clone()),
                    });
                }
            }
            Step::Require(Expr::Call(Function::Operator("=="), pair), _) => {
                if let [found, Expr::Const(wanted)] | [Expr::Const(wanted), found] = &pair[..] {
                    return equality(self.part(found)?, wanted);
                }
            }
            _ => {}
        }
        None
    }
}

fn equality(found: Part, wanted: &Const) -> Option<Need> {
    let (path, wanted) = match (found, wanted.clone()) {
        (Part::Type(path), Const::Type(ty)) => (path, Wanted::Type(ty)),
        (Part::Element(path), Const::Type(ty)) => (path, Wanted::Element(ty)),
        (Part::Attribute(path, name), Const::Str(text)) => (path, Wanted::Text(name, text)),
        (Part::Attribute(path, name), Const::Int(value)) => (path, Wanted::Int(name, value.try_into().ok()?)),
        (Part::Attribute(path, name), Const::Case(definition, case)) => {
            (path, Wanted::Case(name, definition, case))
        }
        _ => return None,
    };
    Some(Need { path, wanted })
}

impl Routine {
    pub fn needs(&self) -> Vec<Need> {
        let mut survey = Survey([(Self::INPUT, Part::Itself(Path::new()))].into());
        self.steps.iter().filter_map(|step| survey.step(step)).take(MOST_NEEDS).collect()
    }
}
