//! A mistake in a rule file gets its file, line, column and source line.

downhaul::include_rules!("in_file.haul");
downhaul::include_rules!("absent.haul");

fn main() {}
