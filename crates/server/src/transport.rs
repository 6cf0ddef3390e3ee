//! Carries a [`Reply`] from a handler's thread to the connection: headers, gzip and streaming.
//!
//! All of it runs on the handler's thread, so the one thread that serves the sockets only copies.

use std::io::{self, ErrorKind, Write};
use std::mem;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::response::Response;
use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::stream;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};
use twox_hash::XxHash3_64;
use web::Reply;

/// A body up to this size is sent in one piece. A longer one is streamed in pieces of this size.
const PIECE: usize = 256 * 1024;
/// A body that fits one packet gains nothing from gzip.
const SMALLEST_GZIPPED: usize = 1400;
/// A client that reads nothing for this long is dropped, since it holds a thread and an application.
const STALL: Duration = Duration::from_secs(60);

/// A stream that takes longer than this is a long one, which others should not have to wait for.
const LONG: Duration = Duration::from_secs(1);

const DEFAULT_HEADERS: [(&str, &str); 5] = [
    ("cache-control", "no-store"),
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'self'",
    ),
    ("referrer-policy", "same-origin"),
    ("vary", "accept-encoding"),
    ("x-content-type-options", "nosniff"),
];

/// `None` ends a body. A channel that closes without it breaks the connection.
type Piece = Option<Bytes>;

/// The way back to one client.
///
/// A reply can be [written](Self::write) again until it is [finished](Self::finish). If a part has
/// already left, the new reply must begin with the same bytes, and only the rest is sent.
pub struct Outlet {
    gzip_accepted: bool,
    response: Option<oneshot::Sender<Response>>,
    head: Response<()>,
    held: Vec<u8>,
    stream: Option<Stream>,
    /// How many pieces of the reply being written are done.
    pieces: usize,
}

struct Stream {
    sender: mpsc::Sender<Piece>,
    gzip: Option<GzEncoder<Vec<u8>>>,
    /// Of each piece sent.
    checksums: Vec<u64>,
}

impl Outlet {
    pub fn new(request: &HeaderMap) -> (Self, oneshot::Receiver<Response>) {
        let (sender, receiver) = oneshot::channel();
        let outlet = Self {
            gzip_accepted: accepts_gzip(request),
            response: Some(sender),
            head: Response::default(),
            held: Vec::new(),
            stream: None,
            pieces: 0,
        };
        (outlet, receiver)
    }

    pub fn client_is_gone(&self) -> bool {
        self.response.as_ref().is_some_and(oneshot::Sender::is_closed)
            || self.stream.as_ref().is_some_and(|stream| stream.sender.is_closed())
    }

    /// Whether the status has left, so that an error can no longer be sent.
    pub fn has_started(&self) -> bool {
        self.stream.is_some()
    }

    /// `on_long` is called if a stream turns out to be a long one.
    pub fn write(&mut self, reply: Reply, on_long: &dyn Fn()) -> web::Result<()> {
        self.head = head(&reply);
        self.pieces = 0;
        self.held.clear();
        match reply.body {
            web::Body::Bytes(bytes) => self.held = bytes.into_owned(),
            web::Body::Stream(write) => {
                write(&mut Pieces { outlet: self, long_at: Instant::now() + LONG, on_long })?
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        let mut rest = mem::take(&mut self.held);
        let Some(mut stream) = self.stream.take() else {
            if let Some(mut gzip) = self.start_gzip(rest.len()) {
                gzip.write_all(&rest)?;
                rest = gzip.finish()?;
            }
            self.respond(Body::from(rest));
            return Ok(());
        };
        if self.pieces < stream.checksums.len() {
            return Err(changed_midway());
        }
        stream.send(rest)?;
        if let Some(gzip) = stream.gzip.take() {
            stream.send(gzip.finish()?)?;
        }
        stream.pass(None)
    }

    /// Waits for the client to take the last piece, but not past `deadline`.
    fn has_room_before(&self, deadline: Instant) -> bool {
        let Some(stream) = &self.stream else { return true };
        let room = async { tokio::time::timeout_at(deadline.into(), stream.sender.reserve()).await.is_ok() };
        Instant::now() < deadline && Handle::current().block_on(room)
    }

    fn send_piece(&mut self) -> io::Result<()> {
        let piece = mem::replace(&mut self.held, Vec::with_capacity(PIECE));
        let stream = match self.stream.take() {
            Some(stream) => stream,
            None => self.start_stream(),
        };
        let stream = self.stream.insert(stream);
        let checksum = XxHash3_64::oneshot(&piece);
        match stream.checksums.get(self.pieces) {
            Some(&sent) if sent != checksum => return Err(changed_midway()),
            Some(_) => {}
            None => {
                stream.send(piece)?;
                stream.checksums.push(checksum);
            }
        }
        self.pieces += 1;
        Ok(())
    }

    fn start_stream(&mut self) -> Stream {
        let (sender, receiver) = mpsc::channel::<Piece>(1);
        let gzip = self.start_gzip(PIECE);
        self.respond(Body::from_stream(stream::unfold(receiver, async |mut receiver| {
            match receiver.recv().await {
                Some(Some(bytes)) => Some((Ok(bytes), receiver)),
                Some(None) => None,
                None => Some((Err(io::Error::from(ErrorKind::UnexpectedEof)), receiver)),
            }
        })));
        Stream { sender, gzip, checksums: Vec::new() }
    }

    fn start_gzip(&mut self, length: usize) -> Option<GzEncoder<Vec<u8>>> {
        let kind = self.head.headers().get(header::CONTENT_TYPE)?.to_str().ok()?;
        let is_text = ["text", "json", "xml", "javascript"].iter().any(|word| kind.contains(word));
        (self.gzip_accepted && is_text && length >= SMALLEST_GZIPPED).then(|| {
            self.head.headers_mut().insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
            GzEncoder::new(Vec::new(), Compression::fast())
        })
    }

    fn respond(&mut self, body: Body) {
        if let Some(response) = self.response.take() {
            // If the client has gone, the body is dropped, which ends a stream at its next piece.
            response.send(mem::take(&mut self.head).map(|()| body)).ok();
        }
    }
}

impl Stream {
    fn send(&mut self, mut bytes: Vec<u8>) -> io::Result<()> {
        if let Some(gzip) = &mut self.gzip {
            gzip.write_all(&bytes)?;
            bytes = mem::take(gzip.get_mut());
        }
        self.pass(Some(bytes.into()))
    }

    fn pass(&self, piece: Piece) -> io::Result<()> {
        let sent = Handle::current().block_on(self.sender.send_timeout(piece, STALL));
        sent.map_err(|_| ErrorKind::BrokenPipe.into())
    }
}

/// Cuts what a handler writes into pieces.
struct Pieces<'a> {
    outlet: &'a mut Outlet,
    long_at: Instant,
    on_long: &'a dyn Fn(),
}

impl Write for Pieces<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.outlet.held.len() == PIECE {
            if !self.outlet.has_room_before(self.long_at) {
                (self.on_long)();
            }
            self.outlet.send_piece()?;
        }
        let taken = bytes.len().min(PIECE - self.outlet.held.len());
        self.outlet.held.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A short answer that needs no handler's thread.
pub fn plain(status: u16, text: &'static str) -> Response {
    head(&Reply::text("").with_status(status)).map(|()| Body::from(text))
}

fn head(reply: &Reply) -> Response<()> {
    let mut head = Response::new(());
    *head.status_mut() = StatusCode::from_u16(reply.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let own = reply.headers.iter().map(|(name, value)| (*name, value.as_str()));
    for (name, value) in DEFAULT_HEADERS.into_iter().chain([("content-type", reply.content_type)]).chain(own)
    {
        // A value with a line break in it is refused here, and so cannot add a header.
        if let Ok(value) = HeaderValue::from_str(value) {
            head.headers_mut().insert(HeaderName::from_static(name), value);
        }
    }
    head
}

fn accepts_gzip(request: &HeaderMap) -> bool {
    let offers = request.get_all(header::ACCEPT_ENCODING).iter().filter_map(|value| value.to_str().ok());
    offers.flat_map(|list| list.split(',')).any(|offer| {
        let (coding, weight) = offer.split_once(';').unwrap_or((offer, ""));
        let refused = weight.trim().strip_prefix("q=").is_some_and(|weight| weight.parse() == Ok(0.0));
        coding.trim().eq_ignore_ascii_case("gzip") && !refused
    })
}

fn changed_midway() -> io::Error {
    io::Error::other("the application changed while this answer was being sent")
}
