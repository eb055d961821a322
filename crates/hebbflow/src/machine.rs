//! How much of this machine a run may use.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// Three quarters of the least of the machine's memory, its control group's, and the address-space limit.
pub fn usable_memory() -> u64 {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    let mut limits = vec![system.total_memory()];
    limits.extend(system.cgroup_limits().map(|limits| limits.total_memory));
    #[cfg(unix)]
    limits.extend(rlimit::Resource::AS.get_soft());
    limits.into_iter().filter(|&limit| limit > 0).min().unwrap_or(u64::MAX) / 4 * 3
}
