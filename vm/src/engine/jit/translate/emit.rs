//! Writes Cranelift's instructions for memory, calls of the runtime and counted blocks. Knows nothing of ops.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{
    AliasRegion, AliasRegionData, Block, InstBuilder, InstructionData, MemFlagsData, Opcode, SigRef, Type, Value,
};
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder};

use crate::engine::jit::compiler::signature;
use crate::engine::jit::runtime;
use crate::heap::{Header, Packing};

/// No byte is reached as two of these, so a store to one leaves what was loaded from another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Region {
    /// The slots that are cached in registers, and whatever lies below the frame.
    Frame,
    /// All that a `ref` may alias: variables, and the frame's other slots.
    Places,
    Elements,
    Headers,
    /// The context, and what only the interpreter changes.
    Tables,
}

/// A word of memory, or a packed element.
#[derive(Clone, Copy)]
pub struct At {
    pub base: Value,
    pub offset: i32,
    pub region: Region,
    pub packing: Packing,
}

impl At {
    pub fn new(region: Region, base: Value, offset: usize) -> Self {
        Self { base, offset: offset as i32, region, packing: Packing::Slots }
    }

    /// So many words on.
    pub fn skip(self, words: isize) -> Self {
        Self { offset: self.offset + words as i32 * 8, ..self }
    }
}

pub struct Emitter<'b, 'f> {
    pub builder: &'b mut FunctionBuilder<'f>,
    pub context: Value,
    regions: [AliasRegion; Region::Tables as usize + 1],
    /// By their numbers of parameters.
    signatures: [Option<SigRef>; 7],
}

impl<'b, 'f> Emitter<'b, 'f> {
    pub fn new(builder: &'b mut FunctionBuilder<'f>, context: Value) -> Self {
        let region = |index| AliasRegionData { user_id: index as u32, description: "".into() };
        let regions = std::array::from_fn(|index| builder.func.dfg.alias_regions.insert(region(index)));
        Self { builder, context, regions, signatures: [None; _] }
    }

    pub fn ins(&mut self) -> FuncInstBuilder<'_, 'f> {
        self.builder.ins()
    }

    pub fn word(&mut self, bits: i64) -> Value {
        self.ins().iconst(I64, bits)
    }

    /// Of something that outlives the code.
    pub fn address<T>(&mut self, pointer: *const T) -> Value {
        self.word(pointer.expose_provenance() as i64)
    }

    pub fn add(&mut self, value: Value, number: i64) -> Value {
        let number = self.word(number);
        self.ins().iadd(value, number)
    }

    /// The address of one of several things of this size.
    pub fn index(&mut self, first: Value, index: Value, size: usize) -> Value {
        let size = self.word(size as i64);
        let offset = self.ins().imul(index, size);
        self.ins().iadd(first, offset)
    }

    pub fn compare(&mut self, test: IntCC, value: Value, number: i64) -> Value {
        let ty = self.type_of(value);
        let number = self.ins().iconst(ty, number & (u64::MAX >> (64 - ty.bits())) as i64);
        self.ins().icmp(test, value, number)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.builder.func.dfg.value_type(value)
    }

    /// The same bits, as an `I64` or an `F64`.
    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        let value = self.uncast(value);
        if self.type_of(value) == ty { value } else { self.ins().bitcast(ty, MemFlagsData::new(), value) }
    }

    fn uncast(&self, value: Value) -> Value {
        match self.origin(value) {
            Some(InstructionData::LoadNoOffset { opcode: Opcode::Bitcast, arg, .. }) => arg,
            _ => value,
        }
    }

    /// The instruction that gives a value.
    fn origin(&self, value: Value) -> Option<InstructionData> {
        let dfg = &self.builder.func.dfg;
        dfg.value_def(value).inst().map(|inst| dfg.insts[inst])
    }

    fn flags(&self, region: Region) -> MemFlagsData {
        MemFlagsData::trusted().with_alias_region(Some(self.regions[region as usize]))
    }

    /// A packed element is widened to a slot.
    pub fn load(&mut self, ty: Type, at: At) -> Value {
        let flags = self.flags(at.region);
        match at.packing {
            Packing::Slots => self.ins().load(ty, flags, at.base, at.offset),
            Packing::Word => {
                let narrow = self.ins().load(I32, flags, at.base, at.offset);
                self.ins().sextend(I64, narrow)
            }
            Packing::Byte => self.load_unsigned(I8, At { packing: Packing::Slots, ..at }),
        }
    }

    pub fn load_unsigned(&mut self, ty: Type, at: At) -> Value {
        let narrow = self.load(ty, at);
        self.ins().uextend(I64, narrow)
    }

    /// A field of the context.
    pub fn given(&mut self, offset: usize) -> Value {
        self.load(I64, At::new(Region::Tables, self.context, offset))
    }

    pub fn store(&mut self, at: At, value: Value) {
        let value = match at.packing {
            Packing::Slots => self.uncast(value),
            narrow => {
                let value = self.cast(value, I64);
                self.ins().ireduce(if narrow == Packing::Word { I32 } else { I8 }, value)
            }
        };
        let flags = self.flags(at.region);
        self.ins().store(flags, value, at.base, at.offset);
    }

    /// Calls a function that takes words and gives one.
    pub fn call(&mut self, function: Value, args: &[Value]) -> Value {
        let convention = self.builder.func.signature.call_conv;
        let import = || self.builder.import_signature(signature(convention, args.len()));
        let signature = *self.signatures[args.len()].get_or_insert_with(import);
        let call = self.ins().call_indirect(signature, function, args);
        self.builder.inst_results(call)[0]
    }

    pub fn call_runtime(&mut self, function: *const (), args: &[Value]) -> Value {
        let function = self.address(function);
        self.call(function, args)
    }

    pub fn block(&mut self) -> Block {
        self.builder.create_block()
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.block();
        self.builder.set_cold_block(block);
        block
    }

    fn is_cold(&self) -> bool {
        self.builder.current_block().is_some_and(|block| self.builder.func.layout.is_cold(block))
    }

    /// One that is as cold as the current one.
    pub fn block_nearby(&mut self) -> Block {
        if self.is_cold() { self.cold_block() } else { self.block() }
    }

    /// Goes on in a block to which no more jumps will lead.
    pub fn enter(&mut self, block: Block) {
        self.builder.seal_block(block);
        self.builder.switch_to_block(block);
    }

    /// Goes on only if the value is not zero.
    pub fn unless(&mut self, holds: Value, otherwise: Block, args: &[Value]) {
        let (next, args) = (self.block_nearby(), args.iter().map(|&arg| arg.into()).collect::<Vec<_>>());
        // Cranelift lays out a branch's second target first.
        let fails = self.negate(holds);
        self.ins().brif(fails, otherwise, &args, next, &[]);
        self.enter(next);
    }

    /// Whether the value is zero.
    pub fn negate(&mut self, value: Value) -> Value {
        match self.origin(value) {
            Some(InstructionData::IntCompare { cond, args: [a, b], .. }) => self.ins().icmp(cond.complement(), a, b),
            Some(InstructionData::FloatCompare { cond, args: [a, b], .. }) => self.ins().fcmp(cond.complement(), a, b),
            _ => self.compare(IntCC::Equal, value, 0),
        }
    }

    /// Falls into a block, which has had its other jumps.
    pub fn join(&mut self, block: Block, args: &[Value]) {
        self.ins().jump(block, &args.iter().map(|&arg| arg.into()).collect::<Vec<_>>());
        self.enter(block);
    }

    /// What `then` gives, or 0 if it jumps to the block that it is passed.
    pub fn or_zero(&mut self, then: impl FnOnce(&mut Self, Block) -> Value) -> Value {
        let (failed, done) = (self.block(), self.block());
        let (value, result) = (then(self, failed), self.builder.append_block_param(done, I64));
        self.ins().jump(done, &[value.into()]);
        self.enter(failed);
        let zero = self.word(0);
        self.join(done, &[zero]);
        result
    }

    pub fn count_of(block: Value) -> At {
        At::new(Region::Headers, block, offset_of!(Header, refcount))
    }

    /// A field of 32 bits in a block's header.
    pub fn header(&mut self, block: Value, offset: usize) -> Value {
        self.load_unsigned(I32, At::new(Region::Headers, block, offset))
    }

    /// Takes one more count of a string or container, which may be empty.
    pub fn retain(&mut self, owned: Value) {
        let done = self.block();
        self.unless(owned, done, &[]);
        self.add_to_count(owned, 1);
        self.join(done, &[]);
    }

    pub fn release(&mut self, owned: Value) {
        let (last, done) = (self.cold_block(), self.block());
        self.unless(owned, done, &[]);
        let count = self.add_to_count(owned, -1);
        self.ins().brif(count, done, &[], last, &[]);
        self.enter(last);
        self.call_runtime(runtime::destroy as *const (), &[self.context, owned]);
        self.join(done, &[]);
    }

    fn add_to_count(&mut self, block: Value, change: i64) -> Value {
        let count = self.load(I64, Self::count_of(block));
        let count = self.add(count, change);
        self.store(Self::count_of(block), count);
        count
    }

    /// Moves a count into an owned slot, and releases what was there.
    pub fn replace(&mut self, at: At, owned: Value) {
        let old = self.load(I64, at);
        self.store(at, owned);
        self.release(old);
    }
}
