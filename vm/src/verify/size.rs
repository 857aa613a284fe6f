//! Refuses code that would cost far more to verify and link than it took to write down, before any of that is spent.
//!
//! A few bytes can name a struct of thousands of slots, or a parent with thousands of fields, and do so again and again. So this
//! adds up, in one pass, all that later passes flatten or inherit. Any id in an op may still be outside its table.

use crate::bytecode::{
    Callee, ClassId, Code, ExternId, FunctionId, MethodId, NativeId, Op, Param, Probe, Signature, Table, Type, TypeId,
    WaitId,
};

/// The cost that any code is allowed, in slots.
const ALLOWANCE: usize = 1 << 24;

/// The further cost that code is allowed for each op, operand and slot that it spells out.
const RATE: usize = 8;

/// A class's table of methods is hashed by their ids, so many of them can collide only if there are very many ids.
const MAX_METHODS: usize = 1 << 20;

/// What an entry of such a table costs, with its gaps and its collisions.
const METHOD: usize = 4;

/// What it costs to find an extern among the host's, and compare their types.
const EXTERN: usize = 256;

pub fn is_bounded(code: &Code) -> bool {
    let sizes = Sizes::of(code);
    let mut spelled = 0;
    let mut cost = sizes.tables().saturating_add(sizes.classes());
    for (id, function) in code.functions.iter() {
        spelled += function.slots.len() + function.ops.len();
        for op in function.ops.items() {
            op.parts(&mut |_| spelled += 1);
            cost = cost.saturating_add(sizes.op(id, op).unwrap_or(0));
        }
    }
    code.methods.len() <= MAX_METHODS && cost <= RATE.saturating_mul(spelled).saturating_add(ALLOWANCE)
}

struct Sizes<'c> {
    code: &'c Code,
    /// The slots of a container's entry, or of a delegate's parameters.
    contents: Table<TypeId, usize>,
    /// The bytes that it takes to spell each type.
    spellings: Table<TypeId, usize>,
    /// The slots of the parameters and outputs of each function. The three tables below hold the same for their items.
    functions: Table<FunctionId, usize>,
    methods: Table<MethodId, usize>,
    externs: Table<ExternId, usize>,
    natives: Table<NativeId, usize>,
}

impl<'c> Sizes<'c> {
    fn of(code: &'c Code) -> Self {
        let mut contents = Table::default();
        let mut spellings = Table::<TypeId, usize>::default();
        for id in code.types.ids() {
            let (name, parts): (usize, &[TypeId]) = match &code.types[id] {
                Type::Enum { name, .. } | Type::Struct { name, .. } | Type::Handle { name } => (name.len(), &[]),
                &(Type::Object(class) | Type::Class(class)) => (code.classes[class].name.len(), &[]),
                Type::Array(item) | Type::Set(item) => (0, std::slice::from_ref(item)),
                &Type::Map(key, value) => (0, &[key, value]),
                Type::Delegate(params) => (0, params),
                _ => (0, &[]),
            };
            contents.push(values(code, parts.iter().copied()));
            spellings.push(sum(parts.iter().map(|&part| spellings[part])).saturating_add(name + 8));
        }
        let signature = |signature: &Signature| {
            let passed = |pin: &Param| if pin.by_ref { TypeId::INT64 } else { pin.ty };
            values(code, pins(signature).map(passed))
        };
        // The value on an extern's `ref` pin goes there and back.
        let host_call = |Signature { params, outputs }: &Signature| {
            let changed = params.iter().filter(|param| param.by_ref);
            values(code, params.iter().chain(outputs).chain(changed).map(|pin| pin.ty))
        };
        Self {
            code,
            contents,
            spellings,
            functions: code.functions.items().iter().map(|function| signature(&function.signature)).collect(),
            methods: code.methods.items().iter().map(|method| signature(&method.signature)).collect(),
            externs: code.externs.items().iter().map(|wanted| host_call(&wanted.signature)).collect(),
            natives: (code.natives.items().iter())
                .map(|native| values(code, native.inputs.iter().chain(&native.outputs).copied()))
                .collect(),
        }
    }

    /// The cost of all the tables but the classes.
    fn tables(&self) -> usize {
        let code = self.code;
        let spelling = |ty: TypeId| self.spellings[ty] / 8;
        let types = code.types.ids().map(|ty| {
            let default = code.types.default_function(ty).and_then(|function| self.functions.get(function));
            sum([code.types.width(ty), self.contents[ty], spelling(ty), default.map_or(0, |&size| size)])
        });
        // A host gives the value of a `ref` parameter.
        let functions = code.functions.items().iter().map(|each| values(code, pins(&each.signature).map(|pin| pin.ty)));
        // The refusal of an extern spells its pins.
        let externs =
            code.externs.items().iter().flat_map(|wanted| pins(&wanted.signature).map(|pin| spelling(pin.ty)));
        let waits = code.waits.ids().filter_map(|wait| self.wait(wait));
        let pins = [self.methods.items(), self.externs.items(), self.natives.items()].into_iter().flatten().copied();
        let all = types.chain(functions).chain(externs).chain(waits).chain(pins);
        sum(all).saturating_add(code.externs.len().saturating_mul(EXTERN))
    }

    /// The cost of the classes. Each has a copy of all that it inherits.
    fn classes(&self) -> usize {
        let code = self.code;
        let mut sizes: Table<ClassId, usize> = code
            .classes
            .items()
            .iter()
            .map(|class| 1 + class.interfaces.len() + METHOD * class.methods.len())
            .collect();
        for field in code.fields.items() {
            sizes[field.class] = sizes[field.class].saturating_add(values(code, [field.ty]));
        }
        let mut total = 0;
        for (id, class) in code.classes.iter() {
            sizes[id] = sizes[id].saturating_add(class.parent.map_or(0, |parent| sizes[parent]));
            let methods = class.methods.iter().flat_map(|&(id, body)| [self.methods.get(id), self.functions.get(body)]);
            let setup = class.setup.iter().map(|&function| self.functions.get(function));
            total = sum(methods.chain(setup).flatten().copied().chain([sizes[id], total]));
        }
        total
    }

    /// The cost of one op, or `None` if an id in it is outside its table.
    fn op(&self, within: FunctionId, op: &Op) -> Option<usize> {
        let pins = match *op {
            Op::Call { callee, .. } | Op::Gate { callee, .. } => match callee {
                Callee::Function(function) => *self.functions.get(function)?,
                Callee::Method(method) => *self.methods.get(method)?,
            },
            Op::CallLater { method, .. } => *self.methods.get(method)?,
            // A `Return` spells out the slots of its outputs, or else it is refused and checking stops.
            Op::Return { .. } => self.code.functions[within].signature.outputs.len(),
            Op::Invoke { signature: ty, .. } | Op::Build { ty, .. } => *self.contents.get(ty)?,
            Op::Native { native, .. } => *self.natives.get(native)?,
            Op::Host { node, wait, .. } => sum([*self.externs.get(node)?, wait.map_or(Some(0), |id| self.wait(id))?]),
            Op::Wait { wait, .. }
            | Op::CancelWait { wait, .. }
            | Op::Observe { probe: Probe::Waits { wait, .. }, .. } => self.wait(wait)?,
            // These spell out every slot that they touch, but for those of a place.
            Op::Move { .. }
            | Op::Take { .. }
            | Op::Unary { .. }
            | Op::Binary { .. }
            | Op::Select { .. }
            | Op::Load { .. }
            | Op::LoadDefault { .. }
            | Op::Store { .. }
            | Op::Length { .. }
            | Op::Borrow { .. }
            | Op::Lend { .. }
            | Op::Recall { .. }
            | Op::GiveBack { .. }
            | Op::Concat { .. }
            | Op::Append { .. }
            | Op::Extend { .. }
            | Op::ToName { .. }
            | Op::Equal { .. }
            | Op::Compare { .. }
            | Op::Jump { .. }
            | Op::FinishDestroy { .. }
            | Op::Branch { .. }
            | Op::Switch { .. }
            | Op::This { .. }
            | Op::Cast { .. }
            | Op::Create { .. }
            | Op::AnnounceSpawn { .. }
            | Op::FinishSpawn { .. }
            | Op::BeginDestroy { .. }
            | Op::SetTickEnabled { .. }
            | Op::Bind { .. }
            | Op::Unbind { .. }
            | Op::Symbol { .. }
            | Op::Vet { .. }
            | Op::Fail { .. }
            | Op::Audit { .. }
            | Op::Observe { .. }
            | Op::ObserveJoined { .. } => 0,
        };
        let place = op.place().map_or(0, |(place, _)| values(self.code, [place.ty]) / RATE);
        Some(pins.saturating_add(place))
    }

    fn wait(&self, wait: WaitId) -> Option<usize> {
        self.functions.get(self.code.waits.get(wait)?.resume).copied()
    }
}

fn pins(signature: &Signature) -> impl Iterator<Item = &Param> {
    signature.params.iter().chain(&signature.outputs)
}

/// The slots of some values. One with none still counts as one.
fn values(code: &Code, types: impl IntoIterator<Item = TypeId>) -> usize {
    sum(types.into_iter().map(|ty| code.types.get(ty).map_or(0, |_| code.types.width(ty)).max(1)))
}

fn sum(sizes: impl IntoIterator<Item = usize>) -> usize {
    sizes.into_iter().fold(0, usize::saturating_add)
}
