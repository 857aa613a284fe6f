//! Text in a picture: how wide it may be, how it is cut or wrapped, and how it is kept from being taken for markup.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

use unicode_width::UnicodeWidthChar;

/// The fonts of `style.css`.
#[derive(Clone, Copy)]
pub enum Font {
    Heading,
    Title,
    Plain,
    Code,
}

impl Font {
    /// The width of `text` in pixels. The viewer chooses the typeface, so this assumes the widest in common use:
    /// Verdana and DejaVu.
    pub fn width(self, text: &str) -> i64 {
        (text.chars().map(|each| self.advance(each)).sum::<i64>() + 99) / 100
    }

    /// As much of `text` as fits in `width`, with `…` if that is not all.
    pub fn cut(self, text: &str, width: i64) -> Cow<'_, str> {
        match self.fitting(text, width) {
            end if end == text.len() => text.into(),
            _ => format!("{}…", &text[..self.fitting(text, width - self.width("…"))]).into(),
        }
    }

    /// Wraps `text` into at most `most` lines, broken between words where there are any.
    pub fn wrap(self, text: &str, width: i64, most: usize) -> Vec<String> {
        let mut lines = Vec::new();
        let mut rest = text.trim();
        while !rest.is_empty() && lines.len() + 1 < most {
            let fitting = self.fitting(rest, width).max(rest.ceil_char_boundary(1));
            let is_whole = fitting == rest.len() || rest[fitting..].starts_with([' ', '\n']);
            let space = rest[..fitting].rfind(' ').filter(|_| !is_whole);
            let end = rest[..fitting].find('\n').or(space).unwrap_or(fitting);
            lines.push(rest[..end].to_owned());
            rest = rest[end..].trim_start();
        }
        if !rest.is_empty() {
            lines.push(self.cut(rest, width).into_owned());
        }
        lines
    }

    /// How many bytes of `text` fit in `width`.
    fn fitting(self, text: &str, width: i64) -> usize {
        let mut room = width * 100;
        for (at, character) in text.char_indices() {
            room -= self.advance(character);
            if room < 0 {
                return at;
            }
        }
        text.len()
    }

    /// The width of a character, in hundredths of a pixel.
    fn advance(self, character: char) -> i64 {
        let hundredths_of_size = match (character, character.width()) {
            ('\u{1F000}'..='\u{1FFFF}', _) => 130,
            (_, Some(0)) => 0,
            (_, Some(2..) | None) => 104,
            (' '..='~' | '…', _) if matches!(self, Font::Code) => 61,
            ('i' | 'l' | 'j' | '\'', _) => 30,
            (' ' | '.' | ',', _) => 35,
            ('f' | 't' | 'r' | 'I' | 'J' | '!' | ':' | ';' | '-' | '(' | ')' | '[' | ']' | '/' | '"' | '|', _) => 43,
            ('m' | 'M' | 'W' | '@' | '%', _) => 100,
            ('w' | '#' | '&' | '+' | '<' | '=' | '>' | '^' | '~', _) => 84,
            ('A'..='Z', _) => 75,
            (' '..='~', _) => 63,
            _ if character.is_lowercase() => 80,
            _ => 104,
        };
        // The font's size in pixels, plus a seventh for the bold ones, which are that much wider.
        let size = match self {
            Font::Heading => 21,
            Font::Title => 15,
            Font::Plain | Font::Code => 12,
        };
        hundredths_of_size * size
    }
}

/// Escapes text for an attribute or a tooltip, where line breaks and tabs can stay. XML cannot hold the other control
/// characters.
pub struct Escaped<'a>(pub &'a str);

/// Escapes text for one line of a picture, where a line break is shown as `↵`.
pub struct Line<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|each| match each {
            '\n' | '\t' => write!(out, "&#{};", u32::from(each)),
            _ => escape(each, out),
        })
    }
}

impl Display for Line<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|each| escape(if each == '\n' { '↵' } else { each }, out))
    }
}

fn escape(character: char, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    match character {
        '<' => out.write_str("&lt;"),
        '>' => out.write_str("&gt;"),
        '&' => out.write_str("&amp;"),
        '"' => out.write_str("&quot;"),
        // Unicode has a visible symbol for each control character, in the same order.
        '\0'..' ' => out.write_char(char::from_u32(u32::from('␀') + u32::from(character)).unwrap_or_default()),
        '\u{FFFE}' | '\u{FFFF}' => out.write_char(char::REPLACEMENT_CHARACTER),
        _ if bpvm_vm::internal::is_unprintable(character) => out.write_char(char::REPLACEMENT_CHARACTER),
        _ => out.write_char(character),
    }
}
