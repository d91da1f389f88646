//! How the attributes, properties and parameters of ODS are stored and written.

use super::{
    catalog::{Catalog, enumeration, plain_class},
    default, fixed_type, text,
};
use downhaul_schema::{AttrKind, Attribute, Enumeration, intern, intern_list, intern_one};
use tblgen::record::Record;

/// C++'s integers: the name without white space, the width, and whether it is signed.
pub(super) const INTEGERS: [(&str, u32, bool); 18] = [
    ("int8_t", 8, true),
    ("int16_t", 16, true),
    ("int32_t", 32, true),
    ("int64_t", 64, true),
    ("uint8_t", 8, false),
    ("uint16_t", 16, false),
    ("uint32_t", 32, false),
    ("uint64_t", 64, false),
    ("short", 16, true),
    ("int", 32, true),
    ("long", 64, true),
    ("longlong", 64, true),
    ("unsignedshort", 16, false),
    ("unsigned", 32, false),
    ("unsignedint", 32, false),
    ("unsignedlong", 64, false),
    ("unsignedlonglong", 64, false),
    ("size_t", 64, false),
];

fn one(kind: AttrKind) -> &'static [AttrKind] {
    intern_list([kind])
}

/// `T` of `Template<T>` or `Template<T, 4>`.
fn argument<'c>(class: &'c str, templates: &[&str]) -> Option<&'c str> {
    let inside =
        templates.iter().find_map(|name| class.strip_prefix(name)?.strip_prefix('<')?.strip_suffix('>'))?;
    Some(
        inside
            .rsplit_once(',')
            .filter(|(_, size)| size.parse::<u32>().is_ok())
            .map_or(inside, |(item, _)| item),
    )
}

impl<'r> Catalog<'r> {
    /// An attribute or a property of an op, and whether its syntax is known.
    pub(super) fn op_attribute(&mut self, name: &str, record: Record<'r>) -> (Attribute, bool) {
        let is_property = record.subclass_of("Property");
        let kind = if is_property { self.property_kind(record) } else { Some(self.attribute_kind(record)) };
        // A property that is not given is zero, and a default that only C++ knows is left out.
        let written = Some(text(record, "defaultValue")).filter(|cpp| !cpp.is_empty());
        let is_zeroed = is_property && written.is_none();
        let cpp = written.or(is_zeroed.then_some("{}"));
        let mut wrappers = std::iter::successors(Some(record), |outer| outer.def_value("baseAttr").ok());
        let items = wrappers
            .find_map(|base| base.def_value("elementAttr").ok())
            .filter(|_| kind == Some(AttrKind::List));
        let listed = items.map(|item| AttrKind::Bracketed(one(self.attribute_kind(item))));
        let default = cpp.zip(listed.or(kind)).and_then(|(cpp, kind)| default::spell(self, kind, cpp));
        let optional = record.bit_value("isOptional") == Ok(true) || default.is_none() && cpp.is_some();
        let (name, constraint) = (intern(name), self.constraint(record));
        (
            Attribute { name, kind: kind.unwrap_or(AttrKind::Any), optional, default, is_zeroed, constraint },
            kind.is_some(),
        )
    }

    fn attribute_kind(&mut self, record: Record<'r>) -> AttrKind {
        let mut wrappers = std::iter::successors(Some(record), |outer| outer.def_value("baseAttr").ok());
        if let Some(found) = wrappers.find(|base| base.subclass_of("EnumAttrInfo")).and_then(enumeration) {
            return AttrKind::Keywords(intern_one(Enumeration { quoted: true, ..*found }));
        }
        let mut wrappers = std::iter::successors(Some(record), |outer| outer.def_value("baseAttr").ok());
        if wrappers.any(|base| base.name() == Ok("SymbolNameAttr")) {
            return AttrKind::SymbolName;
        }
        let elided = record.def_value("valueType").ok().and_then(fixed_type);
        match self.stored_kind(text(record, "storageType")) {
            AttrKind::Any => elided.map_or(AttrKind::Any, |ty| AttrKind::Untyped(intern(&ty))),
            kind => kind,
        }
    }

    /// The kind of a C++ class of attributes.
    fn stored_kind(&mut self, cpp: &str) -> AttrKind {
        let class = plain_class(cpp);
        match class.as_str() {
            "UnitAttr" => AttrKind::Unit,
            "BoolAttr" => AttrKind::Bool,
            "StringAttr" => AttrKind::String,
            "FlatSymbolRefAttr" | "SymbolRefAttr" => AttrKind::Symbol,
            "TypeAttr" => AttrKind::Type,
            "DictionaryAttr" => AttrKind::Dictionary,
            "ArrayAttr" => AttrKind::List,
            "DenseBoolArrayAttr" => AttrKind::DenseArray("i1"),
            _ => match class.strip_prefix("Dense").and_then(|rest| rest.strip_suffix("ArrayAttr")) {
                Some(element @ ("I8" | "I16" | "I32" | "I64" | "F32" | "F64")) => {
                    AttrKind::DenseArray(intern(&element.to_lowercase()))
                }
                _ => self.definition_of(cpp).map_or(AttrKind::Any, AttrKind::Defined),
            },
        }
    }

    /// `None` if it has a parser of its own in C++.
    fn property_kind(&mut self, record: Record<'r>) -> Option<AttrKind> {
        let printer: String = text(record, "printer").split_whitespace().collect();
        let base =
            std::iter::successors(Some(record), |outer| outer.def_value("baseProperty").ok()).last()?;
        let kind = self.cpp_kind(text(record, "storageType"), Some(printer.matches("\"some<\"").count()))?;
        let is_plain =
            ["$_printer<<$_storage", "$_printer.printInteger($_storage)", "$_printer.printString($_storage)"]
                .contains(&printer.as_str());
        match kind {
            _ if base.bit_value("storeInCustomAttribute") == Ok(true) => None,
            AttrKind::Bool if printer.contains("unit_absent") => Some(AttrKind::UnitFlag),
            AttrKind::Bool => printer.contains("\"true\":\"false\"").then_some(kind),
            AttrKind::Keywords(_) if base.has_field("mnemonic") => {
                Some(AttrKind::Labelled(intern(text(base, "mnemonic")), one(kind)))
            }
            AttrKind::Bracketed(&[AttrKind::Integer(width, ..)]) if base.subclass_of("IntArrayProp") => {
                Some(AttrKind::DenseArray(intern(&format!("i{width}"))))
            }
            AttrKind::Bracketed(_) | AttrKind::Maybe(_) | AttrKind::MaybeBare(_) => {
                let is_standard = base.subclass_of("ArrayProp") || base.subclass_of("OptionalProp");
                (is_standard && !printer.contains("unit_absent") && !printer.contains("<\"<<"))
                    .then_some(kind)
            }
            _ => is_plain.then_some(kind),
        }
    }

    /// The kind of a value of this C++ type. A property has `wrapped`: how many of its optional levels are written
    /// with `some`.
    fn cpp_kind(&mut self, cpp: &str, wrapped: Option<usize>) -> Option<AttrKind> {
        let class = plain_class(cpp);
        if let Some(item) = argument(&class, &["ArrayRef", "SmallVector", "std::vector"]) {
            return match self.cpp_kind(item, wrapped)? {
                AttrKind::Sequence(_) => None,
                item if wrapped.is_some() => Some(AttrKind::Bracketed(one(item))),
                item => Some(AttrKind::Sequence(one(item))),
            };
        }
        if let Some(inner) = argument(&class, &["std::optional"]) {
            let kind = self.cpp_kind(inner, wrapped.map(|levels| levels.saturating_sub(1)))?;
            return Some(match wrapped {
                None => kind,
                Some(0) => AttrKind::MaybeBare(one(kind)),
                Some(_) => AttrKind::Maybe(one(kind)),
            });
        }
        if let Some(&(_, width, is_signed)) =
            INTEGERS.iter().find(|(name, ..)| *name == class.trim_start_matches("std::"))
        {
            return Some(AttrKind::Integer(width, is_signed, if wrapped.is_some() { width } else { 64 }));
        }
        let record = self.class(cpp);
        let is = |parent: &str| record.is_some_and(|record| record.subclass_of(parent));
        Some(match class.as_str() {
            "bool" => AttrKind::Bool,
            "float" => AttrKind::Float("f32"),
            "double" | "APFloat" => AttrKind::Float("f64"),
            "StringRef" | "std::string" => AttrKind::String,
            _ if is("EnumInfo") => AttrKind::Keywords(enumeration(record?)?),
            _ if is("AttrDef")
                || is("AttrInterface")
                || class.ends_with("Attr")
                || class.ends_with("Attribute") =>
            {
                self.stored_kind(cpp)
            }
            _ if is("TypeDef") || is("TypeInterface") || class.ends_with("Type") => {
                self.definition_of(cpp).map_or(AttrKind::Type, AttrKind::Defined)
            }
            _ => return None,
        })
    }

    /// A parameter of a type or an attribute, unless only C++ can read it. It is a record, or else a C++ type.
    pub(super) fn parameter(&mut self, name: &str, written: Result<Record<'r>, &str>) -> Option<Attribute> {
        let record = written.ok();
        let field = |name| record.map_or("", |record| text(record, name));
        let is = |class: &str| record.is_some_and(|record| record.subclass_of(class));
        let cpp = written.err().unwrap_or_else(|| field(if is("Attr") { "storageType" } else { "cppType" }));
        let has_own_syntax = !(field("parser").is_empty() && field("printer").is_empty());
        let kind = match self.cpp_kind(cpp, None)? {
            _ if is("AttributeSelfTypeParameter") => AttrKind::OwnType,
            AttrKind::Keywords(found) if has_own_syntax && is("EnumParameter") => {
                AttrKind::Keywords(intern_one(Enumeration { quoted: false, ..*found }))
            }
            AttrKind::String
                if field("parser").is_empty() && field("printer").contains("printString($_self)") =>
            {
                AttrKind::String
            }
            _ if has_own_syntax => return None,
            kind => kind,
        };
        let (class, cpp_default) = (plain_class(cpp), field("defaultValue"));
        let is_optional = class.starts_with("std::optional<");
        let default = default::spell(self, kind, cpp_default)
            .filter(|_| !(is_optional && default::is_empty(cpp_default)));
        let optional =
            default.is_none() && (!cpp_default.is_empty() || is_optional || kind == AttrKind::OwnType);
        let constraint = match (record.filter(|_| is("Constraint")), kind) {
            (Some(record), _) => self.parameter_constraint(record),
            (None, AttrKind::Any | AttrKind::Type | AttrKind::Symbol | AttrKind::OwnType) => {
                self.class_constraint(argument(&class, &["std::optional"]).unwrap_or(cpp))
            }
            (None, _) => None,
        };
        Some(Attribute { name: intern(name), kind, optional, default, is_zeroed: false, constraint })
    }
}
