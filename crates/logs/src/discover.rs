//! Lists the logs at a location.

use std::collections::HashSet;
use std::sync::Arc;

use crate::listing::is_within;
use crate::source::Source;
use crate::storage::{Entry, Found, below, split};
use crate::{Error, Listing, Location, Log, Part, Reason, layout, map_together};

/// Lists what may be logs, from names and sizes alone. Each still needs [`Log::expand`](crate::Log::expand).
/// An empty folder is an empty listing; one that is missing or out of reach is an error.
pub fn discover(location: &Location) -> Result<Listing, Error> {
    list(location, location.address())?.ok_or_else(|| Error::NotFound { address: location.to_string() })
}

/// Lists only what a change at `address` can have touched: [`Listing::covers`] tells what that is.
/// Gives nothing for an address outside the location.
pub fn rediscover(location: &Location, address: &str) -> Result<Option<Listing>, Error> {
    if !is_within(location.address(), address) {
        return Ok(None);
    }
    let Some(relative) = below(location.address(), address) else {
        return discover(location).map(Some);
    };
    if relative.split('/').any(|name| name.starts_with('.') || layout::is_litter(name)) {
        return Ok(None);
    }
    let (folder, name) = split(address);
    let is_in_rolled_folder = split(folder).1.starts_with(layout::ROLLED_FOLDER);
    let scope = if is_in_rolled_folder || layout::may_have_siblings(name) { folder } else { address };
    match list(location, scope)? {
        Some(listing) => Ok(Some(listing)),
        // It was deleted only if the location itself is still there.
        None if stat(location, location.address())?.is_some() => {
            Ok(Some(Listing { scope: scope.to_owned(), ..Listing::default() }))
        }
        None => Err(Error::NotFound { address: location.to_string() }),
    }
}

/// Every log at a location, expanded and ready to read. See also [`Listing::require_a_log`].
/// The location may also be any log's address, such as `archive.zip!/entry`.
pub fn find_logs(location: &Location) -> Result<Listing, Error> {
    let address = location.address();
    let holder = match address.split_once("!/") {
        Some((archive, _)) if matches!(stat(location, archive)?, Some(Found::File(_))) => archive,
        _ if split(address).1.starts_with(layout::LOOSE_PARTS) => split(address).0,
        _ => address,
    };
    let absent = || Error::NotFound { address: address.to_owned() };
    let mut listing = list(location, holder)?.ok_or_else(absent)?;
    let listed = std::mem::take(&mut listing.logs);
    for (log, expanded) in listed.iter().zip(map_together(&listed, Log::expand)) {
        match expanded {
            Ok(inside) => listing.append(inside),
            Err(Error::Unreachable { address, cause }) => {
                listing.pass_over(&address, Reason::Unreachable(cause.to_string()));
            }
            Err(error) => listing.pass_over(log.address(), Reason::Unreachable(error.to_string())),
        }
    }
    if holder != address {
        address.clone_into(&mut listing.scope);
        listing.logs.retain(|log| is_within(address, log.address()));
        listing.passed_over.retain(|file| is_within(address, &file.address) || file.address == holder);
        if listing.logs.is_empty() && listing.passed_over.is_empty() {
            return Err(absent());
        }
    }
    listing.passed_over.sort_by(|a, b| a.address.cmp(&b.address));
    Ok(listing)
}

fn stat(location: &Location, address: &str) -> Result<Option<Found>, Error> {
    location.storage.stat(address).map_err(|cause| Error::unreachable(address, cause))
}

fn list(location: &Location, scope: &str) -> Result<Option<Listing>, Error> {
    let mut listing = Listing { scope: scope.to_owned(), ..Listing::default() };
    let first = stat(location, scope)?;
    if let Some(Found::Folder) = first {
        let tree = location.storage.list(scope).map_err(|cause| Error::unreachable(scope, cause))?;
        let unreachable =
            tree.passed_over.iter().filter(|file| matches!(file.reason, Reason::Unreachable(_)));
        listing.unreachable = unreachable.map(|file| file.address.clone()).collect();
        listing.passed_over = tree.passed_over;
        listing.folders = tree.folders;
        let files = tree.files.into_iter().map(|file| part(location, file)).collect();
        layout::group(scope, files, &mut listing);
        name_bare_rolled_folders(&mut listing);
        return Ok(Some(listing));
    }
    // The name in progress is asked for first, so that a rename in between is seen under the final one.
    let finished = scope.strip_suffix(layout::IN_PROGRESS);
    let found = match finished {
        Some(_) if first.is_some() && scope == location.address() => vec![first],
        Some(finished) => vec![first, stat(location, finished)?],
        None if first.is_some() && scope == location.address() => vec![first],
        None => vec![stat(location, &format!("{scope}{}", layout::IN_PROGRESS))?, stat(location, scope)?],
    };
    let mut files = Vec::new();
    for found in found.into_iter().flatten() {
        match found {
            Found::File(file) => files.push(part(location, file)),
            Found::Special => listing.pass_over(scope, Reason::Special),
            Found::Folder => {}
        }
    }
    layout::add_whole(files, &mut listing);
    Ok((!listing.logs.is_empty() || !listing.passed_over.is_empty()).then_some(listing))
}

fn part(location: &Location, file: Entry) -> Part {
    Part {
        address: Arc::clone(&file.address),
        source: Source::stored(&location.storage, file),
        missing_before: 0,
    }
}

fn name_bare_rolled_folders(listing: &mut Listing) {
    let logs = listing.logs.iter().map(|log| log.address());
    let known: HashSet<&str> = logs.chain(listing.passed_over.iter().map(|file| &*file.address)).collect();
    let is_bare =
        |folder: &&String| split(folder).1.starts_with(layout::ROLLED_FOLDER) && !known.contains(&***folder);
    let bare: Vec<String> = listing.folders.iter().filter(is_bare).cloned().collect();
    for folder in bare {
        let inside = format!("{folder}/");
        let next = listing.logs.get(listing.logs.partition_point(|log| log.key() < &*inside));
        if !next.is_some_and(|log| log.key().starts_with(&inside)) {
            listing.pass_over(&folder, Reason::NoEventFiles);
        }
    }
}
