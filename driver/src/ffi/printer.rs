//! MLIR's printer, as lent to the custom syntax of one op, type or attribute.

use super::{Attr, Block, Op, Region, Type, Value, shim::*, text};

#[derive(Clone, Copy)]
pub(crate) struct Printer(pub(super) Opaque);

impl Printer {
    pub(crate) fn text(self, piece: &str) {
        live!(dh_print_text(self.0, text(piece)));
    }

    pub(crate) fn ty(self, ty: Type) {
        live!(dh_print_type(self.0, ty.raw));
    }

    pub(crate) fn attribute(self, attribute: Attr) {
        live!(dh_print_attribute(self.0, attribute.raw));
    }

    pub(crate) fn attribute_without_type(self, attribute: Attr) {
        if attribute.is_present() {
            live!(dh_print_without_type(self.0, attribute.raw));
        }
    }
}

/// The printer of an op.
#[derive(Clone, Copy)]
pub(crate) struct OpPrinter(pub(super) Opaque);

/// What is printed of a region besides its ops.
#[derive(Clone, Copy)]
pub(crate) struct RegionParts {
    pub arguments: bool,
    pub terminators: bool,
    /// The label of an entry block that has nothing in it.
    pub empty_block: bool,
}

impl OpPrinter {
    pub(crate) fn plain(self) -> Printer {
        Printer(self.0)
    }

    pub(crate) fn value(self, value: Value) {
        live!(dh_print_value(self.0, value.raw));
    }

    /// A block argument and its type.
    pub(crate) fn argument(self, argument: Value) {
        if argument.producer().is_none() {
            live!(dh_print_argument(self.0, argument.raw));
        }
    }

    pub(crate) fn successor(self, block: Block) {
        live!(dh_print_successor(self.0, block.raw));
    }

    pub(crate) fn region(self, region: Region, parts: RegionParts) {
        live!(dh_print_region(self.0, region.raw, parts.arguments, parts.terminators, parts.empty_block));
    }

    pub(crate) fn newline(self) {
        live!(dh_print_newline(self.0));
    }

    pub(crate) fn attribute_dictionary(self, op: Op, elided: &[&str]) {
        let elided: Vec<_> = elided.iter().map(|name| text(name)).collect();
        live!(dh_print_attributes(self.0, op.raw, elided.as_ptr(), elided.len()));
    }
}
