//! Turns the two outcomes of a merge into one text, with git's markers around the lines in which they differ.

use std::ops::Range;

use foldhash::HashSet;

use crate::outline::Item;
use crate::shape::Part;
use crate::splice::{Edit, apply};

/// A line that is longer than this is broken around a conflict.
const LONG_LINE: usize = 240;

/// The edits of our `file` that leave it with markers wherever `ours` and `theirs` differ, and the number of such places.
pub fn mark(file: &Item<'_>, ours: &[Edit], theirs: &[Edit], marker_size: usize) -> (Vec<Edit>, usize) {
    let text = file.text();
    let [ours, theirs] = [ours, theirs].map(|edits| edits.iter().collect::<HashSet<_>>());
    let breaks = breaks(file);
    let after = |offset: usize| breaks.partition_point(|&at| at <= offset).min(breaks.len() - 1);
    let mut all: Vec<&Edit> = ours.union(&theirs).copied().collect();
    all.sort_by_key(|(range, _)| (range.start, range.end));
    let mut hunks: Vec<Hunk> = Vec::new();
    for edit in all {
        let (range, new) = trimmed(text, edit);
        let lines = breaks[after(range.start) - 1]..breaks[after(range.end)];
        let mut hunk = Hunk { lines, reach: edit.0.clone(), edits: Default::default() };
        for (edits, side) in hunk.edits.iter_mut().zip([&ours, &theirs]) {
            edits.extend(side.contains(edit).then(|| (range.clone(), new.clone())));
        }
        while let Some(last) =
            hunks.pop_if(|last| hunk.lines.start < last.lines.end || hunk.reach.start <= last.reach.end)
        {
            hunk = last.join(hunk);
        }
        hunks.push(hunk);
    }

    let mut marked = Vec::new();
    let mut count = 0;
    for Hunk { lines, edits: [ours, theirs], .. } in hunks {
        let [first, second] = [&ours, &theirs].map(|edits| apply(text, lines.clone(), edits));
        if first == second {
            marked.extend(ours);
        } else {
            let starts_line = lines.start == 0 || text[..lines.start].ends_with('\n');
            let hunk = if starts_line { "" } else { "\n" }.to_owned() + &conflict(&first, &second, marker_size);
            marked.push((lines, hunk));
            count += 1;
        }
    }
    (marked, count)
}

/// Edits that touch the same lines, or the same gap of a list, and so must be chosen together.
struct Hunk {
    lines: Range<usize>,
    /// The bytes that they covered before they were trimmed.
    reach: Range<usize>,
    /// Ours and theirs.
    edits: [Vec<Edit>; 2],
}

impl Hunk {
    fn join(mut self, later: Self) -> Self {
        self.lines = self.lines.start.min(later.lines.start)..self.lines.end.max(later.lines.end);
        self.reach.end = self.reach.end.max(later.reach.end);
        for (edits, more) in self.edits.iter_mut().zip(later.edits) {
            edits.extend(more);
        }
        self
    }
}

/// An edit without the text at its ends that it leaves as it was.
fn trimmed(text: &str, (range, new): &Edit) -> Edit {
    fn common(first: impl Iterator<Item = char>, second: impl Iterator<Item = char>) -> usize {
        first.zip(second).take_while(|(first, second)| first == second).map(|(each, _)| each.len_utf8()).sum()
    }
    let old = &text[range.clone()];
    let start = common(old.chars(), new.chars());
    let end = common(old[start..].chars().rev(), new[start..].chars().rev());
    (range.start + start..range.end - end, new[start..new.len() - end].to_owned())
}

/// Where a marker may go, in order: at the ends of the text, at each line, and around a node that shares its line with another.
fn breaks(file: &Item<'_>) -> Vec<usize> {
    let text = file.text();
    let lines: Vec<_> = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let line_of = |offset: usize| lines.partition_point(|&start| start <= offset) - 1;
    let mut breaks = lines.clone();
    let mut last_node = None;
    file.walk(&mut |item| {
        let range = item.node.range();
        let line = line_of(range.start);
        let is_long = lines.get(line + 1).unwrap_or(&text.len()) - lines[line] > LONG_LINE;
        let is_shared = item.is(Part::Node) && last_node.replace(line_of(range.end)) == Some(line);
        if let Some(entry) = item.node.entry().filter(|entry| (is_long || is_shared) && !entry.starts_line()) {
            breaks.push(range.start);
            breaks.extend(entry.comma().is_none().then_some(range.end));
        }
        !item.is(Part::Node)
    });
    breaks.sort_unstable();
    breaks.dedup();
    breaks.push(text.len());
    breaks
}

/// The lines that two texts start and end with in common, and between them the rest of each, marked.
fn conflict(ours: &str, theirs: &str, marker_size: usize) -> String {
    let [ours, theirs] = [ours, theirs].map(|text| text.lines().collect::<Vec<_>>());
    let is_same = |(ours, theirs): &(&&str, &&str)| ours == theirs;
    let start = ours.iter().zip(&theirs).take_while(is_same).count();
    let end = ours[start..].iter().rev().zip(theirs[start..].iter().rev()).take_while(is_same).count();
    let [open, middle, close] =
        [("<", " ours"), ("=", ""), (">", " theirs")].map(|(sign, label)| sign.repeat(marker_size) + label);
    let lines = [
        &ours[..start],
        &[&*open],
        &ours[start..ours.len() - end],
        &[&*middle],
        &theirs[start..theirs.len() - end],
        &[&*close],
        &ours[ours.len() - end..],
    ];
    lines.concat().into_iter().flat_map(|line| [line, "\n"]).collect()
}
