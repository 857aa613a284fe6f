//! Builds a [`Reflection`] from the outline of a program's code.

use std::sync::Arc;

use foldhash::HashMap;

use super::defaults::Defaults;
use super::{
    ClassInfo, ClassKind, DispatcherInfo, EnumInfo, FunctionInfo, InputInfo, OutputInfo, Reflection, StructInfo, Type,
    VariableInfo, VariantInfo,
};
use crate::bytecode::{
    self, Callee, ClassId, Declared, Details, FieldId, FunctionId, FunctionKind, Origin, Param, Role, Table, TypeId,
};
use crate::engine::Linked;
use crate::marshal::Value;

pub fn reflect(program: &Linked) -> Reflection {
    Defaults::with(program, |defaults| {
        let types = HashMap::default();
        Gatherer { program, defaults, types, struct_types: Vec::new(), reflection: Reflection::default() }.gather()
    })
}

struct Gatherer<'g, 'p> {
    program: &'p Linked,
    defaults: &'g mut Defaults<'p>,
    /// The types that have been met so far.
    types: HashMap<TypeId, Type>,
    /// The type of each of the reflection's structs.
    struct_types: Vec<TypeId>,
    reflection: Reflection,
}

/// What the outline says of one class.
#[derive(Default)]
struct OwnDeclarations<'p> {
    origin: Option<Origin>,
    members: Vec<&'p Declared>,
}

impl<'p> Gatherer<'_, 'p> {
    fn gather(mut self) -> Reflection {
        let code = &self.program.code;
        let mut own: Table<ClassId, OwnDeclarations> = code.classes.ids().map(|_| OwnDeclarations::default()).collect();
        for declared in &code.outline {
            match *declared {
                Declared::Type { ty, origin, ref labels } => match code.types[ty] {
                    bytecode::Type::Object(class) => own[class].origin = Some(origin),
                    _ => self.declare_type(ty, origin, labels),
                },
                Declared::Field { field, .. } => own[code.fields[field].class].members.push(declared),
                Declared::Routine { class: Some(class), .. } => own[class].members.push(declared),
                Declared::Routine { class: None, callee, kind, defaults, ref help } => {
                    let function = self.function(None, callee, kind, defaults, help);
                    self.reflection.functions.push(function);
                }
            }
        }
        // A class that no name stands for is the compiler's own.
        let mut positions = HashMap::default();
        for (class, own) in own.iter() {
            let Some(origin) = own.origin else { continue };
            let parent = code.classes[class].parent.and_then(|parent| positions.get(&parent).copied());
            let info = self.class(class, origin, parent, &own.members);
            positions.insert(class, self.reflection.classes.len());
            self.reflection.classes.push(info);
        }
        // The fields of one struct may be the first to name another.
        let mut done = 0;
        while let Some(&ty) = self.struct_types.get(done) {
            self.reflection.structs[done].fields = self.struct_fields(ty);
            done += 1;
        }
        self.reflection
    }

    fn declare_type(&mut self, ty: TypeId, origin: Origin, labels: &[(u32, String)]) {
        match self.ty(ty) {
            Type::Struct { index, .. } => self.reflection.structs[index].origin = origin,
            Type::Enum { index, .. } => {
                let info = &mut self.reflection.enums[index];
                info.origin = origin;
                for (position, label) in labels {
                    if let Some(variant) = info.variants.get_mut(*position as usize) {
                        variant.label.clone_from(label);
                    }
                }
            }
            _ => {}
        }
    }

    /// `parent` is a position among the classes that have been described.
    fn class(&mut self, id: ClassId, origin: Origin, parent: Option<usize>, members: &[&Declared]) -> ClassInfo {
        let program = self.program;
        let class = &program.code.classes[id];
        let inherited = parent.filter(|_| !class.is_interface).map(|parent| &self.reflection.classes[parent]);
        let mut info = ClassInfo {
            class: program.class_handle(id),
            kind: self.class_kind(id),
            origin,
            parent: inherited.map(|parent| parent.class),
            interfaces: inherited.map(|parent| parent.interfaces.clone()).unwrap_or_default(),
            details: self.details(class.name.clone()),
            variables: inherited.map(|parent| parent.variables.clone()).unwrap_or_default(),
            functions: inherited.map(|parent| parent.functions.clone()).unwrap_or_default(),
            dispatchers: inherited.map(|parent| parent.dispatchers.clone()).unwrap_or_default(),
        };
        for interface in class.interfaces.iter().map(|&interface| program.class_handle(interface)) {
            if !info.interfaces.contains(&interface) {
                info.interfaces.push(interface);
            }
        }
        self.change_defaults(id, &mut info.variables);
        self.add_members(id, members, &mut info);
        info
    }

    fn class_kind(&self, class: ClassId) -> ClassKind {
        let layout = &self.program.layout.classes[class];
        if self.program.code.classes[class].is_interface {
            ClassKind::Interface
        } else if layout.is_actor {
            ClassKind::Actor
        } else if layout.has_lifecycle {
            ClassKind::Component
        } else {
            ClassKind::Object
        }
    }

    /// Gives inherited variables the defaults that this class writes.
    fn change_defaults(&mut self, class: ClassId, inherited: &mut [Arc<VariableInfo>]) {
        let code = &self.program.code;
        let written = code.classes[class].written_defaults.iter();
        let written: HashMap<&str, FieldId> =
            written.filter_map(|&field| Some((code.fields.get(field)?.name.as_str(), field))).collect();
        for variable in inherited {
            if let Some(&field) = written.get(variable.name.as_str()) {
                let default = self.defaults.of_variable(class, field);
                let VariableInfo { name, owner, ty, details, .. } = &**variable;
                let (name, ty, details) = (name.clone(), ty.clone(), details.clone());
                *variable = Arc::new(VariableInfo { name, owner: *owner, ty, default, details });
            }
        }
    }

    fn add_members(&mut self, class: ClassId, members: &[&Declared], info: &mut ClassInfo) {
        let program = self.program;
        let inherited = info.functions.clone();
        let overridable: HashMap<&str, usize> = inherited.iter().map(|each| each.name.as_str()).zip(0..).collect();
        for &member in members {
            match *member {
                Declared::Field { field, is_managed, ref params, defaults } => match program.code.fields[field].role {
                    Role::Variable => info.variables.push(self.variable(field, is_managed).into()),
                    Role::Dispatcher => info.dispatchers.push(self.dispatcher(field, params, defaults).into()),
                    _ => {}
                },
                // `Component` has the events of a lifecycle only in a program that makes components.
                Declared::Routine { callee: Callee::Method(method), .. }
                    if !program.layout.is_a(class, program.code.methods[method].owner) => {}
                Declared::Routine { callee, kind, defaults, ref help, .. } => {
                    let function = self.function(Some(class), callee, kind, defaults, help);
                    match overridable.get(function.name.as_str()) {
                        Some(&position) => info.functions[position] = function.into(),
                        None => info.functions.push(function.into()),
                    }
                }
                Declared::Type { .. } => {}
            }
        }
    }

    fn variable(&mut self, id: FieldId, is_managed: bool) -> VariableInfo {
        let field = &self.program.code.fields[id];
        let mut details = self.member_details(field.class, &field.name);
        details.is_read_only |= is_managed;
        VariableInfo {
            name: field.name.clone(),
            owner: Some(self.program.class_handle(field.class)),
            ty: self.ty(field.ty),
            default: self.defaults.of_variable(field.class, id),
            details,
        }
    }

    fn dispatcher(&mut self, id: FieldId, names: &[String], defaults: Option<FunctionId>) -> DispatcherInfo {
        let code = &self.program.code;
        let field = &code.fields[id];
        let types = code.types.delegate_of(field.ty).map_or(&[][..], |(_, params)| params);
        let param = |(name, &ty): (&String, &TypeId)| Param { name: name.clone(), ty, by_ref: false };
        let params: Vec<Param> = names.iter().zip(types).map(param).collect();
        DispatcherInfo {
            name: field.name.clone(),
            owner: self.program.class_handle(field.class),
            inputs: self.inputs(&params, defaults),
            details: self.member_details(field.class, &field.name),
        }
    }

    fn function(
        &mut self,
        class: Option<ClassId>,
        callee: Callee,
        kind: FunctionKind,
        defaults: Option<FunctionId>,
        help: &str,
    ) -> FunctionInfo {
        let program = self.program;
        let code = &program.code;
        let (name, owner, signature) = match callee {
            Callee::Function(id) => (&code.functions[id].name, None, &code.functions[id].signature),
            Callee::Method(id) => (&code.methods[id].name, Some(code.methods[id].owner), &code.methods[id].signature),
        };
        let own = class.and_then(|class| code.member_details(class, name));
        let mut details = match (own, owner) {
            (Some(own), _) => own.clone(),
            (None, Some(owner)) => self.member_details(owner, name),
            (None, None) => self.details(name.clone()),
        };
        details.help.push_str(help);
        let output = |pin: &Param| OutputInfo { name: pin.name.clone(), ty: self.ty(pin.ty) };
        let outputs = signature.outputs.iter().map(output).collect();
        let inputs = self.inputs(&signature.params, defaults);
        let owner = owner.map(|owner| program.class_handle(owner));
        FunctionInfo { name: name.clone(), owner, kind, inputs, outputs, details }
    }

    fn inputs(&mut self, params: &[Param], defaults: Option<FunctionId>) -> Vec<InputInfo> {
        let types: Vec<TypeId> = params.iter().map(|param| param.ty).collect();
        let defaults = self.defaults.of_inputs(&types, defaults);
        let input = |(param, default): (&Param, Option<Value>)| InputInfo {
            name: param.name.clone(),
            ty: self.ty(param.ty),
            default,
            is_ref: param.by_ref,
        };
        params.iter().zip(defaults).map(input).collect()
    }

    fn struct_fields(&mut self, ty: TypeId) -> Vec<VariableInfo> {
        let bytecode::Type::Struct { name, members } = &self.program.code.types[ty] else { return Vec::new() };
        let values = if let Some(Value::Struct(values)) = self.defaults.of_type(ty) { values } else { Vec::new() };
        let mut defaults = values.into_iter().map(|(_, value)| value);
        let field = |member: &bytecode::Member| VariableInfo {
            name: member.name.clone(),
            owner: None,
            ty: self.ty(member.ty),
            default: defaults.next(),
            details: self.details(format!("{name}.{}", member.name)),
        };
        members.iter().map(field).collect()
    }

    /// Describes a type. A struct or enum joins the reflection when it is first met, and a struct gets its fields later.
    fn ty(&mut self, id: TypeId) -> Type {
        if let Some(known) = self.types.get(&id) {
            return known.clone();
        }
        let program = self.program;
        let origin = Origin::Standard;
        let ty = match &program.code.types[id] {
            bytecode::Type::Bool => Type::Bool,
            bytecode::Type::Byte => Type::Byte,
            bytecode::Type::Int => Type::Int,
            bytecode::Type::Int64 => Type::Int64,
            bytecode::Type::Float => Type::Float,
            bytecode::Type::String => Type::String,
            bytecode::Type::Name => Type::Name,
            bytecode::Type::Enum { name, variants } => {
                let variant = |name: &String| VariantInfo { name: name.clone(), label: name.clone() };
                let variants = variants.iter().map(variant).collect();
                let details = self.details(name.clone());
                self.reflection.enums.push(EnumInfo { name: name.clone(), origin, variants, details });
                Type::Enum { name: name.as_str().into(), index: self.reflection.enums.len() - 1 }
            }
            bytecode::Type::Struct { name, .. } => {
                let details = self.details(name.clone());
                self.reflection.structs.push(StructInfo { name: name.clone(), origin, fields: Vec::new(), details });
                self.struct_types.push(id);
                Type::Struct { name: name.as_str().into(), index: self.struct_types.len() - 1 }
            }
            bytecode::Type::Handle { name } => Type::Handle(name.as_str().into()),
            &bytecode::Type::Array(item) => Type::Array(self.ty(item).into()),
            &bytecode::Type::Set(item) => Type::Set(self.ty(item).into()),
            &bytecode::Type::Map(key, value) => Type::Map(self.ty(key).into(), self.ty(value).into()),
            &bytecode::Type::Object(class) => Type::Object(program.class_handle(class)),
            &bytecode::Type::Class(class) => Type::Class(program.class_handle(class)),
            bytecode::Type::Delegate(params) => Type::Delegate(params.iter().map(|&param| self.ty(param)).collect()),
        };
        self.types.insert(id, ty.clone());
        ty
    }

    fn member_details(&self, class: ClassId, member: &str) -> Details {
        // A standard member has its class in its name already.
        let class = &self.program.code.classes[class].name;
        self.details(if member.contains('.') { member.to_owned() } else { format!("{class}.{member}") })
    }

    /// The details of the declaration with this full name, which are empty if its file gives none.
    fn details(&self, name: String) -> Details {
        self.program.code.details_of(&name).cloned().unwrap_or(Details { name, ..Details::default() })
    }
}
