//! A streaming map over threads that keeps the order of its jobs.

use std::collections::VecDeque;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};

/// Jobs in flight for each thread: enough to cover a pause in reading, few enough to bound memory.
const BACKLOG: usize = 8;

/// Runs `work` on each job that `produce` submits, and hands the results to `consume` in the same order.
/// `produce` and `consume` run on the calling thread. With one thread, `work` does too.
pub fn ordered<Job: Send, Done: Send>(
    threads: usize,
    produce: impl FnOnce(&mut dyn FnMut(Job) -> Result<()>) -> Result<()>,
    work: impl Fn(Job) -> Result<Done> + Sync,
    mut consume: impl FnMut(Done) -> Result<()>,
) -> Result<()> {
    if threads <= 1 {
        return produce(&mut |job| consume(work(job)?));
    }
    std::thread::scope(|scope| {
        let (jobs, queue) = unbounded::<(Job, Sender<Result<Done>>)>();
        let mut workers = 0;
        let mut waiting: VecDeque<Receiver<Result<Done>>> = VecDeque::new();
        let mut collect = |waiting: &mut VecDeque<Receiver<Result<Done>>>, keep: usize| -> Result<()> {
            while let Some(answer) = waiting.pop_front() {
                if waiting.len() < keep && answer.is_empty() {
                    waiting.push_front(answer);
                    break;
                }
                consume(answer.recv().context("a worker thread stopped")??)?;
            }
            Ok(())
        };
        produce(&mut |job| {
            if workers < threads {
                let (queue, work) = (queue.clone(), &work);
                // After an error nobody waits for the answer, and sending it fails harmlessly.
                let serve = move || queue.iter().for_each(|(job, answer)| drop(answer.send(work(job))));
                std::thread::Builder::new().spawn_scoped(scope, serve).context("cannot start a thread")?;
                workers += 1;
            }
            let (answer, answered) = bounded(1);
            jobs.send((job, answer)).ok().context("the worker threads stopped")?;
            waiting.push_back(answered);
            collect(&mut waiting, BACKLOG * threads)
        })?;
        collect(&mut waiting, 0)
    })
}

/// Maps `items` over threads, in order.
pub fn map<Item: Send, Done: Send>(
    threads: usize,
    items: impl IntoIterator<Item = Item>,
    work: impl Fn(Item) -> Result<Done> + Sync,
) -> Result<Vec<Done>> {
    let mut results = Vec::new();
    let keep = |done| {
        results.push(done);
        Ok(())
    };
    ordered(threads, |submit| items.into_iter().try_for_each(submit), work, keep)?;
    Ok(results)
}
