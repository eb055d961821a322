//! Sizes and times, with the meaning that they have to `sbatch`.

use std::str::FromStr;

use bytesize::{ByteSize, MIB};

/// What a job asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Memory(pub ByteSize);

impl Memory {
    /// `None` for 0, which asks for all that the node has.
    pub fn bytes(self) -> Option<f64> {
        (self.0.0 > 0).then_some(self.0.0 as f64)
    }

    pub fn for_sbatch(self) -> String {
        format!("{}M", self.0.0.div_ceil(MIB))
    }
}

impl FromStr for Memory {
    type Err = String;

    /// To Slurm a bare number is in MiB, and `G` and `GB` are GiB.
    fn from_str(text: &str) -> Result<Memory, String> {
        let number = text.trim().trim_end_matches(char::is_alphabetic);
        let unit = text.trim()[number.len()..].to_uppercase();
        let unit = match unit.as_str() {
            "" => "MiB",
            "K" | "KB" => "KiB",
            "M" | "MB" => "MiB",
            "G" | "GB" => "GiB",
            "T" | "TB" => "TiB",
            other => other,
        };
        let size = format!("{number}{unit}").parse();
        size.map(Memory).map_err(|_| format!("`{text}` is no size; write it as for sbatch, as in 4000 or 8G"))
    }
}

/// In any of sbatch's forms; `None` for its words for no limit, and for what it will refuse.
pub fn seconds_of(time: &str) -> Option<f64> {
    let (days, clock) = time.split_once('-').map_or((None, time), |(days, clock)| (Some(days), clock));
    let parts = clock.split(':').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>()?;
    let units = if days.is_some() || parts.len() == 3 { &[3600.0, 60.0, 1.0][..] } else { &[60.0, 1.0] };
    let days: u32 = days.unwrap_or("0").parse().ok()?;
    let within_day: f64 = parts.iter().zip(units).map(|(&part, unit)| f64::from(part) * unit).sum();
    // Slurm rounds up to whole minutes.
    let minutes = (f64::from(days) * 1440.0 + within_day / 60.0).ceil();
    (minutes > 0.0).then_some(60.0 * minutes)
}
