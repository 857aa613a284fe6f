//! Expands the macros of one graph, and works out which pure nodes each wire needs.
//!
//! Nothing is copied. An [`Expansion`] is a tree of *instances*, one for the graph and one for each placing of a macro,
//! which point at checked graphs. A *unit* is anything that is evaluated on behalf of an impure node: a pure node, or a
//! data pin of a macro. Of two units that are ready, the language runs the one with the lower number first.

mod expansion;
mod schedule;

pub use self::expansion::{At, Expansion, InstanceId, Unit, UnitId};
