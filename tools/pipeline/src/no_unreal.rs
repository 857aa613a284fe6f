//! Stands in for the importer when the feature `unreal` is off, so that Unreal's files get a clear error.

use bpvm_compiler::diagnostics::{Problem, Sources};
use bpvm_compiler::model::{ForeignFile, Translator, is_unreal_file};

/// Refuses Unreal's files.
pub struct UnrealTranslator;

impl Translator for UnrealTranslator {
    fn accepts(&self, path: &str) -> bool {
        is_unreal_file(path)
    }

    fn translate(&self, files: &[ForeignFile], _: &mut Sources) -> Result<Vec<String>, Problem> {
        let Some(file) = files.first() else { return Ok(Vec::new()) };
        let problem =
            file.unreadable("it is a file of Unreal's, and bpvm was built without the cargo feature `unreal`");
        Err(problem.help("turn that feature on, or make a graph file of it with `bpvm import`"))
    }

    fn build_id(&self) -> &str {
        "none"
    }
}
