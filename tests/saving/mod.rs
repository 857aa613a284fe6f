//! Tests saves, reloads and rollbacks as a host uses them.

mod bytes;
mod damage;
mod defaults;
mod edit;
mod edited_classes;
mod edited_components;
mod edited_events;
mod edited_machines;
mod edited_names;
mod edited_nodes;
mod edited_state;
mod edited_time;
mod edited_values;
mod everything;
mod handles;
mod large;
mod limits;
mod reload;
mod rollback;

use crate::support::tiers::Tier;
use bpvm::{Allocator, Change, Error, Exit, Host, Library, Object, Program, Restore, Settings, Ticket, World};

/// A test may use `?` on any error.
type Outcome = Result<(), Box<dyn std::error::Error>>;

bpvm::data! {
    struct Entity(u64);

    enum Walk { Arrived, Blocked }
}

#[derive(Clone, Default)]
struct Game {
    heard: Vec<i32>,
    questions: Vec<Ticket<String>>,
    walks: Vec<Ticket<Exit<Walk, String>>>,
}

impl Host for Game {
    type State<'a> = Game;
}

/// Has `EntityOf(Number)`, and the latent `Ask() -> String` and `Walk() -> Arrived | Blocked, String`.
fn library() -> Library<Game> {
    let mut library = Library::<Game>::new();
    library.pure("EntityOf", ["Number"], |number: i32| Entity(number as u64));
    library.latent("Ask", [], |game: &mut Game, ticket: Ticket<String>| game.questions.push(ticket));
    library.latent("Walk", [], |game: &mut Game, ticket: Ticket<Exit<Walk, String>>| game.walks.push(ticket));
    library
}

#[track_caller]
fn compile_with(library: &Library<Game>, text: &str, tier: Tier) -> Program<Game> {
    tier.compile_str(text, library).unwrap_or_else(|mistakes| panic!("{mistakes}"))
}

#[track_caller]
fn compile(text: &str, tier: Tier) -> Program<Game> {
    compile_with(&library(), text, tier)
}

fn checked() -> Settings {
    let mut settings = Settings::default();
    settings.allocator = Allocator::Checking;
    settings
}

/// Restores onto the checking allocator.
fn options(allow_loss: bool) -> Restore<'static> {
    let mut options = Restore::default();
    (options.settings, options.allow_loss) = (checked(), allow_loss);
    options
}

/// A world and its host. Dropping it checks that the world frees all its bytes.
struct Stage {
    world: World<Game>,
    game: Game,
}

impl Stage {
    fn new(program: &Program<Game>) -> Self {
        Self { world: World::with_settings(program, checked()), game: Game::default() }
    }

    /// With a `Main` that has begun to play.
    fn with_main(text: &str, tier: Tier) -> (Self, Object) {
        let mut stage = Self::new(&compile(text, tier));
        let main = stage.spawn("Main");
        (stage, main)
    }

    fn open(program: &Program<Game>, save: &[u8], options: Restore) -> Result<(Self, Vec<Change>), Error> {
        let (world, changes) = World::restore_with(program, save, options)?;
        Ok((Self { world, game: Game::default() }, changes))
    }

    /// A copy, by way of a save, in a program that must need no changes.
    #[track_caller]
    fn restored_in(&self, program: &Program<Game>) -> Self {
        let (mut copy, changes) = Self::open(program, &self.world.save(), options(false)).unwrap();
        assert_eq!(listed(&changes), [""; 0]);
        copy.game = self.game.clone();
        copy
    }

    #[track_caller]
    fn restored(&self) -> Self {
        self.restored_in(self.world.program())
    }

    #[track_caller]
    fn spawn(&mut self, class: &str) -> Object {
        self.world.spawn(&mut self.game, class).unwrap()
    }

    /// Calls an event, and gives the output since the last time.
    #[track_caller]
    fn call(&mut self, object: Object, event: &str) -> Vec<String> {
        self.world.call_by_name(&mut self.game, object, event, &[]).unwrap();
        self.run(0)
    }

    /// Runs frames of a quarter of a second, and gives the output since the last time.
    fn run(&mut self, frames: usize) -> Vec<String> {
        (0..frames).for_each(|_| self.world.tick(&mut self.game, 0.25).unwrap());
        self.world.take_output().iter().map(ToString::to_string).collect()
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let empty = World::new(self.world.program());
            assert_eq!(std::mem::replace(&mut self.world, empty).drop_and_count_leaked_bytes(), 0);
        }
    }
}

/// Each change as it prints, after `lost:` or `kept:`.
fn listed(changes: &[Change]) -> Vec<String> {
    changes.iter().map(|change| format!("{}: {change}", if change.is_loss { "lost" } else { "kept" })).collect()
}

/// The text with each of these replacements made, everywhere.
#[track_caller]
fn edited(text: &str, edits: &[(&str, &str)]) -> String {
    let mut text = text.to_owned();
    for (old, new) in edits {
        assert!(text.contains(old), "`{old}` is not in:\n{text}");
        text = text.replace(old, new);
    }
    text
}
