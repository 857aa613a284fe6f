//! Finds what is wrong with a merged file and with neither side.

use foldhash::HashSet;

use crate::analysis::{Analysis, Finding};
use crate::bindings::Bindings;
use crate::outline::Item;
use crate::path::{Path, Step};
use crate::reach::{Damage, Region, damaged};
use crate::shape::Part;

/// The lints that stop a merge, since they show that a graph no longer does what either side made it do.
const GRAVE_LINTS: [&str; 3] = ["unset-output", "endless-loop", "latent-in-loop"];

/// The two sides, to hold merged files against.
pub struct Audit<'a, 't> {
    files: [&'a Item<'t>; 2],
    bindings: [Bindings<'t>; 2],
    known: HashSet<Identity<'a>>,
    is_cut_short: bool,
    has_mistakes: bool,
}

/// Something that a merge has brought about.
pub struct Flaw {
    pub finding: Finding,
    /// The nodes that it has cut off or joined in a loop, if it is about those.
    pub region: Option<Region>,
}

impl Flaw {
    /// Whether it stops the merge.
    pub fn is_grave(&self) -> bool {
        self.finding.lint.is_none_or(|lint| GRAVE_LINTS.contains(&lint))
    }
}

impl<'a, 't> Audit<'a, 't> {
    pub fn new(files: [&'a Item<'t>; 2], analyses: [&'a Analysis; 2]) -> Self {
        Self {
            files,
            bindings: [0, 1].map(|side| Bindings::new(files[side], analyses[side])),
            known: analyses.iter().flat_map(|analysis| &analysis.findings).map(identity).collect(),
            is_cut_short: analyses.iter().any(|analysis| analysis.is_cut_short),
            has_mistakes: analyses.iter().any(|analysis| analysis.has_mistakes()),
        }
    }

    pub fn flaws(&self, merged: &Item<'_>, analysis: &Analysis) -> Vec<Flaw> {
        let mut findings = Bindings::new(merged, analysis).rebound(merged, &self.bindings);
        let mut places = HashSet::default();
        findings.retain(|finding| places.insert(finding.places[0].clone()));
        // A side with mistakes has had no lints, and one whose list is cut short may have more of anything.
        let is_new = |finding: &&Finding| match finding.lint {
            Some(lint) => !self.has_mistakes && !self.is_cut_short && lint != "unreachable-node",
            None => {
                !(self.has_mistakes && self.is_cut_short)
                    && finding.places.first().is_none_or(|place| !places.contains(place))
            }
        };
        let compiled =
            analysis.findings.iter().filter(|finding| !self.known.contains(&identity(finding))).filter(is_new);
        findings.extend(compiled.cloned());
        let chains = damaged(merged, self.files).into_iter().map(|region| {
            let places = vec![region.owner.join(Step { part: Part::Node, name: region.id.clone() })];
            let message = match region.damage {
                Damage::CutOff => "with both sides' changes, no chain reaches it",
                Damage::Loop => "with both sides' links, it is in a loop that neither side has",
            };
            Flaw {
                finding: Finding { message: message.to_owned(), places, ..Finding::default() },
                region: Some(region),
            }
        });
        findings.into_iter().map(|finding| Flaw { finding, region: None }).chain(chains).collect()
    }
}

/// A finding's message, part and other file. Its line may differ between versions.
type Identity<'f> = (&'f str, Option<&'f Path>, Option<&'f String>);

fn identity(finding: &Finding) -> Identity<'_> {
    (&finding.message, finding.places.first(), finding.elsewhere.as_ref().map(|(file, ..)| file))
}
