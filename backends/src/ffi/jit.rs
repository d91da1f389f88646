//! Loads an object file into this process, and calls its entry point.

use super::{c_string, checked, memory::Block, runtime};
use crate::{Array, Port, Result, Signature};
use llvm_sys::{
    core::LLVMCreateMemoryBufferWithMemoryRangeCopy,
    orc2::{lljit::*, *},
};
use std::{
    ptr::null_mut,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

/// Takes a pointer to each LLVM argument, and one to the room for each result.
type Entry = unsafe extern "C" fn(*const *mut u8, *const *mut u8);

/// The runtime keeps one list of allocations.
pub(super) static RUNNING: Mutex<()> = Mutex::new(());

pub(crate) struct Jit {
    raw: LLVMOrcLLJITRef,
    entry: Option<Entry>,
}

impl Jit {
    /// `entry` must name a function of the type `Entry`.
    pub(crate) fn load(object: &[u8], entry: &str) -> Result<Self> {
        let mut raw = null_mut();
        checked(live!(LLVMOrcCreateLLJIT(&mut raw, null_mut())))?;
        let mut jit = Self { raw, entry: None };
        let library = live!(LLVMOrcLLJITGetMainJITDylib(raw));
        let mut symbols = runtime::symbols().map(|(name, address)| LLVMOrcCSymbolMapPair {
            Name: live!(LLVMOrcLLJITMangleAndIntern(raw, name.as_ptr())),
            Sym: LLVMJITEvaluatedSymbol {
                Address: address as u64,
                Flags: LLVMJITSymbolFlags { GenericFlags: 1, TargetFlags: 0 },
            },
        });
        checked(live!(LLVMOrcJITDylibDefine(
            library,
            LLVMOrcAbsoluteSymbols(symbols.as_mut_ptr(), symbols.len())
        )))?;
        let buffer = live!(LLVMCreateMemoryBufferWithMemoryRangeCopy(
            object.as_ptr().cast(),
            object.len(),
            c"program".as_ptr()
        ));
        checked(live!(LLVMOrcLLJITAddObjectFile(raw, library, buffer)))?;
        let mut address = 0;
        checked(live!(LLVMOrcLLJITLookup(raw, &mut address, c_string(entry).as_ptr())))?;
        // SAFETY: the caller says that the function has this type.
        jit.entry = unsafe { std::mem::transmute::<usize, Option<Entry>>(address as usize) };
        Ok(jit)
    }

    /// Where the entry point is.
    pub(super) fn address(&self) -> *const () {
        self.entry.map_or(std::ptr::null(), |entry| entry as _)
    }

    /// Runs the function whose signature this is. Returns its results, and the time of the fastest of `runs` calls.
    pub(crate) fn call(
        &self,
        signature: &Signature,
        inputs: &[Array],
        runs: usize,
    ) -> (Vec<Array>, Duration) {
        let _alone = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = inputs.len() == signature.inputs.len()
            && signature.inputs.iter().zip(inputs).all(|(port, input)| port.accepts(input));
        assert!(fits, "the inputs were checked against the signature");

        let data: Vec<Block> = inputs.iter().map(|input| runtime::copy_of(&input.bytes)).collect();
        let mut descriptors = Vec::new();
        let mut arguments = Vec::new();
        for ((port, input), data) in signature.inputs.iter().zip(inputs).zip(&data) {
            let start = data.address() as *mut u8;
            if port.is_buffer {
                let mut words =
                    [&[start as usize, start as usize, 0][..], &input.shape, &input.strides()].concat();
                arguments.extend(words.iter_mut().map(|word| std::ptr::from_mut(word).cast::<u8>()));
                descriptors.push(words);
            } else {
                arguments.push(start);
            }
        }
        let mut rooms: Vec<_> = signature.outputs.iter().map(|port| vec![0_usize; room(port)]).collect();
        let results: Vec<_> = rooms.iter_mut().map(|room| room.as_mut_ptr().cast()).collect();

        let entry = self.entry.expect("`load` found the entry point");
        let time = |_| {
            runtime::recycle_memory();
            let start = Instant::now();
            // SAFETY: the arguments have the function's types, and each result has room.
            unsafe { entry(arguments.as_ptr(), results.as_ptr()) };
            start.elapsed()
        };
        let traps = super::traps::Traps::set();
        let fastest = (0..runs.max(1)).map(time).min().unwrap_or_default();
        drop(traps);
        let outputs = signature.outputs.iter().zip(&rooms).map(|(port, room)| result(port, room)).collect();
        runtime::finish();
        (outputs, fastest)
    }
}

/// The words in a descriptor, or in a value.
fn room(port: &Port) -> usize {
    let bytes = || port.shape.iter().flatten().product::<usize>() * port.element.size();
    if port.is_buffer { 3 + 2 * port.shape.len() } else { bytes().div_ceil(size_of::<usize>()) }
}

/// Copies a result out of what the entry point wrote. A descriptor is two pointers, an offset, sizes and strides.
fn result(port: &Port, room: &[usize]) -> Array {
    let (start, shape): (_, Vec<_>) = match port.is_buffer {
        true => {
            ((room[1] + room[2] * port.element.size()) as *const u8, room[3..][..port.shape.len()].to_vec())
        }
        false => (room.as_ptr().cast(), port.shape.iter().flatten().copied().collect()),
    };
    let length = shape.iter().fold(port.element.size(), |all, &size| all.saturating_mul(size));
    // SAFETY: results are contiguous, and their memory is not freed yet.
    let bytes = if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } };
    Array { element: port.element, shape, bytes: bytes.to_vec() }
}

impl Drop for Jit {
    fn drop(&mut self) {
        // Nothing can be done about a failure to unload.
        checked(live!(LLVMOrcDisposeLLJIT(self.raw))).ok();
    }
}
