//! Writes the blocks of one graph, an op at a time. Knows nothing of nodes.

use bpvm_vm::bytecode::{
    BinaryOp, Edge, Id, Kind, Label, Op, Operand, Probe, SiteId, Slot, Table, ThinVec, TypeId, UnaryOp,
};
use foldhash::HashMap;

use super::tables::ProgramTables;
use super::value::{Capture, RegisterRange, Temporaries};
use crate::ir::ops::weight;
use crate::ir::{Exit, GraphBlock};

pub struct Emitter<'e, 't, 'a> {
    pub tables: &'e mut ProgramTables<'t, 'a>,
    pub registers: Table<Slot, Kind>,
    pub blocks: Table<Label, GraphBlock>,
    /// The node that new ops and blocks come from.
    pub site: SiteId,
    /// Whether to emit probes for nodes. It is set if the program is observable, and the compiler did not generate this
    /// graph.
    pub observes_nodes: bool,
    /// For a register that holds a handle, index or key of a place, the other node that wired it.
    pub origins: HashMap<Slot, SiteId>,
    /// The values that the current `Assert` shows if it fails.
    pub captures: Vec<Capture>,
    /// In an audited program, what each block leads to besides other blocks, such as calls and waits.
    pub edges: Vec<(Label, Edge)>,
    current: Label,
}

impl<'e, 't, 'a> Emitter<'e, 't, 'a> {
    pub fn new(tables: &'e mut ProgramTables<'t, 'a>, site: SiteId, observes_nodes: bool) -> Self {
        Emitter {
            tables,
            registers: Table::default(),
            blocks: Table::default(),
            site,
            observes_nodes,
            origins: HashMap::default(),
            captures: Vec::new(),
            edges: Vec::new(),
            current: Label(0),
        }
    }

    /// A new block, which ends its chain until it is given another exit.
    pub fn block(&mut self) -> Label {
        self.tables.work += 1;
        self.blocks.push(GraphBlock { body: Vec::new(), exit: Exit::EndChain, site: self.site })
    }

    pub fn enter(&mut self, block: Label) {
        self.current = block;
    }

    pub fn current(&self) -> Label {
        self.current
    }

    /// Enters a new block.
    pub fn begin(&mut self) -> Label {
        self.current = self.block();
        self.current
    }

    /// Appends an op to the current block, with its probes if the program is observable.
    pub fn op(&mut self, op: Op) {
        self.tables.work += 1 + weight(&op);
        let site = self.site_of(&op);
        if !self.tables.is_observable() {
            return self.blocks[self.current].body.push((op, site));
        }
        self.observe_before(&op);
        let afterwards = self.probes_after(&op);
        self.blocks[self.current].body.push((op, site));
        for (probe, value) in afterwards {
            self.probe(probe, value);
        }
    }

    /// Sets the exit of the current block.
    pub fn exit(&mut self, exit: Exit) {
        if let Exit::Op(Op::Return { .. }) = exit {
            self.probe(Probe::Returns, None);
        }
        if let Exit::Op(op) = &exit {
            self.tables.work += weight(op);
        }
        let block = &mut self.blocks[self.current];
        block.exit = exit;
        block.site = self.site;
        block.body.shrink_to_fit();
    }

    pub fn jump(&mut self, target: Label) {
        self.exit(Exit::Op(Op::Jump { target }));
    }

    /// Goes to `then` unless `condition` is zero.
    pub fn branch(&mut self, condition: Operand, then: Label, otherwise: Label) {
        self.exit(Exit::Op(Op::Branch { test: BinaryOp::NotEqual, a: condition, b: Operand::ZERO, then, otherwise }));
    }

    /// Starts an `if`: enters a new block that runs if `condition` is not zero. Returns the block that runs otherwise,
    /// which ends the chain unless it is passed to [`Emitter::rejoin`].
    pub fn guard(&mut self, condition: Operand) -> Label {
        let then = self.block();
        let otherwise = self.block();
        self.branch(condition, then, otherwise);
        self.enter(then);
        otherwise
    }

    /// Jumps to `otherwise` and enters it. This ends the `if` that [`Emitter::guard`] started.
    pub fn rejoin(&mut self, otherwise: Label) {
        self.jump(otherwise);
        self.enter(otherwise);
    }

    /// New consecutive registers for a value of this type.
    pub fn allocate(&mut self, ty: TypeId) -> RegisterRange {
        let first = Slot(self.registers.len() as u32);
        // Even a struct with no fields needs a register, to be the root of a place.
        let kinds: &[Kind] = match self.tables.types().kinds(ty) {
            [] => &[Kind::Plain],
            kinds => kinds,
        };
        for &kind in kinds {
            self.registers.push(kind);
        }
        self.tables.work += kinds.len() - 1;
        RegisterRange { first, ty }
    }

    pub fn plain(&mut self) -> Slot {
        self.registers.push(Kind::Plain)
    }

    /// A register for an alias of a place of this type.
    pub fn alias(&mut self, ty: TypeId) -> Slot {
        self.registers.push(Kind::Ref(self.tables.types().erased(ty)))
    }

    fn each_slot(&self, registers: RegisterRange) -> impl Iterator<Item = Slot> + use<> {
        let width = self.tables.types().width(registers.ty) as u32;
        (registers.first.0..registers.first.0 + width).map(Slot)
    }

    pub fn slots(&self, registers: RegisterRange) -> ThinVec<Slot> {
        self.each_slot(registers).collect()
    }

    pub fn operands(&self, registers: RegisterRange) -> ThinVec<Operand> {
        self.each_slot(registers).map(Operand::Slot).collect()
    }

    pub fn copy(&mut self, dst: Slot, src: impl Into<Operand>) {
        self.op(Op::Move { dst: dst.into(), src: src.into() });
    }

    pub fn assign(&mut self, registers: RegisterRange, value: &[Operand]) {
        for (dst, &src) in self.each_slot(registers).zip(value) {
            self.copy(dst, src);
        }
    }

    /// New registers that hold a copy of a value.
    pub fn copy_to_new(&mut self, ty: TypeId, value: &[Operand]) -> RegisterRange {
        let registers = self.allocate(ty);
        self.assign(registers, value);
        registers
    }

    /// The registers that will be allocated from now on.
    pub fn temporaries(&self) -> Temporaries {
        Temporaries { first: Slot::at(self.registers.len()) }
    }

    /// Registers that hold a value, and that nothing else names. If the value is in consecutive `temporaries`, as most
    /// results are, it stays there, and they are temporaries no longer. Otherwise it is copied.
    pub fn hold(&mut self, ty: TypeId, value: &[Operand], temporaries: &mut Temporaries) -> RegisterRange {
        let &[Operand::Slot(first), ..] = value else { return self.copy_to_new(ty, value) };
        let registers = RegisterRange { first, ty };
        let is_in_place = first >= temporaries.first
            && self.each_slot(registers).map(Operand::Slot).eq(value.iter().copied())
            && self.registers.items()[first.index()..].starts_with(self.tables.types().kinds(ty))
            && value.iter().all(|&slot| self.origin(slot).is_none());
        if !is_in_place {
            return self.copy_to_new(ty, value);
        }
        // A wide value takes as long to pass on, whether or not it is copied.
        self.tables.work += 2 * value.len() - 1;
        temporaries.first = Slot::at(first.index() + value.len());
        registers
    }

    /// Copies an operand to a new register, so that later writes cannot change it. A constant is returned as it is.
    pub fn snapshot_one(&mut self, operand: Operand) -> Operand {
        let Operand::Slot(slot) = operand else { return operand };
        let dst = self.registers.push(self.registers[slot]);
        self.copy(dst, operand);
        if let Some(origin) = self.origin(operand) {
            self.origins.insert(dst, origin);
        }
        dst.into()
    }

    pub fn unary(&mut self, op: UnaryOp, a: Operand) -> Operand {
        let dst = self.plain();
        self.op(Op::Unary { op, dst: dst.into(), a });
        dst.into()
    }

    pub fn binary(&mut self, op: BinaryOp, a: impl Into<Operand>, b: impl Into<Operand>) -> Operand {
        let dst = self.plain();
        self.op(Op::Binary { op, dst: dst.into(), a: a.into(), b: b.into() });
        dst.into()
    }

    /// The slots of `a` unless `condition` is zero, and else those of `b`.
    pub fn select(&mut self, condition: Operand, a: &[Operand], b: &[Operand], ty: TypeId) -> ThinVec<Operand> {
        let result = self.allocate(ty);
        for (dst, (&a, &b)) in self.each_slot(result).zip(a.iter().zip(b)) {
            self.op(Op::Select { dst: dst.into(), condition, a, b });
        }
        self.operands(result)
    }

    /// Emits an op that gives a value of one slot.
    pub fn produce(&mut self, ty: TypeId, op: impl FnOnce(Slot) -> Op) -> Operand {
        let dst = self.allocate(ty).first;
        self.op(op(dst));
        dst.into()
    }
}
