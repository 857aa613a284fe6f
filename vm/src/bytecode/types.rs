//! Static types, and how each is flattened into untagged 8-byte slots.
//!
//! | type | slots |
//! | --- | --- |
//! | `Bool`, `Byte`, `Int`, `Int64`, an enum | the number, sign-extended, so widening is free and all compare alike |
//! | `Float` | its bits |
//! | an object | a generational handle |
//! | a class | [`ClassId::value`] |
//! | a delegate | two: a handle, then [`MethodId::value`](super::MethodId::value) |
//! | `String`, `Name`, a container | a refcounted pointer, which the slot owns |
//! | a struct | its fields' slots, in order; perhaps none |
//!
//! All zeros is always a valid value: false, 0, empty, `None`. It is the default of every type but a struct.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::ids::{ClassId, FunctionId, Table, TypeId};
use super::tick_settings::TickGroup;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Bool,
    Byte,
    Int,
    Int64,
    Float,
    String,
    Name,
    Enum {
        name: String,
        variants: Vec<String>,
    },
    Struct {
        name: String,
        members: Vec<Member>,
    },
    /// Plain bits that only the host can make or open.
    Handle {
        name: String,
    },
    Array(TypeId),
    Set(TypeId),
    Map(TypeId, TypeId),
    /// A handle to an instance of a class or interface.
    Object(ClassId),
    Class(ClassId),
    Delegate(Vec<TypeId>),
}

/// A field of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub ty: TypeId,
    /// Its first slot, from the start of the struct.
    pub offset: u32,
}

/// What the machine must know of a slot to stay safe. A slot has one kind for its whole life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// Any bits are safe: handles, classes and variants are checked where they are used.
    Plain,
    /// A string or container, of an [erased](Types::erased) type. Writing the slot releases what it held.
    Owned(TypeId),
    /// A `ref` parameter or argument: an alias of a place of this [erased](Types::erased) type.
    Ref(TypeId),
}

impl Kind {
    #[inline]
    pub fn is_owned(self) -> bool {
        matches!(self, Self::Owned(_))
    }
}

/// The most slots that a struct may flatten into. An empty struct in it counts as one, since printing or saving visits it.
pub const MAX_WIDTH: usize = 4096;

/// How deep structs may hold structs by value, in a program or a save. Printing, saving and loading one recurse that far.
pub const MAX_STRUCT_DEPTH: usize = 200;

/// Every type of a program. It starts with the built-in ones, at the constant ids of [`TypeId`].
#[derive(Clone, Debug)]
pub struct Types {
    entries: Table<TypeId, TypeInfo>,
    interned: HashMap<Type, TypeId>,
}

/// A type, and what is derived from it.
#[derive(Clone, Debug)]
struct TypeInfo {
    ty: Type,
    erased: TypeId,
    leaves: Vec<TypeId>,
    kinds: Vec<Kind>,
    /// How many empty structs are in it by value, or 1 if it is one.
    empties: usize,
    default: Option<FunctionId>,
}

impl Types {
    /// The id of anything but a struct, which [`Types::declare_struct`] makes.
    pub fn intern(&mut self, ty: Type) -> TypeId {
        if let Some(&id) = self.interned.get(&ty) {
            return id;
        }
        let erased = match ty {
            Type::Object(_) => Type::Object(ClassId::OBJECT),
            Type::Class(_) => Type::Class(ClassId::OBJECT),
            Type::Array(item) => Type::Array(self.erased(item)),
            Type::Set(item) => Type::Set(self.erased(item)),
            Type::Map(key, value) => Type::Map(self.erased(key), self.erased(value)),
            _ => ty.clone(),
        };
        let erased = if erased == ty { None } else { Some(self.intern(erased)) };
        let id = TypeId(self.entries.len() as u32);
        let erased = erased.unwrap_or(id);
        let (leaves, kinds) = match ty {
            Type::Delegate(_) => (vec![id, TypeId::INT64], vec![Kind::Plain; 2]),
            Type::String | Type::Name | Type::Array(_) | Type::Set(_) | Type::Map(..) => {
                (vec![id], vec![Kind::Owned(erased)])
            }
            _ => (vec![id], vec![Kind::Plain]),
        };
        self.interned.insert(ty.clone(), id);
        self.entries.push(TypeInfo { ty, erased, leaves, kinds, empties: 0, default: None })
    }

    /// A struct with no fields yet, so that containers among its fields can name it.
    pub fn declare_struct(&mut self, name: &str) -> TypeId {
        let ty = Type::Struct { name: name.to_owned(), members: Vec::new() };
        let erased = TypeId(self.entries.len() as u32);
        self.entries.push(TypeInfo { ty, erased, leaves: Vec::new(), kinds: Vec::new(), empties: 1, default: None })
    }

    /// Gives a declared struct its fields. The structs that it holds by value must have theirs already.
    ///
    /// Returns false, and changes nothing, if it would be wider than [`MAX_WIDTH`].
    #[must_use]
    pub fn define_struct(&mut self, id: TypeId, fields: Vec<(String, TypeId)>) -> bool {
        let empties = if fields.is_empty() { 1 } else { fields.iter().map(|&(_, ty)| self.entries[ty].empties).sum() };
        let width: usize = fields.iter().map(|&(_, ty)| self.width(ty)).sum();
        if empties + width > MAX_WIDTH {
            return false;
        }
        let mut members = Vec::new();
        let mut leaves = Vec::new();
        let mut kinds = Vec::new();
        for (name, ty) in fields {
            members.push(Member { name, ty, offset: leaves.len() as u32 });
            leaves.extend(self.leaves(ty));
            kinds.extend(self.kinds(ty));
        }
        let entry = &mut self.entries[id];
        if let Type::Struct { members: undefined, .. } = &mut entry.ty {
            *undefined = members;
            entry.leaves = leaves;
            entry.kinds = kinds;
            entry.empties = empties;
        }
        true
    }

    /// Declares the type that holds the bindings of a dispatcher: a struct of their list and a map from each to its position.
    pub fn dispatcher(&mut self, delegate: TypeId) -> TypeId {
        let parts = [("List", Type::Array(delegate)), ("Positions", Type::Map(delegate, TypeId::INT))];
        let fields = parts.map(|(name, ty)| (name.to_owned(), self.intern(ty)));
        let id = self.declare_struct("Dispatcher");
        let fits = self.define_struct(id, fields.into());
        debug_assert!(fits);
        id
    }

    /// The type of a [dispatcher](Types::dispatcher)'s delegates, and their parameters; `None` for any other type.
    pub fn delegate_of(&self, dispatcher: TypeId) -> Option<(TypeId, &[TypeId])> {
        let &[list, positions] = self.leaves(dispatcher) else { return None };
        let Type::Array(delegate) = self[list] else { return None };
        let Type::Delegate(params) = &self[delegate] else { return None };
        (self[positions] == Type::Map(delegate, TypeId::INT)).then_some((delegate, params))
    }

    /// Names the function that returns a struct's default, which the machine uses for failed reads and new
    /// elements. A struct needs one unless its default is all zeros. The built-in structs need one too.
    pub fn set_default(&mut self, id: TypeId, function: FunctionId) {
        self.entries[id].default = Some(function);
    }

    pub fn default_function(&self, id: TypeId) -> Option<FunctionId> {
        self.entries[id].default
    }

    pub fn get(&self, id: TypeId) -> Option<&Type> {
        self.entries.get(id).map(|entry| &entry.ty)
    }

    /// The id of a type that has been interned.
    pub fn find(&self, ty: &Type) -> Option<TypeId> {
        self.interned.get(ty).copied()
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = TypeId> + use<> {
        self.entries.ids()
    }

    /// The type with every class replaced by `Object`. Types that erase alike are stored alike, so an array of
    /// enemies becomes an array of actors by a plain move.
    pub fn erased(&self, id: TypeId) -> TypeId {
        self.entries[id].erased
    }

    /// The type of each slot, none of them a struct. A delegate's second slot counts as an `Int64`.
    pub fn leaves(&self, id: TypeId) -> &[TypeId] {
        &self.entries[id].leaves
    }

    #[inline]
    pub fn kinds(&self, id: TypeId) -> &[Kind] {
        &self.entries[id].kinds
    }

    /// The kinds of several values, end to end.
    pub fn kinds_of_all(&self, ids: &[TypeId]) -> Vec<Kind> {
        ids.iter().flat_map(|&id| self.kinds(id)).copied().collect()
    }

    /// How many slots a value takes.
    #[inline]
    pub fn width(&self, id: TypeId) -> usize {
        self.entries[id].kinds.len()
    }

    /// The type as a graph spells it.
    pub fn spell(&self, id: TypeId, class_name: &dyn Fn(ClassId) -> String) -> String {
        let list = |ids: &[TypeId]| ids.iter().map(|&id| self.spell(id, class_name)).collect::<Vec<_>>().join(", ");
        match &self[id] {
            _ if id == TypeId::GAMEPLAY_TAG_CONTAINER => "GameplayTagContainer".to_owned(),
            Type::Enum { name, .. } | Type::Struct { name, .. } | Type::Handle { name } => name.clone(),
            Type::Array(item) => format!("Array<{}>", list(&[*item])),
            Type::Set(item) => format!("Set<{}>", list(&[*item])),
            Type::Map(key, value) => format!("Map<{}>", list(&[*key, *value])),
            Type::Object(class) => class_name(*class),
            Type::Class(class) => format!("Class<{}>", class_name(*class)),
            Type::Delegate(params) if params.is_empty() => "Delegate".to_owned(),
            Type::Delegate(params) => format!("Delegate<{}>", list(params)),
            simple => format!("{simple:?}"),
        }
    }

    /// Declares a built-in struct. `types` repeats if it is shorter than `fields`.
    fn builtin_struct(&mut self, name: &str, fields: &[&str], types: &[TypeId]) {
        let id = self.declare_struct(name);
        let fields = fields.iter().map(ToString::to_string).zip(types.iter().copied().cycle());
        let fits = self.define_struct(id, fields.collect());
        debug_assert!(fits);
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.entries[id].ty
    }
}

impl TypeId {
    pub const BOOL: Self = Self(0);
    pub const INT: Self = Self(1);
    pub const INT64: Self = Self(2);
    pub const FLOAT: Self = Self(3);
    pub const STRING: Self = Self(4);
    pub const NAME: Self = Self(5);
    pub const OBJECT: Self = Self(6);
    pub const ACTOR: Self = Self(7);
    /// `Class<Object>`.
    pub const CLASS: Self = Self(8);
    /// A delegate with no parameters.
    pub const DELEGATE: Self = Self(9);
    pub const EASING: Self = Self(10);
    pub const VECTOR: Self = Self(11);
    pub const VECTOR2D: Self = Self(12);
    pub const ROTATOR: Self = Self(13);
    /// Its `Scale` defaults to `Vector(1, 1, 1)`.
    pub const TRANSFORM: Self = Self(14);
    /// Its `A` defaults to 1.
    pub const LINEAR_COLOR: Self = Self(15);
    pub const RANDOM_STREAM: Self = Self(16);
    pub const TIMER_HANDLE: Self = Self(17);
    /// Its `W` defaults to 1.
    pub const QUAT: Self = Self(18);
    pub const TICK_GROUP: Self = Self(19);
    /// A struct of one `String`, which is laid out as `text/encoding.rs` says.
    pub const TEXT: Self = Self(20);
    pub const ROUNDING: Self = Self(21);
    pub const BYTE: Self = Self(22);
    pub const INT_POINT: Self = Self(23);
    pub const INT_VECTOR: Self = Self(24);
    pub const BOX: Self = Self(25);
    /// Its `A` defaults to 255.
    pub const COLOR: Self = Self(26);
    pub const TIMESPAN: Self = Self(27);
    pub const DATE_TIME: Self = Self(28);
    pub const GAMEPLAY_TAG: Self = Self(29);
    /// `Set<GameplayTag>`.
    pub const GAMEPLAY_TAG_CONTAINER: Self = Self(30);
    pub const GAMEPLAY_TAG_QUERY: Self = Self(31);
    pub const LAST_BUILT_IN: Self = Self::GAMEPLAY_TAG_QUERY;
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Self { entries: Table::default(), interned: HashMap::default() };
        let easings = "Linear EaseIn EaseOut EaseInOut Step SinusoidalIn SinusoidalOut SinusoidalInOut \
                       ExpoIn ExpoOut ExpoInOut CircularIn CircularOut CircularInOut";
        let easings = easings.split(' ').map(String::from).collect();
        for ty in [
            Type::Bool,
            Type::Int,
            Type::Int64,
            Type::Float,
            Type::String,
            Type::Name,
            Type::Object(ClassId::OBJECT),
            Type::Object(ClassId::ACTOR),
            Type::Class(ClassId::OBJECT),
            Type::Delegate(Vec::new()),
            Type::Enum { name: "Easing".to_owned(), variants: easings },
        ] {
            types.intern(ty);
        }
        types.builtin_struct("Vector", &["X", "Y", "Z"], &[TypeId::FLOAT]);
        types.builtin_struct("Vector2D", &["X", "Y"], &[TypeId::FLOAT]);
        types.builtin_struct("Rotator", &["Roll", "Pitch", "Yaw"], &[TypeId::FLOAT]);
        types.builtin_struct("Transform", &["Location", "Rotation", "Scale"], &[TypeId::VECTOR, TypeId::ROTATOR]);
        types.builtin_struct("LinearColor", &["R", "G", "B", "A"], &[TypeId::FLOAT]);
        types.builtin_struct("RandomStream", &["Seed"], &[TypeId::INT]);
        types.builtin_struct("TimerHandle", &["Id"], &[TypeId::INT64]);
        types.builtin_struct("Quat", &["X", "Y", "Z", "W"], &[TypeId::FLOAT]);
        let groups = TickGroup::ALL.map(|group| format!("{group:?}"));
        types.intern(Type::Enum { name: "TickGroup".to_owned(), variants: groups.to_vec() });
        types.builtin_struct("Text", &["Encoded"], &[TypeId::STRING]);
        let roundings = ["HalfToEven", "HalfFromZero", "HalfToZero", "FromZero", "ToZero", "Down", "Up"];
        types.intern(Type::Enum { name: "Rounding".to_owned(), variants: roundings.map(String::from).to_vec() });
        types.intern(Type::Byte);
        types.builtin_struct("IntPoint", &["X", "Y"], &[TypeId::INT]);
        types.builtin_struct("IntVector", &["X", "Y", "Z"], &[TypeId::INT]);
        types.builtin_struct("Box", &["Min", "Max"], &[TypeId::VECTOR]);
        types.builtin_struct("Color", &["R", "G", "B", "A"], &[TypeId::BYTE]);
        types.builtin_struct("Timespan", &["Ticks"], &[TypeId::INT64]);
        types.builtin_struct("DateTime", &["Ticks"], &[TypeId::INT64]);
        types.builtin_struct("GameplayTag", &["TagName"], &[TypeId::NAME]);
        types.intern(Type::Set(TypeId::GAMEPLAY_TAG));
        types.builtin_struct("GameplayTagQuery", &["Expression"], &[TypeId::STRING]);
        debug_assert_eq!(types.ids().last(), Some(TypeId::LAST_BUILT_IN));
        types
    }
}
