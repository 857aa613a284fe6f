//! Writes diagrams as SVG, of plain shapes alone: filters and masks would make a large picture slow to pan.

use std::fmt::Write;

use bpvm_compiler::Severity;

use crate::layout::{Layout, Route};
use crate::metrics::{self, CardMetrics, HEADER, INSET, LINE, PADDING, height_of};
use crate::model::{Annotation, Card, CardKind, Colour, Diagram, Field, Point, Shape, Socket, Tone, Verdict};
use crate::text::{Escaped, Font, Line};

const MARGIN: i64 = 32;
/// The room for a graph's name.
const HEADING: i64 = 44;
/// The width of the box with a graph's own problems.
const NOTICE: i64 = 480;
/// The radius of a card's corners.
const RADIUS: i64 = 7;
/// How far a rerouted wire pulls to the side before it turns. It keeps the curve within the margin.
const MAX_REACH: i64 = 60;

/// Writes to a `String`, which cannot fail.
macro_rules! put {
    ($svg:expr, $($format:tt)*) => { _ = write!($svg.0, $($format)*) };
}

struct Svg(String);

/// Returns an SVG file with the diagrams one below another. `grid` is an id that no other picture on a page has.
pub fn document(grid: &str, diagrams: &[Diagram]) -> String {
    styled(grid, diagrams, include_str!("style.css"), "This program has no graphs.")
}

/// Returns an SVG file with diagrams that show changes.
pub fn comparison(diagrams: &[Diagram]) -> String {
    let style = concat!(include_str!("style.css"), include_str!("comparison.css"));
    styled("grid", diagrams, style, "No graph has changed.")
}

fn styled(grid: &str, diagrams: &[Diagram], style: &str, if_empty: &str) -> String {
    let mut body = Svg(String::new());
    let mut width = 200;
    let mut y = MARGIN;
    for diagram in diagrams {
        let size = body.diagram(diagram, y);
        width = width.max(size.x);
        y += size.y + MARGIN + 16;
    }
    if diagrams.is_empty() {
        body.text("what", Point { x: MARGIN, y: y + 12 }, if_empty);
        y += 2 * MARGIN;
    }
    let width = width + 2 * MARGIN;
    let height = y - 16;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" class="bpvm" viewBox="0 0 {width} {height}" width="{width}" height="{height}" xml:space="preserve">
<style>
{style}</style>
<pattern id="bpvm-{grid}" width="128" height="128" patternUnits="userSpaceOnUse"><path d="M0 0h128v128H0z" fill="#24272d"/><path d="{lines}" stroke="#2b2f36"/><path d="M.5 0v128M0 .5h128" stroke="#1a1c21"/></pattern>
<rect class="grid" width="{width}" height="{height}" fill="url(#bpvm-{grid})"/>
{body}</svg>
"##,
        lines = (16..128).step_by(16).map(|at| format!("M{at}.5 0v128M0 {at}.5h128")).collect::<String>(),
        body = body.0,
    )
}

impl Svg {
    /// Draws a diagram below `top`, and returns its size.
    fn diagram(&mut self, diagram: &Diagram, top: i64) -> Point {
        let Layout { metrics, corners, routes, bounds } = Layout::new(diagram);
        let name = Font::Heading.cut(&diagram.name, 800);
        put!(self, "<g class=\"graph\" data-graph=\"{}\">\n", Escaped(&diagram.name));
        put!(self, r#"<text class="heading" x="{MARGIN}" y="{}">{}"#, top + 14, Line(&name));
        put!(self, "<tspan class=\"what\" dx=\"10\">{}</tspan></text>\n", diagram.what);
        let mut width = Font::Heading.width(&name) + 10 + Font::Plain.width(diagram.what);
        let mut heading = HEADING;
        if !diagram.annotations.is_empty() {
            let lines = metrics::annotation_lines(&diagram.annotations, NOTICE);
            self.annotations(&diagram.annotations, &lines, Point { x: MARGIN, y: top + 28 }, NOTICE);
            width = width.max(NOTICE);
            heading += height_of(lines.len());
        }
        let shift = Point { x: MARGIN - bounds.left, y: top + heading - bounds.top };
        let cards = || diagram.cards.iter().zip(&metrics).zip(corners.iter().map(|&corner| corner + shift));
        let mut comments: Vec<_> = cards().filter(|((card, _), _)| card.kind == CardKind::Comment).collect();
        comments.sort_by_key(|((_, measured), _)| -measured.width);
        for ((card, measured), corner) in comments {
            self.comment(card, measured, corner);
        }
        for is_exec in [false, true] {
            let wires = diagram.wires.iter().zip(&routes).enumerate();
            for (index, (wire, route)) in wires.filter(|(_, (wire, _))| wire.is_exec == is_exec) {
                let from = &diagram.cards[wire.from.card];
                let to = &diagram.cards[wire.to.card];
                let output = &from.outputs[wire.from.socket];
                let input = &to.inputs[wire.to.socket];
                put!(self, r#"<path class="wire {}"#, if is_exec { "exec" } else { "data" });
                if let Some(&verdict) = diagram.verdicts.get(&index) {
                    put!(self, " {}", class(Tone::Change(verdict)));
                }
                put!(self, "\"");
                put!(self, r#" data-from="{}" data-from-pin="{}""#, Escaped(&from.id), Escaped(&output.name));
                put!(self, r#" data-to="{}" data-to-pin="{}""#, Escaped(&to.id), Escaped(&input.name));
                put!(self, r#" stroke="{}" d=""#, output.colour);
                self.route(route, shift);
                put!(self, "\"/>\n");
                self.reroute_points(route, shift, output.colour);
            }
        }
        let nodes = cards().filter(|((card, _), _)| card.kind != CardKind::Comment);
        for ((card, measured), corner) in nodes {
            self.card(card, measured, corner);
        }
        put!(self, "</g>\n");
        Point { x: width.max(bounds.right - bounds.left), y: heading + bounds.bottom - bounds.top }
    }

    fn route(&mut self, route: &Route, shift: Point) {
        let points: Vec<_> = route.points().iter().map(|&point| point + shift).collect();
        put!(self, "M{} {}", points[0].x, points[0].y);
        if let Route::Rerouted(_) = route {
            return self.curves(&points);
        } else if let Route::Ahead(_) = route {
            for &[from, to] in points.array_windows().filter(|[from, to]| from != to) {
                let reach = (to.x - from.x) * 3 / 5;
                if to.y == from.y {
                    put!(self, "L{} {}", to.x, to.y);
                } else {
                    put!(self, "C{} {} {} {y} {} {y}", from.x + reach, from.y, to.x - reach, to.x, y = to.y);
                }
            }
            return;
        }
        for &[before, corner, after] in points.array_windows() {
            let toward = |other: Point| {
                let step = |distance: i64| (distance / 2).clamp(-12, 12);
                corner + Point { x: step(other.x - corner.x), y: step(other.y - corner.y) }
            };
            let from = toward(before);
            let to = toward(after);
            put!(self, "L{} {}Q{} {} {} {}", from.x, from.y, corner.x, corner.y, to.x, to.y);
        }
        put!(self, "L{} {}", points[points.len() - 1].x, points[points.len() - 1].y);
    }

    /// Joins the points by curves that are horizontal at each: to the right at a pin, and elsewhere the way the wire is going.
    fn curves(&mut self, points: &[Point]) {
        let direction = |index: usize| match (index.checked_sub(1), points.get(index + 1)) {
            (Some(before), Some(after)) if after.x < points[before].x => -1,
            _ => 1,
        };
        for (index, &[from, to]) in points.array_windows().enumerate() {
            let reach = (((to.x - from.x).abs() + (to.y - from.y).abs()) / 2).min(MAX_REACH);
            let leaving = from.x + reach * direction(index);
            let arriving = to.x - reach * direction(index + 1);
            put!(self, "C{leaving} {} {arriving} {y} {} {y}", from.y, to.x, y = to.y);
        }
    }

    fn reroute_points(&mut self, route: &Route, shift: Point, colour: Colour) {
        let Route::Rerouted(points) = route else { return };
        for Point { x, y } in points[1..points.len() - 1].iter().map(|&point| point + shift) {
            put!(
                self,
                "<circle class=\"reroute\" cx=\"{x}\" cy=\"{y}\" r=\"6\" fill=\"{colour}\" stroke=\"#15171b\"/>\n"
            );
        }
    }

    fn comment(&mut self, card: &Card, measured: &CardMetrics, corner: Point) {
        put!(self, r#"<g class="comment" data-comment="{}">"#, Escaped(&card.id));
        self.rect("region", corner, measured.width, measured.height, 4);
        put!(self, "<g><title>{}</title>", Escaped(card.comment.as_deref().unwrap_or_default()));
        self.rect("band", corner, measured.width, height_of(measured.comment.len().max(1)), 4);
        self.lines(measured.comment.iter().map(|line| ("title", line)), corner);
        put!(self, "</g>");
        self.annotations(
            &card.annotations,
            &measured.annotations,
            corner + Point { x: 0, y: measured.height + 6 },
            measured.width,
        );
        put!(self, "</g>\n");
    }

    fn card(&mut self, card: &Card, measured: &CardMetrics, corner: Point) {
        let Point { x, y } = corner;
        let width = measured.width;
        put!(self, r#"<g class="node" data-node="{}""#, Escaped(&card.id));
        if let Some(graph) = &card.opens {
            put!(self, r#" data-opens="{}""#, Escaped(graph));
        }
        if card.is_disabled {
            put!(self, r#" data-disabled="" opacity=".45""#);
        }
        put!(self, ">");
        self.rect("body", corner, width, measured.height, RADIUS + 1);
        let r = RADIUS;
        let across = width - 2 - 2 * RADIUS;
        let down = HEADER - 1 - RADIUS;
        put!(self, r#"<path class="header" {} d="M{} {}v-{down}"#, paint(card), x + 1, y + HEADER);
        put!(self, r#"q0-{r} {r}-{r}h{across}q{r} 0 {r} {r}v{down}z"/>"#);
        self.cut_text("title", corner + Point { x: PADDING + 2, y: 18 }, &metrics::title(card), &card.title);
        self.cut_text("id", corner + Point { x: PADDING + 2, y: 33 }, &metrics::subtitle(card), &card.id);
        if card.is_latent {
            let x = x + width - 19;
            let y = y + 20;
            put!(self, r#"<path class="clock" d="M{x} {y}m0-5v5l3 2m-3-10.5a8.5 8.5 0 1 0 .01 0"/>"#);
        }
        for (sockets, offsets, edge) in
            [(&card.inputs, &measured.inputs, x), (&card.outputs, &measured.outputs, x + width)]
        {
            for (socket, offset) in sockets.iter().zip(offsets).filter_map(|(socket, &offset)| Some((socket, offset?)))
            {
                self.pin(socket, Point { x: edge, y: y + offset }, edge == x);
            }
        }
        if let Some(comment) = &card.comment {
            let top = Point { x, y: y - measured.above };
            put!(self, "<g><title>{}</title>", Escaped(comment));
            self.rect("bubble", top, width, height_of(measured.comment.len()), 6);
            put!(self, r#"<path class="bubble" d="M{} {}h14l-7 8z"/>"#, x + 14, y - 11);
            self.lines(measured.comment.iter().map(|line| ("said", line)), top);
            put!(self, "</g>");
        }
        if let Some(annotation) = card.annotations.first() {
            self.rect(&format!("ring {}", class(annotation.tone)), corner, width, measured.height, RADIUS + 1);
        }
        self.annotations(
            &card.annotations,
            &measured.annotations,
            corner + Point { x: 0, y: measured.height + 6 },
            width,
        );
        put!(self, "</g>\n");
    }

    /// Draws a pin. `edge` is where its wires meet the card.
    fn pin(&mut self, socket: &Socket, edge: Point, is_input: bool) {
        let (side, inward) = if is_input { ("in", 1) } else { ("out", -1) };
        let x = edge.x + 14 * inward;
        let y = edge.y;
        let colour = socket.colour;
        put!(self, r#"<g class="pin" data-pin="{}" data-side="{side}">"#, Escaped(&socket.name));
        let is_set = socket.wire.is_some() || matches!(socket.field, Some(Field::Expression(_)));
        let paint = format!(r#"fill="{}" stroke="{colour}""#, if is_set { colour } else { "#15171b" });
        let mut outline = |outline: &str| put!(self, r#"<path {paint} d="M{x} {y}{outline}"/>"#);
        match socket.shape {
            Shape::Exec => outline("m-5-6h5l6 6-6 6h-5z"),
            Shape::Reference => outline("m0-6 6 6-6 6-6-6z"),
            Shape::Delegate => outline("m-4.5-4.5h9v9h-9z"),
            Shape::Single => put!(self, r#"<circle {paint} cx="{x}" cy="{y}" r="4.5"/>"#),
            Shape::Set => {
                let braces = "m-2-6q-2 0-2 2.5t-2 3.5q2 1 2 3.5t2 2.5m4 0q2 0 2-2.5t2-3.5q-2-1-2-3.5t-2-2.5";
                put!(self, r#"<path fill="none" stroke="{colour}" d="M{x} {y}{braces}"/>"#);
            }
            Shape::Array => {
                for left in [-6, -2, 2] {
                    self.bars(x + left, y, 3, colour);
                }
            }
            Shape::Map(values) => {
                self.bars(x - 6, y, 3, colour);
                self.bars(x - 2, y, 7, values);
            }
        }
        if let Some(colour) = socket.wire {
            let width = if socket.shape == Shape::Exec { 3 } else { 2 };
            put!(self, r#"<line x1="{}" y1="{y}" x2="{}" y2="{y}""#, edge.x - inward, x - 5 * inward);
            put!(self, r#" stroke="{colour}" stroke-width="{width}"/>"#);
        }
        let label = metrics::label(socket);
        if !label.is_empty() {
            let whole = socket.ty.as_ref().map_or(socket.name.to_string(), |ty| format!("{}: {ty}", socket.name));
            self.cut_text(side, edge + Point { x: INSET * inward, y: 4 }, &label, &whole);
        }
        if let Some((field, (text, start, width))) = socket.field.as_ref().zip(metrics::field(socket)) {
            let kind = match field {
                Field::Default(_) => "default",
                Field::Value(_) => "value",
                Field::Expression(_) => "expression",
            };
            self.rect(&format!("field {kind}"), edge + Point { x: start, y: -9 }, width, 18, 3);
            self.cut_text(&format!("code {kind}"), edge + Point { x: start + 5, y: 4 }, &text, field.text());
        }
        put!(self, "</g>");
    }

    /// Draws three bars, one above another. The socket of an array or a map is made of these.
    fn bars(&mut self, x: i64, y: i64, width: i64, colour: Colour) {
        let bar = format!("h{width}v3h-{width}z");
        put!(self, r#"<path fill="{colour}" d="M{x} {y}m0-5.5{bar}m0 4{bar}m0 4{bar}"/>"#);
    }

    /// Draws a box of diagnostics, with their help in its tooltip.
    fn annotations(&mut self, annotations: &[Annotation], lines: &[(Tone, String)], corner: Point, width: i64) {
        let Some(first) = annotations.first() else { return };
        let whole = annotations
            .iter()
            .flat_map(|annotation| [Some(&*annotation.message), annotation.help.as_deref()])
            .flatten();
        put!(self, r#"<g class="problems"><title>{}</title>"#, Escaped(&whole.collect::<Vec<_>>().join("\n")));
        self.rect(class(first.tone), corner, width, height_of(lines.len()), 5);
        self.lines(lines.iter().map(|(tone, line)| (class(*tone), line)), corner);
        put!(self, "</g>");
    }

    /// Draws lines of text in the box at `corner`. Each comes with its CSS class.
    fn lines<'l>(&mut self, lines: impl Iterator<Item = (&'l str, &'l String)>, corner: Point) {
        for ((class, line), row) in lines.zip(0..) {
            self.text(class, corner + Point { x: PADDING, y: 18 + LINE * row }, line);
        }
    }

    fn text(&mut self, class: &str, at: Point, text: &str) {
        self.cut_text(class, at, text, text);
    }

    /// Draws `text`, with `whole` as its tooltip if they differ.
    fn cut_text(&mut self, class: &str, Point { x, y }: Point, text: &str, whole: &str) {
        put!(self, r#"<text class="{class}" x="{x}" y="{y}">{}"#, Line(text));
        if whole != text {
            put!(self, "<title>{}</title>", Escaped(whole));
        }
        put!(self, "</text>");
    }

    fn rect(&mut self, class: &str, Point { x, y }: Point, width: i64, height: i64, radius: i64) {
        put!(self, r#"<rect class="{class}" x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}"/>"#);
    }
}

/// The attributes that colour a card's header. A variable's has the tint of its type.
fn paint(card: &Card) -> String {
    let colour = match card.kind {
        CardKind::Event => "#a32a2a",
        CardKind::Terminal => "#7a3a96",
        CardKind::Call => "#2f6497",
        CardKind::Pure => "#467a3c",
        CardKind::Flow | CardKind::Comment => "#5a606b",
        CardKind::Cast => "#15787a",
        CardKind::Struct => "#2b4482",
        CardKind::Unknown => "#3a3033",
        CardKind::Variable => {
            let value = card.outputs.iter().find(|socket| socket.shape != Shape::Exec);
            return format!(r#"fill="{}" fill-opacity=".3""#, value.map_or("#fff", |socket| socket.colour));
        }
    };
    format!(r#"fill="{colour}""#)
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Problem(Severity::Error) => "error",
        Tone::Problem(_) => "advice",
        Tone::Change(Verdict::Added) => "added",
        Tone::Change(Verdict::Removed) => "removed",
        Tone::Change(Verdict::Changed) => "changed",
        Tone::Change(Verdict::Moved) => "moved",
    }
}
