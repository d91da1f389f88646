//! Enum attributes and flags, by the names of their cases.

use crate::{
    Attr, Ir, Mismatch, Outcome,
    memo::{Memo, address},
};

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

    /// The value of a comma-separated list of names. LLVM's `_true` is arith's `true`.
    fn value_of(&self, names: &str) -> Option<u64> {
        let same = |a: &str, b: &str| a.trim_start_matches('_') == b.trim().trim_start_matches('_');
        let value = |name| self.cases.iter().find(|(case, _)| same(case, name)).map(|&(_, value)| value);
        names.split([',', '|']).try_fold(0, |all, name| Some(all | value(name)?))
    }

    fn names_of(&self, value: u64) -> String {
        let exact = self.cases.iter().find(|case| case.1 == value).map(|case| case.0.to_owned());
        exact.unwrap_or_else(|| {
            let bits = self
                .cases
                .iter()
                .filter(|case| self.flags && case.1.is_power_of_two() && case.1 & value != 0);
            bits.map(|case| case.0).collect::<Vec<_>>().join(", ")
        })
    }

    fn read(&self, attr: Attr) -> Option<u64> {
        if self.spelling.contains("{value}") {
            return attr.as_int().map(|value| value as u64);
        }
        // MLIR may print `#d<m<x>>` as `#d.m<x>`; either way the cases come last.
        let printed = attr.present()?.to_string();
        let cases = printed.trim_end_matches('>').rsplit('<').next()?;
        self.value_of(cases).or_else(|| self.value_of(cases.split_once(' ')?.1))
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
        let spell = |value: u64| {
            let text =
                of.spelling.replace("{name}", &of.names_of(value)).replace("{value}", &value.to_string());
            self.context.parse_attr(&text)
        };
        (value.and_then(|value| self.enums.attrs.get((of.id(), value), || spell(value))))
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

    /// The case of the same name in another enum.
    #[doc(hidden)]
    pub fn translate(&self, attr: Attr<'r>, from: &'static Enum, to: &'static Enum) -> Outcome<Attr<'r>> {
        if !attr.is_present() {
            return Ok(attr);
        }
        let translate = || to.value_of(&from.names_of(self.value(from, attr)?));
        self.spelt(to, self.enums.translated.get((from.id().rotate_left(32) ^ to.id(), attr), translate))
    }
}
