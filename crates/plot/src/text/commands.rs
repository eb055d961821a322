//! The commands of TeX that labels know.

/// Each name is followed by its character. Of several names for one character, the first is the usual one.
const SYMBOLS: &str = "alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ vartheta ϑ \
    iota ι kappa κ lambda λ mu μ nu ν xi ξ pi π varpi ϖ rho ρ varrho ϱ sigma σ varsigma ς tau τ upsilon υ phi ϕ \
    varphi φ chi χ psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω \
    langle ⟨ rangle ⟩ lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉ vert | lvert | rvert | Vert ‖ lVert ‖ rVert ‖ | ‖ \
    sim ∼ simeq ≃ approx ≈ cong ≅ equiv ≡ propto ∝ neq ≠ ne ≠ leq ≤ le ≤ geq ≥ ge ≥ ll ≪ gg ≫ lesssim ≲ gtrsim ≳ \
    in ∈ notin ∉ subset ⊂ subseteq ⊆ mid ∣ perp ⊥ parallel ∥ to → rightarrow → leftarrow ← leftrightarrow ↔ \
    Rightarrow ⇒ Leftarrow ⇐ Leftrightarrow ⇔ mapsto ↦ uparrow ↑ downarrow ↓ \
    times × pm ± mp ∓ cdot ⋅ div ÷ ast ∗ star ⋆ circ ∘ bullet ∙ otimes ⊗ oplus ⊕ odot ⊙ cup ∪ cap ∩ \
    infty ∞ partial ∂ nabla ∇ sum ∑ prod ∏ int ∫ hbar ℏ ell ℓ prime ′ dagger † top ⊤ forall ∀ exists ∃ \
    emptyset ∅ ldots … dots … cdots ⋯ AA Å % % & & # #";
const FUNCTIONS: &str = "log ln lg exp sin cos tan cot sinh cosh tanh coth arcsin arccos arctan min max sup inf lim det dim arg Pr";

/// TeX puts space on both sides of these.
pub const RELATIONS: &str = "=<>∼≃≈≅≡∝≠≤≥≪≫≲≳∈∉⊂⊆∣⊥∥→←↔⇒⇐⇔↦";
/// And of these, if an operand comes before.
pub const OPERATORS: &str = "+−×±∓⋅÷∗⋆∘∙⊗⊕⊙∪∩";
pub const THIN_SPACE: f64 = 1.0 / 6.0;

const OTHERS: [(&str, Command); 41] = [
    ("bar", Command::Accent('\u{304}')),
    ("hat", Command::Accent('\u{302}')),
    ("widehat", Command::Accent('\u{302}')),
    ("tilde", Command::Accent('\u{303}')),
    ("widetilde", Command::Accent('\u{303}')),
    ("dot", Command::Accent('\u{307}')),
    ("ddot", Command::Accent('\u{308}')),
    ("check", Command::Accent('\u{30c}')),
    ("vec", Command::Accent('\u{20d7}')),
    ("overline", Command::Overline),
    ("sqrt", Command::Root),
    ("frac", Command::Fraction),
    ("tfrac", Command::Fraction),
    ("dfrac", Command::Fraction),
    ("mathrm", Command::Letters(Alphabet::Upright)),
    ("operatorname", Command::Letters(Alphabet::Upright)),
    ("mathit", Command::Letters(Alphabet::Italic)),
    ("mathbf", Command::Letters(Alphabet::Bold)),
    ("mathcal", Command::Letters(Alphabet::Script)),
    ("mathbb", Command::Letters(Alphabet::DoubleStruck)),
    ("rm", Command::Switch(Alphabet::Upright)),
    ("it", Command::Switch(Alphabet::Italic)),
    ("text", Command::Words(Alphabet::Upright)),
    ("textrm", Command::Words(Alphabet::Upright)),
    ("mbox", Command::Words(Alphabet::Upright)),
    ("textit", Command::Words(Alphabet::Italic)),
    (",", Command::Space(THIN_SPACE)),
    (":", Command::Space(4.0 / 18.0)),
    (";", Command::Space(5.0 / 18.0)),
    ("!", Command::Space(-THIN_SPACE)),
    (" ", Command::Space(1.0 / 3.0)),
    ("quad", Command::Space(1.0)),
    ("qquad", Command::Space(2.0)),
    ("left", Command::Bracket),
    ("right", Command::Bracket),
    ("big", Command::Bracket),
    ("bigl", Command::Bracket),
    ("bigr", Command::Bracket),
    ("Big", Command::Bracket),
    ("Bigl", Command::Bracket),
    ("Bigr", Command::Bracket),
];

#[derive(Clone, Copy)]
pub enum Command {
    Symbol(char),
    /// Its name, upright.
    Function,
    Accent(char),
    Overline,
    Root,
    Fraction,
    /// For its argument.
    Letters(Alphabet),
    /// For the rest of the group.
    Switch(Alphabet),
    /// Its argument is text, and no formula.
    Words(Alphabet),
    /// In ems.
    Space(f64),
    /// It sizes the next bracket in TeX. Here all have one size.
    Bracket,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Alphabet {
    Upright,
    Italic,
    Bold,
    Script,
    DoubleStruck,
}

impl Alphabet {
    /// The character that Unicode has for a letter in this alphabet, if it has one.
    pub fn variant(self, letter: char) -> Option<char> {
        let counted = |first: char, start: u32| char::from_u32(start + u32::from(letter) - u32::from(first));
        // Some letters were in Unicode before their alphabets, and stand elsewhere.
        let older = |plain: &str, special: &str| special.chars().nth(plain.find(letter)?);
        match (self, letter) {
            (Alphabet::Bold, 'A'..='Z') => counted('A', 0x1d400),
            (Alphabet::Bold, 'a'..='z') => counted('a', 0x1d41a),
            (Alphabet::Bold, '0'..='9') => counted('0', 0x1d7ce),
            (Alphabet::Script, 'A'..='Z') => older("BEFHILMR", "ℬℰℱℋℐℒℳℛ").or(counted('A', 0x1d49c)),
            (Alphabet::DoubleStruck, 'A'..='Z') => older("CHNPQRZ", "ℂℍℕℙℚℝℤ").or(counted('A', 0x1d538)),
            _ => None,
        }
    }
}

/// Each command that stands for one character, without its backslash.
pub fn symbols() -> impl Iterator<Item = (&'static str, char)> {
    let words = SYMBOLS.split(' ');
    words.clone().step_by(2).zip(words.skip(1).step_by(2).flat_map(str::chars))
}

fn all() -> impl Iterator<Item = (&'static str, Command)> {
    let symbols = symbols().map(|(name, character)| (name, Command::Symbol(character)));
    symbols.chain(FUNCTIONS.split(' ').map(|name| (name, Command::Function))).chain(OTHERS)
}

pub fn find(name: &str) -> Option<Command> {
    all().find(|(known, _)| *known == name).map(|(_, command)| command)
}

/// Of all the commands that labels know, without the backslash.
pub fn command_names() -> impl Iterator<Item = &'static str> {
    all().map(|(name, _)| name)
}
