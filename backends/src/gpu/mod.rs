//! Device code for NVIDIA and AMD GPUs, with the vendor's math library linked in.

mod vendor;

use crate::{
    Machine, Result, failure,
    ffi::{self, Context, Generator},
    signature::name_of,
};
use downhaul_driver::{Op, TargetKind};
use melior::ir::Module;
use std::{collections::HashSet, fs, process::Command};

/// All of the module's kernels and device functions, optimised.
pub(crate) fn device_code<'c>(
    llvm: &'c Context,
    module: &Module,
    machine: &Machine,
    generator: &Generator,
) -> Result<ffi::Module<'c>> {
    let device_modules = Op::of(module).children().enumerate().filter(|(_, op)| op.name() == "gpu.module");
    let (positions, names): (Vec<_>, Vec<_>) =
        device_modules.map(|(position, op)| (position, name_of(op))).unzip();
    let mut code = generator.adopt(llvm.parse("device", b"")?);
    let mut exported = HashSet::new();
    for (part, name) in ffi::translate(llvm, module, Some(&positions))?.into_iter().zip(names) {
        for function in part.functions().filter(|function| function.has_body()) {
            // Outlining gives all of a function's kernels one name, and only their modules different ones.
            let wish = if function.is_gpu_kernel() && name.starts_with(&function.name()) {
                name.to_owned()
            } else {
                function.name()
            };
            function.rename(&free_identifier(&wish, &mut exported));
        }
        code.link(generator.adopt(part))?;
    }
    code.verify()?;

    let library = vendor::Library::of(machine.target().kind());
    if code.functions().any(|function| function.name().starts_with(library.prefix)) {
        let path = library.bitcode.find()?;
        let bitcode =
            fs::read(&path).map_err(|error| failure(format!("cannot read {}: {error}", path.display())))?;
        code.link(generator.adopt(llvm.parse(&path.to_string_lossy(), &bitcode)?))?;
        if let Some(version) = isa_version(machine.target().chip()) {
            code.link(generator.adopt(llvm.parse("controls", ocml_controls(version).as_bytes())?))?;
        }
        let is_library =
            |function: &ffi::Function| function.has_body() && !exported.contains(&function.name());
        code.functions().filter(is_library).for_each(ffi::Function::make_internal);
    }
    generator.optimise(&mut code, "globaldce,default<O3>")?;
    let is_missing =
        |function: &ffi::Function| !function.has_body() && function.name().starts_with(library.prefix);
    if let Some(missing) = code.functions().find(is_missing) {
        return Err(failure(format!("the vendor's library has no function `{}`", missing.name())));
    }
    Ok(code)
}

/// The name, with only the characters that PTX allows, and not yet taken.
fn free_identifier(wish: &str, taken: &mut HashSet<String>) -> String {
    let mut name = wish.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name.insert(0, 'f');
    }
    while !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

/// 9402 for `gfx942`, and 9010 for `gfx90a`: the last two characters are hexadecimal digits.
pub(crate) fn isa_version(chip: &str) -> Option<u32> {
    let digits =
        chip.strip_prefix("gfx").filter(|digits| digits.chars().all(|digit| digit.is_ascii_hexdigit()))?;
    let (major, rest) = digits.split_at(digits.len().checked_sub(2)?);
    let (major, rest) = (major.parse::<u32>().ok()?, u32::from_str_radix(rest, 16).ok()?);
    (major >= 9).then_some(major * 1000 + rest / 16 * 100 + rest % 16)
}

/// The constants by which OCML picks its code: IEEE behaviour throughout, on this chip.
fn ocml_controls(isa_version: u32) -> String {
    let controls = [
        ("finite_only_opt", "i8", 0),
        ("unsafe_math_opt", "i8", 0),
        ("daz_opt", "i8", 0),
        ("correctly_rounded_sqrt32", "i8", 1),
        ("ISA_version", "i32", isa_version),
    ];
    controls
        .map(|(name, ty, value)| {
            format!("@__oclc_{name} = linkonce_odr hidden addrspace(4) constant {ty} {value}\n")
        })
        .concat()
}

/// A cubin or an hsaco.
pub(crate) fn binary(code: &ffi::Module, machine: &Machine, generator: &Generator) -> Result<Vec<u8>> {
    let (kind, chip) = (machine.target().kind(), machine.target().chip());
    let (input, flags) = match kind {
        TargetKind::Nvvm => (generator.assembly(code)?, ["--gpu-name", chip]),
        _ => (generator.object(code)?, ["-shared", "--no-undefined"]),
    };
    let tool = vendor::Library::of(kind).tool.find()?;
    let run = || {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("input"), input)?;
        let done =
            Command::new(&tool).current_dir(&folder).args(flags).args(["input", "-o", "output"]).output()?;
        if !done.status.success() {
            return Err(std::io::Error::other(String::from_utf8_lossy(&done.stderr).trim()));
        }
        fs::read(folder.path().join("output"))
    };
    run().map_err(|error| failure(format!("{} failed: {error}", tool.display())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn isa_versions_read_the_last_digits_as_hexadecimal() {
        let versions = ["gfx90a", "gfx942", "gfx1100", "gfx803", "gfx9-generic", "sm_80"].map(isa_version);
        assert_eq!(versions, [Some(9010), Some(9402), Some(11000), None, None, None]);
    }

    #[test]
    fn identifiers_are_valid_and_distinct() {
        let mut taken = HashSet::new();
        let names = ["a.b", "a-b", "1"].map(|wish| free_identifier(wish, &mut taken));
        assert_eq!(names, ["a_b", "a_b_", "f1"]);
    }
}
