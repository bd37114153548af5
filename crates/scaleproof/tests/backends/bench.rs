//! A world with its gate, on any backend, and no subject.

use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{Request, Response};
use http_body_util::BodyExt;
use jiff::Timestamp;
use scaleproof::{BackendOptions, CloudKind, Interrupt, Venue};
use scaleproof_world::cloud::InstanceType;
use scaleproof_world::gate::{Body, Credentials, Door, Gate};
use scaleproof_world::staging::{GroupSpec, WorkloadSpec};
use scaleproof_world::trace::{AwsCall, GroupFact};
use scaleproof_world::{Backends, Clock, Pace, World};

pub struct Bench {
    pub world: World,
    pub gate: Gate,
    pub credentials: Credentials,
    pub backends: Backends,
}

pub fn moto() -> BackendOptions {
    let image = std::env::var(crate::MOTO_IMAGE).unwrap().parse().unwrap();
    BackendOptions { cloud: CloudKind::Moto, cloud_image: Some(image), ..BackendOptions::default() }
}

pub fn on<T>(venue: &Venue, work: impl AsyncFnOnce(&Bench) -> T) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let lease = venue.lease(&Interrupt::default(), &runtime).unwrap();
    runtime.block_on(async {
        let (clock, backends) = (Clock::starting_at(Timestamp::now()), lease.backends.clone());
        let world = World::new(clock, Pace::compressed(20), 1, backends.clone());
        let credentials = Credentials::generate().unwrap();
        let gate = Gate::new(world.clone(), credentials.secret());
        let bench = Bench { world: world.clone(), gate, credentials, backends };
        let outcome = tokio::select! {
            error = world.run() => panic!("{error}"),
            outcome = work(&bench) => outcome,
        };
        lease.end(&Interrupt::default()).await;
        outcome
    })
}

pub fn venue(options: &BackendOptions) -> Venue {
    Venue::open(options, &Interrupt::default()).unwrap()
}

pub async fn text(response: Response<Body>) -> (u16, String) {
    let (parts, body) = response.into_parts();
    let bytes = body.collect().await.unwrap().to_bytes();
    (parts.status.as_u16(), String::from_utf8(bytes.into()).unwrap())
}

impl Bench {
    /// Stages the group `general` with two nodes, and two pods of `web` on the first.
    pub async fn stage(&self) {
        let size = GroupFact { name: "general".into(), min: 1, max: 5, desired: 2 };
        let group = GroupSpec {
            tags: [("team".into(), "<a & b>".into())].into(),
            ..GroupSpec::new(size, InstanceType::named("m5.xlarge").unwrap())
        };
        self.world.add_group(group).await.unwrap();
        let workload = WorkloadSpec {
            memory: 1 << 20,
            nodes: vec!["general-1".into()],
            ..WorkloadSpec::new("web", 2, 100)
        };
        self.world.add_workload(&workload).await.unwrap();
    }

    pub async fn kubernetes(
        &self,
        method: &str,
        path: &str,
        kind: &str,
        body: String,
    ) -> Response<Body> {
        let request = (Request::builder().method(method).uri(path))
            .header(AUTHORIZATION, format!("Bearer {}", self.credentials.secret()))
            .header(CONTENT_TYPE, format!("application/{kind}"));
        self.gate.handle(Door::Kubernetes, request.body(body.into()).unwrap()).await.unwrap()
    }

    pub async fn aws(&self, call: &AwsCall) -> (u16, String) {
        let form = form_urlencoded::Serializer::new(String::new())
            .append_pair("Action", &call.action)
            .extend_pairs(&call.parameters)
            .finish();
        let scope = format!("x Credential={}/d/r/{}/x", self.credentials.secret(), call.service);
        let request = Request::post("/").header(AUTHORIZATION, scope).body(form.into()).unwrap();
        text(self.gate.handle(Door::Aws, request).await.unwrap()).await
    }
}
