//! Draws a game: the status line, the sprites, the log, and any banner or mistakes in the graphs.

use ratatui::Terminal;
use ratatui::backend::Backend;
use ratatui::layout::{Constraint, Layout, Offset, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::Text;
use ratatui::widgets::{Block, Clear, Paragraph};

use crate::Result;
use crate::game::{Cell, Game, Tint};

pub fn draw(game: &Game, terminal: &mut Terminal<impl Backend<Error: 'static>>) -> Result {
    let Game { world, panels, .. } = game;
    let look = |sprite| Ok((world.get(sprite, "At")?, world.get(sprite, "Glyph")?, world.get(sprite, "Tint")?));
    let sprites: Vec<(Cell, String, Tint)> = world.actors("Sprite")?.into_iter().map(look).collect::<Result<_>>()?;
    terminal.draw(|frame| {
        let [status, map, log] = frame.area().layout(&Layout::vertical([2, 12, 8].map(Constraint::Length)));
        frame.render_widget(panels.status.as_str().bold(), status);

        for (Cell { x, y }, glyph, tint) in sprites {
            let position = map.as_position() + Offset::new(x, y);
            if map.contains(position) {
                frame.buffer_mut()[position].set_symbol(&glyph).set_fg(Color::Indexed(tint as u8));
            }
        }

        let block = Block::bordered().title_bottom(" arrows or WASD: move and attack, F5: save, F9: load, Q: quit ");
        let hidden = panels.log.len().saturating_sub(block.inner(log).height.into());
        let latest = Text::from_iter(panels.log[hidden..].iter().map(String::as_str));
        frame.render_widget(Paragraph::new(latest).block(block), log);

        if let Some(mistakes) = &game.mistakes {
            let area = Rect { height: frame.area().height.saturating_sub(log.y), ..log };
            let block = Block::bordered().title(" the old graphs go on ").red();
            frame.render_widget(Clear, area);
            frame.render_widget(Paragraph::new(mistakes.as_str()).block(block), area);
        }

        if let Some((text, _)) = &panels.banner {
            let text = Text::raw(text);
            let [width, height] = [text.width() + 4, text.height() + 2].map(|size| Constraint::Length(size as u16));
            let (area, block) = (map.centered(width, height), Block::bordered().title_bottom(" Enter "));
            frame.render_widget(Clear, area);
            frame.render_widget(Paragraph::new(text).centered().block(block), area);
        }
    })?;
    Ok(())
}
