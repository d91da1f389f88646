//! A place in a file, and what the words around it refer to.

use super::{
    Analysis,
    bindings::Binding,
    outline::{Item, Outline},
};
use crate::{
    Span,
    lexer::Class,
    ops::{AttrDef, OpDef},
    typed::{Definition, Member, Pass},
};
use std::ops::Range;

/// A place in an analysed file.
pub struct Cursor<'a> {
    pub(super) analysis: &'a Analysis,
    pub(super) offset: usize,
    /// One for each file of the sources.
    pub(super) outlines: Vec<Outline<'a>>,
    /// For each file, what it defines. For the first that includes the variables here.
    pub(super) bindings: Vec<Vec<Binding>>,
    /// The index of the word under the cursor, or else of the next one.
    pub(super) word: usize,
    /// The word under the cursor, or nothing.
    pub(super) name: &'a str,
}

/// A place between the `<` and `>` of an op.
pub(super) struct AttributePlace<'a> {
    pub op: &'a OpDef,
    /// The one that is named or counted there.
    pub attribute: Option<&'a AttrDef>,
    /// Whether a name could still come first.
    pub is_first_word: bool,
}

impl Analysis {
    /// The place at this byte.
    pub fn at(&self, offset: usize) -> Cursor<'_> {
        let offset = self.text.floor_char_boundary(offset);
        let texts = std::iter::once(&self.text).chain(self.sources.files[1..].iter().map(|file| &file.text));
        let outlines: Vec<_> = texts.map(|text| Outline::of(text)).collect();
        let bindings = (0..)
            .zip(&outlines)
            .map(|(file, outline)| outline.bindings((file == 0).then_some(offset)))
            .collect();
        let under = outlines[0].word_at(offset);
        let word = under.unwrap_or_else(|| outlines[0].words.partition_point(|word| word.start < offset));
        let name = under.map_or("", |word| outlines[0].text(word));
        Cursor { analysis: self, offset, outlines, bindings, word, name }
    }
}

impl<'a> Cursor<'a> {
    pub(super) fn outline(&self) -> &Outline<'a> {
        &self.outlines[0]
    }

    /// The bytes of the word under the cursor, which a completion replaces.
    pub fn range(&self) -> Range<usize> {
        let start = if self.name.is_empty() { self.offset } else { self.outline().start_of(self.word) };
        start..start + self.name.len()
    }

    /// The word this many before the cursor's.
    pub(super) fn before(&self, distance: usize) -> &'a str {
        self.word.checked_sub(distance).map_or("", |word| self.outline().text(word))
    }

    /// The innermost item around the cursor.
    pub(super) fn item(&self) -> Option<&Item<'a>> {
        self.outline().around(self.offset).next()
    }

    pub(super) fn enclosing(&self, keyword: &str) -> Option<&Item<'a>> {
        self.outline().around(self.offset).find(|item| item.keyword == keyword)
    }

    /// Every binding that can be used here, with its file.
    pub(super) fn in_scope(&self) -> impl Iterator<Item = (usize, &Binding)> {
        let all =
            (0..).zip(&self.bindings).flat_map(|(file, own)| own.iter().map(move |binding| (file, binding)));
        all.filter(|&(file, binding)| binding.reaches(if file == 0 { self.offset } else { usize::MAX }))
    }

    /// The file and binding that the word with this index refers to.
    pub(super) fn resolve(&self, word: usize) -> Option<(usize, &Binding)> {
        let (name, offset) = (self.outline().text(word), self.outline().start_of(word));
        let own = self.outline().resolve(&self.bindings[0], name, offset).map(|binding| (0, binding));
        own.or_else(|| {
            self.in_scope().find(|&(file, binding)| self.outlines[file].text(binding.word) == name)
        })
    }

    /// The op that the word names. A name of a `foreach` stands for what the first row gives it.
    pub(super) fn op(&self, word: usize) -> Option<&'a OpDef> {
        self.outline().instance_name(word).is_none().then_some(())?;
        let parts = self.outline().text(word).split('.').map(|part| self.first_row(part).unwrap_or(part));
        self.analysis.program.ops.get(&parts.collect::<Vec<_>>().join(".")).map(|op| &**op)
    }

    fn first_row(&self, name: &str) -> Option<&'a str> {
        let outline = self.outline();
        outline.around(self.offset).filter(|item| item.keyword == "foreach").find_map(|item| {
            let (names, limit) = (item.words.start + 1, item.words.end);
            let rows = item
                .words
                .clone()
                .find(|&word| outline.text(word) == "in" && outline.text(word + 1) == "[")?
                + 1;
            let cell = if outline.text(names) == "(" {
                let column = outline
                    .parts(outline.inside(names, limit))
                    .position(|word| outline.text(word) == name)?;
                outline.parts(outline.inside(rows + 1, limit)).nth(column)?
            } else {
                (outline.text(names) == name).then_some(rows + 1)?
            };
            outline
                .words
                .get(cell)
                .filter(|cell| cell.class != Class::Punctuation)
                .map(|cell| cell.text.trim_matches('"'))
        })
    }

    /// Where the word with this index stands among an op's attributes.
    pub(super) fn attribute_place(&self, word: usize) -> Option<AttributePlace<'a>> {
        let (outline, item) = (self.outline(), self.item()?);
        let mut openers =
            std::iter::successors(outline.opener(item, word), |&inner| outline.opener(item, inner));
        let angle = openers
            .find(|&opener| outline.text(opener) != "[")
            .filter(|&opener| outline.text(opener) == "<")?;
        let op = self.op(angle - 1)?;
        let (position, start) = outline.parts(angle + 1..word + 1).enumerate().last()?;
        let attribute = match outline.text(start + 1) {
            "=" => op.attributes.iter().find(|attribute| attribute.name == outline.text(start)),
            _ => op.attributes.get(position),
        };
        Some(AttributePlace { op, attribute, is_first_word: start == word })
    }

    /// The passes that the `pass` around the cursor becomes.
    pub(super) fn passes(&self) -> impl Iterator<Item = &'a Pass> {
        let around = self.enclosing("pass").map(|item| item.bytes.clone());
        let is_here = move |span: Span| {
            span.file == 0 && around.as_ref().is_some_and(|bytes| bytes.contains(&span.start))
        };
        self.analysis.program.passes.iter().filter(move |pass| is_here(pass.span))
    }

    /// The pass whose options can be named here: in the braces of a `use`, before a `=`, that is the used one.
    pub(super) fn pass_of_options(&self, word: usize) -> Option<&'a Pass> {
        let outline = self.outline();
        match self
            .item()
            .filter(|item| item.keyword == "use" && matches!(outline.text(word.saturating_sub(1)), "{" | ";"))
        {
            Some(item) => self
                .analysis
                .program
                .passes
                .iter()
                .find(|pass| pass.name == outline.text(item.words.start + 1)),
            None => self.passes().next(),
        }
    }

    /// The rules that the item under the cursor becomes, one for each row of a `foreach`.
    pub(super) fn rules(&self) -> impl Iterator<Item = (&'a Pass, &'a Definition)> {
        let start = self.item().map(|item| item.bytes.start);
        let members = self.passes().flat_map(|pass| pass.members.iter().map(move |member| (pass, member)));
        members.filter_map(move |(pass, member)| {
            Some((pass, definition_of(member).filter(|rule| Some(rule.span.start) == start)?))
        })
    }

    /// Whether the cursor is in a rule or a type rule.
    pub fn is_in_rule(&self) -> bool {
        self.item().is_some_and(|item| matches!(item.keyword, "def" | "type"))
    }
}

pub(super) fn definition_of(member: &Member) -> Option<&Definition> {
    match member {
        Member::Rule(rule) => Some(&rule.definition),
        Member::TypeRule(definition) => Some(definition),
        _ => None,
    }
}
