//! Runs of GLSL shaders, which show what a test is about in fewer lines than assembly does.

use serde_json::Value;

use crate::support::*;

/// Each stage is a file's extension, such as `comp`, and its source without the version.
pub struct Shaders {
    pub folder: Folder,
    pub paths: Vec<String>,
}

impl Shaders {
    pub fn new(stages: &[(&str, &str)]) -> Self {
        let folder = Folder::new();
        let compile = |(stage, source): &(&str, &str)| {
            let source = folder.write(&format!("shader.{stage}"), format!("#version 460\n{source}"));
            let module = format!("{source}.spv");
            let output =
                run(program("glslang").args(["--target-env", "vulkan1.2", &source, "-o", &module]), b"");
            assert_eq!(output.code, 0, "{}", output.stdout);
            module
        };
        let paths = stages.iter().map(compile).collect();
        Self { folder, paths }
    }

    pub fn run(&self, job: &Value, flags: &str) -> Output {
        let job = self.folder.write("job.json", job.to_string());
        spirule(&format!("run {} --job {job} --format json {flags}", self.paths.join(" ")))
    }

    /// The first run, after all have passed the job and the sanitizer, and agree.
    #[track_caller]
    pub fn pass(&self, job: &Value, flags: &str) -> Value {
        let output = self.run(job, flags);
        let mut answer = output.json();
        let runs = &answer["runs"];
        let said = format!(
            "{:?} {} {:.2000}",
            each(runs, "reason"),
            runs[0]["notes"],
            answer["disagreements"].to_string()
        );
        assert!(output.code == 0 && list(runs).iter().all(|run| run["sanitized"] == true), "{said}");
        answer["runs"][0].take()
    }

    /// Each job is refused with its message.
    #[track_caller]
    pub fn refuse(&self, jobs: &[(Value, &str)]) {
        for (job, message) in jobs {
            let output = self.run(job, "--device swiftshader");
            assert_has(&output.stderr, message);
            assert_eq!(output.code, 2);
        }
    }
}
