//! Changes a word, a string or a line of a graph file or of Unreal's text.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;

use crate::repository::GRAPHS;
use crate::wire;

const NUMBERS: &str =
    "0 1 2 3 -1 7 64 300 0.0 -0.0 0.5 1e-9 1e308 2147483647 -2147483648 4294967296 9223372036854775807";
const OPERATORS: &str = "+ - * / % < <= > >= == != && ||";
const TYPES: &str = "Bool Int Int64 Float String Name Vector Transform Object Actor Array<Int> Set<String> Delegate";
const WRAPPINGS: [&str; 14] = [
    "-@",
    "!@",
    "[@]",
    "[@, #]",
    "@[#]",
    "@.X",
    "'' + @",
    "(# ? @ : #)",
    "(@ == #)",
    "(@ + #)",
    "(@ * #)",
    "(@ && #)",
    "MakeMap(@, #)",
    "MakeSet(@, #)",
];

/// For the text before each string in the repository's graphs, such as `node`, the strings that follow it.
static STRINGS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut all = HashMap::<_, Vec<_>>::new();
    for (_, text) in GRAPHS.iter() {
        strings(text).into_iter().for_each(|at| all.entry(key(text, &at)).or_default().push(&text[at]));
    }
    all
});

pub fn graph(input: &[u8], dice: &mut Rng) -> Option<Vec<u8>> {
    let text = str::from_utf8(input).ok()?;
    if text.starts_with('=') {
        return expression(text, 1..text.len(), wire::GRAPH, dice);
    }
    let all = strings(text);
    let at = dice.choice(&all)?.clone();
    match dice.u8(..12) {
        0..3 => splice(text, at.clone(), alike(text, &all, &at, dice)?),
        3 => splice(text, at.clone(), dice.choice(STRINGS.get(key(text, &at))?)?),
        4 => line(text, if dice.bool() { text } else { &dice.choice(GRAPHS.iter())?.1 }, dice),
        5 => {
            // Leads a node on to another.
            let nodes: Vec<_> = all.windows(2).filter(|pair| key(text, &pair[1]) == "node").collect();
            let (end, target) = (dice.choice(&nodes)?[1].end + 1, &text[dice.choice(&nodes)?[0].clone()]);
            splice(text, end..end, &format!(", then: \"{target}\""))
        }
        6 | 7 => number(text, dice),
        _ => expression(text, at, text, dice),
    }
}

pub fn unreal(input: &[u8], dice: &mut Rng) -> Option<Vec<u8>> {
    let text = str::from_utf8(input).ok()?;
    let all = if dice.bool() { strings(text) } else { words(text, 0..text.len()) };
    let at = dice.choice(&all)?.clone();
    match dice.u8(..10) {
        0..4 => splice(text, at.clone(), alike(text, &all, &at, dice)?),
        4 => splice(text, at, &text[dice.choice(all)?]),
        5 => splice(text, at, dice.choice(["", "None", "True", "self", "é'\\\\", "a b", "1", "(", "Array", "Map"])?),
        6 => number(text, dice),
        7 => {
            // Drops a property.
            let end = at.end + text[at.end..].find(',')?;
            splice(text, text[..at.start].rfind(',')?..end, "")
        }
        _ => line(text, text, dice),
    }
}

/// Changes something `within` the text, with names from `scope`.
fn expression(text: &str, within: Range<usize>, scope: &str, dice: &mut Rng) -> Option<Vec<u8>> {
    let names: Vec<_> = strings(scope).into_iter().flat_map(|at| words(scope, at).into_iter().take(1)).collect();
    let name = |dice: &mut Rng| match dice.u8(..3) {
        0 => pick(NUMBERS, dice),
        _ => dice.choice(&names).map(|at| &scope[at.clone()]),
    };
    let word = dice.choice(words(text, within.clone()))?;
    match dice.u8(..8) {
        0 | 1 => splice(text, word, name(dice)?),
        2 if scope == wire::GRAPH => splice(text, word, dice.choice(wire::CALLS.iter())?),
        2 => splice(text, word, dice.choice(wire::CALLS.iter())?.split('(').next()?),
        3 if TYPES.contains(&text[word.clone()]) => splice(text, word, pick(TYPES, dice)?),
        3 | 4 => {
            let is_operator = |&(_, part): &(usize, &str)| OPERATORS.contains(part);
            let found = text[within.clone()].match_indices(|letter: char| letter.is_ascii_punctuation());
            let at = within.start + dice.choice(found.filter(is_operator).collect::<Vec<_>>())?.0;
            splice(text, at..at + 1 + usize::from(text[at + 1..].starts_with(['=', '&', '|'])), pick(OPERATORS, dice)?)
        }
        _ => {
            let at = if dice.bool() { word } else { within };
            let wrapping = dice.choice(WRAPPINGS)?.replacen('#', name(dice)?, 1).replace('#', name(dice)?);
            splice(text, at.clone(), &wrapping.replace('@', &text[at]))
        }
    }
}

fn number(text: &str, dice: &mut Rng) -> Option<Vec<u8>> {
    let mut numbers = words(text, 0..text.len());
    numbers.retain(|at| text[at.clone()].bytes().all(|byte| byte.is_ascii_digit()));
    splice(text, dice.choice(numbers)?, pick(NUMBERS, dice)?)
}

/// Drops a line, or puts one of `donor` before it or in its place.
fn line(text: &str, donor: &str, dice: &mut Rng) -> Option<Vec<u8>> {
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    let (at, new) = (dice.choice(0..lines.len())?, dice.choice(donor.split_inclusive('\n').collect::<Vec<_>>())?);
    match dice.u8(..3) {
        0 => _ = lines.remove(at),
        1 => lines.insert(at, new),
        _ => lines[at] = new,
    }
    Some(lines.concat().into_bytes())
}

/// One of `all` that has the same key as the one `at`.
fn alike<'t>(text: &'t str, all: &[Range<usize>], at: &Range<usize>, dice: &mut Rng) -> Option<&'t str> {
    let others = all.iter().filter(|other| key(text, other) == key(text, at));
    Some(&text[dice.choice(others.collect::<Vec<_>>())?.clone()])
}

/// The word before a `:` or `=` that leads to this, if any.
fn key<'t>(text: &'t str, at: &Range<usize>) -> &'t str {
    let before = text[..at.start].trim_end_matches(['"', ' ']).strip_suffix([':', '=']).unwrap_or_default();
    before.trim_end_matches('"').rsplit(|letter| !is_wordy(letter)).next().unwrap_or_default()
}

/// What is inside each pair of double quotes.
fn strings(text: &str) -> Vec<Range<usize>> {
    let quotes = text.match_indices('"').map(|(at, _)| at).filter(|&at| !text[..at].ends_with('\\'));
    quotes.collect::<Vec<_>>().as_chunks().0.iter().map(|&[open, close]| open + 1..close).collect()
}

fn words(text: &str, within: Range<usize>) -> Vec<Range<usize>> {
    let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    let words = text[within].split(|letter| !is_wordy(letter)).filter(|word| !word.is_empty());
    words.map(|word| start(word)..start(word) + word.len()).collect()
}

fn is_wordy(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn pick(choices: &'static str, dice: &mut Rng) -> Option<&'static str> {
    dice.choice(choices.split(' ').collect::<Vec<_>>())
}

fn splice(text: &str, at: Range<usize>, new: &str) -> Option<Vec<u8>> {
    Some([text.get(..at.start)?, new, text.get(at.end..)?].concat().into_bytes())
}
