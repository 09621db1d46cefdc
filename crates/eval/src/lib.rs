//! Splits, metrics and calibration.

pub mod against_calls;
pub mod bootstrap;
pub mod calibration;
pub mod compare;
pub mod cross;
pub mod metrics;
pub mod multiqc;
pub mod plots;
pub mod predictions;
pub mod score;
pub mod split;
