//! Works out, once for each pair of a saved type and a present one, what becomes of each part of a value.

use std::ops::RangeInclusive;
use std::rc::Rc;

use foldhash::HashMap;

use super::image::Type as SavedType;
use crate::bytecode::{ClassId, Code, Type, TypeId};

/// One step for each part of the saved type that is no struct, in order.
pub type MigrationPlan = Rc<[MigrationStep]>;

/// Says what is lost.
pub type Loss = Rc<str>;

pub struct MigrationStep {
    pub saved: u32,
    /// Where the part goes, among the slots of the present value.
    pub slot: usize,
    pub migration: Migration,
}

pub enum Migration {
    Kept,
    /// From an integer.
    ToFloat,
    /// From a wider number to the nearest in this range.
    ToInteger(RangeInclusive<i64>),
    /// The present variant for each saved one.
    Variant(Vec<Result<u64, Loss>>),
    Handle,
    /// Kept if it is of this class, as is the next.
    Object(ClassId),
    Class(ClassId),
    /// Kept if its method takes the parameters of this type.
    Delegate(TypeId),
    /// A string or container, which becomes one of this type.
    Block(TypeId),
    /// The slots, if there are any, keep their default.
    Lost(Loss),
}

pub struct Planner<'a> {
    code: &'a Code,
    types: &'a [SavedType],
    pub widths: Vec<usize>,
    /// See [`RestoreOptions::narrows`](super::RestoreOptions::narrows).
    narrows: bool,
    plans: HashMap<(u32, TypeId), MigrationPlan>,
}

impl<'a> Planner<'a> {
    pub fn new(code: &'a Code, types: &'a [SavedType], widths: Vec<usize>, narrows: bool) -> Self {
        Self { code, types, widths, narrows, plans: HashMap::default() }
    }

    pub fn plan(&mut self, saved: u32, present: TypeId) -> MigrationPlan {
        if let Some(plan) = self.plans.get(&(saved, present)) {
            return plan.clone();
        }
        let mut steps = Vec::new();
        self.convert(saved, present, 0, &mut steps);
        self.plans.entry((saved, present)).or_insert(steps.into()).clone()
    }

    /// The plan that only reads past a value.
    pub fn discard(&self, saved: u32, loss: &str) -> MigrationPlan {
        let mut steps = Vec::new();
        self.lose(saved, &loss.into(), &mut steps);
        steps.into()
    }

    fn convert(&self, saved: u32, present: TypeId, slot: usize, steps: &mut Vec<MigrationStep>) {
        if self.widths[saved as usize] == 0 {
            return;
        } else if !self.fits(saved, present) {
            let (old, new) = (self.spell(saved, 0), self.code.spell(present));
            return self.lose(saved, &format!("a value is reset, because `{old}` does not fit `{new}`").into(), steps);
        }
        let migration = match (&self.types[saved as usize], &self.code.types[present]) {
            (SavedType::Struct { name, members: old }, Type::Struct { members, .. }) => {
                let members: HashMap<_, _> = members.iter().map(|member| (&member.name, member)).collect();
                return old.iter().for_each(|(field, ty)| match members.get(field) {
                    Some(member) => self.convert(*ty, member.ty, slot + member.offset as usize, steps),
                    None => {
                        self.lose(*ty, &format!("a value is dropped, because `{name}.{field}` is gone").into(), steps)
                    }
                });
            }
            (SavedType::Enum { name, variants: old }, Type::Enum { variants, .. }) => {
                let variants: HashMap<_, _> = variants.iter().zip(0..).collect();
                let gone = |variant| format!("a value is reset, because `{name}.{variant}` is gone").into();
                Migration::Variant(old.iter().map(|old| variants.get(old).copied().ok_or_else(|| gone(old))).collect())
            }
            (SavedType::Int | SavedType::Int64, Type::Float) => Migration::ToFloat,
            (SavedType::Int64 | SavedType::Float, Type::Int) => Migration::ToInteger(i32::MIN.into()..=i32::MAX.into()),
            (SavedType::Float, Type::Int64) => Migration::ToInteger(i64::MIN..=i64::MAX),
            (_, Type::Handle { .. }) => Migration::Handle,
            (_, &Type::Object(class)) => Migration::Object(class),
            (_, &Type::Class(class)) => Migration::Class(class),
            (_, Type::Delegate(_)) => Migration::Delegate(present),
            (_, Type::String | Type::Name | Type::Array(_) | Type::Set(_) | Type::Map(..)) => Migration::Block(present),
            _ => Migration::Kept,
        };
        steps.push(MigrationStep { saved, slot, migration });
    }

    fn lose(&self, saved: u32, loss: &Loss, steps: &mut Vec<MigrationStep>) {
        match &self.types[saved as usize] {
            _ if self.widths[saved as usize] == 0 => {}
            SavedType::Struct { members, .. } => members.iter().for_each(|&(_, ty)| self.lose(ty, loss, steps)),
            _ => steps.push(MigrationStep { saved, slot: 0, migration: Migration::Lost(loss.clone()) }),
        }
    }

    /// Whether values of the saved type can be carried over, perhaps but for some of their parts. A struct or enum of another
    /// name is taken to have been renamed if it has all the old members or variants.
    fn fits(&self, saved: u32, present: TypeId) -> bool {
        fn has_all<'n>(names: impl Iterator<Item = &'n String>, mut old: impl Iterator<Item = &'n String>) -> bool {
            let names: foldhash::HashSet<_> = names.collect();
            old.all(|name| names.contains(name))
        }

        match (&self.types[saved as usize], &self.code.types[present]) {
            (SavedType::Struct { name: old, members: all }, Type::Struct { name, members }) => {
                old == name || has_all(members.iter().map(|member| &member.name), all.iter().map(|(name, _)| name))
            }
            (SavedType::Enum { name: old, variants: all }, Type::Enum { name, variants }) => {
                old == name || has_all(variants.iter(), all.iter())
            }
            (SavedType::Handle { name: old }, Type::Handle { name }) => old == name,
            (&SavedType::Array(old), &Type::Array(item)) | (&SavedType::Set(old), &Type::Set(item)) => {
                self.fits(old, item)
            }
            (&SavedType::Map(old_key, old), &Type::Map(key, value)) => self.fits(old_key, key) && self.fits(old, value),
            (SavedType::Bool, Type::Bool)
            | (SavedType::Int, Type::Int | Type::Int64 | Type::Float)
            | (SavedType::Int64, Type::Int64 | Type::Float)
            | (SavedType::Float, Type::Float)
            | (SavedType::String | SavedType::Name, Type::String | Type::Name)
            | (SavedType::Object, Type::Object(_))
            | (SavedType::Class, Type::Class(_))
            | (SavedType::Delegate, Type::Delegate(_)) => true,
            (SavedType::Int64, Type::Int) | (SavedType::Float, Type::Int | Type::Int64) => self.narrows,
            _ => false,
        }
    }

    /// Cut off at a depth, since an image's containers may name one another in a ring.
    fn spell(&self, saved: u32, depth: u32) -> String {
        let inner = |ty| self.spell(ty, depth + 1);
        match &self.types[saved as usize] {
            _ if depth == 6 => "..".to_owned(),
            SavedType::Enum { name, .. } | SavedType::Struct { name, .. } | SavedType::Handle { name } => name.clone(),
            &SavedType::Array(item) => format!("Array<{}>", inner(item)),
            &SavedType::Set(item) => format!("Set<{}>", inner(item)),
            &SavedType::Map(key, value) => format!("Map<{}, {}>", inner(key), inner(value)),
            simple => format!("{simple:?}"),
        }
    }
}
