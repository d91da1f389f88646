//! Enum attributes and flags, by the names of their cases.
//!
//! An enum is an integer, an attribute of a declared dialect, or an attribute of one of MLIR's dialects. MLIR has no
//! common interface to the last kind but its syntax, so each distinct one is parsed or printed once and then remembered.

use crate::{
    Attr, Ir, Mismatch, Outcome,
    dialect::{AttrBody, DialectAttr},
    ffi::Context,
    memo::{Memo, address},
};
use downhaul_schema::{AttrKind, Attribute};

const NO_SUCH_CASE: &str = "the enum has no such case";

/// How an enum's cases are spelt as attributes.
#[doc(hidden)]
pub struct Enum {
    /// The attribute's text, with `{name}` or `{value}` where the case goes.
    pub spelling: &'static str,
    /// Whether several cases combine, as bits.
    pub flags: bool,
    /// Each case's name and value.
    pub cases: &'static [(&'static str, u64)],
}

/// What an [`Enum::spelling`] stands for.
enum Form {
    /// `{value} : iWIDTH`
    Integer { width: u32 },
    /// `#dialect<mnemonic {name}>`, or with brackets `#dialect<mnemonic<{name}>>`
    Named { dialect: &'static str, mnemonic: &'static str, has_brackets: bool },
}

#[derive(Default)]
pub(crate) struct EnumCache<'r> {
    named: Memo<(usize, usize), Option<u64>>,
    cases: Memo<(usize, usize), Option<Attr<'r>>>,
    attrs: Memo<(usize, u64), Option<Attr<'r>>>,
    values: Memo<(usize, Attr<'r>), Option<u64>>,
    translated: Memo<(usize, Attr<'r>), Option<u64>>,
}

impl Enum {
    fn id(&'static self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    fn form(&self) -> Option<Form> {
        if let Some(width) = self.spelling.strip_prefix("{value} : i") {
            return Some(Form::Integer { width: width.parse().ok()? });
        }
        let (dialect, rest) = self.spelling.strip_prefix('#')?.split_once('<')?;
        let (mnemonic, rest) = rest.split_at(rest.find([' ', '<'])?);
        Some(Form::Named { dialect, mnemonic, has_brackets: rest.starts_with('<') })
    }

    /// The value of a comma-separated list of names. LLVM's `_true` is arith's `true`.
    fn value_of(&self, names: &str) -> Option<u64> {
        let same = |a: &str, b: &str| a.trim_start_matches('_') == b.trim().trim_start_matches('_');
        let value = |name| self.cases.iter().find(|(case, _)| same(case, name)).map(|&(_, value)| value);
        names.split([',', '|']).try_fold(0, |all, name| Some(all | value(name)?))
    }

    /// The case that has this value, or else the flags that make it up.
    fn names_of(&self, value: u64) -> Vec<&'static str> {
        if let Some(case) = self.cases.iter().find(|case| case.1 == value) {
            return vec![case.0];
        }
        let bits =
            self.cases.iter().filter(|case| self.flags && case.1.is_power_of_two() && case.1 & value != 0);
        bits.map(|case| case.0).collect()
    }

    /// The value of all these names together. There must be some.
    fn union<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Option<u64> {
        names.into_iter().map(|name| self.value_of(name)).reduce(|all, value| Some(all? | value?))?
    }

    fn read(&self, attr: Attr) -> Option<u64> {
        if let Form::Integer { .. } = self.form()? {
            return attr.as_int().map(|value| value as u64);
        }
        if let Some((_, &[value])) = attr.defined_parts() {
            return Some(value.as_int()? as u64 & u64::MAX >> (64 - value.ty()?.width().ok()?));
        }
        let keywords = attr.as_dialect_attr().and_then(|parts| match parts.body {
            AttrBody::Case(case) => Some(vec![case]),
            AttrBody::Fields(cases) => cases.into_iter().map(|(_, case)| case.as_str()).collect(),
            _ => None,
        });
        if let Some(keywords) = keywords {
            return self.union(keywords);
        }
        // MLIR may print `#d<m<x>>` as `#d.m<x>`; either way the cases come last.
        let printed = attr.present()?.to_string();
        let cases = printed.trim_end_matches('>').rsplit('<').next()?;
        self.value_of(cases).or_else(|| self.value_of(cases.split_once(' ')?.1))
    }

    fn build<'r>(&self, context: Context<'r>, value: u64) -> Option<Attr<'r>> {
        let (dialect, mnemonic, has_brackets) = match self.form()? {
            Form::Integer { width } => return Attr::number(value.into(), context.integer_type(width)?),
            Form::Named { dialect, mnemonic, has_brackets } => (dialect, mnemonic, has_brackets),
        };
        if let Some(known) = context.definition(dialect, mnemonic, false)
            && let [Attribute { kind: AttrKind::Keywords(enumeration), .. }] = known.definition().parameters
        {
            let stored = Attr::number(value.into(), context.integer_type(enumeration.width)?)?;
            return enumeration.names_of(value).map(|_| known.instance(&[stored], None));
        }
        let names = self.names_of(value);
        let joined = names.join(", ");
        // In brackets, a case such as `true` or `16` is read as a value of another kind.
        let is_keyword = |name: &&str| name.starts_with(char::is_alphabetic) && name.parse::<bool>().is_err();
        let body = match has_brackets {
            false => Some(AttrBody::Case(&joined)),
            true => (names.iter().all(is_keyword))
                .then(|| AttrBody::Fields(names.iter().map(|name| ("", context.string(name))).collect())),
        };
        body.and_then(|body| DialectAttr { dialect, mnemonic, body }.store(context, None))
            .or_else(|| context.parse_attr(&self.spelling.replace("{name}", &joined)))
    }
}

impl<'r> Ir<'r> {
    fn named(&self, of: &'static Enum, names: &'static str) -> Option<u64> {
        self.enums.named.get((of.id(), address(names)), || of.value_of(names))
    }

    fn value(&self, of: &'static Enum, attr: Attr<'r>) -> Option<u64> {
        self.enums.values.get((of.id(), attr), || of.read(attr))
    }

    fn spelt(&self, of: &'static Enum, value: Option<u64>) -> Outcome<Attr<'r>> {
        (value.and_then(|value| self.enums.attrs.get((of.id(), value), || of.build(self.context, value))))
            .ok_or(Mismatch::new(NO_SUCH_CASE))
    }

    /// The attribute for a case, or for several flags separated by commas.
    #[doc(hidden)]
    pub fn case(&self, of: &'static Enum, names: &'static str) -> Outcome<Attr<'r>> {
        let spell = || self.spelt(of, self.named(of, names)).ok();
        self.enums.cases.get((of.id(), address(names)), spell).ok_or(Mismatch::new(NO_SUCH_CASE))
    }

    /// Whether `flags` includes the named ones. Absent flags include none.
    #[doc(hidden)]
    pub fn has(&self, of: &'static Enum, flags: Attr<'r>, names: &'static str) -> bool {
        self.named(of, names).is_some_and(|wanted| self.value(of, flags).unwrap_or(0) & wanted == wanted)
    }

    /// The flags that `combine` makes of the bits of two others. Absent flags include none.
    #[doc(hidden)]
    pub fn flags(
        &self,
        of: &'static Enum,
        sides: [Attr<'r>; 2],
        combine: fn(u64, u64) -> u64,
    ) -> Outcome<Attr<'r>> {
        let [a, b] = sides.map(|side| if side.is_present() { self.value(of, side) } else { Some(0) });
        self.spelt(of, a.zip(b).map(|(a, b)| combine(a, b)))
    }

    /// The case of the same name in another enum.
    #[doc(hidden)]
    pub fn translate(&self, attr: Attr<'r>, from: &'static Enum, to: &'static Enum) -> Outcome<Attr<'r>> {
        if !attr.is_present() {
            return Ok(attr);
        }
        let translate = || to.union(from.names_of(self.value(from, attr)?));
        self.spelt(to, self.enums.translated.get((from.id().rotate_left(32) ^ to.id(), attr), translate))
    }
}
