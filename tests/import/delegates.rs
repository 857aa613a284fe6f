//! Dispatchers, delegates, timers and timelines.

use crate::import::{Dialect, assert_holds, edit, export, import, paste, prints, run, run_text};

const HEARD: &str = "heard: Custom Heard | -> Volume:int \n > Print <heard";

#[test]
fn add_call_remove_and_clear() {
    let script = format!(
        "{HEARD} \n BeginPlay
         > AddDelegate On Ring | self:self; Delegate:delegate<heard.OutputDelegate ->
         > CallDelegate On Ring | self:self; Volume:int=1 ->
         > RemoveDelegate On Ring | self:self; Delegate:delegate<heard.OutputDelegate ->
         > CallDelegate On Ring | self:self; Volume:int=2 ->
         > AssignDelegate On Ring | self:self; Delegate:delegate<heard.OutputDelegate ->
         > CallDelegate On Ring | self:self; Volume:int=3 ->
         > ClearDelegate On Ring | self:self ->
         > CallDelegate On Ring | self:self; Volume:int=4 ->"
    );
    prints(&script, &["1", "3"]);
}

#[test]
fn create_delegate_names_a_function() {
    let script = r#"#var On Ring:mcdelegate BP_Test
        made: CreateDelegate | self:Object -> OutputDelegate:delegate | SelectedFunctionName="Answer Door"
        BeginPlay
        > AddDelegate On Ring | self:self; Delegate:delegate<made.OutputDelegate ->
        > CallDelegate On Ring | self:self; Volume:int=5 ->
        # FunctionGraphs Answer Door
        entry: Entry Answer Door | -> Loudness:int
        > Print <entry
        # DelegateSignatureGraphs On Ring
        Entry On Ring | -> Volume:int"#;
    prints(script, &["5"]);
}

#[test]
fn a_dispatcher_of_another_blueprint() {
    let script = format!(
        "{HEARD} \n BeginPlay
         > bell: SpawnActorFromClass | execute; Class:class Actor=BP_Bell; SpawnTransform:Transform -> then; ReturnValue:BP_Bell
         > AddDelegate BP_Bell.OnRing | self:BP_Bell<bell; Delegate:delegate<heard.OutputDelegate ->
         > CallDelegate BP_Bell.OnRing | self:BP_Bell<bell; Volume:int=8 ->"
    );
    let alone = run(&script, "");
    assert_holds(&alone.stderr, &["BindOnRing(", "CallOnRing("]);

    let bell = "#var OnRing:mcdelegate BP_Bell \n # DelegateSignatureGraphs OnRing \n Entry OnRing | -> Volume:int";
    let both = export("BP_Test", &script, Dialect::Ue55) + &export("BP_Bell", bell, Dialect::Ue55);
    assert_eq!(run_text(both, "").lines(), ["8"]);
}

#[test]
fn a_dispatcher_of_the_engines() {
    let script = "hurt: Custom Hurt | -> DamagedActor:Actor; Damage:float32
        BeginPlay
        > AddDelegate Actor.OnTakeAnyDamage | self:Actor; Delegate:delegate<hurt.OutputDelegate ->
        > Print bound";
    prints(script, &["bound"]);
}

#[test]
fn a_timer_by_event_is_cleared_by_its_handle() {
    let script = "beat: Custom Beat
        > Print beat
        BeginPlay
        > timer: System K2_SetTimerDelegate | execute; Delegate:delegate<beat.OutputDelegate; Time:float32=0.5; bLooping:bool=true; InitialStartDelay:float32=0 -> then; ReturnValue:TimerHandle
        > Set Pulse:TimerHandle<timer
        > Delay 1.25
        pulse: Get Pulse:TimerHandle
        > System K2_ClearAndInvalidateTimerHandle | execute; WorldContextObject:Object!hidden; Handle:TimerHandle&<pulse -> then";
    assert_eq!(run(script, "--stamp").lines(), ["[30] beat", "[60] beat"]);
}

#[test]
fn a_timer_by_function_name_is_paused_and_cleared_by_that_name() {
    let named = "execute; Object:Object; FunctionName:string=Heart Beat";
    let script = format!(
        "Custom Heart Beat
         > Print beat
         BeginPlay
         > System K2_SetTimer | {named}; Time:float32=1; bLooping:bool=true -> then; ReturnValue:TimerHandle
         > System K2_PauseTimer | {named} -> then
         > Delay 2
         > System K2_UnPauseTimer | {named} -> then
         > Delay 1.5
         exists: System K2_TimerExists | Object:Object; FunctionName:string=Heart Beat -> ReturnValue:bool
         > Print <exists
         > System K2_ClearTimer | {named} -> then
         > Print <exists"
    );
    assert_eq!(run(&script, "--stamp").lines(), ["[180] beat", "[210] true", "[210] false"]);
}

#[test]
fn a_timer_finds_its_event_by_a_name_that_is_worked_out() {
    let script = "Custom Beat One \n > Print one \n Custom Beat Two \n > Print two
        BeginPlay
        name: String Concat_StrStr | A:string=Beat T; B:string=wo -> ReturnValue:string
        > System K2_SetTimer | execute; Object:Object; FunctionName:string<name; Time:float32=1; bLooping:bool=false -> then";
    assert_eq!(run(script, "--stamp").lines(), ["[60] two"]);
}

#[test]
fn a_timer_whose_event_was_not_copied_is_reported() {
    let script = "BeginPlay
        > System K2_SetTimer | execute; Object:Object; FunctionName:string=Regrow; Time:float32=1; bLooping:bool=false -> then
        > Print set";
    prints(script, &["set"]);
    assert_holds(&import(paste(script, Dialect::Ue55)).report, &["`Regrow` was not copied"]);
}

#[test]
fn a_timer_keeps_its_start_delay_and_fires_once_a_frame() {
    let pins = "Time:float32=0.1; bLooping:bool=true; bMaxOncePerFrame:bool=true; InitialStartDelay:float32=0.5";
    for timer in [
        "K2_SetTimerDelegate | execute; Delegate:delegate<beat.OutputDelegate",
        "K2_SetTimer | execute; Object:Object; FunctionName:string=Beat",
    ] {
        let script = format!("beat: Custom Beat \n > Print beat \n BeginPlay \n > System {timer}; {pins} -> then");
        assert_eq!(run(&script, "--stamp --fps 4 --frames 4").lines(), ["[3] beat", "[4] beat"]);
    }
}

#[test]
fn the_variance_moves_the_first_firing_within_its_bounds() {
    let script = "Custom Beat
        now: Gameplay GetTimeSeconds | -> ReturnValue:float
        > Print <now
        BeginPlay
        > System K2_SetTimer | execute; Object:Object; FunctionName:string=Beat; Time:float32=1; bLooping:bool=false; InitialStartDelay:float32=1; InitialStartDelayVariance:float32=0.5 -> then";
    let graph = import(paste(script, Dialect::Ue55)).graph;
    let times = [1, 2, 3]
        .map(|seed| crate::import::run_graph(&graph, &format!("--seed {seed}")).stdout.trim().parse::<f64>().unwrap());
    assert!(times.iter().all(|time| (1.5..2.52).contains(time)) && times != [times[0]; 3], "{times:?}");
}

#[test]
fn a_timer_that_does_not_loop_tells_its_elapsed_time() {
    let script = "beat: Custom Beat
        BeginPlay
        > timer: System K2_SetTimerDelegate | execute; Delegate:delegate<beat.OutputDelegate; Time:float32=1; bLooping:bool=false -> then; ReturnValue:TimerHandle
        handle: System K2_GetTimerElapsedTimeHandle | Handle:TimerHandle<timer -> ReturnValue:float32
        event: System K2_GetTimerElapsedTimeDelegate | Delegate:delegate<beat.OutputDelegate -> ReturnValue:float32
        name: System K2_GetTimerElapsedTime | Object:Object; FunctionName:string=Beat -> ReturnValue:float32
        > Delay 0.25
        > Print <handle
        > Print <event
        > Print <name
        > Delay 1
        > Print <handle";
    assert_eq!(run(script, "--fps 4").lines(), ["0.25", "0.25", "0.25", "-1.0"]);
}

#[test]
fn only_a_wait_for_the_next_tick_ends_in_the_frame_of_a_tick() {
    for (wait, lines) in [("DelayUntilNextTick", &["[1] on", "[2] on"][..]), ("DelayUntilNextFrame", &["[2] on"])] {
        let script = format!(
            "Event Actor.ReceiveTick | -> DeltaSeconds:float32
             > System {wait} | execute; LatentInfo:LatentActionInfo=LatentInfo!hidden -> then
             > Print on"
        );
        assert_eq!(run(&script, "--stamp --frames 2").lines(), lines);
    }
}

const TIMELINE: &str = r#"BeginPlay
    > swing: Timeline | Play; PlayFromStart; Stop; Reverse; ReverseFromEnd; SetNewTime; NewTime:float32=0.0 -> Update; Finished; Direction:ETimelineDirection; Angle:float32 | TimelineName="Swing"
    > Print <swing.Angle
    swing.Finished > Print finished"#;

#[test]
fn a_pasted_timeline_updates_and_finishes() {
    let said = run(TIMELINE, "--fps 1");
    assert!(said.lines().len() > 1 && said.stdout.ends_with("finished\n"), "{said}");
}

#[test]
fn an_exported_timeline_has_its_length_and_curve() {
    let template = r#"   Begin Object Class=/Script/Engine.TimelineTemplate Name="Swing_Template"
      Begin Object Class=/Script/Engine.CurveFloat Name="CurveFloat_0"
         FloatCurve=(Keys=((),(Time=2.000000,Value=90.000000)))
      End Object
      TimelineLength=2.000000
      FloatTracks(0)=(CurveFloat=CurveFloat'"CurveFloat_0"',TrackName="Angle")
      VariableName="Swing"
   End Object
   ParentClass="#;
    let text = edit(&export("BP_Test", TIMELINE, Dialect::Ue4), "   ParentClass=", template);
    assert_eq!(run_text(&text, "--fps 2").lines(), ["22.5", "45.0", "67.5", "90.0", "finished"]);
    let until_last_key = edit(&text, "TimelineLength=2.000000", "LengthMode=TL_LastKeyFrame");
    assert_eq!(run_text(until_last_key, "--fps 1").lines(), ["45.0", "90.0", "finished"]);
    let cycling = edit(&text, "FloatCurve=(", "FloatCurve=(PostInfinityExtrap=RCCE_Cycle,");
    assert_holds(&import(cycling).report, &["stays level"]);
    // With flat tangents, the curve is 90 (3t² - 2t³).
    let eased = edit(&text, "Keys=((),", "Keys=((InterpMode=RCIM_Cubic),");
    assert_eq!(run_text(eased, "--fps 2").lines(), ["14.0625", "45.0", "75.9375", "90.0", "finished"]);
}
