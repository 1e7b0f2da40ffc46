//! What a pattern asks of an id, kept in parts so that several patterns can read as one noun phrase.

use crate::words::{either, factored, plural, with_article};

/// Each part holds alternatives, of which one must hold.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    /// What the id itself is: "constant", "variable", "OpFunction".
    Origin,
    /// "scalar", "vector", "pointer", "OpTypeImage".
    Shape,
    /// Of components, columns, elements or members.
    Count,
    Width,
    Sign,
    Component,
    Storage,
    /// English that is complete: "a ray query", "of the IEEE 754 encoding".
    Quality,
}

const PARTS: usize = Part::Quality as usize + 1;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Noun {
    parts: [Vec<String>; PARTS],
    /// What a pointer points to, or what an array holds.
    pub inner: Vec<Noun>,
    /// What else is asked, each to follow "whose".
    whose: Vec<String>,
}

impl Noun {
    pub fn of(part: Part, words: Vec<String>) -> Self {
        let mut noun = Self::default();
        noun.parts[part as usize] = words;
        noun
    }

    pub fn part(&self, part: Part) -> &[String] {
        &self.parts[part as usize]
    }

    /// Asks for one of these words too.
    pub fn add(&mut self, part: Part, words: Vec<String>) {
        match self.and(&Self::of(part, words.clone())) {
            Some(both) => *self = both,
            None => {
                self.parts[part as usize].iter_mut().for_each(|it| *it += &format!(" and {}", either(&words)))
            }
        }
    }

    pub fn holding(inner: Vec<Self>) -> Self {
        Self { inner, ..Self::default() }
    }

    pub fn whose(clause: String) -> Self {
        Self { whose: vec![clause], ..Self::default() }
    }

    /// What it asks of a scalar, to be asked of a composite's components.
    pub fn of_components(mut self) -> Option<Self> {
        (std::mem::take(&mut self.parts[Part::Shape as usize]) == ["scalar"]).then_some(self)
    }

    /// Whether it asks for nothing but this part.
    pub fn is_only(&self, part: Part) -> bool {
        *self == Self::of(part, self.part(part).to_vec())
    }

    /// One noun that asks for both, if there is one.
    pub fn and(&self, other: &Self) -> Option<Self> {
        let mut both = self.clone();
        for (own, more) in both.parts.iter_mut().zip(&other.parts).filter(|(_, more)| !more.is_empty()) {
            *own = if own.is_empty() {
                more.clone()
            } else {
                own.iter().filter(|it| more.contains(it)).cloned().collect()
            };
            if own.is_empty() {
                return None;
            }
        }
        both.inner = Self::all_of(&self.inner, &other.inner)?;
        both.whose.extend(other.whose.iter().filter(|it| !self.whose.contains(it)).cloned());
        Some(both)
    }

    /// Alternatives that ask for one of `these` and one of `those`, if they are no more than either list.
    pub fn all_of(these: &[Self], those: &[Self]) -> Option<Vec<Self>> {
        if these.is_empty() || those.is_empty() {
            return Some([these, those].concat());
        }
        if these == those {
            return Some(these.to_vec());
        }
        let shared: Vec<Self> = these.iter().filter(|it| those.contains(it)).cloned().collect();
        let own = |all: &[Self]| folded(all.iter().filter(|it| !shared.contains(it)));
        let (these, those) = (own(these), own(those));
        if these.len().min(those.len()) != 1 {
            return None;
        }
        let pairs = these.iter().flat_map(|one| those.iter().map(move |other| one.and(other)));
        pairs.chain(shared.iter().cloned().map(Some)).collect()
    }

    fn english(&self, is_plural: bool) -> String {
        let qualities = any_of(self.part(Part::Quality));
        let head = self.head(is_plural);
        let mut english = match (head.as_str(), qualities.as_str()) {
            (_, "") => head,
            ("", _) => qualities,
            _ if qualities.starts_with("of ") => format!("{head} {qualities}"),
            _ => format!("{head} that is {qualities}"),
        };
        if !self.whose.is_empty() {
            english += &format!(" whose {}", self.whose.join(", whose "));
            if let Some(at) = english.rfind(", whose ") {
                english.replace_range(at..=at, " and");
            }
        }
        english
    }

    /// All but the qualities.
    fn head(&self, is_plural: bool) -> String {
        let (shape, origins) = (self.shape(is_plural), self.part(Part::Origin));
        let article = |noun: &str| if is_plural { noun.to_owned() } else { with_article(noun) };
        let is_opcode = |word: &String| word.starts_with(char::is_uppercase);
        let head = match origins {
            [] if shape.is_empty() => self.adjectives(),
            [] => article(&shape),
            _ if shape.is_empty() => {
                let adjectives = self.adjectives();
                either(
                    &origins
                        .iter()
                        .map(|it| article(format!("{adjectives} {it}").trim()))
                        .collect::<Vec<_>>(),
                )
            }
            [origin] if origin == "constant" => article(&format!("constant {shape}")),
            [origin] if origin == "type" && self.part(Part::Shape).iter().any(is_opcode) => article(&shape),
            [origin] if origin == "object" => format!("an object whose type is {}", with_article(&shape)),
            [origin] if !is_opcode(origin) && !shape.contains(" of ") => {
                article(&format!("{shape} {origin}"))
            }
            _ => format!("{} from {}", article(&shape), with_article(&either(origins))),
        };
        let inner = match &self.inner[..] {
            [] => String::new(),
            inner if self.has_shape("pointer") => format!(" to {}", alternatives(inner)),
            inner if inner.iter().all(Self::has_plural) => {
                format!(
                    " of {}",
                    either(&folded(inner).iter().map(|it| it.english(true)).collect::<Vec<_>>())
                )
            }
            inner => format!(" whose elements are each {}", alternatives(inner)),
        };
        let storage = match self.part(Part::Storage) {
            [] => String::new(),
            classes if self.has_shape("pointer") && inner.is_empty() => {
                format!(" into the {} storage class", either(classes))
            }
            classes => format!(" in the {} storage class", either(classes)),
        };
        format!("{head}{inner}{storage}").trim_start().into()
    }

    fn has_shape(&self, shape: &str) -> bool {
        self.part(Part::Shape).iter().any(|it| it == shape)
    }

    fn has_plural(&self) -> bool {
        [Part::Origin, Part::Quality].iter().all(|&part| self.part(part).is_empty()) && self.whose.is_empty()
    }

    /// "4-component vector of 32-bit floats", with no article.
    fn shape(&self, is_plural: bool) -> String {
        let counts = self.part(Part::Count);
        let may_be_scalar = counts.is_empty() || counts.iter().any(|count| count == "1");
        let shapes: Vec<&str> = self
            .part(Part::Shape)
            .iter()
            .map(String::as_str)
            .filter(|&it| may_be_scalar || it != "scalar")
            .collect();
        let named = |shape: &&str| if is_plural { plural(shape) } else { (*shape).into() };
        let (name, adjectives) =
            (factored(&shapes.iter().map(named).collect::<Vec<_>>(), "or"), self.adjectives());
        let unit = match shapes[..] {
            ["matrix"] => "column",
            ["array"] => "element",
            ["structure"] => "member",
            _ => "component",
        };
        let (before, after) = match counts {
            [] => (String::new(), String::new()),
            [count] => (format!("{count}-{unit} "), String::new()),
            _ => (String::new(), format!(" with {} {unit}s", either(counts))),
        };
        match shapes[..] {
            [] => String::new(),
            ["scalar", "vector"] if counts.len() > 1 && !is_plural => {
                format!("{adjectives} scalar, or a vector of {} of them", either(&counts[1..]))
                    .trim_start()
                    .into()
            }
            _ if adjectives.is_empty() => format!("{before}{name}{after}"),
            ["scalar"] if is_plural => self.scalars(),
            _ if shapes.contains(&"scalar") => format!("{before}{adjectives} {name}{after}"),
            _ => format!("{before}{name} of {}{after}", self.scalars()),
        }
    }

    /// "32-bit unsigned integer".
    fn adjectives(&self) -> String {
        // Every scalar is one or the other.
        let is_any = ["Boolean", "numerical"]
            .iter()
            .all(|kind| self.part(Part::Component).iter().any(|it| it == kind));
        self.with_width_and_sign(&if is_any { String::new() } else { either(self.part(Part::Component)) })
    }

    /// "32-bit unsigned integers".
    fn scalars(&self) -> String {
        let noun = |component: &String| match component.as_str() {
            "floating-point" => "floats".into(),
            "numerical" => "numbers".into(),
            other => plural(other),
        };
        match self.part(Part::Component) {
            [] if self.part(Part::Sign).is_empty() => self.with_width_and_sign("numbers"),
            [] => self.with_width_and_sign("integers"),
            components => self.with_width_and_sign(&either(&components.iter().map(noun).collect::<Vec<_>>())),
        }
    }

    fn with_width_and_sign(&self, noun: &str) -> String {
        let widths: Vec<String> = self.part(Part::Width).iter().map(|width| format!("{width}-")).collect();
        let width = if widths.is_empty() { String::new() } else { either(&widths) + "bit" };
        let words = [&width, &either(self.part(Part::Sign)), noun];
        words.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

/// "an integer or floating-point scalar, or a pointer".
pub(crate) fn alternatives(nouns: &[Noun]) -> String {
    any_of(&folded(nouns).iter().map(|noun| noun.english(false)).collect::<Vec<_>>())
}

fn any_of(phrases: &[String]) -> String {
    match phrases {
        // The comma tells this "or" from those inside.
        [others @ .., last]
            if !others.is_empty()
                && phrases.iter().any(|it| it.contains(" or ") || it.contains(" from ")) =>
        {
            format!("{}, or {last}", others.join(", "))
        }
        _ => factored(phrases, "or"),
    }
}

/// Alternatives that differ in one part become one: "an integer or floating-point scalar".
pub(crate) fn folded<'n>(nouns: impl IntoIterator<Item = &'n Noun>) -> Vec<Noun> {
    let mut folded: Vec<Noun> = Vec::new();
    for noun in nouns {
        let only_difference = |known: &Noun| {
            let mut differing = (0..PARTS).filter(|&at| known.parts[at] != noun.parts[at]);
            let at = differing.next().filter(|_| differing.next().is_none())?;
            let are_alike = (&known.inner, &known.whose) == (&noun.inner, &noun.whose);
            (are_alike && !known.parts[at].is_empty() && !noun.parts[at].is_empty()).then_some(at)
        };
        match folded.iter().enumerate().find_map(|(place, known)| Some((place, only_difference(known)?))) {
            Some((place, at)) => {
                let known = &mut folded[place];
                let more: Vec<String> =
                    noun.parts[at].iter().filter(|it| !known.parts[at].contains(it)).cloned().collect();
                known.parts[at].extend(more);
            }
            None if folded.contains(noun) => {}
            None => folded.push(noun.clone()),
        }
    }
    folded
}
