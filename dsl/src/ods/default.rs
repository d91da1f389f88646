//! Default values, which ODS gives as C++, as MLIR spells the attributes that store them.

use super::{
    catalog::{Catalog, plain_class},
    text,
    value::INTEGERS,
};
use downhaul_schema::{AttrKind, Definition, Enumeration, Syntax, intern};

/// Whether the C++ makes a value from nothing, as `T()`, `{}` and `std::nullopt` do.
pub(super) fn is_empty(cpp: &str) -> bool {
    let made = cpp.strip_suffix("()").or_else(|| cpp.strip_suffix("{}"));
    // Any other name may be a function's.
    let is_type = |name: &str| {
        let name = plain_class(name);
        ["", "bool", "float", "double", "std::string", "StringRef"].contains(&name.as_str())
            || INTEGERS.iter().any(|integer| integer.0 == name)
            || ["ArrayRef<", "SmallVector<", "std::vector<", "std::optional<"]
                .iter()
                .any(|start| name.starts_with(start))
    };
    made.is_some_and(is_type) || matches!(cpp, "std::nullopt" | "::std::nullopt" | "nullptr")
}

/// `None` if there is no default, if it is the absence of a value, or if it is not understood.
pub(super) fn spell(catalog: &Catalog, kind: AttrKind, cpp: &str) -> Option<&'static str> {
    spelling(catalog, kind, cpp.trim()).map(|text| intern(&text))
}

fn spelling(catalog: &Catalog, kind: AttrKind, cpp: &str) -> Option<String> {
    use AttrKind::*;
    let each = |item: AttrKind| {
        items(cpp)?.into_iter().map(|cpp| spelling(catalog, item, cpp)).collect::<Option<Vec<_>>>()
    };
    let dense = |element: &str| {
        let value =
            |cpp: &str| if element == "i1" { spelling(catalog, Bool, cpp) } else { number(cpp, element) };
        let values = items(cpp)?.into_iter().map(value).collect::<Option<Vec<_>>>()?;
        Some(format!("array<{element}{}{}>", if values.is_empty() { "" } else { ": " }, values.join(", ")))
    };
    match kind {
        Bool | UnitFlag if cpp == "false" || cpp == "0" || is_empty(cpp) => Some("false".into()),
        Bool if cpp == "true" || cpp == "1" => Some("true".into()),
        UnitFlag if cpp == "true" => Some("unit".into()),
        Untyped(ty) | Float(ty) => number(cpp, ty).map(|number| format!("{number} : {ty}")),
        Integer(_, _, stored) => number(cpp, "i64").map(|number| format!("{number} : i{stored}")),
        String | SymbolName if ["{}", "string()", "StringRef()"].iter().any(|empty| cpp.ends_with(empty)) => {
            Some("\"\"".into())
        }
        String | SymbolName => {
            let inside = cpp.strip_prefix('"')?.strip_suffix('"')?;
            (!inside.contains(['"', '\\', '\n'])).then(|| cpp.to_owned())
        }
        Keywords(enumeration) => {
            case(catalog, enumeration, cpp).map(|value| format!("{value} : i{}", enumeration.width))
        }
        Defined(definition) => enum_attribute(catalog, definition, cpp),
        DenseArray(element) => dense(element),
        Sequence([Integer(..)]) => dense("i64"),
        Sequence(&[item]) | Bracketed(&[item]) => each(item).map(|items| format!("[{}]", items.join(", "))),
        List if cpp == "{}" => Some("[]".into()),
        Dictionary if cpp == "{}" => Some("{}".into()),
        Maybe(_) | MaybeBare(_) if is_empty(cpp) => Some("[]".into()),
        Maybe(&[inner]) | MaybeBare(&[inner]) => {
            spelling(catalog, inner, cpp).map(|value| format!("[{value}]"))
        }
        Labelled(_, &[inner]) => spelling(catalog, inner, cpp),
        _ => None,
    }
}

/// The items of `{a, b}`, which may follow the name of a type.
fn items(cpp: &str) -> Option<Vec<&str>> {
    let listed = || Some(cpp.split_once('{')?.1.strip_suffix('}')?.split(',').map(str::trim).collect());
    if is_empty(cpp) { Some(Vec::new()) } else { listed() }
}

/// A C++ number as MLIR writes one of this type.
pub(super) fn number(cpp: &str, ty: &str) -> Option<String> {
    let digits = if is_empty(cpp) { "0" } else { cpp };
    if ty == "index" || ty.trim_start_matches(['s', 'u']).starts_with('i') {
        let digits = digits.trim_end_matches(['u', 'U', 'l', 'L']);
        let (sign, digits) = digits.strip_prefix('-').map_or((1, digits), |digits| (-1, digits));
        let (radix, digits) = match digits.strip_prefix("0x") {
            Some(digits) => (16, digits),
            None => (if digits.starts_with('0') { 8 } else { 10 }, digits),
        };
        let value = sign * i128::from(u64::from_str_radix(digits, radix).ok()?);
        let width = ty.trim_start_matches(char::is_alphabetic).parse().unwrap_or(64_u32).min(64);
        let least = if ty.starts_with('u') { 0 } else { -(1 << width.checked_sub(1)?) };
        return (least..1 << width).contains(&value).then(|| value.to_string());
    }
    let value = digits.trim_end_matches(['f', 'F']).parse::<f64>().ok().filter(|value| value.is_finite())?;
    // MLIR demands a point.
    (ty.starts_with('f') || ty == "bf16").then(|| format!("{value:.17e}"))
}

/// The value of `Enum::a | Enum::b`.
fn case(catalog: &Catalog, enumeration: &Enumeration, cpp: &str) -> Option<u64> {
    if is_empty(cpp)
        || cpp.strip_suffix("()").is_some_and(|class| class.rsplit("::").next() == Some(enumeration.name))
    {
        return enumeration.names_of(0).map(|_| 0);
    }
    let value = |flag: &str| {
        let flag = plain_class(flag);
        let (class, symbol) = flag.rsplit_once("::").unwrap_or((enumeration.name, &flag));
        let cases = catalog
            .class(class)
            .or_else(|| catalog.class(enumeration.name))?
            .list_of_defs_value("enumerants")
            .ok()?;
        let spelt = text(cases.into_iter().find(|&case| text(case, "symbol") == symbol)?, "str");
        enumeration.cases.iter().find(|case| case.0 == spelt).map(|case| case.1)
    };
    cpp.split('|').try_fold(0, |all, flag| Some(all | value(flag)?))
}

/// An attribute that holds one enum, whose default ODS gives as the case.
fn enum_attribute(catalog: &Catalog, definition: &Definition, cpp: &str) -> Option<String> {
    let AttrKind::Keywords(enumeration) = definition.parameters.first()?.kind else { return None };
    let names = enumeration.names_of(case(catalog, enumeration, cpp).filter(|_| !is_empty(cpp))?)?;
    let cases = match &names[..] {
        [name] if downhaul_schema::is_keyword(name) => (*name).to_owned(),
        _ => format!("\"{}\"", names.join(enumeration.separator.unwrap_or_default())),
    };
    let piece = |piece: &Syntax| match *piece {
        _ if piece.is_layout() => Some(""),
        Syntax::Literal(text) => Some(text),
        Syntax::Attr(_) if definition.parameters.len() == 1 => Some(cases.as_str()),
        _ => None,
    };
    let pieces = definition.syntax?.iter().map(piece).collect::<Option<Vec<_>>>()?;
    Some(format!("#{}<{} {}>", definition.dialect, definition.mnemonic, pieces.join(" ")))
}
