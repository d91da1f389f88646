//! Programs for NVIDIA and AMD GPUs: device code, and the plan that launches it.

mod code;
mod entry;
mod planner;
mod serial;
mod simulator;
mod vendor;

pub use vendor::{Requirement, Toolkits, gpu_requirements};

use crate::{Compiled, Emit, Interface, Loading, Machine, Result, diagnose, failure, ffi, pipeline};
use downhaul_driver::{TargetKind, tools};
use downhaul_runtime::{
    load::{Driver, Runner},
    plan::{self, Plan},
};
use melior::ir::Module;
use planner::{Kernel, Spellings};

/// Leaves only device code in the module, in the LLVM dialect. What the host did is now in the plan.
fn lower(module: &mut Module, machine: &Machine) -> Result<(Plan, Vec<Kernel>)> {
    let (target, spellings) = (machine.target(), Spellings::of(module));
    pipeline::to_kernels(module, machine)?;
    serial::launch_serial_ops(module)?;
    pipeline::outline_launches(module, machine)?;
    let assertions = planner::Assertions::replace(module)?;
    let (functions, kernels) = planner::plan(module, &spellings, &assertions)?;
    ffi::retain(module, "gpu.module");
    pipeline::lower(module, machine)?;
    let (target, chip) = (target.kind().to_string(), target.chip().to_owned());
    Ok((Plan { version: plan::VERSION, target, chip, functions }, kernels))
}

pub(crate) fn compile(
    module: &mut Module,
    machine: &Machine,
    toolkits: &Toolkits,
    emit: Emit,
) -> Result<Compiled> {
    let ((plan, kernels), llvm) = (lower(module, machine)?, machine.context());
    let device_code = || code::device_code(&llvm, module, &kernels, machine, toolkits);
    let code = match emit {
        Emit::Mlir => tools::print(module, false, false).into_bytes(),
        Emit::Llvm => device_code()?.text().into_bytes(),
        Emit::Asm => machine.generator()?.assembly(&device_code()?)?,
        Emit::Obj(_) => code::binary(&device_code()?, machine, toolkits)?,
        Emit::So(_) => return Err(failure("only a program for the CPU can be a shared library")),
    };
    let interface: Interface = Box::new(move |out| {
        serde_json::to_writer_pretty(&mut *out, &plan)?;
        writeln!(out)
    });
    Ok(Compiled { code, interface: Ok(interface) })
}

/// Compiles the module's only public function for the first GPU, or for the simulator.
pub(crate) fn load(module: &mut Module, name: &str, machine: &Machine, loading: &Loading) -> Result<Runner> {
    let ((plan, kernels), llvm, toolkits) = (lower(module, machine)?, machine.context(), &loading.toolkits);
    let function = plan.functions.into_iter().find(|function| function.name == name);
    let function = function.ok_or_else(|| failure(format!("`{name}` is lost in compilation")))?;
    let code = code::device_code(&llvm, module, &kernels, machine, toolkits)?;
    Ok(match machine.target().kind() {
        _ if loading.simulate => {
            Runner::Simulator(Box::new(simulator::simulator(&llvm, code, &kernels, machine)?), function)
        }
        // The driver compiles PTX for its own chip, which may be newer than the one that a cubin is for.
        TargetKind::Nvvm => Runner::Gpu(
            Box::new(Driver::cuda().map_err(diagnose)?),
            machine.generator()?.assembly(&code)?,
            function,
        ),
        _ => {
            let driver = Driver::hip(&vendor::rocm_library_folders(toolkits)).map_err(diagnose)?;
            Runner::Gpu(Box::new(driver), code::binary(&code, machine, toolkits)?, function)
        }
    })
}
