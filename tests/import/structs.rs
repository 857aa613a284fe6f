//! Making, breaking, changing and splitting structs.

use crate::import::values::gives;
use crate::import::{prints, run};

/// The pins of a user struct's fields end in a number and a GUID.
const NAME: &str = "Item Name_2_5D1C09AE4B7F42E08A33C1B7D6F0E912";
const WEIGHT: &str = "Weight_5_0B6E77D341C94A5FB2D8E4A1937C60FD";

fn make() -> String {
    format!("made: MakeStruct | {NAME}:string=Rope; {WEIGHT}:float=1.5 -> S_Item:S_Item | StructType=@S_Item")
}

#[test]
fn make_and_break_a_user_struct() {
    let script = format!(
        "{} \n BeginPlay
         parts: BreakStruct | S_Item:S_Item<made -> {WEIGHT}:float; {NAME}:string | StructType=@S_Item
         > Print <parts.{NAME}
         > Print <parts.{WEIGHT}",
        make()
    );
    prints(&script, &["Rope", "1.5"]);
}

#[test]
fn set_fields_changes_the_variable_and_only_the_fields_shown() {
    let script = format!(
        "{} \n BeginPlay
         > Set Held:S_Item<made
         held: Get Held:S_Item
         > set: SetFieldsInStruct | execute; StructRef:S_Item&<held; {WEIGHT}:float=4 -> then; StructOut:S_Item& | StructType=@S_Item
         after: BreakStruct | S_Item:S_Item<set -> {WEIGHT}:float | StructType=@S_Item
         > Print <after",
        make()
    );
    assert_eq!(run(&script, "--show Held").lines(), ["4.0", "Held = (ItemName=Rope, Weight=4.0)"]);
}

#[test]
fn set_fields_reads_all_its_inputs_before_it_writes() {
    let script = "BeginPlay
        > Set At:Vector=1,2,3
        at: Get At:Vector
        old: Math BreakVector | InVec:Vector<at -> X:float; Y:float; Z:float
        > SetFieldsInStruct | execute; StructRef:Vector&<at; X:float<old.Y; Y:float<old.X -> then; StructOut:Vector& | StructType=@Vector
        > Print <at";
    prints(script, &["X=2.000 Y=1.000 Z=3.000"]);
}

#[test]
fn a_split_input_takes_wires_and_defaults_from_its_parts() {
    gives(
        "two: Math Add_FloatFloat | A:float=1; B:float=1 -> ReturnValue:float
         it: Math Add_VectorVector | A:Vector=9,9,9; A/X:float=1; A/Y:float<two; A/Z:float; B:Vector=10,10,10 -> ReturnValue:Vector",
        "X=11.000 Y=12.000 Z=10.000",
    );
}

#[test]
fn split_pins_nest_in_and_out() {
    let script = "BeginPlay
        > Set Pose | execute; Pose:Transform; Pose/Location:Vector; Pose/Location/X:float=1; Pose/Location/Y:float=2; Pose/Location/Z:float=3; Pose/Rotation:Rotator; Pose/Scale:Vector=4,5,6 -> then; Output_Get:Transform
        pose: Get Pose | -> Pose:Transform; Pose/Location:Vector; Pose/Rotation:Rotator; Pose/Scale:Vector; Pose/Scale/X:float; Pose/Scale/Y:float; Pose/Scale/Z:float
        > Print <pose.Pose_Location
        > Print <pose.Pose_Scale_Y";
    prints(script, &["X=1.000 Y=2.000 Z=3.000", "5.0"]);
}

#[test]
fn a_split_user_struct_on_an_event() {
    let script = format!(
        "BeginPlay
         > Call Take | execute; Item:S_Item; Item/{NAME}:string=Oil; Item/{WEIGHT}:float=2 -> then
         take: Custom Take | -> Item:S_Item; Item/{NAME}:string; Item/{WEIGHT}:float
         > Print <take.Item_{NAME}"
    );
    prints(&script, &["Oil"]);
}

#[test]
fn a_rotators_default_is_pitch_yaw_roll() {
    gives("> it: Set Facing:Rotator=20.000000,30.000000,10.000000", "P=20.000000 Y=30.000000 R=10.000000");
    gives(
        "> it: Set Facing | execute; Facing:Rotator; Facing/Roll:float=10; Facing/Pitch:float=20; Facing/Yaw:float=30 -> then; Output_Get:Rotator",
        "P=20.000000 Y=30.000000 R=10.000000",
    );
}

#[test]
fn an_engine_struct_has_the_fields_that_are_used() {
    let script = "BeginPlay
        > trace: System LineTraceSingle | execute; WorldContextObject:Object!hidden; Start:Vector; End:Vector=0,0,-100 -> then; OutHit:HitResult; ReturnValue:bool
        hit: Gameplay BreakHitResult | Hit:HitResult&<trace.OutHit -> bBlockingHit:bool; Distance:float32; HitActor:Actor
        > Print <hit.Distance";
    prints(script, &["0.0"]);
}
