//! The style sheet, script and icon, which are inside the binary.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use web::{Error, Reply, Request, Result};

static STYLE: LazyLock<String> =
    LazyLock::new(|| [include_str!("../assets/style.css"), draw::STYLE].concat());
const SCRIPT: &str = include_str!("../assets/script.js");
const ICON: &str = include_str!("../assets/icon.svg");

/// The address changes with the contents, so a browser may keep a file for ever.
pub fn link(request: &Request, name: &str) -> String {
    static VERSION: LazyLock<u32> = LazyLock::new(|| {
        let mut hasher = DefaultHasher::new();
        (&*STYLE, SCRIPT, ICON).hash(&mut hasher);
        hasher.finish() as u32
    });
    request.link(&format!("/static/{name}?v={:08x}", *VERSION))
}

pub fn file(request: &Request) -> Result<Reply> {
    let (content_type, text) = match request.capture("name") {
        Some("style.css") => ("text/css; charset=utf-8", STYLE.as_str()),
        Some("script.js") => ("text/javascript; charset=utf-8", SCRIPT),
        Some("icon.svg") => ("image/svg+xml", ICON),
        _ => return Err(Error::not_found("There is no such file.")),
    };
    Ok(Reply::bytes(content_type, text.as_bytes())
        .with_header("cache-control", "max-age=31536000, immutable"))
}
