//! Nodes that steer a chain, or choose a value.

use crate::import::{prints, run};

/// Enters `body` once for each `loop.Index` from 0 to `last`.
pub fn repeat(last: i32, body: &str) -> String {
    format!(
        "BeginPlay
         > loop: Macro ForLoop | execute; FirstIndex:int=0; LastIndex:int={last} -> LoopBody; Index:int; Completed
         {body}"
    )
}

#[test]
fn branch() {
    let body = "odd: Math EqualEqual_IntInt | A:int<loop.Index; B:int=1 -> ReturnValue:bool
        > if: Branch <odd
        > Print yes
        if.else > Print no";
    prints(&repeat(1, body), &["no", "yes"]);
}

#[test]
fn an_unwired_branch_is_true() {
    prints("BeginPlay \n > if: Branch \n > Print yes \n if.else > Print no", &["yes"]);
}

#[test]
fn sequence_skips_an_unlinked_output_and_goes_past_ten() {
    let script = "BeginPlay
        > all: Sequence 12
        all.then_11 > Print last
        all.then_2 > Print second
        all.then_0 > Print first";
    prints(script, &["first", "second", "last"]);
}

#[test]
fn switch_integer() {
    let body = "> on: SwitchInteger | execute; Selection:int<loop.Index; NotEqual_IntInt:KismetMathLibrary!hidden -> Default; 1; 2; 3 | StartIndex=1
        on.Default > Print other
        on.1 > Print one
        on.3 > Print three";
    // A case with no link does nothing, and does not take the default.
    prints(&repeat(4, body), &["other", "one", "three", "other"]);
}

fn string_switch(selection: &str, comparison: &str) -> String {
    format!(
        "BeginPlay
         > on: SwitchString | execute; Selection:string={selection}; {comparison}:KismetStringLibrary!hidden -> Default; Iron Key; None{}
         on.Default > Print other
         on.None > Print none
         on.Iron Key > Print key",
        if comparison == "NotEqual_StrStr" { r#" | bIsCaseSensitive=True | FunctionName="NotEqual_StrStr""# } else { "" }
    )
}

#[test]
fn switch_string_ignores_case() {
    prints(&string_switch("iRON kEY", "NotEqual_StriStri"), &["key"]);
    prints(&string_switch("IronKey", "NotEqual_StriStri"), &["other"]);
    prints(&string_switch("", "NotEqual_StriStri"), &["other"]);
}

#[test]
fn switch_string_can_respect_case() {
    prints(&string_switch("iRON kEY", "NotEqual_StrStr"), &["other"]);
    prints(&string_switch("Iron Key", "NotEqual_StrStr"), &["key"]);
}

#[test]
fn switch_name() {
    let script = "BeginPlay
        > on: SwitchName | execute; Selection:name=HEAD; NotEqual_NameName:KismetMathLibrary!hidden -> Default; Foot; Head
        on.Default > Print other
        on.Head > Print head";
    prints(script, &["head"]);
}

#[test]
fn switch_enum() {
    let script = r#"BeginPlay
        > Set Mode:EMovementMode=MOVE_Falling
        mode: Get Mode:EMovementMode
        > on: SwitchEnum | execute; Selection:EMovementMode<mode; NotEqual_ByteByte:KismetMathLibrary!hidden -> MOVE_None; MOVE_Walking; MOVE_Falling | Enum=@EMovementMode | EnumEntries(0)="MOVE_None" | EnumEntries(1)="MOVE_Walking" | EnumEntries(2)="MOVE_Falling"
        on.MOVE_Walking > Print walking
        on.MOVE_Falling > Print falling"#;
    prints(script, &["falling"]);
}

#[test]
fn switch_enum_with_a_variant_called_default() {
    let script = r#"BeginPlay
        > on: SwitchEnum | execute; Selection:EQuality=High -> Default; Low; High | Enum=@EQuality | EnumEntries(0)="Default" | EnumEntries(1)="Low" | EnumEntries(2)="High"
        on.Default > Print wrong
        Custom Again
        > again: SwitchEnum | execute; Selection:EQuality=Default -> Default; Low; High | Enum=@EQuality
        again.Default > Print right"#;
    assert_eq!(run(script, "--call 'Again()'").lines(), ["right"]);
}

#[test]
fn select_by_bool_takes_option_0_for_false() {
    let body = "is: Math EqualEqual_IntInt | A:int<loop.Index; B:int=1 -> ReturnValue:bool
        pick: Select | Option 0:string=no; Option 1:string=yes; Index:bool<is -> ReturnValue:string
        > Print <pick";
    prints(&repeat(1, body), &["no", "yes"]);
}

#[test]
fn select_by_integer_gives_a_default_past_its_options() {
    let body = "pick: Select | Option 0:int=5; Option 1:int=6; Option 2:int=7; Index:int<loop.Index -> ReturnValue:int | NumOptionPins=3
        > Print <pick";
    prints(&repeat(3, body), &["5", "6", "7", "0"]);
}

#[test]
fn select_by_enum_binds_options_by_name() {
    let script = "BeginPlay
        pick: Select | NewEnumerator1:string=angry; NewEnumerator0:string=calm; Index:E_Mood=NewEnumerator0 -> ReturnValue:string | Enum=@E_Mood
        > Print <pick";
    prints(script, &["calm"]);
}

#[test]
fn multi_gate() {
    let body =
        "> gate: MultiGate | execute; Reset; IsRandom:bool; Loop:bool=true; StartIndex:int=-1 -> Out 0; Out 1; Out 2
        gate.Out 0 > Print a
        gate.Out 1 > Print b
        gate.Out 2 > Print c";
    prints(&repeat(3, body), &["a", "b", "c", "a"]);
}

#[test]
fn do_once_multi_input_has_one_latch_for_all_inputs() {
    let script = "BeginPlay
        > all: Sequence 5
        once: DoOnceMultiInput | A In; B In; Reset In -> A Out; B Out; Reset Out
        all.then_0 > once.B In
        all.then_1 > once.A In
        all.then_2 > once.Reset In
        all.then_3 > once.A In
        all.then_4 > once.A In
        once.A Out > Print a
        once.B Out > Print b
        once.Reset Out > Print reset";
    prints(script, &["b", "reset", "a"]);
}

#[test]
fn for_each_element_in_enum() {
    let script = r#"BeginPlay
        > each: ForEachElementInEnum | execute; SkipHidden:bool=true -> LoopBody; EnumValue:ESide; then | Enum=@ESide
        > on: SwitchEnum | execute; Selection:ESide<each -> Left; Right | Enum=@ESide | EnumEntries(0)="Left" | EnumEntries(1)="Right"
        on.Left > Print left
        on.Right > Print right
        each.then > Print done"#;
    prints(script, &["left", "right", "done"]);
}

#[test]
fn delay_and_retriggerable_delay() {
    let script = "BeginPlay
        > both: Sequence 2
        > late: RetriggerableDelay 1.0
        > Print late
        both.then_1 > Delay 0.5
        > Print soon
        > late";
    assert_eq!(run(script, "--stamp").lines(), ["[30] soon", "[90] late"]);
}

#[test]
fn tick_and_end_play() {
    let script = "tick: Event Actor.ReceiveTick | -> DeltaSeconds:float32
        > Print <tick
        > Call K2_DestroyActor | execute -> then
        Event Actor.ReceiveEndPlay | -> EndPlayReason:EEndPlayReason
        > Print gone";
    assert_eq!(run(script, "--fps 4").lines(), ["0.25", "gone"]);
}
