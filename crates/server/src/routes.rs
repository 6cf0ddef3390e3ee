//! Finds the route of a path.

use percent_encoding::percent_decode_str;
use web::Route;

const APPLICATION: &str = "{app}";
const ATTEMPT: &str = "{attempt}";

/// Every route that shows anything from a log is among these.
pub fn routes() -> impl Iterator<Item = &'static Route> {
    pages::ROUTES.iter().chain(rest::ROUTES)
}

pub struct Table(Vec<(Vec<&'static str>, &'static Route)>);

impl Table {
    pub fn new(routes: impl Iterator<Item = &'static Route>) -> Self {
        let mut patterns = Vec::new();
        for route in routes {
            let mut pattern: Vec<_> = segments(route.path).collect();
            patterns.push((pattern.clone(), route));
            if let Some(at) = pattern.iter().position(|&segment| segment == APPLICATION) {
                pattern.insert(at + 1, ATTEMPT);
                patterns.push((pattern, route));
            }
        }
        // A fixed segment wins over a capture.
        patterns.sort_by_cached_key(|(pattern, _)| {
            Vec::from_iter(pattern.iter().map(|part| name(part).is_some()))
        });
        Self(patterns)
    }

    /// The route, and the decoded values of its captures.
    pub fn find(&self, path: &str) -> Option<(&'static Route, Vec<(String, String)>)> {
        let given: Vec<_> = segments(path).collect();
        let (pattern, route) = self.0.iter().find(|(pattern, _)| {
            pattern.len() == given.len()
                && pattern.iter().zip(&given).all(|(a, b)| a == b || name(a).is_some())
        })?;
        let capture = |(part, value): (&&str, &str)| {
            Some((name(part)?.to_owned(), percent_decode_str(value).decode_utf8_lossy().into_owned()))
        };
        Some((route, pattern.iter().zip(given).filter_map(capture).collect()))
    }
}

pub fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

fn name(part: &str) -> Option<&str> {
    part.strip_prefix('{')?.strip_suffix('}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_route_is_reached_by_its_own_path_with_and_without_an_attempt() {
        let table = Table::new(routes());
        for route in routes() {
            for application in ["a%2Fb", "a%2Fb/1"] {
                let path = route.path.replace(APPLICATION, application);
                let (found, captures) = table.find(&path).expect(&path);
                assert_eq!(found.path, route.path, "{path}");
                let has = |name: &str, value: &str| captures.contains(&(name.to_owned(), value.to_owned()));
                assert_eq!(has("app", "a/b"), route.path.contains(APPLICATION), "{path}");
                assert_eq!(has("attempt", "1"), path.contains("a%2Fb/1"), "{path}");
            }
        }
    }
}
