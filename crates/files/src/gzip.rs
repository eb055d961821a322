use std::borrow::Cow;
use std::io::Read;

use anyhow::{Context, Result, ensure};
use flate2::bufread::MultiGzDecoder;

/// The bytes, unpacked if they are gzipped. No more than the limit are ever unpacked.
pub fn unpacked(bytes: &[u8], most_mebibytes: usize) -> Result<Cow<'_, [u8]>> {
    let most = most_mebibytes << 20;
    let plain = if bytes.starts_with(&[0x1f, 0x8b]) {
        let mut plain = Vec::new();
        MultiGzDecoder::new(bytes)
            .take(most as u64 + 1)
            .read_to_end(&mut plain)
            .context("this gzip file is cut short or damaged; fetch or pack it again")?;
        Cow::from(plain)
    } else {
        Cow::from(bytes)
    };
    ensure!(!plain.is_empty(), "it is empty");
    ensure!(
        plain.len() <= most,
        "it holds more than {most_mebibytes} MiB once unpacked, which is the limit; keep only the rows that are needed"
    );
    Ok(plain)
}
