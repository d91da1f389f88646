//! A dialect's own types and attributes at the cursor.

use super::{Category, Completion, Cursor, hover::held_kind, outline::Outline};
use crate::ops::AttrKind;
use downhaul_schema::Definition;

impl Outline<'_> {
    /// The `!` or `#` that stands right before this byte, where the word with this index starts or would start.
    fn sigil_before(&self, word: usize, start: usize) -> Option<&str> {
        let before = self.words.get(word.checked_sub(1)?)?;
        (matches!(before.text, "!" | "#") && before.end() == start).then_some(before.text)
    }

    /// The whole name, if the word is that of a dialect's own type or attribute.
    pub(super) fn instance_name(&self, word: usize) -> Option<String> {
        let (sigil, name) = (self.sigil_before(word, self.start_of(word))?, self.text(word));
        (name.contains('.') && !name.starts_with("target.")).then(|| format!("{sigil}{name}"))
    }
}

impl Cursor<'_> {
    pub(super) fn instance(&self, word: usize) -> Option<&'static Definition> {
        self.analysis.program.ops.definition(&self.outline().instance_name(word)?)
    }

    /// With the name and the kind of each parameter.
    pub(super) fn instance_signature(&self, definition: &Definition) -> String {
        let ops = &self.analysis.program.ops;
        let parameters = definition.parameters.iter().map(|parameter| {
            let kind = match (ops.item_kind(parameter.kind), ops.parameter_kind(parameter.kind)) {
                (Some(item), _) => format!("[{}]", held_kind(&item)),
                (None, AttrKind::Int(_)) => "int".to_owned(),
                (None, kind) => held_kind(&kind),
            };
            format!("{}: {kind}{}", parameter.name, if parameter.may_be_left_out() { "?" } else { "" })
        });
        let listed = parameters.reduce(|a, b| format!("{a}, {b}"));
        definition.name() + &listed.map_or_else(String::new, |listed| format!("<{listed}>"))
    }

    /// After a `!` or a `#`, the names that can follow it.
    pub(super) fn instance_names(&self) -> Vec<Completion> {
        let Some(sigil) = self.outline().sigil_before(self.word, self.range().start) else {
            return Vec::new();
        };
        let all = self.analysis.program.ops.definitions();
        all.filter_map(|it| {
            Some(Category::Type.of(it.name().strip_prefix(sigil)?, self.instance_signature(it)))
        })
        .collect()
    }

    /// Between the angle brackets, the names of the parameters and the cases of the one at the cursor.
    pub(super) fn instance_parameters(&self) -> Option<Vec<Completion>> {
        let outline = self.outline();
        let angle = outline.opener(self.item()?, self.word).filter(|&at| outline.text(at) == "<")?;
        let parameters = self.instance(angle - 1)?.parameters;
        let (position, start) = outline.parts(angle + 1..self.word + 1).enumerate().last()?;
        let here = match outline.text(start + 1) {
            "=" => parameters.iter().find(|parameter| parameter.name == outline.text(start)),
            _ => parameters.get(position),
        };
        let mut all =
            Category::Attribute.all(parameters.iter().map(|it| it.name).filter(|_| start == self.word));
        if let Some(AttrKind::Enum(cases)) = here.map(|it| self.analysis.program.ops.parameter_kind(it.kind))
        {
            all.extend(Category::Case.all(cases.names()));
        }
        Some(all)
    }
}
