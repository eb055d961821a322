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

/// What `ulimit -v` leaves. Allocators reserve 64 MiB of addresses for each thread, and some more besides, which
/// count against it though they take no memory.
#[cfg(unix)]
fn free_address_space() -> Option<u64> {
    let limit = rlimit::Resource::AS.get_soft().ok()?;
    let reserved = (rayon::current_num_threads() as u64 + 5) * (64 << 20);
    Some(limit.saturating_sub(reserved).clamp(limit / 3, limit / 4 * 3))
}

/// At most three quarters of each limit.
pub fn usable_memory() -> u64 {
    let limits = physical_limits().into_iter().map(|limit| limit / 4 * 3);
    #[cfg(unix)]
    let limits = limits.chain(free_address_space());
    limits.filter(|&limit| limit > 0).min().unwrap_or(u64::MAX)
}
