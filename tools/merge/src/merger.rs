//! Merges three outlines into edits of our text. It settles every conflict for one side, so two runs give the two choices.

use bpvm_syntax::{Kind, Node};
use foldhash::{HashMap, HashSet};

use crate::changes::{Action, Change, changes};
use crate::lines;
use crate::outline::{Item, List};
use crate::path::Path;
use crate::rows::Rows;
use crate::shape::{Content, Part};
use crate::splice::{Edit, Piece, apply, reindent, splice};
use crate::three::{Side, Three};

/// Something in a merge that a person must look at.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Conflict {
    /// The part that it is about.
    pub path: Path,
    /// What is wrong, starting in lower case.
    pub message: String,
}

/// The edits of our text, with each conflict settled for `favour`. In a `contested` part, every difference between the sides is
/// settled so, and none is reported.
pub fn merge(files: Three<&Item<'_>>, contested: &HashSet<Path>, favour: Side) -> (Vec<Edit>, Vec<Conflict>) {
    let mut merger =
        Merger { favour, contested, path: Path::default(), verdicts: HashMap::default(), conflicts: Vec::new() };
    let edits = merger.item(files.map(Some), contested.contains(&Path::default())).map(|(_, edits)| edits);
    (edits.unwrap_or_default(), merger.conflicts)
}

/// One item in each version that has it.
type Row<'l, 't> = Three<Option<&'l Item<'t>>>;

/// The side whose item is kept, if any is, with the edits to make inside that.
type Outcome = Option<(Side, Vec<Edit>)>;

struct Merger<'c> {
    favour: Side,
    contested: &'c HashSet<Path>,
    path: Path,
    /// The side to take, for those parts of the current node that cannot be merged within one section.
    verdicts: HashMap<(Part, String), Side>,
    conflicts: Vec<Conflict>,
}

impl Merger<'_> {
    fn item(&mut self, written: Row<'_, '_>, is_contested: bool) -> Outcome {
        let unchanged = written.ours.map(|_| (Side::Ours, Vec::new()));
        let texts = written.map(|item| item.map(Item::text));
        let may_skip = !is_contested && self.contested.is_empty() && self.verdicts.is_empty();
        if texts.ours == texts.theirs || may_skip && texts.base == texts.theirs {
            return unchanged;
        }
        let row = written.map(|item| item.filter(|item| item.value.is_some()));
        let Some(any) = row.ours.or(row.theirs) else { return unchanged };
        let is_contested = is_contested && !any.shape.part.is_some_and(Part::is_layout) || self.is_contested(row);
        let depth = self.path.0.len();
        self.path.0.extend(any.step());
        let is_divisible = any.shape.is_optional() || row.ours.is_some() && row.theirs.is_some();
        let lists = row.map(|item| item.filter(|_| is_divisible).and_then(Item::list));
        let mut outcome = if row.zip(lists.as_ref()).each().all(|(item, list)| item.is_some() == list.is_some()) {
            self.group(row, lists.as_ref().map(Option::as_ref), is_contested)
        } else {
            self.whole(row, is_contested)
        };
        self.path.0.truncate(depth);
        if let (Some((Side::Ours, edits)), Some(ours)) = (&mut outcome, row.ours) {
            edits.extend(stray_comments(ours, row, lists.as_ref().map(Option::as_ref), edits));
        }
        outcome.or(unchanged.filter(|_| row.ours.is_none()))
    }

    fn is_contested(&self, row: Row<'_, '_>) -> bool {
        let mut steps = row.each().flatten().filter_map(Item::step);
        !self.contested.is_empty() && steps.any(|step| self.contested.contains(&self.path.join(step)))
    }

    /// Merges an item by what it holds.
    fn group(&mut self, row: Row<'_, '_>, lists: Three<Option<&List<'_>>>, mut is_contested: bool) -> Outcome {
        let any = row.ours.or(row.theirs)?;
        if let Three { base: None, ours: Some(ours), theirs: Some(theirs) } = row
            && !is_contested
            && !any.shape.is_optional()
            && changes(ours, theirs).iter().any(Change::is_meaningful)
        {
            self.report(row);
            is_contested = true;
        }
        let has_pins = any.is(Part::Node) || any.is(Part::Actor);
        if has_pins {
            self.settle_pins(row, is_contested);
        }
        let pieces = self.list(any, lists, is_contested);
        if has_pins {
            self.verdicts.clear();
        }
        let side = if row.ours.is_some() { Side::Ours } else { Side::Theirs };
        let host = lists.side(side)?;
        let was_emptied = pieces.is_empty() && (row.base.is_some() || !host.items.is_empty());
        (!was_emptied || row.side(side.other()).is_some()).then(|| (side, splice(host, pieces)))
    }

    fn list<'l, 't>(
        &mut self,
        holder: &Item<'_>,
        lists: Three<Option<&'l List<'t>>>,
        is_contested: bool,
    ) -> Vec<Piece<'l, 't>> {
        let rows = Rows::new(lists);
        let all = 0..rows.indices.len();
        let is_comment = |row: usize| rows.any(row).is(Part::Comment);
        let mut outcomes: Vec<Outcome> = all
            .clone()
            .map(|row| if is_comment(row) { None } else { self.item(rows.items(row), is_contested) })
            .collect();
        for row in all.clone().filter(|&row| is_comment(row)) {
            outcomes[row] = rows.comment_source(row, |row| outcomes[row].is_some()).map(|side| (side, Vec::new()));
        }

        let is_kept = |row: usize| outcomes[row].is_some();
        let order = match holder.shape.content {
            Content::Items(shape) if shape.part.is_some_and(Part::is_positional) && self.has_contested(&rows) => {
                rows.order_of(self.favour, is_kept)
            }
            Content::Items(shape) if shape.part.is_some_and(Part::is_ordered) && is_contested => {
                rows.order_of(self.favour, is_kept)
            }
            Content::Items(_) => rows.merged_order(is_kept).unwrap_or_else(|row| {
                let path = Path(self.path.0.iter().cloned().chain(rows.any(row).step()).collect());
                self.conflicts.push(Conflict { path, message: "the sides put it in different orders".to_owned() });
                rows.order_of(self.favour, is_kept)
            }),
            _ => rows.order_of(Side::Ours, is_kept),
        };
        let piece = |row: usize| {
            let (side, edits) = outcomes[row].take()?;
            Some(Piece { list: lists.side(side)?, index: rows.indices[row].side(side)?, edits })
        };
        order.into_iter().filter_map(piece).collect()
    }

    fn has_contested(&self, rows: &Rows<'_, '_>) -> bool {
        (0..rows.indices.len()).any(|row| self.is_contested(rows.items(row)))
    }

    /// Decides the pins that are a value in one version and a wire in another, and the links that are `then` in one and `exec`
    /// in another. The reroute points of a wire or link that one side removed go with it.
    fn settle_pins(&mut self, node: Row<'_, '_>, is_contested: bool) {
        let parts = node.map(|item| item.and_then(Item::parts).unwrap_or_default());
        let is_pin = |item: &&Item<'_>| item.is(Part::Pin) || item.is(Part::Link);
        let pins = parts.as_ref().map(|parts| {
            parts
                .iter()
                .filter(is_pin)
                .filter_map(|pin| Some(((pin.shape.part?, &*pin.key), pin)))
                .collect::<HashMap<_, _>>()
        });
        let mut seen = HashSet::default();
        for pin in parts.as_ref().each().flatten().filter(is_pin) {
            let Some(key) = pin.shape.part.map(|part| (part, &*pin.key)).filter(|&key| seen.insert(key)) else {
                continue;
            };
            let row = pins.as_ref().map(|pins| pins.get(&key).copied());
            let is_joined = row.map(|pin| pin.is_some_and(|pin| pin.shape.content == Content::Expression));
            if let Some(side) = Side::BOTH.into_iter().find(|&side| is_joined.base && !is_joined.side(side))
                && !is_contested
                && row.winner(is_same) == Some(side)
            {
                self.verdicts.insert((Part::Reroute, key.1.to_owned()), side);
            }
            let homes = row.map(|pin| pin.map(home));
            if homes.each().flatten().any(|other| other != home(pin)) {
                let is_contested = is_contested || self.is_contested(row);
                self.path.0.extend(pin.step());
                let is_respelled = row.each().all(|pin| is_same(&pin, &row.base)) && homes.ours == homes.base;
                let side = if is_respelled { Side::Theirs } else { self.decide(row, is_contested) };
                self.path.0.pop();
                self.verdicts.insert((key.0, key.1.to_owned()), side);
            }
        }
    }

    /// Merges a leaf, or an item that only one side has.
    fn whole(&mut self, row: Row<'_, '_>, is_contested: bool) -> Outcome {
        let any = row.ours.or(row.theirs)?;
        let verdict = any.shape.part.and_then(|part| self.verdicts.get(&(part, any.key.to_string())).copied());
        if let Some(items) = row.all().filter(|_| verdict.is_none() && !is_contested && row.winner(is_same).is_none())
            && let Some(edit) = blend(items)
        {
            return Some((Side::Ours, vec![edit]));
        }
        let side = verdict.unwrap_or_else(|| self.decide(row, is_contested));
        let taken = row.side(side)?;
        match (row.ours, taken.value) {
            (Some(ours), Some(value)) if side == Side::Theirs && !ours.means_same(taken) => {
                let text = reindent(value.text().to_owned(), taken.node, || ours.node.indentation().to_owned());
                Some((Side::Ours, vec![(ours.value?.range(), text)]))
            }
            (Some(_), _) => Some((Side::Ours, Vec::new())),
            (None, _) => Some((Side::Theirs, Vec::new())),
        }
    }

    fn decide(&mut self, row: Row<'_, '_>, is_contested: bool) -> Side {
        match row.winner(is_same) {
            _ if is_contested => self.favour,
            Some(side) => side,
            None if self.path.part().is_some_and(Part::is_layout) => Side::Ours,
            None => {
                self.report(row);
                self.favour
            }
        }
    }

    fn report(&mut self, row: Row<'_, '_>) {
        let message = match row {
            Three { base: None, .. } => "both sides added it, differently",
            Three { ours: None, .. } => "ours removed it, and theirs changed it",
            Three { theirs: None, .. } => "theirs removed it, and ours changed it",
            _ => "both sides changed it, differently",
        };
        self.conflicts.push(Conflict { path: self.path.clone(), message: message.to_owned() });
    }
}

/// Whether the later of two versions has nothing that would be lost with it. Moving a node does not save it from being deleted.
fn is_same(earlier: &Option<&Item<'_>>, later: &Option<&Item<'_>>) -> bool {
    let counts =
        |change: &Change| change.is_meaningful() || !change.is_move() && matches!(change.action, Action::Added(_));
    match (earlier, later) {
        (Some(earlier), Some(later)) if earlier.shape.part.is_some_and(Part::is_layout) => earlier.means_same(later),
        (Some(earlier), Some(later)) if earlier.shape.content != later.shape.content => false,
        (Some(earlier), Some(later)) => !changes(earlier, later).iter().any(counts),
        _ => earlier.is_none() && later.is_none(),
    }
}

/// What tells `values` from `wires`, and `then` from `exec`.
fn home(pin: &Item<'_>) -> (Content, Option<Kind>) {
    (pin.shape.content, pin.node.parent().map(Node::kind))
}

/// The edit that gives our leaf both sides' changes, if those are to different parts of it.
fn blend(items: Three<&Item<'_>>) -> Option<Edit> {
    let values = items.map(|item| item.value).all()?;
    if items.ours.shape.content != Content::Declaration {
        return Some((values.ours.range(), lines::merge_value(values.map(Node::text))?));
    }
    let strings = values.map(|value| value.string().filter(|string| !string.is_raw())).all()?;
    let texts = strings.map(|string| &string.node().tree().text()[string.inside()]);
    Some((strings.ours.inside(), lines::merge_declaration(texts)?))
}

/// An edit that puts before our item the new comments that `edits` would lose: those that are in it, but in none of its lists.
fn stray_comments(ours: &Item<'_>, row: Row<'_, '_>, lists: Three<Option<&List<'_>>>, edits: &[Edit]) -> Option<Edit> {
    let strays = row.zip(lists).map(|(item, list)| {
        let is_listed = |token: &Node<'_>| list.is_some_and(|list| list.inside.contains(&token.range().start));
        let tokens = item.into_iter().flat_map(|item| item.node.tokens());
        tokens.filter(|token| token.kind().is_comment() && !is_listed(token)).map(Node::text).collect::<Vec<_>>()
    });
    let mut lost: Vec<_> = strays.ours.iter().chain(&strays.theirs).filter(|new| !strays.base.contains(new)).collect();
    if lost.is_empty() {
        return None;
    }
    let range = ours.node.range();
    let merged = apply(ours.node.tree().text(), range.clone(), edits);
    lost.retain(|comment| !merged.contains(**comment));
    let text = lost.iter().map(|comment| format!("{comment}\n{}", ours.node.indentation())).collect();
    Some((range.start..range.start, text))
}
