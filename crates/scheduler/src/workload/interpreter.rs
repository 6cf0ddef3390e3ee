//! Runs a parsed program with no cluster, to get its lineage and steps and to find every mistake in it.

use rustc_hash::FxHashMap;

use super::actions::{ACTIONS, COMMANDS, MARKS};
use super::arguments::{Argument, Arguments, Outcome};
use super::builder::Builder;
use super::syntax::{Call, Chain, Statement, Value};
use super::transformations::{SOURCES, TRANSFORMATIONS, apply_costs};
use super::{Mistake, mistake};
use crate::lineage::{Lineage, RddId};
use crate::program::{Action, Step};

/// Calls, their arguments, and turns of loops, all together.
const MAX_EFFORT: usize = 5_000_000;

pub fn interpret(statements: &[Statement], builder: Builder) -> Result<(Lineage, Vec<Step>), Mistake> {
    let mut interpreter = Interpreter { builder, variables: FxHashMap::default(), effort: 0 };
    interpreter.block(statements)?;
    Ok((interpreter.builder.lineage, interpreter.builder.steps))
}

struct Interpreter<'a> {
    builder: Builder,
    /// A variable holds one RDD, or after `+=` a list of them.
    variables: FxHashMap<&'a str, Vec<RddId>>,
    effort: usize,
}

/// What the next call of a chain is made on.
#[derive(Clone, Copy)]
enum Receiver<'a> {
    Context,
    Rdd(RddId),
    /// The named call gave no RDD.
    After(&'a str),
}

impl<'a> Interpreter<'a> {
    fn block(&mut self, statements: &[Statement<'a>]) -> Result<(), Mistake> {
        for statement in statements {
            match statement {
                Statement::Run(Chain { line, variable: Some(name), calls }) if calls.is_empty() => {
                    let cause = format!("`{name}` does nothing here: write `name = ...` or `name.call()`");
                    return Err(mistake(*line, cause));
                }
                Statement::Run(chain) => drop(self.chain(chain)?),
                Statement::Assign(name, chain) => {
                    let rdds = self.rdds(chain)?;
                    self.variables.insert(name, rdds);
                }
                Statement::Append(name, chain) => {
                    let rdds = self.rdds(chain)?;
                    self.variables.entry(name).or_default().extend(rdds);
                }
                Statement::Repeat { line, times, body } => {
                    self.spend(*times as usize, *line)?;
                    (0..*times).try_for_each(|_| self.block(body))?;
                }
            }
        }
        Ok(())
    }

    fn rdds(&mut self, chain: &Chain<'a>) -> Result<Vec<RddId>, Mistake> {
        if let (Some(name), []) = (chain.variable, &chain.calls[..]) {
            let rdds = self.variable(name, chain.line)?.to_vec();
            return self.spend(rdds.len(), chain.line).map(|()| rdds);
        }
        match self.chain(chain)? {
            Receiver::Rdd(rdd) => Ok(vec![rdd]),
            _ => Err(mistake(chain.line, "an RDD is needed here, but this ends in an action or a command")),
        }
    }

    fn chain(&mut self, chain: &Chain<'a>) -> Result<Receiver<'a>, Mistake> {
        let mut receiver = match chain.variable {
            None | Some("sc") => Receiver::Context,
            Some(name) => match *self.variable(name, chain.line)? {
                [rdd] => Receiver::Rdd(rdd),
                _ => return Err(mistake(chain.line, format!("`{name}` is a list: write `union({name})`"))),
            },
        };
        for call in &chain.calls {
            let mut arguments = self.arguments(call)?;
            self.spend(1, call.line)?;
            self.builder.begin_call(call.name, call.line);
            let made = dispatch(&mut self.builder, receiver, call.name, &mut arguments);
            receiver = (made.and_then(|made| arguments.finish().map(|()| made)))
                .map_err(|cause| mistake(call.line, cause))?
                .map_or(Receiver::After(call.name), Receiver::Rdd);
        }
        Ok(receiver)
    }

    fn arguments(&mut self, call: &Call<'a>) -> Result<Arguments<'a>, Mistake> {
        let mut given = Vec::new();
        for (key, value) in &call.arguments {
            match value {
                Value::Number(number) => given.push((*key, Argument::Number(*number))),
                Value::Text(text) => given.push((*key, Argument::Text(text))),
                Value::Chain(chain) => {
                    given.extend(self.rdds(chain)?.into_iter().map(|rdd| (*key, Argument::Rdd(rdd))));
                }
            }
        }
        Ok(Arguments::new(call.name, given))
    }

    fn variable(&self, name: &str, line: usize) -> Result<&[RddId], Mistake> {
        self.variables.get(name).map(Vec::as_slice).ok_or_else(|| {
            mistake(
                line,
                format!("no RDD is named `{name}` yet{}", hint(name, self.variables.keys().copied())),
            )
        })
    }

    fn spend(&mut self, effort: usize, line: usize) -> Result<(), Mistake> {
        self.effort += effort;
        if self.effort > MAX_EFFORT {
            return Err(mistake(
                line,
                format!("the program takes over {MAX_EFFORT} steps: shorten its loops"),
            ));
        }
        Ok(())
    }
}

/// Makes one call, and gives its RDD if it has one.
fn dispatch(
    builder: &mut Builder,
    on: Receiver,
    name: &str,
    arguments: &mut Arguments,
) -> Outcome<Option<RddId>> {
    let first_new = builder.lineage.count();
    let made = match on {
        Receiver::After(last) => return Err(format!("`{last}` gives no RDD to call `{name}` on")),
        Receiver::Context => {
            if let Some(command) = find(COMMANDS, name) {
                return command(builder, arguments).map(|()| None);
            }
            find(SOURCES, name).ok_or_else(|| not_on_context(name))?(builder, arguments)?
        }
        Receiver::Rdd(rdd) => {
            if let Some(mark) = find(MARKS, name) {
                return mark(builder, rdd, arguments).map(|()| Some(rdd));
            }
            if let Some(action) = find(ACTIONS, name) {
                let job = action(builder, rdd, arguments)?;
                builder.run(Action { work: arguments.work()?, ..job });
                return Ok(None);
            }
            let unknown = || format!("RDDs have no operation `{name}`{}", hint(name, operations()));
            find(TRANSFORMATIONS, name).ok_or_else(unknown)?(builder, rdd, arguments)?
        }
    };
    // `partitionBy` gives its own RDD back if that is already partitioned as asked.
    if made >= first_new {
        apply_costs(builder, made, arguments)?;
    }
    Ok(Some(made))
}

fn find<F: Copy>(table: &[(&str, F)], name: &str) -> Option<F> {
    table.iter().find(|(names, _)| names.split(' ').any(|known| known == name)).map(|&(_, function)| function)
}

fn names<'a, F>(table: &'a [(&'a str, F)]) -> impl Iterator<Item = &'a str> {
    table.iter().flat_map(|(names, _)| names.split(' '))
}

fn operations<'a>() -> impl Iterator<Item = &'a str> {
    names(TRANSFORMATIONS).chain(names(ACTIONS)).chain(names(MARKS))
}

fn not_on_context(name: &str) -> String {
    if operations().any(|known| known == name) {
        return format!("`{name}` is called on an RDD, as in `rdd.{name}()`");
    }
    let known: Vec<_> = names(SOURCES).chain(names(COMMANDS)).collect();
    format!("unknown source `{name}`; a statement starts with an RDD's name or one of: {}", known.join(", "))
}

/// Offers the known name that is nearest to a misspelt one.
fn hint<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let name = name.to_lowercase();
    let nearest = known.map(|known| (strsim::osa_distance(&name, &known.to_lowercase()), known)).min();
    (nearest.filter(|&(distance, _)| distance <= 1 + name.len() / 5))
        .map_or(String::new(), |(_, known)| format!("; did you mean `{known}`?"))
}
