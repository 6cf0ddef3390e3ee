//! Bulk data: values packed into compressed pages that are written once.
//!
//! Small values share a page, so that 100,000 small stages cost neither 100,000 keys in the store nor
//! 100,000 calls to the compressor.

use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A page is closed once it holds this much.
const PAGE_BYTES: usize = 64 << 10;

/// Stored data cannot be read back. The cure is to replay the log.
#[derive(Clone, Debug, thiserror::Error)]
#[error("stored data is damaged: {0}")]
pub struct Damaged(pub String);

/// Where one application's pages are kept. They come compressed, with a checksum.
pub trait Blobs: Send + Sync {
    /// Cannot fail: a keeper that is out of disk holds the page in memory.
    fn put(&self, page: Vec<u8>) -> u64;
    fn get(&self, id: u64) -> Result<Arc<[u8]>, Damaged>;
}

/// For commands that replay a log, answer and exit.
#[derive(Default)]
pub struct MemoryBlobs(Mutex<Vec<Arc<[u8]>>>);

impl Blobs for MemoryBlobs {
    fn put(&self, page: Vec<u8>) -> u64 {
        let mut pages = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        pages.push(page.into());
        pages.len() as u64 - 1
    }

    fn get(&self, id: u64) -> Result<Arc<[u8]>, Damaged> {
        let pages = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        pages.get(id as usize).cloned().ok_or_else(|| Damaged(format!("page {id} is missing")))
    }
}

/// Where a `T` lies in the bulk. The default handle loads as `T`'s default.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Blob<T> {
    page: u32,
    start: u32,
    length: u64,
    holds: PhantomData<fn() -> T>,
}

impl<T> Clone for Blob<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Blob<T> {}

impl<T> Blob<T> {
    pub fn encoded_size(&self) -> usize {
        self.length as usize
    }
}

#[derive(Clone, Serialize, Deserialize)]
enum Page {
    Kept(u64),
    /// Made for a snapshot of a growing log, and so gone with that snapshot.
    Inline(#[serde(with = "serde_bytes")] Vec<u8>),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bulk {
    pages: Vec<Page>,
    #[serde(skip)]
    keeper: Option<Arc<dyn Blobs>>,
}

impl fmt::Debug for Bulk {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Bulk({} pages)", self.pages.len())
    }
}

thread_local! {
    // A zstd context costs more to make than a page costs to code.
    static COMPRESSOR: RefCell<zstd::bulk::Compressor<'static>> = RefCell::new({
        let mut compressor = zstd::bulk::Compressor::new(1).expect("1 is a zstd level");
        compressor.include_checksum(true).expect("zstd has checksums");
        compressor
    });
    static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

impl Bulk {
    /// Says where the pages of an application that was just decoded are.
    pub fn attach(&mut self, keeper: Arc<dyn Blobs>) {
        self.keeper = Some(keeper);
    }

    pub(crate) fn load<T: DeserializeOwned + Default>(&self, blob: &Blob<T>) -> Result<T, Damaged> {
        self.load_all([blob]).next().expect("one blob gives one value")
    }

    /// Neighbours that share a page have it decompressed once.
    pub(crate) fn load_all<'a, T: DeserializeOwned + Default + 'a>(
        &self,
        blobs: impl IntoIterator<Item = &'a Blob<T>>,
    ) -> impl Iterator<Item = Result<T, Damaged>> {
        let mut last = (None, Vec::new());
        blobs.into_iter().map(move |blob| {
            if blob.length == 0 {
                return Ok(T::default());
            }
            if last.0 != Some(blob.page) {
                last = (Some(blob.page), self.page(blob.page)?);
            }
            let bytes = last.1.get(blob.start as usize..).unwrap_or_default();
            postcard::from_bytes(bytes).map_err(|error| Damaged(error.to_string()))
        })
    }

    fn page(&self, index: u32) -> Result<Vec<u8>, Damaged> {
        let kept;
        let packed = match (self.pages.get(index as usize), &self.keeper) {
            (Some(Page::Inline(packed)), _) => &packed[..],
            (Some(Page::Kept(id)), Some(keeper)) => {
                kept = keeper.get(*id)?;
                &kept[..]
            }
            _ => return Err(Damaged(format!("page {index} is missing"))),
        };
        let size = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten().unwrap_or(0);
        let mut page = Vec::new();
        page.try_reserve_exact(size as usize).map_err(|error| Damaged(error.to_string()))?;
        DECOMPRESSOR
            .with_borrow_mut(|decompressor| decompressor.decompress_to_buffer(packed, &mut page))
            .map_err(|error| Damaged(error.to_string()))?;
        Ok(page)
    }
}

#[derive(Clone)]
pub struct BulkWriter {
    bulk: Bulk,
    open: Vec<u8>,
    inline: bool,
}

impl BulkWriter {
    pub fn new(keeper: Arc<dyn Blobs>) -> Self {
        Self { bulk: Bulk { pages: Vec::new(), keeper: Some(keeper) }, open: Vec::new(), inline: false }
    }

    /// From now on pages stay in the application, so that a snapshot leaves nothing behind in the keeper.
    pub fn keep_inline(&mut self) {
        self.inline = true;
    }

    pub fn put<T: Serialize>(&mut self, value: &T) -> Blob<T> {
        let (page, start) = (self.bulk.pages.len() as u32, self.open.len());
        self.open = postcard::to_extend(value, std::mem::take(&mut self.open)).expect("stored types encode");
        let length = (self.open.len() - start) as u64;
        if self.open.len() >= PAGE_BYTES {
            self.close_page();
        }
        Blob { page, start: start as u32, length, holds: PhantomData }
    }

    pub fn finish(mut self) -> Bulk {
        if !self.open.is_empty() {
            self.close_page();
        }
        self.bulk
    }

    fn close_page(&mut self) {
        let packed = COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(&self.open));
        let mut packed = packed.expect("compressing in memory cannot fail");
        packed.shrink_to_fit();
        self.bulk.pages.push(match &self.bulk.keeper {
            Some(keeper) if !self.inline => Page::Kept(keeper.put(packed)),
            _ => Page::Inline(packed),
        });
        self.open.clear();
        self.open.shrink_to(4 * PAGE_BYTES);
    }
}
