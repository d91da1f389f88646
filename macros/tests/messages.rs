//! What `cargo build` says about wrong rules. `TRYBUILD=overwrite` records the messages anew.

use std::{fs, path::Path};

/// trybuild builds every crate again, with the workspace's profile. Optimising these takes longer than these few rules do.
const UNOPTIMISED: &str =
    "[profile.dev.package]\ndownhaul-dsl.opt-level = 0\ndownhaul-prover.opt-level = 0\n";

#[test]
fn messages_point_at_the_mistake() {
    let settings = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("tests/trybuild/.cargo");
    fs::create_dir_all(&settings).unwrap();
    fs::write(settings.join("config.toml"), UNOPTIMISED).unwrap();
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
