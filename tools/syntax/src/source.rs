//! A file's bytes as the text that is parsed, and back, so that an edit keeps the file's encoding and line ends.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::edits::{Edits, line_end_of};

/// A decoded file. Every kind of line end is `\n` in its text, or else a string that spans lines would depend on the editor that saved it.
#[derive(Clone, Debug)]
pub struct Source {
    text: String,
    /// The text with its own line ends, if any is not `\n`.
    written: Option<String>,
    /// The encoding that its byte order mark names, if it has one.
    marked: Option<&'static Encoding>,
}

impl Source {
    /// Decodes UTF-8, or UTF-16 with a byte order mark. The error is the reason to give for refusing the file.
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        match UTF_8.decode(bytes) {
            (text, encoding, true) => {
                let line = text.chars().take_while(|&each| each != '\u{FFFD}').filter(|&each| each == '\n').count() + 1;
                Err(format!("line {line} is not valid {}", encoding.name()))
            }
            (text, ..) if text.contains('\r') => {
                Ok(Self { text: with_line_feeds(&text), written: Some(text.into_owned()), marked })
            }
            (text, ..) => Ok(Self { text: text.into_owned(), written: None, marked }),
        }
    }

    /// The text to parse. All spans are of this.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Like [`Source::text`], for a reader that will write nothing.
    pub fn into_text(self) -> String {
        self.text
    }

    /// The file's bytes with these edits of its text. Line ends that no edit touches stay as they are.
    pub fn edited(&self, edits: &Edits) -> Vec<u8> {
        let Some(written) = &self.written else { return self.encode(&edits.apply(&self.text)) };
        // The offsets in the text of the line ends that are two bytes long in the file.
        let long: Vec<usize> = written.match_indices("\r\n").enumerate().map(|(count, (at, _))| at - count).collect();
        let offset = |offset: usize| offset + long.partition_point(|&at| at < offset);
        let mut moved = Edits::default();
        for (range, text) in edits.sorted() {
            moved.replace(offset(range.start)..offset(range.end), text);
        }
        self.encode(&moved.apply(written))
    }

    /// The bytes of a whole new text, in the file's encoding and with its commonest line end.
    pub fn rewritten(&self, text: &str) -> Vec<u8> {
        self.encode(&text.replace('\n', self.line_end()))
    }

    /// The file's commonest line end.
    pub fn line_end(&self) -> &'static str {
        self.written.as_deref().map_or("\n", line_end_of)
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let marked = std::iter::once(0xFEFF).chain(text.encode_utf16());
        match self.marked {
            Some(encoding) if encoding == UTF_16LE => marked.flat_map(u16::to_le_bytes).collect(),
            Some(encoding) if encoding == UTF_16BE => marked.flat_map(u16::to_be_bytes).collect(),
            Some(_) => ["\u{FEFF}", text].concat().into_bytes(),
            None => text.as_bytes().to_vec(),
        }
    }
}

/// The text with `\n` for each line end. Searching for one character is several times quicker than replacing `\r\n`.
fn with_line_feeds(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut pieces = text.split('\r');
    result.extend(pieces.next());
    for piece in pieces {
        result.push('\n');
        result.push_str(piece.strip_prefix('\n').unwrap_or(piece));
    }
    result
}
