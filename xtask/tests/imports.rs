//! No crate has an import circle between its files or folders.
//!
//! A module imports another when it names something that the other defines, by whichever re-exports. A parent holds
//! its children, so what it names of theirs is no import.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A path as its names. That of a module starts below the crate's root.
type Names = Vec<String>;

#[derive(Default)]
struct Module {
    /// What each name that a `use` binds stands for.
    bound: BTreeMap<String, Names>,
    /// The paths in its code and in its private `use`s. A re-export counts only where the code uses it.
    named: Vec<Names>,
}

#[derive(Default)]
struct Crate(BTreeMap<Names, Module>);

impl Crate {
    fn read(root: &Path) -> Self {
        let mut it = Self::default();
        it.read_file(root, root.parent().unwrap(), &[]);
        it
    }

    /// `folder` holds the files of its children.
    fn read_file(&mut self, file: &Path, folder: &Path, module: &[String]) {
        self.scan(fs::read_to_string(file).unwrap().parse().unwrap(), folder, module);
    }

    fn module(&mut self, module: &[String]) -> &mut Module {
        self.0.entry(module.to_vec()).or_default()
    }

    fn scan(&mut self, code: TokenStream, folder: &Path, module: &[String]) {
        self.module(module);
        let tokens = Vec::from_iter(code);
        let (mut rest, mut is_public) = (&tokens[..], false);
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (TokenTree::Ident(word), [TokenTree::Ident(name), body, after @ ..]) if word == "mod" => {
                    let (child, folder) =
                        ([module, &[name.to_string()]].concat(), folder.join(name.to_string()));
                    let mut files = [folder.with_extension("rs"), folder.join("mod.rs")].into_iter();
                    match (body, files.find(|file| file.exists())) {
                        (TokenTree::Group(inline), _) => self.scan(inline.stream(), &folder, &child),
                        (_, file) => file.iter().for_each(|file| self.read_file(file, &folder, &child)),
                    }
                    after
                }
                (TokenTree::Ident(word), [TokenTree::Ident(_), ..]) if word == "use" => {
                    let end = after.iter().position(|it| is(it, ';')).unwrap();
                    for (name, path) in imports(&after[..end], &[]) {
                        self.module(module).named.extend((!is_public).then(|| path.clone()));
                        self.module(module).bound.insert(name, path);
                    }
                    &after[end..]
                }
                // Neither a field, a method nor a visibility names a module.
                (dot, [TokenTree::Ident(_), after @ ..]) if is(dot, '.') => after,
                (TokenTree::Ident(word), [TokenTree::Group(_), after @ ..]) if word == "pub" => after,
                (TokenTree::Ident(_), _) => {
                    let (path, after) = path(rest);
                    self.module(module).named.push(path);
                    after
                }
                (TokenTree::Group(group), _) => {
                    self.scan(group.stream(), folder, module);
                    after
                }
                _ => after,
            };
            is_public = matches!(first, TokenTree::Ident(word) if word == "pub");
        }
    }

    /// The module that defines what a path names. For a local name or another crate's, that is `module` itself.
    fn resolve(&self, module: &[String], path: &[String]) -> Names {
        let Some((first, rest)) = path.split_first() else { return module.to_vec() };
        let child = [module, std::slice::from_ref(first)].concat();
        match (first.as_str(), self.0[module].bound.get(first)) {
            ("crate", _) => self.resolve(&[], rest),
            ("super", _) => self.resolve(&module[..module.len() - 1], rest),
            ("self", _) => self.resolve(module, rest),
            // A function may share the name of a module.
            (_, Some(bound)) if bound[0] != *first && (rest.is_empty() || !self.0.contains_key(&child)) => {
                self.resolve(module, &[bound, rest].concat())
            }
            _ if self.0.contains_key(&child) => self.resolve(&child, rest),
            _ => module.to_vec(),
        }
    }

    /// Each import that is part of a circle, as `a -> b (an example)`, where `a` and `b` share a parent.
    fn circles(&self) -> Vec<String> {
        let mut imports = BTreeMap::new();
        for (from, module) in &self.0 {
            for path in &module.named {
                let to = self.resolve(from, path);
                if let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) {
                    let example = || format!("{} names {}", from.join("/"), path.join("::"));
                    imports.entry((from[..=fork].join("/"), to[..=fork].join("/"))).or_insert_with(example);
                }
            }
        }
        let reaches = |start: &String, goal: &String| {
            let (mut open, mut seen) = (vec![start], BTreeSet::new());
            while let Some(at) = open.pop() {
                open.extend(
                    imports.keys().filter(|(from, to)| from == at && seen.insert(to)).map(|(_, to)| to),
                );
            }
            seen.contains(goal)
        };
        let circular = imports.iter().filter(|((from, to), _)| reaches(to, from));
        circular.map(|((from, to), example)| format!("{from} -> {to} ({example})")).collect()
    }
}

fn is(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}

/// The path at the start of the tokens, and what follows it and its last `::`.
fn path(mut tokens: &[TokenTree]) -> (Names, &[TokenTree]) {
    let mut names = Vec::new();
    while let [TokenTree::Ident(name), after @ ..] = tokens {
        names.push(name.to_string());
        match after {
            [a, b, after @ ..] if is(a, ':') && is(b, ':') => tokens = after,
            _ => return (names, after),
        }
    }
    (names, tokens)
}

/// The names that the tree of a `use` binds, each with its path.
fn imports(tree: &[TokenTree], prefix: &[String]) -> Vec<(String, Names)> {
    let (names, after) = path(tree);
    let mut names = [prefix, &names].concat();
    names.pop_if(|last| last == "self");
    match after {
        [TokenTree::Group(group)] if group.delimiter() == Delimiter::Brace => {
            let branches = Vec::from_iter(group.stream());
            let branches = branches.split(|it| is(it, ',')).filter(|branch| !branch.is_empty());
            branches.flat_map(|branch| imports(branch, &names)).collect()
        }
        // `as NAME`, or `*`.
        [.., last] => vec![(last.to_string(), names)],
        [] => vec![(names[names.len() - 1].clone(), names)],
    }
}

#[test]
fn no_crate_has_an_import_circle() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let folders = fs::read_dir(checkout).unwrap().map(|entry| entry.unwrap().path()).chain([checkout.into()]);
    let roots = folders.flat_map(|folder| ["src/lib.rs", "src/main.rs"].map(|root| folder.join(root)));
    let roots: BTreeSet<PathBuf> = roots.filter(|root| root.exists()).collect();
    assert!(roots.contains(&checkout.join("engine/src/lib.rs")));
    let mut found = String::new();
    for root in &roots {
        let name = root.parent().unwrap().strip_prefix(checkout).unwrap().display();
        found.extend(Crate::read(root).circles().iter().map(|import| format!("{name}: {import}\n")));
    }
    assert!(found.is_empty(), "these imports form circles:\n{found}");
}

#[test]
fn a_circle_is_seen_through_re_exports_and_folders() {
    let circles = |code: &str| {
        let mut it = Crate::default();
        it.scan(code.parse().unwrap(), Path::new("nowhere"), &[]);
        it.circles()
    };
    let a = "pub use a::{A, other::Other as B}; mod a { pub struct A(crate::c::C); pub mod other {} }";
    assert_eq!(
        circles(&format!("{a} mod c {{ use crate::{{A, B}}; }}")),
        ["a -> c (a names crate::c::C)", "c -> a (c names crate::A)"]
    );
    assert_eq!(circles(&format!("{a} mod c {{ mod d {{ fn f(_: super::super::B) {{}} }} }}")).len(), 2);
    assert!(circles(&format!("{a} mod c {{ use d::D; mod d {{ use super::C; }} }}")).is_empty());
}
