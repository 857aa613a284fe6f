//! Draws changes, by telling the pictures of the two versions which card each change belongs on.

use bpvm_picture::{Remark, Verdict, compare, draw};

use crate::changes::{Action, Change};
use crate::diff::Comparison;
use crate::path::Step;
use crate::program::{Program, Snapshot};
use crate::report::describe;
use crate::shape::Part;

impl Comparison {
    /// An SVG file with each graph that has changed. What was removed is drawn among what is there now.
    pub fn svg(&self, program: &mut Program<'_>) -> String {
        let pictures = self.texts.each_ref().map(|text| {
            program.with_text(text, &Snapshot::default(), |job, loader| {
                draw::<()>(job.path, loader, job.catalog, job.options).ok()
            })
        });
        let [old, new] = pictures;
        compare(old, new, program.path, self.changes.iter().filter_map(remark).collect())
    }
}

fn remark(change: &Change) -> Option<Remark> {
    let steps = &change.path.0[..];
    change.path.part().filter(|&part| part != Part::Comment)?;
    let is_card = |step: &Step| matches!(step.part, Part::Node | Part::Actor | Part::Component);
    let state = || steps.iter().rposition(|step| step.part == Part::State);
    let card = steps.iter().position(is_card).or_else(state).unwrap_or(change.path.split().0.len());
    let (owner, [subject, inner @ ..]) = steps.split_at(card) else { return None };
    let mut graph: Vec<_> = owner.iter().filter(|step| step.part != Part::State).map(|step| &*step.name).collect();
    graph.extend(match (subject.part, owner.last()) {
        (Part::Node, Some(Step { part: Part::State, name })) => Some(&**name),
        (Part::Node, Some(Step { part: Part::Blueprint | Part::Level, .. })) => Some("graph"),
        (Part::Node | Part::State, _) => None,
        (Part::Actor, _) => Some("actors"),
        (Part::Component, _) => Some("components"),
        _ => Some("declarations"),
    });
    let (verdict, text) = match (&change.action, inner) {
        _ if change.is_move() => (Verdict::Moved, "moved".to_owned()),
        (Action::Added(value), []) if !is_card(subject) && !value.contains('\n') => {
            (Verdict::Added, format!("added: {value}"))
        }
        (Action::Added(_), []) => (Verdict::Added, "added".to_owned()),
        (Action::Removed(_), []) => (Verdict::Removed, "removed".to_owned()),
        (_, []) => (Verdict::Changed, describe(change, &steps[card..])),
        _ => (Verdict::Changed, describe(change, inner)),
    };
    Some(Remark { graph: graph.join("."), card: subject.name.clone(), title: subject.part.to_string(), verdict, text })
}
