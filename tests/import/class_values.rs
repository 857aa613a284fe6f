//! The file of values beside an export, and what the graph says where there is none.

use crate::import::{Dialect, Folder, assert_holds, edit, export};
use crate::support::{Transcript, with_cache};

const VALUES: &str = include_str!("shop.t3d.values");

const SHOP: &str = r#"#var Top Price:int
    #var Prices:[int]
    #var Sign:text
    #var Sold:int
    BeginPlay
    top: Get Top Price:int
    > Print <top
    sign: Get Sign:text
    > Print <sign
    purse: Get Purse:BP_Purse
    coins: Get BP_Purse.Coins:int | self:BP_Purse<purse ->
    > Print <coins
    trader: Call Actor.ActorHasTag | self:Actor; Tag:name=Trader -> ReturnValue:bool
    > Print <trader
    > row: GetDataTableRow | execute; DataTable:DataTable=DT_Wares; RowName:name=Rope -> then; RowNotFound; ReturnValue:S_Ware
    ware: BreakStruct | S_Ware:S_Ware<row -> Price:int; Title:text; Size:Vector; Kind:EKind; Tags:[name]; Stock:{name,int}; Maker:class Actor | StructType=@S_Ware
    > Print <ware.Title
    > Print <ware.Size
    > shutter: Timeline | Play -> Update; Finished; Clank; Lift:Vector | TimelineName="Shutter"
    > Print <shutter.Lift
    shutter.Clank > Print clank
    row.RowNotFound > Print none
    > shutter"#;

const PURSE: &str = "#set ParentClass=@ActorComponent
    #var Coins:int=1
    BeginPlay";

const PRINTED: [&str; 9] = [
    "250",
    "Open, \"always\"",
    "40",
    "true",
    "Tom's rope, coiled",
    "X=1.000 Y=2.000 Z=3.000",
    "X=0.000 Y=0.000 Z=50.000",
    "clank",
    "X=0.000 Y=0.000 Z=100.000",
];

fn shop() -> Folder {
    let folder = Folder::new();
    folder.write("shop.t3d", export("BP_Shop", SHOP, Dialect::Ue55) + &export("BP_Purse", PURSE, Dialect::Ue55));
    folder
}

#[test]
fn the_values_give_defaults_components_tracks_and_rows() {
    let folder = shop();
    folder.write("shop.t3d.values", VALUES);
    let report = folder.bpvm("import shop.t3d -o shop.ron").stderr;
    insta::assert_snapshot!(format!("{}--- report\n{report}", folder.read("shop.ron")));
    assert_eq!(folder.bpvm("pack shop.t3d -o shop.bpk").status, 0);
    for file in ["shop.ron", "shop.t3d", "shop.bpk"] {
        let said = folder.bpvm(&format!("run {file} --fps 1 --strict"));
        assert_eq!(said.lines(), PRINTED, "{said}");
    }
}

#[test]
fn a_run_of_the_written_graph_shows_each_unknown_value() {
    let folder = shop();
    folder.bpvm("import shop.t3d -o shop.ron");
    let unknown = "// Unknown to the importer: the text gives no default for `TopPrice`.\n                \"print";
    assert_holds(&folder.read("shop.ron"), &[unknown]);
    let notes = [
        "no default for `TopPrice`",
        "no default for `Prices`, `Sold`",
        "`Purse` is taken to be a component",
        "the rows of `DT_Wares`, so it has none",
        "the keys of `Lift`, so it stays at zero",
        "the keys of `Clank`, so it never fires",
        "so it lasts 5 seconds",
    ];
    for file in ["shop.ron", "shop.t3d"] {
        let said = folder.bpvm(&format!("run {file} --fps 1"));
        assert_holds(&said.stderr, &notes);
        assert_eq!(said.lines()[..5], ["0", "", "1", "false", "none"]);
        assert!(!said.stdout.contains("clank"), "{said}");
    }
}

#[test]
fn the_cache_notices_values_that_appear_or_change() {
    let folder = shop();
    let cache = folder.0.path().join("cache");
    let first_line = || Transcript::of(with_cache(&mut folder.command("run shop.t3d"), &cache)).lines()[0].to_owned();
    assert_eq!(first_line(), "0");
    folder.write("shop.t3d.values", VALUES);
    assert_eq!(first_line(), "250");
    folder.write("shop.t3d.values", edit(VALUES, "=250", "=9"));
    assert_eq!(first_line(), "9");
}

#[test]
fn values_that_are_damaged_or_for_another_blueprint_are_refused() {
    let folder = shop();
    let cases = [
        (edit(VALUES, "Name=\"BP_Shop\"", "Name=\"BP_Inn\""), "the values of `BP_Inn`, which is not imported"),
        (VALUES.trim_end().trim_end_matches("End Object").to_owned(), "has no `End Object`"),
    ];
    for (values, message) in cases {
        folder.write("shop.t3d.values", values);
        for command in ["import shop.t3d", "run shop.t3d"] {
            let said = folder.bpvm(command);
            assert_ne!(said.status, 0);
            assert_holds(&said.stderr, &[message, "shop.t3d.values:1"]);
        }
    }
}
