//! The table of C functions behind `plugin/include/downhaul.h`, whose structs these mirror. No panic leaves them.

use super::{Op, Value, bytes, shim::*, text};
use crate::{
    Diagnostic, PatternSet, Rewriter, Severity,
    conversion::{Change, panic_text},
    host::{Choice, Library, check_as_patterns},
};
use mlir_sys::*;
use std::{
    marker::PhantomData,
    mem::ManuallyDrop,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Mutex, PoisonError},
};

/// Goes up with any change to the structs, here and in the header.
const VERSION: u32 = 1;

/// A library of rules, with the functions that work on it.
#[repr(C)]
pub struct Exported {
    version: u32,
    integer_type: extern "C" fn() -> MlirTypeID,
    register_dialects: extern "C" fn(&Self, MlirContext),
    create: extern "C" fn(&Self, MlirContext, &RawChoice, &Sink) -> Option<Box<Instance>>,
    destroy: extern "C" fn(Box<Instance>),
    apply: extern "C" fn(&Instance, MlirOperation, &Sink) -> bool,
    describe: extern "C" fn(&Instance, usize, &mut RawRule) -> bool,
    rewrite: extern "C" fn(&'static Instance, usize, MlirOperation, bool, &Sink, &Listener) -> bool,
    /// The header does not see this.
    library: Library,
}

impl Exported {
    /// The table for this library.
    pub const fn new(library: Library) -> Self {
        Self {
            version: VERSION,
            integer_type,
            register_dialects,
            create,
            destroy,
            apply,
            describe,
            rewrite,
            library,
        }
    }
}

#[repr(C)]
struct RawChoice {
    pass: MlirStringRef,
    options: MlirStringRef,
    target: MlirStringRef,
    chip: MlirStringRef,
    as_patterns: bool,
}

#[repr(C)]
struct RawRule {
    name: MlirStringRef,
    root: MlirStringRef,
    benefit: u16,
}

#[repr(C)]
struct RawMessage {
    severity: MlirDiagnosticSeverity,
    text: MlirStringRef,
    /// Empty if the message has no place of its own.
    file: MlirStringRef,
    line: usize,
    column: usize,
}

/// Takes messages. A note belongs to the message before it.
#[repr(C)]
struct Sink {
    data: Opaque,
    report: extern "C" fn(Opaque, &RawMessage),
}

#[repr(C)]
struct List<'a, T> {
    items: *const T,
    count: usize,
    alive: PhantomData<&'a [T]>,
}

#[repr(C)]
struct RawChange<'a> {
    created: List<'a, Op<'a>>,
    declared: List<'a, Op<'a>>,
    absorbed: List<'a, Op<'a>>,
    replacement: List<'a, Value<'a>>,
}

/// Learns how one try of a pattern ended.
#[repr(C)]
struct Listener {
    data: Opaque,
    commit: extern "C" fn(Opaque, &RawChange),
    mismatch: extern "C" fn(Opaque, MlirStringRef),
}

/// A set for one context, which outlives it. The host's threads share it.
struct Instance {
    /// They remember types, attributes and prototypes between matches, and point into the set, so they are dropped first.
    idle: Mutex<Vec<Box<Rewriter<'static>>>>,
    set: PatternSet,
    /// Whether a rewriter knows the names in a module, which the host may change between matches.
    names_symbols: bool,
}

impl<'a, T> List<'a, T> {
    fn of(items: &'a [T]) -> Self {
        Self { items: items.as_ptr(), count: items.len(), alive: PhantomData }
    }
}

impl Sink {
    fn send(&self, Diagnostic { severity, position, message, notes }: &Diagnostic) {
        let severity = match severity {
            Severity::Error => MlirDiagnosticSeverity_MlirDiagnosticError,
            Severity::Warning => MlirDiagnosticSeverity_MlirDiagnosticWarning,
            Severity::Remark => MlirDiagnosticSeverity_MlirDiagnosticRemark,
            Severity::Note => MlirDiagnosticSeverity_MlirDiagnosticNote,
        };
        let (file, line, column) = position.as_ref().map_or(("", 0, 0), |at| (&at.file, at.line, at.column));
        (self.report)(
            self.data,
            &RawMessage { severity, text: text(message), file: text(file), line, column },
        );
        notes.iter().for_each(|note| self.send(note));
    }

    /// Reports an error or a panic, and then gives the default.
    fn guard<T: Default>(&self, action: impl FnOnce() -> Result<T, Diagnostic>) -> T {
        let outcome = catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|panic| {
            Err(Diagnostic::error(format!("the rules panicked: {}", panic_text(&*panic))))
        });
        outcome.inspect_err(|error| self.send(error)).unwrap_or_default()
    }
}

/// Tells the host whether this library uses its MLIR.
extern "C" fn integer_type() -> MlirTypeID {
    live!(mlirIntegerTypeGetTypeID())
}

extern "C" fn register_dialects(exported: &Exported, context: MlirContext) {
    live!(dh_load_text_reader(context));
    // SAFETY: the context is alive, and stays the host's.
    let context = ManuallyDrop::new(unsafe { std::mem::transmute::<MlirContext, melior::Context>(context) });
    // `create` reports a dialect that is missing after a panic.
    catch_unwind(AssertUnwindSafe(|| {
        exported.library.dialects.iter().for_each(|dialect| dialect.register(&context))
    }))
    .ok();
}

extern "C" fn create(
    exported: &Exported,
    context: MlirContext,
    choice: &RawChoice,
    sink: &Sink,
) -> Option<Box<Instance>> {
    let library = &exported.library;
    live!(dh_load_text_reader(context));
    sink.guard(|| {
        library.messages.iter().for_each(|message| sink.send(message));
        if !library.is_valid() {
            return Ok(None);
        }
        if let Some(missing) =
            library.dialects.iter().find(|dialect| !live!(dh_dialect_exists(context, text(dialect.name))))
        {
            let message =
                format!("the dialect `{}` must be registered before the input is parsed", missing.name);
            return Err(
                Diagnostic::error(message).note("call registerDialects, or give the plugin --haul-dialects")
            );
        }
        let [pass, options, target, chip] = &[choice.pass, choice.options, choice.target, choice.chip]
            .map(|raw| String::from_utf8_lossy(bytes(raw)));
        let set = library.patterns(&Choice { pass, options, target, chip }).map_err(Diagnostic::error)?;
        if choice.as_patterns {
            check_as_patterns(&set, pass).map_err(Diagnostic::error)?;
        }
        let names_symbols = set.rules().any(|rule| rule.names_symbols);
        Ok(Some(Box::new(Instance { idle: Mutex::default(), set, names_symbols })))
    })
}

extern "C" fn destroy(instance: Box<Instance>) {
    catch_unwind(AssertUnwindSafe(|| drop(instance))).ok();
}

extern "C" fn apply(instance: &Instance, op: MlirOperation, sink: &Sink) -> bool {
    sink.guard(|| {
        let messages = instance.set.apply_inside(Op::wrap(op));
        messages.iter().for_each(|message| sink.send(message));
        Ok(messages.iter().all(|message| message.severity != Severity::Error))
    })
}

/// False past the last rule.
extern "C" fn describe(instance: &Instance, number: usize, out: &mut RawRule) -> bool {
    let Some(rule) = instance.set.rules().nth(number) else { return false };
    *out = RawRule { name: text(rule.name), root: text(rule.root), benefit: rule.benefit as u16 };
    true
}

/// The instance only has to outlive the call: what borrows from it for longer is kept inside it.
extern "C" fn rewrite(
    instance: &'static Instance,
    number: usize,
    op: MlirOperation,
    reaches_module: bool,
    sink: &Sink,
    listener: &Listener,
) -> bool {
    let (op, idle) = (Op::wrap(op), || instance.idle.lock().unwrap_or_else(PoisonError::into_inner));
    let attempt = || {
        let spare = idle().pop();
        let rw = spare.unwrap_or_else(|| Box::new(instance.set.rewriter(op)));
        let outcome = instance.set.apply_one(number, op, &rw);
        if !instance.names_symbols {
            idle().push(rw);
        }
        outcome
    };
    sink.guard(|| {
        let function = op.enclosing().find(|outer| outer.is_self_contained()).filter(|_| !reaches_module);
        let outcome = if let Some(function) = function { function.confine(attempt) } else { attempt() }?;
        match &outcome {
            Ok(Change { created, declared, absorbed, replacement }) => {
                let [created, declared, absorbed] = [created, declared, absorbed].map(|ops| List::of(ops));
                (listener.commit)(
                    listener.data,
                    &RawChange { created, declared, absorbed, replacement: List::of(replacement) },
                );
            }
            Err(reason) => (listener.mismatch)(listener.data, text(&reason.to_string())),
        }
        Ok(outcome.is_ok())
    })
}
