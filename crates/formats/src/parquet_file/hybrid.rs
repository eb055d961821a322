//! Parquet's encoding of small whole numbers: runs of one value, and groups of eight that are packed into bits.

const GROUP: usize = 8;

/// The bits for each value. Beyond a byte, whole bytes are so much quicker to write that they are worth their room.
pub fn width_for(highest: usize) -> usize {
    match highest.max(1).ilog2() as usize + 1 {
        bits @ ..=8 => bits,
        bits => bits.next_power_of_two(),
    }
}

/// A run begins only with a whole `STRETCH` of one value, which must be a multiple of eight.
pub fn add<const STRETCH: usize, T>(mut values: &[T], width: usize, bytes: &mut Vec<u8>)
where
    T: Copy + PartialEq + Into<u32>,
{
    while let Some(&first) = values.first() {
        let stretches = values.as_chunks::<STRETCH>().0;
        let mut run = STRETCH * stretches.iter().take_while(|&&stretch| stretch == [first; STRETCH]).count();
        if run > 0 {
            run += values[run..].iter().take_while(|&&value| value == first).count();
            add_run(first.into(), run, width, bytes);
            values = &values[run..];
            continue;
        }
        let mixed =
            STRETCH * stretches.iter().take_while(|&&stretch| stretch != [stretch[0]; STRETCH]).count();
        if mixed > 0 {
            add_groups(values[..mixed].as_chunks().0, width, bytes);
            values = &values[mixed..];
            continue;
        }
        // Readers know the count, and ignore what fills the last group.
        let mut last = [first; STRETCH];
        last[..values.len()].copy_from_slice(values);
        return add_groups(last[..values.len().next_multiple_of(GROUP)].as_chunks().0, width, bytes);
    }
}

pub fn add_run(value: u32, length: usize, width: usize, bytes: &mut Vec<u8>) {
    add_header(2 * length, bytes);
    bytes.extend_from_slice(&value.to_le_bytes()[..width.div_ceil(8)]);
}

fn add_groups<T: Copy + Into<u32>>(groups: &[[T; GROUP]], width: usize, bytes: &mut Vec<u8>) {
    add_header(2 * groups.len() + 1, bytes);
    let values = groups.as_flattened().iter().map(|&value| -> u32 { value.into() });
    match width {
        32 => bytes.extend(values.flat_map(u32::to_le_bytes)),
        16 => bytes.extend(values.flat_map(|value| (value as u16).to_le_bytes())),
        _ => {
            // Each group is stored as a whole word, whose spare bytes the next one overwrites.
            let start = bytes.len();
            bytes.resize(start + width * groups.len() + 8, 0);
            for (place, group) in groups.iter().enumerate() {
                let word = squeezed(u64::from_le_bytes(group.map(|value| value.into() as u8)), width);
                bytes[start + width * place..][..8].copy_from_slice(&word.to_le_bytes());
            }
            bytes.truncate(start + width * groups.len());
        }
    }
}

/// The lowest `width` bits of each byte side by side, by joining pairs of bytes, then of those, and so on.
#[inline]
fn squeezed(bytes: u64, width: usize) -> u64 {
    let pairs = (bytes & 0x00ff_00ff_00ff_00ff) | (bytes & 0xff00_ff00_ff00_ff00) >> (8 - width);
    let fours = (pairs & 0x0000_ffff_0000_ffff) | (pairs & 0xffff_0000_ffff_0000) >> (16 - 2 * width);
    (fours & 0xffff_ffff) | (fours & 0xffff_ffff_0000_0000) >> (32 - 4 * width)
}

/// Seven bits to a byte, the lowest first.
fn add_header(mut header: usize, bytes: &mut Vec<u8>) {
    while header >= 0x80 {
        bytes.push(header as u8 | 0x80);
        header >>= 7;
    }
    bytes.push(header as u8);
}
