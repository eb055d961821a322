//! Palettes that stay distinct under the common kinds of colour blindness.

pub type Rgb = [u8; 3];

pub const BLACK: Rgb = [0, 0, 0];
pub const GRAY: Rgb = [128, 128, 128];
pub const WHITE: Rgb = [255, 255, 255];

/// Curves use this much of the ramp: its yellow end is too faint on white.
pub const CURVE_RAMP: f64 = 0.88;

const BLUE: Rgb = [0, 114, 178];
const VERMILION: Rgb = [213, 94, 0];
const GREEN: Rgb = [0, 158, 115];
const PURPLE: Rgb = [204, 121, 167];
const ORANGE: Rgb = [230, 159, 0];
const SKY: Rgb = [86, 180, 233];
const YELLOW: Rgb = [240, 228, 66];

/// Okabe and Ito's colours, without the yellow.
pub fn series(index: usize) -> Rgb {
    const COLORS: [Rgb; 7] = [BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK];
    COLORS[index % COLORS.len()]
}

/// Tints of the same, under which names and lines stay legible.
pub fn region(index: usize) -> Rgb {
    const COLORS: [Rgb; 8] = [SKY, ORANGE, GREEN, PURPLE, YELLOW, BLUE, VERMILION, GRAY];
    COLORS[index % COLORS.len()].map(|channel| 255 - (f64::from(255 - channel) * 0.42) as u8)
}

pub fn ramp(fraction: f64) -> Rgb {
    colorous::VIRIDIS.eval_continuous(fraction.clamp(0.0, 1.0)).as_array()
}
