//! A position among the tokens of a file, with the small steps that every part of the grammar takes.

use super::lexer::{Token, tokens};
use crate::input::{InputError, Source};

const KEYWORDS: [&str; 20] = [
    "accept", "and", "assert", "byte", "channel", "commit", "const", "effect", "false", "guard", "imply", "init",
    "int", "not", "or", "process", "state", "sync", "trans", "true",
];

/// The most words, numbers and symbols in a file.
const MAX_TOKENS: usize = 16_000_000;
/// The longest name, in bytes. Each element of an array and each step of a process has a copy.
const MAX_NAME: usize = 255;

pub type Parsed<T> = Result<T, InputError>;

pub struct Cursor<'s> {
    pub source: &'s Source,
    tokens: Vec<Token<'s>>,
    position: usize,
}

impl<'s> Cursor<'s> {
    pub fn new(source: &'s Source) -> Parsed<Self> {
        let tokens: Vec<_> = tokens(&source.text).take(MAX_TOKENS + 1).collect();
        if let Some(excess) = tokens.get(MAX_TOKENS) {
            let cause = format!("the file has more than {MAX_TOKENS} words and symbols");
            return Err(source.error_at(excess.offset, cause).remedy("put repeated data into arrays"));
        }
        Ok(Self { source, tokens, position: 0 })
    }

    pub fn peek(&self) -> Token<'s> {
        self.tokens.get(self.position).copied().unwrap_or(Token { text: "", offset: self.source.text.trim_end().len() })
    }

    /// The text of the token after the next one.
    pub fn peek_second(&self) -> &'s str {
        self.tokens.get(self.position + 1).map_or("", |token| token.text)
    }

    pub fn advance(&mut self) -> Token<'s> {
        let token = self.peek();
        self.position += 1;
        token
    }

    /// The text from `offset` to the end of the last token taken.
    pub fn text_since(&self, offset: usize) -> &'s str {
        let last = self.tokens[self.position - 1];
        &self.source.text[offset..last.offset + last.text.len()]
    }

    /// Takes the next token if it is `text`.
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        self.eat(text).ok_or_else(|| self.expected(&format!("`{text}`")))
    }

    pub fn name(&mut self) -> Parsed<Token<'s>> {
        let token = self.peek();
        if token.text.len() > MAX_NAME {
            Err(self.error(format!("this name is longer than {MAX_NAME} bytes")).remedy("shorten it"))
        } else if token.is_word() && !KEYWORDS.contains(&token.text) {
            Ok(self.advance())
        } else {
            Err(self.expected("a name"))
        }
    }

    /// One or more items with commas between them, and then `closing`.
    pub fn list<T>(&mut self, closing: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        if self.eat(closing) { Ok(items) } else { Err(self.expected(&format!("`,` or `{closing}`"))) }
    }

    /// An item and then `closing`, if `opening` comes next.
    pub fn enclosed<T>(
        &mut self,
        (opening, closing): (&str, &str),
        item: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        if !self.eat(opening) {
            return Ok(None);
        }
        let item = item(self)?;
        self.expect(closing).map(|()| Some(item))
    }

    /// The error that the next token is not `wanted`.
    pub fn expected(&self, wanted: &str) -> InputError {
        self.error(match self.peek().text {
            "" => format!("expected {wanted}, but the file ends"),
            "/*" => "this comment is never closed".into(),
            found => format!("expected {wanted}, but found `{found:.40}`"),
        })
    }

    /// An error at the next token.
    pub fn error(&self, cause: impl Into<String>) -> InputError {
        self.source.error_at(self.peek().offset, cause)
    }
}
