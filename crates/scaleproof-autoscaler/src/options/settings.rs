//! From flags to the planner's settings.

use scaleproof_fit::Name;
use scaleproof_planner::{Creation, DrainPolicy, GrowthPolicy, Likeness, Settings, Tolerances};

use super::Options;

impl Options {
    pub(crate) fn settings(&self) -> Settings {
        let mut instance_types: Vec<_> =
            self.create_groups_instance_types.iter().map(|t| t.as_str().into()).collect();
        instance_types.sort();
        instance_types.dedup();
        Settings {
            scan_interval: self.scan_interval,
            unneeded_time: self.scale_down_unneeded_time,
            unready_time: self.scale_down_unready_time,
            utilization_threshold: self.scale_down_utilization_threshold,
            gpu_utilization_threshold: self.scale_down_gpu_utilization_threshold,
            ignore_daemon_utilization: self.ignore_daemonsets_utilization,
            ignore_mirror_utilization: self.ignore_mirror_pods_utilization,
            scale_down: self.scale_down_enabled,
            remove_unready: self.scale_down_unready_enabled,
            drain: DrainPolicy {
                keep_system_pods: self.skip_nodes_with_system_pods,
                system_pod_age: self.blocking_system_pod_distruption_timeout,
                keep_local_storage: self.skip_nodes_with_local_storage,
                keep_custom_controller_pods: self.skip_nodes_with_custom_controller_pods,
                min_replicas: self.min_replica_count,
                evict_daemons_when_occupied: self.daemonset_eviction_for_occupied_nodes,
                evict_daemons_when_empty: self.daemonset_eviction_for_empty_nodes,
            },
            growth: self.growth(),
            expendable_below: self.expendable_pods_priority_cutoff,
            startup_taints: self.startup_taint.clone(),
            startup_taint_prefixes: self.startup_taint_prefix.clone(),
            status_taints: self.status_taint.clone(),
            tolerated_unready: self.ok_total_unready_count,
            tolerated_unready_percent: self.max_total_unready_percentage,
            local_cooldowns: self.scale_down_delay_type_local,
            max_soft_marks: self.max_bulk_soft_taint_count,
            delay_after_add: self.scale_down_delay_after_add,
            delay_after_delete: self.scale_down_delay_after_delete,
            delay_after_failure: self.scale_down_delay_after_failure,
            provision_time: self.max_node_provision_time,
            startup_time: self.max_node_startup_time,
            max_removals: self.parallelism(),
            max_drains: self.max_drain_parallelism,
            max_unneeded_nodes: self.max_unneeded_nodes.unwrap_or_else(|| self.default_cap()),
            initial_backoff: self.initial_node_group_backoff_duration,
            max_backoff: self.max_node_group_backoff_duration,
            backoff_reset: self.node_group_backoff_reset_timeout,
            cpu_milli_total: self.cores_total.times(1000),
            memory_total: self.memory_total.times(1 << 30),
            creation: self.creating_for().map(|cluster_name| Creation {
                cluster_name: cluster_name.to_owned(),
                instance_types,
                max_size: self.create_groups_max_size,
            }),
        }
    }

    fn growth(&self) -> GrowthPolicy {
        let limit = |nodes: u32| (nodes > 0).then_some(nodes);
        let named =
            |names: &[Name]| names.iter().filter(|name| !name.is_empty()).cloned().collect();
        let tolerances = Tolerances {
            memory: self.memory_difference_ratio,
            allocatable: self.max_allocatable_difference_ratio,
            free: self.max_free_difference_ratio,
        };
        let likeness = match self.balancing_label.as_slice() {
            [] => Likeness::SizeAndLabelsExcept(self.balancing_ignore_label.clone(), tolerances),
            keys => Likeness::Labels(keys.to_vec()),
        };
        GrowthPolicy {
            pod_delay: self.new_pod_scale_up_delay,
            bypassed_schedulers: named(&self.bypassed_scheduler_names),
            allowed_schedulers: named(&self.allowed_scheduler_names),
            expanders: self.expander.clone(),
            balance: self.balance_similar_node_groups.then_some(likeness),
            max_order: limit(self.max_nodes_per_scaleup).unwrap_or(u32::MAX),
            max_nodes: limit(self.max_nodes_total),
            enforce_minimum: self.enforce_node_group_min_size,
            from_nothing: self.scale_up_from_zero,
        }
    }

    /// The cluster's name, if group creation is enabled.
    pub(crate) fn creating_for(&self) -> Option<&str> {
        self.create_groups_launch_template.as_ref().and(self.cluster_name.as_deref())
    }

    /// Just enough unneeded nodes to keep removals running at full parallelism.
    fn default_cap(&self) -> usize {
        let scans = self.scale_down_unneeded_time.as_nanos() / self.scan_interval.as_nanos().max(1);
        usize::try_from(scans.max(1) + 1).unwrap_or(usize::MAX).saturating_mul(self.parallelism())
    }

    fn parallelism(&self) -> usize {
        self.max_scale_down_parallelism.or(self.max_empty_bulk_delete).unwrap_or(10)
    }
}
