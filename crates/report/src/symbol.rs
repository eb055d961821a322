//! Column names and values as they are printed in a figure, in the renderer's markup.

use hebbflow_api::{Name, Value, round_to_digits};
use hebbflow_formats::Printed;
use hebbflow_plot::{escape, symbols};

/// A value of up to so many digits was typed, and may differ from the next only in the last.
const TYPED_DIGITS: usize = 8;
const COMPUTED_DIGITS: usize = 4;

/// A letter of any script, or a Greek one by its name.
fn letter(word: &str) -> Option<char> {
    let name = match word {
        // These are the forms that physics papers print.
        "epsilon" => "varepsilon",
        "phi" => "varphi",
        name => name,
    };
    let greek = symbols().find(|&(known, character)| known == name && ('Α'..='ϵ').contains(&character));
    word.parse().ok().filter(|letter: &char| letter.is_alphabetic()).or(greek.map(|(_, letter)| letter))
}

/// `rho_bar` is ρ̄, `m_abs_sigma` is |m_σ|, `q2` is ⟨q²⟩ and `free_energy` is two words.
pub fn symbol(column: &str) -> String {
    if let Some((stage, column)) = column.split_once('.') {
        return format!("{} ({})", symbol(column), escape(stage));
    } else if let Some(column) = column.strip_suffix("_err") {
        return format!("error of {}", symbol(column.trim_end_matches("_err")));
    } else if column == "chi2_dof" {
        return "$χ$^{2}/dof".to_owned();
    }
    let mut words = column.split('_');
    let head = words.next().unwrap_or_default();
    let (stem, digits) = head.split_at(head.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let word = |word: &str| letter(word).map_or_else(|| escape(word), |letter| format!("${letter}$"));
    let Some(base) = letter(stem) else { return column.split('_').map(word).collect::<Vec<_>>().join(" ") };

    let is_moment = ['m', 'q', 'n'].contains(&base) && ["2", "4"].contains(&digits);
    let mut below = Vec::from_iter((!is_moment && !digits.is_empty()).then(|| digits.to_owned()));
    let mut accent = "";
    let mut above = if is_moment { digits } else { "" };
    let mut bars = "";
    for part in words {
        match part {
            "bar" => accent = "\u{304}",
            "hat" => accent = "\u{302}",
            "star" => above = "∗",
            "abs" => bars = "|",
            "actual" | "" => {}
            _ => below.push(word(part)),
        }
    }
    let script =
        |mark: char, text: &str| if text.is_empty() { String::new() } else { format!("{mark}{{{text}}}") };
    let whole =
        format!("{bars}${base}{accent}${}{}{bars}", script('_', &below.join(",")), script('^', above));
    if is_moment { format!("⟨{whole}⟩") } else { whole }
}

/// `ρ = 0.1`. Text speaks for itself.
pub fn setting(column: Name, value: &Value) -> String {
    match value {
        Value::Text(text) => escape(text),
        Value::Number(number) if number.fract() != 0.0 => {
            let is_typed = round_to_digits(*number, TYPED_DIGITS) == *number;
            let shown = if is_typed { *number } else { round_to_digits(*number, COMPUTED_DIGITS) };
            format!("{} = {}", symbol(column), minus(&Value::from(shown).to_string()))
        }
        _ => format!("{} = {}", symbol(column), minus(&escape(&value.to_string()))),
    }
}

/// `ν = 1.02(15)`, with spaces at which no line breaks. `error` is `None` where it is unknown.
pub fn estimate(symbol: &str, value: &Value, error: Option<f64>) -> String {
    format!("{symbol} = {}", minus(&Printed::new(value, error, None).to_string())).replace(' ', "\u{a0}")
}

fn minus(number: &str) -> String {
    number.replace('-', "−")
}

/// With commas between those that are not empty.
pub fn listed(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_become_symbols() {
        for (name, markup) in [
            ("alpha", "$α$"),
            ("epsilon_phi", "$ε$_{$φ$}"),
            ("Psi", "$Ψ$"),
            ("sum", "sum"),
            ("rho_bar", "$ρ\u{304}$"),
            ("m_abs_sigma", "|$m$_{$σ$}|"),
            ("q2_tau", "⟨$q$_{$τ$}^{2}⟩"),
            ("chi2_dof", "$χ$^{2}/dof"),
            ("J0", "$J$_{0}"),
            ("free_energy", "free energy"),
            ("cost$", "cost\\$"),
        ] {
            assert_eq!(super::symbol(name), markup);
        }
    }
}
