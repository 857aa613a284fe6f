//! Checks the spelling and length of a name that is being declared.

use super::syntax::Word;
use crate::diagnostics::{Problem, Problems};

/// The limit on a name's length, in bytes. Names are copied into paths and messages, once for each placing of a macro.
const MAX_NAME: usize = 1_000;

/// Reports a name that is being declared, unless it is an identifier.
pub fn require_identifier(name: Word, problems: &mut Problems) {
    if !bpvm_syntax::is_name(name.text) {
        let problem = Problem::new(name.span, format!("`{}` is not a valid name", name.text));
        problems.report(problem.help("a name has letters, digits and underscores, and does not start with a digit"));
    }
    require_short(name, problems);
}

/// Reports a name that is being declared, if it is too long.
pub fn require_short(name: Word, problems: &mut Problems) {
    if name.text.len() > MAX_NAME {
        problems.give_up(Problem::new(name.span, format!("this name is longer than {MAX_NAME} bytes")));
    }
}
