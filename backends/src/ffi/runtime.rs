//! What compiled code calls when it runs in this process: threads, memory, and a way to stop.

use super::{
    cores::Pinned,
    memory::{Block, Pool},
};
use std::{
    ffi::{CStr, c_char, c_int},
    sync::{
        Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
};

/// Below this many scalar ops, waking the other threads costs more than it gains.
pub(crate) const PARALLEL_WORK: i64 = 1 << 20;

static HANDLER: OnceLock<fn(&str) -> !> = OnceLock::new();
static MEMORY: Mutex<Pool> = Mutex::new(Pool::new());
static PINNED: Mutex<Pinned> = Mutex::new(Pinned::new());
static LAST_LINE: Mutex<String> = Mutex::new(String::new());

/// Says what to do when there is no way back: a running program fails a check or runs out of memory, or LLVM gives up.
pub fn on_fatal_error(handler: fn(&str) -> !) {
    extern "C" fn from_llvm(reason: *const c_char) {
        fail(&format!(
            "LLVM cannot compile the program: {}",
            live!(CStr::from_ptr(reason)).to_string_lossy()
        ));
    }
    if HANDLER.set(handler).is_ok() {
        live!(llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(from_llvm)));
    }
}

fn fail(reason: &str) -> ! {
    super::child::stop_if_child(reason);
    HANDLER.get().map_or_else(|| panic!("{reason}"), |handler| handler(reason))
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The functions that compiled code finds here rather than in libc.
pub(super) fn symbols() -> [(&'static CStr, *const ()); 6] {
    [
        (c"downhaul_parallel_for", parallel_for as _),
        (c"malloc", malloc as _),
        (c"calloc", calloc as _),
        (c"free", free as _),
        // `cf.assert` prints its message with the one, and then calls the other.
        (c"puts", puts as _),
        (c"abort", abort as _),
    ]
}

/// Runs `body(captures, begin, end)` on pieces of `0..count`. `cost` is the number of scalar ops in one step.
extern "C" fn parallel_for(body: extern "C" fn(usize, i64, i64), captures: usize, count: i64, cost: i64) {
    let threads = rayon::current_num_threads() as i64;
    let helpers = (count.saturating_mul(cost) / PARALLEL_WORK).min(threads - 1).min(count - 1);
    if helpers <= 0 {
        return body(captures, 0, count);
    }
    // Pieces shrink towards the end, so that all threads finish together even if one starts late.
    let next = AtomicI64::new(0);
    let end_of = |begin: i64| begin + ((count - begin) / (2 * (helpers + 1))).max(1);
    let work = || {
        locked(&PINNED).add_this_thread();
        while let Ok(begin) =
            next.fetch_update(Relaxed, Relaxed, |begin| (begin < count).then(|| end_of(begin)))
        {
            body(captures, begin, end_of(begin));
        }
    };
    rayon::in_place_scope(|scope| {
        (0..helpers).for_each(|_| scope.spawn(|_| work()));
        work();
    });
}

extern "C" fn malloc(size: usize) -> usize {
    let block = locked(&MEMORY).allocate(size);
    block.unwrap_or_else(|| out_of_memory(size))
}

fn out_of_memory(size: usize) -> ! {
    fail(&format!("the program needs {size} bytes of memory at once, which this machine cannot give"))
}

/// An input, aligned as the program's own buffers are.
pub(super) fn copy_of(bytes: &[u8]) -> Block {
    let block = Block::new(bytes.len()).unwrap_or_else(|| out_of_memory(bytes.len()));
    // SAFETY: the block is new, and has room for the bytes.
    unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), block.address() as *mut u8, bytes.len()) };
    block
}

extern "C" fn calloc(count: usize, size: usize) -> usize {
    let bytes = count.saturating_mul(size);
    let address = malloc(bytes);
    // SAFETY: the block has this many bytes.
    unsafe { std::ptr::write_bytes(address as *mut u8, 0, bytes) };
    address
}

extern "C" fn free(address: usize) {
    locked(&MEMORY).release(address);
}

/// Makes what the last call left, its results and whatever it leaked, available to the next.
pub(super) fn recycle_memory() {
    locked(&MEMORY).release_all();
}

/// Gives all memory back, and lets the threads run on any core again.
pub(super) fn finish() {
    locked(&PINNED).release();
    *locked(&MEMORY) = Pool::new();
}

extern "C" fn puts(line: *const c_char) -> c_int {
    *locked(&LAST_LINE) = live!(CStr::from_ptr(line)).to_string_lossy().into_owned();
    0
}

extern "C" fn abort() {
    fail(&format!("the program stopped: {}", locked(&LAST_LINE).trim()));
}
