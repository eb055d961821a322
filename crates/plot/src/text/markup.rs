//! Parses labels. Nothing is an error: what is not markup is text, and an open group ends with the label.

use super::font::Face;
use std::iter::Peekable;
use std::str::Chars;

const SPECIAL: [char; 6] = ['\\', '$', '_', '^', '{', '}'];
/// Deeper scripts would be too small to read.
const MAX_DEPTH: usize = 3;
const MAX_ACCENTS: usize = 2;

/// Makes `text` stand for itself in a label.
pub fn escape(text: &str) -> String {
    text.chars().flat_map(|c| SPECIAL.contains(&c).then_some('\\').into_iter().chain([c])).collect()
}

#[derive(Clone)]
pub enum Node {
    Letter { character: char, face: Face, accents: Vec<char> },
    Scripts { below: Vec<Node>, above: Vec<Node> },
}

impl Node {
    pub fn upright(character: char) -> Self {
        Node::Letter { character, face: Face::Upright, accents: Vec::new() }
    }

    pub fn is_space(&self) -> bool {
        matches!(self, Node::Letter { character: ' ', .. })
    }
}

pub fn parse(label: &str) -> Vec<Node> {
    group(&mut label.chars().peekable(), false, 0)
}

fn group(rest: &mut Peekable<Chars>, mut math: bool, depth: usize) -> Vec<Node> {
    let mut nodes = Vec::new();
    while let Some(character) = rest.next() {
        match character {
            '\\' => nodes.push(Node::upright(rest.next_if(|next| SPECIAL.contains(next)).unwrap_or('\\'))),
            '$' => math = !math,
            '}' if depth > 0 => break,
            '_' | '^' if depth < MAX_DEPTH && rest.next_if_eq(&'{').is_some() => {
                add_script(&mut nodes, character == '^', group(rest, math, depth + 1));
            }
            '\u{300}'..='\u{30c}' | '\u{20d7}' => {
                if let Some(Node::Letter { accents, .. }) = nodes.last_mut()
                    && accents.len() < MAX_ACCENTS
                {
                    accents.push(character);
                }
            }
            _ => nodes.push(letter(character, math)),
        }
    }
    nodes
}

fn add_script(nodes: &mut Vec<Node>, raised: bool, script: Vec<Node>) {
    match nodes.last_mut() {
        Some(Node::Scripts { above, .. }) if raised => above.extend(script),
        Some(Node::Scripts { below, .. }) => below.extend(script),
        _ if raised => nodes.push(Node::Scripts { below: Vec::new(), above: script }),
        _ => nodes.push(Node::Scripts { below: script, above: Vec::new() }),
    }
}

fn letter(character: char, math: bool) -> Node {
    match character {
        '-' if math => Node::upright('−'),
        // XML can hold neither these nor control characters.
        '\u{fffe}' | '\u{ffff}' => Node::upright(char::REPLACEMENT_CHARACTER),
        _ if character.is_control() => Node::upright(' '),
        // Greek capitals stay upright, as in TeX.
        'Α'..='Ω' => Node::upright(character),
        _ if math && character.is_alphabetic() => {
            Node::Letter { character, face: Face::Italic, accents: Vec::new() }
        }
        _ => Node::upright(character),
    }
}
