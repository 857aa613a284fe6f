//! Nodes for gameplay tags. A tag is a name with dots, such as `Damage.Fire`, which also counts as each of its parents. A
//! container is a set of tags.

use super::outcome::{Outcome, give};
use super::sets::LOOKUP_WORK;
use super::signature::NativeBody::{Computes, Warns};
use crate::heap::{FOLDING_WORK, SparseView, fold_case};
use crate::native::Call;
use crate::tag_query;

nodes! { "Gameplay tags":
    /// Whether the tag is other than `None`.
    "IsGameplayTagValid(Tag: GameplayTag) -> Bool" => Computes(|call| give(call, !text(call, 0).is_empty()));
    /// The tag without its last part: `A.B` for `A.B.C`, and `None` for `A`.
    "GetParentTag(Tag: GameplayTag) -> GameplayTag" => Computes(parent);
    /// Whether `TagOne` is `TagTwo` or, without `ExactMatch`, lies under it.
    "MatchesTag(TagOne: GameplayTag, TagTwo: GameplayTag, ExactMatch: Bool) -> Bool" => Computes(|call| {
        call.work(match_work(text(call, 0)))?;
        give(call, matches(text(call, 0), text(call, 1), call.get(2)))
    });
    /// Whether `TagOne` matches any tag of the container.
    "MatchesAnyTags(TagOne: GameplayTag, OtherContainer: GameplayTagContainer, ExactMatch: Bool) -> Bool" =>
        Computes(matches_any);

    /// Whether any tag of the container matches `Tag`. So `Damage.Fire` counts as `Damage`, but not the other way round.
    "HasTag(TagContainer: GameplayTagContainer, Tag: GameplayTag, ExactMatch: Bool) -> Bool" => Computes(|call| {
        charge_searches(call, 0, 1)?;
        give(call, has(call.input(0).sparse(), text(call, 1), call.get(2)))
    });
    /// Whether `HasTag` holds for any tag of `OtherContainer`; false if that is empty.
    "HasAnyTags(TagContainer: GameplayTagContainer, OtherContainer: GameplayTagContainer, ExactMatch: Bool) -> Bool" =>
        Computes(|call| has_each(call, false));
    /// Whether `HasTag` holds for every tag of `OtherContainer`; true if that is empty.
    "HasAllTags(TagContainer: GameplayTagContainer, OtherContainer: GameplayTagContainer, ExactMatch: Bool) -> Bool" =>
        Computes(|call| has_each(call, true));
    /// The tags of `TagContainer` that match any of `OtherContainer`.
    "FilterTags(TagContainer: GameplayTagContainer, OtherContainer: GameplayTagContainer, ExactMatch: Bool)
        -> GameplayTagContainer" => Computes(filter);
    /// A container of the tags in an array, but for `None`.
    "MakeGameplayTagContainerFromArray(GameplayTags: Array<GameplayTag>) -> GameplayTagContainer" => Computes(from_array);
    /// Adds a tag, unless it is there or is `None`.
    "!AddGameplayTag(ref TagContainer: GameplayTagContainer, Tag: GameplayTag)" => Computes(|call| {
        let tag = call.input(1);
        if tag.text_at(0).is_empty() { Ok(()) } else { call.sparse().add(tag, None) }
    });
    /// Removes exactly this tag, and says whether it was there.
    "!RemoveGameplayTag(ref TagContainer: GameplayTagContainer, Tag: GameplayTag) -> Bool" => Computes(super::sets::remove);
    /// Adds the tags of `OtherContainer`.
    "!AppendGameplayTags(ref TagContainer: GameplayTagContainer, OtherContainer: GameplayTagContainer)" => Computes(append);

    /// Whether the container meets the query. An empty query is false, and so is a malformed one, which warns.
    "DoesContainerMatchTagQuery(TagContainer: GameplayTagContainer, TagQuery: GameplayTagQuery) -> Bool" => Warns(ask);
    /// The query `ANY(..)` of these tags.
    "MatchAnyTagsQuery(Tags: GameplayTagContainer) -> GameplayTagQuery" => Computes(|call| query(call, "ANY"));
    /// The query `ALL(..)` of these tags.
    "MatchAllTagsQuery(Tags: GameplayTagContainer) -> GameplayTagQuery" => Computes(|call| query(call, "ALL"));
    /// The query `NONE(..)` of these tags.
    "MatchNoTagsQuery(Tags: GameplayTagContainer) -> GameplayTagQuery" => Computes(|call| query(call, "NONE"));
}

/// The text of an input that is a tag or a query.
fn text<'a>(call: &Call<'a>, pin: usize) -> &'a str {
    call.input(pin).text_at(0)
}

fn tags(container: SparseView<'_>) -> impl Iterator<Item = &str> {
    container.iter().map(|(tag, _)| tag.text_at(0))
}

/// Whether `tag` is `wanted` or lies under it, ignoring case. `None` matches nothing.
fn matches(tag: &str, wanted: &str, is_exact: bool) -> bool {
    let next = match tag.strip_prefix(wanted) {
        Some(rest) => rest.chars().next(),
        None => {
            let mut letters = fold_case(tag);
            if !fold_case(wanted).all(|letter| letters.next() == Some(letter)) {
                return false;
            }
            letters.next()
        }
    };
    !wanted.is_empty() && next.is_none_or(|next| next == '.' && !is_exact)
}

fn has(container: SparseView<'_>, wanted: &str, is_exact: bool) -> bool {
    tags(container).any(|tag| matches(tag, wanted, is_exact))
}

/// The most work that matching this tag with any other can take.
fn match_work(tag: &str) -> usize {
    8 + tag.len() * FOLDING_WORK
}

/// Pays for matching each tag of the container on a pin with this many others.
fn charge_searches(call: &Call<'_>, pin: usize, searches: usize) -> Outcome {
    let container = call.input(pin).sparse();
    let search = tags(container).map(match_work).fold(1 + container.span(), usize::saturating_add);
    call.work(search.saturating_mul(searches.max(1)))
}

fn parent(call: &mut Call<'_>) -> Outcome {
    let tag = text(call, 0);
    call.work(tag.len())?;
    call.set_wrapped_text(0, tag.rsplit_once('.').map_or("", |(parent, _)| parent))
}

fn matches_any(call: &mut Call<'_>) -> Outcome {
    let tag = text(call, 0);
    let others = call.input(1).sparse();
    call.work(match_work(tag).saturating_mul(others.span()))?;
    give(call, tags(others).any(|wanted| matches(tag, wanted, call.get(2))))
}

fn has_each(call: &mut Call<'_>, needs_all: bool) -> Outcome {
    let others = call.input(1).sparse();
    charge_searches(call, 0, others.span())?;
    let is_had = |wanted| has(call.input(0).sparse(), wanted, call.get(2));
    give(call, if needs_all { tags(others).all(is_had) } else { tags(others).any(is_had) })
}

fn filter(call: &mut Call<'_>) -> Outcome {
    let others = call.input(1).sparse();
    let is_exact = call.get(2);
    charge_searches(call, 0, others.span())?;
    for (tag, _) in call.input(0).sparse().iter() {
        if tags(others).any(|wanted| matches(tag.text_at(0), wanted, is_exact)) {
            call.output_sparse(0).add(tag, None)?;
        }
    }
    Ok(())
}

fn from_array(call: &mut Call<'_>) -> Outcome {
    let tags = call.input(0).array();
    call.work(tags.len() * LOOKUP_WORK)?;
    for tag in tags.iter().filter(|tag| !tag.text_at(0).is_empty()) {
        call.output_sparse(0).add(tag, None)?;
    }
    Ok(())
}

fn append(call: &mut Call<'_>) -> Outcome {
    let others = call.input(1).sparse();
    call.work(others.span() * LOOKUP_WORK)?;
    for (tag, _) in others.iter() {
        call.sparse().add(tag, None)?;
    }
    Ok(())
}

fn ask(call: &mut Call<'_>) -> Outcome {
    let container = call.input(0).sparse();
    let query = text(call, 1);
    call.work(query.len() * 8)?;
    charge_searches(call, 0, query.split(',').count())?;
    match tag_query::answer(query, |wanted, is_exact| has(container, wanted, is_exact)) {
        Ok(answer) => give(call, answer),
        Err(reason) => call.warn(format!("the tag query is malformed: {reason}")),
    }
}

/// Gives the query of one group, which holds the tags on the first pin.
fn query(call: &mut Call<'_>, group: &str) -> Outcome {
    let container = call.input(0).sparse();
    charge_searches(call, 0, 1)?;
    call.need_text(tags(container).map(|tag| tag.len() + 2).fold(group.len() + 2, usize::saturating_add))?;
    let mut query = format!("{group}(");
    for (index, tag) in tags(container).filter(|tag| !tag.is_empty()).enumerate() {
        query.push_str(if index == 0 { "" } else { ", " });
        query.push_str(tag);
    }
    query.push(')');
    call.set_wrapped_text(0, &query)
}
