//! The C++ of MLIR and StableHLO for asking about values, and for building them.

use super::{boolean, types};
use crate::import::{
    draft::{Draft, Sort, Term},
    drr::text as field,
    expr::{Dag, Expr, and, call, equal, float, or, text},
};
use tblgen::record::Record;

/// The functions that translated C++ may call, each with its definition. One may call those before it.
pub(in crate::import) const SUPPORT: [(&str, &str); 4] = [
    ("or_default", "fn or_default($given, default) = if present($given) { $given } else { default };"),
    (
        "is_sorted",
        "fn is_sorted(items: [int]) -> bool = all(range(len(items)), |i| i == 0 || items[i - 1] <= items[i]);",
    ),
    (
        "largest_finite",
        "fn largest_finite(T: type) -> float = {
  let largest = [65504.0, 3.3895313892515355e38, 3.4028234663852886e38, 1.7976931348623157e308];
  largest[position(elem(T), [f16, bf16, f32, f64])]
};",
    ),
    (
        "or_infinite",
        "fn or_infinite(number: float, T: type) -> float = if number > largest_finite(T) { inf } else { number };",
    ),
];

/// The largest finite f16, bf16 and f32.
const LARGEST: [f64; 3] = [65504.0, 3.3895313892515355e38, f32::MAX as f64];

/// A number as C++ would convert it to the type. A rule's literal must fit, and an integer must do so exactly.
fn converted(number: &Term, ty: &Expr) -> Option<Expr> {
    let Expr::Text(written) = &number.expr else { return None };
    let value: f64 = written.parse().ok().filter(|_| matches!(number.sort, Sort::Int | Sort::Float))?;
    if number.sort == Sort::Int && value.abs() <= 127.0 {
        Some(number.expr.clone())
    } else if value.abs() <= LARGEST[0] {
        Some(float(value))
    } else {
        let may_round_down = LARGEST.iter().any(|largest| (1.0..1.01).contains(&(value / largest)));
        (value > 0.0 && !may_round_down).then(|| call("or_infinite", [float(value), ty.clone()]))
    }
}

impl Draft<'_, '_> {
    /// `matchPattern` with one of MLIR's matchers of constants.
    pub(super) fn matches_constant(&self, subject: &Term, matcher: &str) -> Option<Expr> {
        let value = match subject.sort {
            Sort::Constant(value) => Expr::Var(value),
            Sort::Value if self.result_index(subject).is_none() => subject.expr.clone(),
            _ => return None,
        };
        let (class, literals): (_, &[&str]) = match matcher {
            "m_Constant" => return Some(call("is_constant", [value])),
            "m_Zero" => ("is_int", &["0"]),
            "m_One" => ("is_int", &["1"]),
            "m_AnyZeroFloat" => ("is_float", &["0.0", "-0.0"]),
            "m_PosZeroFloat" => ("is_float", &["0.0"]),
            "m_NegZeroFloat" => ("is_float", &["-0.0"]),
            "m_OneFloat" => ("is_float", &["1.0"]),
            _ => return None,
        };
        let is_one_of = or(literals.iter().map(|literal| equal(value.clone(), text(literal))));
        Some(and([call(class, [value.type_of()]), is_one_of]))
    }

    pub(super) fn value_function(&self, name: &str, classes: &[String], terms: &[Term]) -> Option<Term> {
        let (first, rest) = terms.split_first()?;
        let (it, result) = (first.expr.clone(), self.result_index(first));
        match (name, &first.sort, rest) {
            (".getType", Sort::Value, []) => Some(Sort::Type.of(it.type_of())),
            ("getElementTypeOrSelf", Sort::Value, []) => {
                Some(Sort::Type.of(types::elements_of(&it.type_of())))
            }
            (".getLoc" | ".getContext", Sort::Value, []) => Some(Sort::Builder.of(text("_"))),
            (".getUses" | ".getUsers", Sort::Value, []) => Some(Sort::Uses.of(it)),
            (".use_empty", Sort::Value, []) | (".empty", Sort::Uses, []) => boolean(match result {
                Some(index) => call("is_unused", [text("root"), text(index)]),
                None => call("is_unused", [it]),
            }),
            (".getDefiningOp", Sort::Value, []) if result.is_none() => Some(Sort::Producer.of(it)),
            (".getOperand", Sort::Producer, [index]) if index.sort == Sort::Int => {
                Some(Sort::Value.of(self.operands_of(&it)?.at(index.expr.clone())))
            }
            (".hasOneUse", Sort::Value, []) if result.is_none() => boolean(call("has_one_use", [it])),
            (".create", Sort::Builder, [location, arguments @ ..]) if location.sort == Sort::Builder => {
                self.create(classes.first()?, arguments)
            }
            (_, Sort::Builder, [location, arguments @ ..]) if location.sort == Sort::Builder => {
                match name.rsplit_once("::")? {
                    (class, "create") => self.create(class, arguments),
                    ("stablehlo" | "chlo" | "mhlo", function) => constant_like(function, arguments),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The operands of the op that the source matches as this value, if it has them in their own order.
    fn operands_of(&self, value: &Expr) -> Option<Expr> {
        let &Expr::Var(id) = value else { return None };
        let Some(Expr::Dag(dag)) = &self.variables[id].pattern else { return None };
        let named = |operand: &Expr| if let Expr::Bind(id) = *operand { Some(Expr::Var(id)) } else { None };
        match &dag.operands[..] {
            _ if dag.def.commutative => None,
            [Expr::Spread(all)] => named(all),
            operands => operands.iter().map(named).collect::<Option<_>>().map(Expr::List),
        }
    }

    /// The builder that ODS gives each op, for one without attributes: the result's type, and the operands.
    fn create(&self, class: &str, arguments: &[Term]) -> Option<Term> {
        let is_meant = |op: &Record| {
            let name = op.name().unwrap_or_default();
            let own = name.split_once('_').map_or(name, |(_, own)| own);
            format!("::{}::{own}", field(*op, "cppNamespace")).ends_with(&format!("::{class}"))
        };
        let [op] = self.records.derived("Op").into_iter().filter(is_meant).collect::<Vec<_>>()[..] else {
            return None;
        };
        let (def, (ty, operands)) = (self.op(op).ok()?, arguments.split_first()?);
        let is_plain = def.attributes.is_empty()
            && def.regions.is_empty()
            && (def.results.len(), def.operands.len()) == (1, operands.len())
            && def.operands.iter().chain(&def.results).all(|port| !port.variadic);
        let fits = ty.sort == Sort::Type && operands.iter().all(|operand| operand.sort == Sort::Value);
        let operands = operands.iter().map(|operand| operand.expr.clone()).collect();
        let dag = Expr::Dag(Dag { def, attributes: Vec::new(), operands, commutes: false });
        (is_plain && fits && op.bit_value("skipDefaultBuilders") == Ok(false))
            .then(|| Sort::Value.of(dag.typed(ty.expr.clone())))
    }
}

/// StableHLO's functions that make a splat with the type of a value.
fn constant_like(function: &str, arguments: &[Term]) -> Option<Term> {
    // Any other value would be built only for its type.
    let type_of = |like: &Term| {
        matches!((&like.sort, &like.expr), (Sort::Value, Expr::Var(_))).then(|| like.expr.clone().type_of())
    };
    let (number, ty) = match (function, arguments) {
        ("getConstantLike", [number, like]) => (converted(number, &type_of(like)?)?, type_of(like)?),
        ("getConstantLikeMaxFiniteValue", [like]) => {
            (call("largest_finite", [type_of(like)?]), type_of(like)?)
        }
        ("getConstantLikeInfValue", [like, is_negative]) if is_negative.expr.is("false") => {
            (text("inf"), type_of(like)?)
        }
        _ => return None,
    };
    Some(Sort::Value.of(number.typed(ty)))
}
