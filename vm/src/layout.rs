//! Where each field lies in an instance, and which function each class has for a method.
//!
//! An instance is a pointer, and its slot `n` is at `n * stride`. With a stride of 1 it is a row. With
//! [`COLUMN`] it is one lane of a block, in which each slot of all the instances lies together. A parent's code
//! runs on its children, so classes that share a field share a stride. Slot 0 holds the instance's own handle.

use crate::bytecode::{ClassId, Code, FieldId, FunctionId, Id, Kind, MethodId, Role, Table, TickSettings, TypeId, Var};

/// How many instances share a block.
pub const LANES: usize = 128;
/// The slots from one column to the next. The padding keeps one instance's slots out of each other's cache sets.
pub const COLUMN: usize = LANES + 8;

pub struct Layout {
    pub classes: Table<ClassId, ClassLayout>,
    /// Whether some class has other than the default [`TickSettings`].
    pub has_tick_settings: bool,
    fields: Table<FieldId, FieldLayout>,
    set_flags: Table<FieldId, Option<SetFlag>>,
    subtrees: Table<ClassId, Subtree>,
    /// For each method, the first class that has a body for it, and that body.
    first_bodies: Table<MethodId, Option<(ClassId, FunctionId)>>,
}

/// A class and its descendants, which are consecutive when the tree of classes is numbered in preorder.
#[derive(Clone, Copy)]
struct Subtree {
    /// The number of the class itself.
    first: u32,
    len: u32,
}

impl Subtree {
    /// The verifier puts each class after its parent.
    fn of_all(code: &Code) -> Table<ClassId, Self> {
        let mut subtrees: Table<ClassId, Self> = vec![Self { first: 0, len: 1 }; code.classes.len()].into();
        for (index, class) in code.classes.items().iter().enumerate().rev() {
            if let Some(parent) = class.parent {
                subtrees[parent].len += subtrees.items()[index].len;
            }
        }
        // The first number that is not taken yet: inside each subtree, and for the next class that has no parent.
        let mut next_inside: Table<ClassId, u32> = vec![0; code.classes.len()].into();
        let mut next_root = 0;
        for (id, class) in code.classes.iter() {
            let next = class.parent.map_or(&mut next_root, |parent| &mut next_inside[parent]);
            subtrees[id].first = *next;
            *next += subtrees[id].len;
            next_inside[id] = subtrees[id].first + 1;
        }
        subtrees
    }
}

/// Where an instance records that an [unwritten](crate::bytecode::Unwritten) variable has been set.
#[derive(Clone, Copy)]
pub struct SetFlag {
    /// The slot of the instance that holds the flag.
    pub slot: usize,
    pub mask: u64,
}

#[derive(Clone, Copy)]
struct FieldLayout {
    first: u32,
    stride: u32,
}

#[derive(Clone, Default)]
pub struct ClassLayout {
    /// The number of slots, the handle and inherited fields included.
    pub width: usize,
    pub stride: usize,
    pub is_actor: bool,
    /// Whether it is an actor or a component: one that begins, ticks, and lives until it is destroyed.
    pub has_lifecycle: bool,
    /// Its `Tick`, if it has a lifecycle and that event.
    pub tick: Option<FunctionId>,
    pub tick_settings: TickSettings,
    /// All its fields, with those of its ancestors first.
    pub fields: Vec<FieldId>,
    /// Which slots own a string or container.
    pub owned: Vec<u32>,
    /// Which slots are waits.
    pub waits: Vec<u32>,
    /// Each slot of a variable, with its type.
    pub variables: Vec<(u32, TypeId)>,
    /// The oldest ancestor that has a field. Classes with the same one share fields, and so must share a stride.
    family: Option<ClassId>,
    interfaces: Vec<ClassId>,
    methods: MethodTable,
}

/// A class's function for each method. Ids are mostly consecutive, so each is its own hash and seldom needs a second probe.
#[derive(Clone)]
struct MethodTable(Vec<MethodEntry>);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MethodEntry {
    /// The method's [value](MethodId::value), or 0 in an empty entry.
    pub method: u32,
    pub function: FunctionId,
}

impl MethodTable {
    /// If two entries have the same method, the later one wins.
    fn new(entries: Vec<MethodEntry>) -> Self {
        let gap = MethodEntry { method: 0, function: FunctionId(0) };
        let mut table = Self(vec![gap; (entries.len() * 2).next_power_of_two()]);
        for entry in entries {
            let position = table.position(entry.method.into());
            table.0[position] = entry;
        }
        table
    }

    /// The position of the method, or of the empty entry where it would be. Native code probes in the same way.
    #[inline(always)]
    fn position(&self, method: u64) -> usize {
        let mask = self.0.len() - 1;
        let mut position = method as usize & mask;
        let mut stride = 0;
        while ![0, method].contains(&self.0[position].method.into()) {
            stride += 1;
            position = (position + stride) & mask;
        }
        position
    }
}

impl Default for MethodTable {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl Layout {
    /// Lays out every class in rows.
    pub fn of(code: &Code) -> Self {
        let mut declared: Table<ClassId, Vec<FieldId>> = code.classes.ids().map(|_| Vec::new()).collect();
        for (id, field) in code.fields.iter() {
            declared[field.class].push(id);
        }
        let mut fields: Table<FieldId, FieldLayout> =
            vec![FieldLayout { first: 0, stride: 1 }; code.fields.len()].into();
        let mut classes: Table<ClassId, ClassLayout> = Table::default();
        for (id, class) in code.classes.iter() {
            let root = || ClassLayout { width: 1, stride: 1, ..ClassLayout::default() };
            let mut layout = class.parent.map_or_else(root, |parent| classes[parent].clone());
            layout.is_actor |= id == ClassId::ACTOR;
            layout.has_lifecycle |= id == ClassId::ACTOR || id == ClassId::COMPONENT;
            layout.interfaces.extend(&class.interfaces);
            let own =
                class.methods.iter().map(|&(method, function)| MethodEntry { method: method.value() as u32, function });
            let inherited = layout.methods.0.iter().copied().filter(|entry| entry.method != 0);
            layout.methods = MethodTable::new(inherited.chain(own).collect());
            layout.tick_settings = class.tick.applied_to(layout.tick_settings);
            layout.tick = layout.function(MethodId::TICK).filter(|_| layout.has_lifecycle);
            for &field in &declared[id] {
                fields[field].first = layout.width as u32;
                layout.family.get_or_insert(id);
                layout.add(code, field);
            }
            classes.push(layout);
        }
        let mut set_flags: Table<FieldId, Option<SetFlag>> = vec![None; code.fields.len()].into();
        for unwritten in &code.unwritten {
            let slot = fields[unwritten.flags].first as usize;
            set_flags[unwritten.variable] = Some(SetFlag { slot, mask: 1 << unwritten.bit });
        }
        let mut first_bodies: Table<MethodId, _> = vec![None; code.methods.len()].into();
        for (id, class) in code.classes.iter() {
            for &(method, _) in &class.methods {
                first_bodies[method] = first_bodies[method].or(classes[id].function(method).map(|body| (id, body)));
            }
        }
        let has_tick_settings = classes.items().iter().any(|class| class.tick_settings != TickSettings::default());
        Self { classes, has_tick_settings, fields, set_flags, subtrees: Subtree::of_all(code), first_bodies }
    }

    /// The function that a delegate calls on an instance of the class. Most delegates name an event of just one class. Trying
    /// that class first lets the processor start the call while it is still loading the instance.
    #[inline(always)]
    pub fn function_of_delegate(&self, class: ClassId, method: MethodId) -> Option<FunctionId> {
        match *self.first_bodies.get(method)? {
            Some((first, function)) if first == class => Some(function),
            _ => self.classes.get(class)?.function(method),
        }
    }

    /// For each class, the most slots of any that shares a field with it.
    pub fn widest_in_family(&self) -> Table<ClassId, usize> {
        let mut widest: Table<ClassId, usize> = vec![0; self.classes.len()].into();
        for (id, class) in self.classes.iter() {
            let family = class.family.unwrap_or(id);
            widest[family] = widest[family].max(class.width);
        }
        self.classes.iter().map(|(id, class)| widest[class.family.unwrap_or(id)]).collect()
    }

    /// Puts these classes in columns, with all that share a field with them.
    pub fn use_columns(&mut self, code: &Code, classes: impl Iterator<Item = ClassId>) {
        let mut chosen = vec![false; self.classes.len()];
        for class in classes {
            chosen[self.classes[class].family.unwrap_or(class).index()] = true;
        }
        for id in self.classes.ids() {
            if chosen[self.classes[id].family.unwrap_or(id).index()] {
                self.classes[id].stride = COLUMN;
            }
        }
        for (id, field) in code.fields.iter() {
            self.fields[id].stride = self.classes[field.class].stride as u32;
        }
    }

    /// The number of a variable's slot within an instance.
    #[inline]
    pub fn slot(&self, var: Var) -> u32 {
        self.fields[var.field].first + var.offset
    }

    pub fn first_slot(&self, field: FieldId) -> usize {
        self.fields[field].first as usize
    }

    /// The flag that records that a variable has been set. Only a variable that no graph writes has one.
    #[inline]
    pub fn set_flag(&self, field: FieldId) -> Option<SetFlag> {
        self.set_flags[field]
    }

    #[inline]
    pub fn stride(&self, field: FieldId) -> usize {
        self.fields[field].stride as usize
    }

    /// How many slots past an instance's pointer a variable lies.
    #[inline]
    pub fn offset(&self, var: Var) -> usize {
        self.slot(var) as usize * self.stride(var.field)
    }

    /// Whether `class` is `base` or descends from it.
    #[inline(always)]
    pub fn descends(&self, class: ClassId, base: ClassId) -> bool {
        // With no panic in it, this costs a handler no stack frame.
        let is_inside = |(class, base): (&Subtree, &Subtree)| class.first.wrapping_sub(base.first) < base.len;
        class == base || self.subtrees.get(class).zip(self.subtrees.get(base)).is_some_and(is_inside)
    }

    /// Whether `class` is `base`, descends from it or implements it.
    #[inline]
    pub fn is_a(&self, class: ClassId, base: ClassId) -> bool {
        self.descends(class, base) || self.classes[class].interfaces.contains(&base)
    }
}

impl ClassLayout {
    #[inline(always)]
    pub fn function(&self, method: MethodId) -> Option<FunctionId> {
        let entry = self.methods.0[self.methods.position(method.value())];
        (entry.method != 0).then_some(entry.function)
    }

    /// Whether it is an actor with a `Tick`.
    #[inline]
    pub fn ticks(&self) -> bool {
        self.tick.is_some()
    }

    /// The hash table of its methods, whose length is a power of two.
    #[cfg(feature = "jit")]
    pub fn method_entries(&self) -> &[MethodEntry] {
        &self.methods.0
    }

    fn add(&mut self, code: &Code, field: FieldId) {
        self.fields.push(field);
        let field = &code.fields[field];
        for (&leaf, &kind) in code.types.leaves(field.ty).iter().zip(code.types.kinds(field.ty)) {
            let slot = self.width as u32;
            self.width += 1;
            if kind != Kind::Plain {
                self.owned.push(slot);
            }
            match field.role {
                Role::Variable => self.variables.push((slot, leaf)),
                Role::Wait => self.waits.push(slot),
                Role::Dispatcher | Role::Frame | Role::Scratch | Role::SetFlags => {}
            }
        }
    }
}
