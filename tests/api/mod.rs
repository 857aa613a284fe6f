//! Tests the public API as a host uses it.

/// Sets each variable, as itself and as a `Value`, and checks that it comes back, also from a restored save.
macro_rules! assert_round_trips {
    ($stage:ident, $object:ident, $($name:literal: $value:expr),*) => {$(
        $stage.world.set($object, $name, bpvm::Value::from($value))?;
        assert_eq!($stage.world.get($object, $name), Ok($value));
        $stage.world.set($object, $name, $value)?;
        let restored = bpvm::World::restore($stage.world.program(), &$stage.world.save())?;
        assert_eq!(restored.get($object, $name), Ok($value));
    )*};
}

mod actors;
mod allocation;
mod bulk;
mod caching;
mod callbacks;
mod classes;
mod compiling;
mod data;
mod depth;
mod derived;
mod dynamic;
mod errors;
mod examples;
mod forged;
mod fuzzed;
#[cfg(feature = "glam")]
mod glam;
mod graph_tests;
mod handles;
mod host_waits;
mod large_graphs;
mod latent;
mod library_mistakes;
mod lifecycle;
mod linking;
mod mods;
mod names;
mod node_attribute;
mod nodes;
mod observing;
mod packs;
mod panics;
mod profiling;
mod recording;
mod ref_pins;
mod reflection;
mod requests;
mod rust_types;
mod standard_types;
mod tables;
mod text;
mod time;
mod world;

use crate::support::tiers::{TIERS, Tier};
use bpvm::{Host, Library, Object, Output, Program, Settings, Ticket, World};

/// A test may use `?` on any error.
type Outcome = Result<(), Box<dyn std::error::Error>>;

#[derive(Default)]
struct Game {
    log: Vec<String>,
    score: i32,
    tickets: Vec<Ticket<String>>,
}

impl Host for Game {
    type State<'a> = Game;
}

/// Has `Log(Text)`, and the latent `Ask() -> String`.
fn library() -> Library<Game> {
    let mut library = Library::<Game>::new();
    library.action("Log", ["Text"], |game: &mut Game, text: String| game.log.push(text));
    library.latent("Ask", [], |game: &mut Game, ticket: Ticket<String>| game.tickets.push(ticket));
    library
}

/// Compiles a file that has these fields besides its version.
fn compile<H: Host>(library: &Library<H>, fields: &str, tier: Tier) -> Result<Program<H>, bpvm::Diagnostics> {
    tier.compile_str(&format!("(version: 1, {fields})"), library)
}

/// The fields of a file whose one blueprint, `Main`, has this event graph.
fn main_with(graph: &str) -> String {
    format!(r#"blueprints: {{"Main": (graph: {{ {graph} }})}}"#)
}

/// A world and its host.
struct Stage {
    world: World<Game>,
    game: Game,
}

impl Stage {
    fn spawn(&mut self, class: &str) -> Object {
        self.world.spawn(&mut self.game, class).unwrap()
    }

    fn call(&mut self, object: Object, name: &str, args: &[bpvm::Value]) -> Result<Vec<bpvm::Value>, bpvm::Error> {
        self.world.call_by_name(&mut self.game, object, name, args)
    }

    fn tick(&mut self) {
        self.world.tick(&mut self.game, 0.25).unwrap();
    }

    /// What was logged since the last time.
    fn log(&mut self) -> Vec<String> {
        std::mem::take(&mut self.game.log)
    }

    /// The first line of each output since the last time.
    fn output(&mut self) -> Vec<String> {
        let first_line = |output: &Output| output.to_string().lines().next().unwrap_or_default().to_owned();
        self.world.take_output().iter().map(first_line).collect()
    }
}

/// Runs a test in each tier. It must take all the output, and the world must free all its bytes.
fn in_each_tier(library: &Library<Game>, fields: &str, test: impl Fn(&mut Stage) -> Outcome) -> Outcome {
    with_settings(Settings::default(), library, fields, test)
}

fn with_settings(
    settings: Settings,
    library: &Library<Game>,
    fields: &str,
    test: impl Fn(&mut Stage) -> Outcome,
) -> Outcome {
    for tier in TIERS {
        println!("{tier}");
        let world = World::with_settings(&compile(library, fields, tier)?, settings.clone());
        let mut stage = Stage { world, game: Game::default() };
        test(&mut stage)?;
        assert_eq!(stage.world.take_output(), []);
        assert_eq!(stage.world.drop_and_count_leaked_bytes(), 0);
    }
    Ok(())
}

#[track_caller]
fn assert_says(error: impl std::fmt::Display, part: &str) {
    assert!(error.to_string().contains(part), "`{part}` is not in:\n{error}");
}
