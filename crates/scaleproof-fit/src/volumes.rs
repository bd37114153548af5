//! The filters on a pod's volumes: whether they exist, where they are, and how many a node can take.

use std::collections::BTreeSet;

use crate::layout::Slot;
use crate::{Catalog, Claim, Misfit, Name, StorageClass, Tenant, Volume};

/// A claim with what stands behind it.
pub(crate) struct Mount<'a> {
    pub key: &'a (Name, Name),
    pub claim: &'a Claim,
    backing: Backing<'a>,
}

enum Backing<'a> {
    Bound(&'a Volume),
    /// The class makes a volume once the pod has a node.
    Promised(&'a StorageClass),
}

/// A volume as a driver counts it: by its handle, or by its claim if it does not exist yet.
type Attachment<'a> = (&'a Name, Option<&'a Name>, &'a Name);

impl<'a> Mount<'a> {
    pub fn resolve(key: &'a (Name, Name), catalog: &'a Catalog) -> Result<Self, Misfit> {
        let resolved = || {
            let claim = catalog.claims.get(key)?;
            let backing = match &claim.volume {
                Some(volume) => Backing::Bound(catalog.volumes.get(volume)?),
                None => {
                    let class = catalog.classes.get(claim.class.as_ref()?)?;
                    class.late_provisioner.as_ref().map(|_| Backing::Promised(class))?
                }
            };
            Some(Self { key, claim, backing })
        };
        resolved().ok_or_else(|| Misfit::UnusableClaim(key.1.clone()))
    }

    fn attachment(&self) -> Option<Attachment<'a>> {
        match self.backing {
            Backing::Bound(volume) => volume.attachment.as_ref().map(|(d, id)| (d, None, id)),
            Backing::Promised(class) => {
                Some((class.late_provisioner.as_ref()?, Some(&self.key.0), &self.key.1))
            }
        }
    }
}

pub(crate) fn can_mount<'a>(
    mounts: &[Mount<'a>],
    slot: &Slot<'a>,
    catalog: &'a Catalog,
) -> Result<(), Misfit> {
    let node = &slot.node;
    for Mount { key, claim, backing } in mounts {
        let reached = match backing {
            Backing::Bound(volume) => volume.reaches(node),
            Backing::Promised(class) => {
                class.reaches(node) && claim.selected_node.as_ref().is_none_or(|n| *n == node.name)
            }
        };
        if !reached {
            return Err(Misfit::VolumeElsewhere(key.1.clone()));
        }
    }
    let Some(limits) = slot.attach_limits.as_ref().filter(|_| !mounts.is_empty()) else {
        return Ok(());
    };
    let claims = slot.pods.iter().flat_map(|pod: &&'a Tenant| &pod.shape.claims);
    let attached: BTreeSet<_> =
        claims.filter_map(|key| Mount::resolve(key, catalog).ok()?.attachment()).collect();
    let new: BTreeSet<_> =
        mounts.iter().filter_map(Mount::attachment).filter(|a| !attached.contains(a)).collect();
    for (driver, limit) in &limits.0 {
        let count = |set: &BTreeSet<Attachment>| set.iter().filter(|a| a.0 == driver).count();
        if count(&new) > 0 && count(&attached) + count(&new) > *limit {
            return Err(Misfit::TooManyVolumes(driver.clone()));
        }
    }
    Ok(())
}
