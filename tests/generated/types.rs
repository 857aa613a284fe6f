//! The types that generated graphs use, and their constants.

use std::fmt;

use fastrand::Rng;

use super::dice::Dice;
use Ty::*;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Ty {
    Bool,
    Int,
    Int64,
    Float,
    Text,
    Name,
    Vector,
    Mood,
    Pair,
    Pack,
    Unit,
    Array(&'static Ty),
    Set(&'static Ty),
    Map(&'static Ty, &'static Ty),
}

/// The types that lanes can hold, each as often as it should be picked.
pub const PLAIN: [Ty; 12] = [Int, Int, Int, Int, Float, Float, Float, Bool, Int64, Vector, Mood, Pair];

pub const ARRAYS: [Ty; 8] = [
    Array(&Int),
    Array(&Float),
    Array(&Bool),
    Array(&Text),
    Array(&Pair),
    Array(&Pack),
    Array(&Unit),
    Array(&Array(&Int)),
];

pub const MAPS: [Ty; 4] = [Map(&Int, &Int), Map(&Int, &Pack), Map(&Text, &Float), Map(&Int, &Array(&Int))];

pub const SETS: [Ty; 2] = [Set(&Int), Set(&Text)];

/// Every type at least once.
pub fn all() -> impl Iterator<Item = Ty> {
    PLAIN.into_iter().chain([Text, Text, Name, Pack, Unit, Array(&Int)]).chain(ARRAYS).chain(MAPS).chain(SETS)
}

/// The fields of a file that declare the enum and the structs.
pub const DECLARATIONS: &str = r#"enums: {"Mood": ["Calm", "Angry", "Tired"]},
structs: {
    "Pair": ["Count: Int", "Weight: Float = 1.5"],
    "Pack": ["Count: Int = 3", "Label: String = 'pack'", "Items: Array<Int>", "Inner: Pair"],
},"#;

pub const MOODS: [&str; 3] = ["Calm", "Angry", "Tired"];

pub const WORDS: [&str; 6] = ["", "a", "A", "oak", "12.5x", "é b"];

impl Ty {
    pub fn is_plain(self) -> bool {
        PLAIN.contains(&self)
    }

    pub fn fields(self) -> &'static [(&'static str, Ty)] {
        match self {
            Vector => &[("X", Float), ("Y", Float), ("Z", Float)],
            Pair => &[("Count", Int), ("Weight", Float)],
            Pack => &[("Count", Int), ("Label", Text), ("Items", Array(&Int)), ("Inner", Pair)],
            _ => &[],
        }
    }

    /// A struct or container made of what `part` gives for each type inside it.
    pub fn assemble(self, items: usize, mut part: impl FnMut(Ty) -> String) -> String {
        let mut list = |types: Vec<Ty>| types.into_iter().map(&mut part).collect::<Vec<_>>().join(", ");
        match self {
            Array(&item) => format!("[{}]", list(vec![item; items])),
            Set(&item) => format!("MakeSet({})", list(vec![item; items])),
            Map(&key, &value) => format!("MakeMap({})", list([key, value].repeat(items))),
            _ => format!("{self}({})", list(self.fields().iter().map(|&(_, ty)| ty).collect())),
        }
    }

    /// An array has at least three items.
    pub fn constant(self, rng: &mut Rng) -> String {
        match self {
            Bool => rng.bool().to_string(),
            Int if rng.one_in(8) => rng.pick(&[i32::MIN, i32::MAX, 65536, -1000, 255, 1 << 30, 1_000_003]).to_string(),
            Int => rng.i32(-2..9).to_string(),
            Int64 if rng.bool() => rng.pick(&[i64::MIN, i64::MAX, 1 << 32, -5_000_000_011]).to_string(),
            Int64 => format!("ToInt64({})", Int.constant(rng)),
            Float if rng.one_in(16) => rng.pick(&["1e300", "-0.0", "1e-9", "3e9", "Log(0.0)", "Log(-1.0)"]).into(),
            Float => rng.pick(&["0.0", "1.0", "-1.0", "2.0", "0.5", "0.1", "-2.5", "3.0", "7.25"]).into(),
            Text | Name => format!("'{}'", rng.pick(&WORDS)),
            Mood => format!("Mood.{}", rng.pick(&MOODS)),
            Unit => "None".into(),
            _ => self.assemble(rng.usize(3..5), |ty| ty.constant(rng)),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Text => f.write_str("String"),
            Array(item) => write!(f, "Array<{item}>"),
            Set(item) => write!(f, "Set<{item}>"),
            Map(key, value) => write!(f, "Map<{key}, {value}>"),
            _ => write!(f, "{self:?}"),
        }
    }
}
