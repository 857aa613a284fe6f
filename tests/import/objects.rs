//! Casts, spawning, other objects' members, interfaces and inheritance.

use crate::import::{Dialect, Transcript, export, import_all, prints, run, run_graph};

/// Imports several assets together, in each dialect, and runs the first.
#[track_caller]
fn run_assets(assets: &[(&str, &str)]) -> Transcript {
    let [first, rest @ ..] = Dialect::ALL.map(|dialect| {
        let files: Vec<_> = assets.iter().map(|&(name, script)| (name, export(name, script, dialect))).collect();
        run_graph(&import_all(&files).graph, "")
    });
    assert!(rest.iter().all(|said| *said == first));
    first
}

const SPAWN: &str = "SpawnActorFromClass | execute; Class:class Actor=BP_Lamp; SpawnTransform:Transform; \
    CollisionHandlingOverride:ESpawnActorCollisionHandlingMethod=Undefined; Owner:Actor";

const LAMP: &str = "#var Watts:int=40
    BeginPlay
    watts: Get Watts:int
    > Print <watts
    Custom Dim
    > Print dimmed";

#[test]
fn an_impure_cast_succeeds_and_fails() {
    let script = "me: Self
        BeginPlay
        > mine: DynamicCast | execute; Object:Object<me -> then; CastFailed; AsBP Test:BP_Test; bSuccess:bool!hidden | TargetType=@BP_Test
        > Set Seen:BP_Test<mine
        > Print <mine
        > lamp: DynamicCast | execute; Object:Object<me -> then; CastFailed; AsBP Lamp:BP_Lamp; bSuccess:bool!hidden | TargetType=@BP_Lamp
        > Print lamp
        lamp.CastFailed > Print no lamp";
    prints(script, &["BP_Test_0", "no lamp"]);
}

#[test]
fn a_pure_cast_is_evaluated_at_each_use() {
    let script = "me: Self
        other: Get Other:Object
        cast: DynamicCast | Object:Object<other -> AsActor:Actor; bSuccess:bool | TargetType=@Actor | bIsPureCast=True
        BeginPlay
        > Print <cast.bSuccess
        > Set Other:Object<me
        > Print <cast.bSuccess
        > Print <cast.AsActor";
    prints(script, &["false", "true", "BP_Test_0"]);
}

#[test]
fn a_class_cast() {
    let script = "BeginPlay
        > kind: Set Kind:class Actor=BP_Lamp
        > ClassDynamicCast | execute; Class:class Object<kind -> then; CastFailed; AsBP Lamp:class BP_Lamp; bSuccess:bool!hidden | TargetType=@BP_Lamp
        > Print lamp";
    prints(script, &["lamp"]);
}

#[test]
fn a_validated_get() {
    let script = "me: Self
        BeginPlay
        > get: Get Other | execute -> then; else; Other:Actor | bIsPureGet=False
        > Print <get.Other
        get.else > Print none
        > Set Other:Actor<me
        > get";
    prints(script, &["none", "BP_Test_0"]);
}

#[test]
fn spawn_sets_exposed_variables_before_begin_play() {
    let room = format!(
        "BeginPlay \n > {SPAWN}; Watts:int=60 -> then; ReturnValue:BP_Lamp \n > {SPAWN} -> then; ReturnValue:BP_Lamp"
    );
    assert_eq!(run_assets(&[("BP_Room", &room), ("BP_Lamp", LAMP)]).lines(), ["60", "40"]);
}

#[test]
fn members_of_another_blueprint() {
    let room = format!(
        "BeginPlay
         > lamp: {SPAWN} -> then; ReturnValue:BP_Lamp
         > Set BP_Lamp.Watts:int=5 | self:BP_Lamp<lamp ->
         watts: Get BP_Lamp.Watts:int | self:BP_Lamp<lamp ->
         > Print <watts
         > Call BP_Lamp.Dim | execute; self:BP_Lamp<lamp -> then"
    );
    assert_eq!(run_assets(&[("BP_Room", &room), ("BP_Lamp", LAMP)]).lines(), ["40", "5", "dimmed"]);
}

#[test]
fn several_wires_into_one_self_pin() {
    let room = format!(
        "BeginPlay
         > one: {SPAWN} -> then; ReturnValue:BP_Lamp
         > two: {SPAWN} -> then; ReturnValue:BP_Lamp
         > Call BP_Lamp.Dim | execute; self:BP_Lamp<one<two -> then"
    );
    assert_eq!(run_assets(&[("BP_Room", &room), ("BP_Lamp", LAMP)]).lines(), ["40", "40", "dimmed", "dimmed"]);
}

#[test]
fn generic_create_object() {
    let script = "me: Self
        BeginPlay
        > made: GenericCreateObject | execute; Class:class Object=BP_Note; Outer:Object<me -> then; ReturnValue:BP_Note
        valid: System IsValid | Object:Object<made -> ReturnValue:bool
        > Print <valid";
    prints(script, &["true"]);
}

#[test]
fn an_interface_message_reaches_only_those_that_implement_it() {
    let room = format!(
        "me: Self
         BeginPlay
         > lamp: {SPAWN} -> then; ReturnValue:BP_Lamp
         > Message BPI_Usable.Use | execute; self:Object<me; Force:int=1 -> then
         > Message BPI_Usable.Use | execute; self:Object<lamp; Force:int=2 -> then"
    );
    let lamp = "#set ImplementedInterfaces(0)=(Interface=@BPI_Usable)
        use: Event BPI_Usable.Use | -> Force:int
        > Print <use";
    assert_eq!(run_assets(&[("BP_Room", &room), ("BP_Lamp", lamp)]).lines(), ["2"]);
}

#[test]
fn a_pasted_interface_event_implements_its_interface() {
    let script = "me: Self
        BeginPlay
        > Message BPI_Usable.Use | execute; self:Object<me; Force:int=3 -> then
        use: Event BPI_Usable.Use | -> Force:int
        > Print <use";
    prints(script, &["3"]);
}

#[test]
fn an_interface_function_with_a_result() {
    let script = r#"#set ImplementedInterfaces(0)=(Interface=@BPI_Priced,Graphs=(EdGraph'"Get Price"'))
        me: Self
        BeginPlay
        > price: Message BPI_Priced.Get Price | execute; self:Object<me -> then; Coins:int
        > Print <price
        # Unlisted Get Price
        Entry Get Price
        > Return Get Price | Coins:int=12 ->"#;
    prints(script, &["12"]);
}

#[test]
fn a_child_overrides_and_calls_its_parent() {
    let child = "#set ParentClass=@BP_Lamp
        BeginPlay
        > Set Watts:int=100
        > CallParentFunction BP_Lamp.ReceiveBeginPlay | execute -> then
        > Call Dim | execute -> then
        Event BP_Lamp.Dim
        > Print flickers
        > CallParentFunction BP_Lamp.Dim | execute -> then";
    assert_eq!(run_assets(&[("BP_Torch", child), ("BP_Lamp", LAMP)]).lines(), ["100", "flickers", "dimmed"]);
}

#[test]
fn a_parent_call_with_no_parent_to_hand() {
    let script = "BeginPlay \n > CallParentFunction BP_Base.ReceiveBeginPlay | execute -> then \n > Print after";
    assert_eq!(run(script, "").lines(), ["after"]);
}
