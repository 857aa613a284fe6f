//! Serialises the table of types. Only what was declared is written, and reading declares it all again, so no layout is
//! ever taken on trust.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

use super::ids::{FunctionId, Id, Table, TypeId};
use super::types::{MAX_STRUCT_DEPTH, Member, Type, Types};

/// Bounds each recursion over containers and delegates. The verifier bounds how long a type is to spell.
const MAX_NESTING: usize = 256;
/// The most slots of all structs together. A few bytes can declare a very wide one.
const MAX_SLOTS: usize = 1 << 24;

pub fn serialize<S: Serializer>(types: &Types, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(types.ids().map(|id| (&types[id], types.default_function(id))))
}

pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Types, D::Error> {
    replay(Table::deserialize(from)?).ok_or_else(|| D::Error::custom("the types are not sound"))
}

/// Declares every type and then defines the structs, or gives `None` if that does not yield the same table.
fn replay(declared: Table<TypeId, (Type, Option<FunctionId>)>) -> Option<Types> {
    let mut replay = Replay { types: Types::default(), nestings: Table::default(), slots: 0 };
    for (id, (ty, default)) in declared.iter() {
        replay.declare(id, ty)?;
        if let Some(function) = *default {
            replay.types.set_default(id, function);
        }
    }
    let mut depths = vec![None; declared.len()].into();
    for id in declared.ids() {
        replay.define(id, &declared, &mut depths, MAX_STRUCT_DEPTH)?;
    }
    (replay.types.ids().len() == declared.len()).then_some(replay.types)
}

struct Replay {
    types: Types,
    /// How deep containers and delegates nest in each type.
    nestings: Table<TypeId, usize>,
    /// The slots of all the structs that have been defined.
    slots: usize,
}

impl Replay {
    /// Adds the next type, which must get this id. Its parts must have been declared, unless it is a struct.
    fn declare(&mut self, id: TypeId, ty: &Type) -> Option<()> {
        let parts = match ty {
            Type::Array(item) | Type::Set(item) => std::slice::from_ref(item),
            &Type::Map(key, value) => &[key, value],
            Type::Delegate(params) => params,
            Type::Enum { variants, .. } if variants.is_empty() => return None,
            _ => &[],
        };
        let mut nesting = 1;
        for &part in parts {
            nesting = nesting.max(self.nestings.get(part)? + 1);
        }
        if nesting > MAX_NESTING {
            return None;
        }
        self.nestings.push(nesting);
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
            let mut deepest = 0;
            for member in members {
                deepest = deepest.max(self.define(member.ty, declared, depths, room.checked_sub(1)?)?);
            }
            depths[id] = Some(1 + deepest);
            let fields = members.iter().map(|Member { name, ty, .. }| (name.clone(), *ty)).collect();
            if !self.types.define_struct(id, fields) {
                return None;
            }
            self.slots += self.types.width(id);
        }
        depths[id].filter(|&depth| depth <= MAX_STRUCT_DEPTH && self.slots <= MAX_SLOTS)
    }
}

fn is_built_in(id: TypeId) -> bool {
    id.index() <= TypeId::LAST_BUILT_IN.index()
}
