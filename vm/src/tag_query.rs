//! Reads and answers the text of a `GameplayTagQuery`, such as `ALL(Status.Burning, NONE(Immune.Fire))`. The compiler
//! checks a constant query by answering it once.
#![forbid(unsafe_code)]

/// The characters that give a query its structure, and so cannot be in a tag.
pub const PUNCTUATION: [char; 3] = ['(', ')', ','];

/// How deep a query's groups may nest.
const MAX_DEPTH: usize = 32;

/// Answers a query, or says what is wrong with it. An empty one is false.
///
/// `has` is asked about every tag in it, and is told whether a child of that tag does not count.
pub fn answer<'q>(query: &'q str, has: impl FnMut(&'q str, bool) -> bool) -> Result<bool, &'static str> {
    if query.trim().is_empty() {
        return Ok(false);
    }
    let mut reader = Reader { rest: query, has };
    let answer = reader.term(false, 0)?;
    if reader.rest.trim().is_empty() { Ok(answer) } else { Err("it goes on after its end") }
}

struct Reader<'q, F> {
    rest: &'q str,
    has: F,
}

impl<'q, F: FnMut(&'q str, bool) -> bool> Reader<'q, F> {
    /// Reads a tag or a group, inside `depth` groups.
    fn term(&mut self, is_exact: bool, depth: usize) -> Result<bool, &'static str> {
        let (word, rest) = self.rest.split_at(self.rest.find(PUNCTUATION).unwrap_or(self.rest.len()));
        self.rest = rest;
        match word.trim() {
            word if self.skip('(') => self.group(word, depth + 1),
            "" => Err("a tag is missing"),
            tag => Ok((self.has)(tag, is_exact)),
        }
    }

    /// Reads what follows the opening bracket of a group.
    fn group(&mut self, word: &str, depth: usize) -> Result<bool, &'static str> {
        if depth > MAX_DEPTH {
            return Err("its groups nest more than 32 deep");
        }
        let kind = word.strip_suffix("_EXACT").unwrap_or(word);
        let holds: fn(usize, usize) -> bool = match kind {
            "ANY" => |met, _| met > 0,
            "ALL" => |met, terms| met == terms,
            "NONE" => |met, _| met == 0,
            _ => return Err("a group starts with `ANY`, `ALL` or `NONE`"),
        };
        let mut met = 0;
        let mut terms = 0;
        while !self.skip(')') {
            if terms > 0 && !self.skip(',') {
                return Err("a `,` or `)` is missing");
            }
            met += usize::from(self.term(kind != word, depth)?);
            terms += 1;
        }
        Ok(holds(met, terms))
    }

    fn skip(&mut self, mark: char) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(mark) else { return false };
        self.rest = rest;
        true
    }
}
