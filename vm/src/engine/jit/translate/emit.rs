//! Helpers over Cranelift's builder, for memory, calls, control flow and refcounts. Knows nothing of ops.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{
    AbiParam, AliasRegion, AliasRegionData, Block, BlockArg, InstBuilder, InstructionData, MemFlagsData, Opcode,
    SigRef, Signature, Type, Value,
};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder};

use crate::engine::jit::liveness::RegClass;
use crate::engine::jit::routines;
use crate::heap::{Header, Packing};
use crate::world::LINK;

/// An alias region. No byte belongs to two, so Cranelift may keep a value loaded from one across a store to another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Region {
    /// The slots that are promoted to registers, in the frame of the function that is being compiled.
    Frame,
    /// All that a `ref` may alias: variables, and the frame's other slots. So is all below the frame, which each callee
    /// divides in its own way.
    Places,
    /// The elements of arrays.
    Elements,
    /// The headers of strings and containers.
    Headers,
    /// The context, and what only the interpreter changes.
    Tables,
}

/// A memory operand: one word, or one packed element.
#[derive(Clone, Copy)]
pub struct MemRef {
    pub base: Value,
    pub offset: i32,
    pub region: Region,
    pub packing: Packing,
}

impl MemRef {
    pub fn new(region: Region, base: Value, offset: usize) -> Self {
        Self { base, offset: offset as i32, region, packing: Packing::Slots }
    }

    pub fn plus_words(self, words: isize) -> Self {
        Self { offset: self.offset + words as i32 * 8, ..self }
    }

    pub fn packed(self, packing: Packing) -> Self {
        Self { packing, ..self }
    }
}

/// A field of a Rust struct that native code only reads.
pub fn table_field(base: Value, offset: usize) -> MemRef {
    MemRef::new(Region::Tables, base, offset)
}

/// The `count` words just below a frame's link, which take its function's outputs and serve its ops as scratch.
pub fn below_link(frame: Value, count: usize) -> MemRef {
    MemRef::new(Region::Places, frame, 0).plus_words(-((LINK + count) as isize))
}

pub fn register_type(class: RegClass) -> Type {
    match class {
        RegClass::Int => I64,
        RegClass::Float => F64,
    }
}

/// The signature of a function that takes `params` words and returns one.
pub fn word_signature(call_conv: CallConv, params: usize) -> Signature {
    Signature { params: vec![AbiParam::new(I64); params], returns: vec![AbiParam::new(I64)], call_conv }
}

pub struct Emitter<'b, 'f> {
    pub builder: &'b mut FunctionBuilder<'f>,
    /// The address of the [`Context`](crate::engine::jit::runtime::Context).
    pub context: Value,
    regions: [AliasRegion; Region::Tables as usize + 1],
    /// The signatures imported so far, indexed by their number of parameters.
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

    /// A constant address. What it points to must outlive the code, and never move.
    pub fn address<T>(&mut self, pointer: *const T) -> Value {
        self.word(pointer.expose_provenance() as i64)
    }

    pub fn address_of(&mut self, at: MemRef) -> Value {
        self.add(at.base, at.offset.into())
    }

    pub fn add(&mut self, value: Value, number: i64) -> Value {
        let number = self.word(number);
        self.ins().iadd(value, number)
    }

    /// The address `first + index * size`.
    pub fn index(&mut self, first: Value, index: Value, size: usize) -> Value {
        let size = self.word(size as i64);
        let offset = self.ins().imul(index, size);
        self.ins().iadd(first, offset)
    }

    /// Compares an integer of any width with a constant.
    pub fn compare(&mut self, test: IntCC, value: Value, number: i64) -> Value {
        let ty = self.type_of(value);
        let number = self.ins().iconst(ty, number & (u64::MAX >> (64 - ty.bits())) as i64);
        self.ins().icmp(test, value, number)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.builder.func.dfg.value_type(value)
    }

    /// The same bits, as an `I64` or an `F64`.
    pub fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        let value = self.strip_bitcast(value);
        if self.type_of(value) == ty { value } else { self.ins().bitcast(ty, MemFlagsData::new(), value) }
    }

    fn strip_bitcast(&self, value: Value) -> Value {
        match self.definition(value) {
            Some(InstructionData::LoadNoOffset { opcode: Opcode::Bitcast, arg, .. }) => arg,
            _ => value,
        }
    }

    /// The instruction that defines a value.
    fn definition(&self, value: Value) -> Option<InstructionData> {
        let dfg = &self.builder.func.dfg;
        dfg.value_def(value).inst().map(|inst| dfg.insts[inst])
    }

    fn flags(&self, region: Region) -> MemFlagsData {
        MemFlagsData::trusted().with_alias_region(Some(self.regions[region as usize]))
    }

    /// Loads a value of type `ty`. A packed element is instead widened to an `I64`.
    pub fn load(&mut self, ty: Type, at: MemRef) -> Value {
        let flags = self.flags(at.region);
        match at.packing {
            Packing::Slots => self.ins().load(ty, flags, at.base, at.offset),
            Packing::Word => {
                let narrow = self.ins().load(I32, flags, at.base, at.offset);
                self.ins().sextend(I64, narrow)
            }
            Packing::Byte => self.load_unsigned(I8, at.packed(Packing::Slots)),
        }
    }

    pub fn load_word(&mut self, at: MemRef) -> Value {
        self.load(I64, at)
    }

    pub fn load_unsigned(&mut self, ty: Type, at: MemRef) -> Value {
        let narrow = self.load(ty, at);
        self.ins().uextend(I64, narrow)
    }

    /// Loads a word of the context.
    pub fn context_field(&mut self, offset: usize) -> Value {
        self.load(I64, MemRef::new(Region::Tables, self.context, offset))
    }

    pub fn store(&mut self, at: MemRef, value: Value) {
        let value = match at.packing {
            Packing::Slots => self.strip_bitcast(value),
            narrow => {
                let value = self.bitcast(value, I64);
                self.ins().ireduce(if narrow == Packing::Word { I32 } else { I8 }, value)
            }
        };
        let flags = self.flags(at.region);
        self.ins().store(flags, value, at.base, at.offset);
    }

    /// Calls a function that takes words and returns one.
    pub fn call(&mut self, function: Value, args: &[Value]) -> Value {
        let convention = self.builder.func.signature.call_conv;
        let import = || self.builder.import_signature(word_signature(convention, args.len()));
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

    /// A new block, which is cold if the current one is.
    pub fn block_nearby(&mut self) -> Block {
        if self.is_cold() { self.cold_block() } else { self.block() }
    }

    /// Seals a block and switches to it. All jumps to it must have been emitted.
    pub fn enter(&mut self, block: Block) {
        self.builder.seal_block(block);
        self.builder.switch_to_block(block);
    }

    /// Jumps to `otherwise` if `holds` is zero, and else carries on in a new block.
    pub fn jump_unless(&mut self, holds: Value, otherwise: Block, args: &[Value]) {
        let next = self.block_nearby();
        // Cranelift lays out a branch's second target first.
        let fails = self.negate(holds);
        self.ins().brif(fails, otherwise, &block_args(args), next, &[]);
        self.enter(next);
    }

    /// Whether the value is zero. A comparison is inverted, rather than compared again.
    pub fn negate(&mut self, value: Value) -> Value {
        match self.definition(value) {
            Some(InstructionData::IntCompare { cond, args: [a, b], .. }) => self.ins().icmp(cond.complement(), a, b),
            Some(InstructionData::FloatCompare { cond, args: [a, b], .. }) => self.ins().fcmp(cond.complement(), a, b),
            _ => self.compare(IntCC::Equal, value, 0),
        }
    }

    /// Jumps to a block and [enters](Self::enter) it.
    pub fn join(&mut self, block: Block, args: &[Value]) {
        self.ins().jump(block, &block_args(args));
        self.enter(block);
    }

    /// The value that `then` computes, or 0 if its code jumps to the block that it is passed.
    pub fn or_zero(&mut self, then: impl FnOnce(&mut Self, Block) -> Value) -> Value {
        let failed = self.block();
        let done = self.block();
        let value = then(self, failed);
        let result = self.builder.append_block_param(done, I64);
        self.ins().jump(done, &[value.into()]);
        self.enter(failed);
        let zero = self.word(0);
        self.join(done, &[zero]);
        result
    }

    fn refcount_of(block: Value) -> MemRef {
        MemRef::new(Region::Headers, block, offset_of!(Header, refcount))
    }

    /// Whether a heap block's refcount is 1, so that it may be changed in place.
    pub fn is_unique(&mut self, block: Value) -> Value {
        let refcount = self.load(I64, Self::refcount_of(block));
        self.compare(IntCC::Equal, refcount, 1)
    }

    /// Jumps to `shared` if a heap block has another owner, or is among the values that are about to be stored in it.
    pub fn jump_if_shared(&mut self, block: Value, stored: &[Value], shared: Block) {
        let is_unique = self.is_unique(block);
        self.jump_unless(is_unique, shared, &[]);
        for &value in stored {
            let is_other = self.ins().icmp(IntCC::NotEqual, value, block);
            self.jump_unless(is_other, shared, &[]);
        }
    }

    /// Loads a field of 32 bits from a heap block's header.
    pub fn header_field(&mut self, block: Value, offset: usize) -> Value {
        self.load_unsigned(I32, MemRef::new(Region::Headers, block, offset))
    }

    /// Increments the refcount of a string or container. An empty one may be null, and then has none.
    pub fn retain(&mut self, owned: Value) {
        let done = self.block_nearby();
        self.jump_unless(owned, done, &[]);
        self.add_to_refcount(owned, 1);
        self.join(done, &[]);
    }

    /// Decrements the refcount of a string or container, and frees it at zero.
    pub fn release(&mut self, owned: Value) {
        let last = self.cold_block();
        let done = self.block_nearby();
        self.jump_unless(owned, done, &[]);
        let refcount = self.add_to_refcount(owned, -1);
        self.ins().brif(refcount, done, &[], last, &[]);
        self.enter(last);
        self.call_runtime(routines::destroy as *const (), &[self.context, owned]);
        self.join(done, &[]);
    }

    fn add_to_refcount(&mut self, block: Value, change: i64) -> Value {
        let refcount = self.load(I64, Self::refcount_of(block));
        let refcount = self.add(refcount, change);
        self.store(Self::refcount_of(block), refcount);
        refcount
    }

    /// Moves a reference into an owned slot, and releases the slot's old value.
    pub fn replace(&mut self, at: MemRef, owned: Value) {
        let old = self.load(I64, at);
        self.store(at, owned);
        self.release(old);
    }
}

fn block_args(values: &[Value]) -> Vec<BlockArg> {
    values.iter().map(|&value| value.into()).collect()
}
