//! Runs `bpvm lsp` as editors do, and Neovim with the set-up that the manual gives.

use super::pages::Page;
use crate::command::Folder;
use crate::support::Transcript;

#[test]
fn the_servers_exit_status_says_whether_it_was_shut_down() {
    let initialize = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}"#;
    let (shutdown, exit) = (r#"{"jsonrpc":"2.0","id":2,"method":"shutdown"}"#, r#"{"jsonrpc":"2.0","method":"exit"}"#);
    for (messages, status) in [(&[initialize, shutdown, exit][..], 0), (&[initialize, exit], 1), (&[initialize], 1)] {
        let folder = Folder::new();
        let framed: Vec<_> =
            messages.iter().map(|text| format!("Content-Length: {}\r\n\r\n{text}", text.len())).collect();
        folder.write("input", framed.concat());
        let said =
            Transcript::of(folder.command("lsp --stdio").stdin(std::fs::File::open(folder.path("input")).unwrap()));
        assert!(said.status == status && said.stdout.contains("completionProvider"), "{said}");
    }
}

#[test]
#[ignore = "it needs Neovim, which .ci/run installs"]
fn neovim_gets_diagnostics_completion_and_a_rename() {
    let folder = Folder::new();
    folder.write("init.lua", Page::at("docs/editors.md").first("lua"));
    folder.write("user.lua", include_str!("neovim.lua"));
    folder.write("bpvm.ron", r#"(main: "game.ron")"#);
    folder.write("game.ron", r#"(version: 1, imports: ["the guard.ron"], blueprints: {"Boss": (parent: "Guard", defaults: {"Health": "50"})})"#);
    folder.write(
        "the guard.ron",
        r#"(version: 1, blueprints: {"Guard": (variables: ["Health: Int"], graph: {
            "begin": (node: "Event BeginPlay", then: "say"),
            "say": (node: "PrintString", wires: {"InString": "'é😀 ' + Helth"}),
        })})"#,
    );
    let homes = "XDG_CACHE_HOME=$PWD XDG_STATE_HOME=$PWD XDG_DATA_HOME=$PWD";
    folder.shell(&format!("{homes} nvim --headless -n -i NONE -u init.lua 'the guard.ron' -c 'luafile user.lua'"));
    let seen = String::from_utf8(folder.read("seen.txt")).unwrap();
    assert_eq!(seen, "diagnostic on Helth: there is no node or variable named `Helth`\ncompleted\nrenamed\n");
    assert_eq!(folder.bpvm("run --show HitPoints").output(), "é😀 50\nHitPoints = 50\n");
}
