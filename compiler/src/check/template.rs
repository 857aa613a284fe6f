//! What each kind of node does and which pins it has, once the names in it have been found.

use std::rc::Rc;

use bpvm_vm::bytecode::{COMPLETED, ClassId, FieldId, MethodId, TypeId};

use super::graph::{Action, Callee, Creation, Dispatch, Operand, Source, Start};
use crate::declare::builtin::Computation;
use crate::declare::signature::{Form, Pin, PinRole, Signature};
use crate::declare::symbols::{Callable, RoutineId, Symbols, by_value};
use crate::declare::types::UNKNOWN;
use crate::model::syntax::{HostNode, Text};
use crate::names::loosely_equal;

/// A node before its wires and links are looked at.
#[derive(Clone)]
pub struct Template {
    pub action: Action,
    pub signature: Rc<Signature>,
    /// The outputs that stand for an operand, such as that of a `Get`, each with its index.
    pub aliases: Vec<(usize, Operand)>,
}

/// The pin of `Spawn` that places the new actor.
pub const SPAWN_TRANSFORM: &str = "SpawnTransform";

const NO_PINS: [&str; 0] = [];

impl Template {
    pub fn new(action: Action, signature: impl Into<Rc<Signature>>) -> Self {
        Template { action, signature: signature.into(), aliases: Vec::new() }
    }

    pub fn simple(action: Action, pure: bool, inputs: Vec<Pin>, outputs: Vec<Pin>) -> Self {
        Template::new(action, Signature::simple(pure, vec![Form::new(inputs, outputs)]))
    }

    /// What placing it adds to the [size of a program](crate::diagnostics::Problems::spend), whatever the widths of its pins.
    pub fn size(&self) -> usize {
        let own = match &self.action {
            Action::Format(pieces) => pieces.len(),
            // Each argument becomes a call.
            Action::Text { arguments, .. } => 2 * arguments.len(),
            // No other node shares its pins.
            Action::Compute(Computation::Build(_)) => 2 * self.signature.inputs.len(),
            Action::CreateEvent { exceptions, .. } => exceptions.len(),
            _ => 0,
        };
        2 + own + self.signature.size()
    }

    /// A node with no pins.
    pub fn nothing() -> Self {
        Template::simple(Action::Nothing, true, Vec::new(), Vec::new())
    }

    pub fn event(symbols: &mut Symbols, id: RoutineId) -> Self {
        let mut outputs = by_value(&symbols.routines[id].inputs);
        let mut aliases = Vec::new();
        // A hidden event has no method for a delegate to name.
        if symbols.routines[id].method.is_some() {
            let delegate = Operand::new(delegate_type(symbols, id), Source::Delegate(symbols.delegate_method(id)));
            outputs.push(Pin::new("Delegate", delegate.ty));
            aliases.push((outputs.len() - 1, delegate));
        }
        let signature = Signature::new(&[], ["Then"], vec![Form::new(Vec::new(), outputs)]);
        Template { aliases, ..Template::new(Action::Event(id), signature) }
    }

    /// `Entry` or `Inputs`, whose outputs are the graph's inputs themselves.
    pub fn start<'n>(
        action: Action,
        exec: impl Iterator<Item = &'n str>,
        pins: Vec<Pin>,
        source: fn(usize) -> Source,
    ) -> Self {
        let aliases =
            pins.iter().enumerate().map(|(index, pin)| (index, Operand::new(pin.ty, source(index)))).collect();
        Template { aliases, ..Template::new(action, Signature::new(&[], exec, vec![Form::new(Vec::new(), pins)])) }
    }

    /// `Return` or `Outputs`.
    pub fn end(action: Action, exec: &[&str], pins: &[Pin]) -> Self {
        Template::new(action, Signature::new(exec, NO_PINS, vec![Form::new(by_value(pins), Vec::new())]))
    }

    pub fn get(place: Operand) -> Self {
        let template = Template::simple(Action::Nothing, true, Vec::new(), vec![Pin::new("Value", place.ty)]);
        Template { aliases: vec![(0, place)], ..template }
    }

    pub fn set(place: Operand) -> Self {
        let pins = vec![Pin::new("Value", place.ty)];
        Template { aliases: vec![(0, place)], ..Template::simple(Action::Set, false, pins.clone(), pins) }
    }

    /// `Get Enemy.V`, or `Set Enemy.V` if `write` is set.
    pub fn member(symbols: &mut Symbols, class: ClassId, field: FieldId, write: bool) -> Self {
        let value = Pin::new("Value", symbols.fields[field].pin.ty);
        let target = target(symbols, class, false);
        if write {
            Template::simple(Action::SetMember(field), false, vec![value.clone(), target], vec![value])
        } else {
            Template::simple(Action::GetMember(field), true, vec![target], vec![value])
        }
    }

    /// A call of an event or function, with a `Target` if `class` is given.
    pub fn call(symbols: &mut Symbols, id: RoutineId, class: Option<ClassId>, pure: bool) -> Self {
        let routine = &symbols.routines[id];
        let mut inputs = routine.inputs.clone();
        let outputs = routine.outputs.clone();
        if let Some(node) = symbols.host_node(id) {
            // Several targets could not agree on an exit, or share one wait.
            let several = !node.pure && !node.latent && node.exits.is_empty();
            if let Some(class) = class {
                inputs.push(target(symbols, class, several));
            }
            return Template::new(
                Action::Host { node: id, latent: node.latent },
                host_signature(node, Form::new(inputs, outputs)),
            );
        }
        let is_message = class.is_some_and(|class| symbols.types.code.classes[class].is_interface);
        let callee = match routine.method {
            Some(method) if is_message => Callee::Message(method),
            Some(method) => Callee::Method(method),
            None => routine.function.map_or(Callee::Nothing, Callee::Function),
        };
        if let Some(class) = class {
            inputs.push(target(symbols, if is_message { ClassId::OBJECT } else { class }, !pure));
        }
        Template::simple(Action::Call(callee), pure, inputs, outputs)
    }

    /// `CallLater`, with a `Target` if `class` is given.
    pub fn call_later(symbols: &mut Symbols, id: RoutineId, method: MethodId, class: Option<ClassId>) -> Self {
        let mut inputs = by_value(&symbols.routines[id].inputs);
        let is_taken = inputs.iter().any(|pin| loosely_equal(&pin.name, "Delay"));
        let delay = Pin::new(if is_taken { "CallDelay" } else { "Delay" }, TypeId::FLOAT);
        inputs.push(Pin { default: Some(Text::supplied("0.2")), ..delay });
        let is_message = class.is_some_and(|class| symbols.types.code.classes[class].is_interface);
        if let Some(class) = class {
            inputs.push(target(symbols, if is_message { ClassId::OBJECT } else { class }, false));
        }
        let outputs = vec![Pin::new("ReturnValue", TypeId::TIMER_HANDLE)];
        Template::simple(Action::CallLater { method, is_message }, false, inputs, outputs)
    }

    /// A standard function or macro, which is a member of `class` if that is given.
    pub fn standard(symbols: &mut Symbols, callable: Callable, class: Option<ClassId>) -> Self {
        match callable {
            Callable::Routine(id) => Template::call(symbols, id, class, symbols.routines[id].pure),
            Callable::Macro(id) => {
                Template::new(Action::Macro { id, body: None }, symbols.macros[id].signature.clone())
            }
            Callable::Library(_) => unreachable!("a standard member is not in the library"),
        }
    }

    pub fn make(symbols: &Symbols, ty: TypeId) -> Self {
        // Where a field with a default is left out, its value is taken from the struct's default.
        let input = |field: &Pin| match field.default {
            Some(_) => Pin::new(field.name.clone(), field.ty).with_role(PinRole::Optional),
            None => field.clone(),
        };
        let declared = &symbols.structs[&ty];
        let signature = declared.make.get_or_init(|| {
            let form = Form::new(declared.fields.iter().map(input).collect(), vec![Pin::new("ReturnValue", ty)]);
            Signature::simple(true, vec![form]).into()
        });
        Template::new(Action::Make, signature.clone())
    }

    /// `Break` of a struct.
    pub fn split(symbols: &Symbols, ty: TypeId) -> Self {
        Template::simple(Action::Break, true, vec![Pin::new("Value", ty)], symbols.structs[&ty].fields.clone())
    }

    pub fn copy(ty: TypeId) -> Self {
        let pins = vec![Pin::new("Value", ty)];
        Template::simple(Action::Copy, true, pins.clone(), pins)
    }

    pub fn cast(symbols: &mut Symbols, class: ClassId) -> Self {
        let form =
            Form::new(vec![Pin::new("Object", TypeId::OBJECT)], vec![Pin::new("Result", symbols.types.object(class))]);
        Template::new(Action::Cast(class), Signature::new(&["In"], ["Then", "CastFailed"], vec![form]))
    }

    /// `Spawn`, `Construct` or `AddComponent`, with an optional input for each of `fields`.
    pub fn create(
        symbols: &mut Symbols,
        class: ClassId,
        fields: Vec<FieldId>,
        transform: Option<[FieldId; 3]>,
        start: Start,
    ) -> Self {
        let mut inputs = vec![Pin::new("Class", symbols.types.class(class))];
        inputs.extend(
            fields.iter().map(|&field| &symbols.fields[field].pin).map(|pin| Pin::new(pin.name.clone(), pin.ty)),
        );
        inputs.extend(transform.map(|_| Pin::new(SPAWN_TRANSFORM, TypeId::TRANSFORM)));
        let mut inputs: Vec<_> = inputs.into_iter().map(|pin| pin.with_role(PinRole::Optional)).collect();
        if let Start::Adopted(_) = start {
            inputs.push(target(symbols, ClassId::ACTOR, false));
        }
        let outputs = vec![Pin::new("ReturnValue", symbols.types.object(class))];
        Template::simple(Action::Create { class, fields, how: Creation { transform, start } }, false, inputs, outputs)
    }

    pub fn dispatcher(symbols: &mut Symbols, dispatch: Dispatch, field: FieldId, class: Option<ClassId>) -> Self {
        let params = symbols.fields[field].params.clone().unwrap_or_default();
        let delegate = symbols.types.code.types.delegate_of(symbols.fields[field].pin.ty).map_or(UNKNOWN, |(ty, _)| ty);
        let (mut inputs, outputs) = match dispatch {
            Dispatch::Bind | Dispatch::Unbind => (vec![Pin::new("Event", delegate)], Vec::new()),
            Dispatch::UnbindAll => (Vec::new(), Vec::new()),
            Dispatch::Call => (params, Vec::new()),
            Dispatch::WaitFor => (Vec::new(), params),
        };
        if let Some(class) = class {
            inputs.push(target(symbols, class, dispatch != Dispatch::WaitFor));
        }
        let forms = vec![Form::new(inputs, outputs)];
        let signature = match dispatch {
            Dispatch::WaitFor => Signature::new(&["In", "Cancel"], ["Completed"], forms),
            _ => Signature::simple(false, forms),
        };
        Template::new(Action::Dispatcher(dispatch, field), signature)
    }

    pub fn create_event(symbols: &mut Symbols, id: RoutineId, class: Option<ClassId>) -> Self {
        let inputs = class.map(|class| target(symbols, class, false)).into_iter().collect();
        let outputs = vec![Pin::new("Delegate", delegate_type(symbols, id))];
        let implementations =
            symbols.routines[id].method.and_then(|method| symbols.implementations.get(&method)).cloned();
        let implementations =
            implementations.into_iter().flatten().map(|(class, body)| (class, symbols.delegate_method(body)));
        let exceptions = implementations.collect();
        Template::simple(Action::CreateEvent { method: symbols.delegate_method(id), exceptions }, true, inputs, outputs)
    }
}

fn host_signature(node: &HostNode, form: Form) -> Signature {
    let mut exits: Vec<&str> = node.exits.iter().map(|exit| &**exit).collect();
    if !node.latent {
        return if exits.is_empty() {
            Signature::simple(node.pure, vec![form])
        } else {
            Signature::new(&["In"], exits, vec![form])
        };
    }
    if exits.is_empty() {
        exits.push(COMPLETED);
    }
    exits.extend(node.target_lost.as_deref());
    Signature::new(if node.cancellable { &["In", "Cancel"] } else { &["In"] }, exits, vec![form])
}

/// A `Target` pin, which also takes an array of objects if `several` is set.
fn target(symbols: &mut Symbols, class: ClassId, several: bool) -> Pin {
    Pin::new("Target", symbols.types.object(class)).with_role(if several { PinRole::Targets } else { PinRole::Target })
}

fn delegate_type(symbols: &mut Symbols, id: RoutineId) -> TypeId {
    let params: Vec<_> = symbols.routines[id].inputs.iter().map(|pin| pin.ty).collect();
    symbols.types.event_delegate(params)
}
