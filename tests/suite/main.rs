//! The tools, run as users run them. One executable, so that the suite links once.

mod bad_input;
mod engines;
mod fixtures;
mod harness;
mod input_forms;
mod organisms;
mod scan;
mod schemas;
mod score;
mod tables;
mod training;
