//! Plans how a value of a saved type migrates to a present type. Each pair of types is planned once.

use std::ops::RangeInclusive;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::image::Type as SavedType;
use crate::bytecode::{ClassId, Code, Type, TypeId};

/// One step for each leaf of the saved type, in order. A leaf is a part that is not a struct.
pub type MigrationPlan = Rc<[MigrationStep]>;

/// The message for data that cannot be carried over.
pub type Loss = Rc<str>;

/// The renames of structs and enums that a save is yet to follow.
#[derive(Default)]
pub struct RenamedTypes<'a> {
    /// Each present type with its former names.
    pub types: HashSet<(TypeId, &'a str)>,
    /// The present name of each field or variant, by its present type and its saved name.
    pub parts: HashMap<(TypeId, &'a str), &'a str>,
}

pub struct MigrationStep {
    /// The leaf's saved type.
    pub saved: u32,
    /// Where the leaf goes, among the slots of the present value.
    pub slot: usize,
    pub migration: Migration,
}

/// What happens to one leaf.
pub enum Migration {
    Kept,
    /// An integer becomes a `Float`.
    ToFloat,
    /// A wider number becomes the nearest integer in this range.
    ToInteger(RangeInclusive<i64>),
    /// The present variant for each saved one.
    Variant(Vec<Result<u64, Loss>>),
    /// One of the host's opaque handles, which the host may map to another.
    Handle,
    /// An object is kept if it is an instance of this class.
    Object(ClassId),
    /// A class is kept if it is this one or a subclass.
    Class(ClassId),
    /// A delegate is kept if its method takes the parameters of this type.
    Delegate(TypeId),
    /// A string or container, which becomes one of this type.
    Block(TypeId),
    /// The slots, if there are any, keep their default.
    Lost(Loss),
}

pub struct Planner<'a> {
    code: &'a Code,
    types: &'a [SavedType],
    /// The number of leaves of each saved type.
    pub widths: Vec<usize>,
    renamed: RenamedTypes<'a>,
    /// See [`RestoreOptions::narrows`](super::options::RestoreOptions::narrows).
    narrows: bool,
    plans: HashMap<(u32, TypeId), MigrationPlan>,
}

impl<'a> Planner<'a> {
    pub fn new(
        code: &'a Code,
        types: &'a [SavedType],
        widths: Vec<usize>,
        renamed: RenamedTypes<'a>,
        narrows: bool,
    ) -> Self {
        Self { code, types, widths, renamed, narrows, plans: HashMap::default() }
    }

    pub fn plan(&mut self, saved: u32, present: TypeId) -> MigrationPlan {
        if let Some(plan) = self.plans.get(&(saved, present)) {
            return plan.clone();
        }
        let mut steps = Vec::new();
        self.convert(saved, present, 0, &mut steps);
        self.plans.entry((saved, present)).or_insert(steps.into()).clone()
    }

    /// A plan that skips a value, and reports it as lost.
    pub fn discard(&self, saved: u32, loss: &str) -> MigrationPlan {
        let mut steps = Vec::new();
        self.lose(saved, &loss.into(), &mut steps);
        steps.into()
    }

    fn convert(&self, saved: u32, present: TypeId, slot: usize, steps: &mut Vec<MigrationStep>) {
        if self.widths[saved as usize] == 0 {
            return;
        }
        if !self.fits(saved, present) {
            let old = self.spell(saved, 0);
            let new = self.code.spell(present);
            return self.lose(saved, &format!("a value is reset, because `{old}` does not fit `{new}`").into(), steps);
        }
        let migration = match (&self.types[saved as usize], &self.code.types[present]) {
            (SavedType::Struct { name, members: old }, Type::Struct { members, .. }) => {
                let members: HashMap<_, _> = members.iter().map(|member| (&*member.name, member)).collect();
                let names = follow(old.iter().map(|(field, _)| (&**field, self.part(present, field))));
                for ((field, ty), present) in old.iter().zip(names) {
                    match present.and_then(|name| members.get(name)) {
                        Some(member) => self.convert(*ty, member.ty, slot + member.offset as usize, steps),
                        None => self.lose(
                            *ty,
                            &format!("a value is dropped, because `{name}.{field}` is gone").into(),
                            steps,
                        ),
                    }
                }
                return;
            }
            (SavedType::Enum { name, variants: old }, Type::Enum { variants, .. }) => {
                let variants: HashMap<_, _> = variants.iter().map(String::as_str).zip(0..).collect();
                let gone = |variant| format!("a value is reset, because `{name}.{variant}` is gone").into();
                let names = follow(old.iter().map(|old| (&**old, self.part(present, old))));
                let find = |(old, name): (_, Option<&str>)| {
                    name.and_then(|name| variants.get(name).copied()).ok_or_else(|| gone(old))
                };
                Migration::Variant(old.iter().zip(names).map(find).collect())
            }
            (SavedType::Byte | SavedType::Int | SavedType::Int64, Type::Float) => Migration::ToFloat,
            (SavedType::Int, Type::Byte) => Migration::ToInteger(0..=u8::MAX.into()),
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

    /// What a saved field or variant is called in the present type.
    fn part<'n>(&'n self, present: TypeId, old: &'n str) -> &'n str {
        self.renamed.parts.get(&(present, old)).copied().unwrap_or(old)
    }

    fn lose(&self, saved: u32, loss: &Loss, steps: &mut Vec<MigrationStep>) {
        match &self.types[saved as usize] {
            _ if self.widths[saved as usize] == 0 => {}
            SavedType::Struct { members, .. } => {
                for &(_, ty) in members {
                    self.lose(ty, loss, steps);
                }
            }
            _ => steps.push(MigrationStep { saved, slot: 0, migration: Migration::Lost(loss.clone()) }),
        }
    }

    /// Whether values of the saved type can be carried over, at least in part. A struct or enum with another name is taken to
    /// have been renamed if it has all the old members or variants.
    fn fits(&self, saved: u32, present: TypeId) -> bool {
        fn has_all<'n>(names: impl Iterator<Item = &'n String>, mut old: impl Iterator<Item = &'n str>) -> bool {
            let names: HashSet<_> = names.map(String::as_str).collect();
            old.all(|name| names.contains(name))
        }

        let is_named = |old: &str, name: &str| old == name || self.renamed.types.contains(&(present, old));
        match (&self.types[saved as usize], &self.code.types[present]) {
            (SavedType::Struct { name: old, members: all }, Type::Struct { name, members }) => {
                let all = all.iter().map(|(old, _)| self.part(present, old));
                is_named(old, name) || has_all(members.iter().map(|member| &member.name), all)
            }
            (SavedType::Enum { name: old, variants: all }, Type::Enum { name, variants }) => {
                is_named(old, name) || has_all(variants.iter(), all.iter().map(|old| self.part(present, old)))
            }
            (SavedType::Handle { name: old }, Type::Handle { name }) => old == name,
            (&SavedType::Array(old), &Type::Array(item)) | (&SavedType::Set(old), &Type::Set(item)) => {
                self.fits(old, item)
            }
            (&SavedType::Map(old_key, old), &Type::Map(key, value)) => self.fits(old_key, key) && self.fits(old, value),
            (SavedType::Bool, Type::Bool)
            | (SavedType::Byte | SavedType::Int, Type::Byte | Type::Int | Type::Int64 | Type::Float)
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

    /// Spells a saved type. The depth is limited, since a forged image's container types may form a cycle.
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

/// The present name of each of some saved names, given with what renames make of it. No two get the same: one that was renamed
/// takes its new name from any that had it.
pub fn follow<'n>(names: impl Iterator<Item = (&'n str, &'n str)> + Clone) -> Vec<Option<&'n str>> {
    let renamed = names.clone().enumerate().filter(|(_, (old, new))| old != new);
    let takers: HashMap<&str, usize> = renamed.map(|(position, (_, new))| (new, position)).collect();
    let present = |(position, (_, new))| takers.get(new).is_none_or(|&taker| taker == position).then_some(new);
    names.enumerate().map(present).collect()
}
