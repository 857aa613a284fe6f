//! Fills an image's tables of types, classes, methods and latent nodes. They list only what the values use, in the order
//! of first use, so that the bytes do not depend on how a tier or a compiler numbers things.

use foldhash::HashMap;

use super::image::{self, Image};
use crate::bytecode::{
    ClassId, Code, FieldId, Id, MethodId, MethodKind, Renamed, Role, StatefulKind, StatefulNode, Type, TypeId, WaitId,
};
use crate::schema::Schema;
use crate::world::Objects;

/// Maps a program's ids to the image's numbers, adding to the image whatever is asked for the first time.
pub struct NameTables<'w> {
    program: &'w Schema,
    objects: &'w Objects,
    pub image: Image<'static>,
    types: HashMap<TypeId, u32>,
    classes: Vec<Option<u32>>,
    methods: HashMap<MethodId, u64>,
    latents: HashMap<WaitId, u32>,
    parameters: HashMap<MethodId, u32>,
}

impl<'w> NameTables<'w> {
    pub fn new(program: &'w Schema, objects: &'w Objects) -> Self {
        Self {
            program,
            objects,
            image: Image { renames: renames(&program.code), ..Image::default() },
            types: HashMap::default(),
            classes: vec![None; program.code.classes.len()],
            methods: HashMap::default(),
            latents: HashMap::default(),
            parameters: HashMap::default(),
        }
    }

    #[inline]
    pub fn class(&mut self, class: ClassId) -> u32 {
        *self.classes[class.index()].get_or_insert_with(|| {
            let name = self.program.code.classes[class].name.clone();
            let made = self.objects.next_number(class);
            let is_actor = Some(self.program.layout.classes[class].is_actor);
            self.image.classes.push(image::Class { name, made, is_actor, fields: Vec::new(), stateful: Vec::new() });
            self.image.classes.len() as u32 - 1
        })
    }

    /// Lists the stateful nodes of a class's event graph, unless that has been done.
    pub fn stateful_nodes(&mut self, graph: ClassId) {
        let nodes = &self.program.code.classes[graph].stateful;
        if nodes.is_empty() {
            return;
        }
        let class = self.class(graph);
        let listed = &mut self.image.classes[class as usize].stateful;
        if listed.is_empty() {
            listed.extend(nodes.iter().map(saved_node));
        }
    }

    /// Describes a field, or returns `None` for one that a save leaves out or keeps in another form.
    pub fn field(&mut self, id: FieldId) -> Option<image::Field> {
        let field = &self.program.code.fields[id];
        let name = field.name.clone();
        match field.role {
            Role::Variable => {
                let is_unwritten = self.program.layout.set_flag(id).is_some();
                Some(image::Field::Variable { name, ty: self.ty(field.ty), is_unwritten })
            }
            Role::Dispatcher => Some(image::Field::Dispatcher { name }),
            Role::Frame => {
                Some(image::Field::Stored { class: self.class(field.class), path: name, ty: self.ty(field.ty) })
            }
            Role::Scratch | Role::Wait | Role::SetFlags => None,
        }
    }

    /// Adds a type and all its parts. Structs can nest through containers to any depth, so this uses a worklist.
    pub fn ty(&mut self, ty: TypeId) -> u32 {
        let mut pending = Vec::new();
        let number = self.reserve(ty, &mut pending);
        while let Some((ty, number)) = pending.pop() {
            let declared = &self.program.code.types[ty];
            let mut part = |ty| self.reserve(ty, &mut pending);
            let saved = match declared {
                Type::Bool => image::Type::Bool,
                Type::Byte => image::Type::Byte,
                Type::Int => image::Type::Int,
                Type::Int64 => image::Type::Int64,
                Type::Float => image::Type::Float,
                Type::String => image::Type::String,
                Type::Name => image::Type::Name,
                Type::Enum { name, variants } => image::Type::Enum { name: name.clone(), variants: variants.clone() },
                Type::Struct { name, members } => image::Type::Struct {
                    name: name.clone(),
                    members: members.iter().map(|member| (member.name.clone(), part(member.ty))).collect(),
                },
                Type::Handle { name } => image::Type::Handle { name: name.clone() },
                &Type::Array(item) => image::Type::Array(part(item)),
                &Type::Set(item) => image::Type::Set(part(item)),
                &Type::Map(key, value) => image::Type::Map(part(key), part(value)),
                Type::Object(_) => image::Type::Object,
                Type::Class(_) => image::Type::Class,
                Type::Delegate(_) => image::Type::Delegate,
            };
            self.image.types[number as usize] = saved;
        }
        number
    }

    /// Numbers a type. A new one gets a placeholder in the image, and goes on the worklist.
    fn reserve(&mut self, ty: TypeId, pending: &mut Vec<(TypeId, u32)>) -> u32 {
        *self.types.entry(self.program.code.types.erased(ty)).or_insert_with(|| {
            let number = self.image.types.len() as u32;
            self.image.types.push(image::Type::Bool);
            pending.push((ty, number));
            number
        })
    }

    /// Encodes a delegate's second slot, which names its method.
    pub fn method(&mut self, value: u64) -> u64 {
        let methods = &self.program.code.methods;
        let Some(id) = MethodId::of_value(value).filter(|&id| methods.get(id).is_some()) else { return 0 };
        if let Some(&number) = self.methods.get(&id) {
            return number;
        }
        let method = &methods[if let MethodKind::Adapter(adapted) = methods[id].kind { adapted } else { id }];
        let class = self.class(method.owner);
        let name = method.name.clone();
        self.image.methods.push(match method.kind {
            MethodKind::Resumes(_) => image::Method::WaitFor { class, path: name },
            _ => image::Method::Declared { class, name },
        });
        *self.methods.entry(id).or_insert(self.image.methods.len() as u64)
    }

    /// The index of a method's parameters, for a later call.
    pub fn parameters(&mut self, id: MethodId) -> u32 {
        if let Some(&number) = self.parameters.get(&id) {
            return number;
        }
        let params = self.program.code.methods[id].signature.params.iter();
        let params = params.map(|param| (param.name.clone(), self.ty(param.ty))).collect();
        self.image.parameters.push(params);
        *self.parameters.entry(id).or_insert(self.image.parameters.len() as u32 - 1)
    }

    pub fn latent(&mut self, id: WaitId) -> u32 {
        if let Some(&number) = self.latents.get(&id) {
            return number;
        }
        let code = &self.program.code;
        let wait = &code.waits[id];
        let field = &code.fields[wait.field];
        let outputs = code.host_results(id).iter();
        let latent = image::Latent {
            class: self.class(field.class),
            path: field.name.clone(),
            host_node: wait.node.map(|node| code.externs[node].name.clone()),
            outputs: outputs.map(|output| (output.name.clone(), self.ty(output.ty))).collect(),
        };
        self.image.latents.push(latent);
        *self.latents.entry(id).or_insert(self.image.latents.len() as u32 - 1)
    }
}

fn saved_node(node: &StatefulNode) -> image::StatefulNode {
    let kind = match &node.kind {
        StatefulKind::StandardMacro(name) => image::StatefulKind::StandardMacro(name.clone()),
        StatefulKind::Macro(name) => image::StatefulKind::Macro(name.clone()),
        StatefulKind::MultiGate { .. } => image::StatefulKind::MultiGate,
        StatefulKind::Machine { outline, .. } => image::StatefulKind::Machine { outline: outline.clone() },
    };
    image::StatefulNode { path: node.path.clone(), kind }
}

fn renames(code: &Code) -> Vec<image::Rename> {
    let mut renames: Vec<_> = code
        .renames
        .iter()
        .map(|rename| saved_rename(code, rename, scope_of(code, &rename.what), &rename.new))
        .collect();
    renames.sort();
    renames.dedup();
    renames
}

/// The present name of the method, or the path of the node, that has the renamed thing. It is empty if a class or a type does.
pub fn scope_of<'a>(code: &'a Code, what: &'a Renamed) -> &'a str {
    match what {
        Renamed::Node { within: path } | Renamed::Output { node: path } => path,
        &Renamed::Parameter(method) => &code.methods[method].name,
        _ => "",
    }
}

/// A rename as an image lists it, if it was made while its [scope](scope_of) and its new name were these.
pub fn saved_rename(code: &Code, rename: &crate::bytecode::Rename, scope: &str, new: &str) -> image::Rename {
    let class = code.classes[rename.class].name.clone();
    let (what, class, prefix) = match &rename.what {
        Renamed::Class | Renamed::Type(_) => (image::Renamed::Class, new.to_owned(), String::new()),
        Renamed::Field => (image::Renamed::Field, class, String::new()),
        Renamed::Method => (image::Renamed::Method, class, String::new()),
        Renamed::Node { .. } if scope.is_empty() => (image::Renamed::Node, class, String::new()),
        Renamed::Node { .. } => (image::Renamed::Node, class, format!("{scope}/")),
        Renamed::Output { .. } => (image::Renamed::Node, class, format!("{scope}.")),
        Renamed::Parameter(_) => (image::Renamed::Member, class, format!("{scope}.")),
        &Renamed::Member(ty) => (image::Renamed::Member, code.spell(ty), String::new()),
    };
    image::Rename { what, class, old: format!("{prefix}{}", rename.old), new: format!("{prefix}{new}") }
}
