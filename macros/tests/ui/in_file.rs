//! A mistake in a rule file gets its file, line, column and source line.

downhaul_macros::include_rules!("in_file.haul");
downhaul_macros::include_rules!("absent.haul");

fn main() {}
