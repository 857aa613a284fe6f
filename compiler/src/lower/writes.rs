//! Finds the variables that no graph writes, and gives each a flag that says whether it has been set on an instance.
//!
//! When a save is loaded, only such a variable takes a default that has changed since. The search works on nodes,
//! before any optimisation, so every tier has the same answer. Passing a variable to a `ref` or array parameter writes
//! it only if some body that the call may reach writes that parameter.

use bpvm_vm::bytecode::{
    self, ClassId, Code, Field, FieldId, FunctionId, Kind, MethodId, MethodKind, Role, Slot, Type, TypeId, Unwritten,
};
use foldhash::{HashMap, HashSet};

use super::value::{LazyValue, ValueKind};
use crate::check::graph::{Action, Callee, Graph, GraphKind, Node};
use crate::declare::signature::PinRole;
use crate::ir;

/// Something that may be written. A parameter is numbered among those that are passed by reference.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum WriteTarget {
    Variable(FieldId),
    /// The register through which a function reaches one of its parameters.
    Alias(FunctionId, Slot),
    FunctionParam(FunctionId, usize),
    MethodParam(MethodId, usize),
}

#[derive(Default)]
pub struct Writes {
    written: HashSet<WriteTarget>,
    /// For each target, the other targets that a write to it also writes.
    implied: HashMap<WriteTarget, Vec<WriteTarget>>,
    /// The variables that each class gives a default.
    defaults: Vec<(ClassId, FieldId)>,
    /// The function that carries out the command line's `--set`.
    pub setter: Option<FunctionId>,
}

impl Writes {
    /// Notes what a node writes. `root` is the graph that it is expanded into.
    pub fn note(&mut self, code: &Code, root: &Graph, node: &Node, inputs: &[LazyValue]) {
        let by_ref = node.pins().iter().zip(inputs).filter(|(pin, _)| pin.by_ref());
        let by_ref = by_ref.map(|(_, input)| target(root, input));
        match node.action {
            Action::Set if !root.is_written => self.note_generated_set(code, root, &inputs[1]),
            Action::Set => self.written.extend(target(root, &inputs[1])),
            Action::SetMember(field) => _ = self.written.insert(WriteTarget::Variable(field)),
            Action::Call(callee) => {
                // The call itself may add a key, whatever its callee does.
                let refs = node.pins().iter().zip(inputs).filter(|(pin, _)| pin.role == PinRole::Ref);
                let entries = refs.map(|(_, input)| input).filter(|input| is_in_entry(code, input));
                self.written.extend(entries.filter_map(|input| target(root, input)));
                for (index, argument) in by_ref.enumerate() {
                    let param = match callee {
                        Callee::Nothing => return,
                        Callee::Function(function) => WriteTarget::FunctionParam(function, index),
                        Callee::Method(method) | Callee::Message(method) => WriteTarget::MethodParam(method, index),
                    };
                    self.implied.entry(param).or_default().extend(argument);
                }
            }
            _ => self.written.extend(by_ref.flatten()),
        }
    }

    /// A `Set` for a default or for `--set` does not make the variable a written one. Any other that no author wrote does.
    fn note_generated_set(&mut self, code: &Code, root: &Graph, place: &LazyValue) {
        let (GraphKind::Function(function), Some(WriteTarget::Variable(field))) = (root.kind, target(root, place))
        else {
            return;
        };
        let is_of_launch = |class: ClassId| {
            let is_it = |&(method, body): &(MethodId, FunctionId)| {
                body == function && code.methods[method].kind == MethodKind::Launch
            };
            code.classes[class].methods.iter().any(is_it)
        };
        match code.functions[function].class {
            Some(class) if code.classes[class].setup.contains(&function) => self.defaults.push((class, field)),
            Some(class) if is_of_launch(class) => self.setter = Some(function),
            _ => _ = self.written.insert(WriteTarget::Variable(field)),
        }
    }

    /// Lists the unwritten variables and the written defaults in the code, and adds the fields for the flags.
    pub fn finish(mut self, code: &mut Code, graphs: &[ir::LoweredGraph]) {
        self.link_parameters(code, graphs);
        self.note_unseen_code(code);
        self.propagate();
        for &(class, field) in &self.defaults {
            code.classes[class].written_defaults.push(field);
        }
        // The latest flag that each class has handed out.
        let mut latest: HashMap<ClassId, Unwritten> = HashMap::default();
        for variable in code.fields.ids() {
            let Field { class, ty, role, .. } = code.fields[variable];
            let is_written = self.written.contains(&WriteTarget::Variable(variable));
            if role != Role::Variable || is_written || code.types.width(ty) == 0 {
                continue;
            }
            let unwritten = match latest.get(&class) {
                Some(&Unwritten { flags, bit, .. }) if bit + 1 < u64::BITS => {
                    Unwritten { variable, flags, bit: bit + 1 }
                }
                _ => {
                    let flags = Field { class, name: "@Set".to_owned(), ty: TypeId::INT64, role: Role::SetFlags };
                    Unwritten { variable, flags: code.fields.push(flags), bit: 0 }
                }
            };
            latest.insert(class, unwritten);
            code.unwritten.push(unwritten);
        }
    }

    /// A write through an alias writes its function's parameter, and so that of each method which has that body.
    fn link_parameters(&mut self, code: &Code, graphs: &[ir::LoweredGraph]) {
        for graph in graphs {
            for &ir::EntryPoint { function, ref params, .. } in &graph.entries {
                let aliases = params.iter().filter(|&&slot| matches!(graph.registers[slot], Kind::Ref(_)));
                for (index, &slot) in aliases.enumerate() {
                    self.imply(WriteTarget::Alias(function, slot), WriteTarget::FunctionParam(function, index));
                }
            }
        }
        for &(method, function) in code.classes.items().iter().flat_map(|class| &class.methods) {
            let params = &code.methods[method].signature.params;
            for index in 0..params.iter().filter(|param| param.by_ref).count() {
                self.imply(WriteTarget::FunctionParam(function, index), WriteTarget::MethodParam(method, index));
            }
        }
    }

    /// Code across a gate may write any parameter, and a mod keeps no flags for its game's variables.
    fn note_unseen_code(&mut self, code: &Code) {
        let is_unseen = |target: &&WriteTarget| match **target {
            WriteTarget::FunctionParam(function, _) => code.is_open(bytecode::Callee::Function(function)),
            WriteTarget::MethodParam(method, _) => code.is_open(bytecode::Callee::Method(method)),
            WriteTarget::Variable(_) | WriteTarget::Alias(..) => false,
        };
        self.written.extend(self.implied.keys().filter(is_unseen));
        if let Some(imports) = &code.modding.imports {
            let imported = code.fields.iter().filter(|(_, field)| imports.classes.contains(&field.class));
            self.written.extend(imported.map(|(id, _)| WriteTarget::Variable(id)));
        }
    }

    fn imply(&mut self, cause: WriteTarget, effect: WriteTarget) {
        self.implied.entry(cause).or_default().push(effect);
    }

    fn propagate(&mut self) {
        let mut pending: Vec<WriteTarget> = self.written.iter().copied().collect();
        while let Some(cause) = pending.pop() {
            let effects = self.implied.remove(&cause).unwrap_or_default();
            for effect in effects {
                if self.written.insert(effect) {
                    pending.push(effect);
                }
            }
        }
    }
}

/// The variable or parameter that a place is, or is a part of.
fn target(root: &Graph, place: &LazyValue) -> Option<WriteTarget> {
    match (&*place.kind, root.kind) {
        (ValueKind::Field(whole, _) | ValueKind::Element(whole, _), _) => target(root, whole),
        (&ValueKind::Variable(field) | &ValueKind::Member(_, field), _) => Some(WriteTarget::Variable(field)),
        (&ValueKind::Alias(slot), GraphKind::Function(function)) => Some(WriteTarget::Alias(function, slot)),
        _ => None,
    }
}

/// Whether a place is a map's value, or a part of one.
fn is_in_entry(code: &Code, place: &LazyValue) -> bool {
    let (ValueKind::Field(whole, _) | ValueKind::Element(whole, _)) = &*place.kind else { return false };
    matches!(code.types[whole.ty], Type::Map(..)) || is_in_entry(code, whole)
}
