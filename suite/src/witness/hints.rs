//! The words of a check, which say what is worth trying first.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

#[derive(Default)]
pub(super) struct Hints {
    words: BTreeSet<String>,
    /// Those of the check's examples.
    pub ids: Vec<String>,
    /// The fit of each part of an id that has been asked about.
    fits: Mutex<HashMap<String, i32>>,
}

impl Hints {
    pub fn of(source: &str) -> Self {
        let words = source.split(|c: char| !c.is_alphanumeric() && !"_-*".contains(c));
        Self { words: words.filter(|word| !word.is_empty()).map(String::from).collect(), ..Self::default() }
    }

    pub fn with_ids<'i>(self, ids: impl Iterator<Item = &'i str>) -> Self {
        Self { ids: ids.filter(|id| id.contains('_')).take(12).map(String::from).collect(), ..self }
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(String::as_str)
    }

    /// Each number in the check, and those beside it.
    pub fn numbers(&self) -> Vec<i64> {
        let parsed = self.words().filter_map(|word| match word.strip_prefix("0x") {
            Some(hex) => i64::from_str_radix(hex, 16).ok(),
            None => word.parse().ok(),
        });
        parsed
            .filter(|number| (0..1 << 31).contains(number))
            .flat_map(|number| [number, number + 1])
            .collect()
    }

    /// How many of the words that describe a stock id the check has, less a little for each part of the id.
    pub fn fit(&self, id: &str) -> i32 {
        let mut fits = self.fits.lock().unwrap_or_else(PoisonError::into_inner);
        let fit = |part: &str| match fits.get(part) {
            Some(&fit) => fit,
            None => *fits.entry(part.into()).or_insert(self.fit_of_part(part)),
        };
        id.trim_start_matches('%').split('_').map(fit).map(|fit| 4 * fit - 1).sum()
    }

    fn fit_of_part(&self, part: &str) -> i32 {
        let has = |words: &str| words.split(' ').any(|word| self.has(word));
        let stem = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let described = match stem {
            "" => has("constant OpConstant fixed_constant value"),
            "ptr" => has("pointer pointee storage physical_pointer"),
            // It satisfies most checks by having no pointee, and few verifiers read it.
            "uptr" => return if has("OpTypeUntypedPointerKHR") { 1 } else { -2 },
            "var" => has("pointer pointee storage variable OpVariable memory_object_declaration"),
            "null" => has("constant OpConstantNull"),
            "spec" => has("spec_constant"),
            "a" => has("array composite") && part[1..] == *"2" || self.has(&format!("{}-array", &part[1..])),
            "ra" => has("runtime_array"),
            "struct" | "two" | "sparse" | "frexp" => has("struct members OpTypeStruct"),
            "sampled" => has("OpTypeSampledImage"),
            "long" => has("cooperative_vector OpTypeVectorIdEXT"),
            "tensor" | "rank" | "ranked" => has("tensor tensor_rank tensor_length"),
            _ if part.starts_with("coop") => {
                has("cooperative_matrix OpTypeCooperativeMatrixKHR OpTypeCooperativeMatrixNV")
            }
            _ if part.starts_with("img") => {
                return i32::from(has("OpTypeImage image_type")) + i32::from(has(&part[3..]));
            }
            _ if part.starts_with("RayQuery") => has("ray_query"),
            _ if part.starts_with("HitObject") => has("hit_object"),
            _ if part.ends_with("Pipe") => has("OpTypePipe"),
            _ if part.starts_with(char::is_uppercase) => {
                return 2 * i32::from(has(part) || has(&format!("OpType{part}")));
            }
            _ => return self.fit_of_number(part),
        };
        described.into()
    }

    /// For a part such as `u32`, `v3f16` or `m4v3f32`, or the result of an extended instruction.
    fn fit_of_number(&self, part: &str) -> i32 {
        if let Some(capital) = part.find(char::is_uppercase) {
            return 3 * i32::from(self.has(&part[capital..]));
        }
        let Some(at) = part.rfind(['u', 'i', 'f', 'b']) else { return self.has(part).into() };
        let (shape, scalar) = part.split_at(at);
        let kinds: &[&str] = match &scalar[..1] {
            "u" => &["int", "unsigned", "size_t"],
            "i" => &["int", "signed"],
            "f" => &["float"],
            _ => &["bool"],
        };
        let shapes = match shape.split_at_checked(1) {
            None => vec!["scalar".into()],
            Some(("v", count)) => vec!["vector".into(), format!("{count}-vector")],
            Some(_) => vec!["matrix".into()],
        };
        let words = kinds
            .iter()
            .map(|it| (*it).to_owned())
            .chain(shapes)
            .chain([format!("{}-bit", &scalar[1..]), scalar[1..].into()]);
        words.filter(|word| self.has(word)).count() as i32
    }
}
