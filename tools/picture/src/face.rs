//! Measures a card: how large it is, where its sockets are, and how its notes wrap.

use std::borrow::Cow;

use super::model::{Card, Field, Kind, Mark, Point, Shape, Socket};
use super::text::Font;
use bpvm_compiler::Severity;

pub const HEADER: i64 = 40;
pub const LINE: i64 = 16;
/// Between a card's edge and the label of a socket.
pub const INSET: i64 = 27;
/// Between a box and the text in it.
pub const PADDING: i64 = 10;
/// What a clock takes of a header.
const CLOCK: i64 = 26;
const ROW: i64 = 24;

// The widths beyond which text is cut.
const WIDEST_TITLE: i64 = 300;
const WIDEST_LABEL: i64 = 180;
const WIDEST_FIELD: i64 = 340;

/// The most that `size` can make of a node. A `Comment` may be larger.
const LARGEST: i64 = 2000;
const MOST_LINES: usize = 8;
const MOST_MARKS: usize = 4;

pub struct Face {
    pub width: i64,
    pub height: i64,
    /// How far below the top each socket is, unless it is left out.
    pub inputs: Vec<Option<i64>>,
    pub outputs: Vec<Option<i64>>,
    /// The lines of the bubble above it, or of a `Comment`'s heading.
    pub comment: Vec<String>,
    /// The lines of the problems below it.
    pub marks: Vec<(Severity, String)>,
    /// The room that those take.
    pub above: i64,
    pub below: i64,
}

impl Face {
    pub fn new(card: &Card) -> Self {
        let (inputs, outputs) = (shown(&card.inputs), shown(&card.outputs));
        let rows = inputs.len().max(outputs.len());
        let row = |row: usize| {
            let input = inputs.get(row).map_or(0, |&index| input_width(&card.inputs[index]));
            let output = outputs.get(row).map_or(0, |&index| INSET + Font::Plain.width(&label(&card.outputs[index])));
            input + 14 + output
        };
        let header = Font::Title.width(&title(card)).max(Font::Plain.width(&subtitle(card)));
        let comment = card.comment.as_deref().unwrap_or_default();
        let notes = if card.marks.is_empty() { Font::Plain.width(comment).min(200) } else { 240 };
        let least = (header + i64::from(card.is_latent) * CLOCK).max(notes).max(80) + 2 * PADDING + 4;
        let mut size = Point { x: (0..rows).map(row).fold(least, i64::max), y: HEADER + ROW * rows as i64 + 10 };
        let (lines, above);
        if card.kind == Kind::Comment {
            size.x = card.size.map_or((Font::Title.width(comment) + 2 * PADDING).clamp(least, 560), |size| size.x);
            lines = Font::Title.wrap(comment, size.x - 2 * PADDING, MOST_LINES);
            (size.y, above) = (card.size.map_or(0, |size| size.y).max(height_of(lines.len().max(1))), 0);
        } else {
            let given = card.size.unwrap_or_default();
            size = Point { x: size.x.max(given.x.min(LARGEST)), y: size.y.max(given.y.min(LARGEST)) };
            lines = Font::Plain.wrap(comment, size.x - 2 * PADDING, MOST_LINES);
            above = if lines.is_empty() { 0 } else { height_of(lines.len()) + 10 };
        }
        let marks = mark_lines(&card.marks, size.x);
        Face {
            width: size.x,
            height: size.y,
            inputs: offsets(&inputs, card.inputs.len()),
            outputs: offsets(&outputs, card.outputs.len()),
            comment: lines,
            above,
            below: if marks.is_empty() { 0 } else { height_of(marks.len()) + 6 },
            marks,
        }
    }

    /// Of a socket that is wired, and so is shown.
    pub fn input(&self, socket: usize) -> i64 {
        self.inputs[socket].unwrap_or_default()
    }

    pub fn output(&self, socket: usize) -> i64 {
        self.outputs[socket].unwrap_or_default()
    }
}

/// Of a box with so many lines.
pub fn height_of(lines: usize) -> i64 {
    lines as i64 * LINE + 12
}

/// The messages, wrapped for a box of this width.
pub fn mark_lines(marks: &[Mark], width: i64) -> Vec<(Severity, String)> {
    let wrap = |mark: &Mark| {
        let label = if mark.severity == Severity::Error { "error" } else { "warning" };
        let lines = Font::Plain.wrap(&format!("{label}: {}", mark.message), width - 2 * PADDING, MOST_LINES);
        lines.into_iter().map(|line| (mark.severity, line)).collect::<Vec<_>>()
    };
    let rest = marks.get(MOST_MARKS).map(|mark| (mark.severity, format!("and {} more", marks.len() - MOST_MARKS)));
    marks.iter().take(MOST_MARKS).flat_map(wrap).chain(rest).collect()
}

pub fn title(card: &Card) -> Cow<'_, str> {
    Font::Title.cut(&card.title, WIDEST_TITLE)
}

pub fn subtitle(card: &Card) -> Cow<'_, str> {
    Font::Plain.cut(&card.id, WIDEST_TITLE)
}

/// The usual exec pins need none.
pub fn label(socket: &Socket) -> Cow<'_, str> {
    let is_usual = socket.shape == Shape::Exec && matches!(&*socket.name, "In" | "Then");
    if is_usual { "".into() } else { Font::Plain.cut(&socket.name, WIDEST_LABEL) }
}

/// The text of an input's field, how far from the card's edge its box starts, and how wide that is.
pub fn field(socket: &Socket) -> Option<(Cow<'_, str>, i64, i64)> {
    let text = match socket.field.as_ref()? {
        Field::Expression(text) if text.contains('\n') => {
            let joined = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
            Font::Code.cut(&joined, WIDEST_FIELD).into_owned().into()
        }
        field => Font::Code.cut(field.text(), WIDEST_FIELD),
    };
    let width = Font::Code.width(&text).max(8) + 10;
    Some((text, INSET + Font::Plain.width(&label(socket)) + 6, width))
}

fn input_width(socket: &Socket) -> i64 {
    field(socket).map_or_else(|| INSET + Font::Plain.width(&label(socket)), |(_, start, width)| start + width)
}

/// The sockets to draw, from the top.
fn shown(sockets: &[Socket]) -> Vec<usize> {
    let is_shown = |socket: &Socket| !socket.is_minor || socket.wire.is_some() || socket.field.is_some();
    let mut shown: Vec<_> = (0..sockets.len()).filter(|&index| is_shown(&sockets[index])).collect();
    shown.sort_by_key(|&index| sockets[index].rank);
    shown
}

fn offsets(shown: &[usize], count: usize) -> Vec<Option<i64>> {
    let mut offsets = vec![None; count];
    shown.iter().zip(0..).for_each(|(&index, row)| offsets[index] = Some(HEADER + 5 + ROW * row + ROW / 2));
    offsets
}
