//! Counts how far inputs get. A fuzzer whose inputs are all refused at the door finds nothing, and would not say so.

use std::cell::RefCell;
use std::collections::BTreeMap;

thread_local! {
    static COUNTS: RefCell<BTreeMap<&'static str, u64>> = RefCell::default();
}

/// Counts an input, and now and then prints all counts among libFuzzer's own lines.
pub fn begin() {
    COUNTS.with_borrow(|counts| {
        if counts.get("inputs").is_some_and(|inputs| inputs % 1000 == 0) {
            eprintln!("depth: {counts:?}");
        }
    });
    reach("inputs");
}

pub fn reach(stage: &'static str) {
    COUNTS.with_borrow_mut(|counts| *counts.entry(stage).or_default() += 1);
}
