//! The `downhaul` command.

fn main() -> std::process::ExitCode {
    downhaul::main()
}
