//! Signed calls to an AWS service whose SDK is too large for the little that is needed of it.

use std::convert::Infallible;
use std::time::Duration;

use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_sdk_autoscaling::config::StalledStreamProtectionConfig;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use aws_smithy_async::time::SharedTimeSource;
use aws_smithy_runtime::client::orchestrator::operation::Operation;
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::timeout::TimeoutConfig;
use aws_types::service_config::ServiceConfigKey;
use tokio::sync::Mutex;

use super::CloudError;
use crate::Error;
use crate::options::Endpoint;

const CONTENT_TYPE: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");
/// Credentials are fetched again this long before they expire.
const EXPIRY_MARGIN: Duration = Duration::from_secs(300);

pub(super) struct Service {
    /// Sends a signed request and returns the reply's status and body.
    transport: Operation<HttpRequest, (u16, String), Infallible>,
    name: &'static str,
    endpoint: String,
    region: String,
    credentials: SharedCredentialsProvider,
    /// Providers keep nothing, and each fetch can be a call to STS.
    temporary: Mutex<Option<Credentials>>,
    time: SharedTimeSource,
}

impl Service {
    pub(super) fn new(
        name: &'static str,
        config: &SdkConfig,
        region: &Region,
        overridden: Option<&Endpoint>,
    ) -> Result<Self, Error> {
        let missing = Error::IncompleteAwsConfig;
        let time = config.time_source().unwrap_or_default();
        let (endpoint, region) = match overridden {
            Some(Endpoint { url, signing_region }) => (url.clone(), signing_region.clone()),
            None => (endpoint(name, config, region), region.to_string()),
        };
        let endpoint = endpoint.trim_end_matches('/').to_owned();
        let transport = Operation::builder()
            .service_name(name)
            .operation_name("query")
            .behavior_version(BehaviorVersion::latest())
            .http_client(config.http_client().ok_or(missing("HTTP client"))?)
            .endpoint_url(&endpoint)
            .time_source(time.clone())
            .no_auth()
            .no_retry()
            .timeout_config(TimeoutConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
            .serializer(|request: HttpRequest| Ok(request))
            .deserializer(|reply| {
                let body = String::from_utf8_lossy(reply.body().bytes().unwrap_or_default());
                Ok((reply.status().as_u16(), body.into_owned()))
            })
            .build();
        let credentials = config.credentials_provider().ok_or(missing("credentials"))?;
        Ok(Self {
            transport,
            name,
            endpoint,
            region,
            credentials,
            temporary: Mutex::default(),
            time,
        })
    }

    /// Returns the reply's status and body.
    pub(super) async fn call(
        &self,
        method: &str,
        path: &str,
        form: String,
    ) -> Result<(u16, String), CloudError> {
        let request = self.signed(method, path, form).await;
        let request = request.map_err(|error| CloudError::uncertain(&*error))?;
        self.transport.invoke(request).await.map_err(CloudError::uncertain)
    }

    async fn credentials(&self) -> Result<Credentials, BoxError> {
        let mut kept = self.temporary.lock().await;
        match &*kept {
            Some(kept) if kept.expiry() > Some(self.time.now() + EXPIRY_MARGIN) => Ok(kept.clone()),
            _ => Ok(kept.insert(self.credentials.provide_credentials().await?).clone()),
        }
    }

    async fn signed(
        &self,
        method: &str,
        path: &str,
        form: String,
    ) -> Result<HttpRequest, BoxError> {
        let identity = self.credentials().await?.into();
        let parameters = SigningParams::builder()
            .identity(&identity)
            .region(&self.region)
            .name(self.name)
            .time(self.time.now())
            .settings(SigningSettings::default())
            .build()?;
        let url = format!("{}{path}", self.endpoint);
        let signable = SignableRequest::new(
            method,
            url,
            [CONTENT_TYPE].into_iter(),
            SignableBody::Bytes(form.as_bytes()),
        )?;
        let (signature, _) = sign(signable, &parameters.into())?.into_parts();

        let mut request =
            http::Request::builder().method(method).uri(path).header("content-length", form.len());
        for (name, value) in signature.headers().chain([CONTENT_TYPE]) {
            request = request.header(name, value);
        }
        Ok(request.body(SdkBody::from(form))?.try_into()?)
    }
}

/// The service's own configured address, or the one for all services, or its public one.
fn endpoint(name: &str, config: &SdkConfig, region: &Region) -> String {
    let key = ServiceConfigKey::builder().service_id(name).env("AWS_ENDPOINT_URL");
    let key = key.profile("endpoint_url").build().ok();
    let own = key.and_then(|key| config.service_config()?.load_config(key));
    own.or(config.endpoint_url().map(str::to_owned)).unwrap_or_else(|| {
        let country = if region.as_ref().starts_with("cn-") { ".cn" } else { "" };
        format!("https://{name}.{region}.amazonaws.com{country}")
    })
}
