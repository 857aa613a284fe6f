//! Checks one op against its function's frame.

use super::hierarchy::Hierarchy;
use super::natives::Resolved;
use super::rule::{Check, ensure};
use crate::bytecode::*;

pub struct Checker<'a> {
    pub code: &'a Code,
    pub hierarchy: &'a Hierarchy,
    pub natives: &'a Table<NativeId, Resolved>,
    pub function: &'a Function,
}

const STRING: Kind = Kind::Owned(TypeId::STRING);
const NAME: Kind = Kind::Owned(TypeId::NAME);

impl<'a> Checker<'a> {
    pub fn op(&self, op: &Op) -> Check {
        let mut labels = Ok(());
        op.parts(&mut |part| {
            if matches!(part, Part::Label(&label) if self.function.ops.get(label).is_none()) {
                labels = Err("a label is outside the function");
            }
        });
        labels?;
        match *op {
            Op::Move { dst, src } => self.operand(src, self.value_kind(dst)?),
            Op::Take { dst, src } => {
                ensure(self.value_kind(dst)? != Kind::Plain, "only an owned value can be taken")?;
                self.operand(src, self.value_kind(dst)?)
            }
            Op::Unary { dst, a, .. } => self.plain(&[dst.into(), a]),
            Op::Binary { dst, a, b, .. } => self.plain(&[dst.into(), a, b]),
            Op::Select { dst, condition, a, b } => {
                self.operands(&[condition, a, b], &[Kind::Plain, self.value_kind(dst)?, self.value_kind(dst)?])
            }

            Op::Load { ref dst, ref place, found } => {
                self.operands(dst, self.value(place)?)?;
                found.map_or(Ok(()), |found| self.operand(found, Kind::Plain))
            }
            Op::Store { ref place, ref src, .. } => self.operands(src, self.value(place)?),
            Op::Length { dst, ref place } => {
                self.value(place)?;
                let is_sized = matches!(
                    self.code.types[place.ty],
                    Type::String | Type::Name | Type::Array(_) | Type::Set(_) | Type::Map(..)
                );
                ensure(is_sized, "the place has no length")?;
                self.operand(dst, Kind::Plain)
            }
            Op::Borrow { dst, ref place } => {
                self.place(place)?;
                ensure(place.steps.is_empty(), "an element cannot be borrowed")?;
                self.operand(dst, Kind::Ref(self.code.types.erased(place.ty)))
            }
            Op::Lend { dst, ref place } => {
                self.value(place)?;
                ensure(!place.steps.is_empty(), "only an element can be lent")?;
                self.operand(dst, Kind::Plain)
            }
            Op::Recall { ref place } => self.container_place(place),
            Op::GiveBack { ref place, ref src, lent } => {
                self.container_place(place)?;
                self.operands(src, self.value(place)?)?;
                self.plain(&[lent])
            }

            Op::Build { dst, ty, ref items } => self.build(dst, ty, items),
            Op::LoadDefault { ref dst, ty } => self.operands(dst, self.kinds(ty)?),
            Op::Concat { dst, ref parts } => {
                self.typed(parts)?;
                self.operand(dst, STRING)
            }
            Op::Append { ref place, ref parts } => {
                let kinds = self.value(place)?;
                self.typed(parts)?;
                ensure(kinds == [STRING], "the place is no string")
            }
            Op::Extend { ref place, stem, rest } => {
                ensure(self.value(place)? == [STRING], "the place is no string")?;
                self.operands(&[stem.into(), rest], &[STRING, STRING])
            }
            Op::ToName { dst, text } => self.operands(&[dst.into(), text], &[NAME, STRING]),
            Op::Equal { dst, ref a, ref b } => {
                self.operands(&a.slots, self.kinds(a.ty)?)?;
                self.operands(b, self.kinds(a.ty)?)?;
                self.operand(dst, Kind::Plain)
            }
            Op::Compare { dst, a, b } => self.operands(&[dst.into(), a, b], &[Kind::Plain, STRING, STRING]),

            Op::Jump { .. } | Op::FinishDestroy {} => Ok(()),
            Op::Branch { test, a, b, .. } => {
                ensure(test.is_test(), "the test is no comparison")?;
                self.plain(&[a, b])
            }
            Op::Switch { value, ref cases, .. } => {
                ensure(cases.is_sorted_by(|a, b| a.0 < b.0), "the cases are not sorted")?;
                self.plain(&[value])
            }
            Op::Call { ref results, callee, receiver, ref args } => self.call(results, callee, receiver, args),
            Op::Invoke { object, method, ref signature, ref args } => {
                let Some(Type::Delegate(params)) = self.code.types.get(*signature) else {
                    return Err("the type is no delegate");
                };
                self.plain(&[object, method])?;
                self.operands(args, &self.code.types.kinds_of_all(params))
            }
            Op::Return { ref values } => self.operands(values, &self.function.signature.output_kinds(&self.code.types)),
            Op::Native { ref results, native, ref subject, ref args } => {
                self.native(results, native, subject.as_ref(), args)
            }

            Op::Host { ref results, node, wait, ref args } => self.host(results, node, wait, args),

            Op::This { dst } => {
                self.has_self(ClassId::OBJECT)?;
                self.operand(dst, Kind::Plain)
            }
            Op::Cast { dst, object: value, class } | Op::Create { dst, class: value, base: class } => {
                self.code.classes.get(class).ok_or("no such class")?;
                self.plain(&[dst.into(), value])
            }
            Op::AnnounceSpawn { owner } => self.plain(&[owner]),
            Op::FinishSpawn { dst } => self.operand(dst, Kind::Plain),
            Op::BeginDestroy { dst, actor } => {
                self.receiver(actor, Some(ClassId::OBJECT))?;
                self.operand(dst, Kind::Plain)
            }
            Op::SetTickEnabled { actor, enabled } => {
                self.receiver(actor, Some(ClassId::OBJECT))?;
                self.plain(&[enabled])
            }
            Op::Bind { added, ref place, object, method } => {
                self.dispatcher(place)?;
                self.plain(&[added.into(), object, method])
            }
            Op::Unbind { ref place, object, method } => {
                self.dispatcher(place)?;
                self.plain(&[object, method])
            }
            Op::Wait { wait, seconds, .. } => {
                ensure(self.wait(wait)?.is_empty() && self.code.waits[wait].node.is_none(), "the wait needs a ticket")?;
                self.plain(&[seconds])
            }
            Op::CancelWait { wait, .. } => self.wait(wait).map(drop),
            Op::CallLater { dst, method, ref args, object, seconds, .. } => {
                let signature = &self.code.methods.get(method).ok_or("no such method")?.signature;
                self.operands(args, &self.code.types.kinds_of_all(&signature.param_types()))?;
                self.plain(&[dst.into(), object, seconds])
            }
            Op::Symbol { dst, symbol } => {
                let is_known = match symbol {
                    Symbol::Class(class) => self.code.classes.get(class).is_some(),
                    Symbol::Method(method) => self.code.methods.get(method).is_some(),
                };
                ensure(is_known, "no such class or method")?;
                self.operand(dst, Kind::Plain)
            }
            Op::Gate { done, ref results, callee, ref args } => {
                self.operand(done, Kind::Plain)?;
                self.call(results, callee, Receiver::This, args)
            }
            Op::Vet { ref args, .. } => self.plain(args),
            Op::Fail { message, ref values, .. } => {
                self.operand(message, STRING)?;
                self.typed(values)
            }
            Op::Audit { mark, ref args } => {
                super::audit::mark(self.code, mark, args.len())?;
                self.plain(args)
            }
            Op::Observe { ref probe, ref value } => {
                match *probe {
                    Probe::Waits { wait, .. } => _ = self.wait(wait)?,
                    Probe::Writes { field, .. } | Probe::Borrows(field) => {
                        let is_variable = self.code.fields.get(field).is_some_and(|field| field.role == Role::Variable);
                        ensure(is_variable, "a probe names no variable")?;
                    }
                    Probe::WritesAlias { alias, .. } => {
                        let kind = if let Operand::Slot(slot) = alias { self.function.slots.get(slot) } else { None };
                        ensure(matches!(kind, Some(Kind::Ref(_))) && value.is_none(), "a probe names no alias")?;
                    }
                    _ => {}
                }
                self.typed(value.as_slice())
            }
            Op::ObserveJoined { ref probe, stem, rest } => {
                ensure(matches!(probe, Probe::Input(_) | Probe::Output(_)), "the probe shows no pin")?;
                self.operands(&[stem, rest], &[STRING, STRING])
            }
        }
    }

    /// Checks that a place starts at an owned slot.
    fn container_place(&self, place: &Place) -> Check {
        let kinds = self.value(place)?;
        ensure(!place.steps.is_empty() || matches!(kinds, [Kind::Owned(_)]), "the place starts at no container")
    }

    fn dispatcher(&self, place: &Place) -> Check {
        self.value(place)?;
        ensure(self.code.types.delegate_of(place.ty).is_some(), "the place is no dispatcher")
    }

    fn build(&self, dst: Slot, ty: TypeId, items: &[Operand]) -> Check {
        let entry = match self.code.types.get(ty) {
            Some(&(Type::Array(item) | Type::Set(item))) => self.code.types.kinds_of_all(&[item]),
            Some(&Type::Map(key, value)) => self.code.types.kinds_of_all(&[key, value]),
            _ => return Err("the type is no container"),
        };
        let entry = if entry.is_empty() { vec![Kind::Plain] } else { entry };
        items.chunks(entry.len()).try_for_each(|item| self.operands(item, &entry))?;
        self.operands(&[dst], self.kinds(ty)?)
    }

    fn call(&self, results: &[Slot], callee: Callee, receiver: Receiver, args: &[Operand]) -> Check {
        let (signature, class) = match callee {
            Callee::Function(id) => self.code.functions.get(id).map(|callee| (&callee.signature, callee.class)),
            Callee::Method(id) => self.code.methods.get(id).map(|method| (&method.signature, Some(ClassId::OBJECT))),
        }
        .ok_or("no such function or method")?;
        self.receiver(receiver, class)?;
        self.operands(args, &signature.param_kinds(&self.code.types))?;
        ensure(signature.outputs.iter().all(|output| !output.by_ref), "an output is a reference")?;
        self.operands(results, &signature.output_kinds(&self.code.types))
    }

    fn native(&self, results: &[Slot], id: NativeId, subject: Option<&Place>, args: &[Operand]) -> Check {
        let native = self.code.natives.get(id).ok_or("no such native")?;
        let mut inputs = native.inputs.clone();
        match (subject, self.natives[id].subject) {
            (None, None) => {}
            (Some(place), Some(pin)) => {
                let (kinds, is_packed) = self.place(place)?;
                ensure(kinds.len() == 1 && kinds == self.kinds(inputs.remove(pin))?, "the `ref` pin has another type")?;
                ensure(!is_packed, "a packed element is no slot")?;
            }
            _ => return Err("the node and the op differ on a `ref` pin"),
        }
        self.operands(args, &self.code.types.kinds_of_all(&inputs))?;
        self.operands(results, &self.code.types.kinds_of_all(&native.outputs))
    }

    /// Checks the receiver of a call. `class` is the class that Self must have, if it is the receiver.
    fn receiver(&self, receiver: Receiver, class: Option<ClassId>) -> Check {
        match receiver {
            Receiver::This => class.map_or(Ok(()), |class| self.has_self(class)),
            Receiver::Object(object) | Receiver::Quiet(object) => self.plain(&[object]),
        }
    }

    fn host(&self, results: &[Slot], node: ExternId, wait: Option<WaitId>, args: &[Operand]) -> Check {
        let wanted = self.code.externs.get(node).ok_or("no such extern")?;
        self.operands(args, &self.code.types.kinds_of_all(&wanted.signature.param_types()))?;
        let kinds = self.code.types.kinds_of_all(&wanted.result_types());
        match (wait, wanted.kind == ExternKind::Latent) {
            (None, false) => self.operands(results, &kinds),
            (Some(wait), true) => {
                ensure(results.is_empty() && self.wait(wait)? == kinds, "the wait takes other results")?;
                ensure(self.code.waits[wait].node == Some(node), "the wait is another node's")
            }
            _ => Err("the extern and the op differ on a wait"),
        }
    }

    /// Checks that Self has a wait, and returns the kinds that its continuation takes.
    fn wait(&self, wait: WaitId) -> Check<Vec<Kind>> {
        let wait = self.code.waits.get(wait).ok_or("no such wait")?;
        self.has_self(self.code.fields[wait.field].class)?;
        Ok(self.code.functions[wait.resume].signature.param_kinds(&self.code.types))
    }

    fn has_self(&self, class: ClassId) -> Check {
        ensure(
            self.function.class.is_some_and(|own| self.hierarchy.descends(own, class)),
            "Self does not have that class",
        )
    }

    /// Checks a place that is read or written, and returns its kinds.
    fn value(&self, place: &Place) -> Check<&'a [Kind]> {
        let kinds = self.place(place)?.0;
        let is_local = matches!(place.root, Root::Slot(_)) && place.steps.is_empty();
        ensure(!is_local || kinds.len() == 1, "a local struct is reached with moves")?;
        Ok(kinds)
    }

    /// Checks a place. Returns the kinds of its type, and whether it may be a packed element.
    fn place(&self, place: &Place) -> Check<(&'a [Kind], bool)> {
        let from = |kinds: &'a [Kind], offset: u32| kinds.get(offset as usize..).ok_or("an offset is too large");
        let mut kinds = match place.root {
            Root::Slot(slot) => from(self.function.slots.items(), slot.0)?,
            Root::Var(var) => {
                let field = self.field(var)?;
                let kinds = self.kinds(field.ty)?;
                self.has_self(field.class)?;
                from(kinds, var.offset)?
            }
            Root::Object(object, var) => {
                let kinds = self.kinds(self.field(var)?.ty)?;
                self.plain(&[object])?;
                from(kinds, var.offset)?
            }
            Root::Ref(slot, offset) => match self.function.slots.get(slot) {
                Some(&Kind::Ref(ty)) => from(self.kinds(ty)?, offset)?,
                _ => return Err("the root is no reference"),
            },
        };
        let mut is_packed = false;
        for step in &place.steps {
            let Some(&Kind::Owned(container)) = kinds.first() else { return Err("a step is from no container") };
            match (step, &self.code.types[container]) {
                (&Step::Index { index, offset }, &Type::Array(item)) => {
                    self.plain(&[index])?;
                    kinds = from(self.kinds(item)?, offset)?;
                    is_packed = matches!(self.code.types[item], Type::Bool | Type::Int | Type::Enum { .. });
                }
                (Step::Key { key, offset }, &Type::Map(key_type, value)) => {
                    self.operands(key, self.kinds(key_type)?)?;
                    kinds = from(self.kinds(value)?, *offset)?;
                    is_packed = false;
                }
                _ => return Err("a step does not suit its container"),
            }
        }
        let own = self.kinds(place.ty)?;
        ensure(kinds.starts_with(own), "the place has another type")?;
        Ok((own, is_packed))
    }

    fn field(&self, var: Var) -> Check<&'a Field> {
        self.code.fields.get(var.field).filter(|field| field.role != Role::Wait).ok_or("no such field")
    }

    fn kinds(&self, ty: TypeId) -> Check<&'a [Kind]> {
        self.code.types.get(ty).map(|_| self.code.types.kinds(ty)).ok_or("no such type")
    }

    fn typed(&self, parts: &[Typed]) -> Check {
        parts.iter().try_for_each(|part| self.operands(&part.slots, self.kinds(part.ty)?))
    }

    fn plain(&self, operands: &[Operand]) -> Check {
        operands.iter().try_for_each(|&operand| self.operand(operand, Kind::Plain))
    }

    fn operands(&self, operands: &[impl Into<Operand> + Copy], kinds: &[Kind]) -> Check {
        ensure(operands.len() == kinds.len(), "the number of operands is wrong")?;
        operands.iter().zip(kinds).try_for_each(|(&operand, &kind)| self.operand(operand, kind))
    }

    fn operand(&self, operand: impl Into<Operand>, kind: Kind) -> Check {
        let fits = match operand.into() {
            Operand::Slot(slot) => self.function.slots.get(slot) == Some(&kind),
            Operand::Var(var) => self.value_kind(Cell::Var(var))? == kind,
            Operand::Constant(bits) => kind == Kind::Plain || bits == 0,
            Operand::Text(text) => self.code.texts.get(text).is_some() && matches!(kind, STRING | NAME),
        };
        ensure(fits, "an operand has another kind")
    }

    /// The kind of a cell that is no `Ref`.
    fn value_kind(&self, cell: Cell) -> Check<Kind> {
        let kind = match cell {
            Cell::Slot(slot) => self.function.slots.get(slot),
            Cell::Var(var) => {
                self.has_self(self.field(var)?.class)?;
                self.kinds(self.field(var)?.ty)?.get(var.offset as usize)
            }
        };
        kind.copied().filter(|kind| !matches!(kind, Kind::Ref(_))).ok_or("no such cell")
    }
}
