//! Prints a save as RON. It needs no program.
//!
//! Blocks may nest to any depth and be shared any number of times, so nothing here recurses into one. Each is first written
//! as a [`Draft`], with a gap for each block that it holds. The gaps are then filled in the blocks' order.

use std::fmt::{Display, Write};

use foldhash::HashMap;

use super::damage::damaged;
use super::image::{
    Counters, Field, Id, Image, Latent, Life, Method, Object, Pace, TickSettings, Timer, Type, Wait, WaitKind,
};
use super::stream::Stream;
use super::{check, file};
use crate::error::Error;
use crate::ron::{self, Quoted};
use crate::world::Handle;

/// A block of up to this many bytes of text is written out wherever it is used.
const SHORT: usize = 80;

/// Blocks nest no deeper than this in the text, which also bounds how often any of it is copied.
const MAX_NESTING: u32 = 12;

/// A name is printed at each use, so a small save could expand into any amount of text. The limit is this many bytes, plus
/// [`GROWTH`] for each byte of the save.
const BASE_TEXT_LIMIT: usize = 32 << 20;
const GROWTH: usize = 100;

/// The text of a save.
pub fn inspect(save: &[u8]) -> Result<String, Error> {
    let image = file::open(save)?;
    let mut inspector = Inspector::new(&image, save.len().saturating_mul(GROWTH).saturating_add(BASE_TEXT_LIMIT))?;
    let blocks = inspector.blocks()?;
    let world = inspector.world()?;

    let mut pieces = Vec::new();
    // Blocks that are too deep, or long and shared, are printed once in this table and referred to by number.
    let mut table = String::new();
    for (draft, uses) in blocks.into_iter().zip(inspector.uses) {
        let mut piece = draft.fill(&pieces);
        if piece.depth > MAX_NESTING || (uses > 1 && piece.text.len() > SHORT) {
            let number = pieces.len() + 1;
            let _ = writeln!(table, "        {number}: {},", piece.text);
            piece = BlockText { text: format!("Block({number})"), depth: 0 };
        }
        pieces.push(piece);
    }
    let table = if table.is_empty() { table } else { format!("    blocks: {{\n{table}    }},\n") };
    Ok(format!("(\n{}{table})", world.fill(&pieces).text))
}

/// What stands for a block in the text, and how many blocks deep that is.
struct BlockText {
    text: String,
    depth: u32,
}

/// Text with gaps, where blocks are yet to be inserted.
#[derive(Default)]
struct Draft {
    text: String,
    /// Where in the text a block belongs, and which.
    gaps: Vec<(usize, usize)>,
}

impl Draft {
    fn put(&mut self, text: impl Display) {
        let _ = write!(self.text, "{text}");
    }

    /// Writes the comma that goes before each item of a list but the first.
    fn separate(&mut self, is_first: bool) {
        self.text.push_str(if is_first { "" } else { ", " });
    }

    /// Adds a field that holds `lines`, unless there are none.
    fn section(&mut self, indent: &str, name: &str, brackets: &str, lines: Draft) {
        if !lines.text.is_empty() {
            let [first, last] = ron::delimiters(name, brackets);
            self.put(format_args!("{indent}{first}\n"));
            self.gaps.extend(lines.gaps.iter().map(|&(at, block)| (self.text.len() + at, block)));
            self.put(format_args!("{}{indent}{last}\n", lines.text));
        }
    }

    fn fill(self, pieces: &[BlockText]) -> BlockText {
        let mut text = String::new();
        let mut depth = 0;
        let mut done = 0;
        for (at, block) in self.gaps {
            text.extend([&self.text[done..at], &pieces[block].text]);
            depth = depth.max(pieces[block].depth);
            done = at;
        }
        BlockText { text: text + &self.text[done..], depth: depth + 1 }
    }
}

/// Drafts the text of an image.
struct Inspector<'a> {
    image: &'a Image<'a>,
    /// Each object's display name.
    names: HashMap<Handle, String>,
    /// How often each block that has been drafted is used.
    uses: Vec<u64>,
    /// The width of each type. A struct of width 0 holds no data, however many members it has.
    widths: Vec<usize>,
    /// How many more bytes of text are allowed, less those of the finished blocks.
    room: usize,
}

impl<'a> Inspector<'a> {
    fn new(image: &'a Image<'a>, room: usize) -> Result<Self, Error> {
        let name = |object: &Object| format!("{}_{}", image.classes[object.class as usize].name, object.number);
        let lengths = image.objects.iter().map(|object| image.classes[object.class as usize].name.len());
        let room = room_after(room, lengths.fold(0, usize::saturating_add))?;
        let names = image.objects.iter().map(|object| (object.id.into(), name(object))).collect();
        Ok(Self { image, names, uses: Vec::new(), widths: check::widths(&image.types)?, room })
    }

    fn world(&mut self) -> Result<Draft, Error> {
        let image = self.image;
        let mut out = Draft::default();
        let Counters { frame, time, delta, random, quit, .. } = image.counters;
        out.put(format_args!("    clock: (frame: {frame}, time: {time:?}, delta: {delta:?}),\n"));
        let Counters { real_time, unpaused_time, audio_time, is_paused, dilation, .. } = image.counters;
        if [real_time, unpaused_time, audio_time] != [time; 3] {
            out.put(format_args!(
                "    other_clocks: (real: {real_time:?}, unpaused: {unpaused_time:?}, audio: {audio_time:?}),\n"
            ));
        }
        if is_paused || dilation != 1.0 {
            out.put(format_args!("    paused: {is_paused},\n    time_dilation: {dilation:?},\n"));
        }
        out.put(format_args!("    random: {random},\n    quit: {quit},\n"));
        if !image.language.is_empty() {
            out.put(format_args!("    language: {},\n", Quoted(&image.language)));
        }
        if !image.mods.is_empty() {
            let names: Vec<&str> = image.mods.iter().map(|saved| &*saved.name).collect();
            out.put(format_args!("    mods: {},\n", crate::ron::strings(&names)));
        }
        if let Some(actor) = image.pinned {
            out.put(format_args!("    main: {},\n", self.object(actor)));
        }
        let [mut objects, mut waits, mut timers]: [Draft; 3] = Default::default();
        let values = &mut Stream(&image.values);
        for object in &image.objects {
            self.instance(object, values, &mut objects)?;
        }
        for wait in &image.waits {
            self.wait(wait, values, &mut waits)?;
        }
        for timer in &image.timers {
            self.timer(timer, values, &mut timers)?;
        }
        values.finish()?;
        out.section("    ", "objects", "{}", objects);
        out.section("    ", "waits", "[]", waits);
        out.section("    ", "timers", "[]", timers);
        let mut tick_settings = Draft::default();
        for settings in &image.tick_settings {
            self.tick_settings(settings, &mut tick_settings)?;
        }
        out.section("    ", "tick_settings", "[]", tick_settings);
        Ok(out)
    }

    fn tick_settings(&self, settings: &TickSettings, out: &mut Draft) -> Result<(), Error> {
        fn field(name: &str, value: Option<impl std::fmt::Debug>, out: &mut Draft) {
            if let Some(value) = value {
                out.put(format_args!(", {name}: {value:?}"));
            }
        }

        out.put(format_args!("        (object: {}", self.object(settings.object)));
        field("group", settings.group, out);
        field("interval", settings.interval, out);
        field("even_when_paused", settings.even_when_paused, out);
        field("time_dilation", settings.time_dilation, out);
        out.put("),\n");
        room_after(self.room, out.text.len()).map(drop)
    }

    fn instance(&mut self, object: &Object, values: &mut Stream<'_>, out: &mut Draft) -> Result<(), Error> {
        const INDENT: &str = "            ";
        let class = &self.image.classes[object.class as usize];
        let name = Quoted(&self.names[&object.id.into()]);
        out.put(format_args!("        {name}: (\n{INDENT}class: {},\n", Quoted(&class.name)));
        match object.life {
            Life::Dead => out.put(format_args!("{INDENT}destroyed: true,\n")),
            Life::Deferred => out.put(format_args!("{INDENT}deferred: true,\n")),
            Life::Alive => {}
        }
        out.put(format_args!("{INDENT}tick_enabled: {},\n", object.tick_enabled));
        if object.roots > 0 {
            out.put(format_args!("{INDENT}roots: {},\n", object.roots));
        }
        let [mut variables, mut stored, mut bindings]: [Draft; 3] = Default::default();
        let mut set = Draft::default();
        for field in &class.fields {
            if let Field::Variable { name, is_unwritten: true, .. } = field
                && values.take::<bool>()?
            {
                set.separate(set.text.is_empty());
                set.put(Quoted(name));
            }
            let (lines, name, ty) = match field {
                Field::Variable { name, ty, .. } => (&mut variables, name.clone(), Some(*ty)),
                Field::Stored { class, path, ty } => (&mut stored, self.node(*class, path), Some(*ty)),
                Field::Dispatcher { name } => (&mut bindings, name.clone(), None),
            };
            lines.put(format_args!("{INDENT}    {}: ", Quoted(&name)));
            match ty {
                Some(ty) => self.value(ty, values, lines)?,
                None => self.bindings(values, lines)?,
            }
            lines.put(",\n");
            room_after(self.room, lines.text.len())?;
        }
        for (name, lines) in [("variables", variables), ("event_frame", stored), ("bindings", bindings)] {
            out.section(INDENT, name, "{}", lines);
        }
        if !set.text.is_empty() {
            out.put(format_args!("{INDENT}set_by_spawn_or_host: [{}],\n", set.text));
        }
        out.put("        ),\n");
        room_after(self.room, out.text.len()).map(drop)
    }

    fn bindings(&self, values: &mut Stream<'_>, out: &mut Draft) -> Result<(), Error> {
        out.put('[');
        for index in 0..values.take::<u32>()? {
            out.separate(index == 0);
            out.put(self.delegate(values.take()?, values.take()?)?);
            room_after(self.room, out.text.len())?;
        }
        out.put(']');
        Ok(())
    }

    fn wait(&mut self, wait: &Wait, values: &mut Stream<'_>, out: &mut Draft) -> Result<(), Error> {
        let latent = &self.image.latents[wait.latent as usize];
        let object = self.object(wait.object);
        let node = self.node(latent.class, &latent.path);
        out.put(format_args!("        (object: {object}, node: {}", Quoted(&node)));
        if let Some(name) = &latent.host_node {
            out.put(format_args!(", host_node: {}, ticket: {}", Quoted(name), wait.order));
        }
        if !wait.firings().is_empty() {
            out.put(", firings: [");
            for (index, deadline) in wait.firings().iter().enumerate() {
                out.separate(index == 0);
                out.put(format_args!("(deadline: {deadline:?}"));
                self.wait_outputs(latent, values, out)?;
                out.put(')');
                room_after(self.room, out.text.len())?;
            }
            out.put(']');
        }
        if let Some(deadline) = wait.deadline {
            out.put(format_args!(", deadline: {deadline:?}"));
            if wait.kind == WaitKind::RealTime {
                out.put(", in_real_time: true");
            }
            if wait.is_target_lost() {
                out.put(", target_lost: true");
            } else {
                self.wait_outputs(latent, values, out)?;
            }
        }
        out.put("),\n");
        room_after(self.room, out.text.len()).map(drop)
    }

    fn wait_outputs(&mut self, latent: &Latent, values: &mut Stream<'_>, out: &mut Draft) -> Result<(), Error> {
        if !latent.outputs.is_empty() {
            out.put(", outputs: ");
            self.members(&latent.outputs, values, out)?;
        }
        Ok(())
    }

    fn timer(&mut self, timer: &Timer, values: &mut Stream<'_>, out: &mut Draft) -> Result<(), Error> {
        out.put(format_args!("        (id: {}, event: {}", timer.id, self.delegate(timer.object, timer.method)?));
        if let Some(parameters) = timer.parameters {
            let image = self.image;
            out.put(", arguments: ");
            self.members(&image.parameters[parameters as usize], values, out)?;
        }
        if timer.looping {
            out.put(format_args!(", period: {:?}", timer.interval));
        }
        if timer.once_per_frame {
            out.put(", once_per_frame: true");
        }
        match timer.pace {
            Pace::Running { deadline } => out.put(format_args!(", deadline: {deadline:?}),\n")),
            Pace::Paused { remaining } => out.put(format_args!(", paused: true, remaining: {remaining:?}),\n")),
        }
        room_after(self.room, out.text.len()).map(drop)
    }

    fn blocks(&mut self) -> Result<Vec<Draft>, Error> {
        let image = self.image;
        let mut drafts = Vec::new();
        let mut rest = &*image.contents;
        for block in &image.blocks {
            let (bytes, after) = rest.split_at(block.size as usize);
            rest = after;
            let stream = &mut Stream(bytes);
            let mut out = Draft::default();
            match image.types[block.ty as usize] {
                Type::Array(element) => self.array(element, stream, &mut out)?,
                Type::Set(key) => self.sparse(key, None, stream, &mut out)?,
                Type::Map(key, value) => self.sparse(key, Some(value), stream, &mut out)?,
                _ => out.put(Quoted(str::from_utf8(bytes).map_err(|_| damaged("a text is not UTF-8"))?)),
            }
            self.room = room_after(self.room, out.text.len())?;
            drafts.push(out);
            self.uses.push(0);
        }
        Ok(drafts)
    }

    fn array(&mut self, element: u32, stream: &mut Stream<'_>, out: &mut Draft) -> Result<(), Error> {
        let length: u32 = stream.take()?;
        if self.widths[element as usize] == 0 {
            // The elements take no room in the save, so there may be any number of them.
            out.put(format_args!("Repeat((), {length})"));
            return Ok(());
        }
        out.put('[');
        for index in 0..length {
            out.separate(index == 0);
            self.value(element, stream, out)?;
        }
        out.put(']');
        Ok(())
    }

    fn sparse(&mut self, key: u32, value: Option<u32>, stream: &mut Stream<'_>, out: &mut Draft) -> Result<(), Error> {
        let mut follows_item = false;
        out.put(if value.is_some() { '{' } else { '[' });
        for _ in 0..stream.take::<u32>()? {
            let rank: u32 = stream.take()?;
            out.separate(!follows_item);
            follows_item = rank == 0;
            if rank > 0 {
                out.put(format_args!("/* hole {rank} */ "));
                continue;
            }
            self.value(key, stream, out)?;
            if let Some(value) = value {
                out.put(": ");
                self.value(value, stream, out)?;
            }
        }
        out.put(if value.is_some() { '}' } else { ']' });
        Ok(())
    }

    /// Recurses only into structs, whose depth `file::open` has bounded.
    fn value(&mut self, ty: u32, stream: &mut Stream<'_>, out: &mut Draft) -> Result<(), Error> {
        let image = self.image;
        match &image.types[ty as usize] {
            Type::Bool => out.put(stream.take::<bool>()?),
            Type::Byte => out.put(stream.take::<u8>()?),
            Type::Int => out.put(stream.take::<i32>()?),
            Type::Int64 => out.put(stream.take::<i64>()?),
            Type::Float => out.put(format_args!("{:?}", stream.take::<f64>()?)),
            Type::Enum { name, variants } => {
                let variant = item(variants, stream.take::<u32>()?.into())?;
                out.put(format_args!("Enum({}, {})", Quoted(name), Quoted(variant)));
            }
            Type::Handle { name } => out.put(format_args!("Handle({}, {})", Quoted(name), stream.take::<u64>()?)),
            Type::Object => out.put(self.object(stream.take()?)),
            Type::Class => match stream.take::<u32>()?.checked_sub(1) {
                Some(class) => out.put(format_args!("Class({})", Quoted(&item(&image.classes, class.into())?.name))),
                None => out.put("None"),
            },
            Type::Delegate => out.put(self.delegate(stream.take()?, stream.take()?)?),
            Type::Struct { .. } if self.widths[ty as usize] == 0 => out.put("()"),
            Type::Struct { members, .. } => self.members(members, stream, out)?,
            Type::String | Type::Name => self.block(stream.take()?, "\"\"", out)?,
            Type::Array(_) | Type::Set(_) => self.block(stream.take()?, "[]", out)?,
            Type::Map(..) => self.block(stream.take()?, "{}", out)?,
        }
        room_after(self.room, out.text.len()).map(drop)
    }

    /// Writes named values as a struct if all the names are identifiers, and else as a map.
    fn members(&mut self, members: &[(String, u32)], stream: &mut Stream<'_>, out: &mut Draft) -> Result<(), Error> {
        let is_plain = members.iter().all(|(name, _)| ron::is_identifier(name));
        out.put(if is_plain { '(' } else { '{' });
        for (index, (name, ty)) in members.iter().enumerate() {
            out.separate(index == 0);
            if is_plain {
                out.put(format_args!("{name}: "));
            } else {
                out.put(format_args!("{}: ", Quoted(name)));
            }
            self.value(*ty, stream, out)?;
        }
        out.put(if is_plain { ')' } else { '}' });
        Ok(())
    }

    fn block(&mut self, number: u32, empty: &str, out: &mut Draft) -> Result<(), Error> {
        match (number as usize).checked_sub(1) {
            Some(block) => {
                *self.uses.get_mut(block).ok_or_else(|| damaged("a value refers to no earlier block"))? += 1;
                out.gaps.push((out.text.len(), block));
            }
            None => out.put(empty),
        }
        Ok(())
    }

    fn object(&self, id: Id) -> String {
        self.names.get(&id.into()).map_or_else(|| "None".to_owned(), |name| format!("Object({})", Quoted(name)))
    }

    fn delegate(&self, object: Id, method: u64) -> Result<String, Error> {
        let Some(method) = method.checked_sub(1) else { return Ok("None".to_owned()) };
        Ok(match item(&self.image.methods, method)? {
            Method::Declared { name, .. } => format!("Event({}, {})", self.object(object), Quoted(name)),
            Method::WaitFor { class, path } => {
                format!("WaitFor({}, {})", self.object(object), Quoted(&self.node(*class, path)))
            }
        })
    }

    fn node(&self, class: u32, path: &str) -> String {
        format!("{}.graph/{path}", self.image.classes[class as usize].name)
    }
}

/// How much room is left after `bytes` of text. Fails if they do not fit.
fn room_after(room: usize, bytes: usize) -> Result<usize, Error> {
    room.checked_sub(bytes).ok_or_else(|| Error::BadSave(format!("its text would be over {GROWTH} times its size")))
}

fn item<T>(table: &[T], index: u64) -> Result<&T, Error> {
    usize::try_from(index).ok().and_then(|index| table.get(index)).ok_or_else(|| damaged("a value is out of range"))
}
