//! Finds where a string ends, and guesses where it was meant to if it has lost its closing quote.

/// How far along a line a guess looks, so that lexing stays linear.
const MAX_SEARCH: usize = 1_000;

/// Finds the ends of one text's strings, in order.
#[derive(Clone, Default)]
pub struct StringEnds {
    /// A search has shown that no string which spans lines is closed while more than this many bytes remain.
    hopeless_above: Option<usize>,
}

impl StringEnds {
    /// The length of the string that goes on with `rest`, the text after its opening quote. It is an error if it has no closing one.
    ///
    /// A quote that is followed by what can follow no value more likely opens the next string. That is believed if the quote is on a
    /// later line, or if the rest of its line has an odd number of them.
    #[inline]
    pub fn length(&mut self, rest: &str) -> Result<usize, usize> {
        let stop = scan(rest, true);
        if rest.as_bytes().get(stop) == Some(&b'"') {
            let after = &rest[stop + 1..];
            let is_closed = can_follow_value(after) || !has_odd_quotes(after);
            return if is_closed { Ok(stop + 1) } else { Err(meant_length(&rest[..stop])) };
        }
        if self.hopeless_above.is_none_or(|remaining| rest.len() <= remaining) {
            let close = scan(rest, false);
            if close < rest.len() && can_follow_value(&rest[close + 1..]) {
                return Ok(close + 1);
            }
            self.hopeless_above = Some(rest.len() - close);
        }
        Err(meant_length(&rest[..stop]))
    }
}

/// The offset of the first quote that is not escaped, or else of the end of the line or of the text.
fn scan(text: &str, stays_on_line: bool) -> usize {
    let mut rest = text.as_bytes();
    loop {
        rest = match rest {
            [] | [b'"', ..] => break,
            [b'\n' | b'\r', ..] if stays_on_line => break,
            [b'\\', b'"' | b'\\', rest @ ..] | [_, rest @ ..] => rest,
        };
    }
    text.len() - rest.len()
}

fn can_follow_value(after: &str) -> bool {
    let fits = |text: &str| matches!(text.as_bytes(), [] | [b',' | b':' | b')' | b']' | b'}' | b'/', ..]);
    fits(after)
        || fits(after.trim_start_matches(|each: char| each.is_whitespace() || matches!(each, '\u{200E}' | '\u{200F}')))
}

fn has_odd_quotes(after: &str) -> bool {
    let near = &after[..after.floor_char_boundary(MAX_SEARCH)];
    let line = near.split_once(['\n', '\r']).map(|(line, _)| line).or((near.len() == after.len()).then_some(near));
    line.is_some_and(|line| (line.matches('"').count() - line.matches("\\\"").count()) % 2 == 1)
}

/// The offset of the first punctuation in an unclosed string that looks like the file's, and not the string's own.
fn meant_length(inside: &str) -> usize {
    if inside.len() > MAX_SEARCH {
        return inside.len();
    }
    let mut closers = Vec::new();
    let end = inside.bytes().enumerate().position(|(at, byte)| {
        let after = || inside[at + 1..].trim_start();
        match byte {
            b'(' => closers.push(b')'),
            b'[' => closers.push(b']'),
            b'{' => closers.push(b'}'),
            b')' | b']' | b'}' => return closers.pop() != Some(byte),
            b':' if closers.is_empty() => {
                let starts_value = |first: char| first.is_ascii_digit() || "([{-".contains(first);
                return after().is_empty() || after().starts_with(starts_value);
            }
            b',' => {
                let after_field = after().trim_start_matches(|each: char| each.is_ascii_lowercase() || each == '_');
                let ends_entry = after().is_empty() && closers.is_empty();
                return ends_entry || after().starts_with("//") || after_field.starts_with(':');
            }
            _ => {}
        }
        false
    });
    end.unwrap_or(inside.len())
}
