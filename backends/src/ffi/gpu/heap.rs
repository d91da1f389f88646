//! The simulated device's memory.

use std::{
    alloc::{self, Layout},
    collections::HashMap,
};

/// What a launch plan asks of a host, and no more.
const ALIGNMENT: usize = 16;
/// Fresh memory holds this, so that a result which no kernel writes is not 0 by luck.
const UNWRITTEN: u8 = 0xcd;

pub(crate) struct Heap {
    /// The length of each buffer, by its address.
    lengths: HashMap<u64, usize>,
    /// How many more bytes can be had. The allocator may promise more than there is, and filling that is fatal.
    room: usize,
}

/// The machine's memory, if the system tells.
fn physical_memory() -> Option<usize> {
    let facts = std::fs::read_to_string("/proc/meminfo").ok()?;
    let kilobytes =
        facts.lines().find_map(|line| line.strip_prefix("MemTotal:"))?.split_whitespace().next()?;
    kilobytes.parse::<usize>().ok()?.checked_mul(1024)
}

impl Default for Heap {
    fn default() -> Self {
        Self { lengths: HashMap::new(), room: physical_memory().unwrap_or(usize::MAX) }
    }
}

fn layout(length: usize) -> Option<Layout> {
    Layout::from_size_align(length.max(1), ALIGNMENT).ok()
}

impl Heap {
    pub(crate) fn allocate(&mut self, length: usize) -> Option<u64> {
        let room = self.room.checked_sub(length)?;
        // SAFETY: the layout is not empty.
        let start = std::ptr::NonNull::new(unsafe { alloc::alloc(layout(length)?) })?;
        // SAFETY: the new block has this many bytes.
        unsafe { start.write_bytes(UNWRITTEN, length) };
        self.lengths.insert(start.as_ptr() as u64, length);
        self.room = room;
        Some(start.as_ptr() as u64)
    }

    pub(crate) fn free(&mut self, start: u64) {
        let length = self.lengths.remove(&start);
        self.room += length.unwrap_or(0);
        if let Some(layout) = length.and_then(layout) {
            // SAFETY: `allocate` made this block with this layout, and it has just left the list.
            unsafe { alloc::dealloc(start as *mut u8, layout) }
        }
    }

    /// The buffer that starts here, if one does.
    pub(crate) fn bytes(&mut self, start: u64) -> Option<&mut [u8]> {
        // SAFETY: the block is in the list, so it is alive and initialised, and the heap is borrowed exclusively.
        self.lengths
            .get(&start)
            .map(|&length| unsafe { std::slice::from_raw_parts_mut(start as *mut u8, length) })
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        Vec::from_iter(self.lengths.keys().copied()).into_iter().for_each(|start| self.free(start));
    }
}
