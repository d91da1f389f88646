//! Reads the pieces that a `dialect` declaration has for the syntax of StableHLO.

use super::{Reader, symbol::skip_tokens};
use crate::{
    dialect::{AttrBody, can_apply},
    ffi::{
        edit,
        parser::{Argument, Operand, Parsed},
    },
};
use downhaul_schema::{AttrKind, Syntax};

impl Reader<'_> {
    pub(super) fn short_types(&mut self, piece: &Syntax) -> Parsed {
        let mut types = vec![self.parser.ty()?];
        while self.parser.token(",") {
            types.push(self.parser.ty()?);
        }
        let (count, signature) =
            (self.parts.operands.of(None).len(), types[0].signature().filter(|_| types.len() == 1));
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
        self.parts.operand_types.of(None).extend(operands);
        self.parts.result_types.of(None).extend(results);
        Ok(())
    }

    pub(super) fn field(&mut self, attribute: &'static str, field: &'static str) -> Parsed {
        self.integers().map(|value| self.parts.fields.push((attribute, field, value)))
    }

    /// Makes a struct of each attribute whose fields have been read.
    pub(super) fn gather_fields(&mut self) -> Parsed {
        let read = std::mem::take(&mut self.parts.fields);
        for attribute in
            self.form.attributes.iter().filter(|attribute| read.iter().any(|field| field.0 == attribute.name))
        {
            let AttrKind::Struct(mnemonic, order) = attribute.kind else { continue };
            let value = |name: &&str| read.iter().find(|field| (field.0, field.1) == (attribute.name, name));
            let given = order.iter().filter_map(value).filter(|field| !field.2.is_empty());
            let fields = given.map(|(_, name, values)| (*name, self.ir.i64_array(values))).collect();
            let value = self.ir.dialect_attr(self.subject.dialect, mnemonic, AttrBody::Fields(fields));
            self.set(attribute.name, self.checked(value)?);
        }
        Ok(())
    }

    pub(super) fn bare(&mut self, name: &'static str) -> Parsed {
        let text = self.parser.text_of(|parser| skip_tokens(parser, false))?;
        self.set(name, self.structure(self.subject.kind_of(name), &format!("<{}>", text.trim())));
        Ok(())
    }

    /// `VALUE : TYPE`, or `() {name = VALUE} : () -> TYPE` where the two types differ.
    pub(super) fn typed(&mut self, name: &'static str) -> Parsed {
        if self.parser.token("(") {
            self.expect(")")?;
            self.properties()?;
            return self.pieces(&[Syntax::Attributes, Syntax::Token(":"), Syntax::Signature]);
        }
        let value = self.parser.attribute(None)?;
        let ty = value.ty().ok_or_else(|| self.expected("a constant with a type"))?;
        self.parts.result_types.of(None).push(ty);
        self.set(name, value);
        Ok(())
    }

    pub(super) fn slices(&mut self, names: [&'static str; 3]) -> Parsed {
        let ranges = self.list(|reader| {
            let start = reader.integer()?;
            reader.expect(":")?;
            Ok([start, reader.integer()?, if reader.parser.token(":") { reader.integer()? } else { 1 }])
        })?;
        for (part, name) in names.into_iter().enumerate() {
            let values: Vec<_> = ranges.iter().map(|range| range[part]).collect();
            self.set(name, self.list_of(self.subject.kind_of(name), &values));
        }
        Ok(())
    }

    pub(super) fn float_format(&mut self, names: [&'static str; 2]) -> Parsed {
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
            self.set(name, self.number(self.subject.kind_of(name), bits)?);
        }
        Ok(())
    }

    /// `(%x init: %a), … [applies OP] across dimensions = […] : TYPE [reducer(%a: T, %b: T) … {…}]`
    pub(super) fn reduction(&mut self, dimensions: &'static str) -> Parsed {
        let mut initial = Vec::new();
        while initial.is_empty() || self.parser.token(",") {
            self.expect("(")?;
            let input = self.operand()?;
            self.parts.operands.of(None).push(input);
            self.expect_all(&["init", ":"])?;
            initial.push(self.operand()?);
            self.expect(")")?;
        }
        let count = initial.len();
        self.parts.operands.of(None).extend(initial);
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
        self.add_region(&[left, right].concat())
    }

    /// The region that applies one op to two scalars and returns the result.
    fn reducer_of(&mut self, op: &str) -> Parsed {
        let &[_, scalar] = &self.parts.operand_types.of(None)[..] else {
            return Err(self.parser.error("`applies` takes one input and one initial value"));
        };
        if !can_apply(self.subject.dialect, op) {
            return Err(self.parser.error_at_name("`applies` takes a commutative binary op of this dialect"));
        }
        let (location, region) = (self.parser.location(), self.parser.empty_region());
        let block = edit::append_block(region, &[scalar; 2], location);
        self.parts.regions.of(None).push(region);
        let combined = self.append(block, op, &Vec::from_iter(block.arguments()), &[scalar])?;
        self.append(block, &format!("{}.return", self.subject.dialect), &combined, &[]).map(drop)
    }

    /// `(%a = %x, …) : TYPES [attributes {…}] cond {…} do {…}`
    pub(super) fn r#loop(&mut self) -> Parsed {
        let arguments = self.delimited("(", ")", |reader| {
            let argument = reader.parser.argument(false)?;
            reader.expect("=")?;
            reader.operand().map(|initial| reader.parts.operands.of(None).push(initial))?;
            Ok(argument)
        })?;
        if !arguments.is_empty() {
            self.pieces(&[Syntax::Token(":"), Syntax::PairwiseTypes])?;
        }
        self.check_operand_types()?;
        for (&argument, &ty) in arguments.iter().zip(self.parts.operand_types.of(None).iter()) {
            self.parser.type_argument(argument, ty);
        }
        if self.parser.token("attributes") {
            self.parser.attribute_dictionary()?;
        }
        ["cond", "do"]
            .into_iter()
            .try_for_each(|keyword| self.expect(keyword).and_then(|()| self.add_region(&arguments)))
    }

    fn add_region(&mut self, arguments: &[Argument]) -> Parsed {
        self.parser.region(arguments).map(|region| self.parts.regions.of(None).push(region))
    }

    fn expect_all(&mut self, tokens: &[&str]) -> Parsed {
        tokens.iter().try_for_each(|token| self.expect(token))
    }

    fn operand(&mut self) -> Parsed<Operand> {
        self.parser.operand()?.ok_or_else(|| self.parser.error("expected an operand"))
    }
}
