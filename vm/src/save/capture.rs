//! Makes the image of a world in which no graph is running. Everything is written in an order that depends only on what the
//! graphs have done, so every tier gives the same bytes.

use super::encode::Encoder;
use super::image::{self, Counters, Id, Image, WaitKind};
use super::options::SnapshotExtras;
use super::slots::{FieldPlace, InstanceCopy, ticket_outputs};
use super::stream::put;
use crate::bytecode::{ClassId, LinkedMod, MethodId, Role, Table, TickOverrides};
use crate::heap::View;
use crate::layout::SetFlag;
use crate::schema::Schema;
use crate::world::{
    Backlog, Cooldown, Handle, Instance, Life, Listeners, ModAccount, OpenTicket, State, Timer, TimerState, Waiter,
};

/// Captures a world. For a snapshot, also fills `extras`.
pub fn capture(program: &Schema, state: &State, extras: Option<&mut SnapshotExtras>) -> Image<'static> {
    state.objects.check_program(program);
    let encoder = Encoder::new(program, &state.objects, extras.is_some());
    let mut capture = Capture { program, state, encoder, values: Vec::new(), keeps_listeners: extras.is_some() };
    let objects = capture.objects();
    let waits = capture.waits();
    let timers = capture.timers();
    let Capture { encoder: Encoder { names, capacities, .. }, values, .. } = capture;
    if let Some(extras) = extras {
        *extras = SnapshotExtras { capacities: capacities.unwrap_or_default(), listeners: state.listeners.clone() };
    }
    let vacant = state.objects.instances.vacant().iter().copied().map(Id::from).collect();
    Image {
        counters: counters(state),
        objects,
        values: values.into(),
        vacant,
        pinned: state.pinned.map(Id::from),
        waits,
        timers,
        backlog: backlog(state),
        tick_settings: tick_settings(state),
        cooldowns: cooldowns(state),
        language: state.language.clone(),
        mods: mods(program, state),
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
        real_time: state.clock.real_time,
        real_delta: state.clock.real_delta,
        unpaused_time: state.clock.unpaused_time,
        audio_time: state.clock.audio_time,
        is_paused: state.speed.is_paused,
        dilation: state.speed.dilation(),
    }
}

fn mods(program: &Schema, state: &State) -> Vec<image::Mod> {
    let saved = |(linked, account): (&LinkedMod, &ModAccount)| {
        let mut live: Vec<_> =
            account.made.iter().copied().filter(|&object| state.objects.get(object).is_some()).collect();
        live.sort_unstable();
        image::Mod {
            name: linked.name.clone(),
            is_stopped: account.is_stopped,
            objects: live.into_iter().map(Id::from).collect(),
            constructed: account.constructed as u64,
        }
    };
    program.code.modding.mods.items().iter().zip(state.mods.accounts.items()).map(saved).collect()
}

fn tick_settings(state: &State) -> Vec<image::TickSettings> {
    let mut all: Vec<_> = state.pacing.overrides().collect();
    all.sort_unstable_by_key(|&(object, _)| object);
    let saved = |(object, TickOverrides { group, interval, even_when_paused, time_dilation })| image::TickSettings {
        object: Id::from(object),
        group,
        interval,
        even_when_paused,
        time_dilation,
    };
    all.into_iter().map(saved).collect()
}

fn cooldowns(state: &State) -> Vec<image::Cooldown> {
    let saved =
        |(&object, &Cooldown { elapsed, remaining })| image::Cooldown { object: Id::from(object), elapsed, remaining };
    let mut all: Vec<_> = state.pacing.cooldowns.iter().map(saved).collect();
    all.sort_unstable_by_key(|cooldown| Handle::from(cooldown.object));
    all
}

fn backlog(state: &State) -> Option<image::Backlog> {
    fn sorted(numbers: impl Iterator<Item = u64>) -> Vec<u64> {
        let mut numbers: Vec<u64> = numbers.collect();
        numbers.sort_unstable();
        numbers
    }

    Some(match state.backlog.as_ref()? {
        Backlog::Ticks(group, serials) => {
            image::Backlog::Ticks { group: *group, start: serials.start, end: serials.end }
        }
        Backlog::Waits => image::Backlog::Waits(sorted(state.waits.left_over(&state.objects))),
        Backlog::Timers => image::Backlog::Timers(sorted(state.timers.left_over())),
    })
}

fn ticket_kind(ticket: &OpenTicket) -> WaitKind {
    let firings: Vec<f64> = ticket.firings().map(|firing| firing.deadline).collect();
    let is_target_lost = ticket.completion().is_some_and(|completion| completion.is_target_lost);
    if firings.is_empty() && !is_target_lost { WaitKind::Plain } else { WaitKind::Eventful { firings, is_target_lost } }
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
    place: FieldPlace,
    set_flag: Option<SetFlag>,
}

impl Capture<'_> {
    fn objects(&mut self) -> Vec<image::Object> {
        let state = self.state;
        let fields: Table<ClassId, Vec<SavedField>> =
            self.program.code.classes.ids().map(|class| self.class(class)).collect();
        let mut instances: Vec<(Handle, &Instance)> = state.objects.instances.iter().collect();
        instances.sort_unstable_by_key(|(_, instance)| instance.serial);
        let mut copy = InstanceCopy::new(self.program);
        let mut objects = Vec::with_capacity(instances.len());
        for (handle, instance) in instances {
            copy.load(instance);
            self.fields(&copy, &fields[instance.class]);
            objects.push(image::Object {
                id: handle.into(),
                serial: instance.serial,
                class: self.encoder.names.class(instance.class),
                number: instance.number,
                life: match instance.life {
                    Life::Alive => image::Life::Alive,
                    Life::Deferred => image::Life::Deferred,
                    _ => image::Life::Dead,
                },
                tick_enabled: instance.tick_enabled,
                roots: state.roots.get(&handle).map_or(0, |&count| count as u64),
            });
        }
        objects
    }

    /// Describes a class in the image, as far as that is needed. Returns the fields to write for each instance.
    fn class(&mut self, class: ClassId) -> Vec<SavedField> {
        let program = self.program;
        let names = &mut self.encoder.names;
        // A class that has had instances is named even if none is left, since its count numbers the next one.
        if self.state.objects.next_number(class) > 0 {
            names.class(class);
        }
        let (instances, _) = self.state.objects.usage(class, &program.layout.classes[class]);
        if instances.live == 0 {
            return Vec::new();
        }
        let mut named = Vec::new();
        let mut saved = Vec::new();
        for (id, place) in FieldPlace::all(program, class) {
            let Some(description) = names.field(id) else { continue };
            named.push(description);
            let field = &program.code.fields[id];
            let set_flag = program.layout.set_flag(id);
            // An empty struct takes no memory, so it must take no time in each instance.
            if program.shapes[field.ty].width() > 0 || set_flag.is_some() {
                saved.push(SavedField { role: field.role, place, set_flag });
            }
        }
        for graph in program.code.ancestry(class) {
            names.stateful_nodes(graph);
        }
        let class = names.class(class);
        names.image.classes[class as usize].fields = named;
        saved
    }

    #[inline]
    fn fields(&mut self, instance: &InstanceCopy<'_>, fields: &[SavedField]) {
        for &SavedField { role, place, set_flag } in fields {
            if let Some(flag) = set_flag {
                put(&mut self.values, instance.has_flag(flag));
            }
            let value = instance.field(place);
            if role == Role::Dispatcher { self.bindings(value) } else { self.encoder.value(value, &mut self.values) }
        }
    }

    /// Writes a dispatcher's bindings. Those to dead objects are left out, since when they are swept depends on the list's
    /// capacity.
    fn bindings(&mut self, dispatcher: View<'_>) {
        let list = dispatcher.part(0, dispatcher.shape().leaves[0]).array().slots().as_chunks().0;
        let Self { state, keeps_listeners, .. } = *self;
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
        let delays = waits.scheduled(objects).filter(|due| tickets.get(due.order).is_none());
        let delays = delays.map(|due| (due.order, due.payload, Some(due.deadline)));
        let hosts =
            tickets.iter().map(|(order, ticket)| (order, ticket.waiter, ticket.completion().map(|end| end.deadline)));
        let mut all: Vec<_> = delays.chain(hosts).collect();
        all.sort_unstable_by_key(|&(order, ..)| order);
        let wait = |(order, waiter, deadline): (u64, Waiter, _)| {
            let latent = self.encoder.names.latent(waiter.wait());
            for output in ticket_outputs(self.program, self.state, order) {
                self.encoder.value(output, &mut self.values);
            }
            let ticket = tickets.get(order);
            let target = ticket.filter(|ticket| ticket.target != 0).map(|ticket| ticket.target.into());
            let kind = match ticket {
                Some(ticket) => ticket_kind(ticket),
                None if self.program.code.waits[waiter.wait()].in_real_time => WaitKind::RealTime,
                None => WaitKind::Plain,
            };
            image::Wait { order, object: waiter.object().into(), latent, deadline, target, kind }
        };
        all.into_iter().map(wait).collect()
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
            parameters: timer.schedule.is_later_call.then(|| self.arguments(id, timer)),
        });
        timers.collect()
    }

    /// Writes the arguments of a later call, and returns the index of its event's parameters.
    fn arguments(&mut self, id: u64, timer: &Timer) -> u32 {
        let method = MethodId::of_value(timer.method).expect("a later call has a method");
        let parameters = self.encoder.names.parameters(method);
        for argument in self.state.arguments_of(self.program, timer.object, id) {
            self.encoder.value(argument, &mut self.values);
        }
        parameters
    }
}
