//! Bytes, enums' labels, grids, boxes, colours, times, noise and gameplay tags, none of which needs a host.

use crate::import::script::{Dialect, export, paste};
use crate::import::{assert_holds, edit, import, run, run_text};

/// Checks what a script prints, and that its graph asks nothing of a host but enums.
#[track_caller]
fn prints_alone(script: &str, lines: &[&str]) {
    assert_eq!(run(script, "").lines(), lines);
    let graph = import(export("BP_Test", script, Dialect::Ue55)).graph;
    assert!(["handles:", "structs:", "nodes:"].iter().all(|field| !graph.contains(field)), "{graph}");
}

#[test]
fn a_byte_is_a_byte_and_widens_where_unreal_converts_it() {
    let script = "#var Level:byte=200
        BeginPlay
        level: Get Level:byte
        sum: Math Add_ByteByte | A:byte<level; B:byte=100 -> ReturnValue:byte
        wide: Math Conv_ByteToInt | InByte:byte<level -> ReturnValue:int
        double: Math Add_IntInt | A:int<wide; B:int<wide -> ReturnValue:int
        pick: Select | Option 0:byte=1; Option 1:byte<sum; Option 2:byte=3; Index:int=1 -> ReturnValue:byte
        > Print <double
        > set: Set Level:byte<pick
        > Print <set";
    prints_alone(script, &["400", "44"]);
    assert_holds(&import(export("BP_Test", script, Dialect::Ue55)).graph, &["Level: Byte = 200"]);
}

#[test]
fn a_loop_over_an_enum_gives_the_labels_that_the_editor_shows() {
    let script =
        "SwitchEnum | execute; Selection:E_Mood -> NewEnumerator0!as Calm; NewEnumerator1!as Very angry | Enum=@E_Mood
        BeginPlay
        > each: ForEachElementInEnum | execute; SkipHidden:bool=true -> LoopBody; EnumValue:E_Mood; then | Enum=@E_Mood
        label: GetEnumeratorNameAsString | Enumerator:E_Mood<each -> ReturnValue:string
        > Print <label
        next: Math Add_ByteByte | A:byte<each; B:byte=1 -> ReturnValue:byte
        mood: CastByteToEnum | Byte:byte<next -> ReturnValue:E_Mood | Enum=@E_Mood | bSafe=True
        name: GetEnumeratorName | Enumerator:E_Mood<mood -> ReturnValue:name
        > Print <name";
    prints_alone(script, &["Calm", "VeryAngry", "Very angry", "Calm"]);
}

#[test]
fn grids_boxes_and_colours() {
    let script = "#var Room:Box=(Min=(X=0,Y=0,Z=0),Max=(X=2,Y=4,Z=6),IsValid=1)
        #var Tint:Color=(B=0,G=128,R=255,A=255)
        BeginPlay
        step: PromotableOperator KismetMathLibrary.Multiply_IntPointInt | A:IntPoint=(X=1,Y=-2); B:int=3 -> ReturnValue:IntPoint
        > Print <step
        room: Get Room:Box
        near: Math Box_GetClosestPointTo | Box:Box<room; Point:Vector=1.9,9,-1 -> ReturnValue:Vector
        cell: Math FTruncVector | InVector:Vector<near -> ReturnValue:IntVector
        > Print <cell
        far: Math Vector_Distance2DSquared | V1:Vector=3,4,5; V2:Vector -> ReturnValue:float
        > Print <far
        tint: Get Tint:Color
        linear: Math Conv_ColorToLinearColor | InColor:Color<tint -> ReturnValue:LinearColor
        back: Math Conv_LinearColorToColor | InLinearColor:LinearColor<linear -> ReturnValue:Color; ReturnValue/G:byte
        > Print <back.ReturnValue_G
        noise: Math PerlinNoise1D | Value:float32=0.25 -> ReturnValue:float32
        > Print <noise";
    prints_alone(script, &["X=3 Y=-6", "X=1 Y=4 Z=0", "25.0", "128", "0.409424"]);
}

#[test]
fn times_come_from_defaults_functions_and_split_pins() {
    let script = "#var Start:DateTime=2024.02.28-23.00.00
        #var Rest:Timespan=+00000000.01:30:00.000000000
        BeginPlay
        start: Get Start:DateTime
        rest: Get Rest:Timespan
        later: Math Add_DateTimeTimespan | A:DateTime<start; B:Timespan<rest -> ReturnValue:DateTime
        parts: Math BreakDateTime | InDateTime:DateTime<later -> Year:int; Month:int; Day:int; Hour:int; Minute:int
        > Print <parts.Day
        > Print <parts.Minute
        gap: Math Subtract_DateTimeDateTime | A:DateTime<later; B:DateTime; B/Year:int=2024; B/Month:int=1; B/Day:int=1 \
            -> ReturnValue:Timespan; ReturnValue/Days:int
        > Print <gap.ReturnValue_Days
        read: Math TimespanFromString | TimespanString:string=soon -> Result:Timespan; ReturnValue:bool
        > Print <read.ReturnValue";
    prints_alone(script, &["29", "30", "59", "false"]);
}

#[test]
fn gameplay_tags_are_declared_matched_and_switched_on() {
    let script = r#"#var State:GameplayTagContainer=(GameplayTags=((TagName="Status.Wet")))
        #var Hurts:GameplayTagQuery=(TagDictionary=((TagName="Damage"),(TagName="Immune")),QueryTokenStream=(0,1,5,2,1,1,0,3,1,1))
        BeginPlay
        state: Get State:GameplayTagContainer
        hurts: Get Hurts:GameplayTagQuery
        asks: Tags DoesContainerMatchTagQuery | TagContainer:GameplayTagContainer<state; TagQuery:GameplayTagQuery<hurts -> ReturnValue:bool
        > Print <asks
        fire: Tags MakeLiteralGameplayTag | Value:GameplayTag=(TagName="Damage.Fire") -> ReturnValue:GameplayTag
        > Tags AddGameplayTag | execute; TagContainer:GameplayTagContainer&<state; Tag:GameplayTag<fire -> then
        > Print <asks
        text: Tags GetDebugStringFromGameplayTagContainer | TagContainer:GameplayTagContainer<state -> ReturnValue:string
        > Print <text
        > on: GameplayTagsK2Node_SwitchGameplayTag | execute; Selection:GameplayTag<fire -> Default; Damage; Damage.Fire
        on.Damage.Fire > Print burns"#;
    let text = export("BP_Test", script, Dialect::Ue55).replace("K2Node_GameplayTagsK2Node", "GameplayTagsK2Node");
    assert_eq!(run_text(&text, "").lines(), ["false", "true", "Status.Wet, Damage.Fire", "burns"]);
    assert_holds(&import(&text).graph, &["'ALL(ANY(Damage), NONE(Immune))'", "gameplay_tags: ["]);
    assert_holds(&import(&text).report, &["must supply: none"]);
    let cut_short = import(edit(&text, "0,3,1,1)", "0,3,1)"));
    assert!(!cut_short.graph.contains("ALL(") && !cut_short.report.contains("mistake"), "{}", cut_short.report);
}

#[test]
fn a_users_own_struct_or_blueprint_may_be_called_color_or_box() {
    let script = "BeginPlay
        made: MakeStruct | Word:string=teal -> S_Own:S_Own | StructType=@S_Own
        parts: BreakStruct | S_Own:S_Own<made -> Word:string | StructType=@S_Own
        > Print <parts";
    assert_eq!(run_text(paste(script, Dialect::Ue55).replace("S_Own", "Color"), "").lines(), ["teal"]);
    assert_holds(&import(export("Box", script, Dialect::Ue55)).graph, &[r#""Box": ("#]);
}

#[test]
fn a_shuffle_draws_from_its_stream() {
    let script = "#var Cards:[int]=(1,2,3,4,5,6)
        BeginPlay
        cards: Get Cards:[int]
        dice: Math MakeRandomStream | InitialSeed:int=7 -> ReturnValue:struct RandomStream
        > set: Set Dice:struct RandomStream<dice
        > Array Array_ShuffleFromStream | execute; TargetArray:[int]&<cards; RandomStream:struct RandomStream&<set -> then
        > each: Macro ForEachLoop | Exec; Array:[int]<cards -> LoopBody; Array Element:int; Array Index:int; Completed
        > Print <each";
    prints_alone(script, &["4", "1", "5", "2", "3", "6"]);
}
