//! What the compiler tells its user, as plain data that needs no files to be drawn.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::problem::Parts;
use super::{Sources, Span};

/// Longer lines than this are not quoted.
const MAX_EXCERPT: usize = 20_000;

/// The mistakes that stopped a program from compiling, or advice on one that did compile.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    cut_short: bool,
}

/// One mistake or piece of advice.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops the program from compiling.
    pub severity: Severity,
    /// One line that says what is wrong.
    pub message: String,
    /// Its own place first, then others that have a part in it. A file that cannot be read has none.
    pub locations: Vec<Location>,
    /// Further facts, such as the node and pin.
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
}

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The program is refused.
    Error,
    /// The program runs, but perhaps not as its author meant.
    Advice,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file's path, as the loader gave it.
    pub file: String,
    /// Counts from 1.
    pub line: u32,
    /// Counts characters, from 1.
    pub column: u32,
    /// What to say at this place; may be empty.
    pub label: String,
    /// The lines around the place, and the place within them.
    excerpt: Option<(String, Range<usize>)>,
}

impl Diagnostics {
    pub(super) fn new(list: Vec<Diagnostic>, cut_short: bool) -> Self {
        Diagnostics { list, cut_short }
    }

    /// In the order of the files.
    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.list.iter()
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether there is nothing to say.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Draws them all with their source lines, for a terminal. The text ends with a line break unless it is empty.
    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let mut blocks: Vec<String> = self.iter().map(|each| renderer.render(&[each.group()]) + "\n").collect();
        if self.cut_short {
            blocks.push(format!("note: stopped after {} mistakes; there may be more\n", self.len()));
        }
        blocks.join("\n")
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.render(false).trim_end())
    }
}

/// The same as `Display`, so that `unwrap` and a `main` that returns the error show the mistakes readably.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Diagnostics {}

impl Diagnostic {
    pub(super) fn new(parts: Parts, sources: &Sources) -> Self {
        let Parts { severity, message, labels, notes, help } = parts;
        let locations = labels.into_iter().filter_map(|(span, label)| Location::new(span, label, sources)).collect();
        Diagnostic { severity, message, locations, notes, help }
    }

    fn group(&self) -> Group<'_> {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&self.message));
        for (index, location) in self.locations.iter().enumerate() {
            let (line, column) = (location.line as usize, location.column as usize);
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            group = match &location.excerpt {
                Some((text, range)) => {
                    let label = Some(location.label.as_str()).filter(|label| !label.is_empty());
                    let snippet = Snippet::source(text).path(location.file.as_str()).line_start(line);
                    group.element(snippet.annotation(kind.span(range.clone()).label(label)))
                }
                None => group.element(Origin::path(&location.file).line(line).char_column(column)),
            };
        }
        let notes = self.notes.iter().map(|note| Level::NOTE.message(note));
        group.elements(notes.chain(self.help.iter().map(|help| Level::HELP.message(help))))
    }
}

impl Location {
    fn new(span: Span, label: String, sources: &Sources) -> Option<Self> {
        let (source, range) = (sources.get(span.file)?, span.range());
        let (line, column) = source.position(range.start);
        let lines = source.lines_around(range.clone());
        let within = range.start - lines.start..range.end - lines.start;
        let excerpt = (1..=MAX_EXCERPT).contains(&lines.len()).then(|| (source.text[lines].to_owned(), within));
        Some(Location { file: source.name.clone(), line, column, label, excerpt })
    }
}
