//! How the command comes by the native tier, and what it does without.

use crate::command::bpvm;

/// It loops for long enough to be compiled.
const HOT: &str = "run tests/command/hot.ron";
const SUM: &str = "1500000\n";

#[test]
#[cfg(not(feature = "jit"))]
fn a_build_without_the_feature_refuses_the_tier_and_runs_fast() {
    bpvm(&format!("{HOT} --tier native")).assert_refused(&["native tier", "feature `jit`", "--tier fast"]);
    let mut said = bpvm(&format!("{HOT} --stats"));
    assert_eq!((said.take_native_count(), said.output().as_str()), (0, SUM));
}

#[test]
#[cfg(feature = "jit")]
fn native_is_the_default_and_compiles_only_what_is_hot() {
    for (flags, is_native) in [("", true), ("--tier native", true), ("--tier fast", false), ("--tier plain", false)] {
        let mut said = bpvm(&format!("{HOT} --stats {flags}"));
        assert_eq!((said.take_native_count() > 0, said.output().as_str()), (is_native, SUM), "{flags}");
    }
    assert_eq!(bpvm("run graphs/demos/door.ron --tier native --stats").take_native_count(), 0);
}

#[test]
#[cfg(all(feature = "jit", target_os = "linux"))]
fn where_memory_cannot_be_made_executable_the_tier_is_refused_and_the_default_is_fast() {
    use std::os::unix::process::CommandExt;

    let confined = |flags| {
        let mut command = crate::command::command(&format!("{HOT} {flags}"));
        // SAFETY: the hook only makes system calls.
        crate::command::Transcript::of(unsafe { command.pre_exec(forbid_making_memory_executable) })
    };
    confined("--tier native").assert_refused(&["native tier", "executable", "--tier fast"]);
    let mut said = confined("--stats");
    assert_eq!((said.take_native_count(), said.output().as_str()), (0, SUM));
}

/// For this process, as systemd's `MemoryDenyWriteExecute` does on any kernel: `mprotect` fails for `PROT_EXEC`.
#[cfg(all(feature = "jit", target_os = "linux"))]
fn forbid_making_memory_executable() -> std::io::Result<()> {
    use std::mem::offset_of;

    use libc::*;

    let op = |code: u32, k: u32, skip_if_false| sock_filter { code: code as u16, jt: 0, jf: skip_if_false, k };
    let mut filter = [
        op(BPF_LD | BPF_W | BPF_ABS, offset_of!(seccomp_data, nr) as u32, 0),
        op(BPF_JMP | BPF_JEQ, SYS_mprotect as u32, 3),
        op(BPF_LD | BPF_W | BPF_ABS, offset_of!(seccomp_data, args) as u32 + 2 * 8, 0),
        op(BPF_JMP | BPF_JSET, PROT_EXEC as u32, 1),
        op(BPF_RET, SECCOMP_RET_ERRNO | EPERM as u32, 0),
        op(BPF_RET, SECCOMP_RET_ALLOW, 0),
    ];
    let program = sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    let [off, on, mode]: [c_ulong; 3] = [0, 1, SECCOMP_MODE_FILTER.into()];
    // SAFETY: these are the arguments that each option takes, and the kernel copies the filter.
    let is_set = unsafe {
        prctl(PR_SET_NO_NEW_PRIVS, on, off, off, off) == 0 && prctl(PR_SET_SECCOMP, mode, &raw const program) == 0
    };
    if is_set { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}
