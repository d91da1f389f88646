//! The `downhaul` command, with one more pass.

downhaul::include_rules!("rules.haul");

fn main() -> std::process::ExitCode {
    downhaul::Tool::new().pass(&cheap_relu::PASS).main()
}
