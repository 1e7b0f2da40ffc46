//! Binds blocks to wordings. In a header, `reads ?` becomes the newest wording and `reads *` all of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use regex::{Captures, Regex};
use spirule_catalog::{Catalog, Sentence};

#[derive(clap::Args)]
pub struct Args {
    /// Rule files whose sentences you have read
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let catalog = Catalog::read_dir(crate::checkout::rules().join("catalog"))?;
    let sentences: BTreeMap<_, _> =
        catalog.documents.iter().flat_map(|it| &it.sentences).map(|it| (it.id.as_str(), it)).collect();
    let header = Regex::new(
        r"(?m)^((?:rule|grade|amend (?:[^\n]*,\n)*[^\n]* by) ((?:[^\n]*,\n)*[^\n]*) reads) ([?*])$",
    )?;
    for file in &args.files {
        let text = fs::read_to_string(file)?;
        let blessed = header.replace_all(&text, |found: &Captures| {
            let ids = found[2].split([',', ' ', '\n']).filter(|id| !id.is_empty());
            let named = ids.flat_map(|id| matching(&sentences, id.split(':').next().unwrap_or(id)));
            let mut fingerprints = Vec::new();
            for sentence in named {
                let wordings =
                    sentence.wordings.iter().rev().take(if &found[3] == "?" { 1 } else { usize::MAX });
                for wording in wordings {
                    fingerprints.extend(
                        (!fingerprints.contains(&wording.fingerprint)).then(|| wording.fingerprint.clone()),
                    );
                }
            }
            if fingerprints.is_empty() {
                found[0].to_owned()
            } else {
                format!("{} {}", &found[1], fingerprints.join(" "))
            }
        });
        if blessed != text {
            fs::write(file, blessed.as_bytes())?;
        }
    }
    Ok(())
}

fn matching<'c>(sentences: &BTreeMap<&str, &'c Sentence>, pattern: &str) -> Vec<&'c Sentence> {
    if !pattern.contains('*') {
        return sentences.get(pattern).copied().into_iter().collect();
    }
    let glob =
        Regex::new(&format!("^{}$", regex::escape(pattern).replace(r"\*", ".*"))).expect("it is escaped");
    sentences.iter().filter(|(id, _)| glob.is_match(id)).map(|(_, sentence)| *sentence).collect()
}
