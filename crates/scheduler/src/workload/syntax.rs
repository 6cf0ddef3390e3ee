//! Parses the `program` of a workload file.
//!
//! ```text
//! statement = "repeat" number "{" statement* "}" | [name ("=" | "+=")] chain
//! chain     = (name | call) ("." call)*
//! call      = name "(" [argument ("," argument)* [","]] ")"
//! argument  = [name "="] (number | text | chain)
//! ```

use super::{Mistake, mistake};

/// The parser and the interpreter recurse along the nesting of loops and arguments.
const MAX_NESTING: usize = 32;

pub enum Statement<'a> {
    Run(Chain<'a>),
    Assign(&'a str, Chain<'a>),
    Append(&'a str, Chain<'a>),
    Repeat { line: usize, times: u32, body: Vec<Statement<'a>> },
}

pub struct Chain<'a> {
    pub line: usize,
    /// Without one, the first call is on the SparkContext.
    pub variable: Option<&'a str>,
    pub calls: Vec<Call<'a>>,
}

pub struct Call<'a> {
    pub line: usize,
    pub name: &'a str,
    pub arguments: Vec<(Option<&'a str>, Value<'a>)>,
}

pub enum Value<'a> {
    Number(f64),
    Text(&'a str),
    Chain(Chain<'a>),
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Name(&'a str),
    Number(f64),
    Text(&'a str),
    Sign(&'a str),
    End,
}

/// `first_line` is the line of the file on which the program starts.
pub fn parse(program: &str, first_line: usize) -> Result<Vec<Statement<'_>>, Mistake> {
    let mut parser = Parser { tokens: tokens(program, first_line)?, position: 0 };
    let mut statements = Vec::new();
    while parser.peek(0) != Token::End {
        statements.push(parser.statement(0)?);
    }
    Ok(statements)
}

/// Each token with its line. The last is `End`.
fn tokens(program: &str, first_line: usize) -> Result<Vec<(Token<'_>, usize)>, Mistake> {
    let mut tokens = Vec::new();
    for (line, text) in (first_line..).zip(program.lines()) {
        let mut rest = text.trim_start();
        while let Some(first) = rest.chars().next().filter(|&first| first != '#') {
            let (token, length) = token(rest, first).map_err(|cause| mistake(line, cause))?;
            tokens.push((token, line));
            rest = rest[length..].trim_start();
        }
    }
    tokens.push((Token::End, tokens.last().map_or(first_line, |&(_, line)| line)));
    Ok(tokens)
}

/// The token at the start of `text`, and its length.
fn token(text: &str, first: char) -> Result<(Token<'_>, usize), String> {
    let run_of = |holds: fn(char) -> bool| &text[..text.find(|c| !holds(c)).unwrap_or(text.len())];
    match first {
        '"' | '\'' => {
            let (inside, _) = text[1..].split_once(first).ok_or("this text has no closing quote")?;
            Ok((Token::Text(inside), inside.len() + 2))
        }
        '0'..='9' => {
            let word = run_of(|c| c.is_alphanumeric() || c == '_' || c == '.');
            let number = word.replace('_', "").parse().ok().filter(|number: &f64| number.is_finite());
            Ok((Token::Number(number.ok_or(format!("`{word}` is not a number"))?), word.len()))
        }
        '(' | ')' | '{' | '}' | ',' | '.' | '=' => Ok((Token::Sign(&text[..1]), 1)),
        '+' if text.starts_with("+=") => Ok((Token::Sign("+="), 2)),
        _ if first.is_alphabetic() || first == '_' => {
            let name = run_of(|c| c.is_alphanumeric() || c == '_');
            Ok((Token::Name(name), name.len()))
        }
        _ => Err(format!(
            "unexpected `{first}`: calls take RDDs, numbers from 0 up and text, but no functions"
        )),
    }
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, usize)>,
    position: usize,
}

impl<'a> Parser<'a> {
    fn statement(&mut self, depth: usize) -> Result<Statement<'a>, Mistake> {
        let assign = match (self.peek(0), self.peek(1)) {
            (Token::Name(name), Token::Sign(sign @ ("=" | "+="))) => (name, sign),
            (Token::Name("repeat"), _) => return self.repeat(depth),
            _ => return self.chain(depth).map(Statement::Run),
        };
        self.position += 2;
        match assign {
            (name, "=") => Ok(Statement::Assign(name, self.chain(depth)?)),
            (name, _) => Ok(Statement::Append(name, self.chain(depth)?)),
        }
    }

    fn repeat(&mut self, depth: usize) -> Result<Statement<'a>, Mistake> {
        self.check_nesting(depth)?;
        let line = self.line();
        let times = match (self.peek(1), self.peek(2)) {
            (Token::Number(times), Token::Sign("{")) if times.fract() == 0.0 => times as u32,
            _ => return Err(mistake(line, "a loop is written `repeat 10 { ... }`")),
        };
        self.position += 3;
        let mut body = Vec::new();
        while !self.take("}") {
            if self.peek(0) == Token::End {
                return Err(mistake(line, "this loop has no closing `}`"));
            }
            body.push(self.statement(depth + 1)?);
        }
        Ok(Statement::Repeat { line, times, body })
    }

    fn chain(&mut self, depth: usize) -> Result<Chain<'a>, Mistake> {
        self.check_nesting(depth)?;
        let mut chain = Chain { line: self.line(), variable: None, calls: Vec::new() };
        if self.peek(1) == Token::Sign("(") {
            chain.calls.push(self.call(depth)?);
        } else {
            chain.variable = Some(self.name()?);
        }
        while self.take(".") {
            chain.calls.push(self.call(depth)?);
        }
        Ok(chain)
    }

    fn call(&mut self, depth: usize) -> Result<Call<'a>, Mistake> {
        let (line, name) = (self.line(), self.name()?);
        if !self.take("(") {
            return Err(mistake(line, format!("`{name}` needs parentheses: `{name}()`")));
        }
        let mut arguments = Vec::new();
        while !self.take(")") {
            arguments.push(self.argument(depth)?);
            if !self.take(",") && self.peek(0) != Token::Sign(")") {
                return Err(mistake(
                    line,
                    format!("the arguments of `{name}` lack a `,` or the closing `)`"),
                ));
            }
        }
        Ok(Call { line, name, arguments })
    }

    fn argument(&mut self, depth: usize) -> Result<(Option<&'a str>, Value<'a>), Mistake> {
        let mut key = None;
        if self.peek(1) == Token::Sign("=") {
            key = Some(self.name()?);
            self.position += 1;
        }
        let value = match self.peek(0) {
            Token::Number(number) => Value::Number(number),
            Token::Text(text) => Value::Text(text),
            _ => return Ok((key, Value::Chain(self.chain(depth + 1)?))),
        };
        self.position += 1;
        Ok((key, value))
    }

    fn name(&mut self) -> Result<&'a str, Mistake> {
        let found = match self.peek(0) {
            Token::Name(name) => {
                self.position += 1;
                return Ok(name);
            }
            Token::Number(number) => format!("the number {number}"),
            Token::Text(text) => format!("the text \"{text}\""),
            Token::Sign(sign) => format!("`{sign}`"),
            Token::End => "the end of the program".to_owned(),
        };
        Err(mistake(self.line(), format!("expected a name, found {found}")))
    }

    fn check_nesting(&self, depth: usize) -> Result<(), Mistake> {
        if depth >= MAX_NESTING {
            return Err(mistake(
                self.line(),
                format!("loops and arguments nest more than {MAX_NESTING} deep"),
            ));
        }
        Ok(())
    }

    fn take(&mut self, sign: &str) -> bool {
        let found = self.peek(0) == Token::Sign(sign);
        self.position += usize::from(found);
        found
    }

    fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens.get(self.position + ahead).map_or(Token::End, |&(token, _)| token)
    }

    fn line(&self) -> usize {
        self.tokens[self.position].1
    }
}
