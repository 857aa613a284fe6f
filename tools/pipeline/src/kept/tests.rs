//! How long the work is kept.

use bpvm_compiler::incremental::Work;
use bpvm_vm::catalog::Catalog;

use super::KEPT;
use crate::{Options, WatchedFiles, compile};

fn work() -> Vec<Work> {
    KEPT.with_borrow(|kept| kept.iter().map(|(_, recompiler)| recompiler.work()).collect())
}

#[test]
fn work_is_kept_from_one_watcher_to_the_next_and_no_longer() {
    let text = |said: &str| {
        let graph = |said| {
            format!(
                r#"(graph: {{"in": (node: "Entry", then: "say"), "say": (node: "PrintString", values: {{"InString": "{said}"}})}})"#
            )
        };
        [("a.ron", format!(r#"(version: 1, functions: {{"A": {}, "B": {}}})"#, graph("same"), graph(said)))]
    };
    let (before, after) = (text("before"), text("after"));
    let (catalog, options) = (Catalog::standard(), Options::default());
    compile::<()>("a.ron", &mut before.as_slice(), &catalog, &options).unwrap();
    assert_eq!(work(), []);

    let mut files = WatchedFiles::through(before.as_slice());
    compile::<()>("a.ron", &mut files, &catalog, &options).unwrap();
    files = WatchedFiles::through(after.as_slice());
    compile::<()>("a.ron", &mut files, &catalog, &options).unwrap();
    assert_eq!(work(), [Work { graphs_parsed: 1, graphs_checked: 1, functions_optimised: 1, ..Work::default() }]);
    drop(files);
    assert_eq!(work(), []);
}
