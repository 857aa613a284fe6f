//! Fills a new world from an image: first the objects, then their fields, then the waits and timers.

mod defaults;
mod fields;
mod gates;
mod log;
mod machines;
mod mods;
mod objects;
mod restorer;
mod timers;
mod values;
mod waits;

use self::log::RestoreLog;
pub use self::log::Restored;
use self::restorer::Restorer;
use super::image::{self, Counters, Image};
use super::options::{RestoreOptions, SnapshotExtras};
use super::slots::WorldBuilder;
use crate::bytecode::Role;
use crate::error::Error;
use crate::schema::Schema;
use crate::world::{Backlog, Clock, State};

/// Fills a world, which must be new. After an error it is fit only to be dropped.
pub fn restore(
    program: &Schema,
    state: &mut State,
    image: &Image,
    extras: &SnapshotExtras,
    options: RestoreOptions<'_>,
) -> Result<Restored, Error> {
    // Only forged bytecode makes objects while it computes defaults. The saved objects would need the same handles.
    if state.objects.next_serial() != 0 {
        return Err(Error::Mismatch("the program's defaults make objects, so no save fits it".to_owned()));
    }
    let budget = state.heap.memory().limits.bytes;
    // Decoding needs extra room for a while: a block is built before it is found to equal a constant, and an old default is
    // built only to be compared with the new one.
    state.heap.memory_mut().set_budget(budget.saturating_mul(2).saturating_add(budget / 8));
    state.heap.meter.set(i64::MAX);

    let mut log =
        WorldBuilder::scope(program, state, |world| restore_all(Restorer::new(world, image, extras, options)?))?;
    let no_extras = SnapshotExtras::default();
    for earlier in options.earlier.iter().rev() {
        if !log.newly_read.is_empty() {
            WorldBuilder::scope(program, state, |world| {
                backfill(Restorer::new(world, earlier, &no_extras, options)?, &mut log)
            })?;
        }
    }
    state.heap.memory_mut().set_budget(budget);
    let slack = if options.lacks_constants { 0 } else { budget_slack(program, state) };
    if state.heap.memory().total().live > budget.saturating_add(slack) {
        return Err(Error::OutOfMemory);
    }
    // The indexes of dispatchers come after that check, because the saved world may have had no room for them.
    WorldBuilder::scope(program, state, |mut world| {
        for &(object, dispatcher) in &log.long_dispatchers {
            world.bindings(object, dispatcher).build_index();
        }
    });
    state.is_newly_restored = true;
    Ok(log.finish(&program.code))
}

fn restore_all(mut restorer: Restorer<'_>) -> Result<RestoreLog, Error> {
    restorer.objects()?;
    restorer.mods();
    restorer.fields()?;
    restorer.waits()?;
    restorer.timers()?;
    restorer.tick_settings()?;
    restorer.values.finish()?;
    let image = restorer.decoder.image;
    set_counters(restorer.decoder.world.state, image.counters);
    restorer.wake_machines()?;
    restorer.decoder.world.state.language.clone_from(&image.language);
    set_backlog(restorer.decoder.world.state, image.backlog.as_ref());
    Ok(restorer.log)
}

/// Gives the newly read fields of a restored world the values that an earlier image has for them.
fn backfill(mut earlier: Restorer<'_>, latest: &mut RestoreLog) -> Result<(), Error> {
    earlier.backfilled = Some(latest.newly_read.clone());
    earlier.fields()?;
    for (index, class) in (0..).zip(&earlier.decoder.image.classes) {
        let Some(present) = earlier.class(index) else { continue };
        for field in earlier.map_fields(Some(present), &class.fields).into_iter().flatten() {
            latest.newly_read.remove(&(present, field));
        }
    }
    Ok(())
}

/// By how many bytes a restored world may exceed its budget. The same state takes a little more in another tier, or with the
/// text that the command line's flags add to a program. And the world of a version 1 save had no [`Role::SetFlags`] to pay for.
fn budget_slack(program: &Schema, state: &State) -> usize {
    let flag_bytes = program.layout.classes.iter().map(|(class, layout)| {
        let flags = layout.fields.iter().filter(|&&field| program.code.fields[field].role == Role::SetFlags);
        let (instances, _) = state.objects.usage(class, layout);
        instances.live * flags.count() * size_of::<u64>()
    });
    flag_bytes.sum::<usize>().max(state.heap.memory().limits.bytes / 8)
}

fn set_counters(state: &mut State, counters: Counters) {
    let Counters { frame, time, delta, real_time, real_delta, unpaused_time, audio_time, .. } = counters;
    state.clock = Clock { frame, time, delta, real_time, real_delta, unpaused_time, audio_time };
    state.speed.is_paused = counters.is_paused;
    state.speed.set_dilation(counters.dilation);
    state.random = counters.random;
    state.quit = counters.quit;
    state.objects.set_next_serial(counters.objects_made);
    state.waits.started = counters.waits_started;
    state.timers.made = counters.timers_set;
    let collector = &mut state.collector;
    collector.is_asked = counters.collection_asked;
    collector.collections = counters.collections;
    collector.constructed = counters.constructed_since as usize;
    collector.survivors = counters.survivors as usize;
    collector.scanned = counters.scanned as usize;
    collector.clean_at = counters.clean_at;
}

/// Queues the work that the saved frame skipped. The clock, waits and timers must have been restored first.
fn set_backlog(state: &mut State, saved: Option<&image::Backlog>) {
    let time = state.clock.time;
    state.backlog = match saved {
        None => None,
        Some(&image::Backlog::Ticks { group, start, end }) => Some(Backlog::Ticks(group, start..end)),
        Some(image::Backlog::Waits(orders)) => {
            state.waits.list_again(&state.clock, orders);
            Some(Backlog::Waits)
        }
        Some(image::Backlog::Timers(ids)) => {
            state.timers.list_again(time, |id| ids.binary_search(&id).is_ok());
            Some(Backlog::Timers)
        }
    };
}
