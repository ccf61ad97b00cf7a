//! Parses a method or a do-it by recursive descent.

use simoun_image::primitive;

use super::error::{Checked, complain};
use super::scanner::{Token, scan};
use super::syntax::{Body, Constant, Expression, Kind, Method, Name, Primitive};
use super::{MAX_HEIGHT, MAX_NESTING, MAX_SOURCE_BYTES, SourceKind};

pub fn parse(source: &[u8], kind: SourceKind) -> Checked<Method> {
    if source.len() > MAX_SOURCE_BYTES {
        return complain(0, format!("a method may have at most {MAX_SOURCE_BYTES} bytes of source"));
    }
    let mut parser = Parser { tokens: scan(source)?, index: 0, nesting: 0 };
    let (selector, arguments) = match kind {
        SourceKind::Method => parser.pattern()?,
        SourceKind::DoIt => ("DoIt".into(), Vec::new()),
    };
    let mut primitive = None;
    parser.pragmas(&mut primitive)?;
    let temporaries = parser.temporaries()?;
    parser.pragmas(&mut primitive)?;
    let mut statements = parser.statements()?;
    if *parser.peek() != Token::End {
        return parser.expected("a message, a period or the end");
    }
    // An empty do-it answers its receiver, which is nil.
    if let Some(last) = statements.pop_if(|_| kind == SourceKind::DoIt) {
        statements.push(match last.kind {
            Kind::Return(_) => last,
            _ => node(last.position, Kind::Return(Box::new(last)))?,
        });
    }
    Ok(Method { selector, primitive, body: Body { arguments, temporaries, statements } })
}

struct Parser {
    tokens: Vec<(Token, usize)>,
    index: usize,
    nesting: usize,
}

fn node(position: usize, kind: Kind) -> Checked<Expression> {
    let height = kind.height();
    if height > MAX_HEIGHT {
        return complain(position, format!("an expression may chain at most {MAX_HEIGHT} messages"));
    }
    Ok(Expression { kind, position, height })
}

fn send(
    at: usize,
    receiver: Expression,
    selector: String,
    arguments: Vec<Expression>,
) -> Checked<Expression> {
    node(at, Kind::Send { receiver: Box::new(receiver), selector, arguments })
}

impl Parser {
    fn ahead(&self, distance: usize) -> &(Token, usize) {
        &self.tokens[(self.index + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &Token {
        &self.ahead(0).0
    }

    fn position(&self) -> usize {
        self.ahead(0).1
    }

    /// Consumes the next token if `select` finds something in it.
    fn take<T>(&mut self, select: impl FnOnce(&Token) -> Option<&T>) -> Option<T>
    where
        T: Clone,
    {
        let found = select(self.peek()).cloned();
        self.index += usize::from(found.is_some());
        found
    }

    fn identifier(&mut self) -> Option<String> {
        self.take(|token| if let Token::Identifier(text) = token { Some(text) } else { None })
    }

    fn keyword(&mut self) -> Option<String> {
        self.take(|token| if let Token::Keyword(text) = token { Some(text) } else { None })
    }

    fn binary(&mut self) -> Option<String> {
        self.take(|token| if let Token::Binary(text) = token { Some(text) } else { None })
    }

    fn skip(&mut self, token: &Token) -> bool {
        let found = self.peek() == token;
        self.index += usize::from(found);
        found
    }

    fn skip_mark(&mut self, mark: u8) -> bool {
        self.skip(&Token::Mark(mark))
    }

    fn skip_binary(&mut self, text: &str) -> bool {
        self.skip(&Token::Binary(text.into()))
    }

    fn expected<T>(&self, what: &str) -> Checked<T> {
        complain(self.position(), format!("expected {what}"))
    }

    fn close(&mut self, mark: u8) -> Checked<()> {
        if self.skip_mark(mark) { Ok(()) } else { self.expected(&format!("'{}'", char::from(mark))) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.nesting == MAX_NESTING {
            return complain(self.position(), format!("expressions may nest at most {MAX_NESTING} deep"));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    fn name(&mut self) -> Checked<Name> {
        let position = self.position();
        match self.identifier() {
            Some(text) => Ok(Name { text, position }),
            None => self.expected("a variable's name"),
        }
    }

    fn pattern(&mut self) -> Checked<(String, Vec<Name>)> {
        if let Some(selector) = self.identifier() {
            return Ok((selector, Vec::new()));
        }
        if let Some(selector) = self.binary() {
            return Ok((selector, vec![self.name()?]));
        }
        let (mut selector, mut arguments) = (String::new(), Vec::new());
        while let Some(keyword) = self.keyword() {
            selector += &keyword;
            arguments.push(self.name()?);
        }
        if arguments.is_empty() { self.expected("a message pattern") } else { Ok((selector, arguments)) }
    }

    fn temporaries(&mut self) -> Checked<Vec<Name>> {
        let mut names = Vec::new();
        if self.skip_binary("|") {
            while !self.skip_binary("|") {
                names.push(self.name()?);
            }
        }
        Ok(names)
    }

    /// Pragmas other than `primitive:` are read and dropped.
    fn pragmas(&mut self, primitive: &mut Option<Primitive>) -> Checked<()> {
        while self.skip_binary("<") {
            if self.skip(&Token::Keyword("primitive:".into())) {
                *primitive = Some(self.primitive()?);
            } else if self.identifier().is_none() {
                while self.keyword().is_some() {
                    self.array_element()?;
                }
            }
            if !self.skip_binary(">") {
                return self.expected("'>'");
            }
        }
        Ok(())
    }

    fn primitive(&mut self) -> Checked<Primitive> {
        let position = self.position();
        let (number, name) = match self.constant()? {
            Some(Constant::String(function)) => {
                let mut module = Constant::Nil;
                if self.skip(&Token::Keyword("module:".into())) {
                    let Some(Constant::String(name)) = self.constant()? else {
                        return complain(position, "a primitive's module must be a string");
                    };
                    module = Constant::Symbol(name);
                }
                (primitive::NAMED, Some((module, Constant::Symbol(function))))
            }
            other => match other.as_ref().and_then(Constant::as_i64) {
                Some(number @ 1..=0x7FFF) => (number as u16, None),
                _ => return complain(position, "expected a primitive's name, or its number up to 32767"),
            },
        };
        let has_error_variable = self.skip(&Token::Keyword("error:".into()));
        Ok(Primitive { number, name, error_variable: has_error_variable.then(|| self.name()).transpose()? })
    }

    fn statements(&mut self) -> Checked<Vec<Expression>> {
        let mut statements = Vec::new();
        loop {
            while self.skip_mark(b'.') {}
            if matches!(self.peek(), Token::End | Token::Mark(b']' | b'}')) {
                return Ok(statements);
            }
            let position = self.position();
            statements.push(if self.skip_mark(b'^') {
                node(position, Kind::Return(Box::new(self.expression()?)))?
            } else {
                self.expression()?
            });
            if !self.skip_mark(b'.') {
                return Ok(statements);
            }
        }
    }

    fn expression(&mut self) -> Checked<Expression> {
        self.nested(|parser| {
            if parser.ahead(1).0 == Token::Assign {
                let name = parser.name()?;
                parser.index += 1;
                return node(name.position, Kind::Assignment(name, Box::new(parser.expression()?)));
            }
            let primary = parser.primary()?;
            let after_primary = parser.index;
            let first = parser.messages(primary)?;
            let is_cascade = parser.index > after_primary && *parser.peek() == Token::Mark(b';');
            if is_cascade { parser.cascade(first) } else { Ok(first) }
        })
    }

    fn cascade(&mut self, first: Expression) -> Checked<Expression> {
        let Kind::Send { receiver, selector, arguments } = first.kind else { return Ok(first) };
        let cascaded = || node(first.position, Kind::Cascaded { is_super: receiver.is_super() });
        let mut parts = vec![send(first.position, cascaded()?, selector, arguments)?];
        while self.skip_mark(b';') {
            if !matches!(self.peek(), Token::Identifier(_) | Token::Binary(_) | Token::Keyword(_)) {
                return self.expected("a message");
            }
            parts.push(self.messages(cascaded()?)?);
        }
        node(first.position, Kind::Cascade { receiver, parts })
    }

    fn messages(&mut self, receiver: Expression) -> Checked<Expression> {
        let receiver = self.binary_messages(receiver)?;
        let position = self.position();
        let (mut selector, mut arguments) = (String::new(), Vec::new());
        while let Some(keyword) = self.keyword() {
            selector += &keyword;
            let primary = self.primary()?;
            arguments.push(self.binary_messages(primary)?);
        }
        if arguments.is_empty() { Ok(receiver) } else { send(position, receiver, selector, arguments) }
    }

    fn binary_messages(&mut self, receiver: Expression) -> Checked<Expression> {
        let mut receiver = self.unary_messages(receiver)?;
        while let (position, Some(selector)) = (self.position(), self.binary()) {
            let primary = self.primary()?;
            receiver = send(position, receiver, selector, vec![self.unary_messages(primary)?])?;
        }
        Ok(receiver)
    }

    fn unary_messages(&mut self, mut receiver: Expression) -> Checked<Expression> {
        while let (position, Some(selector)) = (self.position(), self.identifier()) {
            receiver = send(position, receiver, selector, Vec::new())?;
        }
        Ok(receiver)
    }

    fn primary(&mut self) -> Checked<Expression> {
        let position = self.position();
        let kind = if let Some(constant) = self.constant()? {
            Kind::Constant(constant)
        } else if let Some(text) = self.identifier() {
            Constant::named(&text).map_or(Kind::Variable(Name { text, position }), Kind::Constant)
        } else if self.skip_mark(b'(') {
            let inner = self.expression()?;
            self.close(b')')?;
            return Ok(inner);
        } else if self.skip_mark(b'[') {
            Kind::Block(self.block()?)
        } else if self.skip_mark(b'{') {
            let elements = self.statements()?;
            self.close(b'}')?;
            Kind::Brace(elements)
        } else {
            return self.expected("an expression");
        };
        node(position, kind)
    }

    fn block(&mut self) -> Checked<Box<Body>> {
        let mut arguments = Vec::new();
        while self.skip_mark(b':') {
            arguments.push(self.name()?);
        }
        if !arguments.is_empty() && !self.skip_binary("|") && *self.peek() != Token::Mark(b']') {
            return self.expected("'|'");
        }
        let body = Body { arguments, temporaries: self.temporaries()?, statements: self.statements()? };
        self.close(b']')?;
        Ok(Box::new(body))
    }

    fn constant(&mut self) -> Checked<Option<Constant>> {
        let (constant, length) = match (self.ahead(0), self.ahead(1)) {
            ((Token::Number(constant) | Token::Constant(constant), _), _) => (constant.clone(), 1),
            ((Token::Binary(sign), at), (Token::Number(number), next)) if sign == "-" && at + 1 == *next => {
                (number.clone().negated(), 2)
            }
            ((Token::ArrayStart, _), _) => return self.array().map(Some),
            ((Token::ByteArrayStart, _), _) => return self.byte_array().map(Some),
            _ => return Ok(None),
        };
        self.index += length;
        Ok(Some(constant))
    }

    fn array(&mut self) -> Checked<Constant> {
        self.index += 1;
        let mut elements = Vec::new();
        while !self.skip_mark(b')') {
            elements.push(self.nested(Self::array_element)?);
        }
        Ok(Constant::Array(elements))
    }

    fn array_element(&mut self) -> Checked<Constant> {
        if let Some(constant) = self.constant()? {
            return Ok(constant);
        }
        let element = match self.peek() {
            Token::Mark(b'(') => return self.array(),
            Token::Keyword(_) => return Ok(self.adjacent_keywords()),
            Token::Identifier(text) | Token::Binary(text) => {
                Constant::named(text).unwrap_or_else(|| Constant::symbol(text))
            }
            Token::Mark(mark) => Constant::Symbol(vec![*mark]),
            Token::Assign => Constant::symbol(":="),
            _ => return self.expected("a literal or ')'"),
        };
        self.index += 1;
        Ok(element)
    }

    /// In a literal array `at:put:` is one symbol, and `at: put:` two.
    fn adjacent_keywords(&mut self) -> Constant {
        let (start, mut selector) = (self.position(), String::new());
        while self.position() == start + selector.len()
            && let Some(keyword) = self.keyword()
        {
            selector += &keyword;
        }
        Constant::symbol(&selector)
    }

    fn byte_array(&mut self) -> Checked<Constant> {
        self.index += 1;
        let mut bytes = Vec::new();
        while !self.skip_mark(b']') {
            let value = if let Token::Number(number) = self.peek() { number.as_i64() } else { None };
            let Some(byte @ 0..=255) = value else { return self.expected("a number from 0 to 255, or ']'") };
            bytes.push(byte as u8);
            self.index += 1;
        }
        Ok(Constant::ByteArray(bytes))
    }
}
