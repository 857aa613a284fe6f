//! Checks the graphs of the standard functions that a program uses, and has the nodes that only they may place.

use bpvm_vm::bytecode::{ClassId, TypeId};

use super::builder::Builder;
use super::graph::{Action, Graph, GraphKind};
use super::scope::{GraphContext, Scope};
use super::template::Template;
use crate::declare::builtin::{Flow, SpawnStage};
use crate::declare::signature::{Pin, PinRole};
use crate::declare::symbols::{Home, RoutineId, RoutineKind, Symbols};
use crate::diagnostics::Problems;

/// The body of a standard function. It has its class's Self, but sees only standard names.
pub fn function(symbols: &mut Symbols, problems: &mut Problems, id: RoutineId) -> Option<Graph> {
    let routine = symbols.routines[id].clone();
    let RoutineKind::Standard(syntax) = routine.kind else { return None };
    let name = symbols.full_name(routine.home, &routine.name);
    let graph = Graph { is_written: false, ..Graph::new(&name, routine.span, GraphKind::Function(routine.function?)) };
    let context = GraphContext::Function { inputs: routine.inputs.clone(), outputs: routine.outputs.clone() };
    let scope = Scope { home: Home::Library, ..Scope::new(symbols, routine.home, context) };
    let builder = Builder::new(symbols, problems, scope, graph);
    Some(builder.function_body(&routine, &syntax.locals, &syntax.graph))
}

/// A node that does what no graph could spell out.
pub fn intrinsic(symbols: &mut Symbols, name: &str) -> Option<Template> {
    let (flow, class, mut inputs) = match name {
        "DestroySelf" => (Flow::DestroyActor, ClassId::COMPONENT, Vec::new()),
        "SetOwnTickEnabled" => (Flow::SetTickEnabled, ClassId::COMPONENT, vec![Pin::new("Enabled", TypeId::BOOL)]),
        "ConstructActor" => (Flow::Spawning(SpawnStage::Construct), ClassId::ACTOR, Vec::new()),
        "BeginActor" => (Flow::Spawning(SpawnStage::Begin), ClassId::ACTOR, Vec::new()),
        "FinishSpawn" => (Flow::Spawning(SpawnStage::Finish), ClassId::ACTOR, Vec::new()),
        _ => return None,
    };
    inputs.push(Pin::new("Target", symbols.types.object(class)).with_role(PinRole::Target));
    Some(Template::simple(Action::Flow(flow), false, inputs, Vec::new()))
}
