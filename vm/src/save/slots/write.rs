//! Builds strings, containers and rows of slots, and stores them in a world that is being restored.
//!
//! A [`WorldBuilder`] holds one refcount on each block that it makes, until its scope `'b` ends. A [`BlockRef`] or [`Row`]
//! cannot leave that scope, so it needs no refcounts of its own, and an early return leaks nothing.

use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::bytecode::{ClassId, FieldId, MethodId, TypeId, Var, WaitId};
use crate::error::Error;
use crate::fault::Stop;
use crate::heap::{self, ArrayMut, Form, Shapes, SparseMut, View};
use crate::layout::SetFlag;
use crate::schema::Schema;
use crate::world::{Arguments, Handle, State, Waiter, Writer};

/// A world that is being filled from an image.
pub struct WorldBuilder<'b> {
    pub program: &'b Schema,
    pub state: &'b mut State,
    /// Invariant: each of these is a string or container, and holds a refcount.
    kept: &'b mut Vec<u64>,
}

/// A string or container. Invariant: it has the [`storage_type`] `ty`, and stays alive and unchanged for `'b`.
#[derive(Clone, Copy)]
pub struct BlockRef<'b> {
    slot: u64,
    ty: TypeId,
    scope: PhantomData<&'b ()>,
}

/// A string or container that has just been made. Invariant: it is of type `ty`, and this holds its only refcount.
#[must_use = "it leaks unless it is given to `WorldBuilder::keep`"]
pub struct NewBlock {
    slot: u64,
    ty: TypeId,
}

/// The slots of some values, or of an instance, side by side.
///
/// Invariant: in `slots` and `defaults`, each slot that has a block type is empty, or is a block of that type which is alive
/// for `'b`.
pub struct Row<'b> {
    shapes: &'b Shapes,
    slots: Vec<u64>,
    /// What the slots started as.
    defaults: Vec<u64>,
    /// The [`storage_type`] of each slot that holds a string or container.
    block_types: Vec<Option<TypeId>>,
    /// The type and first slot of each value.
    values: Vec<(TypeId, usize)>,
    /// The class, if this is an instance's row.
    class: Option<ClassId>,
}

/// An array, set or map that is being filled in order. It leaks unless it is finished or discarded.
///
/// Invariant: `slot` is of type `ty`, and this holds its only refcount. A set or map has `len` reserved positions, of which
/// those below `next` have been made holes in the heap or are listed in `holes`.
pub struct ContainerBuilder {
    slot: u64,
    ty: TypeId,
    len: usize,
    next: usize,
    /// The rank and position of each hole.
    holes: Vec<(u32, usize)>,
}

/// One block can stand in for another only if this type is the same. Strings and names share their blocks, and so do
/// containers that differ only in the classes that they hold.
pub fn storage_type(shapes: &Shapes, ty: TypeId) -> TypeId {
    if ty == TypeId::NAME { TypeId::STRING } else { shapes[ty].erased }
}

/// Releases what a [`WorldBuilder`] has kept, even if a closure of the host panics.
struct Scope<'s> {
    state: &'s mut State,
    kept: Vec<u64>,
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        self.state.heap.remember_hashes(false);
        for slot in self.kept.drain(..) {
            // SAFETY: `kept` holds a refcount on each, and every `BlockRef` and `Row` ended with the builder's lifetime.
            unsafe { self.state.heap.release(slot) };
        }
    }
}

impl<'b> WorldBuilder<'b> {
    /// Lends `work` a builder. Afterwards, frees the blocks that it made and did not store in the world.
    pub fn scope<T>(program: &Schema, state: &mut State, work: impl FnOnce(WorldBuilder<'_>) -> T) -> T {
        state.objects.check_program(program);
        let mut scope = Scope { state, kept: Vec::new() };
        scope.state.heap.remember_hashes(true);
        work(WorldBuilder { program, state: scope.state, kept: &mut scope.kept })
    }

    /// The strings and containers in the world's literals, struct defaults and class templates.
    pub fn constants(&self) -> Vec<View<'b>> {
        let program = self.program;
        let shapes = &*program.shapes;
        let mut blocks: Vec<(TypeId, u64)> = self.state.texts.iter().map(|&text| (TypeId::STRING, text)).collect();
        let mut add = |ty: TypeId, slots: &[u64]| {
            let shape = &shapes[ty];
            blocks.extend(shape.owned.iter().map(|&slot| (shape.leaves[slot as usize], slots[slot as usize])));
        };
        for ty in shapes.ids().filter(|&ty| program.code.types.default_function(ty).is_some()) {
            add(ty, self.state.heap.default_of(ty));
        }
        for (class, layout) in program.layout.classes.iter() {
            let template = self.state.objects.template(class);
            for &field in &layout.fields {
                add(program.code.fields[field].ty, &template[program.layout.first_slot(field)..]);
            }
        }
        // SAFETY: each slot was paired with its type above. A world keeps its constants unchanged for as long as it lives.
        blocks.into_iter().map(|(ty, slot)| unsafe { View::single(shapes, ty, slot) }).collect()
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> Result<NewBlock, Error> {
        Ok(NewBlock { slot: self.state.heap.text(text)?, ty: TypeId::STRING })
    }

    /// Keeps a new block until the scope ends. If an `equal` one exists already, frees the new one and returns that.
    #[inline]
    pub fn keep(&mut self, block: NewBlock, equal: Option<BlockRef<'b>>) -> BlockRef<'b> {
        if let Some(equal) = equal {
            // SAFETY: a `NewBlock` holds a refcount, and this one is consumed.
            unsafe { self.state.heap.release(block.slot) };
            return equal;
        }
        self.kept.push(block.slot);
        BlockRef { slot: block.slot, ty: storage_type(&self.program.shapes, block.ty), scope: PhantomData }
    }

    /// A row of values of these types, which start at the types' defaults.
    pub fn row_of_values(&self, types: &[TypeId]) -> Row<'b> {
        let mut defaults = Vec::new();
        let mut values = Vec::new();
        for &ty in types {
            values.push((ty, defaults.len()));
            defaults.extend(self.state.heap.default_of(ty));
        }
        Row::new(&self.program.shapes, defaults, values, None)
    }

    /// A row for an instance, which starts as its class's template.
    pub fn row_of_class(&self, class: ClassId) -> Row<'b> {
        let Schema { code, layout, shapes, .. } = self.program;
        let values =
            layout.classes[class].fields.iter().map(|&field| (code.fields[field].ty, layout.first_slot(field)));
        Row::new(shapes, self.state.objects.template(class).to_vec(), values.collect(), Some(class))
    }

    /// A row with the one value of a field, which starts at the field's default in this class.
    pub fn row_of_field(&self, class: ClassId, field: FieldId) -> Row<'b> {
        let Schema { code, layout, shapes, .. } = self.program;
        assert!(layout.descends(class, code.fields[field].class));
        let ty = code.fields[field].ty;
        let default = &self.state.objects.template(class)[layout.first_slot(field)..][..shapes[ty].width()];
        Row::new(shapes, default.to_vec(), vec![(ty, 0)], None)
    }

    /// Overwrites all of an object's fields, and resets the row.
    #[inline]
    pub fn store(&mut self, object: Handle, row: &mut Row<'b>) {
        let instance = self.state.objects.get_including_dead(object).expect("the object has been made");
        assert!(row.class == Some(instance.class));
        let layout = &self.program.layout.classes[instance.class];
        // SAFETY: the row is of the instance's class, so it has the same slots, and the blocks in them are alive. Those get a
        // refcount for the instance. The instance's old values end up in the row, which is reset once they are released.
        unsafe {
            heap::retain_at(row.slots.as_ptr(), &layout.owned);
            // Slot 0 is the instance's header, and no field.
            for (index, slot) in row.slots.iter_mut().enumerate().skip(1) {
                *slot = instance.vars.add(index * layout.stride).replace(*slot);
            }
            self.state.heap.release_at(row.slots.as_ptr(), &layout.owned);
        }
        row.reset();
    }

    /// Overwrites one of an object's fields with its value in the row.
    pub fn store_field(&mut self, object: Handle, row: &Row<'b>, field: FieldId) {
        let Schema { code, layout, shapes, .. } = self.program;
        assert!(row.class.is_some_and(|class| layout.descends(class, code.fields[field].class)));
        let vars = self.vars_with(object, field);
        let first = layout.first_slot(field);
        for index in first..first + shapes[code.fields[field].ty].width() {
            // SAFETY: both the instance and the row have the field, so this slot has one type in both. A block in the row is
            // alive, and one in the instance holds a refcount.
            unsafe {
                let slot = vars.add(index * layout.stride(field));
                if row.block_types[index].is_some() {
                    self.state.heap.replace(slot.as_ptr(), heap::retain(row.slots[index]));
                } else {
                    slot.write(row.slots[index]);
                }
            }
        }
    }

    /// The slot of an object's `Int` field.
    pub fn int_field(&mut self, object: Handle, field: FieldId) -> &mut u64 {
        assert!(self.program.code.fields[field].ty == TypeId::INT);
        // SAFETY: the field is one plain slot, and the world stays borrowed.
        unsafe { self.first_slot(object, field).as_mut() }
    }

    /// An object's array field.
    pub fn array_field(&mut self, object: Handle, field: FieldId) -> ArrayMut<'_> {
        let ty = self.program.code.fields[field].ty;
        assert!(self.program.shapes[ty].form == Form::Array);
        let mut slot = self.first_slot(object, field);
        // SAFETY: the slot is a field of this type, which holds a refcount, and the world stays borrowed.
        unsafe { ArrayMut::new(&mut self.state.heap, &self.program.shapes, ty, slot.as_mut()) }
    }

    /// The bindings of an object's dispatcher.
    pub fn bindings(&mut self, object: Handle, dispatcher: FieldId) -> heap::Bindings<'_> {
        self.state.checked_bindings(self.program, object, dispatcher).expect("the object has the dispatcher").0
    }

    /// Whether an object is waiting at this latent node already.
    pub fn is_waiting(&self, object: Handle, wait: WaitId) -> bool {
        // SAFETY: the verifier makes a wait's field one slot wide, and `first_slot` checks that the object has it.
        unsafe { self.first_slot(object, self.program.code.waits[wait].field).read() != 0 }
    }

    /// Starts an object's wait at a delay.
    pub fn start_delay(&mut self, object: Handle, wait: WaitId, deadline: f64) -> Result<(), Error> {
        assert!(self.program.code.waits[wait].node.is_none());
        let waiter = self.waiter(object, wait);
        let State { waits, objects, heap, .. } = &mut *self.state;
        if self.program.code.waits[wait].in_real_time {
            return Ok(waits.start_in_real_time(objects, heap.memory_mut(), waiter, deadline, false)?);
        }
        Ok(waits.start(objects, heap.memory_mut(), waiter, deadline)?)
    }

    /// Starts an object's wait at a latent host node, and returns the ticket's number. `target` is alive, or 0.
    pub fn open_ticket(&mut self, object: Handle, wait: WaitId, target: Handle) -> Result<u64, Error> {
        let waiter = self.waiter(object, wait);

        Ok(self.state.open_ticket(waiter, target)?)
    }

    /// Copies a row as the arguments of a later call.
    pub fn arguments(&self, method: MethodId, values: &Row<'b>) -> Arguments {
        let params = &self.program.code.methods[method].signature.params;
        assert!(
            values.class.is_none() && values.values.iter().map(|(ty, _)| ty).eq(params.iter().map(|param| &param.ty))
        );
        // SAFETY: the row holds values of the parameters' types, as just checked, and its blocks are alive.
        unsafe { Arguments::copy(self.program, method, &values.slots) }
    }

    pub fn complete_ticket(&mut self, number: u64, deadline: f64, outputs: &Row<'b>) -> Result<(), Error> {
        let write = self.copy_outputs(number, outputs)?;
        self.state.complete(self.program, number, deadline, write)
    }

    /// It is an [`Error::Mismatch`] if the exit does not repeat.
    pub fn fire_ticket(&mut self, number: u64, deadline: f64, outputs: &Row<'b>) -> Result<(), Error> {
        let write = self.copy_outputs(number, outputs)?;
        self.state.fire(self.program, number, deadline, write)
    }

    /// A closure that writes a copy of a row as the outputs of a ticket.
    fn copy_outputs<'r>(
        &self,
        number: u64,
        outputs: &'r Row<'b>,
    ) -> Result<impl FnOnce(&mut Writer<'_>) -> Result<(), Error> + use<'r, 'b>, Error> {
        let params = &self.program.resume_params[self.state.waiter_of(number)?.wait()];
        assert!(outputs.class.is_none() && outputs.values.iter().map(|(ty, _)| ty).eq(&params.types));
        Ok(move |row: &mut Writer<'_>| {
            // SAFETY: the row holds values of the parameters' types, as just checked, and its blocks are alive.
            unsafe {
                row.copy_from(&outputs.slots);
                heap::retain_at(outputs.slots.as_ptr(), &params.owned);
            }
            Ok(())
        })
    }

    fn waiter(&self, object: Handle, wait: WaitId) -> Waiter {
        let field = self.program.code.waits[wait].field;
        self.vars_with(object, field);
        let offset = self.program.layout.offset(Var { field, offset: 0 });
        // SAFETY: this is the offset of the wait's field, and `vars_with` has just checked that the object has it.
        unsafe { Waiter::new(object, wait, offset) }
    }

    /// The address of a field's first slot, which exists unless the field is an empty struct.
    fn first_slot(&self, object: Handle, field: FieldId) -> NonNull<u64> {
        let offset = self.program.layout.offset(Var { field, offset: 0 });
        NonNull::new(self.vars_with(object, field).as_ptr().wrapping_add(offset)).expect("a slot has an address")
    }

    /// The slots of an object. Panics unless it has this field.
    fn vars_with(&self, object: Handle, field: FieldId) -> NonNull<u64> {
        let instance = self.state.objects.get_including_dead(object).expect("the object has been made");
        assert!(self.program.layout.descends(instance.class, self.program.code.fields[field].class));
        instance.vars
    }
}

impl<'b> BlockRef<'b> {
    /// Panics unless the value is a string or container.
    pub fn of(shapes: &Shapes, block: View<'b>) -> Self {
        assert!(matches!(block.shape().form, Form::String | Form::Name | Form::Array | Form::Sparse));
        Self { slot: block.get(), ty: storage_type(shapes, block.ty()), scope: PhantomData }
    }

    /// Two references are to the same block exactly if this is equal.
    pub fn address(self) -> u64 {
        self.slot
    }
}

impl NewBlock {
    #[inline]
    pub fn view<'v>(&'v self, shapes: &'v Shapes) -> View<'v> {
        // SAFETY: the block has this type, and `self` keeps it alive.
        unsafe { View::single(shapes, self.ty, self.slot) }
    }
}

impl<'b> Row<'b> {
    /// `defaults` must be constants of the world, laid out as `values` says. That establishes the invariant.
    fn new(shapes: &'b Shapes, defaults: Vec<u64>, values: Vec<(TypeId, usize)>, class: Option<ClassId>) -> Self {
        let mut block_types = vec![None; defaults.len()];
        for &(ty, first) in &values {
            for &offset in &shapes[ty].owned {
                block_types[first + offset as usize] = Some(storage_type(shapes, shapes[ty].leaves[offset as usize]));
            }
        }
        Self { shapes, slots: defaults.clone(), defaults, block_types, values, class }
    }

    /// Gives every slot its default again.
    #[inline]
    pub fn reset(&mut self) {
        self.slots.copy_from_slice(&self.defaults);
    }

    #[inline(always)]
    pub fn set_plain(&mut self, index: usize, bits: u64) {
        assert!(self.block_types[index].is_none());
        self.slots[index] = bits;
    }

    #[inline]
    pub fn set_flag(&mut self, flag: SetFlag) {
        self.set_plain(flag.slot, self.slots[flag.slot] | flag.mask);
    }

    /// `None` is an empty string or container.
    #[inline]
    pub fn set_block(&mut self, index: usize, block: Option<BlockRef<'b>>) {
        assert!(block.is_none_or(|block| self.block_types[index] == Some(block.ty)));
        self.slots[index] = block.map_or(0, |block| block.slot);
    }

    /// The value at `index`, if the row has that many.
    #[inline]
    pub fn value(&self, index: usize) -> Option<View<'_>> {
        let &(ty, first) = self.values.get(index)?;
        // SAFETY: a value of this type starts there, and by the row's invariant its blocks are alive.
        Some(unsafe { View::new(self.shapes, ty, self.slots[first..].as_ptr()) })
    }

    /// What the value at `index` started as.
    pub fn default_value(&self, index: usize) -> Option<View<'_>> {
        let &(ty, first) = self.values.get(index)?;
        // SAFETY: a value of this type starts there, and by the row's invariant its blocks are alive.
        Some(unsafe { View::new(self.shapes, ty, self.defaults[first..].as_ptr()) })
    }
}

impl ContainerBuilder {
    /// An empty container.
    pub fn new(ty: TypeId) -> Self {
        Self { slot: 0, ty, len: 0, next: 0, holes: Vec::new() }
    }

    /// Panics unless the container is an array.
    #[inline]
    pub fn array<'s>(&'s mut self, world: &'s mut WorldBuilder<'_>) -> ArrayMut<'s> {
        // SAFETY: the slot has this type and holds a refcount. No view of it exists yet, so none can be passed back in.
        unsafe { ArrayMut::new(&mut world.state.heap, &world.program.shapes, self.ty, &mut self.slot) }
    }

    /// Gives an empty set or map `len` positions, each of which must then be filled by `add_entry` or `add_hole`.
    pub fn reserve_positions(&mut self, world: &mut WorldBuilder<'_>, len: usize) -> Result<(), Error> {
        // SAFETY: `add_entry` is the only way to add a key, and it makes a hole first. `finish` requires all positions.
        unsafe { self.sparse(world).reserve_positions(len) }?;
        self.len = len;
        Ok(())
    }

    /// Puts a key, and a map's value, at the next position. If the key is there already, the position stays a hole.
    #[inline]
    pub fn add_entry(
        &mut self,
        world: &mut WorldBuilder<'_>,
        key: View<'_>,
        value: Option<View<'_>>,
    ) -> Result<(), Stop> {
        let position = self.take_position();
        let mut sparse = self.sparse(world);
        // SAFETY: `take_position` gives each reserved position once.
        unsafe { sparse.push_hole(position) };
        sparse.add(key, value)
    }

    /// Leaves the next position empty. The hole of the lowest rank will be reused first.
    pub fn add_hole(&mut self, rank: u32) {
        let position = self.take_position();
        self.holes.push((rank, position));
    }

    /// Returns the container, and whether a set or map has dropped a key that was equal to another.
    pub fn finish(mut self, world: &mut WorldBuilder<'_>) -> (NewBlock, bool) {
        assert!(self.next == self.len);
        let mut has_dropped_keys = false;
        if world.program.shapes[self.ty].form != Form::Array {
            let len = self.len;
            let mut holes = std::mem::take(&mut self.holes);
            holes.sort_unstable();
            let mut sparse = self.sparse(world);
            for &(_, position) in holes.iter().rev() {
                // SAFETY: `take_position` gave the position to `add_hole` and nothing else.
                unsafe { sparse.push_hole(position) };
            }
            has_dropped_keys = sparse.view().len() + holes.len() < len;
        }
        (NewBlock { slot: self.slot, ty: self.ty }, has_dropped_keys)
    }

    /// Frees a container that could not be filled.
    pub fn discard(self, world: &mut WorldBuilder<'_>) {
        // SAFETY: this holds a refcount, and is consumed. Positions that were never filled are zeros, and own nothing.
        unsafe { world.state.heap.release(self.slot) };
    }

    #[inline]
    fn take_position(&mut self) -> usize {
        assert!(self.next < self.len);
        self.next += 1;
        self.next - 1
    }

    #[inline]
    fn sparse<'s>(&'s mut self, world: &'s mut WorldBuilder<'_>) -> SparseMut<'s> {
        // SAFETY: the slot has this type and holds a refcount. No view of it exists yet, so none can be passed back in.
        unsafe { SparseMut::new(&mut world.state.heap, &world.program.shapes, self.ty, &mut self.slot) }
    }
}
