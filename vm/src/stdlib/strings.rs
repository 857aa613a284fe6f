//! Nodes that cut, search and join text. Positions count characters, and are clamped to the text.

use std::ops::Range;

use super::outcome::{Outcome, give};
use super::search::{Search, matches_wildcard, starts_with};
use super::signature::NativeBody::Computes;
use crate::fault::Stop;
use crate::heap::{FOLDING_WORK, push_text};
use crate::native::Call;

nodes! { "Strings":
    /// The text in upper case.
    "ToUpper(S: String) -> String" => Computes(|call| change_case(call, str::make_ascii_uppercase, str::to_uppercase));
    /// The text in lower case.
    "ToLower(S: String) -> String" => Computes(|call| change_case(call, str::make_ascii_lowercase, str::to_lowercase));
    /// The text without white space at either end.
    "Trim(S: String) -> String" => Computes(|call| call.set_text(0, scanned(call, 0)?.trim()));
    /// The text without white space at its start.
    "TrimStart(S: String) -> String" => Computes(|call| call.set_text(0, scanned(call, 0)?.trim_start()));
    /// The text without white space at its end.
    "TrimEnd(S: String) -> String" => Computes(|call| call.set_text(0, scanned(call, 0)?.trim_end()));
    /// The text after as many spaces as make it `Width` characters long.
    "PadLeft(S: String, Width: Int) -> String" => Computes(|call| pad(call, true));
    /// The text before as many spaces as make it `Width` characters long.
    "PadRight(S: String, Width: Int) -> String" =>
        Computes(|call| pad(call, false));
    /// The characters in the opposite order.
    "ReverseString(S: String) -> String" =>
        Computes(reverse);
    /// The first `Count` characters.
    "Left(S: String, Count: Int) -> String" => Computes(|call| substring(call, 0, call.get(1)));
    /// The last `Count` characters.
    "Right(S: String, Count: Int) -> String" =>
        Computes(|call| substring(call, call.string(0).characters() as i64 - i64::from(call.get::<i32>(1)), call.get(1)));
    /// The characters from `StartIndex` up to, but not including, `StartIndex + Length`.
    "GetSubstring(S: String, StartIndex: Int, Length: Int) -> String" =>
        Computes(|call| substring(call, call.get(1), call.get(2)));
    /// The code point of the character at `Index`; 0 if there is none.
    "GetCharacterCode(S: String, Index: Int) -> Int" => Computes(character_code);

    /// The position of the first `Substring`, or with `FromEnd` of the last; -1 if there is none.
    "FindSubstring(S: String, Substring: String, UseCase: Bool, FromEnd: Bool, StartPosition: Int = -1) -> Int" =>
        Computes(find);
    /// Whether `Substring` is in the text.
    "StringContains(S: String, Substring: String, UseCase: Bool) -> Bool" =>
        Computes(|call| give(call, locate(call, call.text(0), false)?.is_some()));
    /// Whether the text begins with `Prefix`.
    "StartsWith(S: String, Prefix: String, UseCase: Bool) -> Bool" =>
        Computes(|call| give(call, starts_with(folded(call, 1)?.chars(), call.text(0).chars(), call.get(2))));
    /// Whether the text ends with `Suffix`.
    "EndsWith(S: String, Suffix: String, UseCase: Bool) -> Bool" =>
        Computes(|call| give(call, starts_with(folded(call, 1)?.chars().rev(), call.text(0).chars().rev(), call.get(2))));
    /// Whether two texts differ in case alone, if at all.
    "EqualIgnoreCase(A: String, B: String) -> Bool" => Computes(equal_ignore_case);
    /// Whether the whole text fits `Pattern`, in which `*` stands for any run of characters and `?` for one.
    "MatchesWildcard(S: String, Pattern: String, UseCase: Bool) -> Bool" =>
        Computes(|call| give(call, matches_wildcard(call.text(0), call.text(1), call.get(2), || call.work(24))?));
    /// The text with `To` in place of every `From`. An empty `From` matches nowhere.
    "Replace(S: String, From: String, To: String, UseCase: Bool) -> String" => Computes(replace);

    /// The text on each side of the first `Separator`, or with `FromEnd` of the last. Both are empty if there is none.
    "SplitString(S: String, Separator: String, UseCase: Bool, FromEnd: Bool) -> Left: String, Right: String, Found: Bool" =>
        Computes(split_once);
    /// Each character, as a text of its own.
    "GetCharacters(S: String) -> Array<String>" => Computes(characters);
    /// The pieces between delimiters, without the empty ones if `CullEmpty` is set. Empty text has no pieces.
    "ParseIntoArray(S: String, Delimiter: String = ' ', CullEmpty: Bool = true) -> Array<String>" => Computes(split);
    /// The elements in one text, with `Separator` between them.
    "JoinStringArray(SourceArray: Array<String>, Separator: String = ' ') -> String" => Computes(join);
}

const SPACES: &str = "                                                                ";
/// The work of decoding a character.
const CHARACTER_WORK: usize = 5;
/// The work of finding a match or a piece.
const MATCH_WORK: usize = 32;
/// A result that cannot have more bytes than this is checked against the limits only as it is stored.
const MAX_UNMEASURED: usize = 1024;

/// The text on a pin, after charging for reading it from end to end.
#[inline(always)]
fn scanned<'a>(call: &Call<'a>, pin: usize) -> Result<&'a str, Stop> {
    let text = call.text(pin);
    call.work(text.len())?;
    Ok(text)
}

/// The text on a pin, after charging for folding its case a character at a time.
#[inline]
fn folded<'a>(call: &Call<'a>, pin: usize) -> Result<&'a str, Stop> {
    let each = if are_ascii(call) { CHARACTER_WORK } else { FOLDING_WORK };
    call.work(call.text(pin).len() * each)?;
    Ok(call.text(pin))
}

/// Whether the first two inputs are both ASCII.
#[inline(always)]
fn are_ascii(call: &Call<'_>) -> bool {
    call.string(0).is_ascii() && call.string(1).is_ascii()
}

/// Prepares a search for the second input in `text`, which is a part of the first.
#[inline(always)]
fn search<'a>(call: &Call<'a>, text: &'a str, use_case: bool) -> Result<Search<'a>, Stop> {
    let bytes = text.len() + call.text(1).len();
    let is_bytewise = use_case || are_ascii(call);
    call.work(bytes * if is_bytewise { 2 } else { FOLDING_WORK })?;
    // Folding copies both, and may make them half as long again.
    call.need_scratch(if use_case { 0 } else { bytes + bytes / 2 })?;
    let search = Search::new(text, call.text(1), use_case, is_bytewise);
    if let Search::Short(_) = search {
        call.work(text.len() * call.text(1).len() / 2)?;
    }
    Ok(search)
}

#[inline]
fn substring(call: &mut Call<'_>, start: i64, count: i64) -> Outcome {
    let text = call.text(0);
    let len = call.string(0).characters();
    let [start, end] =
        [start, start.saturating_add(count.max(0))].map(|position| position.clamp(0, len as i64) as usize);
    let bytes = call.byte_offset(0, start)?..call.byte_offset(0, end)?;
    call.set_text(0, &text[bytes])
}

fn pad(call: &mut Call<'_>, on_left: bool) -> Outcome {
    let text = call.text(0);
    let count = usize::try_from(call.get::<i32>(1)).unwrap_or(0).saturating_sub(call.string(0).characters());
    call.need_text(count + text.len())?;
    call.build_text(0, count + text.len(), |padded| {
        if !on_left {
            push_text(padded, text);
        }
        for _ in 0..count / SPACES.len() {
            padded.push_str(SPACES);
        }
        push_text(padded, &SPACES[..count % SPACES.len()]);
        if on_left {
            push_text(padded, text);
        }
    })
}

fn change_case(call: &mut Call<'_>, change_ascii: fn(&mut str), change: fn(&str) -> String) -> Outcome {
    let text = scanned(call, 0)?;
    if call.string(0).is_ascii() {
        call.need_text(text.len())?;
        return call.build_text(0, text.len(), |changed| {
            push_text(changed, text);
            change_ascii(changed);
        });
    }
    call.work(text.len() * FOLDING_WORK / 2)?;
    // One character may become three.
    call.need_scratch(text.len() * 4)?;
    call.set_text(0, &change(text))
}

fn reverse(call: &mut Call<'_>) -> Outcome {
    let text = scanned(call, 0)?;
    call.need_text(text.len())?;
    call.build_text(0, text.len(), |reversed| reversed.extend(text.chars().rev()))
}

fn character_code(call: &mut Call<'_>) -> Outcome {
    let Some(index) = usize::try_from(call.get::<i32>(1)).ok().filter(|&index| index < call.string(0).characters())
    else {
        return give(call, 0);
    };
    give(call, call.text(0)[call.byte_offset(0, index)?..].chars().next().map_or(0, |letter| letter as i32))
}

/// The bytes of `text` that match the second input, with regard to case if the third is set.
#[inline]
fn locate<'a>(call: &Call<'a>, text: &'a str, from_end: bool) -> Result<Option<Range<usize>>, Stop> {
    let search = search(call, text, call.get(2))?;
    let found = if from_end { search.last() } else { search.first() };
    call.work(found.as_ref().map_or(0, |found| found.end) * CHARACTER_WORK)?;
    Ok(found)
}

fn find(call: &mut Call<'_>) -> Outcome {
    let text = call.text(0);
    let len = call.string(0).characters();
    let from_end = call.get(3);
    let start = usize::try_from(call.get::<i32>(4)).map_or(if from_end { len } else { 0 }, |start| start.min(len));
    let (before, after) = text.split_at(call.byte_offset(0, start)?);
    let (skipped, searched) = if from_end { (0, before) } else { (start, after) };
    let found = locate(call, searched, from_end)?;
    give(call, found.map_or(-1, |found| (skipped + searched[..found.start].chars().count()) as i32))
}

fn split_once(call: &mut Call<'_>) -> Outcome {
    let text = call.text(0);
    let Some(found) = locate(call, text, call.get(3))? else { return Ok(()) };
    call.set(2, true);
    call.set_text(0, &text[..found.start])?;
    call.set_text(1, &text[found.end..])
}

fn characters(call: &mut Call<'_>) -> Outcome {
    let text = scanned(call, 0)?;
    let mut output = call.output_array(0);
    for letter in text.chars() {
        output.push_text(letter.encode_utf8(&mut [0; 4]))?;
    }
    Ok(())
}

fn equal_ignore_case(call: &mut Call<'_>) -> Outcome {
    let same_length = call.string(0).characters() == call.string(1).characters();
    give(call, same_length && starts_with(folded(call, 0)?.chars(), call.text(1).chars(), false))
}

fn replace(call: &mut Call<'_>) -> Outcome {
    let text = scanned(call, 0)?;
    let from = scanned(call, 1)?;
    let to = call.text(2);
    if from.is_empty() {
        call.set_value(0, call.input(0));
        return Ok(());
    }
    let search = search(call, text, call.get(3))?;
    call.work(text.len() * CHARACTER_WORK)?;
    let most_matches = text.len() / from.len();
    let mut length = text.len().saturating_add(most_matches.saturating_mul(to.len()));
    if matches!(search, Search::Short(_)) && length <= MAX_UNMEASURED {
        call.work(most_matches * MATCH_WORK / 2)?;
    } else {
        length = text.len();
        search.try_for_each(|found| {
            length = (length - found.len()).saturating_add(to.len());
            call.work(2 * MATCH_WORK)
        })?;
        call.need_text(length)?;
    }
    // The closure owns the search, so that its copies are gone before the result is stored.
    call.build_text(0, length, move |result| {
        let mut copied = 0;
        search.for_each(|found| {
            push_text(result, &text[copied..found.start]);
            push_text(result, to);
            copied = found.end;
        });
        push_text(result, &text[copied..]);
    })
}

fn split(call: &mut Call<'_>) -> Outcome {
    let text = scanned(call, 0)?;
    let delimiter = scanned(call, 1)?;
    let cull_empty = call.get::<bool>(2);
    if text.is_empty() {
        return Ok(());
    }
    call.work(text.len() * 2 * CHARACTER_WORK)?;
    let mut output = call.output_array(0);
    let mut add = |piece: &str| if cull_empty && piece.is_empty() { Ok(()) } else { output.push_text(piece) };
    let mut start = 0;
    if !delimiter.is_empty() {
        Search::new(text, delimiter, true, true).try_for_each(|found| {
            let piece = &text[start..found.start];
            start = found.end;
            add(piece)
        })?;
    }
    Ok(add(&text[start..])?)
}

fn join(call: &mut Call<'_>) -> Outcome {
    let pieces = call.input(0).array();
    let separator = call.text(1);
    call.work(pieces.len() * CHARACTER_WORK)?;
    let separators = separator.len().saturating_mul(pieces.len().saturating_sub(1));
    let length = pieces.texts().map(str::len).fold(separators, usize::saturating_add);
    call.need_text(length)?;
    call.build_text(0, length, |result| {
        for (index, piece) in pieces.texts().enumerate() {
            if index > 0 {
                push_text(result, separator);
            }
            push_text(result, piece);
        }
    })
}
