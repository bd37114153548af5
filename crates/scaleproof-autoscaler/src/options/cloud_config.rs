//! Cluster Autoscaler's cloud-config, of which only the addresses of services matter on AWS.

use std::collections::BTreeMap;
use std::path::Path;

use ini::{Ini, ParseOption};
use tracing::warn;

use crate::input::{Input, InputError};

const MOST_MEBIBYTES: u64 = 1;

/// Endpoints by service and region.
#[derive(Debug, Clone, Default)]
pub(crate) struct CloudConfig(BTreeMap<(String, String), Endpoint>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Endpoint {
    pub(crate) url: String,
    pub(crate) signing_region: String,
}

impl CloudConfig {
    pub(super) fn read(path: &str) -> Result<Self, InputError> {
        match path {
            "" => Ok(Self::default()),
            path => Self::parse(&Input::read(Path::new(path), MOST_MEBIBYTES)?),
        }
    }

    fn parse(input: &Input) -> Result<Self, InputError> {
        let literal = ParseOption { enabled_escape: false, ..ParseOption::default() };
        // The parser takes a comment only at the very start of a line.
        let lines: Vec<_> = input.text.lines().map(str::trim).collect();
        let file = Ini::load_from_str_opt(&(lines.join("\n") + "\n"), literal)
            .map_err(|error| input.error(Some(error.line), error.msg))?;
        let mut endpoints = BTreeMap::new();
        for (name, entries) in &file {
            let line = |text: &str| lines.iter().position(|l| l.contains(text)).map(|at| at + 1);
            let Some(name) = name else {
                match entries.iter().next() {
                    Some((key, _)) => {
                        let first = key.lines().next().and_then(line);
                        return Err(input.error(first, "expected a [section] of an INI file"));
                    }
                    None => continue,
                }
            };
            let error = |message| input.error(line(name), format!("[{name}] {message}"));
            match name.split_whitespace().next().map(str::to_lowercase).as_deref() {
                Some("serviceoverride") => {}
                Some("global") => continue,
                _ => return Err(error("is neither [Global] nor [ServiceOverride]".to_owned())),
            }
            let field = |wanted: &str| {
                let value = entries.iter().rev().find(|(key, _)| key.eq_ignore_ascii_case(wanted));
                let value = value.and_then(|(_, value)| value.split([';', '#']).next());
                let value = value.map(str::trim).filter(|value| !value.is_empty());
                value.map(str::to_owned).ok_or_else(|| error(format!("has no {wanted}")))
            };
            let (key, url) = ((field("Service")?, field("Region")?), field("URL")?);
            let url = if url.contains("://") { url } else { format!("https://{url}") };
            url.parse::<http::Uri>().map_err(|cause| error(format!("has a bad URL: {cause}")))?;
            let endpoint = Endpoint { url, signing_region: field("SigningRegion")? };
            if endpoints.insert(key, endpoint).is_some() {
                return Err(error("repeats the service and region of an earlier one".to_owned()));
            }
        }
        Ok(Self(endpoints))
    }

    pub(crate) fn endpoint(&self, service: &str, region: &str) -> Option<&Endpoint> {
        let found = self.0.get(&(service.to_owned(), region.to_owned()));
        if found.is_none() && self.0.keys().any(|(named, _)| named == service) {
            warn!(service, region, "the cloud-config overrides this service only in other regions");
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OVERRIDE: &str = "[ServiceOverride \"1\"]\n  ; private\n  service = ec2\n  Region = \"r\"\n  URL = ec2.internal # vpc\n  SigningRegion = s";

    fn parse(text: &str) -> Result<CloudConfig, String> {
        let input = Input { name: "cloud.conf".to_owned(), text: text.to_owned() };
        CloudConfig::parse(&input).map_err(|error| error.to_string())
    }

    #[test]
    fn an_override_holds_in_its_own_region() {
        let config =
            parse(&format!("[Global]\nZone = z\n{OVERRIDE}").replace('\n', "\r\n")).unwrap();
        let expected = Endpoint { url: "https://ec2.internal".into(), signing_region: "s".into() };
        assert_eq!(config.endpoint("ec2", "r"), Some(&expected));
        assert_eq!(config.endpoint("ec2", "elsewhere"), None);
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let error = parse(&format!("\n{}", OVERRIDE.replace("URL", "Link"))).unwrap_err();
        assert_eq!(error, "cloud.conf:2: [ServiceOverride \"1\"] has no URL");
        assert!(
            parse("service: ec2").unwrap_err().starts_with("cloud.conf:1: expected a [section]")
        );
    }
}
