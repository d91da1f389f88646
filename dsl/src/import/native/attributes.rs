//! MLIR's C++ for reading and making attributes.

use super::{boolean, integer, is_number, truth, types};
use crate::{
    import::{
        draft::{Sort, Term},
        drr::text as field,
        expr::{self, Expr, and, binary, equal, float, not, or, quoted, text},
    },
    ods::records::Records,
    ops::{AttrKind, IntsEncoding},
    sets::ELEMENTS,
};
use tblgen::record::Record;

/// The bare names that mean something else than an enum case.
const TAKEN: [&str; 12] =
    ["true", "false", "inf", "nan", "root", "target", "if", "in", "else", "let", "benefit", "declare"];

pub(super) fn case(record: Record) -> Term {
    let name = field(record, "str").trim_start_matches('_');
    let is_word = name.starts_with(char::is_alphabetic)
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    // A single letter may be a type variable.
    let is_taken =
        name.len() == 1 || TAKEN.contains(&name) || ELEMENTS.iter().any(|element| element.name == name);
    Sort::Case.of(if is_word && !is_taken { text(name) } else { quoted(name) })
}

/// The case that a name such as `arith::CmpIPredicate::slt` stands for.
pub(super) fn enumerator(records: &Records, path: &str) -> Option<Term> {
    let (class, symbol) = path.rsplit_once("::")?;
    let is_meant = |info: &Record| format!("::{}", field(*info, "cppType")).ends_with(&format!("::{class}"));
    let cases = records.derived("EnumInfo").into_iter().filter(is_meant);
    let mut cases = cases.flat_map(|info| info.list_of_defs_value("enumerants").unwrap_or_default());
    cases.find(|&case| field(case, "symbol") == symbol).map(case)
}

pub(super) fn is_flags(term: &Term) -> bool {
    matches!(&term.sort, Sort::Attr { kind: AttrKind::Enum(definition), .. } if definition.flags)
}

/// How a rule writes the term where an attribute of this kind is needed.
pub(in crate::import) fn stored(term: &Term, wanted: &AttrKind) -> Option<Expr> {
    let is_fit = match (&term.sort, wanted) {
        (Sort::Made(made, _), _) if made == wanted && *made != AttrKind::Other => true,
        (Sort::Made(made, _), AttrKind::Other) => {
            return spelt(&term.expr, made).map(|text| expr::call("attr", [quoted(&text)])).or_else(|| {
                matches!(made, AttrKind::Bool | AttrKind::Str | AttrKind::Type).then(|| term.expr.clone())
            });
        }
        (Sort::Attr { .. } | Sort::Constant(_), _)
        | (Sort::Made(AttrKind::Ints(_), _) | Sort::Ints, AttrKind::Ints(_))
        | (Sort::Case, AttrKind::Enum(_))
        | (Sort::Int, AttrKind::Int(_))
        | (Sort::Float, AttrKind::Float(_))
        | (Sort::Bool, AttrKind::Bool | AttrKind::Unit)
        | (Sort::Str, AttrKind::Str | AttrKind::Symbol)
        | (Sort::Type, AttrKind::Type) => true,
        _ => false,
    };
    is_fit.then(|| term.expr.clone())
}

/// The attribute that stands for a property of this C++ type.
pub(super) fn property(class: &str, value: Term) -> Option<Term> {
    let kind = match (class, &value.sort) {
        ("int32_t", Sort::Int) => AttrKind::Int("i32".to_owned()),
        ("int64_t", Sort::Int) => AttrKind::Int("i64".to_owned()),
        ("bool", Sort::Bool) => AttrKind::Bool,
        ("std::string", Sort::Str) => AttrKind::Str,
        _ => return Some(value),
    };
    Some(Sort::Made(kind, None).of(value.expr))
}

/// In MLIR's syntax.
fn spelt(content: &Expr, kind: &AttrKind) -> Option<String> {
    let literal = |item: &Expr| if let Expr::Text(text) = item { Some(text.clone()) } else { None };
    match (kind, content) {
        (AttrKind::Int(ty), Expr::Text(number)) => Some(format!("{number} : {ty}")),
        // MLIR needs the point.
        (AttrKind::Float(ty), Expr::Text(number)) if number.contains('.') => Some(format!("{number} : {ty}")),
        (AttrKind::Unit, _) => Some("unit".to_owned()),
        (AttrKind::Ints(encoding), Expr::List(items)) => {
            let items = items.iter().map(literal).collect::<Option<Vec<_>>>()?.join(", ");
            let colon = if items.is_empty() { "" } else { ": " };
            match encoding {
                IntsEncoding::I64Array => Some(format!("array<i64{colon}{items}>")),
                IntsEncoding::I32Array => Some(format!("array<i32{colon}{items}>")),
                IntsEncoding::List => Some(format!("[{items}]")),
                IntsEncoding::Tensor => None,
            }
        }
        _ => None,
    }
}

/// A number as an attribute of a type.
fn number(ty: &Expr, content: &Term, is_float: bool) -> Option<Term> {
    let value = match (&content.sort, &content.expr) {
        (Sort::Int, Expr::Text(whole)) if is_float => float(whole.parse().ok()?),
        (Sort::Bool, bit) if !is_float && (bit.is("true") || bit.is("false")) => {
            text(u8::from(bit.is("true")))
        }
        (Sort::Float, value) if is_float => value.clone(),
        (Sort::Int, value) if !is_float => value.clone(),
        _ => return None,
    };
    let kind = match ty {
        Expr::Text(name) if is_float => AttrKind::Float(name.clone()),
        Expr::Text(name) => AttrKind::Int(name.clone()),
        _ => AttrKind::Other,
    };
    Some(Sort::Made(kind, Some(ty.clone())).of(value))
}

pub(super) fn call(name: &str, classes: &[String], terms: &[Term]) -> Option<Term> {
    match terms.split_first() {
        None => name
            .ends_with("Attr")
            .then(|| name.rsplit("::").next())
            .flatten()
            .filter(|class| class.starts_with(char::is_uppercase))
            .map(|_| Sort::Null.of(text("_"))),
        Some((first, rest)) => match first.sort {
            Sort::Attr { .. } | Sort::Constant(_) => read(name, classes, first, rest),
            Sort::Int => read_integer(name, first, rest),
            Sort::Builder => make(name, rest),
            Sort::Type => match (name, rest) {
                ("IntegerAttr::get", [content]) => number(&first.expr, content, false),
                ("FloatAttr::get", [content]) => number(&first.expr, content, true),
                ("TypeAttr::get", []) => Some(Sort::Made(AttrKind::Type, None).of(first.expr.clone())),
                _ => None,
            },
            Sort::Made(..) if name == "cast" => Some(first.clone()),
            _ => None,
        },
    }
}

fn make(name: &str, arguments: &[Term]) -> Option<Term> {
    let made = |kind, content: &Term, sort| {
        (content.sort == sort).then(|| Sort::Made(kind, None).of(content.expr.clone()))
    };
    let sized = |class: &str| Some(text(name.strip_prefix(".get")?.strip_suffix(class)?.to_lowercase()));
    match (name, arguments) {
        (".getContext" | ".getUnknownLoc", []) => Some(Sort::Builder.of(text("_"))),
        (".getUnitAttr" | "UnitAttr::get", []) => Some(Sort::Made(AttrKind::Unit, None).of(text(true))),
        (".getBoolAttr" | "BoolAttr::get", [content]) => made(AttrKind::Bool, content, Sort::Bool),
        (".getStringAttr" | "StringAttr::get", [content]) => made(AttrKind::Str, content, Sort::Str),
        ("SymbolRefAttr::get" | "FlatSymbolRefAttr::get", [content]) => {
            made(AttrKind::Symbol, content, Sort::Str)
        }
        (".getDenseI64ArrayAttr", [list]) => made(AttrKind::Ints(IntsEncoding::I64Array), list, Sort::Ints),
        (".getDenseI32ArrayAttr", [list]) => made(AttrKind::Ints(IntsEncoding::I32Array), list, Sort::Ints),
        (".getI64ArrayAttr", [list]) => made(AttrKind::Ints(IntsEncoding::List), list, Sort::Ints),
        (".getI64TensorAttr", [list]) => made(AttrKind::Ints(IntsEncoding::Tensor), list, Sort::Ints),
        (".getIndexAttr", [content]) => number(&text("index"), content, false),
        (".getIntegerAttr" | ".getFloatAttr", [ty, content]) if ty.sort == Sort::Type => {
            if ty.expr.is("i1") && content.sort == Sort::Bool {
                return made(AttrKind::Bool, content, Sort::Bool);
            }
            number(&ty.expr, content, name == ".getFloatAttr")
        }
        (".getZeroAttr" | ".getOneAttr", [ty]) if ty.sort == Sort::Type => {
            Some(Sort::Made(AttrKind::Other, Some(ty.expr.clone())).of(text(u8::from(name == ".getOneAttr"))))
        }
        (_, [case]) if name.ends_with("Attr::get") && (case.sort == Sort::Case || is_flags(case)) => {
            Some(case.clone())
        }
        (_, [content]) => match sized("IntegerAttr") {
            Some(ty) => number(&ty, content, false),
            None => number(&sized("FloatAttr")?, content, true),
        },
        _ => None,
    }
}

/// The methods of `APInt`, and of an attribute that a rule has as a number already.
fn read_integer(name: &str, number: &Term, rest: &[Term]) -> Option<Term> {
    let compared = |operator, other: i64| binary(operator, number.expr.clone(), text(other));
    match (name, rest) {
        (".getSExtValue" | ".getInt", []) => Some(number.clone()),
        ("cast", []) => Some(number.clone()),
        ("APInt", [value]) if is_number(value) => Some(value.clone()),
        (".isZero", []) => boolean(compared("==", 0)),
        (".isOne", []) => boolean(compared("==", 1)),
        (".isNegative", []) => boolean(compared("<", 0)),
        (".isNonNegative", []) => boolean(compared(">=", 0)),
        (".isStrictlyPositive", []) => boolean(compared(">", 0)),
        (".isPowerOf2", []) => boolean(and([
            compared(">", 0),
            equal(binary("&", number.expr.clone(), compared("-", 1)), text(0)),
        ])),
        _ => None,
    }
}

fn read(name: &str, classes: &[String], attribute: &Term, rest: &[Term]) -> Option<Term> {
    let it = attribute.expr.clone();
    let kind = if let Sort::Attr { kind, .. } = &attribute.sort { kind } else { &AttrKind::Other };
    match (name, kind, rest) {
        ("isa" | "isa_and_nonnull", _, []) => {
            let tests = classes.iter().map(|class| is_a(class, attribute));
            boolean(or(tests.collect::<Option<Vec<_>>>()?))
        }
        ("cast", _, []) => Some(attribute.clone()),
        (".getType", AttrKind::Int(ty) | AttrKind::Float(ty), []) => Some(Sort::Type.of(text(ty))),
        (".getType", _, []) => match attribute.sort {
            Sort::Constant(value) => Some(Sort::Type.of(Expr::TypeOf(value))),
            _ => None,
        },
        (".getNumElements", _, []) => match attribute.sort {
            Sort::Constant(value) => integer(expr::call("count", [Expr::TypeOf(value)])),
            _ => None,
        },
        // An `APInt` takes the top bit for the sign, which a rule does not for an unsigned attribute.
        (".getValue", AttrKind::Int(ty), []) if ty.starts_with('u') => None,
        (".getInt", AttrKind::Int(_) | AttrKind::Other, [])
        | (".getValue" | ".getSInt", AttrKind::Int(_), []) => integer(it),
        (".getValue", AttrKind::Enum(_), []) => Some(attribute.clone()),
        (".getValue", AttrKind::Bool, []) => boolean(it),
        (".getValue", AttrKind::Str | AttrKind::Symbol, []) => Some(Sort::Str.of(it)),
        (".getValue", AttrKind::Type, []) => Some(Sort::Type.of(expr::call("type_of", [it]))),
        ("bitEnumContainsAll", _, [flags]) if is_flags(attribute) && flags.sort == Sort::Case => {
            boolean(expr::call("has", [it, flags.expr.clone()]))
        }
        _ => None,
    }
}

/// Known for a constant from its type, and for another attribute if ODS demands that class of it.
fn is_a(class: &str, attribute: &Term) -> Option<Expr> {
    let kind = match &attribute.sort {
        Sort::Attr { kind, .. } => kind,
        &Sort::Constant(value) => {
            let ty = Expr::TypeOf(value);
            let shaped =
                |test| and([not(expr::call("is_scalar", [ty.clone()])), expr::call(test, [ty.clone()])]);
            return match class {
                "Attribute" | "TypedAttr" => Some(text(true)),
                "BoolAttr" => types::is_a("I1", &ty),
                "IntegerAttr" => types::is_a("IntOrIndex", &ty),
                "FloatAttr" => types::is_a("Float", &ty),
                "ElementsAttr" | "DenseElementsAttr" => types::is_a("Shaped", &ty),
                "DenseIntElementsAttr" => Some(shaped("is_int")),
                "DenseFPElementsAttr" => Some(shaped("is_float")),
                _ => None,
            };
        }
        _ => return None,
    };
    let own = match kind {
        AttrKind::Unit => "UnitAttr",
        AttrKind::Bool => "BoolAttr",
        AttrKind::Int(_) => "IntegerAttr",
        AttrKind::Float(_) => "FloatAttr",
        AttrKind::Str => "StringAttr",
        AttrKind::Symbol => "SymbolRefAttr",
        AttrKind::Type => "TypeAttr",
        AttrKind::Ints(IntsEncoding::I64Array) => "DenseI64ArrayAttr",
        AttrKind::Ints(IntsEncoding::I32Array) => "DenseI32ArrayAttr",
        AttrKind::Ints(IntsEncoding::Tensor) => "DenseIntElementsAttr",
        AttrKind::Ints(IntsEncoding::List) | AttrKind::Enums(_) => "ArrayAttr",
        AttrKind::Enum(_) | AttrKind::Other => "Attribute",
    };
    truth(attribute).filter(|_| class == own)
}
