//! Answers a table of windows with predictions.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use methyra_model::architecture::Wanted;
use methyra_seq::error::fault;
use methyra_seq::output::Output;
use methyra_seq::table::{self, CALL, Column, Format, ID, Kind, PROBABILITY, Reader, Rows};
use methyra_seq::window::Skipped;
use methyra_seq::{Probability, parallel};

use crate::rows::Router;
use crate::summary::{Mode, Summary, TargetSummary};
use crate::{Engine, Ensemble, Predictor, Query};

const ROWS_A_JOB: usize = 4096;

pub const VECTORS: Format = Format {
    name: "window-vectors",
    version: 1,
    has_header: true,
    columns: &[
        Column::new("id", Kind::Text, "The row's id, or its line."),
        Column::new("model", Kind::Integer, "Which --model, from 1."),
        Column::new(
            "vector",
            Kind::Text,
            "A transformer's [CLS] vector, or another network's last layer, with commas.",
        ),
    ],
};

pub struct Options {
    /// In place of the stored thresholds.
    pub threshold: Option<Probability>,
    /// A shard's rows, counted from 0.
    pub rows: Option<Range<u64>>,
    /// Later shards have none, so that shards can be concatenated.
    pub header: bool,
    /// Whether `probability_1`, `probability_2`, … give each model's own.
    pub members: bool,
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
    mut vectors: Option<&mut Output>,
) -> Result<Summary> {
    let router = Router::new(ensemble, query, &reader.header)?;
    let threshold = |predictor: &Predictor| options.threshold.unwrap_or_else(|| predictor.stored_threshold());
    let (shown, id) = (if options.members { ensemble.engines.len() } else { 0 }, reader.header.find(&ID)?);
    if options.header {
        let (members, mut text): (Vec<_>, _) =
            ((1..=shown).map(|number| format!("probability_{number}")).collect(), Vec::new());
        let added: Vec<&str> =
            [PROBABILITY.name, CALL.name].into_iter().chain(members.iter().map(String::as_str)).collect();
        table::write_row(
            reader.header.names_before(&added).into_iter().chain(added.into_iter().map(Vec::from)),
            &mut text,
        );
        output.write(text)?;
        vectors.iter_mut().try_for_each(|vectors| vectors.write(VECTORS.header_line()))?;
    }
    let vector_packing = vectors.as_ref().map(|vectors| vectors.packing());
    let packing = output.packing();
    let number =
        |engine: &Engine| ensemble.engines.iter().position(|other| std::ptr::eq(other, engine)).unwrap_or_default();
    let answer = |rows: Rows| {
        let (groups, skipped) = router.route(&rows)?;
        let (mut answers, mut counts) = (vec![None; rows.len()], Vec::new());
        let (mut own, mut lines) = (vec![None; rows.len() * shown], vec![Vec::new(); rows.len()]);
        let names: Vec<_> = rows
            .iter(&router.header)
            .filter(|_| vector_packing.is_some())
            .map(|row| row.value(id).map_or_else(|| format!("line {}", row.line).into_bytes(), Vec::from))
            .collect();
        for group in groups {
            let probabilities = group.predictor.probabilities_with(&group.batch, |engine, index, probability| {
                if options.members {
                    own[group.rows[index] * shown + number(engine)] = Some(Probability::nearest(probability));
                }
            })?;
            for &(engine, target) in &group.predictor.members {
                if vector_packing.is_some() {
                    engine.outputs(&group.batch, target, Wanted::Summary, |index, values| {
                        let (row, values) =
                            (group.rows[index], values.iter().map(|value| format!("{value:.6}")).collect::<Vec<_>>());
                        table::write_row(
                            [&names[row], (number(engine) + 1).to_string().as_bytes(), values.join(",").as_bytes()],
                            &mut lines[row],
                        );
                    })?;
                }
            }
            let (threshold, mut called) = (threshold(&group.predictor), 0);
            for (&row, probability) in group.rows.iter().zip(probabilities) {
                answers[row] = Some((probability, probability >= threshold));
                called += u64::from(probability >= threshold);
            }
            counts.push((group.predictor, group.rows.len() as u64, called));
        }
        let mut text = Vec::new();
        for (index, (row, answer)) in rows.iter(&router.header).zip(answers).enumerate() {
            table::write_fields(row.cells(), &mut text);
            text.push(b'\t');
            match answer {
                Some((probability, call)) => {
                    text.extend(probability.digits().into_iter().chain([b'\t', b'0' + u8::from(call)]))
                }
                None => text.extend_from_slice(b"NA\tNA"),
            }
            for probability in &own[index * shown..][..shown] {
                text.extend(probability.map_or("\tNA".into(), |own| format!("\t{own}")).bytes());
            }
            text.push(b'\n');
        }
        Ok((
            packing.pack(text)?,
            vector_packing.map(|packing| packing.pack(lines.concat())).transpose()?,
            counts,
            skipped,
        ))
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
    parallel::ordered(options.threads, read, answer, |(text, lines, counts, left_out)| {
        vectors.as_mut().zip(lines).map_or(Ok(()), |(vectors, lines)| vectors.write_packed(lines))?;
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
