//! Azure Storage's settings. abfs and wasb name the same blobs, so both are read through the blob service.

use object_store::ClientConfigKey;
use object_store::azure::{AzureConfigKey as Key, MicrosoftAzure, MicrosoftAzureBuilder};

use super::{Settings, bad_settings, is_true, objects};

/// `authority` is `container@account.dfs.core.windows.net`, or the container alone.
pub fn container(authority: &str, settings: &Settings) -> Result<MicrosoftAzure, String> {
    let (container, host) = authority.split_once('@').unwrap_or((authority, ""));
    let mut builder = MicrosoftAzureBuilder::new().with_client_options(objects::client_options());
    if host.contains('.') {
        builder = builder.with_endpoint(format!("https://{}", host.replacen(".dfs.", ".blob.", 1)));
    }
    let connection = settings.variable("AZURE_STORAGE_CONNECTION_STRING").unwrap_or_default();
    let connection =
        |name: &str| connection.split(';').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    let of_account = |key: &str| settings.hadoop(&format!("fs.azure.{key}.{host}"));
    let from_tools = [
        (Key::AccountName, settings.variable("AZURE_STORAGE_ACCOUNT").or(connection("AccountName"))),
        (Key::AccessKey, settings.variable("AZURE_STORAGE_KEY").or(connection("AccountKey"))),
        (Key::SasKey, connection("SharedAccessSignature")),
        (Key::Endpoint, connection("BlobEndpoint")),
    ];
    let from_spark = [
        (Key::AccountName, host.split('.').next().filter(|account| !account.is_empty())),
        (Key::AccessKey, of_account("account.key")),
        (Key::SasKey, of_account("sas.fixed.token").or(of_account(&format!("sas.{container}")))),
    ];
    let given = |(key, value)| Option::map(value, |value| (key, value));
    let values = from_tools.into_iter().filter_map(given).chain(settings.cloud_variables("AZURE_"));
    for (key, value) in values.chain(from_spark.into_iter().filter_map(given)) {
        builder = builder.with_config(key, value);
    }

    let has = |key| builder.get_config_value(&key).is_some();
    if !has(Key::AccountName) {
        return Err("names no account: write CONTAINER@ACCOUNT.dfs.core.windows.net".to_owned());
    }
    let has_application = has(Key::ClientId) && has(Key::AuthorityId);
    let kinds = [
        (has(Key::Token), "bearer_token"),
        (has(Key::AccessKey), "access_key"),
        (has(Key::SasKey), "sas_token"),
        (has_application && has(Key::FederatedTokenFile), "workload_identity"),
        (has_application && has(Key::ClientSecret), "client_secret"),
        (is_true(settings.variable("AZURE_USE_AZURE_CLI")), "azure_cli"),
    ];
    match kinds.iter().find(|(is_given, _)| *is_given) {
        Some((_, kind)) => builder = builder.with_config(Key::CredentialType, *kind),
        None => {
            settings.require_instance_credentials("AZURE_STORAGE_ACCOUNT_KEY or AZURE_STORAGE_SAS_TOKEN")?
        }
    }
    let allows_http = builder.get_config_value(&Key::Client(ClientConfigKey::AllowHttp));
    objects::check_endpoint(
        builder.get_config_value(&Key::Endpoint).as_deref(),
        allows_http,
        "AZURE_ALLOW_HTTP",
    )?;
    builder.with_container_name(container).with_retry(objects::retries()).build().map_err(bad_settings)
}
