//! One row of modkit's bedMethyl, of ipdSummary's GFF3, or of a plain BED file.

use anyhow::Result;
use methyra_seq::error::{fault, quote};
use methyra_seq::fields::{Separator, number, whole_number};
use methyra_seq::window::Strand;
use methyra_seq::{Modification, base};
use schemars::JsonSchema;
use serde::Serialize;

const MOST_FIELDS: usize = 13;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    BedMethyl,
    Gff,
    Bed,
}

impl Format {
    pub fn name(self) -> &'static str {
        ["bedMethyl", "GFF3", "BED"][self as usize]
    }

    /// The format of a line that holds a call. A title or a header has none.
    pub fn detect(line: &[u8]) -> Option<(Self, Separator)> {
        let fits = |format: Self, separator: Separator| {
            let (fields, count) = separator.split::<MOST_FIELDS>(line);
            let are_whole = |columns: &[usize]| columns.iter().all(|&column| whole_number(fields[column]).is_some());
            match format {
                // Twelve columns are BED12, whose tenth and eleventh are numbers too.
                Self::BedMethyl => count != 12 && are_whole(&[1, 2, 9]) && number(fields[10]).is_some(),
                Self::Gff => count >= 8 && are_whole(&[3, 4]) && !are_whole(&[1, 2]),
                Self::Bed => are_whole(&[1, 2]),
            }
        };
        let choices = [Self::BedMethyl, Self::Gff, Self::Bed].map(|format| Separator::ALL.map(|by| (format, by)));
        choices.into_iter().flatten().find(|&(format, separator)| fits(format, separator))
    }
}

/// What a row says is modified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Known(Modification),
    /// A modification that Methyra does not predict, such as 5mC, or a row of another kind.
    Other,
    /// ipdSummary's `modified_base`: a signal that it could not identify.
    Unidentified,
    /// The row leaves it to the user.
    Unstated,
}

#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub contig: &'a [u8],
    /// From 0.
    pub position: usize,
    pub strand: Option<Strand>,
    /// The modification's code or type as it is written, and what it stands for.
    pub code: &'a [u8],
    pub mark: Mark,
    /// The base that the caller saw, on the row's strand.
    pub base: Option<u8>,
    /// In a row of combined strands: how far along the contig the other strand's site lies.
    pub partner: Option<isize>,
    pub coverage: Option<f64>,
    pub fraction: Option<f64>,
    pub score: Option<f64>,
    pub ipd_ratio: Option<f64>,
}

impl<'a> Row<'a> {
    /// `None` for a feature of GFF3 that is no call, such as a region or a gene.
    pub fn parse(line: &'a [u8], format: Format, separator: Separator) -> Result<Option<Self>> {
        let (fields, count) = separator.split::<MOST_FIELDS>(line);
        let (needed, [start, end, score, strand, code]) = match format {
            Format::BedMethyl => (11, [1, 2, 4, 5, 3]),
            Format::Gff => (8, [3, 4, 5, 6, 2]),
            Format::Bed => (3, [1, 2, 4, 5, 3]),
        };
        if count < needed {
            let cause = format!("{count} field(s), where {} has at least {needed}", format.name());
            return Err(fault(cause, "give one kind of calls, and check that the file is not cut short"));
        }
        let invalid = |column: usize, what: &str| {
            let cause = format!("{} in column {} is not {what}", quote(fields[column]), column + 1);
            fault(cause, format!("give {} as its caller wrote it", format.name()))
        };
        let coordinate = |column| whole_number(fields[column]).ok_or_else(|| invalid(column, "a position"));
        let first = coordinate(start)?.checked_sub(u64::from(format == Format::Gff));
        let position = first.ok_or_else(|| invalid(start, "a position counted from 1"))?;
        let strand = match fields[strand] {
            b"." | b"" | b"*" | b"?" => None,
            symbol => Some(Strand::named(symbol).ok_or_else(|| invalid(strand, "a strand"))?),
        };
        let width = coordinate(end)? as i64 - position as i64;
        if width != 1 && format == Format::Gff && mark(fields[code], format) == Mark::Other {
            return Ok(None);
        }
        // Some callers give both bases of a CpG to a row of combined strands.
        if width != 1 && !(width == 2 && format == Format::BedMethyl && strand.is_none()) {
            let remedy = "give a row for each modified base; in BED, start counts from 0 and end is start + 1";
            return Err(fault(format!("the row spans {width} bases, so it is not clear which is modified"), remedy));
        }

        let mut parts = fields[code].split(|&byte| byte == b',');
        let code = parts.next().unwrap_or_default();
        let mut row = Self {
            contig: fields[0].split(u8::is_ascii_whitespace).next().unwrap_or_default(),
            position: position as usize,
            strand,
            code,
            mark: mark(code, format),
            base: None,
            partner: None,
            coverage: None,
            fraction: None,
            score: None,
            ipd_ratio: None,
        };
        if format == Format::BedMethyl {
            let percent = number(fields[10]).filter(|percent| (0.0..=100.0).contains(percent));
            let coverage = whole_number(fields[9]).ok_or_else(|| invalid(9, "a coverage"))?;
            row.coverage = Some(coverage as f64);
            // modkit writes NaN where no read was counted.
            row.fraction = percent.or((coverage == 0).then_some(0.0)).map(|percent| percent / 100.0);
            row.fraction.ok_or_else(|| invalid(10, "a percentage"))?;
            if strand.is_none() {
                // With several motifs, the name is `code,motif,offset`. With one, only CpG can be taken for granted.
                let motif = parts.next().zip(parts.next().and_then(whole_number));
                let is_cpg = width == 2 || row.mark == Mark::Known(Modification::HydroxymethylC);
                let across = motif.map(|(motif, offset)| motif.len() as isize - 1 - 2 * offset as isize);
                row.partner = across.or(is_cpg.then_some(1));
            }
            return Ok(Some(row));
        }
        row.score = number(fields[score]);
        if format == Format::Gff {
            // Where semicolons separate the columns too, the attributes may have lost their quotes.
            let attributes = line.split(|byte| b";\t ,\"".contains(byte));
            for (key, value) in attributes.filter_map(|pair| Some(pair.split_at(memchr::memchr(b'=', pair)?))) {
                let value = &value[1..];
                match key {
                    b"coverage" => row.coverage = number(value),
                    b"frac" => row.fraction = number(value),
                    b"IPDRatio" => row.ipd_ratio = number(value),
                    b"context" if value.len() % 2 == 1 => row.base = Some(base::code(value[value.len() / 2])),
                    _ => {}
                }
            }
        }
        Ok(Some(row))
    }
}

/// The one-letter codes and ChEBI numbers are those of the SAM tags specification.
fn mark(code: &[u8], format: Format) -> Mark {
    // In plain BED the column is a name, which may well be a letter or a number.
    let has_codes = format == Format::BedMethyl;
    match code {
        // modkit's --combine-mods writes the base, and adenine in DNA has one modification to combine.
        b"a" | b"A" | b"28871" if has_codes => Mark::Known(Modification::SixMethylA),
        b"21839" if has_codes => Mark::Known(Modification::FourMethylC),
        b"h" | b"76792" if has_codes => Mark::Known(Modification::HydroxymethylC),
        b"m" if has_codes => Mark::Other,
        b"5mC" | b"m5C" | b"5mc" => Mark::Other,
        b"modified_base" => Mark::Unidentified,
        b"." | b"" => Mark::Unstated,
        _ => match Modification::named(code) {
            Some(modification) => Mark::Known(modification),
            None if format == Format::Bed => Mark::Unstated,
            None => Mark::Other,
        },
    }
}
