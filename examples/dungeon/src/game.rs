//! All that the host offers to the graphs, and the world that runs them. It knows no rule of the game.

use bpvm::{Host, Library, Method, Output, Settings, Ticket, World};
use ratatui::crossterm::event::KeyCode;

use crate::Result;

bpvm::data! {
    /// A square of the map, or a step between two.
    #[derive(Clone, Copy)]
    pub struct Cell { pub x: i32, pub y: i32 }

    pub enum Tint { Grey, White, Yellow, Green, Red, Cyan, Magenta }
}

/// What graphs show besides their sprites.
#[derive(Default)]
pub struct Panels {
    pub status: String,
    pub log: Vec<String>,
    /// Stops the clock until the player presses Enter.
    pub banner: Option<(String, Ticket)>,
}

impl Host for Panels {
    type State<'a> = Panels;
}

fn library() -> Library<Panels> {
    let mut library = Library::<Panels>::new();
    library.class("Sprite", "Actor");
    library.variable::<Cell>("Sprite.At");
    library.variable::<String>("Sprite.Glyph");
    library.variable::<Tint>("Sprite.Tint");
    library.class("Player", "Actor");
    library.event::<Cell>("Player.Steered", ["Step"]);
    library.action("SetStatus", ["Text"], |panels: &mut Panels, text: String| panels.status = text);
    library.latent("Announce", ["Text"], |panels: &mut Panels, read: Ticket, text: String| {
        panels.banner = Some((text, read));
    });
    library
}

pub struct Game {
    pub panels: Panels,
    world: World<Panels>,
    steered: Method<Cell>,
}

impl Game {
    pub fn new(seed: u64) -> Result<Self> {
        let program = bpvm::compile_file(concat!(env!("CARGO_MANIFEST_DIR"), "/graphs/dungeon.ron"), &library())?;
        let mut settings = Settings::default();
        settings.seed = seed;
        let (mut panels, mut world) = (Panels::default(), World::with_settings(&program, settings));
        world.spawn(&mut panels, "Dungeon")?;
        Ok(Self { panels, world, steered: program.event("Player", "Steered")? })
    }

    pub fn press(&mut self, key: KeyCode) -> Result {
        if let Some((_, read)) = self.panels.banner.take_if(|_| key == KeyCode::Enter) {
            self.world.complete(read, ())?;
        }
        let (x, y) = match key {
            _ if self.panels.banner.is_some() => return Ok(()),
            KeyCode::Left | KeyCode::Char('a' | 'h') => (-1, 0),
            KeyCode::Right | KeyCode::Char('d' | 'l') => (1, 0),
            KeyCode::Up | KeyCode::Char('w' | 'k') => (0, -1),
            KeyCode::Down | KeyCode::Char('s' | 'j') => (0, 1),
            _ => return Ok(()),
        };
        for player in self.world.actors("Player")? {
            self.world.call(&mut self.panels, player, self.steered, Cell { x, y })?;
        }
        Ok(())
    }

    pub fn tick(&mut self, seconds: f64) -> Result {
        if self.panels.banner.is_none() {
            self.world.tick(&mut self.panels, seconds)?;
        }
        for output in self.world.take_output() {
            match output {
                Output::Fault(report) => return Err(report.into()),
                other => self.panels.log.push(other.to_string()),
            }
        }
        Ok(())
    }

    pub fn sprites(&self) -> Result<Vec<(Cell, String, Tint)>> {
        let world = &self.world;
        let look = |sprite| Ok((world.get(sprite, "At")?, world.get(sprite, "Glyph")?, world.get(sprite, "Tint")?));
        world.actors("Sprite")?.into_iter().map(look).collect()
    }

    pub fn is_over(&self) -> bool {
        self.world.quit_requested()
    }
}
