//! AMD's HIP runtime, which is loaded when it is first needed.

use super::{WITHOUT_A_GPU, argument_pointers, description, written_text};
use crate::{Result, failure, ffi::c_string, gpu::Device};
use libloading::Library;
use std::{
    ffi::{c_char, c_int, c_void},
    path::PathBuf,
    ptr::null_mut,
};

const LIBRARIES: [&str; 4] = ["libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"];

type Handle = *mut c_void;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case, reason = "they are HIP's names")]
        struct Functions {
            $($name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl Functions {
            fn of(library: &'static Library) -> Option<Self> {
                // SAFETY: these are the types that hip_runtime_api.h gives them, and the library stays loaded.
                unsafe { Some(Self { $($name: *library.get(stringify!($name)).ok()?,)* }) }
            }
        }
    };
}

functions! {
    hipInit(u32) -> c_int;
    hipGetErrorString(c_int) -> *const c_char;
    hipSetDevice(c_int) -> c_int;
    hipDeviceGetName(*mut u8, c_int, c_int) -> c_int;
    hipDeviceSynchronize() -> c_int;
    hipModuleLoadData(*mut Handle, *const u8) -> c_int;
    hipModuleUnload(Handle) -> c_int;
    hipModuleGetFunction(*mut Handle, Handle, *const c_char) -> c_int;
    hipModuleLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut Handle, *mut Handle) -> c_int;
    hipMalloc(*mut u64, usize) -> c_int;
    hipFree(u64) -> c_int;
    hipMemcpyHtoD(u64, *const u8, usize) -> c_int;
    hipMemcpyDtoH(*mut u8, u64, usize) -> c_int;
}

/// Calls the runtime. An error names the function.
macro_rules! call {
    ($functions:expr, $function:ident($($argument:expr),*)) => {{
        // SAFETY: each pointer is to as many bytes as the call is told, and handles and device addresses are checked
        // by the runtime.
        let status = unsafe { ($functions.$function)($($argument),*) };
        $functions.checked(stringify!($function), status)
    }};
}

impl Functions {
    fn checked(&self, function: &str, status: c_int) -> std::result::Result<(), String> {
        match status {
            0 => Ok(()),
            _ => Err(format!(
                "{function} failed with HIP error {status}: {}",
                description(live!((self.hipGetErrorString)(status)))
            )),
        }
    }
}

/// The first AMD GPU.
pub(crate) struct Hip {
    functions: Functions,
    name: String,
    module: Handle,
    /// The runtime may read the code again when it first launches a kernel.
    hsaco: Vec<u8>,
}

impl Hip {
    /// Looks for the runtime in these folders, and then wherever the system's loader does.
    pub(crate) fn open(folders: &[PathBuf]) -> std::result::Result<Self, String> {
        let in_folders = folders.iter().flat_map(|folder| LIBRARIES.map(|name| folder.join(name)));
        // SAFETY: loading the runtime runs only its own initialisers.
        let library = in_folders
            .chain(LIBRARIES.map(PathBuf::from))
            .find_map(|path| unsafe { Library::new(&path) }.ok());
        // The runtime starts threads of its own, so it must never be unloaded.
        let functions = library.and_then(|library| Functions::of(Box::leak(Box::new(library)))).ok_or_else(|| {
            format!("cannot load libamdhip64.so; install ROCm, or name its folder with --rocm-path or ROCM_PATH ({WITHOUT_A_GPU})")
        })?;
        (call!(functions, hipInit(0)).and_then(|()| call!(functions, hipSetDevice(0))))
            .map_err(|error| format!("no AMD GPU can be used: {error} ({WITHOUT_A_GPU})"))?;
        let mut name = [0; 256];
        call!(functions, hipDeviceGetName(name.as_mut_ptr(), name.len() as c_int, 0))?;
        Ok(Self { functions, name: written_text(&name), module: null_mut(), hsaco: Vec::new() })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn load(mut self, hsaco: Vec<u8>) -> Result<Self> {
        self.hsaco = hsaco;
        call!(self.functions, hipModuleLoadData(&mut self.module, self.hsaco.as_ptr())).map_err(|error| {
            failure(format!("the {} refuses the code: {error}; does --chip name its chip?", self.name))
        })?;
        Ok(self)
    }
}

impl Device for Hip {
    fn allocate(&mut self, bytes: usize) -> Result<u64> {
        let mut buffer = 0;
        call!(self.functions, hipMalloc(&mut buffer, bytes.max(1)))
            .map_err(|error| failure(format!("for {bytes} bytes, {error}")))?;
        Ok(buffer)
    }

    fn free(&mut self, buffer: u64) {
        // This fails only after another error, which has been reported.
        call!(self.functions, hipFree(buffer)).ok();
    }

    fn upload(&mut self, buffer: u64, bytes: &[u8]) -> Result<()> {
        call!(self.functions, hipMemcpyHtoD(buffer, bytes.as_ptr(), bytes.len())).map_err(failure)
    }

    fn download(&mut self, buffer: u64, bytes: &mut [u8]) -> Result<()> {
        call!(self.functions, hipMemcpyDtoH(bytes.as_mut_ptr(), buffer, bytes.len())).map_err(failure)
    }

    fn launch(&mut self, kernel: &str, grid: [u32; 3], block: [u32; 3], arguments: &[u64]) -> Result<()> {
        let (mut function, mut pointers) = (null_mut(), argument_pointers(arguments));
        let ([gx, gy, gz], [bx, by, bz], pointers) = (grid, block, pointers.as_mut_ptr());
        call!(self.functions, hipModuleGetFunction(&mut function, self.module, c_string(kernel).as_ptr()))
            .and_then(|()| {
                call!(
                    self.functions,
                    hipModuleLaunchKernel(
                        function,
                        gx,
                        gy,
                        gz,
                        bx,
                        by,
                        bz,
                        0,
                        null_mut(),
                        pointers,
                        null_mut()
                    )
                )
            })
            .map_err(|error| failure(format!("for kernel `{kernel}`, {error}")))
    }

    fn wait(&mut self) -> Result<()> {
        call!(self.functions, hipDeviceSynchronize()).map_err(failure)
    }
}

impl Drop for Hip {
    fn drop(&mut self) {
        if !self.module.is_null() {
            // Nothing can be done about a failure to let go.
            call!(self.functions, hipModuleUnload(self.module)).ok();
        }
    }
}
