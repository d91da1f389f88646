//! Code for the CPU.

mod calls;
mod executable;
mod glue;
mod header;
mod library;
mod objects;
mod optimiser;

pub use executable::Executable;

use crate::{
    Compiled, Emit, Machine, Naming, Result, failure,
    ffi::{self, Context, Function, Generator},
    pipeline,
    signature::{error_at_call, functions, is_public, name_of},
    weights::{self, Section},
};
use downhaul_driver::{Op, tools};
use downhaul_runtime::{
    Error,
    load::{Native, Runner},
};
use glue::Kernels;
use melior::ir::Module;
use optimiser::Optimiser;
use std::collections::HashSet;

const ENTRY: &str = "downhaul.entry";

/// Functions take this in front of their names, so that one called `exp` does not stand in for libm's.
const OWN: &str = "downhaul.program.";

/// A program in LLVM IR that calls the runtime, and is not yet optimised.
struct Hosted<'l, 'c> {
    code: ffi::Module<'l>,
    weights: Section<'c>,
    sites: Vec<Error>,
    kernels: Kernels,
    optimiser: Optimiser,
}

impl<'l, 'c> Hosted<'l, 'c> {
    fn new(
        llvm: &'l Context,
        module: &mut Module<'c>,
        machine: &Machine,
        generator: &Generator,
    ) -> Result<Self> {
        pipeline::to_kernels(module, machine)?;
        let (kernels, mut sites) = (Kernels::of(Op::of(module)), calls::use_runtime(module)?);
        pipeline::lower(module, machine)?;
        let weights = Section::take(module)?;
        let code = generator.adopt(ffi::translate(llvm, module, None)?.remove(0));
        glue::describe_runtime(&code);
        sites.push(Error::new("an integer division by zero, or one that overflows"));
        Ok(Self { code, weights, sites, kernels, optimiser: Optimiser::of(module) })
    }

    fn function(&self, name: &str) -> Result<Function<'_>> {
        self.code
            .function(&format!("{OWN}{name}"))
            .ok_or_else(|| failure(format!("`{name}` is lost in compilation")))
    }

    /// Returns the function that optimises the code, or a part of it.
    fn prepare(
        &mut self,
        generator: &Generator,
    ) -> Result<impl Fn(&mut ffi::Module, &Generator) -> Result<()> + Sync + use<>> {
        optimiser::prepare(&mut self.code, &self.kernels, "downhaul_launch", generator)?;
        let (optimiser, last_site) = (self.optimiser, self.sites.len() - 1);
        Ok(move |code: &mut ffi::Module, generator: &Generator| {
            optimiser.run(code, generator)?;
            glue::check_divisions(code, last_site);
            generator.optimise(code, &["always-inline"])
        })
    }
}

/// Compiles the module's only public function, which has this many results, into this process.
pub(crate) fn load(
    module: &mut Module,
    function: &str,
    results: usize,
    machine: &Machine,
    threads: usize,
) -> Result<Runner> {
    if let missing @ [_, ..] = machine.missing_on_host() {
        let (chip, missing) = (machine.target().chip(), missing.join(", "));
        return Err(failure(format!("code for {chip} cannot run on this CPU, which lacks {missing}")));
    }
    rename_functions(module, |_| true);
    let (llvm, generator) = (machine.context(), machine.generator()?);
    let mut program =
        optimiser::while_warming_up(machine, || Hosted::new(&llvm, module, machine, &generator))?;
    program.code.functions().filter(|function| function.has_body()).for_each(Function::make_internal);
    glue::define_entry(&program.code, ENTRY, program.function(function)?, results);
    let optimise = program.prepare(&generator)?;
    let declared = program.code.functions().filter(|function| !function.has_body()).map(Function::name);
    if let Some(name) =
        declared.filter(|name| !name.starts_with("llvm.")).find(|name| !ffi::is_provided(name))
    {
        let message =
            format!("the function `{name}` has no body, and no library of this process provides it");
        return Err(error_at_call(module, &name, &message));
    }
    let (weights, place_weights) = program.weights.load();
    let finish = |code: &mut ffi::Module, generator: &Generator| {
        optimise(code, generator).map(|()| place_weights(code))
    };
    let objects = objects::generate(
        &mut program.code,
        |name| program.kernels.contains(name),
        machine,
        &generator,
        finish,
    )?;
    let code = ffi::load(&objects, ENTRY, weights)?;
    Ok(Runner::Native(Native::new(code, program.sites, threads)))
}

/// Runs the CPU's pipeline. The code needs only libc and libm.
pub(crate) fn compile(module: &mut Module, machine: &Machine, emit: Emit) -> Result<Compiled> {
    let text = |module: &mut Module| {
        pipeline::to_kernels(module, machine)?;
        let kernels = Kernels::of(Op::of(module));
        pipeline::lower(module, machine)?;
        // A text spells them out.
        weights::to_dense(module).map(|()| kernels)
    };
    let (llvm, generator) = (machine.context(), machine.generator()?);
    let optimised = |module: &mut Module| -> Result<_> {
        let (kernels, runner) = (text(module)?, "downhaul_parallel_for");
        let mut code = generator.adopt(ffi::translate(&llvm, module, None)?.remove(0));
        optimiser::prepare(&mut code, &kernels, runner, &generator)?;
        glue::define_serial_runner(&code, runner);
        Optimiser::of(module).run(&mut code, &generator).map(|()| code)
    };
    let code = match emit {
        Emit::Mlir => text(module).map(|_| tools::print(module, false, false).into_bytes())?,
        Emit::Llvm => optimised(module)?.text().into_bytes(),
        Emit::Asm => generator.assembly(&optimised(module)?)?,
        Emit::Obj(naming) => return object(module, machine, naming, "downhaul_run_alone"),
        Emit::So(_) if machine.architecture() != std::env::consts::ARCH => {
            return Err(failure(
                "a shared library must be for this machine's architecture; use `--emit obj`",
            ));
        }
        Emit::So(naming) => {
            let Compiled { code, interface } = object(module, machine, naming, "downhaul_run_on_threads")?;
            return Ok(Compiled { code: library::shared(code)?, interface });
        }
    };
    Ok(Compiled { code, interface: Err(failure("only `--emit obj` and `--emit so` come with a C header")) })
}

/// An object file and its C header. `runner` is the runtime's function that makes each call.
fn object(module: &mut Module, machine: &Machine, naming: Naming, runner: &str) -> Result<Compiled> {
    let exports = header::exports(module, naming);
    let exported: HashSet<_> = exports.iter().map(|export| export.function.as_str()).collect();
    rename_functions(module, |function| !is_public(function) || exported.contains(name_of(function)));

    let (llvm, generator) = (machine.context(), machine.generator()?);
    let mut program = Hosted::new(&llvm, module, machine, &generator)?;
    let is_own = |function: &Function| function.has_body() && function.name().starts_with(OWN);
    program.code.functions().filter(is_own).for_each(Function::make_internal);
    for export in &exports {
        library::define_export(&program.code, export, program.function(&export.function)?, runner);
    }
    program.prepare(&generator)?(&mut program.code, &generator)?;
    library::link_runtime(&llvm, &mut program.code, &program.sites, machine, &generator)?;
    let (code, text) = (program.weights.object(&mut program.code, &generator)?, header::text(&exports));
    Ok(Compiled { code, interface: Ok(Box::new(move |out| out.write_all(text.as_bytes()))) })
}

/// Renames the chosen functions, which nothing outside the module calls.
fn rename_functions(module: &mut Module, is_chosen: impl Fn(Op) -> bool) {
    let chosen = functions(module).filter(|&function| is_chosen(function)).map(name_of);
    let names = chosen.map(|name| (name.to_owned(), format!("{OWN}{name}"))).collect();
    ffi::rename_symbols(module, &names);
}
