//! Measures a card: how large it is, where its sockets are, and how its comment and diagnostics wrap.

use std::borrow::Cow;

use bpvm_compiler::Severity;

use crate::model::{Annotation, Card, CardKind, Field, Point, Shape, Socket, Tone};
use crate::text::Font;

pub const HEADER: i64 = 40;
pub const LINE: i64 = 16;
/// The distance from a card's edge to the label of a socket.
pub const INSET: i64 = 27;
/// The distance from a box's edge to the text in it.
pub const PADDING: i64 = 10;
/// The width that a latent node's clock icon takes in its header.
const CLOCK: i64 = 26;
const ROW: i64 = 24;

// The widths beyond which text is cut.
const WIDEST_TITLE: i64 = 300;
const WIDEST_LABEL: i64 = 180;
const WIDEST_FIELD: i64 = 340;

/// The largest width or height that `size` can give a node. A `Comment` may be larger.
const LARGEST: i64 = 2000;
const MAX_LINES: usize = 8;
const MAX_ANNOTATIONS: usize = 4;

pub struct CardMetrics {
    pub width: i64,
    pub height: i64,
    /// How far below the top each socket is, unless it is left out.
    pub inputs: Vec<Option<i64>>,
    pub outputs: Vec<Option<i64>>,
    /// The lines of the bubble above it, or of a `Comment`'s heading.
    pub comment: Vec<String>,
    /// The lines of the problems below it.
    pub annotations: Vec<(Tone, String)>,
    /// The height that the comment takes above the card, and that the problems take below it.
    pub above: i64,
    pub below: i64,
}

impl CardMetrics {
    pub fn new(card: &Card) -> Self {
        let inputs = shown(&card.inputs);
        let outputs = shown(&card.outputs);
        let rows = inputs.len().max(outputs.len());
        let row = |row: usize| {
            let input = inputs.get(row).map_or(0, |&index| input_width(&card.inputs[index]));
            let output = outputs.get(row).map_or(0, |&index| INSET + Font::Plain.width(&label(&card.outputs[index])));
            input + 14 + output
        };
        let header = Font::Title.width(&title(card)).max(Font::Plain.width(&subtitle(card)));
        let comment = card.comment.as_deref().unwrap_or_default();
        let is_brief =
            |annotation: &Annotation| matches!(annotation.tone, Tone::Change(_)) && !annotation.message.contains(' ');
        let notes = if card.annotations.iter().all(is_brief) { Font::Plain.width(comment).min(200) } else { 240 };
        let least = (header + i64::from(card.is_latent) * CLOCK).max(notes).max(80) + 2 * PADDING + 4;
        let mut size = Point { x: (0..rows).map(row).fold(least, i64::max), y: HEADER + ROW * rows as i64 + 10 };
        let lines;
        let above;
        if card.kind == CardKind::Comment {
            size.x = card.size.map_or((Font::Title.width(comment) + 2 * PADDING).clamp(least, 560), |size| size.x);
            lines = Font::Title.wrap(comment, size.x - 2 * PADDING, MAX_LINES);
            size.y = card.size.map_or(0, |size| size.y).max(height_of(lines.len().max(1)));
            above = 0;
        } else {
            let given = card.size.unwrap_or_default();
            size = Point { x: size.x.max(given.x.min(LARGEST)), y: size.y.max(given.y.min(LARGEST)) };
            lines = Font::Plain.wrap(comment, size.x - 2 * PADDING, MAX_LINES);
            above = if lines.is_empty() { 0 } else { height_of(lines.len()) + 10 };
        }
        let annotations = annotation_lines(&card.annotations, size.x);
        CardMetrics {
            width: size.x,
            height: size.y,
            inputs: offsets(&inputs, card.inputs.len()),
            outputs: offsets(&outputs, card.outputs.len()),
            comment: lines,
            above,
            below: if annotations.is_empty() { 0 } else { height_of(annotations.len()) + 6 },
            annotations,
        }
    }

    /// The distance of an input socket from the card's top. The socket must be shown, as any wired one is.
    pub fn input(&self, socket: usize) -> i64 {
        self.inputs[socket].unwrap_or_default()
    }

    pub fn output(&self, socket: usize) -> i64 {
        self.outputs[socket].unwrap_or_default()
    }
}

/// The height of a box that holds this many lines.
pub fn height_of(lines: usize) -> i64 {
    lines as i64 * LINE + 12
}

/// The messages, wrapped for a box of this width.
pub fn annotation_lines(annotations: &[Annotation], width: i64) -> Vec<(Tone, String)> {
    let wrap = |annotation: &Annotation| {
        let label = match annotation.tone {
            Tone::Problem(Severity::Error) => "error: ",
            Tone::Problem(_) => "warning: ",
            Tone::Change(_) => "",
        };
        let lines = Font::Plain.wrap(&format!("{label}{}", annotation.message), width - 2 * PADDING, MAX_LINES);
        lines.into_iter().map(|line| (annotation.tone, line)).collect::<Vec<_>>()
    };
    let rest = annotations
        .get(MAX_ANNOTATIONS)
        .map(|annotation| (annotation.tone, format!("and {} more", annotations.len() - MAX_ANNOTATIONS)));
    annotations.iter().take(MAX_ANNOTATIONS).flat_map(wrap).chain(rest).collect()
}

pub fn title(card: &Card) -> Cow<'_, str> {
    Font::Title.cut(&card.title, WIDEST_TITLE)
}

pub fn subtitle(card: &Card) -> Cow<'_, str> {
    let id = Font::Plain.cut(&card.id, WIDEST_TITLE);
    if card.is_disabled { format!("{id} (disabled)").into() } else { id }
}

/// The text beside a socket. The exec pins `In` and `Then` have none.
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
    for (&index, row) in shown.iter().zip(0..) {
        offsets[index] = Some(HEADER + 5 + ROW * row + ROW / 2);
    }
    offsets
}
