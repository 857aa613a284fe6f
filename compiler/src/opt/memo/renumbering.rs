//! Translates the ids in a body from those of one compilation to those of the next. An edit shifts all that are given out after it.
//!
//! No pass looks at the number of a text, a function, a method, a wait, a native or an extern, so those are matched by what they
//! stand for. The number of a field decides its region, so fields and types have to keep theirs.

use std::hash::Hash;

use bpvm_vm::bytecode::{
    Callee, Cell, ClassId, Code, ExternId, ExternKind, FunctionId, Id, MethodId, Native, NativeId, Op, Operand,
    PartMut, TextId, Type, TypeId, Types, Var, WaitId,
};
use foldhash::HashMap;

use crate::ir::body::Body;
use crate::opt::regions::Regions;

/// What the ids of one compilation stand for, and what holds for all of its functions.
pub struct Tables {
    types: Types,
    field_types: Vec<TypeId>,
    are_interfaces: Vec<bool>,
    borrowed: Regions,
    texts: Vec<String>,
    functions: Vec<String>,
    methods: Vec<(ClassId, String)>,
    waits: Vec<(ClassId, String)>,
    natives: Vec<Native>,
    /// The last is whether it calls back.
    externs: Vec<(Option<ClassId>, String, ExternKind, bool)>,
}

impl Tables {
    pub fn of(code: &Code, borrowed: Regions) -> Self {
        let fields = code.waits.items().iter().map(|wait| &code.fields[wait.field]);
        let externs = code.externs.items().iter();
        Self {
            types: code.types.clone(),
            field_types: code.fields.items().iter().map(|field| field.ty).collect(),
            are_interfaces: code.classes.items().iter().map(|class| class.is_interface).collect(),
            borrowed,
            texts: code.texts.items().to_vec(),
            functions: code.functions.items().iter().map(|function| function.name.clone()).collect(),
            methods: code.methods.items().iter().map(|method| (method.owner, method.name.clone())).collect(),
            waits: fields.map(|field| (field.class, field.name.clone())).collect(),
            natives: code.natives.items().to_vec(),
            externs: externs.map(|each| (each.class, each.name.clone(), each.kind, each.calls_back)).collect(),
        }
    }
}

pub struct Renumbering {
    /// How many of the first types are unchanged.
    same_types: usize,
    /// For each field, whether the one with its number still has its type.
    same_fields: Vec<bool>,
    texts: Vec<Option<TextId>>,
    functions: Vec<Option<FunctionId>>,
    methods: Vec<Option<MethodId>>,
    waits: Vec<Option<WaitId>>,
    natives: Vec<Option<NativeId>>,
    externs: Vec<Option<ExternId>>,
}

impl Renumbering {
    /// Returns `None` if something has changed on which any function may depend.
    pub fn new(old: &Tables, new: &Tables) -> Option<Self> {
        let same_types = same_types(&old.types, &new.types)?;
        let has_same_classes = old.are_interfaces.iter().zip(&new.are_interfaces).all(|(old, new)| old == new);
        if old.borrowed != new.borrowed || !has_same_classes {
            return None;
        }
        let mut natives = matches(&old.natives, &new.natives);
        for (id, native) in natives.iter_mut().zip(&old.natives) {
            if native.inputs.iter().chain(&native.outputs).any(|ty| ty.index() >= same_types) {
                *id = None;
            }
        }
        let fields = old.field_types.iter().zip(&new.field_types);
        Some(Self {
            same_types,
            same_fields: fields.map(|(old, new)| old == new && old.index() < same_types).collect(),
            texts: matches(&old.texts, &new.texts),
            functions: matches(&old.functions, &new.functions),
            methods: matches(&old.methods, &new.methods),
            waits: matches(&old.waits, &new.waits),
            natives,
            externs: matches(&old.externs, &new.externs),
        })
    }

    /// Returns `None`, and leaves the body in a mess, if it names something that is gone.
    pub fn body(&self, body: &mut Body) -> Option<()> {
        self.function(&mut body.function)?;
        body.blocks.items_mut().iter_mut().flat_map(|block| &mut block.ops).try_for_each(|(op, _)| self.op(op))
    }

    pub fn function(&self, function: &mut FunctionId) -> Option<()> {
        renumber(function, &self.functions)
    }

    pub fn callee(&self, callee: &mut Callee) -> Option<()> {
        match callee {
            Callee::Function(function) => self.function(function),
            Callee::Method(method) => renumber(method, &self.methods),
        }
    }

    /// An id that this leaves alone must be the same in both compilations for a body to be reused, so leaving one out is safe.
    fn op(&self, op: &mut Op) -> Option<()> {
        match op {
            Op::Call { callee, .. } => self.callee(callee)?,
            Op::CallLater { method, .. } => renumber(method, &self.methods)?,
            Op::Native { native, .. } => renumber(native, &self.natives)?,
            Op::Wait { wait, .. } | Op::CancelWait { wait, .. } => renumber(wait, &self.waits)?,
            Op::Host { node, wait, .. } => {
                renumber(node, &self.externs)?;
                wait.iter_mut().try_for_each(|wait| renumber(wait, &self.waits))?;
            }
            _ => {}
        }
        let mut is_known = op.place().is_none_or(|(place, _)| place.ty.index() < self.same_types);
        let is_same = |var: &Var| self.same_fields.get(var.field.index()) == Some(&true);
        op.parts_mut(&mut |part| match part {
            PartMut::In(Operand::Text(text)) => is_known &= renumber(text, &self.texts).is_some(),
            PartMut::In(Operand::Var(var)) | PartMut::Cell(Cell::Var(var)) | PartMut::Var(var) => {
                is_known &= is_same(var)
            }
            _ => {}
        });
        is_known.then_some(())
    }
}

fn renumber<I: Id>(id: &mut I, table: &[Option<I>]) -> Option<()> {
    *id = table[id.index()]?;
    Some(())
}

/// For each old entry, the id of an equal one among the new. No two get the same.
fn matches<I: Id, K: Hash + Eq>(old: &[K], new: &[K]) -> Vec<Option<I>> {
    if old == new {
        return (0..old.len()).map(|index| Some(I::at(index))).collect();
    }
    let mut ids = HashMap::<&K, Vec<I>>::default();
    for (index, key) in new.iter().enumerate().rev() {
        ids.entry(key).or_default().push(I::at(index));
    }
    old.iter().map(|key| ids.get_mut(key)?.pop()).collect()
}

/// How many of the first types are the same in both. Passes look into structs, so those and their members must be among them.
fn same_types(old: &Types, new: &Types) -> Option<usize> {
    let is_same = |&ty: &TypeId| {
        new.get(ty) == Some(&old[ty])
            && old.kinds(ty) == new.kinds(ty)
            && old.default_function(ty).is_some() == new.default_function(ty).is_some()
    };
    let count = old.ids().take_while(is_same).count();
    let is_among = |ty: TypeId| match &old[ty] {
        Type::Struct { members, .. } => ty.index() < count && members.iter().all(|member| member.ty.index() < count),
        _ => true,
    };
    old.ids().all(is_among).then_some(count)
}
