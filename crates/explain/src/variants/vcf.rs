//! The first five columns of a VCF file, which say what changes where.

use anyhow::Result;
use methyra_seq::base;
use methyra_seq::error::{fault, quote};
use methyra_seq::fields::{Separator, whole_number};
use methyra_seq::input::Input;

pub struct Record<'a> {
    pub line: u64,
    pub contig: &'a [u8],
    /// From 0.
    pub start: isize,
    pub id: &'a [u8],
    pub reference: &'a [u8],
    alternatives: &'a [u8],
}

impl Record<'_> {
    pub fn alternatives(&self) -> impl Iterator<Item = &[u8]> {
        self.alternatives.split(|&byte| byte == b',')
    }
}

/// The codes of an allele, unless it is symbolic, a breakend, missing (`.`) or spanned by a deletion (`*`).
pub fn bases(allele: &[u8]) -> Option<Vec<u8>> {
    let code =
        |&letter: &u8| Some(base::code(letter)).filter(|&code| code <= base::AMBIGUOUS && letter.is_ascii_alphabetic());
    allele.iter().map(code).collect::<Option<Vec<u8>>>().filter(|codes| !codes.is_empty())
}

pub fn for_each(input: Input, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
    const REMEDY: &str = "give VCF text, plain or gzipped; bcftools view converts BCF";
    let (file, mut separator, mut has_header) = (input.name.clone(), None, false);
    input.for_each_line(|number, line| {
        let line = line.strip_prefix(b"\"#").map_or(line, |_| &line[1..]);
        has_header |= line.get(..6).is_some_and(|start| start.eq_ignore_ascii_case(b"#CHROM"));
        if line.starts_with(b"#") {
            return Ok(());
        }
        let fits = |by: &Separator| matches!(by.split::<5>(line), (fields, 5) if whole_number(fields[1]).is_some());
        separator = separator.or_else(|| Separator::ALL.into_iter().find(fits));
        let Some(by) = separator.filter(fits) else {
            return Err(fault(format!("{} is not a row of CHROM, POS, ID, REF and ALT", quote(line)), REMEDY));
        };
        let ([contig, position, id, reference, alternatives], _) = by.split(line);
        if bases(reference).is_none() {
            return Err(fault(
                format!("{} is not a REF allele", quote(reference)),
                "write REF as bases, with the base before an indel",
            ));
        }
        let start = whole_number(position).unwrap_or_default() as isize - 1;
        visit(Record { line: number, contig, start, id, reference, alternatives })
    })?;
    if has_header || separator.is_some() {
        Ok(())
    } else {
        Err(fault(format!("{file} has no #CHROM line and no variants"), REMEDY))
    }
}
