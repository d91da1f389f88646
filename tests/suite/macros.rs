//! What `cargo build` says about wrong rules. `TRYBUILD=overwrite` records the messages anew.

#[test]
fn messages_point_at_the_mistake() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
