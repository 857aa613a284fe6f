//! Nodes that cut, search and join text. Positions count characters, and are clamped to the text.

use super::search::{Search, leads};
use super::signature::Native::Computes;
use super::{Outcome, give};
use crate::exec::{Call, Stop};

nodes! { "Strings":
    /// The text in upper case.
    "ToUpper(S: String) -> String" => Computes(|call| call.set_text(0, &call.text(0).to_uppercase()));
    /// The text in lower case.
    "ToLower(S: String) -> String" => Computes(|call| call.set_text(0, &call.text(0).to_lowercase()));
    /// The text without white space at either end.
    "Trim(S: String) -> String" => Computes(|call| call.set_text(0, scanned(call, 0)?.trim()));
    /// The first `Count` characters.
    "Left(S: String, Count: Int) -> String" => Computes(|call| substring(call, 0, call.get(1)));
    /// The last `Count` characters.
    "Right(S: String, Count: Int) -> String" =>
        Computes(|call| substring(call, call.input(0).len() as i64 - i64::from(call.get::<i32>(1)), call.get(1)));
    /// The characters from `StartIndex` up to, but not including, `StartIndex + Length`.
    "GetSubstring(S: String, StartIndex: Int, Length: Int) -> String" =>
        Computes(|call| substring(call, call.get(1), call.get(2)));

    /// The position of the first `Substring`, or -1.
    "FindSubstring(S: String, Substring: String, UseCase: Bool) -> Int" =>
        Computes(|call| give(call, text_before(call)?.map_or(-1, |before| before.chars().count() as i32)));
    /// Whether `Substring` is in the text.
    "StringContains(S: String, Substring: String, UseCase: Bool) -> Bool" =>
        Computes(|call| give(call, text_before(call)?.is_some()));
    /// Whether the text begins with `Prefix`.
    "StartsWith(S: String, Prefix: String, UseCase: Bool) -> Bool" =>
        Computes(|call| give(call, leads(scanned(call, 1)?.chars(), call.text(0).chars(), call.get(2))));
    /// Whether the text ends with `Suffix`.
    "EndsWith(S: String, Suffix: String, UseCase: Bool) -> Bool" =>
        Computes(|call| give(call, leads(scanned(call, 1)?.chars().rev(), call.text(0).chars().rev(), call.get(2))));
    /// Whether two texts differ in case alone, if at all.
    "EqualIgnoreCase(A: String, B: String) -> Bool" => Computes(equal_ignore_case);
    /// The text with `To` in place of every `From`. An empty `From` matches nowhere.
    "Replace(S: String, From: String, To: String, UseCase: Bool) -> String" => Computes(replace);

    /// The pieces between delimiters, without the empty ones if `CullEmpty` is set. Empty text has no pieces.
    "ParseIntoArray(S: String, Delimiter: String = ' ', CullEmpty: Bool = true) -> Array<String>" => Computes(split);
    /// The elements in one text, with `Separator` between them.
    "JoinStringArray(SourceArray: Array<String>, Separator: String = ' ') -> String" => Computes(join);
}

/// An input that the node is about to read from end to end.
fn scanned<'a>(call: &Call<'a>, pin: usize) -> Result<&'a str, Stop> {
    let text = call.text(pin);
    call.work(text.len()).map(|()| text)
}

fn substring(call: &mut Call<'_>, start: i64, count: i64) -> Outcome {
    let (text, len) = (call.text(0), call.input(0).len());
    let [start, end] =
        [start, start.saturating_add(count.max(0))].map(|position| position.clamp(0, len as i64) as usize);
    let bytes = call.byte_offset(0, start)?..call.byte_offset(0, end)?;
    call.set_text(0, &text[bytes])
}

/// What comes before the first match, if there is one.
fn text_before<'a>(call: &Call<'a>) -> Result<Option<&'a str>, Stop> {
    let text = scanned(call, 0)?;
    let first = Search::new(text, scanned(call, 1)?, call.get(2)).matches().next();
    Ok(first.map(|found| &text[..found.start]))
}

fn equal_ignore_case(call: &mut Call<'_>) -> Outcome {
    let same_length = call.input(0).len() == call.input(1).len();
    give(call, same_length && leads(scanned(call, 0)?.chars(), call.text(1).chars(), false))
}

fn replace(call: &mut Call<'_>) -> Outcome {
    let (text, from, to) = (scanned(call, 0)?, scanned(call, 1)?, call.text(2));
    if from.is_empty() {
        call.set_value(0, call.input(0));
        return Ok(());
    }
    let search = Search::new(text, from, call.get(3));
    let length = search.matches().fold(text.len(), |length, found| (length - found.len()).saturating_add(to.len()));
    call.need(length)?;
    let (mut result, mut copied) = (String::with_capacity(length), 0);
    for found in search.matches() {
        result.extend([&text[copied..found.start], to]);
        copied = found.end;
    }
    result.push_str(&text[copied..]);
    call.set_text(0, &result)
}

fn split(call: &mut Call<'_>) -> Outcome {
    let (text, delimiter, cull_empty) = (scanned(call, 0)?, scanned(call, 1)?, call.get::<bool>(2));
    let most = if text.is_empty() {
        0
    } else if delimiter.is_empty() {
        1
    } else {
        usize::MAX
    };
    let mut pieces = text.splitn(most, delimiter).filter(|piece| !(cull_empty && piece.is_empty()));
    let mut output = call.output_array(0);
    Ok(pieces.try_for_each(|piece| output.push_text(piece))?)
}

fn join(call: &mut Call<'_>) -> Outcome {
    let (pieces, separator) = (call.input(0).array(), call.text(1));
    call.work(pieces.len())?;
    let parts = || pieces.iter().flat_map(|piece| [separator, piece.text()]).skip(1);
    let length = parts().map(str::len).fold(0, usize::saturating_add);
    call.need(length)?;
    let mut result = String::with_capacity(length);
    result.extend(parts());
    call.set_text(0, &result)
}
