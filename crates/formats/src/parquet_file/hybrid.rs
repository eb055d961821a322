//! Parquet's encoding of small whole numbers: runs of one value, and groups of eight that are packed into bits.

const GROUP: usize = 8;

/// The bits for each value. Beyond a byte, whole bytes are so much quicker to write that they are worth their room.
pub fn width_for(highest: usize) -> usize {
    match highest.max(1).ilog2() as usize + 1 {
        bits @ ..=8 => bits,
        bits => bits.next_power_of_two(),
    }
}

pub fn add<T: Copy + PartialEq + Into<u32>>(mut values: &[T], width: usize, bytes: &mut Vec<u8>) {
    while let Some(&first) = values.first() {
        let groups = values.as_chunks::<GROUP>().0;
        let mut run = GROUP * groups.iter().take_while(|&&group| group == [first; GROUP]).count();
        if run > 0 {
            run += values[run..].iter().take_while(|&&value| value == first).count();
            add_run(first.into(), run, width, bytes);
            values = &values[run..];
            continue;
        }
        let mixed = groups.iter().take_while(|&&group| group != [group[0]; GROUP]).count();
        if mixed > 0 {
            add_groups(&groups[..mixed], width, bytes);
            values = &values[GROUP * mixed..];
            continue;
        }
        // Readers know the count, and ignore what fills the last group.
        let mut last = [first; GROUP];
        last[..values.len()].copy_from_slice(values);
        return add_groups(&[last], width, bytes);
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
                let word = (0..GROUP).fold(0, |word, i| word | u64::from(group[i].into()) << (i * width));
                bytes[start + width * place..][..8].copy_from_slice(&word.to_le_bytes());
            }
            bytes.truncate(start + width * groups.len());
        }
    }
}

/// Seven bits to a byte, the lowest first.
fn add_header(mut header: usize, bytes: &mut Vec<u8>) {
    while header >= 0x80 {
        bytes.push(header as u8 | 0x80);
        header >>= 7;
    }
    bytes.push(header as u8);
}
