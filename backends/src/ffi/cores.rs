//! Keeps each thread of a running program on a core of its own. A scheduler that packs threads together would
//! otherwise wake a helper on the caller's core, and move it only long after a kernel has ended.

use libc::{CPU_COUNT, CPU_ISSET, CPU_SET, CPU_SETSIZE, cpu_set_t, pid_t};

/// Threads, each with the cores that it could use before.
pub(super) struct Pinned(Vec<(pid_t, cpu_set_t)>);

fn no_cores() -> cpu_set_t {
    // SAFETY: the set is plain bits.
    unsafe { std::mem::zeroed() }
}

/// A refusal costs only speed.
fn allow(thread: pid_t, cores: &cpu_set_t) {
    // SAFETY: the set has the size that is given.
    unsafe { libc::sched_setaffinity(thread, size_of::<cpu_set_t>(), cores) };
}

impl Pinned {
    pub(super) const fn new() -> Self {
        Self(Vec::new())
    }

    /// Pins the calling thread if its pool has one for each core. A smaller pool cannot know which cores are idle.
    pub(super) fn add_this_thread(&mut self) {
        let Some(index) = rayon::current_thread_index() else { return };
        let (mut before, mut own) = (no_cores(), no_cores());
        // SAFETY: the sets have the size that is given, and each core's number is below their capacity.
        unsafe {
            let thread = libc::gettid();
            if self.0.iter().any(|&(known, _)| known == thread)
                || libc::sched_getaffinity(thread, size_of::<cpu_set_t>(), &mut before) != 0
                || CPU_COUNT(&before) as usize != rayon::current_num_threads()
            {
                return;
            }
            if let Some(core) = (0..CPU_SETSIZE as usize).filter(|&core| CPU_ISSET(core, &before)).nth(index)
            {
                CPU_SET(core, &mut own);
                allow(thread, &own);
                self.0.push((thread, before));
            }
        }
    }

    pub(super) fn release(&mut self) {
        self.0.drain(..).for_each(|(thread, before)| allow(thread, &before));
    }
}
