//! All that the host offers to the graphs, and the world that runs them. It knows no rule of the game.

use std::fs;
use std::path::{Path, PathBuf};

use bpvm::{Change, Error, Host, Library, Object, Program, Restore, Settings, Ticket, WatchedFiles, World};
use ratatui::crossterm::event::KeyCode;
use serde::{Deserialize, Serialize};

use crate::Result;

bpvm::data! {
    /// A square of the map, or a step between two.
    #[derive(Clone, Copy)]
    pub struct Cell { pub x: i32, pub y: i32 }

    pub enum Tint { Grey, White, Yellow, Green, Red, Cyan, Magenta }
}

/// What graphs show besides their sprites.
#[derive(Default, Serialize, Deserialize)]
pub struct Panels {
    pub status: String,
    pub log: Vec<String>,
    /// Stops the clock until the player presses Enter.
    pub banner: Option<(String, Ticket)>,
}

impl Panels {
    fn say(&mut self, text: impl ToString) {
        self.log.extend(text.to_string().lines().map(str::to_owned));
    }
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

fn compile(path: &str, files: &mut WatchedFiles) -> Result<Program<Panels>> {
    *files = WatchedFiles::default();
    Ok(bpvm::compile(path, files, &library(), &Default::default())?.program)
}

pub struct Game {
    pub panels: Panels,
    /// Why the graphs on disk are not the ones that run.
    pub mistakes: Option<String>,
    world: World<Panels>,
    player: Object,
    graph_path: String,
    files: WatchedFiles,
    save_path: PathBuf,
}

impl Game {
    pub fn new(graphs: &Path, save_path: &Path, seed: u64) -> Result<Self> {
        let (graph_path, mut files) = (graphs.join("dungeon.ron").display().to_string(), WatchedFiles::default());
        let mut settings = Settings::default();
        settings.seed = seed;
        let mut world = World::with_settings(&compile(&graph_path, &mut files)?, settings);
        let mut panels = Panels::default();
        let player = world.spawn(&mut panels, "Dungeon")?;
        Ok(Self { panels, mistakes: None, world, player, graph_path, files, save_path: save_path.to_owned() })
    }

    /// What goes wrong is logged, since it may come of an edit that the next one mends.
    pub fn press(&mut self, key: KeyCode) {
        let file = self.save_path.display().to_string();
        let outcome = match key {
            KeyCode::F(5) => self.save().map_err(|error| format!("cannot save to {file}: {error}")),
            KeyCode::F(9) => self.load().map_err(|error| format!("cannot load {file}: {error}")),
            _ => match self.steer(key) {
                // The world puts a fault in its output.
                Ok(()) | Err(Error::Fault(_)) => Ok(()),
                Err(error) => Err(error.to_string()),
            },
        };
        outcome.unwrap_or_else(|message| self.panels.say(format!("error: {message}")));
    }

    fn steer(&mut self, key: KeyCode) -> std::result::Result<(), Error> {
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
        // A method belongs to one program, so it is not kept.
        let steered = self.world.program().event::<Cell>("Player", "Steered")?;
        self.world.call(&mut self.panels, self.player, steered, Cell { x, y })
    }

    pub fn tick(&mut self, seconds: f64) -> Result {
        if self.panels.banner.is_none() {
            self.world.tick(&mut self.panels, seconds)?;
        }
        self.world.take_output().into_iter().for_each(|output| self.panels.say(output));
        Ok(())
    }

    /// One file holds the host's state and the world, so the two never disagree.
    fn save(&mut self) -> Result {
        bpvm::write_save(&self.save_path, &postcard::to_stdvec(&(&self.panels, self.player, self.world.save()))?)?;
        self.panels.say("Saved.");
        Ok(())
    }

    /// The player's handle and the banner's ticket are valid in the restored world.
    fn load(&mut self) -> Result {
        let file = fs::read(&self.save_path)?;
        let (panels, player, save) = postcard::from_bytes(&file).map_err(|_| "it is damaged, or not a saved game")?;
        let mut options = Restore::default();
        options.allow_loss = true;
        let (world, changes) = World::restore_with(self.world.program(), save, options)?;
        (self.panels, self.player, self.world) = (panels, player, world);
        self.report("Loaded.", changes);
        Ok(())
    }

    /// Reloads the graphs if their files have changed, unless they have mistakes.
    pub fn follow_edits(&mut self) {
        if self.files.changed() {
            self.mistakes = self.reload().err().map(|error| error.to_string());
        }
    }

    fn reload(&mut self) -> Result {
        let changes = self.world.reload(&compile(&self.graph_path, &mut self.files)?)?;
        self.report("Reloaded the graphs.", changes);
        Ok(())
    }

    fn report(&mut self, headline: &str, changes: Vec<Change>) {
        self.panels.say(headline);
        changes.into_iter().for_each(|change| self.panels.say(format!("  {change}")));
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
