//! The examples that end each `--help`. A test runs them all.

macro_rules! examples {
    ($($name:ident: $($line:literal)+;)*) => {
        $(pub const $name: &str = concat!("Examples:", $("\n  ", $line),+);)*
    };
}

examples! {
    BPVM:
        "bpvm check game.ron"
        "bpvm run game.ron"
        "bpvm help run";
    RUN:
        "bpvm run game.ron --stamp"
        "bpvm run game.ron --set Coins=9 --show Coins"
        "bpvm run game.ron --frames 30 --save game.save"
        "bpvm run game.ron --load game.save"
        "bpvm run game.ron --record run.html";
    CHECK:
        "bpvm check game.ron"
        "bpvm check game.ron --externs host.ron --deny --format json";
    TEST:
        "bpvm test"
        "bpvm test game.ron --filter Door --coverage";
    VIEW:
        "bpvm view game.ron -o game.html"
        "bpvm view game.ron --graph Door -o door.svg";
    IMPORT:
        "bpvm import door.t3d -o door.ron"
        "bpvm run door.ron --stub";
    TRANSLATE:
        "bpvm translate game.ron --add fr --add pt-BR"
        "bpvm translate game.ron --check"
        "bpvm run game.ron --language fr";
    FMT:
        "bpvm fmt ."
        "bpvm fmt --check game.ron";
    RENAME:
        "bpvm rename game.ron Door.Coins Gold"
        "bpvm rename game.ron Door.wait pause --dry-run";
    DIFF:
        "bpvm diff old.ron game.ron"
        "bpvm diff old.ron game.ron -o changes.svg";
    MERGE:
        "bpvm merge --install"
        "bpvm merge old.ron game.ron theirs.ron";
    PACK:
        "bpvm pack game.ron -o game.bpk"
        "bpvm run game.bpk";
    EXPORTS:
        "bpvm exports game.ron > game-exports.ron"
        "bpvm run game.ron --mod bats.ron";
    CACHE:
        "bpvm cache stats"
        "bpvm cache clean";
    CACHE_STATS:
        "bpvm cache stats";
    CACHE_CLEAN:
        "bpvm cache clean"
        "bpvm cache clean --max-days 7 --max-megabytes 100";
    CACHE_VERIFY:
        "bpvm cache verify"
        "bpvm cache verify game.ron";
    DISASM:
        "bpvm disasm game.ron"
        "bpvm disasm game.ron BeginPlay --tier plain";
    INSPECT:
        "bpvm run game.ron --frames 30 --save game.save"
        "bpvm inspect game.save";
    NODES:
        "bpvm nodes delay"
        "bpvm nodes --externs host.ron sound";
    LSP:
        "bpvm lsp"
        "bpvm lsp --stdio";
    COMPLETIONS:
        "bpvm completions bash > bpvm.bash"
        "bpvm completions zsh > _bpvm"
        "bpvm completions fish > bpvm.fish";
}
