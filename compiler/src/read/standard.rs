//! The standard macros. Each is a file of `std/`, parsed when a program first places it.
//!
//! The ids of their waits and the names of their locals are keys in saved games, so they may never change.

use std::sync::OnceLock;

use super::decode::decode;
use super::syntax::Macro;
use crate::source::{FileId, Source, Sources};

pub struct StandardMacro {
    pub name: &'static str,
    pub category: &'static str,
    text: &'static str,
    parsed: OnceLock<Macro>,
}

macro_rules! standard {
    ($($category:literal: $($name:ident)*;)*) => {
        [$($(StandardMacro {
            name: stringify!($name),
            category: $category,
            text: include_str!(concat!("../../std/", stringify!($name), ".ron")),
            parsed: OnceLock::new(),
        },)*)*]
    };
}

pub static STANDARD_MACROS: [StandardMacro; 17] = standard! {
    "Flow": ForLoop ForLoopWithBreak ForEachLoop ForEachLoopWithBreak ReverseForEachLoop WhileLoop
        DoOnce DoN FlipFlop Gate IfValid;
    "Latent": DelayUntilNextTick WaitUntil ForLoopAsync ForEachLoopAsync WaitAll Timeline;
};

impl StandardMacro {
    /// The comment that its file opens with.
    pub fn help(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("// ")
    }
}

/// The sources that every program starts with: a macro's file has the id of its index.
pub fn sources() -> Sources {
    STANDARD_MACROS.iter().map(|each| Source::new(format!("std/{}.ron", each.name), each.text)).collect()
}

pub fn parse(index: usize) -> &'static Macro {
    let each = &STANDARD_MACROS[index];
    each.parsed.get_or_init(|| decode(FileId(index as u32), each.text).0.expect("a standard macro is valid RON"))
}
