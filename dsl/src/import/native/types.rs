//! MLIR's C++ for testing and making types.

use super::{boolean, integer, is_number};
use crate::{
    import::{
        draft::{Sort, Term},
        expr::{self, Expr, and, binary, equal, not, or, quoted, text},
    },
    sets::ELEMENTS,
};

fn of_type(function: &str, ty: &Expr) -> Expr {
    expr::call(function, [ty.clone()])
}

/// A rule's tests of numbers look into a container, and those of C++ do not.
fn is_number_type(function: &str, ty: &Expr) -> Expr {
    match ty.container() {
        Some(container) => of_type(function, container),
        None => and([of_type("is_scalar", ty), of_type(function, ty)]),
    }
}

pub(super) fn elements_of(ty: &Expr) -> Expr {
    if ty.container().is_some() { ty.clone() } else { of_type("elem", ty) }
}

/// The scalar type that a C++ name such as `Float32`, `BF16` or `Float8E4M3FN` stands for.
fn scalar(name: &str) -> Option<Expr> {
    let short = name.replace("BFloat", "bf").replace("FloatTF", "tf").replace("Float", "f");
    let known = ELEMENTS.iter().find(|element| element.name.eq_ignore_ascii_case(&short));
    let none = || (name == "None").then(|| expr::call("type", [quoted("none")]));
    known.map(|element| text(element.name)).or_else(none)
}

/// `name` follows `is` in a method of `Type`, or precedes `Type` in the name of a class.
pub(super) fn is_a(name: &str, ty: &Expr) -> Option<Expr> {
    let holds = |function| if ty.container().is_some() { text(false) } else { of_type(function, ty) };
    let [int, float] = ["is_int", "is_float"].map(|function| is_number_type(function, ty));
    let not_index = not(equal(ty.clone(), text("index")));
    let signless = not(of_type("is_unsigned", ty.container().unwrap_or(ty)));
    Some(match name {
        "" => text(true),
        "Shaped" if ty.container().is_none() => not(of_type("is_scalar", ty)),
        "Tensor" => holds("is_tensor"),
        "RankedTensor" => and([holds("is_tensor"), holds("is_ranked")]),
        "UnrankedTensor" => and([holds("is_tensor"), not(holds("is_ranked"))]),
        "Vector" => holds("is_vector"),
        "FixedVector" => and([holds("is_vector"), holds("is_static")]),
        "ScalableVector" => and([holds("is_vector"), not(holds("is_static"))]),
        "BaseMemRef" => holds("is_memref"),
        "MemRef" => and([holds("is_memref"), holds("is_ranked")]),
        "UnrankedMemRef" => and([holds("is_memref"), not(holds("is_ranked"))]),
        "Float" => float,
        "Complex" => is_number_type("is_complex", ty),
        "Integer" => and([int, not_index]),
        "SignlessInteger" => and([int, signless, not_index]),
        "UnsignedInteger" => is_number_type("is_unsigned", ty),
        "IntOrIndex" => int,
        "SignlessIntOrIndex" => and([int, signless]),
        "IntOrFloat" => or([and([int, not_index]), float]),
        "SignlessIntOrFloat" => or([and([int, signless, not_index]), float]),
        "IntOrIndexOrFloat" => or([int, float]),
        "SignlessIntOrIndexOrFloat" => or([and([int, signless]), float]),
        _ => equal(ty.clone(), scalar(name)?),
    })
}

fn sized(prefix: &str, width: &Term) -> Option<Expr> {
    match &width.expr {
        Expr::Text(bits) if width.sort == Sort::Int => {
            Some(text(format!("{prefix}{}", bits.parse::<u16>().ok()?)))
        }
        bits => (prefix == "i" && is_number(width)).then(|| expr::call("int", [bits.clone()])),
    }
}

pub(super) fn call(name: &str, classes: &[String], terms: &[Term]) -> Option<Term> {
    let (first, rest) = terms.split_first()?;
    let ty = match first.sort {
        Sort::Type | Sort::ComplexType => &first.expr,
        Sort::Builder | Sort::Ints => return made(name, classes, first, rest).map(|ty| Sort::Type.of(ty)),
        _ => return None,
    };
    let is_type = |term: &Term| matches!(term.sort, Sort::Type | Sort::ComplexType);
    let size =
        |dimension: &Term| is_number(dimension).then(|| of_type("shape", ty).at(dimension.expr.clone()));
    match (name, classes, rest) {
        ("isa" | "isa_and_nonnull", _, []) => {
            let tests = classes.iter().map(|class| is_a(class.strip_suffix("Type")?, ty));
            boolean(or(tests.collect::<Option<Vec<_>>>()?))
        }
        ("cast", [class], []) if class == "ComplexType" => Some(Sort::ComplexType.of(ty.clone())),
        // The methods of another class may mean anything.
        ("cast", [class], []) => is_a(class.strip_suffix("Type")?, ty).map(|_| Sort::Type.of(ty.clone())),
        (".hasTrait", [class], []) if class == "ValueSemantics" => {
            boolean(or([is_a("Tensor", ty)?, is_a("Vector", ty)?]))
        }
        (".getElementType", ..) if first.sort == Sort::ComplexType => {
            Some(Sort::Type.of(of_type("real", ty)))
        }
        (".getElementType" | "getElementTypeOrSelf", _, []) => Some(Sort::Type.of(elements_of(ty))),
        (".clone", _, [element]) if is_type(element) => {
            Some(Sort::Type.of(expr::call("with_elem", [ty.clone(), element.expr.clone()])))
        }
        ("ComplexType::get", _, []) => Some(Sort::Type.of(of_type("complex", ty))),
        (".hasRank", _, []) => boolean(of_type("is_ranked", ty)),
        (".hasStaticShape", _, []) => boolean(of_type("is_static", ty)),
        (".getRank", _, []) => integer(of_type("rank", ty)),
        (".getNumElements", _, []) => integer(of_type("count", ty)),
        (".getShape", _, []) => Some(Sort::Ints.of(of_type("shape", ty))),
        (".getDimSize", _, [dimension]) => integer(size(dimension)?),
        (".isDynamicDim", _, [dimension]) => boolean(binary("<", size(dimension)?, text(0))),
        (".getIntOrFloatBitWidth" | ".getElementTypeBitWidth" | ".getWidth", _, []) => {
            integer(of_type("width", ty.container().unwrap_or(ty)))
        }
        (".isSignlessInteger", _, [width]) => boolean(equal(ty.clone(), sized("i", width)?)),
        (".isUnsignedInteger", _, [width]) => boolean(equal(ty.clone(), sized("ui", width)?)),
        (".isSignedInteger", _, [width]) => boolean(equal(ty.clone(), sized("si", width)?)),
        (".isInteger", _, [width]) => {
            let kinds = ["i", "ui", "si"].iter().map(|prefix| Some(equal(ty.clone(), sized(prefix, width)?)));
            boolean(or(kinds.collect::<Option<Vec<_>>>()?))
        }
        (_, [], []) => boolean(is_a(name.strip_prefix(".is").filter(|rest| !rest.is_empty())?, ty)?),
        _ => None,
    }
}

fn made(name: &str, classes: &[String], first: &Term, rest: &[Term]) -> Option<Expr> {
    match (name, classes, rest) {
        ("RankedTensorType::get", _, [element]) if first.sort == Sort::Ints && element.sort == Sort::Type => {
            Some(expr::call("tensor", [element.expr.clone(), first.expr.clone()]))
        }
        _ if first.sort != Sort::Builder => None,
        (".getIntegerType" | "IntegerType::get", _, [width]) => sized("i", width),
        (".getIntegerType", _, [width, signed]) if signed.expr.is("true") => sized("si", width),
        (".getIntegerType", _, [width, signed]) if signed.expr.is("false") => sized("ui", width),
        (".getType", [class], []) => scalar(class.strip_suffix("Type")?),
        (_, [], []) => scalar(
            name.strip_prefix(".get")
                .and_then(|rest| rest.strip_suffix("Type"))
                .or(name.strip_suffix("Type::get"))?,
        ),
        _ => None,
    }
}
