//! Components, places, time, text and details, which need no host.

use crate::import::{Dialect, assert_holds, edit, export, import, run, run_text};

/// Checks what a script prints, and that it asks nothing of a host.
#[track_caller]
fn prints_alone(script: &str, flags: &str, lines: &[&str]) {
    assert_eq!(run(script, flags).lines(), lines);
    assert_holds(&import(export("BP_Test", script, Dialect::Ue55)).report, &["must supply: none"]);
}

#[test]
fn a_spawned_actor_has_its_place_and_owner_as_it_begins() {
    let spawner = "BeginPlay
        me: Self
        place: Math MakeTransform | Location:Vector=1,2,3; Rotation:Rotator; Scale:Vector=1,1,1 -> ReturnValue:Transform
        > SpawnActorFromClass | execute; Class:class Actor=BP_Imp; SpawnTransform:Transform<place; Owner:Actor<me -> then; ReturnValue:BP_Imp";
    let imp = "BeginPlay
        at: Call Actor.K2_GetActorLocation | self:Actor -> ReturnValue:Vector
        > Print <at
        owner: Call Actor.GetOwner | self:Actor -> ReturnValue:Actor
        > Print <owner";
    let text = export("BP_Test", spawner, Dialect::Ue55) + &export("BP_Imp", imp, Dialect::Ue55);
    assert_holds(&import(&text).report, &["must supply: none"]);
    assert_eq!(run_text(text, "").lines(), ["X=1.000 Y=2.000 Z=3.000", "BP_Test_0"]);
}

#[test]
fn an_attached_actor_follows_a_move() {
    let script = "BeginPlay
        me: Self
        > made: SpawnActorFromClass | execute; Class:class Actor=Actor -> then; ReturnValue:Actor
        > Call Actor.K2_AttachToActor | execute; self:Actor<made; ParentActor:Actor<me; LocationRule:EAttachmentRule=SnapToTarget; RotationRule:EAttachmentRule=KeepWorld; ScaleRule:EAttachmentRule=KeepWorld -> then
        > moved: Call Actor.K2_SetActorLocation | execute; self:Actor; NewLocation:Vector=5,0,0; bSweep:bool=false -> then; SweepHitResult:HitResult; ReturnValue:bool
        > Print <moved.ReturnValue
        at: Call Actor.K2_GetActorLocation | self:Actor<made -> ReturnValue:Vector
        > Print <at";
    prints_alone(script, "", &["true", "X=5.000 Y=0.000 Z=0.000"]);
}

#[test]
fn a_life_span_ends_in_destroyed_and_its_dispatcher() {
    let script = "BeginPlay
        > AddDelegate Actor.OnDestroyed | self:Actor; Delegate:delegate<gone.OutputDelegate ->
        > Call Actor.SetLifeSpan | execute; self:Actor; InLifespan:float32=2 -> then
        Event Actor.ReceiveDestroyed
        > Print event
        gone: Custom Gone | -> DestroyedActor:Actor
        > Print dispatcher";
    prints_alone(script, "--fps 1 --stamp", &["[2] event", "[2] dispatcher"]);
}

#[test]
fn an_actor_is_found_by_a_tag_that_it_adds() {
    let script = "BeginPlay
        tags: Get Actor.Tags:[name] | self:Actor ->
        > Array Array_Add | execute; TargetArray:[name]&<tags; NewItem:name=Boss -> then; ReturnValue:int
        > found: Gameplay GetAllActorsWithTag | execute; Tag:name=Boss -> then; OutActors:[Actor]
        count: Array Array_Length | TargetArray:[Actor]&<found -> ReturnValue:int
        > Print <count";
    prints_alone(script, "", &["1"]);
}

const HEALTH: &str = "#set ParentClass=@ActorComponent
    Event ActorComponent.ReceiveBeginPlay
    owner: Call ActorComponent.GetOwner | self:ActorComponent -> ReturnValue:Actor
    > Print <owner";

#[test]
fn a_component_that_is_imported_alone_gets_an_owner() {
    prints_alone(HEALTH, "", &["BP_TestOwner_0"]);
}

#[test]
fn a_component_is_added_found_and_destroyed() {
    let script = "BeginPlay
        > AddComponentByClass | execute; self:Actor; Class:class ActorComponent=BP_Health -> then; ReturnValue:BP_Health
        found: Call Actor.GetComponentByClass | self:Actor; ComponentClass:class ActorComponent=BP_Health -> ReturnValue:BP_Health
        valid: System IsValid | Object:Object<found -> ReturnValue:bool
        > Print <valid
        > Call ActorComponent.K2_DestroyComponent | execute; self:ActorComponent<found -> then
        > Print <valid";
    let text = export("BP_Test", script, Dialect::Ue55) + &export("BP_Health", HEALTH, Dialect::Ue55);
    assert_holds(&import(&text).report, &["must supply: none"]);
    assert_eq!(run_text(text, "").lines(), ["BP_Test_0", "true", "false"]);
}

#[test]
fn dilation_slows_the_game_but_not_real_time() {
    let script = "BeginPlay
        > own: Set Actor.CustomTimeDilation:float32=3 | self:Actor ->
        > Print <own
        > Gameplay SetGlobalTimeDilation | execute; TimeDilation:float32=0.5 -> then
        > Delay 1
        real: Gameplay GetRealTimeSeconds | -> ReturnValue:float
        > Print <real";
    prints_alone(script, "--fps 1", &["3.0", "2.0"]);
}

#[test]
fn a_timeline_is_controlled_through_its_component() {
    let script = r#"BeginPlay
        swing: Get Swing:TimelineComponent
        > Call TimelineComponent.SetPlayRate | execute; self:TimelineComponent<swing; NewRate:float32=2 -> then
        > Call TimelineComponent.SetNewTime | execute; self:TimelineComponent<swing; NewTime:float32=4 -> then
        > Call TimelineComponent.Reverse | execute; self:TimelineComponent<swing -> then
        line: Timeline | Play; SetNewTime; NewTime:float32 -> Update; Finished; Direction:ETimelineDirection | TimelineName="Swing"
        at: Call TimelineComponent.GetPlaybackPosition | self:TimelineComponent<swing -> ReturnValue:float32
        > Print <at
        way: GetEnumeratorNameAsString | Enumerator:ETimelineDirection<line.Direction -> ReturnValue:string
        line.Finished > Print <way"#;
    prints_alone(script, "--fps 1", &["4.0", "2.0", "0.0", "Backward"]);
}

#[test]
fn text_keeps_its_source_and_namespace() {
    let script = r#"#var Ware:text=NSLOCTEXT("Wares [12AB]", "Key", "rope")
        BeginPlay
        ware: Get Ware:text
        offer: FormatText | Format:text=Buy {What}; What:text<ware -> Result:text
        > Print <offer"#;
    prints_alone(script, "", &["Buy rope"]);
    let graph = import(export("BP_Test", script, Dialect::Ue55)).graph;
    assert_holds(&graph, &["Ware: Text = Text('rope', 'Wares')", "node: \"FormatText\""]);
}

#[test]
fn a_format_in_a_variable_takes_its_arguments() {
    let script = r#"#var Offer:text=NSLOCTEXT("", "Key", "Buy {Count}")
        BeginPlay
        format: Get Offer:text
        count: System MakeLiteralInt | Value:int=1200 -> ReturnValue:int
        offer: FormatText | Format:text<format; Count:int<count -> Result:text
        > Print <offer"#;
    prints_alone(script, "", &["Buy 1,200"]);
}

#[test]
fn a_plural_follows_its_count() {
    let script = "BeginPlay
        > loop: Macro ForLoop | execute; FirstIndex:int=1; LastIndex:int=2 -> LoopBody; Index:int; Completed
        cats: FormatText | Format:text=FORMAT; Count:int<loop.Index -> Result:text
        > Print <cats";
    let format = "{Count} {Count}|plural(one=cat,other=fat cats) {Count}|plural(one=naps,other=nap)";
    let text = edit(&export("BP_Test", script, Dialect::Ue55), "FORMAT", format);
    assert_eq!(run_text(text, "").lines(), ["1 cat naps", "2 fat cats nap"]);
}

#[test]
fn a_standard_call_takes_several_targets() {
    let script = "BeginPlay
        me: Self
        > made: SpawnActorFromClass | execute; Class:class Actor=Actor -> then; ReturnValue:Actor
        > Call Actor.SetActorScale3D | execute; self:Actor<me<made; NewScale3D:Vector=2,2,2 -> then
        > Call Actor.SetActorTickInterval | execute; self:Actor<me<made; TickInterval:float32=3 -> then
        scale: Call Actor.GetActorScale3D | self:Actor<made -> ReturnValue:Vector
        > Print <scale
        interval: Call Actor.GetActorTickInterval | self:Actor<made -> ReturnValue:float32
        > Print <interval";
    prints_alone(script, "", &["X=2.000 Y=2.000 Z=2.000", "3.0"]);
}

#[test]
fn a_component_that_comes_before_an_actor_still_runs() {
    let text = export("BP_Health", HEALTH, Dialect::Ue55) + &export("BP_Test", "BeginPlay", Dialect::Ue55);
    assert_eq!(run_text(text, "").lines(), ["BP_HealthOwner_0"]);
}

#[test]
fn reroutes_and_disabled_nodes_stay_in_the_graph() {
    let script = "BeginPlay
        > Delay 1
        > Knot exec
        > System PrintString | execute; InString:string=off -> then | EnabledState=Disabled
        > set: Set Word:string=on
        bend: Knot string<set
        > Print <bend";
    prints_alone(script, "", &["on"]);
    let graph = import(export("BP_Test", script, Dialect::Ue55)).graph;
    assert_holds(&graph, &["disabled: true", "reroutes: {\"Completed\": [(", "reroutes: {\"InString\": [("]);
}

#[test]
fn details_carry_over_unless_a_node_would_break_them() {
    let script = "#var Limit:int=3
        #var Count:int=1
        BeginPlay
        > Set Count:int=2";
    let details = r#"PropertyFlags=21,Category=NSLOCTEXT("A", "B", "Rules | Size"),MetaDataArray=((DataKey="BlueprintPrivate",DataValue="true")),VarName="#;
    let text = edit(&export("BP_Test", script, Dialect::Ue55), "VarName=", details);
    let entries = [
        r#""Limit": (private: true, read_only: true, category: "Rules|Size")"#,
        r#""Count": (private: true, category: "Rules|Size")"#,
    ];
    assert_holds(&import(&text).graph, &entries);
    assert_eq!(run_text(text, "--show Count").lines(), ["Count = 2"]);
}
