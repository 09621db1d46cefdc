//! The commands that the manual shows, run as they stand.

use std::fs;
use std::process::Command;

use crate::harness::{Folder, executable, repository};

#[test]
fn the_examples_of_every_page_run() {
    let mut ran = 0;
    let pages = fs::read_dir(repository().join("docs")).unwrap().map(|page| page.unwrap().path());
    for path in pages.filter(|path| path.extension().is_some_and(|kind| kind == "md")) {
        let (text, folder) = (fs::read_to_string(&path).unwrap(), Folder::new());
        // Commands on the public data are the benchmark's.
        let blocks = text
            .split("```sh\n")
            .skip(1)
            .filter_map(|rest| rest.split("```").next())
            .filter(|block| !block.contains("DATA"));
        std::os::unix::fs::symlink(repository().join("test-data"), folder.path("test-data")).unwrap();
        let search =
            format!("{}:{}", executable("kmerize").parent().unwrap().display(), std::env::var("PATH").unwrap());
        for block in blocks {
            let done = Command::new("bash")
                .args(["-e", "-c", block])
                .env("PATH", &search)
                .current_dir(folder.path(""))
                .output()
                .unwrap();
            assert!(done.status.success(), "{}: {block}{}", path.display(), String::from_utf8_lossy(&done.stderr));
            ran += 1;
        }
    }
    assert!(ran >= 10);
}
