//! Reads an op's custom syntax, as its declaration lays it out.

use super::{AttrBody, AttrKind, OpDeclaration, Syntax, parse_attribute};
use crate::{
    Attr, Ir, Outcome, Type, Value,
    ffi::{
        edit::{self, Place, Prototypes},
        syntax::{Operand, Parsed, Parser},
    },
};

pub(crate) fn parse(declaration: &'static OpDeclaration, parser: Parser) -> Parsed {
    let ir = Ir::new(parser.location().context());
    let (operands, operand_types, result_types, fields) = Default::default();
    let mut reader =
        Reader { declaration, parser, ir, comma: Comma::Due, operands, operand_types, result_types, fields };
    reader.pieces(declaration.syntax)?;
    reader.finish()
}

/// A list ends only after its last comma has been read, and that comma may belong to what follows.
#[derive(Clone, Copy, PartialEq)]
enum Comma {
    Due,
    Read,
    /// After an opening bracket, where the first optional item that is present has no comma.
    Needless,
}

struct Reader<'a> {
    declaration: &'static OpDeclaration,
    parser: Parser<'a>,
    ir: Ir<'a>,
    comma: Comma,
    operands: Vec<Operand>,
    operand_types: Vec<Type<'a>>,
    result_types: Vec<Type<'a>>,
    /// The attribute, the field, and its value.
    fields: Vec<(&'static str, &'static str, Vec<i64>)>,
}

impl<'a> Reader<'a> {
    fn pieces(&mut self, pieces: &[Syntax]) -> Parsed {
        pieces.iter().try_for_each(|piece| self.piece(piece))
    }

    fn piece(&mut self, piece: &Syntax) -> Parsed {
        match *piece {
            Syntax::Token(",") if self.comma != Comma::Due => self.comma = Comma::Due,
            Syntax::Optional(group) => self.optional(group)?,
            _ if self.comma == Comma::Read => return Err(self.parser.error("unexpected text after ','")),
            Syntax::Token(token) => {
                self.expect(token)?;
                self.comma = if matches!(token, "(" | "[" | "{") { Comma::Needless } else { Comma::Due };
            }
            _ => {
                self.comma = Comma::Due;
                self.content(piece)?;
            }
        }
        Ok(())
    }

    fn optional(&mut self, group: &[Syntax]) -> Parsed {
        let rest = match group {
            [Syntax::Token(","), rest @ ..] => {
                if self.comma == Comma::Due && self.parser.token(",") {
                    self.comma = Comma::Read;
                }
                if self.comma == Comma::Due {
                    return Ok(());
                }
                rest
            }
            _ => group,
        };
        let rest = match rest {
            [Syntax::Token(first), rest @ ..] if self.parser.token(first) => rest,
            [Syntax::Token(_), ..] => return Ok(()),
            _ => rest,
        };
        self.comma = Comma::Due;
        self.pieces(rest)
    }

    fn content(&mut self, piece: &Syntax) -> Parsed {
        match *piece {
            Syntax::Token(_) | Syntax::Optional(_) => unreachable!("`piece` reads these"),
            Syntax::Operands => {
                while let Some(operand) = self.parser.operand()? {
                    self.operands.push(operand);
                    self.comma = if self.parser.token(",") { Comma::Read } else { Comma::Due };
                    if self.comma == Comma::Due {
                        break;
                    }
                }
            }
            Syntax::Attr(name) => {
                let value = self.attribute(self.declaration.kind_of(name))?;
                self.parser.set_attribute(name, value);
            }
            Syntax::Field(attribute, field) => {
                let value = self.integers()?;
                self.fields.push((attribute, field, value));
            }
            Syntax::Symbol(name) => {
                let symbol = self.parser.symbol().ok_or_else(|| self.parser.error("expected '@name'"))?;
                self.parser.set_attribute(name, symbol);
            }
            Syntax::Bare(name) => {
                let text = self.parser.text_of(|parser| tokens(parser, false))?;
                let value = self.structure(self.declaration.kind_of(name), &format!("<{}>", text.trim()));
                self.parser.set_attribute(name, value);
            }
            Syntax::Typed(name) => {
                let value = self.parser.attribute()?;
                self.result_types
                    .push(value.ty().ok_or_else(|| self.parser.error("expected a constant with a type"))?);
                self.parser.set_attribute(name, value);
            }
            Syntax::Attributes => self.parser.attribute_dictionary()?,
            Syntax::Slices(starts, limits, strides) => self.slices([starts, limits, strides])?,
            Syntax::FloatFormat(exponent, mantissa) => self.float_format([exponent, mantissa])?,
            Syntax::Reduction(dimensions) => self.reduction(dimensions)?,
            Syntax::Loop => self.r#loop()?,
            _ => self.types(piece)?,
        }
        Ok(())
    }

    fn types(&mut self, piece: &Syntax) -> Parsed {
        let mut types = vec![self.parser.ty()?];
        while self.parser.token(",") {
            types.push(self.parser.ty()?);
        }
        let (count, signature) = (self.operands.len(), types[0].signature().filter(|_| types.len() == 1));
        let (operands, results) = match (piece, signature, &types[..]) {
            (Syntax::OperandTypes, ..) => (types, vec![]),
            (Syntax::ResultTypes, ..) => (vec![], types),
            (Syntax::PairwiseTypes, ..) => (types.clone(), types),
            (_, Some(signature), _) => signature,
            (Syntax::ShortTypes, _, &[ty]) => (vec![ty; count], types),
            (Syntax::SelectTypes, _, &[condition, ty]) => (vec![condition, ty, ty], vec![ty]),
            (Syntax::ComplexTypes, _, &[ty]) => (vec![self.checked(ty.real())?; count], types),
            (Syntax::TupleType, _, &[ty]) => (ty.members().unwrap_or_default(), types),
            _ => return Err(self.parser.error("expected a function type, as in (A, B) -> R")),
        };
        self.operand_types.extend(operands);
        self.result_types.extend(results);
        Ok(())
    }

    fn attribute(&mut self, kind: AttrKind) -> Parsed<Attr<'a>> {
        match kind {
            AttrKind::I32 | AttrKind::I64 => {
                let value = self.integer()?;
                self.number(kind, value)
            }
            AttrKind::Ints | AttrKind::DenseInts => self.integers().map(|values| self.list_of(kind, &values)),
            AttrKind::Bools => {
                let values = self.list(|reader| reader.case(&["true", "false"]))?;
                Ok(self.ir.bool_array(&values.iter().map(|&word| word == "true").collect::<Vec<_>>()))
            }
            AttrKind::Pairs => {
                let pairs = self.list(Self::integers)?;
                if pairs.iter().any(|pair| pair.len() != 2) {
                    return Err(self.parser.error("expected pairs of integers"));
                }
                let flat = self.ir.i64_tensor(&pairs.concat());
                self.checked(
                    flat.to_type().and_then(|ty| flat.reinterpret(ty.with_shape(&[pairs.len() as i64, 2])?)),
                )
            }
            AttrKind::Enum(mnemonic, cases) => self.enum_case(mnemonic, cases),
            AttrKind::Enums(mnemonic, cases) => {
                self.list(|reader| reader.enum_case(mnemonic, cases)).map(|items| self.ir.array(&items))
            }
            AttrKind::Struct(..) => {
                self.parser.text_of(|parser| tokens(parser, true)).map(|text| self.structure(kind, text))
            }
            AttrKind::String => self.parser.string().ok_or_else(|| self.parser.error("expected a string")),
            _ => self.parser.attribute(),
        }
    }

    fn structure(&self, kind: AttrKind, bracketed: &str) -> Attr<'a> {
        let AttrKind::Struct(mnemonic, _) = kind else { return Attr::ABSENT };
        let words: Vec<_> = bracketed.split_whitespace().collect();
        let text = format!("{mnemonic}{}", words.join(" "));
        parse_attribute(self.ir.context, self.declaration.dialect(), &text).unwrap_or(Attr::ABSENT)
    }

    fn enum_case(&mut self, mnemonic: &str, cases: &[&str]) -> Parsed<Attr<'a>> {
        let case = AttrBody::Case(self.case(cases)?);
        self.checked(self.ir.dialect_attr(self.declaration.dialect(), mnemonic, case))
    }

    fn case<'c>(&mut self, cases: &[&'c str]) -> Parsed<&'c str> {
        let found = cases.iter().find(|case| self.parser.token(case));
        found.copied().ok_or_else(|| self.parser.error(&format!("expected one of {}", cases.join(", "))))
    }

    fn number(&self, kind: AttrKind, value: i64) -> Parsed<Attr<'a>> {
        let width = if matches!(kind, AttrKind::I32) { 32 } else { 64 };
        self.checked(self.ir.int_type(width).and_then(|ty| self.ir.literal(value, ty)))
    }

    fn list_of(&self, kind: AttrKind, values: &[i64]) -> Attr<'a> {
        if matches!(kind, AttrKind::DenseInts) {
            self.ir.i64_tensor(values)
        } else {
            self.ir.i64_array(values)
        }
    }

    fn slices(&mut self, names: [&str; 3]) -> Parsed {
        let ranges = self.list(|reader| {
            let start = reader.integer()?;
            reader.expect(":")?;
            Ok([start, reader.integer()?, if reader.parser.token(":") { reader.integer()? } else { 1 }])
        })?;
        for (part, name) in names.into_iter().enumerate() {
            let values: Vec<_> = ranges.iter().map(|range| range[part]).collect();
            self.parser.set_attribute(name, self.list_of(self.declaration.kind_of(name), &values));
        }
        Ok(())
    }

    fn float_format(&mut self, names: [&str; 2]) -> Parsed {
        let read = |word: &str| {
            let (exponent, mantissa) = word.strip_prefix('e')?.split_once('m')?;
            Some([exponent.parse().ok()?, mantissa.parse().ok()?])
        };
        let bits = self
            .parser
            .keyword()
            .and_then(read)
            .ok_or_else(|| self.parser.error("expected a format such as e5m10"))?;
        for (name, bits) in names.into_iter().zip(bits) {
            self.parser.set_attribute(name, self.number(self.declaration.kind_of(name), bits)?);
        }
        Ok(())
    }

    /// `(%x init: %a), … [applies OP] across dimensions = […] : TYPE [reducer(%a: T, %b: T) … {…}]`
    fn reduction(&mut self, dimensions: &'static str) -> Parsed {
        let mut initial = Vec::new();
        while initial.is_empty() || self.parser.token(",") {
            self.expect("(")?;
            let input = self.operand()?;
            self.operands.push(input);
            self.expect_all(&["init", ":"])?;
            initial.push(self.operand()?);
            self.expect(")")?;
        }
        let count = initial.len();
        self.operands.extend(initial);
        let applied = self.parser.token("applies").then(|| self.parser.keyword().unwrap_or_default());
        self.expect_all(&["across", "dimensions", "="])?;
        self.pieces(&[Syntax::Attr(dimensions), Syntax::Attributes, Syntax::Token(":"), Syntax::Signature])?;
        if let Some(op) = applied {
            return self.reducer_of(op);
        }
        self.expect("reducer")?;
        let (mut left, mut right) = (Vec::new(), Vec::new());
        for _ in 0..count {
            self.expect("(")?;
            left.push(self.parser.argument(true)?);
            self.expect(",")?;
            right.push(self.parser.argument(true)?);
            self.expect(")")?;
        }
        self.parser.region(&[left, right].concat())
    }

    /// The region that applies one op to two scalars and returns the result.
    fn reducer_of(&mut self, op: &str) -> Parsed {
        let &[_, scalar] = &self.operand_types[..] else {
            return Err(self.parser.error("`applies` takes one input and one initial value"));
        };
        let (location, region) = (self.parser.location(), self.parser.empty_region());
        let block = edit::append_block(region, &[scalar; 2], location);
        let prototypes = Prototypes::default();
        let append = |name: &str, operands: Vec<Value<'a>>, results: &[Type<'a>]| -> Parsed<Vec<Value<'a>>> {
            let prototype =
                self.ir.context.op_name(name).and_then(|name| prototypes.add(name, self.ir.dictionary([])));
            let prototype = prototype.ok_or_else(|| self.parser.error(&format!("unknown op '{name}'")))?;
            let op = prototype.instantiate(location, results, &operands, 0);
            Place::end_of(block).insert(op);
            Ok(op.results().collect())
        };
        let combined = append(op, block.arguments().collect(), &[scalar])?;
        append(&format!("{}.return", self.declaration.dialect()), combined, &[]).map(drop)
    }

    /// `(%a = %x, …) : TYPES [attributes {…}] cond {…} do {…}`
    fn r#loop(&mut self) -> Parsed {
        let arguments = self.delimited("(", ")", |reader| {
            let argument = reader.parser.argument(false)?;
            reader.expect("=")?;
            reader.operand().map(|initial| reader.operands.push(initial))?;
            Ok(argument)
        })?;
        if !arguments.is_empty() {
            self.pieces(&[Syntax::Token(":"), Syntax::PairwiseTypes])?;
        }
        self.check_operand_types()?;
        for (&argument, &ty) in arguments.iter().zip(&self.operand_types) {
            self.parser.type_argument(argument, ty);
        }
        if self.parser.token("attributes") {
            self.parser.attribute_dictionary()?;
        }
        ["cond", "do"]
            .into_iter()
            .try_for_each(|keyword| self.expect(keyword).and_then(|()| self.parser.region(&arguments)))
    }

    fn finish(mut self) -> Parsed {
        if self.comma == Comma::Read {
            return Err(self.parser.error("unexpected text after ','"));
        }
        self.check_operand_types()?;
        for (&operand, &ty) in self.operands.iter().zip(&self.operand_types) {
            self.parser.add_operand(operand, ty)?;
        }
        self.result_types.iter().for_each(|&ty| self.parser.add_result(ty));
        for attribute in self.declaration.attributes {
            let AttrKind::Struct(mnemonic, order) = attribute.kind else { continue };
            if !self.fields.iter().any(|field| field.0 == attribute.name) {
                continue;
            }
            let value =
                |name: &&str| self.fields.iter().find(|field| (field.0, field.1) == (attribute.name, name));
            let given = order.iter().filter_map(value).filter(|field| !field.2.is_empty());
            let fields = given.map(|(_, name, values)| (*name, self.ir.i64_array(values))).collect();
            let value = self.ir.dialect_attr(self.declaration.dialect(), mnemonic, AttrBody::Fields(fields));
            self.parser.set_attribute(attribute.name, self.checked(value)?);
        }
        Ok(())
    }

    fn check_operand_types(&self) -> Parsed {
        let (operands, types) = (self.operands.len(), self.operand_types.len());
        if operands == types {
            Ok(())
        } else {
            Err(self.parser.error(&format!("has {operands} operands but {types} operand types")))
        }
    }

    fn checked<T>(&self, outcome: Outcome<T>) -> Parsed<T> {
        outcome.map_err(|reason| self.parser.error(&reason.to_string()))
    }

    fn expect(&mut self, token: &str) -> Parsed {
        if self.parser.token(token) { Ok(()) } else { Err(self.parser.error(&format!("expected '{token}'"))) }
    }

    fn expect_all(&mut self, tokens: &[&str]) -> Parsed {
        tokens.iter().try_for_each(|token| self.expect(token))
    }

    fn operand(&mut self) -> Parsed<Operand> {
        self.parser.operand()?.ok_or_else(|| self.parser.error("expected an operand"))
    }

    fn integer(&mut self) -> Parsed<i64> {
        self.parser.integer()?.ok_or_else(|| self.parser.error("expected an integer"))
    }

    fn integers(&mut self) -> Parsed<Vec<i64>> {
        self.list(Self::integer)
    }

    fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.delimited("[", "]", item)
    }

    fn delimited<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.parser.token(close) {
            if !items.is_empty() && !self.parser.token(",") {
                return Err(self.parser.error(&format!("expected ',' or '{close}'")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}

/// Skips the text of a struct attribute: one bracketed group, or else everything up to an outer comma.
fn tokens(parser: &mut Parser, bracketed: bool) -> Parsed {
    let mut depth = 0_usize;
    if bracketed && !parser.token("<") {
        return Err(parser.error("expected '<'"));
    }
    depth += usize::from(bracketed);
    while depth > 0 || !bracketed {
        let inner = depth > 0;
        let mut any = |tokens: &[&str]| tokens.iter().any(|token| parser.token(token));
        if any(if inner { &["<", "[", "(", "{"] } else { &["["] }) {
            depth += 1;
        } else if inner && any(&[">", "]", ")", "}"]) {
            depth -= 1;
        } else if !(any(if inner { &["->", ",", ":", "=", "?", "*", "+"] } else { &["->", "x"] })
            || inner
                && (parser.keyword().is_some()
                    || parser.integer()?.is_some()
                    || parser.string().or_else(|| parser.symbol()).is_some()))
        {
            return if inner { Err(parser.error("unexpected token in an attribute")) } else { Ok(()) };
        }
    }
    Ok(())
}
