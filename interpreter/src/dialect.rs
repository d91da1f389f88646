//! The tables of a declared dialect.

use crate::{
    machine::Machine,
    settings::Settings,
    translator::{Translated, Translator, intern, intern_all, leak},
};
use downhaul_driver::{
    Ir, Op, Outcome,
    dialect::{AttrKind, Count, Dialect, OpDeclaration, Syntax, Trait},
};
use downhaul_dsl::{
    ops::{Port, Presence},
    typed::{self, DeclaredKind, DeclaredOp},
};
use std::panic::AssertUnwindSafe;

fn count(ports: &[Port]) -> Count {
    let fixed = ports.iter().filter(|port| !port.variadic).count();
    if fixed < ports.len() { Count::AtLeast(fixed) } else { Count::Exactly(fixed) }
}

/// Gives the closure the lifetimes of a verifier.
fn verifier<F: for<'r> Fn(Op<'r>, &Ir<'r>) -> Outcome<()>>(verify: F) -> F {
    verify
}

impl Translator<'_> {
    pub(crate) fn dialect(&mut self, dialect: &typed::Dialect) -> Translated<&'static Dialect> {
        let ops = dialect.ops.iter().map(|op| self.op(op)).collect::<Translated<Vec<_>>>()?;
        Ok(leak(Dialect { name: intern(&dialect.name), ops: ops.leak() }))
    }

    fn op(
        &mut self,
        DeclaredOp { def, attributes, traits, syntax, verify }: &DeclaredOp,
    ) -> Translated<OpDeclaration> {
        (self.place, self.in_rule) = (def.declared.unwrap_or(self.place), false);
        // Neither changes once it is made.
        let fixed = AssertUnwindSafe((self.routine(verify)?, Settings::default()));
        let verify = verifier(move |op, ir| {
            let (routine, settings) = &*fixed;
            Machine::new(settings, Some(ir), None).call(routine, [op.into()]).map(drop)
        });
        let attributes = def.attributes.iter().zip(attributes).map(|(attribute, kind)| {
            let (kind, name) = (self.attribute_kind(kind)?, intern(&attribute.name));
            Ok(if attribute.presence == Presence::Required {
                kind.required(name)
            } else {
                kind.optional(name)
            })
        });
        let traits = traits.iter().map(|&name| match name {
            "Pure" => Ok(Trait::Pure),
            "Commutative" => Ok(Trait::Commutative),
            "Terminator" => Ok(Trait::Terminator),
            "Constant" => Ok(Trait::Constant),
            "LooksOutside" => Ok(Trait::LooksOutside),
            _ => Err(self.unknown(name)),
        });
        Ok(OpDeclaration {
            name: intern(&def.name),
            operands: count(&def.operands),
            results: count(&def.results),
            regions: count(&def.regions),
            attributes: attributes.collect::<Translated<Vec<_>>>()?.leak(),
            traits: traits.collect::<Translated<Vec<_>>>()?.leak(),
            syntax: self.syntax(syntax)?,
            verify: leak(verify),
        })
    }

    fn attribute_kind(&self, (name, members): &DeclaredKind) -> Translated<AttrKind> {
        use AttrKind::*;
        Ok(
            match (*name, members.as_ref().map(|(mnemonic, members)| (intern(mnemonic), intern_all(members))))
            {
                ("Any", None) => Any,
                ("Bool", None) => Bool,
                ("I32", None) => I32,
                ("I64", None) => I64,
                ("String", None) => String,
                ("Symbol", None) => Symbol,
                ("Type", None) => Type,
                ("Elements", None) => Elements,
                ("Dictionary", None) => Dictionary,
                ("Ints", None) => Ints,
                ("DenseInts", None) => DenseInts,
                ("Bools", None) => Bools,
                ("Pairs", None) => Pairs,
                ("Enum", Some((mnemonic, members))) => Enum(mnemonic, members),
                ("Enums", Some((mnemonic, members))) => Enums(mnemonic, members),
                ("Struct", Some((mnemonic, members))) => Struct(mnemonic, members),
                _ => return Err(self.unknown(name)),
            },
        )
    }

    fn syntax(&self, pieces: &[typed::Syntax]) -> Translated<&'static [Syntax]> {
        let piece = |piece: &typed::Syntax| match piece {
            typed::Syntax::Optional(group) => self.syntax(group).map(Syntax::Optional),
            typed::Syntax::Piece(name, arguments) => self.piece(name, intern_all(arguments)),
        };
        Ok(pieces.iter().map(piece).collect::<Translated<Vec<_>>>()?.leak())
    }

    fn piece(&self, name: &str, arguments: &[&'static str]) -> Translated<Syntax> {
        use Syntax::*;
        Ok(match (name, arguments) {
            ("Operands", []) => Operands,
            ("Attributes", []) => Attributes,
            ("Signature", []) => Signature,
            ("ShortTypes", []) => ShortTypes,
            ("SelectTypes", []) => SelectTypes,
            ("ComplexTypes", []) => ComplexTypes,
            ("OperandTypes", []) => OperandTypes,
            ("ResultTypes", []) => ResultTypes,
            ("PairwiseTypes", []) => PairwiseTypes,
            ("TupleType", []) => TupleType,
            ("Loop", []) => Loop,
            ("Token", [text]) => Token(text),
            ("Attr", [attribute]) => Attr(attribute),
            ("Symbol", [attribute]) => Symbol(attribute),
            ("Bare", [attribute]) => Bare(attribute),
            ("Typed", [attribute]) => Typed(attribute),
            ("Reduction", [attribute]) => Reduction(attribute),
            ("Field", [attribute, field]) => Field(attribute, field),
            ("FloatFormat", [exponent, mantissa]) => FloatFormat(exponent, mantissa),
            ("Slices", [starts, limits, strides]) => Slices(starts, limits, strides),
            _ => return Err(self.unknown(name)),
        })
    }
}
