//! Resolves the names in an image against a program, which may have been edited since. Never looks at a value.
//!
//! "Saved" means as the image has it, and "present" means as the program has it.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::image::{self, Image};
use super::migration::RenamedTypes;
use super::renames::Renames;
use crate::bytecode::{
    ClassId, Code, FieldId, MethodId, MethodKind, Rename, Renamed, Role, StatefulKind, TypeId, WaitId,
};
use crate::schema::Schema;

pub struct Resolver<'a> {
    program: &'a Schema,
    image: &'a Image<'a>,
    /// The present class of each saved one.
    classes: Vec<Option<ClassId>>,
    /// New names, by class, kind and old name. A member's rename is here only if the image has not had it applied.
    renames: HashMap<(ClassId, Renamed, &'a str), &'a str>,
    history: Renames<'a>,
    /// The renames of nodes that the image has had applied: the class, the old path and the new one, as it spells them.
    applied: HashSet<[&'a str; 3]>,
    /// The present nodes to which a rename moves a saved wait. A wait that was saved under that very path must give way.
    taken: HashSet<(ClassId, String)>,
    /// The graph and saved path of each stateful node whose id now belongs to another kind of node.
    replaced: HashSet<(u32, &'a str)>,
    /// The program's members, by declaring class and name. So are `methods` and `wait_fors`.
    fields: HashMap<(ClassId, Role, &'a str), FieldId>,
    methods: HashMap<(ClassId, &'a str), MethodId>,
    wait_fors: HashMap<(ClassId, &'a str), MethodId>,
    adapters: HashMap<MethodId, MethodId>,
    waits: HashMap<FieldId, WaitId>,
}

/// The present field that a saved one maps to.
pub struct FieldMapping {
    pub field: FieldId,
    /// A renamed field takes priority over a saved field that already had the new name.
    pub was_renamed: bool,
}

impl<'a> Resolver<'a> {
    pub fn new(program: &'a Schema, image: &'a Image<'a>) -> Self {
        let code = &program.code;
        let history = Renames::new(code, image);
        let of_classes = history.pending().filter(|rename| rename.what == Renamed::Class);
        let of_classes = of_classes.map(|rename| (&*rename.old, &*rename.new)).collect();
        let is_of_node = |rename: &&Rename| matches!(rename.what, Renamed::Node { .. } | Renamed::Output { .. });
        let of_members = history.pending().filter(|rename| !is_of_node(rename));
        let renames = of_members.chain(code.renames.iter().filter(is_of_node));
        let renames = renames.map(|rename| ((rename.class, rename.what.clone(), &*rename.old), &*rename.new)).collect();
        let applied = image.renames.iter().filter(|rename| rename.what == image::Renamed::Node);

        let mut this = Self {
            program,
            image,
            classes: classes(code, image, &of_classes),
            renames,
            history,
            fields: code.fields.iter().map(|(id, field)| ((field.class, field.role, &*field.name), id)).collect(),
            applied: applied.map(|rename| [&*rename.class, &*rename.old, &*rename.new]).collect(),
            taken: HashSet::default(),
            replaced: HashSet::default(),
            methods: HashMap::default(),
            wait_fors: HashMap::default(),
            adapters: HashMap::default(),
            waits: code.waits.iter().map(|(id, wait)| (wait.field, id)).collect(),
        };
        for (id, method) in code.methods.iter() {
            match method.kind {
                MethodKind::Declared => this.methods.insert((method.owner, &method.name), id),
                MethodKind::Resumes(_) => this.wait_fors.insert((method.owner, &method.name), id),
                MethodKind::Adapter(adapted) => this.adapters.insert(adapted, id),
                MethodKind::Launch => None,
            };
        }
        let moved = |latent: &image::Latent| {
            this.node(this.class(latent.class)?, latent.class, &latent.path).filter(|(_, path)| *path != latent.path)
        };
        this.taken = image.latents.iter().filter_map(moved).collect();
        this.replaced = this.replaced_nodes();
        this
    }

    fn replaced_nodes(&self) -> HashSet<(u32, &'a str)> {
        let code = &self.program.code;
        let macros: HashSet<&str> = code.macros.iter().map(String::as_str).collect();
        let mut kinds = HashMap::default();
        for (id, class) in code.classes.iter() {
            kinds.extend(class.stateful.iter().map(|node| ((id, &*node.path), &node.kind)));
        }
        let mut replaced = HashSet::default();
        for (graph, class) in (0..).zip(&self.image.classes) {
            for saved in &class.stateful {
                let node = self.class(graph).and_then(|class| self.node(class, graph, &saved.path));
                let present = node.and_then(|(class, path)| kinds.get(&(class, &*path)).copied());
                if !is_same_kind(&saved.kind, present, &macros) {
                    replaced.insert((graph, &*saved.path));
                }
            }
        }
        replaced
    }

    /// Whether a saved path leads through a node that is of another kind now.
    pub fn is_replaced(&self, graph: u32, path: &str) -> bool {
        let mut ends = path.match_indices(['/', '.']).take(MAX_DEPTH + 1);
        !self.replaced.is_empty() && ends.any(|(end, _)| self.replaced.contains(&(graph, &path[..end])))
    }

    /// The field for a stored output or local, by its present path.
    pub fn stored(&self, graph: ClassId, path: &str) -> Option<FieldId> {
        self.fields.get(&(graph, Role::Frame, path)).copied()
    }

    /// The wait of a delay, by its present path.
    pub fn delay(&self, graph: ClassId, path: &str) -> Option<WaitId> {
        let wait = *self.waits.get(self.fields.get(&(graph, Role::Wait, path))?)?;
        self.program.code.waits[wait].node.is_none().then_some(wait)
    }

    /// The types, fields, variants and states that have been renamed since the image was made.
    pub fn renamed_types(&self) -> RenamedTypes<'a> {
        let code = &self.program.code;
        let mut machines = HashMap::default();
        for (id, class) in code.classes.iter() {
            for node in &class.stateful {
                if let StatefulKind::Machine { states, .. } = node.kind {
                    machines.insert((id, &*node.path), states);
                }
            }
        }
        let mut renamed = RenamedTypes::default();
        for rename in self.history.pending() {
            let whole = match &rename.what {
                Renamed::Node { within } => machines.get(&(rename.class, &**within)).copied(),
                &Renamed::Member(ty) => Some(ty),
                _ => None,
            };
            renamed.parts.extend(whole.map(|ty| ((ty, &*rename.old), &*rename.new)));
            if let Renamed::Type(ty) = rename.what {
                renamed.types.insert((ty, &rename.old));
            }
        }
        renamed
    }

    /// The present name of a saved parameter of a method.
    pub fn parameter<'n>(&'n self, class: ClassId, method: MethodId, old: &'n str) -> &'n str {
        let code = &self.program.code;
        self.member(code.ancestry(class).chain([code.methods[method].owner]), Renamed::Parameter(method), old)
    }

    #[inline]
    pub fn class(&self, saved: u32) -> Option<ClassId> {
        self.classes[saved as usize]
    }

    /// Maps a saved field to the one that an instance of `class` has now, if there is one.
    pub fn field(&self, class: ClassId, saved: &image::Field) -> Option<FieldMapping> {
        let (role, old) = match saved {
            image::Field::Variable { name, .. } => (Role::Variable, name),
            image::Field::Dispatcher { name } => (Role::Dispatcher, name),
            image::Field::Stored { class: graph, path: old, .. } => {
                let (present, path) = self.node(class, *graph, old)?;
                let field = self.stored(present, &path).filter(|_| !self.is_replaced(*graph, old))?;
                return Some(FieldMapping { field, was_renamed: path != *old });
            }
        };
        let ancestry = || self.program.code.ancestry(class);
        let name = self.member(ancestry(), Renamed::Field, old);
        let field = *ancestry().find_map(|class| self.fields.get(&(class, role, name)))?;
        Some(FieldMapping { field, was_renamed: name != old })
    }

    /// Applies renames to the saved path of a node. Returns the present event graph and path, unless `class` does not inherit
    /// that graph.
    pub fn node(&self, class: ClassId, graph: u32, old: &str) -> Option<(ClassId, String)> {
        let saved = &*self.image.classes[graph as usize].name;
        let graph = self.class(graph).filter(|&graph| self.program.layout.descends(class, graph))?;
        if self.renames.is_empty() {
            return Some((graph, old.to_owned()));
        }
        let mut path = String::new();
        let mut start = 0;
        for (depth, segment) in old.split('/').enumerate() {
            let (id, pin) = segment.split_at(segment.find(['.', '#']).unwrap_or(segment.len()));
            if depth > MAX_DEPTH {
                return None;
            }
            let rename = |what: Renamed, part: Range<usize>| {
                let name = &old[part.clone()];
                let is_applied =
                    |new: &str| self.applied.contains(&[saved, &old[..part.end], &[&old[..part.start], new].concat()]);
                let new = self.renames.get(&(graph, what.clone(), name)).copied();
                new.filter(|new| !self.history.names_of(graph, &what, new).any(is_applied)).unwrap_or(name)
            };
            let id = rename(Renamed::Node { within: path.clone() }, start..start + id.len());
            path.extend([if depth == 0 { "" } else { "/" }, id]);
            let end = start + segment.len();
            match pin.strip_prefix('.') {
                Some(pin) => path.extend([".", rename(Renamed::Output { node: path.clone() }, end - pin.len()..end)]),
                None => path += pin,
            }
            start += segment.len() + 1;
        }
        Some((graph, path))
    }

    /// Finds where an instance of `class` goes on waiting: at the same node, if that is still a delay or the same host node.
    /// The error says why the wait must be dropped.
    pub fn latent(&self, class: ClassId, saved: &image::Latent) -> Result<WaitId, &'static str> {
        let code = &self.program.code;
        let node = self.node(class, saved.class, &saved.path);
        let node = node.filter(|node| node.1 != saved.path || !self.taken.contains(node));
        let field = node.and_then(|(graph, path)| self.fields.get(&(graph, Role::Wait, &*path)).copied());
        let wait = *field.and_then(|field| self.waits.get(&field)).ok_or("the node is gone")?;
        let is_alike = code.waits[wait].node.map(|node| &code.externs[node].name) == saved.host_node.as_ref();
        if is_alike && !self.is_replaced(saved.class, &saved.path) {
            Ok(wait)
        } else {
            Err("the node is of another kind now")
        }
    }

    /// The method that a delegate names, if there is still one that takes these parameters. `class` is that of its object,
    /// unless that is dead. Only a binding, of the `dispatcher` that it awaits, can name a `WaitFor`.
    pub fn method(
        &self,
        saved: &image::Method,
        class: Option<ClassId>,
        params: &[TypeId],
        dispatcher: Option<FieldId>,
    ) -> Option<MethodId> {
        let methods = &self.program.code.methods;
        let id = match saved {
            image::Method::Declared { class: owner, name } => {
                let declared = self.event(*owner, name, class)?;
                self.adapters.get(&declared).copied().unwrap_or(declared)
            }
            image::Method::WaitFor { class: graph, path } if self.is_replaced(*graph, path) => return None,
            image::Method::WaitFor { class: graph, path } => {
                let (graph, path) = self.node(class?, *graph, path)?;
                let awaits = MethodKind::Resumes(dispatcher?);
                self.wait_fors.get(&(graph, &*path)).copied().filter(|&id| methods[id].kind == awaits)?
            }
        };
        let signature = &methods[id].signature;
        let given = signature.params.iter().map(|param| (param.ty, param.by_ref));
        (signature.outputs.is_empty() && given.eq(params.iter().map(|&ty| (ty, false)))).then_some(id)
    }

    /// The event or function that the saved class `owner` declared, whatever its pins are now. `class` is that of its object.
    pub fn event(&self, owner: u32, name: &str, class: Option<ClassId>) -> Option<MethodId> {
        let methods = &self.program.code.methods;
        let is_had = |&id: &MethodId| class.is_none_or(|class| self.program.layout.is_a(class, methods[id].owner));
        let declared = self.class(owner).and_then(|owner| self.declared(owner, name)).filter(is_had);
        declared.or_else(|| self.declared(class?, name))
    }

    /// An event or function of a class, its ancestors or their interfaces.
    fn declared(&self, class: ClassId, old: &str) -> Option<MethodId> {
        let code = &self.program.code;
        let with_interfaces = |class| std::iter::once(class).chain(code.classes[class].interfaces.iter().copied());
        let owners = || code.ancestry(class).flat_map(with_interfaces);
        let name = self.member(owners(), Renamed::Method, old);
        owners().find_map(|owner| self.methods.get(&(owner, name)).copied())
    }

    /// The present name of a member of one of these classes.
    fn member<'n>(&'n self, mut owners: impl Iterator<Item = ClassId>, kind: Renamed, old: &'n str) -> &'n str {
        owners.find_map(|owner| self.renames.get(&(owner, kind.clone(), old)).copied()).unwrap_or(old)
    }

    /// Spells a node of a saved event graph for [`Change::place`](crate::Change::place).
    pub fn place_of_node(&self, graph: u32, path: &str) -> String {
        format!("{}.graph/{path}", self.image.classes[graph as usize].name)
    }
}

/// No node of a program is nested deeper than this in macros, so a longer path can match nothing.
const MAX_DEPTH: usize = 512;

/// Whether a saved node's state still means the same. `present` is `None` for a node that is gone, or is not stateful.
/// `macros` are those that the program declares.
fn is_same_kind(saved: &image::StatefulKind, present: Option<&StatefulKind>, macros: &HashSet<&str>) -> bool {
    use image::StatefulKind as Saved;
    match (saved, present) {
        (Saved::MultiGate, Some(StatefulKind::MultiGate { .. })) => true,
        (Saved::Machine { .. }, Some(StatefulKind::Machine { .. })) => true,
        (Saved::StandardMacro(old), Some(StatefulKind::StandardMacro(new))) => old == new,
        // A macro has no `was`, so one is taken to have been renamed if its old name is gone.
        (Saved::Macro(old), Some(StatefulKind::Macro(new))) => old == new || !macros.contains(&**old),
        (Saved::Macro(_), None) => true,
        _ => false,
    }
}

/// The present class of each saved one. A class that was renamed takes its new name from any that had it.
fn classes(code: &Code, image: &Image, renames: &HashMap<&str, &str>) -> Vec<Option<ClassId>> {
    // A blueprint hides a host's class of its name, and comes after it.
    let named: HashMap<&str, ClassId> = code.classes.iter().map(|(id, class)| (&*class.name, id)).collect();
    let names = || image.classes.iter().map(|class| &*class.name);
    let taken: HashSet<&str> = names().filter_map(|old| renames.get(old).copied()).collect();
    let present = |old| match renames.get(old) {
        Some(&new) => Some(new),
        None if taken.contains(old) => None,
        None => Some(old),
    };
    names().map(|old| named.get(present(old)?).copied()).collect()
}
