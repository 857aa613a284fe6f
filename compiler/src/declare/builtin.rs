//! The nodes that are built into the compiler: those that steer a chain, name a place or take any number of pins.

/// What a built-in node does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Flow(Flow),
    Value(Computation),
}

/// The impure built-in nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Branch,
    Sequence,
    Switch,
    MultiGate,
    Assign,
    /// `Increment` or `Decrement`.
    Adjust(Arithmetic),
    Delay(DelayKind),
    DestroyActor,
    SetTickEnabled,
    /// Takes an actor that a level has placed through one more stage. Only the standard graphs have these nodes.
    Spawning(SpawnStage),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpawnStage {
    Construct,
    Begin,
    Finish,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DelayKind {
    Plain,
    /// Entering it while it waits starts it anew.
    Retriggerable,
    /// It has no duration, and never resumes in the frame that started it.
    UntilNextFrame,
    /// No pause or dilation affects it.
    RealTime,
}

/// The pure built-in nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Computation {
    Arithmetic(Arithmetic),
    Negate,
    Compare(Comparison),
    Equal {
        negated: bool,
    },
    And,
    Or,
    Xor,
    Not,
    Select,
    Concat,
    Format,
    /// A `Text` from constant sources.
    Text(TextKind),
    /// A container of its inputs, which are numbered and come in groups with these names.
    Build(&'static [&'static str]),
    ArrayGet,
    Length,
    IsEmpty,
    LastIndex,
    IsValidIndex,
    IsValid,
    Enum(EnumOperation),
}

/// The built-in nodes that need to know an enum's variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EnumOperation {
    /// The variant at a position. Its node is named after the enum.
    At,
    Count,
    Label,
    Next,
    Bitmask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    /// It has no pins for arguments.
    Plain,
    Formatted,
    Plural,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

pub struct BuiltinNode {
    pub name: &'static str,
    pub category: &'static str,
    pub builtin: Builtin,
    /// The overloads. Each is `inputs -> outputs`, with the pins declared as a macro's are and separated by `;`. A form that
    /// names a family of types, such as `Num` or `Vec`, is repeated for each of them.
    pub forms: &'static [&'static str],
    pub help: &'static str,
}

const NUMBERS: &str = "A: Num; B: Num -> ReturnValue: Num";
const VECTORS: &str = "A: Vec; B: Vec -> ReturnValue: Vec";
const SCALED: &str = "A: Vec; B: Float -> ReturnValue: Vec";
const STRINGS: &str = "A: String; B: String -> ReturnValue: String";
const GRIDS: &str = "A: Grid; B: Grid -> ReturnValue: Grid";
const GRID_AND_INT: &str = "A: Grid; B: Int -> ReturnValue: Grid";
const SHIFTED: &str = "A: Ticks; B: Timespan -> ReturnValue: Ticks";
const STRETCHED: &str = "A: Timespan; B: Float -> ReturnValue: Timespan";
const ORDERED: &[&str] = &[
    "A: Num; B: Num -> ReturnValue: Bool",
    "A: String; B: String -> ReturnValue: Bool",
    "A: Ticks; B: Ticks -> ReturnValue: Bool",
    "A: Enum; B: Enum -> ReturnValue: Bool",
];
const ALIKE: &[&str] = &["A: Wildcard; B: Wildcard -> ReturnValue: Bool"];
const BOOLS: &[&str] = &["A: Bool; B: Bool -> ReturnValue: Bool"];
const ADJUST: &[&str] = &["In: Exec; ref Value: Num; Amount: Num = 1 -> Then: Exec; Result: Num"];
const DELAY: &[&str] = &["In: Exec; Duration: Float = 0.2 -> Completed: Exec"];

macro_rules! builtins {
    ($($category:literal { $($name:ident = $builtin:expr, $forms:expr, $help:literal;)* })*) => {
        &[$($(BuiltinNode {
            name: stringify!($name),
            category: $category,
            builtin: $builtin,
            forms: $forms,
            help: $help,
        },)*)*]
    };
}

pub const BUILTINS: &[BuiltinNode] = {
    use self::Builtin::{Flow, Value};
    use self::{Arithmetic::*, Comparison::*, Computation::*, Flow::*};
    builtins! {
        "Flow" {
            Branch = Flow(Branch), &["In: Exec; Condition: Bool = true -> True: Exec; False: Exec"],
                "Goes on at True or at False.";
            Sequence = Flow(Sequence), &["In: Exec -> Then0: Exec; Then1: Exec"],
                "Runs the chain of each output, Then0, Then1 and so on, in the order of their numbers.";
            Switch = Flow(Switch), &["In: Exec; Selection: Wildcard -> Default: Exec"],
                "Goes on at the output that is named like Selection, a whole number, text, an enum or a tag, or else at Default.";
            MultiGate = Flow(MultiGate),
                &["In: Exec; Reset: Exec; IsRandom: Bool; Loop: Bool; StartIndex: Int = -1 -> Out0: Exec; Out1: Exec"],
                "Sends each pulse to an output, Out0, Out1 and so on, that has not had one yet.";
            Assign = Flow(Assign), &["In: Exec; ref Target: Wildcard; Value: Wildcard -> Then: Exec"],
                "Writes Value to the place that Target is wired to.";
            Increment = Flow(Adjust(Add)), ADJUST, "Adds Amount to a number in place; Result stores the new value.";
            Decrement = Flow(Adjust(Subtract)), ADJUST,
                "Takes Amount from a number in place; Result stores the new value.";
        }
        "Latent" {
            Delay = Flow(Delay(DelayKind::Plain)), DELAY,
                "Goes on after Duration seconds. Entering it while it waits does nothing.";
            RetriggerableDelay = Flow(Delay(DelayKind::Retriggerable)), DELAY,
                "Goes on after Duration seconds. Entering it while it waits starts it anew.";
            CancellableDelay = Flow(Delay(DelayKind::Plain)),
                &["In: Exec; Cancel: Exec; Duration: Float = 0.2 -> Completed: Exec"],
                "A Delay whose wait is dropped when Cancel is entered.";
            RealTimeDelay = Flow(Delay(DelayKind::RealTime)),
                &["In: Exec; Cancel: Exec; Duration: Float = 0.2 -> Completed: Exec"],
                "A CancellableDelay in real time, which goes on through a pause and is not dilated.";
            DelayUntilNextFrame = Flow(Delay(DelayKind::UntilNextFrame)), &["In: Exec -> Completed: Exec"],
                "Goes on in the next frame, also when a Tick enters it.";
        }
        "World" {
            IsValid = Value(IsValid), &["Object: Object -> ReturnValue: Bool"],
                "Whether Object is alive, and not None.";
            DestroyActor = Flow(DestroyActor), &["In: Exec; Target: Actor -> Then: Exec"],
                "Runs an actor's EndPlay, cancels its waits and timers, and makes every handle to it equal None.";
            SetTickEnabled = Flow(SetTickEnabled), &["In: Exec; Enabled: Bool; Target: Actor -> Then: Exec"],
                "Turns an actor's Tick on or off.";
        }
        "Operators" {
            Add = Value(Arithmetic(Add)), &[NUMBERS, VECTORS, STRINGS, GRIDS, GRID_AND_INT, SHIFTED],
                "A + B. Beside a String, any value becomes text.";
            Subtract = Value(Arithmetic(Subtract)), &[
                NUMBERS, VECTORS, GRIDS, GRID_AND_INT, SHIFTED, "A: DateTime; B: DateTime -> ReturnValue: Timespan",
            ], "A - B.";
            Multiply = Value(Arithmetic(Multiply)), &[
                NUMBERS, VECTORS, SCALED, "A: Float; B: Vec -> ReturnValue: Vec",
                GRIDS, GRID_AND_INT, "A: Int; B: Grid -> ReturnValue: Grid",
                STRETCHED, "A: Float; B: Timespan -> ReturnValue: Timespan",
            ], "A * B. Vectors multiply by component, or scale by a number.";
            Divide = Value(Arithmetic(Divide)), &[NUMBERS, VECTORS, SCALED, GRIDS, GRID_AND_INT, STRETCHED],
                "A / B. Integers truncate, and dividing by zero gives 0 and a warning.";
            Modulo = Value(Arithmetic(Modulo)),
                &[NUMBERS, GRIDS, GRID_AND_INT, "A: Timespan; B: Timespan -> ReturnValue: Timespan"],
                "A % B, with the sign of A. Dividing by zero gives 0 and a warning.";
            Negate = Value(Negate), &[
                "A: Signed -> ReturnValue: Signed", "A: Vec -> ReturnValue: Vec", "A: Grid -> ReturnValue: Grid",
                "A: Timespan -> ReturnValue: Timespan",
            ], "-A.";
            Less = Value(Compare(Less)), ORDERED, "A < B. Strings compare by code point, and an enum's variants by position.";
            LessEqual = Value(Compare(LessEqual)), ORDERED, "A <= B.";
            Greater = Value(Compare(Greater)), ORDERED, "A > B.";
            GreaterEqual = Value(Compare(GreaterEqual)), ORDERED, "A >= B.";
            Equal = Value(Equal { negated: false }), ALIKE,
                "A == B, exactly. Structs and containers compare by content.";
            NotEqual = Value(Equal { negated: true }), ALIKE, "A != B.";
            And = Value(And), BOOLS, "A && B. Both are always evaluated.";
            Or = Value(Or), BOOLS, "A || B. Both are always evaluated.";
            Xor = Value(Xor), BOOLS, "Whether exactly one of A and B is true.";
            Not = Value(Not), &["A: Bool -> ReturnValue: Bool"], "!A.";
            Select = Value(Select), &["Condition: Bool; IfTrue: Wildcard; IfFalse: Wildcard -> ReturnValue: Wildcard"],
                "Condition ? IfTrue : IfFalse. Both are always evaluated.";
        }
        "Enums and flags" {
            EnumLabel = Value(Enum(EnumOperation::Label)), &["A: Enum -> ReturnValue: String"],
                "The label of a variant, or its name if it has none.";
            EnumCount = Value(Enum(EnumOperation::Count)), &["A: Enum -> ReturnValue: Int"],
                "How many variants the enum of A has.";
            EnumNext = Value(Enum(EnumOperation::Next)), &["A: Enum; Steps: Int = 1 -> ReturnValue: Enum"],
                "The variant that is Steps after A, going round from the last to the first. Steps may be negative.";
            MakeBitmask = Value(Enum(EnumOperation::Bitmask)), &["Flag0: Flags; Flag1: Flags -> ReturnValue: Int"],
                "An Int with the bits of the variants Flag0, Flag1 and so on, each at its variant's position.";
        }
        "Strings" {
            ToString = Value(Concat), &["A: String -> ReturnValue: String"], "Any value as text.";
            Append = Value(Concat), &[STRINGS], "A followed by B.";
            Len = Value(Length), &["S: String -> ReturnValue: Int"], "How many characters S has.";
            Format = Value(Format), &["Format: String -> ReturnValue: String"],
                "The constant text Format, with each {Name} in it replaced by the input of that name.";
        }
        "Text" {
            Text = Value(Text(TextKind::Plain)), &["Source: String; Context: String -> ReturnValue: Text"],
                "The constant Source as a text to translate. A constant Context tells translators which meaning it has.";
            FormatText = Value(Text(TextKind::Formatted)), &["Format: String; Context: String -> ReturnValue: Text"],
                "The constant Format as a text to translate, in which each {Name} shows the input of that name.";
            PluralText = Value(Text(TextKind::Plural)),
                &["Singular: String; Plural: String; Count: Int64; Context: String -> ReturnValue: Text"],
                "Like FormatText, in the form that the language has for Count, which {Count} shows.";
        }
        "Containers" {
            MakeArray = Value(Build(&["Item"])), &["Item0: Wildcard; Item1: Wildcard -> ReturnValue: Array<Wildcard>"],
                "A new array of Item0, Item1 and so on.";
            MakeSet = Value(Build(&["Item"])), &["Item0: Wildcard; Item1: Wildcard -> ReturnValue: Set<Wildcard>"],
                "A new set of Item0, Item1 and so on.";
            MakeMap = Value(Build(&["Key", "Value"])),
                &["Key0: Wildcard; Value0: Other -> ReturnValue: Map<Wildcard, Other>"],
                "A new map from Key0 to Value0, from Key1 to Value1 and so on.";
            Length = Value(Length), &[
                "Target: Array<Wildcard> -> ReturnValue: Int",
                "Target: Set<Wildcard> -> ReturnValue: Int",
                "Target: Map<Wildcard, Other> -> ReturnValue: Int",
            ], "How many elements an array, set or map has.";
            IsEmpty = Value(IsEmpty), &[
                "Target: Array<Wildcard> -> ReturnValue: Bool",
                "Target: Set<Wildcard> -> ReturnValue: Bool",
                "Target: Map<Wildcard, Other> -> ReturnValue: Bool",
            ], "Whether an array, set or map has no elements.";
            ArrayGet = Value(ArrayGet), &["Array: Array<Wildcard>; Index: Int -> ReturnValue: Wildcard"],
                "A copy of an element. A bad index warns and gives the default.";
            LastIndex = Value(LastIndex), &["Array: Array<Wildcard> -> ReturnValue: Int"], "The length less one.";
            IsValidIndex = Value(IsValidIndex), &["Array: Array<Wildcard>; Index: Int -> ReturnValue: Bool"],
                "Whether the array has an element at Index.";
        }
    }
};

/// Splits the text of a `Format` node into pieces. Each piece but the last comes with the name of the pin that follows it.
/// Braces around anything but a name are plain text.
pub fn format_pieces(format: &str) -> Vec<(&str, Option<&str>)> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut open = None;
    for (at, brace) in format.match_indices(['{', '}']) {
        if brace == "{" {
            open = Some(at);
        } else if let Some(open) = open.take() {
            let name = &format[open + 1..at];
            if is_pin_name(name) {
                pieces.push((&format[start..open], Some(name)));
                start = at + 1;
            }
        }
    }
    pieces.push((&format[start..], None));
    pieces
}

fn is_pin_name(name: &str) -> bool {
    !name.is_empty()
        && name.trim() == name
        && name.chars().all(|each| each == ' ' || unicode_ident::is_xid_continue(each))
}
