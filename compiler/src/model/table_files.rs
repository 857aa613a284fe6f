//! Reads the file of a table, as far as that needs no types.

use std::path::Path;

use super::decode::{Decoded, decode};
use super::primitives::{TableContents, Text};
use crate::diagnostics::{Damage, FileId, Problem, Span};

/// How the file of a table is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TableFormat {
    Sheet,
    Ron,
}

impl TableFormat {
    /// The format that a path's extension stands for. A graph can read no other file as a table.
    pub fn of(path: &Text) -> Result<Self, Problem> {
        match Path::new(&**path).extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("csv" | "tsv" | "txt") => Ok(Self::Sheet),
            Some("ron") => Ok(Self::Ron),
            _ => Err(Problem::new(path.span, "the file of a table ends in `.csv`, `.tsv`, `.txt` or `.ron`")
                .help("a spreadsheet can save a copy as CSV")),
        }
    }

    /// Reads `text`, the whole of a file that is named at `named_at`.
    pub fn read(self, file: FileId, text: &str, named_at: Span) -> Decoded<TableContents> {
        if self == Self::Sheet {
            let sheet = TableContents::Sheet(Text::new(text, Span::new(file, 0..text.len())));
            return Decoded { value: Some(sheet), problems: Vec::new(), damage: Damage::default() };
        }
        // A stranger's graph can name any file that the process may read, and must not learn what that holds.
        let first_line = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("//"));
        if !first_line.is_some_and(|line| line.starts_with('{') || line.starts_with("/*") || line.starts_with("#![")) {
            let problem = Problem::new(named_at, "this file does not hold the rows of a table");
            return Decoded::refused(
                problem.help(r#"they are written like `{"Sword": (Price: 120), "Apple": (Price: 1)}`"#),
            );
        }
        let Decoded { value, problems, damage } = decode(file, text, &mut 0);
        Decoded { value: value.map(TableContents::Rows), problems, damage }
    }
}
