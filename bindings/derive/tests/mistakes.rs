//! What rustc says of a wrong type or signature. To write the `.stderr` files anew, run this with `TRYBUILD=overwrite`.
//!
//! They hold none of rustc's lists of implementations, because each implementation is marked `do_not_recommend`.

#[test]
fn each_mistake_is_named_where_it_is_written() {
    trybuild::TestCases::new().compile_fail("tests/mistakes/*.rs");
}
