//! The pages of an application that is being replayed, or that the store had no room for.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use model::{Blobs, Damaged};
use parking_lot::Mutex;

use crate::Pages;

/// Enough for about half a million tasks, so that few applications touch the disk before they answer.
const MEMORY_BYTES: usize = 16 << 20;

/// Holds the first pages in memory, and the rest in a file with no name, which a crash cannot leave behind.
pub struct Draft {
    folder: PathBuf,
    state: Mutex<State>,
    damaged: AtomicBool,
}

#[derive(Default)]
struct State {
    pages: Vec<Page>,
    in_memory: usize,
    spill: Option<File>,
    spilled: u64,
}

enum Page {
    Held(Arc<[u8]>),
    Spilled { start: u64, length: usize },
}

impl Draft {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, state: Mutex::default(), damaged: AtomicBool::new(false) }
    }

    pub fn has_spilled(&self) -> bool {
        self.state.lock().spilled > 0
    }

    pub(crate) fn page_count(&self) -> u64 {
        self.state.lock().pages.len() as u64
    }

    pub(crate) fn len(&self) -> u64 {
        let state = self.state.lock();
        state.in_memory as u64 + state.spilled
    }

    fn spill(&self, state: &mut State, page: &[u8]) -> io::Result<Page> {
        let file = match &mut state.spill {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&self.folder)?),
        };
        let start = state.spilled;
        file.seek(SeekFrom::Start(start))?;
        file.write_all(page)?;
        state.spilled += page.len() as u64;
        Ok(Page::Spilled { start, length: page.len() })
    }
}

impl State {
    fn read(&self, id: u64) -> io::Result<Arc<[u8]>> {
        match (self.pages.get(id as usize), self.spill.as_ref()) {
            (Some(Page::Held(page)), _) => Ok(page.clone()),
            (Some(&Page::Spilled { start, length }), Some(mut file)) => {
                let mut page = vec![0; length];
                file.seek(SeekFrom::Start(start))?;
                file.read_exact(&mut page)?;
                Ok(page.into())
            }
            _ => Err(io::Error::other(format!("page {id} is missing"))),
        }
    }
}

impl Blobs for Draft {
    fn put(&self, page: Vec<u8>) -> u64 {
        let state = &mut *self.state.lock();
        let is_full = state.in_memory + page.len() > MEMORY_BYTES;
        let spilled = is_full.then(|| self.spill(state, &page).ok()).flatten();
        let page = spilled.unwrap_or_else(|| {
            state.in_memory += page.len();
            Page::Held(page.into())
        });
        state.pages.push(page);
        state.pages.len() as u64 - 1
    }

    fn get(&self, id: u64) -> Result<Arc<[u8]>, Damaged> {
        self.state.lock().read(id).map_err(|error| {
            self.damaged.store(true, Ordering::Relaxed);
            Damaged(error.to_string())
        })
    }
}

impl Pages for Draft {
    fn memory_bytes(&self) -> usize {
        self.state.lock().in_memory
    }

    fn is_damaged(&self) -> bool {
        self.damaged.load(Ordering::Relaxed)
    }
}
