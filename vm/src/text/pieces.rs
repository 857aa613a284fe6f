//! Shows a stored text in a language, piece by piece, so that the caller can meter it. Nested texts take no recursion.

use super::encoding::{Arguments, Decoded, Message, decode};
use super::translations::Translations;

/// The argument that chooses a plural form.
const COUNT: &str = "Count";

/// How many arguments showing one text may look at. A few nested texts that each name an argument twice would otherwise
/// take exponential time. Past this, placeholders are left as they are written.
const MAX_LOOKUPS: usize = 100_000;

/// The pieces of a shown text, in order. Each step does work in proportion to one pattern at most.
pub struct Pieces<'a> {
    translations: &'a Translations,
    language: &'a str,
    /// A stored text to start on before going on with `open`.
    next: Option<&'a str>,
    /// The messages that are being shown, innermost last: what is left of each one's pattern, and its arguments.
    open: Vec<(&'a str, Arguments<'a>)>,
    lookups_left: usize,
    /// The bytes and arguments that have been examined, for the caller to take and charge.
    pub work: usize,
}

impl<'a> Pieces<'a> {
    pub fn new(stored: &'a str, translations: &'a Translations, language: &'a str) -> Self {
        Self { translations, language, next: Some(stored), open: Vec::new(), lookups_left: MAX_LOOKUPS, work: 0 }
    }

    /// The bytes that it holds outside the heap.
    pub fn scratch_bytes(&self) -> usize {
        self.open.capacity() * size_of::<(&str, Arguments<'_>)>()
    }

    /// The translation of a message, or else its source, in the form for its count.
    fn pattern(&mut self, message: Message<'a>, arguments: Arguments<'a>) -> &'a str {
        self.work += message.context.len() + message.source.len();
        let count = if message.plural.is_empty() { 1 } else { self.count(arguments) };
        let source = if count == 1 { message.source } else { message.plural };
        self.translations.find(self.language, message, count).unwrap_or(source)
    }

    /// The size of the whole number in `Count`. Anything else counts as many.
    fn count(&mut self, arguments: Arguments<'a>) -> u64 {
        let digits = self.argument(arguments, COUNT).filter(|value| value.len() <= 20);
        digits.and_then(|digits| digits.parse::<i64>().ok()).map_or(99, i64::unsigned_abs)
    }

    fn argument(&mut self, arguments: Arguments<'a>, name: &str) -> Option<&'a str> {
        for (other, value) in arguments {
            self.lookups_left = self.lookups_left.checked_sub(1)?;
            self.work += 16 + name.len();
            if other == name {
                return Some(value);
            }
        }
        None
    }
}

impl<'a> Iterator for Pieces<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let (pattern, arguments) = match self.next.take().map(decode) {
            Some(Decoded::Verbatim(text)) => return Some(text),
            Some(Decoded::Message(message, arguments)) => (self.pattern(message, arguments), arguments),
            None => self.open.pop()?,
        };
        let Some((before, name, after)) = split_at_placeholder(pattern) else { return Some(pattern) };
        self.open.push((after, arguments));
        self.next = self.argument(arguments, name);
        Some(if self.next.is_some() { before } else { &pattern[..pattern.len() - after.len()] })
    }
}

/// The text inside each innermost pair of braces. Those that name no argument are shown as they are.
pub fn placeholders(mut pattern: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (_, name, after) = split_at_placeholder(pattern)?;
        pattern = after;
        Some(name)
    })
}

/// What comes before the first `{Name}`, the name, and what follows.
fn split_at_placeholder(pattern: &str) -> Option<(&str, &str, &str)> {
    let first_open = pattern.find('{')?;
    let close = first_open + pattern[first_open..].find('}')?;
    let open = pattern[..close].rfind('{')?;
    Some((&pattern[..open], &pattern[open + 1..close], &pattern[close + 1..]))
}
