//! Where the vendors' libraries and tools are.

use crate::{Result, failure};
use downhaul_driver::TargetKind;
use std::{env, path::PathBuf};

pub(super) struct Library {
    /// How the names of its functions start.
    pub prefix: &'static str,
    pub bitcode: File,
    /// The program that makes a loadable binary.
    pub tool: File,
}

/// A file that lies at `path` in a vendor's installation.
pub(super) struct File {
    path: &'static str,
    /// The variable that names the installation.
    variable: &'static str,
    /// Its folder among those that `scripts/setup` fills.
    own_folder: &'static str,
    system_folders: &'static [&'static str],
}

impl Library {
    pub(super) fn of(kind: TargetKind) -> Self {
        let cuda = |path| File {
            path,
            variable: "CUDA_HOME",
            own_folder: "cuda",
            system_folders: &["/usr/local/cuda"],
        };
        let rocm =
            |path, system_folders| File { path, variable: "ROCM_PATH", own_folder: "rocm", system_folders };
        match kind {
            TargetKind::Nvvm => Self {
                prefix: "__nv_",
                bitcode: cuda("nvvm/libdevice/libdevice.10.bc"),
                tool: cuda("bin/ptxas"),
            },
            _ => Self {
                prefix: "__ocml_",
                bitcode: rocm("amdgcn/bitcode/ocml.bc", &["/opt/rocm", "/usr/lib/x86_64-linux-gnu"]),
                tool: rocm("bin/ld.lld", &[env!("DOWNHAUL_LLVM_PREFIX"), "/opt/rocm/llvm", "/usr"]),
            },
        }
    }
}

impl File {
    pub(super) fn find(&self) -> Result<PathBuf> {
        let data = env::var_os("XDG_DATA_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let own = data
            .or_else(|| Some(env::home_dir()?.join(".local/share")))
            .map(|data| data.join("downhaul").join(self.own_folder));
        let named = env::var_os(self.variable).map(PathBuf::from);
        let folders: Vec<_> =
            named.into_iter().chain(own).chain(self.system_folders.iter().map(PathBuf::from)).collect();
        let found = folders.iter().map(|folder| folder.join(self.path)).find(|path| path.is_file());
        found.and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
            let folders: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
            failure(format!(
                "cannot find {} in {}; run scripts/setup, or set {}",
                self.path,
                folders.join(", "),
                self.variable
            ))
        })
    }
}
