//! What compiled code calls when it runs in this process: threads, memory, and a way to stop.

use rayon::prelude::*;
use std::{
    alloc::{self, Layout},
    collections::BTreeMap,
    ffi::{CStr, c_char, c_int},
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
};

/// Below this many scalar ops, waking the other threads costs more than it gains.
pub(crate) const PARALLEL_WORK: u64 = 1 << 20;
/// More pieces than threads even out the load when another process takes a core.
const PIECES_PER_THREAD: u64 = 4;
/// A piece of a long loop starts on a cache line, and fills whole vectors.
const PIECE_ALIGNMENT: u64 = 64;

static HANDLER: OnceLock<fn(&str) -> !> = OnceLock::new();
static ALLOCATIONS: Mutex<BTreeMap<usize, Layout>> = Mutex::new(BTreeMap::new());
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

/// Frees what the last run left: its results, and whatever it leaked.
pub(super) fn free_all() {
    let left: Vec<_> = locked(&ALLOCATIONS).keys().copied().collect();
    left.into_iter().for_each(|address| free(address));
}

/// Runs `body(captures, begin, end)` on pieces of `0..count`. `cost` is the number of scalar ops in one step.
extern "C" fn parallel_for(body: extern "C" fn(usize, u64, u64), captures: usize, count: u64, cost: u64) {
    let threads = rayon::current_num_threads() as u64;
    if threads == 1 || count.saturating_mul(cost) < PARALLEL_WORK {
        return body(captures, 0, count);
    }
    let size = count.div_ceil(threads * PIECES_PER_THREAD);
    let size = if size > 16 * PIECE_ALIGNMENT { size.next_multiple_of(PIECE_ALIGNMENT) } else { size };
    (0..count.div_ceil(size))
        .into_par_iter()
        .for_each(|piece| body(captures, piece * size, count.min((piece + 1) * size)));
}

fn allocate(size: usize, allocator: unsafe fn(Layout) -> *mut u8) -> usize {
    let out_of_memory =
        || fail(&format!("the program needs {size} bytes of memory at once, which this machine cannot give"));
    let layout = Layout::from_size_align(size.max(1), 16).unwrap_or_else(|_| out_of_memory());
    // SAFETY: the layout is not empty.
    let address = unsafe { allocator(layout) } as usize;
    if address == 0 {
        out_of_memory();
    }
    locked(&ALLOCATIONS).insert(address, layout);
    address
}

extern "C" fn malloc(size: usize) -> usize {
    allocate(size, alloc::alloc)
}

extern "C" fn calloc(count: usize, size: usize) -> usize {
    allocate(count.saturating_mul(size), alloc::alloc_zeroed)
}

extern "C" fn free(address: usize) {
    if let Some(layout) = locked(&ALLOCATIONS).remove(&address) {
        // SAFETY: `allocate` made this block with this layout, and it has just left the list.
        unsafe { alloc::dealloc(address as *mut u8, layout) }
    }
}

extern "C" fn puts(line: *const c_char) -> c_int {
    *locked(&LAST_LINE) = live!(CStr::from_ptr(line)).to_string_lossy().into_owned();
    0
}

extern "C" fn abort() {
    fail(&format!("the program stopped: {}", locked(&LAST_LINE).trim()));
}
