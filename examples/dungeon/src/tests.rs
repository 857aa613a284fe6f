//! Plays the game as a person would: by reading the screen and pressing keys.

use std::collections::{HashSet, VecDeque};

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;

use crate::game::Game;
use crate::{FRAME, view};

const STEPS: [(KeyCode, i16, i16); 4] =
    [(KeyCode::Left, -1, 0), (KeyCode::Right, 1, 0), (KeyCode::Up, 0, -1), (KeyCode::Down, 0, 1)];

struct Player {
    game: Game,
    terminal: Terminal<TestBackend>,
}

impl Player {
    fn new() -> Self {
        let mut player =
            Self { game: Game::new(1).unwrap(), terminal: Terminal::new(TestBackend::new(80, 24)).unwrap() };
        player.press(KeyCode::Null);
        player
    }

    /// About seven keys a second.
    fn press(&mut self, key: KeyCode) {
        self.game.press(key).unwrap();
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

    /// Presses what `choose` says until a banner shows, which must hold this text, and dismisses that.
    fn play_until(&mut self, banner: &str, choose: impl Fn(&Self) -> Option<KeyCode>) {
        for _ in 0..2000 {
            if self.screen().contains(" Enter ") {
                break;
            }
            self.press(choose(self).unwrap_or(KeyCode::Null));
        }
        assert!(self.screen().contains(banner), "no `{banner}` in\n{}", self.screen());
        assert_eq!(self.game.panels.log.iter().find(|line| line.starts_with("warning")), None);
        self.press(KeyCode::Enter);
    }
}

#[test]
fn a_player_who_fights_and_loots_gets_out() {
    let mut player = Player::new();
    let greedy = |player: &Player| player.route("$rgA!").or_else(|| player.route(">"));
    for banner in ["Find the stairs", "You go down", "You are out, with 9 gold"] {
        assert!(!player.game.is_over());
        player.play_until(banner, greedy);
    }
    assert!(player.game.is_over());
    for victim in ["rat", "goblin", "archer"] {
        assert!(player.game.panels.log.contains(&format!("The {victim} dies.")));
    }
}

#[test]
fn a_player_who_stands_still_is_hunted_down_and_starts_again() {
    let mut player = Player::new();
    player.play_until("Find the stairs", |_| None);
    player.play_until("You have died", |_| None);
    assert!(player.game.panels.log.iter().any(|line| line.starts_with("The goblin hits the hero")));
    assert!(player.screen().contains("Depth 1   Health 12   Gold 0"), "{}", player.screen());
}
