//! Plays the game as a person would: by reading the screen and pressing keys.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, thread};

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;
use tempfile::TempDir;

use crate::game::Game;
use crate::{FRAME, GRAPHS, view};

const STEPS: [(KeyCode, i16, i16); 4] =
    [(KeyCode::Left, -1, 0), (KeyCode::Right, 1, 0), (KeyCode::Up, 0, -1), (KeyCode::Down, 0, 1)];

const SAVE: KeyCode = KeyCode::F(5);
const LOAD: KeyCode = KeyCode::F(9);

struct Player {
    /// Holds a copy of the graphs, and the save.
    folder: TempDir,
    game: Game,
    terminal: Terminal<TestBackend>,
}

impl Player {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for graph in fs::read_dir(GRAPHS).unwrap().map(Result::unwrap) {
            fs::copy(graph.path(), folder.path().join(graph.file_name())).unwrap();
        }
        let game = Game::new(folder.path(), folder.path().join("save"), 1).unwrap();
        let mut player = Self { folder, game, terminal: Terminal::new(TestBackend::new(80, 24)).unwrap() };
        player.press(KeyCode::Null);
        player
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Edits a graph, and waits until the screen shows `sign`.
    fn edit(&mut self, name: &str, old: &str, new: &str, sign: &str) {
        fs::write(self.path(name), fs::read_to_string(self.path(name)).unwrap().replace(old, new)).unwrap();
        let start = Instant::now();
        while !self.screen().contains(sign) {
            assert!(start.elapsed() < Duration::from_secs(60), "no `{sign}` in\n{}", self.screen());
            thread::sleep(FRAME);
            self.game.follow_edits();
            view::draw(&self.game, &mut self.terminal).unwrap();
        }
    }

    /// About seven keys a second.
    fn press(&mut self, key: KeyCode) {
        self.game.press(key);
        (0..6).for_each(|_| self.game.tick(FRAME.as_secs_f64()).unwrap());
        view::draw(&self.game, &mut self.terminal).unwrap();
    }

    fn screen(&self) -> String {
        self.terminal.backend().to_string()
    }

    /// The first step towards the nearest of these glyphs.
    fn route(&self, goals: &str) -> Option<KeyCode> {
        let buffer = self.terminal.backend().buffer();
        let hero = buffer.area.positions().find(|&at| buffer[at].symbol() == "@")?;
        let (mut queue, mut seen) = (VecDeque::from([((hero.x, hero.y), None)]), HashSet::new());
        while let Some(((x, y), first)) = queue.pop_front() {
            if goals.contains(buffer[(x, y)].symbol()) {
                return first;
            }
            for (key, right, down) in STEPS {
                let next = (x.wrapping_add_signed(right), y.wrapping_add_signed(down));
                if buffer[next].symbol() != "#" && seen.insert(next) {
                    queue.push_back((next, first.or(Some(key))));
                }
            }
        }
        None
    }

    fn greedy(&self) -> Option<KeyCode> {
        self.route("$rgbA!").or_else(|| self.route(">"))
    }

    /// Presses what `choose` says until a banner shows, which must hold this text, and dismisses that.
    fn play_until(&mut self, banner: &str, choose: impl Fn(&Self) -> Option<KeyCode>) {
        for _ in 0..2000 {
            if self.screen().contains(" Enter ") {
                break;
            }
            self.press(choose(self).unwrap_or(KeyCode::Null));
        }
        assert!(self.screen().contains(banner), "no `{banner}` in\n{}", self.screen());
        let is_trouble = |line: &&String| line.starts_with("warning") || line.starts_with("error");
        assert_eq!(self.game.panels.log.iter().filter(is_trouble).find(|line| !line.contains(" mod ")), None);
        self.press(KeyCode::Enter);
    }
}

#[test]
fn a_player_who_fights_and_loots_gets_out() {
    let mut player = Player::new();
    for banner in ["Find the stairs", "You go down", "You are out, with 9 gold"] {
        assert!(!player.game.world.quit_requested());
        player.play_until(banner, Player::greedy);
    }
    assert!(player.game.world.quit_requested());
    let log = player.game.panels.log.join("\n");
    for victim in ["rat", "goblin", "archer", "bat"] {
        assert!(log.contains(&format!("The {victim} dies.")));
    }
    assert!(log.contains("only to its own objects") && log.contains("the mod `gremlin` is stopped"), "{log}");
}

#[test]
fn a_player_who_stands_still_is_hunted_down_and_starts_again() {
    let mut player = Player::new();
    player.play_until("Find the stairs", |_| None);
    player.play_until("You have died", |_| None);
    assert!(player.game.panels.log.iter().any(|line| line.starts_with("The goblin hits the hero")));
    assert!(player.screen().contains("Depth 1   Health 12   Gold 0"), "{}", player.screen());
}

#[test]
fn a_game_saved_under_a_banner_goes_on_the_same_in_another() {
    let (mut first, mut second) = (Player::new(), Player::new());
    first.play_until("Find the stairs", Player::greedy);
    while !first.screen().contains("You go down") {
        first.press(first.greedy().unwrap_or(KeyCode::Null));
    }
    first.press(SAVE);
    fs::copy(first.path("save"), second.path("save")).unwrap();
    second.press(LOAD);
    assert_eq!(second.screen(), first.screen().replace("Saved. ", "Loaded."));

    for player in [&mut first, &mut second] {
        player.play_until("You go down", Player::greedy);
        player.play_until("You are out, with 9 gold", Player::greedy);
        player.game.panels.log.retain(|line| line != "Saved." && line != "Loaded.");
    }
    assert_eq!(second.game.panels.log, first.game.panels.log);
}

#[test]
fn a_missing_or_damaged_save_leaves_the_game_as_it_is() {
    let mut player = Player::new();
    player.press(LOAD);
    player.press(SAVE);
    let mut save = fs::read(player.path("save")).unwrap();
    *save.last_mut().unwrap() ^= 1;
    for damaged in [&save[..], &save[..save.len() / 2]] {
        fs::write(player.path("save"), damaged).unwrap();
        player.press(LOAD);
    }
    let log = std::mem::take(&mut player.game.panels.log);
    assert_eq!(log.iter().filter(|line| line.starts_with("error: cannot load")).count(), 3, "{log:?}");
    player.play_until("Find the stairs", |_| None);
    assert!(player.screen().contains("Depth 1   Health 12"), "{}", player.screen());
}

#[test]
fn an_edit_changes_the_rules_of_the_game_that_is_being_played() {
    let mut player = Player::new();
    player.play_until("Find the stairs", |_| None);
    while !player.screen().contains("Gold 1") {
        player.press(player.route("$").unwrap());
    }
    player.edit("pieces.ron", "'   Gold ' + Level.Gold", "'   Coins ' + Level.Glod", "Glod");
    player.press(KeyCode::Null);
    assert!(player.screen().contains("Gold 1"), "{}", player.screen());

    player.edit("pieces.ron", "Glod", "Gold", "Reloaded the graphs.");
    player.press(KeyCode::Null);
    assert!(player.screen().contains("Coins 1") && player.game.mistakes.is_none(), "{}", player.screen());
    while !player.screen().contains("Coins 2") {
        player.press(player.route("$").expect("the hero lives, and can be steered"));
    }
}
