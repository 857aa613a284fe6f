//! Makes the image of a world that is between entries. Everything is written in an order that graphs decide.

use super::SnapshotExtras;
use super::encode::Encoder;
use super::image::{self, Counters, Id, Image};
use super::stream::put;
use crate::bytecode::{ClassId, FieldId, Role, Table, TypeId};
use crate::heap::View;
use crate::layout::SetFlag;
use crate::schema::Schema;
use crate::world::{Backlog, Handle, Instance, Life, Listeners, State, TimerState, Waiter};

/// Fills `extras`, if it is given.
pub fn capture(program: &Schema, state: &State, extras: Option<&mut SnapshotExtras>) -> Image<'static> {
    let encoder = Encoder::new(program, &state.objects, extras.is_some());
    let mut capture = Capture { program, state, encoder, values: Vec::new(), keeps_listeners: extras.is_some() };
    let (objects, waits, timers) = (capture.objects(), capture.waits(), capture.timers());
    let Capture { encoder: Encoder { names, capacities, .. }, values, .. } = capture;
    if let Some(extras) = extras {
        *extras = SnapshotExtras { capacities: capacities.unwrap_or_default(), listeners: state.listeners.clone() };
    }
    let vacant = state.objects.instances.vacant().iter().copied().map(Id::from).collect();
    let (counters, pinned) = (counters(state), state.pinned.map(Id::from));
    Image {
        counters,
        objects,
        values: values.into(),
        vacant,
        pinned,
        waits,
        timers,
        backlog: backlog(state),
        ..names.image
    }
}

fn counters(state: &State) -> Counters {
    Counters {
        frame: state.clock.frame,
        time: state.clock.time,
        delta: state.clock.delta,
        random: state.random,
        quit: state.quit,
        objects_made: state.objects.next_serial(),
        waits_started: state.waits.started,
        timers_set: state.timers.made,
        collection_asked: state.collector.is_asked,
        constructed_since: state.collector.constructed as u64,
        survivors: state.collector.survivors as u64,
        collections: state.collector.collections,
        scanned: state.collector.scanned as u64,
        clean_at: state.collector.clean_at,
    }
}

fn backlog(state: &State) -> Option<image::Backlog> {
    fn sorted(numbers: impl Iterator<Item = u64>) -> Vec<u64> {
        let mut numbers: Vec<u64> = numbers.collect();
        numbers.sort_unstable();
        numbers
    }

    Some(match state.backlog.as_ref()? {
        Backlog::Ticks(serials) => image::Backlog::Ticks { start: serials.start, end: serials.end },
        Backlog::Waits => image::Backlog::Waits(sorted(state.waits.left_over(&state.objects))),
        Backlog::Timers => image::Backlog::Timers(sorted(state.timers.left_over())),
    })
}

struct Capture<'w> {
    program: &'w Schema,
    state: &'w State,
    encoder: Encoder<'w>,
    values: Vec<u8>,
    keeps_listeners: bool,
}

/// A field that is saved.
#[derive(Clone, Copy)]
struct SavedField {
    role: Role,
    ty: TypeId,
    first: usize,
    set_flag: Option<SetFlag>,
}

impl Capture<'_> {
    fn objects(&mut self) -> Vec<image::Object> {
        let (program, state) = (self.program, self.state);
        // A class that has had instances is named even if none is left, since it numbers the next.
        let fields = program.code.classes.ids().map(|class| {
            let (instances, _) = state.objects.usage(class, &program.layout.classes[class]);
            (state.objects.next_number(class) > 0).then(|| self.encoder.names.class(class));
            if instances.live > 0 { self.describe(class) } else { Vec::new() }
        });
        let fields: Table<ClassId, Vec<SavedField>> = fields.collect();
        let mut instances: Vec<(Handle, &Instance)> = state.objects.instances.iter().collect();
        instances.sort_unstable_by_key(|(_, instance)| instance.serial);
        let mut row = Vec::new();
        let object = |(handle, instance): (Handle, &Instance)| {
            self.fields(instance, &fields[instance.class], &mut row);
            image::Object {
                id: handle.into(),
                serial: instance.serial,
                class: self.encoder.names.class(instance.class),
                number: instance.number,
                is_alive: instance.life == Life::Alive,
                tick_enabled: instance.tick_enabled,
                roots: state.roots.get(&handle).map_or(0, |&count| count as u64),
            }
        };
        instances.into_iter().map(object).collect()
    }

    /// Lists a class's fields in the image.
    fn describe(&mut self, class: ClassId) -> Vec<SavedField> {
        let (program, names) = (self.program, &mut self.encoder.names);
        let describe = |&id: &FieldId| {
            let field = &program.code.fields[id];
            let (first, set_flag) = (program.layout.first_slot(id), program.layout.set_flag(id));
            Some((names.field(id)?, SavedField { role: field.role, ty: field.ty, first, set_flag }))
        };
        let (named, mut saved): (_, Vec<SavedField>) =
            program.layout.classes[class].fields.iter().filter_map(describe).unzip();
        // An empty struct takes no memory, so it must take no time in each instance.
        saved.retain(|field| program.shapes[field.ty].width() > 0 || field.set_flag.is_some());
        program.code.ancestry(class).for_each(|graph| names.stateful_nodes(graph));
        let class = names.class(class);
        names.image.classes[class as usize].fields = named;
        saved
    }

    #[inline]
    fn fields(&mut self, instance: &Instance, fields: &[SavedField], row: &mut Vec<u64>) {
        let layout = &self.program.layout.classes[instance.class];
        row.clear();
        // SAFETY: the layout is the instance's.
        row.extend((0..layout.width).map(|slot| unsafe { instance.vars.add(slot * layout.stride).read() }));
        for &SavedField { role, ty, first, set_flag } in fields {
            if let Some(flag) = set_flag {
                put(&mut self.values, row[flag.slot] & flag.mask != 0);
            }
            // SAFETY: the field's slots start there, and the world is borrowed.
            let value = unsafe { View::new(&self.program.shapes, ty, row[first..].as_ptr()) };
            if role == Role::Dispatcher { self.bindings(value) } else { self.encoder.value(value, &mut self.values) }
        }
    }

    /// Those of the dead are left out, since when they are swept depends on the list's capacity.
    fn bindings(&mut self, dispatcher: View<'_>) {
        let list = dispatcher.part(0, dispatcher.shape().leaves[0]).array().slots().as_chunks().0;
        let (state, keeps_listeners) = (self.state, self.keeps_listeners);
        let is_kept = |&&[object, method]: &&[u64; 2]| {
            state.objects.get(object).is_some() && (keeps_listeners || method < Listeners::FIRST_TAG)
        };
        put(&mut self.values, list.iter().filter(is_kept).count() as u32);
        for &[object, method] in list.iter().filter(is_kept) {
            let method = if method < Listeners::FIRST_TAG { self.encoder.names.method(method) } else { method };
            put(&mut self.values, (Id::from(object), method));
        }
    }

    fn waits(&mut self) -> Vec<image::Wait> {
        let State { waits, objects, tickets, .. } = self.state;
        let scheduled = waits.scheduled(objects).map(|due| (due.order, due.payload, Some(due.deadline)));
        let open = tickets.iter().filter(|(_, ticket)| ticket.outputs.is_none());
        let mut all: Vec<_> = scheduled.chain(open.map(|(order, ticket)| (order, ticket.waiter, None))).collect();
        all.sort_unstable_by_key(|&(order, ..)| order);
        let wait = |(order, waiter, deadline): (u64, Waiter, _)| {
            let latent = self.encoder.names.latent(waiter.wait());
            if let Some(outputs) = tickets.get(order).and_then(|ticket| ticket.outputs.as_deref()) {
                self.outputs(waiter, outputs);
            }
            let target = tickets.get(order).filter(|ticket| ticket.target != 0).map(|ticket| ticket.target.into());
            image::Wait { order, object: waiter.object().into(), latent, deadline, target }
        };
        all.into_iter().map(wait).collect()
    }

    fn outputs(&mut self, waiter: Waiter, mut slots: &[u64]) {
        let program = self.program;
        for &ty in &program.resume_params[waiter.wait()].types {
            // SAFETY: a ticket's outputs are these parameters, end to end.
            self.encoder.value(unsafe { View::new(&program.shapes, ty, slots.as_ptr()) }, &mut self.values);
            slots = &slots[program.shapes[ty].width()..];
        }
    }

    fn timers(&mut self) -> Vec<image::Timer> {
        let mut timers: Vec<_> = self.state.timers.iter().collect();
        timers.sort_unstable_by_key(|&(id, _)| id);
        let timers = timers.into_iter().map(|(id, timer)| image::Timer {
            id,
            object: timer.object.into(),
            method: self.encoder.names.method(timer.method),
            interval: timer.schedule.interval,
            looping: timer.schedule.looping,
            pace: match timer.state {
                TimerState::Running { deadline } => image::Pace::Running { deadline },
                TimerState::Paused { remaining } => image::Pace::Paused { remaining },
            },
            once_per_frame: timer.schedule.once_per_frame,
        });
        timers.collect()
    }
}
