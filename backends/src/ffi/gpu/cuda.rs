//! NVIDIA's driver, which is loaded when it is first needed.

use super::{WITHOUT_A_GPU, argument_pointers, description, written_text};
use crate::{Result, failure, ffi::c_string, gpu::Device};
use cudarc::driver::sys::*;
use std::ptr::{null, null_mut};

/// cudarc panics if it has to call a function that the library lacks.
const FUNCTIONS: [&str; 16] = [
    "cuInit",
    "cuGetErrorString",
    "cuDeviceGet",
    "cuDeviceGetName",
    "cuDevicePrimaryCtxRetain",
    "cuDevicePrimaryCtxRelease_v2",
    "cuCtxSetCurrent",
    "cuCtxSynchronize",
    "cuModuleLoadData",
    "cuModuleUnload",
    "cuModuleGetFunction",
    "cuLaunchKernel",
    "cuMemAlloc_v2",
    "cuMemFree_v2",
    "cuMemcpyHtoD_v2",
    "cuMemcpyDtoH_v2",
];

/// Calls the driver. An error names the function.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {{
        // SAFETY: the library has the function, each pointer is to as many bytes as the call is told, and handles
        // and device addresses are checked by the driver.
        checked(stringify!($function), unsafe { $function($($argument),*) })
    }};
}

fn checked(function: &str, status: CUresult) -> std::result::Result<(), String> {
    if status == CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    let mut text = null();
    live!(cuGetErrorString(status, &mut text));
    Err(format!("{function} failed with CUDA error {}: {}", status as u32, description(text)))
}

/// The first NVIDIA GPU. Its context is current on the thread that opened it, which the pointer keeps it to.
pub(crate) struct Cuda {
    device: CUdevice,
    name: String,
    module: CUmodule,
}

impl Cuda {
    pub(crate) fn open() -> std::result::Result<Self, String> {
        // SAFETY: loading the driver runs only its own initialisers, and the symbols are not called here.
        let is_complete = unsafe {
            is_culib_present() && FUNCTIONS.iter().all(|&name| culib().get::<*const ()>(name).is_ok())
        };
        if !is_complete {
            return Err(format!(
                "cannot load libcuda.so; install NVIDIA's driver for CUDA 11 or later ({WITHOUT_A_GPU})"
            ));
        }
        let (mut device, mut name, mut context) = (0, [0_u8; 256], null_mut());
        (call!(cuInit(0)).and_then(|()| call!(cuDeviceGet(&mut device, 0))))
            .map_err(|error| format!("no NVIDIA GPU can be used: {error} ({WITHOUT_A_GPU})"))?;
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device))?;
        call!(cuDevicePrimaryCtxRetain(&mut context, device))?;
        let cuda = Self { device, name: written_text(&name), module: null_mut() };
        call!(cuCtxSetCurrent(context)).map(|()| cuda)
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn load(mut self, mut ptx: Vec<u8>) -> Result<Self> {
        ptx.push(0);
        call!(cuModuleLoadData(&mut self.module, ptx.as_ptr().cast())).map_err(|error| {
            failure(format!("the {} refuses the code: {error}; is it older than --chip says?", self.name))
        })?;
        Ok(self)
    }
}

impl Device for Cuda {
    fn allocate(&mut self, bytes: usize) -> Result<u64> {
        let mut buffer = 0;
        call!(cuMemAlloc_v2(&mut buffer, bytes.max(1)))
            .map_err(|error| failure(format!("for {bytes} bytes, {error}")))?;
        Ok(buffer)
    }

    fn free(&mut self, buffer: u64) {
        // This fails only after another error, which has been reported.
        call!(cuMemFree_v2(buffer)).ok();
    }

    fn upload(&mut self, buffer: u64, bytes: &[u8]) -> Result<()> {
        call!(cuMemcpyHtoD_v2(buffer, bytes.as_ptr().cast(), bytes.len())).map_err(failure)
    }

    fn download(&mut self, buffer: u64, bytes: &mut [u8]) -> Result<()> {
        call!(cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), buffer, bytes.len())).map_err(failure)
    }

    fn launch(&mut self, kernel: &str, grid: [u32; 3], block: [u32; 3], arguments: &[u64]) -> Result<()> {
        let (mut function, mut pointers) = (null_mut(), argument_pointers(arguments));
        let ([gx, gy, gz], [bx, by, bz]) = (grid, block);
        call!(cuModuleGetFunction(&mut function, self.module, c_string(kernel).as_ptr()))
            .and_then(|()| {
                call!(cuLaunchKernel(
                    function,
                    gx,
                    gy,
                    gz,
                    bx,
                    by,
                    bz,
                    0,
                    null_mut(),
                    pointers.as_mut_ptr(),
                    null_mut()
                ))
            })
            .map_err(|error| failure(format!("for kernel `{kernel}`, {error}")))
    }

    fn wait(&mut self) -> Result<()> {
        call!(cuCtxSynchronize()).map_err(failure)
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // Nothing can be done about a failure to let go.
        if !self.module.is_null() {
            call!(cuModuleUnload(self.module)).ok();
        }
        call!(cuDevicePrimaryCtxRelease_v2(self.device)).ok();
    }
}
