//! The functions that carry arguments through memory: from the host to a program, and from a program to its threads.

use super::calls::ALLOCATE;
use crate::{
    ffi::{Function, Linkage, Module},
    host::{FAIL, marks},
    signature::name_of,
};
use downhaul_driver::Op;
use std::collections::BTreeMap;

/// What the marks on a module's functions say. They are read before the functions are lowered.
pub(super) struct Kernels {
    /// Each kernel, and whether its buffers are separate.
    kernels: BTreeMap<String, bool>,
    /// Each declaration that launches a kernel, and that kernel.
    launches: Vec<(String, String)>,
}

impl Kernels {
    pub(super) fn of(module: Op) -> Self {
        let kernel = |op: Op| (name_of(op).to_owned(), op.attr(marks::SEPARATE).is_present());
        let launch =
            |op: Op| Some((name_of(op).to_owned(), op.attr(marks::LAUNCHES).as_symbol()?.to_owned()));
        Self {
            kernels: module.children().filter(|op| op.attr(marks::KERNEL).is_present()).map(kernel).collect(),
            launches: module.children().filter_map(launch).collect(),
        }
    }

    pub(super) fn contains(&self, name: &str) -> bool {
        self.kernels.contains_key(name)
    }

    /// Defines the launches, which hand their kernels to the function of this name, as the C header describes it.
    pub(super) fn define(&self, code: &Module, runner: &str) {
        for (name, is_separate) in &self.kernels {
            let Some(kernel) = code.function(name) else { continue };
            kernel.make_internal();
            if *is_separate {
                kernel.separate_pointers();
            }
        }
        let (pointer, word) = (code.pointer(0), code.word());
        for (launch, kernel) in &self.launches {
            if let Some((launch, kernel)) = code.function(launch).zip(code.function(kernel)) {
                define_launch(
                    code,
                    launch,
                    kernel,
                    code.declare(runner, &[pointer, pointer, word, word], None),
                );
            }
        }
    }
}

/// `launch(count, cost, captures…)` has the runner call `kernel(begin, end, captures…)`.
fn define_launch<'m>(code: &'m Module, launch: Function<'m>, kernel: Function<'m>, runner: Function<'m>) {
    let (mut range, word) = (launch.parameters(), code.word());
    let captures = range.split_off(2);
    // Most of a memref's descriptor is static, and the kernel never reads it.
    let is_used = Vec::from_iter(kernel.parameters()[2..].iter().map(|parameter| parameter.is_used()));
    let used =
        Vec::from_iter(captures.iter().zip(&is_used).filter_map(|(&it, is_used)| is_used.then_some(it)));
    let record = code.struct_type(&Vec::from_iter(used.iter().map(|it| it.ty())));

    let piece = code.add_function("downhaul.piece", &[code.pointer(0), word, word], None);
    let (at, mut arguments) = (code.define(piece), piece.parameters());
    let (address, mut loaded) = (arguments.remove(0), 0);
    for (ty, is_used) in captures.iter().map(|it| it.ty()).zip(is_used) {
        arguments.push(if is_used { at.load(ty, at.member(record, address, loaded), 1) } else { ty.zero() });
        loaded += usize::from(is_used);
    }
    at.call(kernel, &arguments);
    at.ret(None);
    piece.make_internal();

    let at = code.define(launch);
    let address = at.alloca(record);
    (0..).zip(used).for_each(|(number, it)| at.store(it, at.member(record, address, number), 1));
    at.call(runner, &[piece.address(), address, range[0], range[1]]);
    at.ret(None);
    launch.make_internal();
}

/// Has the runner of this name stay on the calling thread, unless the program that links the code defines it.
pub(super) fn define_serial_runner(code: &Module, name: &str) {
    let Some(runner) = code.function(name).filter(|runner| !runner.has_body()) else { return };
    let [body, captures, count, _] = runner.parameters()[..] else { return };
    let at = code.define(runner);
    at.call_through(body, &[captures, code.word().zero(), count], None);
    at.ret(None);
    runner.address().set_linkage(Linkage::Weak);
}

/// Defines an entry point, which takes a pointer to each LLVM argument and one to the room for each result.
/// With several results, the program returns a struct of them.
pub(super) fn define_entry<'m>(
    code: &'m Module,
    name: &str,
    program: Function<'m>,
    results: usize,
) -> Function<'m> {
    let pointer = code.pointer(0);
    let entry = code.add_function(name, &[pointer; 2], None);
    let (at, lists) = (code.define(entry), entry.parameters());
    let place = |list: usize, number| at.load(pointer, at.item(lists[list], number), 8);
    let arguments = (0..).zip(program.parameter_types()).map(|(number, ty)| at.load(ty, place(0, number), 1));
    let returned = at.call(program, &Vec::from_iter(arguments));
    for number in 0..results {
        at.store(if results == 1 { returned } else { at.extract(returned, number) }, place(1, number), 1);
    }
    at.ret(None);
    entry
}

/// Tells the optimiser what the runtime's functions do, and has the runtime free what it has allocated.
pub(super) fn describe_runtime(code: &Module) {
    if let Some(fail) = code.function(FAIL) {
        ["noreturn", "cold"].into_iter().for_each(|flag| fail.set_flag(flag));
    }
    code.function(ALLOCATE).into_iter().for_each(Function::promise_new_memory);
    code.function("free")
        .into_iter()
        .filter(|free| !free.has_body())
        .for_each(|free| free.rename("downhaul_free"));
}

/// Has a division that would trap fail at this site instead.
pub(super) fn check_divisions(code: &Module, site: usize) {
    code.stop_at_bad_divisions(
        code.declare(FAIL, &[code.word()], None),
        &[code.word().constant(site as i64)],
    );
}
