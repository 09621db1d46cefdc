//! Answers a table of windows with predictions.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use methyra_seq::error::fault;
use methyra_seq::output::Output;
use methyra_seq::table::{self, CALL, PROBABILITY, Reader, Rows};
use methyra_seq::window::Skipped;
use methyra_seq::{Probability, parallel};

use crate::rows::Router;
use crate::summary::{Mode, Summary, TargetSummary};
use crate::{Ensemble, Predictor, Query};

const ROWS_A_JOB: usize = 4096;

pub struct Options {
    /// In place of the stored thresholds.
    pub threshold: Option<Probability>,
    /// A shard's rows, counted from 0.
    pub rows: Option<Range<u64>>,
    /// Later shards have none, so that shards can be concatenated.
    pub header: bool,
    pub threads: usize,
}

pub fn count_rows(mut reader: Reader) -> Result<u64> {
    let mut count = 0;
    while let Some(rows) = reader.read(ROWS_A_JOB)? {
        count += rows.len() as u64;
    }
    Ok(count)
}

pub fn table(
    mut reader: Reader,
    ensemble: &Ensemble,
    query: &Query,
    options: &Options,
    output: &mut Output,
) -> Result<Summary> {
    let router = Router::new(ensemble, query, &reader.header)?;
    let threshold = |predictor: &Predictor| options.threshold.unwrap_or_else(|| predictor.stored_threshold());
    if options.header {
        let (added, mut text) = ([PROBABILITY.name, CALL.name], Vec::new());
        table::write_fields(reader.header.names_before(&added).into_iter().chain(added.map(Vec::from)), &mut text);
        output.write([&text[..], b"\n"].concat())?;
    }
    let packing = output.packing();
    let answer = |rows: Rows| {
        let (groups, skipped) = router.route(&rows)?;
        let (mut answers, mut counts) = (vec![None; rows.len()], Vec::new());
        for group in groups {
            let (threshold, mut called) = (threshold(&group.predictor), 0);
            for (&row, probability) in group.rows.iter().zip(group.predictor.probabilities(&group.batch)?) {
                answers[row] = Some((probability, probability >= threshold));
                called += u64::from(probability >= threshold);
            }
            counts.push((group.predictor, group.rows.len() as u64, called));
        }
        let mut text = Vec::new();
        for (row, answer) in rows.iter(&router.header).zip(answers) {
            table::write_fields(row.cells(), &mut text);
            text.push(b'\t');
            match answer {
                Some((probability, call)) => {
                    text.extend(probability.digits().into_iter().chain([b'\t', b'0' + u8::from(call), b'\n']))
                }
                None => text.extend_from_slice(b"NA\tNA\n"),
            }
        }
        Ok((packing.pack(text)?, counts, skipped))
    };
    let read = |submit: &mut dyn FnMut(Rows) -> Result<()>| {
        let (mut done, wanted) = (0, options.rows.clone().unwrap_or(0..u64::MAX));
        while done < wanted.end {
            let goal = if done < wanted.start { wanted.start } else { wanted.end };
            let Some(rows) = reader.read((goal - done).min(ROWS_A_JOB as u64) as usize)? else { break };
            done += rows.len() as u64;
            if done > wanted.start {
                submit(rows)?;
            }
        }
        Ok(())
    };
    let (mut totals, mut skipped) = (BTreeMap::new(), Skipped::default());
    parallel::ordered(options.threads, read, answer, |(text, counts, left_out)| {
        skipped += left_out;
        for (predictor, scored, called) in counts {
            let total = totals.entry((predictor.modification, predictor.species.clone())).or_insert((predictor, 0, 0));
            (total.1, total.2) = (total.1 + scored, total.2 + called);
        }
        output.write_packed(text)
    })?;

    let file = &router.header.file;
    let targets = totals
        .values()
        .map(|(predictor, scored, called)| TargetSummary::new(predictor, threshold(predictor), *scored, *called));
    let summary = Summary::new(file.clone(), Mode::Table, targets.collect(), skipped);
    match totals.values().next() {
        _ if options.rows.is_some() => Ok(summary),
        None => Err(fault(format!("{file} has a header and no rows"), "check the step that wrote it")),
        Some((predictor, ..)) if summary.scored == 0 && skipped.wrong_length == skipped.total() => Err(fault(
            format!("no row of {file} is a window that the model can read"),
            format!("give windows of odd length, at least {} bases, with the site in the middle", predictor.window()),
        )),
        _ => Ok(summary),
    }
}
