//! The rules of types: which convert to which, what two have in common, and how type parameters are filled in.

use bpvm_vm::bytecode::{ClassId, Code, Type, TypeId};
use bpvm_vm::catalog::Bound;
use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

/// The error type. It fits everywhere, so that one mistake does not cause further errors.
pub const UNKNOWN: TypeId = placeholder(0);
/// The type of `None`, before it meets a pin.
pub const NONE: TypeId = placeholder(1);
/// The type of the items of `[]`.
pub const NOTHING: TypeId = placeholder(2);
/// An exec pin, in a macro's declarations.
pub const EXEC: TypeId = placeholder(3);
/// A node's first type parameter.
pub const WILDCARD: TypeId = placeholder(4);
/// A node's second type parameter.
pub const OTHER: TypeId = placeholder(5);
/// The class whose instances have the first type parameter's type.
pub const WILDCARD_CLASS: TypeId = placeholder(6);

const PLACEHOLDERS: [&str; 7] = ["?", "None", "_", "Exec", "Wildcard", "Other", "Class<Wildcard>"];

/// The id of a type that only the compiler has. These come straight after the VM's built-in types.
const fn placeholder(index: u32) -> TypeId {
    TypeId(TypeId::LAST_BUILT_IN.0 + 1 + index)
}

/// How many names a type may take to spell. This bounds every recursion over a type.
pub const MAX_TYPE_SIZE: u32 = 128;

/// What a node's type parameters stand for.
pub type Params = [TypeId; 2];

/// A list of types, such as those of a node's pins. Few are long.
pub type TypeList = SmallVec<[TypeId; 4]>;

/// A type would have been larger than [`MAX_TYPE_SIZE`].
pub struct TooLarge;

/// The bytecode's tables as they are being built, with what is needed to reason about their types.
pub struct TypeRules {
    pub code: Code,
    /// How many names each composed type takes to spell.
    sizes: HashMap<TypeId, u32>,
}

impl Default for TypeRules {
    fn default() -> Self {
        let mut code = Code::default();
        for (name, index) in PLACEHOLDERS.into_iter().zip(0..) {
            // As an enum, `None` takes one slot and prints as its name. No author's enum can have the second variant.
            let variants = vec![name.to_owned(), "(placeholder)".to_owned()];
            let id = code.types.intern(Type::Enum { name: name.to_owned(), variants });
            debug_assert_eq!(id, placeholder(index));
        }
        TypeRules { code, sizes: HashMap::default() }
    }
}

impl std::ops::Index<TypeId> for TypeRules {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.code.types[id]
    }
}

impl TypeRules {
    /// The id of a type that is made of others. It is unknown if any of them is.
    pub fn compose(&mut self, ty: Type) -> Result<TypeId, TooLarge> {
        let parts = parts(&ty);
        let size =
            1 + parts.iter().map(|part| self.sizes.get(part).unwrap_or(&1)).map(|&size| u64::from(size)).sum::<u64>();
        if parts.contains(&UNKNOWN) {
            return Ok(UNKNOWN);
        } else if size > MAX_TYPE_SIZE.into() {
            return Err(TooLarge);
        }
        let id = self.code.types.intern(ty);
        self.sizes.insert(id, size as u32);
        Ok(id)
    }

    /// The type of a delegate to an event. An event may have any number of parameters, so this may exceed [`MAX_TYPE_SIZE`],
    /// and then no other type can contain it.
    pub fn event_delegate(&mut self, params: Vec<TypeId>) -> TypeId {
        self.compose(Type::Delegate(params.clone())).unwrap_or_else(|TooLarge| {
            let id = self.code.types.intern(Type::Delegate(params));
            self.sizes.insert(id, MAX_TYPE_SIZE + 1);
            id
        })
    }

    pub fn object(&mut self, class: ClassId) -> TypeId {
        self.code.types.intern(Type::Object(class))
    }

    pub fn class(&mut self, class: ClassId) -> TypeId {
        self.code.types.intern(Type::Class(class))
    }

    pub fn spell(&self, ty: TypeId) -> String {
        self.code.spell(ty)
    }

    /// The type as a noun in a message, such as "an `Int`".
    pub fn spell_one(&self, ty: TypeId) -> String {
        let name = self.spell(ty);
        let article = if name.starts_with(['A', 'E', 'I', 'O']) { "an " } else { "a " };
        format!("{}`{name}`", if ty == NONE { "" } else { article })
    }

    pub fn is_enum(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Enum { .. }) && !(UNKNOWN..=WILDCARD_CLASS).contains(&ty)
    }

    /// Whether `from` converts to `to` implicitly. Conversion to text, which every type has, does not count.
    pub fn converts(&self, from: TypeId, to: TypeId) -> bool {
        match (&self[from], &self[to]) {
            _ if from == to || from == UNKNOWN || to == UNKNOWN => true,
            (Type::Byte, Type::Int | Type::Int64 | Type::Float) => true,
            _ if from == NONE && to == TypeId::GAMEPLAY_TAG => true,
            (Type::Int, Type::Int64 | Type::Float) | (Type::Int64, Type::Float) | (Type::String, Type::Name) => true,
            (_, Type::Name | Type::Object(_) | Type::Class(_) | Type::Delegate(_)) if from == NONE => true,
            (&Type::Object(from), &Type::Object(to)) | (&Type::Class(from), &Type::Class(to)) => {
                self.code.is_a(from, to)
            }
            (&Type::Array(NOTHING), Type::Array(_))
            | (&Type::Set(NOTHING), Type::Set(_))
            | (&Type::Map(NOTHING, _), Type::Map(..)) => true,
            (&Type::Array(from), &Type::Array(to)) => matches!(self[from], Type::Object(_)) && self.converts(from, to),
            _ => false,
        }
    }

    /// The nearest type that both `a` and `b` convert to, as the operands of `==` must. For containers, it may be that only a
    /// literal can make the conversion.
    pub fn common(&mut self, a: TypeId, b: TypeId) -> Option<TypeId> {
        if a == UNKNOWN || b == UNKNOWN {
            return Some(UNKNOWN);
        } else if a == NOTHING || self.converts(a, b) {
            return Some(b);
        } else if b == NOTHING || self.converts(b, a) {
            return Some(a);
        }
        let nearest = |a, b| self.code.ancestry(a).find(|&ancestor| self.code.is_a(b, ancestor));
        let ty = match (&self[a], &self[b]) {
            (&Type::Object(a), &Type::Object(b)) => Type::Object(nearest(a, b)?),
            (&Type::Class(a), &Type::Class(b)) => Type::Class(nearest(a, b)?),
            (&Type::Array(a), &Type::Array(b)) => Type::Array(self.common(a, b)?),
            (&Type::Set(a), &Type::Set(b)) => Type::Set(self.common(a, b)?),
            (&Type::Map(a, c), &Type::Map(b, d)) => Type::Map(self.common(a, b)?, self.common(c, d)?),
            _ => return None,
        };
        self.compose(ty).ok()
    }

    /// Whether a type has a type parameter in it.
    pub fn is_generic(&self, ty: TypeId) -> bool {
        self.mentions(ty, 0) || self.mentions(ty, 1)
    }

    /// Whether a type contains the type parameter `param`, which is 0 or 1.
    #[inline]
    pub fn mentions(&self, ty: TypeId, param: usize) -> bool {
        match ty {
            WILDCARD | WILDCARD_CLASS => param == 0,
            OTHER => param == 1,
            // A type comes after its parts, so one before the placeholders has none of them.
            _ => ty > WILDCARD_CLASS && self.parts_mention(ty, param),
        }
    }

    fn parts_mention(&self, ty: TypeId, param: usize) -> bool {
        let is_too_large = matches!(self[ty], Type::Delegate(_)) && self.sizes.get(&ty) > Some(&MAX_TYPE_SIZE);
        !is_too_large && parts(&self[ty]).iter().any(|&part| self.mentions(part, param))
    }

    /// Tells `bind` what each type parameter of `pattern` stands for in `actual`, as far as their shapes agree.
    pub fn infer(&mut self, pattern: TypeId, actual: TypeId, bind: &mut impl FnMut(usize, TypeId)) {
        match (pattern, &self[actual]) {
            (WILDCARD, _) => bind(0, actual),
            (OTHER, _) => bind(1, actual),
            (WILDCARD_CLASS, &Type::Class(class)) => bind(0, self.object(class)),
            (_, ty) if std::mem::discriminant(ty) == std::mem::discriminant(&self[pattern]) => {
                for (pattern, actual) in parts(&self[pattern]).into_iter().zip(parts(ty)) {
                    self.infer(pattern, actual, bind);
                }
            }
            _ => {}
        }
    }

    /// `pattern` with its type parameters filled in.
    pub fn fill(&mut self, pattern: TypeId, params: Params) -> Result<TypeId, TooLarge> {
        let ty = match (pattern, &self[pattern]) {
            (WILDCARD, _) => return Ok(params[0]),
            (OTHER, _) => return Ok(params[1]),
            (WILDCARD_CLASS, _) => match self[params[0]] {
                Type::Object(class) => Type::Class(class),
                _ => return Ok(UNKNOWN),
            },
            _ if !self.is_generic(pattern) => return Ok(pattern),
            (_, &Type::Array(item)) => Type::Array(self.fill(item, params)?),
            (_, &Type::Set(item)) => Type::Set(self.fill(item, params)?),
            (_, &Type::Map(key, value)) => Type::Map(self.fill(key, params)?, self.fill(value, params)?),
            (_, ty) => {
                Type::Delegate(parts(ty).into_iter().map(|part| self.fill(part, params)).collect::<Result<_, _>>()?)
            }
        };
        self.compose(ty)
    }

    pub fn satisfies(&self, ty: TypeId, bound: Bound) -> bool {
        match (ty, bound) {
            (UNKNOWN, _) | (_, Bound::Any) | (NOTHING, Bound::Ordered) => true,
            // To the VM, the placeholders are enums.
            _ => !(UNKNOWN..=WILDCARD_CLASS).contains(&ty) && bound.admits(ty, &self.code.types),
        }
    }
}

/// The types between a type's angle brackets.
pub fn parts(ty: &Type) -> TypeList {
    match ty {
        &(Type::Array(item) | Type::Set(item)) => smallvec![item],
        &Type::Map(key, value) => smallvec![key, value],
        Type::Delegate(params) => params[..].into(),
        _ => TypeList::new(),
    }
}
