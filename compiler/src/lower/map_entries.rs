//! Reads a map's entry for a node that is about to change it, and so adds its key if that is missing.
//!
//! A `Load` would warn of the key. So each key on the way is looked up with `MapFind`, which gives the default in silence and
//! which every tier and the optimiser know. The `Store` that follows adds the keys, as any write does.

use bpvm_vm::bytecode::{
    BinaryOp, Kind, Label, Native, Op, Operand, Place, Root, Slot, Step, ThinVec, Type, TypeId, UnaryOp, thin_vec,
};

use super::emit::Emitter;
use super::place::Address;
use super::value::RegisterRange;

/// A copy of what a write to a place would replace.
pub struct Entry {
    pub copy: RegisterRange,
    /// Holds whether a write would reach the place. If not, there has been a warning, and the copy is the default.
    pub found: Slot,
    /// Holds whether a write would add a key.
    is_new: Slot,
}

/// Whether the way to a place goes through a map.
pub fn has_key(place: &Place) -> bool {
    place.steps.iter().any(|step| matches!(step, Step::Key { .. }))
}

impl Emitter<'_, '_, '_> {
    /// Like [`Emitter::peek_entry`], but adds the missing keys at once.
    pub fn add_entry(&mut self, place: &Place) -> Entry {
        let entry = self.peek_entry(place);
        let is_there = self.guard(entry.is_new.into());
        self.store(Address::Memory(place.clone()), self.operands(entry.copy));
        self.rejoin(is_there);
        entry
    }

    /// Reads a place that [has a key](has_key), and changes nothing.
    pub fn peek_entry(&mut self, place: &Place) -> Entry {
        let entry = Entry { copy: self.allocate(place.ty), found: self.plain(), is_new: self.plain() };
        let missing = self.block();
        let (value, has_keys) = self.follow_keys(place, missing);
        let is_new = self.unary(UnaryOp::Not, has_keys);
        self.fill_entry(&entry, &value, true, is_new);
        let done = self.block();
        self.jump(done);

        self.enter(missing);
        let default = self.default(place.ty);
        self.fill_entry(&entry, &default, false, Operand::ZERO);
        self.rejoin(done);
        entry
    }

    fn fill_entry(&mut self, entry: &Entry, value: &[Operand], found: bool, is_new: Operand) {
        self.assign(entry.copy, value);
        self.copy(entry.found, Operand::constant(found));
        self.copy(entry.is_new, is_new);
    }

    /// Gives the value at a place, and whether all its keys are there. Goes to `missing` if its object or an index is not.
    fn follow_keys(&mut self, place: &Place, missing: Label) -> (ThinVec<Operand>, Operand) {
        let mut has_keys = Operand::constant(true);
        // The way from the latest map's value, or from the root, to the next step's container.
        let mut way = Place { root: place.root, steps: ThinVec::new(), ty: self.type_at(place.root) };
        let mut value = ThinVec::new();
        for step in &place.steps {
            let (element, offset) = match (step, &self.tables.types()[way.ty]) {
                (&Step::Index { offset, .. }, &Type::Array(item)) => {
                    way.steps.push(step.clone());
                    (item, offset as usize)
                }
                (&Step::Key { ref key, offset }, &Type::Map(key_type, value_type)) => {
                    let map = self.load_or_leave(way.clone(), missing)[0];
                    let (mut slots, has_key) = self.map_find(map, key, [way.ty, key_type, value_type]);
                    has_keys = self.binary(BinaryOp::And, has_keys, has_key);
                    value = slots.split_off(offset as usize);
                    way.root = value.first().map_or(way.root, |&first| Root::Slot(first));
                    way.steps.clear();
                    (value_type, offset as usize)
                }
                _ => unreachable!("an index leads into an array, and a key into a map"),
            };
            way.ty = self.tables.types().leaves(element).get(offset).copied().unwrap_or(place.ty);
        }
        let slots = if way.steps.is_empty() {
            value.into_iter().take(self.tables.types().width(place.ty)).map(Operand::Slot).collect()
        } else {
            self.load_or_leave(Place { ty: place.ty, ..way }, missing)
        };
        (slots, has_keys)
    }

    /// The type of the container at the root of a place that has steps.
    fn type_at(&self, root: Root) -> TypeId {
        let held = |slot: Slot| match self.registers[slot] {
            Kind::Owned(ty) | Kind::Ref(ty) => ty,
            Kind::Plain => unreachable!("a container is not plain"),
        };
        let (whole, offset) = match root {
            Root::Slot(slot) => (held(slot), 0),
            Root::Ref(slot, offset) => (held(slot), offset),
            Root::Var(var) | Root::Object(_, var) => (self.tables.symbols.types.code.fields[var.field].ty, var.offset),
        };
        self.tables.types().leaves(whole)[offset as usize]
    }

    fn load_or_leave(&mut self, place: Place, missing: Label) -> ThinVec<Operand> {
        if let (Root::Slot(slot), []) = (place.root, &*place.steps) {
            return thin_vec![slot.into()];
        }
        let address = Address::Memory(place);
        if !address.may_be_missing() {
            return self.load(address, None);
        }
        let found = self.plain();
        let slots = self.load(address, Some(found));
        let is_there = self.block();
        self.branch(found.into(), is_there, missing);
        self.enter(is_there);
        slots
    }

    /// Returns the registers of the key's value, and whether the map has the key.
    fn map_find(&mut self, map: Operand, key: &[Operand], types: [TypeId; 3]) -> (ThinVec<Slot>, Operand) {
        let [map_type, key_type, value_type] = types;
        let native = self.tables.native(Native {
            node: "MapFind".to_owned(),
            form: 0,
            params: vec![key_type, value_type],
            inputs: vec![map_type, key_type],
            outputs: vec![value_type, TypeId::BOOL],
        });
        let value = self.results(&[value_type]);
        let found = self.plain();
        let results = value.iter().copied().chain([found]).collect();
        let args = [map].into_iter().chain(key.iter().copied()).collect();
        self.op(Op::Native { results, native, subject: None, args });
        (value, found.into())
    }
}
