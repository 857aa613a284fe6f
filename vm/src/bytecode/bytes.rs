//! Code as bytes, for packs and caches. They mean something only to the [build](Code::BUILD) that wrote them.

use super::Code;

impl Code {
    /// A hash of this crate's source, so that nobody has to remember to count changes to the bytecode.
    pub const BUILD: &str = env!("BPVM_VM_BUILD");

    /// All but the names of its files.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a vector takes any bytes")
    }

    /// The bytes may be a stranger's. The table of types is sound afterwards, and the rest is for the verifier.
    pub fn from_bytes(bytes: &[u8], files: Vec<String>) -> Option<Self> {
        let (code, rest) = postcard::take_from_bytes(bytes).ok()?;
        rest.is_empty().then(|| Self { files: files.into(), ..code })
    }
}

/// Only what was declared is written. Reading declares it again, so no layout is ever taken on trust.
pub(super) mod types {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::bytecode::{FunctionId, Id, MAX_STRUCT_DEPTH, Member, Table, Type, TypeId, Types};

    /// Bounds each recursion over containers and delegates. The verifier bounds how long a type is to spell.
    const MAX_NESTING: usize = 256;
    /// The slots of all structs together. A few bytes can declare a very wide one.
    const MAX_SLOTS: usize = 1 << 24;

    pub fn serialize<S: Serializer>(types: &Types, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(types.ids().map(|id| (&types[id], types.default_function(id))))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Types, D::Error> {
        replay(Table::deserialize(from)?).ok_or_else(|| D::Error::custom("the types are not sound"))
    }

    fn replay(declared: Table<TypeId, (Type, Option<FunctionId>)>) -> Option<Types> {
        let mut replay = Replay { types: Types::default(), nestings: Table::default(), slots: 0 };
        for (id, (ty, default)) in declared.iter() {
            replay.declare(id, ty)?;
            default.iter().for_each(|&function| replay.types.set_default(id, function));
        }
        let mut depths = vec![None; declared.len()].into();
        for id in declared.ids() {
            replay.define(id, &declared, &mut depths, MAX_STRUCT_DEPTH)?;
        }
        (replay.types.ids().len() == declared.len()).then_some(replay.types)
    }

    struct Replay {
        types: Types,
        nestings: Table<TypeId, usize>,
        slots: usize,
    }

    impl Replay {
        /// A type's parts come before it, unless it is a struct.
        fn declare(&mut self, id: TypeId, ty: &Type) -> Option<()> {
            let parts = match ty {
                Type::Array(item) | Type::Set(item) => std::slice::from_ref(item),
                &Type::Map(key, value) => &[key, value],
                Type::Delegate(params) => params,
                Type::Enum { variants, .. } if variants.is_empty() => return None,
                _ => &[],
            };
            let inner = parts.iter().try_fold(0, |deepest, &part| Some(deepest.max(*self.nestings.get(part)?)))?;
            self.nestings.push(Some(inner + 1).filter(|&nesting| nesting <= MAX_NESTING)?);
            let is_sound = match ty {
                _ if is_built_in(id) => self.types[id] == *ty,
                Type::Struct { name, .. } => self.types.declare_struct(name) == id,
                _ => self.types.intern(ty.clone()) == id,
            };
            is_sound.then_some(())
        }

        /// Gives a struct its fields, after those that it holds, and says how deep they nest. A cycle runs out of `room`.
        fn define(
            &mut self,
            id: TypeId,
            declared: &Table<TypeId, (Type, Option<FunctionId>)>,
            depths: &mut Table<TypeId, Option<usize>>,
            room: usize,
        ) -> Option<usize> {
            let Type::Struct { members, .. } = &declared.get(id)?.0 else { return Some(0) };
            if depths[id].is_none() {
                let inner = members.iter().map(|member| self.define(member.ty, declared, depths, room.checked_sub(1)?));
                depths[id] = Some(1 + inner.into_iter().try_fold(0, |deepest, depth| Some(deepest.max(depth?)))?);
                let fields = members.iter().map(|Member { name, ty, .. }| (name.clone(), *ty)).collect();
                self.types.define_struct(id, fields).then_some(())?;
                self.slots += self.types.width(id);
            }
            depths[id].filter(|&depth| depth <= MAX_STRUCT_DEPTH && self.slots <= MAX_SLOTS)
        }
    }

    fn is_built_in(id: TypeId) -> bool {
        id.index() <= TypeId::ROUNDING.index()
    }
}
