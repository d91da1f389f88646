//! What a call means: a cast, a function of the library, or an accessor or a builder that mlir-tblgen would generate.

use super::{
    library::{self, Meaning},
    names::{dialect, is_builtin, isa, last, plain},
    parse::{self, Expr, Name, expression},
    simplify::call,
    translate::{Term, Translator, unknown},
};
use crate::ods::{entries, text};
use downhaul_schema::{Class, Code, Definition, Function, intern};
use std::sync::Arc;
use tblgen::record::Record;

impl<'r> Translator<'_, 'r> {
    /// `name(arguments)`, in a method of `this` if there is one.
    pub(super) fn function(
        &mut self,
        name: &Name,
        arguments: Vec<Term>,
        this: Option<Term>,
        whole: &Expr,
    ) -> Option<Term> {
        if let Some(found) = this.as_ref().and_then(|this| self.declared_method(this, &name.path, &arguments))
        {
            return Some(found);
        }
        let path = plain(&name.path);
        match (path, &arguments[..]) {
            ("getContext", []) => Some(Term::Context),
            ("all_of" | "map_range" | "map_to_vector", [list, body]) | ("all_of", [list, _, body]) => {
                let function = if path == "all_of" { Function::Every } else { Function::Map };
                self.each(function, list.code()?, |this, item| this.apply(body, vec![Term::of(item)]))
            }
            ("getElementTypeOrSelf", [value]) => {
                Some(Term::of(call(Function::GetElementOrSelf(self.names.shaped()), &[value.code()?])))
            }
            ("ArrayRef" | "SmallVector", []) => Some(Term::of(call(Function::MakeList, &[]))),
            (
                "static_cast" | "ArrayRef" | "SmallVector" | "TypeRange" | "int64_t" | "unsigned" | "size_t",
                [value],
            ) => Some(Term::of(value.code()?)),
            (_, [value]) if is_builtin(path.trim_end_matches("::Builder")) || path == "Type" => {
                Some(value.clone())
            }
            (_, [value]) if is_cast(path) => self.cast(path, &name.template, value.code()?, whole),
            // Each dialect has its own, and they all do the same.
            _ if last(path) == "getI1SameShape" => self.library(last(path), arguments),
            _ if path.ends_with("::get") => self.built(name.path.strip_suffix("::get")?, arguments),
            _ => self.library(path, arguments.clone()).or_else(|| self.method(this?, name, arguments, whole)),
        }
    }

    fn cast(&self, function: &str, classes: &[String], value: Code, whole: &Expr) -> Option<Term> {
        let tests: Vec<_> = classes
            .iter()
            .map(|class| self.names.test(class, self.namespace, value, unknown(whole)))
            .collect();
        let (test, class) = (call(Function::Or, &tests), classes.first()?.clone());
        Some(match function {
            _ if function.starts_with("cast") => Term::Value(value, class),
            _ if function.starts_with("dyn") => {
                Term::Value(call(Function::Choose, &[test, value, Code::Null]), class)
            }
            _ => Term::of(test),
        })
    }

    pub(super) fn method(
        &mut self,
        receiver: Term,
        name: &Name,
        arguments: Vec<Term>,
        whole: &Expr,
    ) -> Option<Term> {
        let (method, dotted) = (&*name.path, format!(".{}", name.path));
        let (value, class) = match (&receiver, method, &name.template[..]) {
            (_, "getContext", _) => return Some(Term::Context),
            (Term::Context, "getType", [class]) => return self.built(class, arguments),
            (Term::Context, ..) => return self.library(&dotted, arguments),
            (Term::Closure(..), ..) => return None,
            (Term::Value(value, class), ..) => (*value, class.as_str()),
        };
        if let Some(found) = self.declared_method(&receiver, method, &arguments) {
            return Some(found);
        }
        let codes: Vec<_> = arguments.iter().map(Term::code).collect::<Option<_>>()?;
        let is_own =
            ["Type", "Attr", "Interface"].iter().any(|end| plain(class).len() > 4 && class.ends_with(end));
        match (method, plain(class)) {
            ("getType", _) if is_value(value) => {
                Some(Term::Value(call(Function::GetType, &[value]), class.to_owned()))
            }
            ("hasTrait" | "hasPromiseOrImplementsInterface", _) => {
                self.cast("isa", &name.template, value, whole)
            }
            _ if is_cast(method) => self.cast(method, &name.template, value, whole),
            ("getValue", "IntegerAttr") => Some(Term::Value(value, "APInt".to_owned())),
            ("getValue", _)
                if plain(class) == "BoolAttr" || self.names.is_enum_attr(class, self.namespace) =>
            {
                Some(Term::of(call(Function::ZeroExtend, &[value])))
            }
            ("size", _) if class.ends_with("ElementsAttr") => self.library(".getNumElements", vec![receiver]),
            // A class of the dialect's own can give a name any meaning.
            _ if is_own && !is_builtin(class) && !is_value(value) => None,
            ("isSignlessInteger", _) => is_integer(value, &codes, Class::AnyI, Class::I),
            ("isSignedInteger", _) => is_integer(value, &codes, Class::AnySi, Class::Si),
            ("isUnsignedInteger", _) => is_integer(value, &codes, Class::AnyUi, Class::Ui),
            _ => self.library(&dotted, [vec![receiver], arguments].concat()),
        }
    }

    pub(super) fn library(&mut self, name: &str, arguments: Vec<Term>) -> Option<Term> {
        Some(match library::meaning(name, arguments.len())? {
            Meaning::Primitive(function) => {
                Term::of(call(*function, &arguments.iter().map(Term::code).collect::<Option<Vec<_>>>()?))
            }
            Meaning::Defined(body) => {
                let numbered = arguments.into_iter().enumerate().map(|(at, value)| (format!("${at}"), value));
                // The body's names are MLIR's, whatever the dialect's own are.
                let namespace = std::mem::take(&mut self.namespace);
                let value = self.term(body, &numbered.collect::<Vec<_>>());
                self.namespace = namespace;
                value
            }
        })
    }

    /// `Class::get(arguments)`.
    fn built(&mut self, class: &str, arguments: Vec<Term>) -> Option<Term> {
        let Some(record) = self.names.definition(class, self.namespace) else {
            return match library::only_type(plain(class))
                .filter(|_| is_builtin(class) && arguments.is_empty())
            {
                Some(spelling) => Some(Term::of(Code::TypeSpelled(intern(&spelling)))),
                None => self.library(&format!("{}::get", plain(class)), arguments),
            };
        };
        let (parameters, mnemonic) =
            (record.dag_value("parameters").ok()?.num_args(), text(record, "mnemonic"));
        (record.subclass_of("TypeDef") && !mnemonic.is_empty() && arguments.len() == parameters)
            .then_some(())?;
        let arguments: Vec<_> = arguments.iter().map(Term::code).collect::<Option<_>>()?;
        let code = match parameters {
            0 => Code::TypeSpelled(intern(&format!("!{}.{mnemonic}", dialect(record)))),
            _ => call(Function::MakeDefined(self.table(record)?), &arguments),
        };
        Some(Term::Value(code, class.to_owned()))
    }

    /// An accessor of an op or a definition, or a method that its `extraClassDeclaration` spells out.
    fn declared_method(&mut self, receiver: &Term, name: &str, arguments: &[Term]) -> Option<Term> {
        let Term::Value(value, class) = receiver else { return None };
        let is_op = *value == Code::ThisOp;
        (!is_value(*value)).then_some(())?;
        let record = if is_op { self.op? } else { self.names.definition(class, self.namespace)? };
        let accessor =
            name.strip_prefix("get").filter(|_| arguments.is_empty()).and_then(|name| match is_op {
                true => self.accessor(name),
                false => self.parameter(record, name, *value),
            });
        accessor.or_else(|| {
            let declaration = Some(text(record, "extraClassDeclaration")).filter(|all| all.contains(name))?;
            let body = Arc::new(parse::method(declaration, name)?);
            self.apply(
                &Term::Closure(body, [("this".to_owned(), receiver.clone())].into()),
                arguments.to_vec(),
            )
        })
    }

    /// The definition, if its parameters are within reach.
    fn table(&mut self, definition: Record<'r>) -> Option<&'static Definition> {
        self.catalog.definition(definition).filter(|table| table.syntax.is_some())
    }

    fn parameter(&mut self, definition: Record<'r>, getter: &str, value: Code) -> Option<Term> {
        let (table, list) = (self.table(definition)?, definition.dag_value("parameters").ok()?);
        let index = table.parameters.iter().position(|found| is_getter(getter, found.name))?;
        let class = match Record::try_from(list.get(index)?) {
            Ok(parameter) => text(parameter, "cppType").to_owned(),
            Err(_) => String::try_from(list.get(index)?).ok()?,
        };
        let stored = call(Function::GetParameter(table, index), &[value]);
        let Some(inner) = plain(&class).strip_prefix("optional<") else { return self.loaded(stored, &class) };
        let some = call(Function::MakeList, &[self.loaded(stored, inner.strip_suffix('>')?)?.code()?]);
        Some(Term::of(call(Function::Choose, &[stored, some, Code::Null])))
    }

    /// What the op's `getName()` or `getNameAttr()` returns.
    fn accessor(&mut self, getter: &str) -> Option<Term> {
        let Some((part, record)) = self.part(|name| is_getter(getter, name)) else {
            let getter = getter.strip_suffix("Attr")?;
            return self.part(|name| is_getter(getter, name)).map(|found| found.0);
        };
        if !record.subclass_of("Attr") {
            return Some(part);
        }
        let value =
            self.term(&expression(text(record, "convertFromStorage")), &[("$_self".to_owned(), part)]);
        Some(Term::Value(value.code()?, text(record, "returnType").to_owned()))
    }

    /// The op's operand, result, region, attribute or property of a name, with the record of its constraint.
    pub(super) fn part(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<(Term, Record<'r>)> {
        let op = self.op?;
        let (operands, others) =
            entries(op, "arguments").into_iter().partition(|entry| entry.1.subclass_of("TypeConstraint"));
        let find =
            |all: Vec<(String, Record<'r>)>| all.into_iter().enumerate().find(|found| is_wanted(&found.1.0));
        let typed = |code, record| Some((Term::Value(code, text(record, "cppType").to_owned()), record));
        if let Some((index, (_, record))) = find(operands) {
            typed(Code::OperandsAt(index), record)
        } else if let Some((index, (_, record))) = find(entries(op, "results")) {
            typed(Code::ResultsAt(index), record)
        } else if let Some((index, (_, record))) = find(entries(op, "regions")) {
            let region = call(
                Function::At,
                &[call(Function::GetRegions, &[Code::ThisOp]), Code::Number(index as i64)],
            );
            (!record.subclass_of("VariadicRegion")).then_some((Term::of(region), record))
        } else {
            let (_, (name, record)) = find(others)?;
            // C++ would see a default, which is absent here if only C++ knows it.
            let (attribute, _) = self.catalog.op_attribute(&name, record);
            let is_filled = record.subclass_of("Property") || !text(record, "defaultValue").is_empty();
            let mut stored = Code::AttrNamed(intern(&name));
            if attribute.optional && is_filled && record.bit_value("isOptional") != Ok(true) {
                stored = call(Function::Choose, &[stored, stored, Code::Unknown("a default value")]);
            }
            match record.subclass_of("Attr") {
                true => Some((Term::Value(stored, text(record, "storageType").to_owned()), record)),
                false => Some((self.loaded(stored, text(record, "interfaceType"))?, record)),
            }
        }
    }

    /// The value of this C++ class that an attribute stores.
    pub(super) fn loaded(&mut self, stored: Code, class: &str) -> Option<Term> {
        let class = class.trim().trim_start_matches("const ").trim_end_matches([' ', '&']);
        if let Some((list, item)) = class.strip_suffix('>').and_then(|class| class.split_once('<')) {
            ["ArrayRef", "SmallVector", "vector", "optional"].contains(&plain(list)).then_some(())?;
            let list = call(Function::Unwrap, &[stored]);
            return self
                .each(Function::Map, list, |this, stored| this.loaded(stored, item.split(',').next()?));
        }
        let function = match plain(class) {
            "bool" | "unsigned" | "size_t" | "uint8_t" | "uint16_t" | "uint32_t" | "uint64_t" => {
                Function::ZeroExtend
            }
            "int" | "int8_t" | "int16_t" | "int32_t" | "int64_t" => Function::SignExtend,
            _ if self.names.is_enum(class, self.namespace) => Function::ZeroExtend,
            name if ["APInt", "Attribute", "Attr", "AttrInterface"].iter().any(|end| name.ends_with(end)) => {
                return Some(Term::Value(stored, class.to_owned()));
            }
            "StringRef" | "string" | "float" | "double" => Function::Unwrap,
            name if name.ends_with("Type") || name.ends_with("TypeInterface") => Function::Unwrap,
            _ => return None,
        };
        Some(Term::Value(call(function, &[stored]), class.to_owned()))
    }
}

/// Whether it is an operand or a result, whose term has the class of its type.
fn is_value(code: Code) -> bool {
    matches!(code, Code::OperandsAt(_) | Code::ResultsAt(_))
}

fn is_cast(name: &str) -> bool {
    let mut forms = ["_and_nonnull", "_and_present", "_or_null", "_if_present"].into_iter();
    ["isa", "cast", "dyn_cast"].contains(&forms.find_map(|end| name.strip_suffix(end)).unwrap_or(name))
}

/// Whether `getGETTER` reads what ODS calls `name`.
fn is_getter(getter: &str, name: &str) -> bool {
    getter.replace('_', "").eq_ignore_ascii_case(&name.replace('_', ""))
}

fn is_integer(ty: Code, arguments: &[Code], any: Class, sized: fn(u32) -> Class) -> Option<Term> {
    Some(Term::of(match *arguments {
        [] => isa([any], ty),
        [Code::Number(width)] => isa([sized(width.try_into().ok()?)], ty),
        [width] => {
            let is_as_wide = call(Function::Equal, &[call(Function::GetWidth, &[ty]), width]);
            call(Function::And, &[isa([any], ty), is_as_wide])
        }
        _ => return None,
    }))
}
