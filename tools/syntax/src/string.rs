//! The value of a string token, and where each of its bytes is written.

use std::borrow::Cow;
use std::ops::Range;

use crate::kind::Kind;
use crate::tree::Node;

/// A string of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Str<'t>(Node<'t>);

impl<'t> Node<'t> {
    /// Itself as a string, if it is one.
    #[inline]
    pub fn string(self) -> Option<Str<'t>> {
        (self.kind() == Kind::String).then_some(Str(self))
    }
}

impl<'t> Str<'t> {
    /// The token.
    pub fn node(self) -> Node<'t> {
        self.0
    }

    /// Whether it is written `r"..."`, and so has no escapes.
    pub fn is_raw(self) -> bool {
        self.0.text().starts_with('r')
    }

    /// The bytes between its quotes.
    #[inline]
    pub fn inside(self) -> Range<usize> {
        let text = self.0.text();
        let range = self.0.range();
        if let [b'"', .., b'"'] = text.as_bytes() {
            return range.start + 1..range.end - 1;
        }
        let open = text.find('"').unwrap_or(0) + 1;
        let hashes = open.saturating_sub(2);
        let body = &text[open..];
        let is_closed = body.len() > hashes
            && body.as_bytes()[body.len() - hashes - 1] == b'"'
            && body.bytes().rev().take(hashes).all(|byte| byte == b'#');
        range.start + open..range.end - if is_closed { hashes + 1 } else { 0 }
    }

    /// The text that it stands for. A bad escape stands for itself.
    #[inline]
    pub fn value(self) -> Cow<'t, str> {
        let written = self.written();
        if self.is_raw() || !written.contains('\\') {
            return written.into();
        }
        let mut bytes = Vec::new();
        for piece in pieces(written) {
            bytes.extend_from_slice(piece.bytes(written, &mut [0; 4]));
        }
        String::from_utf8_lossy(&bytes).into_owned().into()
    }

    /// The bytes of the file in which this part of its [value](Str::value) is written.
    pub fn locate(self, part: Range<usize>) -> Range<usize> {
        let Range { start, end } = self.offsets().written(part);
        let first = self.inside().start;
        first + start..first + end
    }

    /// The offset into its [value](Str::value) of this byte of the file.
    pub fn offset_of(self, offset: usize) -> usize {
        self.offsets().in_value(offset.saturating_sub(self.inside().start))
    }

    /// Where each part of its value is written between its quotes.
    pub fn offsets(self) -> Offsets {
        let written = self.written();
        let mut points = vec![Point { written: 0, value: 0 }];
        let mut value = 0;
        for piece in pieces(written) {
            value += piece.bytes(written, &mut [0; 4]).len();
            points.push(Point { written: piece.range.end, value });
        }
        // Its pieces do not add up if it is raw, or if they give bytes that are no UTF-8.
        let length = self.value().len();
        if value != length {
            points.splice(1.., [Point { written: written.len(), value: length }]);
        }
        Offsets { points }
    }

    fn written(self) -> &'t str {
        &self.0.tree().text()[self.inside()]
    }
}

/// Turns offsets into a string's value into those of the text between its quotes, in logarithmic time.
#[derive(Clone, Debug)]
pub struct Offsets {
    /// The string's start, and the end of each of its pieces.
    points: Vec<Point>,
}

#[derive(Clone, Copy, Debug)]
struct Point {
    written: usize,
    value: usize,
}

impl Offsets {
    /// The offsets of a spreadsheet's cell with this value, which is written in quotes and with each quote doubled. They count from the
    /// opening quote.
    pub fn of_quoted_cell(value: &str) -> Self {
        let around_quotes =
            value.match_indices('"').zip(0..).flat_map(|((at, _), before)| [(at, before), (at + 1, before + 1)]);
        let ends = [(0, 0)].into_iter().chain(around_quotes).chain([(value.len(), value.matches('"').count())]);
        Self { points: ends.map(|(value, doubled)| Point { written: 1 + value + doubled, value }).collect() }
    }

    /// Where this part of the value is written. That leaves out any escaped line end just before or after it.
    pub fn written(&self, part: Range<usize>) -> Range<usize> {
        let written = |offset| self.translate(offset, |point| (point.value, point.written));
        let start = written(part.start);
        let at_end = self.points.get(self.points.partition_point(|point| point.value < part.end));
        let end =
            at_end.filter(|point| point.value == part.end).map_or_else(|| written(part.end), |point| point.written);
        start..end.max(start)
    }

    /// The offsets of a part of the value, counted from its own start.
    pub fn part(&self, part: Range<usize>) -> Self {
        let written = self.written(part.clone());
        let inner = self.points.iter().filter(|point| part.start < point.value && point.value < part.end);
        let inner =
            inner.map(|point| Point { written: point.written - written.start, value: point.value - part.start });
        let [first, last] = [Point { written: 0, value: 0 }, Point { written: written.len(), value: part.len() }];
        Self { points: std::iter::once(first).chain(inner).chain([last]).collect() }
    }

    pub(crate) fn in_value(&self, offset: usize) -> usize {
        self.translate(offset, |point| (point.written, point.value))
    }

    /// `order` gives a point's offset of the known kind, and then that of the wanted kind. Inside an escape, the result is its start.
    fn translate(&self, offset: usize, order: impl Fn(Point) -> (usize, usize)) -> usize {
        let index = self.points.partition_point(|&point| order(point).0 <= offset).saturating_sub(1);
        let (known, wanted) = order(self.points[index]);
        let is_plain = self.points.get(index + 1).is_some_and(|&next| order(next).0 - known == order(next).1 - wanted);
        wanted + if is_plain { offset.saturating_sub(known) } else { 0 }
    }
}

/// The one character or byte that this text stands for.
pub(crate) fn single_character(written: &str) -> Option<char> {
    let piece = pieces(written).next().filter(|piece| piece.range.end == written.len())?;
    match piece.meaning {
        Meaning::Itself => written.parse().ok(),
        Meaning::Character(character) => Some(character),
        Meaning::Byte(byte) => Some(byte.into()),
        Meaning::Nothing | Meaning::Bad => None,
    }
}

/// Text as a string of RON.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for each in text.chars() {
        match each {
            '"' | '\\' => quoted.extend(['\\', each]),
            _ if each.is_control() => quoted.extend(each.escape_default()),
            _ => quoted.push(each),
        }
    }
    quoted + "\""
}

/// The first escape of a string token that is not valid, or that gives bytes which are no UTF-8.
#[inline]
pub(crate) fn first_bad_escape(token: &str) -> Option<Range<usize>> {
    if token.starts_with('r') || !token.contains('\\') {
        return None;
    }
    let mut bytes = Vec::new();
    let mut first_byte = None;
    for piece in pieces(token) {
        match piece.meaning {
            Meaning::Bad => return Some(piece.range),
            Meaning::Byte(0x80..) => _ = first_byte.get_or_insert(piece.range.clone()),
            _ => {}
        }
        bytes.extend_from_slice(piece.bytes(token, &mut [0; 4]));
    }
    first_byte.filter(|_| str::from_utf8(&bytes).is_err())
}

/// An escape, or a run of text between two.
struct Piece {
    range: Range<usize>,
    meaning: Meaning,
}

#[derive(Clone, Copy)]
enum Meaning {
    Itself,
    Character(char),
    Byte(u8),
    /// A backslash at the end of a line, with the white space after it.
    Nothing,
    Bad,
}

impl Piece {
    fn bytes<'b>(&self, written: &'b str, buffer: &'b mut [u8; 4]) -> &'b [u8] {
        match self.meaning {
            Meaning::Itself | Meaning::Bad => written[self.range.clone()].as_bytes(),
            Meaning::Character(character) => character.encode_utf8(buffer).as_bytes(),
            Meaning::Byte(byte) => {
                buffer[0] = byte;
                &buffer[..1]
            }
            Meaning::Nothing => &[],
        }
    }
}

fn pieces(written: &str) -> impl Iterator<Item = Piece> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = Some(&written[start..]).filter(|rest| !rest.is_empty())?;
        let (length, meaning) = match rest.strip_prefix('\\') {
            Some(escaped) => escape(escaped)
                .map_or((1 + escaped.ceil_char_boundary(1), Meaning::Bad), |(length, meaning)| (1 + length, meaning)),
            None => (rest.find('\\').unwrap_or(rest.len()), Meaning::Itself),
        };
        start += length;
        Some(Piece { range: start - length..start, meaning })
    })
}

/// The length and meaning of the escape that follows a backslash.
fn escape(text: &str) -> Option<(usize, Meaning)> {
    let hexadecimal = |digits: &str| u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'));
    let character = match text.bytes().next()? {
        plain @ (b'\'' | b'"' | b'\\') => plain.into(),
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'0' => '\0',
        b'x' => return Some((3, Meaning::Byte(hexadecimal(text.get(1..3)?)? as u8))),
        b'u' => {
            let (digits, _) = text[..text.floor_char_boundary(9)].strip_prefix("u{")?.split_once('}')?;
            return Some((3 + digits.len(), Meaning::Character(char::from_u32(hexadecimal(digits)?)?)));
        }
        b'\n' | b'\r' => {
            return Some((text.len() - text.trim_start_matches([' ', '\t', '\n', '\r']).len(), Meaning::Nothing));
        }
        _ => return None,
    };
    Some((1, Meaning::Character(character)))
}
