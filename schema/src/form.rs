//! The parts of an op, a type or an attribute.

use crate::{Attribute, Constraint, Inference, Place, Syntax, Trait};
use std::fmt;

/// The attributes in which an op records the sizes of its groups.
pub const OPERAND_SEGMENTS: &str = "operandSegmentSizes";
pub const RESULT_SEGMENTS: &str = "resultSegmentSizes";

/// All that is declared of an op but its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OpForm {
    pub operands: &'static [Group],
    pub results: &'static [Group],
    pub regions: &'static [Group],
    pub successors: &'static [Group],
    /// Its inherent attributes and properties, with the sizes of its groups if it records them.
    pub attributes: &'static [Attribute],
    pub traits: &'static [Trait],
    /// What must hold of the op as a whole.
    pub conditions: &'static [&'static Constraint],
    /// Its custom syntax; if empty, it has only the generic form.
    pub syntax: &'static [Syntax],
    /// The types that the syntax leaves out, each after those that it depends on.
    pub inferences: &'static [Inference],
}

impl OpForm {
    pub const EMPTY: Self = Self {
        operands: &[],
        results: &[],
        regions: &[],
        successors: &[],
        attributes: &[],
        traits: &[],
        conditions: &[],
        syntax: &[],
        inferences: &[],
    };

    pub fn attribute(&self, name: &str) -> Option<&'static Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// `None` for all operands or all results.
    pub fn group_at(&self, place: Place) -> Option<&'static Group> {
        match place {
            Place::OfOperand(group) => self.operands.get(group),
            Place::OfResult(group) => self.results.get(group),
            Place::OfOperands | Place::OfResults => None,
        }
    }

    /// The op that ends each of its regions, if custom syntax may leave that out.
    pub fn implicit_terminator(&self) -> Option<&'static str> {
        self.traits
            .iter()
            .find_map(|found| if let Trait::ImplicitTerminator(op) = *found { Some(op) } else { None })
    }
}

/// The operands, results, regions or successors that go by one name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Group {
    /// Empty if it has none.
    pub name: &'static str,
    pub arity: Arity,
    /// What each member must satisfy.
    pub constraint: Option<&'static Constraint>,
    /// The type of the dialect's own that each member has, which syntax may write without its name.
    pub definition: Option<&'static Definition>,
}

/// The groups of a `dialect` declaration.
pub const ONE: Group = Group { name: "", arity: Arity::One, constraint: None, definition: None };
pub const MANY: Group = Group { arity: Arity::Many, ..ONE };

impl fmt::Debug for Group {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, arity, constraint, definition } = self;
        match *self {
            ONE => out.write_str("ONE"),
            MANY => out.write_str("MANY"),
            _ => write!(
                out,
                "Group {{ name: {name:?}, arity: {arity:?}, constraint: {constraint:?}, definition: {definition:?} }}"
            ),
        }
    }
}

/// How many members a group has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arity {
    One,
    AtMostOne,
    Many,
    /// Any number of lists, whose lengths are in the attribute of this name.
    ManyLists(&'static str),
}

/// A `TypeDef` or an `AttrDef` of ODS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Definition {
    pub is_type: bool,
    pub dialect: &'static str,
    pub mnemonic: &'static str,
    pub parameters: &'static [Attribute],
    /// What follows the mnemonic. `None` if only C++ knows, so that the parameters are out of reach.
    pub syntax: Option<&'static [Syntax]>,
    /// Whether it can be the element type of a memref, and of a vector.
    pub in_memrefs: bool,
    pub in_vectors: bool,
}

impl Definition {
    /// `!dialect.mnemonic` or `#dialect.mnemonic`.
    pub fn name(&self) -> String {
        format!("{}{}.{}", if self.is_type { '!' } else { '#' }, self.dialect, self.mnemonic)
    }
}
