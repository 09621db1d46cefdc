//! The fields of a line in BED, GFF or VCF, which have no fixed header and are read line by line.

/// What lies between fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// Runs of spaces and tabs, mixed as in older modkit files.
    Blanks,
    /// One such byte, outside quotes.
    Byte(u8),
}

impl Separator {
    /// In the order in which they are tried.
    pub const ALL: [Self; 4] = [Self::Byte(b'\t'), Self::Blanks, Self::Byte(b';'), Self::Byte(b',')];

    /// The first `N` fields, and how many of them there are.
    pub fn split<const N: usize>(self, line: &[u8]) -> ([&[u8]; N], usize) {
        let (mut fields, mut count, mut quoted) = ([&[][..]; N], 0, false);
        let mut keep = |field| {
            fields[count] = unquoted(field);
            count += 1;
        };
        match self {
            Self::Blanks => line.split(|&c| c <= b' ').filter(|field| !field.is_empty()).take(N).for_each(&mut keep),
            Self::Byte(separator) => {
                let ends_field = |&byte: &u8| {
                    quoted ^= byte == b'"' && separator != b'\t';
                    byte == separator && !quoted
                };
                line.split(ends_field).take(N).map(<[u8]>::trim_ascii).for_each(&mut keep);
            }
        }
        (fields, count)
    }
}

fn unquoted(field: &[u8]) -> &[u8] {
    if let [b'"', inner @ .., b'"'] = field { inner } else { field }
}

/// A number with a decimal point or a decimal comma.
pub fn number(field: &[u8]) -> Option<f64> {
    if (1..16).contains(&field.len()) && field.iter().all(u8::is_ascii_digit) {
        return Some(field.iter().fold(0u64, |value, digit| value * 10 + u64::from(digit - b'0')) as f64);
    }
    let text = std::str::from_utf8(field).ok()?;
    text.parse().or_else(|_| text.replace(',', ".").parse()).ok().filter(|value: &f64| value.is_finite())
}

/// R writes 100000 as 1e+05. A comma is refused, since it could be a decimal mark or a separator of thousands.
pub fn whole_number(field: &[u8]) -> Option<u64> {
    let is_whole = |value: &f64| (0.0..1e15).contains(value) && *value as u64 as f64 == *value;
    number(field).filter(|value| is_whole(value) && !field.contains(&b',')).map(|value| value as u64)
}
