//! The retention question that a request asks, read once for pages and endpoints alike.

use std::sync::Arc;

use listing::Entry;
use retention::{Address, Compared, ComparisonCsv, Fleet, Grid, Scenario, Subject, Ui};

use crate::{Error, Listing, Opened, Reply, Request, Result};

/// Fewer than the command takes, since a request shares the server with others.
const MOST_SCENARIOS: usize = 500;

impl From<retention::Error> for Error {
    fn from(error: retention::Error) -> Self {
        match error {
            retention::Error::BadInput(message) => Self::bad_request(message),
            retention::Error::NotFound(message) => Self::not_found(message),
            retention::Error::Damaged(damaged) => Self::internal(damaged),
        }
    }
}

impl Request {
    /// Each log's own Spark, under the limits in this server's settings.
    pub fn default_scenario(&self) -> Result<Scenario> {
        Ok(Scenario::from_settings(&self.site.retention)?)
    }

    /// `base`, changed by the parameters whose names start with `prefix`.
    pub fn scenarios(&self, base: &Scenario, prefix: &str) -> Result<Grid> {
        let parameters =
            self.query.pairs().filter_map(|(name, value)| Some((name.strip_prefix(prefix)?, value)));
        Ok(Grid::from_parameters(base, parameters)?)
    }

    pub fn scenario(&self) -> Result<Scenario> {
        Ok(self.scenarios(&self.default_scenario()?, "")?.only()?)
    }

    /// `job=N`, or `stage=N` or `stage=N.A`.
    pub fn subject(&self) -> Result<Subject> {
        match (self.query.text("job"), self.query.text("stage")) {
            (Some(job), None) => Ok(Subject::job(job)?),
            (None, Some(stage)) => Ok(Subject::stage(stage)?),
            _ => Err(Error::bad_request("Give one of the parameters \"job\" and \"stage\"")),
        }
    }

    /// Runs every scenario that the parameters make.
    pub fn comparison(&self, opened: &Opened) -> Result<Vec<Compared>> {
        let grid = self.scenarios(&self.default_scenario()?, "")?;
        if grid.scenarios().len() > MOST_SCENARIOS {
            return Err(Error::bad_request(format!(
                "That is more than {MOST_SCENARIOS} scenarios: use a larger step, or `dagback compare`"
            )));
        }
        Ok(retention::compare(&opened.app, grid.scenarios())?)
    }
}

impl Reply {
    pub fn comparison_csv(opened: &Opened, compared: &[Compared]) -> Result<Self> {
        let mut bytes = Vec::new();
        ComparisonCsv::new(&mut bytes)?.add(&opened.app.summary, compared)?;
        let reply = Self::bytes("text/csv; charset=utf-8", bytes);
        Ok(reply.with_header("content-disposition", "attachment; filename=\"retention.csv\""))
    }
}

impl Listing<'_> {
    /// Over what the viewer may see, from the figures that indexing left, so it opens no log. Also
    /// gives how many logs are not indexed yet.
    pub fn fleet<A>(&self, name: impl Fn(&Arc<Entry>) -> A) -> (Fleet<A>, usize) {
        let fleet = Fleet::new(self.entries().filter_map(|entry| Some((entry, entry.figures?))), name);
        let waiting = self.entries().count() - fleet.applications;
        (fleet, waiting)
    }

    /// The attempt that the Spark UI address in the parameter `address` names. If it names a job or a
    /// stage, also the query that asks about that under the request's scenario.
    pub fn locate(&self, request: &Request) -> Result<(&Arc<Entry>, Option<String>)> {
        let address = Address::parse(request.query.required_text("address")?)?;
        let id = address.application.ok_or_else(|| {
            Error::bad_request("That is a driver's own address, which names no application. Open the application here, and its job or stage.")
        })?;
        let is_it = |entry: &&Arc<Entry>| {
            entry.id == id && (address.attempt.is_none() || entry.summary.attempt == address.attempt)
        };
        let entry =
            self.entries().find(is_it).ok_or_else(|| Error::not_found(format!("no such app: {id}")))?;
        let ui = request.query.text("ui").unwrap_or(if address.ui == Ui::Live { "live" } else { "" });
        let query = address.subject.map(|subject| {
            let (name, id) = subject.parameter();
            request.query.with(&[("address", ""), ("ui", ui), (name, &id)])
        });
        Ok((entry, query))
    }
}
