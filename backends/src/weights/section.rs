//! The weights of a program for the CPU. LLVM would copy them four times on their way into an object file, so it
//! gets only their addresses.

use super::{Elements, is_weight, to_dense};
use crate::{
    Result, failure,
    ffi::{self, Generator, Placement, Start},
    signature::name_of,
};
use downhaul_driver::Op;
use melior::ir::Module;
use object::{LittleEndian, Object, ObjectSection, elf::SectionHeader64, read::elf::ElfFile64};

/// On x86-64, code reaches a section of this name with 64-bit offsets, so that it can be larger than 2 GiB.
const NAME: &str = ".lrodata.downhaul";
/// What bufferization promises of a constant.
const ALIGNMENT: usize = 64;

/// The weights, one after another.
#[derive(Default)]
pub(crate) struct Section<'c> {
    weights: Vec<(Placement, Elements<'c>)>,
    size: usize,
}

fn is_movable(global: Op) -> bool {
    let number = |name| global.attr(name).as_int().unwrap_or_default();
    global.name() == "llvm.mlir.global"
        && global.attr("constant").is_present()
        && !global.attr("section").is_present()
        && number("addr_space") == 0
        && number("alignment") <= ALIGNMENT as i64
        && is_weight(global.attr("value"))
}

impl<'c> Section<'c> {
    /// Takes the weights out of a module in the LLVM dialect, and leaves their globals as declarations.
    pub(crate) fn take(module: &mut Module<'c>) -> Result<Self> {
        let mut section = Self::default();
        for global in Op::of(module).children().filter(|&global| is_movable(global)) {
            let value = ffi::in_context_of(module, global.attr("value"));
            let Some(elements) = Elements::of(global, value)? else { continue };
            let (offset, size) = (section.size.next_multiple_of(ALIGNMENT), elements.size());
            let (name, is_public) = (name_of(global).to_owned(), ffi::make_declaration(global));
            section.weights.push((Placement { name, offset, size, is_public }, elements));
            section.size = offset + size;
        }
        to_dense(module).map(|()| section)
    }

    /// Puts the weights in this process's memory, which must live as long as the code can run. The function puts their
    /// addresses in optimised code.
    pub(crate) fn load(&self) -> (Vec<u8>, impl Fn(&mut ffi::Module) + Sync) {
        let mut memory = Vec::<u8>::with_capacity(self.size + ALIGNMENT);
        let base = memory.as_ptr() as usize;
        let (address, placements) = (base.next_multiple_of(ALIGNMENT), Vec::from_iter(self.placements()));
        self.write(&mut memory, address - base);
        (memory, move |code: &mut ffi::Module| {
            code.place_globals(Start::Address(address), placements.iter().copied())
        })
    }

    /// The object file of the optimised code, with the weights at its end.
    pub(crate) fn object(&self, code: &mut ffi::Module, generator: &Generator) -> Result<Vec<u8>> {
        if self.weights.is_empty() {
            return generator.object(code);
        }
        code.place_globals(Start::Section { name: NAME, alignment: ALIGNMENT as u32 }, self.placements());
        let mut file = generator.object(code)?;
        let start = file.len().next_multiple_of(ALIGNMENT);
        let header =
            section_header(&mut file).ok_or_else(|| failure("the object file has no section for weights"))?;
        header.sh_offset.set(LittleEndian, start as u64);
        header.sh_size.set(LittleEndian, self.size as u64);
        file.reserve_exact(ALIGNMENT + self.size);
        self.write(&mut file, start);
        Ok(file)
    }

    fn placements(&self) -> impl Iterator<Item = &Placement> {
        self.weights.iter().map(|(placement, _)| placement)
    }

    fn write(&self, bytes: &mut Vec<u8>, start: usize) {
        for (placement, elements) in &self.weights {
            bytes.resize(start + placement.offset, 0);
            elements.append_to(bytes);
        }
    }
}

fn section_header(file: &mut [u8]) -> Option<&mut SectionHeader64<LittleEndian>> {
    let parsed = ElfFile64::<LittleEndian>::parse(&*file).ok()?;
    let (table, index) =
        (parsed.elf_header().e_shoff.get(LittleEndian), parsed.section_by_name(NAME)?.index().0);
    let offset = table as usize + index * size_of::<SectionHeader64<LittleEndian>>();
    Some(object::from_bytes_mut(file.get_mut(offset..)?).ok()?.0)
}
