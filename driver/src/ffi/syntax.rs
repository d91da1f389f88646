//! MLIR's parser and printer, as lent to the custom syntax of one op.

use super::{Attr, Location, Op, Region, Type, Value, bytes, name_text, shim::*, text};
use mlir_sys::MlirStringRef;
use std::{ffi::c_int, marker::PhantomData};

/// A syntax error that has been reported.
pub(crate) struct Reported;
pub(crate) type Parsed<T = ()> = Result<T, Reported>;

fn checked(succeeded: bool) -> Parsed {
    if succeeded { Ok(()) } else { Err(Reported) }
}

fn found(outcome: c_int) -> Parsed<bool> {
    checked(outcome >= 0).map(|()| outcome > 0)
}

/// An operand that has been read and waits for its type.
#[derive(Clone, Copy)]
pub(crate) struct Operand(usize);

/// A block argument that has been read and waits for its region.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Argument(usize);

pub(crate) struct Parser<'a> {
    raw: Opaque,
    operands: usize,
    arguments: usize,
    alive: PhantomData<&'a ()>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(raw: Opaque) -> Self {
        Self { raw, operands: 0, arguments: 0, alive: PhantomData }
    }

    pub(crate) fn location(&self) -> Location<'a> {
        Location::wrap(live!(dh_parser_location(self.raw)))
    }

    pub(crate) fn error(&self, message: &str) -> Reported {
        live!(dh_parser_error(self.raw, text(message)));
        Reported
    }

    /// The text that `read` consumes, up to the next token.
    pub(crate) fn text_of(&mut self, read: impl FnOnce(&mut Self) -> Parsed) -> Parsed<&'a str> {
        let data = live!(dh_parser_position(self.raw));
        read(self)?;
        let length = (live!(dh_parser_position(self.raw)) as usize).saturating_sub(data as usize);
        Ok(std::str::from_utf8(bytes(MlirStringRef { data, length })).unwrap_or_default())
    }

    /// Consumes the keyword or punctuation, if it is next.
    pub(crate) fn token(&mut self, token: &str) -> bool {
        live!(dh_parser_token(self.raw, text(token)))
    }

    pub(crate) fn keyword(&mut self) -> Option<&'a str> {
        Some(name_text(live!(dh_parser_keyword(self.raw)))).filter(|keyword| !keyword.is_empty())
    }

    pub(crate) fn integer(&mut self) -> Parsed<Option<i64>> {
        let mut value = 0;
        Ok(found(live!(dh_parser_integer(self.raw, &mut value)))?.then_some(value))
    }

    pub(crate) fn string(&mut self) -> Option<Attr<'a>> {
        Attr::wrap(live!(dh_parser_string(self.raw))).present()
    }

    /// `@name`, as a string.
    pub(crate) fn symbol(&mut self) -> Option<Attr<'a>> {
        Attr::wrap(live!(dh_parser_symbol(self.raw))).present()
    }

    pub(crate) fn attribute(&mut self) -> Parsed<Attr<'a>> {
        Attr::wrap(live!(dh_parser_attribute(self.raw))).present().ok_or(Reported)
    }

    pub(crate) fn ty(&mut self) -> Parsed<Type<'a>> {
        Type::non_null(live!(dh_parser_type(self.raw))).ok_or(Reported)
    }

    pub(crate) fn operand(&mut self) -> Parsed<Option<Operand>> {
        let present = found(live!(dh_parser_operand(self.raw)))?;
        self.operands += usize::from(present);
        Ok(present.then(|| Operand(self.operands - 1)))
    }

    pub(crate) fn argument(&mut self, typed: bool) -> Parsed<Argument> {
        self.arguments += 1;
        checked(live!(dh_parser_argument(self.raw, typed))).map(|()| Argument(self.arguments - 1))
    }

    pub(crate) fn type_argument(&mut self, argument: Argument, ty: Type<'a>) {
        live!(dh_parser_type_argument(self.raw, argument.0, ty.raw));
    }

    /// Every argument must have a type.
    pub(crate) fn region(&mut self, arguments: &[Argument]) -> Parsed {
        checked(live!(dh_parser_region(self.raw, arguments.as_ptr().cast(), arguments.len())))
    }

    pub(crate) fn empty_region(&mut self) -> Region<'a> {
        Region::wrap(live!(dh_parser_empty_region(self.raw)))
    }

    pub(crate) fn attribute_dictionary(&mut self) -> Parsed {
        checked(live!(dh_parser_attributes(self.raw)))
    }

    pub(crate) fn set_attribute(&mut self, name: &str, value: Attr<'a>) {
        if value.is_present() {
            live!(dh_parser_set_attribute(self.raw, text(name), value.raw));
        }
    }

    pub(crate) fn add_result(&mut self, ty: Type<'a>) {
        live!(dh_parser_add_result(self.raw, ty.raw));
    }

    pub(crate) fn add_operand(&mut self, operand: Operand, ty: Type<'a>) -> Parsed {
        checked(live!(dh_parser_resolve(self.raw, operand.0, ty.raw)))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Printer(Opaque);

impl Printer {
    pub(super) fn new(raw: Opaque) -> Self {
        Self(raw)
    }

    pub(crate) fn text(self, piece: &str) {
        live!(dh_print_text(self.0, text(piece)));
    }

    pub(crate) fn value(self, value: Value) {
        live!(dh_print_value(self.0, value.raw));
    }

    pub(crate) fn ty(self, ty: Type) {
        live!(dh_print_type(self.0, ty.raw));
    }

    pub(crate) fn attribute(self, attribute: Attr) {
        live!(dh_print_attribute(self.0, attribute.raw));
    }

    pub(crate) fn symbol(self, name: &str) {
        live!(dh_print_symbol(self.0, text(name)));
    }

    pub(crate) fn signature(self, op: Op) {
        live!(dh_print_signature(self.0, op.raw));
    }

    /// A block argument and its type.
    pub(crate) fn argument(self, argument: Value) {
        if argument.producer().is_none() {
            live!(dh_print_argument(self.0, argument.raw));
        }
    }

    pub(crate) fn region(self, region: Region, with_arguments: bool) {
        live!(dh_print_region(self.0, region.raw, with_arguments));
    }

    pub(crate) fn newline(self) {
        live!(dh_print_newline(self.0));
    }

    pub(crate) fn attribute_dictionary(self, op: Op, elided: &[&str]) {
        let elided: Vec<_> = elided.iter().map(|name| text(name)).collect();
        live!(dh_print_attributes(self.0, op.raw, elided.as_ptr(), elided.len()));
    }
}
