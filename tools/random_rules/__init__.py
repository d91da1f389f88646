"""Random rule files, to show that what `downhaul check` accepts compiles in Rust and does what it says."""
