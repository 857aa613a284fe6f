//! Writes the small functions that stand between a mod and its game.

use super::{Linker, Linking};
use crate::bytecode::{
    BinaryOp, Callee, Claim, ClassId, FieldId, Function, FunctionId, Id, Kind, Label, Method, MethodId, MethodKind, Op,
    Operand, Param, Place, Receiver, Right, Root, Signature, SiteId, Slot, Step, Table, ThinVec, Var, thin_vec,
};

/// Identifies a stub, so that it is written once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stub {
    Gate(Callee),
    Broadcast(FieldId),
}

/// A function that is being written. Its first slots are its parameters, and its outputs follow them.
struct Draft {
    slots: Table<Slot, Kind>,
    args: ThinVec<Operand>,
    results: ThinVec<Slot>,
    ops: Vec<Op>,
}

impl Draft {
    fn call(&mut self, function: FunctionId, results: ThinVec<Slot>) {
        let callee = Callee::Function(function);
        self.ops.push(Op::Call { results, callee, receiver: Receiver::This, args: self.args.clone() });
    }
}

impl Linker<'_> {
    /// The function by which the game, the host or another mod enters one of the mod's.
    pub(super) fn way_in(&mut self, function: FunctionId) -> Linking<FunctionId> {
        let site = self.site(self.from.functions[function].sites[Label(0)]);
        let target = if self.imports.functions.contains(&function) {
            // The body is inherited, and serves an interface that the mod's class adds.
            self.way_to_import(function, site)?
        } else {
            self.own_function(function)?
        };
        Ok(self.gate(Callee::Function(target), site, true))
    }

    /// A function of the mod that only calls an imported one.
    fn way_to_import(&mut self, function: FunctionId, site: SiteId) -> Linking<FunctionId> {
        let (callee, right) = self.imported_function(function)?;
        let callee =
            callee.ok_or_else(|| format!("the game no longer has `{}`", self.from.functions[function].name))?;
        Ok(self.forwarder(callee, right < Right::Full, site))
    }

    /// The function by which the mod calls the game's code, or whatever overrides that.
    pub(super) fn way_out(&mut self, callee: Callee, site: SiteId) -> FunctionId {
        self.gate(callee, site, false)
    }

    /// A method of the mod that calls one of the game's. Delegates and timers name it instead, so that they are known to be the mod's.
    pub(super) fn twin(&mut self, method: MethodId, is_own_only: bool, site: SiteId) -> MethodId {
        if let Some(&known) = self.ids.twins.get(&method) {
            return known;
        }
        let Method { name, owner, signature, .. } = self.out.methods[method].clone();
        let name = self.qualified(&format!("{}.{name}", self.out.classes[owner].name));
        let twin =
            self.out.methods.push(Method { name, owner: ClassId::OBJECT, signature, kind: MethodKind::Declared });
        let forwarder = self.forwarder(Callee::Method(method), is_own_only, site);
        let gate = self.gate(Callee::Function(forwarder), site, true);
        self.out.classes[ClassId::OBJECT].methods.push((twin, gate));
        self.ids.twins.insert(method, twin);
        twin
    }

    fn forwarder(&mut self, callee: Callee, is_own_only: bool, site: SiteId) -> FunctionId {
        let way_out = self.way_out(callee, site);
        let header = self.header(callee);
        let mut draft = self.draft(&header.signature);
        if is_own_only {
            let dst = draft.slots.push(Kind::Plain);
            draft.ops.extend([Op::This { dst }, Op::Vet { claim: Claim::Object, args: thin_vec![dst.into()] }]);
        }
        draft.call(way_out, draft.results.clone());
        self.finish(header, draft, site, true)
    }

    /// Writes a function that calls `callee` on its owner's account. A gate into the mod is the mod's, so that a caller who finds
    /// it in a table of methods knows whose account that is.
    fn gate(&mut self, callee: Callee, site: SiteId, is_own: bool) -> FunctionId {
        if let Some(&known) = self.ids.stubs.get(&Stub::Gate(callee)) {
            return known;
        }
        let header = self.header(callee);
        let mut draft = self.draft(&header.signature);
        let done = draft.slots.push(Kind::Plain);
        let Draft { args, results, .. } = &draft;
        draft.ops = vec![
            Op::Gate { done, results: results.clone(), callee, args: args.clone() },
            Op::Branch { test: BinaryOp::Equal, a: done.into(), b: Operand::ZERO, then: Label(2), otherwise: Label(3) },
            Op::Call { results: results.clone(), callee, receiver: Receiver::This, args: args.clone() },
        ];
        let gate = self.finish(header, draft, site, is_own);
        self.ids.stubs.insert(Stub::Gate(callee), gate);
        gate
    }

    /// Puts the game's hooks, such as the transitions of its state machines, around an override in the mod's class.
    pub(super) fn with_hooks(&mut self, class: ClassId, method: MethodId, gate: FunctionId) -> FunctionId {
        let classes = self.offered.game.code.classes.len();
        let base = self.out.ancestry(class).find(|base| base.index() < classes).unwrap_or(ClassId::OBJECT);
        let Some(hooks) = self.offered.hooks(base, method) else { return gate };
        let header = Function { class: Some(class), ..self.header(Callee::Function(gate)) };
        let mut draft = self.draft(&header.signature);
        for &function in hooks.before.iter().chain([&gate]).chain(&hooks.after) {
            draft.call(function, ThinVec::new());
        }
        let site = self.out.functions[gate].sites[Label(0)];
        self.finish(header, draft, site, false)
    }

    /// A function of the game that calls all that is bound to one of its dispatchers.
    pub(super) fn broadcast(&mut self, field: FieldId, site: SiteId) -> Linking<FunctionId> {
        if let Some(&known) = self.ids.stubs.get(&Stub::Broadcast(field)) {
            return Ok(known);
        }
        let declared = &self.out.fields[field];
        let (delegate, params) = self.out.types.delegate_of(declared.ty).ok_or("it calls what is no dispatcher")?;
        let params = params.iter().map(|&ty| Param { name: String::new(), ty, by_ref: false }).collect();
        let signature = Signature { params, outputs: Vec::new() };
        let header =
            Function { name: declared.name.clone(), class: Some(declared.class), signature, ..Function::default() };
        let array = self.out.types.leaves(declared.ty)[0];

        let mut draft = self.draft(&header.signature);
        let list = draft.slots.push(self.out.types.kinds(array)[0]);
        let [index, length, object, method] = [(); 4].map(|()| draft.slots.push(Kind::Plain));
        let whole = |root| Place { root, steps: ThinVec::new(), ty: array };
        let element = Place {
            root: Root::Slot(list),
            steps: thin_vec![Step::Index { index: index.into(), offset: 0 }],
            ty: delegate,
        };
        draft.ops = vec![
            Op::Load { dst: thin_vec![list], place: whole(Root::Var(Var { field, offset: 0 })), found: None },
            Op::Length { dst: length, place: whole(Root::Slot(list)) },
            Op::Move { dst: index.into(), src: Operand::ZERO },
            Op::Branch { test: BinaryOp::Less, a: index.into(), b: length.into(), then: Label(4), otherwise: Label(8) },
            Op::Load { dst: thin_vec![object, method], place: element, found: None },
            Op::Invoke { object: object.into(), method: method.into(), signature: delegate, args: draft.args.clone() },
            Op::Binary { op: BinaryOp::AddInt, dst: index.into(), a: index.into(), b: Operand::constant(1) },
            Op::Jump { target: Label(3) },
        ];
        let function = self.finish(header, draft, site, false);
        self.ids.stubs.insert(Stub::Broadcast(field), function);
        Ok(function)
    }

    /// An empty function that takes and gives what `callee` does, and has its name.
    fn header(&self, callee: Callee) -> Function {
        let (name, class, signature) = match callee {
            Callee::Function(id) => {
                let function = &self.out.functions[id];
                (&function.name, function.class, &function.signature)
            }
            Callee::Method(id) => (&self.out.methods[id].name, Some(ClassId::OBJECT), &self.out.methods[id].signature),
        };
        Function { name: name.clone(), class, signature: signature.clone(), ..Function::default() }
    }

    fn draft(&self, signature: &Signature) -> Draft {
        let mut slots = Table::<Slot, Kind>::default();
        let args = signature.param_kinds(&self.out.types).into_iter().map(|kind| slots.push(kind).into()).collect();
        let results = signature.output_kinds(&self.out.types).into_iter().map(|kind| slots.push(kind)).collect();
        Draft { slots, args, results, ops: Vec::new() }
    }

    /// Ends a draft with a return of its outputs, and adds it as the mod's function or as the game's.
    fn finish(&mut self, header: Function, mut draft: Draft, site: SiteId, is_own: bool) -> FunctionId {
        draft.ops.push(Op::Return { values: draft.results.iter().map(|&slot| slot.into()).collect() });
        let sites = vec![site; draft.ops.len()].into();
        let function = Function { slots: draft.slots, ops: draft.ops.into(), sites, ..header };
        self.add_function(function, is_own.then_some(self.id))
    }
}
