//! Foreign files: those in another format, which a loader translates into graph files.

use std::path::Path;

use crate::diagnostics::{Problem, Sources, Span};

/// What the name of a foreign file gains once it is translated.
pub const IMPORTED: &str = " (as imported)";

/// Turns foreign files into graph files.
pub trait Translator {
    /// Whether the file at `path` is in this translator's format.
    fn accepts(&self, path: &str) -> bool;

    /// The path of a file that adds to the one at `path`, and is read if it exists.
    fn companion(&self, _path: &str) -> Option<String> {
        None
    }

    /// The text of a graph file for each of `files`. They come all at once, since they may refer to one another, and
    /// their companions come last, whose texts are dropped.
    /// A problem may point into a text that this has added to `sources`.
    fn translate(&self, files: &[ForeignFile], sources: &mut Sources) -> Result<Vec<String>, Problem>;

    /// Changes whenever a translation might, so that a cache can tell.
    fn build_id(&self) -> &str;
}

/// A file to translate.
pub struct ForeignFile<'a> {
    pub path: &'a str,
    pub bytes: &'a [u8],
    /// Where a graph file names it, if one does.
    pub imported_at: Span,
}

impl ForeignFile<'_> {
    pub fn unreadable(&self, reason: &str) -> Problem {
        Problem::new(self.imported_at, format!("cannot read `{}`: {reason}", self.path))
    }
}

/// Whether a path has one of Unreal's extensions. A build without the importer needs this too, to refuse the file clearly.
pub fn is_unreal_file(path: &str) -> bool {
    let extension = Path::new(path).extension().unwrap_or_default();
    ["t3d", "copy", "uasset", "umap"].iter().any(|each| extension.eq_ignore_ascii_case(each))
}
