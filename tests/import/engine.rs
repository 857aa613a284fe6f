//! What needs the engine becomes an extern, which runs under `--stub`.

use crate::import::{Dialect, assert_holds, import, paste, prints, run};

/// Raises an event as a host would, and checks what is printed.
#[track_caller]
fn raises(script: &str, call: &str, lines: &[&str]) {
    assert_eq!(run(script, &format!("--call '{call}'")).lines(), lines);
}

#[test]
fn a_call_has_its_true_signature_without_hidden_pins() {
    let script = "BeginPlay
        > Gameplay ApplyRadialDamage | execute; WorldContextObject:Object!hidden; BaseDamage:float32=20; Origin:Vector=1,2,3; IgnoreActors:[Actor]& -> then; ReturnValue:bool";
    let said = run(script, "");
    assert_eq!(
        said.stubs(),
        ["ApplyRadialDamage(BaseDamage = 20.0, Origin = X=1.000 Y=2.000 Z=3.000, IgnoreActors = [])"]
    );
    let signature = ["BaseDamage: Float", "Origin: Vector", "IgnoreActors: Array<Actor>", "ReturnValue: Bool"];
    assert_holds(&import(paste(script, Dialect::Ue55)).graph, &signature);
}

#[test]
fn a_method_and_a_property_of_an_engine_class() {
    let script = "BeginPlay
        > light: SpawnActorFromClass | execute; Class:class Actor=PointLight; SpawnTransform:Transform -> then; ReturnValue:PointLight
        > Call Light.SetBrightness | execute; self:Light<light; NewBrightness:float32=2 -> then
        > Set Light.bEnabled:bool=true | self:Light<light ->
        > Call Actor.SetActorHiddenInGame | execute; self:Actor<light; bNewHidden:bool=true -> then
        > Print done";
    let said = run(script, "");
    assert_eq!(said.lines(), ["done"]);
    assert_holds(&said.stderr, &["SetBrightness(", "SetActorHiddenInGame("]);
}

#[test]
fn one_function_with_the_pins_of_two_versions() {
    let script = "BeginPlay
        > Gameplay OpenLevel | execute; LevelName:name=Cave -> then
        > Gameplay OpenLevel | execute; LevelName:name=Town; bAbsolute:bool=true -> then";
    assert_holds(&run(script, "").stderr, &["LevelName = Cave", "LevelName = Town"]);
}

#[test]
fn a_latent_call_goes_on_later() {
    let script = "BeginPlay
        > Gameplay LoadStreamLevel | execute; LevelName:name=Cave; LatentInfo:LatentActionInfo=LatentInfo!hidden -> then
        > Print loaded";
    assert_eq!(run(script, "--stamp").lines(), ["[1] loaded"]);
}

#[test]
fn an_async_action_goes_on_at_once_and_again_later() {
    for class in ["AsyncAction", "LatentGameplayTaskCall", "PlayMontage"] {
        let script = format!(
            r#"BeginPlay
               > fetch: {class} | execute; URL:string=scores -> then; OnSuccess; OnFail; Size:int | ProxyFactoryFunctionName="Download" | ProxyFactoryClass=@AsyncDownload | ProxyClass=@AsyncDownload
               > Print asked
               fetch.OnSuccess > Print <fetch.Size
               fetch.OnFail > Print failed"#
        );
        assert_eq!(run(&script, "--stamp").lines(), ["[0] asked", "[1] 0"]);
    }
}

#[test]
fn an_engine_event() {
    let script = "hurt: Event Actor.ReceiveAnyDamage | -> Damage:float32; DamageCauser:Actor \n > Print <hurt";
    raises(script, "AnyDamage(2.5, None)", &["2.5"]);
}

#[test]
fn input_key_and_action_have_an_event_for_each_edge() {
    for (node, name) in [
        ("InputKey | -> Pressed; Released; Key:Key | InputKey=SpaceBar", "SpaceBar"),
        ("InputDebugKey | -> Pressed; Released; Key:Key | InputKey=SpaceBar", "SpaceBar"),
        (r#"InputAction | -> Pressed; Released; Key:Key | InputActionName="Jump""#, "Jump"),
        ("InputTouch | -> Pressed; Released; Moved; Location:Vector", "Touch"),
    ] {
        let script = format!("input: {node} \n > Print down \n input.Released > Print up");
        let flags = format!("--call '{name}Released()' --call '{name}Pressed()'");
        assert_eq!(run(&script, &flags).lines(), ["up", "down"]);
    }
}

#[test]
fn an_input_action_may_be_named_like_the_function_that_it_calls() {
    let script = r#"InputAction | -> Pressed; Released; Key:Key | InputActionName="Jump"
        > Call Jump | execute -> then"#;
    assert_holds(&run(script, "--call 'JumpPressed()'").stderr, &["Jump("]);
}

#[test]
fn input_axis_events() {
    let pins = "-> OutputDelegate:delegate; then; AxisValue";
    let axis = format!(
        r#"axis: InputAxisEvent | {pins}:float32 | InputAxisName="Move Forward" | CustomFunctionName="InpAxisEvt_Move Forward_K2Node_InputAxisEvent_0""#
    );
    raises(&format!("{axis} \n > Print <axis"), "MoveForward(0.5)", &["0.5"]);
    raises(
        &format!("axis: InputAxisKeyEvent | {pins}:float32 | AxisKey=MouseX \n > Print <axis"),
        "MouseX(2)",
        &["2.0"],
    );
    let tilt = format!("axis: InputVectorAxisEvent | {pins}:Vector | AxisKey=Tilt \n > Print <axis");
    raises(&tilt, "Tilt(Vector(1, 2, 3))", &["X=1.000 Y=2.000 Z=3.000"]);
}

#[test]
fn an_enhanced_input_actions_value_is_that_of_the_edge_that_fired() {
    let script = r#"look: InputBlueprintNodes.K2Node_EnhancedInputAction | -> Triggered; Started; Ongoing; Canceled; Completed; ActionValue:float | InputAction=InputAction'"/Game/Input/IA_Look.IA_Look"'
        > say: Print <look.ActionValue
        look.Completed > say"#;
    assert_eq!(run(script, "--call 'IA_LookTriggered(1)' --call 'IA_LookCompleted(2)'").lines(), ["1.0", "2.0"]);
}

#[test]
fn bound_events_of_components_and_actors() {
    let pins = "-> OutputDelegate:delegate; then; OtherBodyIndex:int";
    let component = format!(
        r#"on: ComponentBoundEvent | {pins} | DelegatePropertyName="OnComponentBeginOverlap" | DelegateOwnerClass=@PrimitiveComponent | ComponentPropertyName="Trigger"
           > Print <on"#
    );
    raises(&component, "TriggerOnComponentBeginOverlap(4)", &["4"]);
    let actor = format!(
        r#"on: ActorBoundEvent | {pins} | DelegatePropertyName="OnActorHit" | DelegateOwnerClass=@Actor | EventOwner=TriggerBox'"/Game/Maps/Cave.Cave:PersistentLevel.Plate"'
           > Print <on"#
    );
    raises(&actor, "PlateOnActorHit(5)", &["5"]);
}

#[test]
fn nodes_that_ask_the_engine_for_a_value() {
    for (node, value) in [
        (
            r#"GetInputAxisValue | InputAxisName:name=Turn!hidden -> ReturnValue:float32 | InputAxisName="Turn" | FunctionReference=(MemberName="GetInputAxisValue",bSelfContext=True)"#,
            "0.0",
        ),
        (
            r#"GetInputAxisKeyValue | InputAxisKey:Key=MouseX!hidden -> ReturnValue:float32 | InputAxisKey=MouseX | FunctionReference=(MemberName="GetInputAxisKeyValue",bSelfContext=True)"#,
            "0.0",
        ),
        ("GetSubsystem | -> ReturnValue:QuestSubsystem | CustomClass=@QuestSubsystem", "None"),
        ("GetEngineSubsystem | -> ReturnValue:AudioSubsystem | CustomClass=@AudioSubsystem", "None"),
        (
            "GetSubsystemFromPC | PlayerController:PlayerController -> ReturnValue:InputSubsystem | CustomClass=@InputSubsystem",
            "None",
        ),
        (
            r#"Literal | -> Plate:TriggerBox | ObjectRef=TriggerBox'"/Game/Maps/Cave.Cave:PersistentLevel.Plate"'"#,
            "None",
        ),
        ("ConvertAsset | Input:softobject Texture2D -> Output:Texture2D", "None"),
    ] {
        prints(&format!("it: {node} \n BeginPlay \n > Print <it"), &[value]);
    }
}

#[test]
fn nodes_that_have_the_engine_do_something() {
    for node in [
        "UMGEditor.K2Node_CreateWidget | execute; Class:class UserWidget=BP_Menu; OwningPlayer:PlayerController -> then; ReturnValue:BP_Menu",
        r#"AddComponent | execute; self:self; TemplateName:name=NODE_AddLight-0!hidden; bManualAttachment:bool; RelativeTransform:Transform& -> then; ReturnValue:LightComponent | FunctionReference=(MemberName="AddComponent",bSelfContext=True)"#,
        "GetDataTableRow | execute; DataTable:DataTable=DT_Items; RowName:name=Rope -> then; RowNotFound; ReturnValue:S_Item",
        "SetVariableOnPersistentFrame | execute; K2Node_Event_Speed:float -> then",
        "SomePlugin.K2Node_RollCredits | execute; Speed:float=2 -> then",
    ] {
        prints(&format!("BeginPlay \n > {node} \n > Print after"), &["after"]);
    }
}
