//! Numbers, text, enums and containers.

use crate::import::prints;

/// Checks the first output of the node `it`.
#[track_caller]
pub fn gives(nodes: &str, text: &str) {
    prints(&format!("BeginPlay \n {nodes} \n > Print <it"), &[text]);
}

#[test]
fn bytes_wrap_at_256() {
    gives("it: Math Add_ByteByte | A:byte=200; B:byte=100 -> ReturnValue:byte", "44");
    gives("it: Math Subtract_ByteByte | A:byte=1; B:byte=2 -> ReturnValue:byte", "255");
    gives("it: Math Multiply_ByteByte | A:byte=16; B:byte=17 -> ReturnValue:byte", "16");
    gives("it: Math Conv_IntToByte | InInt:int=-1 -> ReturnValue:byte", "255");
}

#[test]
fn constants_keep_their_pins_types() {
    gives("it: Math Divide_FloatFloat | A:float=1; B:float=2 -> ReturnValue:float", "0.5");
    gives("it: Math Multiply_Int64Int64 | A:int64=2000000000; B:int64=4 -> ReturnValue:int64", "8000000000");
    gives(
        "one: Math Conv_IntToFloat | InInt:int=1 -> ReturnValue:float
         two: Math Conv_IntToFloat | InInt:int=2 -> ReturnValue:float
         it: Math Divide_FloatFloat | A:float<one; B:float<two -> ReturnValue:float",
        "0.5",
    );
}

#[test]
fn folded_operators_keep_their_grouping() {
    gives(
        "inner: Math Subtract_IntInt | A:int=5; B:int=-3 -> ReturnValue:int
         outer: Math Subtract_IntInt | A:int=10; B:int<inner -> ReturnValue:int
         it: Math Multiply_IntInt | A:int<outer; B:int=7 -> ReturnValue:int",
        "14",
    );
}

#[test]
fn numbers_that_became_text_are_joined_and_not_added() {
    gives(
        "one: String Conv_IntToString | InInt:int=1 -> ReturnValue:string
         two: String Conv_IntToString | InInt:int=2 -> ReturnValue:string
         it: String Concat_StrStr | A:string<one; B:string<two -> ReturnValue:string",
        "12",
    );
}

#[test]
fn a_long_chain_of_operators_stays_within_the_limit_on_nesting() {
    let mut nodes = "v0: Get Count:int\n".to_owned();
    for n in 0..300 {
        nodes += &format!("v{}: Math Subtract_IntInt | A:int={n}; B:int<v{n} -> ReturnValue:int\n", n + 1);
    }
    let text = crate::import::paste(&format!("BeginPlay \n {nodes} > Print <v300"), crate::import::Dialect::Ue4);
    assert_eq!(crate::import::run_text(text, "").lines(), ["150"]);
}

#[test]
fn format_text() {
    gives(
        r#"name: Text Conv_StringToText | InString:string=Ann -> ReturnValue:text
           coins: System MakeLiteralInt | Value:int=12 -> ReturnValue:int
           it: FormatText | Format:text={Player Name} has {0} {Unit}, {Player Name}; Player Name:text<name; 0:int<coins; Unit:text=coins -> Result:text | PinNames(0)="Player Name" | PinNames(1)="0" | PinNames(2)="Unit""#,
        "Ann has 12 coins, Ann",
    );
}

#[test]
fn format_text_writes_numbers_as_text_does() {
    gives(
        "many: System MakeLiteralInt | Value:int=1234567 -> ReturnValue:int
         part: Math Divide_FloatFloat | A:float=2; B:float=3 -> ReturnValue:float
         whole: Math Add_FloatFloat | A:float=2; B:float=3 -> ReturnValue:float
         it: FormatText | Format:text={a} {b} {c}; a:int<many; b:float<part; c:float<whole -> Result:text",
        "1,234,567 0.667 5",
    );
}

#[test]
fn format_text_with_a_wired_format() {
    gives(
        "pattern: Text Conv_StringToText | InString:string=Hello, {Who} -> ReturnValue:text
         it: FormatText | Format:text<pattern; Who:text=Ann -> Result:text",
        "Hello, Ann",
    );
}

#[test]
fn generic_to_text() {
    gives(
        "n: System MakeLiteralInt | Value:int=12 -> ReturnValue:int \n it: GenericToText | Input:int<n -> Output:text",
        "12",
    );
}

#[test]
fn enum_literal_equality_and_inequality() {
    let left = "left: EnumLiteral | Enum:ESide=Left -> ReturnValue:ESide | Enum=@ESide";
    gives(&format!("{left} \n it: EnumEquality | A:ESide<left; B:ESide=Left -> ReturnValue:bool"), "true");
    gives(&format!("{left} \n it: EnumEquality | A:ESide<left; B:ESide=Right -> ReturnValue:bool"), "false");
    gives(&format!("{left} \n it: EnumInequality | A:ESide<left; B:ESide=Right -> ReturnValue:bool"), "true");
}

#[test]
fn a_user_enum_has_the_names_that_the_editor_shows() {
    let script =
        "SwitchEnum | execute; Selection:E_Mood -> NewEnumerator0!as Calm; NewEnumerator1!as Angry | Enum=@E_Mood
        BeginPlay
        > set: Set Mood:E_Mood=NewEnumerator1
        name: GetEnumeratorNameAsString | Enumerator:E_Mood<set -> ReturnValue:string
        > Print <name";
    prints(script, &["Angry"]);
}

#[test]
fn enums_convert_to_and_from_bytes() {
    let known = "SwitchEnum | execute; Selection:ESide -> Left; Middle; Right | Enum=@ESide";
    let script = format!(
        "{known} \n BeginPlay
         side: CastByteToEnum | Byte:byte=2 -> ReturnValue:ESide | Enum=@ESide | bSafe=True
         name: GetEnumeratorNameAsString | Enumerator:ESide<side -> ReturnValue:string
         number: Math Conv_ByteToInt | InByte:byte<side -> ReturnValue:int
         > Print <name
         > Print <number"
    );
    prints(&script, &["Right", "2"]);
}

#[test]
fn array_functions_change_the_variable() {
    let script = "items: Get Items:[int]
        made: MakeArray | [0]:int=4; [1]:int=5 -> Array:[int] | NumInputs=2
        BeginPlay
        > Set Items:[int]<made
        > added: Array Array_Add | execute; TargetArray:[int]&<items; NewItem:int&=6 -> then; ReturnValue:int
        > Array Array_Remove | execute; IndexToRemove:int=0; TargetArray:[int]&<items -> then
        length: Array Array_Length | TargetArray:[int]&<items -> ReturnValue:int
        item: GetArrayItem | Array:[int]<items; Dimension 1:int=1 -> Output:int
        first: Array Array_Get | TargetArray:[int]<items; Index:int=0 -> Item:int
        > Print <added
        > Print <length
        > Print <item
        > Print <first";
    prints(script, &["2", "2", "6", "5"]);
}

#[test]
fn an_element_that_is_got_by_reference_can_be_set() {
    for (class, after) in [("Output:int&", "9"), ("Output:int | bReturnByRefDesired=False", "4")] {
        let script = format!(
            "items: Get Items:[int]
             made: MakeArray | [0]:int=4 -> Array:[int]
             item: GetArrayItem | Array:[int]<items; Dimension 1:int=0 -> {class}
             BeginPlay
             > Set Items:[int]<made
             > VariableSetRef | execute; Target:int&<item; Value:int=9 -> then
             > Print <item"
        );
        prints(&script, &[after]);
    }
}

#[test]
fn maps() {
    let script = "stock: Get Stock:{name,int}
        made: MakeMap | Key 0:name=Rope; Value 0:int=2; Key 1:name=Oil; Value 1:int=3 -> Map:{name,int} | NumInputs=2
        BeginPlay
        > Set Stock:{name,int}<made
        > Maps Map_Add | execute; TargetMap:{name,int}&<stock; Key:name&=Oil; Value:int&=7 -> then
        oil: Maps Map_Find | TargetMap:{name,int}&<stock; Key:name&=Oil -> Value:int; ReturnValue:bool
        gold: Maps Map_Find | TargetMap:{name,int}&<stock; Key:name&=Gold -> Value:int; ReturnValue:bool
        > Print <oil.Value
        > Print <gold.ReturnValue
        > keys: Maps Map_Keys | execute; TargetMap:{name,int}&<stock -> then; Keys:[name]
        > Maps Map_Clear | execute; TargetMap:{name,int}&<stock -> then
        > each: Macro ForEachLoop | Exec; Array:[name]<keys -> LoopBody; Array Element:name; Array Index:int; Completed
        > Print <each";
    prints(script, &["7", "false", "Rope", "Oil"]);
}

#[test]
fn sets() {
    let script = "seen: Get Seen:{int}
        made: MakeSet | [0]:int=1; [1]:int=1 -> Set:{int} | NumInputs=2
        BeginPlay
        > Set Seen:{int}<made
        > Sets Set_Add | execute; TargetSet:{int}&<seen; NewItem:int&=2 -> then
        count: Sets Set_Length | TargetSet:{int}&<seen -> ReturnValue:int
        has: Sets Set_Contains | TargetSet:{int}&<seen; ItemToFind:int&=2 -> ReturnValue:bool
        > Print <count
        > Print <has";
    prints(script, &["2", "true"]);
}

#[test]
fn a_vector_divided_by_one_with_a_zero_is_zero() {
    let script = "BeginPlay
        it: Math Divide_VectorVector | A:Vector=2,4,6; B:Vector=2,0,2 -> ReturnValue:Vector
        > Print <it";
    let folder = crate::import::Folder::new();
    folder.write("it.t3d", crate::import::paste(script, crate::import::Dialect::Ue55));
    let said = folder.bpvm("run it.t3d");
    assert_eq!(said.lines(), ["X=0.000 Y=0.000 Z=0.000"]);
    assert!(said.stderr.contains("warning"), "{said}");
}

#[test]
fn a_vector_that_is_too_short_to_normalise_in_place_is_left_alone() {
    let script = "BeginPlay
        > set: Set Way:Vector=0.5,0,0
        > Math Vector_Normalize | execute; A:Vector&<set; Tolerance:float=1 -> then
        > Print <set";
    prints(script, &["X=0.500 Y=0.000 Z=0.000"]);
}

#[test]
fn a_transform_gives_its_angles_within_their_ranges() {
    let made = "made: Math MakeTransform | Location:Vector; Rotation:Rotator=10,270,20 -> ReturnValue:Transform";
    let script = format!(
        "{made}
         broken: Math BreakTransform | InTransform:Transform<made -> Location:Vector; Rotation:Rotator; Scale:Vector
         split: Get Pose | -> Pose:Transform; Pose/Location:Vector; Pose/Rotation:Rotator; Pose/Scale:Vector
         BeginPlay
         > Set Pose:Transform<made
         > Print <broken.Rotation
         > Print <split.Pose_Rotation"
    );
    prints(&script, &["P=10.000000 Y=-90.000000 R=20.000000"; 2]);
}

#[test]
fn a_weight_of_zero_draws_nothing_from_a_stream() {
    let script = "dice: Get Dice:struct RandomStream
        fresh: Get Fresh:struct RandomStream
        never: Math RandomBoolWithWeightFromStream | Weight:float32=0; RandomStream:struct RandomStream&<dice -> ReturnValue:bool
        always: Math RandomBoolWithWeightFromStream | Weight:float32=1; RandomStream:struct RandomStream&<dice -> ReturnValue:bool
        a: Math RandomFloatFromStream | Stream:struct RandomStream&<dice -> ReturnValue:float
        b: Math RandomFloatFromStream | Stream:struct RandomStream&<fresh -> ReturnValue:float
        same: Math EqualEqual_FloatFloat | A:float<a; B:float<b -> ReturnValue:bool
        BeginPlay
        > Print <never
        > Print <same
        > Print <always";
    prints(script, &["false", "true", "true"]);
}
