//! The server through its real protocol. What each feature answers is tested in `bpvm-ide`.

mod client;

use bpvm_lsp::Ending;
use serde_json::{Value, json};

use self::client::Client;

/// Its one mistake comes after characters of two, three and four bytes.
const GUARD: &str = r#"(version: 1, blueprints: {"Guard": (help: "é€😀", variables: ["Health: Int"], defaults: {"Helth": "1"}, graph: {
    "begin": (node: "Event BeginPlay", then: "say"),
    "say": (node: "PrintString", wires: {"InString": "'é€😀' + Health"}),
})})"#;

fn sound() -> String {
    GUARD.replace(r#", defaults: {"Helth": "1"}"#, "")
}

fn utf16(text: &str) -> usize {
    text.encode_utf16().count()
}

/// The range of the last `part` of the text.
fn range_of(text: &str, part: &str, width: fn(&str) -> usize) -> Value {
    let before = &text[..text.rfind(part).unwrap()];
    let (line, character) = (before.matches('\n').count(), width(before.rsplit('\n').next().unwrap()));
    json!({"start": {"line": line, "character": character}, "end": {"line": line, "character": character + width(part)}})
}

/// Applies edits as a client that counts in UTF-16 does.
fn apply(text: &str, edits: &Value) -> String {
    let mut units: Vec<u16> = text.encode_utf16().collect();
    let offset = |at: &Value| {
        let lines = text.split_inclusive('\n').take(at["line"].as_u64().unwrap() as usize);
        lines.map(utf16).sum::<usize>() + at["character"].as_u64().unwrap() as usize
    };
    for edit in edits.as_array().unwrap().iter().rev() {
        units.splice(
            offset(&edit["range"]["start"])..offset(&edit["range"]["end"]),
            edit["newText"].as_str().unwrap().encode_utf16(),
        );
    }
    String::from_utf16(&units).unwrap()
}

#[test]
fn its_life_follows_the_specification() {
    let mut client = Client::silent();
    assert_eq!(client.request("workspace/symbol", json!({"query": ""}))["error"]["code"], -32002);
    client.open("early.ron", GUARD);
    assert_eq!(
        client.request("initialize", json!({"capabilities": {}}))["result"]["capabilities"]["positionEncoding"],
        "utf-16"
    );
    assert_eq!(client.request("initialize", json!({"capabilities": {}}))["error"]["code"], -32600);
    assert_eq!(client.request("shutdown", Value::Null).get("result"), Some(&Value::Null));
    assert_eq!(client.request("workspace/symbol", json!({"query": ""}))["error"]["code"], -32600);
    assert_eq!(client.notifications, [Value::Null; 0]);
    assert_eq!(client.exit(), Ending::Orderly);
    assert_eq!(Client::new(json!({})).exit(), Ending::Abrupt);
}

#[test]
fn a_bad_message_gets_an_error_and_the_server_goes_on() {
    let mut client = Client::new(json!({}));
    assert_eq!(client.request("textDocument/dance", json!({}))["error"]["code"], -32601);
    assert_eq!(client.request("textDocument/hover", json!({"position": 3}))["error"]["code"], -32602);
    client.send(&["{not json".to_owned()]);
    assert_eq!(client.wait_for(|message| message["id"].is_null())["error"]["code"], -32700);
    client.notify("textDocument/didOpen", json!({}));
    client.wait_for(|message| message["method"] == "window/logMessage");
    let far = json!({"position": {"line": 900, "character": 4_000_000_000_u32}});
    assert_eq!(client.ask("hover", "absent.ron", far.clone()), Value::Null);
    client.open("a.ron", GUARD);
    assert_eq!(client.ask("hover", "a.ron", far), Value::Null);
    assert_eq!(client.published("a.ron")["diagnostics"][0]["severity"], 1);
}

#[test]
fn positions_are_right_in_each_encoding_and_form_of_a_file() {
    for (encoding, width) in [("utf-16", utf16 as fn(&str) -> usize), ("utf-8", str::len)] {
        for text in [GUARD.to_owned(), format!("\u{FEFF}{}", GUARD.replace('\n', "\r\n"))] {
            let mut client = Client::new(json!({"general": {"positionEncodings": [encoding]}}));
            client.open("a.ron", &text);
            let mistake = range_of(&text, "Helth", width);
            assert_eq!(client.published("a.ron")["diagnostics"][0]["range"], mistake);
            let used = range_of(&text, "Health", width);
            assert_eq!(client.ask("hover", "a.ron", json!({"position": used["start"]}))["range"], used);
            let declared = client.ask("definition", "a.ron", json!({"position": used["end"]}));
            assert_eq!(declared["range"]["start"], range_of(&text, "Health: Int", width)["start"]);
            let removal = range_of(&text, r#", defaults: {"Helth": "1"}"#, width);
            client.send(&[client.change("a.ron", 2, json!({"range": removal, "text": ""}))]);
            assert_eq!(client.published("a.ron"), json!({"uri": client.uri("a.ron"), "version": 2, "diagnostics": []}));
        }
    }
}

#[test]
fn a_burst_of_keystrokes_is_checked_once() {
    let mut client = Client::new(json!({}));
    client.open("a.ron", &sound());
    client.published("a.ron");
    let at = &range_of(&sound(), "Health", utf16)["start"];
    let keys: Vec<_> = (2..40)
        .map(|version| client.change("a.ron", version, json!({"range": {"start": at, "end": at}, "text": "x"})))
        .collect();
    client.send(&keys);
    let published = client.published("a.ron");
    assert_eq!(published["version"], 39);
    assert!(published["diagnostics"][0]["message"].as_str().unwrap().contains(&format!("`{}Health`", "x".repeat(38))));
}

#[test]
fn a_file_that_is_not_open_has_diagnostics_until_it_is_mended_or_left() {
    let mut client = Client::new(json!({}));
    let (name, escaped) = ("the gärd 100%.ron", "the%20g%C3%A4rd%20100%25.ron");
    let wide: Vec<u8> = format!("\u{FEFF}{GUARD}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    client.write(name, &wide);
    client.open("main.ron", &format!(r#"(version: 1, imports: ["{name}"])"#));
    assert_eq!(client.published(escaped)["diagnostics"][0]["range"], range_of(GUARD, "Helth", utf16));
    client.write(name, sound());
    assert_eq!(client.published(escaped)["diagnostics"], json!([]));
    client.write(name, GUARD);
    client.notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": client.uri(escaped), "type": 2}]}));
    assert_ne!(client.published(escaped)["diagnostics"], json!([]));
    client.notify("textDocument/didClose", json!({"textDocument": {"uri": client.uri("main.ron")}}));
    assert_eq!(client.published(escaped)["diagnostics"], json!([]));
}

#[test]
fn text_with_no_file_is_checked() {
    let mut client = Client::new(json!({}));
    let document = json!({"uri": "untitled:Untitled-1", "languageId": "ron", "version": 1, "text": GUARD});
    client.notify("textDocument/didOpen", json!({"textDocument": document}));
    let published = client.wait_for(|message| message["params"]["uri"] == "untitled:Untitled-1");
    assert_eq!(published["params"]["diagnostics"][0]["range"], range_of(GUARD, "Helth", utf16));
}

#[test]
fn completion_fixes_and_formatting_are_edits_that_apply() {
    let mut client = Client::new(json!({}));
    let text = sound().replace('\n', "\r\n");
    let typed = text.replace("+ Health", "+ Healt");
    client.open("a.ron", &typed);
    let range = range_of(&typed, "Healt", utf16);
    let offered = client.ask("completion", "a.ron", json!({"position": range["end"]}));
    let item = offered["items"].as_array().unwrap().iter().find(|item| item["label"] == "Health").unwrap();
    assert_eq!((apply(&typed, &json!([item["textEdit"]])), &item["detail"]), (text.clone(), &json!("Int")));
    let actions = client.ask("codeAction", "a.ron", json!({"range": range, "context": {"diagnostics": []}}));
    assert_eq!(apply(&typed, &actions[0]["edit"]["changes"][client.uri("a.ron")]), text);

    let options = json!({"options": {"tabSize": 2, "insertSpaces": false}});
    let formatted = apply(&typed, &client.ask("formatting", "a.ron", options.clone()));
    assert!(formatted.starts_with("(\r\n    version: 1,\r\n") && !formatted.replace("\r\n", "").contains('\n'));
    client.send(&[client.change("a.ron", 2, json!({"text": formatted}))]);
    assert_eq!(client.ask("formatting", "a.ron", options.clone()), json!([]));
    client.send(&[client.change("a.ron", 3, json!({"text": &text[..text.len() - 1]}))]);
    assert_eq!(client.ask("formatting", "a.ron", options), Value::Null);
}

#[test]
fn references_and_a_rename_reach_files_that_are_not_open() {
    let mut client = Client::new(json!({}));
    let main =
        r#"(version: 1, imports: ["guard.ron"], blueprints: {"Boss": (parent: "Guard", defaults: {"Health": "50"})})"#;
    client.write("main.ron", main);
    client.open("guard.ron", &sound());
    let used = range_of(&sound(), "Health", utf16);
    let at = &used["start"];
    let found =
        client.ask("references", "guard.ron", json!({"position": at, "context": {"includeDeclaration": false}}));
    let expected = [("main.ron", range_of(main, "Health", utf16)), ("guard.ron", used.clone())];
    assert_eq!(found, json!(expected.map(|(name, range)| json!({"uri": client.uri(name), "range": range}))));
    assert_eq!(
        client.ask("prepareRename", "guard.ron", json!({"position": at})),
        json!({"range": used, "placeholder": "Health"})
    );

    let changes = client.ask("rename", "guard.ron", json!({"position": at, "newName": "Life"}))["changes"].take();
    assert_eq!(apply(main, &changes[client.uri("main.ron")]), main.replace("Health", "Life"));
    let renamed = apply(&sound(), &changes[client.uri("guard.ron")]);
    assert!(renamed.contains("' + Life\"") && renamed.contains(r#"was: {"Life": "Health"}"#), "{renamed}");

    let document = json!({"uri": client.uri("guard.ron")});
    let clash =
        client.request("textDocument/rename", json!({"textDocument": document, "position": at, "newName": "say"}));
    assert!(clash["error"]["code"] == -32803 && clash["error"]["message"].as_str().unwrap().contains("say"), "{clash}");
    let standard = &range_of(&sound(), "PrintString", utf16)["start"];
    assert_eq!(
        client.request("textDocument/prepareRename", json!({"textDocument": document, "position": standard}))["error"]
            ["code"],
        -32803
    );
}

#[test]
fn symbols_nest_only_for_a_client_that_can_show_that() {
    let mut flat = Client::new(json!({}));
    flat.write("a.ron", sound());
    assert_eq!(flat.ask("documentSymbol", "a.ron", json!({}))[1]["containerName"], "Guard");
    let found = flat.request("workspace/symbol", json!({"query": "hlth"}))["result"].take();
    assert_eq!((&found[0]["name"], &found[0]["location"]["uri"]), (&json!("Health"), &json!(flat.uri("a.ron"))));
    let mut nested =
        Client::new(json!({"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}}}));
    nested.open("a.ron", &sound());
    assert_eq!(nested.ask("documentSymbol", "a.ron", json!({}))[0]["children"][0]["detail"], "Int");
}

#[test]
fn semantic_tokens_decode_to_the_names_in_a_string() {
    let mut client = Client::silent();
    let welcome = client.request("initialize", json!({"capabilities": {}}));
    let legend = &welcome["result"]["capabilities"]["semanticTokensProvider"]["legend"]["tokenTypes"];
    let text = sound().replace("'é€😀'", "'é\n😀'");
    client.open("a.ron", &text);
    let data: Vec<usize> =
        serde_json::from_value(client.ask("semanticTokens/full", "a.ron", json!({}))["data"].take()).unwrap();
    let (mut line, mut column, mut shown) = (0, 0, Vec::new());
    for token in data.chunks(5) {
        (line, column) = (line + token[0], token[1] + if token[0] == 0 { column } else { 0 });
        let units: Vec<_> = text.lines().nth(line).unwrap().encode_utf16().skip(column).take(token[2]).collect();
        shown.push(format!("{} {}", legend[token[3]].as_str().unwrap(), String::from_utf16(&units).unwrap()));
    }
    assert_eq!(
        shown[shown.len() - 5..],
        ["property InString", "string 'é", "string 😀'", "operator +", "variable Health"]
    );
}

#[test]
fn help_stays_text() {
    let mut client = Client::new(json!({}));
    let text = r#"(version: 1, blueprints: {"Door": (help: "![a](b) <i> `A<B>`")})"#;
    client.open("a.ron", text);
    let hover = client.ask("hover", "a.ron", json!({"position": range_of(text, "Door", utf16)["start"]}));
    assert_eq!(hover["contents"]["value"], "```text\nDoor: Actor\n```\n!\\[a\\](b) \\<i\\> `A<B>`");
}

#[test]
fn a_client_that_can_watch_files_is_asked_to() {
    let mut client = Client::new(json!({"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}}));
    let request = client.wait_for(|message| message["method"] == "client/registerCapability");
    assert_eq!(request["params"]["registrations"][0]["method"], "workspace/didChangeWatchedFiles");
}
