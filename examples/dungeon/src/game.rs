//! All that the host offers to the graphs, and the world that runs them. It knows no rule of the game.

use std::fs;
use std::path::{Path, PathBuf};

use bpvm::{Change, Data, Error, Files, Host, Library, Program, Restore, Settings, Ticket, WatchedFiles, World};
use ratatui::crossterm::event::KeyCode;
use serde::{Deserialize, Serialize};

use crate::Result;

/// A square of the map, or a step between two.
#[derive(Clone, Copy, Data)]
pub struct Cell {
    pub x: i32,
    pub y: i32,
}

/// A colour, with its number in the terminal's palette.
#[derive(Data)]
#[rustfmt::skip]
pub enum Tint { Grey = 8, White = 15, Yellow = 3, Green = 2, Red = 1, Cyan = 6, Magenta = 5 }

/// What graphs show besides their sprites.
#[derive(Default, Host, Serialize, Deserialize)]
pub struct Panels {
    pub status: String,
    pub log: Vec<String>,
    /// Stops the clock until the player presses Enter.
    pub banner: Option<(String, Ticket)>,
}

#[bpvm::nodes]
impl Panels {
    fn set_status(&mut self, text: String) {
        self.status = text;
    }

    fn announce(&mut self, read: Ticket, text: String) {
        self.banner = Some((text, read));
    }
}

fn compile(graphs: &Path, files: &mut WatchedFiles) -> Result<Program<Panels>> {
    let mut library = Library::new();
    library.register::<Panels>();
    library.class("Sprite", "Actor");
    library.variable::<Cell>("Sprite.At");
    library.variable::<String>("Sprite.Glyph");
    library.variable::<Tint>("Sprite.Tint");
    library.event::<Cell>("Steered", ["Step"]);
    *files = WatchedFiles::default();
    Ok(bpvm::compile(&graphs.join("dungeon.ron").to_string_lossy(), files, &library, &Default::default())?.program)
}

pub struct Game {
    pub panels: Panels,
    /// Why the graphs on disk are not the ones that run.
    pub mistakes: Option<String>,
    pub world: World<Panels>,
    graphs: PathBuf,
    files: WatchedFiles,
    save: PathBuf,
}

impl Game {
    pub fn new(graphs: &Path, save: PathBuf, seed: u64) -> Result<Self> {
        let (mut settings, mut files, mut panels): (Settings, _, _) = Default::default();
        settings.seed = seed;
        let mut world = World::with_settings(&compile(graphs, &mut files)?, settings);
        world.spawn(&mut panels, "Dungeon")?;
        for name in ["bats", "gremlin"] {
            let path = format!("{}/mods/{name}.ron", env!("CARGO_MANIFEST_DIR"));
            world.load_mod(&mut panels, bpvm::compile_mod(&path, &mut Files, world.program(), &Default::default())?)?;
        }
        Ok(Self { panels, mistakes: None, world, graphs: graphs.to_owned(), files, save })
    }

    /// What goes wrong is logged, since it may come of an edit that the next one mends.
    pub fn press(&mut self, key: KeyCode) {
        let (verb, outcome) = match key {
            KeyCode::F(5) => ("save", self.save()),
            KeyCode::F(9) => ("load", self.load()),
            _ => ("move", self.steer(key)),
        };
        // The world puts a fault in its own output.
        if let Some(error) = outcome.err().filter(|error| !matches!(error.downcast_ref(), Some(Error::Fault(_)))) {
            self.say(format!("error: cannot {verb}: {error}"), []);
        }
    }

    fn steer(&mut self, key: KeyCode) -> Result {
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
        let dungeon = *self.world.actors("Dungeon")?.first().ok_or(Error::Gone)?;
        Ok(self.world.call_by_name(&mut self.panels, dungeon, "Steered", &[Cell { x, y }.into()]).map(drop)?)
    }

    pub fn tick(&mut self, seconds: f64) -> Result {
        if self.panels.banner.is_none() {
            self.world.tick(&mut self.panels, seconds)?;
        }
        self.world.take_output().into_iter().for_each(|output| self.say(output, []));
        Ok(())
    }

    /// One file holds the host's state and the world, so the two never disagree.
    fn save(&mut self) -> Result {
        bpvm::write_save(&self.save, &postcard::to_stdvec(&(&self.panels, self.world.save()))?)?;
        self.say("Saved.", []);
        Ok(())
    }

    /// The banner's ticket is valid in the restored world.
    fn load(&mut self) -> Result {
        let file = fs::read(&self.save)?;
        let (panels, save) = postcard::from_bytes(&file).map_err(|_| "the file is damaged, or not a saved game")?;
        let mut options = Restore::default();
        options.allow_loss = true;
        let (world, changes) = World::restore_with(self.world.program(), save, options)?;
        (self.panels, self.world) = (panels, world);
        self.say("Loaded.", changes);
        Ok(())
    }

    /// Reloads the graphs if their files have changed, unless they have mistakes. The mods stay.
    pub fn follow_edits(&mut self) {
        if self.files.changed() {
            let changes = compile(&self.graphs, &mut self.files).and_then(|program| Ok(self.world.reload(&program)?));
            self.mistakes = changes.as_ref().err().map(ToString::to_string);
            changes.into_iter().for_each(|changes| self.say("Reloaded the graphs.", changes));
        }
    }

    fn say(&mut self, text: impl ToString, changes: impl IntoIterator<Item = Change>) {
        self.panels.log.extend(text.to_string().lines().map(str::to_owned));
        self.panels.log.extend(changes.into_iter().map(|change| format!("  {change}")));
    }
}
