//! The buffers of a running program. One that is freed is kept for the next of its size, which then finds
//! its pages mapped and perhaps still in the cache.

use std::{
    alloc::{self, Layout},
    collections::BTreeMap,
    sync::LazyLock,
};

/// Vector loads then do not straddle two cache lines.
const ALIGNMENT: usize = 64;

/// The system promises more memory than it has, and kills the process that then touches it.
static INSTALLED: LazyLock<usize> = LazyLock::new(|| {
    let [pages, size] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| live!(libc::sysconf(name)) as usize);
    pages.saturating_mul(size)
});

/// Uninitialised memory.
pub(super) struct Block {
    address: usize,
    layout: Layout,
}

impl Block {
    pub(super) fn new(size: usize) -> Option<Self> {
        let layout = Layout::from_size_align(size.max(1), ALIGNMENT).ok().filter(|_| size <= *INSTALLED)?;
        // SAFETY: the layout is not empty.
        let address = unsafe { alloc::alloc(layout) } as usize;
        (address != 0).then(|| Self { address, layout })
    }

    pub(super) fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` allocated the block with this layout.
        unsafe { alloc::dealloc(self.address as *mut u8, self.layout) }
    }
}

pub(super) struct Pool {
    /// By address.
    used: BTreeMap<usize, Block>,
    /// By size, the latest last.
    spare: BTreeMap<usize, Vec<Block>>,
    used_bytes: usize,
    spare_bytes: usize,
    most_used_bytes: usize,
}

impl Pool {
    pub(super) const fn new() -> Self {
        Self {
            used: BTreeMap::new(),
            spare: BTreeMap::new(),
            used_bytes: 0,
            spare_bytes: 0,
            most_used_bytes: 0,
        }
    }

    /// The address of a block of this size.
    pub(super) fn allocate(&mut self, size: usize) -> Option<usize> {
        let kept = self.spare.get_mut(&size.max(1)).and_then(Vec::pop);
        match &kept {
            Some(block) => self.spare_bytes -= block.layout.size(),
            // A program whose sizes keep changing must not pile up spare blocks.
            None if self.spare_bytes > self.most_used_bytes => {
                (self.spare, self.spare_bytes) = Default::default()
            }
            None => {}
        }
        let block = kept.or_else(|| Block::new(size))?;
        self.used_bytes += block.layout.size();
        self.most_used_bytes = self.most_used_bytes.max(self.used_bytes);
        Some(self.used.entry(block.address).or_insert(block).address)
    }

    /// Ignores an address that is not in use.
    pub(super) fn release(&mut self, address: usize) {
        if let Some(block) = self.used.remove(&address) {
            self.used_bytes -= block.layout.size();
            self.spare_bytes += block.layout.size();
            self.spare.entry(block.layout.size()).or_default().push(block);
        }
    }

    pub(super) fn release_all(&mut self) {
        while let Some(&address) = self.used.keys().next() {
            self.release(address);
        }
    }
}
