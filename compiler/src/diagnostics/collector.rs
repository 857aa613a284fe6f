//! Collects problems while the compiler works, so that one run reports them all, and each only once. Also keeps count of
//! the program's size, since every stage has this at hand.

use foldhash::HashSet;

use super::damage::Damage;
use super::problem::{Problem, Severity};
use super::report::{Diagnostic, Diagnostics};
use super::source::{Sources, Span};

/// How many problems are reported.
pub const MAX_PROBLEMS: usize = 200;

/// How many errors end the search for more. Echoes and repeats count, since each takes as long to build as any other.
const MAX_ERRORS: usize = 1_000;

/// The limit on a program's size, as [`Problems::spend`] counts it. A node counts 2, and each of its pins at least 1, so
/// this is about 600,000 nodes as people write them.
pub const MAX_SIZE: usize = 8_000_000;

/// The problems found so far.
pub struct Problems {
    kept: Vec<Problem>,
    seen: HashSet<(Span, String)>,
    /// Sorted. Each is for the problems from the start of its span to the next span in that file.
    notes: Vec<(Span, String)>,
    damage: Damage,
    errors: usize,
    size: usize,
    max_size: usize,
    has_given_up: bool,
    /// Every report, repeats too, if they are being recorded.
    log: Option<Vec<Problem>>,
}

impl Default for Problems {
    fn default() -> Self {
        Self::within(MAX_SIZE)
    }
}

impl Problems {
    /// A collector for a program whose size may be up to `max_size`.
    pub fn within(max_size: usize) -> Self {
        Self {
            kept: Vec::new(),
            seen: HashSet::default(),
            notes: Vec::new(),
            damage: Damage::default(),
            errors: 0,
            size: 0,
            max_size: max_size.min(MAX_SIZE),
            has_given_up: false,
            log: None,
        }
    }

    /// A collector that also logs each report, so that it can be [replayed](Self::replay). The program has `size` already.
    pub fn recording(max_size: usize, size: usize) -> Self {
        Self { size, log: Some(Vec::new()), ..Self::within(max_size) }
    }

    /// The reports that have been logged since the last call.
    pub fn take_log(&mut self) -> Vec<Problem> {
        self.log.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Reports problems that were found earlier.
    pub fn replay<'p>(&mut self, problems: impl IntoIterator<Item = &'p Problem>) {
        for problem in problems {
            if problem.0.severity == Severity::Error || !self.is_full() {
                self.report(problem.clone());
            }
        }
    }

    /// The program's size so far, as [`Self::spend`] counts it.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The limit on the program's size, from which later stages derive theirs.
    pub fn max_size(&self) -> usize {
        self.max_size
    }

    /// Adds a problem, unless it repeats one, as those in a macro or a default do at each use.
    pub fn report(&mut self, problem: Problem) {
        if let Some(log) = &mut self.log {
            log.push(problem.clone());
        }
        let is_error = problem.0.severity == Severity::Error;
        let is_full = self.is_full() && self.errors > 0;
        self.errors += usize::from(is_error);
        // Warnings are not shown beside errors, so they must not use up the limit.
        if is_error && self.errors == 1 {
            self.kept.clear();
        }
        if !problem.0.is_echo
            && (is_error || self.errors == 0)
            && !is_full
            && self.kept.len() < MAX_PROBLEMS
            && (!self.damage.explains(&problem))
            && self.seen.insert((problem.0.labels[0].0, problem.0.message.clone()))
        {
            self.kept.push(self.with_note(problem));
        }
    }

    /// Hides each later problem that may only follow from this damage, whose own mistakes have been reported.
    pub fn excuse(&mut self, damage: Damage) {
        self.damage = damage;
    }

    /// Gives each later problem the note of the nearest span that starts at or before it in its file, if there is one.
    pub fn add_notes(&mut self, notes: Vec<(Span, String)>) {
        self.notes.extend(notes);
        self.notes.sort();
    }

    fn with_note(&self, problem: Problem) -> Problem {
        let start = |span: Span| (span.file, span.range().start);
        let at = problem.0.labels[0].0;
        let before = &self.notes[..self.notes.partition_point(|&(span, _)| start(span) <= start(at))];
        match before.last() {
            Some((span, note)) if span.file == at.file => problem.note(note),
            _ => problem,
        }
    }

    /// Reports that the program is past a limit, so that no stage may go on with it.
    pub fn give_up(&mut self, problem: Problem) {
        // A limit is no consequence of a mistake, and nothing is reported after it.
        self.damage = Damage::default();
        self.report(problem);
        self.has_given_up = true;
    }

    pub fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    /// Adds to the size of the program, and gives up if that passes the limit. Anything that a few bytes of text can multiply
    /// must be counted here, before it is allocated or just after.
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

    /// Drops a problem because another reading of the text worked. The work spent on its suggestions still counts as size.
    pub fn dismiss(&mut self, problem: Problem) {
        self.spend(problem.0.effort / 32, problem.0.labels[0].0);
    }

    /// How many errors have been reported, including repeats and echoes.
    pub fn errors(&self) -> usize {
        self.errors
    }

    /// Whether further problems are dropped, so that there is no point in looking for them.
    pub fn is_full(&self) -> bool {
        self.has_given_up || self.kept.len() >= MAX_PROBLEMS || self.errors >= MAX_ERRORS
    }

    /// Returns the errors, or the warnings if there are no errors, in source order.
    pub fn finish(mut self, sources: &Sources) -> Diagnostics {
        let cut_short = self.kept.len() >= MAX_PROBLEMS || self.errors >= MAX_ERRORS && !self.has_given_up;
        self.kept = self.kept.into_iter().map(|problem| problem.moved(|span| span.located(sources))).collect();
        self.kept.sort_by_key(|problem| problem.0.labels[0].0);
        Diagnostics::new(self.kept.into_iter().map(|problem| Diagnostic::new(*problem.0, sources)).collect(), cut_short)
    }
}

impl Problem {
    /// Diagnostics that hold only this problem, which must not point into a file.
    pub fn alone(self) -> Diagnostics {
        let mut problems = Problems::default();
        problems.report(self);
        problems.finish(&Sources::default())
    }
}
