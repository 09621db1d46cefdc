//! Bases as small codes: A, C, G and T are 0 to 3, so that the complement is `3 - code`.

pub const A: u8 = 0;
pub const C: u8 = 1;
pub const G: u8 = 2;
pub const T: u8 = 3;
/// N, another IUPAC code, a masked base (X) or a gap.
pub const AMBIGUOUS: u8 = 4;
/// Past the end of a contig.
pub const OUTSIDE: u8 = 5;
/// White space inside a sequence, which is no base.
pub const BLANK: u8 = 0x40;
/// A character that no nucleotide sequence has.
pub const FOREIGN: u8 = 0x80;

const CODES: [u8; 256] = {
    let mut codes = [FOREIGN; 256];
    let letters = b"ACGTNRYSWKMBDHVUX-.";
    let mut i = 0;
    while i < letters.len() {
        let code = if i < 4 { i as u8 } else { AMBIGUOUS };
        codes[letters[i] as usize] = code;
        codes[letters[i].to_ascii_lowercase() as usize] = code;
        i += 1;
    }
    codes[b' ' as usize] = BLANK;
    codes[b'\t' as usize] = BLANK;
    codes[b'\r' as usize] = BLANK;
    codes[b'\n' as usize] = BLANK;
    codes
};

#[inline]
pub fn code(letter: u8) -> u8 {
    CODES[letter as usize]
}

#[inline]
pub fn letter(code: u8) -> u8 {
    b"ACGTN"[code.min(AMBIGUOUS) as usize]
}

#[inline]
pub fn complement(code: u8) -> u8 {
    if code <= T { T - code } else { code }
}

pub fn reverse_complement(codes: &[u8]) -> impl Iterator<Item = u8> {
    codes.iter().rev().map(|&code| complement(code))
}

pub fn text(codes: &[u8]) -> String {
    codes.iter().map(|&code| letter(code) as char).collect()
}

/// Appends the codes of `letters`, leaving out white space. The error is the index of a foreign character.
pub fn encode(letters: &[u8], codes: &mut Vec<u8>) -> Result<(), usize> {
    let start = codes.len();
    codes.extend(letters.iter().map(|&letter| code(letter)));
    if codes[start..].iter().fold(0, |seen, code| seen | code) < BLANK {
        return Ok(());
    }
    codes.truncate(start);
    for (index, &letter) in letters.iter().enumerate() {
        match code(letter) {
            FOREIGN => return Err(index),
            BLANK => {}
            code => codes.push(code),
        }
    }
    Ok(())
}

/// The error for a character that [`encode`] refused.
pub fn foreign(place: impl std::fmt::Display, letter: u8) -> anyhow::Error {
    let hint = if letter.is_ascii_alphabetic() || letter == b'*' { ", so this looks like protein or text" } else { "" };
    crate::error::fault(
        format!("{place}: '{}' is not a nucleotide{hint}", letter.escape_ascii()),
        "give DNA: A, C, G, T and the IUPAC codes, in either case",
    )
}

/// The number of each overlapping k-mer, with its first base as the most significant digit.
pub fn kmers(codes: &[u8], k: usize) -> impl Iterator<Item = u64> {
    let mask = (1u64 << (2 * k)) - 1;
    let numbers = codes.iter().scan(0u64, move |number, &code| {
        *number = (*number << 2 | u64::from(code & 3)) & mask;
        Some(*number)
    });
    numbers.skip(k - 1)
}

/// Like [`kmers`], but each is the smaller of its numbers on the two strands.
pub fn canonical_kmers(codes: &[u8], k: usize) -> impl Iterator<Item = u64> {
    kmers(codes, k).map(move |forward| {
        let bits = (!forward).reverse_bits();
        let pairs = (bits & 0x5555_5555_5555_5555) << 1 | (bits >> 1) & 0x5555_5555_5555_5555;
        forward.min(pairs >> (64 - 2 * k))
    })
}

/// The bases of the k-mer with this number.
pub fn kmer_bases(number: usize, k: usize) -> impl Iterator<Item = u8> {
    (0..k).rev().map(move |place| (number >> (2 * place)) as u8 & 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn canonical_kmers_are_the_same_on_both_strands() {
        let mut codes = Vec::new();
        encode(b"ACGGTTAcatg ACCAGT\r\nAGGATTTACAGAC", &mut codes).unwrap();
        let reverse: Vec<u8> = reverse_complement(&codes).collect();
        let mut mirrored: Vec<u64> = canonical_kmers(&reverse, 25).collect();
        mirrored.reverse();
        assert_eq!(mirrored.len(), 6);
        assert_eq!(canonical_kmers(&codes, 25).collect::<Vec<_>>(), mirrored);
    }

    #[test]
    fn a_foreign_character_is_located() {
        assert_eq!(encode(b"ACN\nTE", &mut Vec::new()), Err(5));
    }
}
