//! Holds sets and maps against a list of slots with a stack of holes. Each test works on two, and copies one to the other.

use fastrand::Rng;

use crate::library::script::{ELEMENTS, Script};

const ROUNDS: usize = 200;
const NAMES: [&str; 2] = ["First", "Second"];

#[test]
fn maps_keep_slot_order() {
    let elements = ELEMENTS.iter().zip(ELEMENTS.iter().rev());
    for (mut rng, (keys, values)) in (400..).map(Rng::with_seed).zip(elements) {
        let (mut script, mut models) = (Script::default(), [Model::default(), Model::default()]);
        for _ in 0..ROUNDS {
            let (name, model) = pick(&mut rng, &mut script, &mut models);
            let (key, value) = (rng.u8(..keys.values), rng.u8(..values.values));
            let (key_wire, found) = ((keys.wire)(key), model.get(key));
            script.expect(&format!("MapFind({name}, {key_wire})"), (values.text)(found.unwrap_or(0)));
            if rng.u8(..5) < 3 {
                script.run("MapAdd", &[("Map", &name), ("Key", &key_wire), ("Value", &(values.wire)(value))]);
                model.add(key, value);
            } else {
                let remove = script.run("MapRemove", &[("Map", &name), ("Key", &key_wire)]);
                script.expect(&remove, model.remove(key));
            }
            let listed = ["MapKeys", "MapValues"].map(|node| script.run(node, &[("Map", &name)]));
            script.expect(&listed[0], keys.list(model.keys()));
            script.expect(&listed[1], values.list(model.keys().filter_map(|key| model.get(key))));
        }
        script.check(&NAMES.map(|name| format!("{name}: Map<{}, {}>", keys.ty, values.ty)));
    }
}

#[test]
fn sets_keep_slot_order() {
    for (mut rng, element) in (500..).map(Rng::with_seed).zip(&ELEMENTS) {
        let (mut script, mut models) = (Script::default(), [Model::default(), Model::default()]);
        for round in 0..ROUNDS {
            let (name, model) = pick(&mut rng, &mut script, &mut models);
            let item = rng.u8(..element.values);
            let wire = (element.wire)(item);
            script.expect(&format!("Contains({name}, {wire})"), model.get(item).is_some());
            if rng.u8(..5) < 3 {
                script.run("SetAdd", &[("Set", &name), ("Item", &wire)]);
                model.add(item, 0);
            } else {
                let remove = script.run("SetRemove", &[("Set", &name), ("Item", &wire)]);
                script.expect(&remove, model.remove(item));
            }
            script.expect(name, element.list(model.keys()));

            let [a, b] = &models;
            let (node, items): (_, Vec<_>) = match round % 3 {
                0 => ("SetUnion", a.keys().chain(b.keys().filter(|&item| a.get(item).is_none())).collect()),
                1 => ("SetIntersection", a.keys().filter(|&item| b.get(item).is_some()).collect()),
                _ => ("SetDifference", a.keys().filter(|&item| b.get(item).is_none()).collect()),
            };
            let combined = script.run(node, &[("A", &NAMES[0]), ("B", &NAMES[1])]);
            script.expect(&combined, element.list(items));
        }
        script.check(&NAMES.map(|name| format!("{name}: Set<{}>", element.ty)));
    }
}

/// One of the two containers, which now and then is first cleared, or overwritten with the other.
fn pick<'a>(rng: &mut Rng, script: &mut Script, models: &'a mut [Model; 2]) -> (&'static str, &'a mut Model) {
    let (this, other) = if rng.bool() { (0, 1) } else { (1, 0) };
    match rng.u8(..100) {
        0 => {
            script.run("Clear", &[("Target", &NAMES[this])]);
            models[this] = Model::default();
        }
        1..6 => {
            script.run("Assign", &[("Target", &NAMES[this]), ("Value", &NAMES[other])]);
            models[this] = models[other].clone();
        }
        _ => script.expect("(First == Second)", (0..=u8::MAX).all(|key| models[0].get(key) == models[1].get(key))),
    }
    (NAMES[this], &mut models[this])
}

#[derive(Clone, Default)]
struct Model {
    slots: Vec<Option<(u8, u8)>>,
    holes: Vec<usize>,
}

impl Model {
    fn keys(&self) -> impl Iterator<Item = u8> {
        self.slots.iter().flatten().map(|&(key, _)| key)
    }

    fn position(&self, key: u8) -> Option<usize> {
        self.slots.iter().position(|slot| slot.is_some_and(|(other, _)| other == key))
    }

    fn get(&self, key: u8) -> Option<u8> {
        self.slots[self.position(key)?].map(|(_, value)| value)
    }

    fn add(&mut self, key: u8, value: u8) {
        match self.position(key).or_else(|| self.holes.pop()) {
            Some(position) => self.slots[position] = Some((key, value)),
            None => self.slots.push(Some((key, value))),
        }
    }

    fn remove(&mut self, key: u8) -> bool {
        let position = self.position(key);
        if let Some(position) = position {
            self.slots[position] = None;
            self.holes.push(position);
        }
        position.is_some()
    }
}
