//! Users' text in LaTeX, where it must stay text. Nothing here needs a package.

use hebbflow_formats::Printed;

/// Each character that labels have no command for, or whose command needs a package or text mode, and its form in
/// math mode.
const OTHER_SYMBOLS: &str = r"− - · \cdot √ \surd ħ \hbar ′ {}' ≲ \stackrel{<}{\sim} ≳ \stackrel{>}{\sim} Å \mbox{\AA}
    ο o Α A Β B Ε E Ζ Z Η H Ι I Κ K Μ M Ν N Ο O Ρ P Τ T Χ X";

/// Each is a mark of TeX, the characters that are raised or lowered, and their plain forms.
const SCRIPTS: [(char, &str, &str); 2] =
    [('^', "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-"), ('_', "₀₁₂₃₄₅₆₇₈₉₊₋", "0123456789+-")];

/// Each is a combining character, and its command in text and in math mode.
const ACCENTS: [(char, &str, &str); 7] = [
    ('\u{300}', "`", "grave"),
    ('\u{301}', "'", "acute"),
    ('\u{302}', "^", "hat"),
    ('\u{303}', "~", "tilde"),
    ('\u{304}', "=", "bar"),
    ('\u{307}', ".", "dot"),
    ('\u{308}', "\"", "ddot"),
];

/// For math mode if it is a number, and for text mode if it is text.
pub fn value(printed: &Printed) -> String {
    let plain = printed.to_string();
    match plain.split_once('e') {
        _ if !printed.is_number() => escape(&plain),
        Some((digits, power)) => format!("{digits}\\times10^{{{power}}}"),
        None => plain,
    }
}

/// Makes a text stand for itself in text mode, also at the start of a table's row. Letters of scripts other than
/// Latin and Greek are left as they are, for the document's own fonts.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for (letter, accent) in accented_letters(text) {
        let piece = match (symbol(letter), accent) {
            (Some(_), _) => format!("\\ensuremath{{{}}}", in_math(letter, accent)),
            (None, Some((command, _))) => format!("\\{command}{{{}}}", in_text(letter)),
            (None, None) => in_text(letter),
        };
        // TeX would join two of these into a dash or a quotation mark.
        if "-',".contains(letter) && escaped.ends_with(letter) {
            escaped.push_str("{}");
        }
        escaped.push_str(&piece);
    }
    escaped
}

/// Makes a text stand for itself in math mode, where its letters are italic.
pub fn escape_math(text: &str) -> String {
    accented_letters(text)
        .iter()
        .fold(String::new(), |math, &(letter, accent)| joined(math, &in_math(letter, accent)))
}

/// Two pieces of math, with a space where the second would otherwise prolong the name of a command.
pub fn joined(math: String, more: &str) -> String {
    let before_letters = math.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let prolongs =
        before_letters.ends_with('\\') && more.starts_with(|letter: char| letter.is_ascii_alphabetic());
    math + if prolongs { " " } else { "" } + more
}

/// One line that LaTeX skips.
pub fn comment(text: &str) -> String {
    format!("% {}\n", text.replace(char::is_control, " "))
}

/// An accent's command in text and in math mode.
type Accent = (&'static str, &'static str);

fn accented_letters(text: &str) -> Vec<(char, Option<Accent>)> {
    let mut letters: Vec<(char, Option<Accent>)> = Vec::new();
    for letter in text.chars() {
        match (ACCENTS.iter().find(|accent| accent.0 == letter), letters.last_mut()) {
            (Some(&(_, text, math)), Some((_, accent @ None))) => *accent = Some((text, math)),
            _ => letters.push((letter, None)),
        }
    }
    letters
}

fn symbol(letter: char) -> Option<String> {
    if letter.is_ascii() {
        return None;
    }
    for (mark, moved, plain) in SCRIPTS {
        if let Some((_, plain)) = moved.chars().zip(plain.chars()).find(|pair| pair.0 == letter) {
            return Some(format!("{{}}{mark}{{{plain}}}"));
        }
    }
    let other = OTHER_SYMBOLS.split_whitespace().skip_while(|word| !word.starts_with(letter)).nth(1);
    other.map(str::to_owned).or_else(|| {
        let (name, _) = hebbflow_plot::symbols().find(|&(_, character)| character == letter)?;
        Some(format!("\\{name}"))
    })
}

fn in_text(letter: char) -> String {
    match letter {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{letter}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        // The default fonts have other signs in the places of these four.
        '<' => "\\textless{}".to_owned(),
        '>' => "\\textgreater{}".to_owned(),
        '|' => "\\textbar{}".to_owned(),
        '"' => "\\texttt{\\char34}".to_owned(),
        // The `\\` that ends a row would take the first two for its own, and the third forms ligatures.
        '[' | '*' | '`' => format!("{{{letter}}}"),
        _ if letter.is_control() => " ".to_owned(),
        _ => letter.to_string(),
    }
}

fn in_math(letter: char, accent: Option<Accent>) -> String {
    let base = match symbol(letter) {
        Some(symbol) => symbol,
        None if letter.is_ascii_alphanumeric() || ",|()".contains(letter) => letter.to_string(),
        None if letter == ' ' => "~".to_owned(),
        None => format!("\\textrm{{{}}}", in_text(letter)),
    };
    match accent {
        Some((_, command)) => format!("\\{command}{{{base}}}"),
        None => base,
    }
}
