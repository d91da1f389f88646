//! Compiles a program's kernels on several threads.

use crate::{
    Machine, Result,
    ffi::{Function, Generator, Module},
};
use rayon::prelude::*;
use std::{cmp::Reverse, collections::HashMap};

/// Fewer instructions do not pay for reading the module once more.
const LEAST_PART: usize = 200;

/// Object files that together hold the code. The first has all but the kernels that the others take. `finish` optimises
/// one part.
pub(super) fn generate(
    code: &mut Module,
    is_kernel: impl Fn(&str) -> bool,
    machine: &Machine,
    generator: &Generator,
    finish: impl Fn(&mut Module, &Generator) -> Result<()> + Sync,
) -> Result<Vec<Vec<u8>>> {
    let sizes = code.functions().map(|function| (function.name(), function.instruction_count()));
    let (mut kernels, others): (Vec<_>, Vec<_>) = sizes.partition(|(name, _)| is_kernel(name));
    let size = |functions: &[(String, usize)]| functions.iter().map(|(_, size)| size).sum::<usize>();
    let count =
        ((size(&kernels) + size(&others)) / LEAST_PART).min(kernels.len()).min(rayon::current_num_threads());
    if count < 2 || !code.has_only_private_constants() {
        finish(code, generator)?;
        return Ok(vec![generator.object(code)?]);
    }

    let (mut loads, mut owners) = (vec![0; count], HashMap::new());
    loads[0] = size(&others);
    kernels.sort_by_key(|&(_, size)| Reverse(size));
    for (name, size) in kernels {
        let least_loaded = (0..count).min_by_key(|&part| loads[part]).unwrap_or(0);
        loads[least_loaded] += size;
        owners.insert(name, least_loaded);
    }

    let bitcode = code.bitcode();
    let object = |part: usize| {
        let (llvm, generator) = (machine.context(), machine.generator()?);
        let mut own = llvm.parse("program", &bitcode)?;
        let assign = |function: Function| match owners.get(&function.name()) {
            Some(&owner) if owner == part => function.export(),
            None if part == 0 || function.is_internal() => {}
            _ => function.leave_to_other_part(),
        };
        own.functions().filter(|function| function.has_body()).for_each(assign);
        generator.run(&mut own, "elim-avail-extern,globaldce")?;
        finish(&mut own, &generator)?;
        generator.object(&own)
    };
    (0..count).into_par_iter().map(object).collect()
}
