//! HTTP on loopback.

use std::net::TcpListener;

use anyhow::{Context, Result, ensure};

pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind(("127.0.0.1", 0))?.local_addr()?.port())
}

pub struct Reply {
    pub status: u16,
    pub body: String,
}

/// Follows redirects and uses no proxy. Any status is a reply, not an error.
pub fn get(url: &str) -> Result<Reply> {
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let mut reply = agent.get(url).call().with_context(|| format!("GET {url}"))?;
    let body = reply.body_mut().with_config().limit(u64::MAX).lossy_utf8(true).read_to_string()?;
    Ok(Reply { status: reply.status().as_u16(), body })
}

/// The body of a reply that must have status 200.
pub fn get_ok(url: &str) -> Result<String> {
    let Reply { status, body } = get(url)?;
    ensure!(status == 200, "GET {url}: HTTP {status}: {}", body.chars().take(300).collect::<String>());
    Ok(body)
}

pub fn get_json(url: &str) -> Result<serde_json::Value> {
    serde_json::from_str(&get_ok(url)?).with_context(|| format!("GET {url}"))
}
