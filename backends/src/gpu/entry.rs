//! LLVM IR for the entry points that a launch plan names. Each parameter is 64 bits: a buffer or an integer.

use super::planner::{Field, Kernel};
use crate::ffi::Function;
use downhaul_driver::TargetKind;

/// What a host must align buffers to. Both vendors' allocators give more.
const BUFFER_ALIGNMENT: usize = 16;

/// Defines each of the kernels, as a call of `body`.
pub(super) fn definitions(body: Function, kernels: &[&Kernel], kind: TargetKind) -> String {
    let (name, types) = (body.name(), body.parameter_types());
    let declaration = format!("declare void @{name}({})\n", types.join(", "));
    kernels.iter().fold(declaration, |text, kernel| text + &definition(kernel, &name, &types, kind))
}

fn definition(kernel: &Kernel, body: &str, types: &[String], kind: TargetKind) -> String {
    let aliasing = if kernel.has_distinct_buffers { "noalias" } else { "" };
    let parameter = |(number, &is_buffer)| match is_buffer {
        true => format!("ptr addrspace(1) {aliasing} align {BUFFER_ALIGNMENT} %p{number}"),
        false => format!("i64 %p{number}"),
    };
    let parameters: Vec<_> = kernel.parameters.iter().enumerate().map(parameter).collect();

    let (mut lines, mut arguments) = (String::new(), Vec::new());
    for (number, (field, ty)) in kernel.fields.iter().zip(types).enumerate() {
        let narrowing = if ty == "i64" { "bitcast" } else { "trunc" };
        let value = match *field {
            Field::Number(value) => format!("{narrowing} i64 {value} to {ty}"),
            Field::Parameter(from) if kernel.parameters[from] => {
                format!("addrspacecast ptr addrspace(1) %p{from} to {ty}")
            }
            Field::Parameter(from) => format!("{narrowing} i64 %p{from} to {ty}"),
            Field::Content(from) => format!("load {ty}, ptr addrspace(1) %p{from}, align {BUFFER_ALIGNMENT}"),
        };
        lines += &format!("  %a{number} = {value}\n");
        arguments.push(format!("{ty} %a{number}"));
    }

    let (convention, limit) = match (kind, kernel.threads.filter(|threads| (1..=1024).contains(threads))) {
        (TargetKind::Nvvm, None) => ("ptx_kernel", String::new()),
        (TargetKind::Nvvm, Some(threads)) => ("ptx_kernel", format!(r#""nvvm.maxntid"="{threads}""#)),
        (_, threads) => {
            ("amdgpu_kernel", format!(r#""amdgpu-flat-work-group-size"="1,{}""#, threads.unwrap_or(1024)))
        }
    };
    let (name, parameters, arguments) = (&kernel.name, parameters.join(", "), arguments.join(", "));
    format!(
        "define {convention} void @{name}({parameters}) convergent {limit} {{\n{lines}  call void @{body}({arguments})\n  ret void\n}}\n"
    )
}
