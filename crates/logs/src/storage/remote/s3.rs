//! S3's settings: the AWS_ variables, and over them Hadoop's fs.s3a keys.

use object_store::ClientConfigKey;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key};

use super::{Settings, bad_settings, is_true, objects};

pub fn bucket(name: &str, settings: &Settings) -> Result<AmazonS3, String> {
    configure(name, settings)?.build().map_err(bad_settings)
}

fn configure(bucket: &str, settings: &Settings) -> Result<AmazonS3Builder, String> {
    let s3a = |key: &str| {
        settings
            .hadoop(&format!("fs.s3a.bucket.{bucket}.{key}"))
            .or(settings.hadoop(&format!("fs.s3a.{key}")))
    };
    let mut builder = AmazonS3Builder::new().with_client_options(objects::client_options());
    for (key, value) in settings.cloud_variables("AWS_") {
        // A session token is good only with the key that it came with.
        if key != Key::Token || s3a("access.key").is_none() {
            builder = builder.with_config(key, value);
        }
    }
    if let Some(endpoint) = s3a("endpoint") {
        let is_plain = s3a("connection.ssl.enabled").is_some_and(|value| !is_true(Some(value)));
        let (scheme, host) =
            endpoint.split_once("://").unwrap_or((if is_plain { "http" } else { "https" }, endpoint));
        let is_virtual = s3a("path.style.access").is_some_and(|value| !is_true(Some(value)));
        let prefix = if is_virtual { format!("{bucket}.") } else { String::new() };
        builder = builder
            .with_config(Key::S3Endpoint, format!("{scheme}://{prefix}{}", host.trim_end_matches('/')))
            .with_virtual_hosted_style_request(is_virtual)
            .with_config(Key::Client(ClientConfigKey::AllowHttp), (scheme == "http").to_string());
        if let Some(region) = host.strip_prefix("s3.").and_then(|rest| rest.strip_suffix(".amazonaws.com")) {
            builder = builder.with_region(region.trim_start_matches("dualstack."));
        }
    }
    for (name, key) in [
        ("access.key", Key::AccessKeyId),
        ("secret.key", Key::SecretAccessKey),
        ("session.token", Key::Token),
        ("endpoint.region", Key::Region),
        ("requester.pays.enabled", Key::RequestPayer),
    ] {
        if let Some(value) = s3a(name) {
            builder = builder.with_config(key, value);
        }
    }

    let provider = s3a("aws.credentials.provider").unwrap_or_default();
    let has = |key| builder.get_config_value(&key).is_some();
    let has_keys = has(Key::AccessKeyId) || has(Key::SecretAccessKey);
    if is_true(settings.variable("AWS_SKIP_SIGNATURE")) || (!has_keys && provider.contains("Anonymous")) {
        builder = builder.with_skip_signature(true).with_access_key_id("").with_secret_access_key("");
    } else if !(has_keys
        || (has(Key::WebIdentityTokenFile) && has(Key::RoleArn))
        || ["InstanceProfile", "IAMInstance", "Container"].iter().any(|name| provider.contains(name)))
    {
        settings.require_instance_credentials(
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or spark.hadoop.fs.s3a.access.key and .secret.key",
        )?;
    }
    let endpoint = [Key::S3Endpoint, Key::Endpoint].iter().find_map(|key| builder.get_config_value(key));
    let allows_http = builder.get_config_value(&Key::Client(ClientConfigKey::AllowHttp));
    objects::check_endpoint(endpoint.as_deref(), allows_http, "AWS_ALLOW_HTTP")?;
    Ok(builder.with_bucket_name(bucket).with_retry(objects::retries()))
}

#[cfg(test)]
mod tests {
    use super::super::tests::settings;
    use super::*;

    #[test]
    fn a_buckets_own_keys_outrank_the_general_ones_and_those_the_environment() {
        let builder = configure(
            "logs",
            &settings(&[
                ("AWS_ACCESS_KEY_ID", "from the environment"),
                ("AWS_SESSION_TOKEN", "from the environment"),
                ("AWS_REGION", "us-east-2"),
                ("spark.hadoop.fs.s3a.access.key", "general"),
                ("spark.hadoop.fs.s3a.secret.key", "general"),
                ("spark.hadoop.fs.s3a.bucket.logs.secret.key", "own"),
                ("spark.hadoop.fs.s3a.endpoint", "s3.eu-west-1.amazonaws.com"),
            ]),
        );
        let values = [Key::AccessKeyId, Key::SecretAccessKey, Key::Token, Key::Region, Key::S3Endpoint]
            .map(|key| builder.as_ref().unwrap().get_config_value(&key).unwrap_or_default());
        assert_eq!(values, ["general", "own", "", "eu-west-1", "https://s3.eu-west-1.amazonaws.com"]);
    }
}
