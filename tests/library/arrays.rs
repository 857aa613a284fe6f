//! Holds arrays and heaps against a `Vec`, with `TArray`'s rule for growing.

use fastrand::Rng;

use crate::library::script::{ELEMENTS, Element, Script};

const ROUNDS: usize = 200;

#[test]
fn arrays_change_and_grow_as_the_model_does() {
    for mut test in Test::for_each_element(100) {
        for _ in 0..ROUNDS {
            test.change();
            test.script.expect("ArrayCapacity(Items)", test.capacity);
        }
        test.check();
    }
}

/// A copy makes the capacity undefined, so this is a test of its own.
#[test]
fn copies_of_an_array_never_change() {
    for mut test in Test::for_each_element(200) {
        for _ in 0..ROUNDS {
            let before = test.element.list(test.items.clone());
            test.script.run("Set Copy", &[("Value", &"Items")]);
            test.change();
            test.script.expect("Copy", before);
        }
        test.check();
    }
}

#[test]
fn heaps_give_the_least_element() {
    for mut test in Test::for_each_element(300).filter(|test| test.element.sorts) {
        (0..50).for_each(|_| test.add());
        test.run("Heapify", &[]);
        for _ in 0..ROUNDS {
            test.items.sort_by(|a, b| b.cmp(a));
            if test.rng.u8(..5) < 2 {
                let (item, wire) = test.item();
                test.run("HeapPush", &[("Item", &wire)]);
                test.items.push(item);
            } else {
                let pop = test.run("HeapPop", &[]);
                test.script.warnings += usize::from(test.items.is_empty());
                test.script.expect(&pop, (test.element.text)(test.items.pop().unwrap_or(0)));
            }
        }
        test.check();
    }
}

struct Test {
    rng: Rng,
    script: Script,
    element: &'static Element,
    items: Vec<u8>,
    capacity: usize,
}

impl Test {
    fn for_each_element(seed: u64) -> impl Iterator<Item = Self> {
        (seed..).map(Rng::with_seed).zip(&ELEMENTS).map(|(rng, element)| Self {
            rng,
            script: Script::default(),
            element,
            items: Vec::new(),
            capacity: 0,
        })
    }

    fn check(self) {
        self.script.check(&["Items", "Copy", "More"].map(|name| format!("{name}: Array<{}>", self.element.ty)));
    }

    fn change(&mut self) {
        match self.rng.u8(..16) {
            0..4 => self.add(),
            4 => self.append(),
            5..7 => self.search(),
            7..12 => self.edit_at_index(),
            12..14 => self.rearrange(),
            _ => self.change_room(),
        }
        let len = self.items.len();
        if len > self.capacity {
            self.capacity = if self.capacity == 0 { len.max(4) } else { len + 3 * len / 8 + 16 };
        }
        self.script.expect("Items", self.element.list(self.items.clone()));
    }

    fn add(&mut self) {
        let (item, wire) = self.item();
        let add = self.run("ArrayAdd", &[("Item", &wire)]);
        self.script.expect(&add, self.items.len());
        self.items.push(item);
    }

    fn append(&mut self) {
        let (items, wires): (Vec<_>, Vec<_>) = (0..self.rng.u8(..30)).map(|_| self.item()).unzip();
        self.script.run("Set More", &[("Value", &format!("[{}]", wires.join(", ")))]);
        self.run("ArrayAppend", &[("Source", &"More")]);
        self.items.extend(items);
    }

    fn search(&mut self) {
        let (item, wire) = self.item();
        let position = self.items.iter().position(|&other| other == item);
        self.script.expect(&format!("ArrayFind(Items, {wire})"), position.map_or(-1, |index| index as isize));
        self.script.expect(&format!("Contains(Items, {wire})"), position.is_some());
        if self.rng.bool() {
            let remove = self.run("ArrayRemoveItem", &[("Item", &wire)]);
            self.script.expect(&remove, position.is_some());
            self.items.retain(|&other| other != item);
        } else {
            let add = self.run("ArrayAddUnique", &[("Item", &wire)]);
            self.script.expect(&add, if position.is_some() { -1 } else { self.items.len() as isize });
            self.items.extend(position.is_none().then_some(item));
        }
    }

    fn edit_at_index(&mut self) {
        let (len, (item, wire)) = (self.items.len(), self.item());
        let [first, second] = [(); 2].map(|()| self.rng.isize(-1..len as isize + 3));
        let below = |index: isize, end: usize| usize::try_from(index).ok().filter(|&index| index < end);
        let done = match self.rng.u8(..5) {
            0 => {
                self.run("ArrayInsert", &[("Item", &wire), ("Index", &first)]);
                below(first, len + 1).map(|index| self.items.insert(index, item))
            }
            1 => {
                let fit = self.rng.bool();
                self.run("ArraySet", &[("Index", &first), ("Item", &wire), ("SizeToFit", &fit)]);
                below(first, if fit { usize::MAX } else { len }).map(|index| {
                    self.items.resize(len.max(index + 1), 0);
                    self.items[index] = item;
                })
            }
            2 => {
                self.run("ArrayRemoveIndex", &[("Index", &first)]);
                below(first, len).map(|index| _ = self.items.remove(index))
            }
            3 => {
                self.run("ArrayRemoveSwap", &[("Index", &first)]);
                below(first, len).map(|index| _ = self.items.swap_remove(index))
            }
            _ => {
                self.run("ArraySwap", &[("FirstIndex", &first), ("SecondIndex", &second)]);
                below(first, len).zip(below(second, len)).map(|(a, b)| self.items.swap(a, b))
            }
        };
        self.script.warnings += usize::from(done.is_none());
    }

    fn rearrange(&mut self) {
        if self.element.sorts && self.rng.bool() {
            let descending = self.rng.bool();
            self.run("ArrayShuffle", &[]);
            self.run("ArraySort", &[("Descending", &descending)]);
            self.items.sort_by_key(|&item| if descending { !item } else { item });
        } else {
            self.run("ArrayReverse", &[]);
            self.items.reverse();
        }
    }

    fn change_room(&mut self) {
        let size = self.rng.usize(..self.items.len() + 20);
        match self.rng.u8(..4) {
            0 => {
                self.run("ArrayResize", &[("Size", &size)]);
                self.items.resize(size, 0);
            }
            1 => {
                self.run("ArrayReserve", &[("Size", &size)]);
                self.capacity = self.capacity.max(size);
            }
            2 => {
                self.run("ArrayShrink", &[]);
                self.capacity = self.items.len();
            }
            _ => {
                self.script.run("Clear", &[("Target", &"Items")]);
                (self.items, self.capacity) = (Vec::new(), 0);
            }
        }
    }

    fn item(&mut self) -> (u8, String) {
        let item = self.rng.u8(..self.element.values);
        (item, (self.element.wire)(item))
    }

    /// Runs a node on the array.
    fn run(&mut self, node: &str, wires: &[(&str, &dyn ToString)]) -> String {
        self.script.run(node, &[&[("Array", &"Items" as &dyn ToString)], wires].concat())
    }
}
