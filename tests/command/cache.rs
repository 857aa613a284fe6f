//! The command's cache, always in a folder of the test's own.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use crate::command::packs::SAID;
use crate::command::{Folder, Transcript};
use crate::support::with_cache;

const GAME: &str = "run game.ron --externs host.ron --stub";

impl Folder {
    fn cached(&self, line: &str) -> Command {
        let mut command = self.command(line);
        with_cache(&mut command, &self.path("cache"));
        command
    }

    fn entries(&self, folder: &str) -> Vec<PathBuf> {
        let paths = fs::read_dir(self.path(folder)).into_iter().flatten().map(|file| file.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "bpvm-entry")).collect()
    }

    /// Checks that the cache changes nothing, and gives whether it had the program.
    #[track_caller]
    fn hits_with(&self, line: &str, change: impl FnOnce(&mut Command) -> &mut Command) -> bool {
        let mut said = Transcript::of(change(self.cached(line).arg("--stats")));
        let was_ready = said.take_was_ready();
        assert_eq!(said, self.bpvm(line));
        was_ready
    }

    #[track_caller]
    fn hits(&self, line: &str) -> bool {
        self.hits_with(line, |command| command)
    }

    #[track_caller]
    fn maintenance(&self, line: &str) -> Transcript {
        Transcript::of(&mut self.cached(&format!("cache {line}")))
    }

    fn layers(&self, layers: &str) {
        self.write("layers.ron", format!("(version: 1, layers: [{layers}])"));
    }
}

fn set_age(path: &PathBuf, days: u64) {
    let time = SystemTime::now() - Duration::from_secs(days * 86_400);
    File::options().append(true).open(path).unwrap().set_modified(time).unwrap();
}

#[test]
fn an_edit_of_any_import_is_seen_and_undoing_it_hits_again() {
    let folder = Folder::with_game(".");
    assert!(!folder.hits(GAME) && folder.hits(GAME));
    folder.write("lib/more.ron", "(version: 1)");
    for (file, old, new) in [
        ("game.ron", "Left", "Kept"),
        ("lib/purse.ron", "[5, 20]", "[5, 21]"),
        ("lib/coins.ron", "From.Coins[Index]", "From.Coins[0]"),
        ("lib/coins.ron", "version: 1,", "version: 1, imports: [\"more.ron\"],"),
        ("host.ron", "Name: String", "Name: Name"),
    ] {
        folder.edit(file, old, new);
        assert!(!folder.hits(GAME) && folder.hits(GAME), "{file}");
        folder.edit(file, new, old);
        assert!(folder.hits(GAME), "{file}");
    }
    fs::remove_file(folder.path("lib/coins.ron")).unwrap();
    Transcript::of(&mut folder.cached(GAME)).assert_refused(&["lib/coins.ron"]);
}

#[test]
fn flags_that_change_the_code_have_entries_of_their_own() {
    let folder = Folder::with_game(".");
    for flags in ["", "--tier plain", "--trace", "--set Mood=Mood.Angry", "--set Mood=Mood.Calm", "--show Mood"] {
        let line = format!("{GAME} {flags}");
        assert!(!folder.hits(&line) && folder.hits(&line), "{flags}");
    }
    assert!(folder.hits(&format!("{GAME} --seed 3 --fps 10")));
    let hostless = "run game.ron --externs host.ron";
    assert_eq!(Transcript::of(&mut folder.cached(hostless)), folder.bpvm(hostless));
}

#[test]
fn a_team_shares_entries_across_checkouts_and_warnings_name_each_ones_files() {
    let (one, other) = (Folder::with_game("."), Folder::with_game("work/copy"));
    fs::create_dir(one.path("team")).unwrap();
    assert!(!one.hits_with(GAME, |command| command.env("BPVM_SHARED_CACHE_DIR", one.path("team"))));
    let line = "run work/copy/game.ron --externs work/copy/host.ron --stub";
    assert!(other.hits_with(line, |command| command.env("BPVM_SHARED_CACHE_DIR", one.path("team"))));
    assert!(other.hits(line), "the hit has filled the local folder");
}

#[test]
fn flipped_cut_and_swapped_entries_are_rebuilt_in_silence() {
    let folder = Folder::with_game(".");
    folder.hits(GAME);
    let entries = folder.entries("cache");
    assert_eq!(entries.len(), 3);
    for (path, other) in entries.iter().zip(entries.iter().cycle().skip(1)) {
        let whole = fs::read(path).unwrap();
        let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat();
        let (cut, swapped) = (whole[..whole.len() / 2].to_vec(), fs::read(other).unwrap());
        for damaged in [flipped(0), flipped(whole.len() / 2), flipped(whole.len() - 1), cut, Vec::new(), swapped] {
            fs::write(path, damaged).unwrap();
            assert!(!folder.hits(GAME));
            assert!(fs::read(path).unwrap() == whole);
        }
    }
}

#[test]
fn eight_processes_share_one_folder_while_it_is_cleaned() {
    let folder = Folder::with_game(".");
    for round in 0..4 {
        let start = |line: &str| folder.cached(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let line = format!("{GAME} --set Purse=Purse([{round},20])");
        let (runs, cleaner) = ([(); 8].map(|()| start(&line)), (round % 2 == 1).then(|| start("cache clean")));
        let expected = folder.bpvm(&line);
        for run in runs {
            let output = run.wait_with_output().unwrap();
            assert_eq!((output.status.code(), &*output.stdout), (Some(0), SAID.as_bytes()));
            assert_eq!(String::from_utf8_lossy(&output.stderr), expected.stderr);
        }
        assert!(
            cleaner.map_or_else(|| folder.hits(&line), |cleaner| cleaner.wait_with_output().unwrap().status.success())
        );
        assert!(folder.maintenance("verify").output().contains(" 0 damaged"));
    }
}

#[cfg(unix)]
#[test]
fn a_writer_that_is_killed_or_finds_no_room_leaves_no_half_entry() {
    let folder = Folder::new();
    let limited = |script: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, "sh", env!("CARGO_BIN_EXE_bpvm"), "run", "sampler.ron", "--frames", "1"]);
        with_cache(shell.current_dir(&folder.0), &folder.path("cache")).output().unwrap()
    };
    let full = limited(r#"trap '' XFSZ; ulimit -f 1; exec "$@""#);
    let notices = String::from_utf8(full.stderr).unwrap();
    assert!(
        full.status.success() && notices.starts_with("note: cannot write") && notices.lines().count() == 1,
        "{notices}"
    );
    assert_eq!(limited(r#"ulimit -c 0; ulimit -f 1; exec "$@""#).status.code(), None);
    assert_eq!(folder.entries("cache"), Vec::<PathBuf>::new());
    assert!(!folder.hits("run sampler.ron --frames 1") && folder.hits("run sampler.ron --frames 1"));
    folder.maintenance("clean").output();
    assert_eq!(fs::read_dir(folder.path("cache")).unwrap().count(), 0);
}

#[test]
fn any_trouble_costs_one_notice() {
    let folder = Folder::with_game(".");
    let expected = folder.bpvm(GAME);
    for (layers, cause) in [
        (r#"Folder(path: "game.ron/cache", env: "NONE"), Folder(path: "host.ron")"#, "game.ron/cache"),
        (r#"Background(Folder(path: "unmounted", shared: true))"#, "unmounted"),
        (r#"Folder(path: "absent", env: "NONE", read_only: true)"#, "absent"),
        (r#"Archive(path: "absent.cache")"#, "absent.cache"),
        (r#"Memory(boot: "game.ron")"#, "not a boot file"),
        (r#"Folder(pth: "x")"#, "layers.ron:1:"),
    ] {
        folder.layers(layers);
        let said = Transcript::of(folder.cached(GAME).args(["--cache-config", "layers.ron"]));
        let notice = said.stderr.strip_prefix(&expected.stderr).unwrap();
        assert_eq!((said.status, &*said.stdout, notice.lines().count()), (0, SAID, 1), "{said}");
        assert!(notice.starts_with("note: ") && notice.contains(cause), "{notice}");
    }
    assert!(!folder.path("unmounted").exists() && !folder.path("absent").exists());
    folder.maintenance("stats --cache-config layers.ron").assert_refused(&["layers.ron:1:", "pth"]);
}

#[test]
fn a_boot_file_serves_later_runs_and_as_an_archive() {
    let folder = Folder::with_game(".");
    let hits = || folder.hits_with(GAME, |command| command.env("BPVM_CACHE_CONFIG", "layers.ron"));
    folder.layers(r#"Memory(boot: "boot.cache")"#);
    assert!(!hits() && hits());
    let whole = folder.read("boot.cache");
    folder.write("boot.cache", &whole[..whole.len() - 9]);
    assert!(!hits() && hits());

    folder.layers(r#"Folder(), Archive(path: "boot.cache")"#);
    assert!(hits() && folder.hits(GAME));
    folder.maintenance("clean --cache-config layers.ron").output();
    assert_eq!((folder.entries("cache").len(), folder.read("boot.cache").len()), (0, whole.len()));
}

#[test]
fn a_read_only_folder_is_read_and_never_changed() {
    let folder = Folder::with_game(".");
    folder.hits(GAME);
    folder.layers("Folder(read_only: true)");
    let hits = |line: &str| folder.hits_with(line, |command| command.args(["--cache-config", "layers.ron"]));
    assert!(hits(GAME) && !hits("run sampler.ron --frames 1"));
    folder.maintenance("clean --shared --cache-config layers.ron").output();
    assert_eq!(folder.entries("cache").len(), 3);
}

#[test]
fn it_can_be_turned_off() {
    let folder = Folder::with_game(".");
    assert!(!folder.hits_with(GAME, |command| command.arg("--no-cache")));
    assert!(!folder.hits_with(GAME, |command| command.env("BPVM_NO_CACHE", "1")));
    assert!(!folder.path("cache").exists());
    folder.hits_with(GAME, |command| command.env("BPVM_NO_CACHE", "0"));
    assert!(folder.hits(GAME) && !folder.hits_with(GAME, |command| command.arg("--no-cache")));
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_setting_it_is_in_the_platforms_folder() {
    let folder = Folder::with_game(".");
    folder.hits_with(GAME, |command| command.env_remove("BPVM_CACHE_DIR").env("XDG_CACHE_HOME", folder.path("home")));
    assert_eq!(folder.entries("home/bpvm").len(), 3);
}

#[test]
fn stats_add_up_the_runs() {
    let folder = Folder::new();
    (0..3).for_each(|_| _ = folder.hits("run sampler.ron --frames 1"));
    let stats = folder.maintenance("stats").output();
    assert!(stats.lines().next().unwrap().contains("cache: 1 entry in "), "{stats}");
    let rows: Vec<Vec<&str>> = stats.lines().skip(3).map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows.iter().map(|row| row[7]).collect::<Vec<_>>(), ["hierarchy", "short", "checksum", "folder"]);
    assert!(rows.iter().all(|row| row[..4] == ["2", "1", "1", "0"]), "{stats}");
}

#[test]
fn cleaning_goes_by_age_and_size_and_spares_what_is_not_the_caches() {
    let folder = Folder::with_game(".");
    folder.hits(GAME);
    let entries = folder.entries("cache");
    let others = ["notes.txt", "mine.bpvm-entry", "0123456789abcdef0123456789abcdef"]
        .map(|name| folder.path("cache").join(name));
    others.iter().for_each(|path| fs::write(path, "mine").unwrap());
    others.iter().chain(&entries[..1]).for_each(|path| set_age(path, 10));
    set_age(&entries[1], 2);

    folder.maintenance("clean --max-days 5").output();
    assert_eq!(entries.iter().map(|path| path.exists()).collect::<Vec<_>>(), [false, true, true]);
    let megabytes = (fs::metadata(&entries[2]).unwrap().len() + 1) as f64 / 1_048_576.0;
    folder.maintenance(&format!("clean --max-megabytes {megabytes}")).output();
    assert_eq!(entries.iter().map(|path| path.exists()).collect::<Vec<_>>(), [false, false, true]);
    folder.maintenance("clean").output();
    assert!(fs::read_dir(folder.path("cache")).unwrap().count() == 3 && others.iter().all(|path| path.exists()));
}

#[test]
fn a_shared_folder_is_cleaned_only_when_asked() {
    let folder = Folder::with_game(".");
    fs::create_dir(folder.path("team")).unwrap();
    folder.layers(r#"Folder(path: "team", shared: true)"#);
    folder.hits_with(GAME, |command| command.args(["--cache-config", "layers.ron"]));
    for (flag, left) in [("", 3), ("--shared", 0)] {
        folder.maintenance(&format!("clean {flag} --cache-config layers.ron")).output();
        assert_eq!(folder.entries("team").len(), left);
    }
}

#[test]
fn a_run_that_writes_drops_what_is_old_and_a_hit_keeps_an_entry_young() {
    let folder = Folder::with_game(".");
    folder.hits(GAME);
    folder.hits("run sampler.ron --frames 1");
    fs::read_dir(folder.path("cache")).unwrap().for_each(|file| set_age(&file.unwrap().path(), 40));
    assert!(folder.hits(GAME) && !folder.hits("run sampler.ron --frames 1 --tier plain"));
    assert!(folder.hits(GAME) && !folder.hits("run sampler.ron --frames 1"));
}

#[test]
fn verify_finds_damage_and_compares_with_compiling() {
    let folder = Folder::with_game(".");
    folder.hits(GAME);
    let said = folder.maintenance("verify game.ron sampler.ron --externs host.ron").output();
    assert!(
        said.ends_with("0 damaged\ngame.ron: compiles to what the cache has\nsampler.ron: was not in the cache\n"),
        "{said}"
    );
    let entries = folder.entries("cache");
    fs::write(&entries[0], "garbage").unwrap();
    fs::copy(&entries[1], &entries[2]).unwrap();
    let said = folder.maintenance("verify");
    assert!(said.status == 1 && said.stdout.contains("2 damaged"), "{said}");
    assert!(folder.maintenance("verify").output().contains("2 entries"));
}
