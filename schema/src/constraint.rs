//! What ODS demands of a type, an attribute, a region, a successor or an op.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    /// The name of its record.
    pub name: &'static str,
    /// What it admits, in ODS's words.
    pub summary: &'static str,
    pub code: Code,
}

/// A snippet of C++ from ODS, as far as it is understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    Unknown(&'static str),
}
