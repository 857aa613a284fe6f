//! What the heap needs to know of each type, worked out once for a program.

use super::memory::Account;
use crate::bytecode::{Kind, Table, Type, TypeId, Types};

pub type Shapes = Table<TypeId, Shape>;

/// The layout of one type's values.
#[derive(Debug)]
pub struct Shape {
    pub form: Form,
    /// The [erased](Types::erased) type. Values of types that share one are interchangeable in the heap.
    pub erased: TypeId,
    /// What its blocks are counted as, if it has any.
    pub account: Account,
    /// The type of each slot.
    pub leaves: Box<[TypeId]>,
    /// Which slots own a string or container.
    pub owned: Box<[u32]>,
    /// Which slots hold a handle, or a container with one at some depth. A delegate's handle does not count.
    pub strong: Box<[u32]>,
    /// Whether two values are the same key exactly when their slots are equal.
    pub bitwise: bool,
    /// How a value is hashed and compared as a key.
    pub key: KeyForm,
    /// The layout of a container's entries, or of a string's bytes.
    pub entry: EntryLayout,
}

/// The classes of type that the heap treats differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `Bool`, an integer, an enum, a class or a host's handle.
    Integer,
    Float,
    String,
    Name,
    Object,
    Delegate,
    Struct,
    Array,
    /// A set or a map.
    Sparse,
}

/// The classes of type that have their own code for hashing and comparing a [key](super::Key).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyForm {
    /// One slot that is compared bit by bit.
    Bits,
    Name,
    /// A string.
    Text,
    /// A few numbers or handles. Each bit of `floats` says whether that slot is a `Float`.
    Plain {
        floats: u8,
    },
    /// Anything else, which is walked through its shape.
    Other,
}

impl KeyForm {
    fn of(types: &Types, ty: TypeId) -> Self {
        let is_plain = |&leaf: &TypeId| matches!(form(&types[leaf]), Form::Integer | Form::Float | Form::Object);
        match types.leaves(ty) {
            [TypeId::NAME] => Self::Name,
            [TypeId::STRING] => Self::Text,
            [leaf] if is_plain(leaf) && *leaf != TypeId::FLOAT => Self::Bits,
            leaves if (1..=u8::BITS as usize).contains(&leaves.len()) && leaves.iter().all(is_plain) => {
                let floats = leaves.iter().rev().fold(0, |floats, &leaf| floats << 1 | u8::from(leaf == TypeId::FLOAT));
                Self::Plain { floats }
            }
            _ => Self::Other,
        }
    }

    /// Whether two different keys may be the same once the case of their strings is ignored.
    #[inline(always)]
    pub(super) fn has_case(self) -> bool {
        matches!(self, Self::Text | Self::Other)
    }
}

/// One element of an array, or one key and value of a set or map.
#[derive(Clone, Debug)]
pub struct EntryLayout {
    /// The element, or the key.
    pub item: TypeId,
    /// How `item` is hashed and compared.
    pub key: KeyForm,
    /// The type of a map's values.
    pub value: Option<TypeId>,
    pub packing: Packing,
    /// The size in bytes. In a set or map it includes the link word, which comes first.
    pub size: usize,
    /// The work of copying one entry.
    pub weight: usize,
    /// The number of slots in `item`.
    pub item_width: usize,
    /// Which slots, from the start of the entry, are owned.
    pub owned: Box<[u32]>,
    /// Which slots, from the start of the entry, are [strong](Shape::strong).
    pub strong: Box<[u32]>,
}

impl EntryLayout {
    /// The size of a link, and a key and a value of one slot each.
    pub const PAIR_SIZE: usize = 24;

    /// Whether it is the commonest entry of a map: a [`KeyForm::Bits`] key, and one plain slot.
    pub fn is_plain_pair(&self) -> bool {
        self.key == KeyForm::Bits && self.value.is_some() && self.size == Self::PAIR_SIZE && self.owned.is_empty()
    }
}

/// How an array stores an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// A `Bool` or a `Byte`.
    Byte,
    /// An `Int` or an enum.
    Word,
    Slots,
}

impl Shape {
    pub fn width(&self) -> usize {
        self.leaves.len()
    }

    pub fn of_all(types: &Types) -> Shapes {
        let strong = strong_leaves(types);
        let offsets = |leaves: &[TypeId], test: &dyn Fn(TypeId) -> bool| -> Box<[u32]> {
            (0..).zip(leaves).filter(|&(_, &leaf)| test(leaf)).map(|(offset, _)| offset).collect()
        };
        let owned_in = |leaves: &[TypeId]| offsets(leaves, &|leaf| types.kinds(leaf)[0] != Kind::Plain);
        let strong_in = |leaves: &[TypeId]| offsets(leaves, &|leaf| strong[leaf]);
        let shape = |id: TypeId| {
            let (item, value) = contents(&types[id]).unwrap_or((TypeId::BOOL, None));
            let form = form(&types[id]);
            let link: &[TypeId] = if form == Form::Sparse { &[TypeId::INT64] } else { &[] };
            let slots = [link, types.leaves(item), value.map_or(&[], |value| types.leaves(value))].concat();
            let (packing, size) = match (form, &types[item]) {
                (Form::Array | Form::String | Form::Name, Type::Bool | Type::Byte) => (Packing::Byte, 1),
                (Form::Array, Type::Int | Type::Enum { .. }) => (Packing::Word, 4),
                _ => (Packing::Slots, slots.len() * 8),
            };
            let leaves = types.leaves(id);
            let item_width = types.width(item);
            let owned = owned_in(&slots);
            let strong = strong_in(&slots);
            Shape {
                form,
                erased: types.erased(id),
                account: match form {
                    Form::Array => Account::Arrays,
                    Form::Sparse => Account::SetsAndMaps,
                    _ => Account::Strings,
                },
                leaves: leaves.into(),
                owned: owned_in(leaves),
                strong: strong_in(leaves),
                bitwise: leaves.iter().all(|&leaf| leaf != TypeId::FLOAT && types.kinds(leaf)[0] == Kind::Plain),
                key: KeyForm::of(types, id),
                entry: EntryLayout {
                    item,
                    key: KeyForm::of(types, item),
                    value,
                    packing,
                    size,
                    weight: 1 + size / 64 + owned.len() * 2,
                    item_width,
                    owned,
                    strong,
                },
            }
        };
        types.ids().map(shape).collect()
    }
}

fn form(ty: &Type) -> Form {
    match ty {
        Type::Bool
        | Type::Byte
        | Type::Int
        | Type::Int64
        | Type::Enum { .. }
        | Type::Handle { .. }
        | Type::Class(_) => Form::Integer,
        Type::Float => Form::Float,
        Type::String => Form::String,
        Type::Name => Form::Name,
        Type::Object(_) => Form::Object,
        Type::Delegate(_) => Form::Delegate,
        Type::Struct { .. } => Form::Struct,
        Type::Array(_) => Form::Array,
        Type::Set(_) | Type::Map(..) => Form::Sparse,
    }
}

/// The type of a container's elements or keys, and that of a map's values.
fn contents(ty: &Type) -> Option<(TypeId, Option<TypeId>)> {
    match *ty {
        Type::Array(item) | Type::Set(item) => Some((item, None)),
        Type::Map(key, value) => Some((key, Some(value))),
        _ => None,
    }
}

/// For each type that can be a leaf, whether it can keep an object alive. Structs hold themselves through
/// containers, so this spreads outward from the handles instead of recursing.
fn strong_leaves(types: &Types) -> Table<TypeId, bool> {
    let mut holders: Table<TypeId, Vec<TypeId>> = types.ids().map(|_| Vec::new()).collect();
    for id in types.ids() {
        let Some((item, value)) = contents(&types[id]) else { continue };
        for &leaf in std::iter::once(item).chain(value).flat_map(|ty| types.leaves(ty)) {
            holders[leaf].push(id);
        }
    }
    let mut strong: Table<TypeId, bool> = types.ids().map(|_| false).collect();
    let mut pending: Vec<TypeId> = types.ids().filter(|&id| matches!(types[id], Type::Object(_))).collect();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut strong[id], true) {
            pending.append(&mut holders[id]);
        }
    }
    strong
}
