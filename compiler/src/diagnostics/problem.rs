//! Collects mistakes and advice while the compiler works, so that one run reports them all, and each once.

use foldhash::HashSet;

use super::{Diagnostic, Diagnostics, Severity, Sources, Span};
use crate::names::fold;

/// How many problems are reported.
pub const MAX_PROBLEMS: usize = 200;

/// How many mistakes are looked for, counting echoes and repeats, each of which takes as long to explain as any other.
const MAX_ERRORS: usize = 1_000;

/// How large a program may be as it is checked. A node is 2 and each of its pins at least 1, so this is about 600,000
/// nodes as people write them.
pub const MAX_SIZE: usize = 8_000_000;

/// How many pairs of letters are compared for one suggestion.
const MAX_EFFORT: usize = 1_000_000;

/// How many names are compared with a misspelled one, so that many mistakes in a huge graph are still quick to report.
const MAX_CANDIDATES: usize = 5000;

/// How many names a message lists.
const MAX_LISTED: usize = 12;

/// What other languages call things, folded, and what graphs call them. No likeness in spelling would find these.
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

/// A mistake or a piece of advice, at a span. Its parts are boxed, since it is the `Err` of many results.
#[derive(Debug)]
pub struct Problem(pub(super) Box<Parts>);

#[derive(Debug)]
pub(super) struct Parts {
    pub severity: Severity,
    pub lint: Option<&'static str>,
    pub message: String,
    /// The first is the place of the problem itself.
    pub labels: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    pub is_echo: bool,
    is_conclusive: bool,
    /// How many pairs of letters were compared to explain it.
    effort: usize,
}

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        let (message, labels) = (message.into(), vec![(span, String::new())]);
        Problem(Box::new(Parts {
            severity: Severity::Error,
            lint: None,
            message,
            labels,
            notes: Vec::new(),
            help: None,
            is_echo: false,
            is_conclusive: false,
            effort: 0,
        }))
    }

    /// Makes it advice with this name, which does not stop the program from running.
    pub fn lint(mut self, name: &'static str) -> Self {
        (self.0.severity, self.0.lint) = (Severity::Advice, Some(name));
        self
    }

    /// As the only mistake, when it is at no place in a file.
    pub fn alone(self) -> Diagnostics {
        let mut problems = Problems::default();
        problems.report(self);
        problems.finish(&Sources::default())
    }

    pub fn too_large_for_int64(span: Span) -> Self {
        Problem::new(span, "this whole number is too large for an `Int64`").help("add `.0` to make it a `Float`")
    }

    pub fn declared_twice(name: &str, again: Span, first: Span) -> Self {
        Problem::new(again, format!("`{name}` is declared twice")).also(first, "first declared here")
    }

    /// Marks it as a likely consequence of a mistake that has been reported, so that it is not shown.
    pub fn echo(mut self) -> Self {
        self.0.is_echo = true;
        self
    }

    /// Marks it as a mistake however else its text might be read, so that no other reading is tried.
    pub fn conclusive(mut self) -> Self {
        self.0.is_conclusive = true;
        self
    }

    pub fn is_conclusive(&self) -> bool {
        self.0.is_conclusive
    }

    pub fn label(mut self, text: impl Into<String>) -> Self {
        self.0.labels[0].1 = text.into();
        self
    }

    /// Points at another place that has a part in the problem.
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

    /// Suggests the candidates nearest to `name`, if any is near.
    pub fn suggest<S: AsRef<str>>(mut self, name: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        let wanted: String = fold(name).take(100).collect();
        let synonym = SYNONYMS.iter().find(|(others, _)| others.contains(&&*wanted)).map(|&(_, own)| own);
        let mut near = Vec::new();
        for candidate in candidates.into_iter().take(MAX_CANDIDATES).filter(|candidate| candidate.as_ref() != name) {
            let folded: String = fold(candidate.as_ref()).take(100).collect();
            self.0.effort += (1 + wanted.len()) * (1 + folded.len());
            if self.0.effort > MAX_EFFORT {
                break;
            }
            let allowed = wanted.len().max(folded.len()) / 3;
            let within = wanted.len().min(folded.len()) >= 4 && (folded.contains(&wanted) || wanted.contains(&folded));
            let distance = (wanted.len().abs_diff(folded.len()) <= allowed)
                .then(|| strsim::osa_distance(&wanted, &folded))
                .filter(|&distance| distance <= allowed);
            let distance = distance.or(within.then(|| 100 + wanted.len().abs_diff(folded.len())));
            let distance = if synonym == Some(candidate.as_ref()) { Some(1) } else { distance };
            near.extend(distance.map(|distance| (distance, format!("`{}`", candidate.as_ref()))));
        }
        near.sort();
        near.dedup();
        let nearest = near.iter().take_while(|(distance, _)| *distance == near[0].0).take(3);
        let names: Vec<&str> = nearest.map(|(_, name)| name.as_str()).collect();
        if names.is_empty() { self } else { self.help(format!("did you mean {}?", names.join(" or "))) }
    }

    /// Suggests the nearest of the choices, or else lists them after `intro`.
    pub fn choices<S: AsRef<str>>(self, name: &str, intro: &str, choices: impl IntoIterator<Item = S>) -> Self {
        let choices: Vec<S> = choices.into_iter().take(MAX_CANDIDATES).collect();
        self.suggest(name, &choices).listing(intro, &choices)
    }

    /// Helps by listing names after `intro`, if there are any.
    pub fn listing<S: AsRef<str>>(self, intro: &str, names: impl IntoIterator<Item = S>) -> Self {
        let mut names: Vec<_> =
            names.into_iter().take(MAX_LISTED + 1).map(|name| format!("`{}`", name.as_ref())).collect();
        if let Some(excess) = names.get_mut(MAX_LISTED) {
            "...".clone_into(excess);
        }
        if names.is_empty() { self } else { self.help(format!("{intro} {}", names.join(", "))) }
    }
}

/// The problems found so far.
pub struct Problems {
    kept: Vec<Problem>,
    seen: HashSet<(Span, String)>,
    errors: usize,
    size: usize,
    max_size: usize,
    has_given_up: bool,
}

impl Default for Problems {
    fn default() -> Self {
        Self::within(MAX_SIZE)
    }
}

impl Problems {
    /// For a program that may be so large.
    pub fn within(max_size: usize) -> Self {
        let (kept, seen) = Default::default();
        Self { kept, seen, errors: 0, size: 0, max_size: max_size.min(MAX_SIZE), has_given_up: false }
    }

    /// The later stages' limits follow this one.
    pub fn max_size(&self) -> usize {
        self.max_size
    }

    /// Adds a problem, unless it repeats one, as those in a macro or a default do at each use.
    pub fn report(&mut self, problem: Problem) {
        let (is_error, is_full) = (problem.0.severity == Severity::Error, self.is_full() && self.errors > 0);
        self.errors += usize::from(is_error);
        // Advice is not shown beside mistakes, so it must not take their room.
        if is_error && self.errors == 1 {
            self.kept.clear();
        }
        if !problem.0.is_echo
            && (is_error || self.errors == 0)
            && !is_full
            && self.kept.len() < MAX_PROBLEMS
            && self.seen.insert((problem.0.labels[0].0, problem.0.message.clone()))
        {
            self.kept.push(problem);
        }
    }

    /// Reports that the program is past a limit, so that no stage may go on with it.
    pub fn give_up(&mut self, problem: Problem) {
        self.report(problem);
        self.has_given_up = true;
    }

    pub fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    /// Adds to the size of the program. Whatever a few bytes of text can multiply is counted here, before it is made or just after.
    pub fn spend(&mut self, size: usize, span: Span) {
        self.size = self.size.saturating_add(size);
        if self.size > self.max_size && !self.has_given_up {
            let problem = Problem::new(
                span,
                format!("with this, the program has more than {} pins and other parts", self.max_size),
            );
            self.give_up(
                problem.help("a node has all the pins of its kind, wired or not, and a wide struct counts as many"),
            );
        }
    }

    /// Drops a problem that turned out to be none. Its suggestions were work all the same.
    pub fn dismiss(&mut self, problem: Problem) {
        self.spend(problem.0.effort / 32, problem.0.labels[0].0);
    }

    /// Grows with every error, repeated or not.
    pub fn errors(&self) -> usize {
        self.errors
    }

    /// Whether further problems are dropped, so that there is no point in looking for them.
    pub fn is_full(&self) -> bool {
        self.has_given_up || self.kept.len() >= MAX_PROBLEMS || self.errors >= MAX_ERRORS
    }

    /// The errors if there are any, and else the advice; in the order of the files.
    pub fn finish(mut self, sources: &Sources) -> Diagnostics {
        let cut_short = self.kept.len() >= MAX_PROBLEMS || self.errors >= MAX_ERRORS && !self.has_given_up;
        self.kept.sort_by_key(|problem| problem.0.labels[0].0);
        Diagnostics::new(self.kept.into_iter().map(|problem| Diagnostic::new(*problem.0, sources)).collect(), cut_short)
    }
}
