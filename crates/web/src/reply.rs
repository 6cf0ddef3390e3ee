//! What a handler gives back.

use std::borrow::Cow;
use std::io::Write;

use serde::Serialize;

use crate::Result;

const JSON: &str = "application/json";

pub struct Reply {
    pub status: u16,
    pub content_type: &'static str,
    /// Names in lower case. These replace the server's own, such as `cache-control: no-store`.
    pub headers: Vec<(&'static str, String)>,
    pub body: Body,
}

/// Writes a body, on the handler's thread, into a buffer.
pub type Writer = Box<dyn FnOnce(&mut dyn Write) -> Result<()>>;

pub enum Body {
    Bytes(Cow<'static, [u8]>),
    /// The first 256 KiB are held back, so an error before then is still sent as an error.
    /// A later one breaks the connection, so that a part is never taken for the whole.
    Stream(Writer),
}

impl Reply {
    pub fn bytes(content_type: &'static str, bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        Self { status: 200, content_type, headers: Vec::new(), body: Body::Bytes(bytes.into()) }
    }

    pub fn stream(
        content_type: &'static str,
        write: impl FnOnce(&mut dyn Write) -> Result<()> + 'static,
    ) -> Self {
        Self { status: 200, content_type, headers: Vec::new(), body: Body::Stream(Box::new(write)) }
    }

    pub fn html(page: impl Into<String>) -> Self {
        Self::bytes("text/html; charset=utf-8", page.into().into_bytes())
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::bytes("text/plain; charset=utf-8", text.into().into_bytes())
    }

    pub fn json(value: &impl Serialize) -> Result<Self> {
        Ok(Self::bytes(JSON, serde_json::to_vec(value)?))
    }

    pub fn json_stream(write: impl FnOnce(&mut dyn Write) -> Result<()> + 'static) -> Self {
        Self::stream(JSON, write)
    }

    /// `link` comes from [`crate::Request::link`]. It names no host, so a proxy's scheme and host are kept.
    pub fn redirect(link: String) -> Self {
        Self::text("").with_status(302).with_header("location", link)
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Offers the body as a download. The name may hold text from a log.
    pub fn as_file(self, name: &str) -> Self {
        let plain = |c: char| if c.is_ascii_alphanumeric() || "-_.~".contains(c) { c } else { '_' };
        let name: String = name.chars().map(plain).collect();
        self.with_header("content-disposition", format!("attachment; filename={name}"))
    }
}
