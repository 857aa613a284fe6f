//! Copies one variable of many objects to or from a Rust slice.
//!
//! Following a handle costs several times as much as copying a number. So an [`ObjectList`] remembers where its objects
//! lie, until one of the world's objects dies. Neighbouring lanes of a block are one *run*, in which a variable is contiguous.
#![allow(unsafe_code)]

use std::ptr::NonNull;

use super::data::Data;
use super::flat::{Packer, no_such_variant};
use super::slots::{SMALL, read_variable, require_variable, write_variable};
use crate::bytecode::{ClassId, FieldId};
use crate::error::Error;
use crate::layout::COLUMN;
use crate::schema::Schema;
use crate::world::{Epoch, Object, State};

/// The objects whose variables [`World::get_many`](crate::World::get_many) and
/// [`World::set_many`](crate::World::set_many) copy. Keep it between calls, since it remembers where they lie.
///
/// It derefs to a `Vec<Object>`, through which it can be changed.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// # let mut world = bpvm_vm::World::new(&program);
/// let mut guards = bpvm_vm::ObjectList::default();
/// guards.push(world.spawn(&mut (), "Guard")?);
/// world.set_many(&mut guards, program.variable::<f64>("Guard", "Health")?, &[80.0])?;
/// guards.retain(|&guard| world.is_alive(guard));
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct ObjectList {
    objects: Vec<Object>,
    /// Invariant: while a world is in this epoch, `runs` are the slots of `objects` in it, in order, and `classes` has the
    /// class of each.
    epoch: Option<Epoch>,
    runs: Vec<Run>,
    classes: Vec<ClassId>,
}

/// Instances of one class whose first slots are adjacent. A row is a run of its own.
#[derive(Clone, Copy)]
struct Run {
    vars: NonNull<u64>,
    len: usize,
}

// SAFETY: the pointer is followed only while its world is borrowed.
unsafe impl Send for Run {}
// SAFETY: as above.
unsafe impl Sync for Run {}

impl ObjectList {
    /// Brings the runs up to date, and checks that all the objects are alive and have the variable.
    fn locate(&mut self, program: &Schema, state: &State, field: FieldId) -> Result<(), Error> {
        state.objects.check_program(program);
        if self.epoch != Some(state.objects.epoch()) {
            self.find_runs(program, state)?;
        }
        self.classes.iter().try_for_each(|&class| require_variable(program, class, field))
    }

    fn find_runs(&mut self, program: &Schema, state: &State) -> Result<(), Error> {
        self.epoch = None;
        self.runs.clear();
        self.classes.clear();
        let mut is_listed = vec![false; program.layout.classes.len()];
        let mut previous = None;
        for &object in &self.objects {
            let instance = state.objects.get(state.own(object)?).ok_or(Error::Gone)?;
            let class = instance.class;
            let is_lane = previous.replace(class) == Some(class) && program.layout.classes[class].stride != 1;
            match self.runs.last_mut() {
                Some(run) if is_lane && run.vars.as_ptr().wrapping_add(run.len) == instance.vars.as_ptr() => {
                    run.len += 1
                }
                _ => self.runs.push(Run { vars: instance.vars, len: 1 }),
            }
            if !std::mem::replace(&mut is_listed[class.0 as usize], true) {
                self.classes.push(class);
            }
        }
        self.epoch = Some(state.objects.epoch());
        Ok(())
    }

    /// Calls `visit` with the position of each object, and the address of its slot number `slot`. The stride is a constant, so
    /// that the loop over a run can be vectorised.
    #[inline(always)]
    fn for_each<const STRIDE: usize>(
        &self,
        slot: usize,
        mut visit: impl FnMut(usize, *mut u64) -> Option<()>,
    ) -> Option<()> {
        let mut position = 0;
        for run in &self.runs {
            let first = run.vars.as_ptr().wrapping_add(slot * STRIDE);
            let len = if STRIDE == 1 { 1 } else { run.len };
            for lane in 0..len {
                visit(position + lane, first.wrapping_add(lane))?;
            }
            position += len;
        }
        Some(())
    }

    /// Fills `values`, which must be empty, with a variable of each object. After an error it is still empty.
    pub(crate) fn read<T: for<'a> Data<Lent<'a> = T>>(
        &mut self,
        program: &Schema,
        state: &State,
        field: FieldId,
        values: &mut Vec<T>,
    ) -> Result<(), Error> {
        assert!(values.is_empty());
        self.locate(program, state, field)?;
        values.reserve(self.objects.len());
        let slot = program.layout.first_slot(field);
        match flat_stride::<T>(program, field) {
            // SAFETY: the objects were just located, and the field is flat, as wide as `T`, and has this stride.
            Some(1) => unsafe { self.read_flat::<T, 1>(slot, values) },
            // SAFETY: as above.
            Some(COLUMN) => unsafe { self.read_flat::<T, COLUMN>(slot, values) },
            _ => {
                let read =
                    |&object| read_variable(program, state, object, |_| Ok(field)).map(|value| values.push(value));
                self.objects.iter().try_for_each(read).inspect_err(|_| values.clear())
            }
        }
    }

    /// # Safety
    /// The runs must be up to date in a world that is borrowed. Each object must have a variable at `slot`, with this stride
    /// and the width of `T`. `values` must be empty, with room for all.
    unsafe fn read_flat<T: for<'a> Data<Lent<'a> = T>, const STRIDE: usize>(
        &self,
        slot: usize,
        values: &mut Vec<T>,
    ) -> Result<(), Error> {
        let first_value = values.as_mut_ptr();
        let copied = self.for_each::<STRIDE>(slot, |position, variable| {
            let mut slots = [0; SMALL];
            let slots = &mut slots[..flat_width::<T>()];
            for (index, slot) in slots.iter_mut().enumerate() {
                // SAFETY: this is a slot of the object's variable.
                *slot = unsafe { variable.add(index * STRIDE).read() };
            }
            let value = T::unpack(&mut slots.iter())?;
            // SAFETY: there is room for a value of each object.
            unsafe { first_value.add(position).write(value) };
            Some(())
        });
        copied.ok_or_else(no_such_variant)?;
        // SAFETY: the runs cover all the objects, so each value has been written.
        unsafe { values.set_len(self.objects.len()) };
        Ok(())
    }

    /// Replaces a variable of each object, and marks it as set.
    pub(crate) fn write<T: Data>(
        &mut self,
        program: &Schema,
        state: &mut State,
        field: FieldId,
        values: &[T],
    ) -> Result<(), Error> {
        if values.len() != self.objects.len() {
            let (name, objects, values) = (&program.code.fields[field].name, self.objects.len(), values.len());
            return Err(Error::Mismatch(format!("`{name}`: there are {values} values for {objects} objects")));
        }
        self.locate(program, state, field)?;
        // An observer is told of each write.
        match flat_stride::<T>(program, field).filter(|_| state.observer.is_none()) {
            // SAFETY: the objects were just located, and the field is flat, as wide as `T`, and has this stride.
            Some(1) => unsafe { self.write_flat::<T, 1>(program, field, values) },
            // SAFETY: as above.
            Some(COLUMN) => unsafe { self.write_flat::<T, COLUMN>(program, field, values) },
            _ => {
                for (&object, value) in self.objects.iter().zip(values) {
                    write_variable(program, state, object, |_| Ok(field), value)?;
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// The runs must be up to date in a world of this program that is borrowed exclusively. Each object must have the field,
    /// which must be plain, with this stride and the width of `T`. There must be a value for each.
    unsafe fn write_flat<T: Data, const STRIDE: usize>(&self, program: &Schema, field: FieldId, values: &[T]) {
        self.for_each::<STRIDE>(program.layout.first_slot(field), |position, variable| {
            let mut slots = [0; SMALL];
            let slots = &mut slots[..flat_width::<T>()];
            // SAFETY: there is a value for each object.
            unsafe { values.get_unchecked(position) }.pack(&mut Packer(slots.iter_mut()));
            for (index, &slot) in slots.iter().enumerate() {
                // SAFETY: this is a slot of the object's variable, and any bits suit a plain one.
                unsafe { variable.add(index * STRIDE).write(slot) };
            }
            Some(())
        });
        if let Some(flag) = program.layout.set_flag(field) {
            self.for_each::<STRIDE>(flag.slot, |_, flags| {
                // SAFETY: the verifier requires a variable's flag to be in a plain field of the same class.
                unsafe { *flags |= flag.mask };
                Some(())
            });
        }
    }
}

/// How many slots a flat type takes.
#[inline(always)]
fn flat_width<T: Data>() -> usize {
    T::FLAT.0.unwrap_or(0)
}

/// The field's stride, if its values can be copied as plain slots of `T`.
fn flat_stride<T: Data>(program: &Schema, field: FieldId) -> Option<usize> {
    let shape = &program.shapes[program.code.fields[field].ty];
    let is_flat = T::FLAT.0 == Some(shape.width()) && shape.width() <= SMALL && shape.owned.is_empty();
    is_flat.then(|| program.layout.stride(field))
}

impl std::ops::Deref for ObjectList {
    type Target = Vec<Object>;

    fn deref(&self) -> &Vec<Object> {
        &self.objects
    }
}

impl std::ops::DerefMut for ObjectList {
    fn deref_mut(&mut self) -> &mut Vec<Object> {
        self.epoch = None;
        &mut self.objects
    }
}

impl From<Vec<Object>> for ObjectList {
    fn from(objects: Vec<Object>) -> Self {
        Self { objects, ..Self::default() }
    }
}

impl FromIterator<Object> for ObjectList {
    fn from_iter<I: IntoIterator<Item = Object>>(objects: I) -> Self {
        Vec::from_iter(objects).into()
    }
}

impl std::fmt::Debug for ObjectList {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.objects.fmt(f)
    }
}
