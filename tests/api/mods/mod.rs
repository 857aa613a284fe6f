//! Mods: what they can do, what they cannot, and what becomes of them in saves and reloads.

mod forged;
mod hooks;
mod limits;
mod linking;
mod running;

use bpvm::{Host, Library, Mod, Object, Options, Output, Program, World};

use crate::support::tiers::{TIERS, Tier};

const GAME: &str = include_str!("game.ron");
const BATS: &str = include_str!("bats.ron");

#[derive(Default)]
struct Speaker(Vec<String>);

impl Host for Speaker {
    type State<'a> = Speaker;
}

fn library() -> Library<Speaker> {
    let mut library = Library::<Speaker>::new();
    library.action("PlaySound", ["Name"], |speaker: &mut Speaker, name: String| speaker.0.push(name));
    library
}

/// A world of the game, with its arena.
struct Session {
    tier: Tier,
    game: Program<Speaker>,
    world: World<Speaker>,
    speaker: Speaker,
    arena: Object,
}

impl Session {
    fn in_each_tier() -> impl Iterator<Item = Self> {
        TIERS.into_iter().map(|tier| Self::of(GAME, tier))
    }

    fn of(text: &str, tier: Tier) -> Self {
        let game = tier.compile_str(text, &library()).unwrap_or_else(|mistakes| panic!("{mistakes}"));
        let mut world = World::new(&game);
        let mut speaker = Speaker::default();
        let arena = world.spawn(&mut speaker, "Arena").unwrap();
        Self { tier, game, world, speaker, arena }
    }

    #[track_caller]
    fn compile(&self, text: &str) -> Mod {
        let mut options = Options::default();
        options.optimise = self.tier.optimise;
        let compiled = bpvm::compile_mod("mod.ron", &mut [("mod.ron", text)].as_slice(), &self.game, &options);
        compiled.unwrap_or_else(|mistakes| panic!("{mistakes}"))
    }

    #[track_caller]
    fn load(&mut self, new: Mod) -> Object {
        self.world.load_mod(&mut self.speaker, new).unwrap_or_else(|error| panic!("{error}")).unwrap()
    }

    #[track_caller]
    fn start(&mut self, text: &str) -> Object {
        self.load(self.compile(text))
    }

    fn tick(&mut self, frames: usize) {
        for _ in 0..frames {
            self.world.tick(&mut self.speaker, 1.0).unwrap();
        }
    }

    fn fight(&mut self) {
        self.world.call_by_name(&mut self.speaker, self.arena, "Fight", &[]).unwrap();
    }

    fn get(&self, variable: &str) -> i32 {
        self.world.get(self.arena, variable).unwrap()
    }

    /// The printed lines, and each warning or fault as the mod that it names and its message.
    fn output(&mut self) -> Vec<String> {
        let line = |output| match output {
            Output::Warning(report) | Output::Fault(report) => {
                format!("[{}] {}", report.mod_name.unwrap_or_default(), report.message)
            }
            other => other.to_string(),
        };
        self.world.take_output().into_iter().map(line).collect()
    }
}

/// A mod called `evil`, whose actor finds the arena and then goes on at the node `go`, in `event`.
fn evil(event: &str, nodes: &str) -> String {
    format!(
        r#"(version: 1, mod: "evil", blueprints: {{
            "Main": (variables: ["Hoard: Array<String>", "Count: Int"], graph: {{
                "start": (node: "{event}", then: "arena"),
                "arena": (node: "GetActorOfClass", values: {{"ActorClass": "Arena"}}, then: "go"),
                {nodes}
            }}),
            "Junk": (),
            "Note": (parent: "Object"),
        }})"#
    )
}

/// An expression for a string of `count` copies of `part`, which is an expression too.
fn repeated(part: &str, count: usize) -> String {
    format!("Replace('{}', 'x', {part})", "x".repeat(count))
}
