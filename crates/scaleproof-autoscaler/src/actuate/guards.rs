//! The durable record of which scale-in protection is the autoscaler's own.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ObjectMeta, Patch, PatchParams, PostParams};
use kube::{Api, Client};
use parking_lot::Mutex;
use scaleproof_fit::Name;
use serde_json::json;
use tokio::time::Instant;
use tracing::warn;

use super::failure::has_status;

const CONFIG_MAP: &str = "scaleproof-autoscaler-protection";
const SCANS_AFTER_DENIAL: u32 = 30;

/// A ConfigMap from instance id to group name, and a copy of it. With a key for each instance,
/// groups can be recorded at the same time without conflict.
#[derive(Clone)]
pub(crate) struct Guards {
    api: Api<ConfigMap>,
    group_of: Arc<Mutex<BTreeMap<Name, Name>>>,
    /// Whether the last call for it was refused.
    is_denied: Arc<Mutex<bool>>,
    /// When each group's instances last could not be protected for want of a permission.
    denials: Arc<Mutex<BTreeMap<Name, Instant>>>,
}

impl Guards {
    pub(crate) fn new(client: &Client, namespace: &str) -> Self {
        let api = Api::namespaced(client.clone(), namespace);
        Self { api, group_of: Arc::default(), is_denied: Arc::default(), denials: Arc::default() }
    }

    pub(super) fn note_denial(&self, group: &Name) {
        self.denials.lock().insert(group.clone(), Instant::now());
    }

    pub(super) fn was_denied(&self, group: &Name, within: Duration) -> bool {
        let mut denials = self.denials.lock();
        denials.retain(|_, denied| denied.elapsed() < within);
        denials.contains_key(group)
    }

    /// What to tell an operator whose role leaves the record out, as Cluster Autoscaler's does.
    pub(super) fn lack(&self) -> Option<String> {
        self.is_denied.lock().then(|| {
            format!(
                "RBAC denies get or patch on the ConfigMap {CONFIG_MAP}, so capacity that fails to \
                 launch stays on order, since lowering it could end a busy node"
            )
        })
    }

    fn noted<T>(&self, result: kube::Result<T>) -> kube::Result<T> {
        let is_denied =
            result.as_ref().is_err_and(|error| has_status(error, StatusCode::FORBIDDEN));
        *self.is_denied.lock() = is_denied;
        result
    }

    /// Reads what an earlier process recorded, trying until that works.
    pub(crate) async fn restore(self, scan_interval: Duration) {
        let stored = loop {
            let scans = match self.noted(self.api.get_opt(CONFIG_MAP).await) {
                Ok(map) => break map.and_then(|map| map.data).unwrap_or_default(),
                Err(_) if *self.is_denied.lock() => SCANS_AFTER_DENIAL,
                Err(error) => {
                    warn!(%error, "cannot read the ConfigMap {CONFIG_MAP}");
                    1
                }
            };
            tokio::time::sleep(scan_interval.saturating_mul(scans)).await;
        };
        self.group_of
            .lock()
            .extend(stored.into_iter().map(|(id, group)| (id.into(), group.into())));
    }

    pub(crate) fn by_group(&self) -> BTreeMap<Name, Vec<Name>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (instance, group) in self.group_of.lock().iter() {
            groups.entry(group.clone()).or_default().push(instance.clone());
        }
        groups
    }

    pub(super) async fn record(&self, group: &Name, instances: &[Name]) -> kube::Result<()> {
        match self.write(instances, Some(group)).await {
            Err(error) if has_status(&error, StatusCode::NOT_FOUND) => {
                self.create().await?;
                self.write(instances, Some(group)).await?;
            }
            written => written?,
        }
        self.group_of.lock().extend(instances.iter().map(|id| (id.clone(), group.clone())));
        Ok(())
    }

    pub(super) async fn forget(&self, instances: &[Name]) -> kube::Result<()> {
        match self.write(instances, None).await {
            Err(error) if !has_status(&error, StatusCode::NOT_FOUND) => return Err(error),
            _ => {}
        }
        let mut group_of = self.group_of.lock();
        instances.iter().for_each(|id| _ = group_of.remove(id));
        Ok(())
    }

    async fn write(&self, instances: &[Name], group: Option<&Name>) -> kube::Result<()> {
        let data: BTreeMap<_, _> = instances.iter().map(|id| (id, group)).collect();
        let patch = Patch::Merge(json!({ "data": data }));
        self.noted(self.api.patch(CONFIG_MAP, &PatchParams::default(), &patch).await).map(drop)
    }

    async fn create(&self) -> kube::Result<()> {
        let metadata = ObjectMeta { name: Some(CONFIG_MAP.to_owned()), ..ObjectMeta::default() };
        match self
            .api
            .create(&PostParams::default(), &ConfigMap { metadata, ..ConfigMap::default() })
            .await
        {
            Err(error) if !has_status(&error, StatusCode::CONFLICT) => Err(error),
            _ => Ok(()),
        }
    }
}
