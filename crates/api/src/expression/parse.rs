use super::{Expression, OPERATORS, Operator};
use crate::intern;

/// How tightly things bind, on the scale of the operators.
pub const NOT: u8 = 3;
pub const COMPARISON: u8 = 4;
pub const MINUS: u8 = 7;

const MOST_TERMS: usize = 500;
const DEEPEST: usize = 64;

impl Expression {
    pub fn parse(text: &str) -> Result<Expression, String> {
        let mut parser = Parser { rest: text, depth: 0, terms: 0 };
        let expression = parser.expression(0)?;
        match parser.rest.trim() {
            "" => Ok(expression),
            rest if rest.starts_with('=') => {
                Err("`=` does not compare; write `==`, or for an equation only the right-hand side"
                    .to_owned())
            }
            rest if rest.starts_with(',') => {
                Err("a comma cannot stand here; decimals take a point, and a sweep is [a, b]".to_owned())
            }
            _ => Err(parser.expected("an operator such as `*`")),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    terms: usize,
}

fn is_name_part(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '.'
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end of the expression"),
            rest => format!("expected {what} before `{}`", rest.chars().take(20).collect::<String>()),
        }
    }

    fn after(&self, token: &str) -> Option<&'a str> {
        let is_word = token.starts_with(is_name_part);
        self.rest.trim_start().strip_prefix(token).filter(|rest| !(is_word && rest.starts_with(is_name_part)))
    }

    fn eat(&mut self, token: &str) -> bool {
        self.after(token).map(|rest| self.rest = rest).is_some()
    }

    fn close(&mut self) -> Result<(), String> {
        if self.eat(")") { Ok(()) } else { Err(self.expected("`)`")) }
    }

    /// Reads operators that bind at least this tightly.
    fn expression(&mut self, loosest: u8) -> Result<Expression, String> {
        (self.depth, self.terms) = (self.depth + 1, self.terms + 1);
        if self.depth > DEEPEST || self.terms > MOST_TERMS {
            return Err(format!(
                "an expression may have {MOST_TERMS} terms, nested {DEEPEST} deep; split this one"
            ));
        }
        let (mut left, mut compared) = (self.operand()?, false);
        while let Some(&(text, operator, binding)) =
            OPERATORS.iter().find(|(text, ..)| self.after(text).is_some())
        {
            if binding < loosest {
                break;
            }
            if binding == COMPARISON && std::mem::replace(&mut compared, true) {
                return Err("comparisons do not chain; write `a < b and b < c`".to_owned());
            }
            self.eat(text);
            let right = self.expression(binding + u8::from(operator != Operator::Power))?;
            left = Expression::Binary(operator, Box::new([left, right]));
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression, String> {
        if self.eat("-") || self.eat("−") {
            return Ok(Expression::Call("-", vec![self.expression(MINUS)?]));
        } else if self.eat("+") {
            return self.expression(MINUS);
        } else if self.eat("not") || self.eat("!") {
            return Ok(Expression::Call("not", vec![self.expression(NOT)?]));
        } else if self.eat("(") {
            let inner = self.expression(0)?;
            return self.close().map(|()| inner);
        }
        self.rest = self.rest.trim_start();
        match self.rest.chars().next() {
            Some(quote @ ('\'' | '"')) => {
                let (text, rest) =
                    self.rest[1..].split_once(quote).ok_or(format!("the text has no closing {quote}"))?;
                self.rest = rest;
                Ok(Expression::Constant(text.into()))
            }
            Some('0'..='9' | '.') => self.number(),
            Some(letter) if is_name_part(letter) => self.name_or_call(),
            _ => Err(self.expected("a number, a name or `(`")),
        }
    }

    fn number(&mut self) -> Result<Expression, String> {
        let mut previous = ' ';
        let text = self.take(|letter| {
            let in_exponent =
                matches!((std::mem::replace(&mut previous, letter), letter), ('e' | 'E', '+' | '-'));
            in_exponent || is_name_part(letter)
        });
        let number = text.replace('_', "").parse::<f64>().ok().filter(|number| number.is_finite());
        Ok(Expression::Constant(
            number.ok_or(format!("`{text}` is not a number; a product needs its `*`"))?.into(),
        ))
    }

    fn name_or_call(&mut self) -> Result<Expression, String> {
        let name = self.take(is_name_part);
        if !self.eat("(") {
            let constant = Expression::constant_named(name);
            return Ok(constant.map_or_else(|| Expression::Name(intern(name)), Expression::Constant));
        }
        let mut arguments = vec![self.expression(0)?];
        while self.eat(",") {
            arguments.push(self.expression(0)?);
        }
        self.close().map(|()| Expression::Call(intern(name), arguments))
    }

    fn take(&mut self, mut belongs: impl FnMut(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.find(|letter| !belongs(letter)).unwrap_or(self.rest.len()));
        taken
    }
}
