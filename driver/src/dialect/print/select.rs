//! Which of the optional pieces are written.

use super::{Parts, Subject};
use downhaul_schema::{AttrKind, Syntax};

#[derive(Clone, Copy)]
pub(super) enum Chosen {
    Written(&'static Syntax),
    /// A unit attribute that goes without saying, since its group is there.
    Implied(&'static str),
    /// A piece that the parser will look for in vain.
    Absent(&'static Syntax),
    /// A piece that is not written, but has a say in the spaces.
    Passed(&'static Syntax),
}

impl Subject<'_, '_> {
    pub(super) fn select(&self) -> Vec<Chosen> {
        let mut chosen = Vec::with_capacity(self.syntax.len());
        self.syntax.iter().for_each(|piece| self.choose(piece, &mut chosen));
        chosen
    }

    /// The items of `params` or `struct` that are written.
    pub(super) fn set_among(&self, items: &'static [Syntax]) -> impl Iterator<Item = &'static Syntax> {
        items.iter().filter(|item| item.value_name().is_some_and(|name| self.is_set(name)))
    }

    fn choose(&self, piece: &'static Syntax, chosen: &mut Vec<Chosen>) {
        let is_written = match *piece {
            Syntax::Optional(group) if group.iter().any(|piece| self.has_content(piece)) => {
                return group.iter().for_each(|piece| self.choose_in_group(piece, false, chosen));
            }
            Syntax::Optional(brackets @ [Syntax::Token("("), Syntax::Token(")")])
                if !self.has_content(&Syntax::Operands) =>
            {
                return chosen.extend(brackets.iter().map(Chosen::Written));
            }
            Syntax::Optional(_) => return,
            Syntax::Operands if !self.has_content(piece) => return chosen.push(Chosen::Absent(piece)),
            Syntax::Anchored(then, anchor, otherwise) => {
                return self.choose_branch(then, anchor, otherwise, chosen);
            }
            Syntax::Clauses(clauses) => return self.choose_clauses(clauses, chosen),
            Syntax::Attr(name) | Syntax::QualifiedAttr(name) => match self.parts {
                Parts::Op(_) => self.value(name).is_present(),
                Parts::Parameters(_) => self.is_set(name),
            },
            Syntax::Listed(_) | Syntax::Keyed(_) => self.has_content(piece),
            _ => true,
        };
        if is_written {
            chosen.push(Chosen::Written(piece));
        } else {
            chosen.extend([Chosen::Absent(piece), Chosen::Passed(piece)]);
        }
    }

    fn choose_branch(
        &self,
        then: &'static [Syntax],
        anchor: usize,
        otherwise: &'static [Syntax],
        chosen: &mut Vec<Chosen>,
    ) {
        let pieces = || then.iter().chain(otherwise).enumerate();
        let is_then = pieces().any(|(index, piece)| index == anchor && self.has_content(piece))
            == (anchor < then.len());
        let first = then.iter().position(|piece| !piece.is_layout());
        chosen.extend(first.filter(|_| !is_then).map(|first| Chosen::Absent(&then[first])));
        for (index, piece) in pieces() {
            let decides = index == anchor && Some(index) != first;
            if (index < then.len()) == is_then {
                self.choose_in_group(piece, decides, chosen);
            } else if !(decides && self.unit_name(piece).is_some()) {
                chosen.push(Chosen::Passed(piece));
            }
        }
    }

    fn choose_clauses(&self, clauses: &'static [&'static [Syntax]], chosen: &mut Vec<Chosen>) {
        for clause in clauses {
            if clause.iter().any(|piece| self.has_content(piece)) {
                clause.iter().for_each(|piece| self.choose_in_group(piece, clause.len() == 2, chosen));
            } else {
                chosen.extend(clause.iter().map(Chosen::Passed));
            }
        }
        chosen.extend(clauses.iter().filter_map(|clause| clause.first()).map(Chosen::Absent));
    }

    /// In a group that is there, the parser demands every attribute of an op.
    fn choose_in_group(&self, piece: &'static Syntax, decides: bool, chosen: &mut Vec<Chosen>) {
        match (self.unit_name(piece), piece.value_name(), &self.parts) {
            (Some(name), ..) if decides => chosen.push(Chosen::Implied(name)),
            (_, Some(_), Parts::Op(_)) => chosen.push(Chosen::Written(piece)),
            _ => self.choose(piece, chosen),
        }
    }

    fn unit_name(&self, piece: &Syntax) -> Option<&'static str> {
        piece.value_name().filter(|name| matches!(self.kind_of(name), AttrKind::Unit | AttrKind::UnitFlag))
    }

    /// Whether the piece is a reason to write its group.
    pub(super) fn has_content(&self, piece: &Syntax) -> bool {
        let any = |pieces: &[Syntax]| pieces.iter().any(|piece| self.has_content(piece));
        match (*piece, &self.parts) {
            (Syntax::Token(_) | Syntax::Literal(_), _) => false,
            (
                Syntax::Attr(name)
                | Syntax::QualifiedAttr(name)
                | Syntax::SymbolOf(name)
                | Syntax::Bare(name),
                _,
            ) => self.is_set(name),
            (Syntax::Listed(pieces) | Syntax::Keyed(pieces) | Syntax::Optional(pieces), _) => any(pieces),
            (Syntax::Anchored(then, _, otherwise), _) => any(then) || any(otherwise),
            (Syntax::Clauses(clauses), _) => clauses.iter().any(|clause| any(clause)),
            (_, Parts::Op(parts)) => parts.has_content(piece),
            (_, Parts::Parameters(_)) => false,
        }
    }
}
