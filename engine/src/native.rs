//! The names under which Rust code reports.

/// The name in a `require native NAME` or `require grammar NAME` clause.
///
/// The build script of the rules makes a constant of each, so a misspelt name does not compile.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Native(&'static str);

impl Native {
    /// For generated code only.
    #[doc(hidden)]
    pub const fn generated(name: &'static str) -> Self {
        Self(name)
    }

    pub const fn name(self) -> &'static str {
        self.0
    }
}

macro_rules! of_the_engine {
    ($($name:ident)*) => {
        #[allow(non_upper_case_globals, reason = "one search finds the clause and its report")]
        impl Native {
            $(pub const $name: Self = Self(stringify!($name));)*

            /// Those that the engine reports itself.
            pub const OF_THE_ENGINE: &[Self] = &[$(Self::$name),*];
        }
    };
}

of_the_engine! {
    assembly_syntax input_limits known_enumerant known_extended_instruction known_extension known_non_semantic_set
    known_opcode known_set literal_width magic_number operand_count reviewed_wording set_imported
    spec_constant_opcode spec_constant_value stages_decode string_terminated whole_stream
}
