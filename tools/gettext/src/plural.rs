//! A language's plural rule: the header `Plural-Forms`, whose expression in C gives the form for the count `n`.

/// The most forms that a language may have. None has more than six.
pub const MAX_FORMS: usize = 16;
/// The most bytes of an expression, which bounds the recursion over it. The longest in use has about 400.
const MAX_LENGTH: usize = 1000;

pub const ENGLISH: &str = "nplurals=2; plural=n != 1;";

/// The rules that a new file starts with, each after the languages that have it.
const RULES: &[(&str, &str)] = &[
    ("id ja ko ms th vi zh", "nplurals=1; plural=0;"),
    ("bg ca da de el en es et fi he hu it nb nl nn no pt-pt sv tr", ENGLISH),
    ("fa fr hi pt", "nplurals=2; plural=n > 1;"),
    ("cs sk", "nplurals=3; plural=n == 1 ? 0 : n >= 2 && n <= 4 ? 1 : 2;"),
    ("pl", "nplurals=3; plural=n == 1 ? 0 : n % 10 >= 2 && n % 10 <= 4 && n % 100 / 10 != 1 ? 1 : 2;"),
    (
        "be bs hr ru sr uk",
        "nplurals=3; plural=n % 100 / 10 == 1 ? 2 : n % 10 == 1 ? 0 : n % 10 >= 2 && n % 10 <= 4 ? 1 : 2;",
    ),
    ("ar", "nplurals=6; plural=n <= 2 ? n : n % 100 >= 3 && n % 100 <= 10 ? 3 : n % 100 >= 11 ? 4 : 5;"),
];

/// The header for a language, if it is a common one.
pub fn header_for(tag: &str) -> Option<&'static str> {
    let tag = tag.to_ascii_lowercase().replace('_', "-");
    let find = |tag: &str| RULES.iter().find(|(tags, _)| tags.split(' ').any(|known| known == tag));
    find(&tag).or_else(|| find(tag.split(['-', '@']).next()?)).map(|&(_, header)| header)
}

pub struct PluralRule {
    pub forms: usize,
    expression: Expression,
}

enum Expression {
    Count,
    Number(u64),
    Not(Box<Expression>),
    Binary(Operator, Box<[Expression; 2]>),
    Conditional(Box<[Expression; 3]>),
}

type Operator = fn(u64, u64) -> u64;

/// Each binary operator with its precedence. One that starts with another comes before it. Dividing by zero gives 0.
const OPERATORS: [(&str, u8, Operator); 13] = [
    ("||", 1, |a, b| (a != 0 || b != 0).into()),
    ("&&", 2, |a, b| (a != 0 && b != 0).into()),
    ("==", 3, |a, b| (a == b).into()),
    ("!=", 3, |a, b| (a != b).into()),
    ("<=", 4, |a, b| (a <= b).into()),
    (">=", 4, |a, b| (a >= b).into()),
    ("<", 4, |a, b| (a < b).into()),
    (">", 4, |a, b| (a > b).into()),
    ("+", 5, u64::wrapping_add),
    ("-", 5, u64::wrapping_sub),
    ("*", 6, u64::wrapping_mul),
    ("/", 6, |a, b| a.checked_div(b).unwrap_or(0)),
    ("%", 6, |a, b| a.checked_rem(b).unwrap_or(0)),
];

impl PluralRule {
    /// Returns `None` if the header is malformed or too long.
    pub fn parse(header: &str) -> Option<Self> {
        let field =
            |name: &str| header.split(';').find_map(|field| field.trim().strip_prefix(name)?.trim().strip_prefix('='));
        let forms = field("nplurals")?.trim().parse().ok().filter(|forms| (1..=MAX_FORMS).contains(forms))?;
        let mut parser = Parser(field("plural").filter(|text| text.len() <= MAX_LENGTH)?);
        let expression = parser.conditional()?;
        parser.0.trim().is_empty().then_some(Self { forms, expression })
    }

    pub fn form(&self, count: u64) -> usize {
        usize::try_from(self.expression.value(count)).unwrap_or(usize::MAX)
    }
}

impl Expression {
    fn value(&self, count: u64) -> u64 {
        match self {
            Self::Count => count,
            &Self::Number(number) => number,
            Self::Not(operand) => (operand.value(count) == 0).into(),
            Self::Binary(operator, operands) => operator(operands[0].value(count), operands[1].value(count)),
            Self::Conditional(parts) => parts[if parts[0].value(count) != 0 { 1 } else { 2 }].value(count),
        }
    }
}

/// The rest of an expression's text.
struct Parser<'a>(&'a str);

impl Parser<'_> {
    fn conditional(&mut self) -> Option<Expression> {
        let condition = self.binary(0)?;
        if self.take("?").is_none() {
            return Some(condition);
        }
        let then = self.conditional()?;
        self.take(":")?;
        Some(Expression::Conditional(Box::new([condition, then, self.conditional()?])))
    }

    /// Parses operands and the operators between them that have a precedence above `floor`.
    fn binary(&mut self, floor: u8) -> Option<Expression> {
        let mut left = self.operand()?;
        while let Some(&(token, precedence, operator)) =
            OPERATORS.iter().find(|(token, ..)| self.0.trim_start().starts_with(token))
            && precedence > floor
        {
            self.take(token)?;
            left = Expression::Binary(operator, Box::new([left, self.binary(precedence)?]));
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<Expression> {
        if self.take("n").is_some() {
            Some(Expression::Count)
        } else if self.take("!").is_some() {
            Some(Expression::Not(Box::new(self.operand()?)))
        } else if self.take("(").is_some() {
            let inner = self.conditional()?;
            self.take(")").map(|()| inner)
        } else {
            let text = self.0.trim_start();
            self.0 = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
            text[..text.len() - self.0.len()].parse().ok().map(Expression::Number)
        }
    }

    fn take(&mut self, token: &str) -> Option<()> {
        self.0 = self.0.trim_start().strip_prefix(token)?;
        Some(())
    }
}
