//! The ids that could stand in place of a stock id.

use super::hints::Hints;
use super::parts::Parts;

/// The types that others are made of, the commonest first.
const CORES: &str = "u32 f32 bool i32 v2u32 v2f32 v3u32 v3f32 v4u32 v4f32 u64 f64 u16 f16 u8 v2bool v4bool v2i32 v4i32 \
    v2u64 v2f64 v2u16 v2f16 v4f16 v4u8 v4u16 v4u64 v3u64 v3f64 v8f32 v8u32 v2u8 v4i8 i64 m2v2f32 m3v3f32 m4v3f32 m3v4f32 m2v3f32 \
    m3v2f32 m4v4f32 m2v2f64 void sampler bf16 v2bf16 e4m3 v4e4m3 ReadPipe WritePipe TensorLayout TensorView Buffer ndrange";

const IMAGES: &str = "img2D img2D_storage img1D img3D imgCube imgBuffer imgRect imgSubpassData img2D_array img2D_ms \
    img2D_depth img2D_u32 img2D_void img2D_storage_R32ui_u32 img2D_ms_storage imgBuffer_storage imgTileImageDataEXT";

/// What can be made of a type.
const WRAPPERS: &str = "a2_ a3_ a4_ a1_ ra_ struct_ two_ sparse_ frexp_ struct_a2_ struct_ra_ a2_a2_ a2_struct_ coopC_ coopA_ coopB_ \
    coopNV_ coopW_ coopS_ long_ long4_ payloads_ tensor_ ranked_ tensor1_ tensor2_ tensor3_ tensor4_ tensor6_ rank2_ rank3_ rank4_ rank5_";

const CLASSES: [&str; 7] =
    ["Private", "Function", "Workgroup", "Input", "Output", "CrossWorkgroup", "UniformConstant"];
const NUMBERS: [i64; 11] = [0, 1, 2, 3, 4, 5, 8, 16, 64, 264, 1000];
/// The floats that are no number.
const SPECIAL: [&str; 2] = ["nan", "inf"];

/// The ids that are no stock value.
const OTHERS: &str = "%string %main %helper %invoke %locals %takesWord %giver %u32 %void";

/// A stock id in its parts, such as `var_Input_`, `a2_` and `f32`.
#[derive(Clone, Copy)]
pub(super) struct Stock<'i> {
    /// Empty for a type, and for a constant with a number.
    form: &'i str,
    wrappers: &'i str,
    pub core: &'i str,
    /// With its `_`.
    number: &'i str,
}

impl<'i> Stock<'i> {
    pub fn parse(id: &'i str) -> Option<Self> {
        let name = match id.strip_prefix('%')? {
            "true" | "false" => "null_bool",
            name => name,
        };
        let is_number =
            |part: &str| SPECIAL.contains(&part) || part.trim_start_matches('n').parse::<u64>().is_ok();
        let (name, number) =
            name.split_at(name.rfind('_').filter(|&at| is_number(&name[at + 1..])).unwrap_or(name.len()));
        let pointer = ["var_", "ptr_", "undef_ptr_", "null_ptr_"].into_iter().find(|it| name.starts_with(it));
        let form = match pointer {
            Some(head) => head.len() + name[head.len()..].find('_')? + 1,
            None => ["undef_", "null_", "spec_", "load_"]
                .into_iter()
                .find(|it| name.starts_with(it))
                .map_or(0, str::len),
        };
        let (form, rest) = name.split_at(form);
        let core = rest.find("img").or(rest.find("uptr_")).unwrap_or(rest.rfind('_').map_or(0, |at| at + 1));
        Some(Self { form, wrappers: &rest[..core], core: &rest[core..], number })
    }

    pub fn id(self) -> String {
        let is_numeric = self.wrappers.is_empty()
            && self.core.ends_with(|c: char| c.is_ascii_digit())
            && self.core.starts_with(['u', 'i', 'f', 'v']);
        let is_numeric = is_numeric && !self.core.contains(['_', 'b', 'm']);
        let is_handle =
            self.core.starts_with(char::is_uppercase) || self.core.contains("img") || self.core == "sampler";
        match self.number {
            _ if self.form == "load_" && !is_handle => format!("%undef_{}{}", self.wrappers, self.core),
            _ if self.number.is_empty() || is_numeric => {
                format!("%{}{}{}{}", self.form, self.wrappers, self.core, self.number)
            }
            _ if is_handle => {
                format!("%undef_{}{}", self.wrappers, self.core)
            }
            _ => format!("%null_{}{}", self.wrappers, self.core),
        }
    }

    pub fn with_core(self, core: &'i str) -> Self {
        Self { core, ..self }
    }

    fn is_type(self) -> bool {
        self.number.is_empty() && (self.form.is_empty() || self.form.starts_with("ptr_"))
    }
}

/// The types that can stand for the core of an id, the most fitting first.
pub(super) fn cores(parts: &Parts, hints: &Hints) -> Vec<String> {
    let hinted = parts.plain_types().filter(|name| hints.fit(name) > 0);
    let images = IMAGES.split_whitespace().take(if hints.fit("img2D") > 0 { usize::MAX } else { 1 });
    let mut cores: Vec<String> =
        CORES.split_whitespace().chain(images).chain(hinted).map(String::from).collect();
    cores.sort_by_cached_key(|core| -hints.fit(core));
    cores
}

/// A few ids that each differ from this one in one way. One of them breaks most checks.
pub(super) fn neighbors(id: &str, hints: &Hints) -> Vec<String> {
    let Some(old) = Stock::parse(id).filter(|it| !it.core.contains("Debug")) else { return Vec::new() };
    let is_pointer = old.form.matches('_').count() > 1;
    let head = &old.form[..old.form.trim_end_matches('_').rfind('_').unwrap_or(0)];
    let classes = ["Output", "Input", "Private", "Workgroup"].into_iter().filter(|_| is_pointer);
    let moved = classes.map(|class| Stock { form: &format!("{head}_{class}_"), ..old }.id());
    let unknown = (!old.is_type()).then(|| Stock { form: "undef_", number: "", ..old }.id());
    let retyped = ["f32", "u32", "v2u32", "v2f32", "u64", "bool"].map(|core| old.with_core(core).id());
    let is_special = ["nan", "has_nan", "infinite"].iter().any(|it| hints.has(it)) && !old.is_type();
    let special = SPECIAL.iter().filter(|_| is_special).map(|it| format!("%{}_{it}", old.core));
    special.chain(moved).chain(retyped).chain(unknown).collect()
}

/// The ids to try in place of this one, the most fitting first. `set` is the import of the instruction that uses it.
pub(super) fn alternatives(parts: &Parts, id: &str, set: Option<&str>, hints: &Hints) -> Vec<String> {
    let id_was_result = ["%buffer", "%floats", "%element", "%query"].contains(&id)
        || id.contains("Debug")
        || id.starts_with("%clspv")
        || OTHERS.split(' ').take(7).any(|it| it == id);
    let old = Stock::parse(if id_was_result { "%u32_1" } else { id }).or(Stock::parse("%u32_1"));
    let Some(old) = old else { return Vec::new() };
    let cores = cores(parts, hints);
    let mut ids: Vec<String> = cores.iter().map(|core| old.with_core(core).id()).collect();

    let mut images = image_variants(old.core);
    images.extend(
        hints
            .words()
            .filter(|word| {
                parts.grammar.kind_named("ImageFormat").and_then(|it| it.enumerant_named(word)).is_some()
            })
            .filter(|_| old.core.starts_with("img"))
            .map(|format| format!("{}_{format}", old.core)),
    );
    ids.splice(..0, images.iter().map(|core| old.with_core(core).id()));

    let named = |word: &&str| {
        parts.grammar.kind_named("StorageClass").and_then(|it| it.enumerant_named(word)).is_some()
    };
    let classes: Vec<&str> = hints.words().filter(named).chain(CLASSES).collect();
    let pointers: Vec<String> = match old.is_type() {
        true => classes.iter().map(|class| format!("ptr_{class}_")).collect(),
        false => classes
            .iter()
            .flat_map(|class| [format!("var_{class}_"), format!("undef_ptr_{class}_")])
            .collect(),
    };
    let plain: &[&str] = if old.is_type() { &[""] } else { &["undef_", "null_", "spec_"] };
    let near = [old.core, &cores[0], &cores[1]];
    for form in plain.iter().copied().chain(pointers.iter().map(String::as_str)) {
        ids.push(Stock { form, number: "", ..old }.id());
        ids.extend(
            near.iter()
                .filter(|_| hints.fit(form) > 0 || plain.contains(&form))
                .map(|core| Stock { form, wrappers: "", core, number: "" }.id()),
        );
    }
    let untyped = classes
        .iter()
        .take(4)
        .map(|class| format!("%{}uptr_{class}", if old.is_type() { "" } else { "undef_" }));
    ids.extend(untyped.filter(|_| hints.fit("ptr") > 0 || old.form.contains('_') && old.form.len() > 6));
    for wrappers in WRAPPERS.split_whitespace().chain(["", "sampled_", "vme_"]) {
        let is_for_images = ["sampled_", "vme_"].contains(&wrappers);
        if hints.fit(wrappers) > 0
            || !is_for_images && wrappers.len() < 8 && !wrappers.starts_with(['r', 'c', 'l'])
            || wrappers == "ra_"
            || hints.has("OpTypeVmeImageINTEL")
        {
            let cores =
                if is_for_images && !old.core.starts_with("img") { &["img2D"][..] } else { &near[..2] };
            ids.extend(cores.iter().map(|core| Stock { wrappers, core, ..old }.id()));
        }
    }
    if !old.is_type() {
        let core = if old.number.is_empty() && old.form != "undef_" || old.core.len() > 6 {
            "u32"
        } else {
            old.core
        };
        let enumerants =
            parts.grammar.kinds().filter(|kind| hints.has(kind.name())).flat_map(|kind| kind.enumerants());
        let named = enumerants.filter(|it| hints.has(it.name())).map(|it| i64::from(it.value()));
        let numbers = named
            .flat_map(|value| [value, value | 0x100, value | 0x108])
            .chain(hints.numbers())
            .chain(NUMBERS);
        let numbers = numbers.map(|number| format!("_{number}")).chain(["_n1".into()]);
        ids.extend(numbers.map(|number| Stock { form: "", wrappers: "", core, number: &number }.id()));
        ids.extend(["%true".into(), "%false".into()]);
    }
    if let Some(set) = set {
        let instructions = parts
            .grammar
            .sets()
            .find(|it| parts.import(it.id()) == set)
            .into_iter()
            .flat_map(|it| it.instructions());
        let is_near = |name: &str| {
            hints.has(name)
                || ["DebugInfoNone", "DebugTypeBasic", "DebugSource", "DebugTypeComposite", "DebugFunction"]
                    .contains(&name)
        };
        ids.extend(
            instructions
                .filter(|it| is_near(it.name()) && it.set().name().contains(['N', 'D']))
                .map(|it| format!("{set}{}", it.name())),
        );
    }
    // What is no value keeps the other checks from running, so it would look like a repair.
    let is_wanted = |id: &&str| match *id {
        "%string" => hints.has("OpString") || id_was_result,
        "%u32" | "%void" => {
            ["type", "object", "value"].iter().any(|it| hints.has(it))
                && ["object", "native"].iter().any(|it| hints.has(it))
                || hints.has("OpString")
                || hints.has("type") && hints.has("is") && !hints.has("ResultType")
        }
        _ => hints.has("OpFunction") || hints.has("native"),
    };
    ids.extend(OTHERS.split(' ').filter(is_wanted).map(String::from));
    let fit = |id: &String| match &id[..] {
        "%string" => 8 * i32::from(hints.has("OpString")),
        "%main" | "%helper" | "%invoke" | "%locals" | "%takesWord" | "%giver" => {
            8 * i32::from(hints.has("OpFunction")) - 4
        }
        _ => hints.fit(id),
    };
    ids.sort_by_cached_key(|id| -fit(id));
    [hints.ids.clone(), ids].concat()
}

/// An image with one trait added, taken away or changed.
fn image_variants(core: &str) -> Vec<String> {
    let Some(rest) = core.strip_prefix("img") else { return Vec::new() };
    let (dim, traits) = rest.split_at(rest.find('_').unwrap_or(rest.len()));
    let toggled = ["_storage", "_ms", "_array", "_depth", "_u32", "_void", "_u64", "_f16"].map(|it| {
        match traits.contains(it) {
            true => format!("img{dim}{}", traits.replace(it, "")),
            false => format!("{core}{it}"),
        }
    });
    let dims = ["1D", "2D", "3D", "Cube", "Rect", "Buffer", "SubpassData", "TileImageDataEXT"]
        .map(|dim| format!("img{dim}{traits}"));
    toggled.into_iter().chain(dims).collect()
}
