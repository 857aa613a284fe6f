//! Does to a program what a host might, under small limits.

use bpvm::{Allocator, Error, Object, Output, Program, Restore, Settings, Value, World};
use bpvm_vm::bytecode::{Class, ClassId, Code, MethodId, MethodKind, Role, Type, TypeId};

/// How many classes are made, and how many members of each are used.
const MOST: usize = 12;

/// So many new objects make a collection due.
const GARBAGE: usize = 1024;

/// How many observations are put into words. A crowd within its limits makes a million, which would pass for a hang.
const OBSERVED: usize = 5000;

/// What a world says at a limit. Once it drops output, it may also drop the fault of another.
const LIMITS: [&str; 3] = ["runaway", "out of memory", "the rest is dropped"];

fn settings(program: &Program) -> Settings {
    let mut settings = Settings::default();
    (settings.max_steps, settings.max_depth, settings.max_memory) = (3000, 60, 2 << 20);
    // About half of all programs get a budget for each frame.
    settings.max_frame_steps = program.code().texts.len() as u64 % 2 * 5000;
    // The sanitizer watches the system's blocks, but cannot see what native code does to them.
    settings.allocator = if program.compiled_natively().is_some() { Allocator::Checking } else { Allocator::System };
    settings
}

/// Compiles every function now, or else each after a few calls or turns of a loop. It is false without the feature `jit`.
pub fn go_native(program: &Program, is_gradual: bool) -> bool {
    let outcome = program.enable_native_after(Some(is_gradual.into()));
    assert_eq!(outcome.is_ok(), cfg!(feature = "jit"), "{outcome:?}");
    outcome.is_ok()
}

pub fn restore(program: &Program, save: &[u8]) -> Result<World, Error> {
    let mut options = Restore::default();
    (options.settings, options.allow_loss) = (settings(program), true);
    World::restore_with(program, save, options).map(|(world, changes)| {
        changes.iter().for_each(|change| drop(change.to_string()));
        world
    })
}

/// A world, and all that it has told its host.
pub struct Play {
    pub world: World,
    pub said: Vec<String>,
    /// Whether it met a limit. Where that happens differs between tiers.
    pub is_limited: bool,
    objects: Vec<(ClassId, Object)>,
}

impl Play {
    /// Makes an instance of each class, and enough of the last for lanes.
    pub fn start(program: &Program) -> Self {
        let code = program.code();
        let mut play = Self::resume(World::with_settings(program, settings(program)));
        if code.is_observable {
            let mut left = OBSERVED;
            play.world.observe(move |seen| {
                let Some(fewer) = left.checked_sub(1) else { return };
                left = fewer;
                let variables = seen.this().into_iter().flat_map(|this| seen.variables(this)).take(2);
                variables.for_each(|(_, value)| drop(value.text(64)));
                drop((format!("{:?}", seen.event()), seen.node().map(|node| node.location())));
            });
        }
        let mut own = code.classes.iter().skip(2).take(MOST);
        let ticking = own.rfind(|(_, class)| class.methods.iter().any(|&(method, _)| method == MethodId::TICK));
        let crowd = ticking.into_iter().cycle().take(if program.code().functions.len() < 8 { 17 } else { 1 });
        for (id, class) in code.classes.iter().skip(2).take(MOST).chain(crowd) {
            let made = match code.descends(id, ClassId::ACTOR) {
                true => play.world.spawn(&mut (), &class.name),
                false => play.world.construct(&class.name, &[]),
            };
            if let Some(object) = play.note(made).filter(|_| play.objects.iter().all(|&(other, _)| other != id)) {
                play.objects.push((id, object));
            }
        }
        play
    }

    /// Goes on with the first actor of each class.
    pub fn resume(world: World) -> Self {
        let first = |(id, class): (ClassId, &Class)| Some((id, *world.actors(&class.name).ok()?.first()?));
        let objects = world.program().code().classes.iter().skip(2).take(MOST).filter_map(first).collect();
        Self { world, said: Vec::new(), is_limited: false, objects }
    }

    pub fn tick(&mut self, lengths: &[f64]) {
        for &seconds in lengths {
            let outcome = self.world.tick(&mut (), seconds);
            self.note(outcome);
        }
    }

    /// Calls the events and functions of each object, and reads its variables.
    pub fn poke(&mut self) {
        let program = self.world.program().clone();
        let code = program.code();
        for (class, object) in self.objects.clone() {
            let declared = code.methods.items().iter().skip(3).filter(|method| method.kind == MethodKind::Declared);
            for method in declared.filter(|method| code.is_a(class, method.owner)).take(MOST) {
                let args: Vec<_> = method.signature.params.iter().map(|pin| sample(code, pin.ty, object, 3)).collect();
                let results = self.world.call_by_name(&mut (), object, &method.name, &args);
                self.note(results);
            }
            let variables = code.fields.items().iter().filter(|field| field.role == Role::Variable);
            for field in variables.filter(|field| code.descends(class, field.class)).take(MOST) {
                let value = self.world.get::<Value>(object, &*field.name);
                self.note(value);
            }
        }
    }

    pub fn collect(&mut self) {
        let _ = (0..GARBAGE).try_for_each(|_| self.world.construct("Object", &[]).map(drop));
        self.tick(&[0.0]);
    }

    /// Rolls a frame back, and reloads.
    pub fn rewind(&mut self) {
        let (snapshot, program) = (self.world.snapshot(), self.world.program().clone());
        self.tick(&[0.25]);
        let outcome = self.world.rollback(&snapshot).and_then(|()| self.world.reload(&program));
        self.note(outcome);
    }

    /// Panics if the world leaks.
    pub fn finish(mut self) {
        if let Some(&(_, first)) = self.objects.first() {
            let outcome = self.world.destroy(&mut (), first);
            self.note(outcome);
        }
        drop(self.world.stats());
        assert_eq!(self.world.drop_and_count_leaked_bytes(), 0, "the world leaked");
    }

    fn note<T>(&mut self, outcome: Result<T, Error>) -> Option<T> {
        for output in self.world.take_output() {
            let is_limit = |message: &str| LIMITS.iter().any(|limit| message.contains(limit));
            self.is_limited |= matches!(&output, Output::Fault(it) | Output::Warning(it) if is_limit(&it.message));
            self.said.push(output.to_string());
        }
        self.is_limited |= matches!(outcome, Err(Error::OutOfMemory));
        outcome.map_err(|error| self.said.push(error.to_string())).ok()
    }
}

/// An argument of this type.
fn sample(code: &Code, ty: TypeId, object: Object, depth: usize) -> Value {
    let inner = |ty| (depth > 0).then(|| sample(code, ty, object, depth - 1));
    match &code.types[ty] {
        Type::Bool => true.into(),
        Type::Byte | Type::Int | Type::Int64 => 2.into(),
        Type::Float => 0.5.into(),
        Type::String | Type::Name => "é".into(),
        Type::Enum { variants, .. } => Value::Variant(variants[variants.len() - 1].clone()),
        Type::Struct { .. } => Value::Struct(Vec::new()),
        Type::Handle { .. } => Value::Handle(7),
        &Type::Array(item) | &Type::Set(item) => Value::Array(inner(item).into_iter().collect()),
        &Type::Map(key, value) => Value::Map(inner(key).zip(inner(value)).into_iter().collect()),
        Type::Object(_) => object.into(),
        Type::Class(_) => Value::Class(None),
        Type::Delegate(_) => Value::Delegate(None),
    }
}
