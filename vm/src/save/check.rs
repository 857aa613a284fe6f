//! Refuses an image whose tables are inconsistent. The checksum catches accidents, but a forger can write a correct one.
//! Values are not checked here, but as they are decoded.

use super::damage::{damaged, ensure};
use super::image::{Backlog, Cooldown, Counters, Field, Id, Image, Life, Method, Pace, Type, WaitKind};

use crate::bytecode::{MAX_STRUCT_DEPTH, MAX_WIDTH};
use crate::error::Error;
use crate::text::is_language_tag;
use crate::world::MIN_INTERVAL;

/// A bound on every counter. No real world reaches it, and a counter that starts below it cannot overflow.
const MAX_COUNT: u64 = 1 << 62;

pub fn check(image: &Image) -> Result<(), Error> {
    indexes(image)?;
    widths(&image.types)?;
    let sizes = image.blocks.iter().try_fold(0, |sum: u64, block| sum.checked_add(block.size));
    ensure(sizes == Some(image.contents.len() as u64), "its strings and containers do not add up")?;
    ensure(is_language_tag(&image.language), "its language has no name")?;
    counters(image)?;
    objects(image)?;
    waits_and_timers(image)
}

/// Checks that every index into one of the image's tables is in range.
fn indexes(image: &Image) -> Result<(), Error> {
    let has_type = |&ty: &u32| (ty as usize) < image.types.len();
    let has_class = |&class: &u32| (class as usize) < image.classes.len();
    let has_types = |members: &[(String, u32)]| members.iter().all(|(_, ty)| has_type(ty));
    let types = image.types.iter().all(|ty| match ty {
        Type::Struct { members, .. } => has_types(members),
        Type::Array(item) | Type::Set(item) => has_type(item),
        Type::Map(key, value) => has_type(key) && has_type(value),
        _ => true,
    });
    let fields = image.classes.iter().flat_map(|class| &class.fields).all(|field| match field {
        Field::Variable { ty, .. } => has_type(ty),
        Field::Stored { class, ty, .. } => has_class(class) && has_type(ty),
        Field::Dispatcher { .. } => true,
    });
    let holds = types
        && fields
        && image
            .methods
            .iter()
            .all(|(Method::Declared { class, .. } | Method::WaitFor { class, .. })| has_class(class))
        && image.latents.iter().all(|latent| has_class(&latent.class) && has_types(&latent.outputs))
        && image.parameters.iter().all(|parameters| has_types(parameters))
        && image
            .timers
            .iter()
            .filter_map(|timer| timer.parameters)
            .all(|index| (index as usize) < image.parameters.len())
        && image.blocks.iter().all(|block| has_type(&block.ty))
        && image.objects.iter().all(|object| has_class(&object.class))
        && image.waits.iter().all(|wait| (wait.latent as usize) < image.latents.len());
    ensure(holds, "it names a type, class or node that it does not have")
}

/// The width of each type: how many values are left once its structs are flattened.
pub fn widths(types: &[Type]) -> Result<Vec<usize>, Error> {
    let mut known = vec![None; types.len()];
    let widths = (0..types.len()).map(|ty| Some(measure(types, ty, MAX_STRUCT_DEPTH, &mut known)?.width));
    widths.collect::<Option<_>>().ok_or_else(|| damaged("a struct holds itself, or is too large"))
}

#[derive(Clone, Copy)]
struct TypeSize {
    width: usize,
    /// How deeply its structs nest.
    depth: usize,
    /// These have no width, but it takes time to visit them, so they count against the same limit.
    empty_structs: usize,
}

/// Returns `None` if the type is too wide or too deep, as one that contains itself is. `known` memoises the structs.
fn measure(types: &[Type], ty: usize, depth_left: usize, known: &mut [Option<TypeSize>]) -> Option<TypeSize> {
    let Type::Struct { members, .. } = &types[ty] else {
        return Some(TypeSize { width: 1, depth: 0, empty_structs: 0 });
    };
    if known[ty].is_none() {
        let mut whole = TypeSize { width: 0, depth: 1, empty_structs: members.is_empty().into() };
        for &(_, member) in members {
            let part = measure(types, member as usize, depth_left.checked_sub(1)?, known)?;
            whole.width += part.width;
            whole.depth = whole.depth.max(part.depth + 1);
            whole.empty_structs += part.empty_structs;
        }
        known[ty] = Some(whole);
    }
    known[ty].filter(|size| size.width + size.empty_structs <= MAX_WIDTH && size.depth <= MAX_STRUCT_DEPTH)
}

fn counters(image: &Image) -> Result<(), Error> {
    let Counters { frame, time, delta, objects_made, waits_started, timers_set, .. } = image.counters;
    let Counters { constructed_since, survivors, collections, scanned, clean_at, .. } = image.counters;
    let mut counts =
        [frame, objects_made, waits_started, timers_set, constructed_since, survivors, collections, scanned]
            .into_iter()
            .chain(image.classes.iter().map(|class| class.made))
            .chain(image.objects.iter().flat_map(|object| [object.number, object.roots]));
    ensure(counts.all(|count| count < MAX_COUNT), "a count is too large")?;
    let Counters { real_time, real_delta, unpaused_time, audio_time, .. } = image.counters;
    let times = [time, delta, clean_at, real_time, real_delta, unpaused_time, audio_time];
    ensure(times.iter().all(|seconds| (0.0..f64::INFINITY).contains(seconds)), "its clock shows no time")?;
    let has_time = |cooldown: &Cooldown| cooldown.elapsed >= 0.0 && !cooldown.remaining.is_nan();
    ensure(image.cooldowns.iter().all(has_time), "a tick interval has no time")
}

/// Checks that each index of the object table is used once, that serials ascend, and that only the pinned object is dead.
fn objects(image: &Image) -> Result<(), Error> {
    let mut is_taken = vec![false; image.objects.len() + image.vacant.len()];
    let mut take = |Id(entry, _)| is_taken.get_mut(entry as usize).is_some_and(|taken| !std::mem::replace(taken, true));
    let are_distinct = image.objects.iter().all(|object| object.id.1 != 0 && take(object.id));
    ensure(are_distinct && image.vacant.iter().all(|&id| take(id)), "its objects' ids do not fit together")?;
    let serials = image.objects.iter().map(|object| object.serial);
    ensure(ascend(serials.chain([image.counters.objects_made])), "its objects are out of order")?;
    let is_pinned = |id| image.pinned == Some(id);
    ensure(
        image.objects.iter().all(|object| object.life != Life::Dead || is_pinned(object.id)),
        "it holds a dead object",
    )
}

fn waits_and_timers(image: &Image) -> Result<(), Error> {
    let waits = image.waits.iter();
    let timers = image.timers.iter();
    let orders = [0].into_iter().chain(waits.clone().map(|wait| wait.order)).chain([image.counters.waits_started + 1]);
    let ids = [0].into_iter().chain(timers.clone().map(|timer| timer.id)).chain([image.counters.timers_set + 1]);
    ensure(ascend(orders) && ascend(ids), "its waits or timers are out of order")?;
    for wait in waits {
        let is_hosts = image.latents[wait.latent as usize].host_node.is_some();
        ensure(wait.deadline.map_or(is_hosts, |deadline| deadline >= 0.0), "a wait has no deadline")?;
        let has_deadlines = wait.firings().iter().all(|&deadline| deadline >= 0.0);
        ensure(has_deadlines && (wait.deadline.is_some() || !wait.is_target_lost()), "a firing has no deadline")?;
        ensure(is_hosts || !matches!(wait.kind, WaitKind::Eventful { .. }), "a delay has firings")?;
    }
    for timer in timers {
        let (Pace::Running { deadline: time } | Pace::Paused { remaining: time }) = timer.pace;
        ensure(time >= 0.0 && timer.interval >= MIN_INTERVAL, "a timer has no time")?;
    }
    let backlog_fits = match &image.backlog {
        None => true,
        &Some(Backlog::Ticks { start, end, .. }) => start <= end && end <= image.counters.objects_made,
        // A ticket is listed once for each firing.
        Some(Backlog::Waits(orders)) => orders.is_sorted(),
        Some(Backlog::Timers(ids)) => ascend(ids.iter().copied()),
    };
    ensure(backlog_fits, "the work left from its last frame is out of order")
}

fn ascend(numbers: impl Iterator<Item = u64>) -> bool {
    numbers.is_sorted_by(|a, b| a < b)
}
