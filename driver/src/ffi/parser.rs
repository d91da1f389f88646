//! MLIR's parser, as lent to the custom syntax of one op, type or attribute.

use super::{Attr, Block, Context, Location, Region, Type, bytes, name_text, shim::*, text};
use mlir_sys::{MlirBlock, MlirStringRef, MlirType};
use std::{
    ffi::{c_char, c_int},
    marker::PhantomData,
    ptr,
};

/// A syntax error that has been reported.
pub(crate) struct Reported;
pub(crate) type Parsed<T = ()> = Result<T, Reported>;

fn checked(succeeded: bool) -> Parsed {
    if succeeded { Ok(()) } else { Err(Reported) }
}

fn found(outcome: c_int) -> Parsed<bool> {
    checked(outcome >= 0).map(|()| outcome > 0)
}

pub(super) fn raw_or_null(ty: Option<Type>) -> MlirType {
    ty.map_or(MlirType { ptr: ptr::null() }, |ty| ty.raw)
}

/// An operand that has been read and waits for its type.
#[derive(Clone, Copy)]
pub(crate) struct Operand(usize);

/// A block argument that has been read and waits for its region.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Argument(usize);

/// The start of a token.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Position(*const c_char);

impl Position {
    /// Just past a piece of the text that is being parsed.
    pub(crate) fn after(piece: &[u8]) -> Self {
        Self(piece.as_ptr_range().end.cast())
    }
}

pub(crate) struct Parser<'a> {
    raw: Opaque,
    is_of_op: bool,
    operands: usize,
    arguments: usize,
    alive: PhantomData<&'a ()>,
}

impl<'a> Context<'a> {
    /// What `read` makes of the text.
    pub(crate) fn read_text<T>(self, source: &str, read: impl FnOnce(Parser<'a>) -> Parsed<T>) -> Option<T> {
        unsafe extern "C" fn call(task: Opaque, parser: Opaque) -> bool {
            // SAFETY: `task` is the closure below, which outlives the call of the shim.
            unsafe { (*task.cast::<&mut dyn FnMut(Opaque) -> bool>())(parser) }
        }
        let (mut read, mut result) = (Some(read), None);
        let mut task: &mut dyn FnMut(Opaque) -> bool = &mut |parser| {
            result = read.take().and_then(|read| read(Parser::new(parser, false)).ok());
            result.is_some()
        };
        live!(dh_read_text(self.raw, text(source), call, (&raw mut task).cast()));
        result
    }
}

impl<'a> Parser<'a> {
    pub(super) fn new(raw: Opaque, is_of_op: bool) -> Self {
        Self { raw, is_of_op, operands: 0, arguments: 0, alive: PhantomData }
    }

    pub(crate) fn context(&self) -> Context<'a> {
        Context::wrap(live!(dh_parser_context(self.raw)))
    }

    pub(crate) fn position(&self) -> Position {
        Position(live!(dh_parser_position(self.raw)))
    }

    /// The first byte of the next token.
    pub(crate) fn peek(&self) -> u8 {
        // SAFETY: a token lies in the parser's buffer, which ends in a zero.
        unsafe { *self.position().0.cast() }
    }

    /// Whether the next token is this word, or starts with this punctuation.
    pub(crate) fn is_next(&self, token: &str) -> bool {
        // SAFETY: the buffer ends in a zero, and each byte before the one that is read has matched one of the token.
        let byte = |offset: usize| unsafe { *self.position().0.cast::<u8>().add(offset) };
        let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte);
        token.bytes().enumerate().all(|(offset, wanted)| wanted != 0 && byte(offset) == wanted)
            && !(token.bytes().all(is_in_word) && is_in_word(byte(token.len())))
    }

    pub(crate) fn error(&self, message: &str) -> Reported {
        self.error_at(self.position(), message)
    }

    pub(crate) fn error_at(&self, position: Position, message: &str) -> Reported {
        live!(dh_parser_error(self.raw, position.0, text(message)));
        Reported
    }

    /// The text that `read` consumes, up to the next token.
    pub(crate) fn text_of(&mut self, read: impl FnOnce(&mut Self) -> Parsed) -> Parsed<&'a str> {
        let data = self.position().0;
        read(self)?;
        let length = (self.position().0 as usize).saturating_sub(data as usize);
        Ok(std::str::from_utf8(bytes(MlirStringRef { data, length })).unwrap_or_default())
    }

    /// Consumes the keyword or punctuation, if it is next.
    pub(crate) fn token(&mut self, token: &str) -> bool {
        live!(dh_parser_token(self.raw, text(token)))
    }

    pub(crate) fn keyword(&mut self) -> Option<&'a str> {
        Some(name_text(live!(dh_parser_keyword(self.raw)))).filter(|keyword| !keyword.is_empty())
    }

    /// A decimal integer, so that `0x4` is 0.
    pub(crate) fn integer(&mut self) -> Parsed<Option<i64>> {
        let mut value = 0;
        Ok(found(live!(dh_parser_integer(self.raw, &mut value)))?.then_some(value))
    }

    /// A decimal or hexadecimal integer. One that needs more bits is saturated.
    pub(crate) fn wide_integer(&mut self) -> Parsed<Option<i128>> {
        let mut halves = [0; 2];
        let is_next = matches!(self.peek(), b'0'..=b'9' | b'-');
        let is_read = is_next && found(live!(dh_parser_wide_integer(self.raw, &mut halves)))?;
        Ok(is_read.then(|| (u128::from(halves[1]) << 64 | u128::from(halves[0])) as i128))
    }

    pub(crate) fn string(&mut self) -> Option<Attr<'a>> {
        Attr::wrap(live!(dh_parser_string(self.raw))).present()
    }

    /// `@name`, as a string.
    pub(crate) fn symbol(&mut self) -> Option<Attr<'a>> {
        Attr::wrap(live!(dh_parser_symbol(self.raw))).present()
    }

    /// An attribute, whose type is not written if it is given here.
    pub(crate) fn attribute(&mut self, ty: Option<Type<'a>>) -> Parsed<Attr<'a>> {
        Attr::wrap(live!(dh_parser_attribute(self.raw, raw_or_null(ty)))).present().ok_or(Reported)
    }

    pub(crate) fn optional_attribute(&mut self, ty: Option<Type<'a>>) -> Parsed<Option<Attr<'a>>> {
        let mut raw = Attr::ABSENT.raw;
        let outcome = live!(dh_parser_optional_attribute(self.raw, raw_or_null(ty), &mut raw));
        found(outcome).map(|_| Attr::wrap(raw).present())
    }

    pub(crate) fn ty(&mut self) -> Parsed<Type<'a>> {
        Type::non_null(live!(dh_parser_type(self.raw))).ok_or(Reported)
    }

    pub(crate) fn optional_type(&mut self) -> Parsed<Option<Type<'a>>> {
        let mut raw = raw_or_null(None);
        found(live!(dh_parser_optional_type(self.raw, &mut raw))).map(|_| Type::non_null(raw))
    }

    /// `[1, 2]`, as `array<ELEMENT: 1, 2>`.
    pub(crate) fn dense_array(&mut self, element: Type<'a>) -> Parsed<Attr<'a>> {
        Attr::wrap(live!(dh_parser_dense_array(self.raw, element.raw))).present().ok_or(Reported)
    }

    /// For the functions below, which need an op.
    fn of_op(&self) -> Opaque {
        assert!(self.is_of_op, "the syntax of a type or an attribute has a piece that only ops have");
        self.raw
    }

    pub(crate) fn location(&self) -> Location<'a> {
        Location::wrap(live!(dh_parser_location(self.of_op())))
    }

    pub(crate) fn error_at_name(&self, message: &str) -> Reported {
        self.error_at(Position(live!(dh_parser_name_position(self.of_op()))), message)
    }

    pub(crate) fn operand(&mut self) -> Parsed<Option<Operand>> {
        let present = found(live!(dh_parser_operand(self.of_op())))?;
        self.operands += usize::from(present);
        Ok(present.then(|| Operand(self.operands - 1)))
    }

    pub(crate) fn argument(&mut self, typed: bool) -> Parsed<Argument> {
        self.arguments += 1;
        checked(live!(dh_parser_argument(self.of_op(), typed))).map(|()| Argument(self.arguments - 1))
    }

    pub(crate) fn type_argument(&mut self, argument: Argument, ty: Type<'a>) {
        live!(dh_parser_type_argument(self.of_op(), argument.0, ty.raw));
    }

    /// A region that belongs to the parser.
    pub(crate) fn empty_region(&mut self) -> Region<'a> {
        Region::wrap(live!(dh_parser_new_region(self.of_op())))
    }

    /// Every argument must have a type.
    pub(crate) fn region(&mut self, arguments: &[Argument]) -> Parsed<Region<'a>> {
        let (region, order) = (self.empty_region(), arguments.as_ptr().cast());
        checked(live!(dh_parser_region(self.of_op(), region.raw, order, arguments.len()))).map(|()| region)
    }

    pub(crate) fn successor(&mut self) -> Parsed<Option<Block<'a>>> {
        let mut raw = MlirBlock { ptr: ptr::null_mut() };
        found(live!(dh_parser_successor(self.of_op(), &mut raw))).map(|_| Block::non_null(raw))
    }

    pub(crate) fn attribute_dictionary(&mut self) -> Parsed {
        checked(live!(dh_parser_attributes(self.of_op())))
    }

    /// An attribute that the op has been given.
    pub(crate) fn given(&self, name: &str) -> Attr<'a> {
        Attr::wrap(live!(dh_parser_get_attribute(self.of_op(), text(name))))
    }

    pub(crate) fn set_attribute(&mut self, name: &str, value: Attr<'a>) {
        if value.is_present() {
            live!(dh_parser_set_attribute(self.of_op(), text(name), value.raw));
        }
    }

    pub(crate) fn add_result(&mut self, ty: Type<'a>) {
        live!(dh_parser_add_result(self.of_op(), ty.raw));
    }

    /// Moves the region's blocks into a new region of the op.
    pub(crate) fn add_region(&mut self, region: Region<'a>) {
        live!(dh_parser_add_region(self.of_op(), region.raw));
    }

    pub(crate) fn add_successor(&mut self, block: Block<'a>) {
        live!(dh_parser_add_successor(self.of_op(), block.raw));
    }

    pub(crate) fn add_operand(&mut self, operand: Operand, ty: Type<'a>) -> Parsed {
        checked(live!(dh_parser_resolve(self.of_op(), operand.0, ty.raw)))
    }
}
