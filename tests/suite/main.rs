//! The tools, run as users run them. One executable, so that the suite links once.

mod bad_input;
mod calls;
mod cross;
mod engines;
mod explaining;
mod fixtures;
mod harness;
mod input_forms;
mod language;
mod manual;
mod motifs;
mod organisms;
mod scan;
mod schemas;
mod score;
mod strain;
mod tables;
mod training;
mod variants;
mod words;
