//! Unreal's rules for strings: containers ignore their case, and some searches have edges of their own.

use crate::import::{Dialect, export, import, prints, run_graph};

#[test]
fn searches_of_an_array_ignore_case() {
    let script = "tags: Get Tags:[string]
        made: MakeArray | [0]:string=Oak; [1]:string=None; [2]:string=OAK -> Array:[string]
        other: MakeArray | [0]:string=oak; [1]:string=none; [2]:string=oak -> Array:[string]
        BeginPlay
        > Set Tags:[string]<made
        found: Array Array_Find | TargetArray:[string]&<tags; ItemToFind:string&=oak -> ReturnValue:int
        empty: Array Array_Contains | TargetArray:[string]&<tags; ItemToFind:string& -> ReturnValue:bool
        same: Array Array_Identical | ArrayA:[string]&<tags; ArrayB:[string]&<other -> ReturnValue:bool
        all: String JoinStringArray | SourceArray:[string]&<tags; Separator:string=+ -> ReturnValue:string
        > Print <found
        > Print <empty
        > Print <same
        > added: Array Array_AddUnique | execute; TargetArray:[string]&<tags; NewItem:string&=NONE -> then; ReturnValue:int
        > Print <added
        > Array Array_RemoveItem | execute; TargetArray:[string]&<tags; Item:string&=oAk -> then; ReturnValue:bool
        > Print <all";
    prints(script, &["0", "false", "true", "-1", "None"]);
}

#[test]
fn localised_text_keeps_its_case() {
    let script = "made: MakeArray | [0]:text=Oak; [1]:text=oak -> Array:[text]
        found: Array Array_Find | TargetArray:[text]&<made; ItemToFind:text&=oak -> ReturnValue:int
        BeginPlay
        > Print <found";
    prints(script, &["1"]);
}

#[test]
fn the_keys_of_a_map_ignore_case_and_keep_their_latest_spelling() {
    let script = "stock: Get Stock:{string,int}
        made: MakeMap | Key 0:string=oak; Value 0:int=1; Key 1:string=OAK; Value 1:int=2; Key 2:string=Elm; Value 2:int=3 -> Map:{string,int}
        BeginPlay
        > Set Stock:{string,int}<made
        > Maps Map_Add | execute; TargetMap:{string,int}&<stock; Key:string&=ELM; Value:int&=4 -> then
        > Maps Map_Add | execute; TargetMap:{string,int}&<stock; Key:string&; Value:int&=5 -> then
        > keys: Maps Map_Keys | execute; TargetMap:{string,int}&<stock -> then; Keys:[string]
        all: String JoinStringArray | SourceArray:[string]&<keys; Separator:string=+ -> ReturnValue:string
        oak: Maps Map_Find | TargetMap:{string,int}&<stock; Key:string&=Oak -> Value:int; ReturnValue:bool
        has: Maps Map_Contains | TargetMap:{string,int}&<stock; Key:string&=elm -> ReturnValue:bool
        > Print <all
        > Print <oak
        > Print <has
        > Maps Map_Remove | execute; TargetMap:{string,int}&<stock; Key:string&=eLm -> then; ReturnValue:bool
        > Print <has";
    prints(script, &["OAK+ELM+", "2", "true", "false"]);
}

#[test]
fn the_items_of_a_set_ignore_case() {
    let script = "a: MakeSet | [0]:string=oak; [1]:string=OAK; [2]:string=elm -> Set:{string}
        b: MakeSet | [0]:string=Elm; [1]:string=Ash -> Set:{string}
        BeginPlay
        > both: Sets Set_Union | execute; A:{string}&<a; B:{string}&<b -> then; Result:{string}
        > list: Sets Set_ToArray | execute; A:{string}&<both -> then; Result:[string]
        all: String JoinStringArray | SourceArray:[string]&<list; Separator:string=+ -> ReturnValue:string
        > Print <all";
    prints(script, &["OAK+Elm+Ash"]);
}

#[test]
fn a_string_inside_a_struct_ignores_case() {
    let script = "oak: MakeStruct | Wood:string=Oak; Age:int=3 -> S_Tree:S_Tree | StructType=@S_Tree
        loud: MakeStruct | Wood:string=OAK; Age:int=3 -> S_Tree:S_Tree | StructType=@S_Tree
        made: MakeArray | [0]:S_Tree<oak -> Array:[S_Tree]
        found: Array Array_Contains | TargetArray:[S_Tree]&<made; ItemToFind:S_Tree&<loud -> ReturnValue:bool
        BeginPlay
        > Print <found";
    prints(script, &["true"]);
}

#[test]
fn a_macro_with_wildcards_ignores_case() {
    let script = "made: MakeArray | [0]:string=Elm; [1]:string=Oak -> Array:[string]
        at: Macro BP_Test.Locate | Items:[string]<made; Item:string=OAK -> Index:int
        BeginPlay
        > Print <at
        # MacroGraphs Locate
        in: Inputs | -> Items:[wildcard]; Item:wildcard
        found: Array Array_Find | TargetArray:[wildcard]&<in.Items; ItemToFind:wildcard&<in.Item -> ReturnValue:int
        Outputs | Index:int<found ->";
    prints(script, &["1"]);
}

#[test]
fn many_keys_take_few_steps() {
    let script = "stock: Get Stock:{string,int}
        BeginPlay
        > loop: Macro ForLoop | execute; FirstIndex:int=1; LastIndex:int=20000 -> LoopBody; Index:int; Completed
        key: String BuildString_Int | AppendTo:string=Key; Prefix:string; InInt:int<loop.Index; Suffix:string -> ReturnValue:string
        > Maps Map_Add | execute; TargetMap:{string,int}&<stock; Key:string&<key; Value:int&=1 -> then
        count: Maps Map_Length | TargetMap:{string,int}&<stock -> ReturnValue:int
        loop.Completed > Print <count";
    let graph = import(export("BP_Test", script, Dialect::Ue55)).graph;
    // Comparing each key with all before it would take 200,000 steps at the least.
    assert_eq!(run_graph(&graph, "--max-steps 60000").lines(), ["20000"]);
}

#[test]
fn an_empty_delimiter_gives_no_pieces() {
    let script = "none: Get Nothing:string
        typed: String ParseIntoArray | SourceString:string=a b; Delimiter:string; CullEmptyStrings:bool=false -> ReturnValue:[string]
        wired: String ParseIntoArray | SourceString:string=a b; Delimiter:string<none; CullEmptyStrings:bool=true -> ReturnValue:[string]
        first: Array Array_Length | TargetArray:[string]&<typed -> ReturnValue:int
        second: Array Array_Length | TargetArray:[string]&<wired -> ReturnValue:int
        BeginPlay
        > Print <first
        > Print <second";
    prints(script, &["0", "0"]);
}

#[test]
fn the_edges_of_searches_and_tests() {
    let find = |from_end: bool, start: i32| {
        format!(
            "FindSubstring | SearchIn:string=abab; Substring:string=b; bSearchFromEnd:bool={from_end}; \
             StartPosition:int={start} -> ReturnValue:int"
        )
    };
    let is_numeric = |text: &str| format!("IsNumeric | SourceString:string={text} -> ReturnValue:bool");
    let cases = [
        (find(false, -1), "1"),
        (find(false, 9), "3"),
        (find(true, -1), "3"),
        (find(true, 3), "1"),
        (find(true, -2), "-1"),
        (is_numeric("-"), "true"),
        (is_numeric("1.5"), "true"),
        (is_numeric("1.5."), "false"),
        (is_numeric(""), "false"),
    ];
    let lines = cases.iter().enumerate().map(|(at, (node, _))| format!("it{at}: String {node}\n> Print <it{at}\n"));
    prints(&format!("BeginPlay\n{}", lines.collect::<String>()), &cases.map(|(_, result)| result));
}
