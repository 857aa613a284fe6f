//! Diagnostics as the user gets them: plain data that quotes its own source lines, and so can be rendered without the files.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use bpvm_vm::bytecode::FileId;
use bpvm_vm::internal::{OneLine, Printable};

use super::problem::{Parts, Replacement, Severity};
use super::source::{Sources, Span};

/// The size of the longest excerpt that is quoted, in bytes.
const MAX_EXCERPT: usize = 20_000;

/// The mistakes that stopped a program from compiling, or advice on one that did compile.
///
/// ```
/// let mistakes = bpvm::compile_str("a.ron", "(version: 1, colour: 3)", &bpvm::Library::<()>::new()).unwrap_err();
/// assert_eq!(mistakes.len(), 1);
/// eprint!("{}", mistakes.render(true));
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    cut_short: bool,
}

/// One mistake or piece of advice.
///
/// ```
/// let mistakes = bpvm::compile_str("a.ron", "(version: 1, colour: 3)", &bpvm::Library::<()>::new()).unwrap_err();
/// assert!(mistakes.iter().any(|mistake| mistake.message.contains("colour")));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops the program from compiling.
    pub severity: Severity,
    /// The name of the lint, such as `lost-write`, if it is advice.
    pub lint: Option<&'static str>,
    /// One line that says what is wrong.
    pub message: String,
    /// Its own place first, then others that have a part in it. A file that cannot be read has none.
    pub locations: Vec<Location>,
    /// Further facts, such as the node and pin.
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
    /// The changes that the help suggests, the likeliest first.
    #[doc(hidden)]
    pub replacements: Vec<Replacement>,
    /// The former and the present name, if the mistake is a use of the former.
    #[doc(hidden)]
    pub renamed: Option<(String, String)>,
    excerpts: Vec<Excerpt>,
}

/// Whole lines of a file, around locations that are near one another.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    /// Empty if the lines are too long to quote.
    text: String,
    first_line: u32,
    /// The index of each location, and where it is in the text.
    marks: Vec<(usize, Range<usize>)>,
}

/// A place in a file.
///
/// ```
/// let mistakes = bpvm::compile_str("a.ron", "(version: 1, colour: 3)", &bpvm::Library::<()>::new()).unwrap_err();
/// let place = &mistakes.iter().next().unwrap().locations[0];
/// assert_eq!((place.file.as_str(), place.line), ("a.ron", 1));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file's path, as the loader gave it.
    pub file: String,
    /// Counts from 1.
    pub line: u32,
    /// Counts characters, from 1.
    pub column: u32,
    /// The line and column just past its last character.
    pub end: (u32, u32),
    /// What to say at this place; may be empty.
    pub label: String,
}

impl Location {
    pub(crate) fn new(span: Span, label: String, sources: &Sources) -> Self {
        let source = &sources[span.file];
        let (line, column) = source.position(span.range().start);
        Location { file: source.name.clone(), line, column, end: source.position(span.range().end), label }
    }
}

impl Diagnostics {
    pub(super) fn new(list: Vec<Diagnostic>, cut_short: bool) -> Self {
        Diagnostics { list, cut_short }
    }

    /// In the order of the files.
    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.list.iter()
    }

    /// Keeps only those that `keep` accepts.
    #[doc(hidden)]
    pub fn retain(&mut self, keep: impl FnMut(&Diagnostic) -> bool) {
        self.list.retain(keep);
        self.cut_short &= !self.list.is_empty();
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether there is nothing to say.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Draws them all with their source lines, for a terminal, with the files' control characters escaped. The text ends with a
    /// line break unless it is empty.
    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let mut blocks: Vec<String> =
            self.iter().map(|each| renderer.render(&[each.printable().group()]) + "\n").collect();
        if self.cut_short {
            let what = if self.iter().all(|each| each.severity == Severity::Advice) { "warning" } else { "mistake" };
            let ending = if self.len() == 1 { "" } else { "s" };
            blocks.push(format!("note: stopped after {} {what}{ending}; there may be more\n", self.len()));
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
        let Parts { severity, lint, message, mut labels, notes, help, replacements, renamed, .. } = parts;
        labels.retain(|(span, _)| sources.get(span.file).is_some());
        let excerpts = excerpts(&labels.iter().map(|&(span, _)| span).collect::<Vec<_>>(), sources);
        Diagnostic {
            severity,
            lint,
            message,
            locations: labels.into_iter().map(|(span, label)| Location::new(span, label, sources)).collect(),
            notes,
            help,
            replacements,
            renamed,
            excerpts,
        }
    }

    /// A copy with control characters escaped, so that a file cannot send commands to a terminal. This has to precede
    /// rendering, which adds control characters of its own for colour.
    fn printable(&self) -> Self {
        let mut copy = self.clone();
        let labels = copy.locations.iter_mut().flat_map(|location| [&mut location.file, &mut location.label]);
        for text in labels.chain([&mut copy.message]) {
            *text = OneLine(&text).to_string();
        }
        for text in copy.notes.iter_mut().chain(&mut copy.help) {
            *text = Printable(&text).to_string();
        }
        for Excerpt { text, marks, .. } in &mut copy.excerpts {
            let moved = |offset: usize| text.get(..offset).map_or(offset, |before| Printable(before).to_string().len());
            for (_, range) in marks {
                *range = moved(range.start)..moved(range.end);
            }
            *text = Printable(&text).to_string();
        }
        copy
    }

    fn group(&self) -> Group<'_> {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut title = level.primary_title(&self.message);
        if let Some(lint) = self.lint {
            title = title.id(lint);
        }
        let mut group = Group::with_title(title);
        for Excerpt { text, first_line, marks } in &self.excerpts {
            let Location { file, line, column, .. } = &self.locations[marks[0].0];
            let annotations = marks.iter().map(|(index, range)| {
                let kind = if *index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
                kind.span(range.clone()).label(Some(&*self.locations[*index].label).filter(|label| !label.is_empty()))
            });
            group = if text.is_empty() {
                group.element(Origin::path(file).line(*line as usize).char_column(*column as usize))
            } else {
                group
                    .element(Snippet::source(text).path(file).line_start(*first_line as usize).annotations(annotations))
            };
        }
        let notes = self.notes.iter().map(|note| Level::NOTE.message(note));
        group.elements(notes.chain(self.help.iter().map(|help| Level::HELP.message(help))))
    }
}

/// Quotes the lines around `spans`. Spans that are near one another in a file share an excerpt.
fn excerpts(spans: &[Span], sources: &Sources) -> Vec<Excerpt> {
    let mut groups: Vec<(FileId, Range<usize>, Vec<usize>)> = Vec::new();
    for (index, span) in spans.iter().enumerate() {
        let own = sources[span.file].lines_around(span.range());
        let joined = |lines: &Range<usize>| lines.start.min(own.start)..lines.end.max(own.end);
        match groups.iter_mut().find(|(file, lines, _)| *file == span.file && joined(lines).len() <= MAX_EXCERPT) {
            Some((_, lines, members)) => {
                *lines = joined(lines);
                members.push(index);
            }
            None => groups.push((span.file, own, vec![index])),
        }
    }
    let excerpt = |(file, lines, members): (FileId, Range<usize>, Vec<usize>)| {
        let within = |range: Range<usize>| range.start - lines.start..range.end - lines.start;
        Excerpt {
            first_line: sources[file].position(lines.start).0,
            marks: members.into_iter().map(|index| (index, within(spans[index].range()))).collect(),
            text: if lines.len() <= MAX_EXCERPT { sources[file].text[lines].to_owned() } else { String::new() },
        }
    };
    groups.into_iter().map(excerpt).collect()
}
