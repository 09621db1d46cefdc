use std::net::IpAddr;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use methyra::flags::{ModelFlags, ThreadsFlag};
use methyra::values::{BILLION, count};
use methyra_seq::console;
use methyra_web::{Limits, Server};

/// Serve a web page, and JSON endpoints, that predict sites in pasted or uploaded DNA
///
/// The page is built in, and loads nothing from elsewhere. There are no accounts, and no sequence is kept.
#[derive(Parser)]
#[command(name = "predict-server", version, after_help = "Example:\n  predict-server --model own.onnx --port 8080")]
struct Arguments {
    /// The port to listen on; 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = 8080)]
    port: u16,

    /// The address to listen on; 0.0.0.0 lets in anyone who can reach this machine
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    listen: IpAddr,

    /// A name to answer to, besides localhost and addresses; may be repeated
    #[arg(long = "allow-host", value_name = "NAME")]
    names: Vec<String>,

    /// Print only errors on standard error
    #[arg(short, long)]
    quiet: bool,

    #[command(flatten)]
    models: ModelFlags,

    #[command(flatten)]
    threads: ThreadsFlag,

    /// The largest input, as sent and once unzipped
    #[arg(long, value_name = "N", value_parser = count::<4000>, default_value_t = 50, help_heading = "Limits")]
    max_megabytes: usize,

    /// The most sites, and the most records, in an answer
    #[arg(long, value_name = "N", value_parser = count::<BILLION>, default_value_t = 500_000, help_heading = "Limits")]
    max_sites: usize,

    /// The most requests that are served or waiting; a further one is told that the server is busy
    #[arg(long, value_name = "N", value_parser = count::<1024>, default_value_t = 8, help_heading = "Limits")]
    max_requests: usize,

    /// The longest that an upload may take, and its scan
    #[arg(long, value_name = "N", value_parser = count::<86_400>, default_value_t = 60, help_heading = "Limits")]
    max_seconds: usize,
}

fn serve(arguments: Arguments) -> Result<()> {
    console::set_quiet(arguments.quiet);
    let limits = Limits {
        megabytes: arguments.max_megabytes,
        sites: arguments.max_sites,
        requests: arguments.max_requests,
        seconds: arguments.max_seconds as u64,
    };
    let server = Server {
        ensemble: arguments.models.ensemble()?,
        names: arguments.names,
        limits,
        threads: arguments.threads.count(),
    };
    server.serve((arguments.listen, arguments.port).into(), |address| {
        console::note(format!("the page is at http://{address}/"))
    })
}

fn main() -> ExitCode {
    methyra::run(serve)
}
