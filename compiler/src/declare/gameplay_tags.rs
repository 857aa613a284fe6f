//! The gameplay tags that a program declares. They exist only to check its constants: a running tag is a plain name.

use bpvm_vm::internal::tag_query::PUNCTUATION;
use indexmap::IndexMap;

use crate::diagnostics::{Problem, Problems};
use crate::model::require_short;
use crate::model::syntax::{File, Text};
use crate::names::{Name, fold_case};

/// Every declared tag and each of its parents, as first spelled, by its name without case.
#[derive(Default)]
pub struct GameplayTags(IndexMap<String, Name>);

impl GameplayTags {
    /// Collects the tags of all the files. Several may declare the same one.
    pub fn declare(files: &[File], problems: &mut Problems) -> Self {
        let mut tags = Self::default();
        for tag in files.iter().flat_map(|file| &file.gameplay_tags) {
            require_short(tag.word(), problems);
            if problems.is_full() {
                break;
            }
            match validate(tag) {
                Ok(()) => tags.add(tag, problems),
                Err(problem) => problems.report(problem),
            }
        }
        tags
    }

    fn add(&mut self, tag: &Text, problems: &mut Problems) {
        for end in tag.match_indices('.').map(|(dot, _)| dot).chain([tag.len()]) {
            problems.spend(1 + end / 64, tag.span);
            self.0.entry(fold_case(&tag[..end]).collect()).or_insert_with(|| tag[..end].into());
        }
    }

    /// The tag as it is declared.
    pub fn find(&self, name: &str) -> Option<&Name> {
        self.0.get(&fold_case(name).collect::<String>())
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.0.values()
    }
}

/// Whether a constant's text stands for no tag.
pub fn is_none(text: &str) -> bool {
    text.is_empty() || text.eq_ignore_ascii_case("None")
}

fn validate(tag: &Text) -> Result<(), Problem> {
    let reason = if tag.split('.').any(|part| part.is_empty() || part.trim() != part) {
        "a tag is names with dots between them, such as `Damage.Fire`"
    } else if tag.contains(PUNCTUATION) {
        "a tag has no commas or brackets, which queries use"
    } else if tag.split('.').next().is_some_and(is_none) {
        "`None` stands for no tag"
    } else {
        return Ok(());
    };
    Err(Problem::new(tag.span, format!("`{}` is not a valid gameplay tag", &**tag)).help(reason))
}
