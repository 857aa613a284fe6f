//! Applies a client's changes to its text. After a rename one message has thousands, so each copies only the lines that it touches.

use std::borrow::Cow;

use line_index::WideEncoding;
use lsp_types::{Position, Range};

/// The text after each range in turn is replaced. Its lines end in `\n`, and a column counts the units of `encoding`, or else bytes.
pub fn changed(text: &str, changes: &[(Range, &str)], encoding: Option<WideEncoding>) -> String {
    let mut lines: Vec<Cow<str>> = text.split('\n').map(Cow::from).collect();
    for (range, new) in changes {
        let (first, start) = locate(&lines, range.start, encoding);
        let (last, end) = locate(&lines, range.end, encoding).max((first, start));
        let new = new.replace("\r\n", "\n").replace('\r', "\n");
        let joined = [&lines[first][..start], &new, &lines[last][end..]].concat();
        lines.splice(first..=last, joined.split('\n').map(|line| line.to_owned().into()));
    }
    lines.join("\n")
}

/// A line and a byte in it. A position past the end of its line, or of the text, is at that end.
fn locate(
    lines: &[Cow<str>],
    Position { line, character }: Position,
    encoding: Option<WideEncoding>,
) -> (usize, usize) {
    let Some(text) = lines.get(line as usize) else { return (lines.len() - 1, lines[lines.len() - 1].len()) };
    let mut column = 0;
    let under = text.char_indices().find(|&(at, each)| {
        column += encoding.map_or(each.len_utf8(), |encoding| encoding.measure(&text[at..at + each.len_utf8()]));
        column > character as usize
    });
    (line as usize, under.map_or(text.len(), |(at, _)| at))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change([line, character, end_line, end_character]: [u32; 4], text: &str) -> (Range, &str) {
        let end = Position { line: end_line, character: end_character };
        (Range { start: Position { line, character }, end }, text)
    }

    #[test]
    fn each_change_is_in_terms_of_the_text_after_the_last() {
        let changes = [
            change([0, 3, 0, 4], "1\r\n2"),
            change([1, 1, 2, 1], "+"),
            change([0, 90, 0, 99], "!"),
            change([7, 0, 0, 0], "."),
        ];
        assert_eq!(changed("é😀ab\ncd", &changes, Some(WideEncoding::Utf16)), "é😀1!\n2+d.");
        assert_eq!(changed("é😀ab", &[change([0, 3, 0, 7], "")], None), "éb");
    }
}
