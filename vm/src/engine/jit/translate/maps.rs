//! Finds, adds and removes the keys of sets and maps, by one call of a routine for the key's form. A search that an earlier op
//! has made is not made again.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::emit::{MemRef, Region, below_link};
use super::places::{Intent, ValueAddress};
use super::translator::Translator;
use crate::bytecode::{Operand, Place, Slot, TypeId};
use crate::engine::jit::routines::{self, NEEDS_SLOW_PATH};
use crate::heap::{BitsKey, EntryLayout, Form, KeyForm, NameKey, PairKey, PlainKey, TextKey};

/// The default of any type of one slot but a struct.
static ZERO: u64 = 0;

/// Selects a generic routine's instance for an [`EntryLayout`].
macro_rules! for_key_form {
    ($routine:ident) => {
        |entry| match entry.key {
            KeyForm::Bits if entry.is_plain_pair() => routines::$routine::<PairKey> as *const (),
            KeyForm::Bits => routines::$routine::<BitsKey> as *const (),
            KeyForm::Name => routines::$routine::<NameKey> as *const (),
            KeyForm::Text => routines::$routine::<TextKey> as *const (),
            KeyForm::Plain { .. } => routines::$routine::<PlainKey> as *const (),
            KeyForm::Other => unreachable!("such a key takes the slow path"),
        }
    };
}

impl Translator<'_, '_, '_, '_> {
    /// Runs `Contains` or `MapFind`, on a container of type `ty`.
    pub fn find(&mut self, ty: TypeId, value: &[Slot], found: Slot) {
        let slots = self.search(self.route().hops.len(), None);
        self.guard_routine(slots);
        let is_there = self.emit.compare(IntCC::NotEqual, slots, 0);
        if let (Some(value_ty), [_, ..]) = (self.program.shapes[ty].entry.value, value) {
            let slots = self.or_default(slots, value_ty);
            self.copy_out(ValueAddress::contiguous(MemRef::new(Region::Elements, slots, 0)), value);
        }
        let is_there = self.widen(is_there);
        self.write(found, is_there);
    }

    /// The address `slots`, or if that is 0 then the address of a type's default.
    fn or_default(&mut self, slots: Value, ty: TypeId) -> Value {
        let shape = &self.program.shapes[ty];
        if shape.form != Form::Struct && shape.width() == 1 {
            let zero = self.emit.address(&raw const ZERO);
            return self.emit.ins().select(slots, slots, zero);
        }
        self.unless_null(slots, |this| {
            let ty = this.emit.word(ty.0.into());
            this.emit.call_runtime(routines::default_of as *const (), &[this.emit.context, ty])
        })
    }

    /// The value, or if it is 0 then what `otherwise` computes.
    fn unless_null(&mut self, value: Value, otherwise: impl FnOnce(&mut Self) -> Value) -> Value {
        let null = self.emit.cold_block();
        let done = self.emit.block();
        let result = self.emit.builder.append_block_param(done, I64);
        self.emit.ins().brif(value, done, &[value.into()], null, &[]);
        self.emit.enter(null);
        let other = otherwise(self);
        self.emit.join(done, &[other]);
        result
    }

    /// Stores a whole value of type `ty` under the route's last key, which is added if it is missing. A set's value has no type.
    pub fn put(&mut self, ty: Option<TypeId>, value: &[Operand]) {
        let count = self.route().hops.len();
        let stored = self.read_containers(value);
        let map = self.writable_map(count, &stored);
        let hop = &self.route().hops[count - 1];
        let add = |this: &mut Self| this.call_keyed(for_key_form!(find_or_add), map, hop.container, hop.operands());
        let slots = match self.known_element(count) {
            Some(known) => self.unless_null(known, add),
            None => add(self),
        };
        self.guard_routine(slots);
        if let Some(ty) = ty {
            self.copy_in(ValueAddress::contiguous(MemRef::new(Region::Elements, slots, 0)), ty, value);
        }
    }

    pub fn remove(&mut self, place: &Place, key: &[Operand], found: Slot) {
        let map = self.container(place, Intent::Write(&[]));
        let was_there = self.call_keyed(for_key_form!(remove), map, place.ty, key);
        self.guard_routine(was_there);
        self.write(found, was_there);
    }

    /// The value that the route's first `count` hops lead to, of which the last is a key. A missing key takes the slow path.
    pub fn map_value(&mut self, count: usize, intent: Intent<'_>) -> MemRef {
        let map = match intent {
            Intent::Read => None,
            Intent::Write(stored) => Some(self.writable_map(count, stored)),
        };
        let slots = self.search(count, map);
        let is_there = self.emit.compare(IntCC::UnsignedGreaterThan, slots, NEEDS_SLOW_PATH as i64);
        self.guard_or_slow_path(is_there);
        MemRef::new(Region::Elements, slots, 0)
    }

    fn writable_map(&mut self, count: usize, stored: &[Value]) -> Value {
        let map = self.container_of_hop(count, Intent::Write(stored));
        self.guard_or_slow_path(map);
        self.guard_unique(map, stored);
        map
    }

    /// What [`routines::find`] returns for the last of the route's first `count` hops. `map` is its container, if that is at hand.
    fn search(&mut self, count: usize, map: Option<Value>) -> Value {
        if let Some(known) = self.known_element(count) {
            return known;
        }
        let hop = &self.route().hops[count - 1];
        let map = map.unwrap_or_else(|| self.container_of_hop(count, Intent::Read));
        let slots = self.call_keyed(for_key_form!(find), map, hop.container, hop.operands());
        self.record_element(count, slots);
        slots
    }

    /// Makes later ops that would reuse one of this op's searches take the slow path, since this op has done so instead.
    pub fn forget_searches(&mut self) {
        let Some(route) = &self.analysis.routes[self.label] else { return };
        for (index, _) in route.hops.iter().enumerate().filter(|(_, hop)| hop.is_keyed()) {
            let unknown = self.emit.word(NEEDS_SLOW_PATH as i64);
            self.record_element(index + 1, unknown);
        }
    }

    fn call_keyed(&mut self, routine: fn(&EntryLayout) -> *const (), map: Value, ty: TypeId, key: &[Operand]) -> Value {
        let entry = &self.program.shapes[ty].entry;
        let key = if let KeyForm::Plain { .. } = entry.key {
            let scratch = below_link(self.frame, key.len());
            self.store_retained(key, scratch);
            self.emit.address_of(scratch)
        } else {
            self.read_int(key[0])
        };
        let layout = self.emit.address(entry);
        self.emit.call_runtime(routine(entry), &[self.emit.context, map, layout, key])
    }

    /// Takes the slow path if a routine's result asks for that.
    pub fn guard_routine(&mut self, result: Value) {
        let is_done = self.emit.compare(IntCC::NotEqual, result, NEEDS_SLOW_PATH as i64);
        self.guard_or_slow_path(is_done);
    }
}
