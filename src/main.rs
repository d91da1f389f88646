//! The `downhaul` command.

// Replaces malloc, and so serves MLIR and LLVM too, which allocate each op on its own.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    downhaul::Tool::new().main()
}
