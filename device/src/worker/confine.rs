//! What a worker gives up on Linux. Each step says whether it took effect: old kernels lack some.

use std::collections::BTreeMap;
use std::env;
use std::fs;
use std::path::PathBuf;

use landlock::{
    ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus,
    Scope, path_beneath_rules,
};
use rustix::process::{Resource, Rlimit, setrlimit};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

/// Where system drivers live, and what they read to learn about the machine.
const SYSTEM: [&str; 16] = [
    "/usr",
    "/lib",
    "/lib64",
    "/nix/store",
    "/run/opengl-driver",
    "/etc/ld.so.cache",
    "/etc/drirc",
    "/sys/bus/pci",
    "/sys/dev/char",
    "/sys/devices",
    "/proc/self",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/driver",
    "/proc/modules",
    "/dev/urandom",
];

/// Leaves the drivers' files, the GPUs' device nodes and a scratch folder of this worker's own.
pub(super) fn files() -> bool {
    let restrict = || -> Result<_, RulesetError> {
        let abi = ABI::V6;
        let readable = SYSTEM.iter().map(PathBuf::from).chain(super::drivers::paths());
        let nodes = fs::read_dir("/dev").into_iter().flatten().flatten().filter(|node| {
            let name = node.file_name();
            ["dri", "nvidia", "mali", "kgsl", "dxg", "null"]
                .iter()
                .any(|p| name.to_string_lossy().starts_with(p))
        });
        let writable = nodes.map(|node| node.path()).chain(env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from));
        Ruleset::default()
            .handle_access(AccessFs::from_all(abi))?
            .handle_access(AccessNet::from_all(abi))?
            .scope(Scope::from_all(abi))?
            .create()?
            .add_rules(path_beneath_rules(readable, AccessFs::from_read(abi)))?
            .add_rules(path_beneath_rules(writable, AccessFs::from_all(abi)))?
            // A driver names its threads by writing `/proc/self/task/*/comm`, and a rule cannot name files to come.
            .add_rules(path_beneath_rules(["/proc/self/task"], AccessFs::WriteFile | AccessFs::Truncate))?
            .restrict_self()
    };
    restrict().is_ok_and(|status| status.ruleset != RulesetStatus::NotEnforced)
}

/// Allows `bytes` more address space than the open driver holds: hardware drivers reserve vast ranges.
pub(super) fn memory(bytes: u64) -> bool {
    let limit = |resource, bytes| setrlimit(resource, Rlimit { current: Some(bytes), maximum: Some(bytes) });
    let pages =
        fs::read_to_string("/proc/self/statm").ok().and_then(|text| text.split(' ').next()?.parse().ok());
    pages.is_some_and(|pages: u64| {
        let held = pages * rustix::param::page_size() as u64;
        limit(Resource::Core, 0).and(limit(Resource::As, held.saturating_add(bytes))).is_ok()
    })
}

/// Denies every thread the network, new processes, and reach into other processes.
pub(super) fn system_calls() -> bool {
    let denied = [
        libc::SYS_socket,
        libc::SYS_connect,
        libc::SYS_io_uring_setup,
        libc::SYS_execve,
        libc::SYS_execveat,
        // Its flags are out of a filter's sight; the C library falls back on `clone`.
        libc::SYS_clone3,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_fork,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_vfork,
        libc::SYS_kill,
        libc::SYS_tkill,
        libc::SYS_rt_sigqueueinfo,
        libc::SYS_rt_tgsigqueueinfo,
        libc::SYS_pidfd_send_signal,
        libc::SYS_ptrace,
        libc::SYS_pidfd_open,
        libc::SYS_process_vm_readv,
        libc::SYS_process_vm_writev,
        libc::SYS_setrlimit,
        libc::SYS_mount,
        libc::SYS_unshare,
        libc::SYS_bpf,
        libc::SYS_keyctl,
        libc::SYS_perf_event_open,
    ];
    let apply = || -> Result<(), Box<dyn std::error::Error>> {
        let mut rules: BTreeMap<_, _> = denied.iter().map(|&call| (call, Vec::new())).collect();
        // Each with the argument that tells: a clone that is no thread, another process, a new limit.
        for (call, argument, comparison, value) in [
            (libc::SYS_clone, 0, SeccompCmpOp::MaskedEq(libc::CLONE_THREAD as u64), 0),
            (libc::SYS_tgkill, 0, SeccompCmpOp::Ne, std::process::id().into()),
            (libc::SYS_prlimit64, 2, SeccompCmpOp::Ne, 0),
        ] {
            let condition = SeccompCondition::new(argument, SeccompCmpArgLen::Qword, comparison, value)?;
            rules.insert(call, vec![SeccompRule::new(vec![condition])?]);
        }
        let refuse = SeccompAction::Errno(libc::ENOSYS as u32);
        let filter = SeccompFilter::new(rules, SeccompAction::Allow, refuse, env::consts::ARCH.try_into()?)?;
        Ok(seccompiler::apply_filter_all_threads(&BpfProgram::try_from(filter)?)?)
    };
    apply().is_ok()
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;
    use std::process::Command;

    use super::*;

    /// Confinement is for good, so the test runs itself again, with this variable naming a file of its own.
    const SECRET: &str = "SPIRULE_TEST_SECRET";

    #[test]
    fn a_confined_process_has_lost_what_each_step_reports() {
        let Some(secret) = env::var_os(SECRET) else {
            let secret = tempfile::NamedTempFile::new().unwrap();
            let mut again = Command::new(env::current_exe().unwrap());
            again.arg("a_confined_process").env(SECRET, secret.path()).env_remove("XDG_RUNTIME_DIR");
            let output = String::from_utf8(again.output().unwrap().stdout).unwrap();
            return assert!(output.contains("1 passed"), "{output}");
        };
        let (hides_files, caps_memory, denies_calls) = (files(), memory(64 << 20), system_calls());
        assert_eq!(fs::File::open(secret).is_err(), hides_files);
        assert!(caps_memory && std::hint::black_box(Vec::<u8>::new()).try_reserve(256 << 20).is_err());
        assert!(denies_calls && TcpListener::bind("127.0.0.1:0").is_err());
        assert!(Command::new("true").status().is_err());
        assert!(setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) }).is_err());
        std::thread::spawn(|| fs::write("/proc/thread-self/comm", "driver")).join().unwrap().unwrap();
    }
}
