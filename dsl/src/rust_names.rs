//! The names that Rust, or generated code, keeps for itself.

/// The types that generated code mentions. A rule of such a name would hide one.
const TYPES: &str = "Attr Default Enum Err Feature Fn From Ir Mismatch None ORIGIN Ok Op Option OptionValue Options \
    Origin Outcome PASS Pass Pattern PatternSet Region Replaced Rewriter Rule Some String Target TargetKind Type \
    Value Vec";

/// What the name of a local starts with until its function is complete.
pub(crate) const PLACEHOLDER: &str = "__local_";

/// The functions and variables that generated code mentions.
pub(crate) const VALUES: [&str; 16] = [
    "all_hold",
    "around",
    "at",
    "ensure",
    "exactly",
    "index_of",
    "list_length",
    "options",
    "populate",
    "range_to",
    "repeated",
    "rw",
    "set",
    "target",
    "try_filter",
    "try_map",
];

pub(crate) fn is_reserved(name: &str) -> bool {
    TYPES.split(' ').any(|reserved| reserved == name)
}

pub(crate) fn is_identifier(name: &str) -> bool {
    // `syn` does not know the keyword of edition 2024.
    name != "gen" && !name.starts_with(PLACEHOLDER) && syn::parse_str::<syn::Ident>(name).is_ok()
}
