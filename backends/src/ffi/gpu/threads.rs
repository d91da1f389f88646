//! Simulated threads: each runs a kernel on a stack of its own, so that it can pause anywhere.

use super::instrument::{CHECK, ForeignCall, UNKNOWN_LENGTH};
use crate::{
    Result,
    ffi::{Function, Jit, Module},
};
use corosensei::{
    Coroutine, Yielder,
    stack::{DefaultStack, Stack},
};
use std::{
    cell::{Cell, RefCell},
    mem::ManuallyDrop,
    ops::Range,
    rc::Rc,
};

const ENTRY: &str = "simulator.entry";
/// A GPU gives a thread half as much at most. Only the part that is used takes memory.
const STACK_BYTES: usize = 1 << 20;

/// Takes a kernel's number and its arguments.
type Entry = unsafe extern "C" fn(usize, *const u64);

/// What a pointer was derived from.
#[derive(Clone, Copy)]
pub(crate) enum Object {
    Array {
        start: u64,
        length: u64,
    },
    /// A pointer that the function was given, or 0 if it can be one of several.
    Pointer(u64),
}

pub(crate) struct Access {
    pub object: Object,
    pub address: u64,
    pub bytes: u64,
    pub alignment: u64,
    pub writes: bool,
}

/// What a thread runs on. An error pauses the thread.
pub(crate) trait Hardware: 'static {
    type Pause;

    /// Carries out the foreign call of this number. If it pauses, its result is what the thread is resumed with.
    fn instruction(&self, number: usize, operands: [u64; 4]) -> std::result::Result<u128, Self::Pause>;

    /// The access happens only once this succeeds.
    fn check(&self, access: &Access) -> std::result::Result<(), Self::Pause>;
}

/// What the compiled code of the running thread calls.
trait Callbacks {
    fn instruction(&self, number: usize, operands: [u64; 4]) -> u128;
    fn check(&self, access: Access);
}

thread_local! {
    static RUNNING: Cell<Option<*const dyn Callbacks>> = const { Cell::new(None) };
}

struct Running<H: Hardware> {
    hardware: H,
    yielder: *const Yielder<u128, H::Pause>,
    stack: Range<u64>,
}

impl<H: Hardware> Running<H> {
    fn pause(&self, reason: H::Pause) -> u128 {
        // SAFETY: this runs inside the coroutine that the yielder belongs to.
        let answer = unsafe { &*self.yielder }.suspend(reason);
        RUNNING.set(Some(self));
        answer
    }
}

impl<H: Hardware> Callbacks for Running<H> {
    fn instruction(&self, number: usize, operands: [u64; 4]) -> u128 {
        self.hardware.instruction(number, operands).unwrap_or_else(|reason| self.pause(reason))
    }

    fn check(&self, mut access: Access) {
        // A function that is not inlined can be given a pointer to its caller's array.
        if matches!(access.object, Object::Pointer(_)) && self.stack.contains(&access.address) {
            access.object =
                Object::Array { start: self.stack.start, length: self.stack.end - self.stack.start };
        }
        while let Err(reason) = self.hardware.check(&access) {
            self.pause(reason);
        }
    }
}

fn running<'t>() -> &'t dyn Callbacks {
    // SAFETY: only a kernel calls this, and its thread has set the pointer since it last started or resumed.
    unsafe { &*RUNNING.get().expect("a simulated thread is running") }
}

extern "C" fn instruction(number: usize, words: &mut [u64; 4]) {
    let result = running().instruction(number, *words);
    [words[0], words[1]] = [result as u64, (result >> 64) as u64];
}

extern "C" fn check(start: u64, length: u64, address: u64, bytes: u64, alignment: u64, writes: u64) {
    let object =
        if length == UNKNOWN_LENGTH { Object::Pointer(start) } else { Object::Array { start, length } };
    running().check(Access { object, address, bytes, alignment, writes: writes != 0 });
}

/// Device code that has been prepared for the host, loaded into this process.
pub(crate) struct Program {
    _jit: Jit,
    entry: Entry,
    spare_stacks: RefCell<Vec<DefaultStack>>,
}

pub(crate) struct Thread<'p, Pause> {
    coroutine: ManuallyDrop<Coroutine<u128, Pause, ()>>,
    program: &'p Program,
}

fn callback(function: *const ()) -> String {
    format!("inttoptr (i64 {} to ptr)", function as usize)
}

/// Passes the operands, and takes the result, in four words.
fn stub(function: Function, number: usize) -> String {
    let (name, types, result) = (function.name(), function.parameter_types(), function.result_type());
    let parameters: Vec<_> = types.iter().enumerate().map(|(place, ty)| format!("{ty} %a{place}")).collect();
    let store = |(place, parameter)| {
        format!("%w{place} = getelementptr i64, ptr %words, i64 {place}\nstore {parameter}, ptr %w{place}\n")
    };
    let stores: String = parameters.iter().take(4).enumerate().map(store).collect();
    let end = if result == "void" {
        "ret void".to_owned()
    } else {
        format!("%result = load {result}, ptr %words\nret {result} %result")
    };
    format!(
        "define {result} @{name}({}) {{
          %words = alloca [4 x i64], align 16
          store [4 x i64] zeroinitializer, ptr %words
          {stores}
          call void {}(i64 {number}, ptr %words)
          {end}
        }}\n",
        parameters.join(", "),
        callback(instruction as _)
    )
}

/// The declaration of a kernel, and the block that calls it.
fn kernel_call(kernel: Function, number: usize) -> (String, String) {
    let (name, types) = (kernel.name(), kernel.parameter_types());
    let (mut block, mut arguments) = (format!("kernel{number}:\n"), Vec::new());
    for (place, ty) in types.iter().enumerate() {
        block += &format!("%w{number}.{place} = getelementptr i64, ptr %words, i64 {place}\n");
        block += &format!("%a{number}.{place} = load {ty}, ptr %w{number}.{place}\n");
        arguments.push(format!("{ty} %a{number}.{place}"));
    }
    block += &format!("call void @{name}({})\nret void\n", arguments.join(", "));
    (format!("declare void @{name}({})\n", types.join(", ")), block)
}

impl Program {
    /// LLVM IR that defines what `prepare_for_host` has declared, and an entry point that knows these kernels by number.
    pub(crate) fn glue(code: &Module, calls: &[ForeignCall], kernels: &[&str]) -> String {
        let (mut text, mut cases, mut blocks) = (String::new(), String::new(), String::new());
        for function in code.functions() {
            let name = function.name();
            if let Some(number) = calls.iter().position(|call| call.stub == name) {
                text += &stub(function, number);
            } else if let Some(number) = kernels.iter().position(|&kernel| kernel == name) {
                let (declaration, block) = kernel_call(function, number);
                (text, blocks) = (text + &declaration, blocks + &block);
                cases += &format!("i64 {number}, label %kernel{number}\n");
            }
        }
        let words = "i64 %0, i64 %1, i64 %2, i64 %3, i64 %4, i64 %5";
        format!(
            "{text}
            define void @{CHECK}({words}) {{
              tail call void {}({words})
              ret void
            }}
            define void @{ENTRY}(i64 %kernel, ptr %words) {{
              switch i64 %kernel, label %none [{cases}]
              {blocks}
            none:
              ret void
            }}",
            callback(check as _)
        )
    }

    /// The object must have been linked with `glue`.
    pub(crate) fn load(object: &[u8]) -> Result<Self> {
        let jit = Jit::load(object, ENTRY)?;
        // SAFETY: `glue` defines the entry point with this type.
        let entry = unsafe { std::mem::transmute::<*const (), Entry>(jit.address()) };
        Ok(Self { _jit: jit, entry, spare_stacks: RefCell::default() })
    }

    /// A thread that will run the kernel, which must take this many arguments.
    pub(crate) fn start<H: Hardware>(
        &self,
        kernel: usize,
        arguments: Rc<[u64]>,
        hardware: H,
    ) -> std::result::Result<Thread<'_, H::Pause>, String> {
        let spare = self.spare_stacks.borrow_mut().pop();
        let stack = spare
            .map_or_else(|| DefaultStack::new(STACK_BYTES), Ok)
            .map_err(|error| format!("it gets no stack: {error}"))?;
        let (entry, bounds) = (self.entry, stack.limit().get() as u64..stack.base().get() as u64);
        let coroutine = Coroutine::with_stack(stack, move |yielder: &Yielder<u128, H::Pause>, _| {
            let running = Running { hardware, yielder, stack: bounds };
            RUNNING.set(Some(&running));
            // SAFETY: the thread borrows the program, and the kernel touches no memory that the hardware has not allowed.
            unsafe { entry(kernel, arguments.as_ptr()) }
        });
        Ok(Thread { coroutine: ManuallyDrop::new(coroutine), program: self })
    }
}

impl<Pause> Thread<'_, Pause> {
    /// Runs until the thread pauses, or ends and gives `None`.
    pub(crate) fn resume(&mut self, answer: u128) -> Option<Pause> {
        if self.coroutine.done() { None } else { self.coroutine.resume(answer).as_yield() }
    }
}

impl<Pause> Drop for Thread<'_, Pause> {
    fn drop(&mut self) {
        // SAFETY: compiled code cannot be unwound, so a paused thread is abandoned. That leaks its hardware, and nothing
        // refers to its stack. The coroutine is not used again.
        let coroutine = unsafe {
            self.coroutine.force_reset();
            ManuallyDrop::take(&mut self.coroutine)
        };
        self.program.spare_stacks.borrow_mut().push(coroutine.into_stack());
    }
}
