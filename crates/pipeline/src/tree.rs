//! TOML as a tree that remembers where everything was typed.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use hebbflow_api::{Name, Record, Value, intern};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Problem, Problems, Source, Span};

const MOST_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub item: Item,
}

#[derive(Clone, Debug)]
pub enum Item {
    /// Null where the file has something that is no value here, such as a date or NaN.
    Value(Value),
    List(Vec<Node>),
    Table(Vec<Field>),
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Name,
    pub span: Span,
    pub node: Node,
}

impl Node {
    pub fn value(&self) -> Option<&Value> {
        if let Item::Value(value) = &self.item { Some(value) } else { None }
    }

    pub fn text(&self) -> Result<&str, Problem> {
        self.value().and_then(Value::text).ok_or_else(|| self.span.problem("expected text in quotes"))
    }

    pub fn fields(&self) -> Result<&[Field], Problem> {
        if let Item::Table(fields) = &self.item {
            Ok(fields)
        } else {
            Err(self.span.problem("expected a table, as in { name = value }"))
        }
    }

    pub fn get(&self, name: &str) -> Option<&Node> {
        if let Item::Table(fields) = &self.item {
            fields.iter().find(|field| field.name == name).map(|field| &field.node)
        } else {
            None
        }
    }

    /// As it was typed, without its positions.
    pub fn contents(&self) -> Value {
        match &self.item {
            Item::Value(value) => value.clone(),
            Item::List(items) => items.iter().map(Node::contents).collect::<Vec<_>>().into(),
            Item::Table(fields) => {
                fields.iter().map(|field| (field.name, field.node.contents())).collect::<Record>().into()
            }
        }
    }

    /// Whether some number in it was typed as `1.0` is.
    pub fn has_decimal_point(&self) -> bool {
        match &self.item {
            Item::Value(Value::Number(_)) => {
                self.span.source.text.get(self.span.range.clone()).is_some_and(|typed| typed.contains('.'))
            }
            Item::Value(_) => false,
            Item::List(items) => items.iter().any(Node::has_decimal_point),
            Item::Table(fields) => fields.iter().any(|field| field.node.has_decimal_point()),
        }
    }

    /// Whether it was typed as an integer that no float is equal to, as most 64-bit seeds are.
    pub fn is_rounded_integer(&self) -> bool {
        let typed = self.span.source.text.get(self.span.range.clone()).unwrap_or_default();
        typed.replace('_', "").parse::<i128>().is_ok_and(|integer| integer as f64 as i128 != integer)
    }

    /// A list's items, or else itself.
    pub fn one_or_many(&self) -> &[Node] {
        if let Item::List(items) = &self.item { items } else { std::slice::from_ref(self) }
    }
}

/// `text` takes the place of the file's contents, and `named_at` is where another file names this one.
pub fn read(path: &Path, text: Option<&str>, named_at: Option<&Span>) -> Result<Vec<Field>, Problems> {
    let problem = |message: String| Problem {
        span: named_at.cloned(),
        message: format!("{}: {message}", path.display()),
    };
    let mut bytes = Vec::new();
    let opened = match text {
        Some(text) => text.as_bytes().read_to_end(&mut bytes),
        None => std::fs::File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes)),
    };
    if opened.map_err(|error| problem(format!("cannot read it: {error}")))? as u64 > MOST_BYTES {
        return Err(problem(
            "a pipeline may have 1 MiB; write long sweeps as ranges, or read them with a `table-file`"
                .to_owned(),
        )
        .into());
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let folder = path.parent().unwrap_or(Path::new("")).to_owned();
    let source = Arc::new(Source { name: path.display().to_string(), text: text.into_owned(), folder });
    match source.text.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed) {
        Some(at) => Err(Span { source, range: at..at + 3 }
            .problem("this is not UTF-8; save the file with that encoding")
            .into()),
        None => parse(&source),
    }
}

pub fn parse(source: &Arc<Source>) -> Result<Vec<Field>, Problems> {
    let (table, errors) = DeTable::parse_recoverable(&source.text);
    let mut problems = Problems::default();
    let mut last_line = None;
    for error in errors.iter().take(200) {
        let range = error.span().unwrap_or(0..0);
        // Later errors on a line only echo its first.
        let line = Some(source.text.as_bytes().iter().take(range.start).rposition(|&byte| byte == b'\n'));
        if std::mem::replace(&mut last_line, line) != line {
            let message = explain(error.message(), source.text.get(range.start..).unwrap_or_default());
            problems.add(Span { source: Arc::clone(source), range }.problem(message));
        }
    }
    problems.into_result().map(|()| fields(table.get_ref(), source))
}

/// Adds what the parser's message leaves the reader to guess. `rest` is the text from the error on.
fn explain(message: &str, rest: &str) -> String {
    let word = rest.split([' ', '=', '\n']).next().unwrap_or_default();
    match word.chars().find(|letter| !letter.is_ascii() && !letter.is_alphanumeric()) {
        _ if message.contains("recursion") => {
            "lists, tables and dotted keys may be nested 80 deep".to_owned()
        }
        _ if message.contains("escaped value") || message.contains("unicode value digits") => {
            format!("{message}; put text with a backslash in single quotes, as in '$\\alpha$'")
        }
        Some(odd) => {
            format!("{message}; there is a U+{:04X} here, so type it again in plain ASCII", u32::from(odd))
        }
        None => message.to_owned(),
    }
}

fn fields(table: &DeTable, source: &Arc<Source>) -> Vec<Field> {
    let span = |range| Span { source: Arc::clone(source), range };
    table
        .iter()
        .map(|(key, value)| Field {
            name: intern(key.get_ref()),
            span: span(key.span()),
            node: node(value, source),
        })
        .collect()
}

fn node(value: &Spanned<DeValue>, source: &Arc<Source>) -> Node {
    let item = match value.get_ref() {
        DeValue::String(text) => Item::Value(text.as_ref().into()),
        DeValue::Integer(number) => Item::Value(
            i128::from_str_radix(number.as_str(), number.radix()).ok().map(|whole| whole as f64).into(),
        ),
        DeValue::Float(number) => Item::Value(number.as_str().parse::<f64>().ok().into()),
        DeValue::Boolean(flag) => Item::Value((*flag).into()),
        DeValue::Datetime(_) => Item::Value(source.text[value.span()].into()),
        DeValue::Array(items) => Item::List(items.iter().map(|item| node(item, source)).collect()),
        DeValue::Table(table) => Item::Table(fields(table, source)),
    };
    Node { span: Span { source: Arc::clone(source), range: value.span() }, item }
}
