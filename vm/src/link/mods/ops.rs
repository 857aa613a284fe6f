//! Rewrites one op of a mod for the linked code: gives it the new ids, sends its calls of the game through gates, and puts a
//! `Vet` before it if it may do only some of what its operands could say.

use super::imports::not_exported;
use super::{Linker, Linking};
use crate::bytecode::{
    Access, Callee, Cell, Claim, FieldId, Function, Kind, Lifecycle, MethodId, Op, Operand, Part, PartMut, Probe,
    Receiver, Right, Role, Root, SiteId, Slot, Symbol, Table, ThinVec, Type, TypeId, Typed, WaitId,
};

pub struct Rewriter<'r, 'a> {
    pub linker: &'r mut Linker<'a>,
    /// The mod's function, as it was compiled.
    pub function: &'a Function,
    /// Whether it writes the defaults of a class.
    pub is_setup: bool,
    pub slots: Table<Slot, Kind>,
    pub ops: Vec<Op>,
    /// The site of the op, in the mod's code.
    pub site: SiteId,
}

impl Rewriter<'_, '_> {
    pub fn rewrite(&mut self, mut op: Op) -> Linking {
        let is_probe = matches!(op, Op::Observe { .. } | Op::ObserveJoined { .. });
        if matches!(op, Op::Audit { .. }) || (is_probe && !self.linker.out.is_observable) {
            return Ok(());
        }
        let accesses = self.accesses(&op);
        self.relocate_parts(&mut op)?;
        for (field, access) in accesses {
            self.check_access(&op, field, access)?;
        }
        if let Op::Call { results, callee, receiver, args } = op {
            return self.call(results, callee, receiver, args);
        }
        self.vet(&op);
        self.relocate_ids(&mut op)?;
        self.ops.push(op);
        Ok(())
    }

    /// The game's fields that the op names, with what it does to each, and to whose.
    fn accesses(&self, op: &Op) -> Vec<(FieldId, Access)> {
        let mut accesses = Vec::new();
        op.parts(&mut |part| match part {
            Part::In(Operand::Var(var)) => accesses.push((var.field, Access::Read)),
            Part::Cell(Cell::Var(var)) => accesses.push((var.field, Access::Write)),
            Part::Var(var) => accesses.extend(op.place().map(|(_, access)| (var.field, access))),
            _ => {}
        });
        let Linker { from, imports, .. } = &*self.linker;
        accesses.retain(|&(field, _)| imports.classes.contains(&from.fields[field].class));
        accesses
    }

    /// `op` has its linked parts, but `field` is the mod's id.
    fn check_access(&mut self, op: &Op, field: FieldId, access: Access) -> Linking {
        let declared = &self.linker.from.fields[field];
        let name = self.linker.member_name(declared.class, &declared.name);
        let linked = self.linker.field(field)?;
        let mut right = self.linker.offered.exports.fields[&linked];
        if matches!(op, Op::Recall { .. }) || (access == Access::Read && declared.role == Role::Variable) {
            return Ok(());
        }
        if declared.role == Role::Dispatcher {
            // Its list holds delegates to what the game has not exported.
            right = match op {
                Op::Bind { .. } | Op::Unbind { .. } if access == Access::Update => Right::Full,
                Op::Store { src, .. } if access == Access::Write && src[..] == [Operand::ZERO; 2] => Right::Own,
                Op::Move { src: Operand::ZERO, .. } => Right::Own,
                _ => return Err(format!("a mod cannot read or write the bindings of `{name}`")),
            };
        }
        let owner = match op.place().map(|(place, _)| place.root) {
            Some(Root::Object(object, var)) if var.field == linked => Receiver::Object(object),
            _ => Receiver::This,
        };
        match right {
            Right::Read => return Err(format!("a mod cannot change `{name}`")),
            Right::Own => self.vet_own(owner),
            Right::Full => {}
        }
        if self.linker.from.types.kinds(declared.ty).iter().any(|kind| kind.is_owned()) {
            let is_own = right == Right::Own || (owner == Receiver::This && !self.has_imported_self());
            let filled = if is_own { &mut self.linker.filled_on_own } else { &mut self.linker.filled };
            filled.insert(linked);
        }
        if !self.is_setup {
            self.linker.written.insert(linked);
        }
        Ok(())
    }

    fn call(&mut self, results: ThinVec<Slot>, callee: Callee, receiver: Receiver, args: ThinVec<Operand>) -> Linking {
        let from = self.linker.from;
        let site = self.linker.site(self.site);
        let (targets, right) = match callee {
            Callee::Function(function) if !from.is_open(callee) => {
                let callee = Callee::Function(self.linker.own_function(function)?);
                self.ops.push(Op::Call { results, callee, receiver, args });
                return Ok(());
            }
            Callee::Method(method) if !from.is_open(callee) => {
                let callee = Callee::Method(self.linker.method(method)?);
                self.ops.push(Op::Call { results, callee, receiver, args });
                return Ok(());
            }
            Callee::Function(function) => {
                let (target, right) = self.linker.imported_function(function)?;
                if target.is_none() && !results.is_empty() {
                    return Err(not_exported(&from.functions[function].name));
                }
                (Vec::from_iter(target), right)
            }
            Callee::Method(method) => self.imported_method(method, site)?,
        };
        for target in targets {
            // One call may change the variable that holds the receiver of the next.
            if right < Right::Full {
                self.vet_own(receiver);
            }
            let callee = Callee::Function(self.linker.way_out(target, site));
            self.ops.push(Op::Call { results: results.clone(), callee, receiver, args: args.clone() });
        }
        Ok(())
    }

    /// What a call of an imported method calls in the game. A mod's lifecycle has one method for each of the game's lists.
    fn imported_method(&mut self, method: MethodId, site: SiteId) -> Linking<(Vec<Callee>, Right)> {
        let linker = &mut *self.linker;
        let stages: [fn(&Lifecycle) -> &Vec<MethodId>; 5] =
            [|all| &all.prepare, |all| &all.construct, |all| &all.begin, |all| &all.end, |all| &all.end_component];
        if let Some(stage) = stages.into_iter().find(|stage| stage(&linker.from.lifecycle)[..] == [method]) {
            let is_granted = linker.from.lifecycle.end == [method] && linker.is_granted("DestroyActor");
            let methods = stage(&linker.out.lifecycle).iter().map(|&method| Callee::Method(method));
            return Ok((methods.collect(), if is_granted { Right::Full } else { Right::Own }));
        }
        if let Some(&dispatcher) = linker.imports.broadcasts.get(&method) {
            let dispatcher = linker.field(dispatcher)?;
            return Ok((vec![Callee::Function(linker.broadcast(dispatcher, site)?)], Right::Own));
        }
        let linked = linker.method(method)?;
        let right = linker.offered.exports.methods.get(&linked).copied().unwrap_or(Right::Own);
        Ok((vec![Callee::Method(linked)], right))
    }

    /// The method that a delegate or a timer of the mod names.
    fn named_method(&mut self, method: MethodId) -> Linking<MethodId> {
        let linked = self.linker.method(method)?;
        if !self.linker.from.is_imported(method) {
            return Ok(linked);
        }
        let is_own_only = self.linker.offered.exports.methods.get(&linked) != Some(&Right::Full);
        Ok(self.linker.twin(linked, is_own_only, self.linker.site(self.site)))
    }

    /// Adds the checks that an op needs. It has its linked parts, but the mod's ids still.
    fn vet(&mut self, op: &Op) {
        let from = self.linker.from;
        let may_destroy = self.linker.is_granted("DestroyActor");
        match *op {
            Op::Create { class, .. } => self.require(Claim::Class, &[class]),
            Op::BeginDestroy { actor, .. } if !may_destroy => self.vet_own(actor),
            Op::FinishDestroy {} | Op::AnnounceSpawn { .. } | Op::FinishSpawn { .. } => {
                self.require(Claim::Transition, &[])
            }
            Op::SetTickEnabled { actor, .. } if !self.linker.is_granted("SetTickEnabled") => self.vet_own(actor),
            Op::Invoke { object, method, .. } | Op::Bind { object, method, .. } | Op::Unbind { object, method, .. } => {
                self.require(Claim::Delegate, &[object, method]);
            }
            Op::Native { native, ref args, .. } if self.linker.is_kept_to_own_target(native) => {
                self.require(Claim::Object, &args[args.len().saturating_sub(1)..]);
            }
            // A generic node only moves or compares its values.
            Op::Native { native, subject: None, ref args, .. } if from.natives[native].params.is_empty() => {
                self.vet_delegates(from.natives[native].inputs.iter().copied(), args);
            }
            Op::Host { node, ref args, .. } => {
                self.vet_delegates(from.externs[node].signature.param_types().into_iter(), args);
            }
            _ => {}
        }
    }

    fn vet_delegates(&mut self, pins: impl Iterator<Item = TypeId>, args: &[Operand]) {
        let types = &self.linker.from.types;
        let leaves = pins.flat_map(|ty| types.leaves(ty));
        for (&leaf, slots) in leaves.zip(args.windows(2)) {
            if matches!(types[leaf], Type::Delegate(_)) {
                self.require(Claim::Delegate, slots);
            }
        }
    }

    fn vet_own(&mut self, receiver: Receiver) {
        let object = match receiver {
            Receiver::Object(object) | Receiver::Quiet(object) => object,
            Receiver::This if self.has_imported_self() => {
                let dst = self.slots.push(Kind::Plain);
                self.ops.push(Op::This { dst });
                dst.into()
            }
            Receiver::This => return,
        };
        self.require(Claim::Object, &[object]);
    }

    /// Whether Self may be of one of the game's classes, and so not the mod's own.
    fn has_imported_self(&self) -> bool {
        self.function.class.is_some_and(|class| self.linker.imports.classes.contains(&class))
    }

    fn require(&mut self, claim: Claim, args: &[Operand]) {
        self.ops.push(Op::Vet { claim, args: args.into() });
    }

    /// Relocates the fields and texts that an op names, and the type of its place.
    fn relocate_parts(&mut self, op: &mut Op) -> Linking {
        let linker = &mut *self.linker;
        let mut outcome = Ok(());
        op.parts_mut(&mut |part| match part {
            PartMut::In(Operand::Text(text)) => *text = linker.text(*text),
            PartMut::In(Operand::Var(var)) | PartMut::Cell(Cell::Var(var)) | PartMut::Var(var) => {
                match linker.field(var.field) {
                    Ok(field) => var.field = field,
                    Err(refusal) => outcome = Err(refusal),
                }
            }
            _ => {}
        });
        if let Some(place) = op.place_mut() {
            place.ty = linker.ty(place.ty)?;
        }
        outcome
    }

    /// Relocates all other ids. It names every op, so that a new one cannot be forgotten.
    fn relocate_ids(&mut self, op: &mut Op) -> Linking {
        let linker = &mut *self.linker;
        match op {
            &mut Op::Symbol { dst, symbol } => {
                let linked = match symbol {
                    Symbol::Class(class) => Symbol::Class(linker.class(class)?),
                    Symbol::Method(method) => Symbol::Method(self.named_method(method)?),
                };
                *op = Op::Move { dst: dst.into(), src: Operand::Constant(linked.value()) };
            }
            Op::CallLater { method, .. } => *method = self.named_method(*method)?,
            Op::Build { ty, .. } | Op::LoadDefault { ty, .. } | Op::Invoke { signature: ty, .. } => {
                *ty = linker.ty(*ty)?
            }
            Op::Concat { parts, .. } | Op::Append { parts, .. } | Op::Fail { values: parts, .. } => {
                linker.typed(parts)?
            }
            Op::Equal { a, .. } => a.ty = linker.ty(a.ty)?,
            Op::Cast { class, .. } | Op::Create { base: class, .. } => *class = linker.class(*class)?,
            Op::Native { native, .. } => *native = linker.native(*native)?,
            Op::Host { node, wait, .. } => {
                *node = linker.host_node(*node)?;
                *wait = wait.map(|wait| linker.wait(wait)).transpose()?;
            }
            Op::Wait { wait, .. } | Op::CancelWait { wait, .. } => *wait = linker.wait(*wait)?,
            Op::Observe { probe, value } => {
                linker.typed(value.as_mut_slice())?;
                match probe {
                    Probe::Waits { wait, .. } => *wait = linker.wait(*wait)?,
                    Probe::Writes { field, .. } | Probe::Borrows(field) => *field = linker.field(*field)?,
                    _ => {}
                }
            }
            Op::Gate { .. } | Op::Vet { .. } | Op::Audit { .. } | Op::Call { .. } => {
                return Err("it has an op that only the linker may write".to_owned());
            }
            Op::Move { .. }
            | Op::Take { .. }
            | Op::Unary { .. }
            | Op::Binary { .. }
            | Op::Select { .. }
            | Op::Load { .. }
            | Op::Store { .. }
            | Op::Length { .. }
            | Op::Borrow { .. }
            | Op::Lend { .. }
            | Op::Recall { .. }
            | Op::GiveBack { .. }
            | Op::Extend { .. }
            | Op::ToName { .. }
            | Op::Compare { .. }
            | Op::Jump { .. }
            | Op::Branch { .. }
            | Op::Switch { .. }
            | Op::Return { .. }
            | Op::This { .. }
            | Op::AnnounceSpawn { .. }
            | Op::FinishSpawn { .. }
            | Op::BeginDestroy { .. }
            | Op::FinishDestroy { .. }
            | Op::SetTickEnabled { .. }
            | Op::Bind { .. }
            | Op::Unbind { .. }
            | Op::ObserveJoined { .. } => {}
        }
        Ok(())
    }
}

impl Linker<'_> {
    fn typed(&mut self, values: &mut [Typed]) -> Linking {
        for value in values {
            value.ty = self.ty(value.ty)?;
        }
        Ok(())
    }

    fn wait(&self, wait: WaitId) -> Linking<WaitId> {
        self.ids.waits.get(&wait).copied().ok_or_else(|| "it waits in a class of the game".to_owned())
    }
}
