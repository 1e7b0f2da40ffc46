//! Where the loader will look for drivers and layers, so that a confined worker can still read them.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use super::loader::LOADER_VARIABLE;

/// Each lists manifests, or folders of them.
const MANIFEST_VARIABLES: [&str; 7] = [
    "VK_DRIVER_FILES",
    "VK_ICD_FILENAMES",
    "VK_ADD_DRIVER_FILES",
    "VK_LAYER_PATH",
    "VK_ADD_LAYER_PATH",
    "VK_IMPLICIT_LAYER_PATH",
    "VK_ADD_IMPLICIT_LAYER_PATH",
];

fn listed(variable: &str) -> Vec<PathBuf> {
    env::var_os(variable).map_or(Vec::new(), |paths| env::split_paths(&paths).collect())
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The `vulkan` folders of the XDG base directories, and of the prefix that the loader was built for.
fn search_folders() -> Vec<PathBuf> {
    let mut bases =
        ["XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "XDG_DATA_HOME", "XDG_DATA_DIRS"].map(listed).concat();
    bases.extend(["/etc/xdg", "/etc", "/usr/local/etc", "/usr/local/share", "/usr/share"].map(PathBuf::from));
    if let Some(home) = env::var_os("HOME").map(PathBuf::from) {
        bases.extend([home.join(".config"), home.join(".local/share")]);
    }
    let beside_loader =
        listed(LOADER_VARIABLE).into_iter().filter_map(|loader| Some(loader.parent()?.to_owned()));
    for libraries in beside_loader.chain(listed("LD_LIBRARY_PATH")) {
        bases.extend([libraries.join("../etc"), libraries.join("../share")]);
    }
    bases.iter().map(|base| base.join("vulkan")).collect()
}

/// The libraries that a manifest gives a path for. One with a bare name is on the library path.
fn libraries(manifest: &Path) -> Option<Vec<PathBuf>> {
    let json: serde_json::Value = serde_json::from_slice(&fs::read(manifest).ok()?).ok()?;
    let described =
        [&json["ICD"], &json["layer"]].into_iter().chain(json["layers"].as_array().into_iter().flatten());
    let paths = described.filter_map(|it| it["library_path"].as_str().filter(|path| path.contains('/')));
    paths.map(|path| Some(manifest.parent()?.join(path))).collect()
}

/// The manifests, and the folders of the libraries, which may need their neighbours.
pub(super) fn paths() -> Vec<PathBuf> {
    let (mut paths, mut places) = (search_folders(), MANIFEST_VARIABLES.map(listed).concat());
    for folder in &paths {
        places.extend(["icd.d", "implicit_layer.d", "explicit_layer.d"].map(|kind| folder.join(kind)));
    }
    let is_json = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "json");
    // A manifest in a readable folder may be a link to a file elsewhere.
    let within: Vec<_> = places.iter().flat_map(|place| entries(place)).filter(is_json).collect();
    places.extend(within);
    let libraries =
        places.iter().filter_map(|manifest| libraries(manifest)).flatten().chain(listed(LOADER_VARIABLE));
    let libraries = libraries.flat_map(|library| library.canonicalize().into_iter().chain([library]));
    paths.extend(libraries.filter_map(|library| Some(library.parent()?.to_owned())));
    paths.extend(places.iter().cloned().chain(listed("LD_LIBRARY_PATH")));
    for configuration in
        entries("/etc/ld.so.conf.d".as_ref()).filter_map(|file| fs::read_to_string(file).ok())
    {
        paths.extend(
            configuration.lines().filter(|line| line.starts_with('/')).map(|line| line.trim().into()),
        );
    }
    paths
}
