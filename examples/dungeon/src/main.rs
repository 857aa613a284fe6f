//! A terminal game whose rules and enemies are all graphs. The host only reads keys, keeps time and draws.
//!
//! Edit a graph while you play, and the game goes on under the new rules. F5 saves to `dungeon.save`, and F9 loads that.

mod game;
#[cfg(test)]
mod tests;
mod view;

use std::time::{Duration, Instant, SystemTime};

use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, KeyCode, KeyModifiers};

use self::game::Game;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const GRAPHS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/graphs");
const FRAME: Duration = Duration::from_millis(25);

fn main() -> Result {
    let mut game = Game::new(GRAPHS.as_ref(), "dungeon.save".into(), SystemTime::UNIX_EPOCH.elapsed()?.as_secs())?;
    ratatui::run(|terminal| play(&mut game, terminal))
}

fn play(game: &mut Game, terminal: &mut DefaultTerminal) -> Result {
    while !game.world.quit_requested() {
        let deadline = Instant::now() + FRAME;
        view::draw(game, terminal)?;
        while event::poll(deadline.saturating_duration_since(Instant::now()))? {
            let Some(key) = event::read()?.as_key_press_event() else { continue };
            match key.code {
                KeyCode::Esc | KeyCode::Char('q') => return Ok(()),
                KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => return Ok(()),
                code => game.press(code),
            }
        }
        game.follow_edits();
        game.tick(FRAME.as_secs_f64())?;
    }
    Ok(())
}
