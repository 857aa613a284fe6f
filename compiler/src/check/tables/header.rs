//! Finds the header of a spreadsheet's file, and so its separator, and works out what each column is for.

use std::cmp::Reverse;

use bpvm_vm::bytecode::TypeId;

use crate::declare::symbols::Symbols;
use crate::declare::uses::{Referent, Uses};
use crate::diagnostics::Problem;
use crate::model::sheet::{Row, Sheet};
use crate::model::syntax::{DataTable, Text};
use crate::names::{Names, loosely_equal};

/// The header is among this many of the first rows that are not empty.
const MAX_HEADER_ROW: usize = 32;

/// What a column of the rows' names is usually called, the likeliest first. Unreal writes the first.
const KEY_HEADINGS: [&str; 5] = ["---", "RowName", "Name", "Id", "Key"];

pub struct Header<'t> {
    sheet: Sheet<'t>,
    row: Row,
    /// For each column, the field that it gives.
    pub fields: Vec<Option<usize>>,
    /// The column that names the rows. It may give a field too.
    pub key: usize,
}

impl<'t> Header<'t> {
    /// Takes the row that has the most headings which mean something, with whichever separator gives that.
    pub fn find(
        text: &'t Text,
        table: &DataTable,
        symbols: &Symbols,
        ty: TypeId,
        path: &Text,
    ) -> Result<Self, Problem> {
        let names = &symbols.structs[&ty].names;
        let ignored = Names::numbered(table.ignore.iter().map(|heading| &**heading));
        let is_known = |heading: &&Text| {
            let mut keys = KEY_HEADINGS.into_iter().chain(table.key.as_deref());
            field(names, heading).is_some() || keys.any(|key| loosely_equal(key, heading))
        };
        let candidates = Sheet::readings(text).into_iter().flat_map(|sheet| {
            sheet.rows().take(MAX_HEADER_ROW).map(move |row| (row.cells.iter().filter(is_known).count(), sheet, row))
        });
        let best = candidates.min_by_key(|(known, _, row)| (Reverse(*known), row.number));
        // This message quotes nothing, since a stranger's graph must not learn what some other file holds.
        let Some((1.., sheet, row)) = best else {
            let problem = Problem::new(path.span, format!("`{}` has no row of headings", &**path));
            let intro = format!("one of its first rows must name fields of `{}`, which are", symbols.types.spell(ty));
            return Err(problem.listing(&intro, names.names()));
        };
        row.check_quotes()?;
        let is_ignored = |heading: &str| ignored.loose(heading).next().is_some();
        let fields = row.cells.iter().map(|cell| field(names, cell).filter(|_| !is_ignored(cell))).collect();
        let mut header = Header { sheet, row, fields, key: 0 };
        header.key = match &table.key {
            Some(key) => header.stated_key(key)?,
            None => header.usual_key(is_ignored),
        };
        // Once every field has its column, no other heading can be a misspelled one.
        let is_complete = header.fields.iter().flatten().count() == names.len();
        let mut taken = vec![None; names.len()];
        for (column, heading) in header.row.cells.iter().enumerate() {
            match header.fields[column] {
                Some(field) if let Some(first) = taken[field].replace(heading.span) => {
                    let problem = Problem::new(heading.span, format!("there are two columns for `{}`", &**heading));
                    return Err(problem.also(first, "the other is here"));
                }
                None if !is_complete && column != header.key && !heading.is_empty() && !is_ignored(heading) => {
                    let message = format!("`{}` has no field `{}`", symbols.types.spell(ty), &**heading);
                    let note =
                        "the table's `ignore` lists columns to skip, and its `key` is the one that names the rows";
                    let problem = Problem::new(heading.span, message).note(note);
                    return Err(problem.choices(heading, "its fields are", names.names()));
                }
                _ => {}
            }
        }
        Ok(header)
    }

    fn stated_key(&self, key: &Text) -> Result<usize, Problem> {
        self.column(key).ok_or_else(|| {
            let problem = Problem::new(key.span, format!("the table has no column `{}`", &**key));
            problem.choices(key, "its columns are", self.row.cells.iter().map(|heading| &**heading))
        })
    }

    /// The first column names the rows, unless the headings show that the columns have been moved.
    fn usual_key(&self, is_ignored: impl Fn(&str) -> bool) -> usize {
        let is_kept = |&column: &usize| !self.heading(column).is_some_and(&is_ignored);
        let is_spare = |&column: &usize| self.fields[column].is_none();
        let usual = || KEY_HEADINGS.into_iter().filter_map(|heading| self.column(heading)).filter(is_kept);
        // A table need not start in the first column, and the column of names may have no heading.
        let first_row = self.rows().next();
        let is_filled = |row: &Row, column: usize| row.cells.get(column).is_some_and(|cell| !cell.is_empty());
        let is_used = |&column: &usize| first_row.iter().chain([&self.row]).any(|row| is_filled(row, column));
        let first = (0..self.fields.len()).filter(is_kept).find(is_used).unwrap_or(0);
        match usual().find(is_spare) {
            Some(column) => column,
            None if is_spare(&first) || usual().any(|column| column == first) => first,
            None => usual().next().unwrap_or(first),
        }
    }

    fn column(&self, heading: &str) -> Option<usize> {
        self.row.cells.iter().position(|cell| loosely_equal(cell, heading))
    }

    /// Notes the headings that name fields of `ty`, and the table's `key` if that is one of them.
    pub fn note_fields(&self, uses: &Uses, table: &DataTable, ty: TypeId) {
        let key = table.key.iter().map(|key| (key, &self.fields[self.key]));
        for (heading, field) in self.row.cells.iter().zip(&self.fields).chain(key) {
            if let &Some(field) = field {
                uses.note(heading.word(), Referent::Part(ty, field));
            }
        }
    }

    pub fn heading(&self, column: usize) -> Option<&str> {
        self.row.cells.get(column).map(|cell| &**cell).filter(|heading| !heading.is_empty())
    }

    /// Whether a column has a heading, or needs none.
    pub fn is_headed(&self, column: usize) -> bool {
        column == self.key || self.heading(column).is_some()
    }

    pub fn separator(&self) -> u8 {
        self.sheet.separator
    }

    /// The rows below it.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        self.sheet.rows().skip_while(|row| row.number <= self.row.number)
    }
}

/// The field that a heading names. A heading may be wrapped over several lines.
fn field(names: &Names<usize>, heading: &str) -> Option<usize> {
    names.find(&heading.replace(char::is_whitespace, "")).one().copied().filter(|_| !heading.is_empty())
}
