//! What a game offers to mods, what a mod takes from its game, and which parts of linked code belong to which mod.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::code::{Code, MethodKind};
use super::ids::{ClassId, FieldId, FunctionId, Id, MethodId, Table, TypeId};
use super::operand::Callee;
use super::types::{Type, Types};

ids! {
    /// A mod that is linked into a program.
    ModId;
}

/// The tables of a [`Code`] that have to do with mods. All are empty in a program that neither has `exports` nor is a mod.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Modding {
    pub exports: Option<Exports>,
    /// Only a mod that is not linked into its game yet has these.
    pub imports: Option<Imports>,
    /// Only the linker fills this and `owners`, so no pack can hold them.
    #[serde(skip)]
    pub mods: Table<ModId, LinkedMod>,
    /// The mod on whose account each function runs.
    #[serde(skip)]
    pub owners: Table<FunctionId, Option<ModId>>,
}

/// All of a game that a mod may name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Exports {
    /// The declarations, as the graph file that mods are compiled against.
    pub text: String,
    /// The structs and enums, and the structs that hold constants.
    pub types: BTreeSet<TypeId>,
    pub classes: BTreeMap<ClassId, Right>,
    pub fields: BTreeMap<FieldId, Right>,
    pub methods: BTreeMap<MethodId, Right>,
    /// The methods for which a mod's class may have a body. The game's calls of any other may have been bound or inlined.
    pub overridable: BTreeSet<MethodId>,
    /// The functions of no class.
    pub functions: BTreeSet<FunctionId>,
    pub hooks: Vec<Hooks>,
}

/// What a mod may do with an export. Each right includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Right {
    /// Name a class, or read a variable.
    Read,
    /// Call a method, or write a variable, of its own objects.
    Own,
    /// Do so on any object, and make instances and children of a class.
    Full,
}

/// What the game runs along with an event of a class, and so must run along with a mod's override of it too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hooks {
    pub class: ClassId,
    pub method: MethodId,
    pub before: Vec<FunctionId>,
    /// The event without its hooks, which is what `Parent` calls.
    pub body: Option<FunctionId>,
    pub after: Vec<FunctionId>,
}

/// The parts of a mod's code that only stand for the game's. The members of an imported class are imported too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Imports {
    /// The mod's name.
    pub name: String,
    /// The actor that is spawned when the mod is loaded.
    pub main: Option<ClassId>,
    pub types: BTreeSet<TypeId>,
    pub classes: BTreeSet<ClassId>,
    pub functions: BTreeSet<FunctionId>,
    /// The methods that stand for a `Call` of one of the game's dispatchers, whose bindings a mod may not read.
    pub broadcasts: BTreeMap<MethodId, FieldId>,
}

/// A mod's place in the code of its game.
#[derive(Clone, Debug)]
pub struct LinkedMod {
    pub name: String,
    pub limits: ModLimits,
    pub classes: Range<ClassId>,
    pub methods: Range<MethodId>,
    /// The game's variables and dispatchers in which its code may put strings or containers.
    pub filled: BTreeSet<FieldId>,
    /// Those that it fills only in its own objects.
    pub filled_on_own: BTreeSet<FieldId>,
    /// The bytes of its constant strings.
    pub text_bytes: usize,
}

/// What one mod may use. A mod that passes a limit is stopped.
///
/// ```
/// let mut limits = bpvm_vm::ModLimits::default();
/// limits.max_objects = 100;
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModLimits {
    /// The most steps in one frame, or in one call from the host between frames; 0 is no limit. It is 100,000 by default.
    pub max_frame_steps: u64,
    /// The most bytes in its objects, timers and constants. It is 16 MiB by default.
    pub max_memory: usize,
    /// The most objects at once that it has made, itself or through the game. It is 10,000 by default.
    pub max_objects: usize,
}

impl Default for ModLimits {
    fn default() -> Self {
        Self { max_frame_steps: 100_000, max_memory: 16 << 20, max_objects: 10_000 }
    }
}

/// A value that is known only once a mod is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Symbol {
    Class(ClassId),
    Method(MethodId),
}

impl Symbol {
    pub fn value(self) -> u64 {
        match self {
            Self::Class(class) => class.value(),
            Self::Method(method) => method.value(),
        }
    }
}

/// What an [`Op::Vet`](super::Op::Vet) requires of the running mod. Plain slots can be forged, so the linker cannot tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Claim {
    /// The object is its own, or is not alive.
    Object,
    /// It may make instances of the class.
    Class,
    /// The delegate, whose two slots are the operands, is one that it could have made.
    Delegate,
    /// The latest unfinished spawn or destruction began within the running call.
    Transition,
}

impl Modding {
    #[inline]
    pub fn owner(&self, function: FunctionId) -> Option<ModId> {
        self.owners.get(function).copied().flatten()
    }

    pub fn owner_of_class(&self, class: ClassId) -> Option<ModId> {
        self.mods.iter().find(|(_, linked)| linked.classes.contains(&class)).map(|(id, _)| id)
    }

    pub fn named(&self, name: &str) -> Option<ModId> {
        self.mods.iter().find(|(_, linked)| linked.name == name).map(|(id, _)| id)
    }

    /// Whether code that the compiler has not seen will share a world with this.
    pub fn is_partial(&self) -> bool {
        self.exports.is_some() || self.imports.is_some()
    }
}

impl Imports {
    /// Whether a mod may have this name.
    pub fn is_name(name: &str) -> bool {
        (1..=64).contains(&name.len()) && name.chars().all(|each| each.is_alphanumeric() || matches!(each, '_' | '-'))
    }
}

impl LinkedMod {
    /// Whether the second slot of a delegate names one of its methods.
    pub fn has_method(&self, value: u64) -> bool {
        MethodId::of_value(value).is_some_and(|method| self.methods.contains(&method))
    }
}

impl Code {
    /// Whether a call may run code that the compiler has not seen: a mod's override in a game, or the game's code in a mod.
    pub fn is_open(&self, callee: Callee) -> bool {
        let Modding { exports, imports, .. } = &self.modding;
        match callee {
            Callee::Function(function) => imports.as_ref().is_some_and(|imports| imports.functions.contains(&function)),
            Callee::Method(method) => {
                exports.as_ref().is_some_and(|exports| exports.overridable.contains(&method))
                    || self.is_imported(method)
            }
        }
    }

    /// Whether this is a mod, and the method stands for one of the game's. A mod's adapters belong to `Object`, but are its own.
    pub fn is_imported(&self, method: MethodId) -> bool {
        let method = &self.methods[method];
        let has_owner = |imports: &Imports| imports.classes.contains(&method.owner);
        method.kind == MethodKind::Declared && self.modding.imports.as_ref().is_some_and(has_owner)
    }

    /// The id that the next method will have.
    pub fn next_method(&self) -> MethodId {
        MethodId::at(self.methods.len())
    }
}

impl Types {
    /// Whether a value of the type may hold a delegate, at any depth.
    pub fn holds_delegate(&self, ty: TypeId) -> bool {
        let mut seen = BTreeSet::new();
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            match &self[ty] {
                _ if !seen.insert(ty) => {}
                Type::Delegate(_) => return true,
                Type::Struct { members, .. } => pending.extend(members.iter().map(|member| member.ty)),
                &Type::Array(item) | &Type::Set(item) => pending.push(item),
                &Type::Map(key, value) => pending.extend([key, value]),
                _ => {}
            }
        }
        false
    }
}
