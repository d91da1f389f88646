//! Reads the value of an attribute, a property or a parameter, by its kind.

use super::{Reader, symbol::skip_tokens};
use crate::{
    Attr, Type,
    dialect::{AttrBody, attribute_syntax::parse_attribute, kinds},
    ffi::parser::Parsed,
};
use downhaul_schema::{AttrKind, Enumeration, is_keyword};

impl<'a> Reader<'a> {
    pub(super) fn named_value(&mut self, name: &'static str) -> Parsed<bool> {
        let value = self.value(self.subject.kind_of(name))?;
        Ok(value.map(|value| self.set(name, value)).is_some())
    }

    fn required_value(&mut self, kind: AttrKind) -> Parsed<Attr<'a>> {
        self.value(kind)?.ok_or_else(|| self.expected(&kinds::describe(kind, self.subject.dialect)))
    }

    /// The value, if one of this kind is next.
    fn value(&mut self, kind: AttrKind) -> Parsed<Option<Attr<'a>>> {
        use AttrKind::*;
        let next = self.parser.peek();
        // An alias, or the full form of what also has a short one.
        let is_whole_array = matches!(kind, DenseArray(_)) && self.parser.is_next("array");
        if is_whole_array
            || next == b'#'
                && matches!(kind, Bool | String | Symbol | Type | Dictionary | List | DenseArray(_))
        {
            return self.parser.attribute(None).map(Some);
        }
        let value = match kind {
            Any | Elements => return self.any_attribute(None),
            Untyped(ty) => return self.any_attribute(Some(self.checked(self.ir.ty(ty))?)),
            Float(ty) if matches!(next, b'0'..=b'9' | b'-') => {
                self.parser.attribute(Some(self.checked(self.ir.ty(ty))?))?
            }
            Symbol if next == b'@' => self.parser.attribute(None)?,
            Dictionary if next == b'{' => self.parser.attribute(None)?,
            List if next == b'[' => self.parser.attribute(None)?,
            DenseArray(element) if next == b'[' => {
                self.parser.dense_array(self.checked(self.ir.ty(element))?)?
            }
            Bracketed(&[item, ..]) if next == b'[' => {
                let items = self.list(|reader| reader.required_value(item))?;
                self.ir.array(&items)
            }
            Float(_) | Symbol | Dictionary | List | DenseArray(_) | Bracketed(_) => return Ok(None),
            String => return Ok(self.parser.string()),
            SymbolName => return Ok(self.parser.symbol()),
            Type | OwnType => return Ok(self.parser.optional_type()?.map(crate::Type::to_attr)),
            Unit | UnitFlag if self.parser.token("unit") => self.ir.unit(true),
            UnitFlag if self.parser.token("unit_absent") => self.ir.bool(false),
            Bool if self.parser.token("true") => self.ir.bool(true),
            Bool if self.parser.token("false") => self.ir.bool(false),
            Bool => return self.integer_in(1, false, 1),
            Unit | UnitFlag => return Ok(None),
            Integer(width, is_signed, stored) => return self.integer_in(width, is_signed, stored),
            Keywords(enumeration) => return self.keywords(enumeration),
            Defined(definition) if self.is_stripped(definition) => return self.stripped(definition),
            Defined(_) if matches!(next, b'!' | b'#') => self.parser.attribute(None)?,
            Defined(_) => return Ok(None),
            Sequence(&[item, ..]) => {
                let items = self.series(|reader| reader.value(item))?;
                return Ok((!items.is_empty()).then(|| self.sequence_of(item, &items)));
            }
            Maybe(_) | MaybeBare(_) if self.parser.token("none") => self.ir.array(&[]),
            Maybe(inner) => {
                return Ok(self.value(Labelled("some", inner))?.map(|value| self.ir.array(&[value])));
            }
            MaybeBare(&[inner, ..]) => return Ok(self.value(inner)?.map(|value| self.ir.array(&[value]))),
            Labelled(label, &[inner, ..]) if self.parser.token(label) => {
                self.expect("<")?;
                let value = self.required_value(inner)?;
                self.expect(">").map(|()| value)?
            }
            Labelled(..) | Sequence([]) | MaybeBare([]) => return Ok(None),
            I32 | I64 => self.integer().and_then(|value| self.number(kind, value))?,
            Ints | DenseInts => self.integers().map(|values| self.list_of(kind, &values))?,
            Bools => {
                let values = self.list(|reader| match reader.parser.peek() {
                    b'0' | b'1' => reader.integer().map(|bit| bit != 0),
                    _ => reader.case(&["true", "false"]).map(|word| word == "true"),
                })?;
                self.ir.bool_array(&values)
            }
            Pairs => self.pairs()?,
            Enum(mnemonic, cases) => self.enum_case(mnemonic, cases)?,
            Enums(mnemonic, cases) => {
                self.list(|reader| reader.enum_case(mnemonic, cases)).map(|items| self.ir.array(&items))?
            }
            Struct(..) => self
                .parser
                .text_of(|parser| skip_tokens(parser, true))
                .map(|text| self.structure(kind, text))?,
        };
        Ok(Some(value))
    }

    fn any_attribute(&mut self, ty: Option<Type<'a>>) -> Parsed<Option<Attr<'a>>> {
        // MLIR does not look for these where an attribute is optional.
        const OVERLOOKED: [&str; 6] = ["{", "array", "distinct", "strided", "affine_set", "dense_resource"];
        if OVERLOOKED.iter().any(|start| self.parser.is_next(start)) {
            return self.parser.attribute(ty).map(Some);
        }
        self.parser.optional_attribute(ty)
    }

    fn integer_in(&mut self, width: u32, is_signed: bool, stored: u32) -> Parsed<Option<Attr<'a>>> {
        let position = self.parser.position();
        let Some(number) = self.parser.wide_integer()? else { return Ok(None) };
        let ty = self
            .ir
            .context
            .integer_type(stored)
            .filter(|_| kinds::range_of(width, is_signed).contains(&number));
        ty.and_then(|ty| Attr::number(crate::Literal::Int(number), ty)).map(Some).ok_or_else(|| {
            let wanted = kinds::describe(AttrKind::Integer(width, is_signed, stored), self.subject.dialect);
            self.parser.error_at(position, &format!("expected {wanted}"))
        })
    }

    fn keywords(&mut self, enumeration: &'static Enumeration) -> Parsed<Option<Attr<'a>>> {
        let expected = || format!("expected {}", kinds::describe(AttrKind::Keywords(enumeration), ""));
        let mut bits = None;
        loop {
            let (position, mut cases) = (self.parser.position(), enumeration.cases.iter());
            let word = cases.find(|case| is_keyword(case.0) && self.parser.token(case.0)).map(|case| case.0);
            let value = match word.or_else(|| self.parser.string().map(|text| text.as_str().unwrap_or("?"))) {
                None if bits.is_none() => return Ok(None),
                text => text.and_then(|text| enumeration.value_of(text)),
            };
            bits =
                Some(bits.unwrap_or(0) | value.ok_or_else(|| self.parser.error_at(position, &expected()))?);
            // Where flags are quoted, a comma belongs to what follows.
            let separator =
                enumeration.separator.map(str::trim).filter(|&mark| mark == "|" || !enumeration.quoted);
            if !separator.is_some_and(|mark| self.parser.token(mark)) {
                let ty = self.ir.context.integer_type(enumeration.width);
                return Ok(bits.zip(ty).and_then(|(bits, ty)| Attr::number(bits.into(), ty)));
            }
        }
    }

    pub(super) fn sequence_of(&self, item: AttrKind, items: &[Attr<'a>]) -> Attr<'a> {
        match item {
            AttrKind::Integer(..) => {
                self.ir.i64_array(&Vec::from_iter(items.iter().filter_map(|item| item.as_int())))
            }
            _ => self.ir.array(items),
        }
    }

    fn pairs(&mut self) -> Parsed<Attr<'a>> {
        let pairs = self.list(Self::integers)?;
        if pairs.iter().any(|pair| pair.len() != 2) {
            return Err(self.expected("pairs of integers"));
        }
        let flat = self.ir.i64_tensor(&pairs.concat());
        self.checked(flat.to_type().and_then(|ty| flat.reinterpret(ty.with_shape(&[pairs.len() as i64, 2])?)))
    }

    pub(super) fn structure(&self, kind: AttrKind, bracketed: &str) -> Attr<'a> {
        let AttrKind::Struct(mnemonic, _) = kind else { return Attr::ABSENT };
        let words: Vec<_> = bracketed.split_whitespace().collect();
        let text = format!("{mnemonic}{}", words.join(" "));
        parse_attribute(self.ir.context, self.subject.dialect, &text).unwrap_or(Attr::ABSENT)
    }

    fn enum_case(&mut self, mnemonic: &str, cases: &[&str]) -> Parsed<Attr<'a>> {
        let case = AttrBody::Case(self.case(cases)?);
        self.checked(self.ir.dialect_attr(self.subject.dialect, mnemonic, case))
    }

    fn case<'c>(&mut self, cases: &[&'c str]) -> Parsed<&'c str> {
        let found = cases.iter().find(|case| self.parser.token(case));
        found.copied().ok_or_else(|| self.parser.error(&format!("expected one of {}", cases.join(", "))))
    }

    pub(super) fn number(&self, kind: AttrKind, value: i64) -> Parsed<Attr<'a>> {
        let width = if matches!(kind, AttrKind::I32) { 32 } else { 64 };
        self.checked(self.ir.int_type(width).and_then(|ty| self.ir.literal(value, ty)))
    }

    pub(super) fn list_of(&self, kind: AttrKind, values: &[i64]) -> Attr<'a> {
        if matches!(kind, AttrKind::DenseInts) {
            self.ir.i64_tensor(values)
        } else {
            self.ir.i64_array(values)
        }
    }

    pub(super) fn integer(&mut self) -> Parsed<i64> {
        self.parser.integer()?.ok_or_else(|| self.parser.error("expected an integer"))
    }

    pub(super) fn integers(&mut self) -> Parsed<Vec<i64>> {
        self.list(Self::integer)
    }
}
