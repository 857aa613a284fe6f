//! The standard macros. Each is a file of `std/`, parsed when a program first places it.
//!
//! The ids of their waits and the names of their locals are keys in saved games, so they may never change.

use std::sync::OnceLock;

use super::decode::decode;
use super::syntax::Macro;
use crate::diagnostics::{FileId, SourceFile, Sources};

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

pub static STANDARD_MACROS: [StandardMacro; 25] = standard! {
    "Flow": ForLoop ForLoopWithBreak ForEachLoop ForEachLoopWithBreak ReverseForEachLoop WhileLoop
        MapForEach SetForEach ForEachEnumValue DoOnce DoN FlipFlop Gate IfValid;
    "Random": ArrayShuffleFromStream;
    "Sorting and heaps": ArraySortBy ArraySortWith;
    "Latent": DelayUntilNextTick WaitUntil ForLoopAsync ForEachLoopAsync WaitAll Timeline;
    "Tables": GetDataTableRow GetDataTableRowNames;
};

/// A file of [standard members](super::members), which is named after its heading in the node reference.
pub struct MemberSource {
    pub category: &'static str,
    pub(super) text: &'static str,
}

macro_rules! member_files {
    ($($name:ident)*) => {
        [$(MemberSource {
            category: stringify!($name),
            text: include_str!(concat!("../../std/actors/", stringify!($name), ".ron")),
        },)*]
    };
}

pub static MEMBER_FILES: [MemberSource; 6] = member_files!(Actors Transforms Attachment Finding Components Levels);

/// How many of a program's sources are standard ones. They come first.
pub const STANDARD_FILES: usize = STANDARD_MACROS.len() + MEMBER_FILES.len();

impl StandardMacro {
    /// The comment that its file opens with.
    pub fn help(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("// ")
    }
}

/// The sources that every program starts with: a macro's file has the id of its index, and the members' files follow.
pub fn sources() -> Sources {
    let macros = STANDARD_MACROS.iter().map(|each| SourceFile::new(format!("std/{}.ron", each.name), each.text));
    let members =
        MEMBER_FILES.iter().map(|each| SourceFile::new(format!("std/actors/{}.ron", each.category), each.text));
    macros.chain(members).collect()
}

pub fn parse(index: usize) -> &'static Macro {
    let each = &STANDARD_MACROS[index];
    each.parsed
        .get_or_init(|| decode(FileId(index as u32), each.text, &mut 0).value.expect("a standard macro is valid RON"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_that_saves_hold_do_not_change() {
        let describe = |(index, each): (usize, &StandardMacro)| {
            let Macro { locals, graph, .. } = parse(index);
            let waits =
                graph.iter().filter(|node| node.value.node.as_ref().is_some_and(|kind| kind.ends_with("Delay")));
            let names: Vec<&str> = locals.iter().chain(waits.map(|node| &node.key)).map(|name| &**name).collect();
            format!("{}({})\n", each.name, names.join(", "))
        };
        insta::assert_snapshot!(STANDARD_MACROS.iter().enumerate().map(describe).collect::<String>(), @r"
        ForLoop(Index: Int)
        ForLoopWithBreak(Index: Int, Broken: Bool)
        ForEachLoop(Index: Int, NextIndex: Int)
        ForEachLoopWithBreak(Index: Int, NextIndex: Int, Broken: Bool)
        ReverseForEachLoop(Index: Int, NextIndex: Int)
        WhileLoop()
        MapForEach(Entries: Map<Wildcard, Other>)
        SetForEach()
        ForEachEnumValue(Current: Wildcard, Broken: Bool)
        DoOnce(Started: Bool, Closed: Bool)
        DoN(Counter: Int)
        FlipFlop(IsA: Bool)
        Gate(Started: Bool, Closed: Bool)
        IfValid()
        ArrayShuffleFromStream(Index: Int, Last: Int)
        ArraySortBy(Items: Array<Wildcard>, Keys: Array<Other>, Element: Wildcard, Running: Bool)
        ArraySortWith(Items: Array<Wildcard>, Merged: Array<Wildcard>, A: Wildcard, B: Wildcard, IsBefore: Bool, Running: Bool, Width: Int, Left: Int, Middle: Int, Right: Int, End: Int)
        DelayUntilNextTick(wait)
        WaitUntil(Waiting: Bool, wait)
        ForLoopAsync(Index: Int, Running: Bool)
        ForEachLoopAsync(Index: Int, NextIndex: Int, Running: Bool)
        WaitAll(Arrived: Int)
        Timeline(Position: Float, Playing: Bool, Reversed: Bool, wait)
        GetDataTableRow(Key: Name, Row: Wildcard)
        GetDataTableRowNames()
        ");
    }
}
