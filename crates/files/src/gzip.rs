use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use zlib_rs::{Inflate, InflateFlush, Status};

/// Asks for a gzip header, and allows the largest window.
const GZIP_WINDOW_BITS: u8 = 16 + 15;
/// Deflate packs no better than this.
const BEST_RATIO: usize = 1032;

pub fn is_packed(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// The bytes, unpacked if they are gzipped. No more than the limit are ever unpacked.
pub fn unpacked(bytes: &[u8], most_mebibytes: usize) -> Result<Cow<'_, [u8]>> {
    let most = most_mebibytes << 20;
    let plain = if is_packed(bytes) {
        let plain = inflated(bytes, most + 1);
        Cow::from(plain.context("this gzip file is cut short or damaged; fetch or pack it again")?)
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

/// The first `most` bytes of all the file's members, unless they are damaged.
fn inflated(mut packed: &[u8], most: usize) -> Option<Vec<u8>> {
    // A member ends with its length, so the usual file of one needs no more room than it is given here.
    let promised = u32::from_le_bytes(*packed.last_chunk()?) as usize;
    let mut plain =
        vec![0; promised.min(packed.len().saturating_mul(BEST_RATIO)).saturating_add(1).min(most)];
    let mut length = 0;
    while !packed.is_empty() {
        let mut member = Inflate::new(true, GZIP_WINDOW_BITS);
        let start = length;
        loop {
            if length == most {
                return Some(plain);
            } else if length == plain.len() {
                plain.resize((2 * length).min(most), 0);
            }
            let rest = &packed[member.total_in() as usize..];
            let status = member.decompress(rest, &mut plain[length..], InflateFlush::NoFlush).ok()?;
            length = start + member.total_out() as usize;
            match status {
                Status::StreamEnd => break,
                Status::Ok => {}
                // There was room, so the input has run out.
                Status::BufError => return None,
            }
        }
        packed = &packed[member.total_in() as usize..];
    }
    plain.truncate(length);
    Some(plain)
}
