//! Writes random wire expressions of a given type.

use fastrand::Rng;

use super::dice::Dice;
use super::scope::{Access, Item, Routine, Scope};
use super::types::Ty::{self, *};
use super::types::{self, ARRAYS, MAPS, PLAIN};

pub struct Expressions<'a> {
    pub rng: Rng,
    pub scope: Scope<'a>,
}

/// The forms of an expression of a type: those that lanes can run, and the rest. In a form, `$` and a letter stand for
/// an expression: see [`Expressions::hole`]. None gives a string or container that can grow without bound.
#[rustfmt::skip]
fn forms(ty: Ty) -> (&'static [&'static str], &'static [&'static str]) {
    match ty {
        Bool => (&[
            "($i $< $i)", "($i $< $i)", "($f $< $f)", "($l $< $l)", "($i $< $f)", "($b && $b)", "($b || $b)", "(!$b)",
            "Xor($b, $b)", "($b == $b)", "($m == $m)", "($m != $m)", "IsValid($u)", "InRange($i, $i, $i)",
            "NearlyEqual($f, $f, 0.5)", "($i % 2 == 0)", "(Id % 3 == 1)", "IsValidIndex($A, $i)", "IsEmpty($A)",
        ], &[
            "($s $< $s)", "($n == $s)", "($u == $u)", "($v != $v)", "($p == $p)", "($a == $a)", "Contains($a, $i)",
            "Contains($M, $k)", "Contains($S, $k)", "StartsWith($s, $s)", "RandomBool()",
        ]),
        Int => (&[
            "($i + $i)", "($i + $i)", "($i - $i)", "($i * $i)", "($i / $d)", "($i % $d)", "(-($i))", "Abs($i)",
            "Sign($i)", "Min($i, $i)", "Max($i, $i)", "Clamp($i, $i, $i)", "BitAnd($i, $i)", "BitOr($i, $i)",
            "BitXor($i, $i)", "BitNot($i)", "ShiftLeft($i, $i)", "ShiftRight($i, $i)", "Truncate($f)", "Floor($f)",
            "Ceil($f)", "Round($f)", "ToInt($l)", "ToInt($b)", "ToInt($m)", "GetFrameCount()", "(Id + $i)",
            "Length($A)", "LastIndex($A)",
        ], &[
            "Len($s)", "ToInt($s)", "ArrayFind($a, $i)", "ArrayGet($a, $x)", "MapFind($M, $k)", "Length($M)",
            "RandomInteger(9)",
        ]),
        Int64 => (&[
            "($l + $l)", "($l - $i)", "($l * $l)", "($l / $d)", "($l % $d)", "($l / $D)", "($l % $D)", "(-($l))",
            "Abs($l)", "Min($l, $l)", "Max($i, $l)", "BitXor($l, $l)", "BitAnd($l, $l)", "BitNot($l)",
            "ShiftLeft($l, $i)", "ShiftRight($l, $i)", "ToInt64($i)", "ToInt64($f)", "Sign($l)",
        ], &[]),
        Float => (&[
            "($f + $f)", "($f - $f)", "($f * $f)", "($f + $f * $f)", "($i * $f)", "($f + $l)", "($f / $e)", "($f % $e)",
            "(-($f))", "Abs($f)", "Sign($f)", "Min($f, $f)", "Max($f, $f)", "Clamp($f, $f, $f)", "Sqrt(Abs($f))",
            "Square($f)", "Fraction($f)", "Sin($f)", "Atan2($f, $f)", "Power($f, $f)", "Lerp($f, $f, $f)",
            "ToFloat($i)", "GetGameTime()", "GetDeltaSeconds()", "VectorLength($v)", "Dot($v, $v)", "Distance($v, $v)",
            "InterpTo($f, $f, 0.1, $f)",
        ], &["Sqrt($f)", "ToFloat($s)", "RandomFloat()", "MapRangeClamped($f, $f, $f, $f, $f)"]),
        Vector => (&["($v + $v)", "($v - $v)", "($v * $f)", "($v * $v)", "($v / $e)", "Cross($v, $v)", "Normalize($v)"],
            &["($v / $v)"]),
        Text => (&[], &[
            "Left($s + $s, 12)", "Right($s + $i + $s, 12)", "Left('' + $*, 20)", "ToUpper($s)", "Trim($s)",
            "ToString($i)", "GetSubstring($s, $x, 3)", "GetDisplayName($u)",
        ]),
        _ => (&[], &[]),
    }
}

impl Expressions<'_> {
    pub fn any_type(&mut self) -> Ty {
        if self.scope.in_lanes || self.rng.one_in(3) {
            self.rng.pick(&PLAIN)
        } else {
            self.rng.pick(&types::all().collect::<Vec<_>>())
        }
    }

    pub fn of(&mut self, ty: Ty) -> String {
        let depth = self.rng.u32(..4);
        self.nested(ty, depth)
    }

    /// Fills the holes of a form.
    pub fn fill(&mut self, form: &str) -> String {
        self.filled(form, 1)
    }

    /// A place to read.
    pub fn stored(&mut self, ty: Ty) -> String {
        self.place(ty, false, 2)
    }

    /// Something that can be written to.
    pub fn target(&mut self, ty: Ty) -> String {
        self.place(ty, true, 2)
    }

    /// What to wire to each input of a routine. References often alias one another.
    pub fn arguments(&mut self, routine: &Routine, depth: u32) -> Vec<String> {
        let mut arguments: Vec<String> = Vec::new();
        for &(ty, by_ref) in &routine.inputs {
            let is_reference = by_ref || matches!(ty, Array(_));
            let twin = routine.inputs.iter().position(|&input| input == (ty, by_ref)).and_then(|at| arguments.get(at));
            arguments.push(match twin {
                Some(twin) if is_reference && self.rng.bool() => twin.clone(),
                _ if is_reference => self.target(ty),
                _ => self.nested(ty, depth),
            });
        }
        arguments
    }

    fn nested(&mut self, ty: Ty, depth: u32) -> String {
        if depth == 0 || self.rng.one_in(6) {
            let is_constant = self.rng.one_in(4) && (ty.is_plain() || matches!(ty, Text | Name));
            return if is_constant { ty.constant(&mut self.rng) } else { self.place(ty, false, 2) };
        }
        let depth = depth - 1;
        if self.rng.one_in(4)
            && let Some(call) = self.call(ty, depth)
        {
            return call;
        }
        let (plain, others) = forms(ty);
        let forms = [plain, if self.scope.in_lanes { &[] } else { others }].concat();
        match ty {
            _ if self.rng.one_in(10) => {
                format!("({} ? {} : {})", self.nested(Bool, depth), self.nested(ty, depth), self.nested(ty, depth))
            }
            _ if !forms.is_empty() && (ty != Vector || self.rng.bool()) => {
                let form = self.rng.pick(&forms);
                self.filled(form, depth)
            }
            Mood | Name | Unit => self.nested(ty, 0),
            _ => ty.assemble(self.rng.usize(1..4), |part| self.nested(part, depth)),
        }
    }

    fn call(&mut self, ty: Ty, depth: u32) -> Option<String> {
        let fitting: Vec<_> = self.scope.callable().filter(|it| it.is_pure && it.output == Some(ty)).collect();
        let routine = self.rng.choice(fitting).filter(|routine| self.scope.afford(routine))?;
        Some(format!("{}({})", routine.name, self.arguments(routine, depth).join(", ")))
    }

    fn filled(&mut self, form: &str, depth: u32) -> String {
        let mut pieces = form.split('$');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |text, piece| text + &self.hole(&piece[..1], depth) + &piece[1..])
    }

    fn hole(&mut self, letter: &str, depth: u32) -> String {
        let is_risky = self.rng.one_in(if self.scope.in_lanes { 25 } else { 5 });
        let form = match letter {
            // An operator that compares.
            "<" => self.rng.pick(&["<", "<=", ">", ">=", "==", "!="]),
            // Divisors.
            "d" if is_risky => self.rng.pick(&["$i", "(Id - 14)", "(Id % 29)", "(GetFrameCount() * 7 - Id)", "0"]),
            "d" => self.rng.pick(&[
                "1",
                "-1",
                "2",
                "3",
                "7",
                "8",
                "-4",
                "-7",
                "1000",
                "2147483647",
                "-2147483648",
                "BitOr($i, 1)",
            ]),
            "D" if is_risky => "$l",
            "D" => self.rng.pick(&["4294967296", "-5000000011", "9223372036854775807", "BitOr($l, ToInt64(1))"]),
            "e" if is_risky => self.rng.pick(&["$f", "(Id - 17.0)", "0.0"]),
            "e" => self.rng.pick(&["2.0", "3.0", "-0.25", "0.1", "7", "(Abs($f) + 1)"]),
            // An index, and a key.
            "x" if is_risky => self.rng.pick(&["$i", "-1", "3", "(Id / 40)", "($i % 5)"]),
            "x" => self.rng.pick(&["0", "1", "2", "Abs($i % 3)", "(Id % 3)"]),
            "k" => self.rng.pick(&["$x", "$x", "($i % 9)", "($i % 5 * 65536)"]),
            // Any array that is a place, and any value.
            "A" => {
                let ty = self.rng.pick(&ARRAYS);
                return self.place(ty, false, depth);
            }
            "*" => {
                let ty = self.any_type();
                return self.nested(ty, depth);
            }
            _ => return self.nested(type_of(letter), depth),
        };
        self.filled(form, depth.saturating_sub(1))
    }

    fn place(&mut self, ty: Ty, writes: bool, depth: u32) -> String {
        let in_lanes = self.scope.in_lanes;
        let reaches_far = depth > 0 && !(in_lanes && writes);
        let place = match self.rng.u32(..12) {
            0 | 1 if depth > 0 => self.field(ty, writes, depth - 1),
            2 | 3 if reaches_far => self.element(ty, writes, depth - 1),
            4 if reaches_far => self.foreign_variable(ty, writes, depth - 1),
            _ => None,
        };
        place.unwrap_or_else(|| {
            let is_allowed = |item: &&Item| match item.access {
                Access::Read => !writes,
                Access::Settled => !(writes && in_lanes),
                Access::Write => true,
            };
            let items: Vec<_> = self.scope.items.iter().filter(|item| item.ty == ty).filter(is_allowed).collect();
            // The latest are favoured, so that what is stored is soon read.
            let first = if self.rng.one_in(3) { items.len().saturating_sub(2) } else { 0 };
            self.rng.pick(&items[first..]).name.clone()
        })
    }

    fn field(&mut self, ty: Ty, writes: bool, depth: u32) -> Option<String> {
        let structs: &[Ty] = if self.scope.in_lanes && writes { &[Vector, Pair] } else { &[Vector, Pair, Pack] };
        let fields = structs.iter().flat_map(|&whole| whole.fields().iter().map(move |field| (whole, field)));
        let (whole, (name, _)) = self.rng.choice(fields.filter(|(_, field)| field.1 == ty).collect::<Vec<_>>())?;
        let depth = if self.scope.in_lanes && whole == Pack { 0 } else { depth };
        Some(format!("{}.{name}", self.place(whole, writes, depth)))
    }

    fn element(&mut self, ty: Ty, writes: bool, depth: u32) -> Option<String> {
        let in_lanes = self.scope.in_lanes;
        let holds = |container: &Ty| match *container {
            Array(&item) => item == ty && (!in_lanes || ty.is_plain() || ty == Unit),
            Map(_, &value) => value == ty && !in_lanes,
            _ => false,
        };
        let container = self.rng.choice(ARRAYS.into_iter().chain(MAPS).filter(holds).collect::<Vec<_>>())?;
        let index = match container {
            Map(Text, _) => "$s",
            Map(..) => "$k",
            _ => "$x",
        };
        Some(format!("{}[{}]", self.place(container, writes, depth), self.filled(index, depth)))
    }

    fn foreign_variable(&mut self, ty: Ty, writes: bool, depth: u32) -> Option<String> {
        let must_be_settled = self.scope.in_lanes && !self.rng.one_in(12);
        let suits = |variable: &&Item| match variable.access {
            Access::Read => !writes,
            Access::Settled => true,
            Access::Write => !must_be_settled,
        };
        let variables = self.scope.variables.iter().filter(|variable| variable.ty == ty).filter(suits);
        let variable = self.rng.choice(variables.collect::<Vec<_>>())?;
        let holder = if self.scope.in_lanes {
            self.rng.pick(&["Leader", "Before", "After", "After.After"]).into()
        } else {
            self.place(Unit, false, depth)
        };
        Some(format!("{holder}.{}", variable.name))
    }
}

fn type_of(letter: &str) -> Ty {
    match letter {
        "b" => Bool,
        "i" => Int,
        "l" => Int64,
        "f" => Float,
        "s" => Text,
        "n" => Name,
        "v" => Vector,
        "m" => Mood,
        "p" => Pack,
        "u" => Unit,
        "a" => Array(&Int),
        "M" => Map(&Int, &Int),
        "S" => Set(&Int),
        _ => panic!("`${letter}` stands for nothing"),
    }
}
