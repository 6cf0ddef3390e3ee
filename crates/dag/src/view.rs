//! What the reader has asked to fold and unfold. It lives in a page's address.

use std::ops::RangeInclusive;

/// Only the latest requests are kept, so that an address stays short.
const MOST_REQUESTS: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Request {
    /// Draw the RDDs of this stage.
    Open(u32),
    Close(u32),
    /// Show these ids one by one.
    Stages(RangeInclusive<u32>),
    Rdds(RangeInclusive<u32>),
    All,
}

/// The default is a DAG as it opens. As text it is like `o3,c5,s10-90,r200-400`, or `all`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct View {
    /// The latest is last.
    pub(crate) requests: Vec<Request>,
    /// A file can hold any number of boxes. A page cannot.
    pub(crate) unbounded: bool,
}

impl View {
    /// As much as fits in a page.
    pub fn unfolded() -> Self {
        Self { requests: vec![Request::All], unbounded: false }
    }

    /// Everything, however large.
    pub fn whole() -> Self {
        Self { unbounded: true, ..Self::unfolded() }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let range = |text: &str| {
            text.split_once('-').and_then(|(from, to)| Some(from.parse().ok()?..=to.parse().ok()?))
        };
        let request = |word: &str| match word.split_at_checked(1)? {
            ("o", id) => id.parse().ok().map(Request::Open),
            ("c", id) => id.parse().ok().map(Request::Close),
            ("s", ids) => range(ids).map(Request::Stages),
            ("r", ids) => range(ids).map(Request::Rdds),
            _ => (word == "all").then_some(Request::All),
        };
        text.split(',').try_fold(Self::default(), |view, word| Some(view.and(request(word)?)))
    }

    pub(crate) fn and(&self, request: Request) -> Self {
        let mut view = self.clone();
        if let Request::Open(id) | Request::Close(id) = request {
            view.requests.retain(|old| ![Request::Open(id), Request::Close(id)].contains(old));
        }
        view.requests.push(request);
        if view.requests.len() > MOST_REQUESTS {
            view.requests.remove(usize::from(view.requests[0] == Request::All));
        }
        view
    }

    pub(crate) fn has(&self, request: &Request) -> bool {
        self.requests.contains(request)
    }
}

impl std::fmt::Display for View {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        for (index, request) in self.requests.iter().enumerate() {
            out.write_str(if index > 0 { "," } else { "" })?;
            match request {
                Request::Open(id) => write!(out, "o{id}"),
                Request::Close(id) => write!(out, "c{id}"),
                Request::Stages(ids) => write!(out, "s{}-{}", ids.start(), ids.end()),
                Request::Rdds(ids) => write!(out, "r{}-{}", ids.start(), ids.end()),
                Request::All => write!(out, "all"),
            }?;
        }
        Ok(())
    }
}
