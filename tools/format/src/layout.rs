//! Says which groups have a line for each entry. That depends only on what a group is, never on its width, so an edit of one node
//! or declaration changes one line.

/// How a group is laid out, and so what is known of the groups in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// It is on one line, with all that it holds: a node, a signature, a row.
    Inline,
    /// A record with a line for each field, such as a file, a blueprint or a function.
    Fields,
    /// A line for each entry, which is laid out like this.
    Lines(&'static Layout),
}

use Layout::{Fields, Inline, Lines};

impl Layout {
    /// The layout of the value of one of its entries.
    pub fn of_entry(self, key: &str) -> Self {
        match self {
            Inline => Inline,
            Lines(&inner) => inner,
            Fields => Self::of_field(key),
        }
    }

    fn of_field(name: &str) -> Self {
        match name {
            "externs" => Fields,
            "blueprints" | "classes" | "curves" | "functions" | "levels" | "machines" | "macros" | "states"
            | "tables" => Lines(&Fields),
            "enums" | "interfaces" | "structs" => Lines(&Lines(&Inline)),
            "actors" | "components" | "constants" | "defaults" | "details" | "dispatchers" | "events" | "exports"
            | "gameplay_tags" | "graph" | "handles" | "imports" | "keys" | "locals" | "methods" | "nodes"
            | "properties" | "rows" | "standard" | "transitions" | "variables" => Lines(&Inline),
            _ => Inline,
        }
    }
}
