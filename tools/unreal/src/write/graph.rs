//! Writes a draft as the entries of a `graph`: folds pure nodes into wires, and gives the others an order and ids.

use foldhash::HashSet;

use super::ron::{self, quoted};
use crate::draft::{ExecTarget, Expr, Item, Notation};
use crate::naming::{Namer, snake_case};
use crate::report::Notes;
use bpvm_compiler::model::expression::CONSTANTS;

/// The most operands and operators that are folded into one wire, beyond which it gets hard to read.
const MAX_WIRE: usize = 14;

/// The precedences of `?:`, a prefix operator and a name. Those of the binary operators lie between the first two.
const SELECT: u8 = 0;
const PREFIX: u8 = 8;
const ATOM: u8 = 9;

pub struct GraphWriter<'a> {
    pub notes: &'a mut Notes,
    /// Gathers the standard nodes that are called by name.
    pub standard: &'a mut HashSet<String>,
    /// What the report calls the graph.
    pub title: &'a str,
    /// Whether a name already means something in a wire expression, and so cannot be a node's id.
    pub is_taken: &'a dyn Fn(&str) -> bool,
}

impl GraphWriter<'_> {
    /// The lines of the graph, without their indentation.
    pub fn lines(&mut self, items: &[Item]) -> Vec<String> {
        let arrangement = Arrangement::new(items, self.is_taken);
        let mut lines = Vec::new();
        for (index, item) in
            items.iter().enumerate().filter(|&(index, item)| arrangement.is_kept[index] && item.is_standard)
        {
            if !arrangement.is_folded[index] || matches!(item.notation, Notation::Call(_)) {
                self.standard.insert(item.kind.clone());
            }
        }
        for (chain, indices) in arrangement.chains.iter().enumerate() {
            if chain > 0 && indices.len() + arrangement.chains[chain - 1].len() > 2 {
                lines.push(String::new());
            }
            for &index in indices {
                let item = &items[index];
                let id = &arrangement.ids[index];
                for part in
                    arrangement.folded_into(index).into_iter().map(|part| &items[part]).filter(|part| part.is_main)
                {
                    self.notes.place(&part.origin, format!("{}/{id}", self.title));
                    lines.extend(self.notes.comments(&part.origin, ""));
                }
                lines.extend(ron::record(&quoted(id), &arrangement.fields(item)));
            }
        }
        lines
    }
}

/// Decides which items are written as nodes, in what order and under what ids. The vectors are indexed by item.
struct Arrangement<'a> {
    items: &'a [Item],
    /// False for a pure item that nothing reads, unless it is the main item of an Unreal node.
    is_kept: Vec<bool>,
    /// Whether the item is written inside its reader's wire expression.
    is_folded: Vec<bool>,
    /// The items that stay nodes, grouped by chain, in the order of writing.
    chains: Vec<Vec<usize>>,
    ids: Vec<String>,
}

impl<'a> Arrangement<'a> {
    fn new(items: &'a [Item], is_taken: &dyn Fn(&str) -> bool) -> Self {
        let none = vec![false; items.len()];
        let mut arrangement =
            Arrangement { items, is_kept: none.clone(), is_folded: none, chains: Vec::new(), ids: Vec::new() };
        arrangement.fold();
        arrangement.order();
        arrangement.name(is_taken);
        arrangement
    }

    /// The item and pin of each output that `item` reads.
    fn reads(&self, item: usize) -> impl DoubleEndedIterator<Item = (usize, &'a str)> + use<'a> {
        self.items[item].inputs.iter().flat_map(|(_, expr)| expr.outputs())
    }

    /// Drops dead items, and chooses those to fold. Only an item with a single reader is folded, so that it runs
    /// exactly as often as before.
    fn fold(&mut self) {
        let items = self.items;
        let mut readers = vec![Vec::new(); items.len()];
        let mut pending: Vec<usize> =
            (0..items.len()).filter(|&at| items[at].is_main || !items[at].is_pure()).collect();
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut self.is_kept[index], true) {
                for (source, pin) in self.reads(index) {
                    readers[source].push((index, pin));
                    pending.push(source);
                }
            }
        }
        let mut sizes = vec![0; items.len()];
        for (index, item) in items.iter().enumerate() {
            let own: usize = item.inputs.iter().map(|(_, expr)| expr.size()).sum();
            let inner: usize = self.reads(index).filter(|&(at, _)| self.is_folded[at]).map(|(at, _)| sizes[at]).sum();
            sizes[index] = own + inner;
            let has_one_reader =
                matches!(readers[index][..], [(reader, pin)] if reader > index && pin == item.first_output);
            let has_notation = item.is_pure() && item.notation != Notation::Pure;
            self.is_folded[index] =
                has_notation && has_one_reader && item.comment.is_empty() && sizes[index] < MAX_WIRE;
        }
    }

    /// Fills in `chains`. They go from the top of the canvas down, and a pure node comes before its first reader.
    fn order(&mut self) {
        let items = self.items;
        let mut is_led_to = vec![false; items.len()];
        for (_, target) in items.iter().flat_map(|item| &item.links) {
            is_led_to[target.item] = true;
        }
        for (source, _) in (0..items.len()).filter(|&at| self.is_kept[at]).flat_map(|at| self.reads(at)) {
            is_led_to[source] |= items[source].is_pure();
        }
        let mut roots: Vec<usize> = (0..items.len()).filter(|&at| self.is_kept[at] && !self.is_folded[at]).collect();
        roots.sort_by_key(|&at| {
            let Item { notation, kind, at: position, .. } = &items[at];
            (*notation != Notation::Start, is_led_to[at], kind == "Comment", position.map(|(x, y)| (y, x)))
        });
        let mut is_seen = vec![false; items.len()];
        for root in roots {
            let mut chain = Vec::new();
            let mut pending = vec![(root, false)];
            while let Some((index, is_ready)) = pending.pop() {
                if is_ready {
                    if !self.is_folded[index] {
                        chain.push(index);
                    }
                } else if !std::mem::replace(&mut is_seen[index], true) {
                    pending.extend(items[index].links.iter().rev().map(|(_, target)| (target.item, false)));
                    pending.push((index, true));
                    pending.extend(
                        self.reads(index).rev().filter(|&(at, _)| items[at].is_pure()).map(|(at, _)| (at, false)),
                    );
                }
            }
            if !chain.is_empty() {
                self.chains.push(chain);
            }
        }
    }

    /// Fills in `ids`. When several nodes want one id, the oldest in Unreal gets it, and the others append their Unreal
    /// number. So an edit in Unreal seldom renames a node that it does not touch.
    fn name(&mut self, is_taken: &dyn Fn(&str) -> bool) {
        let items = self.items;
        let number = |at: usize| items[at].origin.name.rsplit('_').next().and_then(|end| end.parse::<u64>().ok());
        let mut nodes = self.chains.concat();
        nodes.sort_by_key(|&at| (number(at), &items[at].origin.name, at));
        let mut namer = Namer::of(CONSTANTS);
        self.ids = vec![String::new(); items.len()];
        for index in nodes {
            let mut id = snake_case(&self.stem(&items[index]));
            if is_taken(&id) {
                id += "_node";
            }
            if namer.has(&id)
                && let Some(number) = number(index)
            {
                id = format!("{id}_{number}");
            }
            self.ids[index] = namer.claim_unless(&id, "_", is_taken);
        }
    }

    /// The words to make an item's id from. The commonest nodes are named for what they work on.
    fn stem(&self, item: &Item) -> String {
        let verb = match (&item.stem, &*item.kind) {
            (Some(stem), _) => return stem.clone(),
            (_, "Comment") => return format!("comment {}", first_words(&item.comment)),
            (_, "PrintString") => "print",
            (_, "Branch") => "if",
            (_, "IfValid") => "if valid",
            (_, "Switch") => "switch on",
            (_, "ForEachLoop" | "ForEachLoopWithBreak" | "ReverseForEachLoop") => "for each in",
            (_, kind) => return kind.to_owned(),
        };
        self.subject(item).map_or(item.kind.clone(), |subject| format!("{verb} {subject}"))
    }

    /// The first name or text in the wires of an item.
    fn subject(&self, item: &Item) -> Option<String> {
        let subject = |(_, expr): &(String, Expr)| match expr {
            Expr::Text(text) => Some(first_words(text)),
            Expr::Atom(name) if name != "None" && !name.contains(['(', '[']) => Some(name.clone()),
            Expr::Member(_, name) => Some(name.clone()),
            Expr::Output(source, pin) => match &self.items[*source] {
                Item { stem: Some(stem), .. } if matches!(&**pin, "Value" | "ReturnValue") => {
                    Some(stem.trim_start_matches("Set ").to_owned())
                }
                inner if self.is_folded[*source] => self.subject(inner),
                _ => Some(pin.clone()).filter(|pin| pin != "ReturnValue"),
            },
            _ => None,
        };
        item.inputs.iter().filter_map(subject).find(|subject| !subject.is_empty())
    }

    /// The items that are folded into the wires of `node`, followed by `node` itself.
    fn folded_into(&self, node: usize) -> Vec<usize> {
        let inner = self.reads(node).filter(|&(at, _)| self.is_folded[at]).flat_map(|(at, _)| self.folded_into(at));
        inner.chain([node]).collect()
    }

    fn fields(&self, item: &Item) -> Vec<String> {
        let mut values = Vec::new();
        let mut wires = Vec::new();
        for (pin, expr) in &item.inputs {
            match expr {
                Expr::Unset => {}
                Expr::Text(text) => values.push((pin, quoted(text))),
                Expr::Bool(_) | Expr::Number(_) => values.push((pin, self.text(expr, SELECT))),
                _ => wires.push((pin, quoted(&self.text(expr, SELECT)))),
            }
        }
        let target = |ExecTarget { item, pin }: &ExecTarget| match pin.as_str() {
            "" => quoted(&self.ids[*item]),
            _ => quoted(&format!("{}.{pin}", self.ids[*item])),
        };
        let mut fields = vec![format!("node: {}", quoted(&item.kind))];
        fields.extend(ron::list("params", &item.params));
        fields.extend(ron::map("values", values));
        fields.extend(ron::map("wires", wires));
        fields.extend(match &item.links[..] {
            [(pin, only)] if pin == "Then" && item.kind != "Switch" => Some(format!("then: {}", target(only))),
            links => ron::map("exec", links.iter().map(|(pin, each)| (pin, target(each)))),
        });
        if item.autoplay {
            fields.push("autoplay: true".to_owned());
        }
        fields.extend(ron::map("tracks", item.tracks.iter().map(|(name, keys)| (name, keys.clone()))));
        if item.is_disabled {
            fields.push("disabled: true".to_owned());
        }
        fields.extend(ron::map("reroutes", item.reroutes.iter().map(|(pin, points)| (pin, format!("{points:?}")))));
        if let Some(at) = item.at {
            fields.push(format!("at: {at:?}"));
        }
        if let Some(size) = item.size {
            fields.push(format!("size: {size:?}"));
        }
        if !item.comment.is_empty() {
            fields.push(format!("comment: {}", quoted(&item.comment)));
        }
        fields
    }

    /// The text of an expression, in brackets if its precedence is below `needed`.
    fn text(&self, expr: &Expr, needed: u8) -> String {
        let (text, precedence) = match expr {
            Expr::Number(number) if number.starts_with('-') => (number.clone(), PREFIX),
            Expr::Member(whole, name) => (format!("{}.{name}", self.text(whole, ATOM)), ATOM),
            Expr::Index(both) => (format!("{}[{}]", self.text(&both[0], ATOM), self.text(&both[1], SELECT)), ATOM),
            Expr::Output(item, _) if self.is_folded[*item] => self.folded(&self.items[*item]),
            Expr::Output(item, pin) => {
                let Item { first_output, has_more_outputs, .. } = &self.items[*item];
                let id = &self.ids[*item];
                let is_sole_result = !has_more_outputs && first_output == pin && pin == "ReturnValue";
                (if is_sole_result { id.clone() } else { format!("{id}.{pin}") }, ATOM)
            }
            _ => (expr.spelling().unwrap_or_else(|| "None".to_owned()), ATOM),
        };
        if precedence < needed { format!("({text})") } else { text }
    }

    /// The text and precedence of a folded item.
    fn folded(&self, item: &Item) -> (String, u8) {
        let input = |index: usize, needed| self.text(&item.inputs[index].1, needed);
        let first = |count| (0..count).map(|index| input(index, SELECT)).collect::<Vec<_>>().join(", ");
        let count = item.inputs.len();
        match &item.notation {
            Notation::Binary(symbol, precedence) => {
                (format!("{} {symbol} {}", input(0, *precedence), input(1, precedence + 1)), *precedence)
            }
            Notation::Prefix(symbol) => (format!("{symbol}{}", input(0, ATOM)), PREFIX),
            Notation::Select => (format!("{} ? {} : {}", input(0, 1), input(1, 1), input(2, SELECT)), SELECT),
            Notation::Call(name) => (format!("{name}({})", first(count)), ATOM),
            Notation::Method(name) => (format!("{}.{name}({})", input(count - 1, ATOM), first(count - 1)), ATOM),
            _ => (format!("[{}]", first(count)), ATOM),
        }
    }
}

fn first_words(text: &str) -> String {
    let words = text.split(|each: char| !each.is_alphanumeric()).filter(|word| !word.is_empty() && word.len() < 24);
    words.take(3).collect::<Vec<_>>().join(" ")
}
