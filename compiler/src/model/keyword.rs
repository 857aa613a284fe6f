//! Splits the `node` field of a node into a keyword and a name.

use super::syntax::{Text, Word};
use crate::names::loosely_equal;

macro_rules! keywords {
    ($($keyword:ident)*) => {
        /// A word that comes before a name, as in `Set Knocks`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Keyword { $($keyword,)* }

        pub const KEYWORDS: &[(&str, Keyword)] = &[$((stringify!($keyword), Keyword::$keyword),)*];

    };
}

/// The keywords that take no name.
pub const WORDS: [&str; 7] = ["Comment", "Assign", "Switch", "Entry", "Return", "Inputs", "Outputs"];

keywords! {
    Event CustomEvent Parent Get Set Make Break Cast Spawn Construct AddComponent Bind Unbind UnbindAll Call WaitFor CreateEvent
}

/// The keyword that `text` starts with, and the rest. A keyword may be written as two words, like `Custom Event`.
pub fn keyword(text: &Text) -> Option<(Keyword, Word<'_>)> {
    let whole = text.trim();
    let ends = whole.match_indices(' ').map(|(at, _)| at).filter(|&at| !whole[..at].ends_with(' '));
    let keywords = ends.take(2).filter_map(|end| {
        let &(_, keyword) = KEYWORDS.iter().find(|(spelling, _)| loosely_equal(spelling, &whole[..end]))?;
        Some((keyword, text.slice(&whole[end..])))
    });
    keywords.last()
}

/// The `Hurt` of `CallLater Hurt`. This is no [`Keyword`], since whatever else the text may mean comes first.
pub fn called_later(text: &Text) -> Option<Word<'_>> {
    let whole = text.trim();
    let mut ends = whole.match_indices(' ').map(|(at, _)| at).filter(|&at| !whole[..at].ends_with(' ')).take(2);
    ends.find(|&end| loosely_equal("CallLater", &whole[..end])).map(|end| text.slice(&whole[end..]))
}

/// Splits `Enemy.Hurt`, which is a part of `text`, into the class and the name.
pub fn qualified<'a>(text: &Text, name: Word<'a>) -> (Option<Word<'a>>, Word<'a>) {
    match name.text.split_once('.') {
        Some((class, member)) => (Some(text.slice(class)), text.slice(member)),
        None => (None, name),
    }
}
