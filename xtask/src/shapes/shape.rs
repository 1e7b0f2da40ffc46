//! A family of modules of any size, as assembly. Lines are separated by `;`.

use spirule_spirv::Version;

pub struct Shape {
    pub name: &'static str,
    /// The smaller of the two sizes that are timed.
    pub size: usize,
    pub verdict: Verdict,
    pub question: Question,
    pub version: Version,
    parts: fn(usize) -> Parts,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Valid,
    Invalid,
    /// Valid while it is small, and past the work limit at its larger size.
    Refused,
}

/// What spirule is asked about the module.
#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    Validity,
    /// The fit with a profile whose limits it stays within.
    Fit,
    Requirements,
}

/// What a shape adds to each section of a compute shader.
#[derive(Default)]
pub struct Parts {
    /// Capabilities go here too.
    pub imports: String,
    pub interface: String,
    pub entry_points: String,
    pub modes: String,
    pub annotations: String,
    pub globals: String,
    pub body: String,
    pub functions: String,
}

pub const fn valid(name: &'static str, size: usize, parts: fn(usize) -> Parts) -> Shape {
    Shape {
        name,
        size,
        verdict: Verdict::Valid,
        question: Question::Validity,
        version: Version::new(1, 6),
        parts,
    }
}

pub const fn invalid(name: &'static str, size: usize, parts: fn(usize) -> Parts) -> Shape {
    Shape { verdict: Verdict::Invalid, ..valid(name, size, parts) }
}

pub const fn refused(name: &'static str, size: usize, parts: fn(usize) -> Parts) -> Shape {
    Shape { verdict: Verdict::Refused, ..valid(name, size, parts) }
}

impl Shape {
    pub const fn asked(self, question: Question) -> Self {
        Self { question, ..self }
    }

    /// In SPIR-V 1.3, where an entry point lists only its inputs and outputs.
    pub const fn unlisted(self) -> Self {
        Self { version: Version::new(1, 3), ..self }
    }

    pub fn text(&self, size: usize) -> String {
        let Parts { imports, interface, entry_points, modes, annotations, globals, body, functions } =
            (self.parts)(size);
        format!(
            "OpCapability Shader; {imports} OpMemoryModel Logical GLSL450;
            OpEntryPoint GLCompute %main \"main\" {interface}; {entry_points}
            OpExecutionMode %main LocalSize 1 1 1; {modes} {annotations}
            %void = OpTypeVoid; %fn = OpTypeFunction %void; %bool = OpTypeBool; %u32 = OpTypeInt 32 0;
            %true = OpConstantTrue %bool; %x0 = OpConstant %u32 1; %zero = OpConstant %u32 0; {globals}
            %main = OpFunction %void None %fn; %entry = OpLabel; {body} OpReturn; OpFunctionEnd; {functions}"
        )
        .replace(';', "\n")
    }
}

/// The lines for 1 to `count`, each of which also gets the number before its own.
pub fn each(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|at| line(at, at - 1)).collect()
}

pub fn function(name: &str, body: &str) -> String {
    format!("%{name} = OpFunction %void None %fn; %{name}_start = OpLabel; {body} OpReturn; OpFunctionEnd;")
}
