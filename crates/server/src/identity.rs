//! Who is asking, as an authenticating proxy says.

use std::net::IpAddr;

use axum::http::{HeaderMap, HeaderName};
use ipnet::IpNet;
use listing::{Admins, Viewer};
use web::{Error, Result};

/// With this set, a request that names no user is refused.
pub struct Identity {
    pub user_header: HeaderName,
    pub groups_header: Option<HeaderName>,
    /// Whose headers are believed. If there is none, those of this machine are.
    pub proxies: Vec<IpNet>,
    /// Set if Spark's view rules apply. Otherwise every user sees everything.
    pub admins: Option<Admins>,
}

impl Identity {
    pub fn viewer(&self, peer: IpAddr, headers: &HeaderMap) -> Result<Viewer> {
        let refusal =
            |why: &str| Error::new(403, format!("{why}: reach this server through its sign-in proxy"));
        let peer = peer.to_canonical();
        let is_trusted = match &self.proxies[..] {
            [] => peer.is_loopback(),
            proxies => proxies.iter().any(|proxy| proxy.contains(&peer)),
        };
        if !is_trusted {
            return Err(refusal("This request did not come from a trusted proxy"));
        }
        // A proxy that adds its header beside the client's own must not let the client choose.
        let only = |name: &HeaderName| match Vec::from_iter(headers.get_all(name))[..] {
            [] => Ok(""),
            [value] => {
                str::from_utf8(value.as_bytes()).map(str::trim).map_err(|_| refusal("A name is not UTF-8"))
            }
            _ => Err(refusal(&format!("This request has several {name} headers"))),
        };
        let user = only(&self.user_header)?;
        if user.is_empty() {
            return Err(refusal("This request names no user"));
        }
        let Some(admins) = &self.admins else { return Ok(Viewer::Unrestricted) };
        let groups = self.groups_header.as_ref().map_or(Ok(""), only)?;
        Ok(Viewer::new(user.to_owned(), crate::settings::list(groups), admins))
    }
}
