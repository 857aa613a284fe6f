//! Keeps text that came from a graph, a save or a file's name from steering the terminal that shows a message.

use std::fmt::{self, Display, Write};

/// Whether a terminal would obey the character instead of showing it: a control code, or one that reorders or breaks a line.
pub fn is_unprintable(character: char) -> bool {
    let is_directional =
        matches!(character, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    character.is_control() || is_directional || matches!(character, '\u{2028}' | '\u{2029}')
}

/// Shows a message with each [unprintable](is_unprintable) character escaped, as in `\u{1b}`, but for line feeds and tabs.
pub struct Printable<T>(pub T);

/// Like [`Printable`], and escapes line feeds and tabs too.
pub struct OneLine<T>(pub T);

impl<T: Display> Display for Printable<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(Escaper { out, kept: &['\n', '\t'] }, "{}", self.0)
    }
}

impl<T: Display> Display for OneLine<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(Escaper { out, kept: &[] }, "{}", self.0)
    }
}

struct Escaper<'a> {
    out: &'a mut dyn Write,
    kept: &'static [char],
}

impl Write for Escaper<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut written = 0;
        for (at, character) in text.char_indices() {
            if is_unprintable(character) && !self.kept.contains(&character) {
                write!(self.out, "{}{}", &text[written..at], character.escape_default())?;
                written = at + character.len_utf8();
            }
        }
        self.out.write_str(&text[written..])
    }
}
