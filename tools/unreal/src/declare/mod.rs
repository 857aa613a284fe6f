//! What the imported program declares. Types and the blueprints' own members are found before any graph is translated,
//! while externs, and the variables that a paste only uses, are added as nodes ask for them.

mod actors;
mod classes;
mod constants;
mod externs;
mod game_constants;
mod members;
mod program;
mod routine;
mod schema;
mod scopes;
mod standard_enums;
mod tables;
mod timelines;

pub use self::classes::Classes;
pub use self::program::{Body, Handler, Program, key};
pub use self::routine::{Param, Params, Routine, RoutineKind, Storage, Variable, keyed, params};
pub use self::schema::{Field, Schema, part_name, struct_pins, variant_key};
pub use self::standard_enums::is_renumbered;
pub use self::timelines::{COMMANDS, TimelineCall, timeline_member};
use crate::report::Notes;
use crate::standard::StandardNodes;
use crate::t3d::Asset;

/// Declares the types and members of `assets`. No function, event or macro gets the name of a standard node that is
/// `needed`.
pub fn declare<'a>(
    assets: &[Asset],
    classes: &'a Classes,
    standard: &StandardNodes,
    needed: &[String],
    notes: &mut Notes,
) -> Program<'a> {
    let mut program = Program::new(assets, classes, standard, needed);
    program.declare_members(assets, notes);
    program.declare_tables(assets, notes);
    program
}
