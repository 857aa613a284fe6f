//! Checks the rows of a table against its struct, and turns them into one operand: a map from their names.
//!
//! `header` finds what the columns of a spreadsheet mean, `numbers` reads a number as a spreadsheet writes it, and `values`
//! gives a cell its type.

mod header;
mod numbers;
mod values;

use bpvm_vm::bytecode::{Type, TypeId};
use foldhash::HashMap;

use self::header::Header;
use self::numbers::{Mark, Notation};
use self::values::ValueReader;
use super::builder::Builder;
use super::graph::{Input, Operand, Source};
use crate::declare::signature::Pin;
use crate::diagnostics::{Problem, Span};
use crate::model::sheet::{Row, letters};
use crate::model::syntax::{DataTable, Keyed, Table, TableContents, Text, Verbatim};
use crate::names::{fold_case, loosely_equal};

/// What a spreadsheet calls a row that sums the others.
const TOTALS: [&str; 5] = ["Total", "Totals", "GrandTotal", "Sum", "Summe"];

/// The value of the table that `pin` declares.
pub fn read(builder: &mut Builder, pin: &Pin, table: &DataTable) -> Input {
    let Type::Map(_, row) = builder.symbols.types[pin.ty] else { return Operand::UNKNOWN.into() };
    let mut reader = TableReader {
        values: ValueReader::new(builder),
        name: &pin.name,
        row,
        entries: Vec::new(),
        row_names: HashMap::default(),
    };
    let file = table.file.as_ref().and_then(|file| Some((&file.path, file.contents.get()?)));
    match (file, &table.rows) {
        (Some((path, TableContents::Sheet(text))), _) => {
            if let Err(problem) = reader.sheet(table, path, text) {
                reader.values.builder.report(problem);
            }
        }
        (Some((_, TableContents::Rows(rows))), _) | (None, Some(rows)) => reader.listed(table, rows),
        (None, None) => {}
    }
    Input { steps: reader.values.steps, operand: Operand::new(pin.ty, Source::Composite(reader.entries.into())) }
}

struct TableReader<'r, 'b, 'a> {
    values: ValueReader<'r, 'b, 'a>,
    name: &'r str,
    /// The struct of a row.
    row: TypeId,
    /// The name and then the value of each row so far.
    entries: Vec<Operand>,
    /// Where each row is named, by that name with its case folded.
    row_names: HashMap<String, Span>,
}

impl TableReader<'_, '_, '_> {
    /// Reads rows in RON.
    fn listed(&mut self, table: &DataTable, rows: &Table<Verbatim>) {
        if let Some(option) = table.key.iter().chain(&table.decimal).chain(&table.ignore).next() {
            let message = "`key`, `decimal` and `ignore` are for the file of a spreadsheet, and these rows are RON";
            self.values.builder.report(Problem::new(option.span, message));
        }
        for Keyed { key, value: Verbatim(text) } in rows {
            if !self.spend(text.len() / 16, key.span) {
                return;
            }
            let added = self.values.ron(text, self.row).and_then(|value| self.add(key, value));
            if let Err(problem) = added {
                self.report(problem, &format!("row `{}`", &**key));
            }
        }
    }

    fn sheet(&mut self, table: &DataTable, path: &Text, text: &Text) -> Result<(), Problem> {
        let fields = self.values.builder.symbols.structs[&self.row].fields.clone();
        if !self.spend(text.len() / 16, path.span) {
            return Ok(());
        }
        let header = Header::find(text, table, self.values.builder.symbols, self.row, path)?;
        let Builder { symbols, subject, .. } = &mut *self.values.builder;
        if symbols.uses.is_recording() {
            header.note_fields(&symbols.uses, table, self.row);
            symbols.uses.key_columns.push((subject.span, header.key));
        }
        let stated = table.decimal.as_ref().map(Mark::stated).transpose()?;
        let is_number = |field: usize| self.values.is_number(fields[field].ty);
        let numbers = header.rows().flat_map(|row| {
            let cells = row.cells.into_iter().zip(&header.fields);
            cells.filter(|(_, field)| field.is_some_and(is_number)).map(|(cell, _)| cell)
        });
        self.values.notation = Notation::of_file(stated, header.separator(), numbers);
        let mut rows = header.rows().peekable();
        while let Some(row) = rows.next() {
            if !self.spend(1 + fields.len(), row.cells[0].span) {
                break;
            }
            row.check_quotes()?;
            match row.cells.get(header.key) {
                Some(name) if rows.peek().is_none() && TOTALS.iter().any(|total| loosely_equal(total, name)) => {
                    let problem = Problem::new(name.span, "the last row looks like the totals of the others");
                    let problem = problem.help("remove it; if it is a row like the others, move it up");
                    self.report_cell(problem, &header, &row, header.key);
                }
                _ => self.sheet_row(&header, &fields, &row),
            }
        }
        Ok(())
    }

    fn sheet_row(&mut self, header: &Header, fields: &[Pin], row: &Row) {
        let mut given = vec![None; fields.len()];
        for (column, cell) in row.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let read = match header.fields.get(column) {
                Some(&Some(field)) => self.values.cell(cell, &fields[field]).map(|value| given[field] = Some(value)),
                _ if header.is_headed(column) => Ok(()),
                _ => Err(Problem::new(cell.span, "this cell is in a column that has no heading")
                    .help("give the column a heading, or put quotes around a cell that holds the separator")),
            };
            if let Err(problem) = read {
                self.report_cell(problem, header, row, column);
            }
        }
        let value = self.values.structure(self.row, given);
        let unnamed = Text::new("", row.cells[0].span);
        if let Err(problem) = self.add(row.cells.get(header.key).unwrap_or(&unnamed), value) {
            self.report_cell(problem, header, row, header.key);
        }
    }

    fn add(&mut self, name: &Text, value: Operand) -> Result<(), Problem> {
        let text = name.trim();
        if text.is_empty() {
            return Err(Problem::new(name.span, "this row has no name"));
        } else if text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_punctuation()) {
            return Err(Problem::new(
                name.span,
                format!("`{text}` looks like a ruled line, and not the name of a row"),
            ));
        } else if text.eq_ignore_ascii_case("None") {
            return Err(Problem::new(name.span, "a row cannot be called `None`, which is the lack of a name"));
        } else if let Some(first) = self.row_names.insert(fold_case(text).collect(), name.span) {
            let problem = Problem::new(name.span, format!("there are two rows named `{text}`"));
            return Err(problem.also(first, "the other is here"));
        }
        self.entries.extend([Operand::new(TypeId::NAME, Source::Text(text.into())), value]);
        Ok(())
    }

    /// Adds to the program's size. Returns false if checking should stop.
    fn spend(&mut self, size: usize, span: Span) -> bool {
        self.values.builder.problems.spend(size, span);
        !self.values.builder.problems.is_full()
    }

    fn report_cell(&mut self, problem: Problem, header: &Header, row: &Row, column: usize) {
        let heading = header.heading(column).map(|heading| format!(" (`{heading}`)")).unwrap_or_default();
        self.report(problem, &format!("row {}, column {}{heading}", row.number, letters(column)));
    }

    fn report(&mut self, problem: Problem, place: &str) {
        self.values.builder.report(problem.note(format!("in {place} of the table `{}`", self.name)));
    }
}
