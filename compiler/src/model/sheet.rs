//! Splits text that a spreadsheet has saved into rows and cells, each with its span. Knows no headings and no types.

use super::primitives::Text;
use crate::diagnostics::Problem;

/// The separators that spreadsheets write, the commonest first.
const SEPARATORS: &[u8] = b",;\t|";

/// One way to read a file: with one separator.
#[derive(Clone, Copy)]
pub struct Sheet<'t> {
    file: &'t Text,
    /// The offset of its first row, which is after any `sep=` line.
    start: usize,
    pub separator: u8,
}

/// A row in which some cell is filled.
pub struct Row {
    /// Its number as a spreadsheet shows it, which counts empty rows, and does not count line breaks in a cell.
    pub number: usize,
    /// A cell keeps the white space around it only if that is inside quotes.
    pub cells: Vec<Text>,
    /// The first cell whose quotes do not pair up. It may have swallowed the rows after it.
    pub misquoted: Option<usize>,
}

impl<'t> Sheet<'t> {
    /// The ways to read a file: with the separator that its first line states, or else with each of the usual ones.
    pub fn readings(file: &'t Text) -> Vec<Self> {
        let first_line = file.split_inclusive('\n').next().unwrap_or_default();
        match first_line.trim_start_matches('"').as_bytes() {
            &[s, e, p, b'=', separator, ..] if [s, e, p].eq_ignore_ascii_case(b"sep") && separator.is_ascii() => {
                vec![Sheet { file, start: first_line.len(), separator }]
            }
            _ => SEPARATORS.iter().map(|&separator| Sheet { file, start: 0, separator }).collect(),
        }
    }

    pub fn rows(self) -> impl Iterator<Item = Row> + 't {
        let bytes = &self.file.as_bytes()[self.start..];
        let mut reader =
            csv::ReaderBuilder::new().delimiter(self.separator).has_headers(false).flexible(true).from_reader(bytes);
        let mut record = csv::StringRecord::new();
        let mut number = 0;
        let rows = std::iter::from_fn(move || {
            let offset = reader.position().byte() as usize;
            // Reading cannot fail: the text is in memory and is UTF-8, and a row may have any length.
            if !reader.read_record(&mut record).ok()? {
                return None;
            }
            let empty_lines = bytes[offset..].iter().take_while(|&&byte| byte == b'\n').count();
            number += empty_lines + 1;
            Some(self.row(number, self.start + offset + empty_lines, &record))
        });
        rows.filter(|row| row.cells.iter().any(|cell| !cell.is_empty()))
    }

    /// Finds where each field of a record is written. `csv` tells only where the record starts, and forgives bad quotes.
    fn row(self, number: usize, mut at: usize, record: &csv::StringRecord) -> Row {
        let mut row = Row { number, cells: Vec::with_capacity(record.len()), misquoted: None };
        for (column, field) in record.iter().enumerate() {
            let start = self.file.floor_char_boundary(at);
            let rest = &self.file[start..];
            let is_quoted = rest.starts_with('"');
            let length = if is_quoted { field.len() + field.matches('"').count() + 2 } else { field.len() };
            let written = self.file.slice(&rest[..rest.floor_char_boundary(length)]);
            at += length + 1;
            let cell = match written.text.strip_prefix('"').map(unquote) {
                None => Text::new(written.text, written.span),
                Some(Some(inside)) => Text::of_quoted_cell(inside, written.span),
                Some(None) => {
                    row.misquoted.get_or_insert(column);
                    Text::new(written.text, written.span)
                }
            };
            row.cells.push(cell);
        }
        row
    }
}

/// The text of a quoted cell, given all that follows its opening quote. `None` if a quote in it has no partner.
fn unquote(written: &str) -> Option<String> {
    let inside = written.strip_suffix('"')?;
    inside.split("\"\"").all(|piece| !piece.contains('"')).then(|| inside.replace("\"\"", "\""))
}

impl Row {
    /// Fails if the quotes of a cell do not pair up.
    pub fn check_quotes(&self) -> Result<(), Problem> {
        let Some(column) = self.misquoted else { return Ok(()) };
        let cell = &self.cells[column];
        let message = format!("the quotes of column {} in row {} do not pair up", letters(column), self.number);
        let help = "a quote opens straight after the separator, closes straight before the next, and is doubled inside";
        Err(Problem::new(cell.part(0..1), message).help(help))
    }
}

/// What a spreadsheet calls the column with this index: `A` to `Z`, then `AA`.
pub fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.to_string() } else { format!("{}{last}", letters(column / 26 - 1)) }
}
