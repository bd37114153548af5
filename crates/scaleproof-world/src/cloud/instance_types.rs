//! The instance types that the embedded cloud offers.

/// A real EC2 instance type. Autoscalers carry their own tables, so names and sizes must be true.
#[derive(Debug, PartialEq)]
pub struct InstanceType {
    /// Its name.
    pub name: &'static str,
    /// Its vCPUs.
    pub cpus: u32,
    /// Its memory.
    pub memory_mib: u32,
    /// Its NVIDIA GPUs.
    pub gpus: u32,
    /// Whether its processor is an Arm one.
    pub arm: bool,
}

const fn offer(name: &'static str, cpus: u32, memory_gib: u32) -> InstanceType {
    InstanceType { name, cpus, memory_mib: memory_gib * 1024, gpus: 0, arm: false }
}

impl InstanceType {
    /// Every type on offer.
    pub const ALL: &[Self] = &[
        offer("c5.large", 2, 4),
        offer("c5.xlarge", 4, 8),
        offer("c5.2xlarge", 8, 16),
        offer("c5.4xlarge", 16, 32),
        InstanceType { gpus: 1, ..offer("g4dn.xlarge", 4, 16) },
        InstanceType { gpus: 4, ..offer("g4dn.12xlarge", 48, 192) },
        offer("m5.large", 2, 8),
        offer("m5.xlarge", 4, 16),
        offer("m5.2xlarge", 8, 32),
        offer("m5.4xlarge", 16, 64),
        offer("m5.8xlarge", 32, 128),
        InstanceType { arm: true, ..offer("m6g.xlarge", 4, 16) },
        offer("r5.large", 2, 16),
        offer("r5.xlarge", 4, 32),
        offer("r5.2xlarge", 8, 64),
        offer("r5.4xlarge", 16, 128),
    ];

    /// The type of this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|each| each.name == name)
    }
}
