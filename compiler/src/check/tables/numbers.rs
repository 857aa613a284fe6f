//! Reads a number as a spreadsheet writes it: with a decimal point or comma, and perhaps with its digits in groups. Never
//! guesses whether `1,234` is more than a thousand.

use crate::diagnostics::Problem;
use crate::model::syntax::{Text, Word};

/// What stands between the groups of a number's digits, besides the mark that is not the decimal one.
const SPACERS: [char; 6] = [' ', '\u{A0}', '\u{202F}', '\'', '’', '_'];

/// A decimal mark.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

/// What is known of how a file writes its numbers.
#[derive(Clone, Copy)]
pub enum Notation {
    /// The table states its mark, or the format allows only one.
    Stated(Mark),
    /// All the numbers that can be read in only one way have this mark.
    Shown(Mark),
    /// No number shows the mark, but commas separate the cells. So `1.234` has a fraction, if its field can hold one.
    CommaSeparated,
    Unknown,
}

impl Mark {
    /// The mark that a table's `decimal` gives.
    pub fn stated(text: &Text) -> Result<Self, Problem> {
        match &**text {
            "." => Ok(Mark::Point),
            "," => Ok(Mark::Comma),
            _ => Err(Problem::new(text.span, r#"`decimal` is "." or ",""#)),
        }
    }

    /// The decimal mark, and the mark that may then stand between groups.
    fn characters(self) -> (char, char) {
        if self == Mark::Point { ('.', ',') } else { (',', '.') }
    }

    /// The number as Rust spells it, if `written` is one with this mark.
    fn read(self, written: &str) -> Option<String> {
        let (decimal, grouping) = self.characters();
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let (sign, unsigned) = match written.strip_prefix(['-', '−']) {
            Some(unsigned) => ("-", unsigned),
            None => ("", written.strip_prefix('+').unwrap_or(written)),
        };
        let (mantissa, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
        let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
        let groups: Vec<&str> = whole.split(|each| each == grouping || SPACERS.contains(&each)).collect();
        let is_grouped_well = match groups[..] {
            // In India, the groups before the last have two digits.
            [first, ref middle @ .., last] => {
                let is_first_short = (1..=3).contains(&first.len()) && !first.starts_with('0');
                is_first_short && middle.iter().all(|group| (2..=3).contains(&group.len())) && last.len() == 3
            }
            _ => true,
        };
        let whole = groups.concat();
        if !is_grouped_well || !is_digits(&whole) || !is_digits(fraction) {
            return None;
        }
        let number = format!("{sign}{whole}.{fraction}{exponent}");
        number.parse::<f64>().is_ok().then_some(number)
    }
}

impl Notation {
    /// `numbers` are the cells of the file's columns of numbers.
    pub fn of_file(stated: Option<Mark>, separator: u8, numbers: impl Iterator<Item = Text>) -> Self {
        if let Some(mark) = stated {
            return Notation::Stated(mark);
        }
        let mut marks = numbers.filter(|cell| cell.contains(['.', ','])).filter_map(|cell| {
            let (number, _) = without_percent(&cell);
            match (Mark::Point.read(number), Mark::Comma.read(number)) {
                (Some(_), None) => Some(Mark::Point),
                (None, Some(_)) => Some(Mark::Comma),
                _ => None,
            }
        });
        match marks.next() {
            Some(first) if marks.all(|mark| mark == first) => Notation::Shown(first),
            None if separator == b',' => Notation::CommaSeparated,
            _ => Notation::Unknown,
        }
    }

    /// Whether a comma between two digits cannot be a decimal one.
    pub fn has_point(self) -> bool {
        matches!(self, Notation::Stated(Mark::Point) | Notation::Shown(Mark::Point) | Notation::CommaSeparated)
    }

    /// Reads a `Float`. A percentage is that many hundredths.
    pub fn float(self, word: Word) -> Result<f64, Problem> {
        let (text, is_percentage) = without_percent(word.text);
        let spelled = match self {
            Notation::CommaSeparated if !text.contains(',') => Notation::Stated(Mark::Point),
            _ => self,
        };
        let number = spelled.spell(Word { text, ..word })?.parse::<f64>().ok().filter(|number| number.is_finite());
        let number = number.ok_or_else(|| Problem::new(word.span, "this number is too large for a `Float`"))?;
        Ok(if is_percentage { number / 100.0 } else { number })
    }

    /// Reads a whole number. It may have a fraction of zeros, but no exponent: a spreadsheet that writes one has rounded.
    pub fn integer(self, word: Word) -> Result<i64, Problem> {
        if let Some(Ok(number)) = word.text.strip_prefix("0x").map(|digits| i64::from_str_radix(digits, 16)) {
            return Ok(number);
        }
        let spelled = self.spell(word)?;
        let Some(digits) = spelled.trim_end_matches('0').strip_suffix('.') else {
            return Err(Problem::new(word.span, format!("`{}` is not written as a whole number", word.text)));
        };
        digits.parse().map_err(|_| Problem::new(word.span, "this number does not fit an `Int64`"))
    }

    /// The number as Rust spells it, always with a point.
    fn spell(self, Word { text, span }: Word) -> Result<String, Problem> {
        let not_a_number = || Problem::new(span, format!("`{text}` is not a number"));
        if let Notation::Stated(mark) = self {
            let note = || format!("the decimal mark here is `{}`", mark.characters().0);
            return mark.read(text).ok_or_else(|| not_a_number().note(note()));
        }
        match (Mark::Point.read(text), Mark::Comma.read(text), self) {
            (Some(point), Some(comma), Notation::Shown(mark)) => Ok(if mark == Mark::Point { point } else { comma }),
            (Some(point), Some(comma), _) if point != comma => {
                let [point, comma] = [&point, &comma].map(|number| number.trim_end_matches('0').trim_end_matches('.'));
                let problem = Problem::new(span, format!("`{text}` could mean {point} or {comma}"));
                Err(problem.help(r#"give the table `decimal: "."` for the first, or `decimal: ","` for the second"#))
            }
            (point, comma, _) => point.or(comma).ok_or_else(not_a_number),
        }
    }
}

/// The text before any `%` at its end, and whether there is one.
fn without_percent(text: &str) -> (&str, bool) {
    text.strip_suffix('%').map_or((text, false), |number| (number.trim_end(), true))
}
