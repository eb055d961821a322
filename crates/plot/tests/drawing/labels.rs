use crate::inspect::{Picture, assert_tidy, draw, only_box};
use hebbflow_plot::{Drawing, Plot, escape};

fn titled(title: &str) -> Drawing {
    draw(Plot { title: title.into(), ..Plot::default() })
}

#[test]
fn escaped_text_stays_text() {
    for text in ["m_{σ}", "$5 or $6", r"a\$b\", "x^{2}}{", r#"<a b="c"> &amp;"#] {
        let svg = titled(&escape(text)).svg();
        let document = roxmltree::Document::parse(&svg).unwrap();
        assert!(document.descendants().any(|node| node.attribute("aria-label") == Some(text)), "{text}");
    }
}

#[test]
fn scripts_leave_the_baseline_and_stack() {
    let size = |label, plain| only_box(&titled(label), plain);
    let (both, below) = (size("$m_{x}^{x}$", "m_x^x"), size("$m_{x}$", "m_x"));
    assert!(below.height() > size("$mx$", "mx").height() + 1.0);
    assert!(both.height() > below.height() + 1.0);
    assert!(both.width() < below.width() + 1.0);
}

#[test]
fn symbols_are_italic_and_words_are_not() {
    let svg = titled("$r^{-4}$ x").svg();
    let has = |face: char, character: char| svg.contains(&format!("#hf-{face}{:x}\"", u32::from(character)));
    assert!(has('i', 'r') && has('u', '−') && has('u', 'x'));
    assert!(!has('u', 'r') && !has('i', '4') && !has('i', 'x'));
}

#[test]
fn a_bar_lies_over_its_letter_whatever_the_height() {
    for letter in ["ρ", "N", "m"] {
        let bare = only_box(&titled(&format!("${letter}$")), letter);
        let drawing = titled(&format!("${letter}\u{304}$"));
        let barred = only_box(&drawing, &format!("{letter}\u{304}"));
        assert!((1.0..2.5).contains(&(barred.height() - bare.height())), "{letter}");

        let picture = Picture::of(&drawing);
        let across = (0..100).map(|step| f64::from(step) / 100.0);
        let dark = |part: &f64| picture.at([barred.left + part * barred.width(), barred.top + 0.35])[0] < 128;
        let bar = Vec::from_iter(across.filter(dark));
        assert!((0.45..0.75).contains(&bar[bar.len() / 2]), "{letter}: {bar:?}");
    }
}

#[test]
fn a_missing_glyph_is_marked_and_its_text_kept() {
    let drawing = titled("漢");
    assert!(only_box(&drawing, "漢").width() > 5.0);
    assert!(drawing.svg().contains("#hf-ufffd"));
}

#[test]
fn long_labels_wrap_and_end_in_an_ellipsis() {
    let drawing = titled(&format!("m_{{{}", "unsupervised ".repeat(500)));
    assert_tidy(&drawing);
    assert!(drawing.canvas().width() < 270.0 && drawing.canvas().height() < 260.0);
    assert!(drawing.texts().any(|(text, _)| text.ends_with('…')));
}
