//! How much of this machine a run may use.

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

/// The machine's memory, and the least limit of this process's control group and of those above it.
fn physical_limits() -> Vec<u64> {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let (Ok(mut system), Ok(own)) = (System::new_with_specifics(wanted), sysinfo::get_current_pid()) else {
        return Vec::new();
    };
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, nothing);
    let group = system.process(own).and_then(|process| process.cgroup_limits());
    group.map(|limits| limits.total_memory).into_iter().chain([system.total_memory()]).collect()
}

/// Three quarters of the least of those and the address-space limit.
pub fn usable_memory() -> u64 {
    let mut limits = physical_limits();
    #[cfg(unix)]
    limits.extend(rlimit::Resource::AS.get_soft());
    limits.into_iter().filter(|&limit| limit > 0).min().unwrap_or(u64::MAX) / 4 * 3
}
