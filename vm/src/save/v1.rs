//! Reads a save of format version 1. Only the parts that version 2 has changed are laid out here, and they are frozen. The
//! others are shared with [`image`], so copy one here before changing it there.

use std::borrow::Cow;

use serde::Deserialize;

use super::image::{self, Block, Id, Latent, Method, Object, Pace, Rename, Type};
use crate::world::MIN_INTERVAL;

#[derive(Deserialize)]
pub struct Image<'a> {
    counters: Counters,
    renames: Vec<Rename>,
    types: Vec<Type>,
    classes: Vec<Class>,
    methods: Vec<Method>,
    latents: Vec<Latent>,
    blocks: Vec<Block>,
    #[serde(borrow)]
    contents: Cow<'a, [u8]>,
    objects: Vec<Object>,
    #[serde(borrow)]
    values: Cow<'a, [u8]>,
    vacant: Vec<Id>,
    pinned: Option<Id>,
    waits: Vec<Wait>,
    timers: Vec<Timer>,
}

#[derive(Deserialize)]
struct Counters {
    frame: u64,
    time: f64,
    delta: f64,
    random: u64,
    quit: bool,
    objects_made: u64,
    waits_started: u64,
    timers_set: u64,
    collection_asked: bool,
    constructed_since: u64,
    survivors: u64,
    collections: u64,
}

#[derive(Deserialize)]
struct Class {
    name: String,
    made: u64,
    fields: Vec<Field>,
}

#[derive(Deserialize)]
enum Field {
    Variable { name: String, ty: u32 },
    Dispatcher { name: String },
    Stored { class: u32, path: String, ty: u32 },
}

#[derive(Deserialize)]
struct Wait {
    order: u64,
    object: Id,
    latent: u32,
    deadline: Option<f64>,
}

#[derive(Deserialize)]
struct Timer {
    id: u64,
    object: Id,
    method: u64,
    period: Option<f64>,
    pace: Pace,
}

impl<'a> From<Image<'a>> for image::Image<'a> {
    fn from(old: Image<'a>) -> Self {
        let time = old.counters.time;
        Self {
            counters: old.counters.into(),
            renames: old.renames,
            types: old.types,
            classes: old.classes.into_iter().map(Into::into).collect(),
            methods: old.methods,
            latents: old.latents,
            blocks: old.blocks,
            contents: old.contents,
            objects: old.objects,
            values: old.values,
            vacant: old.vacant,
            pinned: old.pinned,
            waits: old.waits.into_iter().map(Into::into).collect(),
            timers: old.timers.into_iter().map(|timer| timer.upgrade(time)).collect(),
            ..Self::default()
        }
    }
}

impl From<Counters> for image::Counters {
    fn from(old: Counters) -> Self {
        Self {
            frame: old.frame,
            time: old.time,
            delta: old.delta,
            random: old.random,
            quit: old.quit,
            objects_made: old.objects_made,
            waits_started: old.waits_started,
            timers_set: old.timers_set,
            collection_asked: old.collection_asked,
            constructed_since: old.constructed_since,
            survivors: old.survivors,
            collections: old.collections,
            scanned: 0,
            clean_at: old.time,
            real_time: old.time,
            real_delta: old.delta,
            unpaused_time: old.time,
            audio_time: old.time,
            is_paused: false,
            dilation: 1.0,
        }
    }
}

impl From<Class> for image::Class {
    fn from(Class { name, made, fields }: Class) -> Self {
        let fields = fields.into_iter().map(Into::into).collect();
        Self { name, made, is_actor: None, fields, stateful: Vec::new() }
    }
}

impl From<Field> for image::Field {
    fn from(old: Field) -> Self {
        match old {
            // Version 1 does not say what has been written or set, so every value is kept.
            Field::Variable { name, ty } => Self::Variable { name, ty, is_unwritten: false },
            Field::Dispatcher { name } => Self::Dispatcher { name },
            Field::Stored { class, path, ty } => Self::Stored { class, path, ty },
        }
    }
}

impl From<Wait> for image::Wait {
    fn from(Wait { order, object, latent, deadline }: Wait) -> Self {
        Self { order, object, latent, deadline, target: None, kind: image::WaitKind::Plain }
    }
}

impl Timer {
    /// Version 1 does not say when a timer that fires once was set, so its elapsed time counts from `now`.
    fn upgrade(self, now: f64) -> image::Timer {
        let Self { id, object, method, period, pace } = self;
        let remaining = match pace {
            Pace::Running { deadline } => deadline - now,
            Pace::Paused { remaining } => remaining,
        };
        let interval = period.unwrap_or(remaining.max(MIN_INTERVAL));
        image::Timer {
            id,
            object,
            method,
            interval,
            looping: period.is_some(),
            pace,
            once_per_frame: false,
            parameters: None,
        }
    }
}
