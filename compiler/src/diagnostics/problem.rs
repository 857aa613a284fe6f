//! One error or warning as a stage builds it: its message, labels, notes and spelling suggestions.

use super::source::Span;
use crate::names::fold;

/// How many pairs of letters are compared for one suggestion.
const MAX_EFFORT: usize = 1_000_000;

/// How many names are compared with a misspelled one, so that many mistakes in a huge graph are still quick to report.
const MAX_CANDIDATES: usize = 5000;

/// How many names a message lists.
const MAX_LISTED: usize = 12;

/// Names from other languages, in folded form, each with the name that graphs use. Edit distance would not find these.
const SYNONYMS: [(&[&str], &str); 8] = [
    (&["integer", "int32", "i32", "byte"], "Int"),
    (&["double", "real", "number", "f32", "f64"], "Float"),
    (&["text", "str"], "String"),
    (&["list", "vec"], "Array"),
    (&["dict", "dictionary"], "Map"),
    (&["if"], "Branch"),
    (&["wait", "sleep"], "Delay"),
    (&["size", "count", "num"], "Length"),
];

/// An error or a warning, at a span. Its parts are boxed, since it is the `Err` of many results.
#[derive(Clone, Debug)]
pub struct Problem(pub(super) Box<Parts>);

#[derive(Clone, Debug)]
pub(super) struct Parts {
    pub severity: Severity,
    pub lint: Option<&'static str>,
    pub message: String,
    /// The first label is the primary one.
    pub labels: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    pub replacements: Vec<Replacement>,
    /// The former name that was used and the present one, if that is the problem.
    pub renamed: Option<(String, String)>,
    pub is_echo: bool,
    is_conclusive: bool,
    /// The name that was not found, if that is the problem.
    pub unknown: Option<String>,
    /// How many pairs of letters were compared to find its suggestions.
    pub effort: usize,
}

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Problem(Box::new(Parts {
            severity: Severity::Error,
            lint: None,
            message: message.into(),
            labels: vec![(span, String::new())],
            notes: Vec::new(),
            help: None,
            replacements: Vec::new(),
            renamed: None,
            is_echo: false,
            is_conclusive: false,
            unknown: None,
            effort: 0,
        }))
    }

    /// Makes it a warning of the lint `name`, which does not stop the program from running.
    pub fn lint(mut self, name: &'static str) -> Self {
        self.0.severity = Severity::Advice;
        self.0.lint = Some(name);
        self
    }

    pub fn too_large_for_int64(span: Span) -> Self {
        Problem::new(span, "this whole number is too large for an `Int64`").help("add `.0` to make it a `Float`")
    }

    pub fn declared_twice(name: &str, again: Span, first: Span) -> Self {
        Problem::new(again, format!("`{name}` is declared twice")).also(first, "first declared here")
    }

    /// A use of a name that `was` lists.
    pub fn renamed(span: Span, old: &str, new: &str) -> Self {
        let mut problem = Problem::new(span, format!("`{old}` has been renamed to `{new}`"));
        problem.0.renamed = Some((old.to_owned(), new.to_owned()));
        problem
    }

    /// Marks it as a likely consequence of a mistake that has been reported, so that it is not shown.
    pub fn echo(mut self) -> Self {
        self.0.is_echo = true;
        self
    }

    /// Marks it as final: a caller that could try another reading of the same text must report this instead.
    pub fn conclusive(mut self) -> Self {
        self.0.is_conclusive = true;
        self
    }

    /// The same problem, with the span of each label replaced.
    pub fn moved(mut self, new: impl Fn(Span) -> Span) -> Self {
        for (span, _) in &mut self.0.labels {
            *span = new(*span);
        }
        self
    }

    /// The span of the primary label.
    pub fn span(&self) -> Span {
        self.0.labels[0].0
    }

    pub fn is_conclusive(&self) -> bool {
        self.0.is_conclusive
    }

    /// Sets the text of the primary label.
    pub fn label(mut self, text: impl Into<String>) -> Self {
        self.0.labels[0].1 = text.into();
        self
    }

    /// Adds a secondary label.
    pub fn also(mut self, span: Span, text: impl Into<String>) -> Self {
        self.0.labels.push((span, text.into()));
        self
    }

    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.0.notes.push(text.into());
        self
    }

    /// Says what to do. Of several, the first given is kept.
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.0.help.get_or_insert_with(|| text.into());
        self
    }

    /// Gives help that an editor can follow, by putting one of `new` in the place of `old`. Of several, the first given is kept.
    pub fn replace<S: Into<String>>(mut self, old: &str, new: impl IntoIterator<Item = S>, help: String) -> Self {
        if self.0.help.is_none() {
            self.0.replacements.extend(new.into_iter().map(|new| Replacement { old: old.to_owned(), new: new.into() }));
        }
        self.help(help)
    }

    /// Suggests the candidates nearest to `name`, if any is near.
    pub fn suggest<S: AsRef<str>>(mut self, name: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        self.0.unknown.get_or_insert_with(|| name.chars().take(100).collect());
        let wanted: String = fold(name).take(100).collect();
        let synonym = SYNONYMS.iter().find(|(others, _)| others.contains(&&*wanted)).map(|&(_, own)| own);
        let mut near = Vec::new();
        for candidate in candidates.into_iter().take(MAX_CANDIDATES).filter(|candidate| candidate.as_ref() != name) {
            let folded: String = fold(candidate.as_ref()).take(100).collect();
            self.0.effort += (1 + wanted.len()) * (1 + folded.len());
            if self.0.effort > MAX_EFFORT {
                break;
            }
            let distance = if synonym == Some(candidate.as_ref()) { Some(1) } else { distance(&wanted, &folded) };
            if let Some(distance) = distance {
                near.push((distance, candidate.as_ref().to_owned()));
            }
        }
        near.sort();
        near.dedup();
        let nearest = near.iter().take_while(|(distance, _)| *distance == near[0].0).take(3);
        let names: Vec<&str> = nearest.map(|(_, name)| name.as_str()).collect();
        if names.is_empty() {
            self
        } else {
            self.replace(name, names.clone(), format!("did you mean `{}`?", names.join("` or `")))
        }
    }

    /// Suggests the nearest of the choices, or else lists them after `intro`.
    pub fn choices<S: AsRef<str>>(self, name: &str, intro: &str, choices: impl IntoIterator<Item = S>) -> Self {
        let choices: Vec<S> = choices.into_iter().take(MAX_CANDIDATES).collect();
        self.suggest(name, &choices).listing(intro, &choices)
    }

    /// Sets the help to a list of names after `intro`, if there are any.
    pub fn listing<S: AsRef<str>>(self, intro: &str, names: impl IntoIterator<Item = S>) -> Self {
        let mut names: Vec<_> =
            names.into_iter().take(MAX_LISTED + 1).map(|name| format!("`{}`", name.as_ref())).collect();
        if let Some(excess) = names.get_mut(MAX_LISTED) {
            "...".clone_into(excess);
        }
        if names.is_empty() { self } else { self.help(format!("{intro} {}", names.join(", "))) }
    }
}

/// How far apart two folded names are, or `None` if they are too far for one to be a slip for the other. A name that
/// contains the other ranks after every misspelling.
fn distance(a: &str, b: &str) -> Option<usize> {
    let allowed = a.len().max(b.len()) / 3;
    let length_difference = a.len().abs_diff(b.len());
    if length_difference <= allowed {
        let edits = strsim::osa_distance(a, b);
        if edits <= allowed {
            return Some(edits);
        }
    }
    if a.len().min(b.len()) >= 4 && (a.contains(b) || b.contains(a)) {
        return Some(100 + length_difference);
    }
    None
}

/// A change to the text at a problem's place that may well put it right.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
}

/// How serious a [`Diagnostic`](crate::Diagnostic) is.
///
/// ```
/// let mistakes = bpvm::compile_str("a.ron", "(version: 1, colour: 3)", &bpvm::Library::<()>::new()).unwrap_err();
/// assert!(mistakes.iter().all(|mistake| mistake.severity == bpvm::Severity::Error));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The program is refused.
    Error,
    /// The program runs, but perhaps not as its author meant.
    Advice,
}
