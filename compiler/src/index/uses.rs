//! Turns the notes of name resolution into the sorted uses of an index.

use std::cmp::Reverse;

use super::describe::Describer;
use super::symbol::{Place, Use};
use crate::declare::uses::{Note, Referent, Role};
use crate::model::syntax::Word;

pub fn add_all(describer: &mut Describer, notes: Vec<Note>) {
    let written = describer.index.symbols.iter().filter(|(_, symbol)| symbol.made_of.is_empty());
    let definitions =
        written.filter_map(|(id, each)| Some(Use { place: each.place?, role: Role::Definition, symbol: id }));
    let mut uses: Vec<Use> = definitions.collect();
    let mut repeats = Vec::new();
    for Note { span, written, referent, role } in notes {
        let Some(place) = describer.place(Word { text: &written, span }) else { continue };
        match referent {
            Referent::SameAs(span) => repeats.extend(describer.whole(span).map(|of| (place, of))),
            _ => uses.extend(describer.symbol(&referent).map(|symbol| Use { place, role, symbol })),
        }
    }
    sort(&mut uses);
    let repeated: Vec<Use> = repeats.into_iter().flat_map(|(place, of)| same_as(&uses, place, of)).collect();
    uses.extend(repeated);
    sort(&mut uses);
    describer.index.uses = uses;
}

/// A use at `place` of each symbol that is used within `other`.
fn same_as(uses: &[Use], place: Place, other: Place) -> impl Iterator<Item = Use> {
    let first = uses.partition_point(|each| (each.place.file, each.place.start) < (other.file, other.start));
    let within =
        uses[first..].iter().take_while(move |each| each.place.file == other.file && each.place.end <= other.end);
    within.map(move |each| Use { place, ..*each })
}

/// Also drops what was noted twice, as in a macro, and what was noted inside a longer name. The `Tower` of `Construct Tower` is
/// looked up even if the whole turns out to be a function's name.
fn sort(uses: &mut Vec<Use>) {
    uses.sort_unstable_by_key(|each| {
        (each.place.file, each.place.start, Reverse(each.place.end), each.symbol, each.role)
    });
    uses.dedup_by(|later, kept| match later.place == kept.place {
        true => later.symbol == kept.symbol,
        false => later.place.file == kept.place.file && later.place.start < kept.place.end,
    });
}
