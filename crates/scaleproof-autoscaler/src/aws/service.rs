//! Signed calls to an AWS service whose SDK is too large for the little that is needed of it.

use std::convert::Infallible;

use aws_config::{BehaviorVersion, SdkConfig};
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

use super::{CloudError, READ_TIMEOUT, within};
use crate::Error;

const CONTENT_TYPE: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");

pub(super) struct Service {
    /// Sends a signed request and returns the reply's status and body.
    transport: Operation<HttpRequest, (u16, String), Infallible>,
    name: &'static str,
    endpoint: String,
    region: String,
    credentials: SharedCredentialsProvider,
    time: SharedTimeSource,
}

impl Service {
    pub(super) fn new(name: &'static str, config: &SdkConfig) -> Result<Self, Error> {
        let missing = Error::IncompleteAwsConfig;
        let region = config.region().ok_or(missing("region"))?.to_string();
        let time = config.time_source().unwrap_or_default();
        let endpoint = match config.endpoint_url() {
            Some(url) => url.trim_end_matches('/').to_owned(),
            None if region.starts_with("cn-") => {
                format!("https://{name}.{region}.amazonaws.com.cn")
            }
            None => format!("https://{name}.{region}.amazonaws.com"),
        };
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
        Ok(Self { transport, name, endpoint, region, credentials, time })
    }

    /// Returns the reply's status and body.
    pub(super) async fn call(
        &self,
        method: &str,
        path: &str,
        form: String,
    ) -> Result<(u16, String), CloudError> {
        let exchange = async {
            let request = self.signed(method, path, form).await;
            let request = request.map_err(|error| CloudError::uncertain(&*error))?;
            self.transport.invoke(request).await.map_err(CloudError::uncertain)
        };
        within(READ_TIMEOUT, exchange).await
    }

    async fn signed(
        &self,
        method: &str,
        path: &str,
        form: String,
    ) -> Result<HttpRequest, BoxError> {
        let identity = self.credentials.provide_credentials().await?.into();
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
