//! NCBI's taxonomy dump: `nodes.dmp`, `names.dmp` and, if it is there, `merged.dmp`.

use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{Lineage, Rank, name};
use crate::error::fault;
use crate::input::Input;

const REMEDY: &str = "give the folder in which NCBI's taxdump.tar.gz was unpacked";

struct Node {
    parent: u32,
    rank: Option<Rank>,
    name: String,
}

#[derive(Default)]
pub struct Taxdump {
    nodes: FxHashMap<u32, Node>,
    /// The key of every name and synonym, sorted.
    names: Vec<(String, u32)>,
    merged: FxHashMap<u32, u32>,
}

impl Taxdump {
    pub fn check(folder: &Path) -> Result<()> {
        match ["nodes.dmp", "names.dmp"].into_iter().find(|file| !folder.join(file).is_file()) {
            Some(file) => Err(fault(format!("{} has no {file}", folder.display()), REMEDY)),
            None => Ok(()),
        }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let mut dump = Self::default();
        for_each_row(&folder.join("nodes.dmp"), |id, [parent, rank]| {
            let rank = if rank == "superkingdom" { "domain" } else { rank };
            let rank = Rank::ALL.into_iter().find(|known| known.name() == rank);
            dump.nodes.insert(id, Node { parent: parent.parse().ok()?, rank, name: String::new() });
            Some(())
        })?;
        for_each_row(&folder.join("names.dmp"), |id, [name, _, class]| {
            if let Some(node) = dump.nodes.get_mut(&id).filter(|_| class == "scientific name") {
                node.name = name.into();
            }
            if ["scientific name", "synonym", "equivalent name", "genbank common name"].contains(&class) {
                dump.names.push((name::key(name), id));
            }
            Some(())
        })?;
        let merged = folder.join("merged.dmp");
        if merged.metadata().is_ok_and(|file| file.len() > 0) {
            for_each_row(&merged, |old, [new]| new.parse().ok().map(|new| _ = dump.merged.insert(old, new)))?;
        }
        dump.names.sort_unstable();
        dump.names.dedup();
        Ok(dump)
    }

    /// The lineages of a taxon number, of a name, or else of the name's genus.
    pub fn lineages(&self, query: &str) -> Vec<Lineage> {
        let mut ids = match query.trim().parse::<u32>() {
            Ok(id) => vec![*self.merged.get(&id).unwrap_or(&id)],
            Err(_) => self.named(&name::key(query)),
        };
        if ids.is_empty() {
            ids = self.named(&name::genus(query));
        }
        ids.into_iter().filter_map(|id| self.nodes.get(&id)).map(|node| self.lineage(node)).collect()
    }

    pub fn species(&self) -> Vec<Lineage> {
        let mut species: Vec<_> = self.nodes.iter().filter(|(_, node)| node.rank == Some(Rank::Species)).collect();
        species.sort_unstable_by_key(|(id, _)| **id);
        species.into_iter().map(|(_, node)| self.lineage(node)).collect()
    }

    pub fn has_name(&self, query: &str) -> bool {
        !self.named(&name::key(query)).is_empty()
    }

    fn named(&self, key: &str) -> Vec<u32> {
        let first = self.names.partition_point(|(name, _)| name.as_str() < key);
        self.names[first..].iter().take_while(|(name, _)| name == key).map(|(_, id)| *id).collect()
    }

    fn lineage(&self, node: &Node) -> Lineage {
        // The root is its own parent, so the walk needs a bound. The real tree is under 50 deep.
        let ancestors = std::iter::successors(Some(node), |node| self.nodes.get(&node.parent)).take(100);
        ancestors.filter_map(|node| Some((node.rank?, node.name.as_str()))).collect()
    }
}

/// Calls `visit` with each row's taxon number and its next `N` fields.
fn for_each_row<const N: usize>(path: &Path, mut visit: impl FnMut(u32, [&str; N]) -> Option<()>) -> Result<()> {
    Input::open(path)?.for_each_line(|_, line| {
        let line = String::from_utf8_lossy(line);
        let mut fields = line.split("\t|").map(str::trim);
        let id = fields.next().and_then(|id| id.parse().ok());
        let rest = fields.take(N).collect::<Vec<_>>().try_into().ok();
        id.zip(rest)
            .and_then(|(id, rest)| visit(id, rest))
            .ok_or_else(|| fault("not a row of an NCBI taxonomy dump", REMEDY))
    })
}
