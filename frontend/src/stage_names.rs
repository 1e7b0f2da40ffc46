//! Finds the files whose names differ only in the stage, such as `sky.vert.spv` and `sky.frag.spv`.

use std::collections::BTreeMap;
use std::ops::Range;

/// The sort of pipeline that a stage belongs to.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Primitive,
    Mesh,
    /// Either of those.
    Fragment,
    Ray,
    Compute,
}

const STAGE_WORDS: [(Sort, &str); 5] = [
    (Sort::Primitive, "vert vertex vs vsh tesc tcs hs hull tese tes ds domain geom geometry gs gsh"),
    (Sort::Mesh, "task ts as amplification mesh ms"),
    (Sort::Fragment, "frag fragment fs fsh pixel ps psh"),
    (Sort::Ray, "rgen raygen rint intersection rahit anyhit rchit closesthit rmiss miss rcall callable"),
    (Sort::Compute, "comp compute cs csh"),
];

/// Each pipeline as the places of its files among the paths. It has at least two. A fragment stage may be in two
/// pipelines: that of a vertex stage, and that of a mesh stage.
pub(crate) fn pipelines<'p>(paths: impl Iterator<Item = (usize, &'p str)>) -> Vec<Vec<usize>> {
    let mut namesakes = BTreeMap::<_, Vec<_>>::new();
    for (at, path) in paths {
        let (folder, name) = path.split_at(path.rfind(['/', '\\']).map_or(0, |slash| slash + 1));
        if let Some((word, sort)) = stage_word(name) {
            let rest = [&name[..word.start], &name[word.end..]].map(str::to_lowercase);
            namesakes.entry((folder.trim_start_matches("./"), rest)).or_default().push((at, sort));
        }
    }
    let mut pipelines = Vec::new();
    for files in namesakes.values() {
        for own in [Sort::Primitive, Sort::Mesh, Sort::Ray] {
            let members =
                files.iter().filter(|&&(_, sort)| sort == own || sort == Sort::Fragment && own != Sort::Ray);
            let members: Vec<_> = members.map(|&(at, _)| at).collect();
            if members.len() > 1 && files.iter().any(|&(_, sort)| sort == own) {
                pipelines.push(members);
            }
        }
    }
    pipelines
}

/// The last word that names a stage, so that `mesh.vert.spv` is a vertex stage.
fn stage_word(name: &str) -> Option<(Range<usize>, Sort)> {
    words(name).into_iter().rev().find_map(|word| {
        let is_listed =
            |list: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(&name[word.clone()]));
        Some((word.clone(), STAGE_WORDS.iter().find(|(_, list)| is_listed(list))?.0))
    })
}

/// The runs of letters, split where a capital starts a word: `SkyVSMain` is `Sky`, `VS` and `Main`.
fn words(name: &str) -> Vec<Range<usize>> {
    let (mut words, mut previous) = (Vec::<Range<usize>>::new(), ' ');
    for (at, letter) in name.char_indices() {
        let end = at + letter.len_utf8();
        let starts_word =
            letter.is_uppercase() && (previous.is_lowercase() || name[end..].starts_with(char::is_lowercase));
        match words.last_mut() {
            _ if !letter.is_alphabetic() => {}
            Some(word) if word.end == at && !starts_word => word.end = end,
            _ => words.push(at..end),
        }
        previous = letter;
    }
    words
}

#[cfg(test)]
mod tests {
    fn pipelines(paths: &str) -> Vec<Vec<usize>> {
        super::pipelines(paths.split(' ').enumerate())
    }

    #[test]
    fn the_usual_names_are_understood() {
        for paths in [
            "sky.vert.spv sky.frag.spv",
            "sky_vs.spv sky_ps.spv",
            "a/sky.vertex.spv a/sky.fragment.spv",
            "SkyVS.spv SkyPS.spv",
            "SkyVSMain.spv SkyPSMain.spv",
            "SKY.VERT.SPV sky.Frag.spv",
            "vert.spv ./frag.spv",
            "vs_sky2.spv fs_sky2.spv",
            "mesh.vert.spv mesh.frag.spv",
            "h\u{e9}llo.task.spv h\u{e9}llo.mesh.spv",
            "sky.rgen.spv sky.rmiss.spv",
        ] {
            assert_eq!(pipelines(paths), [[0, 1]], "{paths}");
        }
    }

    #[test]
    fn other_files_are_left_alone() {
        for paths in [
            "sky.vert.spv sea.frag.spv",
            "a/sky.vert.spv b/sky.frag.spv",
            "vert/sky.spv frag/sky.spv",
            "sky.vert.spv sky.frag.spvasm",
            "sky.comp.spv sky.frag.spv",
            "sky.rgen.spv sky.frag.spv",
            "vertex.comp.spv pixel.comp.spv",
            "maps.spv mavs.spv",
        ] {
            assert!(pipelines(paths).is_empty(), "{paths}");
        }
    }

    #[test]
    fn a_vertex_and_a_mesh_stage_share_their_fragment_stage() {
        assert_eq!(pipelines("a.comp a.frag a.mesh a.task a.vert"), [vec![1, 4], vec![1, 2, 3]]);
    }
}
