//! The steps of a merge: follow renames, merge the outlines, audit the result, and mark the conflicts.

use bpvm_syntax::Source;
use foldhash::HashSet;

use crate::analysis::Analysis;
use crate::audit::{Audit, Flaw};
use crate::blame::Blame;
use crate::follow::{Renames, disputes};
use crate::merger::{self, Conflict};
use crate::neighbours::{Neighbour, Neighbours};
use crate::outline::{Item, SoleExits};
use crate::program::{Program, Snapshot};
use crate::splice::Edit;
use crate::three::{Side, Three};
use crate::version::Version;
use crate::{lines, markers};

/// The outcome of a merge.
#[derive(Clone, Debug, Default)]
pub struct Merged {
    /// The file, in our encoding and with our line ends.
    pub bytes: Vec<u8>,
    /// How many places in it have markers, or 1 if a conflict lies only in other files. The merge is clean if this is 0.
    pub marked: usize,
    /// Why they are there. One conflict may be marked in several places.
    pub conflicts: Vec<Conflict>,
    /// The lints that the file has and neither side does.
    pub warnings: Vec<Conflict>,
    /// Why the files were merged line by line, if they were.
    pub by_lines: Option<String>,
}

/// Brings the changes from the base to theirs into ours. Each marker has `marker_size` signs, of which git's have 7.
pub fn merge(files: Three<&[u8]>, program: &mut Program<'_>, marker_size: usize) -> Merged {
    merge_among(files, &[], program, marker_size)
}

/// Merges as part of a larger merge, in which the sides have changed other files too. It follows the renames in those, and checks
/// the result against what they will become.
pub fn merge_among(
    files: Three<&[u8]>,
    neighbours: &[Neighbour],
    program: &mut Program<'_>,
    marker_size: usize,
) -> Merged {
    let sources = files.map(|bytes| Source::decode(bytes).ok()).all();
    let texts = sources.as_ref().map_or(files, |sources| sources.as_ref().map(|source| source.text().as_bytes()));
    let in_our_form = |text: Vec<u8>| match &sources {
        Some(sources) => sources.ours.rewritten(&String::from_utf8_lossy(&text)),
        None => text,
    };
    match texts.winner(|first, second| first == second) {
        Some(Side::Ours) => Merged { bytes: files.ours.to_vec(), ..Merged::default() },
        Some(Side::Theirs) => Merged { bytes: in_our_form(texts.theirs.to_vec()), ..Merged::default() },
        None => by_parts(files, neighbours, program, marker_size).unwrap_or_else(|reason| {
            let (text, marked) = lines::merge(texts, marker_size);
            Merged { bytes: in_our_form(text), marked, by_lines: Some(reason), ..Merged::default() }
        }),
    }
}

/// The error is why that cannot be done.
fn by_parts(
    files: Three<&[u8]>,
    neighbours: &[Neighbour],
    program: &mut Program<'_>,
    marker_size: usize,
) -> Result<Merged, String> {
    let read = |name: &str, bytes: &[u8]| match Version::new(bytes) {
        Ok(_) if name != "the base" && bytes.trim_ascii().is_empty() => Err(format!("{name} is empty")),
        read => read.map_err(|reason| format!("{name} {reason}")),
    };
    let mut versions = Three {
        base: read("the base", files.base)?,
        ours: read("ours", files.ours)?,
        theirs: read("theirs", files.theirs)?,
    };
    let mut neighbours = Neighbours::new(neighbours, program.path, program.loader);
    let mut others = neighbours.snapshots();
    let mut analyses =
        Side::BOTH.map(|side| Analysis::whole(versions.as_ref().side(side), others.as_ref().side(side), program));
    neighbours.keep(&analyses.iter().flat_map(|analysis| &analysis.identities).collect());
    if analyses[0].corrections.is_empty() && !analyses[1].corrections.is_empty() {
        correct(&mut versions.base, &others.base, program)?;
        correct(&mut versions.theirs, &others.theirs, program)?;
        analyses[1] = Analysis::whole(&versions.theirs, &others.theirs, program);
    }
    let mut exits: SoleExits = analyses.iter().flat_map(|analysis| analysis.exits.clone()).collect();
    let renames = Renames::new(versions.as_ref().map(|version| version.outline(&exits)).as_ref());
    let foreign = neighbours.missing_renames();
    if !renames.missing.base.is_empty() || !foreign.base.is_empty() {
        let analysis = Analysis::of_names(&versions.base, &others.base, program);
        versions.base = analysis.renamed(&versions.base, &renames.missing.base, &foreign.base, &mut others.base)?;
    }
    for (side, analysis) in Side::BOTH.into_iter().zip(&mut analyses) {
        let (own, foreign) = (renames.missing.as_ref().side(side), foreign.as_ref().side(side));
        if !own.is_empty() || !foreign.is_empty() {
            let (version, others) = (versions.side_mut(side), others.side_mut(side));
            let had_mistakes = analysis.has_mistakes();
            *version = analysis.renamed(version, own, foreign, others)?;
            *analysis = Analysis::whole(version, others, program);
            // A mistake that the other side's renames bring about is one of the merge, and so no excuse for itself.
            analysis.findings.retain(|finding| had_mistakes || finding.lint.is_some());
            exits.extend(analysis.exits.clone());
        }
    }

    let outlines = versions.as_ref().map(|version| version.outline(&exits));
    let audit = Audit::new([&outlines.ours, &outlines.theirs], analyses.each_ref());
    let job = Job {
        ours: &versions.ours,
        files: outlines.as_ref(),
        exits: &exits,
        others: neighbours.merged(&others),
        contested: neighbours.contested(),
        audit,
        marker_size,
    };
    job.run(renames.are_disputed, program)
}

/// Follows the renames that the `was` of other files tells of, for when their earlier versions are not known. One mistake in a wire
/// hides the next, so this takes a few rounds.
fn correct(version: &mut Version, others: &Snapshot, program: &mut Program<'_>) -> Result<(), String> {
    const MAX_ROUNDS: usize = 16;

    for _ in 0..MAX_ROUNDS {
        match &Analysis::of_names(version, others, program).corrections[..] {
            [] => break,
            corrections => *version = version.with(corrections)?,
        }
    }
    Ok(())
}

/// A merge of versions that have the same names.
struct Job<'j, 't> {
    ours: &'j Version,
    files: Three<&'j Item<'t>>,
    exits: &'j SoleExits,
    /// The other files, merged.
    others: Snapshot,
    /// The identities of those that get a merge of their own, which reports the flaws in them.
    contested: HashSet<&'j str>,
    audit: Audit<'j, 't>,
    marker_size: usize,
}

impl Job<'_, '_> {
    fn run(&self, has_disputes: bool, program: &mut Program<'_>) -> Result<Merged, String> {
        let none = HashSet::default();
        let (edits, mut conflicts) = merger::merge(self.files, &none, Side::Ours);
        let mut flaws = self.flaws(&edits, program)?;
        if !conflicts.is_empty() && !flaws.is_empty() {
            // A flaw that only one choice has will be seen by whoever makes that choice.
            let other = self.flaws(&merger::merge(self.files, &none, Side::Theirs).0, program)?;
            let other: HashSet<_> = other.into_iter().map(|flaw| flaw.finding).collect();
            flaws.retain(|flaw| other.contains(&flaw.finding));
        }
        let (grave, light): (Vec<_>, Vec<_>) = flaws.into_iter().partition(Flaw::is_grave);
        let warnings = light.iter().map(conflict).collect();
        let disputes = if has_disputes { disputes(self.files) } else { Vec::new() };
        if conflicts.is_empty() && grave.is_empty() && disputes.is_empty() {
            return Ok(Merged { bytes: self.ours.edited(&edits), warnings, ..Merged::default() });
        }

        if conflicts.is_empty() && disputes.is_empty() && grave.iter().all(|flaw| flaw.finding.elsewhere.is_some()) {
            let conflicts = grave.iter().map(conflict).collect();
            return Ok(Merged { bytes: self.ours.edited(&edits), marked: 1, conflicts, warnings, by_lines: None });
        }

        let mut blame = Blame::new(self.files);
        for flaw in grave.iter().filter(|flaw| flaw.finding.elsewhere.is_none()) {
            match &flaw.region {
                Some(region) => blame.region(region),
                None => blame.mistake(&flaw.finding),
            }
        }
        for (dispute, paths) in disputes {
            paths.iter().for_each(|path| blame.definition(path));
            conflicts.push(dispute);
        }
        conflicts.extend(grave.iter().map(conflict));
        let mut seen = HashSet::default();
        conflicts.retain(|conflict| seen.insert(conflict.clone()));
        let mark = |contested: HashSet<_>| {
            let [ours, theirs] = Side::BOTH.map(|favour| merger::merge(self.files, &contested, favour).0);
            Some(markers::mark(self.files.ours, &ours, &theirs, self.marker_size)).filter(|&(_, marked)| marked > 0)
        };
        let whole_file = || mark([Default::default()].into_iter().collect());
        let (edits, marked) = mark(blame.paths().collect()).or_else(whole_file).unwrap_or((edits, 1));
        Ok(Merged { bytes: self.ours.edited(&edits), marked, conflicts, warnings, by_lines: None })
    }

    fn flaws(&self, edits: &[Edit], program: &mut Program<'_>) -> Result<Vec<Flaw>, String> {
        let merged = self.ours.with(edits)?;
        let mut flaws = self.audit.flaws(&merged.outline(self.exits), &Analysis::whole(&merged, &self.others, program));
        flaws.retain(|flaw| {
            let file = flaw.finding.elsewhere.as_ref().map(|(file, ..)| program.loader.identify(file));
            file.is_none_or(|file| !self.contested.contains(&*file))
        });
        Ok(flaws)
    }
}

fn conflict(Flaw { finding, .. }: &Flaw) -> Conflict {
    let message = match &finding.elsewhere {
        Some((file, line, column)) => format!("{} ({file}:{line}:{column})", finding.message),
        None => finding.message.clone(),
    };
    Conflict { path: finding.places.first().cloned().unwrap_or_default(), message }
}
