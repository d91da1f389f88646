//! What a compiler needs around its conversions: a context, text in and out, and MLIR's own passes.
//! Steps that can fail return the warnings and remarks when they don't.

use crate::{Diagnostic, Diagnostics, Op, Position, ffi::tools as ffi, hex_booleans};
pub use downhaul_schema::did_you_mean;
use melior::{Context, dialect::DialectRegistry, ir::Module, utility};
use std::collections::HashSet;

/// MLIR parses, verifies and prints by recursion, so brackets may nest only this deep.
pub const MAX_NESTING: usize = 256;

/// A context that knows all of MLIR's dialects and passes. Each dialect is loaded when it is first needed.
pub fn context() -> Context {
    let registry = DialectRegistry::new();
    utility::register_all_dialects(&registry);
    let context = Context::new_with_registry(&registry, true);
    utility::register_all_llvm_translations(&context);
    utility::register_all_passes();
    ffi::make_quiet(&context);
    context
}

/// Parses and verifies MLIR text. `file` is the name that locations get.
pub fn parse<'c>(context: &'c Context, source: &str, file: &str) -> Result<Module<'c>, Diagnostics> {
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    parse_owned(context, String::with_capacity(source.len() + 1) + source, file)
}

/// As [`parse`], without a copy of the text if the string has room for one more byte.
#[doc(hidden)]
pub fn parse_owned<'c>(context: &'c Context, source: String, file: &str) -> Result<Module<'c>, Diagnostics> {
    if let Some((offset, message)) = hazard(&source) {
        let before = &source[..offset];
        let (line, column) =
            (before.matches('\n').count() + 1, before.rsplit('\n').next().map_or(0, str::len) + 1);
        let error = Diagnostic::error(message);
        return Err(
            Diagnostic { position: Some(Position { file: file.to_owned(), line, column }), ..error }.into()
        );
    }
    read(context, || ffi::parse_text(context, hex_booleans::packed(source), file))
}

/// Whether these bytes start as MLIR bytecode does.
pub fn is_bytecode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"ML\xefR")
}

/// Reads and verifies MLIR bytecode. Only MLIR's own dialects have a reader for it.
pub fn parse_bytecode<'c>(context: &'c Context, bytes: &[u8], file: &str) -> Result<Module<'c>, Diagnostics> {
    // The name of the producer follows the magic number and a version of one byte.
    if bytes.get(5..).is_some_and(|producer| producer.starts_with(b"StableHLO_v")) {
        let message = "this is a StableHLO portable artifact; export text instead, with JAX's \
            `lowered.as_text()` or `exported.mlir_module()`, or with `stablehlo-translate --deserialize`";
        return Err(Diagnostic::error(message).into());
    }
    read(context, || ffi::parse_bytecode(context, bytes, file)).map_err(|mut errors| {
        errors.0.push(Diagnostic::error(
            "this bytecode cannot be read; if it has HLO ops or is newer than MLIR 22, export text",
        ));
        errors
    })
}

fn read<'c>(
    context: &Context,
    parse: impl FnOnce() -> Option<Module<'c>>,
) -> Result<Module<'c>, Diagnostics> {
    let (module, messages) = ffi::capture(context.to_raw(), parse);
    module.ok_or(Diagnostics(messages))
}

/// The first place outside strings and comments at which MLIR's parser would crash, and what is wrong there.
fn hazard(source: &str) -> Option<(usize, String)> {
    let (mut depth, mut rest, mut indices) = (0_usize, source.as_bytes(), HashSet::from(["index"]));
    while let [byte, after @ ..] = rest {
        let offset = source.len() - rest.len();
        rest = after;
        match byte {
            b'-' if rest.starts_with(b">") => rest = &rest[1..],
            b'<' | b'>' if rest.starts_with(b"=") => rest = &rest[1..],
            b'/' if rest.starts_with(b"/") => rest = &rest[source[offset..].find('\n')?..],
            b'"' => rest = &rest[closing_quote(&source[offset + 1..])? + 1..],
            b'(' | b'[' | b'{' | b'<' if depth == MAX_NESTING => {
                return Some((offset, format!("brackets nest more than {MAX_NESTING} deep")));
            }
            b'!' if depth == 0 => {
                let (alias, after) = split_name(&source[offset..]);
                let meaning = after.strip_prefix('=').map(|it| split_name(it.trim_start()).0);
                indices.extend(meaning.is_some_and(|name| indices.contains(name)).then_some(alias));
            }
            b'<' if is_array_of_indices(&source[..offset], &source[offset + 1..], &indices) => {
                return Some((offset, "a dense array cannot hold `index`; use i64".to_owned()));
            }
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

/// Whether these stand around the `<` of `array<index: …>` or of `= array<index>`, which no dialect's type looks like.
/// `indices` has the names of that type.
fn is_array_of_indices(before: &str, after: &str, indices: &HashSet<&str>) -> bool {
    before.trim_end().strip_suffix("array").is_some_and(|before| {
        let (element, after) = split_name(after.trim_start());
        let is_attribute = after.starts_with(':')
            && before.ends_with(|last: char| last.is_whitespace() || "=[,".contains(last))
            || after.starts_with('>') && before.trim_end().ends_with('=');
        is_attribute && indices.contains(element)
    })
}

/// The keyword or type alias that the text starts with, and what follows it and its white space.
fn split_name(text: &str) -> (&str, &str) {
    let is_in_name = |next: char| next.is_ascii_alphanumeric() || "_$.-".contains(next);
    let after = text.strip_prefix('!').unwrap_or(text).trim_start_matches(is_in_name);
    (&text[..text.len() - after.len()], after.trim_start())
}

/// Where the string ends that has begun before this text. Weights make strings long, so it goes from quote to quote.
fn closing_quote(text: &str) -> Option<usize> {
    let backslashes = |end: usize| text[..end].bytes().rev().take_while(|&byte| byte == b'\\').count();
    text.match_indices('"').map(|(offset, _)| offset).find(|&offset| backslashes(offset).is_multiple_of(2))
}

pub(crate) fn outcome(
    (succeeded, messages): (bool, Vec<Diagnostic>),
) -> Result<Vec<Diagnostic>, Diagnostics> {
    match succeeded {
        true => Ok(messages),
        false if messages.is_empty() => Err(Diagnostic::error("MLIR failed without a message").into()),
        false => Err(Diagnostics(messages)),
    }
}

/// Runs `action`, which calls MLIR and gives `None` if that fails, and collects MLIR's messages.
pub fn reported<T>(module: &Module, action: impl FnOnce() -> Option<T>) -> Result<T, Diagnostics> {
    match ffi::capture(ffi::context_of(Op::of(module)), action) {
        (Some(value), _) => Ok(value),
        (None, messages) => Err(outcome((false, messages)).expect_err("a failure is an error")),
    }
}

/// Runs MLIR's verifier.
pub fn verify<'m>(module: &'m Module) -> Result<Verified<'m>, Diagnostics> {
    let op = Op::of(module);
    reported(module, || ffi::verify(op).then_some(Verified(op)))
}

/// A module that has passed [`verify`], and cannot have changed since.
pub struct Verified<'m>(Op<'m>);

impl Verified<'_> {
    /// As [`print()`], which has to verify the module first.
    pub fn print(&self, generic: bool, locations: bool) -> String {
        Printer { generic, locations, local_scope: false }.print_verified(self)
    }
}

/// The module as text, in custom or generic form, with or without locations.
pub fn print(module: &Module, generic: bool, locations: bool) -> String {
    Printer { generic, locations, local_scope: false }.print(module)
}

/// MLIR's printing flags.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Printer {
    pub generic: bool,
    pub locations: bool,
    /// Whether attributes, types and locations stand in place, without aliases.
    pub local_scope: bool,
}

impl Printer {
    /// An invalid module comes out in generic form.
    pub fn print(self, module: &Module) -> String {
        hex_booleans::listed(ffi::print(Op::of(module), self, false))
    }

    pub fn print_verified(self, module: &Verified) -> String {
        hex_booleans::listed(ffi::print(module.0, self, true))
    }
}

/// Runs one of MLIR's passes with these options, or several that are written as for `--pass-pipeline` without
/// the outer `builtin.module(…)`.
pub fn run_pipeline(
    module: &mut Module,
    passes: &str,
    options: &str,
) -> Result<Vec<Diagnostic>, Diagnostics> {
    let op = Op::of(module);
    match ffi::capture(ffi::context_of(op), || ffi::run_pipeline(op, passes, options)) {
        (Ok(succeeded), messages) => outcome((succeeded, messages)),
        (Err(problem), _) => Err(Diagnostic::error(problem.trim()).into()),
    }
}

/// What is wrong with the text of a pipeline for [`run_pipeline`], such as an unknown option.
pub fn check_pipeline(context: &Context, passes: &str, options: &str) -> Result<(), String> {
    ffi::check_pipeline(context, passes, options).map_err(|problem| problem.trim().to_owned())
}

/// Whether the context has an op of this name, or allows unregistered ones.
#[doc(hidden)]
pub fn is_known_op(context: &Context, name: &str) -> bool {
    ffi::op_exists(context, name)
}

/// Whether MLIR has a pass or pipeline of this name.
pub fn is_mlir_pass(name: &str) -> bool {
    utility::register_all_passes();
    ffi::pass_exists(name)
}

/// The name and summary of each of MLIR's passes and pipelines, sorted.
pub fn mlir_passes() -> Vec<(String, String)> {
    utility::register_all_passes();
    let mut passes = ffi::passes();
    passes.sort();
    passes.dedup();
    passes
}
