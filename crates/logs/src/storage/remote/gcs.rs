//! Google Cloud Storage's settings.

use std::path::Path;

use object_store::gcp::{GoogleCloudStorage, GoogleCloudStorageBuilder, GoogleConfigKey as Key};

use super::{Settings, bad_settings, objects};

/// Where `gcloud auth application-default login` leaves its credentials.
const LOGIN_FILE: &str = ".config/gcloud/application_default_credentials.json";

pub fn bucket(name: &str, settings: &Settings) -> Result<GoogleCloudStorage, String> {
    let mut builder = GoogleCloudStorageBuilder::new().with_client_options(objects::client_options());
    for (key, value) in settings.cloud_variables("GOOGLE_") {
        builder = builder.with_config(key, value);
    }
    let key_files =
        ["fs.gs.auth.service.account.json.keyfile", "google.cloud.auth.service.account.json.keyfile"];
    if let Some(path) = key_files.iter().find_map(|key| settings.hadoop(key)) {
        builder = builder.with_service_account_path(path);
    }
    let sources =
        [Key::ServiceAccount, Key::ServiceAccountKey, Key::ApplicationCredentials, Key::BearerToken];
    if sources.iter().all(|key| builder.get_config_value(key).is_none()) {
        match settings
            .variable("HOME")
            .map(|home| Path::new(home).join(LOGIN_FILE))
            .filter(|path| path.exists())
        {
            Some(path) => builder = builder.with_application_credentials(path.to_string_lossy()),
            None => settings.require_instance_credentials("GOOGLE_APPLICATION_CREDENTIALS to a key file")?,
        }
    }
    builder.with_bucket_name(name).with_retry(objects::retries()).build().map_err(bad_settings)
}
